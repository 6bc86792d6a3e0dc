//! Reads usage, owners and OOM kills from any server that implements the Prometheus HTTP API.

pub(crate) mod address;
pub(crate) mod client;
mod clusters;
pub(crate) mod cpu;
pub(crate) mod error;
pub(crate) mod error_classification;
pub(crate) mod fetch;
pub(crate) mod gauges;
pub(crate) mod oom_kills;
pub(crate) mod options;
mod owners;
pub(crate) mod probe;
pub mod promql;
pub mod remote_read;
mod resource_intervals;
mod response;
pub(crate) mod run_ends;
pub(crate) mod running_pods;
mod runtimes;
pub(crate) mod scheduler;
pub mod scope;
mod starts;
mod streamed_usage;
pub(crate) mod task;
mod task_output;
mod usage;
pub mod xor;
