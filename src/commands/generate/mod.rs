//! Generates LimitRange, ResourceQuota and VPA manifests from recommendations. Performs no I/O.

mod error;
mod limit_range;
mod manifest;
mod namespace;
mod note;
mod quota;
mod vpa;

pub use error::GenerateError;
pub use limit_range::generate_limit_ranges;
pub use manifest::GeneratedManifests;
pub use note::{GenerateNote, NamespaceNote, VpaSkipReason};
pub use quota::generate_quotas;
pub use vpa::{VpaUpdateMode, generate_vpas};
