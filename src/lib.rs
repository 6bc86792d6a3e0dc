//! Right-sizes Kubernetes requests and limits from Prometheus history.

pub mod cli;
pub mod commands;
pub mod config;
mod error;
mod filesystem;
pub mod k8s;
pub mod lint;
pub mod manifests;
mod patch;
pub mod render;
pub mod sizing;
pub mod sources;
pub mod yaml;

/// Returns a proptest configuration with a fixed seed, so that the cases are deterministic.
#[cfg(test)]
fn build_proptest_config(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
