//! Plans the tasks that fetch the history of a set of namespaces, and executes each task on Prometheus.

use std::collections::VecDeque;

use super::client::Prometheus;
use super::clusters::ClusterLabelValues;
use super::error::Result;
use super::error_classification::ErrorKind;
use super::probe::ProbeResult;
use super::promql::{WORKING_SET_METRIC, split_into_batches};
use super::run_ends::{self, ContainerRun};
use super::scheduler::{FetchBackend, FetchState, Scheduler};
use super::scope::Scope;
use super::task::{FetchJob, FetchMethod, FetchPhase, FetchTask};
use super::task_output::TaskOutput;
use super::{oom_kills, owners, resource_intervals, running_pods, runtimes, streamed_usage, usage};
use crate::k8s::time::Window;
use crate::sources::reporter::Progress;

/// Small namespaces are batched into one request, up to this container count for sample requests.
const MAX_CONTAINERS_PER_SAMPLE_BATCH: usize = 400;
/// The batch size for all other requests.
const MAX_CONTAINERS_PER_LOOKUP: usize = 2000;

/// The pods to fetch in one namespace.
pub struct NamespaceRequest {
    pub namespace: String,
    /// The number of running containers, used to estimate response sizes.
    pub container_count: usize,
    /// A regular expression that matches all requested pods, if only a few are requested.
    pub pod_pattern: Option<String>,
}

/// Runs fetch jobs against one probed server.
pub struct Fetcher<'a> {
    pub prometheus: &'a Prometheus,
    pub probe_result: &'a ProbeResult,
    pub method: FetchMethod,
    pub concurrency: usize,
    pub pool_by: Option<&'a str>,
    pub progress: &'a dyn Progress,
}

impl Fetcher<'_> {
    /// Returns the job that reads samples. Streaming needs a sentinel to detect truncation at a frame
    /// boundary.
    pub fn select_usage_job(&self) -> FetchJob {
        if self.method == FetchMethod::Query || self.probe_result.sentinel.is_none() {
            FetchJob::QueryUsage
        } else {
            FetchJob::StreamUsage
        }
    }

    /// Whether the server may have series for `requests` in `window`. False if it rejects that time range as
    /// unsupported.
    pub async fn may_have_series(&self, requests: &[NamespaceRequest], window: Window) -> bool {
        for (scope, _) in self.build_batches(requests, MAX_CONTAINERS_PER_LOOKUP) {
            let result = self
                .prometheus
                .list_series(&[scope.build_cadvisor_selector(WORKING_SET_METRIC)], window)
                .await;
            if result
                .map_or_else(|error| error.get_kind() != ErrorKind::Unsupported, |series| !series.is_empty())
            {
                return true;
            }
        }
        false
    }

    fn build_batches(&self, requests: &[NamespaceRequest], max_containers: usize) -> Vec<(Scope, usize)> {
        let (filtered_requests, unfiltered_requests): (Vec<_>, Vec<_>) =
            requests.iter().partition(|request| request.pod_pattern.is_some());
        let groups = split_into_batches(&unfiltered_requests, max_containers, |request| {
            (&request.namespace, request.container_count)
        });
        let build_batch = |group: &[&NamespaceRequest]| {
            let namespaces = group.iter().map(|request| request.namespace.clone()).collect();
            let scope = Scope {
                namespaces,
                pod_pattern: group[0].pod_pattern.clone(),
                ..self.probe_result.scope.clone()
            };
            (scope, group.iter().map(|request| request.container_count).sum())
        };
        groups.into_iter().chain(filtered_requests.chunks(1)).map(build_batch).collect()
    }

    /// Returns an error only if all results are invalid. Other errors are recorded by namespace in
    /// `state.failures`.
    pub async fn run_jobs(
        &self,
        phase: FetchPhase,
        jobs: &[FetchJob],
        requests: &[NamespaceRequest],
        window: Window,
        state: &mut FetchState,
    ) -> Result<()> {
        let mut queue = VecDeque::new();
        let runs = &if jobs.contains(&FetchJob::RunEnds) {
            run_ends::find_runs(&state.container_metrics, window)
        } else {
            Vec::new()
        };
        for &job in jobs {
            let max_containers = if matches!(job, FetchJob::QueryUsage | FetchJob::StreamUsage) {
                MAX_CONTAINERS_PER_SAMPLE_BATCH
            } else {
                MAX_CONTAINERS_PER_LOOKUP
            };
            for (scope, container_count) in self.build_batches(requests, max_containers) {
                queue.extend(FetchTask::plan_tasks(job, &scope, container_count as f64, window));
            }
        }
        let backend = PrometheusBackend { fetcher: self, phase, window, runs };
        let scheduler =
            Scheduler { method: self.method, concurrency: self.concurrency, progress: self.progress };
        scheduler.run_tasks(&backend, queue, state).await
    }
}

/// Executes the tasks of one `run_jobs` call on a Prometheus server.
struct PrometheusBackend<'a> {
    fetcher: &'a Fetcher<'a>,
    phase: FetchPhase,
    window: Window,
    runs: &'a [ContainerRun],
}

impl FetchBackend for PrometheusBackend<'_> {
    fn check_single_cluster(&self, clusters: &ClusterLabelValues) -> Result<()> {
        let Fetcher { prometheus, probe_result, .. } = self.fetcher;
        clusters.check_single_cluster(prometheus, &probe_result.scope, probe_result.is_other_cluster)
    }

    async fn execute_task(&self, FetchTask { job, scope, slice, .. }: &FetchTask) -> Result<TaskOutput> {
        let Self { fetcher, phase, window, runs } = *self;
        // Long-term storage is the first component to become unavailable, and the window may be complete
        // without it.
        let partial_response_client = (phase != FetchPhase::Window || *job == FetchJob::OomKills)
            .then(|| fetcher.prometheus.accept_partial_responses());
        let (prometheus, mut output) =
            (partial_response_client.as_ref().unwrap_or(fetcher.prometheus), TaskOutput::default());
        match job {
            FetchJob::Owners => {
                output.owner_links =
                    owners::read_owner_links(prometheus, scope, *slice, fetcher.pool_by).await?
            }
            FetchJob::OomKills => {
                output = oom_kills::read_oom_kills(
                    prometheus,
                    scope,
                    window,
                    slice.get_duration().0,
                    fetcher.pool_by,
                )
                .await?
            }
            FetchJob::Runtimes => {
                output.container_metrics =
                    runtimes::read_runtime_metrics(prometheus, scope, window.end).await?
            }
            FetchJob::ResourceSettings(resource) => {
                resource_intervals::read_resource_settings(prometheus, scope, *slice, *resource)
                    .await?
                    .merge_into(&mut output.container_metrics)
            }
            FetchJob::RunEnds => {
                output.container_metrics =
                    run_ends::read_run_ends(prometheus, scope, *slice, window, runs).await?
            }
            FetchJob::RunningPods => {
                output.container_metrics = running_pods::read_running_steps(prometheus, scope, *slice).await?
            }
            FetchJob::QueryUsage => {
                output = usage::query_usage(prometheus, scope, *slice, window.end, phase).await?
            }
            FetchJob::StreamUsage => {
                output = streamed_usage::stream_usage(
                    prometheus,
                    scope,
                    *slice,
                    window.end,
                    fetcher.probe_result.sentinel.as_ref(),
                    fetcher.method == FetchMethod::Auto,
                    phase,
                )
                .await?
            }
        }
        Ok(TaskOutput { warning: prometheus.get_warning(), ..output })
    }
}
