//! A repository holds several clusters. This keeps the nodes that the measured cluster deploys.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::node::{Node, RenderGraph, Role, State};
use crate::k8s::deployer::Deployer;
use crate::k8s::kind::Kind;
use crate::k8s::workload::{Container, ObjectId, Workload};
use crate::manifests::charts::ChartMetadata;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::inputs::{EntryKind, HelmEntry};
use crate::manifests::object::{find_pod_path, parse_pod_spec};
use crate::manifests::step::ObjectReference;
use crate::manifests::types::{ManifestObject, SkippedItem};

/// An entry is preferred if it matches this many times as many live deployers better than the other does.
const MIN_PREFERENCE_RATIO: usize = 4;

/// The live objects that identify the cluster.
pub struct ClusterView<'a> {
    pub workloads: &'a [&'a Workload],
    pub deployers: &'a [Deployer],
}

/// How a definition differs from the live workload.
#[derive(Clone, Copy, Default)]
struct Differences {
    /// The numbers of images and labels that differ, and of containers that lack the live container's
    /// resources altogether.
    identity: [usize; 3],
    /// The number of replica counts that differ, as they also do after `kubectl scale`.
    replicas: usize,
    /// The number of containers whose resources differ, as they also do after an edit that is not deployed
    /// yet.
    resources: usize,
}

impl Differences {
    fn add_definition(&mut self, object: &ManifestObject, workload: &Workload) {
        let template = parse_pod_spec(&object.data).unwrap_or_default().build_template(None).0;
        for container in &template.containers {
            let live = workload.template.containers.iter().find(|live| live.name == container.name);
            self.identity[0] += usize::from(live.is_none_or(|live| live.image != container.image));
            let is_unset = |container: &Container| container.resources == Default::default();
            self.replicas += usize::from(is_unset(container) && live.is_some_and(|live| !is_unset(live)));
            self.resources += usize::from(live.is_none_or(|live| live.resources != container.resources));
        }
        let labels = object.data.get("metadata.labels").into_iter().flat_map(|labels| labels.iter_entries());
        self.identity[1] += labels
            .filter(|(key, value)| workload.labels.get(*key).map(String::as_str) != value.as_text())
            .count();
        let replicas = if workload.hpas.is_empty() { object.data.get_text("spec.replicas") } else { None };
        self.replicas +=
            usize::from(replicas.is_some_and(|replicas| replicas != workload.replicas.to_string()));
    }

    /// Whether this definition is clearly the live one, and `other` is not.
    fn is_closer_than(self, other: Self) -> bool {
        let is_as_close = self.identity.iter().zip(other.identity).all(|(own, other)| *own <= other);
        let has_fewer_differences = self.identity != other.identity || self.replicas < other.replicas;
        is_as_close
            && if has_fewer_differences {
                self.resources == 0 || other.resources > 0
            } else {
                self.replicas == other.replicas && self.resources == 0 && other.resources > 0
            }
    }
}

impl RenderGraph {
    /// Whether the workloads depend on the cluster, so that they are not known before it is read.
    pub fn needs_cluster_view(&self) -> bool {
        let is_unnamed_release =
            |kind: &EntryKind| matches!(kind, EntryKind::Helm(HelmEntry { release_name: None, .. }));
        !self.pending_declarations.is_empty()
            || self.iter_active_nodes().any(|(_, node)| {
                node.parent.is_some() || is_unnamed_release(&self.entries[node.entry_index].kind)
            })
    }

    /// Whether the labels of `workload` name a declaration whose step has been rendered or has failed.
    pub fn has_declaration_of(&self, workload: &Workload) -> bool {
        self.iter_active_nodes().filter(|(_, node)| !matches!(node.state, State::Pending)).any(
            |(node_index, _)| {
                self.compare_deployer(ObjectReference { node_index, object_index: 0 }, workload) == Some(true)
            },
        )
    }

    /// Compares the declarations with the live Kustomizations and Applications. This needs no further render.
    pub fn select_entries_by_deployers(&mut self, cluster: &ClusterView) {
        let live_deployers: HashMap<_, Vec<_>> =
            cluster.deployers.iter().fold(HashMap::new(), |mut deployers, deployer| {
                deployers
                    .entry((&deployer.id.kind, &deployer.id.name))
                    .or_insert_with(Vec::new)
                    .push(deployer);
                deployers
            });
        // For each live deployer, how well each entry's declaration matches: by its paths, and by its digest.
        let mut scores: HashMap<&ObjectId, BTreeMap<usize, (bool, bool)>> = HashMap::new();
        let mut contradicted = Vec::new();
        for (reference, object) in self.list_objects() {
            let id = object.get_id();
            let mut candidates = live_deployers.get(&(&id.kind, &id.name)).into_iter().flatten();
            let Some(live) =
                candidates.find(|live| id.namespace.is_empty() || live.id.namespace == id.namespace)
            else {
                continue;
            };
            let declared = Deployer::from_spec(
                id.clone(),
                &object.data.get("spec").map(|spec| spec.to_json()).unwrap_or_default(),
            );
            let score = (declared.paths == live.paths, declared.digest == live.digest);
            scores.entry(&live.id).or_default().insert(self.nodes[reference.node_index].entry_index, score);
            if !score.0 && !declared.paths.iter().any(|path| path.contains('$')) {
                contradicted.push((reference, live.paths.join(", ")));
            }
        }
        let mut preference_counts: HashMap<(usize, usize), usize> = HashMap::new();
        for entry_scores in scores.values() {
            for ((preferred, _), (other, _)) in entry_scores
                .iter()
                .flat_map(|a| entry_scores.iter().map(move |b| (a, b)))
                .filter(|(a, b)| a.1 > b.1)
            {
                *preference_counts.entry((*preferred, *other)).or_default() += 1;
            }
        }
        let is_decisive = |((preferred, other), count): &(&(usize, usize), &usize)| {
            **count > MIN_PREFERENCE_RATIO * preference_counts.get(&(*other, *preferred)).unwrap_or(&0)
        };
        let rejected_entries: BTreeSet<_> =
            preference_counts.iter().filter(is_decisive).map(|((_, other), _)| *other).collect();
        let rejected_nodes: Vec<_> = (0..self.nodes.len())
            .filter(|index| rejected_entries.contains(&self.nodes[*index].entry_index))
            .collect();
        self.set_role(rejected_nodes, Role::OtherCluster);
        for (reference, live_paths) in contradicted {
            let is_active_child = |node: &Node| node.parent == Some(reference) && node.role == Role::Active;
            if self.nodes.iter().any(is_active_child) {
                self.skip_declaration(reference, format!("the live object has other paths: {live_paths}"));
            }
        }
    }

    fn skip_declaration(&mut self, reference: ObjectReference, reason: String) {
        let object = self.get_object(reference);
        self.skipped.push(SkippedItem {
            origin: object.origin.clone(),
            subject: object.get_id().to_string(),
            reason,
        });
        let children: Vec<_> =
            (0..self.nodes.len()).filter(|index| self.nodes[*index].parent == Some(reference)).collect();
        self.set_role(children, Role::OtherCluster);
    }

    /// Replaces each chart entry that has no release name by one entry for each live release of its chart.
    pub fn add_live_releases(&mut self, cluster: &ClusterView) {
        let unnamed_entries: Vec<_> = (self.iter_active_nodes())
            .filter(|(_, node)| {
                node.parent.is_none() && !node.may_nest_steps && !matches!(node.state, State::Rendered)
            })
            .filter_map(|(index, node)| match &self.entries[node.entry_index].kind {
                EntryKind::Helm(helm @ HelmEntry { release_name: None, .. }) => {
                    Some((index, node.entry_index, helm.clone()))
                }
                _ => None,
            })
            .collect();
        for (node_index, entry_index, helm) in unnamed_entries {
            let chart_name =
                ChartMetadata::read(&helm.chart_directory).map(|chart| chart.name).unwrap_or_default();
            let mut releases =
                find_live_releases(&chart_name, cluster.workloads, self.entries[entry_index].is_discovered);
            // Without labels, the release is assumed to have the chart's name.
            let is_possible_release = |workload: &&Workload| {
                workload.id.name.contains(&chart_name) && !workload.get_tracking_metadata().has_deployer()
            };
            if releases.is_empty()
                && (!self.entries[entry_index].is_discovered
                    || cluster.workloads.iter().any(is_possible_release))
            {
                releases.insert((chart_name, helm.namespace.clone()));
            }
            // A file that no live release uses may still belong to another cluster.
            self.set_role(
                [node_index],
                if releases.is_empty() { Role::OtherCluster } else { Role::Redundant },
            );
            for (name, namespace) in releases {
                let mut entry = self.entries[entry_index].clone();
                entry.kind =
                    EntryKind::Helm(HelmEntry { release_name: Some(name), namespace, ..helm.clone() });
                entry.is_inferred = true;
                self.entries.push(entry);
                self.environments.push(self.environments[entry_index].clone());
                self.nodes.push(self.create_entry_node(self.entries.len() - 1));
            }
        }
    }

    /// Keeps one definition of each measured workload. Fails if the cluster does not show which one it runs.
    pub fn select_definitions(&mut self, cluster: &ClusterView) -> Result<()> {
        let mut conflicts = Vec::new();
        for (workload, references) in self.find_definitions(cluster) {
            let (agreeing, others): (Vec<_>, Vec<_>) = references
                .into_iter()
                .partition(|reference| self.compare_deployer(*reference, workload) == Some(true));
            let (contradicted, unknown): (Vec<_>, Vec<_>) = others
                .into_iter()
                .partition(|reference| self.compare_deployer(*reference, workload).is_some());
            if let (true, [reference, ..]) = (agreeing.is_empty() && unknown.is_empty(), &contradicted[..]) {
                let reason = "the live workload belongs to another Kustomization, HelmRelease or Application"
                    .to_owned();
                self.skipped.push(SkippedItem {
                    origin: self.get_object(*reference).origin.clone(),
                    subject: workload.id.to_string(),
                    reason,
                });
            }
            let (candidates, rejected) = if agreeing.is_empty() {
                (unknown, contradicted)
            } else {
                (agreeing, [unknown, contradicted].concat())
            };
            rejected.into_iter().for_each(|reference| self.reject_definition(reference));
            conflicts.push((workload, candidates));
        }
        // An entry is compared on all its workloads, since most of them are equal in two environments.
        let mut differences: HashMap<(usize, usize), (Differences, Differences)> = HashMap::new();
        for (workload, candidates) in &conflicts {
            for (first, second) in candidates
                .iter()
                .flat_map(|a| candidates.iter().map(move |b| (*a, *b)))
                .filter(|(a, b)| a != b)
            {
                let (own, other) = differences
                    .entry((self.get_entry_index(first), self.get_entry_index(second)))
                    .or_default();
                own.add_definition(self.get_object(first), workload);
                other.add_definition(self.get_object(second), workload);
            }
        }
        for (workload, mut candidates) in conflicts.into_iter().filter(|(_, candidates)| candidates.len() > 1)
        {
            candidates.retain(|reference| self.nodes[reference.node_index].role == Role::Active);
            let is_closest = |own: &&ObjectReference| {
                candidates.iter().filter(|other| other != own).all(|other| {
                    let (own, other) =
                        differences[&(self.get_entry_index(**own), self.get_entry_index(*other))];
                    own.is_closer_than(other)
                })
            };
            // The planner reports a workload that one entry, or two plain files, define twice.
            let entry_indices: BTreeSet<_> =
                candidates.iter().map(|reference| self.get_entry_index(*reference)).collect();
            if entry_indices.len() < 2
                || candidates.iter().all(|reference| self.is_in_plain_entry(*reference))
            {
                continue;
            }
            let Some(closest) = candidates.iter().find(is_closest).copied() else {
                let entries = entry_indices.iter().map(|index| self.entries[*index].format_arguments());
                return Err(ManifestError::AmbiguousEntries {
                    id: Box::new(workload.id.clone()),
                    entries: entries.collect(),
                });
            };
            for reference in candidates.into_iter().filter(|reference| *reference != closest) {
                let entry_index = self.get_entry_index(reference);
                let root_index =
                    self.nodes.iter().position(|node| node.entry_index == entry_index).unwrap_or_default();
                self.reject_definition(if self.is_in_plain_entry(reference) {
                    reference
                } else {
                    ObjectReference { node_index: root_index, ..reference }
                });
            }
        }
        Ok(())
    }

    fn get_entry_index(&self, reference: ObjectReference) -> usize {
        self.nodes[reference.node_index].entry_index
    }

    fn is_in_plain_entry(&self, reference: ObjectReference) -> bool {
        matches!(self.get_entry(reference), (entry, true) if matches!(entry.kind, EntryKind::File(_)))
    }

    fn reject_definition(&mut self, reference: ObjectReference) {
        let (entry, is_own) = self.get_entry(reference);
        // An inferred pair of a release and a values file that does not match was never deployed.
        let is_wrong_inference = is_own
            && entry.is_inferred
            && !matches!(&entry.kind, EntryKind::Helm(helm) if helm.values_files.is_empty());
        self.excluded_objects.insert(reference);
        if !self.is_in_plain_entry(reference) {
            self.set_role(
                [reference.node_index],
                if is_wrong_inference { Role::Redundant } else { Role::OtherCluster },
            );
        }
    }

    /// Returns each measured workload that has a definition, with its definitions.
    fn find_definitions<'a>(&self, cluster: &ClusterView<'a>) -> Vec<(&'a Workload, Vec<ObjectReference>)> {
        let mut definitions: HashMap<(Kind, String), Vec<(String, ObjectReference)>> = HashMap::new();
        for (reference, object) in
            self.list_objects().into_iter().filter(|(_, object)| find_pod_path(&object.data).is_some())
        {
            let id = object.get_id();
            definitions.entry((id.kind, id.name)).or_default().push((id.namespace, reference));
        }
        let find_references = |workload: &&'a Workload| {
            let id = workload.get_template_owner();
            let candidates = definitions.get(&(id.kind.clone(), id.name.clone()))?.iter();
            let references = candidates
                .filter(|(namespace, _)| namespace.is_empty() || *namespace == id.namespace)
                .map(|(_, reference)| *reference);
            Some((*workload, references.collect()))
        };
        cluster.workloads.iter().filter_map(find_references).collect()
    }

    /// Returns whether the workload's labels name the object that declares this definition, if they name one.
    fn compare_deployer(&self, reference: ObjectReference, workload: &Workload) -> Option<bool> {
        let (id, metadata) =
            (self.get_declaration_id(reference.node_index)?, workload.get_tracking_metadata());
        let is_instance = id.kind == Kind::Application && metadata.get_instance_name() == Some(&id.name);
        metadata.get_deployer_name(&id.kind).map(|name| name == id.name).or(is_instance.then_some(true))
    }
}

/// Returns the name and namespace of each release of the chart. With `is_helm_only`, the releases of Flux and
/// Argo CD are omitted, since their own declarations hold their values.
fn find_live_releases(
    chart_name: &str,
    workloads: &[&Workload],
    is_helm_only: bool,
) -> BTreeSet<(String, Option<String>)> {
    let find_release = |workload: &&Workload| {
        let metadata = workload.get_tracking_metadata();
        if is_helm_only && metadata.has_deployer() {
            return None;
        }
        let name = metadata.get_instance_name()?;
        let is_version =
            |suffix: &str| suffix.trim_start_matches(['-', 'v']).starts_with(|c: char| c.is_ascii_digit());
        let is_of_chart = metadata.get_chart_label().map_or(
            name.contains(chart_name) || workload.id.name.contains(chart_name),
            |label| {
                label.strip_prefix(chart_name).is_some_and(|suffix| suffix.is_empty() || is_version(suffix))
            },
        );
        is_of_chart.then(|| (name.to_owned(), Some(workload.id.namespace.clone())))
    };
    workloads.iter().filter_map(find_release).collect()
}
