//! The render step of a Kustomize build, alone or as Flux or Argo CD runs it.

mod build;
mod closure;
mod edits;
mod new_patch;
mod options;
mod references;
mod step;
mod trace;

pub use build::Build;
pub use options::{BuildDeclaration, BuildOptions};
pub use step::KustomizeStep;
