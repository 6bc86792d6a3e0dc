//! Fetch tasks, and how a task is split when the server rejects it.

use super::error_classification::ErrorKind;
use super::probe::MAX_LOOKUP_SECONDS;
use super::scope::Scope;
use crate::k8s::resource::Resource;
use crate::k8s::time::{DAY, HOUR, Window};

/// About 4 MB of JSON.
const MAX_POINTS_PER_RESPONSE: i64 = 150_000;
/// About 100 MB of chunks, at a scrape every 30 s.
const MAX_CONTAINER_DAYS_PER_STREAM: i64 = 2800;
/// At or below this step count, padding dominates a request, so a task is split by scope first.
const MIN_STEPS_FOR_TIME_SPLIT: i64 = 24;

/// The API that samples are fetched with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FetchMethod {
    /// Remote read, with a fallback to queries if remote read fails or the bandwidth is low.
    #[default]
    Auto,
    Query,
    Stream,
}

/// The part of the history that a fetch covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FetchPhase {
    Window,
    /// Before the window: the runs of a CronJob that has too few runs in the window.
    EarlierRuns,
    /// Before the window: only CPU and memory, in coarse steps.
    OlderPeaks,
}

/// The kind of data that a task reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FetchJob {
    Owners,
    OomKills,
    Runtimes,
    /// Past requests and limits.
    ResourceSettings(Resource),
    RunEnds,
    RunningPods,
    QueryUsage,
    StreamUsage,
}

/// One job over one scope and one time slice.
#[derive(Clone)]
pub struct FetchTask {
    pub job: FetchJob,
    pub scope: Scope,
    /// The estimated number of containers in `scope`.
    pub estimated_container_count: f64,
    /// For `OomKills`, only the length is used, as the maximum range of one query: one task must read a
    /// container's entire timeline.
    pub slice: Window,
    /// The number of splits that produced this task.
    pub split_depth: u8,
    /// The number of those splits that were caused by a timeout or a truncated response.
    pub transient_retry_count: u8,
}

impl FetchTask {
    /// Returns the tasks that run `job` over `window`.
    pub fn plan_tasks(
        job: FetchJob,
        scope: &Scope,
        estimated_container_count: f64,
        window: Window,
    ) -> Vec<Self> {
        let (steps_per_day, container_count) =
            (window.count_steps_in(DAY), (estimated_container_count as i64).max(1));
        let steps_per_slice = match job {
            FetchJob::RunEnds => 4 * steps_per_day,
            FetchJob::QueryUsage | FetchJob::RunningPods => {
                (MAX_POINTS_PER_RESPONSE / container_count).clamp(window.count_steps_in(HOUR), steps_per_day)
            }
            // Uses whole days, so that throttling is aggregated over the same days as with queries.
            FetchJob::StreamUsage if container_count <= MAX_CONTAINER_DAYS_PER_STREAM => {
                (MAX_CONTAINER_DAYS_PER_STREAM / container_count).min(MAX_LOOKUP_SECONDS / DAY)
                    * steps_per_day
            }
            FetchJob::StreamUsage => (MAX_CONTAINER_DAYS_PER_STREAM * steps_per_day / container_count)
                .max(window.count_steps_in(HOUR)),
            _ => window.count_steps_in(MAX_LOOKUP_SECONDS),
        };
        let build_task = |slice| Self {
            job,
            scope: scope.clone(),
            estimated_container_count,
            slice,
            split_depth: 0,
            transient_retry_count: 0,
        };
        match job {
            FetchJob::OomKills => {
                vec![build_task(Window { start: window.end - MAX_LOOKUP_SECONDS, ..window })]
            }
            FetchJob::Runtimes => vec![build_task(Window { start: window.end - window.step, ..window })],
            _ => window.split_into_slices(steps_per_slice).map(build_task).collect(),
        }
    }

    pub fn estimate_size(&self) -> f64 {
        self.estimated_container_count * self.slice.get_duration().0 as f64
    }

    /// Splits the task by scope, by time or both, depending on `kind`. Empty if it cannot be split.
    pub fn split_task(&self, kind: ErrorKind) -> Vec<Self> {
        let step_count = self.slice.get_duration().0 / self.slice.step;
        let child = Self {
            split_depth: self.split_depth + 1,
            transient_retry_count: self.transient_retry_count + u8::from(kind == ErrorKind::Transient),
            ..self.clone()
        };
        let split_by_time = |task: &Self| {
            let halves = task
                .slice
                .split_into_slices((step_count + 1) / 2)
                .take(if task.job == FetchJob::OomKills { 1 } else { 2 });
            (step_count > 1).then(|| halves.map(|slice| Self { slice, ..task.clone() }).collect::<Vec<_>>())
        };
        let split_by_scope = |task: &Self| {
            Some(
                task.scope
                    .split_scope()?
                    .map(|scope| Self {
                        scope,
                        estimated_container_count: task.estimated_container_count / 2.0,
                        ..task.clone()
                    })
                    .to_vec(),
            )
        };
        let subtasks = match kind {
            // Splits by both scope and time, so that no query is resent unchanged.
            ErrorKind::Transient => split_by_scope(&child).map(|halves| {
                halves.into_iter().flat_map(|half| split_by_time(&half).unwrap_or(vec![half])).collect()
            }),
            ErrorKind::TooManySamples if step_count > MIN_STEPS_FOR_TIME_SPLIT => None,
            _ => split_by_scope(&child),
        };
        subtasks.or_else(|| split_by_time(&child)).unwrap_or_default()
    }
}
