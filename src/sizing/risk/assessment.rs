//! Risk assessment of a change, and enforcement of `--max-risk`.

use super::cause::{Risk, RiskCause, RiskLevel};
use crate::k8s::resource::{Field, Resource};
use crate::k8s::rules::hpa::includes_container;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::guards::hpa;
use crate::sizing::input::SizingInput;
use crate::sizing::memory_limit::compute_limit_floor;
use crate::sizing::note::{Note, RestrictionNote};
use crate::sizing::state::{ContainerSizingState, PodSizingState};

/// Returns the risk causes of each container's change, in the order of `pod.containers`.
fn find_risk_causes(pod: &PodSizingState) -> Vec<Vec<RiskCause>> {
    let retargeted_metrics = hpa::find_retargeted_metrics(pod);
    let find_causes = |state: &ContainerSizingState| {
        let mut causes: Vec<_> = Field::ALL_WITH_RESOURCES
            .into_iter()
            .filter_map(|(resource, field)| find_decrease_risk(state, resource, field))
            .collect();
        for metric in &retargeted_metrics {
            let request = state.draft.request[metric.resource];
            if includes_container(metric, state.input.container) && request.value != request.current {
                causes.push(RiskCause::HpaTargetChanged(metric.resource));
            }
        }
        causes
    };
    pod.containers.iter().map(find_causes).collect()
}

fn find_decrease_risk(
    ContainerSizingState { input, draft, .. }: &ContainerSizingState,
    resource: Resource,
    field: Field,
) -> Option<RiskCause> {
    let (bounded, peak) = (draft.get_value(resource, field), input.summary.get_memory_peak());
    if !bounded.is_decreased() {
        return None;
    }
    let is_memory = resource == Resource::Memory;
    let floor = compute_limit_floor(input, input.get_thresholds().lowered_limit_factor);
    Some(match field {
        Field::Limit if bounded.is_added_limit() => RiskCause::LimitAdded(resource),
        Field::Limit if is_memory && bounded.value < floor.compute_amount() => {
            RiskCause::MemoryLimitBelowFloor(floor)
        }
        Field::Limit => RiskCause::LimitDecreased(resource),
        Field::Request if bounded.value < bounded.current.scale_by(0.5) => {
            RiskCause::LargeRequestDecrease(resource)
        }
        Field::Request if is_memory && bounded.value < peak => RiskCause::MemoryRequestBelowPeak(peak),
        Field::Request => return None,
    })
}

/// Returns the risk of each container's change, in the order of `pod.containers`. Unchanged containers get
/// `low`.
pub fn assess_risks(pod: &PodSizingState) -> Vec<Risk> {
    let build_risk = |mut causes: Vec<RiskCause>| {
        let level = causes.iter().map(|cause| cause.get_level()).max().unwrap_or(RiskLevel::Low);
        causes.retain(|cause| cause.get_level() == level);
        causes.dedup();
        Risk { level, causes }
    };
    find_risk_causes(pod).into_iter().map(build_risk).collect()
}

/// Returns the risk causes that exceed each container's `max-risk`, in the order of `pod.containers`.
pub fn find_excess_risks(pod: &PodSizingState) -> Vec<Vec<RiskCause>> {
    if pod.containers.iter().all(|state| state.input.policy.max_risk == RiskLevel::High) {
        return Vec::new();
    }
    let mut causes_by_container = find_risk_causes(pod);
    for (causes, state) in causes_by_container.iter_mut().zip(&pod.containers) {
        causes.retain(|cause| cause.get_level() > state.input.policy.max_risk);
    }
    causes_by_container
}

/// Withholds the changes in `input.excess_risks`, so that later guards adjust the remaining values
/// accordingly.
pub fn withhold_changes(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    for cause in &input.excess_risks {
        let (resource, field) = cause.get_changed_field();
        let bounded = draft.get_value_mut(resource, field);
        if matches!(cause, RiskCause::HpaTargetChanged(_)) {
            bounded.freeze();
        } else {
            bounded.forbid_decrease();
        }
    }
    (!input.excess_risks.is_empty()).then(|| build_max_risk_note(input, &input.excess_risks))
}

/// Restores the current values of each resource in `causes`. This is the fallback if another guard reapplies
/// a withheld change.
pub fn revert_changes(state: &mut ContainerSizingState, causes: &[RiskCause]) {
    for cause in causes {
        let (resource, _) = cause.get_changed_field();
        state.draft.override_values(resource, state.draft.get_current_resources()[resource]);
    }
    if !causes.is_empty() {
        state.add_note(build_max_risk_note(&state.input, causes));
    }
}

fn build_max_risk_note(input: &SizingInput, causes: &[RiskCause]) -> Note {
    let mut causes = causes.to_vec();
    causes.dedup();
    RestrictionNote::MaxRisk { max_risk: input.policy.max_risk, causes }.into()
}
