//! The LimitRange admission check.

use super::pod::{AdmissionRejection, Pod};
use crate::k8s::inventory::LimitRange;
use crate::k8s::resource::{Amount, Field, RequestAndLimit, Resource};

/// Applies the API server's defaulting to `range`. For example, `max` becomes the default limit and request
/// if those are unset.
pub fn fill_defaults(range: &mut LimitRange) {
    if range.is_per_pod {
        return;
    }
    for resource in Resource::ALL {
        let defaults = &mut range.defaults[resource];
        defaults.limit = defaults.limit.or(range.max[resource]);
        defaults.request = defaults.request.or(defaults.limit).or(range.min[resource]);
    }
}

/// Returns the first reason for which `range` would reject `pod`.
pub fn find_rejection_reason(range: &LimitRange, pod: &Pod, resource: Resource) -> Option<String> {
    find_rejections(range, pod, resource).into_iter().next().map(|rejection| rejection.reason)
}

pub fn find_rejections(range: &LimitRange, pod: &Pod, resource: Resource) -> Vec<AdmissionRejection> {
    let check_values = |container_index: Option<usize>, values| {
        let ((field, constraint), scope) = (
            find_violated_constraint(range, values, resource)?,
            container_index.map_or("pod", |_| "container"),
        );
        Some(AdmissionRejection {
            container_index,
            field,
            reason: format!("LimitRange {} requires each {scope} to have {constraint}", range.name),
        })
    };
    match range.is_per_pod {
        true => check_values(None, pod.compute_totals(resource)).into_iter().collect(),
        false => pod
            .container_resources
            .iter()
            .enumerate()
            .filter_map(|(index, values)| check_values(Some(index), values[resource]))
            .collect(),
    }
}

fn find_violated_constraint(
    range: &LimitRange,
    RequestAndLimit { request, limit }: RequestAndLimit,
    resource: Resource,
) -> Option<(Field, String)> {
    if let Some(min) = range.min[resource]
        && (request.is_none_or(|request| request < min) || limit.is_some_and(|limit| limit < min))
    {
        return Some((Field::Request, format!("at least {} of {resource}", resource.format_amount(min))));
    }
    if let Some(max) = range.max[resource]
        && (limit.is_none_or(|limit| limit > max) || request.is_some_and(|request| request > max))
    {
        return Some((
            Field::Limit,
            format!("a {resource} limit of at most {}", resource.format_amount(max)),
        ));
    }
    let ratio = range.max_ratio[resource]?;
    let is_satisfied =
        request.zip(limit).is_some_and(|(request, limit)| is_within_ratio(request, limit, ratio));
    (!is_satisfied).then(|| {
        (Field::Limit, format!("a {resource} limit of at most {} times the request", ratio as f64 / 1000.0))
    })
}

/// Uses `f64` like the API server, so a ratio of exactly 2.007 fails a maximum of 2.007.
fn is_within_ratio(request: Amount, limit: Amount, ratio_thousandths: u64) -> bool {
    request > Amount::ZERO
        && limit > Amount::ZERO
        && limit.as_f64() / request.as_f64() * 1000.0 <= ratio_thousandths as f64
}

/// Returns the smallest request that a `maxLimitRequestRatio` of `ratio_thousandths` allows for `limit`.
pub fn compute_min_request(limit: Amount, ratio_thousandths: u64) -> Amount {
    let request = limit.scale_by(1000.0 / ratio_thousandths.max(1000) as f64);
    if is_within_ratio(request, limit, ratio_thousandths) {
        request
    } else {
        (request + Amount(1)).min(limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compute_min_request_accounts_for_api_server_rounding() {
        assert_eq!(compute_min_request(Amount(2000), 2000), Amount(1000));
        assert_eq!(compute_min_request(Amount(2007), 2007), Amount(1001));
    }
}
