//! The compact form of an object that the rules use after its YAML has been dropped.

use super::violation::Violation;
use crate::k8s::Labels;
use crate::k8s::autoscaler::{Autoscaler, Vpa};
use crate::k8s::inventory::{LimitRange, Node, Quota};
use crate::k8s::parse::objects::ContainerSpec;
use crate::k8s::workload::{ObjectId, PodTemplate};
use crate::manifests::loader::ObjectOrigin;
use crate::yaml::{Path, YamlValue};

/// One Kubernetes object to lint, with its origin and ignore annotations.
pub struct LintObject {
    pub id: ObjectId,
    pub(super) origin: ObjectOrigin,
    pub(super) details: ObjectDetails,
    /// The violations found on loading, including those of `Check::RawObject`, each with its rule name.
    pub(super) violations: Vec<(&'static str, Violation)>,
    /// Rule names from ignore annotations, each with a container name if it is limited to one container.
    pub(super) ignored_rules: Vec<(String, Option<String>)>,
    pub(super) is_helm_test: bool,
    /// The YAML value, retained only for workloads and HPAs that will be sized.
    pub(super) data: Option<Box<YamlValue>>,
}

/// The kind-specific fields that the rules read.
pub(super) enum ObjectDetails {
    Workload(Box<WorkloadDetails>),
    Hpa(Box<Autoscaler>),
    Vpa(Box<VpaDetails>),
    LimitRange(Vec<LimitRange>),
    Quota(Box<Quota>),
    Node(Box<Node>),
    /// A LimitRange or ResourceQuota that contains placeholders.
    UnresolvedConstraint,
    ConfigMap(Labels),
    Other,
}

impl ObjectDetails {
    pub fn is_constraint(&self) -> bool {
        matches!(self, Self::LimitRange(_) | Self::Quota(_) | Self::UnresolvedConstraint)
    }
}

#[derive(Default)]
pub(super) struct WorkloadDetails {
    /// The path of the pod's `spec`.
    pub pod_spec_path: Path,
    pub template: PodTemplate,
    /// The index and spec of each container that sets a command, arguments or environment variables.
    pub launch_specs: Vec<(usize, ContainerSpec)>,
    /// True if all resource values are parseable and the object is not a partial patch.
    pub is_complete: bool,
    pub is_batch: bool,
    pub replicas: Option<u32>,
    pub has_parallel_pod_management: bool,
    /// True if `volumeClaimTemplates` is set and `persistentVolumeClaimRetentionPolicy.whenScaled` is not.
    pub lacks_volume_retention_policy: bool,
}

pub(super) struct VpaDetails {
    pub target: ObjectId,
    pub vpa: Vpa,
    pub min_replicas: Option<u32>,
}

impl LintObject {
    pub fn is_workload(&self) -> bool {
        matches!(self.details, ObjectDetails::Workload(_))
    }

    pub fn get_path(&self) -> &str {
        &self.origin.path
    }
}
