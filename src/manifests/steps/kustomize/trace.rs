//! Finds, with one marked build, the part that sets each field and the layers that each object passes
//! through.

use std::sync::Arc;

use super::build::Build;
use super::closure::Part;
use crate::manifests::file::YamlFile;
use crate::manifests::markers::{FieldTrace, MarkedValue, MarkerRegistry, TracedValue};
use crate::manifests::object::{find_objects, list_containers};
use crate::manifests::step::{InputDocument, InputEdit, Site};
use crate::manifests::types::ManifestObject;
use crate::yaml::{self, Path, Segment, YamlValue, join_path};

const ANNOTATIONS_PATH: [&str; 2] = ["metadata", "annotations"];
/// The key of a kustomization that annotates every object of its layer.
pub const LAYER_MARKER_KEY: &str = "commonAnnotations";

/// The traced fields of a build. It is empty if the markers break the build.
#[derive(Default)]
pub struct BuildTrace {
    pub fields: FieldTrace,
}

/// An object or merge patch that contributes to a built object.
pub struct Contribution<'a> {
    /// The site of the object or patch.
    pub site: Site,
    pub value: &'a YamlValue,
    /// False if it also contributes to other objects.
    pub is_exclusive: bool,
}

impl BuildTrace {
    pub fn trace(build: &Build, objects: &[ManifestObject]) -> Self {
        let objects: Vec<_> = objects.iter().map(|object| &object.data).collect();
        let mut inserter = MarkerInserter { markers: MarkerRegistry::new(&objects), edits: Vec::new() };
        build.closure.parts.iter().for_each(|part| inserter.mark_part(build, part));
        if let Some(declaration) = &build.declaration {
            inserter.mark_patches(&declaration.site, &declaration.value, "patches");
            if let Some(post_build) = declaration.value.get("postBuild") {
                let site = declaration.site.join_segments(&["postBuild".into()]);
                inserter.markers.mark_sizing_values(&site, post_build, &mut inserter.edits);
            }
        }
        for layer in build.closure.layers.iter().skip(1).filter(|layer| !is_component(&layer.kustomization)) {
            let site = build_root_site(&layer.file, 0).join_segments(&[LAYER_MARKER_KEY.into()]);
            inserter.edits.push(inserter.markers.mark_map(site, YamlValue::null()));
        }
        let output = build.run_kustomize(&inserter.edits, &[]);
        output.map_or_else(
            |_| Self::default(),
            |output| Self {
                fields: FieldTrace::new(inserter.markers.trace_markers(&objects, &output.objects)),
            },
        )
    }

    fn list_annotation_sources(&self, object_index: usize) -> Vec<TracedValue<'_>> {
        self.fields.list_maps(object_index, &join_path(&[], &ANNOTATIONS_PATH))
    }

    /// Returns the manifest and the merge patches of an object, in application order.
    pub fn list_contributions(&self, object_index: usize) -> Vec<Contribution<'_>> {
        let annotations_path = join_path(&[], &ANNOTATIONS_PATH);
        let contributions = self.list_annotation_sources(object_index).into_iter().filter_map(|source| {
            let path = source.site.path.strip_suffix(&annotations_path[..])?.to_vec();
            let site = Site { path, ..source.site.clone() };
            Some(Contribution { site, value: source.old_value, is_exclusive: source.fields.len() == 1 })
        });
        contributions.collect()
    }

    /// Returns the kustomization files below the top one that the object passes through.
    pub fn list_layer_files(&self, object_index: usize) -> Vec<&Arc<YamlFile>> {
        let sources = self.list_annotation_sources(object_index).into_iter();
        let files = sources.filter_map(|source| match &source.site.document {
            InputDocument::File(file, _) if source.site.path == [LAYER_MARKER_KEY.into()] => Some(file),
            _ => None,
        });
        files.collect()
    }
}

impl Contribution<'_> {
    /// Maps `field_path` from the built `object` to this contribution. A patch lists only some containers, so
    /// they are matched by name.
    pub fn map_path(&self, object: &YamlValue, field_path: &[Segment]) -> Option<Path> {
        let Some((name, container_path)) =
            list_containers(object).into_iter().find(|(_, path)| field_path.starts_with(path))
        else {
            return Some(field_path.to_vec());
        };
        let (_, own_path) =
            list_containers(self.value).into_iter().find(|(candidate, _)| *candidate == name)?;
        Some([&own_path[..], &field_path[container_path.len()..]].concat())
    }
}

pub fn is_component(kustomization: &YamlValue) -> bool {
    kustomization.get_text("kind") == Some("Component")
}

pub fn build_root_site(file: &Arc<YamlFile>, document_index: usize) -> Site {
    Site { document: InputDocument::File(file.clone(), document_index), path: Path::new() }
}

struct MarkerInserter {
    markers: MarkerRegistry<MarkedValue>,
    edits: Vec<InputEdit>,
}

impl MarkerInserter {
    fn mark_part(&mut self, build: &Build, part: &Part) {
        let Some(path) = &part.path else {
            let file = &build.closure.layers[part.layer_index].file;
            let (site, kustomization) = (build_root_site(file, 0), &file.yaml.documents[0]);
            match kustomization.get(part.section) {
                Some(charts) if part.section == "helmCharts" => self.markers.mark_sizing_values(
                    &site.join_segments(&[part.section.into()]),
                    charts,
                    &mut self.edits,
                ),
                _ if part.section.starts_with("patches") => {
                    self.mark_patches(&site, kustomization, part.section)
                }
                _ => {}
            }
            return;
        };
        let Some(file) = YamlFile::read(path).ok().filter(|file| !file.is_sealed()).map(Arc::new) else {
            return;
        };
        for (document_index, document) in file.yaml.documents.iter().enumerate() {
            let site = build_root_site(&file, document_index);
            match part.section {
                "configMapGenerator" => self.markers.mark_embedded_document(site, document, &mut self.edits),
                _ => self.mark_document(&site, document),
            }
        }
    }

    /// Marks the inline patches in the list `key` of `parent`, which is the value at `parent_site`.
    fn mark_patches(&mut self, parent_site: &Site, parent: &YamlValue, key: &str) {
        for (index, entry) in parent.get_items(key).iter().enumerate() {
            let entry_site = parent_site.join_segments(&[key.into(), Segment::Index(index)]);
            let (site, text) = match entry.get("patch") {
                Some(text) => (entry_site.join_segments(&["patch".into()]), text),
                None => (entry_site, entry),
            };
            for (document_index, document) in yaml::parse_embedded_documents(text).iter().enumerate() {
                self.mark_document(&site.join_segments(&[Segment::Index(document_index)]), document);
            }
        }
    }

    fn mark_document(&mut self, site: &Site, document: &YamlValue) {
        if document.get_text("kind") == Some("CustomResourceDefinition") {
            return;
        }
        self.markers.mark_sizing_values(site, document, &mut self.edits);
        for (path, object) in
            find_objects(document).into_iter().filter(|(_, object)| object.get("$patch").is_none())
        {
            let annotations_site = site.join_segments(&join_path(&path, &ANNOTATIONS_PATH));
            self.edits.push(self.markers.mark_map(annotations_site, object.clone()));
        }
    }
}
