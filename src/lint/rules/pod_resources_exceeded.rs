use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "pod-resources-exceeded",
    severity: Severity::Error,
    reason: "The API server rejects a pod if the sum of its container requests, or any container limit, \
             exceeds the pod-level `resources`.",
    fix: "Raise the pod-level values, or lower the container values.",
    check: Check::Pod(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    context.collect_admission_violations(|pod, resource| pod.find_pod_level_violations(resource))
}
