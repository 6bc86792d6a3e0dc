//! Selects the values keys that get a marker. Key names only select candidates; the marked render confirms
//! them.

use std::collections::HashSet;

use crate::k8s::resource::{Field, Resource};
use crate::manifests::markers::MarkerRegistry;
use crate::manifests::object::{get_field_keys, list_resource_fields, list_utilization_targets};
use crate::yaml::{Edit, Path, Segment, YamlValue, join_path};

/// The path of a key in a chart's values, by the kind of value that it sets.
#[derive(Clone, Debug)]
pub enum ValuesKey {
    /// A request or limit whose grandparent is a `resources` map.
    ResourcesEntry(Path),
    Scalar(Path),
    Annotations(Path),
}

impl ValuesKey {
    pub fn get_path(&self) -> &Path {
        let (Self::ResourcesEntry(path) | Self::Scalar(path) | Self::Annotations(path)) = self;
        path
    }
}

/// Which candidate keys get a marker. A template may reject a marker, in which case the next level is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeySearchLevel {
    /// Every candidate of the other levels.
    All,
    /// Also an undeclared `resources` key that a template names, or next to an `image` key, or in a named
    /// list item.
    Undeclared,
    /// Also any value that equals a rendered one, other empty `…Resources`, and annotations.
    Declared,
    /// Keys that are named `resources`, or that contain requests or limits.
    ResourcesOnly,
}

impl KeySearchLevel {
    fn includes_level(self, level: Self) -> bool {
        self == Self::All || self == level
    }
}

/// A `…Resources` key with one of these prefixes holds Kubernetes objects.
const OBJECT_KEY_PREFIXES: [&str; 4] = ["extra", "raw", "additional", "custom"];

/// `referenced_keys` are the `resources` keys that the templates name.
pub fn build_marker_edits(
    values: &YamlValue,
    referenced_keys: &[Path],
    rendered: &[&YamlValue],
    search_level: KeySearchLevel,
) -> (MarkerRegistry<ValuesKey>, Vec<Edit>) {
    let (mut markers, mut edits) = (MarkerRegistry::new(rendered), Vec::new());
    let quantities: HashSet<_> = rendered
        .iter()
        .flat_map(|data| {
            list_resource_fields(data).into_iter().filter_map(|(node_path, resource, _)| {
                Some((resource, data.get_by_path(&node_path)?.as_text()?))
            })
        })
        .collect();
    let percents: HashSet<_> = rendered
        .iter()
        .flat_map(|data| list_utilization_targets(data))
        .map(|(percent, _)| percent.to_string())
        .collect();

    values.walk_tree(&mut Path::new(), &mut |node_path, value| {
        let name = node_path.last().map(|key| key.to_string().to_lowercase()).unwrap_or_default();
        let is_map_or_null = value.is_null() || matches!(value, YamlValue::Map(_));
        let has_quantity = |section: &YamlValue| {
            Resource::ALL.iter().any(|resource| section.get(resource.as_key()).is_some())
        };
        let has_requests_or_limits =
            ["requests", "limits"].iter().any(|section| value.get(section).is_some_and(has_quantity));
        let has_resources_name = name == "resources"
            || search_level.includes_level(KeySearchLevel::Declared)
                && name.ends_with("resources")
                && !OBJECT_KEY_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let is_resources = has_requests_or_limits && !node_path.is_empty()
            || has_resources_name
                && is_map_or_null
                && value.iter_children().all(|(key, _)| {
                    ["requests", "limits", "claims"].iter().any(|known_key| key == (*known_key).into())
                });
        let is_named_item = matches!(node_path.last(), Some(Segment::Index(_)))
            && value.get("name").is_some()
            && ["value", "valueFrom", "mountPath"].iter().all(|key| value.get(key).is_none());
        let is_undeclared = search_level.includes_level(KeySearchLevel::Undeclared)
            && (value.get("image").is_some() || is_named_item)
            && value.get("resources").is_none();

        let missing_keys = referenced_keys.iter().filter(|key| {
            let (name, parent_path) = key.split_last().expect("a key has a segment");
            search_level.includes_level(KeySearchLevel::Undeclared)
                && parent_path == node_path
                && matches!(value, YamlValue::Map(_))
                && values.get_by_path(key).is_none()
                && !OBJECT_KEY_PREFIXES.iter().any(|prefix| name.to_string().starts_with(prefix))
        });
        let mut resources_paths = Vec::from_iter(is_resources.then(|| node_path.clone()));
        resources_paths.extend(is_undeclared.then(|| join_path(node_path, &["resources"])));
        resources_paths.extend(missing_keys.cloned());
        for resources_path in resources_paths {
            for (resource, field) in Field::ALL_WITH_RESOURCES {
                let key = join_path(&resources_path, &get_field_keys(resource, field));
                edits.push(Edit::set(
                    key.clone(),
                    markers.create_quantity_marker(ValuesKey::ResourcesEntry(key), resource),
                ));
            }
        }
        if search_level.includes_level(KeySearchLevel::Declared)
            && name.ends_with("annotations")
            && is_map_or_null
        {
            edits.push(Edit::set(
                join_path(
                    node_path,
                    &[&markers.create_key_marker(ValuesKey::Annotations(node_path.clone()))],
                ),
                YamlValue::from_string("marker"),
            ));
        }
        if search_level.includes_level(KeySearchLevel::Declared)
            && let Some(text) = value.as_text()
        {
            // A bare number could be anything, such as a port or a replica count.
            let path_contains = |words: &[&str]| {
                node_path.iter().any(|segment| match segment {
                    Segment::Key(key) => words.iter().any(|word| key.to_lowercase().contains(word)),
                    Segment::Index(_) => false,
                })
            };
            let is_quantity = |resource: &Resource| {
                quantities.contains(&(*resource, text))
                    && (text.ends_with(char::is_alphabetic) || path_contains(&["cpu", "mem"]))
            };
            let marker = match Resource::ALL.into_iter().find(is_quantity) {
                Some(resource) => {
                    Some(markers.create_quantity_marker(ValuesKey::Scalar(node_path.clone()), resource))
                }
                None => (percents.contains(text) && !name.contains("port"))
                    .then(|| markers.create_percent_marker(ValuesKey::Scalar(node_path.clone()), value)),
            };
            edits.extend(marker.map(|marker| Edit::set(node_path.clone(), marker)));
        }
        !is_resources
    });
    (markers, edits)
}
