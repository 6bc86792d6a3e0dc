//! Risk levels and their causes. `render::notes` has the wording.

use crate::k8s::resource::{Amount, Field, Resource};
use crate::sizing::limit_basis::LimitBasis;

/// How likely a change is to harm the workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RiskLevel {
    Low,
    Medium,
    High,
}

impl RiskLevel {
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// The risk of one container's change.
#[derive(Clone, Debug)]
pub struct Risk {
    pub level: RiskLevel,
    /// The causes that have this level. Empty for `Low`.
    pub causes: Vec<RiskCause>,
}

/// Why the change of one value has a risk above `low`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RiskCause {
    LimitAdded(Resource),
    LimitDecreased(Resource),
    MemoryLimitBelowFloor(LimitBasis),
    /// The request decreases by more than half.
    LargeRequestDecrease(Resource),
    MemoryRequestBelowPeak(Amount),
    /// Any change of the request, including an increase, changes an HPA target.
    HpaTargetChanged(Resource),
}

impl RiskCause {
    pub fn get_level(self) -> RiskLevel {
        if matches!(self, Self::MemoryLimitBelowFloor(_)) { RiskLevel::High } else { RiskLevel::Medium }
    }

    /// Returns the value whose change has this risk.
    pub fn get_changed_field(self) -> (Resource, Field) {
        match self {
            Self::LimitAdded(resource) | Self::LimitDecreased(resource) => (resource, Field::Limit),
            Self::MemoryLimitBelowFloor(_) => (Resource::Memory, Field::Limit),
            Self::LargeRequestDecrease(resource) | Self::HpaTargetChanged(resource) => {
                (resource, Field::Request)
            }
            Self::MemoryRequestBelowPeak(_) => (Resource::Memory, Field::Request),
        }
    }
}
