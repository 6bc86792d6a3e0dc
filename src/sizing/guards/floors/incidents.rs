//! Evictions, crash loops and restarts.

use std::collections::{BTreeMap, HashSet};

use super::floor_set::{Floor, FloorSet};
use crate::k8s::kind::Kind;
use crate::k8s::resource::Resource::Memory;
use crate::k8s::resource::{Amount, Field};
use crate::k8s::workload::{LivePod, Role};
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;

/// The eviction of a pod.
#[derive(Clone, Debug, PartialEq)]
pub enum EvictionNote {
    MemoryPressureWithUsage { usage: Amount },
    MemoryPressure { pod: String },
    UnknownCause { pod: String },
}

/// The kubelet evicts the pods that are furthest above their memory request first.
pub fn find_eviction_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<EvictionNote>> {
    let is_for_memory = |pod: &&LivePod| pod.eviction.as_ref().is_some_and(|eviction| eviction.is_for_memory);
    let pods_with_status: HashSet<_> =
        input.get_pods().filter(|pod| pod.eviction.is_some()).map(|pod| &pod.name).collect();
    // kube-state-metrics does not export the eviction cause, so use it only for pods without a status.
    let mut deleted_pod_histories = input.history.get_container_histories("").filter(|container_history| {
        container_history.metrics.evicted_at.is_some() && !pods_with_status.contains(&container_history.pod)
    });
    let usage = input.summary.eviction_usage;
    let note = match (input.get_pods().find(is_for_memory), deleted_pod_histories.next()) {
        (Some(_), _) if usage > Amount::ZERO => EvictionNote::MemoryPressureWithUsage { usage },
        (Some(pod), _) => EvictionNote::MemoryPressure { pod: pod.name.clone() },
        (None, Some(container_history)) => EvictionNote::UnknownCause { pod: container_history.pod.clone() },
        (None, None) => return None,
    };
    let floors = FloorSet::new(note).forbid_decrease(Memory);
    Some(
        Field::ALL
            .into_iter()
            .fold(floors, |floors, field| floors.with_floor(Memory, field, Floor::AtLeast(usage))),
    )
}

/// A pod in which the container is in CrashLoopBackOff.
#[derive(Clone, Debug, PartialEq)]
pub struct CrashLoopNote {
    pub pod: String,
}

/// A crash-looping container never reaches its steady-state usage.
pub fn find_crash_loop_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<CrashLoopNote>> {
    let pod = input.get_pods().find(|pod| {
        pod.find_container(&input.container.name)
            .is_some_and(|live_container| live_container.is_crash_looping)
    })?;
    Some(FloorSet::new(CrashLoopNote { pod: pod.name.clone() }).forbid_all_decreases())
}

/// The number of restarts in the window that were not OOM kills.
#[derive(Clone, Debug, PartialEq)]
pub struct FrequentRestartsNote {
    pub restart_count: usize,
}

pub fn find_frequent_restarts(
    input: &SizingInput,
    _: &ResourceDraft,
) -> Option<FloorSet<FrequentRestartsNote>> {
    if input.container.role == Role::Init {
        return None;
    }
    let (window, mut restarts_by_pod) = (input.context.window, BTreeMap::<&str, usize>::new());
    // A StatefulSet's series also start when a pod is replaced.
    if input.get_workload().id.kind != Kind::StatefulSet {
        for container_history in &input.summary.container_histories {
            restarts_by_pod.insert(
                &container_history.pod,
                container_history
                    .metrics
                    .find_runs(window)
                    .len()
                    .saturating_sub(1)
                    .min(container_history.metrics.starts.len()),
            );
        }
    }
    for (pod, live_container) in
        input.get_pods().filter_map(|pod| Some((pod, pod.find_container(&input.container.name)?)))
    {
        if live_container.oom_killed_at.is_some() {
            // The status has only the last reason, so the earlier restarts may all be OOM kills.
            restarts_by_pod.remove(pod.name.as_str());
        } else if live_container.last_restart > Some(window.start) {
            let age = window.end - pod.started_at.unwrap_or(window.start).min(window.start);
            let count = restarts_by_pod.entry(&pod.name).or_default();
            *count = (*count).max(
                (i64::from(live_container.restart_count) * window.get_duration().0 / age.max(1)) as usize,
            );
        }
    }
    for (pod, _) in &input.summary.oom_kills {
        restarts_by_pod.entry(pod).and_modify(|count| *count = count.saturating_sub(1));
    }
    let restart_count: usize = restarts_by_pod.values().sum();
    (restart_count as f64 >= input.get_thresholds().frequent_restart_count)
        .then(|| FloorSet::new(FrequentRestartsNote { restart_count }))
}
