//! The inputs shared by all workloads of a run.

use super::usage::history::Snapshot;
use crate::k8s::inventory::Constraints;
use crate::k8s::time::{Instant, Window};

/// The window, the evaluation time and the cluster's constraints.
#[derive(Clone, Copy)]
pub struct SizingContext<'a> {
    pub window: Window,
    pub evaluated_at: Instant,
    pub constraints: &'a Constraints,
}

impl<'a> SizingContext<'a> {
    pub fn from_snapshot(snapshot: &'a Snapshot) -> Self {
        Self { window: snapshot.window, evaluated_at: snapshot.at, constraints: &snapshot.constraints }
    }
}
