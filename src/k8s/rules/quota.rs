//! ResourceQuota scope matching.

use super::pod::Pod;
use crate::k8s::inventory::{Quota, QuotaScope};
use crate::k8s::workload::Qos;

pub fn applies_to_pod(quota: &Quota, pod: &Pod) -> bool {
    quota.scopes.iter().all(|scope| is_in_scope(scope, pod))
}

fn is_in_scope(scope: &QuotaScope, pod: &Pod) -> bool {
    let priority_class = pod.template.priority_class.as_ref();
    let is_listed = priority_class.is_some_and(|priority_class| scope.values.contains(priority_class));
    match (scope.name.as_str(), scope.operator.as_str()) {
        ("Terminating", _) => pod.template.has_deadline,
        ("NotTerminating", _) => !pod.template.has_deadline,
        ("BestEffort", _) => pod.compute_qos_class() == Qos::BestEffort,
        ("NotBestEffort", _) => pod.compute_qos_class() != Qos::BestEffort,
        ("PriorityClass", "In") => is_listed,
        ("PriorityClass", "NotIn") => !is_listed,
        ("PriorityClass", "Exists") => priority_class.is_some(),
        ("PriorityClass", _) => priority_class.is_none(),
        // The other scopes depend on pod affinity and volumes, which are not in the model.
        _ => false,
    }
}
