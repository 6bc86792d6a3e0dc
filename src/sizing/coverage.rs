//! The duration of a container's history for one resource, and of the gaps in that history.

use std::ops::Range;

use super::usage::history::WorkloadHistory;
use super::usage::series::{MAX_SCRAPE_GAP_SECONDS, Series};
use crate::k8s::kind::Kind;
use crate::k8s::resource::Resource;
use crate::k8s::time::{Instant, Step, Window};
use crate::k8s::workload::Phase;

/// Classifies the time from a container's first sample of one resource to the end of the window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    /// The time with samples, plus the time between them in which the workload is known to have had no pod.
    pub history_seconds: i64,
    /// The time without samples in which a pod was running.
    pub missing_seconds: i64,
    pub first_missing_at: Option<Instant>,
}

/// `usage` is the series of `container`, merged over all pods.
pub fn measure_coverage(
    history: &WorkloadHistory,
    container: &str,
    resource: Resource,
    usage: &Series,
    window: Window,
) -> Coverage {
    let span = usage.get_step_range();
    let mut coverage = Coverage {
        history_seconds: window.get_subwindow(span.clone()).get_duration().0,
        ..Coverage::default()
    };
    let mut gaps = usage.find_gaps(window);
    if !span.is_empty() && window.end - window.get_step_start(span.end) > MAX_SCRAPE_GAP_SECONDS {
        gaps.push(span.end..window.get_step_range().end);
    }
    if gaps.is_empty() {
        return coverage;
    }
    let running_steps = Series::merge_all(
        history.get_container_histories("").map(|container_history| &container_history.metrics.running),
    );
    let pod_lifetimes = find_pod_lifetimes(history, container, resource, window);
    for step in gaps.into_iter().flatten() {
        let has_pod = running_steps.get(step).is_some()
            || pod_lifetimes.iter().any(|lifetime| lifetime.contains(&step));
        if has_pod {
            coverage.missing_seconds += window.step;
            coverage.first_missing_at.get_or_insert(window.get_step_start(step));
        }
        // Without kube-state-metrics, the absence of pods cannot be established.
        if step < span.end && (has_pod || running_steps.is_empty()) {
            coverage.history_seconds -= window.step;
        }
    }
    coverage
}

/// Returns the disjoint step ranges in which a pod is known to have run, without using kube-state-metrics.
fn find_pod_lifetimes(
    history: &WorkloadHistory,
    container: &str,
    resource: Resource,
    window: Window,
) -> Vec<Range<Step>> {
    // A StatefulSet reuses pod names, so one of its series may span a time with no pod.
    let has_unique_names = history.workload.id.kind != Kind::StatefulSet;
    let mut lifetimes = Vec::new();
    if has_unique_names {
        lifetimes.extend(
            history
                .get_container_histories(container)
                .map(|container_history| container_history.metrics.usage[resource].get_step_range()),
        );
    }
    let live_pods = history
        .get_pods()
        .filter(|pod| pod.phase == Phase::Running && pod.find_container(container).is_some());
    lifetimes
        .extend(live_pods.filter_map(|pod| Some(window.get_step_at(pod.started_at? as f64) + 1..Step::MAX)));
    lifetimes.sort_by_key(|lifetime| lifetime.start);
    lifetimes.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    lifetimes
}
