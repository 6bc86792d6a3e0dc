//! The metrics of one container in one pod.

use std::ops::Range;

use super::series::Series;
use crate::k8s::resource::{Amount, PerResource, Resources};
use crate::k8s::time::{Instant, MINUTE, Step, Window};

/// The history of one container in one pod. If `container` is empty, the metrics are pod-level.
#[derive(Clone, Debug, Default)]
pub struct ContainerHistory {
    pub container: String,
    pub pod: String,
    /// The ReplicaSet or Job between the pod and its workload.
    pub parent: Option<String>,
    pub matched_by_name: bool,
    pub metrics: ContainerMetrics,
}

/// The metrics of one container or one pod.
#[derive(Clone, Debug, Default)]
pub struct ContainerMetrics {
    /// Mean cores and the highest working set of each step.
    pub usage: PerResource<Series>,
    /// Sorted by time.
    pub oom_kills: Vec<OomKill>,
    /// Sorted by time.
    pub intervals: Vec<ResourceInterval>,
    /// Recent resident memory in bytes. The rest of the working set is page cache.
    pub rss: Option<f64>,
    pub exports_jvm_metrics: bool,
    /// Sorted by time.
    pub starts: Vec<ContainerStart>,
    /// One for each run of the container, in no particular order.
    pub high_water_marks: Vec<HighWaterMark>,
    pub cpu_pressure: CpuPressure,
    /// Pod-level: the time at which kube-state-metrics reported the eviction.
    pub evicted_at: Option<Instant>,
    /// Pod-level: the steps in which the pod was running. Fetched only for a workload whose usage has a gap.
    pub running: Series,
    /// The samples that were removed from `usage` as invalid.
    pub dropped_samples: PerResource<DroppedSamples>,
}

/// The beginning of one run of a container.
#[derive(Clone, Debug, Default)]
pub struct ContainerStart {
    /// The time of the run's first sample.
    pub at: Instant,
    /// The first samples of the run's CPU counter, downsampled.
    pub cpu_samples: Vec<StartupSample>,
}

/// One sample of a container's CPU counter, shortly after its start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StartupSample {
    /// Seconds since the run's first sample.
    pub elapsed_seconds: f32,
    /// CPU time since the container started.
    pub cpu_seconds: f32,
}

/// The peak memory that the kernel charged to one run of a container, including page cache.
#[derive(Clone, Copy, Debug)]
pub struct HighWaterMark {
    /// The end of the run, or of the window.
    pub at: Instant,
    pub bytes: f64,
}

/// The time that a container waited for a CPU, and the time observed.
#[derive(Clone, Copy, Debug, Default)]
pub struct CpuPressure {
    pub waiting_seconds: f64,
    pub observed_seconds: f64,
}

impl std::ops::AddAssign for CpuPressure {
    fn add_assign(&mut self, other: Self) {
        self.waiting_seconds += other.waiting_seconds;
        self.observed_seconds += other.observed_seconds;
    }
}

/// The invalid samples of one series.
#[derive(Clone, Copy, Debug, Default)]
pub struct DroppedSamples {
    pub count: usize,
    /// Cores or bytes; 0 for an all-zero series.
    pub highest_value: f64,
}

/// An OOM kill of a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OomKill {
    pub at: Instant,
    /// The memory limit at the time of the kill, if known.
    pub limit: Option<Amount>,
}

/// The requests, limits and CFS throttling of a container in one interval of at most a day.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ResourceInterval {
    pub start: Instant,
    pub end: Instant,
    /// Only the values that were fetched. The CPU request is fetched only with `--at`.
    pub resources: Resources,
    pub cfs_periods: f64,
    pub throttled_periods: f64,
}

impl ContainerMetrics {
    pub fn merge(&mut self, other: Self) {
        self.usage.cpu.merge_max(&other.usage.cpu);
        self.usage.memory.merge_max(&other.usage.memory);
        self.oom_kills.extend(other.oom_kills);
        self.oom_kills.sort_by_key(|kill| kill.at);
        self.intervals.extend(other.intervals);
        self.intervals.sort_by_key(|interval| {
            (interval.end, interval.start, interval.resources.memory.limit, interval.resources.memory.request)
        });
        self.rss = self.rss.or(other.rss);
        self.exports_jvm_metrics |= other.exports_jvm_metrics;
        self.add_starts(other.starts);
        self.high_water_marks.extend(other.high_water_marks);
        self.cpu_pressure += other.cpu_pressure;
        self.evicted_at = self.evicted_at.max(other.evicted_at);
        self.running.merge_max(&other.running);
    }

    /// Adds `starts`. Starts less than a minute apart are deduplicated: two scrape jobs report the same
    /// start.
    pub fn add_starts(&mut self, starts: Vec<ContainerStart>) {
        self.starts.extend(starts);
        self.starts.sort_by_key(|start| (start.at, start.cpu_samples.len()));
        self.starts.dedup_by(|later, earlier| later.at - earlier.at < MINUTE);
    }

    /// The time ranges in which the container ran without a restart or a gap in its samples.
    pub fn find_runs(&self, window: Window) -> Vec<Range<Instant>> {
        let (range, mut runs) = (self.usage.memory.get_step_range(), Vec::new());
        let mut first_step = range.start;
        for gap in
            self.usage.memory.find_gaps(window).into_iter().chain(std::iter::once(range.end..range.end))
        {
            let Window { mut start, end, .. } = window.get_subwindow(first_step..gap.start);
            // A start within the first step begins the first run and is not a restart.
            let restarts = start + window.step..end;
            for restart in self.starts.iter().map(|start| start.at).filter(|at| restarts.contains(at)) {
                runs.push(start..restart);
                start = restart;
            }
            runs.push(start..end);
            first_step = gap.end;
        }
        runs.retain(|run| !run.is_empty());
        runs
    }

    /// Returns the range from the first step with CPU or memory usage to the last.
    pub fn get_step_range(&self) -> Option<Range<Step>> {
        compute_bounding_range([self.usage.cpu.get_step_range(), self.usage.memory.get_step_range()])
    }
}

/// Returns the smallest range that contains all non-empty `ranges`.
pub fn compute_bounding_range(ranges: impl IntoIterator<Item = Range<Step>>) -> Option<Range<Step>> {
    ranges.into_iter().filter(|range| !range.is_empty()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

impl ContainerHistory {
    /// Returns the parent's name, or else the pod's: all pods of one Job form one run of its CronJob.
    pub fn get_run_name(&self) -> &str {
        self.parent.as_deref().unwrap_or(&self.pod)
    }
}
