//! The subset of workload and pod fields that sizing reads. The full API types use many times more memory.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::pod_status::{MemoryResize, PodStatus, deserialize_memory_resizes};
use super::resources::{ResourceList, ResourceRequirements};
use super::volumes::{Volume, VolumeMount};
use crate::k8s::Labels;
use crate::k8s::deployer::TRACKING_ANNOTATIONS;
use crate::k8s::error::ParseError;
use crate::k8s::kind::Kind;
use crate::k8s::resource::Resources;
use crate::k8s::workload::{
    ANNOTATION_PREFIX, Container, NodeRequirement, ObjectId, Platform, PodTemplate, Role, Toleration,
};

/// GKE Autopilot's admission webhook annotates the objects that it checks.
pub(super) const AUTOPILOT_ANNOTATION_PREFIX: &str = "autopilot.gke.io/";
pub(super) const KEDA_ANNOTATION_PREFIX: &str = "autoscaling.keda.sh/";

/// The fields of `ObjectMeta` that sizing reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub labels: Labels,
    #[serde(deserialize_with = "deserialize_known_annotations")]
    pub annotations: Labels,
    pub owner_references: Vec<ObjectReference>,
    pub creation_timestamp: Option<Timestamp>,
    #[serde(rename = "managedFields", deserialize_with = "deserialize_memory_resizes")]
    pub memory_resizes: Vec<MemoryResize>,
}

/// Keeps only the annotations that this tool reads. Others can contain a full manifest with secrets.
fn deserialize_known_annotations<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Labels, D::Error> {
    let mut annotations = Labels::deserialize(deserializer)?;
    annotations.retain(|key, _| {
        [ANNOTATION_PREFIX, KEDA_ANNOTATION_PREFIX, AUTOPILOT_ANNOTATION_PREFIX]
            .iter()
            .chain(&TRACKING_ANNOTATIONS)
            .any(|prefix| key.starts_with(prefix))
    });
    Ok(annotations)
}

/// An owner reference, or a reference to a target object in the same namespace.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectReference {
    pub api_version: String,
    pub kind: Kind,
    pub name: String,
    pub controller: bool,
}

impl Metadata {
    pub fn to_object_id(&self, kind: impl Into<Kind>) -> ObjectId {
        ObjectId::new(&self.namespace, kind, &self.name)
    }

    pub fn get_controller_reference(&self) -> Option<&ObjectReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    pub fn get_controller_id(&self) -> Option<ObjectId> {
        self.get_controller_reference().map(|owner| ObjectId::new(&self.namespace, &owner.kind, &owner.name))
    }
}

/// An object of any kind that has a pod template.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Controller {
    pub metadata: Metadata,
    pub spec: ControllerSpec,
    pub status: ControllerStatus,
    #[serde(skip)]
    pub parse_error: Option<String>,
}

impl Controller {
    /// Custom resources have looser schemas, so a malformed object is marked instead of failing the list.
    pub fn from_custom_resource(object: &Value) -> Self {
        Self::deserialize(object).unwrap_or_else(|_| Self {
            metadata: Metadata::deserialize(&object["metadata"]).unwrap_or_default(),
            // The serde error message would quote the value, which may be a secret.
            parse_error: Some("a field of the pod template has the wrong type".to_owned()),
            ..Self::default()
        })
    }
}

/// The union of the `spec` fields of all controller kinds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ControllerSpec {
    pub replicas: Option<u32>,
    pub parallelism: Option<u32>,
    pub template: Pod,
    pub job_template: Option<Box<Controller>>,
    pub workload_ref: Option<ObjectReference>,
    #[serde(alias = "updateStrategy")]
    pub strategy: Value,
}

impl ControllerSpec {
    /// A count or a percentage from the update strategy.
    pub fn get_strategy_value(&self, key: &str) -> Option<String> {
        let value = ["rollingUpdate", "canary"]
            .into_iter()
            .map(|kind| &self.strategy[kind][key])
            .find(|value| !value.is_null())?;
        Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    pub fn get_max_surge(&self) -> Option<String> {
        let max_surge = self.get_strategy_value("maxSurge");
        // Blue-green and traffic-routed canary rollouts run a second full set of replicas.
        let doubles_replicas =
            self.strategy["blueGreen"].is_object() || self.strategy["canary"]["trafficRouting"].is_object();
        doubles_replicas
            .then(|| "100%".to_owned())
            .or(max_surge)
            .or_else(|| self.strategy["canary"].is_object().then(|| "25%".to_owned()))
    }
}

/// The `status` of a controller; only DaemonSets set the field.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ControllerStatus {
    pub desired_number_scheduled: u32,
}

/// A live pod or a pod template.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    pub spec: PodSpec,
    pub status: PodStatus,
}

/// The fields of a pod's `spec` that affect sizing and scheduling.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub init_containers: Vec<ContainerSpec>,
    pub containers: Vec<ContainerSpec>,
    pub resources: ResourceRequirements,
    pub overhead: ResourceList,
    pub node_name: Option<String>,
    pub node_selector: Labels,
    pub priority_class_name: Option<String>,
    pub active_deadline_seconds: Option<i64>,
    pub restart_policy: Option<String>,
    pub tolerations: Vec<Toleration>,
    #[serde(rename = "affinity", deserialize_with = "deserialize_node_terms")]
    pub node_terms: Vec<Vec<NodeRequirement>>,
    pub scheduler_name: String,
    #[serde(deserialize_with = "deserialize_or_default")]
    pub volumes: Vec<Volume>,
}

/// For a field that is not edited: a template placeholder in it must not make the whole pod unreadable.
pub(super) fn deserialize_or_default<
    'de,
    D: serde::Deserializer<'de>,
    T: serde::de::DeserializeOwned + Default,
>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}

fn deserialize_node_terms<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Vec<NodeRequirement>>, D::Error> {
    let affinity = Value::deserialize(deserializer)?;
    let terms =
        affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
            .as_array();
    Ok(terms
        .into_iter()
        .flatten()
        .map(|term| Vec::deserialize(&term["matchExpressions"]).unwrap_or_default())
        .collect())
}

/// The fields of a container that affect sizing.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerSpec {
    pub name: String,
    pub image: String,
    pub command: Vec<String>,
    pub args: Vec<String>,
    pub env: Vec<EnvVar>,
    pub env_from: Vec<EnvFromSource>,
    pub resources: ResourceRequirements,
    pub restart_policy: Option<String>,
    #[serde(deserialize_with = "deserialize_or_default")]
    pub startup_probe: Option<Probe>,
    #[serde(deserialize_with = "deserialize_or_default")]
    pub liveness_probe: Option<Probe>,
    #[serde(deserialize_with = "deserialize_or_default")]
    pub volume_mounts: Vec<VolumeMount>,
}

/// The timing of a startup or liveness probe. As in Kubernetes, 0 selects the default.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Probe {
    initial_delay_seconds: u32,
    period_seconds: u32,
    failure_threshold: u32,
}

impl Probe {
    /// Seconds from the container's start to the probe failure that restarts it.
    fn get_deadline(self) -> u32 {
        let period = if self.period_seconds == 0 { 10 } else { self.period_seconds };
        let retries = self.failure_threshold.checked_sub(1).unwrap_or(2);
        self.initial_delay_seconds.saturating_add(retries.saturating_mul(period)).max(period)
    }
}

/// An item of a container's `env`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvVar {
    pub name: String,
    pub value: String,
    pub value_from: Option<Box<EnvVarSource>>,
}

/// The `valueFrom` of an environment variable.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvVarSource {
    pub config_map_key_ref: Option<KeyReference>,
    pub resource_field_ref: Option<FieldReference>,
}

/// An item of a container's `envFrom`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvFromSource {
    pub prefix: String,
    pub config_map_ref: Option<KeyReference>,
    pub secret_ref: Option<KeyReference>,
}

/// A reference to a ConfigMap or Secret, and optionally to one of its keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct KeyReference {
    pub name: String,
    pub key: String,
}

/// The `resourceFieldRef` of an environment variable.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct FieldReference {
    pub resource: String,
}

impl PodSpec {
    pub fn iter_containers(&self) -> impl Iterator<Item = (&ContainerSpec, Role)> {
        let get_init_role = |spec: &ContainerSpec| {
            if spec.restart_policy.as_deref() == Some("Always") { Role::Sidecar } else { Role::Init }
        };
        let init_containers = self.init_containers.iter().map(move |spec| (spec, get_init_role(spec)));
        init_containers.chain(self.containers.iter().map(|spec| (spec, Role::Regular)))
    }

    /// Builds the template, including the containers that were injected into the pod spec `live`. Invalid
    /// quantities stay unset, and the first parse error is returned with the template.
    pub fn build_template(&self, live: Option<&Self>) -> (PodTemplate, Option<ParseError>) {
        let mut parse_error = None;
        let mut parse_or_default = |requirements: &ResourceRequirements| {
            requirements.parse_resources().unwrap_or_else(|cause| {
                parse_error.get_or_insert(cause);
                Resources::default()
            })
        };
        let mut containers: Vec<_> = (self.iter_containers_with_injected(live))
            .map(|(spec, role, is_injected)| Container {
                name: spec.name.clone(),
                image: spec.image.clone(),
                role,
                is_injected,
                resources: parse_or_default(&spec.resources),
                resource_sections: spec.resources.list_nonempty_sections(),
                // The kubelet runs no liveness probe until the startup probe has succeeded.
                startup_deadline: spec.startup_probe.or(spec.liveness_probe).map(Probe::get_deadline),
                ..Container::default()
            })
            .collect();
        containers.sort_by_key(|container| container.role == Role::Regular);
        // Admission sets the overhead and the default priority class on pods only, not on templates.
        let admitted = live.unwrap_or(self);
        let template = PodTemplate {
            containers,
            resources: parse_or_default(&self.resources),
            overhead: admitted.overhead.parse_amounts().unwrap_or_default(),
            node_selector: self.node_selector.clone(),
            priority_class: self.priority_class_name.clone().or_else(|| admitted.priority_class_name.clone()),
            has_deadline: self.active_deadline_seconds.is_some(),
            // Admission adds tolerations for unhealthy nodes to every pod, but no pod is scheduled on those
            // nodes.
            tolerations: self
                .tolerations
                .iter()
                .filter(|toleration| !toleration.key.starts_with("node.kubernetes.io/"))
                .cloned()
                .collect(),
            node_affinity_terms: self.node_terms.clone(),
            platform: Platform::Standard,
        };
        (template, parse_error)
    }

    pub fn iter_containers_with_injected<'a>(
        &'a self,
        live: Option<&'a Self>,
    ) -> impl Iterator<Item = (&'a ContainerSpec, Role, bool)> {
        let is_injected = |(spec, _): &(&ContainerSpec, Role)| {
            self.iter_containers().all(|(declared, _)| declared.name != spec.name)
        };
        let injected = live.into_iter().flat_map(Self::iter_containers).filter(is_injected);
        self.iter_containers()
            .map(|(spec, role)| (spec, role, false))
            .chain(injected.map(|(spec, role)| (spec, role, true)))
    }

    pub fn runs_to_completion(&self) -> bool {
        matches!(self.restart_policy.as_deref(), Some("Never" | "OnFailure"))
    }
}
