//! Simulates cluster autoscaler scale-down: drains nodes whose pods all fit on other nodes, least utilized
//! node first.

use std::collections::HashMap;

use crate::k8s::inventory::Node;
use crate::k8s::resource::{Amount, PerResource};
use crate::k8s::rules::placement::is_node_eligible;
use crate::k8s::workload::PodTemplate;
use crate::sizing::advice::Change;

const CONTROL_PLANE_LABEL: &str = "node-role.kubernetes.io/control-plane";

/// An amount of CPU and an amount of memory.
pub type Amounts = PerResource<Amount>;

/// How a pod is handled when its node is drained.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mobility {
    Movable,
    /// A DaemonSet pod or a static pod, which is removed with its node.
    NodeBound,
    /// A bare pod. No controller would recreate it, so its node cannot be drained.
    Unevictable,
}

/// A pod in the bin-packing simulation.
pub struct PackingItem<'a> {
    pub template: &'a PodTemplate,
    pub requests: Change<Amounts>,
    /// `None` if the pod is Pending.
    pub node_index: Option<usize>,
    pub mobility: Mobility,
}

/// The nodes and pods to pack, with precomputed node eligibility.
pub struct PackingProblem<'a> {
    nodes: &'a [Node],
    items: &'a [PackingItem<'a>],
    /// Node eligibility, indexed by class and then by node. Pods with equal scheduling constraints share a
    /// class.
    eligible_nodes_by_class: Vec<Vec<bool>>,
    class_by_item: Vec<usize>,
}

/// The outcome of one repacking simulation.
pub struct PackingResult {
    /// Indexed by node.
    pub is_drained: Vec<bool>,
    /// Indexed by item.
    pub is_scheduled: Vec<bool>,
}

/// CPU in millicores, memory in bytes, and pod count.
type ResourceVector = [i128; 3];

struct PackingState<'a> {
    problem: &'a PackingProblem<'a>,
    item_sizes: Vec<ResourceVector>,
    free_capacity: Vec<ResourceVector>,
    items_by_node: Vec<Vec<usize>>,
    /// Indices of the nodes that accept pods, most utilized first.
    schedulable_nodes: Vec<usize>,
}

impl<'a> PackingProblem<'a> {
    pub fn new(nodes: &'a [Node], items: &'a [PackingItem<'a>]) -> Self {
        let (mut classes, mut eligible_nodes) = (HashMap::new(), Vec::new());
        let item_classes = items.iter().map(|PackingItem { template, .. }| {
            *classes
                .entry((&template.node_selector, &template.tolerations, &template.node_affinity_terms))
                .or_insert_with(|| {
                    eligible_nodes.push(nodes.iter().map(|node| is_node_eligible(node, template)).collect());
                    eligible_nodes.len() - 1
                })
        });
        Self { class_by_item: item_classes.collect(), nodes, items, eligible_nodes_by_class: eligible_nodes }
    }

    pub fn simulate_repacking(&self, get_requests: impl Fn(&PackingItem) -> Amounts) -> PackingResult {
        let to_vector = |amounts: Amounts, pods: u64| [amounts.cpu.0, amounts.memory.0, pods].map(i128::from);
        let allocatable: Vec<_> = self
            .nodes
            .iter()
            .map(|node| to_vector(node.allocatable, node.max_pods.unwrap_or(u64::MAX)))
            .collect();
        let sizes: Vec<_> = self.items.iter().map(|item| to_vector(get_requests(item), 1)).collect();
        let mut state = PackingState {
            problem: self,
            item_sizes: sizes,
            free_capacity: allocatable.clone(),
            items_by_node: vec![Vec::new(); allocatable.len()],
            schedulable_nodes: (0..allocatable.len()).collect(),
        };

        // Assign immovable pods first. A movable pod that no longer fits on its node is rescheduled.
        let mut unassigned: Vec<_> = (0..self.items.len()).collect();
        unassigned.sort_by_key(|item_index| {
            (
                self.items[*item_index].mobility == Mobility::Movable,
                self.items[*item_index].node_index.is_none(),
            )
        });
        unassigned.retain(|&item_index| match self.items[item_index].node_index {
            Some(node_index)
                if self.items[item_index].mobility != Mobility::Movable
                    || state.has_capacity(node_index, item_index) =>
            {
                state.update_assignment(node_index, item_index, 1);
                false
            }
            _ => true,
        });
        let compute_utilization = |free_capacity: &[ResourceVector], node_index: usize| {
            (0..2)
                .map(|index| {
                    1.0 - free_capacity[node_index][index] as f64
                        / allocatable[node_index][index].max(1) as f64
                })
                .fold(0.0, f64::max)
        };
        let free_capacity = state.free_capacity.clone();
        state.schedulable_nodes.sort_by(|a, b| {
            compute_utilization(&free_capacity, *b).total_cmp(&compute_utilization(&free_capacity, *a))
        });
        let mut is_scheduled = vec![true; self.items.len()];
        unassigned
            .into_iter()
            .for_each(|item_index| is_scheduled[item_index] = state.schedule_item(item_index).is_some());

        let mut is_drained = vec![false; allocatable.len()];
        for node_index in state
            .schedulable_nodes
            .clone()
            .into_iter()
            .rev()
            .filter(|node_index| !self.nodes[*node_index].labels.contains_key(CONTROL_PLANE_LABEL))
        {
            is_drained[node_index] = state.drain_node(node_index);
        }
        PackingResult { is_drained, is_scheduled }
    }
}

impl PackingState<'_> {
    fn has_capacity(&self, node_index: usize, item_index: usize) -> bool {
        self.free_capacity[node_index]
            .iter()
            .zip(&self.item_sizes[item_index])
            .all(|(free_capacity, size)| size <= free_capacity || *size == 0)
    }

    /// Assigns `item_index` to `node_index` if `sign` is 1. Reverts the node's last assignment if `sign` is
    /// -1.
    fn update_assignment(&mut self, node_index: usize, item_index: usize, sign: i128) {
        self.free_capacity[node_index] = std::array::from_fn(|index| {
            self.free_capacity[node_index][index] - sign * self.item_sizes[item_index][index]
        });
        if sign > 0 {
            self.items_by_node[node_index].push(item_index);
        } else {
            self.items_by_node[node_index].pop();
        }
    }

    fn schedule_item(&mut self, item_index: usize) -> Option<usize> {
        let is_eligible = &self.problem.eligible_nodes_by_class[self.problem.class_by_item[item_index]];
        let node_index = self
            .schedulable_nodes
            .iter()
            .copied()
            .find(|node_index| is_eligible[*node_index] && self.has_capacity(*node_index, item_index))?;
        self.update_assignment(node_index, item_index, 1);
        Some(node_index)
    }

    /// Reschedules all pods of `node_index` and returns true, or moves none and returns false.
    fn drain_node(&mut self, node_index: usize) -> bool {
        let get_mobility = |item_index: &usize| self.problem.items[*item_index].mobility;
        let mut evicted: Vec<_> = self.items_by_node[node_index]
            .iter()
            .copied()
            .filter(|item_index| get_mobility(item_index) != Mobility::NodeBound)
            .collect();
        if evicted.iter().any(|item_index| get_mobility(item_index) != Mobility::Movable) {
            return false;
        }
        let Some(index) = self.schedulable_nodes.iter().position(|candidate| *candidate == node_index) else {
            return false;
        };
        self.schedulable_nodes.remove(index);
        evicted.sort_by_key(|item_index| std::cmp::Reverse(self.item_sizes[*item_index]));
        let moves: Vec<_> = evicted
            .iter()
            .map_while(|&item_index| Some((self.schedule_item(item_index)?, item_index)))
            .collect();
        if moves.len() < evicted.len() {
            moves
                .iter()
                .rev()
                .for_each(|&(target, item_index)| self.update_assignment(target, item_index, -1));
            self.schedulable_nodes.insert(index, node_index);
        }
        moves.len() == evicted.len()
    }
}
