//! Creates the graph's first nodes from the entries of a request.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::node::{Node, RenderGraph, Role, State};
use crate::filesystem::atomic::get_parent_directory;
use crate::manifests::charts::ChartStore;
use crate::manifests::controllers::{self, Environment};
use crate::manifests::error::Result;
use crate::manifests::external_tool::Toolchain;
use crate::manifests::file::{format_path, to_canonical_path};
use crate::manifests::inputs::{Entry, EntryKind, HelmEntry, InputRequest};
use crate::manifests::repository::{Repository, to_absolute};
use crate::manifests::step::{ObjectReference, RenderStep};
use crate::manifests::steps::helm::{HelmStep, LayerAccess, ValuesLayer};
use crate::manifests::steps::helmfile::{HelmfileInvocation, HelmfileStep};
use crate::manifests::steps::kustomize::KustomizeStep;
use crate::manifests::steps::plain::PlainStep;

const DEFAULT_HELM_RELEASE_NAME: &str = "release-name";

impl Node {
    pub(super) fn new(
        step: Result<Box<dyn RenderStep>>,
        parent: Option<ObjectReference>,
        entry_index: usize,
        depth: usize,
    ) -> Self {
        let (step, state) = match step {
            Ok(step) => (Some(step), State::Pending),
            Err(error) => (None, State::Failed(Arc::new(error))),
        };
        let has_input_text =
            |predicate: fn(&str) -> bool| step.as_ref().is_some_and(|step| step.has_input_text(&predicate));
        let may_nest_steps = has_input_text(controllers::may_nest_steps);
        Self {
            input_paths: step
                .iter()
                .flat_map(|step| step.list_input_files())
                .map(|path| to_canonical_path(path))
                .collect(),
            may_nest_steps,
            may_declare_paths: may_nest_steps && has_input_text(controllers::may_declare_paths),
            step,
            parent,
            entry_index,
            depth,
            role: Role::Active,
            state,
            objects: Vec::new(),
            is_superseded: false,
            has_edit_scopes: false,
            mapped_edits: None,
        }
    }
}

impl RenderGraph {
    /// Creates a pending node for each of `entries`, which are those of `request`.
    pub fn new(request: &InputRequest, entries: Vec<Entry>) -> Result<Self> {
        let toolchain = Arc::new(Toolchain::new(request.network, request.helm_arguments.to_vec()));
        let mut environments_by_root: HashMap<PathBuf, Arc<Environment>> = HashMap::new();
        let mut environments_by_input = Vec::new();
        for input_path in request.paths {
            let repository = Repository::from_input(input_path);
            if !environments_by_root.contains_key(&repository.root) {
                let environment = Environment {
                    charts: Arc::new(ChartStore::new(request.charts, repository.clone(), request.network)?),
                    repository: repository.clone(),
                    toolchain: toolchain.clone(),
                    default_namespace: request.namespace.map(str::to_owned),
                };
                environments_by_root.insert(repository.root.clone(), Arc::new(environment));
            }
            environments_by_input.push((input_path, environments_by_root[&repository.root].clone()));
        }
        let find_environment = |entry: &Entry| {
            let candidates = if environments_by_root.len() > 1 { &environments_by_input[..] } else { &[] };
            let input = candidates.iter().find(|(input_path, _)| entry.path.starts_with(input_path));
            input.unwrap_or(&environments_by_input[0]).1.clone()
        };
        let is_whole_repository = request.release.is_none()
            && request.environment.is_none()
            && environments_by_input.len() == 1
            && environments_by_input
                .iter()
                .all(|(path, environment)| to_absolute(path) == to_absolute(&environment.repository.root));
        let environments = entries.iter().map(find_environment).collect();
        Ok(Self::from_entries(
            entries,
            environments,
            request.configured_releases.to_vec(),
            is_whole_repository,
        ))
    }

    pub(super) fn from_entries(
        entries: Vec<Entry>,
        environments: Vec<Arc<Environment>>,
        configured_releases: Vec<HelmEntry>,
        is_whole_repository: bool,
    ) -> Self {
        let mut graph = Self {
            entries,
            environments,
            sanitized_files: Arc::default(),
            configured_releases,
            is_whole_repository,
            nodes: Vec::new(),
            pending_declarations: Vec::new(),
            named_objects: HashMap::new(),
            excluded_objects: HashSet::new(),
            repository_readers: OnceLock::new(),
            edit_failures: Vec::new(),
            skipped: Vec::new(),
        };
        graph.nodes =
            (0..graph.entries.len()).into_par_iter().map(|index| graph.create_entry_node(index)).collect();
        graph
    }

    /// A chart that has values files for its environments is not deployed with its defaults alone.
    pub fn omit_defaults_of_configured_charts(&mut self) {
        let iter_charts = |has_values: bool| {
            self.entries.iter().enumerate().filter_map(move |(index, entry)| match &entry.kind {
                EntryKind::Helm(helm) if helm.values_files.is_empty() != has_values => {
                    Some((index, &helm.chart_directory))
                }
                _ => None,
            })
        };
        let configured_charts: HashSet<_> = iter_charts(true).map(|(_, directory)| directory).collect();
        let indices: Vec<_> = iter_charts(false)
            .filter(|(_, directory)| configured_charts.contains(directory))
            .map(|(index, _)| index)
            .collect();
        self.set_role(indices, Role::Redundant);
    }

    pub(super) fn create_entry_node(&self, entry_index: usize) -> Node {
        let entry = &self.entries[entry_index];
        Node::new(
            entry.check_symlinks().and_then(|()| self.create_entry_step(entry_index)),
            None,
            entry_index,
            0,
        )
    }

    fn create_entry_step(&self, entry_index: usize) -> Result<Box<dyn RenderStep>> {
        let (entry, environment) = (&self.entries[entry_index], &self.environments[entry_index]);
        Ok(match &entry.kind {
            EntryKind::File(stream_text) => {
                Box::new(PlainStep::from_entry(entry.path.clone(), stream_text.clone()))
            }
            EntryKind::Overlay => Box::new(KustomizeStep::new(
                environment.create_build(get_parent_directory(&entry.path), None, Vec::new)?,
                None,
            )),
            EntryKind::Helm(helm) => Box::new(create_helm_step(helm, entry, environment)?),
            EntryKind::Helmfile(name) => {
                let (path, repository) = (entry.path.clone(), environment.repository.clone());
                let invocation =
                    HelmfileInvocation { path, repository, sanitized_files: self.sanitized_files.clone() };
                Box::new(HelmfileStep::new(invocation, name.clone()))
            }
        })
    }
}

fn create_helm_step(helm: &HelmEntry, entry: &Entry, environment: &Environment) -> Result<HelmStep> {
    let release_name = helm.release_name.as_deref().unwrap_or(DEFAULT_HELM_RELEASE_NAME);
    let invocation =
        environment.create_helm_invocation(&helm.chart_directory, release_name, helm.namespace.as_deref())?;
    let read_layers = |path: &Path, access| ValuesLayer::from_file(path, access, &environment.toolchain);
    let mut layers = Vec::new();
    for path in &helm.values_files {
        layers.extend(match (entry.is_discovered, *path == entry.path) {
            (true, _) => read_layers(path, LayerAccess::IfExclusive)?,
            (false, true) => read_layers(path, LayerAccess::Always)?,
            (false, false) => read_layers(path, LayerAccess::ReadOnly)?,
        });
    }
    // A chart with one release and no other values is configured through its defaults.
    if helm.values_files.is_empty() {
        layers = read_layers(&helm.chart_directory.join("values.yaml"), LayerAccess::IfExclusive)
            .unwrap_or_default();
    }
    let origin = format_path(helm.values_files.last().unwrap_or(&helm.chart_directory));
    Ok(HelmStep::new(invocation, layers, origin, false))
}
