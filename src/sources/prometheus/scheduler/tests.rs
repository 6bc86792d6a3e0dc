//! Tests the scheduler against an in-memory backend.

use std::cell::RefCell;

use futures_util::FutureExt;

use super::*;
use crate::k8s::time::{DAY, HOUR, Window};
use crate::sizing::usage::container_metrics::{ContainerName, PodName};
use crate::sources::prometheus::error::FailureCause;
use crate::sources::prometheus::scope::Scope;
use crate::sources::reporter::HiddenProgress;

const WINDOW: Window = Window { start: 0, end: 4 * DAY, step: HOUR };
/// One name for each half of the pod name suffix alphabet.
const POD_NAMES: [&str; 2] = ["web-b", "web-0"];

/// Returns one memory value for each pod and step of a task, unless `select_failure` returns an error kind.
struct MemoryBackend<F> {
    /// Receives the task and the number of earlier tasks.
    select_failure: F,
    received_tasks: RefCell<Vec<FetchTask>>,
}

impl<F: Fn(&FetchTask, usize) -> Option<ErrorKind>> FetchBackend for MemoryBackend<F> {
    async fn execute_task(&self, task: &FetchTask) -> Result<TaskOutput> {
        let failure = (self.select_failure)(task, self.received_tasks.borrow().len());
        self.received_tasks.borrow_mut().push(task.clone());
        if let Some(kind) = failure {
            let cause = FailureCause::QueryFailed { message: format!("{kind:?}"), kind };
            return Err(PrometheusError::new("memory", cause));
        }
        let mut output = TaskOutput::default();
        for namespace in &task.scope.namespaces {
            let pods = POD_NAMES.map(|name| PodName { namespace: namespace.clone(), name: name.to_owned() });
            for pod in pods.into_iter().filter(|pod| task.scope.contains_pod(pod)) {
                let series = task.slice.get_step_range().map(|step| (step, 1.0)).collect();
                output.add_memory(
                    ContainerName { pod, name: "app".to_owned() },
                    &Default::default(),
                    &series,
                );
            }
        }
        Ok(output)
    }

    fn check_single_cluster(&self, _: &ClusterLabelValues) -> Result<()> {
        Ok(())
    }
}

/// Plans `job` for each batch of namespaces, and runs one task at a time. Returns the state and the tasks
/// that the backend received.
fn run_scheduler(
    method: FetchMethod,
    job: FetchJob,
    batches: &[&[&str]],
    select_failure: impl Fn(&FetchTask, usize) -> Option<ErrorKind>,
) -> (FetchState, Vec<FetchTask>) {
    let plan_batch = |namespaces: &&[&str]| {
        let namespaces = namespaces.iter().map(|name| (*name).to_owned()).collect();
        FetchTask::plan_tasks(job, &Scope { namespaces, ..Scope::default() }, 4.0, WINDOW)
    };
    let backend = MemoryBackend { select_failure, received_tasks: RefCell::default() };
    let (scheduler, mut state) =
        (Scheduler { method, concurrency: 1, progress: &HiddenProgress }, FetchState::default());
    let queue = batches.iter().flat_map(plan_batch).collect();
    scheduler.run_tasks(&backend, queue, &mut state).now_or_never().unwrap().unwrap();
    (state, backend.received_tasks.into_inner())
}

fn run_queries(
    batches: &[&[&str]],
    select_failure: impl Fn(&FetchTask, usize) -> Option<ErrorKind>,
) -> (FetchState, Vec<FetchTask>) {
    run_scheduler(FetchMethod::Query, FetchJob::QueryUsage, batches, select_failure)
}

/// Asserts that no namespace failed, and that every pod has a value in every step.
#[track_caller]
fn assert_complete(state: &FetchState, namespace_count: usize) {
    assert!(state.failures.is_empty(), "{:?}", state.failures);
    let value_counts: Vec<_> =
        state.container_metrics.values().map(|metrics| metrics.usage.memory.iter_values().count()).collect();
    assert_eq!(value_counts, vec![WINDOW.get_step_range().count(); namespace_count * POD_NAMES.len()]);
}

#[test]
fn too_many_series_splits_by_namespace_then_by_pod_name() {
    let (state, tasks) = run_queries(&[&["a", "b"]], |task, _| {
        task.scope.pod_suffix_chars.is_none().then_some(ErrorKind::TooManySeries)
    });
    assert_complete(&state, 2);
    assert!(tasks.iter().all(|task| task.slice.get_duration().0 == DAY));
    // After the first two rejections, the remaining tasks are split before they are sent.
    assert_eq!(tasks.iter().filter(|task| task.scope.pod_suffix_chars.is_none()).count(), 2);
}

#[test]
fn too_many_samples_splits_long_slice_by_time() {
    let (state, tasks) =
        run_scheduler(FetchMethod::Auto, FetchJob::StreamUsage, &[&["a", "b"]], |task, _| {
            (task.slice.get_duration().0 > DAY).then_some(ErrorKind::TooManySamples)
        });
    assert_complete(&state, 2);
    assert!(state.stream_failure.is_none() && tasks.iter().all(|task| task.scope.namespaces.len() == 2));
    assert_eq!(
        Vec::from_iter(tasks.iter().map(|task| task.slice.get_duration().0 / DAY)),
        [4, 2, 1, 1, 1, 1]
    );
}

#[test]
fn persistent_size_error_fails_namespace_when_task_cannot_be_split() {
    let (state, tasks) = run_queries(&[&["a"]], |_, _| Some(ErrorKind::TooManySamples));
    assert_eq!(state.failures["a"].get_kind(), ErrorKind::TooManySamples);
    assert!(tasks.last().unwrap().split_task(ErrorKind::TooManySamples).is_empty() && tasks.len() < 20);
}

#[test]
fn transient_error_is_retried_with_smaller_tasks() {
    let (state, tasks) = run_queries(&[&["a", "b"]], |_, index| (index == 0).then_some(ErrorKind::Transient));
    assert_complete(&state, 2);
    assert!(tasks[1..5].iter().all(|task| task.estimate_size() == tasks[0].estimate_size() / 4.0));
}

#[test]
fn persistent_transient_error_fails_namespace_after_max_retries() {
    let (state, tasks) = run_queries(&[&["a"]], |_, _| Some(ErrorKind::Transient));
    assert_eq!(state.failures["a"].get_kind(), ErrorKind::Transient);
    assert_eq!(tasks.len(), 1 + usize::from(MAX_TRANSIENT_RETRIES));
}

#[test]
fn permanent_error_fails_only_its_namespace_and_skips_its_remaining_tasks() {
    let is_in_failing_namespace = |task: &FetchTask| task.scope.namespaces == ["a"];
    let (mut state, tasks) =
        run_queries(&[&["a"], &["b"]], |task, _| is_in_failing_namespace(task).then_some(ErrorKind::Other));
    assert_eq!(tasks.iter().filter(|task| is_in_failing_namespace(task)).count(), 1);
    assert!(state.failures.remove("a").is_some());
    assert_complete(&state, 1);
}

#[test]
fn consecutive_failures_fail_queued_namespaces_without_requests() {
    let namespaces = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let (state, tasks) = run_queries(&Vec::from_iter(namespaces.chunks(1)), |_, _| Some(ErrorKind::Other));
    assert_eq!((tasks.len(), state.failures.len()), (MAX_CONSECUTIVE_FAILURES, namespaces.len()));
}

#[test]
fn stream_failure_falls_back_to_queries_only_with_auto_method() {
    let run_with_method = |method| {
        run_scheduler(method, FetchJob::StreamUsage, &[&["a"], &["b"]], |task, _| {
            (task.job == FetchJob::StreamUsage).then_some(ErrorKind::Unsupported)
        })
    };
    let (state, tasks) = run_with_method(FetchMethod::Auto);
    assert_complete(&state, 2);
    assert!(state.stream_failure.is_some() && tasks[1..].iter().all(|task| task.job == FetchJob::QueryUsage));
    assert_eq!(run_with_method(FetchMethod::Stream).0.failures.len(), 2);
}
