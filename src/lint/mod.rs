//! Lints manifests: each object alone, against related objects, and against usage. Performs no I/O.

pub(crate) mod baseline;
mod context;
mod engine;
mod error;
mod finding;
mod loader;
pub(crate) mod object;
mod object_index;
mod raw_object;
pub(crate) mod rule;
pub mod rules;
pub(crate) mod selection;
pub(crate) mod usage;
pub(crate) mod violation;

pub use context::RuleInputs;
pub use engine::{RuleMatch, run_rules};
pub use finding::Finding;
pub use loader::{IGNORE_KEY, load_object};
