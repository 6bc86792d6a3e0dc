//! Command logic that is independent of clap and of the terminal.

pub mod apply;
pub(crate) mod checks;
pub(crate) mod console;
pub(crate) mod doctor;
pub mod generate;
pub(crate) mod lint;
pub(crate) mod load;
pub(crate) mod patch;
pub(crate) mod snapshot;
