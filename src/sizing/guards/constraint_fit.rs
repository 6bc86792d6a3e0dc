//! Reduces the recommended changes by the minimum needed for the pod to satisfy a constraint.

use crate::k8s::resource::{Amount, Field, MILLICORES_PER_CORE, Resource, Resources};
use crate::k8s::rules::limit_range;
use crate::k8s::rules::pod::{Pod, compute_min_memory_request};
use crate::k8s::workload::Qos;
use crate::sizing::draft::UNLIMITED;
use crate::sizing::note::{ConstraintNote, FitOutcome};
use crate::sizing::state::{ContainerSizingState, PodSizingState};

/// Number of steps in the linear search over the fraction of each increase to keep.
const SEARCH_STEP_COUNT: u32 = 200;

/// Returns the lowest memory limit that fitting may produce, based on the peak and the heap size.
pub fn compute_min_memory_limit(state: &ContainerSizingState) -> Amount {
    let heap = state.input.container.runtime.fixed_heap.as_ref().map(|heap| heap.size);
    let (peak, limit) = (state.input.summary.get_peak_with_oom_kills(), state.draft.limit.memory);
    // Adding a limit close to the peak is riskier than having no limit.
    let min_limit = if limit.current == UNLIMITED {
        peak.scale_by(state.input.get_thresholds().coupled_limit_factor).max(limit.floor)
    } else {
        peak
    };
    min_limit.max(heap.unwrap_or_default())
}

/// Rounds `amount` down to whole cores if the container may have exclusive cores, which a fractional value
/// would forfeit.
pub fn round_down_to_whole_cores(state: &ContainerSizingState, resource: Resource, amount: Amount) -> Amount {
    let (request, limit) = (state.draft.request[resource], state.draft.limit[resource]);
    let has_exclusive_cores = resource == Resource::Cpu
        && request.value == limit.value
        && request.current.0.is_multiple_of(MILLICORES_PER_CORE);
    if has_exclusive_cores && amount.0 >= MILLICORES_PER_CORE {
        Amount(amount.0 - amount.0 % MILLICORES_PER_CORE)
    } else {
        amount
    }
}

/// `find_violation` returns why the constraint rejects a pod, or `None` if it accepts the pod. `build_note`
/// converts the violation of the recommended pod to a note.
pub fn fit_to_constraint<Violation>(
    pod: &mut PodSizingState,
    resource: Resource,
    find_violation: impl Fn(&Pod) -> Option<Violation>,
    build_note: impl FnOnce(Violation, FitOutcome) -> ConstraintNote,
) {
    let recommended = pod.build_recommended_pod();
    let Some(violation) = find_violation(&recommended) else { return };
    let ranges = pod.context.constraints.get_limit_ranges(&pod.get_workload().id.namespace);
    let is_feasible = |candidate: &Pod| {
        let has_safe_memory = |(state, values): (&ContainerSizingState, &Resources)| {
            let limit = values.memory.limit;
            let min_request = limit.map(|limit| {
                compute_min_memory_request(limit, state.input.get_thresholds().min_request_to_limit_ratio)
            });
            let is_request_unchanged = [state.draft.get_current_resources(), state.get_applied_resources()]
                .iter()
                .any(|before| before.memory.request == values.memory.request);
            (is_request_unchanged || values.memory.request >= min_request)
                && (limit == state.get_applied_resources().memory.limit
                    || limit.is_none_or(|limit| limit >= compute_min_memory_limit(state)))
        };
        find_violation(candidate).is_none()
            && candidate.find_validation_error(resource).is_none()
            && ranges
                .iter()
                .all(|range| limit_range::find_rejection_reason(range, candidate, resource).is_none())
            && (recommended.compute_qos_class() != Qos::Guaranteed
                || candidate.compute_qos_class() == Qos::Guaranteed)
            && pod.containers.iter().zip(&candidate.container_resources).all(has_safe_memory)
    };
    let field_sets = [&[Field::Request][..], &[Field::Limit], &Field::ALL];
    let get_search_steps = |fields| {
        (0..SEARCH_STEP_COUNT).rev().map(move |step| (fields, f64::from(step) / f64::from(SEARCH_STEP_COUNT)))
    };
    let mut candidates = field_sets
        .into_iter()
        .flat_map(get_search_steps)
        .map(|(fields, fraction)| scale_increases(pod, resource, fields, fraction));
    let (Pod { container_resources: values, pod_level_resources: pod_resources, .. }, outcome) =
        match candidates.find(is_feasible) {
            Some(candidate) => (candidate, FitOutcome::Reduced),
            None => (pod.build_current_pod(), FitOutcome::Reverted),
        };
    let note = build_note(violation, outcome);
    pod.pod_resources[resource] = pod_resources[resource];
    let is_unchanged = values
        .iter()
        .zip(&recommended.container_resources)
        .all(|(fitted, recommended)| fitted[resource] == recommended[resource]);
    for (state, values) in pod.containers.iter_mut().zip(values).filter(|(state, _)| state.is_editable()) {
        if is_unchanged || state.get_applied_resources()[resource] != values[resource] {
            state.draft.override_values(resource, values[resource]);
            state.add_note(note.clone());
        }
    }
}

/// Returns the recommended pod with each increase in `fields`, and any added memory limit, scaled by
/// `fraction`. Decreases are unchanged.
fn scale_increases<'a>(
    pod: &PodSizingState<'a>,
    resource: Resource,
    fields: &[Field],
    fraction: f64,
) -> Pod<'a> {
    let mut candidate = pod.build_recommended_pod();
    for (state, values) in
        pod.containers.iter().zip(&mut candidate.container_resources).filter(|(state, _)| state.is_editable())
    {
        for (&field, bounded) in fields
            .iter()
            .map(|field| (field, state.draft.get_value(resource, *field)))
            .filter(|(_, bounded)| bounded.is_increased())
        {
            let increase = if bounded.value == UNLIMITED {
                Amount::ZERO
            } else {
                Amount(bounded.value.0 - bounded.current.0).scale_by(fraction)
            };
            let value = round_down_to_whole_cores(
                state,
                resource,
                resource.round_down_amount(bounded.current + increase),
            );
            values[resource][field] = if bounded.is_significant_increase(value) {
                Some(value)
            } else {
                state.draft.get_current_resources()[resource][field]
            };
        }
        let limit = state.draft.limit[resource];
        if resource == Resource::Memory && fields.contains(&Field::Limit) && limit.is_added_limit() {
            let reduced = resource.round_down_amount(limit.value.scale_by(fraction));
            values.memory.limit = (reduced >= compute_min_memory_limit(state)).then_some(reduced);
        }
        // An omitted request defaults to the limit.
        values[resource].request = values[resource].request.or(values[resource].limit);
    }
    candidate
}
