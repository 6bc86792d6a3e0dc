//! Reads CFS throttling with the CPU limit at that time, and past requests and limits.

use std::collections::HashMap;

use super::client::Prometheus;
use super::error::Result;
use super::promql::{CFS_PERIODS_METRIC, THROTTLED_PERIODS_METRIC};
use super::scope::Scope;
use crate::k8s::resource::{Field, Resource};
use crate::k8s::time::{DAY, Instant, Window};
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer};
use crate::sizing::usage::history::ResourceInterval;

/// Resource intervals, keyed by container and end time.
#[derive(Default)]
pub struct ResourceIntervals(HashMap<(ContainerName, Instant), ResourceInterval>);

impl ResourceIntervals {
    pub fn get_or_insert(
        &mut self,
        container: &ContainerName,
        Window { start, end, .. }: Window,
    ) -> &mut ResourceInterval {
        self.0.entry((container.clone(), end)).or_insert(ResourceInterval {
            start,
            end,
            ..ResourceInterval::default()
        })
    }

    pub fn merge_into(self, container_metrics: &mut MetricsByContainer) {
        for ((container, _), interval) in self.0 {
            container_metrics.entry(container).or_default().intervals.push(interval);
        }
    }
}

pub async fn read_throttling(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
) -> Result<ResourceIntervals> {
    let (range, mut intervals) = (format!("[{}s]", slice.get_duration().0), ResourceIntervals::default());
    let query_increase = async |metric| {
        let query = format!(
            "sum by ({}) (increase({}{range}))",
            scope.cadvisor.format_grouping_labels(),
            scope.build_cadvisor_selector(metric)
        );
        prometheus.query_by_container(&query, &scope.cadvisor, slice.end).await
    };
    for (container, periods) in query_increase(CFS_PERIODS_METRIC).await? {
        intervals.get_or_insert(&container, slice).cfs_periods = periods;
    }
    if intervals.0.is_empty() {
        return Ok(intervals);
    }
    for (container, periods) in query_increase(THROTTLED_PERIODS_METRIC).await? {
        intervals.get_or_insert(&container, slice).throttled_periods = periods;
    }
    // Uses the minimum, so that throttling under an old limit is not attributed to a later, higher limit.
    let limits = scope.build_container_state_query("resource_limits", Some(("resource", "cpu")), |limits| {
        format!("min_over_time({limits}{range})")
    });
    let query = format!("min by ({}) ({limits})", scope.kube_state.format_grouping_labels());
    for (container, cores) in prometheus.query_by_container(&query, &scope.kube_state, slice.end).await? {
        intervals.get_or_insert(&container, slice).resources.cpu.limit = Some(Resource::Cpu.to_amount(cores));
    }
    Ok(intervals)
}

/// Reads past requests and limits of `resource`. One sample per day suffices, because they matter only for
/// pods that run for days.
pub async fn read_resource_settings(
    prometheus: &Prometheus,
    scope: &Scope,
    window: Window,
    resource: Resource,
) -> Result<ResourceIntervals> {
    let day_count = (window.get_duration().0 + DAY - 1) / DAY;
    let (daily_window, mut intervals) = (
        Window { start: window.end - day_count * DAY, end: window.end, step: DAY },
        ResourceIntervals::default(),
    );
    for field in Field::ALL {
        let values = scope.build_container_state_query(
            &format!("resource_{field}s"),
            Some(("resource", resource.as_key())),
            |gauge| gauge.to_string(),
        );
        for series in prometheus
            .query_range(
                &format!("min by ({}) ({values})", scope.kube_state.format_grouping_labels()),
                daily_window,
            )
            .await?
        {
            for (container, (time, units)) in series
                .get_container_name(&scope.kube_state)
                .iter()
                .flat_map(|name| series.iter_samples().map(move |sample| (name, sample)))
            {
                let day = Window { start: time as Instant - DAY, end: time as Instant, step: DAY };
                intervals.get_or_insert(container, day).resources[resource][field] =
                    Some(resource.to_amount(units));
            }
        }
    }
    Ok(intervals)
}
