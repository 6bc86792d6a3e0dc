//! Detects page cache, or a heap derived from the limit. Both grow to fill any limit, so every run would
//! otherwise increase the limit again.

use super::floors::heap;
use super::memory_growth;
use crate::k8s::resource::Resource::Memory;
use crate::k8s::time::DAY;
use crate::sizing::draft::{ResourceDraft, UNLIMITED};
use crate::sizing::input::SizingInput;
use crate::sizing::note::{LimitFillCause, Note, UsageNote};
use crate::sizing::stats::compute_percentiles;

/// If RSS is at least this fraction of the limit, the usage is not page cache.
const MIN_RSS_FRACTION: f64 = 0.8;
/// Usage is steady if the median is at least this fraction of the peak.
const MIN_STEADY_MEDIAN_FRACTION: f64 = 0.75;

pub fn forbid_memory_increase(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let limit = Some(draft.limit.memory.current).filter(|limit| *limit != UNLIMITED)?;
    // An OOM kill at a lower limit is already handled by its floor, which still applies.
    if input
        .summary
        .oom_kills
        .iter()
        .any(|(_, kill)| kill.limit.is_none_or(|historical_limit| historical_limit >= limit))
    {
        return None;
    }
    let last_day_steps =
        input.summary.span.end - input.context.window.count_steps_in(DAY)..input.summary.span.end;
    let [median, peak] =
        compute_percentiles(input.summary.max_memory_series.iter_values_in(last_day_steps), [50.0, 100.0])?;
    // The template may have changed, so compare usage with the limit under which it was measured.
    let intervals = input
        .summary
        .container_histories
        .iter()
        .flat_map(|container_history| &container_history.metrics.intervals);
    let latest_limit =
        intervals.filter_map(|interval| Some((interval.end, interval.resources.memory.limit?))).max();
    let (min_fraction, historical_limit) = (
        input.get_thresholds().fills_limit_fraction,
        latest_limit.map_or(limit, |(_, historical_limit)| historical_limit),
    );
    let is_at_limit = median / historical_limit.as_f64() >= min_fraction
        && ((1.0 + min_fraction) / 2.0..=1.02).contains(&(peak / historical_limit.as_f64()));
    let is_resident = input
        .summary
        .container_histories
        .iter()
        .filter_map(|container_history| container_history.metrics.rss)
        .any(|rss| rss >= historical_limit.as_f64() * MIN_RSS_FRACTION);
    // JVM detection is heuristic, so also require steady usage: a JVM retains its allocated heap.
    let is_heap = input.container.runtime.limit_derived_heap_setting.is_some()
        || input.container.runtime.request_derived_heap_variable.is_some()
        || median >= peak * MIN_STEADY_MEDIAN_FRACTION;
    let has_other_cause =
        || is_resident || input.container.runtime.fixed_heap.is_some() || memory_growth::is_growing(input);
    let cause = match heap::find_derived_heap(input) {
        Some(_) if is_heap => LimitFillCause::DerivedHeap,
        None if is_at_limit && historical_limit <= limit && !has_other_cause() => LimitFillCause::PageCache,
        _ => return None,
    };
    let ceiling = limit.max(draft.limit.memory.select_value_at_least(draft.limit.memory.floor));
    draft.limit.memory.apply_ceiling(ceiling).then(|| {
        draft.request.memory.apply_ceiling(
            draft.request.memory.current.max(Memory.round_up_amount(input.summary.eviction_usage)),
        );
        let is_above_request = draft.request.memory.value.as_f64() < median;
        UsageNote::FillsLimit { median, limit, cause, is_above_request }.into()
    })
}
