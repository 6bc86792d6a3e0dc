//! Follows fields up the graph to their locations in files.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::node::RenderGraph;
use crate::manifests::step::{FieldSource, InputDocument, ObjectReference, Site};
use crate::manifests::types::SourceLocation;
use crate::yaml::Path;

impl RenderGraph {
    /// Returns where each field is set, or would be inserted.
    pub fn locate_fields(&self, fields: &[(ObjectReference, Path)]) -> Vec<SourceLocation> {
        let build_source = |(reference, path): &(ObjectReference, Path)| {
            FieldSource::Site(Site { document: InputDocument::Object(*reference), path: path.clone() })
        };
        self.follow_sources(fields.iter().map(build_source).collect())
    }

    pub(super) fn locate_objects(&self, references: &[ObjectReference]) -> Vec<SourceLocation> {
        let locate_object = |reference: &ObjectReference| {
            let node = &self.nodes[reference.node_index];
            node.get_step().locate_object(&node.objects, reference.object_index)
        };
        self.follow_sources(references.par_iter().map(locate_object).collect())
    }

    fn follow_sources(&self, mut sources: Vec<FieldSource>) -> Vec<SourceLocation> {
        loop {
            let mut fields_by_node: BTreeMap<usize, (Vec<_>, Vec<_>)> = BTreeMap::new();
            for (source_index, source) in sources.iter().enumerate() {
                if let FieldSource::Site(Site { document: InputDocument::Object(reference), path }) = source {
                    let (source_indices, node_fields) =
                        fields_by_node.entry(reference.node_index).or_default();
                    source_indices.push(source_index);
                    node_fields.push((reference.object_index, path.clone()));
                }
            }
            if fields_by_node.is_empty() {
                break;
            }
            let located = fields_by_node.into_par_iter().flat_map_iter(
                |(node_index, (source_indices, node_fields))| {
                    let node = &self.nodes[node_index];

                    source_indices.into_iter().zip(node.get_step().locate_fields(&node.objects, &node_fields))
                },
            );
            located
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(source_index, source)| sources[source_index] = source);
        }
        let to_location = |source| match source {
            FieldSource::Site(Site { document: InputDocument::File(file, index), path }) => {
                file.locate_path(index, &path)
            }
            FieldSource::Site(_) => unreachable!("the loop ends when no site is in an object"),
            FieldSource::Location(location) => location,
        };
        sources.into_par_iter().map(to_location).collect()
    }
}
