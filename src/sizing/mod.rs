//! Computes recommendations from usage: a strategy proposes values, and guards adjust them. Performs no I/O.

pub mod advice;
pub mod backtest;
pub mod capacity;
mod change;
mod code;
mod context;
mod coverage;
mod draft;
mod engine;
pub mod error;
pub(crate) mod explanation;
mod finalize;
mod guards;
mod input;
pub(crate) mod limit_basis;
mod memory_limit;
pub mod note;
pub mod policy;
pub(crate) mod profile;
mod proposal;
mod replay;
pub(crate) mod report_view;
mod risk;
mod state;
mod stats;
pub mod strategy;
mod thresholds;
pub mod usage;
mod usage_summary;

pub use engine::{PolicyResolver, compute_report, find_partial_failure};
pub(crate) use guards::floors;
pub use input::{OOM_FLOOR_KEY, find_annotated_oom_floor};
