use crate::k8s::inventory::Node;
use crate::k8s::resource::{Amount, Field, MILLICORES_PER_CORE, PerResource, Resource};
use crate::k8s::rules::placement::matches_node_selectors;
use crate::lint::context::{LintInputs, WorkloadContext};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "fits-no-node",
    severity: Severity::Warning,
    reason: "A pod that requests more than any node can allocate stays Pending. Nodes come from the inputs, \
             the usage source or `largest-node` in the config; without any, the threshold is 100 cores or \
             1000Gi.",
    fix: "Lower the request. Millicores need an m, as in 100m.",
    check: Check::Inputs(find_violations),
};

/// If no eligible node is known, requests at or above these amounts are reported.
const FALLBACK_REQUEST_THRESHOLD: PerResource<Amount> =
    PerResource { cpu: Amount(100 * MILLICORES_PER_CORE), memory: Amount::from_mebibytes(1000 * 1024) };

fn find_violations(inputs: &LintInputs) -> Vec<Violation> {
    let complete_workloads = inputs.workloads.iter().filter(|context| context.workload.is_complete);
    complete_workloads
        .filter_map(|context| {
            Some(check_pod(context, &inputs.nodes)?.with_object_index(context.object_index))
        })
        .collect()
}

fn check_pod(context: &WorkloadContext, nodes: &[&Node]) -> Option<Violation> {
    let requests =
        PerResource::from_fn(|resource| context.pod.compute_effective_amount(resource, Field::Request));
    let iter_eligible_nodes = || {
        nodes.iter().filter(|node| {
            node.allocatable.cpu > Amount::ZERO
                && (node.name.is_empty() || matches_node_selectors(&context.workload.template, node))
        })
    };
    if iter_eligible_nodes().any(|node| {
        Resource::ALL.into_iter().all(|resource| requests[resource] <= node.allocatable[resource])
    }) {
        return None;
    }
    // Without an eligible node, the pod may target a node pool that scales from zero.
    let (resource, max_allocatable) = match iter_eligible_nodes()
        .filter(|node| node.allocatable.memory >= requests.memory)
        .map(|node| node.allocatable.cpu)
        .max()
    {
        Some(max_cpu) => (Resource::Cpu, Some(max_cpu)),
        None if iter_eligible_nodes().next().is_some() => {
            (Resource::Memory, iter_eligible_nodes().map(|node| node.allocatable.memory).max())
        }
        None => (
            Resource::ALL
                .into_iter()
                .find(|resource| requests[*resource] >= FALLBACK_REQUEST_THRESHOLD[*resource])?,
            None,
        ),
    };
    let node_clause = max_allocatable.map_or("few nodes have that much".to_owned(), |max_allocatable| {
        format!("the largest eligible node has {}", resource.format_bound(max_allocatable))
    });
    let unit = if resource == Resource::Cpu && requests.cpu.0.is_multiple_of(MILLICORES_PER_CORE) {
        "cores".to_owned()
    } else {
        format!("of {resource}")
    };
    Some(
        context
            .build_violation(
                None,
                resource,
                Field::Request,
                format!(
                    "the pod requests {} {unit}, and {node_clause}",
                    resource.format_bound(requests[resource])
                ),
            )
            .with_magnitude(requests[resource].as_f64()),
    )
}
