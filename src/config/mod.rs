//! The config file, `.rightsize.yaml`, and its merging with flags and annotations into a policy.

mod discovery;
mod error;
mod file;
mod memory_setting;
pub(crate) mod policy_keys;
pub(crate) mod policy_layers;
mod raw_config;
mod raw_value;
mod repository_keys;
mod rule;
mod schema;

pub use file::Config;
pub use schema::build_schema;
