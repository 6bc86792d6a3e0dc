//! The risk of a change.

pub mod assessment;
pub mod cause;
