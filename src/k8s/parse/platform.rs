//! Detects the serverless platform that runs a workload.

use super::objects::{AUTOPILOT_ANNOTATION_PREFIX, Metadata, Pod, PodSpec};
use crate::k8s::resource::Resource;
use crate::k8s::workload::Platform;

/// `metadata` and `template` belong to the workload, and `pod` is its newest pod.
pub fn detect_platform(metadata: &Metadata, template: &PodSpec, pod: Option<&Pod>) -> Platform {
    let pod_spec = pod.map_or(template, |pod| &pod.spec);
    let node_name = pod_spec.node_name.as_deref().unwrap_or_default();
    if [template, pod_spec].iter().any(|spec| spec.scheduler_name == "fargate-scheduler")
        || node_name.starts_with("fargate-")
    {
        return Platform::Fargate;
    }
    let mut annotations =
        metadata.annotations.keys().chain(pod.into_iter().flat_map(|pod| pod.metadata.annotations.keys()));
    if !node_name.starts_with("gk3-") && !annotations.any(|key| key.starts_with(AUTOPILOT_ANNOTATION_PREFIX))
    {
        return Platform::Standard;
    }
    // Without bursting, admission sets every limit to its request. Only an admitted pod can show otherwise.
    let can_burst = pod.into_iter().flat_map(|pod| &pod.spec.containers).any(|container| {
        let resources = container.resources.parse_resources().unwrap_or_default();
        Resource::ALL.into_iter().any(|resource| resources[resource].request != resources[resource].limit)
    });
    if can_burst { Platform::AutopilotWithBursting } else { Platform::Autopilot }
}
