//! Verifies that a stored snapshot belongs to the live cluster, and refreshes its objects.

use std::collections::{HashMap, HashSet};

use super::error::ClusterMismatchError;
use crate::k8s::workload::{LivePod, Phase, Workload};
use crate::sizing::usage::history::Snapshot;
use crate::sizing::usage::origin::ClusterIdentity;
use crate::sources::cluster::assemble::Inventory;

/// Fails if `snapshot` is from another cluster. Returns false if both its identity and its pods are
/// inconclusive.
pub fn verify_same_cluster<'a>(
    snapshot: &Snapshot,
    cluster: Option<&ClusterIdentity>,
    live_workloads: impl IntoIterator<Item = &'a Workload>,
) -> Result<bool, ClusterMismatchError> {
    if let Some((stored_cluster, live_cluster)) = snapshot.cluster.as_ref().zip(cluster) {
        match stored_cluster.is_same_cluster(live_cluster) {
            Some(true) => return Ok(true),
            Some(false) => {
                return Err(ClusterMismatchError::OtherCluster {
                    stored_cluster: stored_cluster.clone().into(),
                    live_cluster: live_cluster.clone().into(),
                });
            }
            None => {}
        }
    }
    // A pod's name and start time identify it as reliably as its UID.
    let list_pods = |workload: &Workload| {
        let pods = workload
            .pods
            .iter()
            .filter_map(|pod| Some((workload.id.namespace.clone(), pod.name.clone(), pod.started_at?)));
        pods.collect::<Vec<_>>()
    };
    let live_pods: HashSet<_> = live_workloads.into_iter().flat_map(list_pods).collect();
    Ok(snapshot
        .workloads
        .iter()
        .flat_map(|history| list_pods(&history.workload))
        .any(|pod| live_pods.contains(&pod)))
}

/// Replaces the stored objects with those of `inventory`, preserving the stored images and pod statuses that
/// describe the history.
pub fn refresh_objects(snapshot: &mut Snapshot, inventory: Inventory) {
    let mut live_workloads: HashMap<_, _> =
        inventory.workloads.into_iter().map(|workload| (workload.id.clone(), workload)).collect();
    for history in &mut snapshot.workloads {
        let Some(mut workload) = live_workloads.remove(&history.workload.id) else { continue };
        let stored_workload = &history.workload;
        let get_stored_image = |name: &str| {
            stored_workload
                .template
                .containers
                .iter()
                .find(|container| container.name == name)
                .map(|container| container.image.clone())
        };
        // Keep the stored pods as finished pods, to preserve their OOM kills, evictions and images.
        for pod in &stored_workload.pods {
            let mut pod = LivePod { phase: Phase::Finished, ..pod.clone() };
            for container in &mut pod.containers {
                (container.is_crash_looping, container.restart_count) = (false, 0);
                if container.image.is_empty() {
                    container.image = get_stored_image(&container.name).unwrap_or_default();
                }
            }
            workload.pods.push(pod);
        }
        for container in &mut workload.template.containers {
            container.image = get_stored_image(&container.name).unwrap_or_else(|| container.image.clone());
        }
        workload.load_error = workload.load_error.or(stored_workload.load_error.clone());
        history.workload = workload;
    }
    snapshot.constraints = inventory.constraints;
}
