//! Guarantees of the commands that read and write files, under faults and on unusual input.

mod formats;
mod input_validation;
mod limits;
#[cfg(unix)]
mod privacy;
#[cfg(unix)]
mod writing;

use crate::patch::create_deployment_manifest;

fn create_catalog_manifest(resources: &str) -> String {
    create_deployment_manifest("catalog", "api", resources)
}
