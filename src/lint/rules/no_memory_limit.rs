use crate::k8s::resource::Resource::Memory;
use crate::k8s::resource::{Amount, Field};
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "no-memory-limit",
    severity: Severity::Warning,
    reason: "Without a memory limit, a leak can exhaust the node's memory and get other pods evicted or \
             killed. No rule requires a CPU limit.",
    fix: "Add a memory limit above the peak. `kubectl rightsize patch` computes a value.",
    check: Check::Pod(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let pod_limit = context.workload.template.resources.memory.limit;
    let unlimited = context
        .iter_long_running_containers()
        .filter(|(.., values)| values.memory.limit.max(pod_limit) <= Some(Amount::ZERO));
    unlimited
        .map(|(index, ..)| {
            context.build_violation(
                Some(index),
                Memory,
                Field::Limit,
                "the container has no memory limit".to_owned(),
            )
        })
        .collect()
}
