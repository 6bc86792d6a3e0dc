//! Heap floors. A runtime's heap may grow to its configured maximum at any time, regardless of past usage.

use super::floor_set::{Floor, FloorSet};
use crate::k8s::resource::Resource::Memory;
use crate::k8s::resource::{Amount, Field};
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;

/// A heap above this percentage of the limit leaves too little for threads, code and buffers.
const MAX_HEAP_PERCENTAGE: u32 = 80;

/// Returns the memory limit that a fixed-size heap requires, including non-heap overhead.
pub fn compute_required_limit(input: &SizingInput) -> Option<Amount> {
    let (heap, thresholds) = (input.container.runtime.fixed_heap.as_ref()?, input.get_thresholds());
    Some(heap.compute_required_limit(thresholds.heap_factor, thresholds.heap_overhead_mi))
}

/// A fixed heap size, and the memory limit that it requires.
#[derive(Clone, Debug, PartialEq)]
pub struct FixedHeapNote {
    pub setting: String,
    pub heap_size: Amount,
    pub required_limit: Amount,
    pub off_heap_size: Option<Amount>,
}

pub fn find_fixed_heap_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<FixedHeapNote>> {
    let runtime = &input.container.runtime;
    let (heap, required_limit) = runtime.fixed_heap.as_ref().zip(compute_required_limit(input))?;
    let note = FixedHeapNote {
        setting: heap.setting.clone(),
        heap_size: heap.size,
        required_limit,
        off_heap_size: runtime.off_heap_size,
    };
    // An off-heap maximum often far exceeds usage, so it blocks a decrease but causes no increase.
    let limit_with_off_heap = required_limit + runtime.off_heap_size.unwrap_or_default();

    let floors = FloorSet::new(note).with_floor(Memory, Field::Limit, Floor::AtLeast(required_limit));
    Some(floors.with_floor(Memory, Field::Limit, Floor::NoDecreaseBelow(limit_with_off_heap)))
}

/// Returns the setting or JVM default that derives the heap size from the container's memory, if any.
pub fn find_derived_heap(input: &SizingInput) -> Option<DerivedHeapNote> {
    let runtime = &input.container.runtime;
    let is_jvm = runtime.is_jvm
        || input
            .summary
            .container_histories
            .iter()
            .any(|container_history| container_history.metrics.exports_jvm_metrics);
    if let Some(variable) = &runtime.request_derived_heap_variable {
        return Some(DerivedHeapNote::RequestVariable(variable.clone()));
    }
    match (&runtime.limit_derived_heap_setting, &runtime.fixed_heap) {
        // An explicit heap size overrides a JVM's `MaxRAM*` flags.
        (Some(setting), Some(_)) if setting.starts_with("MaxRAM") => None,
        (Some(setting), _) => Some(DerivedHeapNote::LimitSetting(setting.clone())),
        (None, None) if is_jvm => Some(DerivedHeapNote::JvmDefault),
        _ => None,
    }
}

/// A heap whose size may depend on the container's memory request or limit.
#[derive(Clone, Debug, PartialEq)]
pub enum DerivedHeapNote {
    /// The environment variable whose value is the memory request.
    RequestVariable(String),
    /// The setting that derives the heap size from the memory limit.
    LimitSetting(String),
    JvmDefault,
    /// The runtime whose default heap size depends on the memory limit.
    RuntimeDefault(String),
    UnreadableSource(String),
    Secret(String),
}

pub fn find_derived_heap_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<DerivedHeapNote>> {
    let runtime = &input.container.runtime;
    let default_heap = if runtime.fixed_heap.is_none() { runtime.limit_sized_runtime.clone() } else { None };
    let note = find_derived_heap(input)
        .or(default_heap.map(DerivedHeapNote::RuntimeDefault))
        .or_else(|| runtime.unreadable_source.clone().map(DerivedHeapNote::UnreadableSource))
        .or_else(|| runtime.env_secret_name.clone().map(DerivedHeapNote::Secret))?;
    Some(if matches!(note, DerivedHeapNote::RequestVariable(_)) {
        FloorSet::new(note).forbid_decrease(Memory)
    } else {
        FloorSet::new(note).with_floor(Memory, Field::Limit, Floor::Current)
    })
}

/// An OOM kill with a heap above `max_percentage` of the memory limit.
#[derive(Clone, Debug, PartialEq)]
pub struct OversizedHeapNote {
    pub setting: String,
    pub percentage: u32,
    pub max_percentage: u32,
}

/// Reports a heap that takes too large a percentage of the limit. A higher limit does not fix a proportional
/// heap, because the non-heap fraction is unchanged.
pub fn find_oversized_heap(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<OversizedHeapNote>> {
    let runtime = &input.container.runtime;
    input.summary.oom_kills.last()?;
    let (setting, percentage) = match &runtime.fixed_heap {
        Some(heap) => {
            (&heap.setting, (100.0 * heap.size.as_f64() / input.summary.get_max_oom_limit()?.as_f64()) as u32)
        }
        None => runtime.limit_derived_heap_setting.as_ref().zip(runtime.heap_percentage)?,
    };
    (percentage > MAX_HEAP_PERCENTAGE && setting != "GOMEMLIMIT").then(|| {
        FloorSet::new(OversizedHeapNote {
            setting: setting.clone(),
            percentage,
            max_percentage: MAX_HEAP_PERCENTAGE,
        })
    })
}
