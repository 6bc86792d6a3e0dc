use crate::k8s::resource::{Amount, MEBIBYTE};
use crate::lint::raw_object::{RawObject, ResourceEntry, ResourceOwner};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "memory-unit",
    severity: Severity::Warning,
    reason: "In memory, `m` is a thousandth of a byte and a bare number is bytes. The API server accepts \
             both. Such a request reserves nothing, and under such a limit no container starts.",
    fix: "Write Mi or Gi.",
    check: Check::RawObject(find_violations),
};

pub const MIN_PLAUSIBLE_MEMORY_BYTES: Amount = Amount(1_000_000);

fn has_wrong_unit(value: &ResourceEntry) -> bool {
    value.resource == "memory"
        && value
            .to_thousandths()
            .is_some_and(|size| (1..i128::from(MIN_PLAUSIBLE_MEMORY_BYTES.0) * 1000).contains(&size))
}

/// Returns the number before an `m` suffix, if it is in the range where `Mi` must have been intended.
fn parse_intended_mebibytes(value: &ResourceEntry) -> Option<u32> {
    value.as_text().strip_suffix('m')?.parse().ok().filter(|number| (8..=262_144).contains(number))
}

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    raw_object.resource_owners.iter().flat_map(check_resource_owner).collect()
}

fn check_resource_owner(owner: &ResourceOwner) -> impl Iterator<Item = Violation> {
    owner.iter_resource_entries().filter(has_wrong_unit).map(|value| {
        let get_intended_amount = |value: &ResourceEntry| {
            parse_intended_mebibytes(value)
                .map(|number| i128::from(number) * i128::from(MEBIBYTE) * 1000)
                .or(value.to_thousandths())
        };
        let is_fix_valid = owner.iter_request_limit_pairs().all(|(request, limit)| {
            limit.is_none_or(|limit| get_intended_amount(&request) <= get_intended_amount(&limit))
        });
        let bytes = value.to_thousandths().unwrap_or_default() as f64 / 1000.0;
        let fix = if is_fix_valid {
            parse_intended_mebibytes(&value).map(|number| format!("{number}Mi"))
        } else {
            None
        };
        value
            .build_violation(format!("`{}` of memory is {bytes} bytes", value.as_text()))
            .with_fix(fix.as_deref())
    })
}
