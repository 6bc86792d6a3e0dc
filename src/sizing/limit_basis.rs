//! The formulas from which a memory limit is computed.

use crate::k8s::resource::Amount;
use crate::k8s::time::Period;

/// The formula and the operands of a memory limit or of its floor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LimitBasis {
    PeakMultiple {
        factor: f64,
        peak: Amount,
    },
    PeakPlusMargin {
        peak: Amount,
        margin: Amount,
    },
    HighWaterMarkMultiple {
        factor: f64,
        mark: Amount,
    },
    /// A multiple of the peak before the window.
    OlderPeakMultiple {
        factor: f64,
        peak: Amount,
    },
    /// A multiple of the peak within `history`.
    WindowPeakMultiple {
        factor: f64,
        peak: Amount,
        history: Period,
    },
    RequestMultiple {
        factor: f64,
        request: Amount,
    },
}

impl LimitBasis {
    pub fn compute_amount(self) -> Amount {
        match self {
            Self::PeakPlusMargin { peak, margin } => peak + margin,
            Self::PeakMultiple { factor, peak: amount }
            | Self::HighWaterMarkMultiple { factor, mark: amount }
            | Self::OlderPeakMultiple { factor, peak: amount }
            | Self::WindowPeakMultiple { factor, peak: amount, .. }
            | Self::RequestMultiple { factor, request: amount } => amount.scale_by(factor),
        }
    }
}
