//! Computes node utilization under the current and the recommended requests. Performs no I/O.

mod packing;

use std::collections::{BTreeMap, HashMap};

use super::advice::{Change, Report, WorkloadAdvice};
use super::error::AnalysisError;
use super::usage::history::{Snapshot, WorkloadHistory};
use crate::k8s::inventory::Node;
use crate::k8s::kind::Kind;
use crate::k8s::resource::{Field, PerResource, Resource};
use crate::k8s::time::{MINUTE, Window};
use crate::k8s::workload::{LivePod, ObjectId, Phase};
use packing::{Amounts, Mobility, PackingItem, PackingProblem};

/// Labels that identify a node's pool, in order of precedence.
const POOL_LABELS: [&str; 6] = [
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "kops.k8s.io/instancegroup",
    "node.kubernetes.io/instance-type",
];

/// Maximum age of a sample that is treated as a pod's current usage.
const MAX_SAMPLE_AGE_SECONDS: i64 = 15 * MINUTE;

/// Resource totals of one node, one pool or the cluster.
#[derive(Clone, Debug, Default)]
pub struct NodeLoad {
    pub name: String,
    pub pool: String,
    pub node_count: usize,
    pub allocatable: Amounts,
    pub requested: Change<Amounts>,
    pub limits: Amounts,
    pub used: Amounts,
    /// Pod counts for BestEffort, Burstable and Guaranteed, in that order.
    pub qos_class_counts: [usize; 3],
    /// Number of pods whose memory usage exceeds their request. The kubelet evicts these first, regardless of
    /// QoS class.
    pub pods_above_request: usize,
    /// Number of nodes that repacking would drain.
    pub removable_nodes: Change<usize>,
}

/// An unscheduled pod, and whether it fits with the current and the recommended requests.
pub struct PendingPod {
    pub workload: ObjectId,
    pub pod: String,
    pub requests: Change<Amounts>,
    pub is_schedulable: Change<bool>,
}

/// Load per node, per pool and in total, with the results of the repacking simulation.
pub struct CapacityReport {
    pub nodes: Vec<NodeLoad>,
    pub pools: Vec<NodeLoad>,
    pub total: NodeLoad,
    pub pending_pods: Vec<PendingPod>,
    /// Number of running pods that would be unschedulable with the recommended requests.
    pub displaced_pod_count: usize,
}

fn add_amounts(sum: &mut Amounts, addend: Amounts) {
    *sum = PerResource::from_fn(|resource| sum[resource] + addend[resource]);
}

impl NodeLoad {
    fn add_load(&mut self, other: &Self) {
        add_amounts(&mut self.allocatable, other.allocatable);
        add_amounts(&mut self.requested.current, other.requested.current);
        add_amounts(&mut self.requested.recommended, other.requested.recommended);
        add_amounts(&mut self.limits, other.limits);
        add_amounts(&mut self.used, other.used);
        self.qos_class_counts =
            std::array::from_fn(|class| self.qos_class_counts[class] + other.qos_class_counts[class]);
        (self.node_count, self.pods_above_request) =
            (self.node_count + other.node_count, self.pods_above_request + other.pods_above_request);
        self.removable_nodes = Change {
            current: self.removable_nodes.current + other.removable_nodes.current,
            recommended: self.removable_nodes.recommended + other.removable_nodes.recommended,
        };
    }
}

/// Fails unless `snapshot` has every workload of the cluster, and at least one node.
pub fn check_cluster_coverage(snapshot: &Snapshot) -> Result<(), AnalysisError> {
    if snapshot.is_partial {
        Err(AnalysisError::PartialCluster)
    } else if snapshot.constraints.nodes.is_empty() {
        Err(AnalysisError::NoNodes)
    } else {
        Ok(())
    }
}

/// `report` must have been computed from `snapshot`.
pub fn compute_capacity(snapshot: &Snapshot, report: &Report, pool_label: Option<&str>) -> CapacityReport {
    let nodes = &snapshot.constraints.nodes;
    let node_indices: HashMap<_, _> =
        nodes.iter().enumerate().map(|(index, node)| (&node.name, index)).collect();
    let mut loads: Vec<_> = nodes.iter().map(|node| build_empty_node_load(node, pool_label)).collect();
    let (mut items, mut pending_items) = (Vec::new(), Vec::new());
    for (history, advice) in snapshot.workloads.iter().zip(&report.workloads) {
        let (used, workload) = (get_latest_pod_usage(history, snapshot.window), &history.workload);
        let mobility = match workload.id.kind {
            Kind::DaemonSet => Mobility::NodeBound,
            // A static pod is named after its node.
            Kind::Pod
                if workload
                    .pods
                    .iter()
                    .all(|pod| pod.node.as_ref().is_some_and(|node| pod.name.ends_with(node))) =>
            {
                Mobility::NodeBound
            }
            Kind::Pod => Mobility::Unevictable,
            _ => Mobility::Movable,
        };
        for pod in workload.pods.iter().filter(|pod| pod.phase != Phase::Finished) {
            let (requests, node_index) = (
                compute_pod_requests(pod, advice),
                pod.node.as_ref().and_then(|name| node_indices.get(name)).copied(),
            );
            match (node_index, &pod.node) {
                (Some(node_index), _) => loads[node_index].add_load(&build_pod_load(
                    pod,
                    requests,
                    used.get(pod.name.as_str()).copied().unwrap_or_default(),
                )),
                (None, None) if pod.phase == Phase::Pending && mobility != Mobility::NodeBound => {
                    pending_items.push((items.len(), &workload.id, pod))
                }
                _ => continue,
            }
            items.push(PackingItem { template: &workload.template, requests, node_index, mobility });
        }
    }

    let problem = PackingProblem::new(nodes, &items);
    let (current_packing, recommended_packing) = rayon::join(
        || problem.simulate_repacking(|item| item.requests.current),
        || problem.simulate_repacking(|item| item.requests.recommended),
    );
    let (mut pools, mut total) = (BTreeMap::<_, NodeLoad>::new(), NodeLoad::default());
    for (index, load) in loads.iter_mut().enumerate() {
        load.removable_nodes = Change {
            current: current_packing.is_drained[index].into(),
            recommended: recommended_packing.is_drained[index].into(),
        };
        pools
            .entry(load.pool.clone())
            .or_insert_with(|| NodeLoad {
                name: load.pool.clone(),
                pool: load.pool.clone(),
                ..NodeLoad::default()
            })
            .add_load(load);
        total.add_load(load);
    }
    loads.sort_by(|a, b| (&a.pool, &a.name).cmp(&(&b.pool, &b.name)));
    let pending_pods = pending_items.into_iter().map(|(item_index, workload, pod)| PendingPod {
        workload: workload.clone(),
        pod: pod.name.clone(),
        requests: items[item_index].requests,
        is_schedulable: Change {
            current: current_packing.is_scheduled[item_index],
            recommended: recommended_packing.is_scheduled[item_index],
        },
    });
    let displaced_pod_count = (0..items.len())
        .filter(|item_index| {
            items[*item_index].node_index.is_some()
                && current_packing.is_scheduled[*item_index]
                && !recommended_packing.is_scheduled[*item_index]
        })
        .count();
    CapacityReport {
        nodes: loads,
        pools: pools.into_values().collect(),
        total,
        pending_pods: pending_pods.collect(),
        displaced_pod_count,
    }
}

fn build_empty_node_load(node: &Node, pool_label: Option<&str>) -> NodeLoad {
    let pool = match pool_label {
        Some(label) => node.labels.get(label),
        None => POOL_LABELS.into_iter().find_map(|label| node.labels.get(label)),
    };
    NodeLoad {
        name: node.name.clone(),
        pool: pool.map_or("(none)", String::as_str).to_owned(),
        node_count: 1,
        allocatable: node.allocatable,
        ..NodeLoad::default()
    }
}

/// Keeps the pod's current request for a resource if the recommendation does not change it or no container is
/// patchable.
fn compute_pod_requests(pod: &LivePod, advice: &WorkloadAdvice) -> Change<Amounts> {
    let current =
        PerResource::from_fn(|resource| pod.effective_resources[resource].request.unwrap_or_default());
    let is_patchable = advice.containers.iter().any(|container| container.is_patchable);
    let recommended = PerResource::from_fn(|resource| {
        match advice.effective_resources.map(|resources| resources[resource].request.unwrap_or_default()) {
            Change { current, recommended } if is_patchable && current != recommended => recommended,
            _ => current[resource],
        }
    });
    Change { current, recommended }
}

fn build_pod_load(pod: &LivePod, requested: Change<Amounts>, used: Amounts) -> NodeLoad {
    NodeLoad {
        requested,
        limits: PerResource::from_fn(|resource| {
            pod.effective_resources[resource][Field::Limit].unwrap_or_default()
        }),
        used,
        qos_class_counts: std::array::from_fn(|class| usize::from(class == pod.qos as usize)),
        pods_above_request: usize::from(used.memory > requested.current.memory),
        ..NodeLoad::default()
    }
}

fn get_latest_pod_usage(history: &WorkloadHistory, window: Window) -> HashMap<&str, Amounts> {
    let (recent_steps, mut usage_by_pod) = (
        window.get_step_range().end - window.count_steps_in(MAX_SAMPLE_AGE_SECONDS)
            ..window.get_step_range().end,
        HashMap::new(),
    );
    for container_history in &history.container_histories {
        let get_latest_sample = |resource: Resource| {
            container_history.metrics.usage[resource].iter_values_in(recent_steps.clone()).last()
        };
        add_amounts(
            usage_by_pod.entry(container_history.pod.as_str()).or_default(),
            PerResource::from_fn(|resource| {
                resource.to_amount(get_latest_sample(resource).unwrap_or(0.0).into())
            }),
        );
    }
    usage_by_pod
}
