//! The usage profile of one container, which `explain` displays.

use std::ops::Range;

use super::context::SizingContext;
use super::policy::Policy;
use super::stats::{compute_percentile, compute_percentiles};
use super::usage::history::{ContainerHistory, OomKill, Snapshot, WorkloadHistory};
use super::usage::series::Series;
use super::usage_summary::UsageSummary;
use crate::k8s::resource::{PerResource, Resource};
use crate::k8s::time::{Instant, MINUTE, Step};

/// Duration of the startup phase after a container start or an OOM kill.
pub const STARTUP_SECONDS: i64 = 10 * MINUTE;

/// The usage statistics and OOM kills of one container.
pub struct UsageProfile {
    pub span: Range<Step>,
    pub oom_kills: Vec<(String, OomKill)>,
    pub resources: PerResource<Option<ResourceProfile>>,
}

/// The usage statistics of one resource, in cores or bytes.
pub struct ResourceProfile {
    /// The maximum over all pods in each step.
    pub max_series: Series,
    pub peak: PeakSample,
    /// The maximum during startup. `None` if no start is inside the window.
    pub startup_max: Option<f64>,
    /// The p95 and the maximum outside startup.
    pub steady_state: Option<[f64; 2]>,
    /// Pod names with their p90, in ascending order of p90.
    pub p90_by_pod: Vec<(String, f64)>,
}

/// The sample with the maximum usage.
pub struct PeakSample {
    pub value: f64,
    pub pod: String,
    /// The end of the sample's step.
    pub timestamp: Instant,
}

pub fn build_usage_profile(snapshot: &Snapshot, history: &WorkloadHistory, container: &str) -> UsageProfile {
    let context = SizingContext::from_snapshot(snapshot);
    let summary = UsageSummary::from_history(context, history, container, &Policy::default());
    UsageProfile {
        span: summary.span.clone(),
        oom_kills: summary.oom_kills.iter().map(|(pod, kill)| ((*pod).to_owned(), *kill)).collect(),
        resources: PerResource::from_fn(|resource| {
            build_resource_profile(context, history, &summary, resource)
        }),
    }
}

fn build_resource_profile(
    context: SizingContext,
    history: &WorkloadHistory,
    summary: &UsageSummary,
    resource: Resource,
) -> Option<ResourceProfile> {
    let window = context.window;
    let points = summary.container_histories.iter().flat_map(|container_history| {
        container_history.metrics.usage[resource]
            .iter_points()
            .map(move |(step, value)| (value, step, &container_history.pod))
    });
    let (value, step, pod) = points.max_by(|a, b| a.0.total_cmp(&b.0))?;

    let find_start_steps = |container_history: &ContainerHistory| -> Vec<Step> {
        // A pod with a sample in the first step started before the window.
        let first_step = container_history
            .metrics
            .get_step_range()
            .map(|span| span.start)
            .filter(|first_step| *first_step != window.get_step_range().start);
        let restarts = summary
            .oom_kills
            .iter()
            .filter(|(pod, _)| *pod == container_history.pod)
            .map(|(_, kill)| window.get_step_at(kill.at as f64) + 1);
        let pod_start_steps = history
            .get_pods()
            .filter(|pod| pod.name == container_history.pod)
            .filter_map(|pod| Some(window.get_step_at(pod.started_at? as f64 + 1.0)));
        first_step.into_iter().chain(restarts).chain(pod_start_steps).collect()
    };
    let (mut startup_values, mut steady_values, mut max_series, mut p90_by_pod) =
        (Vec::new(), Vec::new(), Series::default(), Vec::new());
    for container_history in &summary.container_histories {
        let (series, start_steps) =
            (&container_history.metrics.usage[resource], find_start_steps(container_history));
        for (step, value) in series.iter_points() {
            let is_starting = start_steps
                .iter()
                .any(|start| (0..window.count_steps_in(STARTUP_SECONDS)).contains(&(step - start)));
            if is_starting { &mut startup_values } else { &mut steady_values }.push(value);
        }
        max_series.merge_max(series);
        p90_by_pod.extend(
            compute_percentile(series.iter_values(), 90.0).map(|p90| (container_history.pod.clone(), p90)),
        );
    }
    p90_by_pod.sort_by(|a, b| a.1.total_cmp(&b.1));
    Some(ResourceProfile {
        max_series,
        peak: PeakSample { value: value.into(), pod: pod.clone(), timestamp: window.get_step_end(step) },
        startup_max: compute_percentile(startup_values.into_iter(), 100.0),
        steady_state: compute_percentiles(steady_values.into_iter(), [95.0, 100.0]),
        p90_by_pod,
    })
}
