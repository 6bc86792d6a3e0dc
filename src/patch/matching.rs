//! Pairs each object with the workload that was measured, by namespace, kind and name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::error::{PlanError, Result};
use super::file_overrides::{self, FileState};
use crate::k8s::autoscaler::Autoscaler;
use crate::k8s::kind::Kind;
use crate::k8s::workload::{ObjectId, Workload};
use crate::manifests::object::{find_autoscaler, find_pod_path, list_containers};
use crate::manifests::{ManifestObject, SkippedItem};
use crate::sizing::advice::HpaTargetAdvice;
use crate::sizing::usage::history::Snapshot;
use crate::yaml::Path;

/// A measured workload with its input objects. Matches are in the order of the snapshot's workloads.
pub struct MatchedWorkload<'a> {
    pub id: ObjectId,
    /// The index of the object that holds its pod template.
    pub object_index: usize,
    pub container_paths: HashMap<&'a str, Path>,
    pub autoscalers: Vec<(usize, Autoscaler)>,
    pub file_state: FileState,
}

impl MatchedWorkload<'_> {
    /// `workload` has the values of the files. Returns a note if they differ from the live ones.
    pub fn describe_undeployed_values(
        &self,
        objects: &[&ManifestObject],
        workload: &Workload,
    ) -> Option<SkippedItem> {
        let differing_containers = workload.template.containers.iter().filter(|container| {
            self.file_state
                .deployed_values
                .iter()
                .any(|(name, resources)| *name == container.name && *resources != container.resources)
        });
        let names: Vec<_> = differing_containers.map(|container| container.name.as_str()).collect();
        (!names.is_empty()).then(|| SkippedItem {
            origin: objects[self.object_index].origin.clone(),
            subject: self.id.to_string(),
            reason: format!(
                "the files have other resources for {} than the cluster runs; sizing starts from the files",
                names.join(" and ")
            ),
        })
    }

    /// The index of the object that holds this HPA target, and the target's path in it.
    pub fn locate_hpa_target(
        &self,
        objects: &[&ManifestObject],
        advice: &HpaTargetAdvice,
    ) -> Option<(usize, Path)> {
        self.autoscalers.iter().find_map(|(object_index, autoscaler)| {
            let name = if autoscaler.is_keda { advice.scaled_object.as_ref()? } else { &advice.hpa };
            let (.., path) = autoscaler.iter_utilization_targets().find(|(metric, ..)| {
                metric.resource == advice.resource && metric.container == advice.container
            })?;
            (objects[*object_index].get_id().name == *name).then(|| (*object_index, path.clone()))
        })
    }
}

/// The ids of the objects that have a pod template.
pub fn collect_workload_ids(objects: &[&ManifestObject]) -> BTreeSet<ObjectId> {
    objects
        .iter()
        .filter(|object| find_pod_path(&object.data).is_some())
        .map(|object| object.get_id())
        .collect()
}

/// Removes the unmatched workloads from `snapshot`, and gives the others the values in their files.
pub fn match_workloads<'a>(
    objects: &[&'a ManifestObject],
    snapshot: &mut Snapshot,
    namespace: Option<&str>,
    skipped: &mut BTreeSet<SkippedItem>,
    unmeasured: &mut Vec<(SkippedItem, ObjectId)>,
) -> Result<Vec<MatchedWorkload<'a>>> {
    let get_qualified_id = |object: &ManifestObject| {
        let id = object.get_id();
        if id.namespace.is_empty() {
            ObjectId { namespace: namespace.unwrap_or_default().to_owned(), ..id }
        } else {
            id
        }
    };
    let mut workloads_by_name: HashMap<(&Kind, &str), Vec<usize>> = HashMap::new();
    for (index, history) in snapshot.workloads.iter().enumerate() {
        let template_owner = history.workload.get_template_owner();
        workloads_by_name.entry((&template_owner.kind, &template_owner.name)).or_default().push(index);
    }
    let mut autoscalers: HashMap<(Kind, String), Vec<(usize, Autoscaler)>> = HashMap::new();
    for (object_index, autoscaler) in objects
        .iter()
        .enumerate()
        .filter_map(|(object_index, object)| Some((object_index, find_autoscaler(&object.data)?)))
    {
        autoscalers
            .entry((autoscaler.target.kind.clone(), autoscaler.target.name.clone()))
            .or_default()
            .push((object_index, autoscaler));
    }

    let mut object_index_by_workload: BTreeMap<usize, usize> = BTreeMap::new();
    for (object_index, object) in
        objects.iter().enumerate().filter(|(_, object)| find_pod_path(&object.data).is_some())
    {
        let id = get_qualified_id(object);
        let mut candidates = workloads_by_name.get(&(&id.kind, &*id.name)).cloned().unwrap_or_default();
        candidates.retain(|index| {
            id.namespace.is_empty() || snapshot.workloads[*index].workload.id.namespace == id.namespace
        });
        // A Deployment that a Rollout's `workloadRef` names matches the Rollout, even if it still has pods.
        let has_workload_ref = |index: &usize| snapshot.workloads[*index].workload.template_source.is_some();
        if candidates.iter().any(has_workload_ref) {
            candidates.retain(has_workload_ref);
        }
        match candidates.as_slice() {
            [] => {
                let namespace_clause = if id.namespace.is_empty() {
                    String::new()
                } else {
                    format!(" in namespace {}", id.namespace)
                };
                let item = SkippedItem {
                    origin: object.origin.clone(),
                    subject: id.to_string(),
                    reason: format!("no such workload was measured{namespace_clause}"),
                };
                skipped.insert(item.clone());
                unmeasured.push((item, id));
            }
            [index] => {
                if let Some(other_index) = object_index_by_workload.insert(*index, object_index) {
                    return Err(build_duplicate_error(&id, objects[other_index], object));
                }
            }
            ambiguous => {
                let matches =
                    ambiguous.iter().map(|index| snapshot.workloads[*index].workload.id.clone()).collect();
                return Err(PlanError::AmbiguousNamespace {
                    origin: object.origin.clone(),
                    id: Box::new(id),
                    matches,
                });
            }
        }
    }

    let mut matches = Vec::new();
    for (index, mut history) in std::mem::take(&mut snapshot.workloads).into_iter().enumerate() {
        let Some(&object_index) = object_index_by_workload.get(&index) else { continue };
        let (object, id) = (objects[object_index], history.workload.id.clone());
        let is_in_namespace = |(autoscaler_index, _): &mut (usize, Autoscaler)| {
            [String::new(), id.namespace.clone()]
                .contains(&get_qualified_id(objects[*autoscaler_index]).namespace)
        };
        let candidates = autoscalers.get_mut(&(id.kind.clone(), id.name.clone()));
        let workload_autoscalers: Vec<_> = candidates
            .map(|autoscalers_of_target| autoscalers_of_target.extract_if(.., is_in_namespace).collect())
            .unwrap_or_default();
        if let Some(pair) = workload_autoscalers
            .windows(2)
            .find(|pair| objects[pair[0].0].get_id().name == objects[pair[1].0].get_id().name)
        {
            return Err(build_duplicate_error(
                &objects[pair[0].0].get_id(),
                objects[pair[0].0],
                objects[pair[1].0],
            ));
        }

        match file_overrides::override_workload(
            &mut history.workload,
            object,
            workload_autoscalers.iter().map(|(_, autoscaler)| autoscaler),
            &mut snapshot.constraints,
            &snapshot.memory_settings,
        )? {
            Some(file_state) => {
                matches.push(MatchedWorkload {
                    id,
                    object_index,
                    container_paths: list_containers(&object.data).into_iter().collect(),
                    autoscalers: workload_autoscalers,
                    file_state,
                });
                snapshot.workloads.push(history);
            }
            None => {
                let reason =
                    "the release also takes values from elsewhere, and without those it renders other \
                              resources than the live ones"
                        .to_owned();
                skipped.insert(SkippedItem {
                    origin: object.origin.clone(),
                    subject: id.to_string(),
                    reason,
                });
            }
        }
    }
    Ok(matches)
}

fn build_duplicate_error(id: &ObjectId, first: &ManifestObject, second: &ManifestObject) -> PlanError {
    PlanError::DuplicateDefinition {
        id: Box::new(id.clone()),
        origins: [first, second].map(|object| object.origin.clone()),
    }
}
