//! The interface of a render step: a function from input documents to objects.

use std::collections::BTreeMap;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use super::error::{ManifestError, Result};
use super::file::{FileChange, YamlFile};
use super::types::{EditScope, ManifestObject, SkippedItem, SourceLocation};
use crate::yaml::{Edit, Path, Segment, YamlValue, join_path};

/// An object's index in the output of a step, and a field path in that object.
pub type ObjectField = (usize, Path);

/// An object in the output of one node of the render graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectReference {
    pub node_index: usize,
    pub object_index: usize,
}

/// A document that a step reads.
#[derive(Clone)]
pub enum InputDocument {
    /// A file, and the index of the document in it.
    File(Arc<YamlFile>, usize),
    /// An object that another step rendered, such as a HelmRelease. That step receives the edits.
    Object(ObjectReference),
}

/// A path in an input document. It may enter YAML that is embedded in a string.
#[derive(Clone)]
pub struct Site {
    pub document: InputDocument,
    pub path: Path,
}

impl Site {
    #[must_use]
    pub fn join_segments(&self, segments: &[Segment]) -> Self {
        Self { document: self.document.clone(), path: [&self.path, segments].concat() }
    }

    pub fn build_edit(self, value: Option<YamlValue>) -> InputEdit {
        (self.document, Edit { path: self.path, value })
    }

    pub fn is_in_same_document(&self, other: &Self) -> bool {
        match (&self.document, &other.document) {
            (InputDocument::File(file, index), InputDocument::File(other_file, other_index)) => {
                (&file.path, index) == (&other_file.path, other_index)
            }
            (InputDocument::Object(reference), InputDocument::Object(other_reference)) => {
                reference == other_reference
            }
            _ => false,
        }
    }

    pub fn is_in_file(&self) -> bool {
        matches!(self.document, InputDocument::File(..))
    }
}

/// An edit, with the input document to which it applies.
pub type InputEdit = (InputDocument, Edit);

/// The edits of one file, each with its document index.
pub type FileEdits = (Arc<YamlFile>, Vec<(usize, Edit)>);

/// Groups the edits of files by path, and ignores the edits of objects.
pub fn group_file_edits<'a>(edits: impl IntoIterator<Item = &'a InputEdit>) -> Vec<FileEdits> {
    let mut edits_by_path: BTreeMap<&FilePath, FileEdits> = BTreeMap::new();
    for (document, edit) in edits {
        if let InputDocument::File(file, document_index) = document {
            let (_, file_edits) =
                edits_by_path.entry(&file.path).or_insert_with(|| (file.clone(), Vec::new()));
            file_edits.push((*document_index, edit.clone()));
        }
    }
    edits_by_path.into_values().collect()
}

/// Where the value of a rendered field comes from.
pub enum FieldSource {
    Site(Site),
    /// A location that cannot be followed further, such as a line of a template.
    Location(SourceLocation),
}

/// The edits of a step's inputs that produce the requested edits of its objects.
#[derive(Default)]
pub struct MappedEdits {
    pub input_edits: Vec<InputEdit>,
    /// New files, and changes to files that are not YAML.
    pub file_changes: Vec<FileChange>,
    /// The objects whose edits cannot be mapped. If there are any, the other fields are incomplete.
    pub failures: Vec<(usize, ManifestError)>,
    /// The step's output after the edits, if `patch` prints that instead of the edited files.
    pub rendered_yaml: Option<String>,
}

/// Tells a step which of its inputs it can edit without changing the output of another step.
pub trait WriteAccess: Sync {
    /// Whether no other step, of any cluster in the repository, reads the file at `path`.
    fn is_sole_reader(&self, path: &FilePath) -> bool;

    fn can_edit_object(&self, reference: ObjectReference) -> bool;

    fn can_edit_document(&self, document: &InputDocument) -> bool {
        match document {
            InputDocument::File(file, _) => self.is_sole_reader(&file.path),
            InputDocument::Object(reference) => self.can_edit_object(*reference),
        }
    }
}

/// What `patch` prints for an entry when no output flag is given.
pub enum PrintedOutput {
    Files(Vec<Arc<YamlFile>>),
    Rendered(String),
}

/// One tool invocation, or one set of plain files, between the repository and the cluster.
pub trait RenderStep: Send + Sync {
    /// The files that can hold the step's values. They are known before rendering.
    fn list_input_files(&self) -> &[PathBuf];

    /// The directory or file that the step starts from.
    fn get_path(&self) -> &FilePath;

    /// Whether the text of an input satisfies `predicate`. This lets the graph skip a render.
    fn has_input_text(&self, predicate: &dyn Fn(&str) -> bool) -> bool;

    fn is_release(&self) -> bool {
        false
    }

    fn is_build(&self) -> bool {
        false
    }

    /// The objects of other steps that this step reads, apart from its declaration.
    fn list_input_objects(&self) -> Vec<ObjectReference> {
        Vec::new()
    }

    /// Appends the checks that were omitted to `skipped`.
    fn render_objects(&mut self, skipped: &mut Vec<SkippedItem>) -> Result<Vec<ManifestObject>>;

    /// Returns the editable fields of each of `objects`, or `None` if every field is editable.
    fn find_edit_scopes(
        &self,
        _objects: &[ManifestObject],
        _node_index: usize,
    ) -> Option<Result<Vec<EditScope>>> {
        None
    }

    /// Maps `edits`, one list for each of `objects`, to the inputs, and verifies the result by rendering.
    fn map_edits(
        &self,
        objects: &[ManifestObject],
        edits: &[Vec<Edit>],
        access: &dyn WriteAccess,
    ) -> Result<MappedEdits>;

    /// Returns where each of `fields` is set, or would be inserted.
    fn locate_fields(&self, objects: &[ManifestObject], fields: &[ObjectField]) -> Vec<FieldSource>;

    /// Returns where the object at `object_index` is defined.
    fn locate_object(&self, objects: &[ManifestObject], object_index: usize) -> FieldSource {
        self.locate_fields(objects, &[(object_index, join_path(&[], &["metadata", "name"]))]).swap_remove(0)
    }

    fn get_printed_output(&self) -> PrintedOutput;
}
