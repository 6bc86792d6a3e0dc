//! Connects a Kustomize build to the render graph.

use std::path::{Path as FilePath, PathBuf};
use std::sync::{Arc, OnceLock};

use super::build::Build;
use super::edits::EditRequest;
use super::trace::{BuildTrace, build_root_site};
use crate::manifests::error::Result;
use crate::manifests::external_tool::RenderOutput;
use crate::manifests::file::{YamlFile, format_path, has_matching_text, read_text};
use crate::manifests::object::get_object_id;
use crate::manifests::step::{
    FieldSource, MappedEdits, ObjectField, PrintedOutput, RenderStep, Site, WriteAccess,
};
use crate::manifests::types::{ManifestObject, SkippedItem, SourceLocation};
use crate::yaml::{Edit, YamlValue, join_path};

/// One Kustomize build. It is traced when that is first needed, since a trace takes a build.
pub struct KustomizeStep {
    build: Build,
    /// The namespace of the objects that have none.
    default_namespace: Option<String>,
    built: RenderOutput,
    trace: OnceLock<BuildTrace>,
}

impl KustomizeStep {
    pub fn new(build: Build, default_namespace: Option<String>) -> Self {
        Self { build, default_namespace, built: RenderOutput::default(), trace: OnceLock::new() }
    }

    fn get_trace(&self, objects: &[ManifestObject]) -> &BuildTrace {
        self.trace.get_or_init(|| BuildTrace::trace(&self.build, objects))
    }

    fn format_origin(&self) -> String {
        let file_path = &self.build.closure.layers[0].file.path;
        format_path(if file_path.exists() { file_path } else { self.get_path() })
    }

    fn locate_kustomization(&self) -> FieldSource {
        FieldSource::Location(SourceLocation::from_line(self.format_origin(), 1))
    }

    /// Returns the part that sets the field, or else the first part that has the longest prefix of its path.
    fn find_site(&self, objects: &[ManifestObject], (object_index, path): &ObjectField) -> Option<Site> {
        let trace = self.get_trace(objects);
        if let Some(scalar) = trace.fields.find_scalar(*object_index, path) {
            return Some(scalar.site.clone());
        }
        if let Some((map, rest)) = trace.fields.find_exclusive_ancestor(*object_index, path)
            && !path.starts_with(&["metadata".into()])
        {
            return Some(map.site.join_segments(rest));
        }
        let candidates = trace.list_contributions(*object_index).into_iter().zip(0_isize..).filter_map(
            |(contribution, order)| {
                let own_path = contribution.map_path(&objects[*object_index].data, path)?;
                let depth = contribution.value.count_existing_segments(&own_path);
                Some((
                    (depth, if depth == own_path.len() { order } else { -order }),
                    contribution.site.join_segments(&own_path),
                ))
            },
        );
        candidates.max_by_key(|(rank, _)| *rank).map(|(_, site)| site)
    }
}

impl RenderStep for KustomizeStep {
    fn list_input_files(&self) -> &[PathBuf] {
        &self.build.closure.files
    }

    fn get_path(&self) -> &FilePath {
        self.build.closure.layers[0].get_directory()
    }

    fn has_input_text(&self, predicate: &dyn Fn(&str) -> bool) -> bool {
        has_matching_text(&self.build.closure.files, predicate)
    }

    fn is_build(&self) -> bool {
        true
    }

    fn render_objects(&mut self, _: &mut Vec<SkippedItem>) -> Result<Vec<ManifestObject>> {
        if let Some(error) = self.build.closure.error.take() {
            return Err(error);
        }
        if self.build.closure.is_empty() {
            return Ok(Vec::new());
        }
        let (output, origin) = (self.build.run_kustomize(&[], &[])?, self.format_origin());
        self.built = output.built;
        let build_object = |data| ManifestObject {
            namespace: self.default_namespace.clone(),
            ..ManifestObject::new(data, origin.clone())
        };
        Ok(output.objects.into_iter().map(build_object).collect())
    }

    fn map_edits(
        &self,
        objects: &[ManifestObject],
        edits: &[Vec<Edit>],
        access: &dyn WriteAccess,
    ) -> Result<MappedEdits> {
        let (trace, built_objects) = (self.get_trace(objects), &self.built.objects);
        EditRequest { build: &self.build, trace, objects, built_objects, edits, access }.map_to_parts()
    }

    fn locate_fields(&self, objects: &[ManifestObject], fields: &[ObjectField]) -> Vec<FieldSource> {
        fields
            .iter()
            .map(|field| {
                self.find_site(objects, field).map_or_else(|| self.locate_kustomization(), FieldSource::Site)
            })
            .collect()
    }

    /// Searches the manifests first, since most objects keep their name and a trace takes a build.
    fn locate_object(&self, objects: &[ManifestObject], object_index: usize) -> FieldSource {
        let (id, name_path) =
            (get_object_id(&self.built.objects[object_index]), join_path(&[], &["metadata", "name"]));
        let parts = self.build.closure.parts.iter().filter(|part| part.section == "resources");
        let mut files = parts.filter_map(|part| {
            let (path, text) = part.path.as_ref().and_then(|path| Some((path, read_text(path).ok()?)))?;
            text.0.contains(&id.name).then(|| YamlFile::parse(path, text).ok())?.map(Arc::new)
        });
        let is_same = |document: &YamlValue| {
            (document.get_text("kind"), document.get_text("metadata.name"))
                == (Some(id.kind.as_str()), Some(&id.name))
        };
        let site = files
            .find_map(|file| Some(build_root_site(&file, file.yaml.documents.iter().position(is_same)?)))
            .or_else(|| {
                self.get_trace(objects)
                    .list_contributions(object_index)
                    .into_iter()
                    .next()
                    .map(|contribution| contribution.site)
            });
        site.map_or_else(
            || self.locate_kustomization(),
            |site| FieldSource::Site(site.join_segments(&name_path)),
        )
    }

    fn get_printed_output(&self) -> PrintedOutput {
        PrintedOutput::Rendered(self.built.text.clone())
    }
}
