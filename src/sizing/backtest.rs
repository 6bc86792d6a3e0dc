//! Sizes each workload on the earlier part of its history (the training period), and evaluates the result on
//! the remainder (the evaluation period).

use super::advice::{Code, ContainerAdvice, Status};
use super::context::SizingContext;
use super::engine::{PolicyResolver, advise_workloads};
use super::error::AnalysisError;
use super::policy::{Policy, Strategy};
use super::usage::history::{Snapshot, WorkloadHistory};
use super::usage::origin::DataOrigin;
use super::usage_summary::UsageSummary;
use crate::error::Error;
use crate::k8s::resource::{Amount, PerResource, RequestAndLimit, Resource, Resources};
use crate::k8s::rules::pod::apply_defaults;
use crate::k8s::time::{HOUR, Period, Window};
use crate::k8s::workload::{Container, ObjectId, Role, Workload};

/// Ratio of the baseline's memory request and limit to the peak.
const BASELINE_HEADROOM_FACTOR: f64 = 1.15;

/// A source of requests and limits that the backtest compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Candidate {
    Current,
    Percentile,
    Vpa,
    /// CPU at p95, and memory request and limit at the peak plus 15%.
    Baseline,
}

impl Candidate {
    pub const ALL: [Self; 4] = [Self::Current, Self::Percentile, Self::Vpa, Self::Baseline];

    pub fn get_name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Percentile => "percentile",
            Self::Vpa => "vpa",
            Self::Baseline => "baseline",
        }
    }
}

/// The backtest results of all containers in a snapshot.
#[derive(Debug)]
pub struct Backtest {
    pub window: Window,
    pub origin: DataOrigin,
    pub containers: Vec<ContainerBacktest>,
    /// Number of containers with insufficient history in the training or evaluation period.
    pub skipped_count: usize,
    pub failed_count: usize,
}

/// The backtest result of one container.
#[derive(Debug)]
pub struct ContainerBacktest {
    pub workload: ObjectId,
    pub container: String,
    /// Multiplier for the candidates' requests and limits in the totals.
    pub replicas: u32,
    pub training_period: Period,
    pub evaluation_period: Period,
    /// True if the training history is too short for some values to be decreased.
    pub has_short_history: bool,
    /// Peak memory in the evaluation period. An OOM kill counts as a peak equal to the limit.
    pub evaluation_peak: Amount,
    /// In the order of [`Candidate::ALL`].
    pub outcomes: [CandidateOutcome; 4],
}

/// The result of one candidate for one container.
#[derive(Debug)]
pub struct CandidateOutcome {
    pub values: Resources,
    pub would_oom: bool,
    /// True if `values` would cause an OOM kill that the current values would prevent.
    pub causes_oom: bool,
    /// Fraction of evaluation steps in which usage exceeded the request. `None` if there is no request.
    pub fraction_above_request: PerResource<Option<f64>>,
}

/// The aggregate result of one candidate over all containers.
#[derive(Debug, Default)]
pub struct CandidateScore {
    pub oom_count: usize,
    /// The part of `oom_count` that the current values would prevent.
    pub caused_oom_count: usize,
    /// The mean over the containers that have a request.
    pub fraction_above_request: PerResource<Option<f64>>,
    /// Total requests, in cores and bytes.
    pub requests: PerResource<f64>,
    pub memory_limits: f64,
    /// Number of containers without a memory limit. They add nothing to `oom_count` or `memory_limits`.
    pub unlimited_container_count: usize,
}

/// Fails if `evaluation_period` is shorter than one hour.
pub fn validate_evaluation_period(evaluation_period: Option<Period>) -> Result<(), AnalysisError> {
    if evaluation_period.is_some_and(|period| period < Period(HOUR)) {
        return Err(AnalysisError::EvaluationPeriodTooShort);
    }
    Ok(())
}

/// `evaluation_period` defaults to a third of each workload's history.
pub fn run_backtest(
    snapshot: &Snapshot,
    resolve_policy: PolicyResolver,
    evaluation_period: Option<Period>,
) -> Backtest {
    let mut backtest = Backtest {
        window: snapshot.window,
        origin: snapshot.get_origin(),
        containers: Vec::new(),
        skipped_count: 0,
        failed_count: 0,
    };
    for history in &snapshot.workloads {
        let span = history.get_step_range().unwrap_or_else(|| snapshot.window.get_step_range());
        let evaluation_steps = evaluation_period
            .map_or((span.end - span.start) / 3, |Period(seconds)| snapshot.window.count_steps_in(seconds));
        let split_step = (span.end - evaluation_steps).max(span.start);
        let build_context = |window: Window| SizingContext {
            window,
            evaluated_at: window.end,
            constraints: &snapshot.constraints,
        };
        let (training, evaluation) = (
            build_context(snapshot.window.get_subwindow(span.start..split_step)),
            build_context(snapshot.window.get_subwindow(split_step..span.end)),
        );

        let training_fraction = (split_step - span.start) as f64 / (span.end - span.start).max(1) as f64;
        let training_history = [build_training_history(history, training)];
        let advice = [Strategy::Percentile, Strategy::Vpa].map(|strategy| {
            let resolve_policy = |workload: &Workload, container: &Container| {
                Ok(scale_history_thresholds(
                    Policy { strategy, ..resolve_policy(workload, container)? },
                    training_fraction,
                ))
            };
            advise_workloads(training, &training_history, &resolve_policy)
                .workloads
                .into_iter()
                .flat_map(|workload| workload.containers)
                .collect::<Vec<_>>()
        });
        let evaluation_history = build_evaluation_history(history, evaluation);
        for (percentile, vpa) in advice[0].iter().zip(&advice[1]) {
            match backtest_container(
                &evaluation_history,
                training.window,
                SizingContext { evaluated_at: snapshot.at, ..evaluation },
                percentile,
                vpa,
            ) {
                _ if percentile.status == Status::Failed => backtest.failed_count += 1,
                Some(container_backtest) => backtest.containers.push(container_backtest),
                None => backtest.skipped_count += 1,
            }
        }
    }
    backtest
}

/// Scales the minimum history durations by `training_fraction`, so that they block the same decreases as on
/// the full history. Otherwise a short history would test only the current values.
fn scale_history_thresholds(mut policy: Policy, training_fraction: f64) -> Policy {
    policy.thresholds.days_to_lower_cpu *= training_fraction;
    policy.thresholds.days_to_lower_memory *= training_fraction;
    policy.min_history =
        policy.min_history.map(|Period(seconds)| Period((seconds as f64 * training_fraction) as i64));
    policy
}

/// Removes all data after the split, so that no evaluation data leaks into sizing.
fn build_training_history(history: &WorkloadHistory, training: SizingContext) -> WorkloadHistory {
    let mut training_history = history.clone();
    training_history.trim_to_window(training.window, training.evaluated_at);
    for metrics in training_history
        .container_histories
        .iter_mut()
        .map(|container_history| &mut container_history.metrics)
    {
        metrics.rss = None;
        metrics.high_water_marks.retain(|mark| mark.at <= training.evaluated_at);
        // CPU pressure is a total over the pod's lifetime, which may extend past the split.
        if metrics.get_step_range().is_some_and(|span| span.end == training.window.get_step_range().end) {
            metrics.cpu_pressure = Default::default();
        }
    }
    let primary_pods = training_history.primary.iter_mut().map(|primary| &mut primary.pods);
    for pods in primary_pods.chain([&mut training_history.workload.pods]) {
        pods.retain(|pod| pod.started_at.is_some_and(|started| started < training.evaluated_at));
        for pod in pods {
            pod.eviction = None;
            pod.containers.iter_mut().for_each(|container| container.is_crash_looping = false);
        }
    }
    training_history
}

fn build_evaluation_history(history: &WorkloadHistory, evaluation: SizingContext) -> WorkloadHistory {
    let mut evaluation_history = history.clone();
    for metrics in evaluation_history
        .container_histories
        .iter_mut()
        .map(|container_history| &mut container_history.metrics)
    {
        metrics.usage = PerResource::from_fn(|resource| {
            metrics.usage[resource].slice_steps(evaluation.window.get_step_range())
        });
    }
    evaluation_history
}

fn backtest_container(
    history: &WorkloadHistory,
    training_window: Window,
    evaluation: SizingContext,
    percentile: &ContainerAdvice,
    vpa: &ContainerAdvice,
) -> Option<ContainerBacktest> {
    percentile.bounds.memory?;
    let (cpu, memory) = percentile.usage.cpu.zip(percentile.usage.memory)?;
    let mut summary =
        UsageSummary::from_history(evaluation, history, &percentile.container, &Policy::default());
    summary.usage.cpu.zip(summary.usage.memory)?;
    summary.oom_kills.retain(|(_, kill)| kill.at > training_window.end);

    let baseline_memory = Some(Resource::Memory.to_amount(memory.max * BASELINE_HEADROOM_FACTOR));
    let baseline = PerResource {
        cpu: RequestAndLimit { request: Some(Resource::Cpu.to_amount(cpu.p95)), limit: None },
        memory: RequestAndLimit { request: baseline_memory, limit: baseline_memory },
    };
    let ranges = evaluation.constraints.get_limit_ranges(&history.workload.id.namespace);
    let [current, percentile_values, vpa_values] =
        [percentile.current, percentile.recommended, vpa.recommended].map(|values| {
            let mut values = apply_defaults(values, &ranges);
            if history.workload.template.platform.enforces_requests() {
                values.memory.limit = values.memory.request;
            }
            values
        });
    Some(ContainerBacktest {
        workload: history.workload.id.clone(),
        container: percentile.container.clone(),
        replicas: if percentile.role == Role::Init { 0 } else { history.workload.replicas },
        training_period: Period(percentile.history_seconds),
        evaluation_period: Period(summary.span_seconds),
        has_short_history: percentile.has_note(Code::ShortHistory),
        evaluation_peak: summary.get_peak_with_oom_kills(),
        outcomes: [current, percentile_values, vpa_values, baseline]
            .map(|values| evaluate_candidate(values, current, &summary)),
    })
}

fn would_oom(values: Resources, summary: &UsageSummary) -> bool {
    let limit = values.memory.limit.filter(|limit| *limit > Amount::ZERO);
    limit.is_some_and(|limit| summary.get_memory_peak() > limit || summary.get_max_oom_limit() >= Some(limit))
}

fn evaluate_candidate(values: Resources, current: Resources, summary: &UsageSummary) -> CandidateOutcome {
    let compute_fraction_above = |usage: &mut dyn Iterator<Item = f32>, request: f64| {
        let (above_count, total_count) = usage.fold((0_u64, 0_u64), |(above_count, total_count), value| {
            (above_count + u64::from(f64::from(value) > request), total_count + 1)
        });
        above_count as f64 / total_count as f64
    };
    CandidateOutcome {
        values,
        would_oom: would_oom(values, summary),
        causes_oom: would_oom(values, summary) && !would_oom(current, summary),
        fraction_above_request: PerResource::from_fn(|resource| {
            let request = resource.to_base_units(values[resource].request?);
            Some(match resource {
                Resource::Cpu => compute_fraction_above(
                    &mut summary
                        .container_histories
                        .iter()
                        .flat_map(|container_history| container_history.metrics.usage.cpu.iter_values()),
                    request,
                ),
                Resource::Memory => {
                    compute_fraction_above(&mut summary.max_memory_series.iter_values(), request)
                }
            })
        }),
    }
}

impl Backtest {
    /// Returns an error if a container failed, or if no container could be evaluated.
    pub fn find_partial_failure(&self, fetch_failure: Option<Error>) -> Option<AnalysisError> {
        match (self.failed_count, fetch_failure) {
            (0, _) => self.containers.is_empty().then_some(AnalysisError::InsufficientBacktestHistory),
            (failed_count, Some(source)) => Some(AnalysisError::BacktestFetchFailed { failed_count, source }),
            (failed_count, None) => Some(AnalysisError::BacktestContainersFailed { failed_count }),
        }
    }

    pub fn compute_score(&self, candidate: Candidate) -> CandidateScore {
        let iter_outcomes = || {
            self.containers
                .iter()
                .map(|container| (f64::from(container.replicas), &container.outcomes[candidate as usize]))
        };
        let compute_total = |resource: Resource, select_field: fn(RequestAndLimit) -> Option<Amount>| {
            iter_outcomes()
                .map(|(replicas, outcome)| {
                    replicas
                        * resource.to_base_units(select_field(outcome.values[resource]).unwrap_or_default())
                })
                .fold(0.0, |sum, value| sum + value)
        };
        CandidateScore {
            oom_count: iter_outcomes().filter(|(_, outcome)| outcome.would_oom).count(),
            caused_oom_count: iter_outcomes().filter(|(_, outcome)| outcome.causes_oom).count(),
            fraction_above_request: PerResource::from_fn(|resource| {
                let fractions: Vec<f64> = iter_outcomes()
                    .filter_map(|(_, outcome)| outcome.fraction_above_request[resource])
                    .collect();
                (!fractions.is_empty()).then(|| fractions.iter().sum::<f64>() / fractions.len() as f64)
            }),
            requests: PerResource::from_fn(|resource| compute_total(resource, |values| values.request)),
            memory_limits: compute_total(Resource::Memory, |values| values.limit),
            unlimited_container_count: iter_outcomes()
                .filter(|(_, outcome)| outcome.values.memory.limit.is_none())
                .count(),
        }
    }
}
