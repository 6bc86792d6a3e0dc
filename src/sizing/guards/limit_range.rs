//! Fits values to LimitRanges. The API server accepts a violating workload, but rejects its pods.

use super::{constraint_fit, request_ratio};
use crate::k8s::inventory::LimitRange;
use crate::k8s::resource::{Amount, RequestAndLimit, Resource};
use crate::k8s::rules::limit_range::{compute_min_request, find_rejection_reason};
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::{Qos, Role};
use crate::sizing::draft::{UNLIMITED, to_optional_amount};
use crate::sizing::note::ConstraintNote;
use crate::sizing::state::{ContainerSizingState, PodSizingState};

pub fn fit_to_limit_ranges(pod: &mut PodSizingState) {
    let ranges = pod.context.constraints.get_limit_ranges(&pod.get_workload().id.namespace);
    let is_guaranteed = pod.build_recommended_pod().compute_qos_class() == Qos::Guaranteed;
    for resource in Resource::ALL {
        // Two passes, because one LimitRange's maximum can change the request that another's ratio requires.
        for range in ranges.iter().chain(&ranges) {
            if range.is_per_pod {
                raise_pod_request(pod, range, resource, is_guaranteed);
            } else {
                pod.iter_editable_mut()
                    .filter(|state| state.has_advice(resource))
                    .for_each(|state| fit_container(state, range, resource));
            }
        }
        let find_first_violation = |candidate: &Pod| {
            ranges.iter().find_map(|range| find_rejection_reason(range, candidate, resource))
        };
        constraint_fit::fit_to_constraint(pod, resource, find_first_violation, |rejection, outcome| {
            ConstraintNote::RejectedByLimitRange { rejection, outcome }
        });
        constraint_fit::fit_to_constraint(
            pod,
            resource,
            |candidate| candidate.find_validation_error(resource),
            |rejection, outcome| ConstraintNote::RejectedByValidation { rejection, outcome },
        );
    }
}

fn fit_container(state: &mut ContainerSizingState, range: &LimitRange, resource: Resource) {
    let before = state.draft.get_recommended_resources()[resource];
    let (mut request, mut limit) = (state.draft.request[resource].value, state.draft.limit[resource].value);
    let bounded_request = state.draft.request[resource];
    // A removed limit would be replaced by the default limit, or would violate `maxLimitRequestRatio`.
    if limit == UNLIMITED && (range.defaults[resource].limit.is_some() || range.max_ratio[resource].is_some())
    {
        let current = state.draft.limit[resource];
        limit =
            current.current.max(resource.round_up_amount(current.floor)).max(if request < current.current {
                request
            } else {
                resource.round_up_amount(request.scale_by(2.0))
            });
    }
    let max_limit = range.max[resource].unwrap_or(UNLIMITED);
    if resource == Resource::Memory
        && limit > max_limit
        && max_limit < constraint_fit::compute_min_memory_limit(state)
    {
        if state.draft.limit.memory.is_added_limit() {
            state.draft.limit.memory.value = UNLIMITED;
        }
        return;
    }
    let min_request = range.min[resource].unwrap_or_default();
    if request < min_request {
        request = bounded_request.select_value_at_least(min_request);
    }
    limit = limit.max(request);
    if limit > max_limit {
        limit = constraint_fit::round_down_to_whole_cores(state, resource, max_limit);
    }
    if limit != UNLIMITED
        && let Some(required_request) = range.max_ratio[resource]
            .map(|ratio| compute_min_request(limit, ratio))
            .filter(|required_request| request < *required_request)
    {
        request = bounded_request.select_value_at_least(required_request);
    }
    (state.draft.request[resource].value, state.draft.limit[resource].value) = (request.min(limit), limit);
    if state.draft.get_recommended_resources()[resource] != before {
        add_limit_range_note(state, range, resource);
    }
}

/// Adds the deficit of the pod's total request to the container with the highest limit.
fn raise_pod_request(pod: &mut PodSizingState, range: &LimitRange, resource: Resource, is_guaranteed: bool) {
    let recommended_pod = pod.build_recommended_pod();
    let RequestAndLimit { request, limit } = recommended_pod.compute_totals(resource);
    let ratio_minimum =
        range.max_ratio[resource].zip(limit).map(|(ratio, limit)| compute_min_request(limit, ratio));
    let required_request = range.min[resource].max(ratio_minimum).unwrap_or_default();
    let deficit = Amount(required_request.0.saturating_sub(request.unwrap_or_default().0));
    if deficit == Amount::ZERO {
        return;
    }
    let candidates = pod
        .iter_editable_mut()
        .filter(|state| state.bounds.is_some() && state.input.container.role != Role::Init);
    let Some(state) = candidates.max_by_key(|state| state.draft.limit[resource].value) else {
        return;
    };
    let (request, limit) = (&mut state.draft.request[resource], &mut state.draft.limit[resource]);
    request.value = request.select_value_at_least(request.value + deficit);
    limit.value = if is_guaranteed { request.value } else { limit.value.max(request.value) };
    add_limit_range_note(state, range, resource);
}

fn add_limit_range_note(state: &mut ContainerSizingState, range: &LimitRange, resource: Resource) {
    let limit = state.draft.limit[resource];
    state.add_note(ConstraintNote::FittedToLimitRange {
        name: range.name.clone(),
        is_per_pod: range.is_per_pod,
        resource,
        min: range.min[resource],
        max: range.max[resource],
        max_ratio: range.max_ratio[resource].map(|thousandths| thousandths as f64 / 1000.0),
        default_limit: range.defaults[resource].limit,
        unmet_limit: (limit.value < limit.floor).then_some(to_optional_amount(limit.floor)),
    });
    if resource == Resource::Memory {
        state.apply_guard(request_ratio::apply_request_ratio_floor);
    }
}
