//! The mutable sizing state of a container and of a pod.

use super::advice::TraceEntry;
use super::context::SizingContext;
use super::draft::ResourceDraft;
use super::input::SizingInput;
use super::note::Note;
use super::policy::Thresholds;
use super::replay::LoadHistory;
use super::usage::history::WorkloadHistory;
use crate::k8s::resource::{Bounds, PerResource, RequestAndLimit, Resource, Resources};
use crate::k8s::rules::pod::{Pod, apply_defaults};
use crate::k8s::workload::Workload;

/// The input and the draft recommendation of one container.
pub struct ContainerSizingState<'a> {
    pub input: SizingInput<'a>,
    pub draft: ResourceDraft,
    /// The strategy's bounds. `None` if the history is insufficient.
    pub bounds: Option<PerResource<Bounds>>,
    pub trace: Vec<TraceEntry>,
}

/// Adjusts the draft, and optionally returns a note that explains the adjustment.
pub type Guard = fn(&SizingInput, &mut ResourceDraft) -> Option<Note>;

impl<'a> ContainerSizingState<'a> {
    pub fn new(input: SizingInput<'a>) -> Self {
        let mut current_resources = apply_defaults(input.container.resources, &input.get_limit_ranges());
        if input.get_workload().template.platform.enforces_requests() {
            current_resources = PerResource::from_fn(|resource| RequestAndLimit {
                limit: current_resources[resource].request,
                ..current_resources[resource]
            });
        }
        Self {
            draft: ResourceDraft::new(
                current_resources,
                1.0 + input.policy.tolerance,
                input.get_thresholds().limit_band_high,
            ),
            input,
            bounds: None,
            trace: Vec::new(),
        }
    }

    pub fn apply_guard(&mut self, guard: impl FnOnce(&SizingInput, &mut ResourceDraft) -> Option<Note>) {
        if let Some(note) = guard(&self.input, &mut self.draft) {
            self.add_note(note);
        }
    }

    pub fn add_note(&mut self, note: impl Into<Note>) {
        let (note, values) = (note.into(), self.draft.get_recommended_resources());
        self.trace.push(TraceEntry { code: note.get_code(), note, values });
    }

    /// Whether a change to this container's values can be applied.
    pub fn is_editable(&self) -> bool {
        !self.is_report_only() && self.input.error.is_none()
    }

    /// Whether the container is injected or excluded, so that its advice is reported but never applied.
    pub fn is_report_only(&self) -> bool {
        self.input.container.is_injected || self.input.policy.is_excluded
    }

    /// Whether the container has a recommendation for `resource`.
    pub fn has_advice(&self, resource: Resource) -> bool {
        self.bounds.is_some() || self.draft.has_changes(resource)
    }

    /// Returns the resources that the pods would have after the advice is applied to the template.
    pub fn get_applied_resources(&self) -> Resources {
        if self.is_editable() {
            self.draft.get_recommended_resources()
        } else {
            self.draft.get_current_resources()
        }
    }
}

/// The sizing state of one workload's containers, in template order.
pub struct PodSizingState<'a> {
    pub context: SizingContext<'a>,
    pub history: &'a WorkloadHistory,
    pub containers: Vec<ContainerSizingState<'a>>,
    /// The recommended pod-level `spec.resources`.
    pub pod_resources: Resources,
    /// `None` if the workload has no HPA.
    pub load_history: Option<LoadHistory>,
}

impl<'a> PodSizingState<'a> {
    pub fn new(
        context: SizingContext<'a>,
        history: &'a WorkloadHistory,
        states: Vec<ContainerSizingState<'a>>,
    ) -> Self {
        Self {
            context,
            history,
            containers: states,
            pod_resources: history.workload.template.resources,
            load_history: (!history.workload.hpas.is_empty()).then(|| LoadHistory::from_history(history)),
        }
    }

    pub fn get_workload(&self) -> &'a Workload {
        &self.history.workload
    }

    /// Returns the first container's thresholds, which are identical for all containers.
    pub fn get_thresholds(&self) -> Thresholds {
        self.containers.first().map(|state| *state.input.get_thresholds()).unwrap_or_default()
    }

    pub fn build_current_pod(&self) -> Pod<'a> {
        Pod {
            template: &self.get_workload().template,
            container_resources: self
                .containers
                .iter()
                .map(|state| state.draft.get_current_resources())
                .collect(),
            pod_level_resources: self.get_workload().template.resources,
        }
    }

    pub fn build_recommended_pod(&self) -> Pod<'a> {
        Pod {
            template: &self.get_workload().template,
            container_resources: self
                .containers
                .iter()
                .map(ContainerSizingState::get_applied_resources)
                .collect(),
            pod_level_resources: self.pod_resources,
        }
    }

    pub fn iter_editable_mut(&mut self) -> impl Iterator<Item = &mut ContainerSizingState<'a>> {
        self.containers.iter_mut().filter(|state| state.is_editable())
    }
}
