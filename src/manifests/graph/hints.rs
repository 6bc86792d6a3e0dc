//! Decides from the measured workloads which steps are worth rendering.

use std::collections::HashSet;

use crate::k8s::deployer::Deployer;
use crate::k8s::kind::Kind;
use crate::k8s::workload::Workload;
use crate::manifests::controllers::get_target_namespace;
use crate::manifests::step::RenderStep;
use crate::manifests::types::ManifestObject;

/// The names and namespaces under which a repository can define the measured workloads.
pub struct WorkloadHints {
    /// The names of the workloads, and of their releases, deployers and operators' objects.
    names: HashSet<String>,
    /// The namespaces of the unattributed workloads.
    unlabelled_namespaces: HashSet<String>,
    live_deployers: HashSet<(Kind, String)>,
    /// True if a build that has none of `names` in its files can be omitted.
    is_narrow: bool,
}

/// Returns the workloads that any deployer may have created. If some workloads have a deployer's labels, then
/// of the others only those of an operator can belong to one.
pub fn list_unattributed_workloads<'a>(workloads: &[&'a Workload]) -> Vec<&'a Workload> {
    let is_labelled = |workload: &&Workload| workload.get_tracking_metadata().has_deployer();
    let has_labels = workloads.iter().any(is_labelled);
    let is_of_operator =
        |workload: &&Workload| workload.controller.is_some() || workload.id.kind.get_definition().is_none();
    workloads
        .iter()
        .copied()
        .filter(|workload| !is_labelled(workload) && (!has_labels || is_of_operator(workload)))
        .collect()
}

impl WorkloadHints {
    pub fn new(workloads: &[&Workload], deployers: &[Deployer], is_narrow: bool) -> Self {
        let list_names = |workload: &&Workload| {
            let metadata = workload.get_tracking_metadata();
            let deployer_names = Deployer::KINDS.map(|kind| metadata.get_deployer_name(&kind));
            let object_names = [Some(workload.get_template_owner()), workload.controller.as_ref()]
                .map(|id| id.map(|id| id.name.as_str()));
            let names = deployer_names.into_iter().chain([metadata.get_instance_name()]).chain(object_names);
            names.flatten().map(str::to_owned).collect::<Vec<_>>()
        };
        let unlabelled_workloads = list_unattributed_workloads(workloads).into_iter();
        Self {
            names: workloads.iter().flat_map(list_names).collect(),
            unlabelled_namespaces: unlabelled_workloads
                .map(|workload| workload.id.namespace.clone())
                .collect(),
            live_deployers: deployers
                .iter()
                .map(|deployer| (deployer.id.kind.clone(), deployer.id.name.clone()))
                .collect(),
            is_narrow,
        }
    }

    pub(super) fn may_need_release(&self, declaration: &ManifestObject, may_nest_steps: bool) -> bool {
        let id = declaration.get_id();
        if self.names.contains(&id.name) {
            return true;
        }
        let is_live = self.live_deployers.contains(&(id.kind.clone(), id.name))
            || self.live_deployers.iter().all(|(kind, _)| *kind != id.kind);
        let has_unlabelled_workload = match get_target_namespace(&declaration.data) {
            Some(namespace) => self.unlabelled_namespaces.contains(namespace),
            None => !self.unlabelled_namespaces.is_empty(),
        };
        is_live && (has_unlabelled_workload || may_nest_steps && !self.is_narrow)
    }

    pub(super) fn may_need_files(&self, declaration: Option<&ManifestObject>, step: &dyn RenderStep) -> bool {
        !self.is_narrow
            || declaration.is_some_and(|declaration| self.names.contains(&declaration.get_id().name))
            || step.has_input_text(&|text| self.names.iter().any(|name| text.contains(name)))
    }
}
