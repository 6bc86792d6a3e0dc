//! Reads the usage in one time slice by remote read, aggregating each series into steps as it arrives.

use super::client::Prometheus;
use super::cpu::CpuAccumulator;
use super::error::{FailureCause, Result};
use super::probe::Sentinel;
use super::promql::{CFS_PERIODS_METRIC, CPU_USAGE_METRIC, THROTTLED_PERIODS_METRIC, WORKING_SET_METRIC};
use super::remote_read::SeriesSink;
use super::resource_intervals::ResourceIntervals;
use super::scope::Scope;
use super::task::FetchPhase;
use super::task_output::TaskOutput;
use crate::k8s::Labels;
use crate::k8s::resource::Resource;
use crate::k8s::time::{DAY, Instant, Window};
use crate::sizing::usage::series::{MAX_SCRAPE_GAP_SECONDS, Sample, Series};

#[derive(Clone, Copy)]
enum QueryKind {
    Memory,
    Cpu,
    WholeStepCpu,
    CfsPeriods,
    ThrottledPeriods,
    CpuLimit,
    Sentinel,
}

struct StreamContext {
    scope: Scope,
    slice: Window,
    /// The kind of each query, by query index.
    query_kinds: Vec<QueryKind>,
}

#[derive(Default)]
struct UsageAccumulator {
    output: TaskOutput,
    cpu_usage: CpuAccumulator,
    intervals: ResourceIntervals,
    has_sentinel: bool,
}

/// Reads samples by remote read, up to the timestamp `horizon`. If `abort_if_slow` is true, stops when the
/// measured bandwidth is low.
pub async fn stream_usage(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
    horizon: Instant,
    sentinel: Option<&Sentinel>,
    abort_if_slow: bool,
    phase: FetchPhase,
) -> Result<TaskOutput> {
    // A counter's first and last steps need the samples on either side.
    let padded_window = Window {
        start: slice.start - MAX_SCRAPE_GAP_SECONDS,
        end: (slice.end + MAX_SCRAPE_GAP_SECONDS).min(horizon),
        ..slice
    };
    let build_query = |kind, metric, window| (kind, (scope.build_cadvisor_selector(metric), window));
    let mut queries = vec![build_query(QueryKind::Memory, WORKING_SET_METRIC, slice)];
    if phase == FetchPhase::OlderPeaks {
        queries.push(build_query(QueryKind::WholeStepCpu, CPU_USAGE_METRIC, padded_window));
    } else {
        queries.extend([
            build_query(QueryKind::Cpu, CPU_USAGE_METRIC, padded_window),
            build_query(QueryKind::CfsPeriods, CFS_PERIODS_METRIC, slice),
            build_query(QueryKind::ThrottledPeriods, THROTTLED_PERIODS_METRIC, slice),
        ]);
        let limits = scope.build_container_state_selectors("resource_limits", Some(("resource", "cpu")));
        queries.extend(limits.map(|selector| (QueryKind::CpuLimit, (selector, slice))));
    }
    queries.extend(sentinel.map(|sentinel| (QueryKind::Sentinel, sentinel.clone())));
    let (query_kinds, queries): (Vec<_>, Vec<_>) = queries.into_iter().unzip();
    let UsageAccumulator { mut output, cpu_usage, intervals, has_sentinel } = prometheus
        .stream_series(&queries, &StreamContext { scope: scope.clone(), slice, query_kinds }, abort_if_slow)
        .await?;
    if sentinel.is_some() && !has_sentinel {
        return Err(prometheus.build_error(FailureCause::CorruptResponse));
    }
    output.add_container_metrics(cpu_usage.into_container_metrics());
    intervals.merge_into(&mut output.container_metrics);
    Ok(output)
}

impl SeriesSink for UsageAccumulator {
    type Context = StreamContext;

    fn consume_series(
        &mut self,
        StreamContext { scope, slice, query_kinds }: &StreamContext,
        query_index: usize,
        labels: Labels,
        samples: &[Sample],
    ) {
        let Some(kind) = query_kinds.get(query_index) else { return };
        let schema = if let QueryKind::CpuLimit = kind { &scope.kube_state } else { &scope.cadvisor };
        let Some(container) = schema.extract_container_name(|label| labels.get(label)) else { return };
        let days = slice.split_into_slices(slice.count_steps_in(DAY)).filter_map(|day| {
            let [start_index, end_index] = [day.start, day.end]
                .map(|boundary| samples.partition_point(|(time, _)| *time <= boundary as f64));
            (start_index < end_index).then_some((day, start_index, end_index))
        });
        match kind {
            QueryKind::Memory => self.output.add_memory(
                container,
                &labels,
                &Series::from_gauge_peaks(samples.iter().copied(), *slice),
            ),
            QueryKind::Cpu => self.cpu_usage.add_samples(container, labels, samples, *slice),
            QueryKind::WholeStepCpu => self.cpu_usage.add_rates(
                container,
                labels,
                &Series::compute_whole_step_rates(samples, *slice),
            ),
            QueryKind::CfsPeriods | QueryKind::ThrottledPeriods => {
                for (day, start_index, end_index) in days {
                    let (interval, increase) = (
                        self.intervals.get_or_insert(&container, day),
                        compute_counter_increase(&samples[start_index.saturating_sub(1)..end_index]),
                    );
                    *(if let QueryKind::CfsPeriods = kind {
                        &mut interval.cfs_periods
                    } else {
                        &mut interval.throttled_periods
                    }) += increase;
                }
            }
            QueryKind::CpuLimit => {
                for (day, start_index, end_index) in days {
                    let min_limit = samples[start_index..end_index]
                        .iter()
                        .map(|(_, cores)| *cores)
                        .fold(f64::INFINITY, f64::min);
                    let limit = &mut self.intervals.get_or_insert(&container, day).resources.cpu.limit;
                    *limit = limit.iter().copied().chain([Resource::Cpu.to_amount(min_limit)]).min();
                }
            }
            QueryKind::Sentinel => self.has_sentinel = true,
        }
    }
}

/// Sums the increases between consecutive samples. After a counter reset, the increase is the new value.
fn compute_counter_increase(samples: &[Sample]) -> f64 {
    samples
        .array_windows()
        .map(|[(_, before), (_, after)]| if after >= before { after - before } else { *after })
        .sum()
}
