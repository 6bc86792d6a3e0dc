//! With `--at`, past usage is compared with the requests and limits of that time, not with the current
//! values.

use crate::k8s::resource::{RequestAndLimit, Resource};
use crate::k8s::rules::pod::apply_defaults;
use crate::k8s::time::{Instant, Window};
use crate::sizing::usage::history::{ContainerHistory, Snapshot, WorkloadHistory};

/// Replaces each container's values by those that kube-state-metrics recorded at `at`, where there are any.
/// Returns the number of containers whose values differ from the current values.
pub fn restore_past_values(snapshot: &mut Snapshot, at: Instant) -> usize {
    let mut restored_count = 0;
    for WorkloadHistory { workload, container_histories: histories, .. } in &mut snapshot.workloads {
        let limit_ranges = snapshot.constraints.get_limit_ranges(&workload.id.namespace);
        for container in &mut workload.template.containers {
            let Some(history) = find_latest_history(histories, &container.name, snapshot.window, at) else {
                continue;
            };
            let (declared_resources, effective_resources) =
                (container.resources, apply_defaults(container.resources, &limit_ranges));
            for resource in Resource::ALL {
                if let Some(values) = find_recorded_values(history, resource, at)
                    .filter(|values| *values != effective_resources[resource])
                {
                    container.resources[resource] = values;
                }
            }
            restored_count += usize::from(container.resources != declared_resources);
        }
    }
    restored_count
}

/// Returns the history of `container` that ends last before `at`. Ties go to the latest start.
fn find_latest_history<'a>(
    histories: &'a [ContainerHistory],
    container: &str,
    window: Window,
    at: Instant,
) -> Option<&'a ContainerHistory> {
    let end_step = at.min(window.end) / window.step;
    let step_ranges = histories
        .iter()
        .filter(|history| history.container == container)
        .filter_map(|history| Some((history, history.metrics.get_step_range()?)));
    let started_ranges = step_ranges.filter(|(_, range)| range.start < end_step);
    started_ranges.max_by_key(|(_, range)| (range.end.min(end_step), range.start)).map(|(history, _)| history)
}

/// Returns the values of the last interval that ends by `at`, or else the first after it. A pod with a limit
/// also has a request, so intervals without a request are incomplete and skipped.
fn find_recorded_values(
    history: &ContainerHistory,
    resource: Resource,
    at: Instant,
) -> Option<RequestAndLimit> {
    let intervals =
        history.metrics.intervals.iter().filter(|interval| interval.resources[resource].request.is_some());
    intervals
        .min_by_key(|interval| (interval.end > at, interval.end.abs_diff(at)))
        .map(|interval| interval.resources[resource])
}
