//! The wording of notes on how a limit was determined.

use std::fmt;

use crate::k8s::resource::Amount;
use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::sizing::limit_basis::LimitBasis;
use crate::sizing::note::LimitNote;

impl fmt::Display for LimitNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::CpuLimitRemoved => {
                f.write_str("The CPU limit is removed by the policy `cpu-limit: remove`.")
            }
            Self::CpuLimitTwiceRequest { limit } => write!(
                f,
                "The CPU request reaches the limit, so the limit becomes twice the request: {}.",
                Cpu.format_amount(limit)
            ),
            Self::PodLevelLimitApplies { pod_limit } => write!(
                f,
                "The pod-level memory limit of {} applies, so no container limit is added.",
                Memory.format_amount(pod_limit)
            ),
            Self::MemoryLimitKeptByPolicy => f.write_str(
                "The memory limit is unchanged by the policy `memory-limit: keep`, and caps the \
                 request.",
            ),
            Self::MemoryLimitAdded { limit, basis } => {
                write!(f, "A memory limit of {} is added to contain a leak: {basis}.", format_limit(limit))
            }
            Self::MemoryLimitSufficient { limit, basis } => write!(
                f,
                "The memory limit of {} is sufficient for {basis}, so it is unchanged.",
                format_limit(limit)
            ),
            Self::MemoryLimitChanged { limit, basis } => {
                write!(f, "The memory limit becomes {basis}: {}.", format_limit(limit))
            }
            Self::MemoryLimitAtFloor { limit, floor } => write!(
                f,
                "The memory limit is not lowered under {floor}, so the limit is {}.",
                format_limit(limit)
            ),
            Self::MemoryLimitAboveRequest { request, limit } => write!(
                f,
                "The memory limit must exceed the request of {}, so the limit is {}.",
                Memory.format_amount(request),
                format_limit(limit)
            ),
            Self::ExcessMemoryLimitLowered { current, max_ratio, request, limit, floor } => write!(
                f,
                "The memory limit of {} is over {max_ratio} times the request of {}. The limit is \
                 lowered to {}, which is at least {floor}.",
                Memory.format_amount(current),
                Memory.format_amount(request),
                Memory.format_amount(limit)
            ),
        }
    }
}

/// A noun phrase, such as `8 times the peak of 300Mi`.
impl fmt::Display for LimitBasis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::PeakMultiple { factor, peak } => {
                write!(f, "{factor} times the peak of {}", Memory.format_bound(peak))
            }
            Self::PeakPlusMargin { peak, margin } => {
                write!(f, "the peak of {} plus {}", Memory.format_bound(peak), Memory.format_bound(margin))
            }
            Self::HighWaterMarkMultiple { factor, mark } => {
                write!(f, "{factor} times the kernel's high-water mark of {}", Memory.format_bound(mark))
            }
            Self::OlderPeakMultiple { factor, peak } => {
                write!(f, "{factor} times the peak of {} before the window", Memory.format_bound(peak))
            }
            Self::WindowPeakMultiple { factor, peak, history } => write!(
                f,
                "{factor:.2} times the peak of {} over {}",
                Memory.format_bound(peak),
                history.format_long()
            ),
            Self::RequestMultiple { factor, request } => {
                write!(f, "{factor:.2} times the request of {}", Memory.format_bound(request))
            }
        }
    }
}

fn format_limit(limit: Option<Amount>) -> String {
    limit.map_or_else(|| "none".to_owned(), |limit| Memory.format_amount(limit))
}
