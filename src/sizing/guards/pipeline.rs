//! The execution order of the guards. A later guard overrides an earlier one.

use super::floors::{FLOOR_GUARDS, FloorGuard, INCIDENT_GUARDS};
use super::{
    attribution, externally_managed, fills_limit, guaranteed, hpa, insufficient_history, limit_range,
    max_decrease, memory_growth, new_release, node_size, oom_killed, platform, pod_level, request_ratio,
    restrictions, throttled, uneven_replicas,
};
use crate::k8s::resource::{PerResource, Resource, Resources};
use crate::sizing::note::{InputNote, Note};
use crate::sizing::risk::assessment;
use crate::sizing::state::{ContainerSizingState, Guard, PodSizingState};
use crate::sizing::{memory_limit, proposal};

/// Guards that recompute a value if the strategy's samples are unrepresentative.
const CORRECTION_GUARDS: [Guard; 5] = [
    memory_limit::apply_unsampled_peak_floor,
    oom_killed::apply_oom_floor,
    throttled::apply_throttling_floor,
    uneven_replicas::apply_busiest_replica_floor,
    new_release::apply_new_release_floor,
];

/// Guards that can also block an increase, and therefore run after the floors.
const RESTRICTION_GUARDS: [Guard; 6] = [
    fills_limit::forbid_memory_increase,
    memory_growth::restrict_growing_memory,
    pod_level::leave_requests_unset,
    restrictions::restrict_undeployed_image,
    restrictions::apply_restrictions,
    assessment::withhold_changes,
];

/// Guards that add notes and change no request or limit.
const INFORMATIONAL_GUARDS: [Guard; 9] = [
    externally_managed::mark_excluded,
    externally_managed::mark_vpa_managed,
    externally_managed::mark_injected,
    externally_managed::mark_canary,
    externally_managed::report_operator,
    throttled::report_cpu_limit_variable,
    attribution::report_pods_matched_by_name,
    attribution::report_ambiguous_pods,
    attribution::report_invalid_samples,
];

pub fn size_container(state: &mut ContainerSizingState) {
    let freeze_with_note = |state: &mut ContainerSizingState, note: InputNote| {
        Resource::ALL.into_iter().for_each(|resource| state.draft.freeze(resource));
        state.add_note(note);
    };
    if let Some(error) = state.input.error.clone() {
        return freeze_with_note(state, InputNote::Failed { error });
    }
    if let Some(note) = insufficient_history::find_insufficient_history(&state.input) {
        freeze_with_note(state, note);
        // A container that is OOM-killed during startup has no samples, but still needs a higher limit.
        state.apply_guard(oom_killed::apply_oom_floor);
        run_floor_guards(state, INCIDENT_GUARDS);
        state.apply_guard(pod_level::leave_requests_unset);
        state.apply_guard(restrictions::apply_restrictions);
        if state.draft.has_changes(Resource::Memory) && !state.input.summary.span.is_empty() {
            let bounds = proposal::compute_strategy_bounds(&state.input);
            state.bounds = Some(PerResource::from_fn(|resource| bounds[resource].0));
        }
    } else {
        proposal::propose_values(state);
        run_guards(state, &CORRECTION_GUARDS);
        run_floor_guards(state, FLOOR_GUARDS);
        proposal::raise_limits_above_requests(state);
        run_guards(state, &RESTRICTION_GUARDS);
        proposal::raise_limits_above_requests(state);
    }
    run_guards(state, &INFORMATIONAL_GUARDS);
}

fn run_guards(state: &mut ContainerSizingState, guards: &[Guard]) {
    for guard in guards {
        state.apply_guard(guard);
    }
}

fn run_floor_guards(state: &mut ContainerSizingState, guards: &[FloorGuard]) {
    for find_floors in guards {
        state.apply_guard(|input, draft| Some(Note::Floor(find_floors(input, draft)?.apply_to(draft))));
    }
}

/// Runs the pod-level guards, then fits the result to LimitRanges, API validation and node sizes.
pub fn size_pod(pod: &mut PodSizingState) {
    hpa::apply_hpa_floor(pod, preview_final_resources);
    apply_final_guards(pod);
    limit_range::fit_to_limit_ranges(pod);
    node_size::fit_to_node_size(pod);
}

/// Returns the values that the later guards would produce, and restores `pod`. Those guards also increase
/// requests, which reduces the deficit that the HPA guard must distribute.
fn preview_final_resources(pod: &mut PodSizingState) -> Vec<Resources> {
    let (checkpoints, pod_resources): (Vec<_>, _) = (
        pod.containers.iter().map(|state| (state.draft.clone(), state.trace.len())).collect(),
        pod.pod_resources,
    );
    apply_final_guards(pod);
    limit_range::fit_to_limit_ranges(pod);
    let values = pod.build_recommended_pod().container_resources;
    for (state, (draft, trace_length)) in pod.containers.iter_mut().zip(checkpoints) {
        state.draft = draft;
        state.trace.truncate(trace_length);
    }
    pod.pod_resources = pod_resources;
    values
}

fn apply_final_guards(pod: &mut PodSizingState) {
    let has_memory_advice = |state: &&mut ContainerSizingState| state.has_advice(Resource::Memory);
    pod.containers.iter_mut().filter(has_memory_advice).for_each(proposal::raise_limits_above_requests);
    let is_guaranteed = guaranteed::enforce_guaranteed_qos(pod);
    for state in pod.containers.iter_mut().filter(has_memory_advice) {
        if !is_guaranteed {
            state.apply_guard(memory_limit::lower_excess_limit);
            state.apply_guard(request_ratio::apply_request_ratio_floor);
        }
        state.apply_guard(max_decrease::limit_decreases);
    }
    platform::round_to_platform_size(pod);
    pod_level::raise_memory_limit(pod);
}
