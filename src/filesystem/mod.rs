//! Atomic file output, cleanup on signals, and versioned JSON files.

pub mod atomic;
pub mod signals;
pub mod versioned_json;
