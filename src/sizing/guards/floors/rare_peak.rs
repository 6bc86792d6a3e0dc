//! Floors for rare peaks, such as month-end load, that do not affect a percentile or that precede the window.

use super::floor_set::{FloorSet, limit_request_decrease};
use crate::k8s::resource::{Amount, Resource};
use crate::k8s::time::Instant;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::usage::peaks::find_peak;

/// A rare peak, and the request floor that is `peak_fraction` of it.
#[derive(Clone, Debug, PartialEq)]
pub struct RarePeakNote {
    pub resource: Resource,
    /// Cores, as the mean over an hour, or bytes.
    pub peak: f64,
    pub at: Instant,
    pub peak_fraction: f64,
    pub floor: Amount,
}

pub fn find_cpu_peak_floor(input: &SizingInput, draft: &ResourceDraft) -> Option<FloorSet<RarePeakNote>> {
    find_rare_peak_floor(input, draft, Resource::Cpu)
}

pub fn find_memory_peak_floor(input: &SizingInput, draft: &ResourceDraft) -> Option<FloorSet<RarePeakNote>> {
    find_rare_peak_floor(input, draft, Resource::Memory)
}

fn find_rare_peak_floor(
    input: &SizingInput,
    draft: &ResourceDraft,
    resource: Resource,
) -> Option<FloorSet<RarePeakNote>> {
    let (summary, peak_fraction) = (&input.summary, input.get_thresholds().rare_peak_fraction);
    // The maximum hourly mean cannot exceed the maximum sample, so most containers skip the search.
    let may_exceed_request =
        resource.to_amount(summary.usage[resource]?.max * peak_fraction) > draft.proposed_requests[resource];
    let container_histories = if may_exceed_request { &summary.container_histories[..] } else { &[] };
    let window_peaks = container_histories.iter().filter_map(|container_history| {
        find_peak(container_history, resource, input.context.window, summary.span.clone())
    });
    let peak = window_peaks
        .chain(summary.older_peaks[resource].cloned())
        .max_by(|a, b| a.value.total_cmp(&b.value))?;
    limit_request_decrease(draft, resource, resource.to_amount(peak.value * peak_fraction), |floor| {
        RarePeakNote { resource, peak: peak.value, at: peak.at, peak_fraction, floor }
    })
}
