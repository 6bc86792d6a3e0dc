//! Fits requests to node sizes. A pod that exceeds every node's allocatable resources stays Pending.

use std::collections::HashSet;

use super::constraint_fit;
use crate::k8s::inventory::Node;
use crate::k8s::kind::Kind;
use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::rules::placement;
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::Platform;
use crate::sizing::note::ConstraintNote;
use crate::sizing::state::PodSizingState;

pub fn fit_to_node_size(pod: &mut PodSizingState) {
    let (workload, current) = (pod.get_workload(), pod.build_current_pod());
    let is_not_increased = |resource| {
        pod.build_recommended_pod().compute_effective_amount(resource, Field::Request)
            <= current.compute_effective_amount(resource, Field::Request)
    };
    if Resource::ALL.into_iter().all(is_not_increased) {
        return;
    }
    let get_nodes =
        || pod.context.constraints.nodes.iter().filter(|node| node.allocatable.cpu > Amount::ZERO);
    let is_daemon_set = workload.id.kind == Kind::DaemonSet;
    let node_names: HashSet<_> = workload.pods.iter().filter_map(|pod| pod.node.as_ref()).collect();
    let is_eligible = |node: &&Node| match is_daemon_set {
        true => node_names.contains(&node.name),
        false => placement::matches_node_selectors(&workload.template, node),
    };
    let mut nodes: Vec<&Node> = get_nodes().filter(is_eligible).collect();
    let selector_node = Node { labels: workload.template.node_selector.clone(), ..Node::default() };
    let is_on_demand = workload.template.platform != Platform::Standard
        || nodes.iter().copied().chain([&selector_node]).any(Node::is_created_on_demand);
    if is_on_demand && !is_daemon_set {
        return;
    }
    // Fit memory first, because it is incompressible. Then fit CPU among the nodes with enough memory.
    for resource in [Resource::Memory, Resource::Cpu] {
        let sizes = nodes.iter().map(|node| node.allocatable[resource]);
        let Some(size) = (if is_daemon_set { sizes.min() } else { sizes.max() }) else { return };
        // A pod that already exceeds every node is assumed to be waiting for a larger node.
        let max_request = size.max(current.compute_effective_amount(resource, Field::Request));
        let find_excess_request = |candidate: &Pod| {
            let request = candidate.compute_effective_amount(resource, Field::Request);
            (request > max_request).then_some(request)
        };
        constraint_fit::fit_to_constraint(pod, resource, find_excess_request, |request, outcome| {
            ConstraintNote::ExceedsNodeSize { resource, request, allocatable: size, is_daemon_set, outcome }
        });
        let request = pod.build_recommended_pod().compute_effective_amount(resource, Field::Request);
        nodes.retain(|node| node.allocatable[resource] >= request.min(size));
    }
}
