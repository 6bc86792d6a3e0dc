//! Flagger serves traffic from a copy of a workload, `NAME-primary`, and runs the target workload only during
//! a release. Users edit the target, so the primary's history is attributed to it.

use crate::sizing::usage::history::{FlaggerPrimary, WorkloadHistory};
use crate::sizing::usage::series::Series;

/// Adds each Flagger primary's history to its target. `workloads` must be sorted by id.
pub fn link_primaries(workloads: &mut [WorkloadHistory]) {
    for primary_index in 0..workloads.len() {
        let target_index = workloads[primary_index]
            .workload
            .get_canary_target()
            .and_then(|target| workloads.binary_search_by(|history| history.workload.id.cmp(&target)).ok());
        if let Some(target_index) = target_index {
            let primary = workloads[primary_index].clone();
            link_primary(&mut workloads[target_index], primary);
        }
    }
}

fn link_primary(target: &mut WorkloadHistory, primary: WorkloadHistory) {
    // A canary pod receives only part of the traffic, so its CPU usage would lower the percentiles. Its
    // memory peaks and OOM kills are kept.
    for history in &mut target.container_histories {
        history.metrics.usage.cpu = Series::default();
    }
    target.container_histories.extend(primary.container_histories);
    target.container_histories.sort_by(|a, b| (&a.container, &a.pod).cmp(&(&b.container, &b.pod)));
    target.older_peaks.extend(primary.older_peaks);

    // Flagger copies the target's HPA to the primary, where it is the one that scales.
    let (target_workload, primary_workload) = (&mut target.workload, primary.workload);
    let current_replicas = primary_workload.hpas.first().and_then(|hpa| hpa.current_replicas);
    if target_workload.hpas.is_empty() {
        target_workload.hpas = primary_workload.hpas;
    }
    for hpa in &mut target_workload.hpas {
        hpa.current_replicas = current_replicas;
    }
    // Flagger pauses the target's ScaledObject between releases, and the primary has an active copy of it.
    if !target_workload.hpas.is_empty() {
        target_workload.paused_triggers.clear();
    }
    target.primary = Some(FlaggerPrimary { name: primary_workload.id.name, pods: primary_workload.pods });
}
