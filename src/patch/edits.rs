//! Builds the edits that change each object's current values to the recommended values.

use std::collections::BTreeSet;

use super::matching::MatchedWorkload;
use super::restrictions::{RestrictionSet, find_pod_resources_path};
use crate::k8s::resource::Field;
use crate::k8s::resource::Resource::Memory;
use crate::k8s::workload::ANNOTATION_PREFIX;
use crate::manifests::object::build_field_path;
use crate::manifests::{ManifestObject, SkippedItem};
use crate::sizing::OOM_FLOOR_KEY;
use crate::sizing::advice::{Report, WorkloadAdvice};
use crate::yaml::{Edit, YamlValue, join_path};

/// One value that an edit changes.
pub struct ValueChange {
    /// The index of its workload in the report.
    pub workload_index: usize,
    pub origin: String,
    pub container: Option<String>,
    pub field_name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

pub fn build_edits(
    objects: &[&ManifestObject],
    matches: &[MatchedWorkload],
    report: &Report,
    restriction_set: &RestrictionSet,
    skipped: &mut BTreeSet<SkippedItem>,
    notes: &mut BTreeSet<SkippedItem>,
) -> (Vec<Vec<Edit>>, Vec<ValueChange>) {
    let (mut edits, mut changes) = (vec![Vec::new(); objects.len()], Vec::new());
    let mut add_edit = |workload_index: Option<usize>,
                        object_index: usize,
                        container: Option<&str>,
                        field_name: String,
                        edit: Edit| {
        let to_text = |value: Option<&YamlValue>| value.and_then(YamlValue::as_text).map(str::to_owned);
        let (origin, before, after) = (
            objects[object_index].origin.clone(),
            to_text(objects[object_index].data.get_by_path(&edit.path)),
            to_text(edit.value.as_ref()),
        );
        changes.extend(workload_index.map(|workload_index| ValueChange {
            workload_index,
            origin,
            container: container.map(str::to_owned),
            field_name,
            before,
            after,
        }));
        edits[object_index].push(edit);
    };
    let mut resource_fields = restriction_set.list_resource_fields(objects, matches, report);
    resource_fields.retain(|(resource_field, value)| *value != resource_field.current);
    // Requests precede limits, which is the conventional key order.
    resource_fields.sort_by_key(|(resource_field, _)| {
        (
            resource_field.object_index,
            resource_field.path[..resource_field.path.len() - 2].to_vec(),
            resource_field.field as u8,
        )
    });
    for (resource_field, value) in resource_fields {
        if resource_field.inherits_shared_value {
            let object = objects[resource_field.object_index];
            notes.insert(SkippedItem {
                origin: object.origin.clone(),
                subject: object.get_id().to_string(),
                reason: "this hook shares a values key with its application, so its requests change too"
                    .to_owned(),
            });
        }
        let value = value.map(|value| {
            YamlValue::from_text_preserving_type(
                objects[resource_field.object_index].data.get_by_path(&resource_field.path),
                &resource_field.resource.format_amount(value),
            )
        });
        add_edit(
            resource_field.workload_index,
            resource_field.object_index,
            Some(resource_field.container),
            format!("{} {}", resource_field.resource, resource_field.field),
            Edit { path: resource_field.path, value },
        );
    }

    for (workload_index, (matched, workload)) in matches.iter().zip(&report.workloads).enumerate() {
        for target in
            workload.hpa_targets.iter().filter(|target| target.percent.current != target.percent.recommended)
        {
            let Some((object_index, target_path)) = matched.locate_hpa_target(objects, target) else {
                continue;
            };
            let value = YamlValue::from_text_preserving_type(
                objects[object_index].data.get_by_path(&target_path),
                &target.percent.recommended.to_string(),
            );
            add_edit(
                Some(workload_index),
                object_index,
                None,
                format!("HPA {} target", target.resource),
                Edit::set(target_path, value),
            );
        }
        for field in Field::ALL {
            let change = workload.pod_resources.map(|resources| resources.memory[field]);
            if let Some(value) = change.recommended
                && change.recommended != change.current
                && let Some(spec) = find_pod_resources_path(objects[matched.object_index])
            {
                let edit = Edit::set(
                    build_field_path(&spec, Memory, field),
                    YamlValue::from_string(Memory.format_amount(value)),
                );
                add_edit(
                    Some(workload_index),
                    matched.object_index,
                    None,
                    format!("pod-level memory {field}"),
                    edit,
                );
            }
        }
        let Some(floors) = build_oom_floor_annotation(matched, workload, restriction_set) else { continue };
        let (object, key) = (objects[matched.object_index], format!("{ANNOTATION_PREFIX}{OOM_FLOOR_KEY}"));
        match object.edit_scope.as_ref().map_or_else(
            || Some(join_path(&[], &["metadata", "annotations"])),
            |scope| scope.annotations_path.clone(),
        ) {
            Some(annotations) => add_edit(
                Some(workload_index),
                matched.object_index,
                None,
                key.clone(),
                Edit::set(join_path(&annotations, &[&key]), YamlValue::from_string(floors)),
            ),
            None => {
                let reason = format!(
                    "no key of the inputs sets the annotations, so {key}: {floors} is not recorded, and \
                     the limit may decrease once the OOM kills have left the history"
                );
                skipped.insert(SkippedItem {
                    origin: object.origin.clone(),
                    subject: matched.id.to_string(),
                    reason,
                });
            }
        }
    }
    changes.sort_by_key(|change| change.workload_index);
    (edits, changes)
}

/// The annotation's new text, if any floor is higher than the file records.
fn build_oom_floor_annotation(
    matched: &MatchedWorkload,
    workload: &WorkloadAdvice,
    restriction_set: &RestrictionSet,
) -> Option<String> {
    let mut floors = matched.file_state.oom_floors.clone();
    for advice in workload.containers.iter().filter(|advice| {
        advice.is_patchable
            && !restriction_set.get_restrictions(&matched.id, &advice.container).is_frozen.memory
    }) {
        if let Some(floor) = advice.oom_floor.filter(|floor| floors.get(&advice.container) < Some(floor)) {
            floors.insert(advice.container.clone(), floor);
        }
    }
    let entries =
        floors.iter().map(|(container, floor)| format!("{container}={}", Memory.format_amount(*floor)));
    (floors != matched.file_state.oom_floors).then(|| entries.collect::<Vec<_>>().join(","))
}
