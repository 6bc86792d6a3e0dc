//! The render step of a Helm release: it maps rendered fields back to values keys, and keys to their layers.

mod invocation;
mod key_candidates;
mod layers;
mod locations;
mod passthrough;
mod post_renderers;
mod release;
mod step;
mod values_edits;
mod workload_keys;

pub use invocation::HelmInvocation;
pub use layers::{LayerAccess, ValuesLayer};
pub use post_renderers::PostRenderers;
pub use step::HelmStep;
