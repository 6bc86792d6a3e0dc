//! Reads the latest container usage from metrics-server.

use jiff::Timestamp;
use serde::Deserialize;

use super::api::{Api, ApiOutcome};

use super::error::{ApiError, Result};
use crate::k8s::kind::Kind;
use crate::k8s::parse::objects::Metadata;
use crate::k8s::parse::resources::ResourceList;
use crate::k8s::resource::PerResource;
use crate::k8s::time::Instant;
use crate::sizing::usage::container_metrics::{ContainerName, PodName};

#[derive(Deserialize)]
struct PodMetrics {
    metadata: Metadata,
    timestamp: Timestamp,
    #[serde(default)]
    containers: Vec<ContainerMetrics>,
}

#[derive(Deserialize)]
struct ContainerMetrics {
    name: String,
    usage: ResourceList,
}

/// One container's usage at one timestamp.
pub struct UsageSample {
    pub container: ContainerName,
    pub timestamp: Instant,
    /// CPU usage in cores and memory working set in bytes.
    pub usage: PerResource<Option<f64>>,
}

pub async fn read_pod_metrics(api: &Api, namespace: Option<&str>) -> Result<Vec<UsageSample>> {
    let pods: Vec<PodMetrics> = match api.list_objects(&Kind::PodMetrics, namespace).await? {
        ApiOutcome::NotFound(error) => return Err(ApiError::MetricsApiNotFound(error.into())),
        outcome => outcome.into_result()?,
    };
    let samples = pods.into_iter().flat_map(|PodMetrics { metadata, timestamp, containers }| {
        let pod = PodName { namespace: metadata.namespace, name: metadata.name };
        containers.into_iter().map(move |ContainerMetrics { name, usage }| {
            let amounts = usage.parse_amounts().unwrap_or_default();
            let usage = PerResource::from_fn(|resource| {
                amounts[resource].map(|amount| resource.to_base_units(amount))
            });
            UsageSample {
                container: ContainerName { pod: pod.clone(), name },
                timestamp: timestamp.as_second(),
                usage,
            }
        })
    });
    Ok(samples.collect())
}
