use crate::k8s::kind::Kind;
use crate::lint::raw_object::{RawObject, parse_quantity};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{Segment, YamlValue, join_path};

pub const RULE: Rule = Rule {
    name: "invalid-limit-range",
    severity: Severity::Error,
    reason: "The API server rejects a LimitRange whose values contradict each other.",
    fix: "Keep min ≤ defaultRequest ≤ default ≤ max, and the ratio from 1 to max / min. Put defaults \
          under `type: Container`.",
    check: Check::RawObject(find_violations),
};

const ASCENDING_BOUND_KEYS: [&str; 4] = ["min", "defaultRequest", "default", "max"];
const RATIO_KEY: &str = "maxLimitRequestRatio";

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    let items = if raw_object.is_built_in_kind(Kind::LimitRange) {
        raw_object.data.get_items("spec.limits")
    } else {
        &[]
    };
    let check_item = |(index, item): (usize, &YamlValue)| {
        let is_duplicate =
            items[..index].iter().any(|earlier| earlier.get_text("type") == item.get_text("type"));
        let (keys, message) = if is_duplicate {
            (
                vec!["type"],
                format!("the type `{}` is listed twice", item.get_text("type").unwrap_or_default()),
            )
        } else {
            ["cpu", "memory"].into_iter().find_map(|resource| find_item_error(item, resource))?
        };
        Some(Violation::new(
            join_path(&["spec".into(), "limits".into(), Segment::Index(index)], &keys),
            message,
        ))
    };
    items.iter().enumerate().filter_map(check_item).collect()
}

fn find_item_error(item: &YamlValue, resource: &'static str) -> Option<(Vec<&'static str>, String)> {
    let get_quantity = |key: &str| parse_quantity(item.get(key)?.get(resource)?).ok();
    let bounds: Vec<_> =
        ASCENDING_BOUND_KEYS.into_iter().filter_map(|key| Some((key, get_quantity(key)?))).collect();
    if let Some((key, _)) =
        bounds.iter().find(|(key, _)| key.starts_with("default") && item.get_text("type") == Some("Pod"))
    {
        return Some((vec![key], format!("a limit of type Pod cannot have a `{key}`")));
    }
    if let Some([(lower_key, lower_value), (upper_key, upper_value)]) =
        bounds.array_windows().find(|[(_, a), (_, b)]| a.thousandths > b.thousandths)
    {
        return Some((
            vec![lower_key, resource],
            format!("the {resource} {lower_key} of {lower_value} is above the {upper_key} of {upper_value}"),
        ));
    }
    let ratio = get_quantity(RATIO_KEY)?;
    let max_ratio = get_quantity("max")
        .zip(get_quantity("min"))
        .map_or(f64::INFINITY, |(max, min)| max.thousandths as f64 / min.thousandths as f64);
    (ratio.thousandths < 1000 || ratio.thousandths as f64 / 1000.0 > max_ratio).then(|| {
        (vec![RATIO_KEY, resource], format!("the {resource} ratio of {ratio} is not from 1 to max / min"))
    })
}
