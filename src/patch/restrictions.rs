//! Finds the values that the source files cannot express. Sizing reruns with them, so the other values stay
//! consistent.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::matching::MatchedWorkload;
use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::workload::ObjectId;
use crate::manifests::object::{build_field_path, find_pod_path, list_containers};
use crate::manifests::{ManifestObject, SharedKey, SkippedItem};
use crate::sizing::advice::{Code, ContainerAdvice, Report, Status, WorkloadAdvice};
use crate::sizing::policy::Restrictions;
use crate::yaml::{Path, YamlValue, join_path};

/// The restrictions of each container of the matched workloads.
pub struct RestrictionSet {
    requested: Restrictions,
    containers: HashMap<ObjectId, HashMap<String, Restrictions>>,
}

/// One request or limit in an object, with its current and recommended values.
pub struct ResourceField<'a> {
    pub object_index: usize,
    /// The index of its workload, if that was measured.
    pub workload_index: Option<usize>,
    pub container: &'a str,
    pub resource: Resource,
    pub field: Field,
    pub path: Path,
    pub current: Option<Amount>,
    pub value: Option<Amount>,
    /// True if the field takes the value of the others that share its key, even a lower one.
    pub inherits_shared_value: bool,
}

/// Returns the comment that maps a `resources` key to `container`.
pub fn format_mapping_comment(id: &ObjectId, container: &str) -> String {
    format!("# rightsize: {}/{}/{}/{container}", id.namespace, id.kind, id.name)
}

/// A Job that runs once for each deployment, such as a migration, often takes the resources of its
/// application and is too short to be measured. Its requests follow the application's, and its limits are
/// never lowered.
fn is_hook_job(data: &YamlValue) -> bool {
    let mut annotations = data.get("metadata.annotations").into_iter().flat_map(YamlValue::iter_entries);
    data.get_text("kind") == Some("Job")
        && annotations.any(|(key, _)| ["helm.sh/hook", "argocd.argoproj.io/hook"].contains(&key))
}

/// Maps a missing limit to the highest amount, and a missing request to the lowest.
fn to_comparable_amount(field: Field, value: Option<Amount>) -> Amount {
    value.unwrap_or(if field == Field::Limit { Amount(u64::MAX) } else { Amount::ZERO })
}

/// The path of the pod spec, where the object itself has pod-level resources that can be edited.
pub fn find_pod_resources_path(object: &ManifestObject) -> Option<Path> {
    let spec = join_path(&find_pod_path(&object.data)?, &["spec"]);
    (object.edit_scope.is_none()
        && object.read_only_reason.is_none()
        && object.data.get_by_path(&spec)?.get("resources").is_some())
    .then_some(spec)
}

impl RestrictionSet {
    pub fn new(requested: Restrictions, matches: &[MatchedWorkload]) -> Self {
        let mut restriction_set = Self { requested, containers: HashMap::new() };
        for matched in matches {
            matched.file_state.undeployed_containers.iter().for_each(|container| {
                restriction_set.get_restrictions_mut(&matched.id, container).has_undeployed_image = true
            });
            for (container, values) in &matched.file_state.deployed_values {
                restriction_set.get_restrictions_mut(&matched.id, container).deployed_resources = *values;
            }
        }
        restriction_set
    }

    pub fn get_restrictions(&self, workload: &ObjectId, container: &str) -> Restrictions {
        self.containers
            .get(workload)
            .and_then(|containers| containers.get(container))
            .copied()
            .unwrap_or(self.requested)
    }

    fn get_restrictions_mut(&mut self, workload: &ObjectId, container: &str) -> &mut Restrictions {
        self.containers
            .entry(workload.clone())
            .or_default()
            .entry(container.to_owned())
            .or_insert(self.requested)
    }

    /// Every request and limit of the matched workloads and of the charts' other objects. Fields that share
    /// one Helm values key all get the largest value.
    pub fn list_resource_fields<'a>(
        &self,
        objects: &[&'a ManifestObject],
        matches: &[MatchedWorkload],
        report: &Report,
    ) -> Vec<(ResourceField<'a>, Option<Amount>)> {
        let workload_indices: HashMap<usize, usize> =
            matches.iter().enumerate().map(|(index, matched)| (matched.object_index, index)).collect();
        let mut resource_fields = Vec::new();
        for (object_index, object) in objects.iter().enumerate().filter(|(object_index, object)| {
            object.edit_scope.is_some() || workload_indices.contains_key(object_index)
        }) {
            let (workload_index, is_hook) =
                (workload_indices.get(&object_index).copied(), is_hook_job(&object.data));
            for (container, container_path) in list_containers(&object.data) {
                let workload_advice = workload_index.map(|index| &report.workloads[index]);
                let advice = workload_advice.and_then(|workload_advice| {
                    Some((
                        self.get_restrictions(&workload_advice.id, container),
                        workload_advice.containers.iter().find(|advice| advice.container == container)?,
                    ))
                });
                for (resource, field) in Field::ALL_WITH_RESOURCES {
                    let path = build_field_path(&container_path, resource, field);
                    let declared_value = object
                        .data
                        .get_by_path(&path)
                        .and_then(|value| resource.parse(value.as_text()?).ok());
                    let current =
                        advice.map_or(declared_value, |(_, advice)| advice.current[resource][field]);
                    let value = advice
                        .filter(|(restrictions, _)| !restrictions.is_frozen[resource])
                        .map_or(current, |(_, advice)| advice.recommended[resource][field]);
                    resource_fields.push(ResourceField {
                        object_index,
                        workload_index,
                        container,
                        resource,
                        field,
                        path,
                        current,
                        value,
                        inherits_shared_value: field == Field::Request
                            && is_hook
                            && advice.is_none_or(|(_, advice)| advice.status == Status::InsufficientData),
                    });
                }
            }
        }
        let get_key = |resource_field: &ResourceField| {
            objects[resource_field.object_index].edit_scope.as_ref()?.keys.get(&resource_field.path)
        };
        let mut largest: BTreeMap<&SharedKey, (Amount, Option<Amount>)> = BTreeMap::new();
        for (key, resource_field) in resource_fields
            .iter()
            .filter(|resource_field| !resource_field.inherits_shared_value)
            .filter_map(|resource_field| Some((get_key(resource_field)?, resource_field)))
        {
            let candidate =
                (to_comparable_amount(resource_field.field, resource_field.value), resource_field.value);
            largest.entry(key).and_modify(|maximum| *maximum = candidate.max(*maximum)).or_insert(candidate);
        }
        // A key none of whose fields changes is kept, even if the chart gives its fields different defaults.
        let changed: BTreeSet<&SharedKey> = resource_fields
            .iter()
            .filter(|resource_field| resource_field.value != resource_field.current)
            .filter_map(get_key)
            .collect();
        let apply_shared_value = |resource_field: ResourceField<'a>| {
            let value = get_key(&resource_field)
                .filter(|key| changed.contains(key))
                .map_or(resource_field.value, |key| largest[key].1);
            (resource_field, value)
        };
        resource_fields.into_iter().map(apply_shared_value).collect()
    }

    /// Returns whether any restriction was added.
    pub fn add_source_restrictions(
        &mut self,
        objects: &[&ManifestObject],
        matches: &[MatchedWorkload],
        report: &Report,
        skipped: &mut BTreeSet<SkippedItem>,
    ) -> bool {
        let before = self.containers.clone();
        let mut record_skip = |matched: &MatchedWorkload, container: Option<&str>, reason: String| {
            let subject = container.map_or_else(
                || matched.id.to_string(),
                |container| format!("{} container {container}", matched.id),
            );
            skipped.insert(SkippedItem {
                origin: objects[matched.object_index].origin.clone(),
                subject,
                reason,
            });
        };
        for (matched, workload) in matches.iter().zip(&report.workloads) {
            for advice in &workload.containers {
                if matched.container_paths.contains_key(&*advice.container)
                    && let Some(reason) = find_skip_reason(advice)
                {
                    record_skip(matched, Some(&advice.container), reason);
                }
                if is_oom_killed_sidecar(advice) {
                    let limit =
                        Resource::Memory.format_amount(advice.recommended.memory.limit.unwrap_or_default());
                    let reason = format!(
                        "this injected container was OOM-killed and needs a memory limit of {limit}; set that \
                         in the injector's configuration"
                    );
                    record_skip(matched, Some(&advice.container), reason);
                }
                let read_only_reason = &objects[matched.object_index].read_only_reason;
                let has_change = advice.recommended != advice.current || advice.oom_floor.is_some();
                if let Some(reason) = read_only_reason
                    && advice.is_patchable
                    && has_change
                {
                    record_skip(matched, Some(&advice.container), reason.clone());
                }
                if (read_only_reason.is_some()
                    || !advice.is_patchable && advice.recommended != advice.current)
                    && matched.container_paths.contains_key(&*advice.container)
                {
                    Resource::ALL.into_iter().for_each(|resource| {
                        self.get_restrictions_mut(&matched.id, &advice.container).is_frozen[resource] = true
                    });
                }
            }
        }
        for (matched, workload) in matches.iter().zip(&report.workloads) {
            let pod_resources = workload.pod_resources;
            if pod_resources.current != pod_resources.recommended
                && find_pod_resources_path(objects[matched.object_index]).is_none()
            {
                workload.containers.iter().for_each(|advice| {
                    self.get_restrictions_mut(&matched.id, &advice.container).is_frozen.memory = true
                });
                let limit = Resource::Memory
                    .format_amount(pod_resources.recommended.memory.limit.unwrap_or_default());
                record_skip(
                    matched,
                    None,
                    format!("the pod-level memory limit must increase to {limit}, which this run cannot set"),
                );
            }
        }
        for (resource_field, shared) in self.list_resource_fields(objects, matches, report) {
            let (Some(workload_index), Some(scope)) =
                (resource_field.workload_index, &objects[resource_field.object_index].edit_scope)
            else {
                continue;
            };
            let (matched, ResourceField { container, resource, field, .. }) =
                (&matches[workload_index], &resource_field);
            match scope.keys.get(&resource_field.path) {
                None if resource_field.value != resource_field.current => {
                    self.get_restrictions_mut(&matched.id, container).is_frozen[*resource] = true;
                    record_skip(
                        matched,
                        Some(container),
                        format!(
                            "no key of the chart's values sets the container's {resource}; if a file has \
                             the values, mark the `resources` key with `{}`",
                            format_mapping_comment(&matched.id, container)
                        ),
                    );
                }
                Some(key) if shared != resource_field.value && !resource_field.inherits_shared_value => {
                    self.get_restrictions_mut(&matched.id, container).shared_minimum[*resource][*field] =
                        Some(to_comparable_amount(*field, shared));
                    record_skip(
                        matched,
                        Some(container),
                        format!("{key} also feeds a container that needs more, or was not measured"),
                    );
                }
                _ => {}
            }
        }
        // Which HPA targets must change is known only once the requests have converged.
        if self.containers == before {
            for (matched, workload) in matches.iter().zip(&report.workloads) {
                self.freeze_coupled_requests(objects, matched, workload)
                    .into_iter()
                    .for_each(|reason| record_skip(matched, None, reason));
            }
        }
        self.containers != before
    }

    /// Keeps each request unchanged whose change needs a new HPA target that cannot be edited.
    fn freeze_coupled_requests(
        &mut self,
        objects: &[&ManifestObject],
        matched: &MatchedWorkload,
        workload: &WorkloadAdvice,
    ) -> Vec<String> {
        let is_writable = |(object_index, path): (usize, Path)| {
            if objects[object_index].read_only_reason.is_some() {
                return false;
            }
            let Some(scope) = &objects[object_index].edit_scope else { return true };
            let count_uses = |key: &SharedKey| {
                objects
                    .iter()
                    .flat_map(|object| &object.edit_scope)
                    .flat_map(|scope| scope.keys.values())
                    .filter(|other| *other == key)
                    .count()
            };
            scope.keys.get(&path).is_some_and(|key| count_uses(key) == 1)
        };
        let changed_targets =
            workload.hpa_targets.iter().filter(|target| target.percent.current != target.percent.recommended);
        let mut reasons = Vec::new();
        for target in changed_targets
            .filter(|target| !matched.locate_hpa_target(objects, target).is_some_and(is_writable))
        {
            for advice in &workload.containers {
                let restrictions = self.get_restrictions_mut(&matched.id, &advice.container);
                // In a Guaranteed pod a limit change moves a fixed request too. The second pass then freezes
                // the limit.
                restrictions.is_frozen[target.resource] |=
                    std::mem::replace(&mut restrictions.is_request_fixed[target.resource], true);
            }
            let name = target
                .scaled_object
                .as_ref()
                .map_or_else(|| format!("HPA {}", target.hpa), |name| format!("ScaledObject {name}"));
            reasons.push(format!(
                "the {} request needs a target of {}% in {name}, which this run cannot set",
                target.resource, target.percent.recommended
            ));
        }
        reasons
    }
}

/// Whether the container needs a higher memory limit, which only its injector's configuration can set.
pub fn is_oom_killed_sidecar(advice: &ContainerAdvice) -> bool {
    advice.needs_higher_limit_after_oom_kill() && advice.iter_notes().any(|note| note.code == Code::Injected)
}

fn find_skip_reason(advice: &ContainerAdvice) -> Option<String> {
    let is_cause = |code| match advice.status {
        Status::InsufficientData => code == Code::ShortHistory,
        _ if advice.is_patchable => code == Code::NotDeployed,
        _ => matches!(code, Code::Failed | Code::Vpa | Code::UnevenReplicas | Code::Excluded | Code::Canary),
    };
    advice.iter_notes().filter(|note| is_cause(note.code)).last().map(ToString::to_string)
}
