//! Probes a server before the fetch: whether it monitors this cluster, its label names, and its scrape
//! interval.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::try_join;

use super::client::Prometheus;
use super::clusters::ClusterLabelValues;
use super::promql::Operator::{Equal, RegexMatch};
use super::promql::{CPU_USAGE_METRIC, Selector, WORKING_SET_METRIC, build_alternation};
use super::scope::{LabelSchema, Scope};

use super::error::{FailureCause, Result};
use super::error_classification::ErrorKind;
use crate::k8s::Labels;
use crate::k8s::time::{DAY, Instant, MINUTE, Period, Window};
use crate::sizing::usage::container_metrics::PodName;

/// Managed services reject index lookups over more than a month.
pub const MAX_LOOKUP_SECONDS: i64 = 30 * DAY;
const KUBE_STATE_METRICS: [&str; 2] = ["kube_pod_container_status_restarts_total", "kube_pod_owner"];
/// If this many probe pods all lack series, missed scrapes are not a plausible cause.
const MIN_MISSING_PROBE_PODS: usize = 3;

/// A series that is known to exist. It is requested last, so a response without it is truncated.
pub type Sentinel = (Selector, Window);

/// Running pods whose series identify this cluster on a server.
#[derive(Default)]
pub struct ProbePods {
    pub pods: Vec<PodName>,
    /// True if the names are generated, and so do not occur in other clusters.
    pub has_unique_names: bool,
}

/// The properties of a server that `probe_server` detected.
#[derive(Clone)]
pub struct ProbeResult {
    /// The requested scope, with the server's label schemas.
    pub scope: Scope,
    pub has_probe_pods: bool,
    /// `None` if no container in scope has run in the last day.
    pub sentinel: Option<Sentinel>,
    /// True if the probe pods have unique names and the server has no series for any of them.
    pub is_other_cluster: bool,
    /// The median scrape interval. `None` if there are no recent samples.
    pub scrape_interval: Option<Period>,
}

/// Fails unless the server responds within `timeout` and has the working set metric with supported labels.
pub async fn probe_server(
    prometheus: &Prometheus,
    scope: &Scope,
    window: Window,
    probe_pods: &ProbePods,
    timeout: Duration,
) -> Result<ProbeResult> {
    let recent_window = Window { start: window.start.max(window.end - MAX_LOOKUP_SECONDS), ..window };
    let health_check = async {
        let result = prometheus.with_timeout(timeout).query_instant("vector(1)", window.end).await;
        result.map_err(|error| match error.get_kind() {
            ErrorKind::Transient if timeout < prometheus.http.timeout => error.into_probe_timeout(),
            _ => error,
        })
    };
    let series_lookup = async {
        match list_pod_series(prometheus, scope, recent_window, &probe_pods.pods).await {
            Err(error) if error.get_kind() != ErrorKind::Other && !error.get_kind().is_access_error() => {
                let short_window = Window {
                    start: recent_window.end - recent_window.get_duration().0.min(2 * DAY) / 2,
                    ..recent_window
                };
                list_pod_series(prometheus, scope, short_window, &probe_pods.pods).await
            }
            result => result,
        }
    };
    let (_, mut series) = try_join!(health_check, series_lookup)?;
    series.retain(|labels| {
        let pod = LabelSchema::from_label_presence(|label| labels.contains_key(label))
            .extract_pod_name(|label| labels.get(label));
        pod.is_some_and(|pod| probe_pods.pods.contains(&pod))
    });
    let detect_schema = |metric: &str| {
        detect_label_schema(
            series.iter().filter(|labels| labels.get("__name__").is_some_and(|name| name == metric)),
            scope,
            probe_pods,
        )
    };
    let (cadvisor, kube_state) =
        (detect_schema(WORKING_SET_METRIC), KUBE_STATE_METRICS.into_iter().find_map(detect_schema));
    let mut scope = scope.clone();
    match &cadvisor {
        Some((schema, _)) => {
            // A kube-state-metrics with no series for this cluster's pods may have series for another
            // cluster.
            let fallback_schema =
                LabelSchema { cluster_matchers: schema.cluster_matchers.clone(), ..LabelSchema::default() };
            (scope.cadvisor, scope.kube_state) =
                (schema.clone(), kube_state.map_or(fallback_schema, |(schema, _)| schema));
            exclude_unlabelled_series(prometheus, &mut scope, window.end, &series).await?;
        }
        None => {
            let schemas = detect_schemas_from_label_names(prometheus, &scope, recent_window).await?;
            (scope.cadvisor, scope.kube_state) =
                (schemas.0, kube_state.map_or(schemas.1, |(schema, _)| schema));
        }
    }
    let (has_probe_pods, probe_scope) =
        (cadvisor.is_some(), scope.restrict_to_pods(&Vec::from_iter(&probe_pods.pods)));
    let is_other_cluster = !has_probe_pods && probe_pods.has_unique_names;
    if is_other_cluster && probe_pods.pods.len() >= MIN_MISSING_PROBE_PODS && scope.matchers.is_empty() {
        let other_pods_query = format!(
            "count({})",
            probe_scope.without_pod_filter().build_cadvisor_selector(WORKING_SET_METRIC)
        );
        if !prometheus.query_instant(&other_pods_query, window.end).await?.is_empty() {
            return Err(prometheus.build_error(FailureCause::OtherCluster));
        }
    }
    let sentinel_labels = match cadvisor {
        Some((_, labels)) => Some(labels.clone()),
        None => find_any_series(prometheus, &scope, window.end).await,
    };
    let sentinel = sentinel_labels.map(|labels| {
        let LabelSchema { namespace, pod, container, .. } = scope.cadvisor;
        let identifying_labels =
            [namespace, pod, container].into_iter().filter_map(|label| Some((label, labels.get(label)?)));
        (
            identifying_labels.fold(
                scope.without_pod_filter().build_cadvisor_selector(WORKING_SET_METRIC),
                |selector, (label, value)| selector.with_matcher(label, Equal, value),
            ),
            Window { start: recent_window.start.min(recent_window.end - DAY), ..recent_window },
        )
    });
    let interval =
        measure_scrape_interval(prometheus, if has_probe_pods { &probe_scope } else { &scope }, window.end)
            .await;
    Ok(ProbeResult { scope, has_probe_pods, sentinel, is_other_cluster, scrape_interval: interval })
}

/// Returns the labels of any recent series in `scope`. The one-day query is cheap, because it runs only if
/// the 10-minute query is empty.
async fn find_any_series(prometheus: &Prometheus, scope: &Scope, at: Instant) -> Option<Labels> {
    for seconds in [10 * MINUTE, DAY] {
        let query = format!(
            "topk(1, last_over_time({}[{seconds}s]))",
            scope.build_cadvisor_selector(WORKING_SET_METRIC)
        );
        if let Some(vector) = prometheus.query_instant(&query, at).await.ok()?.first() {
            return Some(vector.metric().clone().into_iter().collect());
        }
    }
    None
}

/// Lists the series of `pods`, under every supported name of the pod label.
async fn list_pod_series(
    prometheus: &Prometheus,
    scope: &Scope,
    window: Window,
    pods: &[PodName],
) -> Result<Vec<Labels>> {
    let name_pattern = build_alternation(pods.iter().map(|pod| &pod.name));
    let build_selector = |(metric, label): (&str, &str)| {
        Selector { metric: metric.to_owned(), matchers: scope.matchers.clone() }.with_matcher(
            label,
            RegexMatch,
            &name_pattern,
        )
    };
    let metric_labels = [WORKING_SET_METRIC]
        .into_iter()
        .chain(KUBE_STATE_METRICS)
        .flat_map(|metric| [(metric, "pod"), (metric, "exported_pod")]);
    let selectors: Vec<_> =
        metric_labels.chain([(WORKING_SET_METRIC, "pod_name")]).map(build_selector).collect();
    if pods.is_empty() { Ok(Vec::new()) } else { prometheus.list_series(&selectors, window).await }
}

/// Returns the label schema of the probe pods' container series, and the labels of one such series.
fn detect_label_schema<'a>(
    series: impl Iterator<Item = &'a Labels>,
    scope: &Scope,
    probe_pods: &ProbePods,
) -> Option<(LabelSchema, &'a Labels)> {
    let series_with_schemas =
        series.map(|labels| (LabelSchema::from_label_presence(|label| labels.contains_key(label)), labels));
    let container_series: Vec<_> = series_with_schemas
        .filter(|(schema, labels)| {
            labels.get(schema.container).is_some_and(|name| name != "POD")
                || labels.get("__name__").is_some_and(|name| name == "kube_pod_owner")
        })
        .collect();
    // Pod-level and node-level cgroup series have only the scrape target's labels. The correct schema
    // identifies the most pods.
    let count_pods = |schema: &LabelSchema| {
        let matching_series = container_series.iter().filter(|(candidate, _)| candidate == schema);
        matching_series.filter_map(|(_, labels)| labels.get(schema.pod)).collect::<HashSet<_>>().len()
    };
    let mut distinct_schemas: Vec<_> = container_series.iter().collect();
    distinct_schemas.sort_by_key(|(schema, _)| schema.format_grouping_labels());
    distinct_schemas.dedup_by(|a, b| a.0 == b.0);
    let get_rank = |(schema, _): &&(LabelSchema, _)| {
        (count_pods(schema), schema.container == "exported_container", schema.pod == "pod")
    };
    let (mut schema, labels) = distinct_schemas.into_iter().max_by_key(get_rank)?.clone();
    let mut clusters = ClusterLabelValues::default();
    container_series
        .iter()
        .filter(|(candidate, _)| probe_pods.has_unique_names && *candidate == schema)
        .for_each(|(_, labels)| clusters.record_labels(labels));
    schema.cluster_matchers = clusters.build_matchers(&scope.matchers);
    Some((schema, labels))
}

/// Excludes series without the cluster label if they are concurrent with labelled ones: they then belong to
/// another cluster, not to this cluster's earlier history.
async fn exclude_unlabelled_series(
    prometheus: &Prometheus,
    scope: &mut Scope,
    at: Instant,
    probe_series: &[Labels],
) -> Result<()> {
    for matcher in
        scope.cadvisor.cluster_matchers.0.clone().into_iter().filter(|matcher| matcher.operator == RegexMatch)
    {
        let is_always_labelled = probe_series.iter().all(|labels| {
            labels.contains_key(&matcher.label)
                || labels.get("__name__").is_none_or(|name| name != WORKING_SET_METRIC)
        });
        let unlabelled_query = format!(
            "count({})",
            scope.build_cadvisor_selector(WORKING_SET_METRIC).with_matcher(&matcher.label, Equal, "")
        );
        if is_always_labelled && !prometheus.query_instant(&unlabelled_query, at).await?.is_empty() {
            for cluster_matcher in scope
                .cadvisor
                .cluster_matchers
                .0
                .iter_mut()
                .chain(&mut scope.kube_state.cluster_matchers.0)
                .filter(|cluster_matcher| **cluster_matcher == matcher)
            {
                cluster_matcher.value.pop();
            }
        }
    }
    Ok(())
}

/// Detects the cAdvisor and kube-state-metrics schemas when no probe pod has series. Uses the default schema
/// if the server has no label API.
async fn detect_schemas_from_label_names(
    prometheus: &Prometheus,
    scope: &Scope,
    window: Window,
) -> Result<(LabelSchema, LabelSchema)> {
    let list_names = async |metric: &str| {
        // Label names may differ between namespaces, so the namespaces in scope are queried first.
        let exported_schema = LabelSchema::from_label_presence(|_| true);
        let mut selectors = vec![
            scope.build_selector(&LabelSchema::default(), metric),
            scope.build_selector(&exported_schema, metric),
        ];
        selectors.push(Selector { metric: metric.to_owned(), matchers: scope.matchers.clone() });
        for selector in selectors.into_iter().skip(if scope.namespaces.is_empty() { 2 } else { 0 }) {
            match prometheus.list_label_names(selector, window).await {
                Ok(names) if names.is_empty() => {}
                Err(error) if error.get_kind() != ErrorKind::Other && !error.get_kind().is_access_error() => {
                    return Ok(None);
                }
                result => return result.map(Some),
            }
        }
        Ok(Some(Vec::new()))
    };
    let (memory_labels, kube_state_labels) =
        try_join!(list_names(WORKING_SET_METRIC), list_names(KUBE_STATE_METRICS[1]))?;
    let detect_schema = |names: &Option<Vec<String>>| {
        LabelSchema::from_label_presence(|label| names.iter().flatten().any(|name| name == label))
    };
    let (cadvisor, mut kube_state_schema) =
        (detect_schema(&memory_labels), detect_schema(&kube_state_labels));
    // `kube_pod_owner` has no container label, so a `container` label on it is the scrape target's.
    if kube_state_schema.pod != "pod" && kube_state_labels.iter().flatten().any(|name| name == "container") {
        kube_state_schema.container = "exported_container";
    }
    let find_missing_label = |names: &Vec<String>| {
        [cadvisor.namespace, cadvisor.pod, cadvisor.container]
            .into_iter()
            .find(|label| names.iter().all(|name| name != label))
    };
    match memory_labels.as_ref().and_then(|names| Some((names.is_empty(), find_missing_label(names)?))) {
        None => Ok((cadvisor, kube_state_schema)),
        Some((true, _)) => {
            Err(prometheus
                .build_error(FailureCause::NoUsageSeries { matchers: scope.matchers.clone(), window }))
        }
        Some((false, label)) => Err(prometheus.build_error(FailureCause::MissingLabel { label })),
    }
}

async fn measure_scrape_interval(prometheus: &Prometheus, scope: &Scope, at: Instant) -> Option<Period> {
    // `idelta / irate` is the time between the last two samples.
    let samples = format!("{}[30m]", scope.build_cadvisor_selector(CPU_USAGE_METRIC));
    let median = prometheus
        .query_instant(&format!("quantile(0.5, idelta({samples}) / irate({samples}) > 0)"), at)
        .await
        .ok()?;
    Some(median.first()?.sample().value())
        .filter(|seconds| seconds.is_finite())
        .map(|seconds| Period(seconds.round() as i64))
}

impl ProbeResult {
    /// Raises `requested_step` to the scrape interval, rounded to the nearest minute.
    pub fn clamp_step(&self, requested_step: Period) -> Period {
        self.scrape_interval.map_or(requested_step, |Period(seconds)| {
            Period((seconds + MINUTE / 2) / MINUTE * MINUTE).max(requested_step)
        })
    }
}

/// Estimates how much of `window` has container metrics, from 14 evenly spaced instant queries.
pub async fn estimate_retention(prometheus: &Prometheus, scope: &Scope, window: Window) -> Result<Period> {
    const QUERY_COUNT: i64 = 14;
    let step = (window.get_duration().0.min(MAX_LOOKUP_SECONDS) / QUERY_COUNT).max(1);
    // A range query would make the server decode every sample between the evaluation times.
    let (query, mut non_empty_count) =
        (format!("count({})", scope.build_cadvisor_selector(WORKING_SET_METRIC)), 0);
    for index in 0..QUERY_COUNT {
        non_empty_count +=
            i64::from(!prometheus.query_instant(&query, window.end - index * step).await?.is_empty());
    }
    Ok(Period(non_empty_count * step))
}

/// Counts the series that match `selector` in the last day of `window`.
pub async fn count_series(prometheus: &Prometheus, selector: Selector, window: Window) -> Result<usize> {
    Ok(prometheus
        .list_series(&[selector], Window { start: window.start.max(window.end - DAY), ..window })
        .await?
        .len())
}

/// Whether `selector` has series at time `at`, and all of their values are 0.
pub async fn is_all_zero(prometheus: &Prometheus, selector: Selector, at: Instant) -> bool {
    prometheus
        .query_instant(&format!("max({selector}) == 0"), at)
        .await
        .is_ok_and(|vectors| !vectors.is_empty())
}
