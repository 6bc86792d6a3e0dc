use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::workload::Qos;
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "no-requests",
    severity: Severity::Warning,
    reason: "The scheduler reserves only requested resources, so a container without requests can be \
             scheduled onto a full node and starved. A pod with no requests or limits is BestEffort, and \
             among the first to be evicted.",
    fix: "Add CPU and memory requests. `kubectl rightsize patch` computes the values.",
    check: Check::Pod(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let pod_resources = context.workload.template.resources;
    context
        .iter_long_running_containers()
        .filter_map(|(index, container, values)| {
            // A VPA that controls the container sets its requests.
            let is_managed = |resource| {
                context.vpas.iter().any(|vpa| {
                    vpa.details.vpa.controls_container(&container.name)
                        && vpa.details.vpa.get_policy(&container.name).controlled[resource]
                })
            };
            let is_missing = |resource: &Resource| {
                values[*resource].request.max(pod_resources[*resource].request) <= Some(Amount::ZERO)
                    && !is_managed(*resource)
            };
            let missing: Vec<_> = Resource::ALL.into_iter().filter(is_missing).collect();
            let qos_clause = if context.pod.compute_qos_class() == Qos::BestEffort {
                ", and the pod is BestEffort: among the first to be evicted"
            } else {
                ""
            };
            let names = missing.iter().map(Resource::to_string).collect::<Vec<_>>().join(" or ");
            Some(context.build_violation(
                Some(index),
                *missing.first()?,
                Field::Request,
                format!("the container requests no {names}{qos_clause}"),
            ))
        })
        .collect()
}
