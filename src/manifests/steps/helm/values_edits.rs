//! Translates edits of a release's objects into edits of its values layers, and verifies them by rendering.

use super::passthrough::PassthroughKeys;
use super::release::Release;
use super::workload_keys::WorkloadKeys;
use crate::k8s::quantity::Quantity;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::markers::{convert_to_type, pair_objects};
use crate::manifests::object::{find_autoscaler, find_pod_path, get_api_group, list_sizing_paths};
use crate::manifests::step::{InputEdit, MappedEdits, ObjectField, WriteAccess};
use crate::manifests::steps::verification::{
    build_mismatch_error, build_unmapped_field_error, find_first_difference,
};
use crate::manifests::types::ManifestObject;
use crate::yaml::{self, Edit, Path, YamlValue};

/// Whether [`WorkloadKeys`] has the object's keys. [`PassthroughKeys`] has those of other objects.
pub fn is_sized_object(data: &YamlValue) -> bool {
    find_pod_path(data).is_some() || find_autoscaler(data).is_some()
}

/// The edits of one release's objects, with the traces that they need.
pub struct EditRequest<'a> {
    pub release: &'a Release,
    pub objects: &'a [ManifestObject],
    /// One list for each object.
    pub edits: &'a [Vec<Edit>],
    pub workload_keys: Option<&'a WorkloadKeys>,
    pub passthrough_keys: Option<&'a PassthroughKeys>,
}

/// An edit of the values, and the index of the object that needs it.
type KeyEdit = (usize, Edit);

impl EditRequest<'_> {
    /// Takes one render, or two if the first changes a value that a container inherits.
    pub fn map_to_layers(&self, access: &dyn WriteAccess) -> Result<MappedEdits> {
        let (mut pinning_edits, mut key_edits, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (object_index, edit) in self.iter_edits() {
            match self.map_edit(object_index, edit) {
                Some(key_edit) => key_edits.push((object_index, key_edit)),
                None if self.map_to_patch(object_index, edit).is_some() => {}
                None => failures.push((
                    object_index,
                    build_unmapped_field_error(&self.objects[object_index].data, &edit.path),
                )),
            }
            pinning_edits.extend(self.pin_resources(&(object_index, edit.path.clone()), None));
        }
        if !failures.is_empty() {
            return Ok(MappedEdits { failures, ..MappedEdits::default() });
        }
        let (mapped, mismatches) = self.try_key_edits(pinning_edits.iter().chain(&key_edits), access)?;
        if mismatches.is_empty() {
            return Ok(mapped);
        }
        pinning_edits.extend(mismatches.iter().flat_map(|field| self.build_corrective_edits(field)));
        // Only an explicit null removes a chart default.
        for (_, edit) in &mut key_edits {
            edit.value.get_or_insert_with(YamlValue::null);
        }
        let (mut mapped, mismatches) = self.try_key_edits(pinning_edits.iter().chain(&key_edits), access)?;
        for (object_index, path) in &mismatches {
            // A side effect on an object without edits can come from any edit.
            let is_cause = |index: &usize| {
                !self.edits[*index].is_empty()
                    && (index == object_index || self.edits[*object_index].is_empty())
            };
            let build_failure = |index| {
                (index, build_mismatch_error(&self.objects[*object_index].data, path, index == *object_index))
            };
            mapped.failures.extend((0..self.objects.len()).filter(is_cause).map(build_failure));
        }
        Ok(mapped)
    }

    fn iter_edits(&self) -> impl Iterator<Item = (usize, &Edit)> {
        self.edits.iter().enumerate().flat_map(|(index, edits)| edits.iter().map(move |edit| (index, edit)))
    }

    fn map_edit(&self, object_index: usize, edit: &Edit) -> Option<Edit> {
        let merged_values = &self.release.merged_values;
        if is_sized_object(&self.objects[object_index].data) {
            return self.workload_keys?.map_edit(object_index, edit, merged_values);
        }
        let path = self.passthrough_keys?.find_key(object_index, &edit.path)?;
        let value = edit.value.as_ref().map(|value| match merged_values.get_by_path(&path) {
            Some(old_value) if !value.is_null() => convert_to_type(value, Some(old_value)),
            _ => value.clone(),
        });
        Some(Edit { path, value })
    }

    /// Maps `edit` to a post-renderer, which is a part of the release's own declaration.
    fn map_to_patch(&self, object_index: usize, edit: &Edit) -> Option<InputEdit> {
        let field = (object_index, edit.path.clone());
        let site = self.workload_keys?.find_patch_site(&field, &self.objects[object_index].data)?;
        Some(site.build_edit(edit.value.clone()))
    }

    fn pin_resources(&self, field: &ObjectField, fallback: Option<&YamlValue>) -> Option<KeyEdit> {
        let (object, merged_values) = (&self.objects[field.0].data, &self.release.merged_values);
        Some((field.0, self.workload_keys?.pin_effective_resources(field, object, merged_values, fallback)?))
    }

    /// Returns the edits that restore a field that changed as a side effect.
    fn build_corrective_edits(&self, field @ (object_index, path): &ObjectField) -> Vec<KeyEdit> {
        let object = &self.objects[*object_index].data;
        if !is_sized_object(object) {
            let pin_inherited_value = |edit: &Edit| {
                Some((
                    *object_index,
                    self.passthrough_keys?.pin_inherited_value(*object_index, object, &edit.path)?,
                ))
            };
            return self.edits[*object_index].iter().filter_map(pin_inherited_value).collect();
        }
        // Templates treat `{}` as unset, so the placeholder for no resources is not empty.
        let placeholder = YamlValue::from_entries([("requests", YamlValue::from_entries([]))]);
        let mut edits = Vec::from_iter(self.pin_resources(field, Some(&placeholder)));
        // A chart default returns when a value replaces the user's `resources: null`.
        let removal = self.map_edit(*object_index, &Edit::set(path.clone(), YamlValue::null()));
        let has_null_resources = |removal: &Edit| {
            let resources_key = &removal.path[..removal.path.len().saturating_sub(2)];
            self.release.layers.merge_values().get_by_path(resources_key).is_some_and(YamlValue::is_null)
        };
        if let Some(removal) = removal.filter(has_null_resources)
            && object.get_by_path(path).is_none()
        {
            edits.push((*object_index, removal));
        }
        edits
    }

    /// Applies `key_edits` to the layers, and returns the result with the fields that render wrongly.
    fn try_key_edits<'e>(
        &self,
        key_edits: impl Iterator<Item = &'e KeyEdit>,
        access: &dyn WriteAccess,
    ) -> Result<(MappedEdits, Vec<ObjectField>)> {
        let (mut layers, mut mapped) = (self.release.layers.clone(), MappedEdits::default());
        for (object_index, edit) in key_edits {
            let Some(layer_edits) = layers.apply_edit(edit, &self.release.merged_values, access) else {
                mapped.failures.push((*object_index, ManifestError::NoExclusiveInput));
                continue;
            };
            for (layer_index, Edit { path, value }) in layer_edits {
                mapped.input_edits.push(layers.0[layer_index].site.join_segments(&path).build_edit(value));
            }
        }
        if !mapped.failures.is_empty() {
            return Ok((mapped, Vec::new()));
        }
        let patch_edits: Vec<_> =
            self.iter_edits().filter_map(|(index, edit)| self.map_to_patch(index, edit)).collect();
        let objects = self.release.render_with_edits(&layers, &patch_edits)?;
        mapped.input_edits.extend(patch_edits);
        Ok((mapped, self.find_mismatched_fields(&objects)))
    }

    /// Compares the requests, limits, targets and edited fields. Other fields, such as checksums and derived
    /// settings, may change. An object of a kind that another step reads is compared whole.
    fn find_mismatched_fields(&self, rendered_objects: &[YamlValue]) -> Vec<ObjectField> {
        let objects: Vec<_> = self.objects.iter().map(|object| &object.data).collect();
        let passthrough_kinds: Vec<_> = (self.iter_edits().map(|(index, _)| objects[index]))
            .filter(|data| !is_sized_object(data))
            .map(|data| data.get_text("kind"))
            .collect();
        let mut mismatches = Vec::new();
        for (object_index, actual) in pair_objects(&objects, rendered_objects).into_iter().enumerate() {
            let edits = &self.edits[object_index];
            let expected = yaml::apply_edits(objects[object_index], edits);
            let paths: Vec<Path> = match actual {
                // A hook may have a different random name in each render.
                None => edits.iter().map(|edit| edit.path.clone()).collect(),
                Some(actual) if is_sized_object(&expected) => {
                    let paths = list_sizing_paths(&expected)
                        .into_iter()
                        .chain(edits.iter().map(|edit| edit.path.clone()));
                    paths
                        .filter(|path| parse_quantity(actual, path) != parse_quantity(&expected, path))
                        .collect()
                }
                Some(_) => {
                    let is_passthrough = passthrough_kinds.contains(&expected.get_text("kind"));
                    let is_relevant = |path: &Path| {
                        is_passthrough
                            || get_api_group(&expected).contains('.') && path.contains(&"resources".into())
                    };
                    find_first_difference(Some(&expected), actual).into_iter().filter(is_relevant).collect()
                }
            };
            mismatches.extend(paths.into_iter().map(|path| (object_index, path)));
        }
        mismatches
    }
}

/// Returns the quantity at `path` in thousandths, or its text if it is not a quantity.
fn parse_quantity<'a>(data: &'a YamlValue, path: &Path) -> Option<std::result::Result<i128, &'a str>> {
    let text = data.get_by_path(path)?.as_text()?;
    Some(text.parse::<Quantity>().map(|quantity| quantity.thousandths).map_err(|_| text))
}
