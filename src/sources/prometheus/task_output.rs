//! The data that one fetch task reads.

use super::clusters::ClusterLabelValues;
use super::owners::OwnerLink;
use crate::k8s::Labels;
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer};
use crate::sizing::usage::history::ContainerMetrics;
use crate::sizing::usage::series::Series;

/// The data read by one task. It is merged into `FetchState` only if the whole task succeeds.
#[derive(Default)]
pub struct TaskOutput {
    pub container_metrics: MetricsByContainer,
    pub owner_links: Vec<OwnerLink>,
    pub warning: Option<String>,
    pub clusters: ClusterLabelValues,
}

impl TaskOutput {
    pub fn add_container_metrics(&mut self, containers: Vec<(ContainerName, ContainerMetrics)>) {
        for (container, metrics) in containers {
            self.container_metrics.entry(container).or_default().merge(metrics);
        }
    }

    pub fn add_memory(&mut self, container: ContainerName, labels: &Labels, series: &Series) {
        if !series.is_empty() {
            self.clusters.record_labels(labels);
            self.container_metrics.entry(container).or_default().usage.memory.merge_max(series);
        }
    }
}
