//! The ownership graph, built from live owner references and kube-state-metrics.

use std::collections::HashMap;

use super::workload::ObjectId;
use crate::k8s::kind::Kind;

/// Maps each object to its controller. An object that is known to have no controller maps to itself.
#[derive(Clone, Debug, Default)]
pub struct OwnerGraph(HashMap<ObjectId, ObjectId>);

/// The result of resolving a pod's owner chain.
#[derive(Debug, PartialEq, Eq)]
pub enum PodOwnership<'a> {
    Known {
        workload: &'a ObjectId,
        parent: Option<&'a ObjectId>,
    },
    /// The pod's ReplicaSet or Job is known, but the owner of that object is not.
    ParentOnly(&'a ObjectId),
    Unknown,
}

impl OwnerGraph {
    /// Whether the kind of `id` can be an intermediate owner between a pod and its top-level workload.
    pub fn is_intermediate_owner(id: &ObjectId) -> bool {
        matches!(id.kind, Kind::ReplicaSet | Kind::ReplicationController | Kind::Job)
    }

    /// The first entry for `child` is never overwritten, so record live objects before historical ones.
    pub fn record_owner(&mut self, child: ObjectId, controller: Option<ObjectId>) {
        // A static pod's owner reference is its node.
        let controller = controller.filter(|owner| owner.kind != Kind::Node).unwrap_or_else(|| child.clone());
        self.0.entry(child).or_insert(controller);
    }

    /// Adds the entries of `previous` for objects that have since been deleted.
    pub fn merge_previous(&mut self, previous: Self) {
        previous.0.into_iter().for_each(|(child, controller)| self.record_owner(child, Some(controller)));
    }

    pub fn resolve_ownership(&self, pod: &ObjectId) -> PodOwnership<'_> {
        match self.0.get(pod) {
            None => PodOwnership::Unknown,
            Some(owner) if !Self::is_intermediate_owner(owner) => {
                PodOwnership::Known { workload: owner, parent: None }
            }
            Some(parent) => match self.0.get(parent) {
                Some(workload) => PodOwnership::Known {
                    workload,
                    parent: Some(parent).filter(|parent| *parent != workload),
                },
                None => PodOwnership::ParentOnly(parent),
            },
        }
    }

    pub fn get_controller(&self, child: &ObjectId) -> Option<&ObjectId> {
        self.0.get(child).filter(|controller| *controller != child)
    }

    pub fn iter_by_kind(&self, kind: Kind) -> impl Iterator<Item = &ObjectId> {
        self.0.keys().filter(move |id| id.kind == kind)
    }
}
