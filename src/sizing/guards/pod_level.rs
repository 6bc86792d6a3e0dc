//! Pod-level `spec.resources` apply to the containers that have no values of their own.

use crate::k8s::resource::Resource;
use crate::k8s::resource::{Amount, RequestAndLimit};
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::note::{Note, PodNote};
use crate::sizing::state::PodSizingState;

/// The scheduler reserves the pod's request, so a container request under it would save nothing.
pub fn leave_requests_unset(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let is_covered = |resource: &Resource| {
        input.get_workload().template.resources[*resource] != RequestAndLimit::default()
            && draft.request[*resource].current == Amount::ZERO
    };
    let covered_resources: Vec<_> = Resource::ALL.into_iter().filter(is_covered).collect();
    covered_resources.iter().for_each(|resource| draft.request[*resource].freeze());
    (!covered_resources.is_empty())
        .then(|| PodNote::PodLevelValuesApply { resources: covered_resources }.into())
}

/// Increases the pod-level memory limit if a container's OOM floor requires it.
pub fn raise_memory_limit(pod: &mut PodSizingState) {
    pod.pod_resources = pod.get_workload().template.resources;
    let RequestAndLimit { request, limit: Some(limit) } = pod.pod_resources.memory else { return };
    let band_low = pod.get_thresholds().limit_band_low;
    let patchable_containers = pod
        .iter_editable_mut()
        .filter(|state| state.draft.is_patchable && !state.input.policy.restrictions.is_frozen.memory);
    let oom_floors = patchable_containers.filter_map(|state| Some((state.draft.oom_floor?, state)));
    let Some((required_limit, state)) = oom_floors
        .max_by_key(|(required_limit, _)| *required_limit)
        .filter(|(required_limit, _)| limit < required_limit.scale_by(band_low))
    else {
        return;
    };
    state.add_note(PodNote::PodLevelLimitRaised { current: limit, limit: required_limit });
    // A pod whose request equals its limit may be Guaranteed, and stays so.
    pod.pod_resources.memory = RequestAndLimit {
        request: if request == Some(limit) { Some(required_limit) } else { request },
        limit: Some(required_limit),
    };
}
