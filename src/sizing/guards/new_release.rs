//! Sizes on a recent release with higher usage, which older samples would otherwise dominate.

use std::ops::Range;

use crate::k8s::kind::Kind;
use crate::k8s::resource::Resource;
use crate::k8s::time::{HOUR, Step};
use crate::k8s::workload::Phase;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::note::{Note, ReleaseUsage, UsageNote};
use crate::sizing::proposal::select_request;
use crate::sizing::stats::compute_percentiles;
use crate::sizing::strategy::percentile::{self, RequestBasis};
use crate::sizing::usage::history::{ContainerHistory, MIN_BATCH_RUNS};
use crate::sizing::usage_summary::merge_memory_series;

/// Number of recent releases to examine. A usage regression is often followed by a restart or a hotfix.
const MAX_RELEASE_COUNT: usize = 4;

pub fn apply_new_release_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let (span, window) = (&input.summary.span, input.context.window);
    let release_steps: Vec<Step> = find_release_steps(input)
        .into_iter()
        .filter(|release_step| *release_step > span.start)
        .take(MAX_RELEASE_COUNT)
        .collect();
    let mut increases = Vec::new();
    for resource in Resource::ALL {
        let [latest_p95, ..] = compute_usage_since_release(input, resource, *release_steps.first()?)?;
        let regression = release_steps.iter().find_map(|&release_step| {
            let [before, ..] = compute_usage_percentiles(
                input,
                resource,
                &input.summary.container_histories,
                span.start..release_step,
            )?;
            (latest_p95 > before * input.get_thresholds().release_factor).then_some((release_step, before))
        });
        let Some((release_step, before)) = regression else { continue };
        if resource.to_amount(latest_p95) <= input.policy.minimum[resource] {
            continue;
        }
        let [after, percentile_usage, peak_usage] =
            compute_usage_since_release(input, resource, release_step)?;
        let request = &mut draft.request[resource];
        let new_request = select_request(
            input,
            resource,
            request.current,
            percentile::compute_bounds(input, resource, RequestBasis { percentile_usage, peak_usage }),
        );
        // The first hour is mostly startup, so it blocks a decrease but causes no increase. Batch workloads
        // are exempt, because their runs are their only samples.
        let is_starting =
            !input.get_workload().is_batch && span.end - release_step < window.count_steps_in(HOUR);
        request.apply_floor(if is_starting { new_request.min(request.current) } else { new_request });
        let released_at = window.get_step_start(release_step);
        increases.push(ReleaseUsage { resource, released_at, before, after, is_starting });
    }
    (!increases.is_empty()).then(|| UsageNote::NewRelease { increases }.into())
}

/// Returns the p95, the policy's percentile, and the peak (p99 for CPU, the maximum for memory).
fn compute_usage_percentiles(
    input: &SizingInput,
    resource: Resource,
    container_histories: &[&ContainerHistory],
    steps: Range<Step>,
) -> Option<[f64; 3]> {
    let percent = input.policy.percentile[resource];
    match resource {
        Resource::Cpu => compute_percentiles(
            container_histories.iter().flat_map(|container_history| {
                container_history.metrics.usage.cpu.iter_values_in(steps.clone())
            }),
            [95.0, percent, 99.0],
        ),
        Resource::Memory => compute_percentiles(
            merge_memory_series(container_histories).iter_values_in(steps),
            [95.0, percent, 100.0],
        ),
    }
}

fn compute_usage_since_release(
    input: &SizingInput,
    resource: Resource,
    release_step: Step,
) -> Option<[f64; 3]> {
    // A StatefulSet's new pods continue the series of the old pods.
    let is_new = |container_history: &&ContainerHistory| {
        input.get_workload().id.kind == Kind::StatefulSet
            || container_history.metrics.get_step_range().is_some_and(|span| span.start >= release_step)
    };
    compute_usage_percentiles(
        input,
        resource,
        &input.summary.container_histories.iter().copied().filter(is_new).collect::<Vec<_>>(),
        release_step..input.summary.span.end,
    )
}

/// The step in which the first pod of each revision started, newest first.
fn find_release_steps(input: &SizingInput) -> Vec<Step> {
    let starts = input.history.find_run_starts(Step::MAX);
    if input.get_workload().is_batch {
        return starts.get(MIN_BATCH_RUNS - 1).into_iter().copied().collect();
    }
    if input.summary.container_histories.iter().any(|container_history| container_history.parent.is_some()) {
        return starts;
    }
    // Without ReplicaSets, the revision is known only for live pods.
    let iter_running_pods = || input.get_pods().filter(|pod| pod.phase == Phase::Running);
    let revision = iter_running_pods().max_by_key(|pod| pod.started_at).map(|pod| &pod.revision);
    let started_at = iter_running_pods()
        .filter(|pod| Some(&pod.revision) == revision)
        .filter_map(|pod| pod.started_at)
        .min();
    started_at
        .map(|started_at| input.context.window.get_step_at(started_at as f64 + 1.0))
        .into_iter()
        .collect()
}
