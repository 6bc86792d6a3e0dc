//! The sizing parameters and their defaults.

use std::str::FromStr;

use super::error::ParameterError;
use super::risk::cause::RiskLevel;
pub use super::thresholds::Thresholds;
use crate::k8s::resource::{Amount, PerResource, Resources};
use crate::k8s::time::Period;

/// The sizing parameters of one container.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    pub strategy: Strategy,
    /// From 0 to 100.
    pub percentile: PerResource<f64>,
    /// 0.15 adds 15%.
    pub buffer: PerResource<f64>,
    pub minimum: PerResource<Amount>,
    /// A request within this fraction of the target is unchanged.
    pub tolerance: f64,
    pub memory_limit: MemoryLimitPolicy,
    pub cpu_limit: CpuLimitPolicy,
    pub qos: QosPolicy,
    /// Overrides `days_to_lower_cpu` and `days_to_lower_memory` in [`Thresholds`].
    pub min_history: Option<Period>,
    pub idle: IdlePolicy,
    pub max_risk: RiskLevel,
    /// The maximum fraction by which a value may decrease in one run.
    pub max_decrease: f64,
    /// The advice is reported, and never applied.
    pub is_excluded: bool,
    /// True if `patch` knows where the values are written, even if an operator manages the workload.
    pub has_editable_source: bool,
    pub thresholds: Thresholds,
    pub restrictions: Restrictions,
}

/// The restrictions that a command's options and the manifests place on one container's change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Restrictions {
    pub is_increase_only: bool,
    /// The manifest's image differs from the measured image.
    pub has_undeployed_image: bool,
    /// Running pods are resized in place, so no quota is needed for surge pods.
    pub is_in_place: bool,
    /// One commit changes a request and its HPA target, so old pods temporarily run under the new target.
    pub is_single_commit: bool,
    /// The values in the live template, if sizing starts from a manifest's values.
    pub deployed_resources: Resources,
    pub is_frozen: PerResource<bool>,
    pub is_request_fixed: PerResource<bool>,
    /// Lower bounds from a manifest value that is shared with a larger container.
    pub shared_minimum: Resources,
}

impl Restrictions {
    /// Returns the restrictions of `--only`. If `is_selected` is false for both resources, both may change.
    pub fn from_selection(is_increase_only: bool, is_selected: PerResource<bool>) -> Self {
        let has_selection = is_selected.cpu || is_selected.memory;
        Self {
            is_increase_only,
            is_frozen: PerResource::from_fn(|resource| has_selection && !is_selected[resource]),
            ..Self::default()
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            strategy: Strategy::Percentile,
            percentile: PerResource { cpu: 90.0, memory: 95.0 },
            buffer: PerResource { cpu: 0.15, memory: 0.15 },
            minimum: PerResource { cpu: Amount(10), memory: Amount::from_mebibytes(32) },
            tolerance: 0.1,
            memory_limit: MemoryLimitPolicy::Auto,
            cpu_limit: CpuLimitPolicy::Keep,
            qos: QosPolicy::Keep,
            min_history: None,
            idle: IdlePolicy::Keep,
            max_risk: RiskLevel::High,
            max_decrease: 1.0,
            is_excluded: false,
            has_editable_source: false,
            thresholds: Thresholds::default(),
            restrictions: Restrictions::default(),
        }
    }
}

/// The algorithm that computes request bounds from usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// A percentile of usage, plus a buffer.
    Percentile,
    /// The VPA recommender's decaying histogram.
    Vpa,
}

/// How an existing CPU limit is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuLimitPolicy {
    /// Keep the limit, unless it causes throttling or the request reaches it.
    Keep,
    /// Remove the limit, if the namespace's constraints and the QoS class allow.
    Remove,
}

/// The QoS class that the recommendation targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QosPolicy {
    /// A Guaranteed pod stays Guaranteed.
    Keep,
    /// Make requests equal to limits.
    Guaranteed,
    /// Allow requests below limits.
    Burstable,
}

/// Whether to decrease the values of a container that has a large CPU request and no load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdlePolicy {
    Keep,
    Size,
}

/// How the memory limit is computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryLimitPolicy {
    /// Keep the limit, unless it is too low or forces a higher request.
    Auto,
    /// The peak times this factor, or by default times a headroom factor that increases with volatility.
    Peak(Option<f64>),
    /// The request times this factor.
    Request(f64),
    Keep,
}

impl FromStr for MemoryLimitPolicy {
    type Err = ParameterError;

    fn from_str(text: &str) -> Result<Self, ParameterError> {
        let parse_factor = |number: &str| number.parse().ok().filter(|factor| (1.0..=100.0).contains(factor));
        let policy = match text.split_once(':') {
            None if text == "auto" => Some(Self::Auto),
            None if text == "peak" => Some(Self::Peak(None)),
            None if text == "keep" => Some(Self::Keep),
            Some(("peak", number)) => parse_factor(number).map(|factor| Self::Peak(Some(factor))),
            Some(("request", number)) => parse_factor(number).map(Self::Request),
            _ => None,
        };
        policy.ok_or_else(|| ParameterError::InvalidMemoryLimitPolicy(text.to_owned()))
    }
}
