//! The guards, which adjust the proposed values. `pipeline` has their execution order.

mod attribution;
mod constraint_fit;
mod externally_managed;
mod fills_limit;
pub mod floors;
mod guaranteed;
pub mod hpa;
mod insufficient_history;
mod limit_range;
mod max_decrease;
mod memory_growth;
mod new_release;
mod node_size;
mod oom_killed;
pub mod pipeline;
mod platform;
mod pod_level;
pub mod quota;
mod request_ratio;
mod restrictions;
pub mod throttled;
mod uneven_replicas;
