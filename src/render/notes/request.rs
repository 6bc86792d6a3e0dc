//! The wording of notes on how a request was determined.

use std::fmt;

use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::sizing::note::RequestNote;

impl fmt::Display for RequestNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::PercentileTarget { resource, percentile, usage, history, buffer, binding_minimum } => {
                write!(
                    f,
                    "{} p{percentile} is {} over {}, or {} with the {:.0}% buffer",
                    if resource == Cpu { "CPU" } else { "Memory" },
                    resource.format_usage(usage),
                    history.format_long(),
                    resource.format_usage(usage * (1.0 + buffer)),
                    buffer * 100.0
                )?;
                if let Some(minimum) = binding_minimum {
                    write!(f, ", which is under the minimum of {}", resource.format_amount(minimum))?;
                }
                f.write_str(".")
            }
            Self::VpaTarget { resource, target, confidence_days, is_capped } => write!(
                f,
                "The VPA recommender's {resource} target is {}, with {confidence_days:.1} days of \
                 confidence{}.",
                resource.format_usage(resource.to_base_units(target)),
                if is_capped { ", before the VPA's minAllowed and maxAllowed" } else { "" }
            ),
            Self::MemorySpike { peak, percentile, usage, floor } => write!(
                f,
                "Memory peaked at {}, far above its p{percentile} of {}, so the target is at least \
                 {}.",
                Memory.format_usage(peak),
                Memory.format_usage(usage),
                Memory.format_usage(floor)
            ),
            Self::WithinBand { resource, request, bounds } => write!(
                f,
                "The {resource} request of {} is near the target of {}, or within the bounds of {} \
                 and {}, so it is unchanged.",
                resource.format_amount(request),
                resource.format_bound(bounds.target),
                resource.format_bound(bounds.lower),
                resource.format_bound(bounds.upper)
            ),
            Self::DefaultMadeExplicit { resource, field } => {
                write!(f, "This {resource} {field} already applies by default, and is now set explicitly.")
            }
            Self::NotControlledByVpa { resource } => write!(
                f,
                "The VPA does not control {resource} for this container, so the vpa strategy does not \
                 change {resource}."
            ),
            Self::RaisedForLimitRatio { request, limit } => write!(
                f,
                "A pod that may use far more than it requests is evicted first. Under a limit of {}, \
                 the memory request is therefore {}.",
                Memory.format_amount(limit),
                Memory.format_amount(request)
            ),
        }
    }
}
