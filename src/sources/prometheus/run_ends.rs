//! Reads the series whose value at the end of a container's run summarises the whole run: the memory
//! high-water mark, the CPU pressure counter, and whether the pod was evicted. A query over the whole window
//! would make the server decode about as many samples as the usage queries do.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::client::Prometheus;
use super::error::Result;
use super::error_classification::ErrorKind;
use super::promql::Operator::Equal;
use super::promql::{Selector, split_into_batches};
use super::scope::{LabelSchema, Scope};
use crate::k8s::time::{DAY, HOUR, Instant, Window};
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer, PodName};
use crate::sizing::usage::history::{CpuPressure, HighWaterMark};
use crate::sizing::usage::series::MAX_SCRAPE_GAP_SECONDS;

pub const HIGH_WATER_MARK: &str = "container_memory_max_usage_bytes";
pub const CPU_PRESSURE: &str = "container_pressure_cpu_waiting_seconds_total";
pub const POD_STATUS_REASON: &str = "kube_pod_status_reason";

/// The label that distinguishes the terms of one query.
const BUCKET_LABEL: &str = "rightsize_bucket";
/// VictoriaMetrics rejects a query larger than 16 KiB.
const MAX_QUERY_BYTES: usize = 12_000;

/// A time range in which one container ran without a restart or a gap in its samples.
pub struct ContainerRun {
    container: ContainerName,
    time_range: Range<Instant>,
    /// True if the run began at the container's start, when every counter was 0.
    has_start: bool,
}

pub fn find_runs(container_metrics: &MetricsByContainer, window: Window) -> Vec<ContainerRun> {
    let mut runs = Vec::new();
    for (container, metrics) in container_metrics {
        runs.extend(metrics.find_runs(window).into_iter().map(|time_range| {
            let first_step = time_range.start..=time_range.start + window.step;
            let has_start = metrics.starts.iter().any(|start| first_step.contains(&start.at));
            ContainerRun { container: container.clone(), time_range, has_start }
        }));
    }
    runs
}

/// Reads the runs in `scope` that end within `slice`, a part of `window`.
pub async fn read_run_ends(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
    window: Window,
    runs: &[ContainerRun],
) -> Result<MetricsByContainer> {
    let is_selected = |run: &&ContainerRun| {
        (slice.start + 1..=slice.end).contains(&run.time_range.end) && scope.contains_pod(&run.container.pod)
    };
    let (runs, mut container_metrics) =
        (Vec::from_iter(runs.iter().filter(is_selected)), MetricsByContainer::new());
    let end_times: Vec<_> = runs.iter().map(|run| (&run.container.pod, run.time_range.end)).collect();
    let build_lookup =
        |schema, build_selector| MetricLookup { prometheus, scope, window, schema, build_selector };

    let high_water_marks =
        build_lookup(&scope.cadvisor, |scope| scope.build_cadvisor_selector(HIGH_WATER_MARK))
            .read_values("max", &end_times)
            .await?;
    let pressure_lookup = build_lookup(&scope.cadvisor, |scope| scope.build_cadvisor_selector(CPU_PRESSURE));
    let final_waits = pressure_lookup.read_values("max", &end_times).await?;
    let needs_initial_wait = |run: &&&ContainerRun| {
        !run.has_start && final_waits.get_value(&run.container, run.time_range.end).is_some()
    };
    let start_times: Vec<_> = runs
        .iter()
        .filter(needs_initial_wait)
        .map(|run| (&run.container.pod, run.time_range.start + 1))
        .collect();
    let initial_waits = pressure_lookup.read_values("min", &start_times).await?;
    let eviction_lookup = build_lookup(&scope.kube_state, |scope| {
        scope.build_kube_state_selector(POD_STATUS_REASON).with_matcher("reason", Equal, "Evicted")
    });
    let evictions = eviction_lookup.read_values("max", &end_times).await?;

    for ContainerRun { container, time_range, has_start } in runs {
        let Range { start, end } = *time_range;
        // A kernel or kubelet that has no high-water mark exports 0.
        if let Some(bytes) = high_water_marks.get_value(container, end).filter(|bytes| *bytes > 0.0) {
            container_metrics
                .entry(container.clone())
                .or_default()
                .high_water_marks
                .push(HighWaterMark { at: end, bytes });
        }
        let initial_wait = if *has_start { Some(0.0) } else { initial_waits.get_value(container, start + 1) };
        if let Some((initial_wait, final_wait)) = initial_wait.zip(final_waits.get_value(container, end)) {
            // Adjacent runs in one bucket share its value, which the run's duration bounds.
            let observed_seconds = (end - start) as f64;
            let waiting_seconds = (final_wait - initial_wait).clamp(0.0, observed_seconds);
            container_metrics.entry(container.clone()).or_default().cpu_pressure +=
                CpuPressure { waiting_seconds, observed_seconds };
        }
        let pod_level_name = ContainerName { pod: container.pod.clone(), name: String::new() };
        if evictions.get_value(&pod_level_name, end).is_some_and(|value| value > 0.0) {
            let evicted_at = &mut container_metrics.entry(pod_level_name).or_default().evicted_at;
            *evicted_at = (*evicted_at).max(Some(end));
        }
    }
    Ok(container_metrics)
}

/// Reads one metric around given times. The times within one hour form a bucket, which is one term of a
/// query.
struct MetricLookup<'a> {
    prometheus: &'a Prometheus,
    scope: &'a Scope,
    window: Window,
    schema: &'a LabelSchema,
    build_selector: fn(&Scope) -> Selector,
}

/// The values of one metric, by container and bucket. A series of a whole pod has an empty container name.
#[derive(Default)]
struct BucketValues(HashMap<ContainerName, BTreeMap<Instant, f64>>);

impl BucketValues {
    fn get_value(&self, container: &ContainerName, at: Instant) -> Option<f64> {
        self.0.get(container)?.get(&get_bucket_end(at)).copied()
    }
}

fn get_bucket_end(at: Instant) -> Instant {
    (at + HOUR - 1).div_euclid(HOUR) * HOUR
}

impl MetricLookup<'_> {
    /// `aggregation` is `max` or `min`. Returns no values if the server lacks the metric or rejects the
    /// syntax.
    async fn read_values(&self, aggregation: &str, times: &[(&PodName, Instant)]) -> Result<BucketValues> {
        let mut buckets: BTreeMap<Instant, BTreeSet<&PodName>> = BTreeMap::new();
        for &(pod, at) in times {
            buckets.entry(get_bucket_end(at)).or_default().insert(pod);
        }
        let mut values = BucketValues::default();
        if !self.may_have_series(&buckets).await {
            return Ok(values);
        }
        for (query, at) in self.build_queries(aggregation, &buckets) {
            let vectors = match self.prometheus.query_instant(&query, at).await {
                Err(error) if error.get_kind() == ErrorKind::Unsupported => continue,
                result => result?,
            };
            for vector in vectors.iter().filter(|vector| vector.sample().value().is_finite()) {
                let get_label = |label: &str| vector.metric().get(label);
                let bucket_end = get_label(BUCKET_LABEL).and_then(|text| text.parse().ok());
                if let Some((pod, bucket_end)) = self.schema.extract_pod_name(get_label).zip(bucket_end) {
                    let name = get_label(self.schema.container).cloned().unwrap_or_default();
                    values
                        .0
                        .entry(ContainerName { pod, name })
                        .or_default()
                        .insert(bucket_end, vector.sample().value());
                }
            }
        }
        Ok(values)
    }

    /// Sends one index request, so that a server without the metric receives no queries.
    async fn may_have_series(&self, buckets: &BTreeMap<Instant, BTreeSet<&PodName>>) -> bool {
        let Some((first, last)) = buckets.keys().next().zip(buckets.keys().next_back()) else { return false };
        let range =
            Window { start: self.get_range(*first).start, end: self.get_range(*last).end, ..self.window };
        !self
            .prometheus
            .list_label_names((self.build_selector)(self.scope), range)
            .await
            .is_ok_and(|names| names.is_empty())
    }

    /// A run's bounds are known only to a step, and an eviction is reported after the run's last sample.
    fn get_range(&self, bucket_end: Instant) -> Range<Instant> {
        let margin = MAX_SCRAPE_GAP_SECONDS.max(self.window.step);
        (bucket_end - HOUR - margin).max(self.window.start)..(bucket_end + margin).min(self.window.end)
    }

    /// Returns each query with its evaluation time. One query spans at most a day, because the server opens
    /// every block in that range for each term.
    fn build_queries(
        &self,
        aggregation: &str,
        buckets: &BTreeMap<Instant, BTreeSet<&PodName>>,
    ) -> Vec<(String, Instant)> {
        let LabelSchema { namespace, pod, .. } = self.schema;
        let mut queries: Vec<(String, Instant)> = Vec::new();
        for (&bucket_end, pods) in buckets.iter().rev() {
            let (range, pods) = (self.get_range(bucket_end), Vec::from_iter(pods.iter().copied()));
            for pods in split_into_batches(&pods, usize::MAX, |pod| (&pod.name, 0)) {
                let selector = (self.build_selector)(&self.scope.restrict_to_pods(pods));
                // On a pod-level series, a container label is the scrape target's.
                let labels = if selector.metric == POD_STATUS_REASON {
                    format!("{namespace}, {pod}")
                } else {
                    self.schema.format_grouping_labels()
                };
                let build_term = |at: Instant| {
                    let offset =
                        if at > range.end { format!(" offset {}s", at - range.end) } else { String::new() };
                    let samples = format!("{selector}[{}s]{offset}", range.end - range.start);
                    let values = format!("{aggregation} by ({labels}) ({aggregation}_over_time({samples}))");
                    format!(r#"label_replace({values}, "{BUCKET_LABEL}", "{bucket_end}", "{pod}", ".*")"#)
                };
                match queries.last_mut() {
                    Some((query, at))
                        if *at - range.end < DAY && query.len() + build_term(*at).len() < MAX_QUERY_BYTES =>
                    {
                        *query = format!("{query} or {}", build_term(*at));
                    }
                    _ => queries.push((build_term(range.end), range.end)),
                }
            }
        }
        queries
    }
}
