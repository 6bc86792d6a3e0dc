//! Reads one time slice with PromQL queries: the working set, CPU usage and throttling of every container in
//! scope.

use super::client::Prometheus;
use super::error::Result;
use super::promql::WORKING_SET_METRIC;
use super::scope::Scope;
use super::task::FetchPhase;
use super::task_output::TaskOutput;
use super::{cpu, resource_intervals};
use crate::k8s::time::{Instant, Window};

/// Reads the usage in `slice`, using no samples after the timestamp `horizon`.
pub async fn query_usage(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
    horizon: Instant,
    phase: FetchPhase,
) -> Result<TaskOutput> {
    let mut output = TaskOutput::default();
    for series in prometheus
        .query_range(
            &format!("max_over_time({}[{}s])", scope.build_cadvisor_selector(WORKING_SET_METRIC), slice.step),
            slice,
        )
        .await?
    {
        if let Some(container) = series.get_container_name(&scope.cadvisor) {
            output.add_memory(container, &series.metric, &series.to_step_series(slice));
        }
    }
    if output.container_metrics.is_empty() {
        return Ok(output);
    }
    if phase == FetchPhase::OlderPeaks {
        output.add_container_metrics(cpu::read_whole_step_rates(prometheus, scope, slice).await?);
    } else {
        output.add_container_metrics(
            cpu::read_cpu_usage(prometheus, scope, slice, horizon, &output.container_metrics).await?,
        );
        resource_intervals::read_throttling(prometheus, scope, slice)
            .await?
            .merge_into(&mut output.container_metrics);
    }
    Ok(output)
}
