//! The usage history of workloads, and the snapshot that holds it.

use std::ops::Range;

pub use super::container_history::{
    ContainerHistory, ContainerMetrics, ContainerStart, CpuPressure, DroppedSamples, HighWaterMark, OomKill,
    ResourceInterval, StartupSample, compute_bounding_range,
};
use super::origin::{ClusterIdentity, DataOrigin};
use super::peaks::{UsagePeak, add_peaks};
use super::series::Series;
use crate::k8s::deployer::DeploymentState;
use crate::k8s::inventory::Constraints;
use crate::k8s::kind::Kind;
use crate::k8s::resource::{PerResource, Resource};
use crate::k8s::runtime::MemorySetting;
use crate::k8s::time::{Instant, Period, Step, Window};
use crate::k8s::workload::{LivePod, Workload};

/// The minimum run count for sizing a batch workload. A CronJob's window is extended backwards to include
/// this many runs.
pub const MIN_BATCH_RUNS: usize = 3;

/// The complete input of sizing, independent of the data source.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The evaluation time: `--at`, or the time of collection.
    pub at: Instant,
    pub window: Window,
    pub workloads: Vec<WorkloadHistory>,
    pub constraints: Constraints,
    pub is_simulated: bool,
    /// `None` for simulated data and for files from release 0.1.0.
    pub cluster: Option<ClusterIdentity>,
    /// The time at which the snapshot was loaded. `None` for simulated data, which never becomes stale.
    pub loaded_at: Option<Instant>,
    /// True if the snapshot omits some workloads of the cluster.
    pub is_partial: bool,
    /// True if the snapshot omits some workloads of the namespaces that it covers.
    pub is_filtered: bool,
    /// True if the snapshot was taken with `--at`, so that its objects are newer than its history.
    pub is_backdated: bool,
    /// False in a file from release 0.1.0, which has no probes, configured sizes, high-water marks or older
    /// peaks.
    pub has_guard_inputs: bool,
    /// The user-defined settings that the containers' commands and variables were searched for.
    pub memory_settings: Vec<MemorySetting>,
    pub deployment_state: DeploymentState,
}

/// A workload and the usage history of its containers.
#[derive(Clone, Debug, Default)]
pub struct WorkloadHistory {
    pub workload: Workload,
    /// Sorted by container and pod.
    pub container_histories: Vec<ContainerHistory>,
    /// The number of deleted pods whose names match both this workload and another. Their metrics are
    /// attributed to neither.
    pub ambiguous_pod_count: u32,
    /// The peaks of the retained history before the window.
    pub older_peaks: Vec<UsagePeak>,
    /// The metrics server's warning, if its response for OOM kills or older history may be partial.
    pub partial_history_warning: Option<String>,
    /// Set if `container_histories` include those of the Flagger primary that serves this workload's traffic.
    pub primary: Option<FlaggerPrimary>,
}

/// The serving copy that a Flagger Canary makes of a workload.
#[derive(Clone, Debug)]
pub struct FlaggerPrimary {
    pub name: String,
    pub pods: Vec<LivePod>,
}

impl WorkloadHistory {
    /// Returns the live pods that `container_histories` may belong to.
    pub fn get_pods(&self) -> impl Iterator<Item = &LivePod> + Clone {
        self.workload.pods.iter().chain(self.primary.iter().flat_map(|primary| &primary.pods))
    }

    pub fn get_container_histories<'a>(
        &'a self,
        container: &str,
    ) -> impl Iterator<Item = &'a ContainerHistory> {
        self.container_histories.iter().filter(move |history| history.container == container)
    }

    /// Returns the per-step maximum of the usage of `container` over all pods.
    pub fn merge_usage(&self, container: &str, resource: Resource) -> Series {
        Series::merge_all(
            self.get_container_histories(container).map(|history| &history.metrics.usage[resource]),
        )
    }

    pub fn get_step_range(&self) -> Option<Range<Step>> {
        compute_bounding_range(
            self.container_histories.iter().filter_map(|history| history.metrics.get_step_range()),
        )
    }

    /// The first step of each run that has usage and began before `end`, newest first.
    pub fn find_run_starts(&self, end: Step) -> Vec<Step> {
        let mut starts = std::collections::BTreeMap::new();
        for history in &self.container_histories {
            if let Some(range) = history.metrics.get_step_range().filter(|range| range.start < end) {
                starts
                    .entry(history.get_run_name())
                    .and_modify(|start| *start = range.start.min(*start))
                    .or_insert(range.start);
            }
        }
        let mut starts: Vec<Step> = starts.into_values().collect();
        starts.sort_unstable_by(|a, b| b.cmp(a));
        starts
    }

    pub fn has_extended_window(&self) -> bool {
        self.workload.id.kind == Kind::CronJob
    }

    /// Drops data outside `window`, except earlier OOM kills, peaks and starts, and a CronJob's last
    /// `MIN_BATCH_RUNS` runs.
    pub fn trim_to_window(&mut self, window: Window, at: Instant) {
        let mut steps = window.get_step_range();
        if self.has_extended_window() {
            steps.start =
                self.find_run_starts(steps.end).into_iter().take(MIN_BATCH_RUNS).fold(steps.start, Step::min);
        }
        add_peaks(&mut self.older_peaks, &self.container_histories, window, Step::MIN..steps.start);
        for ContainerHistory { metrics, .. } in &mut self.container_histories {
            if metrics
                .get_step_range()
                .is_some_and(|range| range.start < steps.start || range.end > steps.end)
            {
                metrics.usage =
                    PerResource::from_fn(|resource| metrics.usage[resource].slice_steps(steps.clone()));
            }
            metrics.oom_kills.retain(|kill| kill.at <= at);
            metrics.starts.retain(|start| start.at <= window.end);
            metrics.high_water_marks.retain(|mark| mark.at > window.get_step_start(steps.start));
            metrics.evicted_at = metrics.evicted_at.filter(|evicted_at| *evicted_at <= at);
            metrics.intervals.retain(|interval| {
                interval.end > window.get_step_start(steps.start) && interval.end <= window.end
            });
        }
        self.container_histories.retain(|ContainerHistory { container, metrics, .. }| {
            let has_dropped_samples =
                metrics.dropped_samples.cpu.count + metrics.dropped_samples.memory.count > 0;
            container.is_empty()
                || metrics.get_step_range().is_some()
                || !metrics.oom_kills.is_empty()
                || has_dropped_samples
        });
    }
}

impl Snapshot {
    /// Creates an unfiltered, non-simulated snapshot.
    pub fn new(
        at: Instant,
        window: Window,
        workloads: Vec<WorkloadHistory>,
        constraints: Constraints,
    ) -> Self {
        Self {
            at,
            window,
            workloads,
            constraints,
            is_simulated: false,
            cluster: None,
            loaded_at: None,
            is_partial: false,
            is_filtered: false,
            is_backdated: false,
            has_guard_inputs: true,
            memory_settings: Vec::new(),
            deployment_state: DeploymentState::default(),
        }
    }

    pub fn get_origin(&self) -> DataOrigin {
        DataOrigin {
            is_simulated: self.is_simulated,
            cluster: self.cluster.as_ref().map(|cluster| cluster.name.clone()),
            age: self.loaded_at.map(|now| Period((now - self.window.end).max(0))),
        }
    }

    /// Restricts the stored history to a window of `length` that ends at `at`.
    pub fn restrict_window(&mut self, at: Instant, length: Period) {
        let requested = Window::from_end(at.min(self.at), length, Period(self.window.step));
        self.window =
            Window { start: requested.start.max(self.window.start).min(requested.end), ..requested };
        self.at = at;
        for workload_history in &mut self.workloads {
            workload_history.trim_to_window(self.window, at);
        }
    }
}
