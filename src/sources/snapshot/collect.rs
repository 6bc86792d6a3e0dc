//! Takes a snapshot of a live cluster: fetches the history of an inventory, and joins the two.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};

use super::attribute::attribute_metrics;
use super::pod_names::get_pod_name_prefix;
use super::validation::drop_invalid_samples;
use crate::k8s::inventory::Node;
use crate::k8s::kind::Kind;
use crate::k8s::owners::{OwnerGraph, PodOwnership};
use crate::k8s::resource::Resource;
use crate::k8s::selection::Selection;
use crate::k8s::time::{Instant, MINUTE, Period, Window};
use crate::k8s::workload::{ObjectId, Role, Workload};
use crate::sizing::usage::container_metrics::PodName;
use crate::sizing::usage::history::{MIN_BATCH_RUNS, Snapshot, WorkloadHistory};
use crate::sizing::usage::peaks::add_peaks;
use crate::sources::cluster::assemble::Inventory;
use crate::sources::prometheus::cpu::read_pod_starts;
use crate::sources::prometheus::error::{PrometheusError, Result};
use crate::sources::prometheus::fetch::{Fetcher, NamespaceRequest};
use crate::sources::prometheus::oom_kills::LOOKBACK_SECONDS;
use crate::sources::prometheus::probe::MAX_LOOKUP_SECONDS;
use crate::sources::prometheus::promql::{MAX_NAME_LIST_BYTES, escape_regex};
use crate::sources::prometheus::scheduler::FetchState;
use crate::sources::prometheus::task::{FetchJob, FetchPhase};

/// The step for history before the window. Two steps form the hour over which CPU peaks are averaged.
const OLDER_PEAK_STEP: Period = Period(30 * MINUTE);

/// A snapshot and the first fetch error. Affected workloads have `load_error` set.
pub type CollectionResult = (Snapshot, Option<PrometheusError>);

/// The history to fetch.
pub struct HistoryRequest {
    pub at: Instant,
    pub window: Window,
    /// The duration before the window's end that is searched for peaks.
    pub peak_lookback: Period,
    /// Whether to fetch past CPU requests, which need an extra query and are used only by `--at`.
    pub includes_cpu_settings: bool,
}

/// The state of one collection.
struct Collector<'a> {
    fetcher: &'a Fetcher<'a>,
    fetch_state: FetchState,
    /// Every workload of the listed namespaces, selected or not.
    all_ids: Vec<ObjectId>,
    is_filtered: bool,
    first_failure: Option<PrometheusError>,
}

pub async fn collect_snapshot(
    inventory: Inventory,
    selection: &Selection,
    fetcher: &Fetcher<'_>,
    request: &HistoryRequest,
) -> Result<CollectionResult> {
    let required_ids = selection.find_required_ids(inventory.workloads.iter());
    let mut collector = Collector {
        fetcher,
        fetch_state: FetchState::new(inventory.owners),
        all_ids: inventory.workloads.iter().map(|workload| workload.id.clone()).collect(),
        is_filtered: selection.is_filtered(),
        first_failure: None,
    };
    let selected_workloads =
        inventory.workloads.into_iter().filter(|workload| required_ids.contains(&workload.id));
    let mut histories: Vec<_> = selected_workloads
        .map(|workload| WorkloadHistory { workload, ..WorkloadHistory::default() })
        .collect();

    collector.fetch_window(&mut histories, request).await?;
    collector.fetch_running_pods(&mut histories, request.window).await?;
    collector.fetch_older_starts(&mut histories, request.window).await;
    collector.fetch_earlier_runs(&mut histories, request.window).await?;
    collector.fetch_older_peaks(&mut histories, request, &inventory.constraints.nodes).await?;
    for history in &mut histories {
        history.partial_history_warning =
            collector.fetch_state.warnings.get(&history.workload.id.namespace).cloned();
        history.trim_to_window(request.window, request.at);
    }
    let snapshot = Snapshot {
        is_partial: selection.is_partial(),
        is_filtered: selection.is_filtered(),
        cluster: inventory.cluster,
        ..Snapshot::new(request.at, request.window, histories, inventory.constraints)
    };
    Ok((snapshot, collector.first_failure))
}

impl Collector<'_> {
    async fn fetch_window(
        &mut self,
        histories: &mut [WorkloadHistory],
        request: &HistoryRequest,
    ) -> Result<()> {
        let workloads = find_workloads(histories, |_| true);
        let mut jobs = get_window_jobs(self.fetcher).to_vec();
        if request.includes_cpu_settings {
            jobs.push(FetchJob::ResourceSettings(Resource::Cpu));
        }
        let requests = self.fetch_with_owners(FetchPhase::Window, &jobs, &workloads, request.window).await?;
        self.fetcher
            .run_jobs(
                FetchPhase::Window,
                &[FetchJob::RunEnds],
                &requests,
                request.window,
                &mut self.fetch_state,
            )
            .await?;
        let requested_ids = collect_ids(&workloads);
        self.attribute_fetched_metrics(histories, &requested_ids);
        Ok(())
    }

    /// Runs `FetchJob::Owners` and `jobs`. Returns the pods that `jobs` were run for.
    async fn fetch_with_owners(
        &mut self,
        phase: FetchPhase,
        jobs: &[FetchJob],
        workloads: &[&Workload],
        window: Window,
    ) -> Result<Vec<NamespaceRequest>> {
        let mut jobs = [&[FetchJob::Owners], jobs].concat();
        let mut requests = build_namespace_requests(workloads, None);
        // With a filtered selection, fetch the owners first to determine which pod names to query.
        if self.is_filtered {
            self.fetcher.run_jobs(phase, &[jobs.remove(0)], &requests, window, &mut self.fetch_state).await?;
            requests = build_namespace_requests(workloads, Some(&self.fetch_state.owners));
        }
        self.fetcher.run_jobs(phase, &jobs, &requests, window, &mut self.fetch_state).await?;
        Ok(requests)
    }

    /// Fetches pod phases for workloads with a usage gap, which is missing data only if a pod was running.
    async fn fetch_running_pods(&mut self, histories: &mut [WorkloadHistory], window: Window) -> Result<()> {
        let workloads =
            find_workloads(histories, |history| !history.workload.is_batch && has_usage_gap(history, window));
        let (requests, requested_ids) =
            (build_namespace_requests(&workloads, Some(&self.fetch_state.owners)), collect_ids(&workloads));
        self.fetcher
            .run_jobs(FetchPhase::Window, &[FetchJob::RunningPods], &requests, window, &mut self.fetch_state)
            .await?;
        self.attribute_fetched_metrics(histories, &requested_ids);
        Ok(())
    }

    /// Fetches the start of the newest pod for workloads that have a startup deadline but no container start
    /// within `window`.
    async fn fetch_older_starts(&mut self, histories: &mut [WorkloadHistory], window: Window) {
        let find_newest_pod = |history: &WorkloadHistory| {
            let mut probed_containers = history
                .workload
                .template
                .containers
                .iter()
                .filter(|container| container.startup_deadline.is_some());
            let lacks_start = probed_containers.any(|container| {
                history
                    .get_container_histories(&container.name)
                    .all(|container_history| container_history.metrics.starts.is_empty())
            });
            let (started_at, name) = history
                .workload
                .iter_running_pods()
                .filter_map(|pod| Some((pod.started_at?, &pod.name)))
                .max()?;
            let pod = PodName { namespace: history.workload.id.namespace.clone(), name: name.clone() };
            (lacks_start
                && history.workload.load_error.is_none()
                && (window.end - LOOKBACK_SECONDS..window.start).contains(&started_at))
            .then(|| (history.workload.id.clone(), pod, started_at))
        };
        let Fetcher { prometheus, probe_result, concurrency, .. } = *self.fetcher;
        let mut responses = stream::iter(Vec::from_iter(histories.iter().filter_map(find_newest_pod)))
            .map(async |(id, pod, started_at)| {
                (id, read_pod_starts(prometheus, &probe_result.scope, &pod, started_at).await)
            })
            .buffered(concurrency);
        let mut requested_ids = BTreeSet::new();
        while let Some((id, response)) = responses.next().await {
            match response {
                Ok(metrics) => self.fetch_state.container_metrics.extend(metrics),
                Err(error) => drop(self.fetch_state.failures.insert(id.namespace.clone(), error)),
            }
            requested_ids.insert(id);
        }
        self.attribute_fetched_metrics(histories, &requested_ids);
    }

    async fn fetch_earlier_runs(&mut self, histories: &mut [WorkloadHistory], window: Window) -> Result<()> {
        let lookback_window = Window::from_end(window.start, Period(LOOKBACK_SECONDS), Period(window.step));
        for slice in lookback_window.split_into_slices(lookback_window.count_steps_in(MAX_LOOKUP_SECONDS)) {
            let lacks_runs = |history: &WorkloadHistory| {
                history.has_extended_window()
                    && history.find_run_starts(window.get_step_range().end).len() < MIN_BATCH_RUNS
            };
            let workloads = find_workloads(histories, lacks_runs);
            let (requests, requested_ids) = (
                build_namespace_requests(&workloads, Some(&self.fetch_state.owners)),
                collect_ids(&workloads),
            );
            if self.fetcher.may_have_series(&requests, slice).await {
                for jobs in [&[FetchJob::Owners, self.fetcher.select_usage_job()][..], &[FetchJob::RunEnds]] {
                    self.fetcher
                        .run_jobs(FetchPhase::EarlierRuns, jobs, &requests, slice, &mut self.fetch_state)
                        .await?;
                }
                self.attribute_fetched_metrics(histories, &requested_ids);
            }
        }
        Ok(())
    }

    async fn fetch_older_peaks(
        &mut self,
        histories: &mut [WorkloadHistory],
        request: &HistoryRequest,
        nodes: &[Node],
    ) -> Result<()> {
        let (window, step) = (request.window, OLDER_PEAK_STEP);
        let length = Period(request.peak_lookback.0 - window.get_duration().0);
        // The last step may overlap the window, so that there is no gap between the two ranges.
        let older_window = Window::from_end((window.start + step.0 - 1).min(window.end), length, step);
        let workloads = find_workloads(histories, |_| length.0 > 0);
        let owners = self.is_filtered.then_some(&self.fetch_state.owners);
        let last_slice =
            Window { start: older_window.start.max(older_window.end - MAX_LOOKUP_SECONDS), ..older_window };
        if !self.fetcher.may_have_series(&build_namespace_requests(&workloads, owners), last_slice).await {
            return Ok(());
        }
        self.fetch_with_owners(
            FetchPhase::OlderPeaks,
            &[self.fetcher.select_usage_job()],
            &workloads,
            older_window,
        )
        .await?;
        let requested_ids = collect_ids(&workloads);
        let mut coarse_histories: Vec<_> = histories
            .iter()
            .map(|history| WorkloadHistory {
                workload: history.workload.clone(),
                ..WorkloadHistory::default()
            })
            .collect();
        self.attribute_fetched_metrics(&mut coarse_histories, &requested_ids);
        drop_invalid_samples(&mut coarse_histories, nodes);
        for (history, coarse_history) in histories.iter_mut().zip(coarse_histories) {
            add_peaks(
                &mut history.older_peaks,
                &coarse_history.container_histories,
                older_window,
                older_window.get_step_range(),
            );
        }
        self.mark_failures(histories, &requested_ids);
        Ok(())
    }

    fn attribute_fetched_metrics(
        &mut self,
        histories: &mut [WorkloadHistory],
        requested_ids: &BTreeSet<ObjectId>,
    ) {
        attribute_metrics(
            std::mem::take(&mut self.fetch_state.container_metrics),
            &self.fetch_state.owners,
            &self.all_ids,
            histories,
        );
        self.mark_failures(histories, requested_ids);
    }

    fn mark_failures(&mut self, histories: &mut [WorkloadHistory], requested_ids: &BTreeSet<ObjectId>) {
        for history in histories.iter_mut().filter(|history| requested_ids.contains(&history.workload.id)) {
            if let Some(error) = self.fetch_state.failures.get(&history.workload.id.namespace) {
                history.workload.load_error = Some(error.to_string());
                history.container_histories.clear();
                self.first_failure.get_or_insert_with(|| error.clone());
            }
        }
    }
}

/// Returns the workloads that satisfy `predicate` and have no `load_error`.
fn find_workloads(
    histories: &[WorkloadHistory],
    predicate: impl Fn(&WorkloadHistory) -> bool,
) -> Vec<&Workload> {
    histories
        .iter()
        .filter(|history| history.workload.load_error.is_none() && predicate(history))
        .map(|history| &history.workload)
        .collect()
}

fn has_usage_gap(history: &WorkloadHistory, window: Window) -> bool {
    let containers =
        history.workload.template.containers.iter().filter(|container| container.role != Role::Init);
    containers.flat_map(|container| Resource::ALL.map(|resource| (container, resource))).any(
        |(container, resource)| !history.merge_usage(&container.name, resource).find_gaps(window).is_empty(),
    )
}

fn get_window_jobs(fetcher: &Fetcher) -> [FetchJob; 4] {
    [
        FetchJob::ResourceSettings(Resource::Memory),
        FetchJob::OomKills,
        fetcher.select_usage_job(),
        FetchJob::Runtimes,
    ]
}

/// Fetches `window` and discards the data. Returns the error that disabled streaming, if any.
pub async fn run_trial_fetch(
    workloads: &[&Workload],
    fetcher: &Fetcher<'_>,
    window: Window,
) -> Result<Option<PrometheusError>> {
    let mut fetch_state = FetchState::default();
    let jobs = [&[FetchJob::Owners], &get_window_jobs(fetcher)[..]].concat();
    fetcher
        .run_jobs(
            FetchPhase::Window,
            &jobs,
            &build_namespace_requests(workloads, None),
            window,
            &mut fetch_state,
        )
        .await?;
    fetch_state.failures.into_values().next().map_or(Ok(fetch_state.stream_failure), Err)
}

fn collect_ids(workloads: &[&Workload]) -> BTreeSet<ObjectId> {
    workloads.iter().map(|workload| workload.id.clone()).collect()
}

/// Builds one request per namespace. With `owners`, restricts it to the pods of `workloads`, unless the pod
/// name regex would exceed the maximum length.
fn build_namespace_requests(workloads: &[&Workload], owners: Option<&OwnerGraph>) -> Vec<NamespaceRequest> {
    let mut patterns: BTreeMap<&ObjectId, BTreeSet<String>> = BTreeMap::new();
    for workload in workloads {
        patterns.insert(
            &workload.id,
            get_pod_name_prefix(&workload.id)
                .map(|prefix| format!("{}.*", escape_regex(prefix)))
                .into_iter()
                .collect(),
        );
    }
    for (owners, pod) in
        owners.into_iter().flat_map(|owners| owners.iter_by_kind(Kind::Pod).map(move |pod| (owners, pod)))
    {
        if let PodOwnership::Known { workload, .. } = owners.resolve_ownership(pod)
            && get_pod_name_prefix(workload).is_none_or(|prefix| !pod.name.starts_with(prefix))
            && let Some(patterns) = patterns.get_mut(workload)
        {
            patterns.insert(escape_regex(&pod.name));
        }
    }
    let build_request = |group: &[&Workload]| {
        let pods: Vec<&str> =
            group.iter().flat_map(|workload| &patterns[&workload.id]).map(String::as_str).collect();
        NamespaceRequest {
            namespace: group[0].id.namespace.clone(),
            container_count: group
                .iter()
                .map(|workload| workload.pods.len().max(1) * workload.template.containers.len())
                .sum(),
            pod_pattern: Some(pods.join("|"))
                .filter(|pods| owners.is_some() && (1..=MAX_NAME_LIST_BYTES).contains(&pods.len())),
        }
    };
    workloads.chunk_by(|a, b| a.id.namespace == b.id.namespace).map(build_request).collect()
}
