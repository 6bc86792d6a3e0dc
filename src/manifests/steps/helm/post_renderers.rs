//! Applies the Kustomize post-renderers of a HelmRelease, and finds the values that their patches set.

use std::path::PathBuf;

use crate::manifests::error::Result;
use crate::manifests::external_tool::Toolchain;
use crate::manifests::markers::{FieldTrace, MarkerRegistry};
use crate::manifests::staging_directory::{StagedEntry, StagingDirectory};
use crate::manifests::step::{InputEdit, Site};
use crate::yaml::{self, Edit, YamlValue};

/// The keys of a post-renderer that the controller copies into a kustomization.
const KUSTOMIZATION_KEYS: [&str; 4] = ["patches", "patchesStrategicMerge", "patchesJson6902", "images"];

/// The `postRenderers` list of a HelmRelease, with its site.
pub struct PostRenderers {
    pub site: Site,
    pub list: YamlValue,
}

impl PostRenderers {
    /// Returns the output of the post-renderers for `objects`, after `edits` are applied to their patches.
    pub fn render_objects(
        &self,
        toolchain: &Toolchain,
        mut objects: Vec<YamlValue>,
        edits: &[InputEdit],
    ) -> Result<Vec<YamlValue>> {
        let to_list_edit = |(_, edit): &InputEdit| Edit {
            path: edit.path[self.site.path.len()..].to_vec(),
            value: edit.value.clone(),
        };
        let list = yaml::apply_edits(&self.list, &edits.iter().map(to_list_edit).collect::<Vec<_>>());
        for settings in list.as_items().iter().filter_map(|renderer| renderer.get("kustomize")) {
            if objects.is_empty() {
                break;
            }
            let entries = settings.iter_entries().filter(|(key, _)| KUSTOMIZATION_KEYS.contains(key));
            let resources = ("resources", YamlValue::List(vec![YamlValue::from_string("all.yaml")]));
            let kustomization =
                YamlValue::from_entries(entries.map(|(key, value)| (key, value.clone())).chain([resources]));
            let files = [
                ("kustomization.yaml", yaml::to_text(&kustomization)),
                ("all.yaml", yaml::format_documents(&objects)),
            ];
            let entries = files.map(|(name, text)| (PathBuf::from(name), StagedEntry::File(text.into())));
            let staging_directory = StagingDirectory::new(None, &entries)?;
            objects = toolchain.run_kustomize(&[staging_directory.path.clone().into()])?.objects;
        }
        Ok(objects)
    }

    /// `chart_objects` is Helm's output, and `final_objects` is that of the post-renderers.
    pub fn trace_fields(
        &self,
        toolchain: &Toolchain,
        chart_objects: &[YamlValue],
        final_objects: &[&YamlValue],
    ) -> Result<FieldTrace> {
        let (mut markers, mut edits) = (MarkerRegistry::new(final_objects), Vec::new());
        markers.mark_sizing_values(&self.site, &self.list, &mut edits);
        // A map marker would add an unknown key to the patched object.
        edits.retain(|(_, edit)| {
            yaml::get_embedded_value(&self.list, &edit.path[self.site.path.len()..]).is_some()
        });
        if edits.is_empty() {
            return Ok(FieldTrace::default());
        }
        let marked_objects = self.render_objects(toolchain, chart_objects.to_vec(), &edits)?;
        Ok(FieldTrace::new(markers.trace_markers(final_objects, &marked_objects)))
    }
}
