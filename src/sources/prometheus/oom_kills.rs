//! Reads OOM kills, each with the memory limit at the time of the kill.

use std::collections::{BTreeSet, HashMap};

use super::client::Prometheus;
use super::error::Result;
use super::error_classification::ErrorKind;
use super::owners;
use super::promql::split_into_batches;
use super::scope::Scope;
use super::task_output::TaskOutput;
use crate::k8s::resource::Resource;
use crate::k8s::time::{DAY, MINUTE, Period, Step, Window};
use crate::sizing::usage::container_metrics::{ContainerName, PodName};
use crate::sizing::usage::history::OomKill;
use crate::sizing::usage::series::Series;

const MAX_PODS_PER_QUERY: usize = 40;
/// The lookback for OOM kills and for the runs of an infrequent CronJob.
pub const LOOKBACK_SECONDS: i64 = 90 * DAY;
const TIMELINE_STEP: Period = Period(5 * MINUTE);

/// The kube-state-metrics values of one container, by step.
#[derive(Default)]
struct Timeline {
    /// 1 while the last termination reason is `OOMKilled`, that is, until a termination with another reason.
    oom_killed: Series,
    restarts: Series,
    memory_limit: Series,
}

type Timelines = HashMap<ContainerName, Timeline>;

/// Queries both reason metrics, because a container that never restarts has no last termination. Older
/// kube-state-metrics versions export 0 for containers that were not OOM-killed.
fn build_oom_killed_query(scope: &Scope, seconds: i64) -> String {
    let build_reason_query = |suffix| {
        scope.build_container_state_query(suffix, Some(("reason", "OOMKilled")), |gauge| {
            format!("max_over_time({gauge}[{seconds}s]) > 0")
        })
    };
    format!(
        "max by ({}) ({} or {})",
        scope.kube_state.format_grouping_labels(),
        build_reason_query("status_last_terminated_reason"),
        build_reason_query("status_terminated_reason")
    )
}

/// Also reads before `window`, as far as the server allows, because an OOM kill shows demand that usage
/// samples do not. No query spans more than `max_range_seconds`.
pub async fn read_oom_kills(
    prometheus: &Prometheus,
    scope: &Scope,
    window: Window,
    max_range_seconds: i64,
    pool_by: Option<&str>,
) -> Result<TaskOutput> {
    let (lookback_window, mut timelines) = (
        Window::from_end(window.end, window.get_duration().max(Period(LOOKBACK_SECONDS)), TIMELINE_STEP),
        Timelines::new(),
    );
    for slice in lookback_window.split_into_slices(lookback_window.count_steps_in(max_range_seconds)) {
        match add_slice(prometheus, scope, slice, &mut timelines).await {
            Err(error) if error.get_kind() == ErrorKind::Unsupported && slice.end <= window.start => break,
            result => result?,
        }
    }
    let (mut output, mut earlier_pods, mut earliest_time) =
        (TaskOutput::default(), BTreeSet::new(), window.start);
    for (container, timeline) in &timelines {
        let kills = timeline.find_oom_kills(lookback_window);
        if let Some(first) = kills.first().filter(|first| first.at <= window.start) {
            earlier_pods.insert(&container.pod);
            earliest_time = earliest_time.min(first.at - TIMELINE_STEP.0);
        }
        output.container_metrics.entry(container.clone()).or_default().oom_kills = kills;
    }
    let earlier_pods: Vec<&PodName> = earlier_pods.into_iter().collect();
    let earlier_window =
        Window::from_end(window.start, Period(window.start - earliest_time), Period(window.step));
    for batch in split_into_batches(&earlier_pods, usize::MAX, |pod| (&pod.name, 0)) {
        for slice in earlier_window.split_into_slices(earlier_window.count_steps_in(max_range_seconds)) {
            output.owner_links.extend(
                owners::read_owner_links(prometheus, &scope.restrict_to_pods(batch), slice, pool_by).await?,
            );
        }
    }
    Ok(output)
}

/// Adds `slice` to the timelines of the containers that were OOM-killed in it.
async fn add_slice(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
    timelines: &mut Timelines,
) -> Result<()> {
    let killed_containers = prometheus
        .query_by_container(
            &build_oom_killed_query(scope, slice.get_duration().0),
            &scope.kube_state,
            slice.end,
        )
        .await?;
    let pods: Vec<&PodName> = killed_containers
        .iter()
        .map(|(container, _)| &container.pod)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    for batch in split_into_batches(&pods, MAX_PODS_PER_QUERY, |pod| (&pod.name, 1)) {
        let scope = Scope { pod_suffix_chars: scope.pod_suffix_chars, ..scope.restrict_to_pods(batch) };
        let build_step_query = |aggregation: &str, suffix, label| {
            let values = scope.build_container_state_query(suffix, label, |gauge| {
                format!("{aggregation}_over_time({gauge}[{}s])", slice.step)
            });
            format!("{aggregation} by ({}) ({values})", scope.kube_state.format_grouping_labels())
        };
        type SeriesAccessor = fn(&mut Timeline) -> &mut Series;
        let queries: [(String, SeriesAccessor); 3] = [
            (build_step_query("max", "status_restarts_total", None), |timeline| &mut timeline.restarts),
            (build_step_query("min", "resource_limits", Some(("resource", "memory"))), |timeline| {
                &mut timeline.memory_limit
            }),
            (build_oom_killed_query(&scope, slice.step), |timeline| &mut timeline.oom_killed),
        ];
        for (query, get_series) in queries {
            for series in prometheus.query_range(&query, slice).await? {
                if let Some(container) = series.get_container_name(&scope.kube_state) {
                    get_series(timelines.entry(container).or_default())
                        .merge_max(&series.to_step_series(slice));
                }
            }
        }
    }
    Ok(())
}

impl Timeline {
    /// Counts each restart while `oom_killed` is 1 as an OOM kill. Such an interval without a restart counts
    /// as one.
    fn find_oom_kills(&self, window: Window) -> Vec<OomKill> {
        let steps: Vec<Step> = self.oom_killed.iter_points().map(|(step, _)| step).collect();
        let mut kills = Vec::new();
        // While kube-state-metrics is down the gauge is missing, which does not end the interval.
        for interval in
            steps.chunk_by(|step, next| self.restarts.iter_points_in(step + 1..*next).next().is_none())
        {
            let last_step = interval[interval.len() - 1];
            // If the pod still exists, the restart that resets the gauge had another termination reason.
            let pod_still_exists = self.restarts.get(last_step + 1).is_some();
            let candidate_steps = interval.iter().filter(|&&step| step < last_step || !pod_still_exists);
            let mut kill_steps: Vec<Step> = candidate_steps
                .flat_map(|&step| std::iter::repeat_n(step, self.count_restarts(step)))
                .collect();
            if kill_steps.is_empty() {
                kill_steps.push(interval[0]);
            }
            kills.extend(kill_steps.into_iter().map(|step| {
                OomKill {
                    at: window.get_step_end(step),
                    limit: self
                        .memory_limit
                        .get(step)
                        .or(self.memory_limit.get(step - 1))
                        .map(|bytes| Resource::Memory.to_amount(bytes.into())),
                }
            }));
        }
        kills
    }

    fn count_restarts(&self, step: Step) -> usize {
        /// The kubelet's restart backoff makes a larger increase a data error.
        const MAX_RESTARTS_PER_STEP: f32 = 30.0;
        let previous_count = (self.restarts.get_step_range().start..step)
            .rev()
            .find_map(|earlier_step| self.restarts.get(earlier_step));
        match (previous_count, self.restarts.get(step)) {
            // A lower count belongs to a new pod of the same name.
            (Some(previous_count), Some(current_count)) => {
                (if current_count >= previous_count { current_count - previous_count } else { current_count })
                    .min(MAX_RESTARTS_PER_STEP) as usize
            }
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_kills(oom_killed: &str, restarts: &str) -> Vec<(i64, Option<u64>)> {
        let parse_series = |text: &str| {
            (0..)
                .zip(text.chars())
                .filter_map(|(step, digit)| Some((step, f64::from(digit.to_digit(10)?))))
                .collect()
        };
        let timeline = Timeline {
            oom_killed: parse_series(oom_killed),
            restarts: parse_series(restarts),
            memory_limit: parse_series("55557777"),
        };
        let kills = timeline.find_oom_kills(Window { start: 0, end: 8, step: 1 });
        kills.iter().map(|kill| (kill.at - 1, kill.limit.map(|limit| limit.0))).collect()
    }

    #[test]
    fn find_oom_kills_counts_each_restart_with_limit_at_kill_time() {
        assert_eq!(find_kills(" 1111111", "01111333"), [(1, Some(5)), (5, Some(7)), (5, Some(7))]);
    }

    #[test]
    fn find_oom_kills_ignores_metric_gap_unless_restart_count_increases() {
        assert_eq!(find_kills(" 11 11 1", "011 11 1"), [(1, Some(5))]);
        assert_eq!(find_kills(" 11  111", "011  222"), [(1, Some(5)), (5, Some(7))]);
    }

    #[test]
    fn find_oom_kills_ignores_restart_with_other_reason() {
        assert_eq!(find_kills(" 111    ", "01122333"), [(1, Some(5))]);
    }

    #[test]
    fn find_oom_kills_counts_once_with_late_or_missing_restart() {
        assert_eq!(find_kills(" 1111111", "00111111").len(), 1);
        assert_eq!(find_kills("  11    ", "0000    ").len(), 1);
    }
}
