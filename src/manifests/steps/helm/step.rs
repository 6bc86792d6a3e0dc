//! Connects a Helm release to the render graph.

use std::collections::HashSet;
use std::path::{Path as FilePath, PathBuf};
use std::sync::OnceLock;

use super::invocation::HelmInvocation;
use super::key_candidates::ValuesKey;
use super::layers::{ValuesLayer, ValuesLayers};
use super::locations::ChartLocator;
use super::passthrough::PassthroughKeys;
use super::release::Release;
use super::values_edits::{EditRequest, is_sized_object};
use super::workload_keys::WorkloadKeys;
use crate::manifests::directory_scan::CHART_FILE;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::{format_path, has_matching_text, to_canonical_path};
use crate::manifests::step::{
    FieldSource, InputDocument, MappedEdits, ObjectField, ObjectReference, PrintedOutput, RenderStep,
    WriteAccess,
};
use crate::manifests::types::{EditScope, ManifestObject, SkippedItem};
use crate::yaml::{Edit, Path};

/// One Helm release. Its keys are traced when they are first needed, since each trace takes a render.
pub struct HelmStep {
    release: Release,
    origin: String,
    values_files: Vec<PathBuf>,
    /// True if the release also takes values that are not in the repository.
    has_external_values: bool,
    workload_keys: OnceLock<WorkloadKeys>,
    passthrough_keys: OnceLock<PassthroughKeys>,
}

impl HelmStep {
    pub fn new(
        invocation: HelmInvocation,
        layers: Vec<ValuesLayer>,
        origin: String,
        has_external_values: bool,
    ) -> Self {
        let mut values_files: Vec<_> =
            layers.iter().filter_map(ValuesLayer::get_file).map(|file| file.path.clone()).collect();
        values_files.extend([CHART_FILE, "values.yaml"].map(|name| invocation.chart.directory.join(name)));
        let mut seen_paths = HashSet::new();
        values_files.retain(|path| seen_paths.insert(to_canonical_path(path)));
        Self {
            release: Release::new(invocation, ValuesLayers(layers)),
            origin,
            values_files,
            has_external_values,
            workload_keys: OnceLock::new(),
            passthrough_keys: OnceLock::new(),
        }
    }

    fn get_workload_keys(&self, objects: &[ManifestObject]) -> Result<&WorkloadKeys> {
        get_or_try_init(&self.workload_keys, || WorkloadKeys::trace(&self.release, objects))
    }

    fn get_passthrough_keys(&self, objects: &[ManifestObject]) -> Result<&PassthroughKeys> {
        get_or_try_init(&self.passthrough_keys, || PassthroughKeys::trace(&self.release, objects))
    }

    /// Returns the key that sets `field`, and the depths at which a part of the key counts as its location.
    fn find_key(&self, objects: &[ManifestObject], field: &ObjectField) -> Option<(Path, Vec<usize>)> {
        if !is_sized_object(&objects[field.0].data) {
            let key = self.get_passthrough_keys(objects).ok()?.find_key(field.0, &field.1)?;
            return Some((key.clone(), (1..=key.len()).rev().collect()));
        }
        match self.get_workload_keys(objects).ok()?.keys.get(field)? {
            // If the value is unset, fall back to the enclosing `resources` key.
            ValuesKey::ResourcesEntry(key) => Some((key.clone(), vec![key.len(), key.len() - 2])),
            ValuesKey::Scalar(key) => Some((key.clone(), vec![key.len()])),
            ValuesKey::Annotations(_) => None,
        }
    }
}

fn get_or_try_init<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => compute().map(|value| cell.get_or_init(|| value)),
    }
}

impl RenderStep for HelmStep {
    fn list_input_files(&self) -> &[PathBuf] {
        &self.values_files
    }

    fn get_path(&self) -> &FilePath {
        &self.release.invocation.chart.directory
    }

    fn has_input_text(&self, predicate: &dyn Fn(&str) -> bool) -> bool {
        has_matching_text(&self.release.invocation.chart.template_paths, predicate)
    }

    fn is_release(&self) -> bool {
        true
    }

    fn list_input_objects(&self) -> Vec<ObjectReference> {
        let references = self.release.layers.0.iter().filter_map(|layer| match layer.site.document {
            InputDocument::Object(reference) => Some(reference),
            InputDocument::File(..) => None,
        });
        references.collect()
    }

    fn render_objects(&mut self, skipped: &mut Vec<SkippedItem>) -> Result<Vec<ManifestObject>> {
        if self.release.invocation.has_unreachable_schema() {
            skipped.push(SkippedItem {
                origin: format_path(self.get_path()),
                subject: "the values schema".to_owned(),
                reason: "schema validation was skipped, since a `$ref` may need the network; --pull allows \
                         network access"
                    .to_owned(),
            });
        }
        let objects = self.release.render_initial_objects().map_err(|error| match error {
            ManifestError::ToolFailed { .. } if self.has_external_values => {
                ManifestError::MissingExternalValues(Box::new(error))
            }
            _ => error,
        })?;
        let build_object = |data| ManifestObject {
            namespace: self.release.invocation.namespace.clone(),
            has_external_values: self.has_external_values,
            ..ManifestObject::new(data, self.origin.clone())
        };
        Ok(objects.into_iter().map(build_object).collect())
    }

    fn find_edit_scopes(
        &self,
        objects: &[ManifestObject],
        node_index: usize,
    ) -> Option<Result<Vec<EditScope>>> {
        Some(self.get_workload_keys(objects).map(|keys| {
            objects
                .iter()
                .enumerate()
                .map(|(index, object)| keys.build_edit_scope(index, object, node_index))
                .collect()
        }))
    }

    fn map_edits(
        &self,
        objects: &[ManifestObject],
        edits: &[Vec<Edit>],
        access: &dyn WriteAccess,
    ) -> Result<MappedEdits> {
        let has_edits = |is_sized: bool| {
            objects
                .iter()
                .zip(edits)
                .any(|(object, edits)| !edits.is_empty() && is_sized_object(&object.data) == is_sized)
        };
        let request = EditRequest {
            release: &self.release,
            objects,
            edits,
            workload_keys: has_edits(true).then(|| self.get_workload_keys(objects)).transpose()?,
            passthrough_keys: has_edits(false).then(|| self.get_passthrough_keys(objects)).transpose()?,
        };
        request.map_to_layers(access)
    }

    fn locate_fields(&self, objects: &[ManifestObject], fields: &[ObjectField]) -> Vec<FieldSource> {
        let locator = ChartLocator::new(self.get_path(), &self.release.rendered_yaml);
        let locate_field = |field: &ObjectField| {
            let (key, depths) = self.find_key(objects, field).unwrap_or_default();
            let patch_site =
                self.workload_keys.get().and_then(|keys| keys.find_patch_site(field, &objects[field.0].data));
            let values_source = depths.into_iter().find_map(|depth| {
                let user_site = self.release.layers.find_site(&key, depth).map(FieldSource::Site);
                user_site.or_else(|| locator.locate_values_key(&key, depth).map(FieldSource::Location))
            });
            values_source.or(patch_site.map(FieldSource::Site)).unwrap_or_else(|| {
                FieldSource::Location(locator.locate_template_field(&objects[field.0].data, &field.1))
            })
        };
        fields.iter().map(locate_field).collect()
    }

    fn get_printed_output(&self) -> PrintedOutput {
        PrintedOutput::Files(
            self.release.layers.0.last().and_then(ValuesLayer::get_file).cloned().into_iter().collect(),
        )
    }
}
