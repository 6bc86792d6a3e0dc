//! The strategies: each turns usage into lower, target and upper bounds for a request.

mod histogram;
pub(super) mod percentile;
pub mod recommender;
pub(super) mod vpa;
