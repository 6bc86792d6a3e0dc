//! The wording of risk causes, as clauses.

use std::fmt;

use super::phrases::join_clauses;
use crate::k8s::resource::Resource::Memory;
use crate::sizing::advice::{Risk, RiskCause};

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.causes.is_empty() {
            f.write_str("no limit decreases, and no request decreases substantially")
        } else {
            f.write_str(&join_clauses(self.causes.iter().map(RiskCause::to_string)))
        }
    }
}

impl fmt::Display for RiskCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LimitAdded(resource) => write!(f, "a {resource} limit is added"),
            Self::LimitDecreased(resource) => write!(f, "the {resource} limit decreases"),
            Self::MemoryLimitBelowFloor(floor) => write!(f, "the memory limit decreases below {floor}"),
            Self::LargeRequestDecrease(resource) => {
                write!(f, "the {resource} request decreases by more than half")
            }
            Self::MemoryRequestBelowPeak(peak) => {
                write!(f, "the memory request decreases below the peak of {}", Memory.format_bound(peak))
            }
            Self::HpaTargetChanged(resource) => write!(f, "the HPA's {resource} target changes"),
        }
    }
}
