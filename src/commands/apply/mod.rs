//! Applies advice to the live cluster. Planning is pure; only `execute` writes to the cluster.

mod error;
mod execute;
pub mod in_place;
mod manager;
mod ownership;
mod plan;
mod rollout;
pub(crate) mod run;
pub(crate) mod step;
#[cfg(test)]
mod tests;
mod undo;
