//! Reads kube-state-metrics gauges at one instant.

use std::collections::HashMap;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::client::Prometheus;
use super::clusters::ClusterLabelValues;
use super::error::{PrometheusError, Result};
use super::scope::Scope;
use crate::k8s::Labels;
use crate::k8s::time::Instant;

const MAX_CONCURRENT_QUERIES: usize = 4;

/// One gauge sample. Its label names are normalized to `namespace`, `pod` and `container`.
pub struct Gauge {
    labels: Labels,
    pub value: f64,
}

impl Gauge {
    /// Returns the value of the label `name`, or an empty string if it is missing.
    pub fn get_label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }
}

pub async fn read_gauges<'a>(
    prometheus: &Prometheus,
    scope: &Scope,
    metrics: &[&'a str],
    at: Instant,
) -> Result<HashMap<&'a str, Vec<Gauge>>> {
    let (schema, cluster_scope) = (&scope.kube_state, Scope { namespaces: Vec::new(), ..scope.clone() });
    let read_metric = async |metric: &'a str| {
        let selector = if metric.starts_with("kube_node_") { &cluster_scope } else { scope }
            .build_kube_state_selector(metric);
        let (mut clusters, mut gauges) = (ClusterLabelValues::default(), Vec::new());
        for vector in prometheus.query_instant(&selector.to_string(), at).await? {
            let mut labels: Labels = vector.metric().clone().into_iter().collect();
            for (standard_label, server_label) in
                [("namespace", schema.namespace), ("pod", schema.pod), ("container", schema.container)]
            {
                labels.remove(server_label).map(|value| labels.insert(standard_label.to_owned(), value));
            }
            clusters.record_labels(&labels);
            gauges.push(Gauge { labels, value: vector.sample().value() });
        }
        clusters.check_single_cluster(prometheus, scope, false)?;
        Ok::<_, PrometheusError>((metric, gauges))
    };
    stream::iter(metrics.iter().copied())
        .map(read_metric)
        .buffer_unordered(MAX_CONCURRENT_QUERIES)
        .try_collect()
        .await
}
