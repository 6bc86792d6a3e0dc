//! Decides which files and objects a step may edit: those that no other step of any cluster reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::expansion::Extent;
use super::node::{RenderGraph, Role, State};
use crate::filesystem::atomic::get_parent_directory;
use crate::manifests::directory_scan::CHART_FILE;
use crate::manifests::file::{has_directory_reference, has_matching_text, read_text, to_canonical_path};
use crate::manifests::inputs::{Entry, EntryKind, InputRequest, ScanScope};
use crate::manifests::step::{ObjectReference, WriteAccess};
use crate::yaml;

/// How many steps read each file and each object.
pub struct ReaderCounts {
    files: HashMap<PathBuf, usize>,
    objects: HashMap<ObjectReference, usize>,
    /// The nodes that have not been rendered, and whose output may declare further readers.
    unexplored_indices: Vec<usize>,
}

/// The write access of one node.
pub struct NodeAccess<'a> {
    pub graph: &'a RenderGraph,
    pub counts: &'a ReaderCounts,
    pub node_index: usize,
}

impl WriteAccess for NodeAccess<'_> {
    fn is_sole_reader(&self, path: &Path) -> bool {
        let (graph, path) = (self.graph, to_canonical_path(path));
        let repository = &graph.environments[graph.nodes[self.node_index].entry_index].repository;
        let is_sole_in_repository = || match graph.get_repository_readers().get(&path).map(Vec::as_slice) {
            Some([key]) => *key == graph.build_reader_key(self.node_index),
            readers => readers.is_none(),
        };
        let has_all_readers = || {
            graph.is_whole_repository
                && !self.counts.unexplored_indices.iter().any(|index| graph.may_declare_reader(*index, &path))
        };
        self.counts.files.get(&path).is_none_or(|count| *count == 1)
            && repository.contains_path(&path)
            && (has_all_readers() || is_sole_in_repository())
    }

    fn can_edit_object(&self, reference: ObjectReference) -> bool {
        let is_declaration = self.graph.nodes[self.node_index].parent == Some(reference);
        self.graph.get_object(reference).read_only_reason.is_none()
            && !self.graph.nodes[reference.node_index].is_superseded
            && (is_declaration || self.counts.objects.get(&reference).is_none_or(|count| *count == 1))
    }
}

impl RenderGraph {
    /// Iterates over the nodes that deploy to some cluster.
    fn iter_reader_indices(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len())
            .filter(|index| self.nodes[*index].role != Role::Redundant && !self.nodes[*index].is_superseded)
    }

    /// Whether a release reads an object other than its declaration, which other releases may read too.
    pub fn reads_shared_objects(&self) -> bool {
        self.iter_active_nodes().filter(|(_, node)| !node.objects.is_empty()).any(|(_, node)| {
            node.step
                .iter()
                .flat_map(|step| step.list_input_objects())
                .any(|reference| Some(reference) != node.parent)
        })
    }

    pub(super) fn count_readers(&self) -> ReaderCounts {
        let is_unexplored = |index: &usize| {
            self.nodes[*index].may_declare_paths && matches!(self.nodes[*index].state, State::Pending)
        };
        let unexplored_indices = self.iter_reader_indices().filter(is_unexplored).collect();
        let mut counts = ReaderCounts { files: HashMap::new(), objects: HashMap::new(), unexplored_indices };
        for node in self.iter_reader_indices().map(|index| &self.nodes[index]) {
            node.input_paths.iter().for_each(|path| *counts.files.entry(path.clone()).or_default() += 1);
            let mut references: Vec<_> =
                node.step.iter().flat_map(|step| step.list_input_objects()).collect();
            references.sort_unstable();
            references.dedup();
            references.into_iter().for_each(|reference| *counts.objects.entry(reference).or_default() += 1);
        }
        counts
    }

    /// A build can reach any file through the kustomizations that it declares. A chart can declare a reader
    /// of the values file at `path` only if its templates or values name the file's directory, or have a
    /// generator.
    fn may_declare_reader(&self, node_index: usize, path: &Path) -> bool {
        let (node, directory) = (&self.nodes[node_index], get_parent_directory(path));
        let has_reference =
            |text: &str| has_directory_reference(text, directory) || text.contains("generators:");
        !node.get_step().is_release()
            || !directory.join(CHART_FILE).is_file()
            || node.get_step().has_input_text(&has_reference)
            || has_matching_text(&node.input_paths, &has_reference)
            || self
                .iter_declarations(node_index)
                .take(1)
                .any(|object| object.data.get("spec").is_some_and(|spec| has_reference(&yaml::to_text(spec))))
    }

    /// Returns a key under which the same step is equal in two graphs with different entries.
    fn build_reader_key(&self, node_index: usize) -> String {
        let step_path = self.nodes[node_index].step.as_ref().map(|step| to_canonical_path(step.get_path()));
        format!("{:?} {step_path:?}", self.get_declaration_id(node_index).map(|id| (id.kind, id.name)))
    }

    /// The callers are rayon workers that wait for the first one, so the graph is built on its own threads.
    fn get_repository_readers(&self) -> &HashMap<PathBuf, Vec<String>> {
        self.repository_readers.get_or_init(|| {
            let pool = rayon::ThreadPoolBuilder::new().build().expect("threads can be created");
            std::thread::scope(|scope| scope.spawn(|| pool.install(|| self.find_repository_readers())).join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Follows every entry of the repository as far as it declares paths.
    fn find_repository_readers(&self) -> HashMap<PathBuf, Vec<String>> {
        let mut readers: HashMap<PathBuf, Vec<String>> = HashMap::new();
        let mut environments = self.environments.clone();
        environments.sort_by(|a, b| a.repository.root.cmp(&b.repository.root));
        environments.dedup_by(|a, b| a.repository == b.repository);
        for environment in environments {
            let request = InputRequest {
                paths: std::slice::from_ref(&environment.repository.root),
                charts: &[],
                release: None,
                configured_releases: &self.configured_releases,
                environment: None,
                namespace: None,
                helm_arguments: &[],
                network: environment.toolchain.network,
            };
            let mut entries =
                request.list_entries(ScanScope::AllManifests, &mut Vec::new()).unwrap_or_default();
            entries.retain(|entry| self.may_share_files(entry));
            let environments = vec![environment; entries.len()];
            let mut graph = Self::from_entries(entries, environments, Vec::new(), true);
            graph.expand_to_extent(Extent::Declarations);
            // A plain file that nothing includes is no reader of itself.
            let is_plain_entry = |index: &usize| {
                graph.nodes[*index].parent.is_none()
                    && matches!(graph.entries[graph.nodes[*index].entry_index].kind, EntryKind::File(_))
            };
            for index in graph.iter_reader_indices().filter(|index| !is_plain_entry(index)) {
                for path in &graph.nodes[index].input_paths {
                    readers.entry(path.clone()).or_default().push(graph.build_reader_key(index));
                }
            }
        }
        readers
    }

    /// A helmfile takes a run for each environment, so one that cannot name a file of this graph is omitted.
    fn may_share_files(&self, entry: &Entry) -> bool {
        if !matches!(entry.kind, EntryKind::Helmfile(_)) {
            return true;
        }
        let (directory, text) = (
            to_canonical_path(get_parent_directory(&entry.path)),
            read_text(&entry.path).map(|(text, _)| text).unwrap_or_default(),
        );
        let get_name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.nodes.iter().flat_map(|node| &node.input_paths).any(|path| {
            let parent_name = get_name(get_parent_directory(path));
            path.starts_with(&directory)
                || text.contains(&format!("../{}", get_name(path)))
                || text.lines().any(|line| line.contains("../") && line.contains(&format!("/{parent_name}/")))
        })
    }
}
