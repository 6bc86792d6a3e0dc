//! Renders a repository into objects, and maps their fields back to the bytes that set them. This module does
//! not read usage.
//!
//! Each tool between a file and a pod is a render step (`steps`). A controller's object declares further
//! steps (`controllers`). The `graph` renders them, and passes each edit up to the step whose input holds the
//! value.

mod charts;
mod comments;
mod controllers;
mod directory_scan;
pub mod encoding;
pub mod error;
pub mod external_tool;
pub mod file;
pub mod graph;
pub mod inputs;
pub mod loader;
mod markers;
pub mod object;
mod operators;
pub mod patches;
pub mod repository;
mod staging_directory;
mod step;
mod steps;
mod types;

pub use types::{EditScope, ManifestObject, SharedKey, SkippedItem, SourceLocation};
