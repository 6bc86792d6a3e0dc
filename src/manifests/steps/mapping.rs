//! Containers whose `resources` are written outside any pod template: in an operator's object, or under a
//! `# rightsize:` comment. The step presents them as partial workloads, which list only those containers.

use std::collections::BTreeMap;
use std::path::{Path as FilePath, PathBuf};

use crate::k8s::kind::Kind;
use crate::k8s::resource::Field;
use crate::k8s::workload::{Container, ObjectId, Role};
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::markers::convert_to_type;
use crate::manifests::object::{build_field_path, get_field_keys, list_containers};
use crate::manifests::step::{
    FieldSource, InputEdit, MappedEdits, ObjectField, PrintedOutput, RenderStep, Site, WriteAccess,
};
use crate::manifests::types::{EditScope, ManifestObject, SharedKey, SkippedItem};
use crate::yaml::{self, Edit, Segment, YamlValue, join_path};

/// The `resources` block of one container.
pub struct ContainerMapping {
    pub workload_id: ObjectId,
    pub container_name: String,
    /// The measured container, if there is one.
    pub live_container: Option<Container>,
    pub site: Site,
    pub resources: YamlValue,
    /// An edit that must precede one at `site`, such as the `name` of a new list item.
    pub creation_edit: Option<InputEdit>,
    /// The file and line of `site`, or the origin of its object.
    pub origin: String,
}

/// The mappings of one operator's object, or of all comments.
pub struct MappingStep {
    /// One list for each workload.
    workloads: Vec<Vec<ContainerMapping>>,
}

impl MappingStep {
    pub fn new(mappings: Vec<ContainerMapping>) -> Self {
        let mut mappings_by_workload: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for mapping in mappings {
            mappings_by_workload.entry(mapping.workload_id.clone()).or_default().push(mapping);
        }
        Self { workloads: mappings_by_workload.into_values().collect() }
    }

    /// Returns the mapping of the container that has the field at `path`, and the path under its `resources`.
    fn find_mapping<'a>(
        &self,
        objects: &[ManifestObject],
        object_index: usize,
        path: &'a [Segment],
    ) -> Option<(&ContainerMapping, &'a [Segment])> {
        list_containers(&objects[object_index].data).into_iter().find_map(|(name, container_path)| {
            let keys = path.strip_prefix(&join_path(&container_path, &["resources"])[..])?;
            Some((self.workloads[object_index].iter().find(|mapping| mapping.container_name == name)?, keys))
        })
    }
}

fn build_partial_workload(mappings: &[ContainerMapping]) -> ManifestObject {
    let id = &mappings[0].workload_id;
    let mut data = YamlValue::from(
        &serde_json::json!({"kind": id.kind, "metadata": {"name": id.name, "namespace": id.namespace}}),
    );
    let pod_spec_path =
        join_path(&[], if id.kind == Kind::Pod { &["spec"] } else { &["spec", "template", "spec"] });
    for mapping in mappings {
        let role = mapping.live_container.as_ref().map_or(Role::Regular, |container| container.role);
        let list_path =
            join_path(&pod_spec_path, &[if role == Role::Regular { "containers" } else { "initContainers" }]);
        let index = data.get_by_path(&list_path).map_or(0, |list| list.as_items().len());
        let entries = [
            ("name", YamlValue::from_string(&mapping.container_name)),
            ("resources", mapping.resources.clone()),
        ];
        let restart_policy =
            (role == Role::Sidecar).then(|| ("restartPolicy", YamlValue::from_string("Always")));
        let container = YamlValue::from_entries(entries.into_iter().chain(restart_policy));
        data.apply_edit(&Edit::set([list_path, vec![Segment::Index(index)]].concat(), container));
    }
    ManifestObject::new(data, mappings[0].origin.clone())
}

impl ContainerMapping {
    /// An operator applies its defaults only to an empty block, so the first edit also writes those out.
    fn build_initial_edits(&self) -> Vec<InputEdit> {
        let live_resources = if self.resources.is_empty() {
            self.live_container.as_ref().map(|container| container.resources)
        } else {
            None
        };
        let live_edits = Field::ALL_WITH_RESOURCES.into_iter().filter_map(|(resource, field)| {
            let value = YamlValue::from_string(resource.format_amount(live_resources?[resource][field]?));
            Some(
                self.site
                    .join_segments(&join_path(&[], &get_field_keys(resource, field)))
                    .build_edit(Some(value)),
            )
        });
        self.creation_edit.clone().into_iter().chain(live_edits).collect()
    }
}

impl RenderStep for MappingStep {
    fn list_input_files(&self) -> &[PathBuf] {
        &[]
    }

    fn get_path(&self) -> &FilePath {
        FilePath::new("")
    }

    fn has_input_text(&self, _: &dyn Fn(&str) -> bool) -> bool {
        false
    }

    fn render_objects(&mut self, _: &mut Vec<SkippedItem>) -> Result<Vec<ManifestObject>> {
        Ok(self.workloads.iter().map(|mappings| build_partial_workload(mappings)).collect())
    }

    fn find_edit_scopes(
        &self,
        objects: &[ManifestObject],
        node_index: usize,
    ) -> Option<Result<Vec<EditScope>>> {
        let build_scope = |(object_index, object): (usize, &ManifestObject)| {
            let containers = list_containers(&object.data).into_iter();
            let paths = containers.flat_map(|(_, path)| {
                Field::ALL_WITH_RESOURCES.map(|(resource, field)| build_field_path(&path, resource, field))
            });
            let keys = paths.filter_map(|path| {
                let (mapping, keys) = self.find_mapping(objects, object_index, &path)?;
                let description = format!(
                    "{} in {}",
                    yaml::format_path(&mapping.site.join_segments(keys).path),
                    mapping.origin
                );
                Some((path.clone(), SharedKey { node_index, description }))
            });
            EditScope { keys: keys.collect(), ..EditScope::default() }
        };
        Some(Ok(objects.iter().enumerate().map(build_scope).collect()))
    }

    fn map_edits(
        &self,
        objects: &[ManifestObject],
        edits: &[Vec<Edit>],
        access: &dyn WriteAccess,
    ) -> Result<MappedEdits> {
        let (mut mapped, mut value_edits) = (MappedEdits::default(), Vec::new());
        for (object_index, edit) in
            edits.iter().enumerate().flat_map(|(index, edits)| edits.iter().map(move |edit| (index, edit)))
        {
            let Some((mapping, keys)) = self.find_mapping(objects, object_index, &edit.path) else {
                continue;
            };
            if !mapping.site.is_in_file() && !access.can_edit_document(&mapping.site.document) {
                mapped.failures.push((object_index, ManifestError::NoExclusiveInput));
            }
            mapped.input_edits.extend(mapping.build_initial_edits());
            let value =
                edit.value.as_ref().map(|value| convert_to_type(value, mapping.resources.get_by_path(keys)));
            value_edits.push(mapping.site.join_segments(keys).build_edit(value));
        }
        mapped.input_edits.extend(value_edits);
        Ok(mapped)
    }

    fn locate_fields(&self, objects: &[ManifestObject], fields: &[ObjectField]) -> Vec<FieldSource> {
        let find_site = |(index, path): &ObjectField| {
            let mapping = self.find_mapping(objects, *index, path);
            mapping.map_or_else(
                || self.workloads[*index][0].site.clone(),
                |(mapping, keys)| mapping.site.join_segments(keys),
            )
        };
        fields.iter().map(find_site).map(FieldSource::Site).collect()
    }

    fn get_printed_output(&self) -> PrintedOutput {
        PrintedOutput::Files(Vec::new())
    }
}
