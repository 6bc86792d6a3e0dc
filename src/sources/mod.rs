//! Reads workloads and their usage from the API server, Prometheus-compatible stores and snapshots.

pub(crate) mod cluster;
mod error;
pub mod http;
pub(crate) mod live_collector;
pub mod prometheus;
pub(crate) mod reporter;
mod root_cause;
pub(crate) mod runtime;
pub mod snapshot;
pub(crate) mod usage_source;
