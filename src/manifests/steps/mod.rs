//! The render steps, one for each tool or file layout.

pub mod application_set;
mod application_template;
pub mod helm;
pub mod helmfile;
pub mod kustomize;
pub mod mapping;
pub mod plain;
mod verification;
