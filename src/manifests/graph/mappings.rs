//! Adds the containers that operators' objects and `# rightsize:` comments configure.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::node::{Node, RenderGraph, State};
use crate::k8s::operator::OperatorRule;
use crate::k8s::workload::Workload;
use crate::manifests::comments::find_comment_mappings;
use crate::manifests::directory_scan::{list_entries, may_be_manifest};
use crate::manifests::error::Result;
use crate::manifests::inputs::{Entry, InputRequest};
use crate::manifests::operators::{OperatorMatcher, is_operator_object};
use crate::manifests::step::ObjectReference;
use crate::manifests::steps::mapping::{ContainerMapping, MappingStep};

/// The containers that comments in the input files map.
pub struct CommentMappings(Vec<ContainerMapping>);

impl CommentMappings {
    pub fn find(request: &InputRequest) -> Result<Self> {
        let mut paths: Vec<PathBuf> = Vec::new();
        for input_path in request.paths {
            let is_yaml_file = |path: &PathBuf| may_be_manifest(path) && path.is_file() && !path.is_symlink();
            match input_path.is_dir() {
                true => paths.extend(list_entries(input_path)?.into_iter().filter(is_yaml_file)),
                false => paths.extend(input_path.is_file().then(|| input_path.clone())),
            }
        }
        paths.sort();
        paths.dedup();
        let mappings: Vec<_> =
            paths.par_iter().map(|path| find_comment_mappings(path)).collect::<Result<_>>()?;
        Ok(Self(mappings.into_iter().flatten().collect()))
    }

    pub fn iter_workload_ids(&self) -> impl Iterator<Item = &crate::k8s::workload::ObjectId> {
        self.0.iter().map(|mapping| &mapping.workload_id)
    }
}

impl RenderGraph {
    pub fn has_operator_objects(&self, rules: &[OperatorRule]) -> bool {
        self.list_objects().iter().any(|(_, object)| is_operator_object(rules, &object.data))
    }

    pub fn add_operator_workloads(&mut self, rules: &[OperatorRule], workloads: &[&Workload]) {
        let objects = self.list_objects();
        let matcher = OperatorMatcher { rules, workloads, objects: &objects };
        let operator_objects = objects.iter().filter(|(_, object)| is_operator_object(rules, &object.data));
        let mappings: Vec<_> = operator_objects
            .map(|(reference, object)| (*reference, matcher.find_mappings(*reference, object)))
            .collect();
        for (reference, mappings) in mappings.into_iter().filter(|(_, mappings)| !mappings.is_empty()) {
            self.add_mapping_node(Some(reference), mappings);
        }
    }

    /// A comment replaces every other definition of its workload.
    pub fn add_commented_workloads(
        &mut self,
        CommentMappings(mut mappings): CommentMappings,
        workloads: &[&Workload],
    ) {
        if mappings.is_empty() {
            return;
        }
        let workloads: HashMap<_, _> =
            workloads.iter().map(|workload| (workload.get_template_owner(), *workload)).collect();
        for mapping in &mut mappings {
            let containers =
                workloads.get(&mapping.workload_id).map_or(&[][..], |workload| &workload.template.containers);
            mapping.live_container =
                containers.iter().find(|container| container.name == mapping.container_name).cloned();
        }
        let ids: HashSet<_> = mappings
            .iter()
            .flat_map(|mapping| {
                let id = &mapping.workload_id;
                [id.clone(), crate::k8s::workload::ObjectId { namespace: String::new(), ..id.clone() }]
            })
            .collect();
        let replaced_objects =
            self.list_objects().into_iter().filter(|(_, object)| ids.contains(&object.get_id()));
        self.excluded_objects.extend(replaced_objects.map(|(reference, _)| reference).collect::<Vec<_>>());
        self.add_mapping_node(None, mappings);
    }

    fn add_mapping_node(&mut self, parent: Option<ObjectReference>, mappings: Vec<ContainerMapping>) {
        let (entry_index, depth) = match parent.map(|reference| &self.nodes[reference.node_index]) {
            Some(node) => (node.entry_index, node.depth + 1),
            None => (self.add_comment_entry(&mappings[0]), 0),
        };
        self.nodes.push(Node::new(Ok(Box::new(MappingStep::new(mappings))), parent, entry_index, depth));
        let node_index = self.nodes.len() - 1;
        self.render_nodes(&|graph, index| {
            index == node_index && matches!(graph.nodes[index].state, State::Pending)
        });
    }

    fn add_comment_entry(&mut self, mapping: &ContainerMapping) -> usize {
        self.entries.push(Entry::from_comment(&mapping.origin));
        self.environments.extend(self.environments.first().cloned());
        self.entries.len() - 1
    }
}
