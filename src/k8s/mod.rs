//! Kubernetes object types, their parsers, and the rules that Kubernetes applies. This module performs no
//! I/O.

pub mod autoscaler;
pub(crate) mod deployer;
pub(crate) mod error;
pub mod inventory;
pub mod kind;
mod object_id;
pub(crate) mod operator;
pub(crate) mod owners;
pub(crate) mod parse;
pub(crate) mod program;
pub mod quantity;
pub mod resource;
pub mod rules;
pub mod runtime;
pub(crate) mod selection;
pub mod time;
pub mod workload;

/// Kubernetes labels or annotations, by key.
pub type Labels = std::collections::BTreeMap<String, String>;
