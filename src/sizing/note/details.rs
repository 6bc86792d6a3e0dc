//! The structured fields of notes.

use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::time::Instant;
use crate::sizing::change::Change;

/// The samples of one resource that were dropped as invalid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InvalidSamples {
    AllZero { pod_count: usize },
    AboveNodeCapacity { sample_count: usize, max_value: f64 },
}

/// A container's OOM kill count and its last OOM kill.
#[derive(Clone, Debug, PartialEq)]
pub struct OomKills {
    pub count: usize,
    pub last_pod: String,
    pub last_at: Instant,
}

/// The CPU usage of the busiest pod and of the median pod, in cores at `percentile`.
#[derive(Clone, Debug, PartialEq)]
pub struct BusiestReplica {
    pub pod: String,
    pub percentile: f64,
    pub usage: f64,
    pub median_usage: f64,
}

/// The p95 usage of one resource before and after a release.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReleaseUsage {
    pub resource: Resource,
    pub released_at: Instant,
    pub before: f64,
    pub after: f64,
    /// True if the release is so recent that its usage is mostly startup.
    pub is_starting: bool,
}

/// Why memory usage grows to fill any limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LimitFillCause {
    DerivedHeap,
    PageCache,
}

/// The restriction on the memory of a container whose usage grows steadily.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GrowthRestriction {
    NoDecrease,
    SingleIncrease,
    NoFurtherIncrease,
}

/// The effect of the advice on one Utilization target of an HPA.
#[derive(Clone, Debug, PartialEq)]
pub struct HpaTargetChange {
    pub hpa: String,
    /// The KEDA ScaledObject that defines the target.
    pub scaled_object: Option<String>,
    pub resource: Resource,
    pub percent: Change<u32>,
    /// The total request that the metric covers. `None` if a container has no request.
    pub request: Change<Option<Amount>>,
    pub is_above_min_replicas: bool,
    pub commit_cap: CommitCap,
    pub replica_hours: Option<Change<f64>>,
}

/// The cap on an HPA target that changes in the same commit as the request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommitCap {
    NotApplicable,
    /// The cap does not restrict the target.
    Satisfied,
    /// The cap is below the final target.
    Binding,
}

/// The result of fitting the recommended values to a constraint that they violate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FitOutcome {
    Reduced,
    /// No candidate was feasible, so the current values are kept.
    Reverted,
}

/// One key of a ResourceQuota, such as `requests.cpu`.
#[derive(Clone, Debug, PartialEq)]
pub struct QuotaKey {
    pub quota: String,
    pub resource: Resource,
    pub field: Field,
}
