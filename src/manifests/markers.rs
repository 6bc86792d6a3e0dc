//! Traces input values to rendered fields: inserts unique marker values, renders, and finds the markers in
//! the output.

use std::collections::{HashMap, HashSet};

use super::object::{get_object_id, list_utilization_targets, strip_hash_suffix};
use super::step::{InputEdit, ObjectField, Site};
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::k8s::workload::ObjectId;
use crate::yaml::{self, Path, Segment, YamlValue};

const KEY_MARKER_PREFIX: &str = "rightsize/marker-";

/// Generates markers that templates and schemas accept, and records the insertion site of each.
pub struct MarkerRegistry<S> {
    sites: Vec<S>,
    site_index_by_marker: HashMap<String, usize>,
    used_percents: HashSet<u32>,
    next_percent: u32,
}

impl<S> MarkerRegistry<S> {
    pub fn new(original_objects: &[&YamlValue]) -> Self {
        let targets = original_objects.iter().flat_map(|data| list_utilization_targets(data));
        let used_percents = targets.map(|(percent, _)| percent).collect();
        Self { sites: Vec::new(), site_index_by_marker: HashMap::new(), used_percents, next_percent: 11 }
    }

    fn register_marker(&mut self, site: S, text: String) -> String {
        self.site_index_by_marker.insert(text.clone(), self.sites.len());
        self.sites.push(site);
        text
    }

    pub fn create_quantity_marker(&mut self, site: S, resource: Resource) -> YamlValue {
        let suffix = if resource == Resource::Cpu { "m" } else { "Mi" };
        YamlValue::from_string(self.register_marker(site, format!("{}{suffix}", self.get_unique_number())))
    }

    pub fn create_percent_marker(&mut self, site: S, old_value: &YamlValue) -> YamlValue {
        let old_percent = old_value.as_text().and_then(|text| text.parse().ok());
        let is_unused =
            |percent: &u32| !self.used_percents.contains(percent) && Some(*percent) != old_percent;
        let percent = (self.next_percent..).find(is_unused).unwrap_or_default();
        self.next_percent = percent + 1;
        YamlValue::from_text_preserving_type(
            Some(old_value),
            &self.register_marker(site, percent.to_string()),
        )
    }

    pub fn create_number_marker(&mut self, site: S) -> YamlValue {
        YamlValue::from_plain(self.register_marker(site, self.get_unique_number().to_string()))
    }

    /// Returns an odd number that no manifest is likely to have.
    fn get_unique_number(&self) -> usize {
        770_001 + 2 * self.sites.len()
    }

    /// Returns a marker to use as a key in a map.
    pub fn create_key_marker(&mut self, site: S) -> String {
        self.register_marker(site, format!("{KEY_MARKER_PREFIX}{}", self.sites.len()))
    }

    /// Returns each site with the scalars that equal its marker, or the maps that have its marker as a key.
    pub fn trace_markers(
        self,
        original_objects: &[&YamlValue],
        marked_objects: &[YamlValue],
    ) -> Vec<(S, Vec<ObjectField>)> {
        let mut fields_by_site = vec![Vec::new(); self.sites.len()];
        for (object_index, marked) in pair_objects(original_objects, marked_objects).into_iter().enumerate() {
            let mut record_text = |text: &str, path: &Path| {
                if let Some(site_index) = self.site_index_by_marker.get(text) {
                    fields_by_site[*site_index].push((object_index, path.clone()));
                }
            };
            if let Some(marked) = marked {
                visit_changes(
                    Some(original_objects[object_index]),
                    marked,
                    &mut Path::new(),
                    &mut record_text,
                );
            }
        }
        self.sites.into_iter().zip(fields_by_site).collect()
    }
}

/// Returns the object of another render that corresponds to each of `original_objects`.
pub fn pair_objects<'a>(
    original_objects: &[&YamlValue],
    rendered: &'a [YamlValue],
) -> Vec<Option<&'a YamlValue>> {
    let get_stable_id = |data: &YamlValue| {
        let id = get_object_id(data);
        ObjectId { name: strip_hash_suffix(&id.name).to_owned(), ..id }
    };
    let mut objects_by_id: HashMap<_, Vec<_>> = HashMap::new();
    for data in rendered.iter().rev() {
        objects_by_id.entry(get_stable_id(data)).or_default().push(data);
    }
    original_objects.iter().map(|data| objects_by_id.get_mut(&get_stable_id(data))?.pop()).collect()
}

/// Calls `visit` with each scalar that differs from `original`, and with each marker key and its map's path.
fn visit_changes(
    original: Option<&YamlValue>,
    marked: &YamlValue,
    path: &mut Path,
    visit: &mut impl FnMut(&str, &Path),
) {
    if let YamlValue::Scalar(_) = marked {
        let Some(text) = marked.as_text().filter(|text| original.and_then(YamlValue::as_text) != Some(text))
        else {
            return;
        };
        if !text.contains('\n') {
            return visit(text, path);
        }
        let [original, marked] = [original.unwrap_or(&YamlValue::null()), marked]
            .map(|value| YamlValue::List(yaml::parse_embedded_documents(value)));
        if marked.as_items().iter().all(|document| document.as_text().is_none()) {
            visit_changes(Some(&original), &marked, path, visit);
        }
        return;
    }
    for (segment, child) in marked.iter_children() {
        match &segment {
            Segment::Key(key) if key.starts_with(KEY_MARKER_PREFIX) => visit(key, path),
            _ => {
                let original =
                    original.and_then(|original| original.get_by_path(std::slice::from_ref(&segment)));
                path.push(segment);
                visit_changes(original, child, path, visit);
                path.pop();
            }
        }
    }
}

/// An input value that has a marker.
pub enum MarkedValue {
    Scalar {
        site: Site,
        old_value: YamlValue,
    },
    /// A map that may be copied to the output with any keys that it has.
    Map {
        site: Site,
        old_value: YamlValue,
    },
}

impl MarkerRegistry<MarkedValue> {
    /// Returns the edit that adds a marker key to the map at `site`.
    pub fn mark_map(&mut self, site: Site, old_value: YamlValue) -> InputEdit {
        let key = self.create_key_marker(MarkedValue::Map { site: site.clone(), old_value });
        site.join_segments(&[Segment::Key(key)]).build_edit(Some(YamlValue::from_string("marker")))
    }

    /// Marks each scalar under `root` whose key suggests a quantity or an HPA target, and each map that is
    /// embedded in a string of values or patches. `root` is the value at `root_site`.
    pub fn mark_sizing_values(&mut self, root_site: &Site, root: &YamlValue, edits: &mut Vec<InputEdit>) {
        root.walk_tree(&mut Path::new(), &mut |path, value| {
            let Some(text) = value.as_text() else { return true };
            let name = get_field_name(root, path);
            if text.contains('\n') {
                if ["values", "patch", ".yaml", ".yml"].iter().any(|suffix| name.ends_with(suffix)) {
                    for (index, document) in yaml::parse_embedded_documents(value).iter().enumerate() {
                        let site = root_site.join_segments(path).join_segments(&[Segment::Index(index)]);
                        self.mark_embedded_document(site, document, edits);
                    }
                }
            } else if let Some(field_type) = classify_field(&name, text) {
                let site = root_site.join_segments(path);
                let marked_value = MarkedValue::Scalar { site: site.clone(), old_value: value.clone() };
                edits.push(site.build_edit(Some(match field_type {
                    FieldType::Quantity(resource) => self.create_quantity_marker(marked_value, resource),
                    FieldType::Percent => self.create_percent_marker(marked_value, value),
                })));
            }
            true
        });
    }

    /// Marks the root of a document that is rendered as a string, and its sizing values.
    pub fn mark_embedded_document(&mut self, site: Site, document: &YamlValue, edits: &mut Vec<InputEdit>) {
        self.mark_sizing_values(&site, document, edits);
        if let YamlValue::Map(_) = document {
            edits.push(self.mark_map(site, document.clone()));
        }
    }
}

enum FieldType {
    Quantity(Resource),
    Percent,
}

/// `name` is in lower case. A variable reference is not marked, so that the variable's own marker is
/// rendered.
fn classify_field(name: &str, text: &str) -> Option<FieldType> {
    let is_percent = name == "metadata/value" || ["utiliz", "percent"].iter().any(|word| name.contains(word));
    if is_percent {
        return text.parse::<u32>().is_ok().then_some(FieldType::Percent);
    }
    let resource = [("cpu", Resource::Cpu), ("mem", Resource::Memory)]
        .into_iter()
        .find_map(|(word, resource)| name.contains(word).then_some(resource))?;
    let is_invalid_quantity = name == resource.as_key() && !text.contains(['$', '{']);
    let is_quantity =
        text.starts_with(|c: char| c.is_ascii_digit() || c == '.') && text.parse::<Quantity>().is_ok();
    (is_quantity || is_invalid_quantity).then_some(FieldType::Quantity(resource))
}

/// Returns the key of the scalar at `path` in lower case. The `value` of a JSON patch operation or of a
/// parameter takes its name from the sibling `path` or `name`.
fn get_field_name(root: &YamlValue, path: &[Segment]) -> String {
    let Some((Segment::Key(key), parent_path)) = path.split_last() else { return String::new() };
    let get_sibling_name = || {
        let parent = root.get_by_path(parent_path)?;
        let is_variable = parent_path.iter().nth_back(1) == Some(&"env".into());
        if is_variable { None } else { parent.get_text("path").or(parent.get_text("name")) }
    };
    let name = match key.as_str() {
        "value" if parent_path.last() == Some(&"metadata".into()) => "metadata/value",
        "value" => match get_sibling_name() {
            Some(pointer) if pointer.ends_with("/metadata/value") => "metadata/value",
            Some(pointer) if pointer.starts_with('/') => pointer.rsplit('/').next().unwrap_or_default(),
            name => name.unwrap_or(key),
        },
        _ => key,
    };
    name.to_lowercase()
}

/// The result of a marked render: the input value that sets each rendered field.
#[derive(Default)]
pub struct FieldTrace {
    values: Vec<(MarkedValue, Vec<ObjectField>)>,
    /// Indices in `values`, in the order in which the markers were created.
    value_indices_by_field: HashMap<ObjectField, Vec<usize>>,
}

/// An input value that sets a rendered field or one of its ancestors.
pub struct TracedValue<'a> {
    /// The site of the marked scalar or map.
    pub site: &'a Site,
    pub old_value: &'a YamlValue,
    /// Every rendered scalar or map that the value sets.
    pub fields: &'a [ObjectField],
}

impl FieldTrace {
    pub fn new(values: Vec<(MarkedValue, Vec<ObjectField>)>) -> Self {
        let mut value_indices_by_field: HashMap<_, Vec<_>> = HashMap::new();
        for (value_index, (_, fields)) in values.iter().enumerate() {
            for field in fields {
                value_indices_by_field.entry(field.clone()).or_default().push(value_index);
            }
        }
        Self { values, value_indices_by_field }
    }

    fn iter_values(
        &self,
        object_index: usize,
        path: &[Segment],
    ) -> impl Iterator<Item = &(MarkedValue, Vec<ObjectField>)> + use<'_> {
        let indices = self.value_indices_by_field.get(&(object_index, path.to_vec()));
        indices.into_iter().flatten().map(|index| &self.values[*index])
    }

    /// Returns the input scalar that is rendered at `path`.
    pub fn find_scalar(&self, object_index: usize, path: &[Segment]) -> Option<TracedValue<'_>> {
        self.iter_values(object_index, path).find_map(|(value, fields)| match value {
            MarkedValue::Scalar { site, old_value } => Some(TracedValue { site, old_value, fields }),
            MarkedValue::Map { .. } => None,
        })
    }

    /// For a request or limit that `object` lacks at `path`, returns its site next to one that an input sets.
    pub fn find_sibling_site(
        &self,
        object_index: usize,
        object: &YamlValue,
        path: &[Segment],
    ) -> Option<Site> {
        let (resources_path, keys) = path.split_at_checked(path.len().checked_sub(2)?)?;
        let resources = object.get_by_path(resources_path)?;
        if resources_path.last() != Some(&"resources".into()) || resources.get_by_path(keys).is_some() {
            return None;
        }
        let sections = resources.iter_children();
        let mut sibling_keys = sections
            .flat_map(|(section, values)| values.iter_children().map(move |(key, _)| [section.clone(), key]));
        sibling_keys.find_map(|sibling_keys| {
            let sibling = self.find_scalar(object_index, &[resources_path, &sibling_keys].concat())?;
            let parent_path = sibling.site.path.strip_suffix(&sibling_keys)?;
            (sibling.fields.len() == 1)
                .then(|| Site { path: [parent_path, keys].concat(), ..sibling.site.clone() })
        })
    }

    /// Returns the input maps that are merged into the map at `path`.
    pub fn list_maps(&self, object_index: usize, path: &[Segment]) -> Vec<TracedValue<'_>> {
        let maps = self.iter_values(object_index, path).filter_map(|(value, fields)| match value {
            MarkedValue::Map { site, old_value } => Some(TracedValue { site, old_value, fields }),
            MarkedValue::Scalar { .. } => None,
        });
        maps.collect()
    }

    /// Returns the deepest input map that is rendered as an ancestor of `path` and nowhere else, with the
    /// remainder of `path`. Of several maps at one depth, it returns the last.
    pub fn find_exclusive_ancestor<'a>(
        &self,
        object_index: usize,
        path: &'a [Segment],
    ) -> Option<(TracedValue<'_>, &'a [Segment])> {
        (0..=path.len()).rev().find_map(|depth| {
            let map = self
                .list_maps(object_index, &path[..depth])
                .into_iter()
                .rfind(|map| map.fields.len() == 1)?;
            Some((map, &path[depth..]))
        })
    }
}

impl TracedValue<'_> {
    /// Returns the edit that sets this scalar to `value`, as a number if the scalar is one.
    pub fn build_scalar_edit(&self, value: Option<&YamlValue>) -> InputEdit {
        self.site.clone().build_edit(value.map(|value| convert_to_type(value, Some(self.old_value))))
    }
}

/// Returns `value` as a number if it is an integer and `old_value` is a number, and as a string otherwise.
pub fn convert_to_type(value: &YamlValue, old_value: Option<&YamlValue>) -> YamlValue {
    value
        .as_text()
        .map_or_else(|| value.clone(), |text| YamlValue::from_text_preserving_type(old_value, text))
}
