//! The render step of one environment of a helmfile. Its objects describe the releases, which Helm steps
//! render.

mod hooks;
mod invocation;
mod literals;
mod step;

pub use invocation::{HelmfileInvocation, RELEASE_GROUP, RELEASE_KIND, SanitizedFiles, list_environments};
pub use step::HelmfileStep;
