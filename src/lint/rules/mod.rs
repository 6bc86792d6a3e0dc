//! The lint rules, one per module. Each rule defines its own rationale and fix text.

mod copied_values;
mod fits_no_node;
mod heap_exceeds_limit;
mod hot_pod;
mod hpa_duplicate;
mod hpa_missing_target;
mod hpa_on_quorum;
mod hpa_replica_range;
mod hpa_unscalable_target;
mod hpa_with_vpa;
mod hpa_without_request;
mod invalid_limit_range;
mod invalid_quantity;
mod invalid_resize_policy;
mod invalid_resource;
mod limit_below_peak;
mod limit_range;
mod limit_without_request;
mod low_cpu_limit;
mod memory_hpa;
mod memory_unit;
mod no_memory_limit;
mod no_requests;
pub(crate) mod not_checked;
mod oom_killed;
mod parallel_quorum;
mod pod_resources_exceeded;
mod replicas_with_hpa;
mod request_above_bounds;
mod request_below_bounds;
mod request_exceeds_limit;
mod resource_quota;
mod throttled;
mod tiny_request;
pub(crate) mod unreadable;
mod volumes_left_behind;
mod vpa_bounds;
mod vpa_deprecated_mode;
mod vpa_invalid_mode;
mod vpa_single_replica;
mod wrong_api_version;
pub(crate) mod wrong_type;

use super::error::LintError;
use super::rule::Rule;

/// All rules, in documentation order.
pub const ALL: &[&Rule] = &[
    &unreadable::RULE,
    &not_checked::RULE,
    &wrong_type::RULE,
    &wrong_api_version::RULE,
    &invalid_quantity::RULE,
    &invalid_resource::RULE,
    &request_exceeds_limit::RULE,
    &pod_resources_exceeded::RULE,
    &invalid_resize_policy::RULE,
    &invalid_limit_range::RULE,
    &limit_range::RULE,
    &resource_quota::RULE,
    &no_requests::RULE,
    &no_memory_limit::RULE,
    &limit_without_request::RULE,
    &tiny_request::RULE,
    &low_cpu_limit::RULE,
    &copied_values::RULE,
    &heap_exceeds_limit::RULE,
    &memory_unit::RULE,
    &fits_no_node::RULE,
    &hpa_without_request::RULE,
    &hpa_unscalable_target::RULE,
    &hpa_missing_target::RULE,
    &hpa_duplicate::RULE,
    &hpa_replica_range::RULE,
    &replicas_with_hpa::RULE,
    &hpa_with_vpa::RULE,
    &memory_hpa::RULE,
    &vpa_bounds::RULE,
    &vpa_invalid_mode::RULE,
    &vpa_deprecated_mode::RULE,
    &vpa_single_replica::RULE,
    &hpa_on_quorum::RULE,
    &parallel_quorum::RULE,
    &volumes_left_behind::RULE,
    &limit_below_peak::RULE,
    &oom_killed::RULE,
    &throttled::RULE,
    &request_below_bounds::RULE,
    &request_above_bounds::RULE,
    &hot_pod::RULE,
];

pub fn find_rule(name: &str) -> Result<&'static Rule, LintError> {
    let rule = ALL.iter().copied().find(|rule| rule.name == name);
    rule.ok_or_else(|| LintError::UnknownRule(name.to_owned()))
}
