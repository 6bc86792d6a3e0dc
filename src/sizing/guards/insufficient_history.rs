//! Detects a history that is too short for any advice.

use std::collections::BTreeSet;

use crate::k8s::resource::Resource;
use crate::k8s::time::{HOUR, Period};
use crate::sizing::input::SizingInput;
use crate::sizing::note::InputNote;
use crate::sizing::usage::history::MIN_BATCH_RUNS;

/// Returns the reason why the history is insufficient for any advice, if it is.
pub fn find_insufficient_history(input: &SizingInput) -> Option<InputNote> {
    let summary = &input.summary;
    if let Some(missing_resource) =
        Resource::ALL.into_iter().find(|resource| summary.usage[*resource].is_none())
    {
        return Some(InputNote::NoUsage { resource: (!summary.span.is_empty()).then_some(missing_resource) });
    }
    if input.is_counted_in_runs() {
        let sampled_histories = summary
            .container_histories
            .iter()
            .filter(|container_history| !container_history.metrics.usage.cpu.is_empty());
        let runs: BTreeSet<_> = sampled_histories
            .map(|container_history| {
                if input.get_workload().is_batch {
                    container_history.get_run_name()
                } else {
                    &container_history.pod
                }
            })
            .collect();
        return (runs.len() < MIN_BATCH_RUNS)
            .then_some(InputNote::TooFewRuns { run_count: runs.len(), required_count: MIN_BATCH_RUNS });
    }
    let required = Period((input.get_thresholds().hours_for_advice * HOUR as f64) as i64);
    // CPU rates cover the interval between scrapes; memory has values only in steps that contain a scrape.
    let max_steps = input.context.window.count_steps_in(required.0) as usize + 1;
    let points = summary
        .container_histories
        .iter()
        .flat_map(|container_history| container_history.metrics.usage.cpu.iter_points().take(max_steps));
    let steps: BTreeSet<_> = points.map(|(step, _)| step).collect();
    let sampled = Period(steps.len() as i64 * input.context.window.step);
    (sampled < required).then_some(InputNote::TooFewSamples { sampled, required })
}
