//! Floors for a history that is short, stale or incomplete.

use std::collections::HashMap;

use super::floor_set::{Floor, FloorSet};
use crate::k8s::resource::{Field, Resource};
use crate::k8s::time::{DAY, HOUR, Instant, Period};
use crate::k8s::workload::{LivePod, Phase, Role};
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;

use crate::sizing::usage::series::MAX_SCRAPE_GAP_SECONDS;

/// With fewer samples per run, memory at the unsampled end of the run may be 1.5 times the last sample.
const MIN_SAMPLES_PER_RUN: usize = 4;

/// A history that is too short for a decrease. A short CPU history blocks every decrease.
#[derive(Clone, Debug, PartialEq)]
pub struct ShortHistoryNote {
    pub resource: Resource,
    pub history: Period,
    pub required: Period,
}

/// A short history may not include a nightly batch or a weekly peak.
pub fn find_short_history_floor(
    input: &SizingInput,
    _: &ResourceDraft,
) -> Option<FloorSet<ShortHistoryNote>> {
    let find_short_history = |resource: Resource, days: f64| {
        let history = if input.is_counted_in_runs() {
            input.summary.span_seconds
        } else {
            input.summary.coverage[resource].history_seconds
        };
        let required = input.policy.min_history.unwrap_or(Period((days * DAY as f64) as i64));
        (history + HOUR / 2 < required.0)
            .then(|| FloorSet::new(ShortHistoryNote { resource, history: Period(history), required }))
    };
    let thresholds = input.get_thresholds();
    find_short_history(Resource::Cpu, thresholds.days_to_lower_cpu)
        .map(FloorSet::forbid_all_decreases)
        .or_else(|| {
            Some(
                find_short_history(Resource::Memory, thresholds.days_to_lower_memory)?
                    .forbid_decrease(Resource::Memory),
            )
        })
}

/// Runs with too few samples to show their memory peak.
#[derive(Clone, Debug, PartialEq)]
pub struct ShortRunsNote {
    pub median_sample_count: usize,
    pub required_count: usize,
}

/// The samples of a run that lasts only a few scrapes miss its memory peak, and so does its high-water mark.
pub fn find_short_runs_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<ShortRunsNote>> {
    let starts = input
        .summary
        .container_histories
        .iter()
        .flat_map(|container_history| &container_history.metrics.starts);
    let mut sample_counts: Vec<_> = starts.map(|start| start.cpu_samples.len()).collect();
    sample_counts.sort_unstable();
    let median = *sample_counts.get(sample_counts.len() / 2)?;
    (input.is_counted_in_runs() && median < MIN_SAMPLES_PER_RUN).then(|| {
        let note = ShortRunsNote { median_sample_count: median, required_count: MIN_SAMPLES_PER_RUN };
        FloorSet::new(note).forbid_decrease(Resource::Memory)
    })
}

/// The age of the last sample of a stale history.
#[derive(Clone, Debug, PartialEq)]
pub struct StaleHistoryNote {
    pub age: Period,
}

/// Stale samples may come from a different version or load.
pub fn find_stale_history_floor(
    input: &SizingInput,
    _: &ResourceDraft,
) -> Option<FloorSet<StaleHistoryNote>> {
    let age = input.context.evaluated_at - input.context.window.get_step_start(input.summary.span.end);
    (age as f64 > input.get_thresholds().stale_days * DAY as f64)
        .then(|| FloorSet::new(StaleHistoryNote { age: Period(age) }).forbid_all_decreases())
}

/// Missing samples of `resource` while a pod was running.
#[derive(Clone, Debug, PartialEq)]
pub struct DataGapNote {
    pub resource: Resource,
    pub missing: Period,
    pub first_missing_at: Instant,
    /// The resources that are not decreased. If empty, only the memory limit is restricted.
    pub affected_resources: Vec<Resource>,
}

/// A gap of one hour may hide the memory peak. A longer gap may also hide the load that determines the
/// request.
pub fn find_data_gap_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<DataGapNote>> {
    let coverage = input.summary.coverage;
    let has_long_gap = |resource: &Resource| {
        let missing = coverage[*resource].missing_seconds;
        missing >= HOUR
            && missing as f64
                > (missing + coverage[*resource].history_seconds) as f64
                    * input.get_thresholds().data_gap_fraction
    };
    let affected_resources: Vec<_> = Resource::ALL.into_iter().filter(has_long_gap).collect();
    if input.is_counted_in_runs() || affected_resources.is_empty() && coverage.memory.missing_seconds < HOUR {
        return None;
    }
    let resource = if affected_resources == [Resource::Cpu] { Resource::Cpu } else { Resource::Memory };
    let mut floors = FloorSet::new(DataGapNote {
        resource,
        missing: Period(coverage[resource].missing_seconds),
        first_missing_at: coverage[resource].first_missing_at?,
        affected_resources: affected_resources.clone(),
    });
    if coverage.memory.missing_seconds >= HOUR {
        floors = floors.with_floor(Resource::Memory, Field::Limit, Floor::Current);
    }
    Some(affected_resources.into_iter().fold(floors, FloorSet::forbid_decrease))
}

/// The metrics store's warning about a partial response.
#[derive(Clone, Debug, PartialEq)]
pub struct PartialHistoryNote {
    pub warning: String,
}

pub fn find_partial_history_floor(
    input: &SizingInput,
    _: &ResourceDraft,
) -> Option<FloorSet<PartialHistoryNote>> {
    let warning = input.history.partial_history_warning.as_ref()?;
    let note = PartialHistoryNote { warning: warning.clone() };
    Some(FloorSet::new(note).forbid_decrease(Resource::Memory))
}

/// Running pods with few or no samples.
#[derive(Clone, Debug, PartialEq)]
pub struct UnmeasuredPodsNote {
    pub unmeasured_count: usize,
    pub running_count: usize,
    pub example_pod: String,
}

/// A running pod without samples may be the one with the highest usage.
pub fn find_unmeasured_pods_floor(
    input: &SizingInput,
    _: &ResourceDraft,
) -> Option<FloorSet<UnmeasuredPodsNote>> {
    let window = input.context.window;
    let sampled_steps_by_pod: HashMap<&str, _> = input
        .summary
        .container_histories
        .iter()
        .map(|container_history| {
            (container_history.pod.as_str(), container_history.metrics.usage.memory.get_step_range())
        })
        .collect();
    // A pod whose samples cover only a small part of its lifetime counts as unmeasured.
    let is_unmeasured = |pod: &&&LivePod| {
        let first_step =
            window.get_step_at(pod.started_at.unwrap_or_default() as f64).max(input.summary.span.start);
        let lifetime = window.get_step_start(input.summary.span.end) - window.get_step_start(first_step);
        sampled_steps_by_pod.get(pod.name.as_str()).filter(|span| !span.is_empty()).is_none_or(|span| {
            let missing = lifetime - window.get_subwindow(span.clone()).get_duration().0;
            missing > HOUR.max(lifetime / 2)
        })
    };
    let latest_start = window.end - MAX_SCRAPE_GAP_SECONDS;
    let live_pods = input
        .get_pods()
        .filter(|pod| pod.phase == Phase::Running && pod.find_container(&input.container.name).is_some());
    let running_pods: Vec<_> =
        live_pods.filter(|pod| pod.started_at.is_some_and(|started_at| started_at < latest_start)).collect();
    let missing: Vec<_> = running_pods.iter().filter(is_unmeasured).collect();
    let example_pod = &missing.first()?.name;
    let is_significant =
        missing.len() as f64 >= running_pods.len() as f64 * input.get_thresholds().unmeasured_fraction;
    (is_significant && input.container.role != Role::Init).then(|| {
        FloorSet::new(UnmeasuredPodsNote {
            unmeasured_count: missing.len(),
            running_count: running_pods.len(),
            example_pod: example_pod.clone(),
        })
        .forbid_all_decreases()
    })
}
