//! The wording of notes on policies and external controllers that restrict a change.

use std::fmt;

use super::phrases::{format_resource_amounts, join_clauses};
use crate::sizing::note::RestrictionNote;

impl fmt::Display for RestrictionNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Excluded => {
                f.write_str("The policy `exclude` is set, so this advice is reported and never applied.")
            }
            Self::MaxRisk { max_risk, causes } => {
                let clauses =
                    causes.iter().map(|cause| format!("{cause} ({} risk)", cause.get_level().as_str()));
                write!(
                    f,
                    "The policy `max-risk: {}` withholds the part of the change in which {}.",
                    max_risk.as_str(),
                    join_clauses(clauses)
                )
            }
            Self::MaxDecrease { fraction } => write!(
                f,
                "The policy `max-decrease` lowers a value by at most {:.0}% in one run.",
                fraction * 100.0
            ),
            Self::RestrictedByCommand => f.write_str(
                "The changes are restricted to those that the command's options select and the \
                 manifests can represent.",
            ),
            Self::ImageNotDeployed { image } => {
                write!(f, "The image {image} is not the one that was measured, so nothing is lowered.")
            }
            Self::ManagedByVpa { vpa, mode, targets } => {
                write!(
                    f,
                    "VPA {vpa} sets this container's requests, in {mode} mode, and would override a \
                     change."
                )?;
                if !targets.is_empty() {
                    write!(f, " The VPA recommends {}.", format_resource_amounts(targets))?;
                }
                Ok(())
            }
            Self::Injected => f.write_str(
                "The container is in the pods but not in the template. Set its resources in the \
                 injector's configuration.",
            ),
            Self::ManagedByOperator { owner } => write!(
                f,
                "{} {} manages this workload. Set the resources in that object.",
                owner.kind, owner.name
            ),
            Self::CanaryPrimary { target } => {
                write!(f, "Flagger copies this workload from {target}. Change the values there.")
            }
            Self::CanaryTarget { primary } => write!(
                f,
                "Flagger runs this workload only during a release, so it is sized on the usage of \
                 {primary}, which serves its traffic."
            ),
            Self::ReadsCpuLimit { variable, is_limit_removed } => {
                let source = if *is_limit_removed { "the node's CPU count" } else { "the new limit" };
                write!(f, "{variable} takes its value from the CPU limit, and will follow {source}.")
            }
        }
    }
}
