//! The nodes of the render graph, and the queries on them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::error::Error;
use crate::k8s::workload::ObjectId;
use crate::manifests::controllers::Environment;
use crate::manifests::error::ManifestError;
use crate::manifests::external_tool::Capabilities;
use crate::manifests::inputs::{Entry, HelmEntry};
use crate::manifests::step::{MappedEdits, ObjectReference, RenderStep};
use crate::manifests::steps::helmfile::SanitizedFiles;
use crate::manifests::types::{ManifestObject, SkippedItem};
use crate::yaml::Edit;

/// Whether a node takes part in the run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Active,
    /// The node deploys to another cluster. It still counts as a reader of its files.
    OtherCluster,
    /// The node is not deployed on its own, because another node reads the same files.
    Redundant,
}

/// How far a node has been rendered.
pub enum State {
    Pending,
    Rendered,
    Failed(Arc<ManifestError>),
}

/// One render step with its output.
pub struct Node {
    /// `None` if the step could not be set up.
    pub step: Option<Box<dyn RenderStep>>,
    /// The object that declares the step. `None` for an entry.
    pub parent: Option<ObjectReference>,
    /// An index in `RenderGraph::entries`.
    pub entry_index: usize,
    pub depth: usize,
    pub role: Role,
    pub state: State,
    pub objects: Vec<ManifestObject>,
    /// The canonical paths of the files that the step reads.
    pub input_paths: Vec<PathBuf>,
    /// True if the step's output may have Kustomizations or Applications.
    pub may_nest_steps: bool,
    /// True if those may also read files of the repository.
    pub may_declare_paths: bool,
    /// True if a controller renders this entry again with its own settings, and that output counts instead.
    pub is_superseded: bool,
    pub has_edit_scopes: bool,
    /// The last edits that were mapped, with the result.
    pub mapped_edits: Option<(Vec<Vec<Edit>>, MappedEdits)>,
}

impl Node {
    /// Panics if the step could not be set up. Such a node has no objects.
    pub fn get_step(&self) -> &dyn RenderStep {
        self.step.as_deref().expect("a node that has objects has a step")
    }
}

/// The render steps of a run.
pub struct RenderGraph {
    pub(super) entries: Vec<Entry>,
    /// The environment of each entry.
    pub(super) environments: Vec<Arc<Environment>>,
    pub(super) sanitized_files: Arc<SanitizedFiles>,
    pub(super) configured_releases: Vec<HelmEntry>,
    /// True if the entries are all those of one repository.
    pub(super) is_whole_repository: bool,
    /// A node follows its parent.
    pub(super) nodes: Vec<Node>,
    pub(super) pending_declarations: Vec<ObjectReference>,
    /// The objects that declarations can refer to, by name.
    pub(super) named_objects: HashMap<String, Vec<ObjectReference>>,
    /// Definitions of a workload that another definition replaces.
    pub(super) excluded_objects: HashSet<ObjectReference>,
    /// The keys of the nodes that read each file, among all entries of the repository.
    pub(super) repository_readers: OnceLock<HashMap<PathBuf, Vec<String>>>,
    pub(super) edit_failures: Vec<Error>,
    pub skipped: Vec<SkippedItem>,
}

impl RenderGraph {
    pub fn get_object(&self, reference: ObjectReference) -> &ManifestObject {
        &self.nodes[reference.node_index].objects[reference.object_index]
    }

    /// Returns the objects that this run's clusters get.
    pub fn list_objects(&self) -> Vec<(ObjectReference, &ManifestObject)> {
        let nodes = self.iter_active_nodes().filter(|(_, node)| !node.is_superseded);
        let objects = nodes.flat_map(|(node_index, node)| {
            node.objects
                .iter()
                .enumerate()
                .map(move |(object_index, object)| (ObjectReference { node_index, object_index }, object))
        });
        objects.filter(|(reference, _)| !self.excluded_objects.contains(reference)).collect()
    }

    /// Returns the entry from which the object at `reference` is rendered, and whether it is the entry's own.
    pub fn get_entry(&self, reference: ObjectReference) -> (&Entry, bool) {
        let node = &self.nodes[reference.node_index];
        (&self.entries[node.entry_index], node.parent.is_none())
    }

    pub fn iter_active_entries(&self) -> impl Iterator<Item = &Entry> {
        self.iter_active_nodes()
            .filter(|(_, node)| node.parent.is_none())
            .map(|(_, node)| &self.entries[node.entry_index])
    }

    /// Sets what the charts that are rendered from now on see as `.Capabilities`.
    pub fn set_capabilities(&self, capabilities: Capabilities) {
        if let Some(environment) = self.environments.first() {
            environment.toolchain.capabilities.get_or_init(|| capabilities);
        }
    }

    pub(super) fn iter_active_nodes(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|(_, node)| node.role == Role::Active)
    }

    /// Iterates over the objects that declare the node and its ancestors, from the nearest.
    pub(super) fn iter_declarations(&self, node_index: usize) -> impl Iterator<Item = &ManifestObject> {
        let references = std::iter::successors(self.nodes[node_index].parent, |reference| {
            self.nodes[reference.node_index].parent
        });
        references.map(|reference| self.get_object(reference))
    }

    pub(super) fn get_declaration_id(&self, node_index: usize) -> Option<ObjectId> {
        self.iter_declarations(node_index).next().map(ManifestObject::get_id)
    }

    /// Gives `role` to the active nodes at `node_indices` and to their descendants.
    pub(super) fn set_role(&mut self, node_indices: impl IntoIterator<Item = usize>, role: Role) {
        let mut indices: HashSet<_> = node_indices.into_iter().collect();
        for index in indices.iter().min().copied().unwrap_or(usize::MAX)..self.nodes.len() {
            let node = &mut self.nodes[index];
            if indices.contains(&index)
                || node.parent.is_some_and(|parent| indices.contains(&parent.node_index))
            {
                indices.insert(index);
                if node.role == Role::Active {
                    node.role = role;
                }
            }
        }
    }
}
