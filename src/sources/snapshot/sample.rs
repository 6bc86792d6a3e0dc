//! Collects history without Prometheus by polling metrics-server. A run can append to a previous snapshot.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use super::attribute::attribute_metrics;
use super::error::ClusterMismatchError;
use super::refresh::verify_same_cluster;
use crate::k8s::resource::PerResource;
use crate::k8s::runtime::MemorySetting;
use crate::k8s::selection::Selection;
use crate::k8s::time::{Instant, MAX_STEPS, Period, Step, Window};
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer, PodName};
use crate::sizing::usage::history::{OomKill, Snapshot, WorkloadHistory};
use crate::sources::cluster::api::Api;
use crate::sources::cluster::assemble::Inventory;
use crate::sources::cluster::inventory;
use crate::sources::cluster::metrics::{self, UsageSample};
use crate::sources::error::{Result, SourceError};
use crate::sources::reporter::Progress;

/// The usual resolution of metrics-server.
const POLL_INTERVAL_SECONDS: i64 = 15;
/// The inventory is refreshed after this many polls, to detect created and deleted pods.
const POLLS_PER_INVENTORY_REFRESH: i64 = 20;

/// The options of one metrics-server sampling run.
pub struct SamplingOptions<'a> {
    pub duration: Period,
    /// The length of history to keep, unless the previous snapshot's window is longer.
    pub retention: Period,
    /// Ignored if there is a previous snapshot, whose step is used instead.
    pub step: Period,
    pub pool_by: Option<&'a str>,
    pub memory_settings: &'a [MemorySetting],
    pub progress: &'a dyn Progress,
}

/// The accumulated samples of one container.
#[derive(Default)]
struct SampleAccumulator {
    last_sample_at: Instant,
    /// The sum and count of the CPU samples in each step.
    cpu: BTreeMap<Step, (f64, f64)>,
    memory: BTreeMap<Step, f64>,
    oom_kills: Vec<OomKill>,
}

pub async fn sample_snapshot(
    api: &Api,
    selection: &Selection,
    options: &SamplingOptions<'_>,
    previous_snapshot: Option<Snapshot>,
) -> Result<Snapshot> {
    let step =
        previous_snapshot.as_ref().map_or(options.step.0, |previous_snapshot| previous_snapshot.window.step);
    let (started_at, last_poll_index) = (
        tokio::time::Instant::now(),
        (options.duration.0 + POLL_INTERVAL_SECONDS - 1) / POLL_INTERVAL_SECONDS,
    );
    let (mut inventory, mut accumulators) = (
        inventory::read_inventory(api, selection, options.pool_by, options.memory_settings).await?,
        HashMap::new(),
    );
    if let Some(previous_snapshot) = &previous_snapshot
        && !verify_same_cluster(previous_snapshot, inventory.cluster.as_ref(), &inventory.workloads)
            .map_err(SourceError::SamplesNotAdded)?
    {
        return Err(SourceError::SamplesNotAdded(ClusterMismatchError::Unverified));
    }
    for poll_index in 0..=last_poll_index {
        options.progress.report_progress(poll_index as usize, last_poll_index as usize);
        tokio::time::sleep_until(
            started_at
                + Duration::from_secs(
                    (poll_index * POLL_INTERVAL_SECONDS).min(options.duration.0).unsigned_abs(),
                ),
        )
        .await;
        // After the first poll, a failure only causes a gap, so that the collected samples are not lost.
        for namespace in selection.get_namespaces() {
            let samples = metrics::read_pod_metrics(api, namespace)
                .await
                .or_else(|error| if poll_index == 0 { Err(error) } else { Ok(Vec::new()) })?;
            samples.into_iter().for_each(|sample| accumulate_sample(&mut accumulators, sample, step));
        }
        if poll_index > 0
            && (poll_index % POLLS_PER_INVENTORY_REFRESH == 0 || poll_index == last_poll_index)
            && let Ok(mut refreshed_inventory) =
                inventory::read_inventory(api, selection, options.pool_by, options.memory_settings).await
        {
            record_oom_kills(&mut accumulators, &inventory);
            refreshed_inventory.owners.merge_previous(inventory.owners);
            inventory = refreshed_inventory;
        }
    }
    record_oom_kills(&mut accumulators, &inventory);
    Ok(build_snapshot(accumulators, inventory, selection, options, step, previous_snapshot))
}

fn accumulate_sample(
    accumulators: &mut HashMap<ContainerName, SampleAccumulator>,
    UsageSample { container, timestamp: at, usage }: UsageSample,
    step: i64,
) {
    let accumulator = accumulators.entry(container).or_default();
    // metrics-server returns the same sample until its next scrape.
    if at > std::mem::replace(&mut accumulator.last_sample_at, at) {
        let step = (at - 1).div_euclid(step);
        if let Some(cores) = usage.cpu {
            let (sum, count) = accumulator.cpu.entry(step).or_default();
            (*sum, *count) = (*sum + cores, *count + 1.0);
        }
        if let Some(bytes) = usage.memory {
            accumulator.memory.entry(step).and_modify(|peak| *peak = peak.max(bytes)).or_insert(bytes);
        }
    }
}

/// Records the OOM kills in pod statuses, which are lost when the pods are deleted.
fn record_oom_kills(accumulators: &mut HashMap<ContainerName, SampleAccumulator>, inventory: &Inventory) {
    for (workload, pod) in
        inventory.workloads.iter().flat_map(|workload| workload.pods.iter().map(move |pod| (workload, pod)))
    {
        for (container, at) in
            pod.containers.iter().filter_map(|container| Some((container, container.oom_killed_at?)))
        {
            let kill = OomKill { at, limit: pod.get_oom_limit(container) };
            let pod = PodName { namespace: workload.id.namespace.clone(), name: pod.name.clone() };
            accumulators
                .entry(ContainerName { pod, name: container.name.clone() })
                .or_default()
                .oom_kills
                .push(kill);
        }
    }
}

fn build_snapshot(
    accumulators: HashMap<ContainerName, SampleAccumulator>,
    inventory: Inventory,
    selection: &Selection,
    options: &SamplingOptions,
    step: i64,
    previous_snapshot: Option<Snapshot>,
) -> Snapshot {
    let length = previous_snapshot.as_ref().map_or(options.retention, |previous_snapshot| {
        options.retention.max(previous_snapshot.window.get_duration())
    });
    // The window includes the current, incomplete step.
    let window = Window::from_end(
        jiff::Timestamp::now().as_second() + step,
        Period(length.0.min(step * MAX_STEPS / 2)),
        Period(step),
    );
    let is_in_window = |step: &Step| window.get_step_range().contains(step);
    let mut sampled_metrics = MetricsByContainer::new();
    for (container, SampleAccumulator { cpu, memory, oom_kills: kills, .. }) in accumulators {
        let cpu = cpu
            .into_iter()
            .filter(|(step, _)| is_in_window(step))
            .map(|(step, (sum, count))| (step, sum / count))
            .collect();
        let metrics = sampled_metrics.entry(container).or_default();
        (metrics.usage, metrics.oom_kills) = (
            PerResource { cpu, memory: memory.into_iter().filter(|(step, _)| is_in_window(step)).collect() },
            kills,
        );
    }
    let all_ids: Vec<_> = inventory.workloads.iter().map(|workload| workload.id.clone()).collect();
    let mut histories: BTreeMap<_, _> = previous_snapshot
        .into_iter()
        .flat_map(|previous_snapshot| previous_snapshot.workloads)
        .map(|history| (history.workload.id.clone(), history))
        .collect();
    // Keep unselected workloads unchanged, and drop selected ones that no longer exist.
    histories.retain(|id, history| {
        !selection.includes_workload(&history.workload) || all_ids.binary_search(id).is_ok()
    });
    let required_ids = selection.find_required_ids(inventory.workloads.iter());
    for workload in inventory.workloads.into_iter().filter(|workload| required_ids.contains(&workload.id)) {
        let history = histories.entry(workload.id.clone()).or_default();
        history.workload = workload;
    }
    let mut workloads: Vec<WorkloadHistory> = histories.into_values().collect();
    attribute_metrics(sampled_metrics, &inventory.owners, &all_ids, &mut workloads);
    for history in &mut workloads {
        history
            .container_histories
            .iter_mut()
            .for_each(|container_history| container_history.metrics.oom_kills.dedup_by_key(|kill| kill.at));
        history.trim_to_window(window, window.end);
    }
    Snapshot {
        is_partial: selection.is_partial(),
        is_filtered: selection.is_filtered(),
        cluster: inventory.cluster,
        ..Snapshot::new(window.end, window, workloads, inventory.constraints)
    }
}
