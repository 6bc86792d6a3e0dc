//! Computes the edits that apply the advice to a set of objects. This module performs no I/O.

mod declared;
mod edits;
mod error;
mod file_overrides;
pub mod live;
mod matching;
mod plan;
mod restrictions;

pub use declared::DECLARED_KINDS;
pub use edits::ValueChange;
pub use matching::collect_workload_ids;
pub use plan::{Plan, plan_edits};
pub use restrictions::format_mapping_comment;
