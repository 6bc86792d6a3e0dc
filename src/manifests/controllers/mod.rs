//! Turns the objects of Flux, Argo CD and Helmfile into the render steps that their controllers run.

mod argo;
mod context;
mod dispatch;
mod flux_helm;
mod flux_kustomization;
mod flux_source;
mod helmfile_release;
mod substitution;

pub use context::{DeclarationContext, Environment, ObjectLookup};
pub use dispatch::{
    build_declared_steps, get_target_namespace, is_declaration, may_be_referenced, may_declare_paths,
    may_declare_steps, may_nest_steps,
};
