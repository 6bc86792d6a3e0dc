//! Detects memory leaks. A leak exceeds any limit, so memory is increased at most once; further increases
//! would only hide the leak.

use std::ops::Range;

use super::floors::heap;
use crate::k8s::kind::Kind;
use crate::k8s::resource::Resource::Memory;
use crate::k8s::resource::{Amount, Field};
use crate::k8s::time::{DAY, Period, Step};
use crate::sizing::draft::{ResourceDraft, UNLIMITED};
use crate::sizing::input::SizingInput;
use crate::sizing::note::{GrowthRestriction, Note, UsageNote};
use crate::sizing::stats::compute_percentile;
use crate::sizing::usage::history::ContainerHistory;

const MIN_GROWTH_DAYS: i64 = 3;
/// A current value of at least this multiple of an earlier value indicates a prior increase.
const MIN_PRIOR_INCREASE_FACTOR: f64 = 1.1;

const NEAR_LIMIT_FRACTION: f64 = 0.9;
/// A sustained drop below this fraction of the previous usage indicates a replaced pod.
const RESTART_DROP_FRACTION: f64 = 0.75;

struct MemoryGrowth<'a> {
    pod: &'a str,
    end: Step,
    bytes_per_day: f64,
    latest_bytes: f64,
}

/// Returns the runs with memory growth, and the first step of the latest long run without growth.
fn find_growing_runs<'a>(input: &SizingInput<'a>) -> (Vec<MemoryGrowth<'a>>, Option<Step>) {
    let (mut growing_runs, mut stable_run_start) = (Vec::new(), None);
    for (container_history, run) in input.summary.container_histories.iter().flat_map(|container_history| {
        split_at_restarts(input, container_history).into_iter().map(move |run| (*container_history, run))
    }) {
        match measure_growth(input, container_history, run.clone()) {
            Some(growth) => growing_runs.push(growth),
            None if run.end - run.start >= input.context.window.count_steps_in(MIN_GROWTH_DAYS * DAY) => {
                stable_run_start = stable_run_start.max(Some(run.start))
            }
            None => {}
        }
    }
    (growing_runs, stable_run_start)
}

pub fn is_growing(input: &SizingInput) -> bool {
    !find_growing_runs(input).0.is_empty()
}

/// Whether every OOM kill at or above `limit` ended a run whose growth approached `limit`.
fn explains_oom_kills(input: &SizingInput, growing_runs: &[MemoryGrowth], limit: Amount) -> bool {
    input.summary.oom_kills.iter().filter(|(_, kill)| kill.limit >= Some(limit)).all(|(pod, kill)| {
        let kill_step = input.context.window.get_step_at(kill.at as f64);
        growing_runs.iter().any(|run| {
            run.pod == *pod
                && run.end.abs_diff(kill_step) <= 3
                && run.latest_bytes + run.bytes_per_day >= limit.as_f64() * NEAR_LIMIT_FRACTION
        })
    })
}

pub fn restrict_growing_memory(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let (growing_runs, stable_run_start) = find_growing_runs(input);
    let growth = growing_runs.iter().max_by_key(|growth| growth.end)?;
    draft.forbid_decrease(Memory);
    let has_growth_stopped = stable_run_start.is_some_and(|start| start >= growth.end - 1);
    let restriction =
        if has_growth_stopped || !explains_oom_kills(input, &growing_runs, draft.limit.memory.current) {
            GrowthRestriction::NoDecrease
        } else if has_prior_increase(input, draft) {
            let min_limit = input
                .summary
                .get_memory_peak()
                .max(heap::compute_required_limit(input).max(input.annotated_oom_floor).unwrap_or_default());
            let limit = &mut draft.limit.memory;
            limit.apply_ceiling(if limit.current >= min_limit {
                limit.current
            } else {
                Memory.round_up_amount(min_limit)
            });
            if draft.request.memory.current > Amount::ZERO {
                draft.request.memory.apply_ceiling(draft.request.memory.current);
            }
            GrowthRestriction::NoFurtherIncrease
        } else {
            if draft.has_changes(Memory) {
                // Records this increase for when the earlier values have expired from the history.
                draft.oom_floor = Some(draft.limit.memory.value);
            }
            GrowthRestriction::SingleIncrease
        };
    let MemoryGrowth { pod, bytes_per_day, latest_bytes, .. } = *growth;
    let limit = draft.limit.memory.value;
    let days_to_limit = ((limit.as_f64() - latest_bytes) / bytes_per_day).clamp(0.0, 999.0);
    let projection = (limit != UNLIMITED).then_some((limit, Period((days_to_limit * DAY as f64) as i64)));
    Some(
        UsageNote::MemoryGrowth { pod: pod.to_owned(), bytes_per_day, latest_bytes, projection, restriction }
            .into(),
    )
}

/// Splits the memory series into step ranges at known restarts, because a restart resets a leak.
fn split_at_restarts(input: &SizingInput, container_history: &ContainerHistory) -> Vec<Range<Step>> {
    let span = container_history.metrics.usage.memory.get_step_range();
    let kills = input
        .summary
        .oom_kills
        .iter()
        .filter(|(pod, _)| *pod == container_history.pod)
        .map(|(_, kill)| kill.at);
    let pod_start_times =
        input.get_pods().filter(|pod| pod.name == container_history.pod).filter_map(|pod| pod.started_at);
    let restarts = kills
        .chain(pod_start_times)
        .map(|at| input.context.window.get_step_at(at as f64))
        .filter(|step| span.contains(step));
    // A StatefulSet reuses pod names, so only a drop in usage identifies a past replacement.
    let (memory, steps_per_day) =
        (&container_history.metrics.usage.memory, input.context.window.count_steps_in(DAY));
    let has_dropped = |after: Option<f64>, before: Option<f64>| {
        after.zip(before).is_some_and(|(after, before)| after < before * RESTART_DROP_FRACTION)
    };
    let compute_median = |steps| compute_percentile(memory.iter_values_in(steps), 50.0);
    let mut boundaries: Vec<Step> = restarts.chain([span.start, span.end]).collect();
    if input.get_workload().id.kind == Kind::StatefulSet {
        for ((_, before), (step, after)) in memory.iter_points().zip(memory.iter_points().skip(1)) {
            if has_dropped(Some(after.into()), Some(before.into()))
                && has_dropped(
                    compute_median(step..step + steps_per_day),
                    compute_median(step - steps_per_day..step),
                )
            {
                boundaries.push(step);
            }
        }
    }
    boundaries.sort_unstable();
    boundaries.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn measure_growth<'a>(
    input: &SizingInput,
    container_history: &'a ContainerHistory,
    run: Range<Step>,
) -> Option<MemoryGrowth<'a>> {
    let (memory, steps_per_day) =
        (&container_history.metrics.usage.memory, input.context.window.count_steps_in(DAY));
    // A run that is an hour short of a whole day still counts that day.
    let day_count = Some((run.end - run.start + steps_per_day / 24) / steps_per_day)
        .filter(|day_count| *day_count >= MIN_GROWTH_DAYS)?;
    let compute_median = |index: i64| {
        compute_percentile(
            memory.iter_values_in(
                run.start + index * steps_per_day..run.end.min(run.start + (index + 1) * steps_per_day),
            ),
            50.0,
        )
    };
    let first_median = compute_median(0)?;
    let last_median = (1..day_count)
        .try_fold(first_median, |before, index| compute_median(index).filter(|median| *median > before))?;
    (last_median >= first_median * input.get_thresholds().growth_factor).then(|| MemoryGrowth {
        pod: &container_history.pod,
        end: run.end,
        bytes_per_day: (last_median - first_median) / (day_count - 1) as f64,
        latest_bytes: memory.iter_values_in(run).last().map_or(last_median, f64::from),
    })
}

fn has_prior_increase(input: &SizingInput, draft: &ResourceDraft) -> bool {
    let is_below_current = |field, previous: Option<Amount>| {
        previous.is_some_and(|previous| {
            previous.scale_by(MIN_PRIOR_INCREASE_FACTOR) <= draft.get_value(Memory, field).current
        })
    };
    let mut intervals = input
        .summary
        .container_histories
        .iter()
        .flat_map(|container_history| &container_history.metrics.intervals);
    input.annotated_oom_floor.is_some()
        || input.summary.oom_kills.iter().any(|(_, kill)| is_below_current(Field::Limit, kill.limit))
        || intervals.any(|interval| {
            Field::ALL.into_iter().any(|field| is_below_current(field, interval.resources.memory[field]))
        })
}
