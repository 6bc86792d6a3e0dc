//! Containers whose resources are managed outside the workload's template.

use crate::k8s::resource::Resource;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::note::{Note, RestrictionNote};

pub fn mark_vpa_managed(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let vpa =
        input.get_workload().vpa.as_ref().filter(|vpa| vpa.controls_container(&input.container.name))?;
    draft.is_patchable = false;
    let bounds = vpa.recommendations.get(&input.container.name).copied().unwrap_or_default();
    let targets =
        Resource::ALL.into_iter().filter_map(|resource| Some((resource, bounds[resource]?.target))).collect();
    Some(RestrictionNote::ManagedByVpa { vpa: vpa.name.clone(), mode: vpa.mode.clone(), targets }.into())
}

pub fn mark_injected(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    draft.is_patchable &= !input.container.is_injected;
    input.container.is_injected.then(|| RestrictionNote::Injected.into())
}

pub fn report_operator(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    if input.get_workload().get_canary_target().is_some() {
        return None;
    }
    draft.is_patchable &= input.get_workload().controller.is_none() || input.policy.has_editable_source;
    input.get_workload().controller.clone().map(|owner| RestrictionNote::ManagedByOperator { owner }.into())
}

pub fn mark_excluded(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    draft.is_patchable &= !input.policy.is_excluded;
    input.policy.is_excluded.then(|| RestrictionNote::Excluded.into())
}

pub fn mark_canary(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    if let Some(target) = input.get_workload().get_canary_target() {
        draft.is_patchable = false;
        return Some(RestrictionNote::CanaryPrimary { target }.into());
    }
    let primary = input.history.primary.as_ref()?.name.clone();
    Some(RestrictionNote::CanaryTarget { primary }.into())
}
