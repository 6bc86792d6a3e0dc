//! Connects a helmfile's environment to the render graph, and maps edits to the literals of its templates.

use std::collections::{HashMap, HashSet};
use std::path::{Path as FilePath, PathBuf};
use std::sync::OnceLock;

use super::invocation::{HelmfileInvocation, list_environments};
use super::literals::{Literal, TemplateFile, find_literals, replace_literals};
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::{FileChange, format_path, read_text};
use crate::manifests::markers::{MarkerRegistry, pair_objects};
use crate::manifests::step::{FieldSource, MappedEdits, ObjectField, PrintedOutput, RenderStep, WriteAccess};
use crate::manifests::steps::verification::{
    build_mismatch_error, build_unmapped_field_error, find_first_difference,
};
use crate::manifests::types::{ManifestObject, SkippedItem, SourceLocation};
use crate::yaml::{self, Edit, YamlValue};

/// One environment of one helmfile.
pub struct HelmfileStep {
    invocation: HelmfileInvocation,
    environment: String,
    /// The helmfile, the values files of the environment, and the values templates of the releases.
    template_paths: Vec<PathBuf>,
    trace: OnceLock<LiteralTrace>,
    /// The markers that other environments render. `None` if one of them cannot be rendered.
    shared_markers: OnceLock<Option<HashSet<String>>>,
}

/// The literal that sets each field, as a marked build shows.
#[derive(Default)]
struct LiteralTrace {
    files: Vec<TemplateFile>,
    marked_files: Vec<FileChange>,
    /// Each literal has its marker, and the number of fields that it sets.
    literals: HashMap<ObjectField, (Literal, String, usize)>,
}

impl HelmfileStep {
    pub fn new(invocation: HelmfileInvocation, environment: String) -> Self {
        Self {
            invocation,
            environment,
            template_paths: Vec::new(),
            trace: OnceLock::new(),
            shared_markers: OnceLock::new(),
        }
    }

    fn get_trace(&self, objects: &[ManifestObject]) -> &LiteralTrace {
        self.trace.get_or_init(|| {
            let read_file =
                |path: &PathBuf| Some(TemplateFile { path: path.clone(), text: read_text(path).ok()?.0 });
            let (files, objects): (Vec<_>, Vec<_>) = (
                self.template_paths.iter().filter_map(read_file).collect(),
                objects.iter().map(|object| &object.data).collect(),
            );
            let literals: Vec<_> =
                files.iter().enumerate().flat_map(|(index, file)| find_literals(index, &file.text)).collect();
            let mut markers = MarkerRegistry::new(&objects);
            let create_marker = |(index, literal): (usize, &Literal)| match literal.resource {
                Some(resource) => markers.create_quantity_marker(index, resource),
                // The percentages of other environments must not be mistaken for markers.
                None => markers.create_number_marker(index),
            };
            let marker_texts: Vec<_> = literals
                .iter()
                .enumerate()
                .map(create_marker)
                .map(|marker| marker.as_text().unwrap_or_default().to_owned())
                .collect();
            let marked_files =
                replace_literals(&files, &literals.iter().zip(marker_texts.clone()).collect::<Vec<_>>());
            let (_, marked_objects) = self
                .invocation
                .render_releases(&self.environment, &marked_files)
                .unwrap_or((YamlValue::null(), Vec::new()));
            let mut trace = LiteralTrace { files, marked_files, literals: HashMap::new() };
            for (index, fields) in markers.trace_markers(&objects, &marked_objects) {
                let entry = (literals[index].clone(), marker_texts[index].clone(), fields.len());
                trace.literals.extend(fields.into_iter().map(|field| (field, entry.clone())));
            }
            trace
        })
    }

    fn is_read_by_other_environment(&self, trace: &LiteralTrace, marker: &str) -> bool {
        let shared_markers = self.shared_markers.get_or_init(|| {
            let mut texts = HashSet::new();
            for environment in
                list_environments(&self.invocation.path).iter().filter(|name| **name != self.environment)
            {
                let objects = match self.invocation.render_releases(environment, &trace.marked_files) {
                    Ok((_, objects)) => objects,
                    // An environment whose own files are missing cannot be deployed from this repository.
                    Err(ManifestError::ToolFailed { cause, .. }) if cause.contains("does not exist") => {
                        continue;
                    }
                    Err(_) => return None,
                };
                for object in &objects {
                    if object.get("spec.error").is_some() {
                        return None;
                    }
                    object.walk_tree(&mut Vec::new(), &mut |_, value| {
                        texts.extend(value.as_text().map(str::to_owned));
                        true
                    });
                }
            }
            Some(texts)
        });
        shared_markers.as_ref().is_none_or(|texts| texts.contains(marker))
    }
}

impl RenderStep for HelmfileStep {
    fn list_input_files(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.invocation.path)
    }

    fn get_path(&self) -> &FilePath {
        &self.invocation.path
    }

    fn has_input_text(&self, _: &dyn Fn(&str) -> bool) -> bool {
        true
    }

    fn render_objects(&mut self, _: &mut Vec<SkippedItem>) -> Result<Vec<ManifestObject>> {
        let (state, objects) = self.invocation.render_releases(&self.environment, &[])?;
        let environment = state
            .get("environments")
            .into_iter()
            .flat_map(YamlValue::iter_entries)
            .find(|(name, _)| *name == self.environment);
        let environment_files =
            environment.into_iter().flat_map(|(_, environment)| environment.get_items("values"));
        let environment_paths =
            environment_files.filter_map(|name| self.invocation.resolve_path(name.as_text()?));
        let layers = objects
            .iter()
            .flat_map(|object| object.get_items("spec.values"))
            .filter(|layer| layer.get("values").is_some());
        let template_paths =
            layers.filter_map(|layer| Some(self.invocation.repository.resolve_path(layer.get_text("path")?)));
        self.template_paths = [self.invocation.path.clone()]
            .into_iter()
            .chain(environment_paths)
            .chain(template_paths)
            .collect();
        self.template_paths.sort();
        self.template_paths.dedup();
        let origin = format!("{} --environment {}", format_path(&self.invocation.path), self.environment);
        Ok(objects.into_iter().map(|data| ManifestObject::new(data, origin.clone())).collect())
    }

    fn map_edits(
        &self,
        objects: &[ManifestObject],
        edits: &[Vec<Edit>],
        _: &dyn WriteAccess,
    ) -> Result<MappedEdits> {
        let (trace, mut mapped, mut replacements) =
            (self.get_trace(objects), MappedEdits::default(), Vec::new());
        for (object_index, edit) in
            edits.iter().enumerate().flat_map(|(index, edits)| edits.iter().map(move |edit| (index, edit)))
        {
            match trace
                .literals
                .get(&(object_index, edit.path.clone()))
                .zip(edit.value.as_ref().and_then(YamlValue::as_text))
            {
                Some(((literal, marker, 1), text))
                    if trace.files[literal.file_index].path.starts_with(self.invocation.get_directory())
                        && !self.is_read_by_other_environment(trace, marker) =>
                {
                    replacements.push((literal, text.to_owned()))
                }
                Some(_) => mapped.failures.push((object_index, ManifestError::NoExclusiveInput)),
                None => mapped.failures.push((
                    object_index,
                    build_unmapped_field_error(&objects[object_index].data, &edit.path),
                )),
            }
        }
        if !mapped.failures.is_empty() {
            return Ok(mapped);
        }
        mapped.file_changes = replace_literals(&trace.files, &replacements);
        let (_, actual_objects) = self.invocation.render_releases(&self.environment, &mapped.file_changes)?;
        let original_objects: Vec<_> = objects.iter().map(|object| &object.data).collect();
        for ((object, edits), actual) in
            original_objects.iter().zip(edits).zip(pair_objects(&original_objects, &actual_objects))
        {
            if let Some(path) = find_first_difference(Some(&yaml::apply_edits(object, edits)), actual) {
                return Err(build_mismatch_error(object, &path, !edits.is_empty()));
            }
        }
        Ok(mapped)
    }

    fn locate_fields(&self, objects: &[ManifestObject], fields: &[ObjectField]) -> Vec<FieldSource> {
        let locate_field = |field @ (object_index, path): &ObjectField| {
            let is_value = path.starts_with(&["spec".into(), "values".into()]);
            if let Some(trace) = is_value.then(|| self.get_trace(objects))
                && let Some((literal, ..)) = trace.literals.get(field)
            {
                let file = &trace.files[literal.file_index];
                return SourceLocation::from_line(
                    format_path(&file.path),
                    file.text[..literal.span.start].split('\n').count(),
                );
            }
            let object = &objects[*object_index].data;
            if let Some(name) =
                path.get(..3).and_then(|layer_path| object.get_by_path(layer_path)?.get_text("path"))
            {
                return SourceLocation::from_line(
                    format_path(&self.invocation.repository.resolve_path(name)),
                    1,
                );
            }
            let (text, name_entry) = (
                read_text(&self.invocation.path).map(|(text, _)| text).unwrap_or_default(),
                object.get_text("metadata.name").map(|name| format!("name: {name}")),
            );
            let line_index = text.lines().position(|line| {
                name_entry.as_deref() == Some(line.trim_start_matches([' ', '-']).trim_end())
            });
            SourceLocation::from_line(format_path(&self.invocation.path), line_index.unwrap_or(0) + 1)
        };
        fields.iter().map(locate_field).map(FieldSource::Location).collect()
    }

    fn get_printed_output(&self) -> PrintedOutput {
        PrintedOutput::Files(Vec::new())
    }
}
