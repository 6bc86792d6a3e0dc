//! Guards that only set floors: they block a decrease, or increase a value to a requirement that usage does
//! not show. Each is a function that returns a [`FloorSet`] with its own note type, and has one row in
//! `floor_guards!`. `render::notes` implements `Display` for the note types.

pub mod configured;
pub mod cpu;
mod floor_set;
pub mod heap;
pub mod history;
pub mod incidents;
pub mod rare_peak;

use std::fmt;

use crate::sizing::code::Code;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use floor_set::FloorSet;

/// Returns the floors that one guard sets, or `None` if the guard does not apply.
pub type FloorGuard = fn(&SizingInput, &ResourceDraft) -> Option<FloorSet<FloorNote>>;

/// Defines `FloorNote` and `FLOOR_GUARDS` from rows of `Variant(note type) = code, guard function;`.
macro_rules! floor_guards {
    ($($variant:ident($note:ty) = $code:expr, $guard:path;)*) => {
        /// The note of a floor guard.
        #[derive(Clone, Debug, PartialEq)]
        pub enum FloorNote {
            $($variant($note),)*
        }

        impl FloorNote {
            pub const CODES: &[Code] = &[$($code,)*];

            pub fn get_code(&self) -> Code {
                match self {
                    $(Self::$variant(_) => $code,)*
                }
            }
        }

        impl fmt::Display for FloorNote {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(note) => fmt::Display::fmt(note, f),)*
                }
            }
        }

        /// Every floor guard, in execution order.
        pub const FLOOR_GUARDS: &[FloorGuard] =
            &[$(|input, draft| Some($guard(input, draft)?.map_note(FloorNote::$variant)),)*];
    };
}

floor_guards! {
    Burst(cpu::BurstNote) = Code::Floor("bursty"), cpu::find_burst_floor;
    RareCpuPeak(rare_peak::RarePeakNote) = Code::Floor("rare-peak"), rare_peak::find_cpu_peak_floor;
    RareMemoryPeak(rare_peak::RarePeakNote) = Code::Floor("rare-peak"), rare_peak::find_memory_peak_floor;
    StartupCpu(cpu::StartupCpuNote) = Code::Floor("startup-cpu"), cpu::find_startup_floor;
    CpuPressure(cpu::CpuPressureNote) = Code::Floor("cpu-pressure"), cpu::find_pressure_floor;
    Idle(cpu::IdleNote) = Code::Idle, cpu::find_idle_floor;
    FixedHeap(heap::FixedHeapNote) = Code::Floor("heap"), heap::find_fixed_heap_floor;
    DerivedHeap(heap::DerivedHeapNote) = Code::Floor("heap"), heap::find_derived_heap_floor;
    OversizedHeap(heap::OversizedHeapNote) = Code::Floor("heap"), heap::find_oversized_heap;
    ConfiguredMemory(configured::ConfiguredMemoryNote) = Code::Floor("configured-memory"),
        configured::find_configured_memory_floor;
    Datastore(configured::DatastoreNote) = Code::Floor("datastore"), configured::find_datastore_floor;
    SystemCritical(configured::SystemCriticalNote) = Code::Floor("system-critical"),
        configured::find_system_critical_floor;
    Eviction(incidents::EvictionNote) = Code::Floor("evicted"), incidents::find_eviction_floor;
    ShortHistory(history::ShortHistoryNote) = Code::ShortHistory, history::find_short_history_floor;
    ShortRuns(history::ShortRunsNote) = Code::Floor("short-runs"), history::find_short_runs_floor;
    StaleHistory(history::StaleHistoryNote) = Code::Floor("stale"), history::find_stale_history_floor;
    DataGap(history::DataGapNote) = Code::Floor("data-gap"), history::find_data_gap_floor;
    PartialHistory(history::PartialHistoryNote) = Code::Floor("partial-history"),
        history::find_partial_history_floor;
    UnmeasuredPods(history::UnmeasuredPodsNote) = Code::Floor("unmeasured-pods"),
        history::find_unmeasured_pods_floor;
    CrashLoop(incidents::CrashLoopNote) = Code::Floor("crash-looping"), incidents::find_crash_loop_floor;
    FrequentRestarts(incidents::FrequentRestartsNote) = Code::Floor("frequent-restarts"),
        incidents::find_frequent_restarts;
}

/// The floor guards that need no samples, for a container with insufficient history.
pub const INCIDENT_GUARDS: &[FloorGuard] = &[
    |input, draft| Some(incidents::find_eviction_floor(input, draft)?.map_note(FloorNote::Eviction)),
    |input, draft| Some(heap::find_oversized_heap(input, draft)?.map_note(FloorNote::OversizedHeap)),
];
