//! Connects to the Prometheus given by `--prometheus`, or discovers one among the cluster's Services.

use std::cmp::Reverse;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use reqwest::Url;

use crate::k8s::kind::PodNaming;
use crate::k8s::time::Window;
use crate::k8s::workload::Workload;
use crate::sizing::usage::container_metrics::PodName;
use crate::sources::cluster::api::Api;
use crate::sources::cluster::discovery::{self, Candidate, OPENSHIFT_QUERIER};
use crate::sources::cluster::port_forward;
use crate::sources::error::{Result, SourceError};
use crate::sources::prometheus::address::{Address, ClientOptions};
use crate::sources::prometheus::client::Prometheus;
use crate::sources::prometheus::error_classification::ErrorKind;
use crate::sources::prometheus::probe::{self, ProbePods, ProbeResult};
use crate::sources::prometheus::scope::Scope;

/// The timeout for probing a discovered candidate. Candidates are probed concurrently.
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// The parameters for finding and probing Prometheus servers.
pub struct PrometheusDiscovery<'a> {
    pub client_options: &'a ClientOptions,
    pub scope: Scope,
    pub window: Window,
    pub probe_pods: ProbePods,
}

/// A Prometheus client and the result of its successful probe.
pub type ProbedServer = (Prometheus, ProbeResult);

/// The usable servers and the errors of all probed candidates.
#[derive(Default)]
pub struct DiscoveryResult {
    /// Sorted by rank, best first.
    pub servers: Vec<ProbedServer>,
    pub errors: Vec<SourceError>,
}

impl DiscoveryResult {
    pub fn into_best_server(self) -> Result<ProbedServer> {
        self.servers.into_iter().next().ok_or(SourceError::PrometheusNotFound { probe_errors: self.errors })
    }

    fn add_result(&mut self, result: Result<ProbedServer>) {
        result.map_or_else(|error| self.errors.push(error), |server| self.servers.push(server));
    }
}

/// Selects running pods evenly across `workloads`, preferring pods with generated names.
pub fn select_probe_pods(workloads: &[Workload], window: Window) -> ProbePods {
    const MAX_PROBE_PODS: usize = 24;
    let has_generated_names = |workload: &&Workload| {
        matches!(workload.id.kind.get_pod_naming(), Some(PodNaming::TemplateHash | PodNaming::RandomSuffix))
    };
    let find_probe_pod = |workload: &Workload| {
        let pod =
            workload.iter_running_pods().find(|pod| pod.started_at < Some(window.end - 3 * window.step))?;
        Some(PodName { namespace: workload.id.namespace.clone(), name: pod.name.clone() })
    };
    let generated_pods: Vec<_> =
        workloads.iter().filter(has_generated_names).filter_map(find_probe_pod).collect();
    let (has_unique_names, pods) = if generated_pods.is_empty() {
        (false, workloads.iter().filter_map(find_probe_pod).collect())
    } else {
        (true, generated_pods)
    };
    ProbePods {
        has_unique_names,
        pods: pods.iter().step_by(pods.len().div_ceil(MAX_PROBE_PODS).max(1)).cloned().collect(),
    }
}

impl PrometheusDiscovery<'_> {
    pub async fn probe_url(&self, url: &Url) -> Result<ProbedServer> {
        self.probe_server(self.client_options.connect_directly(url, None)?, self.client_options.timeout).await
    }

    async fn probe_server(&self, prometheus: Prometheus, timeout: Duration) -> Result<ProbedServer> {
        let probe_result =
            probe::probe_server(&prometheus, &self.scope, self.window, &self.probe_pods, timeout).await?;
        Ok((prometheus, probe_result))
    }

    /// Probes `address`, or else the discovered Services. If `namespace` is set, the cluster-wide search is
    /// only a fallback.
    pub async fn discover_servers(
        &self,
        api: &Api,
        address: Option<&Address>,
        namespace: Option<&str>,
    ) -> Result<DiscoveryResult> {
        let mut discovery_result = DiscoveryResult::default();
        match address {
            Some(Address::Url { url, .. }) => discovery_result.add_result(Ok(self.probe_url(url).await?)),
            Some(Address::Service { namespace, name, port, path_prefix }) => {
                let candidate = Candidate::from_service_name(api, namespace, name, port, path_prefix).await?;
                self.probe_candidates(
                    api,
                    vec![candidate],
                    self.client_options.timeout,
                    &mut discovery_result,
                )
                .await?;
                if discovery_result.servers.is_empty() && discovery_result.errors.len() == 1 {
                    return Err(discovery_result.errors.remove(0));
                }
            }
            // Any user who can create a Service could name it `prometheus` and capture the credentials.
            None if self.client_options.has_credentials => {
                let host = discovery::get_openshift_route_host(api).await?;
                let url = host.and_then(|host| Url::parse(&format!("https://{host}")).ok());
                discovery_result
                    .servers
                    .push(self.probe_url(&url.ok_or(SourceError::CredentialsWithoutAddress)?).await?);
            }
            None => {
                let mut probed_candidates = Vec::new();
                for is_namespace_search in if namespace.is_some() { [true, false] } else { [false, true] } {
                    let candidates = match is_namespace_search {
                        true => Some(
                            discovery::discover_in_common_namespaces(
                                api,
                                namespace.unwrap_or(&api.default_namespace),
                            )
                            .await?,
                        ),
                        false => discovery::discover_in_all_namespaces(api).await?,
                    };
                    if candidates.is_none() {
                        discovery_result.errors.push(SourceError::ServiceListForbidden);
                    }
                    let new_candidates: Vec<_> = candidates
                        .into_iter()
                        .flatten()
                        .filter(|candidate| !probed_candidates.contains(candidate))
                        .collect();
                    self.probe_candidates(api, new_candidates.clone(), PROBE_TIMEOUT, &mut discovery_result)
                        .await?;
                    probed_candidates.extend(new_candidates);
                    if discovery_result.servers.iter().any(|(_, probe_result)| !probe_result.is_other_cluster)
                    {
                        break;
                    }
                }
            }
        }
        self.rank_servers(&mut discovery_result.servers).await;
        Ok(discovery_result)
    }

    async fn probe_candidates(
        &self,
        api: &Api,
        candidates: Vec<Candidate>,
        timeout: Duration,
        discovery_result: &mut DiscoveryResult,
    ) -> Result<()> {
        let replica_candidates =
            try_join_all(candidates.into_iter().map(|candidate| candidate.expand_to_replicas(api))).await?;
        let results = join_all(
            replica_candidates
                .into_iter()
                .flatten()
                .map(|candidate| self.probe_candidate(api, candidate, timeout)),
        )
        .await;
        results.into_iter().for_each(|result| discovery_result.add_result(result));
        Ok(())
    }

    /// Probes `candidate` through the service proxy, or through a port-forward if the proxy is forbidden or
    /// would strip the credentials.
    async fn probe_candidate(
        &self,
        api: &Api,
        mut candidate: Candidate,
        timeout: Duration,
    ) -> Result<ProbedServer> {
        candidate.uses_tls |= self.client_options.has_tls_options();
        let mut permission_error = None;
        if !self.client_options.has_credentials {
            let proxy_client = Prometheus::new(
                self.client_options.build_http_client(api.http.transport.clone()),
                candidate.build_proxy_path(),
                candidate.to_string(),
            );
            match self.probe_server(proxy_client, timeout).await {
                Err(SourceError::Prometheus(error))
                    if error.get_kind() == ErrorKind::PermissionDenied
                        && candidate.namespace != OPENSHIFT_QUERIER.0 =>
                {
                    permission_error = Some(SourceError::Prometheus(error))
                }
                result => return result,
            }
        }
        let port_forward_client = async {
            let pods = candidate.list_ready_pods(api).await?.into_result()?;
            let (pod, port) =
                pods.first().ok_or_else(|| SourceError::NoReadyPod { service: candidate.to_string() })?;
            let tunnel = port_forward::start_port_forward(api, &candidate.namespace, pod, *port).await?;
            let scheme = if candidate.uses_tls { "https" } else { "http" };
            let url = format!(
                "{scheme}://{}.{}.svc:{}{}",
                candidate.service,
                candidate.namespace,
                tunnel.port(),
                candidate.path_prefix
            );
            let url = Url::parse(&url).map_err(|error| SourceError::InvalidServiceUrl {
                service: candidate.to_string(),
                source: error.into(),
            })?;
            let mut prometheus = self.client_options.connect_directly(&url, Some(tunnel))?;
            prometheus.display_name = format!("{candidate}, by port-forward");
            Ok(prometheus)
        };
        self.probe_server(
            port_forward_client.await.map_err(|error| permission_error.unwrap_or(error))?,
            timeout,
        )
        .await
    }

    /// Stable-sorts `servers`: those with series for the probe pods first, then by longest retention.
    async fn rank_servers(&self, servers: &mut Vec<ProbedServer>) {
        if servers.len() > 1 {
            let rank_server = async |(prometheus, probe_result): ProbedServer| {
                let retention = probe::estimate_retention(
                    &prometheus.with_timeout(5 * PROBE_TIMEOUT),
                    &probe_result.scope,
                    self.window,
                )
                .await
                .ok();
                (Reverse((probe_result.has_probe_pods, retention)), (prometheus, probe_result))
            };
            let mut ranked_servers = join_all(servers.drain(..).map(rank_server)).await;
            ranked_servers.sort_by_key(|(rank, _)| *rank);
            servers.extend(ranked_servers.into_iter().map(|(_, server)| server));
        }
    }
}
