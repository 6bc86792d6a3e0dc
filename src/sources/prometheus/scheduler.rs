//! Runs fetch tasks with bounded concurrency, splits or retries the tasks that fail, and merges each output
//! as it arrives. It sends no request itself.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, VecDeque};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::clusters::ClusterLabelValues;
use super::error::{PrometheusError, Result};
use super::error_classification::ErrorKind;
use super::owners;
use super::task::{FetchJob, FetchMethod, FetchTask};
use super::task_output::TaskOutput;
use crate::k8s::owners::OwnerGraph;
use crate::sizing::usage::container_metrics::MetricsByContainer;
use crate::sources::reporter::Progress;

/// Kept low, because each attempt may take a full request timeout.
const MAX_TRANSIENT_RETRIES: u8 = 2;
/// After this many consecutive task failures, the server is considered down and the queued tasks fail.
const MAX_CONSECUTIVE_FAILURES: usize = 8;
/// Limits splitting based on earlier rejections, so that one oversized container does not shrink every task.
const MAX_PREEMPTIVE_SPLIT_DEPTH: u8 = 8;

/// Executes the tasks that a `Scheduler` starts.
pub(super) trait FetchBackend {
    async fn execute_task(&self, task: &FetchTask) -> Result<TaskOutput>;

    /// Fails if `clusters` shows that the series fetched so far may belong to another cluster.
    fn check_single_cluster(&self, clusters: &ClusterLabelValues) -> Result<()>;
}

/// The parameters for running a queue of tasks.
pub(super) struct Scheduler<'a> {
    pub method: FetchMethod,
    pub concurrency: usize,
    pub progress: &'a dyn Progress,
}

/// The data fetched so far, and the server limits discovered while fetching.
#[derive(Default)]
pub struct FetchState {
    pub container_metrics: MetricsByContainer,
    pub owners: OwnerGraph,
    /// The first error in each namespace. The other data of that namespace is incomplete.
    pub failures: BTreeMap<String, PrometheusError>,
    /// The first warning of partial data before the window, or about OOM kills, in each namespace.
    pub warnings: BTreeMap<String, String>,
    /// The error that caused the fallback from remote read to queries, if any.
    pub stream_failure: Option<PrometheusError>,
    clusters: ClusterLabelValues,
    /// For each job, the size of the smallest task that the server rejected as too large, and the error kind.
    smallest_rejected_sizes: HashMap<FetchJob, (f64, ErrorKind)>,
}

impl Scheduler<'_> {
    /// Returns an error only if all results are invalid. Other errors are recorded by namespace in
    /// `state.failures`.
    pub async fn run_tasks(
        &self,
        backend: &impl FetchBackend,
        mut queue: VecDeque<FetchTask>,
        state: &mut FetchState,
    ) -> Result<()> {
        let (mut running_tasks, mut owner_links, mut completed_count, mut consecutive_failures) =
            (FuturesUnordered::new(), Vec::new(), 0, 0);
        loop {
            while running_tasks.len() < self.concurrency
                && let Some(task) = state.pop_next_task(&mut queue)
            {
                running_tasks.push(async move { (backend.execute_task(&task).await, task) });
            }
            self.progress
                .report_progress(completed_count, completed_count + running_tasks.len() + queue.len());
            let Some((result, task)) = running_tasks.next().await else { break };
            match result.map_err(|error| (self.plan_retry(&task, &error, state), error)) {
                Ok(output) => {
                    (completed_count, consecutive_failures) = (completed_count + 1, 0);
                    owner_links.extend(output.owner_links);
                    if let Some(warning) = output.warning {
                        for namespace in task.scope.namespaces {
                            state.warnings.entry(namespace).or_insert_with(|| warning.clone());
                        }
                    }
                    output.container_metrics.into_iter().for_each(|(container, metrics)| {
                        state.container_metrics.entry(container).or_default().merge(metrics)
                    });
                    state.clusters.merge_values(output.clusters);
                    backend.check_single_cluster(&state.clusters)?;
                }
                Err((tasks, error)) if tasks.is_empty() => {
                    consecutive_failures += 1;
                    let abandoned_tasks = queue.drain(
                        ..if consecutive_failures < MAX_CONSECUTIVE_FAILURES { 0 } else { queue.len() },
                    );
                    for namespace in abandoned_tasks.chain([task]).flat_map(|task| task.scope.namespaces) {
                        state.failures.entry(namespace).or_insert_with(|| error.clone());
                    }
                }
                // Retries go first, so that a permanent failure is detected before sibling tasks are sent.
                Err((tasks, _)) => tasks.into_iter().for_each(|task| queue.push_front(task)),
            }
        }
        owners::record_owner_links(owner_links, &mut state.owners);
        Ok(())
    }

    /// Returns the tasks that replace the failed `task`. Empty if a retry cannot succeed.
    fn plan_retry(
        &self,
        task: &FetchTask,
        error: &PrometheusError,
        state: &mut FetchState,
    ) -> Vec<FetchTask> {
        let kind = error.get_kind();
        match kind {
            ErrorKind::TooManySamples | ErrorKind::TooManySeries => {
                let smallest_rejection =
                    state.smallest_rejected_sizes.entry(task.job).or_insert((f64::INFINITY, kind));
                *smallest_rejection = (smallest_rejection.0.min(task.estimate_size()), kind);
                task.split_task(kind)
            }
            _ if task.job == FetchJob::StreamUsage && self.method == FetchMethod::Auto => {
                tracing::debug!("Falling back to queries: {error}");
                state.stream_failure.get_or_insert_with(|| error.clone());
                vec![task.clone()]
            }
            ErrorKind::Transient if task.transient_retry_count < MAX_TRANSIENT_RETRIES => {
                task.split_task(kind)
            }
            _ => Vec::new(),
        }
    }
}

impl FetchState {
    pub fn new(owners: OwnerGraph) -> Self {
        Self { owners, ..Self::default() }
    }

    /// Pops the next task to run. Splits it, or converts it to queries, if it is known to fail as planned.
    fn pop_next_task(&self, queue: &mut VecDeque<FetchTask>) -> Option<FetchTask> {
        loop {
            let task = queue.pop_front()?;
            let replacements = match self.smallest_rejected_sizes.get(&task.job) {
                // Skips tasks whose namespaces have all failed, to reduce the load on a failing server.
                _ if task.scope.namespaces.iter().all(|namespace| self.failures.contains_key(namespace)) => {
                    continue;
                }
                _ if task.job == FetchJob::StreamUsage && self.stream_failure.is_some() => {
                    FetchTask::plan_tasks(
                        FetchJob::QueryUsage,
                        &task.scope,
                        task.estimated_container_count,
                        task.slice,
                    )
                }
                Some((size, kind))
                    if task.estimate_size() >= *size && task.split_depth < MAX_PREEMPTIVE_SPLIT_DEPTH =>
                {
                    task.split_task(*kind)
                }
                _ => Vec::new(),
            };
            if replacements.is_empty() {
                return Some(task);
            }
            replacements.into_iter().for_each(|task| queue.push_front(task));
        }
    }
}
