//! A simulated cluster. Its objects and scraped samples are processed by the same code as those of a live
//! cluster.

mod simulate;
mod workloads;

use crate::k8s::time::{DAY, MINUTE, Period, Window};
use crate::sizing::usage::history::Snapshot;

/// A fixed time, 1 June 2026, so that the demo output is deterministic.
const NOW: i64 = 1_780_272_000;

pub fn build_snapshot() -> Snapshot {
    simulate::simulate_snapshot(
        &workloads::define_workloads(),
        Window::from_end(NOW, Period(14 * DAY), Period(5 * MINUTE)),
    )
}
