//! Converts Kubernetes objects, from the API server or from files, into the types of [`crate::k8s`].

mod api_object;
pub mod autoscalers;
pub mod constraints;
mod live_pod;
pub mod objects;
pub mod platform;
mod pod_status;
pub mod resources;
pub mod runtime;
pub mod volumes;
pub mod vpa;
