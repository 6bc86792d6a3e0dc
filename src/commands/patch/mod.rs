//! The `patch` command: renders the inputs for the measured cluster, plans the edits, and maps them to files.

mod coverage;
mod inputs;
mod plan;

pub use plan::{PatchPlan, PatchRequest, plan_patch};
