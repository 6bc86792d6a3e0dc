//! All integration tests, in one binary to reduce link time.

mod advice;
mod architecture;
mod browser;
mod capacity;
mod command;
mod cost;
mod documentation;
mod files;
mod fuzz;
mod lint;
mod output;
mod patch;
mod servers;
mod settings;
mod snapshots;
mod yaml;

/// Returns a proptest config with a fixed seed, so that every run generates the same cases.
fn create_seeded_config(case_count: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases: case_count,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
