use crate::lint::raw_object::{RawObject, get_api_group};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::manifests::object::find_autoscaler;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "hpa-unscalable-target",
    severity: Severity::Error,
    reason: "DaemonSets, Jobs, CronJobs and pods have no replica count to set. The API server accepts the \
             HPA, and it never works.",
    fix: "Remove the HPA. A VPA can size a DaemonSet.",
    check: Check::RawObject(find_violations),
};

fn find_violations(RawObject { data, .. }: &RawObject) -> Vec<Violation> {
    let is_custom =
        || get_api_group(data.get_text("spec.scaleTargetRef.apiVersion").unwrap_or_default()).contains('.');
    let kind = find_autoscaler(data)
        .map(|autoscaler| autoscaler.target.kind)
        .filter(|kind| kind.is_unscalable() && !is_custom());
    Vec::from_iter(kind.map(|kind| {
        Violation::new(
            join_path(&[], &["spec", "scaleTargetRef", "kind"]),
            format!("a {kind} cannot be scaled"),
        )
    }))
}
