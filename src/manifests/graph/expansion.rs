//! Renders pending nodes in parallel, and adds a node for each step that their objects declare.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::hints::WorkloadHints;
use super::node::{Node, RenderGraph, Role, State};
use crate::k8s::kind::Kind;
use crate::manifests::controllers::{
    DeclarationContext, ObjectLookup, build_declared_steps, is_declaration, may_be_referenced,
};
use crate::manifests::directory_scan::CHART_FILE;
use crate::manifests::error::ManifestError;
use crate::manifests::file::{has_directory_reference, to_canonical_path};
use crate::manifests::inputs::{EntryKind, HelmEntry};
use crate::manifests::object::{describe_oversized_spec, get_api_group, strip_hash_suffix};
use crate::manifests::step::ObjectReference;
use crate::manifests::types::{ManifestObject, SkippedItem};
use crate::yaml::YamlValue;

/// Bounds a repository whose declarations produce new names without end.
const MAX_NODE_COUNT: usize = 50_000;
const MAX_DEPTH: usize = 32;

/// Which nodes to render.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    /// The entries and builds that can declare further paths. They show which clusters the inputs have.
    Entries,
    /// Every node that can declare further paths. After that, the readers of every file are known.
    Declarations,
    /// The nodes that can define one of these workloads, by their labels and names.
    Workloads(&'a WorkloadHints),
    /// Every node but the charts whose release name is still unknown.
    NamedReleases,
    All,
}

impl RenderGraph {
    pub fn expand_to_extent(&mut self, extent: Extent) {
        let includes_releases = !matches!(extent, Extent::Entries | Extent::Declarations);
        // Entries are rendered in rounds, since one can make another redundant: files, overlays, and then
        // charts.
        let get_round = |graph: &Self, index: usize| match graph.entries[graph.nodes[index].entry_index].kind
        {
            EntryKind::File(_) => 0,
            EntryKind::Overlay => 1,
            EntryKind::Helm(_) | EntryKind::Helmfile(_) => 2,
        };
        for round in 0..2 {
            self.expand_nodes(
                &|graph, index| {
                    get_round(graph, index) <= round && graph.is_in_extent(index, Extent::Entries)
                },
                false,
            );
            self.remove_redundant_entries();
        }
        let chart_extent = if let Extent::Declarations = extent { extent } else { Extent::Entries };
        loop {
            let (outer_indices, pending_count) = (self.find_outer_charts(), self.count_pending_entries());
            self.expand_nodes(
                &|graph, index| {
                    (graph.nodes[index].parent.is_some() || outer_indices.contains(&index))
                        && graph.is_in_extent(index, chart_extent)
                },
                false,
            );
            self.remove_redundant_entries();
            if self.count_pending_entries() == pending_count {
                break;
            }
        }
        self.expand_nodes(&|graph, index| graph.is_in_extent(index, extent), includes_releases);
        self.remove_redundant_entries();
    }

    fn iter_pending_entries(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.iter_active_nodes().filter(|(_, node)| {
            node.parent.is_none() && node.may_nest_steps && matches!(node.state, State::Pending)
        })
    }

    fn count_pending_entries(&self) -> usize {
        self.iter_pending_entries().count()
    }

    /// Returns the pending entries whose chart no other pending chart of declarations names in its templates.
    fn find_outer_charts(&self) -> HashSet<usize> {
        let charts: HashMap<_, _> = (self.iter_pending_entries().map(|(_, node)| node.get_step()))
            .filter(|step| step.is_release())
            .map(|step| (step.get_path(), step))
            .collect();
        let is_nested = |path: &&Path| {
            let has_name = |text: &str| has_directory_reference(text, path);
            charts.iter().any(|(other_path, step)| other_path != path && step.has_input_text(&has_name))
        };
        let nested_paths: HashSet<_> = charts.keys().copied().filter(is_nested).collect();
        self.iter_pending_entries()
            .filter(|(_, node)| !nested_paths.contains(node.get_step().get_path()))
            .map(|(index, _)| index)
            .collect()
    }

    fn is_in_extent(&self, node_index: usize, extent: Extent) -> bool {
        let node = &self.nodes[node_index];
        let (step, declaration) = (node.get_step(), self.iter_declarations(node_index).next());
        let is_unnamed_release = matches!(
            self.entries[node.entry_index].kind,
            EntryKind::Helm(HelmEntry { release_name: None, .. })
        );
        match (extent, declaration) {
            (Extent::All, _) => true,
            (Extent::NamedReleases, _) => node.may_nest_steps || declaration.is_some() || !is_unnamed_release,
            (Extent::Declarations, _) => node.may_declare_paths,
            (Extent::Entries, _) => node.may_nest_steps && (declaration.is_none() || !step.is_release()),
            (Extent::Workloads(hints), Some(declaration)) if step.is_release() => {
                hints.may_need_release(declaration, node.may_nest_steps)
            }
            (Extent::Workloads(hints), _) => {
                node.may_nest_steps || step.is_release() || hints.may_need_files(declaration, step)
            }
        }
    }

    /// Without `includes_releases`, a HelmRelease remains a pending declaration.
    fn expand_nodes(&mut self, is_selected: &(dyn Fn(&Self, usize) -> bool + Sync), includes_releases: bool) {
        loop {
            let has_rendered = self.render_nodes(is_selected);
            if self.resolve_declarations(includes_releases, false) || has_rendered {
                continue;
            }
            // A declaration lacks an object, which may be in a pending build of its entry, or in a plain
            // file.
            let declarations = self
                .pending_declarations
                .iter()
                .filter(|reference| self.should_resolve(**reference, includes_releases));
            let entry_indices: HashSet<_> =
                declarations.map(|reference| self.nodes[reference.node_index].entry_index).collect();
            let may_have_object = |graph: &Self, index: usize| {
                let node = &graph.nodes[index];
                let is_plain_entry = node.parent.is_none()
                    && matches!(graph.entries[node.entry_index].kind, EntryKind::File(_));
                entry_indices.contains(&node.entry_index) && !node.get_step().is_release()
                    || !entry_indices.is_empty()
                        && is_plain_entry
                        && node.get_step().has_input_text(&may_be_referenced)
            };
            if !self.render_nodes(&may_have_object) && !self.resolve_declarations(includes_releases, true) {
                return;
            }
        }
    }

    /// Returns whether any node was rendered.
    pub(super) fn render_nodes(&mut self, is_selected: &(dyn Fn(&Self, usize) -> bool + Sync)) -> bool {
        let should_render = |(index, node): (usize, &Node)| {
            node.role == Role::Active && matches!(node.state, State::Pending) && is_selected(self, index)
        };
        let render_flags: Vec<_> = self.nodes.par_iter().enumerate().map(should_render).collect();
        let nodes = self.nodes.par_iter_mut().zip(&render_flags).with_max_len(1).filter(|(_, flag)| **flag);
        let skipped: Vec<_> = nodes.flat_map_iter(|(node, _)| render_node(node)).collect();
        self.skipped.extend(skipped);
        for node_index in (0..render_flags.len()).filter(|index| render_flags[*index]) {
            for (object_index, object) in self.nodes[node_index].objects.iter().enumerate() {
                let (reference, data) = (ObjectReference { node_index, object_index }, &object.data);
                if is_declaration(data) {
                    self.pending_declarations.push(reference);
                } else if matches!(data.get_text("kind"), Some("ConfigMap" | "Secret"))
                    || get_api_group(data) == "source.toolkit.fluxcd.io"
                {
                    let name = strip_hash_suffix(data.get_text("metadata.name").unwrap_or_default());
                    self.named_objects.entry(name.to_owned()).or_default().push(reference);
                }
            }
        }
        render_flags.contains(&true)
    }

    fn should_resolve(&self, reference: ObjectReference, includes_releases: bool) -> bool {
        self.nodes[reference.node_index].role == Role::Active
            && (includes_releases || self.get_object(reference).get_id().kind != Kind::HelmRelease)
    }

    /// Returns whether any declaration was resolved. Unless `is_final`, one that lacks an object remains
    /// pending.
    fn resolve_declarations(&mut self, includes_releases: bool, is_final: bool) -> bool {
        let declarations = std::mem::take(&mut self.pending_declarations);
        let create_nodes = |reference: &ObjectReference| {
            self.should_resolve(*reference, includes_releases)
                .then(|| self.create_declared_nodes(*reference, is_final))
                .flatten()
        };
        let results: Vec<_> = declarations.par_iter().map(create_nodes).collect();
        let (first_index, has_result) = (self.nodes.len(), results.iter().any(Option::is_some));
        for (reference, nodes) in declarations.into_iter().zip(results) {
            nodes.map_or_else(|| self.pending_declarations.push(reference), |nodes| self.nodes.extend(nodes));
        }
        (first_index..self.nodes.len()).for_each(|index| self.supersede_bootstrap_entry(index));
        has_result
    }

    fn create_declared_nodes(&self, reference: ObjectReference, is_final: bool) -> Option<Vec<Node>> {
        let (object, parent) = (self.get_object(reference), &self.nodes[reference.node_index]);
        let (id, environment) = (object.get_id(), &self.environments[parent.entry_index]);
        let ancestors: Vec<_> = self.iter_declarations(reference.node_index).collect();
        let is_same = |ancestor: &&ManifestObject| {
            let other = ancestor.get_id();
            (&other.kind, &other.name) == (&id.kind, &id.name)
                && (other.namespace == id.namespace || other.namespace.is_empty() || id.namespace.is_empty())
        };
        let lookup = Lookup {
            graph: self,
            entry_index: parent.entry_index,
            is_final,
            has_miss: AtomicBool::new(false),
        };
        let steps = match ancestors.iter().position(is_same) {
            // A Kustomization or an Application commonly manages its own manifest.
            Some(0) => Vec::new(),
            Some(index) => {
                let ids = ancestors[..=index]
                    .iter()
                    .rev()
                    .copied()
                    .chain([object])
                    .map(|object| object.get_id().to_string());
                vec![Err(ManifestError::Cycle { chain: ids.collect::<Vec<_>>().join(" -> ") })]
            }
            None if self.nodes.len() > MAX_NODE_COUNT || parent.depth >= MAX_DEPTH => {
                vec![Err(ManifestError::TooManySteps { max_count: MAX_NODE_COUNT, max_depth: MAX_DEPTH })]
            }
            None => {
                let get_source = |data: &'_ YamlValue| {
                    data.get_text("spec.sourceRef.name")
                        .or(data.get_text("spec.source.repoURL"))
                        .map(str::to_owned)
                };
                let is_parent_local = parent
                    .step
                    .as_ref()
                    .is_some_and(|step| environment.repository.contains_path(step.get_path()));
                let parent_source = if is_parent_local { ancestors.first() } else { None };
                let parent_source = parent_source
                    .filter(|ancestor| ancestor.data.get("spec.source.chart").is_none())
                    .and_then(|ancestor| get_source(&ancestor.data));
                build_declared_steps(&DeclarationContext {
                    environment,
                    lookup: &lookup,
                    reference,
                    object,
                    parent_source: parent_source.as_deref(),
                })
            }
        };
        if lookup.has_miss.into_inner() && !is_final {
            return None;
        }
        let create_node = |step| {
            let mut node = Node::new(step, Some(reference), parent.entry_index, parent.depth + 1);
            if node.step.is_none() {
                node.input_paths =
                    list_mentioned_files(&object.data, |path| environment.repository.resolve_path(path));
            }
            node
        };
        Some(steps.into_iter().map(create_node).collect())
    }

    /// A step that reads the entry that declares it is how the controller deploys that entry.
    fn supersede_bootstrap_entry(&mut self, node_index: usize) {
        let node = &self.nodes[node_index];
        if node.depth != 1 || node.role != Role::Active || node.step.is_none() {
            return;
        }
        let Some(entry_index) = node.parent.map(|parent| parent.node_index) else { return };
        if node.input_paths.contains(&to_canonical_path(&self.entries[node.entry_index].path)) {
            let is_sibling = |index: &usize| {
                *index != node_index
                    && self.nodes[*index].parent.is_some_and(|parent| parent.node_index == entry_index)
            };
            self.set_role((0..self.nodes.len()).filter(is_sibling).collect::<Vec<_>>(), Role::Redundant);
            self.pending_declarations.retain(|reference| reference.node_index != entry_index);
            self.nodes[entry_index].is_superseded = true;
        }
    }

    /// An entry is redundant if a step of another entry reads it.
    fn remove_redundant_entries(&mut self) {
        let mut readers: HashMap<&PathBuf, Vec<&Node>> = HashMap::new();
        for node in self.nodes.iter().filter(|node| node.role != Role::Redundant) {
            // Entries that share a helmfile or a chart are alternatives, and do not include each other.
            if node.parent.is_some() || matches!(self.entries[node.entry_index].kind, EntryKind::Overlay) {
                node.input_paths.iter().for_each(|path| readers.entry(path).or_default().push(node));
            }
        }
        let (mut redundant_entries, mut redundant_nodes) = (HashSet::new(), Vec::new());
        for (index, node) in
            self.iter_active_nodes().filter(|(_, node)| node.parent.is_none() && !readers.is_empty())
        {
            let entry = &self.entries[node.entry_index];
            let is_other_reader = |reader: &&Node| {
                reader.entry_index != node.entry_index
                    && !redundant_entries.contains(&reader.entry_index)
                    && (entry.is_discovered || reader.parent.is_some())
            };
            // A chart that a declaration deploys without its values files has those for another purpose.
            let is_auxiliary_file = |helm: &HelmEntry| {
                let chart_readers = readers
                    .get(&to_canonical_path(&helm.chart_directory.join(CHART_FILE)))
                    .into_iter()
                    .flatten();
                let chart_directory = to_canonical_path(&helm.chart_directory);
                let mut chart_readers = chart_readers.copied().filter(is_other_reader).peekable();
                chart_readers.peek().is_some()
                    && chart_readers.all(|reader| {
                        reader.input_paths.iter().filter(|path| path.starts_with(&chart_directory)).count()
                            == 2
                    })
            };
            let is_auxiliary_entry = match &entry.kind {
                EntryKind::Helm(helm) => {
                    entry.is_discovered && helm.release_name.is_none() && is_auxiliary_file(helm)
                }
                _ => false,
            };
            if is_auxiliary_entry
                || readers
                    .get(&to_canonical_path(&entry.path))
                    .is_some_and(|readers| readers.iter().any(is_other_reader))
            {
                redundant_entries.insert(node.entry_index);
                redundant_nodes.push(index);
            }
        }
        self.set_role(redundant_nodes, Role::Redundant);
    }

    /// Returns the canonical paths of the files that the steps read, apart from plain entries.
    pub fn collect_rendered_paths(&self) -> HashSet<&PathBuf> {
        let nodes = self.nodes.iter().filter(|node| {
            node.parent.is_some() || !matches!(self.entries[node.entry_index].kind, EntryKind::File(_))
        });
        nodes
            .filter(|node| node.role != Role::Redundant && matches!(node.state, State::Rendered))
            .flat_map(|node| &node.input_paths)
            .collect()
    }
}

fn render_node(node: &mut Node) -> Vec<SkippedItem> {
    let mut skipped = Vec::new();
    let Some(step) = &mut node.step else { return skipped };
    let result = step.render_objects(&mut skipped).and_then(|objects| {
        match objects.iter().find_map(|object| Some((object, describe_oversized_spec(&object.data)?))) {
            Some((object, cause)) => {
                Err(ManifestError::OversizedObject { origin: object.origin.clone(), cause })
            }
            None => Ok(objects),
        }
    });
    (node.objects, node.state) = match result {
        Ok(objects) => (objects, State::Rendered),
        Err(error) => (Vec::new(), State::Failed(Arc::new(error))),
    };
    skipped
}

/// Returns the files that a declaration may read, for one whose step cannot be set up.
fn list_mentioned_files(declaration: &YamlValue, resolve_path: impl Fn(&str) -> PathBuf) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    declaration.walk_tree(&mut Vec::new(), &mut |_, value| {
        if let Some(text) = value.as_text().filter(|text| text.ends_with("ml") && !text.contains('\n')) {
            let name =
                text.strip_prefix('$').and_then(|rest| rest.split_once('/')).map_or(text, |(_, name)| name);
            paths.push(to_canonical_path(&resolve_path(name)));
        }
        true
    });
    paths
}

struct Lookup<'a> {
    graph: &'a RenderGraph,
    entry_index: usize,
    is_final: bool,
    has_miss: AtomicBool,
}

impl ObjectLookup for Lookup<'_> {
    fn find_required_object(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Option<(ObjectReference, &YamlValue)> {
        let object = self.find_optional_object(kind, namespace, name);
        self.has_miss.fetch_or(object.is_none(), Ordering::Relaxed);
        object
    }

    fn find_optional_object(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Option<(ObjectReference, &YamlValue)> {
        let graph = self.graph;
        let get_entry_index = |reference: &ObjectReference| graph.nodes[reference.node_index].entry_index;
        let references = graph.named_objects.get(strip_hash_suffix(name))?.iter().filter(|reference| {
            let (id, node) = (graph.get_object(**reference).get_id(), &graph.nodes[reference.node_index]);
            node.role == Role::Active
                && (&id.kind, id.name.as_str()) == (kind, name)
                && (id.namespace == namespace || id.namespace.is_empty() || namespace.is_empty())
        });
        let (own, others): (Vec<&ObjectReference>, Vec<_>) =
            references.partition(|reference| get_entry_index(reference) == self.entry_index);
        // Another entry may be another cluster's, so its values count only if it is a file in the same
        // directory.
        let is_usable = |reference: &&&ObjectReference| {
            let [entry, own_entry] =
                [get_entry_index(reference), self.entry_index].map(|index| &graph.entries[index]);
            !matches!(kind, Kind::ConfigMap | Kind::Secret)
                || matches!(entry.kind, EntryKind::File(_)) && entry.path.parent() == own_entry.path.parent()
        };
        let own =
            own.iter().rfind(|reference| !graph.nodes[reference.node_index].is_superseded).or(own.last());
        let reference = **own.or_else(|| if self.is_final { others.iter().find(is_usable) } else { None })?;
        Some((reference, &graph.get_object(reference).data))
    }
}
