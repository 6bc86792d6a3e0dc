//! Cluster objects that constrain pod resources: LimitRanges, ResourceQuotas and nodes.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::Labels;
use super::resource::{Amount, Amounts, PerResource, Resources};

/// The admission and scheduling constraints of a cluster.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    pub limit_ranges: Vec<LimitRange>,
    pub quotas: Vec<Quota>,
    pub nodes: Vec<Node>,
    /// The kinds that could not be listed.
    pub unavailable_kinds: BTreeSet<InventoryKind>,
}

/// An optional input of sizing. If one is unavailable, sizing continues with fewer checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InventoryKind {
    Hpas,
    Vpas,
    LimitRanges,
    Quotas,
    Nodes,
    Rollouts,
    ScaledObjects,
    /// Container requests. Unavailable only if the inventory comes from kube-state-metrics.
    Requests,
}

impl InventoryKind {
    /// Returns the warning for an unavailable kind: the missing permission or metric, and the effect on the
    /// advice.
    pub fn describe_unavailability(self) -> &'static str {
        match self {
            Self::Hpas => {
                "cannot list horizontalpodautoscalers.autoscaling: no request changes where an HPA could act"
            }
            Self::Vpas => {
                "cannot list verticalpodautoscalers.autoscaling.k8s.io: a VPA may override the advice"
            }
            Self::LimitRanges => "cannot list limitranges: the advice is not checked against LimitRanges",
            Self::Quotas => "cannot list resourcequotas: the advice is not checked against ResourceQuotas",
            Self::Requests => {
                "kube_pod_container_resource_requests has no series: all requests are treated as unset"
            }
            Self::Nodes => "cannot list nodes: the advice is not checked against node sizes",
            Self::ScaledObjects => {
                "cannot list scaledobjects.keda.sh: the triggers of paused ScaledObjects are ignored"
            }
            Self::Rollouts => "cannot list rollouts.argoproj.io: Rollouts are inferred from their pods",
        }
    }
}

/// One item of a LimitRange object.
#[derive(Clone, Debug, Default)]
pub struct LimitRange {
    pub namespace: String,
    pub name: String,
    /// True if the item applies to the pod's totals instead of each container.
    pub is_per_pod: bool,
    pub min: Amounts,
    pub max: Amounts,
    pub defaults: Resources,
    /// `maxLimitRequestRatio`, in thousandths.
    pub max_ratio: PerResource<Option<u64>>,
}

/// The CPU and memory entries of a ResourceQuota.
#[derive(Clone, Debug, Default)]
pub struct Quota {
    pub namespace: String,
    pub name: String,
    pub hard: Resources,
    /// Unset until the quota controller has computed `status.used`.
    pub used: Resources,
    pub scopes: Vec<QuotaScope>,
}

/// One scope or scope selector expression of a ResourceQuota.
#[derive(Clone, Debug)]
pub struct QuotaScope {
    pub name: String,
    pub operator: String,
    pub values: Vec<String>,
}

/// The scheduling properties of a node.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    pub labels: Labels,
    pub allocatable: PerResource<Amount>,
    pub max_pods: Option<u64>,
    /// The taints that prevent scheduling, including the taint of a cordoned node.
    pub taints: Vec<Taint>,
}

/// A node taint.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

impl Node {
    /// Whether a provisioner creates such nodes to fit pending pods, so that their size is no upper bound.
    pub fn is_created_on_demand(&self) -> bool {
        const LABELS: [(&str, Option<&str>); 5] = [
            ("karpenter.sh/nodepool", None),
            ("karpenter.sh/provisioner-name", None),
            ("eks.amazonaws.com/compute-type", Some("fargate")),
            ("type", Some("virtual-kubelet")),
            ("cloud.google.com/gke-autopilot", Some("true")),
        ];
        LABELS.into_iter().any(|(key, expected)| {
            self.labels.get(key).is_some_and(|value| expected.is_none_or(|expected| value == expected))
        })
    }
}

impl Constraints {
    pub fn get_limit_ranges(&self, namespace: &str) -> Vec<&LimitRange> {
        self.limit_ranges.iter().filter(|range| range.namespace == namespace).collect()
    }
}
