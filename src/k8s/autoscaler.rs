//! The horizontal and vertical autoscalers that act on a workload.

use std::collections::BTreeMap;

use super::object_id::ObjectId;
use super::resource::{Amount, Amounts, Bounds, PerResource, Resource};
use crate::yaml::{Path, join_path};

/// The HPA controller's tolerance for an HPA that sets none.
pub const DEFAULT_TOLERANCE: f64 = 0.1;

/// An HPA or a KEDA ScaledObject, as its object declares it.
#[derive(Clone, Debug)]
pub struct Autoscaler {
    pub is_keda: bool,
    pub target: ObjectId,
    /// For a ScaledObject, the HPA that KEDA generates from it.
    pub hpa: Hpa,
    /// For each of `hpa.metrics`, the path of its target value in the object. The default metric has none.
    pub target_paths: Vec<Option<Path>>,
}

impl Autoscaler {
    /// Whether this is an HPA that KEDA generated from a ScaledObject.
    pub fn is_generated(&self) -> bool {
        !self.is_keda && self.hpa.scaled_object.is_some()
    }

    /// Iterates over the metrics, each with the path at which to report it.
    pub fn iter_metrics(&self) -> impl Iterator<Item = (&HpaMetric, Path)> {
        let paths = self.target_paths.iter().cloned();
        let paths = paths.map(|path| path.unwrap_or_else(|| join_path(&[], &["spec", "scaleTargetRef"])));
        self.hpa.metrics.iter().zip(paths)
    }

    /// Iterates over the Utilization targets that are written in the object, with their percentages and
    /// paths.
    pub fn iter_utilization_targets(&self) -> impl Iterator<Item = (&HpaMetric, u32, &Path)> {
        self.hpa.metrics.iter().zip(&self.target_paths).filter_map(|(metric, path)| match metric.target {
            HpaTarget::Utilization(percent) => Some((metric, percent, path.as_ref()?)),
            HpaTarget::AverageValue(_) => None,
        })
    }
}

/// A HorizontalPodAutoscaler.
#[derive(Clone, Debug, Default)]
pub struct Hpa {
    pub name: String,
    /// The KEDA ScaledObject that manages this HPA.
    pub scaled_object: Option<String>,
    pub min_replicas: u32,
    pub max_replicas: u32,
    pub current_replicas: Option<u32>,
    pub metrics: Vec<HpaMetric>,
    /// True if the HPA also scales on custom or external metrics.
    pub has_other_metrics: bool,
    /// The deviation of the usage ratio below and above 1 that triggers no scaling.
    pub tolerance_down: f64,
    pub tolerance_up: f64,
}

/// A CPU or memory metric of an HPA.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HpaMetric {
    pub resource: Resource,
    /// Set for a `ContainerResource` metric.
    pub container: Option<String>,
    pub target: HpaTarget,
    /// The index in the HPA's `spec.metrics`.
    pub index: u16,
}

/// The target value of an HPA metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HpaTarget {
    /// A percentage of the requests.
    Utilization(u32),
    AverageValue(Amount),
}

/// A Utilization trigger of a paused KEDA ScaledObject. KEDA deletes the HPA until the ScaledObject resumes.
#[derive(Clone, Debug)]
pub struct PausedTrigger {
    pub scaled_object: String,
    pub metric: HpaMetric,
}

/// A VerticalPodAutoscaler.
#[derive(Clone, Debug, Default)]
pub struct Vpa {
    pub name: String,
    pub mode: String,
    /// By container name, or `*`.
    pub policies: BTreeMap<String, VpaPolicy>,
    pub recommendations: BTreeMap<String, PerResource<Option<Bounds>>>,
}

/// One entry of a VPA's `containerPolicies`.
#[derive(Clone, Copy, Debug)]
pub struct VpaPolicy {
    pub controlled: PerResource<bool>,
    pub min_allowed: Amounts,
    pub max_allowed: Amounts,
}

impl Vpa {
    /// Returns the policy for `container`. A policy with that name replaces the `*` policy; they are not
    /// merged.
    pub fn get_policy(&self, container: &str) -> VpaPolicy {
        let policy = self.policies.get(container).or_else(|| self.policies.get("*"));
        policy.copied().unwrap_or(VpaPolicy {
            controlled: PerResource { cpu: true, memory: true },
            min_allowed: Amounts::default(),
            max_allowed: Amounts::default(),
        })
    }

    /// Whether the VPA overwrites the requests of `container`.
    pub fn controls_container(&self, container: &str) -> bool {
        let controlled = self.get_policy(container).controlled;
        self.mode != "Off" && (controlled.cpu || controlled.memory)
    }
}
