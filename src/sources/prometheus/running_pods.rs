//! Reads when pods were running from kube-state-metrics, to distinguish missing samples from a workload with
//! no pods.

use super::client::Prometheus;
use super::error::Result;
use super::promql::Operator::Equal;
use super::scope::{LabelSchema, Scope};
use crate::k8s::time::Window;
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer};

pub const POD_PHASE: &str = "kube_pod_status_phase";

pub(super) async fn read_running_steps(
    prometheus: &Prometheus,
    scope: &Scope,
    slice: Window,
) -> Result<MetricsByContainer> {
    let LabelSchema { namespace, pod, .. } = &scope.kube_state;
    let query = format!(
        "max by ({namespace}, {pod}) ({}) > 0",
        scope.build_kube_state_selector(POD_PHASE).with_matcher("phase", Equal, "Running")
    );
    let mut container_metrics = MetricsByContainer::new();
    for series in prometheus.query_range(&query, slice).await? {
        if let Some(pod) = scope.kube_state.extract_pod_name(|label| series.metric.get(label)) {
            container_metrics.entry(ContainerName { pod, name: String::new() }).or_default().running =
                series.to_step_series(slice);
        }
    }
    Ok(container_metrics)
}
