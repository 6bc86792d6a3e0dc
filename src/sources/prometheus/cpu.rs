//! Reads the mean CPU usage, in cores, in each step of a slice.
//!
//! `rate()` gives small responses, but averages a short run over the whole step and needs two samples per
//! step. It is therefore used only for pods that were scraped frequently throughout the slice. Other pods are
//! read as raw samples.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::client::Prometheus;
use super::error::Result;
use super::promql::{CPU_USAGE_METRIC, split_into_batches};
use super::response::RangeSeries;
use super::scope::Scope;
use super::starts::{STARTUP_SAMPLE_SECONDS, find_starts};
use crate::k8s::Labels;
use crate::k8s::time::{Instant, MINUTE, Step, Window};
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer, PodName};
use crate::sizing::usage::history::{ContainerMetrics, compute_bounding_range};
use crate::sizing::usage::series::{MAX_SCRAPE_GAP_SECONDS, Sample, Series};

/// The range over which samples are counted to estimate the scrape interval.
const SAMPLE_COUNT_RANGE_SECONDS: i64 = 15 * MINUTE;
const MIN_SAMPLES_PER_STEP: i64 = 4;
/// About 12 MB of JSON.
const MAX_SAMPLES_PER_RESPONSE: i64 = 400_000;
/// Used to estimate raw response sizes if no container was scraped at the end of the slice.
const DEFAULT_SCRAPE_INTERVAL_SECONDS: i64 = 30;

/// CPU usage and start events, by container.
type CpuMetrics = Vec<(ContainerName, ContainerMetrics)>;

/// Reads the CPU usage in `slice`. `memory` determines which containers ran, and in which steps.
pub async fn read_cpu_usage(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
    horizon: Instant,
    memory: &MetricsByContainer,
) -> Result<CpuMetrics> {
    let sample_counts = prometheus
        .query_by_container(
            &format!(
                "count_over_time({}[{SAMPLE_COUNT_RANGE_SECONDS}s])",
                scope.build_cadvisor_selector(CPU_USAGE_METRIC)
            ),
            &scope.cadvisor,
            slice.end,
        )
        .await?;
    let mut counts: Vec<f64> = sample_counts.iter().map(|(_, count)| *count).collect();
    counts.sort_by(f64::total_cmp);
    let median_count = counts.get(counts.len() / 2).copied();
    let interval =
        median_count.map(|count| (SAMPLE_COUNT_RANGE_SECONDS as f64 / count.max(1.0)).ceil() as i64);

    let mut rates = CpuMetrics::new();
    if let Some((count, interval)) =
        median_count.zip(interval).filter(|(_, interval)| interval * MIN_SAMPLES_PER_STEP <= slice.step)
    {
        let mut fully_scraped_pods: HashSet<&PodName> =
            sample_counts.iter().map(|(container, _)| &container.pod).collect();
        for (container, _) in sample_counts.iter().filter(|(_, sample_count)| *sample_count < 0.9 * count) {
            fully_scraped_pods.remove(&container.pod);
        }
        rates = read_from_rate_query(prometheus, scope, slice, horizon, interval, fully_scraped_pods).await?;
    }

    let covered_containers: HashSet<&ContainerName> = rates.iter().map(|(container, _)| container).collect();
    let mut remaining_spans: BTreeMap<&PodName, Vec<Range<Step>>> = BTreeMap::new();
    for (container, metrics) in memory.iter().filter(|(container, _)| !covered_containers.contains(container))
    {
        remaining_spans.entry(&container.pod).or_default().push(metrics.usage.memory.get_step_range());
    }
    let samples_per_step = (slice.step / interval.unwrap_or(DEFAULT_SCRAPE_INTERVAL_SECONDS)).max(1);
    let raw_rates =
        read_from_raw_samples(prometheus, scope, slice, horizon, remaining_spans, samples_per_step).await?;
    let raw_pods: HashSet<&PodName> = raw_rates.iter().map(|(container, _)| &container.pod).collect();
    rates.retain(|(container, _)| !raw_pods.contains(&container.pod));
    rates.extend(raw_rates);
    Ok(rates)
}

/// Returns the rates of the pods in `fully_scraped_pods` whose series all have a value in every step.
async fn read_from_rate_query(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
    horizon: Instant,
    interval: i64,
    mut fully_scraped_pods: HashSet<&PodName>,
) -> Result<CpuMetrics> {
    // One step of padding on each side reveals a series that starts in the first step or ends in the last.
    let padded_window =
        Window { start: slice.start - slice.step, end: (slice.end + slice.step).min(horizon), ..slice };
    // Adjacent ranges overlap by one sample, so that a burst between two scrapes at a step boundary is
    // counted.
    let query =
        format!("rate({}[{}s])", scope.build_cadvisor_selector(CPU_USAGE_METRIC), slice.step + interval);
    let mut matrix = prometheus.query_range(&query, padded_window).await?;
    for series in
        matrix.iter().filter(|series| series.iter_samples().count() < padded_window.get_step_range().count())
    {
        series.get_container_name(&scope.cadvisor).map(|container| fully_scraped_pods.remove(&container.pod));
    }
    matrix.retain(|series| {
        series
            .get_container_name(&scope.cadvisor)
            .is_some_and(|container| fully_scraped_pods.contains(&container.pod))
    });
    Ok(sum_step_rates(scope, matrix, slice))
}

async fn read_from_raw_samples(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
    horizon: Instant,
    spans: BTreeMap<&PodName, Vec<Range<Step>>>,
    samples_per_step: i64,
) -> Result<CpuMetrics> {
    let mut pods: Vec<_> = spans
        .into_iter()
        .filter_map(|(pod, spans)| Some((pod, spans.len(), compute_bounding_range(spans)?)))
        .collect();
    pods.sort_by_key(|(_, _, span)| span.start);
    let mut rates = CpuMetrics::new();
    let max_container_steps = (MAX_SAMPLES_PER_RESPONSE / samples_per_step) as usize;
    for batch in split_into_batches(&pods, max_container_steps, |(pod, container_count, span)| {
        (&pod.name, container_count * span.clone().count())
    }) {
        let names: Vec<_> = batch.iter().map(|(pod, ..)| *pod).collect();
        let active_window = slice.get_subwindow(
            compute_bounding_range(batch.iter().map(|(.., span)| span.clone()))
                .unwrap_or_else(|| slice.get_step_range()),
        );
        let (start, end) = (
            active_window.start - MAX_SCRAPE_GAP_SECONDS,
            (active_window.end + MAX_SCRAPE_GAP_SECONDS).min(horizon),
        );
        let mut matrix = prometheus
            .query_raw_samples(
                &scope.restrict_to_pods(&names).build_cadvisor_selector(CPU_USAGE_METRIC),
                start,
                end,
            )
            .await?;
        matrix.retain(|series| {
            series
                .get_container_name(&scope.cadvisor)
                .is_some_and(|container| names.contains(&&container.pod))
        });
        let mut accumulator = CpuAccumulator::default();
        for series in matrix {
            if let Some(container) = series.get_container_name(&scope.cadvisor) {
                let samples: Vec<_> = series.iter_samples().collect();
                accumulator.add_samples(container, series.metric, &samples, slice);
            }
        }
        rates.extend(accumulator.into_container_metrics());
    }
    Ok(rates)
}

/// Reads the container starts that follow the start of `pod` at `start_time`.
pub async fn read_pod_starts(
    prometheus: &Prometheus,
    scope: &Scope,
    pod: &PodName,
    start_time: Instant,
) -> Result<MetricsByContainer> {
    let slice = Window { start: start_time - MINUTE, end: start_time + MAX_SCRAPE_GAP_SECONDS, step: MINUTE };
    let selector = scope.restrict_to_pods(&[pod]).build_cadvisor_selector(CPU_USAGE_METRIC);
    let mut container_metrics = MetricsByContainer::new();
    for series in prometheus
        .query_raw_samples(
            &selector,
            slice.start - MAX_SCRAPE_GAP_SECONDS,
            slice.end + STARTUP_SAMPLE_SECONDS as i64,
        )
        .await?
    {
        if let Some(container) = series.get_container_name(&scope.cadvisor)
            && !is_per_core(&series.metric)
        {
            container_metrics
                .entry(container)
                .or_default()
                .add_starts(find_starts(&Vec::from_iter(series.iter_samples()), slice));
        }
    }
    Ok(container_metrics)
}

/// The counter's increase in each step, divided by the step. A short run is spread over its whole step.
pub async fn read_whole_step_rates(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
) -> Result<CpuMetrics> {
    let matrix = prometheus
        .query_range(
            &format!("rate({}[{}s])", scope.build_cadvisor_selector(CPU_USAGE_METRIC), slice.step),
            slice,
        )
        .await?;
    Ok(sum_step_rates(scope, matrix, slice))
}

fn sum_step_rates(scope: &Scope, matrix: Vec<RangeSeries>, slice: Window) -> CpuMetrics {
    let mut accumulator = CpuAccumulator::default();
    for series in matrix {
        if let Some(container) = series.get_container_name(&scope.cadvisor) {
            let rates = series.to_step_series(slice);
            accumulator.add_rates(container, series.metric, &rates);
        }
    }
    accumulator.into_container_metrics()
}

/// Accumulates CPU usage by container. Only per-core series, which older kubelets export, are summed.
#[derive(Default)]
pub struct CpuAccumulator(BTreeMap<(ContainerName, Option<Labels>), ContainerMetrics>);

fn is_per_core(labels: &Labels) -> bool {
    labels.get("cpu").is_some_and(|core| core != "total")
}

impl CpuAccumulator {
    pub fn add_rates(&mut self, container: ContainerName, mut labels: Labels, rates: &Series) {
        if is_per_core(&labels) {
            labels.remove("cpu");
            self.0.entry((container, Some(labels))).or_default().usage.cpu.add_series(rates);
        } else {
            self.0.entry((container, None)).or_default().usage.cpu.merge_max(rates);
        }
    }

    /// `samples` are raw counter samples, and must begin before `slice`.
    pub fn add_samples(
        &mut self,
        container: ContainerName,
        labels: Labels,
        samples: &[Sample],
        slice: Window,
    ) {
        if !is_per_core(&labels) {
            self.0.entry((container.clone(), None)).or_default().add_starts(find_starts(samples, slice));
        }
        self.add_rates(container, labels, &Series::from_counter_rates(samples, slice));
    }

    /// A container may occur more than once. The caller must merge its metrics.
    pub fn into_container_metrics(self) -> CpuMetrics {
        self.0.into_iter().map(|((container, _), metrics)| (container, metrics)).collect()
    }
}
