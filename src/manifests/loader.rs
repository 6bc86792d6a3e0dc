//! Loads many manifests with low memory use: each object is mapped to an item as it is parsed, and only its
//! outline is retained.
//! A read failure in one input does not affect the others.

use std::collections::BTreeMap;
use std::path::Path as FilePath;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::controllers::{may_be_referenced, may_declare_steps};
use super::directory_scan::find_kustomization;
use super::error::{ManifestError, Result};
use super::file::{FileChange, STDIN_PATH, YamlFile, build_yaml_error, format_path, to_canonical_path};
use super::graph::{Extent, ObjectReference, RenderGraph, UncheckedPart};
use super::inputs::{Entry, EntryKind, InputRequest, ScanScope};
use super::object::{describe_oversized_spec, find_objects};
use super::types::{SkippedItem, SourceLocation};
use crate::filesystem::atomic::get_parent_directory;
use crate::k8s::workload::ObjectId;
use crate::yaml::{
    self, DocumentChunk, Edit, LocationIndex, MAX_NODE_COUNT, ParsedYaml, Path, TextLocation, YamlValue,
};

/// The source of an object, which determines the other objects that are deployed with it.
#[derive(Clone, Debug, Default)]
pub struct ObjectOrigin {
    /// The path of the entry from which the object is read or rendered.
    pub path: Arc<str>,
    /// True if Kustomize or Helm rendered the object from `path`.
    pub is_rendered: bool,
}

impl ObjectOrigin {
    /// An object from the API server has no path.
    pub fn is_live(&self) -> bool {
        self.path.is_empty()
    }
}

/// Maps an object, its default namespace and its origin to an item.
pub type ObjectMapper<'a, T> = &'a (dyn Fn(&YamlValue, Option<&str>, &ObjectOrigin) -> T + Sync);

/// The items mapped from all loaded objects, with their source locations and any failures.
pub struct LoadedManifests<T> {
    pub items: Vec<T>,
    /// The location and message of each plain file that cannot be read.
    pub read_failures: Vec<(SourceLocation, String)>,
    pub render_failures: Vec<RenderFailure>,
    pub skipped: Vec<SkippedItem>,
    /// One for each item.
    locators: Vec<ItemLocator>,
    graph: Option<RenderGraph>,
}

/// A build or a release whose objects are unknown.
pub struct RenderFailure {
    pub id: ObjectId,
    /// The namespace in which it deploys, if that is known.
    pub target_namespace: Option<String>,
    pub location: SourceLocation,
    pub message: String,
    /// True if an input such as its chart is unavailable, and false if the build or release is invalid.
    pub is_unavailable: bool,
}

enum ItemLocator {
    PlainFile { document: Arc<DocumentOutline>, object_path: Path },
    Rendered(ObjectReference),
}

struct DocumentOutline {
    file: Arc<(Entry, String)>,
    chunk: DocumentChunk,
    location_index: LocationIndex,
}

impl RenderFailure {
    fn from_part(part: UncheckedPart) -> Self {
        Self {
            id: part.get_id(),
            message: part.error.format_with_hint(),
            is_unavailable: part.is_unavailable(),
            target_namespace: part.target_namespace,
            location: part.location,
        }
    }
}

impl<T: Send> LoadedManifests<T> {
    pub fn load_inputs(request: &InputRequest, map_object: ObjectMapper<T>) -> Result<Self> {
        let mut loaded = Self::create_empty();
        let entries = request.list_entries(ScanScope::AllManifests, &mut loaded.skipped)?;
        let is_plain = |entry: &Entry| matches!(entry.kind, EntryKind::File(_));
        let load_entry = |entry: &Entry| {
            let result = entry.check_symlinks().and_then(|()| entry.read_text()).and_then(|(text, _)| {
                Ok((
                    may_declare_steps(&text),
                    Self::load_plain_file(entry, text, request.namespace, map_object)?,
                ))
            });
            let location = SourceLocation::from_line(format_path(&entry.path), 1);
            result.unwrap_or_else(|error| (false, Self::from_failure(location, error.format_with_hint())))
        };
        let (plain_entries, mut graph_entries): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_plain);
        let files: Vec<_> = plain_entries.par_iter().map(load_entry).collect();
        // A plain file is in the graph only for its declarations, and for the objects that those refer to.
        if files.iter().any(|(has_declarations, _)| *has_declarations) {
            let is_referable =
                |entry: &Entry| entry.read_text().is_ok_and(|(text, _)| may_be_referenced(&text));
            let entries = plain_entries
                .iter()
                .zip(&files)
                .filter(|(entry, (has_declarations, _))| *has_declarations || is_referable(entry));
            graph_entries.extend(entries.map(|(entry, _)| entry.clone()));
        }
        let mut graph = RenderGraph::new(request, graph_entries)?;
        graph.omit_defaults_of_configured_charts();
        graph.expand_to_extent(Extent::All);
        let rendered_paths = graph.collect_rendered_paths();
        for (entry, (_, file)) in plain_entries.iter().zip(files) {
            if rendered_paths.is_empty()
                || !entry.is_discovered
                || !rendered_paths.contains(&to_canonical_path(&entry.path))
            {
                loaded = loaded.merge_results(file);
            }
        }
        loaded.add_rendered_objects(graph, request.namespace, map_object);
        if loaded.items.is_empty() && loaded.read_failures.is_empty() && loaded.render_failures.is_empty() {
            return Err(request.build_no_objects_error());
        }
        Ok(loaded)
    }

    fn add_rendered_objects(
        &mut self,
        graph: RenderGraph,
        namespace: Option<&str>,
        map_object: ObjectMapper<T>,
    ) {
        let is_plain = |entry: &Entry| matches!(entry.kind, EntryKind::File(_));
        let mut objects = graph.list_objects();
        objects.retain(
            |(reference, _)| !matches!(graph.get_entry(*reference), (entry, true) if is_plain(entry)),
        );
        self.items.par_extend(objects.par_iter().map(|(reference, object)| {
            let origin = ObjectOrigin {
                path: graph.get_entry(*reference).0.format_origin_path().into(),
                is_rendered: true,
            };
            map_object(&object.data, object.namespace.as_deref().or(namespace), &origin)
        }));
        self.locators.extend(objects.iter().map(|(reference, _)| ItemLocator::Rendered(*reference)));
        let parts = graph
            .list_unchecked_parts()
            .into_iter()
            .filter(|part| part.declaration_id.is_some() || !is_plain(part.entry));
        self.render_failures.extend(parts.map(RenderFailure::from_part));
        self.skipped.extend(graph.skipped.iter().cloned());
        self.graph = Some(graph);
    }

    /// Returns the numbers of Kustomize builds and Helm releases that were rendered.
    pub fn count_rendered_steps(&self) -> (usize, usize) {
        self.graph.as_ref().map_or((0, 0), RenderGraph::count_rendered_steps)
    }

    /// Wraps items that have no source location.
    pub fn from_items(items: Vec<T>) -> Self {
        Self { items, ..Self::create_empty() }
    }

    fn create_empty() -> Self {
        Self {
            items: Vec::new(),
            read_failures: Vec::new(),
            render_failures: Vec::new(),
            skipped: Vec::new(),
            locators: Vec::new(),
            graph: None,
        }
    }

    fn from_failure(location: SourceLocation, cause: String) -> Self {
        Self { read_failures: vec![(location, cause)], ..Self::create_empty() }
    }

    fn merge_results(mut self, other: Self) -> Self {
        self.items.extend(other.items);
        self.read_failures.extend(other.read_failures);
        self.skipped.extend(other.skipped);
        self.locators.extend(other.locators);
        self
    }

    fn load_plain_file(
        entry: &Entry,
        text: String,
        namespace: Option<&str>,
        map_object: ObjectMapper<T>,
    ) -> Result<Self> {
        let file = Arc::new((entry.clone(), text));
        let origin = ObjectOrigin { path: format_path(&entry.path).into(), is_rendered: false };
        // A directory may contain other tools' templates, whose parse errors must not be reported.
        let is_reportable = |error: &yaml::YamlError| {
            let is_built_in =
                |line: &str| line.strip_prefix("apiVersion:").is_some_and(|version| !version.contains('.'));
            !entry.is_discovered
                || error.is_syntax_error()
                || file.1.lines().any(|line| is_built_in(line) || line.trim() == "containers:")
        };
        let node_count = AtomicUsize::new(0);
        let is_over_limit = || node_count.load(Ordering::Relaxed) > MAX_NODE_COUNT;
        let load_chunk = |chunk: DocumentChunk| {
            if is_over_limit() {
                return Self::create_empty();
            }
            let yaml = match ParsedYaml::parse(file.1[chunk.byte_range.clone()].to_owned()) {
                Ok(yaml) => yaml,
                Err(error) if error == yaml::YamlError::from_node_limit(error.line) => {
                    node_count.fetch_add(MAX_NODE_COUNT + 1, Ordering::Relaxed);
                    return Self::create_empty();
                }
                Err(error) if is_reportable(&error) => {
                    let yaml::YamlError { line, cause, .. } = error.with_start_line(chunk.first_line);
                    return Self::from_failure(
                        SourceLocation::from_line(format_path(&entry.path), line),
                        cause,
                    );
                }
                Err(_) => return Self::create_empty(),
            };
            node_count.fetch_add(yaml.node_count, Ordering::Relaxed);
            let mut loaded = Self::create_empty();
            for (index, data) in yaml.documents.iter().enumerate() {
                let document = Arc::new(DocumentOutline {
                    file: Arc::clone(&file),
                    chunk: chunk.clone(),
                    location_index: yaml.build_location_index(index),
                });
                for (object_path, object) in find_objects(data) {
                    if let Some(cause) = describe_oversized_spec(object) {
                        loaded.read_failures.push((
                            SourceLocation::from_line(format_path(&entry.path), chunk.first_line),
                            cause,
                        ));
                        continue;
                    }
                    loaded.items.push(map_object(object, namespace, &origin));
                    loaded
                        .locators
                        .push(ItemLocator::PlainFile { document: Arc::clone(&document), object_path });
                }
            }
            loaded
        };
        let mut loaded = yaml::split_documents(&file.1)
            .map_err(|error| build_yaml_error(&entry.path, error))?
            .into_par_iter()
            .map(load_chunk)
            .reduce(Self::create_empty, Self::merge_results);
        if is_over_limit() {
            return Err(build_yaml_error(&entry.path, yaml::YamlError::from_node_limit(1)));
        }
        if !entry.is_discovered && loaded.items.is_empty() && loaded.read_failures.is_empty() {
            let reason = "no Kubernetes object found; Helm values need --chart".to_owned();
            loaded.skipped.push(SkippedItem {
                origin: format_path(&entry.path),
                subject: "the file".to_owned(),
                reason,
            });
        }
        Ok(loaded)
    }
}

impl<T: Sync> LoadedManifests<T> {
    /// Returns the source location of each `(item index, path)` field.
    pub fn locate_fields(&self, fields: &[(usize, Path)]) -> Vec<SourceLocation> {
        let Some(graph) = &self.graph else { return Vec::new() };
        let rendered_fields =
            fields.iter().filter_map(|(item_index, path)| match self.locators[*item_index] {
                ItemLocator::Rendered(reference) => Some((reference, path.clone())),
                ItemLocator::PlainFile { .. } => None,
            });
        let mut rendered_locations = graph.locate_fields(&rendered_fields.collect::<Vec<_>>()).into_iter();
        let locate_in_file = |(item_index, path): &(usize, Path)| {
            let ItemLocator::PlainFile { document, object_path } = &self.locators[*item_index] else {
                return None;
            };
            let DocumentOutline { file, chunk, location_index } = &**document;
            let location = location_index
                .find_location(&file.1[chunk.byte_range.clone()], &[&object_path[..], path].concat());
            let text_location = TextLocation { line: location.line + chunk.first_line - 1, ..location };
            Some(SourceLocation { file: format_path(&file.0.path), text_location })
        };
        let locations: Vec<_> = fields.par_iter().map(locate_in_file).collect();
        locations.into_iter().filter_map(|location| location.or_else(|| rendered_locations.next())).collect()
    }

    /// Returns the plain file that contains the item. Rendered objects are not editable, since other builds
    /// may share their source.
    pub fn get_editable_path(&self, item_index: usize) -> Option<&FilePath> {
        let ItemLocator::PlainFile { document, .. } = self.locators.get(item_index)? else { return None };
        let (Entry { path, .. }, _) = &*document.file;
        (path != FilePath::new(STDIN_PATH)
            && find_kustomization(get_parent_directory(path)).is_none()
            && self.read_failures.iter().all(|(location, _)| location.file != format_path(path)))
        .then_some(path)
    }

    /// Computes the file changes for `(item index, edit)` pairs. Edits to non-editable items are ignored.
    pub fn compute_changes(&self, edits: Vec<(usize, Edit)>) -> Result<Vec<FileChange>> {
        let mut edits_by_file: BTreeMap<&FilePath, Vec<(usize, Edit)>> = BTreeMap::new();
        for (item_index, edit) in edits {
            if let Some(file) = self.get_editable_path(item_index) {
                edits_by_file.entry(file).or_default().push((item_index, edit));
            }
        }
        let compute_file_changes = |(file, edits): (&FilePath, Vec<(usize, Edit)>)| {
            let is_in_file = |item_index: &usize| match &self.locators[*item_index] {
                ItemLocator::PlainFile { document, .. } => document.file.0.path == file,
                ItemLocator::Rendered(_) => false,
            };
            let first_item_index = (0..=edits[0].0).rev().take_while(is_in_file).last().unwrap_or_default();
            let build_conflict_error = || ManifestError::ConcurrentChange { path: format_path(file) };
            let current_file = YamlFile::read(file)?;
            if !matches!(
                &self.locators[first_item_index],
                ItemLocator::PlainFile { document, .. } if document.file.1 == current_file.yaml.as_text()
            ) {
                return Err(build_conflict_error());
            }
            let documents = current_file.yaml.documents.iter().enumerate();
            let object_sites: Vec<_> = documents
                .flat_map(|(index, document)| {
                    find_objects(document).into_iter().map(move |(path, _)| (index, path))
                })
                .collect();
            let to_document_edit = |(item_index, edit): (usize, Edit)| {
                let (document_index, path) =
                    object_sites.get(item_index - first_item_index).ok_or_else(build_conflict_error)?;
                Ok((*document_index, edit.with_path_prefix(path)))
            };
            current_file.compute_change(&edits.into_iter().map(to_document_edit).collect::<Result<Vec<_>>>()?)
        };
        edits_by_file.into_par_iter().map(compute_file_changes).filter_map(Result::transpose).collect()
    }
}
