//! Memory limit sizing. A lower limit saves no cost, and is the change most likely to cause an OOM kill.

use super::draft::to_optional_amount;
use super::draft::{ResourceDraft, UNLIMITED};
use super::input::SizingInput;
use super::limit_basis::LimitBasis;
use super::note::{LimitNote, Note};
use super::policy::MemoryLimitPolicy;
use crate::k8s::resource::Resource::Memory;
use crate::k8s::resource::{Amount, MEBIBYTE};
use crate::k8s::time::Period;

/// Minimum ratio of limit to peak under the policy `request:FACTOR`, which otherwise ignores the peak.
const MIN_HEADROOM_FACTOR: f64 = 1.1;

/// Returns the floor of a memory limit that is decreased or added: the maximum of `factor` times the peak,
/// the peak plus a margin, and a multiple of the high-water mark.
pub fn compute_limit_floor(input: &SizingInput, factor: f64) -> LimitBasis {
    let peak = input.summary.get_retained_peak();
    let margin = Amount::from_f64_ceil(input.get_thresholds().limit_margin_mi * MEBIBYTE as f64);
    let candidates = [
        get_high_water_floor(input),
        LimitBasis::PeakPlusMargin { peak, margin },
        LimitBasis::PeakMultiple { factor, peak },
    ];
    candidates.into_iter().max_by_key(|floor| floor.compute_amount()).expect("the array is not empty")
}

fn get_high_water_floor(input: &SizingInput) -> LimitBasis {
    let (mark, factor) = (input.summary.high_water_mark, input.get_thresholds().high_water_mark_factor);
    LimitBasis::HighWaterMarkMultiple { factor, mark }
}

/// Returns `current` if it is within the tolerance band of `recommended` and at least `min_limit`, else
/// `recommended` rounded up.
pub fn select_memory_limit(
    input: &SizingInput,
    current: Amount,
    recommended: Amount,
    min_limit: Amount,
) -> Amount {
    let recommended = Memory.round_up_amount(recommended);
    let band = recommended.scale_by(input.get_thresholds().limit_band_low).max(min_limit)
        ..=recommended.scale_by(input.get_thresholds().limit_band_high);
    if current != UNLIMITED && band.contains(&current) { current } else { recommended }
}

/// Returns the ratio of memory limit to peak. By default it increases with the volatility of daily peaks.
pub fn compute_headroom(input: &SizingInput) -> f64 {
    let thresholds = input.get_thresholds();
    match input.policy.memory_limit {
        MemoryLimitPolicy::Peak(Some(factor)) => factor,
        _ => (thresholds.headroom + input.summary.compute_volatility())
            .min(thresholds.max_headroom.max(thresholds.headroom)),
    }
}

pub fn get_limit_to_request_ratio(input: &SizingInput) -> f64 {
    match input.policy.memory_limit {
        MemoryLimitPolicy::Request(factor) => factor,
        _ => input.get_thresholds().min_limit_to_request_ratio,
    }
}

pub fn propose_limit(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let (peak, request, limit) =
        (input.summary.get_memory_peak(), draft.request.memory.value, &mut draft.limit.memory);
    if limit.current == UNLIMITED
        && let Some(pod_limit) = input.get_workload().template.resources.memory.limit
    {
        limit.freeze();
        return Some(LimitNote::PodLevelLimitApplies { pod_limit }.into());
    }
    let peak_factor = match input.policy.memory_limit {
        MemoryLimitPolicy::Auto | MemoryLimitPolicy::Peak(_) => compute_headroom(input),
        MemoryLimitPolicy::Request(_) => MIN_HEADROOM_FACTOR,
        MemoryLimitPolicy::Keep => {
            limit.freeze();
            draft.request.memory.apply_ceiling(limit.current);
            return Some(LimitNote::MemoryLimitKeptByPolicy.into());
        }
    };
    let request_factor = get_limit_to_request_ratio(input);
    let required_limit = peak.scale_by(peak_factor).max(request.scale_by(request_factor));
    let mut basis = if required_limit == peak.scale_by(peak_factor) {
        LimitBasis::WindowPeakMultiple {
            factor: peak_factor,
            peak,
            history: Period(input.summary.span_seconds),
        }
    } else {
        LimitBasis::RequestMultiple { factor: request_factor, request }
    };
    limit.value = select_memory_limit(input, limit.current, required_limit, peak.max(request));
    if input.policy.memory_limit == MemoryLimitPolicy::Auto {
        if limit.current != UNLIMITED {
            limit.value = limit.value.max(limit.current);
        } else {
            let floor = compute_limit_floor(input, input.get_thresholds().added_limit_factor);
            if floor.compute_amount() >= required_limit {
                (limit.value, basis) = (Memory.round_up_amount(floor.compute_amount()), floor);
            }
        }
    }
    limit.apply_floor(peak);
    let new_limit = to_optional_amount(limit.value);
    let note = match limit.current {
        UNLIMITED => LimitNote::MemoryLimitAdded { limit: new_limit, basis },
        current if current == limit.value => LimitNote::MemoryLimitSufficient { limit: new_limit, basis },
        _ => LimitNote::MemoryLimitChanged { limit: new_limit, basis },
    };
    Some(note.into())
}

/// The policies `peak` and `request` use only the window's samples. Prevents them from decreasing the limit
/// below the kernel's high-water mark or a peak before the window.
pub fn apply_unsampled_peak_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let mut floor = get_high_water_floor(input);
    if let Some(peak) = input.summary.older_peaks.memory {
        let (peak, factor) = (Memory.to_amount(peak.value), input.get_thresholds().high_water_mark_factor);
        if peak.scale_by(factor) > floor.compute_amount() {
            floor = LimitBasis::OlderPeakMultiple { factor, peak };
        }
    }
    let limit = &mut draft.limit.memory;
    limit
        .limit_decrease(floor.compute_amount())
        .then(|| LimitNote::MemoryLimitAtFloor { limit: to_optional_amount(limit.value), floor }.into())
}

/// Under the policy `auto`, decreases a limit that would otherwise force a higher request through a maximum
/// limit-to-request ratio.
pub fn lower_excess_limit(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let (thresholds, ranges, limit) =
        (input.get_thresholds(), input.get_limit_ranges(), &mut draft.limit.memory);
    if input.policy.memory_limit != MemoryLimitPolicy::Auto
        || limit.current == UNLIMITED
        || limit.value != limit.current
    {
        return None;
    }
    let container_minimums =
        ranges.iter().filter(|range| !range.is_per_pod).filter_map(|range| range.min.memory);
    let request = container_minimums.fold(draft.request.memory.value, Amount::max);
    let admitted_ratio =
        ranges.iter().filter_map(|range| range.max_ratio.memory).min().map(|ratio| ratio as f64 / 1000.0);
    let (ratio, factor) = match admitted_ratio {
        Some(ratio) if ratio * thresholds.min_request_to_limit_ratio < 1.0 => {
            (ratio, thresholds.coupled_limit_factor)
        }
        _ => (1.0 / thresholds.min_request_to_limit_ratio, thresholds.lowered_limit_factor),
    };
    let floor = compute_limit_floor(input, factor);
    let target = Memory
        .round_up_amount(floor.compute_amount().max(limit.floor))
        .max(Memory.round_down_amount(request.scale_by(ratio)))
        .max(request);
    if limit.value <= target.scale_by(1.0 + input.policy.tolerance) {
        return None;
    }
    limit.value = target;
    let note = LimitNote::ExcessMemoryLimitLowered {
        current: limit.current,
        max_ratio: ratio,
        request,
        limit: target,
        floor,
    };
    Some(note.into())
}
