//! Creates a patch for the edits of one object that no existing part can hold.

use std::collections::HashMap;

use super::build::Build;
use super::closure::Layer;
use super::trace::build_root_site;
use crate::k8s::workload::ObjectId;
use crate::manifests::file::FileChange;
use crate::manifests::object::get_object_id;
use crate::manifests::patches::{build_json_patch, build_merge_patch, supports_strategic_merge};
use crate::manifests::step::MappedEdits;
use crate::yaml::{self, Edit, Segment, YamlValue, join_path};

const JSON_PATCHES_KEY: &str = "patchesJson6902";

/// Where a new patch is listed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PatchList {
    /// The kustomization of the layer at this index. The patch is a new file in its directory.
    Layer(usize),
    /// The `patches` of the controller's object. The patch is inline.
    Declaration,
}

/// Appends new patches to the lists of one build.
pub struct PatchWriter<'a> {
    build: &'a Build,
    added_counts: HashMap<PatchList, usize>,
}

impl<'a> PatchWriter<'a> {
    pub fn new(build: &'a Build) -> Self {
        Self { build, added_counts: HashMap::new() }
    }

    /// `object` is the built object before the post-build step, which is what a patch can select.
    /// `manifest_id` is the id in the object's manifest, if no other object of the build has that id.
    pub fn add_patch(
        &mut self,
        list: PatchList,
        (object, manifest_id): (&YamlValue, Option<&ObjectId>),
        edits: &[&Edit],
        mapped: &mut MappedEdits,
    ) {
        let layer_index = if let PatchList::Layer(index) = list { index } else { 0 };
        let layer = &self.build.closure.layers[layer_index];
        let (name, target) = self.build_target(layer_index, object);
        // Kustomize applies `patchesJson6902` last, so only a patch in that list overrides the others.
        let is_json_list =
            list != PatchList::Declaration && !layer.kustomization.get_items(JSON_PATCHES_KEY).is_empty();
        let mut patch = build_patch(object, edits, is_json_list);
        // With a `target` on each merge patch, Kustomize takes cubic time in the number of objects.
        let is_merge_patch = matches!(patch, YamlValue::Map(_));
        let own_id = if is_merge_patch && list != PatchList::Declaration { manifest_id } else { None };
        if is_merge_patch {
            let (name, namespace) = own_id.map_or((&name, ""), |id| (&id.name, id.namespace.as_str()));
            for (key, text) in [("name", name.as_str()), ("namespace", namespace)] {
                let value = (!text.is_empty()).then(|| YamlValue::from_string(text));
                patch.apply_edit(&Edit { path: join_path(&[], &["metadata", key]), value });
            }
        }
        let text = yaml::to_text(&patch);
        let added_count = self.added_counts.entry(list).and_modify(|count| *count += 1).or_default();
        let (site, source_entry) = match &self.build.declaration {
            Some(declaration) if list == PatchList::Declaration => {
                let index = declaration.value.get_items("patches").len() + *added_count;
                (declaration.get_patch_site(index), ("patch", YamlValue::from_literal(text)))
            }
            _ => {
                let list_key = if is_json_list { JSON_PATCHES_KEY } else { "patches" };
                let index = layer.file.yaml.documents[0].get_items(list_key).len() + *added_count;
                let file_name = add_patch_file(layer, object, &name, &text, mapped);
                let site =
                    build_root_site(&layer.file, 0).join_segments(&[list_key.into(), Segment::Index(index)]);
                (site, ("path", YamlValue::from_string(file_name)))
            }
        };
        let entries = [source_entry].into_iter().chain(own_id.is_none().then_some(("target", target)));
        mapped.input_edits.push(site.build_edit(Some(YamlValue::from_entries(entries))));
    }

    /// Returns the name that `object` has when the layer applies its patches, and the selector for it. That
    /// is before the `namePrefix`, `nameSuffix` and `namespace` of the layer and of those that include it.
    fn build_target(&self, layer_index: usize, object: &YamlValue) -> (String, YamlValue) {
        let layers = &self.build.closure.layers;
        let chain: Vec<_> =
            std::iter::successors(Some(layer_index), |index| layers[*index].parent_index).collect();
        let id = get_object_id(object);
        let (mut name, mut is_namespace_final) = (id.name.as_str(), !id.namespace.is_empty());
        for index in chain.into_iter().rev() {
            let get_setting = |key| layers[index].kustomization.get_text(key).unwrap_or_default();
            name = name.strip_prefix(get_setting("namePrefix")).unwrap_or(name);
            name = name.strip_suffix(get_setting("nameSuffix")).unwrap_or(name);
            is_namespace_final &= get_setting("namespace").is_empty();
        }
        // A selector is a regular expression. Character classes keep `${` from reading as a variable.
        let to_pattern = |text: &str| {
            let escape = |c: char| {
                if "${}".contains(c) { format!("[{c}]") } else { regex_lite::escape(&c.to_string()) }
            };
            YamlValue::from_string(text.chars().map(escape).collect::<String>().replace("\\-", "-"))
        };
        let namespace = is_namespace_final.then(|| ("namespace", to_pattern(&id.namespace)));
        let entries = [("kind", YamlValue::from_string(id.kind.as_str())), ("name", to_pattern(name))];
        (name.to_owned(), YamlValue::from_entries(entries.into_iter().chain(namespace)))
    }
}

fn build_patch(object: &YamlValue, edits: &[&Edit], is_json_list: bool) -> YamlValue {
    let edited_object = yaml::apply_edits(object, edits.iter().copied());
    // A merge patch works for any kind if no list is edited, and does not depend on the base's contents.
    let can_merge = supports_strategic_merge(object)
        || edits.iter().all(|edit| {
            let outer_path =
                yaml::split_embedded_path(object, &edit.path).map_or(&edit.path[..], |(path, ..)| path);
            outer_path.iter().all(|segment| matches!(segment, Segment::Key(_)))
        });
    if !can_merge || is_json_list {
        return build_json_patch(object, &edited_object);
    }
    build_merge_patch(object, &edited_object)
}

/// Adds the file to `mapped`, and returns its name.
fn add_patch_file(
    layer: &Layer,
    object: &YamlValue,
    name: &str,
    text: &str,
    mapped: &mut MappedEdits,
) -> String {
    let stem = format!("rightsize-{}-{name}", get_object_id(object).kind.as_str().to_lowercase())
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let is_unused = |file_name: &String| {
        let path = layer.get_directory().join(file_name);
        path.symlink_metadata().is_err() && mapped.file_changes.iter().all(|change| change.path != path)
    };
    let mut file_names = (1..)
        .map(|number| if number == 1 { format!("{stem}.yaml") } else { format!("{stem}-{number}.yaml") });
    let file_name = file_names.find(is_unused).unwrap_or_default();
    let newline = if layer.file.yaml.as_text().contains("\r\n") { "\r\n" } else { "\n" };
    mapped
        .file_changes
        .push(FileChange::new_file(layer.get_directory().join(&file_name), text.replace('\n', newline)));
    file_name
}
