//! Usage peaks: the highest hourly CPU mean and the highest working set.

use std::ops::Range;

use super::container_history::ContainerHistory;
use crate::k8s::resource::Resource;
use crate::k8s::time::{HOUR, Instant, Step, Window};

/// One container's peak usage of one resource.
#[derive(Clone, Debug)]
pub struct UsagePeak {
    pub container: String,
    pub resource: Resource,
    /// Cores, as the mean over an hour, or bytes.
    pub value: f64,
    /// The end of the hour or the step.
    pub at: Instant,
}

/// Returns the peak of `resource` in `history` within `steps`.
pub fn find_peak(
    history: &ContainerHistory,
    resource: Resource,
    window: Window,
    steps: Range<Step>,
) -> Option<UsagePeak> {
    let series = &history.metrics.usage[resource];
    let step_count = if resource == Resource::Cpu { window.count_steps_in(HOUR) } else { 1 };
    // A step that contains a start has the mean over a few seconds of startup, not over the step.
    let start_steps: Vec<Step> = match resource {
        Resource::Cpu => {
            history.metrics.starts.iter().map(|start| window.get_step_at(start.at as f64)).collect()
        }
        Resource::Memory => Vec::new(),
    };
    let get_value = |step: Step| match series.get(step) {
        Some(value) if step >= steps.start && start_steps.binary_search(&step).is_err() => f64::from(value),
        _ => 0.0,
    };
    let (range, mut sum) = (series.get_step_range(), 0.0);
    let rolling_sums = (range.start.max(steps.start)..range.end.min(steps.end)).map(|step| {
        sum = sum - get_value(step - step_count) + get_value(step);
        (sum, step)
    });
    let (sum, step) = rolling_sums.max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(UsagePeak {
        container: history.container.clone(),
        resource,
        value: sum / step_count as f64,
        at: window.get_step_end(step),
    })
}

/// Adds the peaks of `histories` within `steps` to `peaks`, and keeps the highest per container and resource.
pub fn add_peaks(
    peaks: &mut Vec<UsagePeak>,
    histories: &[ContainerHistory],
    window: Window,
    steps: Range<Step>,
) {
    for history in histories {
        peaks.extend(
            Resource::ALL
                .into_iter()
                .filter_map(|resource| find_peak(history, resource, window, steps.clone())),
        );
    }
    peaks.sort_by(|a, b| {
        (&a.container, a.resource).cmp(&(&b.container, b.resource)).then(b.value.total_cmp(&a.value))
    });
    peaks.dedup_by(|a, b| a.container == b.container && a.resource == b.resource);
}
