//! CPU floors after throttling. The limit caps measured usage, which therefore understates demand.

use crate::k8s::kind::Kind;
use crate::sizing::note::{Note, RestrictionNote, UsageNote};

use crate::k8s::time::DAY;
use crate::sizing::draft::{ResourceDraft, UNLIMITED};
use crate::sizing::input::SizingInput;
use crate::sizing::usage::history::{ContainerHistory, ResourceInterval};

/// Minimum number of CFS periods (one minute) for a meaningful throttling ratio.
const MIN_CFS_PERIODS: f64 = 600.0;

/// The fraction of a container's CFS periods that were throttled.
pub struct Throttling {
    pub ratio: f64,
    /// True if the throttling is known to have occurred under the current CPU limit.
    is_under_current_limit: bool,
}

/// Returns the throttling under the current CPU limit or, without such data, under an unknown limit.
pub fn measure_throttling(input: &SizingInput, draft: &ResourceDraft) -> Option<Throttling> {
    let current = Some(draft.limit.cpu.current).filter(|limit| *limit != UNLIMITED)?;
    let get_interval_limit =
        |container_history: &ContainerHistory, interval: &ResourceInterval| {
            // A StatefulSet reuses pod names, so an earlier interval may belong to a previous pod.
            let reuses_pod_names = input.get_workload().id.kind == Kind::StatefulSet;
            let find_live_pod = || {
                input.get_pods().find(|pod| {
                    pod.name == container_history.pod
                        && (!reuses_pod_names || pod.started_at <= Some(interval.start))
                })
            };
            interval.resources.cpu.limit.or_else(|| {
                find_live_pod()?.find_container(&container_history.container)?.resources.cpu.limit
            })
        };
    [Some(current), None].into_iter().find_map(|limit| {
        let intervals = input.summary.container_histories.iter().flat_map(|container_history| {
            container_history
                .metrics
                .intervals
                .iter()
                .filter(|interval| get_interval_limit(container_history, interval) == limit)
        });
        compute_throttled_ratio(intervals)
            .map(|ratio| Throttling { ratio, is_under_current_limit: limit.is_some() })
    })
}

pub fn apply_throttling_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let max_ratio = input.get_thresholds().throttled_fraction;
    let Some(throttling) = measure_throttling(input, draft).filter(|throttling| throttling.ratio > max_ratio)
    else {
        return apply_recent_throttling_floor(input, draft);
    };
    let (ratio, limit) = (throttling.ratio, &mut draft.limit.cpu);
    draft.request.cpu.forbid_decrease();
    if !throttling.is_under_current_limit {
        return Some(UsageNote::ThrottledAtUnknownLimit { ratio }.into());
    }
    limit.apply_floor(limit.current.scale_by(2.0));
    Some(UsageNote::Throttled { ratio, limit: limit.current }.into())
}

/// Forbids a request decrease after recent throttling under a different limit, because most samples are still
/// capped by that limit.
fn apply_recent_throttling_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let cutoff_time = input.context.window.get_step_start(input.summary.span.end)
        - (input.get_thresholds().days_to_lower_cpu * DAY as f64) as i64;
    let intervals = input
        .summary
        .container_histories
        .iter()
        .flat_map(|container_history| &container_history.metrics.intervals);
    let previous_limit_intervals = intervals.filter(|interval| {
        interval.end > cutoff_time && interval.resources.cpu.limit != Some(draft.limit.cpu.current)
    });
    let ratio = compute_throttled_ratio(previous_limit_intervals)
        .filter(|ratio| *ratio > input.get_thresholds().throttled_fraction)?;
    draft.request.cpu.forbid_decrease().then(|| UsageNote::ThrottledAtPreviousLimit { ratio }.into())
}

fn compute_throttled_ratio<'a>(intervals: impl Iterator<Item = &'a ResourceInterval>) -> Option<f64> {
    let (throttled, periods) = intervals
        .fold((0.0, 0.0), |sum, interval| (sum.0 + interval.throttled_periods, sum.1 + interval.cfs_periods));
    (periods >= MIN_CFS_PERIODS).then(|| (throttled / periods).min(1.0))
}

pub fn report_cpu_limit_variable(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    if !draft.limit.cpu.is_increased() {
        return None;
    }
    let variable = input.container.runtime.cpu_limit_variable.clone()?;
    Some(
        RestrictionNote::ReadsCpuLimit { variable, is_limit_removed: draft.limit.cpu.value == UNLIMITED }
            .into(),
    )
}
