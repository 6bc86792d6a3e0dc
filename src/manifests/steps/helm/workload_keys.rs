//! Finds the values key that sets each request, limit, HPA target and annotations map of a release.

use std::collections::{HashMap, HashSet};

use super::key_candidates::{KeySearchLevel, ValuesKey, build_marker_edits};
use super::release::Release;
use crate::k8s::parse::runtime::find_fixed_heap;
use crate::manifests::error::Result;
use crate::manifests::markers::{FieldTrace, convert_to_type, pair_objects};
use crate::manifests::object::{find_pod_path, list_annotation_paths, list_sizing_paths, parse_pod_spec};
use crate::manifests::step::{ObjectField, Site};
use crate::manifests::types::{EditScope, ManifestObject, SharedKey};
use crate::yaml::{self, Edit, Path, Segment, YamlValue};

/// The values keys of a release's workloads and autoscalers.
pub struct WorkloadKeys {
    /// By object index and by the path of a field or an annotations map.
    pub keys: HashMap<ObjectField, ValuesKey>,
    /// The fields that a post-renderer sets, which no key reaches.
    patched_fields: FieldTrace,
    /// For each object, the containers whose heap size changed with the markers.
    derived_heap_containers: Vec<HashSet<String>>,
}

impl WorkloadKeys {
    /// Takes one marked render, or up to four if the chart rejects some markers.
    pub fn trace(release: &Release, objects: &[ManifestObject]) -> Result<Self> {
        let objects: Vec<_> = objects.iter().map(|object| &object.data).collect();
        Self::trace_at_level(release, &objects, KeySearchLevel::All)
            .or_else(|_| Self::trace_at_level(release, &objects, KeySearchLevel::Declared))
            .or_else(|_| Self::trace_at_level(release, &objects, KeySearchLevel::Undeclared))
            .or_else(|_| Self::trace_at_level(release, &objects, KeySearchLevel::ResourcesOnly))
            .map_err(|error| error.with_context("with marker values"))
    }

    fn trace_at_level(
        release: &Release,
        objects: &[&YamlValue],
        search_level: KeySearchLevel,
    ) -> Result<Self> {
        let (markers, marker_edits) = build_marker_edits(
            &release.merged_values,
            release.invocation.chart.list_referenced_resources_keys(),
            objects,
            search_level,
        );
        let marked_objects = release.render_with_markers(&marker_edits)?;
        let mut keys = HashMap::new();
        for (key, mut fields) in markers.trace_markers(objects, &marked_objects) {
            if let ValuesKey::Annotations(_) = key {
                // The OOM floor annotation names containers, so its key must affect only one workload.
                fields.retain(|(index, _)| find_pod_path(objects[*index]).is_some());
                if fields.iter().any(|(index, _)| *index != fields[0].0) {
                    continue;
                }
            }
            for field in fields {
                keys.entry(field).or_insert_with(|| key.clone());
            }
        }
        let find_derived_heaps = |(original, marked): (&&YamlValue, Option<&YamlValue>)| {
            let [original_spec, marked_spec] = [Some(*original), marked].map(|data| parse_pod_spec(data?));
            let containers =
                original_spec.iter().zip(&marked_spec).flat_map(|(original_spec, marked_spec)| {
                    original_spec.iter_containers().zip(marked_spec.iter_containers())
                });
            let get_heap = |spec| find_fixed_heap(spec, &Default::default());
            containers
                .filter(|((original, _), (marked, _))| get_heap(original) != get_heap(marked))
                .map(|((original, _), _)| original.name.clone())
                .collect()
        };
        let derived_heap_containers =
            objects.iter().zip(pair_objects(objects, &marked_objects)).map(find_derived_heaps).collect();
        Ok(Self { keys, patched_fields: release.trace_post_renderers(objects)?, derived_heap_containers })
    }

    /// Returns the site in a post-renderer that sets `field` of `object`, or would set it, if no key does.
    pub fn find_patch_site(&self, field: &ObjectField, object: &YamlValue) -> Option<Site> {
        if self.keys.contains_key(field) {
            return None;
        }
        let scalar_site =
            self.patched_fields.find_scalar(field.0, &field.1).map(|scalar| scalar.site.clone());
        scalar_site.or_else(|| self.patched_fields.find_sibling_site(field.0, object, &field.1))
    }

    pub fn build_edit_scope(
        &self,
        object_index: usize,
        object: &ManifestObject,
        node_index: usize,
    ) -> EditScope {
        let get_key = |path: &Path| self.keys.get(&(object_index, path.clone()));
        let keys = list_sizing_paths(&object.data).into_iter().filter_map(|path| {
            let patch_site = self.find_patch_site(&(object_index, path.clone()), &object.data);
            let key_path =
                patch_site.as_ref().map(|site| &site.path).or_else(|| Some(get_key(&path)?.get_path()))?;
            let description = format!("{} in {}", yaml::format_path(key_path), object.origin);
            Some((path, SharedKey { node_index, description }))
        });
        EditScope {
            keys: keys.collect(),
            annotations_path: list_annotation_paths(&object.data)
                .into_iter()
                .find(|path| get_key(path).is_some()),
            derived_heap_containers: self.derived_heap_containers[object_index].clone(),
        }
    }

    /// Returns the edit of the values that makes `edit` in the object at `object_index`.
    pub fn map_edit(&self, object_index: usize, edit: &Edit, merged_values: &YamlValue) -> Option<Edit> {
        let (last_segment, parent_path) = edit.path.split_last()?;
        let get_key = |path: &[Segment]| self.keys.get(&(object_index, path.to_vec()));
        let path = match get_key(&edit.path).or_else(|| get_key(parent_path))? {
            ValuesKey::Annotations(key) => [key.as_slice(), std::slice::from_ref(last_segment)].concat(),
            key => key.get_path().clone(),
        };
        let value = edit.value.as_ref().map(|value| convert_to_type(value, merged_values.get_by_path(&path)));
        Some(Edit { path, value })
    }

    /// Setting any value under an empty `resources` key replaces the whole preset or fallback, so this
    /// returns an edit that copies the resources of `object` to that key. `fallback` replaces empty
    /// resources.
    pub fn pin_effective_resources(
        &self,
        field: &ObjectField,
        object: &YamlValue,
        merged_values: &YamlValue,
        fallback: Option<&YamlValue>,
    ) -> Option<Edit> {
        let ValuesKey::ResourcesEntry(key) = self.keys.get(field)? else { return None };
        let [resources_key, resources_path] = [key, &field.1].map(|path| &path[..path.len() - 2]);
        if merged_values.get_by_path(resources_key).is_some_and(|resources| !resources.is_empty()) {
            return None;
        }
        let effective_resources =
            object.get_by_path(resources_path).filter(|resources| !resources.is_empty());
        Some(Edit::set(resources_key.to_vec(), effective_resources.or(fallback)?.clone()))
    }
}
