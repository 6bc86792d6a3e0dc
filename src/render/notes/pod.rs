//! The wording of notes on QoS classes, pod-level resources and serverless platforms.

use std::fmt;

use super::phrases::format_resource_amounts;
use crate::k8s::resource::Resource::{self, Cpu, Memory};
use crate::k8s::resource::{Amount, PerResource};
use crate::k8s::workload::Platform;
use crate::sizing::limit_basis::LimitBasis;
use crate::sizing::note::PodNote;

impl fmt::Display for PodNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Guaranteed { was_guaranteed, size, memory_basis, ref burstable_savings } => {
                let verb = if was_guaranteed { "stays" } else { "becomes" };
                write!(f, "The pod {verb} Guaranteed, with {}.", format_size(size, memory_basis))?;
                if !burstable_savings.is_empty() {
                    let savings = format_resource_amounts(burstable_savings);
                    write!(f, " --qos burstable would free {savings} per pod.")?;
                }
                Ok(())
            }
            Self::GuaranteedInfeasible { ref container } => write!(
                f,
                "The pod cannot be made Guaranteed: no safe limits can be set for container \
                 {container}."
            ),
            Self::RequestsEnforced { platform, size, memory_basis } => write!(
                f,
                "{} enforces requests as limits, so they follow the rules for a limit: {}.",
                get_platform_name(platform),
                format_size(size, memory_basis)
            ),
            Self::BilledSizeUnchanged { platform, size, resource } => write!(
                f,
                "{} with or without a lower {resource} request, so the request is unchanged.",
                format_rounding(platform, size)
            ),
            Self::RoundedToBilledSize { platform, size, resource } => write!(
                f,
                "{}. The largest container gets the surplus of {resource}.",
                format_rounding(platform, size)
            ),
            Self::PodLevelValuesApply { ref resources } => write!(
                f,
                "The pod-level {} values apply to this container, so it gets no request of its own. \
                 The pod-level values are not lowered.",
                resources.iter().map(Resource::to_string).collect::<Vec<_>>().join(" and ")
            ),
            Self::PodLevelLimitRaised { current, limit } => write!(
                f,
                "The pod-level memory limit rises from {} to {}, which this container needs after its \
                 OOM kills.",
                Memory.format_amount(current),
                Memory.format_amount(limit)
            ),
        }
    }
}

fn format_size(size: PerResource<Amount>, memory_basis: Option<LimitBasis>) -> String {
    let basis = memory_basis.map(|basis| format!(", which is {basis}")).unwrap_or_default();
    format!(
        "{} of CPU and {} of memory{basis}",
        Cpu.format_amount(size.cpu),
        Memory.format_amount(size.memory)
    )
}

fn format_rounding(platform: Platform, size: PerResource<Amount>) -> String {
    format!("{} rounds the pod's requests up to {}", get_platform_name(platform), format_size(size, None))
}

fn get_platform_name(platform: Platform) -> &'static str {
    match platform {
        Platform::Standard => "Kubernetes",
        Platform::Fargate => "Fargate",
        Platform::Autopilot | Platform::AutopilotWithBursting => "GKE Autopilot",
    }
}
