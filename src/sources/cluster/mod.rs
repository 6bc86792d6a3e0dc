//! Kubernetes API client: connection setup, object listing and Prometheus discovery.

pub mod api;
pub mod assemble;
pub mod connect;
pub(crate) mod deployment_state;
pub mod discovery;
pub mod error;
pub mod inventory;
pub mod manifests;
pub mod metrics;
pub mod permissions;
pub mod port_forward;
