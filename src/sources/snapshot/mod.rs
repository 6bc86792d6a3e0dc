//! Joins inventory and usage into a snapshot: from a live cluster, from a file, or simulated.

mod attribute;
pub(crate) mod canary;
pub(crate) mod collect;
pub mod demo;
pub(crate) mod discover;
pub(crate) mod error;
pub mod file;
pub(crate) mod kube_state_inventory;
pub(crate) mod past_values;
mod pod_names;
mod records;
pub(crate) mod refresh;
pub(crate) mod sample;
pub(crate) mod validation;
