//! Container metrics keyed by name, before attribution to workloads.

use std::collections::HashMap;

use super::history::ContainerMetrics;
use crate::k8s::kind::Kind;
use crate::k8s::workload::ObjectId;

/// The namespace and name of a pod.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodName {
    pub namespace: String,
    pub name: String,
}

impl PodName {
    pub fn to_object_id(&self) -> ObjectId {
        ObjectId::new(&self.namespace, Kind::Pod, &self.name)
    }
}

/// Identifies a container within a pod.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContainerName {
    pub pod: PodName,
    pub name: String,
}

/// Fetched metrics that are not yet attributed to workloads.
pub type MetricsByContainer = HashMap<ContainerName, ContainerMetrics>;
