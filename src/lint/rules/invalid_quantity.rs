use crate::k8s::kind::Kind;
use crate::lint::raw_object::{RawObject, is_placeholder, parse_quantity};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{Path, YamlValue};

pub const RULE: Rule = Rule {
    name: "invalid-quantity",
    severity: Severity::Error,
    reason: "The API server rejects a quantity that is negative or has an unknown suffix. Suffixes are \
             case-sensitive, and have no B.",
    fix: "Write CPU as 250m or 1.5, and memory as 512Mi or 2Gi.",
    check: Check::RawObject(find_violations),
};

/// The keys of the quantity maps in LimitRanges, ResourceQuotas and VPAs.
const QUANTITY_MAP_KEYS: [&str; 8] =
    ["min", "max", "default", "defaultRequest", "maxLimitRequestRatio", "hard", "minAllowed", "maxAllowed"];

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    let mut violations: Vec<_> = raw_object
        .iter_resource_entries()
        .filter_map(|value| Some(value.build_violation(find_quantity_error(value.data)?)))
        .collect();
    if raw_object.is_built_in_kind(Kind::LimitRange)
        || raw_object.is_built_in_kind(Kind::ResourceQuota)
        || raw_object.kind == Kind::VerticalPodAutoscaler
    {
        raw_object.data.walk_tree(&mut Path::new(), &mut |value_path, value| {
            if let [first, .., map_key, _] = value_path.as_slice()
                && *first == "spec".into()
                && QUANTITY_MAP_KEYS.contains(&&*map_key.to_string())
            {
                violations.extend(
                    find_quantity_error(value).map(|message| Violation::new(value_path.clone(), message)),
                );
            }
            true
        });
    }
    violations
}

fn find_quantity_error(value: &YamlValue) -> Option<String> {
    match parse_quantity(value) {
        Ok(quantity) => (quantity.thousandths < 0).then(|| format!("`{quantity}` is negative")),
        Err(cause) => {
            (!value.is_null() && !value.as_text().is_some_and(is_placeholder)).then(|| cause.to_string())
        }
    }
}
