//! The usage history of workloads, which is the input to sizing.

mod container_history;
pub(crate) mod container_metrics;
pub mod history;
pub mod origin;
pub mod peaks;
pub mod series;
