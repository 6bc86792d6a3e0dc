//! Runs each stage of data collection with the production code, and records its result.

use miette::Diagnostic;

use super::console::format_count;
use super::load::{LoadRequest, SourceOptions};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::k8s::selection::Selection;
use crate::k8s::time::{DAY, HOUR, MINUTE, Period, Window};
use crate::sources::cluster::api::Api;
use crate::sources::cluster::assemble::Inventory;
use crate::sources::cluster::{inventory, permissions};
use crate::sources::live_collector::LiveCollector;
use crate::sources::prometheus::probe;
use crate::sources::prometheus::promql::{CPU_USAGE_METRIC, THROTTLED_PERIODS_METRIC, WORKING_SET_METRIC};
use crate::sources::prometheus::run_ends::{CPU_PRESSURE, HIGH_WATER_MARK, POD_STATUS_REASON};
use crate::sources::prometheus::running_pods::POD_PHASE;
use crate::sources::prometheus::scope::LabelSchema;
use crate::sources::prometheus::task::FetchJob;
use crate::sources::reporter::{HiddenProgress, Reporter};
use crate::sources::runtime::block_on;
use crate::sources::snapshot::collect::run_trial_fetch;
use crate::sources::snapshot::discover::ProbedServer;

const CADVISOR_SCRAPE_HINT: &str =
    "scraping the kubelets' /metrics/cadvisor, and keeping this metric in metric_relabel_configs";
const KUBE_STATE_SCRAPE_HINT: &str = "scraping kube-state-metrics, with this metric in any allow-list";

/// Each metric and the impact of its absence. `None` marks a required metric.
const CHECKED_METRICS: [(&str, Option<&str>); 14] = [
    (WORKING_SET_METRIC, None),
    (CPU_USAGE_METRIC, None),
    (THROTTLED_PERIODS_METRIC, Some("throttling is not detected, unless no container has a CPU limit")),
    ("container_memory_rss", Some("page cache cannot be distinguished from anonymous memory")),
    (HIGH_WATER_MARK, Some("a memory peak between two scrapes is not detected")),
    (CPU_PRESSURE, Some("a container that waits for CPU is not detected (`cpu-pressure`)")),
    (
        POD_STATUS_REASON,
        Some(
            "an eviction is detected only while the evicted pod exists (`evicted`), \
             unless this kube-state-metrics exports the metric only for such pods",
        ),
    ),
    (
        POD_PHASE,
        Some(
            "time without pods does not count as history, \
             and some missing samples are not detected (`data-gap`)",
        ),
    ),
    (
        "kube_pod_container_status_terminated_reason",
        Some("the OOM kills of deleted Job pods are not detected, unless no container has terminated"),
    ),
    ("kube_pod_owner", Some("past pods are matched to workloads by name")),
    ("kube_replicaset_owner", Some("past ReplicaSets are matched to workloads by name")),
    ("kube_pod_container_status_restarts_total", Some("only a pod's latest OOM kill is detected")),
    ("kube_pod_container_resource_limits", Some("the limits of past pods are not known")),
    ("kube_pod_container_resource_requests", Some("the requests of past pods are not known")),
];

/// The outcome of a `doctor` check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckStatus {
    Passed,
    /// Recommendations are possible but less accurate.
    Warning,
    /// Recommendations are not possible.
    Failed,
}

/// The status, message and optional hint of one `doctor` check.
pub struct CheckResult {
    pub status: CheckStatus,
    pub topic: &'static str,
    pub message: String,
    pub hint: Option<String>,
}

/// The reason that `doctor` cannot run, or that it fails.
#[derive(Debug, thiserror::Error, Diagnostic)]
enum DoctorError {
    #[error("doctor requires a live Prometheus")]
    #[diagnostic(help("omitting --from, --demo and --sample"))]
    UnsupportedSource,
    #[error("`recommend` cannot work: see `{topic}` above")]
    #[diagnostic(help("{hint}"))]
    CheckFailed { topic: &'static str, hint: String },
}

#[derive(Default)]
struct Checklist(Vec<CheckResult>);

pub fn run_checks(
    source: &SourceOptions,
    config: &Config,
    reporter: &dyn Reporter,
) -> Result<Vec<CheckResult>> {
    if !source.uses_prometheus() {
        return Err(DoctorError::UnsupportedSource.into());
    }
    let (request, mut checklist) = (LoadRequest::for_workloads(&[]), Checklist::default());
    let collector = source.build_live_collector(config, &request, jiff::Timestamp::now().as_second())?;
    let mut selection = source.build_selection(&request)?;
    checklist.record_success("version", format!("{} {}", env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")));
    block_on(async {
        checklist.check_all_stages(&collector, &mut selection, reporter).await;
        Ok(checklist.0)
    })
}

/// Returns an error for the first check that prevents recommendations.
pub fn find_fatal_failure(checks: &[CheckResult]) -> Option<Error> {
    let check = checks.iter().find(|check| check.status == CheckStatus::Failed)?;
    Some(DoctorError::CheckFailed { topic: check.topic, hint: check.hint.clone().unwrap_or_default() }.into())
}

impl Checklist {
    fn record_success(&mut self, topic: &'static str, message: String) {
        self.0.push(CheckResult { status: CheckStatus::Passed, topic, message, hint: None });
    }

    fn record_failure(&mut self, status: CheckStatus, topic: &'static str, message: String, hint: &str) {
        self.0.push(CheckResult { status, topic, message, hint: Some(hint.to_owned()) });
    }

    fn record_warning(&mut self, topic: &'static str, message: String, hint: &str) {
        self.record_failure(CheckStatus::Warning, topic, message, hint);
    }

    fn record_error(&mut self, status: CheckStatus, topic: &'static str, error: &dyn Diagnostic) {
        let hint = error.help().map(|hint| hint.to_string()).unwrap_or_default();
        self.record_failure(status, topic, error.to_string(), &hint);
    }

    fn require_success<T>(&mut self, topic: &'static str, result: Result<T, impl Diagnostic>) -> Option<T> {
        result.map_err(|error| self.record_error(CheckStatus::Failed, topic, &error)).ok()
    }

    /// Returns `None` at the first failed check that later checks depend on.
    async fn check_all_stages(
        &mut self,
        collector: &LiveCollector<'_>,
        selection: &mut Selection,
        reporter: &dyn Reporter,
    ) -> Option<()> {
        let api =
            self.require_success("context", collector.connect_optional_cluster(selection, reporter).await)?;
        let client_options = self.require_success("credentials", collector.build_client_options().await)?;
        let (inventory, server) = match &api {
            None => self
                .require_success(
                    "prometheus",
                    collector.read_inventory_from_prometheus(&client_options, selection).await,
                )
                .map(|(inventory, server)| (Some(inventory), server))?,
            Some(api) => {
                let inventory = self.check_cluster(api, collector, selection).await?;
                if inventory.as_ref().is_some_and(|inventory| {
                    !inventory.workloads.iter().any(|workload| selection.includes_workload(workload))
                }) {
                    let message = format!("no workloads found in {}", selection.describe_namespace());
                    self.record_failure(CheckStatus::Failed, "workloads", message, "another -n or -l, or -A");
                    return None;
                }
                let discovery = self.require_success(
                    "prometheus",
                    collector
                        .build_discovery(&client_options, selection, inventory.as_ref())
                        .discover_servers(api, collector.address.as_ref(), selection.namespace.as_deref())
                        .await,
                )?;
                for error in &discovery.errors {
                    self.record_error(CheckStatus::Warning, "candidate", error);
                }
                for (other_server, _) in discovery.servers.iter().skip(1) {
                    self.record_success(
                        "candidate",
                        format!(
                            "{} also responds, but is no better a match for this cluster",
                            other_server.display_name
                        ),
                    );
                }
                (inventory, self.require_success("prometheus", discovery.into_best_server())?)
            }
        };
        self.check_prometheus(&server, collector, inventory.as_ref()).await;
        self.check_peak_lookback(&server, collector).await;
        self.check_fetch(collector, &server, &inventory?, selection).await
    }

    /// Returns `Some(None)` if the cluster is reachable but the inventory is unreadable, so that Prometheus
    /// is still checked.
    async fn check_cluster(
        &mut self,
        api: &Api,
        collector: &LiveCollector<'_>,
        selection: &Selection,
    ) -> Option<Option<Inventory>> {
        let version = self.require_success("context", api.get_server_version().await)?;
        self.record_success(
            "context",
            format!("Kubernetes {version} at {}, {}", api.server, selection.describe_namespace()),
        );
        let missing_permissions = self.require_success(
            "permissions",
            permissions::find_missing_permissions(
                api,
                selection.namespace.as_deref(),
                collector.address.is_none(),
            )
            .await,
        )?;
        if missing_permissions.is_empty() {
            self.record_success("permissions", "all required read permissions are granted".to_owned());
        }
        let lacks_required_permission = missing_permissions.iter().any(|permission| permission.is_fatal);
        for permission in missing_permissions {
            let status = if permission.is_fatal { CheckStatus::Failed } else { CheckStatus::Warning };
            self.record_failure(
                status,
                "permissions",
                permission.effect,
                &format!("the RBAC rule {}", permission.rbac_rule),
            );
        }
        Some(if lacks_required_permission {
            None
        } else {
            self.require_success(
                "workloads",
                inventory::read_inventory(api, selection, collector.pool_by, collector.memory_settings).await,
            )
        })
    }

    async fn check_prometheus(
        &mut self,
        (prometheus, probe_result): &ProbedServer,
        collector: &LiveCollector<'_>,
        inventory: Option<&Inventory>,
    ) {
        let (scope, window) = (&probe_result.scope, collector.get_window());
        match probe_result.is_other_cluster {
            true => self.record_warning(
                "prometheus",
                format!("{}: {}", prometheus.display_name, collector.describe_cluster_mismatch(inventory)),
                "another --prometheus, or --match",
            ),
            false => self.record_success("prometheus", prometheus.display_name.clone()),
        }
        let format_labels = |label_schema: &LabelSchema| {
            let non_empty_matchers =
                label_schema.cluster_matchers.0.iter().filter(|matcher| !matcher.value.is_empty());
            non_empty_matchers.fold(label_schema.format_grouping_labels(), |text, matcher| {
                format!("{text}, with {} {}", matcher.label, matcher.value.trim_end_matches('|'))
            })
        };
        self.record_success(
            "labels",
            format!(
                "cAdvisor: {}. kube-state-metrics: {}.",
                format_labels(&scope.cadvisor),
                format_labels(&scope.kube_state)
            ),
        );
        if scope.cadvisor.cluster_matchers.0.iter().all(|matcher| matcher.value.is_empty())
            && !scope.cadvisor.cluster_matchers.is_empty()
        {
            let message = "this cluster's series have no cluster label, so series with one are ignored \
                           unless --match selects that label";
            self.record_success("cluster", message.to_owned());
        }
        for (metric, impact) in CHECKED_METRICS {
            let (selector, hint) = if metric.starts_with("kube_") {
                (scope.build_kube_state_selector(metric), KUBE_STATE_SCRAPE_HINT)
            } else {
                (scope.build_cadvisor_selector(metric), CADVISOR_SCRAPE_HINT)
            };
            match probe::count_series(prometheus, selector, window).await {
                Ok(0) => self.record_failure(
                    if impact.is_none() { CheckStatus::Failed } else { CheckStatus::Warning },
                    "metrics",
                    format!(
                        "no {metric} in the last day: {}",
                        impact.unwrap_or("there is no usage to size on")
                    ),
                    hint,
                ),
                Ok(_)
                    if metric == HIGH_WATER_MARK
                        && probe::is_all_zero(
                            prometheus,
                            scope.build_cadvisor_selector(metric),
                            window.end,
                        )
                        .await =>
                {
                    let message =
                        format!("{metric} is 0 for every container: {}", impact.unwrap_or_default());
                    self.record_warning(
                        "metrics",
                        message,
                        "kernel 5.19 and kubelet 1.30 or later, which this metric requires on cgroup v2",
                    );
                }
                Ok(series_count) => {
                    self.record_success("metrics", format!("{metric}: {series_count} series in the last day"))
                }
                Err(error) => self.record_error(CheckStatus::Warning, "metrics", &error),
            }
        }
        match probe_result.scrape_interval {
            Some(interval) if interval <= Period(MINUTE + 5) => {
                self.record_success("scrapes", format!("every {interval}"))
            }
            Some(interval) => self.record_warning(
                "scrapes",
                format!("every {interval}: a shorter spike is not detected"),
                "a scrape_interval of 1m or less",
            ),
            None => self.record_warning(
                "scrapes",
                "there are no samples in the last 30 minutes".to_owned(),
                "checking the kubelet targets, or --at",
            ),
        }
        let requested_duration = window.get_duration().min(Period(probe::MAX_LOOKUP_SECONDS));
        match probe::estimate_retention(prometheus, scope, window).await {
            Ok(retention) if retention.0 >= requested_duration.0.min(7 * DAY) - HOUR => self
                .record_success("retention", format!("about {retention} of the last {requested_duration}")),
            Ok(retention) => {
                let message = format!(
                    "about {retention} of the last {requested_duration}: \
                     by default, lowering needs 3d for CPU and 7d for memory"
                );
                self.record_warning(
                    "retention",
                    message,
                    "a longer --storage.tsdb.retention.time, a long-term store, or --min-history",
                );
            }
            Err(error) => self.record_error(CheckStatus::Warning, "retention", &error),
        }
    }

    /// Checks whether the Prometheus retention is long enough for `rare-peak` to detect a monthly peak.
    async fn check_peak_lookback(
        &mut self,
        (prometheus, probe_result): &ProbedServer,
        collector: &LiveCollector<'_>,
    ) {
        let lookback = collector.peak_lookback;
        if lookback <= collector.window_length {
            return;
        }
        let oldest_window = Window {
            start: collector.at - lookback.0,
            end: collector.at - lookback.0 + 4 * DAY,
            ..collector.get_window()
        };
        match probe::count_series(
            prometheus,
            probe_result.scope.build_cadvisor_selector(WORKING_SET_METRIC),
            oldest_window,
        )
        .await
        {
            Ok(1..) => {
                self.record_success("retention", format!("`rare-peak` can read about {lookback} of history"))
            }
            _ => {
                let message = format!(
                    "Prometheus has less than {lookback} of history, so `rare-peak` may miss a monthly peak"
                );
                self.record_warning("retention", message, &format!("a retention of {lookback} or more"));
            }
        }
    }

    async fn check_fetch(
        &mut self,
        collector: &LiveCollector<'_>,
        (prometheus, probe_result): &ProbedServer,
        inventory: &Inventory,
        selection: &Selection,
    ) -> Option<()> {
        let workloads: Vec<_> =
            inventory.workloads.iter().filter(|workload| selection.includes_workload(workload)).collect();
        self.record_success("workloads", format_count(workloads.len(), "workload"));
        let fetcher = collector.build_fetcher(prometheus, probe_result, &HiddenProgress);
        let message = match self.require_success(
            "fetch",
            run_trial_fetch(
                &workloads,
                &fetcher,
                Window::from_end(collector.at, Period(HOUR), collector.step),
            )
            .await,
        )? {
            Some(error) => format!("by queries, since streaming failed: {error}"),
            None if fetcher.select_usage_job() == FetchJob::StreamUsage => {
                "by streamed remote read".to_owned()
            }
            None => "by queries".to_owned(),
        };
        self.record_success("fetch", message);
        Some(())
    }
}
