//! Reads indicators of memory composition: the presence of JVM metrics, and RSS, which excludes page cache.

use super::client::Prometheus;
use super::error::Result;
use super::promql::Selector;
use super::scope::{LabelSchema, Scope};
use crate::k8s::time::{HOUR, Instant};
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer};

pub async fn read_runtime_metrics(
    prometheus: &Prometheus,
    scope: &Scope,
    at: Instant,
) -> Result<MetricsByContainer> {
    let (build_recent_max, default_schema) =
        (|selector: Selector| format!("max_over_time({selector}[{HOUR}s])"), LabelSchema::default());
    let rss_query = format!(
        "max by ({}) ({})",
        scope.cadvisor.format_grouping_labels(),
        build_recent_max(scope.build_cadvisor_selector("container_memory_rss"))
    );
    let jvm_queries = ["jvm_memory_used_bytes", "jvm_memory_bytes_used"]
        .map(|metric| build_recent_max(scope.build_selector(&default_schema, metric)));
    let mut container_metrics = MetricsByContainer::new();
    for (container, bytes) in prometheus.query_by_container(&rss_query, &scope.cadvisor, at).await? {
        container_metrics.entry(container).or_default().rss = Some(bytes);
    }
    for vector in prometheus
        .query_instant(
            &format!("count by ({}) ({})", default_schema.format_grouping_labels(), jvm_queries.join(" or ")),
            at,
        )
        .await?
    {
        // A pod scraped by annotation has no container label. An empty container name denotes the whole pod.
        let name = vector.metric().get(default_schema.container).cloned().unwrap_or_default();
        if let Some(pod) = default_schema.extract_pod_name(|label| vector.metric().get(label)) {
            container_metrics.entry(ContainerName { pod, name }).or_default().exports_jvm_metrics = true;
        }
    }
    Ok(container_metrics)
}
