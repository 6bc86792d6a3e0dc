//! Passes edits of objects up the graph until they are edits of files.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use super::node::{RenderGraph, Role};
use super::readers::NodeAccess;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::{FileChange, format_path, to_canonical_path};
use crate::manifests::inputs::EntryKind;
use crate::manifests::object::find_pod_path;
use crate::manifests::step::{InputDocument, ObjectReference, PrintedOutput, group_file_edits};
use crate::yaml::Edit;

/// The edits of each node, as one list for each of its objects.
type EditsByNode = BTreeMap<usize, Vec<Vec<Edit>>>;

/// The result of mapping a set of edits.
pub enum EditOutcome {
    /// Some objects now have an edit scope or are read-only, so the edits must be planned again.
    Restricted,
    Changes {
        changes: Vec<FileChange>,
        /// The YAML that `patch` prints, for each entry and each other changed file.
        printed_texts: Vec<String>,
    },
}

impl RenderGraph {
    /// Computes and verifies the file changes for `edits`, and writes nothing.
    pub fn compute_changes(&mut self, edits: &[(ObjectReference, &[Edit])]) -> Result<EditOutcome> {
        let mut direct_edits = EditsByNode::new();
        for (reference, edits) in edits {
            edits.iter().for_each(|edit| self.add_edit(&mut direct_edits, *reference, edit));
        }
        if self.trace_edit_scopes(&direct_edits) {
            return Ok(EditOutcome::Restricted);
        }
        let mut has_failures = false;
        // An object that becomes read-only changes the choices of the steps that read it.
        let edits_by_node = loop {
            let edits_by_node = self.collect_edits(&direct_edits);
            let is_stale = |(index, edits): &(&usize, &Vec<Vec<Edit>>)| {
                self.nodes[**index]
                    .mapped_edits
                    .as_ref()
                    .is_none_or(|(mapped_edits, _)| mapped_edits != *edits)
            };
            let stale_nodes: Vec<_> = edits_by_node.iter().filter(is_stale).collect();
            let Some(depth) = stale_nodes.iter().map(|(index, _)| self.nodes[**index].depth).max() else {
                break edits_by_node;
            };
            let due_nodes: Vec<_> =
                stale_nodes.into_iter().filter(|(index, _)| self.nodes[**index].depth == depth).collect();
            has_failures |= self.map_nodes(&due_nodes);
            let is_blocked = |(node_index, edits): (&usize, &Vec<Vec<Edit>>)| {
                self.nodes[*node_index]
                    .objects
                    .iter()
                    .zip(edits)
                    .any(|(object, edits)| object.read_only_reason.is_some() && !edits.is_empty())
            };
            if has_failures && direct_edits.iter().any(is_blocked) {
                return Ok(EditOutcome::Restricted);
            }
        };
        self.build_outcome(&edits_by_node)
    }

    fn add_edit(&self, edits_by_node: &mut EditsByNode, reference: ObjectReference, edit: &Edit) {
        let object_count = self.nodes[reference.node_index].objects.len();
        edits_by_node.entry(reference.node_index).or_insert_with(|| vec![Vec::new(); object_count])
            [reference.object_index]
            .push(edit.clone());
    }

    /// Finds the editable fields of the nodes that have edits. Returns whether any node has restrictions.
    fn trace_edit_scopes(&mut self, edits_by_node: &EditsByNode) -> bool {
        let nodes = self.nodes.par_iter_mut().enumerate().with_max_len(1);
        let untraced_nodes =
            nodes.filter(|(index, node)| edits_by_node.contains_key(index) && !node.has_edit_scopes);
        let results = untraced_nodes.filter_map(|(index, node)| {
            node.has_edit_scopes = true;
            match node.step.as_ref()?.find_edit_scopes(&node.objects, index)? {
                Ok(scopes) => node
                    .objects
                    .iter_mut()
                    .zip(scopes)
                    .for_each(|(object, scope)| object.edit_scope = Some(scope)),
                Err(error) => node
                    .objects
                    .iter_mut()
                    .for_each(|object| object.read_only_reason = Some(error.format_with_hint())),
            }
            Some(())
        });
        results.count() > 0
    }

    /// Adds to `direct_edits` the edits that mapped nodes have passed to the objects that they read.
    fn collect_edits(&self, direct_edits: &EditsByNode) -> EditsByNode {
        let (mut edits_by_node, mut collected_indices) = (direct_edits.clone(), HashSet::new());
        loop {
            let indices: Vec<_> =
                edits_by_node.keys().copied().filter(|index| collected_indices.insert(*index)).collect();
            if indices.is_empty() {
                return edits_by_node;
            }
            for (_, mapped) in indices.into_iter().filter_map(|index| self.nodes[index].mapped_edits.as_ref())
            {
                for (document, edit) in &mapped.input_edits {
                    if let InputDocument::Object(reference) = document {
                        self.add_edit(&mut edits_by_node, *reference, edit);
                    }
                }
            }
        }
    }

    /// Maps the edits of `nodes` in parallel. Returns whether an object turned out to be read-only.
    fn map_nodes(&mut self, nodes: &[(&usize, &Vec<Vec<Edit>>)]) -> bool {
        let counts = self.count_readers();
        let map_node = |(node_index, edits): &(&usize, &Vec<Vec<Edit>>)| {
            let (node, access) = (
                &self.nodes[**node_index],
                NodeAccess { graph: self, counts: &counts, node_index: **node_index },
            );
            let mapped = node.get_step().map_edits(&node.objects, edits, &access)?;
            // A file that a declared step cannot rewrite fails that step alone.
            if node.parent.is_some() && mapped.failures.is_empty() {
                group_file_edits(&mapped.input_edits)
                    .iter()
                    .try_for_each(|(file, edits)| file.compute_change(edits).map(drop))?;
            }
            Ok(mapped)
        };
        let results: Vec<Result<_>> = nodes.par_iter().with_max_len(1).map(map_node).collect();
        let mut failed_references = HashSet::new();
        for ((node_index, edits), result) in nodes.iter().zip(results) {
            let node = &mut self.nodes[**node_index];
            let failures: Vec<(Vec<usize>, ManifestError)> = match result {
                Ok(mapped) if mapped.failures.is_empty() => {
                    node.mapped_edits = Some(((*edits).clone(), mapped));
                    continue;
                }
                Ok(mapped) => {
                    mapped.failures.into_iter().map(|(index, error)| (vec![index], error)).collect()
                }
                Err(error) => {
                    vec![((0..edits.len()).filter(|index| !edits[*index].is_empty()).collect(), error)]
                }
            };
            for (object_indices, error) in failures {
                let (reason, mut is_new) = (error.format_with_hint(), false);
                for object_index in &object_indices {
                    is_new |= failed_references
                        .insert(ObjectReference { node_index: **node_index, object_index: *object_index });
                    node.objects[*object_index].read_only_reason.get_or_insert_with(|| reason.clone());
                }
                if is_new && !error.is_shared_value() {
                    self.edit_failures
                        .push(error.with_context(&node.objects[object_indices[0]].origin).into());
                }
            }
        }
        for node in &mut self.nodes {
            let is_failed = |(document, _): &(InputDocument, Edit)| match document {
                InputDocument::Object(reference) => failed_references.contains(reference),
                InputDocument::File(..) => false,
            };
            node.mapped_edits.take_if(|(_, mapped)| mapped.input_edits.iter().any(is_failed));
        }
        !failed_references.is_empty()
    }

    fn build_outcome(&self, edits_by_node: &EditsByNode) -> Result<EditOutcome> {
        let iter_results =
            || edits_by_node.keys().filter_map(|index| Some(&self.nodes[*index].mapped_edits.as_ref()?.1));
        let file_edits = group_file_edits(iter_results().flat_map(|mapped| &mapped.input_edits));
        let changes =
            file_edits.par_iter().map(|(file, edits)| file.compute_change(edits)).collect::<Vec<_>>();
        let mut changes: Vec<_> = changes.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        changes.extend(iter_results().flat_map(|mapped| mapped.file_changes.iter().cloned()));
        let mut seen_paths = HashSet::new();
        if let Some(change) =
            changes.iter().find(|change| !seen_paths.insert(to_canonical_path(&change.path)))
        {
            return Err(ManifestError::ConflictingEdits { path: format_path(&change.path) });
        }

        let mut unprinted_changes: HashMap<_, _> =
            changes.iter().map(|change| (&change.path, change)).collect();
        let mut printed_texts = Vec::new();
        for (index, node) in self
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| node.role == Role::Active && node.parent.is_none())
        {
            let entry = &self.entries[node.entry_index];
            // A scan also finds files that are no manifests, and charts that nothing deploys.
            let is_incidental = entry.is_discovered
                && (node.objects.is_empty()
                    || matches!(entry.kind, EntryKind::Helm(_))
                        && !node.objects.iter().any(|object| find_pod_path(&object.data).is_some()));
            let has_edits = edits_by_node.contains_key(&index);
            let mapped = if has_edits { node.mapped_edits.as_ref().map(|(_, mapped)| mapped) } else { None };
            let printed_step = if is_incidental { None } else { node.step.as_ref() };
            match printed_step.map(|step| step.get_printed_output()) {
                Some(PrintedOutput::Files(files)) => printed_texts.extend(files.iter().map(|file| {
                    unprinted_changes
                        .remove(&file.path)
                        .map_or(file.yaml.as_text(), |change| &change.after)
                        .to_owned()
                })),
                Some(PrintedOutput::Rendered(text)) => {
                    printed_texts
                        .push(mapped.and_then(|mapped| mapped.rendered_yaml.clone()).unwrap_or(text));
                    let edited_paths = mapped.into_iter().flat_map(|mapped| {
                        let files = group_file_edits(&mapped.input_edits)
                            .into_iter()
                            .map(|(file, _)| file.path.clone());
                        files.chain(mapped.file_changes.iter().map(|change| change.path.clone()))
                    });
                    for path in edited_paths {
                        unprinted_changes.remove(&path);
                    }
                }
                None => {}
            }
        }
        printed_texts.extend(
            changes
                .iter()
                .filter(|change| unprinted_changes.contains_key(&change.path))
                .map(|change| change.after.clone()),
        );
        Ok(EditOutcome::Changes { changes, printed_texts })
    }
}
