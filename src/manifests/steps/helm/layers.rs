//! The values of a release as a list of layers, and the choice of the layer that receives an edit.

use std::path::Path as FilePath;
use std::sync::Arc;

use crate::manifests::error::{ManifestError, Result};
use crate::manifests::external_tool::Toolchain;
use crate::manifests::file::{YamlFile, build_yaml_error, format_path, read_text};
use crate::manifests::step::{InputDocument, Site, WriteAccess};
use crate::yaml::{self, Edit, Path, Segment, YamlValue};

/// When a layer may be edited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LayerAccess {
    ReadOnly,
    /// If no other release reads it.
    IfExclusive,
    /// The layer is rendered from a template, so only the scalars that it has can change.
    ExistingScalars,
    /// The user named the file as the one to edit.
    Always,
}

/// One source of a release's values.
#[derive(Clone)]
pub struct ValuesLayer {
    pub site: Site,
    pub value: YamlValue,
    /// The key that `value` is assigned to. Empty unless the layer is a parameter.
    pub key: Path,
    pub access: LayerAccess,
}

impl ValuesLayer {
    /// Returns one layer for a map, or one for each document of a YAML string. `value` is the value at
    /// `site`.
    pub fn from_field(site: Site, value: Option<&YamlValue>, access: LayerAccess) -> Result<Vec<Self>> {
        let build_layer = |site, value| Self { site, value, key: Path::new(), access };
        let Some(text) = value.and_then(YamlValue::as_text) else {
            return Ok(vec![build_layer(site, value.cloned().unwrap_or_else(YamlValue::null))]);
        };
        let documents = yaml::parse_tool_output(text)
            .map_err(|error| build_yaml_error("inline Helm values".as_ref(), error))?;
        let sites = (0..).map(|index| site.join_segments(&[Segment::Index(index)]));
        Ok(sites.zip(documents).map(|(site, document)| build_layer(site, document)).collect())
    }

    /// Returns a layer for each document that Helm reads. Helm 4 merges all documents, and Helm 3 reads only
    /// the first.
    pub fn from_file(path: &FilePath, access: LayerAccess, toolchain: &Toolchain) -> Result<Vec<Self>> {
        let (file, mut documents, access) = match YamlFile::read(path) {
            Ok(file) => {
                let (documents, is_sealed) = (file.yaml.documents.clone(), file.is_sealed());
                (
                    file,
                    documents,
                    if is_sealed && access != LayerAccess::Always { LayerAccess::ReadOnly } else { access },
                )
            }
            Err(error) if access == LayerAccess::Always => return Err(error),
            // Helm accepts duplicate keys, but such a file cannot be edited safely.
            Err(error) => {
                let documents = yaml::parse_tool_output(&read_text(path)?.0).map_err(|_| error)?;
                (YamlFile::from_missing_path(path.to_owned()), documents, LayerAccess::ReadOnly)
            }
        };
        let is_values = |values: &YamlValue| {
            (values.is_null() || matches!(values, YamlValue::Map(_)))
                && values.get("apiVersion").and(values.get("metadata.name")).is_none()
        };
        if !documents.iter().all(is_values) {
            return Err(ManifestError::NotValues { path: format_path(path) });
        }
        if documents.iter().skip(1).all(YamlValue::is_null) || toolchain.get_helm_version().0 < 4 {
            documents.truncate(1);
        }
        let file = Arc::new(file);
        let build_layer = |(index, value)| {
            let site = Site { document: InputDocument::File(file.clone(), index), path: Path::new() };
            Self { site, value, key: Path::new(), access }
        };
        Ok(documents.into_iter().enumerate().map(build_layer).collect())
    }

    /// Returns the layer of `--set NAME=TEXT`, or `None` if that has list syntax, which is left to Helm.
    pub fn from_parameter(
        site: Site,
        name: &str,
        text: &str,
        is_string: bool,
        access: LayerAccess,
    ) -> Option<Self> {
        if name.is_empty() || name.contains('[') || text.starts_with('{') {
            return None;
        }
        let key =
            name.replace("\\.", "\0").split('.').map(|key| Segment::Key(key.replace('\0', "."))).collect();
        let is_integer = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
        let is_typed = !is_string && (is_integer || ["true", "false", "null"].contains(&text));
        let value = if is_typed { YamlValue::from_plain(text) } else { YamlValue::from_string(text) };
        Some(Self { site, value, key, access })
    }

    /// Returns the layer of an optional file that does not exist. An edit creates it.
    pub fn from_missing_file(path: &FilePath) -> Self {
        let document = InputDocument::File(Arc::new(YamlFile::from_missing_path(path.to_owned())), 0);
        let site = Site { document, path: Path::new() };
        Self { site, value: YamlValue::null(), key: Path::new(), access: LayerAccess::IfExclusive }
    }

    pub fn get_file(&self) -> Option<&Arc<YamlFile>> {
        match &self.site.document {
            InputDocument::File(file, _) => Some(file),
            InputDocument::Object(_) => None,
        }
    }

    /// Returns how many leading segments of `key` the layer has.
    fn count_defined_segments(&self, key: &[Segment]) -> usize {
        key.strip_prefix(&self.key[..])
            .map_or(0, |rest| self.key.len() + self.value.count_existing_segments(rest))
    }

    /// Whether the layer hides the value that earlier layers have at `key`. Only maps are merged.
    fn overrides_key(&self, key: &[Segment]) -> bool {
        let depth = self.count_defined_segments(key);
        let map_depth = key.iter().take_while(|segment| matches!(segment, Segment::Key(_))).count();
        let is_map =
            || matches!(self.value.get_by_path(&key[self.key.len()..depth]), Some(YamlValue::Map(_)));
        depth > 0 && (depth >= map_depth || !is_map())
    }

    fn can_set_key(&self, key: &[Segment], access: &dyn WriteAccess) -> bool {
        let is_exclusive = || access.can_edit_document(&self.site.document);
        (self.key.is_empty() || key == self.key)
            && match self.access {
                LayerAccess::ReadOnly => false,
                LayerAccess::IfExclusive => is_exclusive(),
                LayerAccess::ExistingScalars => {
                    self.count_defined_segments(key) == key.len() && is_exclusive()
                }
                LayerAccess::Always => true,
            }
    }
}

/// The layers of one release, in ascending order of precedence.
#[derive(Clone)]
pub struct ValuesLayers(pub Vec<ValuesLayer>);

impl ValuesLayers {
    pub fn merge_values(&self) -> YamlValue {
        let mut values = YamlValue::from_entries([]);
        for layer in &self.0 {
            if !layer.key.is_empty() {
                values.apply_edit(&Edit::set(layer.key.clone(), layer.value.clone()));
            } else if !layer.value.is_null() {
                merge_maps(&mut values, &layer.value);
            }
        }
        values
    }

    /// Returns the site of `key` in the last layer that has at least `depth` of its segments.
    pub fn find_site(&self, key: &[Segment], depth: usize) -> Option<Site> {
        let layer = self.0.iter().rfind(|layer| layer.count_defined_segments(key) >= depth.max(1))?;
        Some(layer.site.join_segments(&key[layer.key.len()..]))
    }

    /// Returns the index of the editable layer in which a value at `key` takes effect. It prefers the layer
    /// that has the longest part of `key`, and then a file.
    fn select_layer(&self, key: &[Segment], access: &dyn WriteAccess) -> Option<usize> {
        let first_index = self.0.iter().rposition(|layer| layer.overrides_key(key)).unwrap_or(0);
        let mut candidates: Vec<_> = self.0.iter().enumerate().skip(first_index).collect();
        candidates.sort_by_key(|(_, layer)| {
            (layer.count_defined_segments(key), !layer.value.is_null(), layer.site.is_in_file())
        });
        candidates.into_iter().rfind(|(_, layer)| layer.can_set_key(key, access)).map(|(index, _)| index)
    }

    /// Applies `edit` to the layers in which it takes effect, and returns those edits by layer index. Returns
    /// `None` if no such layer is editable. `merged_values` includes the chart's defaults.
    pub fn apply_edit(
        &mut self,
        edit: &Edit,
        merged_values: &YamlValue,
        access: &dyn WriteAccess,
    ) -> Option<Vec<(usize, Edit)>> {
        let mut layer_edits = Vec::new();
        if edit.value.is_some() {
            let index = self.select_layer(&edit.path, access)?;
            // Helm replaces lists, so an edit inside a list that the layer lacks first copies the whole list.
            let list_depth = edit.path.iter().position(|segment| matches!(segment, Segment::Index(_)));
            if let Some(list_path) = list_depth.map(|depth| &edit.path[..depth])
                && self.0[index].count_defined_segments(list_path) < list_path.len()
            {
                let list = self
                    .merge_values()
                    .get_by_path(list_path)
                    .or(merged_values.get_by_path(list_path))
                    .cloned();
                layer_edits.push((index, Edit { path: list_path.to_vec(), value: list }));
            }
            // The value of a parameter is always a string.
            let parameter_text = if edit.path == self.0[index].key {
                edit.value.as_ref().and_then(YamlValue::as_text)
            } else {
                None
            };
            layer_edits.push((
                index,
                Edit {
                    value: parameter_text.map(YamlValue::from_string).or(edit.value.clone()),
                    ..edit.clone()
                },
            ));
        } else {
            // A removed key would otherwise get its value from an earlier layer.
            let defining_layers = self.0.iter().enumerate().filter(|(_, layer)| {
                layer.count_defined_segments(&edit.path) == edit.path.len()
                    && layer.key.is_empty()
                    && layer.can_set_key(&edit.path, access)
            });
            layer_edits.extend(defining_layers.map(|(index, _)| (index, edit.clone())));
        }
        for (index, layer_edit) in &mut layer_edits {
            let layer = &mut self.0[*index];
            layer_edit.path.drain(..layer.key.len());
            layer.value = yaml::apply_edits(&layer.value, [&*layer_edit]);
        }
        Some(layer_edits)
    }
}

/// Merges as Helm does: maps merge recursively, and any other value in `overrides` replaces that in `base`.
fn merge_maps(base: &mut YamlValue, overrides: &YamlValue) {
    match (base, overrides) {
        (YamlValue::Map(base), YamlValue::Map(overrides)) => {
            for (key, value) in overrides {
                merge_maps(base.entry(key.clone()).or_insert_with(YamlValue::null), value);
            }
        }
        (base, overrides) => *base = overrides.clone(),
    }
}

/// Returns `user_values` with `edits` applied, for a marked render. A list that only `merged_values` has is
/// copied before an item of it is edited.
pub fn apply_marker_edits(user_values: &YamlValue, merged_values: &YamlValue, edits: &[Edit]) -> YamlValue {
    let mut values = user_values.clone();
    for edit in edits {
        let list_depth = edit.path.iter().position(|segment| matches!(segment, Segment::Index(_)));
        if let Some(list_path) = list_depth.map(|depth| &edit.path[..depth])
            && values.get_by_path(list_path).is_none()
        {
            values.apply_edit(&Edit {
                path: list_path.to_vec(),
                value: merged_values.get_by_path(list_path).cloned(),
            });
        }
    }
    yaml::apply_edits(&values, edits)
}
