use crate::lint::raw_object::{RawObject, ResourceOwner};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "request-exceeds-limit",
    severity: Severity::Error,
    reason: "The API server rejects a request that is above its limit.",
    fix: "Raise the limit, or lower the request.",
    check: Check::RawObject(find_violations),
};

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    let pairs = raw_object.resource_owners.iter().flat_map(ResourceOwner::iter_request_limit_pairs);
    pairs
        .filter_map(|(request, limit)| {
            let limit = limit?;
            (request.to_thousandths()? > limit.to_thousandths()?).then(|| {
                request.build_violation(format!(
                    "the {} request {} is above the limit {}",
                    request.resource,
                    request.as_text(),
                    limit.as_text()
                ))
            })
        })
        .collect()
}
