//! Collects a snapshot of a live cluster: reads the inventory, discovers Prometheus, and fetches the history.

use crate::k8s::runtime::MemorySetting;
use crate::k8s::selection::Selection;
use crate::k8s::time::{Instant, Period, Window};
use crate::sizing::policy::Thresholds;
use crate::sizing::usage::history::Snapshot;
use crate::sizing::usage::origin::ClusterIdentity;
use crate::sources::cluster::api::Api;
use crate::sources::cluster::assemble::Inventory;
use crate::sources::cluster::connect::ConnectionOptions;
use crate::sources::cluster::deployment_state::read_deployment_state;
use crate::sources::cluster::inventory;
use crate::sources::error::{Result, SourceError};
use crate::sources::prometheus::address::{Address, ClientOptions};
use crate::sources::prometheus::client::Prometheus;
use crate::sources::prometheus::fetch::Fetcher;
use crate::sources::prometheus::options::PrometheusOptions;
use crate::sources::prometheus::probe::{ProbePods, ProbeResult};
use crate::sources::prometheus::promql::Matchers;
use crate::sources::prometheus::scope::Scope;
use crate::sources::reporter::{Progress, Reporter};
use crate::sources::snapshot::collect::{CollectionResult, HistoryRequest, collect_snapshot};
use crate::sources::snapshot::discover::{self, ProbedServer, PrometheusDiscovery};
use crate::sources::snapshot::{kube_state_inventory, sample};

/// The resolved options for collecting a snapshot from a live cluster.
pub struct LiveCollector<'a> {
    pub connection: &'a ConnectionOptions,
    pub prometheus: &'a PrometheusOptions,
    pub all_namespaces: bool,
    /// Whether to read the workloads from kube-state-metrics even if a cluster is configured.
    pub no_cluster: bool,
    pub at: Instant,
    pub window_length: Period,
    pub step: Period,
    pub address: Option<Address>,
    pub matchers: Matchers,
    pub pool_by: Option<&'a str>,
    pub memory_settings: &'a [MemorySetting],
    pub peak_lookback: Period,
    pub includes_cpu_settings: bool,
    pub includes_deployment_state: bool,
}

impl LiveCollector<'_> {
    pub async fn collect_from_prometheus(
        &self,
        selection: &mut Selection,
        reporter: &dyn Reporter,
    ) -> Result<CollectionResult> {
        let api = self.connect_optional_cluster(selection, reporter).await?;
        let client_options = self.build_client_options().await?;
        // Created after authentication, because a credential plugin may prompt on the terminal.
        let progress = reporter.start_progress("Listing workloads");

        let (inventory, (prometheus, probe_result)) = match &api {
            Some(api) => {
                let inventory =
                    inventory::read_inventory(api, selection, self.pool_by, self.memory_settings).await?;
                progress.set_stage("Probing Prometheus");
                let discovery = self.build_discovery(&client_options, selection, Some(&inventory));
                let server = discovery
                    .discover_servers(api, self.address.as_ref(), selection.namespace.as_deref())
                    .await?
                    .into_best_server()?;
                (inventory, server)
            }
            None => self.read_inventory_from_prometheus(&client_options, selection).await?,
        };
        if self.address.is_none() {
            progress.report_message(&format!("Reading the Prometheus at {}.", prometheus.display_name));
        }
        if probe_result.is_other_cluster {
            progress.report_message(&format!(
                "warning: {}: {}",
                prometheus.display_name,
                self.describe_cluster_mismatch(Some(&inventory))
            ));
        }

        progress.set_stage("Reading history");
        let fetcher = self.build_fetcher(&prometheus, &probe_result, progress.as_ref());
        let request = HistoryRequest {
            at: self.at,
            window: Window::from_end(self.at, self.window_length, probe_result.clamp_step(self.step)),
            peak_lookback: self.peak_lookback,
            includes_cpu_settings: self.includes_cpu_settings,
        };
        let (mut snapshot, failure) = collect_snapshot(inventory, selection, &fetcher, &request).await?;
        if let Some(api) = &api
            && self.includes_deployment_state
        {
            snapshot.deployment_state = read_deployment_state(api).await;
        }
        Ok((snapshot, failure))
    }

    /// Returns the warning for a Prometheus that has no series for the pods probed from `inventory`.
    pub fn describe_cluster_mismatch(&self, inventory: Option<&Inventory>) -> String {
        let pod_count = inventory.map_or(0, |inventory| {
            discover::select_probe_pods(&inventory.workloads, self.get_window()).pods.len()
        });
        format!(
            "Prometheus has no series for any of the {pod_count} running pods that were probed; \
             it may monitor a different cluster"
        )
    }

    pub fn build_fetcher<'a>(
        &'a self,
        prometheus: &'a Prometheus,
        probe_result: &'a ProbeResult,
        progress: &'a dyn Progress,
    ) -> Fetcher<'a> {
        let PrometheusOptions { fetch_method: method, concurrency, .. } = *self.prometheus;
        Fetcher { prometheus, probe_result, method, concurrency, pool_by: self.pool_by, progress }
    }

    /// Returns `None` if the workloads are to be read from kube-state-metrics.
    pub async fn connect_optional_cluster(
        &self,
        selection: &mut Selection,
        reporter: &dyn Reporter,
    ) -> Result<Option<Api>> {
        let is_url_sufficient =
            matches!(self.address, Some(Address::Url { .. })) && selection.labels.is_none();
        if self.no_cluster || is_url_sufficient && self.connection.is_unconfigured() {
            reporter.report_message("Reading the workloads from kube-state-metrics, with no cluster.");
            return Ok(None);
        }
        self.connect_cluster(selection).await.map(Some)
    }

    /// Without `-A` or `-n`, sets the namespace of `selection` to that of the context.
    async fn connect_cluster(&self, selection: &mut Selection) -> Result<Api> {
        let api = self.connection.connect_api(self.prometheus.request_timeout).await?;
        if !self.all_namespaces {
            selection.namespace.get_or_insert_with(|| api.default_namespace.clone());
        }
        Ok(api)
    }

    pub async fn build_client_options(&self) -> Result<ClientOptions> {
        Ok(self.prometheus.build_client_options(self.address.as_ref(), self.connection).await?)
    }

    pub fn get_window(&self) -> Window {
        Window::from_end(self.at, self.window_length, self.step)
    }

    pub fn build_discovery<'a>(
        &self,
        client_options: &'a ClientOptions,
        selection: &Selection,
        inventory: Option<&Inventory>,
    ) -> PrometheusDiscovery<'a> {
        let namespaces = selection.get_namespaces().into_iter().flatten().map(str::to_owned).collect();
        PrometheusDiscovery {
            client_options,
            scope: Scope { matchers: self.matchers.clone(), namespaces, ..Scope::default() },
            window: self.get_window(),
            probe_pods: inventory.map_or_else(ProbePods::default, |inventory| {
                discover::select_probe_pods(&inventory.workloads, self.get_window())
            }),
        }
    }

    /// Probes twice: first to detect the labels needed to read the inventory, then with the inventory's pods.
    pub async fn read_inventory_from_prometheus(
        &self,
        client_options: &ClientOptions,
        selection: &Selection,
    ) -> Result<(Inventory, ProbedServer)> {
        let Some(Address::Url { url, .. }) = &self.address else {
            return Err(SourceError::UrlRequired);
        };
        let (prometheus, probe_result) =
            self.build_discovery(client_options, selection, None).probe_url(url).await?;
        let mut inventory =
            kube_state_inventory::read_inventory(&prometheus, &probe_result.scope, self.at, self.pool_by)
                .await?;
        inventory.cluster =
            Some(ClusterIdentity { name: prometheus.display_name.clone(), ..ClusterIdentity::default() });
        selection.validate_targets(inventory.workloads.iter())?;
        let server = self.build_discovery(client_options, selection, Some(&inventory)).probe_url(url).await?;
        Ok((inventory, server))
    }

    pub async fn sample_metrics_server(
        &self,
        selection: &mut Selection,
        duration: Period,
        previous_snapshot: Option<Snapshot>,
        reporter: &dyn Reporter,
    ) -> Result<Snapshot> {
        let api = self.connect_cluster(selection).await?;
        let defaults = Thresholds::default();
        reporter.report_message(&format!(
            "Sampling metrics-server for {duration}. By default, advice needs {} h of samples; \
             lowering CPU needs {} days of continuous samples, and memory {}. \
             `snapshot FILE --sample` appends to FILE on each run. \
             Ctrl-C stops immediately and discards this run's samples.",
            defaults.hours_for_advice, defaults.days_to_lower_cpu, defaults.days_to_lower_memory
        ));
        let progress = reporter.start_progress("Sampling");
        let sampling_options = sample::SamplingOptions {
            duration,
            retention: self.window_length,
            step: self.step,
            pool_by: self.pool_by,
            memory_settings: self.memory_settings,
            progress: progress.as_ref(),
        };
        sample::sample_snapshot(&api, selection, &sampling_options, previous_snapshot).await
    }
}
