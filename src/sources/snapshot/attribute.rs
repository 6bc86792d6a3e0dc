//! Attributes each pod's metrics to its workload: by owner reference, with the pod name as a fallback.

use std::collections::{BTreeMap, BTreeSet};

use super::pod_names::{OwnerMatch, PodNameIndex};
use crate::k8s::kind::Kind;
use crate::k8s::owners::{OwnerGraph, PodOwnership};
use crate::k8s::workload::{ObjectId, Role};
use crate::sizing::usage::container_metrics::{MetricsByContainer, PodName};
use crate::sizing::usage::history::{ContainerHistory, ContainerMetrics, WorkloadHistory};

/// Adds `fetched_metrics` to `histories`, which must be sorted by id. `all_ids` lists every workload,
/// including unselected ones.
pub fn attribute_metrics(
    fetched_metrics: MetricsByContainer,
    owners: &OwnerGraph,
    all_ids: &[ObjectId],
    histories: &mut [WorkloadHistory],
) {
    // A Job's pods are named after the Job, whose name may be unrelated to that of its owner.
    let name_index = PodNameIndex::new(
        all_ids
            .iter()
            .chain(owners.iter_by_kind(Kind::Job).filter(|job| owners.get_controller(job).is_some())),
    );
    let mut pods: BTreeMap<PodName, Vec<(String, ContainerMetrics)>> = BTreeMap::new();
    for (container, metrics) in fetched_metrics {
        pods.entry(container.pod).or_default().push((container.name, metrics));
    }
    let mut modified_indices = BTreeSet::new();
    for (pod, containers) in pods {
        let (matches, matched_by_name) = match owners.resolve_ownership(&pod.to_object_id()) {
            PodOwnership::Known { workload, parent } => {
                (vec![OwnerMatch { workload, parent: parent.map(|parent| parent.name.clone()) }], false)
            }
            PodOwnership::ParentOnly(parent) => (name_index.match_parent(parent), true),
            PodOwnership::Unknown => {
                (resolve_job_owners(name_index.match_pod(&pod.to_object_id()), owners), true)
            }
        };
        let find_index = |owner_match: &OwnerMatch| {
            histories.binary_search_by(|history| history.workload.id.cmp(owner_match.workload)).ok()
        };
        let indices: Vec<usize> = matches.iter().filter_map(find_index).collect();
        match (matches.as_slice(), indices.as_slice()) {
            ([OwnerMatch { parent, .. }], &[index]) => {
                let base_history = ContainerHistory {
                    pod: pod.name,
                    parent: parent.clone(),
                    matched_by_name,
                    ..ContainerHistory::default()
                };
                add_pod_metrics(&mut histories[index], &base_history, containers);
                modified_indices.insert(index);
            }
            _ => indices.into_iter().for_each(|index| histories[index].ambiguous_pod_count += 1),
        }
    }
    for index in modified_indices {
        let container_histories = &mut histories[index].container_histories;
        container_histories.sort_by(|a, b| (&a.container, &a.pod).cmp(&(&b.container, &b.pod)));
        // Two fetches may return metrics for the same pod.
        container_histories.dedup_by(|later, first| {
            let is_duplicate = (&later.container, &later.pod) == (&first.container, &first.pod);
            if is_duplicate {
                first.metrics.merge(std::mem::take(&mut later.metrics));
            }
            is_duplicate
        });
    }
}

fn resolve_job_owners<'a>(mut matches: Vec<OwnerMatch<'a>>, owners: &'a OwnerGraph) -> Vec<OwnerMatch<'a>> {
    for owner_match in matches.iter_mut().filter(|owner_match| owner_match.workload.kind == Kind::Job) {
        if let Some(workload) = owners.get_controller(owner_match.workload) {
            *owner_match = OwnerMatch { workload, parent: Some(owner_match.workload.name.clone()) };
        }
    }
    matches.sort();
    matches.dedup_by_key(|owner_match| owner_match.workload);
    matches
}

fn add_pod_metrics(
    history: &mut WorkloadHistory,
    base_history: &ContainerHistory,
    containers: Vec<(String, ContainerMetrics)>,
) {
    let is_jvm_pod = containers.iter().any(|(name, metrics)| name.is_empty() && metrics.exports_jvm_metrics);
    for (name, mut metrics) in containers {
        if let Some(container) =
            history.workload.template.containers.iter().find(|container| container.name == name)
        {
            metrics.exports_jvm_metrics |=
                is_jvm_pod && container.role == Role::Regular && !container.is_injected;
            history.container_histories.push(ContainerHistory {
                container: name,
                metrics,
                ..base_history.clone()
            });
        } else if name.is_empty() && (metrics.evicted_at.is_some() || !metrics.running.is_empty()) {
            history.container_histories.push(ContainerHistory { metrics, ..base_history.clone() });
        }
    }
}
