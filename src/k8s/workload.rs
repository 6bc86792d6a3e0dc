//! A workload, its containers and its live pods.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Labels;
use super::autoscaler::{Hpa, PausedTrigger, Vpa};
use super::deployer::TrackingMetadata;
pub use super::object_id::ObjectId;
use super::resource::{Amount, Amounts, Resources};
use super::runtime::Runtime;
use super::time::Instant;
use crate::k8s::kind::Kind;

/// The prefix of the annotations that this tool reads.
pub const ANNOTATION_PREFIX: &str = "rightsize/";

/// A controller or standalone pod to size, with its live pods and autoscalers.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub id: ObjectId,
    pub api_version: String,
    pub labels: Labels,
    /// Only the annotations with [`ANNOTATION_PREFIX`].
    pub annotations: Labels,
    /// The annotations that name its Helm release or Argo CD Application.
    pub tracking_annotations: Labels,
    pub replicas: u32,
    /// How many more pods a rollout may add, as a count or a percentage.
    pub max_surge: Option<String>,
    /// How many pods a rollout may remove before their replacements are ready, as a count or a percentage.
    pub max_unavailable: Option<String>,
    /// True if the pods run to completion, so that history is measured in runs.
    pub is_batch: bool,
    /// The operator resource that manages this object and would revert edits to it.
    pub controller: Option<ObjectId>,
    pub controller_api_version: String,
    pub template: PodTemplate,
    /// The Deployment that a Rollout references in `workloadRef`.
    pub template_source: Option<ObjectId>,
    pub pods: Vec<LivePod>,
    pub hpas: Vec<Hpa>,
    pub paused_triggers: Vec<PausedTrigger>,
    pub vpa: Option<Vpa>,
    /// The error that prevents sizing, if the workload or its history could not be read completely.
    pub load_error: Option<String>,
}

/// The parts of a pod spec that affect sizing and scheduling.
#[derive(Clone, Debug, Default)]
pub struct PodTemplate {
    /// Init containers come first, in their order.
    pub containers: Vec<Container>,
    /// Pod-level `spec.resources`.
    pub resources: Resources,
    pub overhead: Amounts,
    pub node_selector: Labels,
    pub priority_class: Option<String>,
    pub has_deadline: bool,
    pub tolerations: Vec<Toleration>,
    /// The required node affinity. A node must satisfy all requirements of at least one term.
    pub node_affinity_terms: Vec<Vec<NodeRequirement>>,
    pub platform: Platform,
}

/// The compute platform that runs a pod. The serverless ones have their own rules for resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    #[default]
    Standard,
    Fargate,
    Autopilot,
    AutopilotWithBursting,
}

impl Platform {
    /// Whether a container can use no more than it requests.
    pub fn enforces_requests(self) -> bool {
        matches!(self, Self::Fargate | Self::Autopilot)
    }
}

/// A pod's toleration of a node taint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    pub operator: String,
    pub value: String,
    pub effect: String,
}

/// One match expression of a node affinity term.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct NodeRequirement {
    pub key: String,
    pub operator: String,
    pub values: Vec<String>,
}

/// A pod's QoS class, in the typical eviction order under node memory pressure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Qos {
    #[default]
    BestEffort,
    Burstable,
    Guaranteed,
}

/// A container of a pod template.
#[derive(Clone, Debug, Default)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub role: Role,
    /// True if the container exists in the pods but not in the template.
    pub is_injected: bool,
    /// The declared values, before defaulting.
    pub resources: Resources,
    /// Which of the keys `requests`, `limits` and `claims` are present, for any resource.
    pub resource_sections: Vec<String>,
    pub runtime: Runtime,
    /// Seconds from container start until the startup or liveness probe would restart the container.
    pub startup_deadline: Option<u32>,
}

/// The lifecycle type of a container.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Regular,
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
}

/// A pod that exists in the cluster.
#[derive(Clone, Debug, Default)]
pub struct LivePod {
    pub name: String,
    pub node: Option<String>,
    pub phase: Phase,
    pub started_at: Option<Instant>,
    /// Identifies the template revision that the pod was created from.
    pub revision: Option<String>,
    pub containers: Vec<LiveContainer>,
    /// The pod's effective requests and limits, as the scheduler computes them.
    pub effective_resources: Resources,
    pub qos: Qos,
    /// The pod-level memory limit.
    pub memory_limit: Option<Amount>,
    pub eviction: Option<Eviction>,
}

/// The kubelet's eviction of a pod, as the pod's status reports it.
#[derive(Clone, Debug, Default)]
pub struct Eviction {
    /// False for an eviction with another cause, such as ephemeral storage.
    pub is_for_memory: bool,
    /// The working set of each container listed in the eviction message.
    pub memory_usage: BTreeMap<String, Amount>,
}

/// A pod's phase. `Finished` covers both Succeeded and Failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    Pending,
    #[default]
    Running,
    Finished,
}

/// The spec and status of a container in a live pod.
#[derive(Clone, Debug, Default)]
pub struct LiveContainer {
    /// Empty in a snapshot from release 0.1.0.
    pub image: String,
    pub name: String,
    pub resources: Resources,
    pub is_crash_looping: bool,
    pub oom_killed_at: Option<Instant>,
    /// The memory limit at that OOM kill, where it may differ from the one in `resources`.
    pub oom_limit: Option<Amount>,
    /// The memory limit was resized in place after that OOM kill, so `oom_limit` is an estimate or unknown.
    pub is_resized_since_oom: bool,
    pub restart_count: u32,
    pub last_restart: Option<Instant>,
}

impl Container {
    /// Returns the image name without registry, path, tag and digest.
    pub fn get_image_name(&self) -> &str {
        self.image.rsplit('/').next().and_then(|name| name.split([':', '@']).next()).unwrap_or_default()
    }
}

impl LivePod {
    /// Returns the memory limit at the last OOM kill of `container`.
    pub fn get_oom_limit(&self, container: &LiveContainer) -> Option<Amount> {
        if container.is_resized_since_oom {
            return container.oom_limit;
        }
        [container.oom_limit, container.resources.memory.limit, self.memory_limit]
            .into_iter()
            .flatten()
            .find(|limit| *limit > Amount::ZERO)
    }

    pub fn find_container(&self, name: &str) -> Option<&LiveContainer> {
        self.containers.iter().find(|container| container.name == name)
    }
}

impl Workload {
    pub fn get_tracking_metadata(&self) -> TrackingMetadata<'_> {
        TrackingMetadata { labels: &self.labels, annotations: &self.tracking_annotations }
    }

    /// Returns the object that defines the pod template.
    pub fn get_template_owner(&self) -> &ObjectId {
        self.template_source.as_ref().unwrap_or(&self.id)
    }

    /// For the serving copy that a Flagger Canary makes of a workload, the id of that workload.
    pub fn get_canary_target(&self) -> Option<ObjectId> {
        self.controller.as_ref().filter(|controller| controller.kind == Kind::Canary)?;
        Some(ObjectId { name: self.id.name.strip_suffix("-primary")?.to_owned(), ..self.id.clone() })
    }

    /// How many pods a rollout adds to `replicas`. Kubernetes rounds a percentage up.
    pub fn count_surge_pods(&self, replicas: u32) -> u64 {
        self.max_surge.as_deref().map_or(0, |surge| count_hundredths(surge, replicas).div_ceil(100))
    }

    /// Whether a rollout can delete an old pod before it creates a new one. Kubernetes rounds a percentage
    /// down.
    pub fn can_roll_without_surge(&self, replicas: u32) -> bool {
        self.count_surge_pods(replicas) == 0
            || self.max_unavailable.as_deref().is_some_and(|count| count_hundredths(count, replicas) >= 100)
    }

    pub fn iter_running_pods(&self) -> impl Iterator<Item = &LivePod> {
        self.pods.iter().filter(|pod| pod.phase == Phase::Running)
    }
}

/// Converts a pod count, or a percentage of `replicas`, to hundredths of a pod.
fn count_hundredths(count_or_percentage: &str, replicas: u32) -> u64 {
    let (number, factor) = count_or_percentage
        .strip_suffix('%')
        .map_or((count_or_percentage, 100), |percent| (percent, replicas));
    u64::from(number.parse::<u32>().unwrap_or(0)) * u64::from(factor)
}
