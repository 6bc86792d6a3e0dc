//! Plain manifest files, whose objects are edited in place.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::{DecodedText, YamlFile, build_yaml_error, format_path, has_matching_text};
use crate::manifests::object::find_objects;
use crate::manifests::step::{
    FieldSource, InputDocument, MappedEdits, ObjectField, PrintedOutput, RenderStep, Site, WriteAccess,
};
use crate::manifests::types::{ManifestObject, SkippedItem};
use crate::yaml::{self, Edit};

/// One input file, or the files of an Argo CD directory source.
pub struct PlainStep {
    path: PathBuf,
    file_paths: Vec<PathBuf>,
    /// True if the user passed the file or its directory, so that other readers do not prevent an edit.
    is_entry: bool,
    default_namespace: Option<String>,
    /// The text of an entry that can be read only once, such as standard input.
    stream_text: Option<DecodedText>,
    files: Vec<Arc<YamlFile>>,
    /// The site of each object.
    sites: Vec<Site>,
}

impl PlainStep {
    pub fn from_entry(path: PathBuf, stream_text: Option<DecodedText>) -> Self {
        Self { is_entry: true, stream_text, ..Self::from_directory(path.clone(), vec![path], None) }
    }

    pub fn from_directory(
        path: PathBuf,
        file_paths: Vec<PathBuf>,
        default_namespace: Option<String>,
    ) -> Self {
        Self {
            path,
            file_paths,
            is_entry: false,
            default_namespace,
            stream_text: None,
            files: Vec::new(),
            sites: Vec::new(),
        }
    }
}

/// Returns the site of each object in `file`, with the object.
fn list_file_objects(file: &Arc<YamlFile>) -> Vec<(Site, ManifestObject)> {
    let mut objects = Vec::new();
    for (document_index, document) in file.yaml.documents.iter().enumerate() {
        for (path, data) in find_objects(document) {
            let origin =
                format!("{}:{}", format_path(&file.path), file.yaml.find_line(document_index, &path));
            let site = Site { document: InputDocument::File(file.clone(), document_index), path };
            objects.push((site, ManifestObject::new(data.clone(), origin)));
        }
    }
    objects
}

impl RenderStep for PlainStep {
    fn list_input_files(&self) -> &[PathBuf] {
        &self.file_paths
    }

    fn get_path(&self) -> &FilePath {
        &self.path
    }

    fn has_input_text(&self, predicate: &dyn Fn(&str) -> bool) -> bool {
        self.stream_text.as_ref().is_some_and(|(text, _)| predicate(text))
            || has_matching_text(&self.file_paths, predicate)
    }

    fn render_objects(&mut self, _: &mut Vec<SkippedItem>) -> Result<Vec<ManifestObject>> {
        let read_file = |path: &PathBuf| match self.stream_text.take() {
            Some(text) => YamlFile::parse(path, text),
            None => YamlFile::read(path),
        };
        self.files =
            self.file_paths.iter().map(read_file).map(|file| file.map(Arc::new)).collect::<Result<_>>()?;
        let mut objects: Vec<_>;
        (self.sites, objects) = self.files.iter().flat_map(list_file_objects).unzip();
        objects.iter_mut().for_each(|object| object.namespace.clone_from(&self.default_namespace));
        Ok(objects)
    }

    fn map_edits(
        &self,
        _: &[ManifestObject],
        edits: &[Vec<Edit>],
        access: &dyn WriteAccess,
    ) -> Result<MappedEdits> {
        let mut mapped = MappedEdits::default();
        for (object_index, (site, edits)) in self.sites.iter().zip(edits).enumerate() {
            let InputDocument::File(file, document_index) = &site.document else { continue };
            let file_edits: Vec<_> =
                edits.iter().map(|edit| (*document_index, edit.with_path_prefix(&site.path))).collect();
            if !edits.is_empty() && !self.is_entry && !access.is_sole_reader(&file.path) {
                mapped.failures.push((object_index, ManifestError::NoExclusiveInput));
            } else if let Err(error) = yaml::flatten_embedded_edits(&file.yaml, &file_edits) {
                mapped.failures.push((object_index, build_yaml_error(&file.path, error)));
            }
            mapped.input_edits.extend(file_edits.into_iter().map(|(_, edit)| (site.document.clone(), edit)));
        }
        Ok(mapped)
    }

    fn locate_fields(&self, _: &[ManifestObject], fields: &[ObjectField]) -> Vec<FieldSource> {
        fields.iter().map(|(index, path)| FieldSource::Site(self.sites[*index].join_segments(path))).collect()
    }

    fn get_printed_output(&self) -> PrintedOutput {
        PrintedOutput::Files(self.files.clone())
    }
}
