//! Maps edits of built objects to the parts that set them, or to new patches, and verifies them by building.

use std::collections::{BTreeSet, HashMap};
use std::path::Path as FilePath;

use super::build::Build;
use super::new_patch::{PatchList, PatchWriter};
use super::trace::{BuildTrace, is_component};
use crate::k8s::workload::ObjectId;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::to_canonical_path;
use crate::manifests::markers::pair_objects;
use crate::manifests::object::{get_object_id, list_containers};
use crate::manifests::step::{InputDocument, InputEdit, MappedEdits, ObjectField, Site, WriteAccess};
use crate::manifests::steps::verification::{build_mismatch_error, find_first_difference};
use crate::manifests::types::ManifestObject;
use crate::yaml::{self, Edit, Segment, YamlValue};

/// A directory with one of these names is meant to be shared, even if one overlay uses it today.
const SHARED_DIRECTORY_NAMES: [&str; 4] = ["base", "bases", "common", "components"];

/// The edits of one build's objects.
pub struct EditRequest<'a> {
    pub build: &'a Build,
    pub trace: &'a BuildTrace,
    pub objects: &'a [ManifestObject],
    /// `objects` before the post-build step.
    pub built_objects: &'a [YamlValue],
    /// One list for each object.
    pub edits: &'a [Vec<Edit>],
    pub access: &'a dyn WriteAccess,
}

impl EditRequest<'_> {
    /// Edits the traced parts. An object for which that fails verification gets a new patch instead.
    pub fn map_to_parts(&self) -> Result<MappedEdits> {
        let editable_files = self.list_editable_files();
        let mut patched_indices = BTreeSet::new();
        loop {
            let (mut mapped, expected_objects) = self.build_input_edits(&editable_files, &patched_indices);
            if !mapped.failures.is_empty() {
                return Ok(mapped);
            }
            let output = self.build.run_kustomize(&mapped.input_edits, &mapped.file_changes)?;
            let mismatches = find_mismatches(&expected_objects, &output.objects);
            // A side effect on an object without edits can come from any edit.
            let edited_indices = (0..self.edits.len()).filter(|index| !self.edits[*index].is_empty());
            let side_effect = mismatches.iter().find(|(index, _)| self.edits[*index].is_empty());
            let causes: Vec<_> = match side_effect {
                Some(mismatch) => edited_indices.map(|index| (index, mismatch)).collect(),
                None => mismatches.iter().map(|mismatch| (mismatch.0, mismatch)).collect(),
            };
            if causes.iter().all(|(index, _)| patched_indices.contains(index)) {
                let build_error = |(index, path): &ObjectField| {
                    build_mismatch_error(&self.objects[*index].data, path, !self.edits[*index].is_empty())
                };
                mapped.failures =
                    causes.into_iter().map(|(index, mismatch)| (index, build_error(mismatch))).collect();
                return Ok(MappedEdits { rendered_yaml: Some(output.built.text), ..mapped });
            }
            patched_indices.extend(causes.iter().map(|(index, _)| *index));
        }
    }

    /// Returns, for each kustomization and part file, the index of its layer if it may be edited.
    fn list_editable_files(&self) -> HashMap<&FilePath, usize> {
        let closure = &self.build.closure;
        let (top_directory, is_declared) =
            (to_canonical_path(closure.layers[0].get_directory()), self.build.declaration.is_some());
        let is_editable = |path: &FilePath, is_in_top_layer: bool| {
            let canonical_path = to_canonical_path(path);
            let own_path =
                canonical_path.iter().zip(top_directory.iter().map(Some).chain(std::iter::repeat(None)));
            let mut own_names =
                own_path.skip_while(|(name, top_name)| Some(*name) == *top_name).map(|(name, _)| name);
            let is_own_file = is_in_top_layer && !is_declared && canonical_path.starts_with(&top_directory);
            closure.is_read_once(path)
                && (is_own_file
                    || !own_names.any(|name| SHARED_DIRECTORY_NAMES.iter().any(|shared| name == *shared))
                        && self.access.is_sole_reader(path))
        };
        let mut editable_layers: Vec<bool> = Vec::new();
        for layer in &closure.layers {
            let is_overlay =
                || closure.layers.iter().any(|child| child.parent_index == Some(editable_layers.len()));
            // A base of a plain overlay is never edited, since a later overlay may share it.
            let is_dedicated = || {
                is_declared || to_canonical_path(&layer.file.path).starts_with(&top_directory) || is_overlay()
            };
            let is_reached_once = layer.parent_index.is_none_or(|index| editable_layers[index]);
            editable_layers.push(
                is_reached_once
                    && (layer.parent_index.is_none()
                        || !is_component(&layer.kustomization) && is_dedicated())
                    && (is_editable(&layer.file.path, layer.parent_index.is_none())),
            );
        }
        let kustomizations =
            closure.layers.iter().enumerate().map(|(index, layer)| (layer.file.path.as_path(), index));
        let parts = closure.parts.iter().filter_map(|part| Some((part.path.as_deref()?, part.layer_index)));
        let parts = parts.filter(|(path, index)| editable_layers[*index] && is_editable(path, *index == 0));
        kustomizations.filter(|(path, index)| editable_layers[*index] && path.exists()).chain(parts).collect()
    }

    /// Returns the edits of the inputs, and the objects that they should build. The objects at
    /// `patched_indices` get a new patch for all their edits.
    fn build_input_edits(
        &self,
        editable_files: &HashMap<&FilePath, usize>,
        patched_indices: &BTreeSet<usize>,
    ) -> (MappedEdits, Vec<YamlValue>) {
        let is_editable = |site: &Site| match &site.document {
            InputDocument::File(file, _) => editable_files.contains_key(file.path.as_path()),
            InputDocument::Object(reference) => self.access.can_edit_object(*reference),
        };
        let (mut mapped, mut patch_writer) = (MappedEdits::default(), PatchWriter::new(self.build));
        let (mut expected_edits, manifest_ids) = (self.edits.to_vec(), self.list_unique_manifest_ids());
        for (object_index, edits) in self.edits.iter().enumerate() {
            let mut unmapped_edits = Vec::new();
            for edit in edits {
                let is_patched = patched_indices.contains(&object_index);
                match if is_patched { None } else { self.map_edit(object_index, edit, &is_editable) } {
                    Some((input_edit, copies)) => {
                        mapped.input_edits.push(input_edit);
                        for (index, path) in copies {
                            expected_edits[index].push(Edit { path, value: edit.value.clone() });
                        }
                    }
                    None => unmapped_edits.push(edit),
                }
            }
            if !unmapped_edits.is_empty() {
                match self.select_patch_list(object_index, editable_files) {
                    Some(list) => patch_writer.add_patch(
                        list,
                        (&self.built_objects[object_index], manifest_ids[object_index].as_ref()),
                        &unmapped_edits,
                        &mut mapped,
                    ),
                    None => mapped.failures.push((object_index, ManifestError::NoExclusiveInput)),
                }
            }
        }
        let expected_objects = self
            .objects
            .iter()
            .zip(&expected_edits)
            .map(|(object, edits)| yaml::apply_edits(&object.data, edits));
        (mapped, expected_objects.collect())
    }

    /// Returns the id that each object has in its manifest, or `None` if another object has or had that id.
    /// Kustomize matches a patch without a `target` against the past ids of every object.
    fn list_unique_manifest_ids(&self) -> Vec<Option<ObjectId>> {
        let manifest_parts = self.build.closure.parts.iter().filter(|part| part.section == "resources");
        let manifest_paths: BTreeSet<_> = manifest_parts.filter_map(|part| part.path.as_ref()).collect();
        // The first contribution to an object from `helmCharts` is a patch, whose id can be arbitrary.
        let find_manifest_id = |index: usize| {
            let contribution = self.trace.list_contributions(index).into_iter().next()?;
            let InputDocument::File(file, _) = &contribution.site.document else { return None };
            manifest_paths.contains(&file.path).then(|| get_object_id(contribution.value))
        };
        let manifest_ids: Vec<_> = (0..self.objects.len()).map(find_manifest_id).collect();
        // Kustomize treats no namespace as `default`.
        let to_key = |id: &ObjectId| {
            let namespace = if id.namespace == "default" { "" } else { &id.namespace };
            ObjectId::new(namespace, id.kind.clone(), &id.name)
        };
        let mut indices_by_id: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (index, (manifest_id, object)) in manifest_ids.iter().zip(self.built_objects).enumerate() {
            for id in manifest_id.iter().chain([&get_object_id(object)]) {
                indices_by_id.entry(to_key(id)).or_default().insert(index);
            }
        }
        manifest_ids.into_iter().map(|id| id.filter(|id| indices_by_id[&to_key(id)].len() == 1)).collect()
    }

    /// Returns the innermost editable kustomization that the object passes through, or else the declaration.
    fn select_patch_list(
        &self,
        object_index: usize,
        editable_files: &HashMap<&FilePath, usize>,
    ) -> Option<PatchList> {
        let files =
            self.trace.list_layer_files(object_index).into_iter().chain([&self.build.closure.layers[0].file]);
        let layer_index = files.filter_map(|file| editable_files.get(file.path.as_path())).max();
        layer_index.map(|index| PatchList::Layer(*index)).or_else(|| {
            match self.build.declaration.as_ref()?.site.document {
                InputDocument::Object(reference) if self.access.can_edit_object(reference) => {
                    Some(PatchList::Declaration)
                }
                _ => None,
            }
        })
    }

    /// Maps `edit` to an existing part that sets no other field of a workload. Also returns the other fields
    /// that the part sets, such as the ConfigMap entry that a replacement copies.
    fn map_edit(
        &self,
        object_index: usize,
        edit: &Edit,
        is_editable: &dyn Fn(&Site) -> bool,
    ) -> Option<(InputEdit, Vec<ObjectField>)> {
        let fields = &self.trace.fields;
        if let Some(scalar) =
            fields.find_scalar(object_index, &edit.path).filter(|scalar| is_editable(scalar.site))
        {
            let copies: Vec<_> = scalar
                .fields
                .iter()
                .filter(|(index, path)| (*index, path) != (object_index, &edit.path))
                .cloned()
                .collect();
            let is_config_map =
                |(index, _): &ObjectField| self.objects[*index].data.get_text("kind") == Some("ConfigMap");
            return copies
                .iter()
                .all(is_config_map)
                .then(|| (scalar.build_scalar_edit(edit.value.as_ref()), copies));
        }
        let object = &self.objects[object_index].data;
        let site = match yaml::split_embedded_path(object, &edit.path) {
            Some((string_path, ..)) => {
                let (map, rest) = fields.find_exclusive_ancestor(object_index, &edit.path)?;
                (edit.path.len() - rest.len() > string_path.len())
                    .then(|| map.site.join_segments(rest))
                    .filter(is_editable)
            }
            None => self.find_insertion_site(object_index, edit, is_editable).or_else(|| {
                // An object from `helmCharts` has no manifest.
                edit.value.as_ref()?;
                fields.find_sibling_site(object_index, object, &edit.path).filter(is_editable)
            }),
        };
        Some((site?.build_edit(edit.value.clone()), Vec::new()))
    }

    /// Returns the site in the object's own manifest or patch that has the longest part of the edit's path.
    fn find_insertion_site(
        &self,
        object_index: usize,
        edit: &Edit,
        is_editable: &dyn Fn(&Site) -> bool,
    ) -> Option<Site> {
        edit.value.as_ref()?;
        let object = &self.objects[object_index].data;
        let is_in_container = list_containers(object).iter().any(|(_, path)| edit.path.starts_with(path));
        let contributions = self.trace.list_contributions(object_index);
        let get_path = |index: usize| contributions[index].map_path(object, &edit.path);
        // A contribution that has the value, or a list around it, overrides the earlier ones.
        let get_required_depth = |path: &[Segment]| {
            let list_depth = path.iter().position(|segment| matches!(segment, Segment::Index(_)));
            if is_in_container { None } else { list_depth }
        };
        let is_overriding = |index: &usize| {
            get_path(*index).is_some_and(|path| {
                contributions[*index].value.count_existing_segments(&path)
                    >= get_required_depth(&path).unwrap_or(path.len())
            })
        };
        let first_index = (0..contributions.len()).rfind(is_overriding).unwrap_or(0);
        let candidates =
            contributions.iter().enumerate().skip(first_index).filter_map(|(index, contribution)| {
                let path = get_path(index)?;
                if !contribution.is_exclusive || !is_editable(&contribution.site) {
                    return None;
                }
                let depth = contribution.value.count_existing_segments(&path);
                let is_appended = matches!(edit.path.last(), Some(Segment::Index(_)))
                    && object.get_by_path(&edit.path[..edit.path.len() - 1]).is_none();
                // A quantity whose marker was not rendered is a variable, or is overridden by a JSON patch.
                let is_unreachable = is_in_container
                    && contribution.value.get_by_path(&path).is_some_and(|value| !value.is_null());
                (!is_unreachable
                    && (is_appended || get_required_depth(&path).is_none_or(|required| depth >= required)))
                .then(|| {
                    ((contribution.site.is_in_file(), depth, index), contribution.site.join_segments(&path))
                })
            });
        candidates.max_by_key(|(rank, _)| *rank).map(|(_, site)| site)
    }
}

fn find_mismatches(expected_objects: &[YamlValue], actual_objects: &[YamlValue]) -> Vec<ObjectField> {
    let actual_objects = pair_objects(&expected_objects.iter().collect::<Vec<_>>(), actual_objects);
    let pairs = expected_objects.iter().zip(actual_objects).enumerate();
    // A chart of `helmCharts` may generate a new password in each build.
    let pairs = pairs.filter(|(_, (expected, _))| expected.get_text("kind") != Some("Secret"));
    pairs
        .filter_map(|(index, (expected, actual))| {
            Some((index, find_first_difference(Some(expected), actual)?))
        })
        .collect()
}
