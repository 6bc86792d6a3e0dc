//! Finds the values that a chart copies into objects that other steps read, such as the values of an Argo CD
//! Application or the resources of an operator's object.

use std::sync::Arc;

use super::release::Release;
use crate::manifests::error::Result;
use crate::manifests::file::YamlFile;
use crate::manifests::markers::{FieldTrace, MarkerRegistry};
use crate::manifests::step::{InputDocument, Site};
use crate::manifests::types::ManifestObject;
use crate::yaml::{self, Edit, Path, Segment, YamlValue};

/// The path of each traced site is a key of the release's values.
pub struct PassthroughKeys(FieldTrace);

impl PassthroughKeys {
    /// Takes one marked render, or two if the chart rejects keys that it does not expect.
    pub fn trace(release: &Release, objects: &[ManifestObject]) -> Result<Self> {
        let objects: Vec<_> = objects.iter().map(|object| &object.data).collect();
        let document = InputDocument::File(Arc::new(YamlFile::from_missing_path(Default::default())), 0);
        let root_site = Site { document, path: Path::new() };
        let trace_with_maps = |map_keys: Vec<Path>| {
            let (mut markers, mut edits) = (MarkerRegistry::new(&objects), Vec::new());
            markers.mark_sizing_values(&root_site, &release.merged_values, &mut edits);
            for key in map_keys {
                let old_value =
                    release.merged_values.get_by_path(&key).cloned().unwrap_or_else(YamlValue::null);
                edits.push(markers.mark_map(root_site.join_segments(&key), old_value));
            }
            let edits: Vec<_> = edits.into_iter().map(|(_, edit)| edit).collect();
            let marked_objects = release.render_with_markers(&edits)?;
            Ok(Self(FieldTrace::new(markers.trace_markers(&objects, &marked_objects))))
        };
        trace_with_maps(list_candidate_maps(&release.merged_values)).or_else(|_| trace_with_maps(Vec::new()))
    }

    /// Returns the key that sets the field at `path`, and no other field.
    pub fn find_key(&self, object_index: usize, path: &[Segment]) -> Option<Path> {
        match self.0.find_scalar(object_index, path) {
            Some(scalar) if scalar.fields.len() == 1 => Some(scalar.site.path.clone()),
            _ => self
                .0
                .find_exclusive_ancestor(object_index, path)
                .map(|(map, rest)| map.site.join_segments(rest).path),
        }
    }

    /// A new key in a copied map can replace a key that the template writes before the map. This returns the
    /// edit that copies that key's rendered value, so that its other entries remain.
    pub fn pin_inherited_value(
        &self,
        object_index: usize,
        object: &YamlValue,
        path: &[Segment],
    ) -> Option<Edit> {
        let (map, rest) = self.0.find_exclusive_ancestor(object_index, path)?;
        let new_key = rest.get(..1).filter(|key| map.old_value.get_by_path(key).is_none())?;
        let inherited_value = yaml::get_embedded_value(object, &path[..=path.len() - rest.len()])?;
        Some(Edit::set(map.site.join_segments(new_key).path, inherited_value))
    }
}

/// Returns the keys of the maps that may be copied whole: those named like values or resources, and the same
/// keys in the sibling items that lack them.
fn list_candidate_maps(values: &YamlValue) -> Vec<Path> {
    let is_candidate = |name: &str, value: &YamlValue| {
        (value.is_null() || matches!(value, YamlValue::Map(_)))
            && ["values", "valuesobject", "resources"]
                .iter()
                .any(|suffix| name.to_lowercase().ends_with(suffix))
    };
    let mut keys = Vec::new();
    values.walk_tree(&mut Path::new(), &mut |path, value| {
        let list_items = || value.iter_children().filter(|(_, item)| matches!(item, YamlValue::Map(_)));
        let entries = list_items().flat_map(|(_, item)| item.iter_entries());
        let mut item_keys: Vec<_> = entries
            .filter(|(name, entry)| is_candidate(name, entry) && !name.to_lowercase().ends_with("resources"))
            .map(|(name, _)| Segment::from(name))
            .collect();
        item_keys.sort_unstable();
        item_keys.dedup();
        for (segment, item) in list_items() {
            let missing_keys =
                item_keys.iter().filter(|key| item.get_by_path(std::slice::from_ref(key)).is_none());
            keys.extend(missing_keys.map(|key| [path.as_slice(), &[segment.clone(), key.clone()]].concat()));
        }
        let is_copied = matches!(path.last(), Some(Segment::Key(name)) if is_candidate(name, value));
        keys.extend(is_copied.then(|| path.clone()));
        !is_copied
    });
    keys
}
