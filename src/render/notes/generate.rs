//! The wording of the notes of `generate`.

use std::fmt;

use crate::commands::generate::{GenerateNote, NamespaceNote, VpaSkipReason};

impl fmt::Display for GenerateNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (namespace, note) = match self {
            Self::VpaSkipped { workload, reason } => {
                return write!(f, "{workload} in {} is skipped: {reason}.", workload.namespace);
            }
            Self::Namespace { namespace, note } => (namespace, note),
        };
        match note {
            NamespaceNote::WorkloadUnreadable(workload) => {
                write!(f, "{namespace} is skipped: {workload} could not be read.")
            }
            NamespaceNote::NoAdmissibleLimitRange => {
                write!(f, "{namespace} gets no LimitRange: every candidate would reject an existing pod.")
            }
            NamespaceNote::EmptyLimitRange => {
                write!(f, "{namespace} gets no LimitRange: there are no default or max values to set.")
            }
            NamespaceNote::CoveredByExistingLimitRange(resource) => {
                write!(f, "{namespace}: {resource} is omitted, because an existing LimitRange covers it.")
            }
            NamespaceNote::ValuesOmitted(resource) => write!(
                f,
                "{namespace}: some {resource} values are omitted, because they would reject an \
                 existing pod."
            ),
            NamespaceNote::DefaultLimit(resource, limit) => write!(
                f,
                "{namespace}: a new container that requests over {} of {resource} will need an \
                 explicit limit.",
                resource.format_amount(*limit)
            ),
            NamespaceNote::LimitRangeAddedForQuota => write!(
                f,
                "{namespace}: a quota rejects containers with no requests, so a LimitRange sets \
                 default requests."
            ),
            NamespaceNote::NoAdmissibleQuota => write!(
                f,
                "{namespace} gets no quota: a ResourceQuota would reject containers that have no \
                 requests."
            ),
        }
    }
}

impl fmt::Display for VpaSkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ExistingVpa(name) => write!(f, "the workload already has the VPA {name}"),
            Self::OwnedWorkload(owner) => write!(f, "a VPA must target the workload's owner, {owner}"),
            Self::Excluded => f.write_str("the policy `exclude` is set"),
            Self::BarePod => f.write_str("a VPA needs a controller"),
            Self::InsufficientHistory => f.write_str("the workload has too little history"),
            Self::HpasUnavailable => {
                f.write_str("HPAs could not be listed, so a conflict with an HPA cannot be ruled out")
            }
            Self::HpaConflict => f.write_str("an HPA scales on every resource that a VPA could change"),
            Self::PodsRejected(rejection) => {
                write!(f, "a VPA could cause the workload's pods to be rejected: {rejection}")
            }
        }
    }
}
