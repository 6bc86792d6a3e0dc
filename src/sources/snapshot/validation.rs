//! Removes invalid samples: all-zero series, and values that exceed the capacity of every node.

use rayon::prelude::*;

use crate::k8s::inventory::Node;
use crate::k8s::resource::{PerResource, Resource};
use crate::k8s::workload::Platform;
use crate::sizing::usage::history::{DroppedSamples, WorkloadHistory};
use crate::sizing::usage::series::Series;

/// Cores and bytes, above those of the largest machines that exist.
const ABSOLUTE_MAXIMUM: PerResource<f64> = PerResource { cpu: 4096.0, memory: (64_u64 << 40) as f64 };
/// A node's capacity exceeds its allocatable resources, and a rate over a few seconds is inexact.
const NODE_MARGIN: f64 = 1.5;
/// If a larger share of a series is above the largest current node, the pod ran on a larger node that has
/// been removed.
const MAX_OUTLIER_SHARE: f64 = 0.05;

pub fn drop_invalid_samples(workloads: &mut [WorkloadHistory], nodes: &[Node]) {
    let is_node_size_fixed = !nodes.iter().any(Node::is_created_on_demand);
    let max_allocatable = PerResource::from_fn(|resource| {
        nodes
            .iter()
            .map(|node| node.allocatable[resource])
            .max()
            .filter(|size| is_node_size_fixed && size.0 > 0)
    });
    workloads.par_iter_mut().for_each(
        |WorkloadHistory { workload, container_histories: histories, older_peaks, .. }| {
            let get_node_maximum = |container: &str, resource: Resource| match max_allocatable[resource] {
                Some(node_size) if workload.template.platform == Platform::Standard => {
                    // A scheduled container ran on a node at least as large as its request.
                    let specs = workload.template.containers.iter().filter(|spec| spec.name == container);
                    let size =
                        specs.filter_map(|spec| spec.resources[resource].request).fold(node_size, Ord::max);
                    resource.to_base_units(size) * NODE_MARGIN
                }
                _ => ABSOLUTE_MAXIMUM[resource],
            };
            for history in histories {
                let metrics = &mut history.metrics;
                for resource in Resource::ALL {
                    let node_maximum = get_node_maximum(&history.container, resource);
                    metrics.dropped_samples[resource] = drop_from_series(
                        &mut metrics.usage[resource],
                        node_maximum,
                        ABSOLUTE_MAXIMUM[resource],
                    );
                }
                metrics.high_water_marks.retain(|mark| mark.bytes <= ABSOLUTE_MAXIMUM.memory);
            }
            older_peaks.retain(|peak| peak.value <= ABSOLUTE_MAXIMUM[peak.resource]);
        },
    );
}

fn drop_from_series(series: &mut Series, node_maximum: f64, absolute_maximum: f64) -> DroppedSamples {
    let highest_value = f64::from(series.get_max());
    if highest_value > 0.0 && highest_value <= node_maximum.min(absolute_maximum) {
        return DroppedSamples::default();
    }
    let count_above = |maximum: f64| series.iter_values().filter(|value| f64::from(*value) > maximum).count();
    let sample_count = series.iter_values().count();
    let is_rare = count_above(node_maximum) as f64 <= (sample_count as f64 * MAX_OUTLIER_SHARE).max(1.0);
    let maximum = if is_rare { node_maximum.min(absolute_maximum) } else { absolute_maximum };
    let points = series.iter_points().map(|(step, value)| (step, f64::from(value)));
    *series = points.filter(|(_, value)| highest_value > 0.0 && *value <= maximum).collect();
    DroppedSamples { count: sample_count - series.iter_values().count(), highest_value }
}
