//! The default strategy: a percentile of usage, plus a buffer.

use crate::k8s::resource::{Amount, Bounds, Resource};
use crate::k8s::time::Period;
use crate::sizing::input::SizingInput;
use crate::sizing::note::{Note, RequestNote};

/// The usage statistics from which a request is computed, in cores or bytes.
#[derive(Clone, Copy)]
pub struct RequestBasis {
    /// Usage at the policy's percentile.
    pub percentile_usage: f64,
    /// The p99 for CPU, or the maximum for memory.
    pub peak_usage: f64,
}

impl RequestBasis {
    pub fn from_input(input: &SizingInput, resource: Resource) -> Self {
        let usage = input.summary.usage[resource].unwrap_or_default();
        Self {
            percentile_usage: input.summary.percentile_usage[resource],
            peak_usage: if resource == Resource::Cpu { usage.p99 } else { usage.max },
        }
    }

    /// Returns the minimum memory request, a fraction of the peak, which limits the eviction risk of spikes.
    fn compute_spike_floor(self, input: &SizingInput, resource: Resource) -> f64 {
        if resource == Resource::Memory {
            self.peak_usage * input.get_thresholds().min_request_to_peak_ratio
        } else {
            0.0
        }
    }
}

pub fn compute_bounds(input: &SizingInput, resource: Resource, basis: RequestBasis) -> Bounds {
    let buffer_factor = 1.0 + input.policy.buffer[resource];
    let floor = basis.compute_spike_floor(input, resource);
    // `--min-history` declares a short history sufficient, so its uncertainty must not widen the bounds
    // enough to block every decrease.
    let min_days =
        if input.policy.min_history.is_some() { input.get_thresholds().days_to_lower_cpu } else { 0.0 };
    let uncertainty = 1.0 + 1.0 / input.summary.get_span_days().max(min_days).max(1.0 / 24.0);
    let target = resource
        .to_amount((basis.percentile_usage * buffer_factor).max(floor))
        .max(input.policy.minimum[resource])
        .max(Amount(1));
    let upper = resource.to_amount(basis.peak_usage * buffer_factor * uncertainty).max(target);
    Bounds { lower: resource.to_amount(basis.percentile_usage.max(floor)), target, upper }
        .map(|amount| resource.round_up_amount(amount))
}

pub fn build_target_note(input: &SizingInput, resource: Resource) -> RequestNote {
    let (usage, buffer) = (input.summary.percentile_usage[resource], input.policy.buffer[resource]);
    let minimum = input.policy.minimum[resource];
    RequestNote::PercentileTarget {
        resource,
        percentile: input.policy.percentile[resource],
        usage,
        history: Period(input.summary.span_seconds),
        buffer,
        binding_minimum: (resource.to_amount(usage * (1.0 + buffer)) < minimum).then_some(minimum),
    }
}

/// Returns a note if the peak, rather than the percentile, determined the memory target.
pub fn find_memory_spike(input: &SizingInput) -> Option<Note> {
    let basis = RequestBasis::from_input(input, Resource::Memory);
    let (floor, percentile) =
        (basis.compute_spike_floor(input, Resource::Memory), input.policy.percentile.memory);
    let buffered_usage = basis.percentile_usage * (1.0 + input.policy.buffer.memory);
    (floor > buffered_usage.max(input.policy.minimum.memory.as_f64())).then(|| {
        RequestNote::MemorySpike { peak: basis.peak_usage, percentile, usage: basis.percentile_usage, floor }
            .into()
    })
}
