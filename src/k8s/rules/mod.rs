//! Models of Kubernetes' admission, scheduling and autoscaling rules for requests and limits. Performs no I/O
//! and computes no recommendations.

pub(crate) mod hpa;
pub mod limit_range;
pub(crate) mod placement;
pub mod pod;
pub(crate) mod quota;
