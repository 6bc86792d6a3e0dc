use crate::k8s::kind::Kind;
use crate::lint::raw_object::RawObject;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "hpa-replica-range",
    severity: Severity::Error,
    reason: "An HPA needs a maximum of 1 or more, and a minimum that is not above it. A minimum of 0 \
             needs an Object or External metric.",
    fix: "Correct the minimum and maximum replica counts.",
    check: Check::RawObject(find_violations),
};

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    let is_hpa = raw_object.is_built_in_kind(Kind::HorizontalPodAutoscaler);
    let [min_key, max_key] = match raw_object.kind {
        _ if is_hpa => ["minReplicas", "maxReplicas"],
        Kind::ScaledObject => ["minReplicaCount", "maxReplicaCount"],
        _ => return Vec::new(),
    };
    let get_spec_text = |key| raw_object.data.get("spec")?.get_text(key);
    let get_spec_integer = |key| get_spec_text(key)?.parse::<i64>().ok();
    let can_scale_from_zero = || {
        raw_object
            .data
            .get_items("spec.metrics")
            .iter()
            .any(|metric| matches!(metric.get_text("type"), Some("Object" | "External")))
    };
    let (key, message) = match (get_spec_integer(min_key), get_spec_integer(max_key)) {
        (Some(min), Some(max)) if min > max => {
            (min_key, format!("the minimum of {min} replicas is above the maximum of {max}"))
        }
        (_, Some(max @ ..=0)) if is_hpa => (max_key, format!("maxReplicas is {max}, expected at least 1")),
        (Some(..=0), _) if is_hpa && !can_scale_from_zero() => {
            (min_key, "scaling up from 0 replicas requires an Object or External metric".to_owned())
        }
        // An HPA that also lacks `scaleTargetRef` is a partial patch.
        _ if is_hpa
            && get_spec_text(max_key).is_none()
            && raw_object.data.get("spec.scaleTargetRef").is_some() =>
        {
            (max_key, "maxReplicas is missing".to_owned())
        }
        _ => return Vec::new(),
    };
    vec![Violation::new(join_path(&[], &["spec", key]), message)]
}
