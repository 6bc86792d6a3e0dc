//! What `generate` skipped or added, as data. `render::notes` has the wording.

use crate::k8s::resource::{Amount, Resource};
use crate::k8s::workload::ObjectId;

/// A note on one workload or one namespace.
pub enum GenerateNote {
    VpaSkipped { workload: ObjectId, reason: VpaSkipReason },
    Namespace { namespace: String, note: NamespaceNote },
}

/// Why a workload gets no VPA.
pub enum VpaSkipReason {
    ExistingVpa(String),
    OwnedWorkload(ObjectId),
    Excluded,
    BarePod,
    InsufficientHistory,
    HpasUnavailable,
    HpaConflict,
    /// Holds the LimitRange's rejection, from `k8s::rules`.
    PodsRejected(String),
}

/// A note on the LimitRange or the ResourceQuota of a namespace.
pub enum NamespaceNote {
    WorkloadUnreadable(ObjectId),
    NoAdmissibleLimitRange,
    EmptyLimitRange,
    CoveredByExistingLimitRange(Resource),
    ValuesOmitted(Resource),
    DefaultLimit(Resource, Amount),
    LimitRangeAddedForQuota,
    NoAdmissibleQuota,
}
