//! Groups workloads by namespace, for the objects that apply to a whole namespace.

use super::error::GenerateError;
use super::manifest::GeneratedManifests;
use super::note::NamespaceNote;
use crate::k8s::inventory::{Constraints, LimitRange};
use crate::k8s::rules::pod::fill_pod_level_requests;
use crate::k8s::workload::{PodTemplate, Workload};
use crate::sizing::advice::{Report, WorkloadAdvice};
use crate::sizing::usage::history::Snapshot;

/// The fixed name of each generated LimitRange and ResourceQuota, so that a later run replaces the object.
pub const GENERATED_OBJECT_NAME: &str = "rightsize";

/// All workloads of one namespace, with their recommendations and the cluster's constraints.
pub struct NamespaceWorkloads<'a> {
    pub name: &'a str,
    pub workloads: Vec<(&'a Workload, &'a WorkloadAdvice)>,
    pub constraints: &'a Constraints,
}

impl NamespaceWorkloads<'_> {
    /// Returns the namespace's LimitRanges that the generated LimitRange would not replace.
    pub fn get_other_limit_ranges(&self) -> Vec<&LimitRange> {
        self.constraints
            .get_limit_ranges(self.name)
            .into_iter()
            .filter(|range| range.name != GENERATED_OBJECT_NAME)
            .collect()
    }
}

pub fn for_each_namespace(
    snapshot: &Snapshot,
    report: &Report,
    add_objects: impl Fn(&NamespaceWorkloads, &mut GeneratedManifests),
) -> Result<GeneratedManifests, GenerateError> {
    if snapshot.is_filtered {
        return Err(GenerateError::IncompleteNamespace);
    }
    let (all_workloads, mut generated) = (
        Vec::from_iter(snapshot.workloads.iter().map(|history| &history.workload).zip(&report.workloads)),
        GeneratedManifests::default(),
    );
    for workloads in all_workloads.chunk_by(|a, b| a.0.id.namespace == b.0.id.namespace) {
        let name = &workloads[0].0.id.namespace;
        match workloads.iter().find(|(workload, _)| workload.load_error.is_some()) {
            Some((failed, _)) => {
                generated.add_namespace_note(name, NamespaceNote::WorkloadUnreadable(failed.id.clone()))
            }
            None => add_objects(
                &NamespaceWorkloads {
                    name,
                    workloads: workloads.to_vec(),
                    constraints: &snapshot.constraints,
                },
                &mut generated,
            ),
        }
    }
    Ok(generated)
}

/// Returns the workload's template with the current and with the recommended resources. Both must pass
/// admission.
pub fn build_template_versions((workload, advice): &(&Workload, &WorkloadAdvice)) -> [PodTemplate; 2] {
    let mut recommended_template = workload.template.clone();
    for container in &mut recommended_template.containers {
        container.resources = advice
            .find_container(&container.name)
            .filter(|advice| advice.is_patchable)
            .map_or(container.resources, |advice| advice.recommended);
    }
    [workload.template.clone(), recommended_template].map(|mut template| {
        fill_pod_level_requests(&mut template);
        template
    })
}
