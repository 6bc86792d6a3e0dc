//! Scheduler node filtering by selectors, affinity and taints, regardless of free capacity.

use crate::k8s::inventory::{Node, Taint};
use crate::k8s::workload::{NodeRequirement, PodTemplate, Toleration};

/// True if `node` matches the pod's `nodeSelector` and required node affinity.
pub fn matches_node_selectors(pod: &PodTemplate, node: &Node) -> bool {
    pod.node_selector.iter().all(|(key, value)| node.labels.get(key) == Some(value))
        && (pod.node_affinity_terms.is_empty()
            || pod
                .node_affinity_terms
                .iter()
                .any(|term| term.iter().all(|requirement| matches_requirement(node, requirement))))
}

pub fn is_node_eligible(node: &Node, pod: &PodTemplate) -> bool {
    matches_node_selectors(pod, node)
        && node
            .taints
            .iter()
            .all(|taint| pod.tolerations.iter().any(|toleration| tolerates_taint(toleration, taint)))
}

fn matches_requirement(node: &Node, NodeRequirement { key, operator, values }: &NodeRequirement) -> bool {
    let label_value = node.labels.get(key);
    let compare_to_operand = || Some(label_value?.parse::<i64>().ok()?.cmp(&values.first()?.parse().ok()?));
    match operator.as_str() {
        "In" => label_value.is_some_and(|label_value| values.contains(label_value)),
        "NotIn" => label_value.is_none_or(|label_value| !values.contains(label_value)),
        "Exists" => label_value.is_some(),
        "Gt" => compare_to_operand().is_some_and(|ordering| ordering.is_gt()),
        "Lt" => compare_to_operand().is_some_and(|ordering| ordering.is_lt()),
        _ => label_value.is_none(),
    }
}

fn tolerates_taint(Toleration { key, operator, value, effect }: &Toleration, taint: &Taint) -> bool {
    (effect.is_empty() || *effect == taint.effect)
        && (key.is_empty() || *key == taint.key)
        && (operator == "Exists" || *value == taint.value)
}
