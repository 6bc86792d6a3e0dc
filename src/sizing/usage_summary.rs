//! Summarizes one container's history for the strategies and guards.

use std::ops::Range;

use super::context::SizingContext;
use super::coverage::{Coverage, measure_coverage};
use super::policy::Policy;
use super::stats::Usage;
use super::stats::{compute_percentiles, compute_standard_deviation};
use super::usage::history::{ContainerHistory, OomKill, WorkloadHistory, compute_bounding_range};
use super::usage::peaks::UsagePeak;
use super::usage::series::Series;
use crate::k8s::resource::{Amount, PerResource, Resource};
use crate::k8s::time::{DAY, MINUTE, Step};

/// kube-state-metrics timestamps an OOM kill at the restart, which back-off and the query step both delay.
const MAX_OOM_KILL_LAG_SECONDS: i64 = 15 * MINUTE;

/// The usage statistics, OOM kills and history coverage of one container.
pub struct UsageSummary<'a> {
    pub container_histories: Vec<&'a ContainerHistory>,
    /// The maximum memory usage over all pods in each step.
    pub max_memory_series: Series,
    pub usage: PerResource<Option<Usage>>,
    /// Usage at the policy's percentile.
    pub percentile_usage: PerResource<f64>,
    /// From the first step with a sample to the last.
    pub span: Range<Step>,
    /// The span in seconds.
    pub span_seconds: i64,
    /// The peak memory usage of each day that has samples.
    pub daily_peaks: Vec<f64>,
    /// Pod names and their OOM kills, oldest first.
    pub oom_kills: Vec<(&'a str, OomKill)>,
    pub coverage: PerResource<Coverage>,
    /// The peaks of the retained history before the window.
    pub older_peaks: PerResource<Option<&'a UsagePeak>>,
    /// The kernel's highest memory high-water mark, or 0 if it is unknown.
    pub high_water_mark: Amount,
    /// The highest working set that an eviction message reports, or 0.
    pub eviction_usage: Amount,
}

impl<'a> UsageSummary<'a> {
    pub fn from_history(
        context: SizingContext,
        history: &'a WorkloadHistory,
        container: &str,
        policy: &Policy,
    ) -> Self {
        let container_histories: Vec<_> = history.get_container_histories(container).collect();
        let max_memory_series = merge_memory_series(&container_histories);
        let usage_percentiles = PerResource::from_fn(|resource| {
            let percents = [50.0, 90.0, 95.0, 99.0, 100.0, policy.percentile[resource]];
            match resource {
                Resource::Cpu => compute_percentiles(
                    container_histories
                        .iter()
                        .flat_map(|container_history| container_history.metrics.usage.cpu.iter_values()),
                    percents,
                ),
                Resource::Memory => compute_percentiles(max_memory_series.iter_values(), percents),
            }
        });
        let span = compute_bounding_range(
            container_histories
                .iter()
                .filter_map(|container_history| container_history.metrics.get_step_range()),
        )
        .unwrap_or_default();
        let days =
            context.window.get_subwindow(span.clone()).split_into_slices(context.window.count_steps_in(DAY));
        let daily_peaks = days
            .filter_map(|day| max_memory_series.iter_values_in(day.get_step_range()).reduce(f32::max))
            .map(f64::from)
            .collect();
        let oldest_peak_time = context.window.end - policy.thresholds.get_peak_lookback().0;
        let find_older_peak = |resource| {
            let peaks = history
                .older_peaks
                .iter()
                .filter(|peak| peak.container == container && peak.resource == resource);
            peaks.filter(|peak| peak.at > oldest_peak_time).max_by(|a, b| a.value.total_cmp(&b.value))
        };
        let high_water_marks = container_histories
            .iter()
            .flat_map(|container_history| &container_history.metrics.high_water_marks);
        let evictions =
            history.get_pods().filter_map(|pod| pod.eviction.as_ref()?.memory_usage.get(container));
        let measure_resource_coverage =
            |resource, usage: &Series| measure_coverage(history, container, resource, usage, context.window);
        Self {
            coverage: PerResource {
                cpu: measure_resource_coverage(Resource::Cpu, &history.merge_usage(container, Resource::Cpu)),
                memory: measure_resource_coverage(Resource::Memory, &max_memory_series),
            },
            older_peaks: PerResource::from_fn(find_older_peak),
            high_water_mark: Resource::Memory
                .to_amount(high_water_marks.map(|mark| mark.bytes).fold(0.0, f64::max)),
            eviction_usage: evictions.copied().max().unwrap_or_default(),
            usage: PerResource::from_fn(|resource| {
                usage_percentiles[resource].map(|[p50, p90, p95, p99, max, _]| Usage {
                    p50,
                    p90,
                    p95,
                    p99,
                    max,
                })
            }),
            percentile_usage: PerResource::from_fn(|resource| {
                usage_percentiles[resource].map_or(0.0, |[.., usage]| usage)
            }),
            span_seconds: context.window.get_subwindow(span.clone()).get_duration().0,
            span,
            daily_peaks,
            oom_kills: collect_oom_kills(context, history, &container_histories, container),
            container_histories,
            max_memory_series,
        }
    }

    pub fn get_span_days(&self) -> f64 {
        self.span_seconds as f64 / DAY as f64
    }

    /// Returns the maximum working set over samples and eviction messages.
    pub fn get_memory_peak(&self) -> Amount {
        Resource::Memory.to_amount(self.usage.memory.map_or(0.0, |usage| usage.max)).max(self.eviction_usage)
    }

    /// Returns the highest memory limit at which the container was OOM-killed.
    pub fn get_max_oom_limit(&self) -> Option<Amount> {
        self.oom_kills.iter().filter_map(|(_, kill)| kill.limit).max()
    }

    /// Returns the memory peak, counting each OOM kill as a peak equal to the limit at that time.
    pub fn get_peak_with_oom_kills(&self) -> Amount {
        self.get_memory_peak().max(self.get_max_oom_limit().unwrap_or_default())
    }

    /// Returns the memory peak of all retained history, including OOM kills.
    pub fn get_retained_peak(&self) -> Amount {
        self.get_peak_with_oom_kills()
            .max(Resource::Memory.to_amount(self.older_peaks.memory.map_or(0.0, |peak| peak.value)))
    }

    /// Returns the standard deviation of the logarithms of the daily memory peaks.
    pub fn compute_volatility(&self) -> f64 {
        compute_standard_deviation(
            &self.daily_peaks.iter().filter(|peak| **peak > 0.0).map(|peak| peak.ln()).collect::<Vec<_>>(),
        )
    }
}

pub fn merge_memory_series(container_histories: &[&ContainerHistory]) -> Series {
    Series::merge_all(
        container_histories.iter().map(|container_history| &container_history.metrics.usage.memory),
    )
}

/// Merges the OOM kills in the history with those that only a pod's status reports.
fn collect_oom_kills<'a>(
    context: SizingContext,
    history: &'a WorkloadHistory,
    container_histories: &[&'a ContainerHistory],
    container: &str,
) -> Vec<(&'a str, OomKill)> {
    let mut kills: Vec<_> = container_histories
        .iter()
        .flat_map(|container_history| {
            container_history.metrics.oom_kills.iter().map(|kill| (container_history.pod.as_str(), *kill))
        })
        .collect();
    for pod in history.get_pods() {
        let Some(live_container) = pod.find_container(container) else { continue };
        let limit = pod.get_oom_limit(live_container);
        let mut is_recorded = false;
        for (_, kill) in
            kills.iter_mut().filter(|(name, kill)| *name == pod.name && Some(kill.at) >= pod.started_at)
        {
            kill.limit = kill.limit.or(limit);
            is_recorded |=
                live_container.oom_killed_at.is_some_and(|at| kill.at >= at - MAX_OOM_KILL_LAG_SECONDS);
        }
        if let Some(at) =
            live_container.oom_killed_at.filter(|at| !is_recorded && *at <= context.evaluated_at)
        {
            kills.push((&pod.name, OomKill { at, limit }));
        }
    }
    kills.sort_by_key(|(pod, kill)| (kill.at, *pod));
    kills
}
