//! A release with its values, which can be rendered again with markers or edits.

use super::invocation::{HelmInvocation, RenderPurpose};
use super::layers::{ValuesLayers, apply_marker_edits};
use crate::manifests::error::Result;
use crate::manifests::markers::FieldTrace;
use crate::manifests::step::InputEdit;
use crate::yaml::{Edit, Path, YamlValue};

/// The inputs of a release, and the values that its initial render had.
pub struct Release {
    pub invocation: HelmInvocation,
    pub layers: ValuesLayers,
    /// The layers' values, merged with the defaults of the chart and its subcharts.
    pub merged_values: YamlValue,
    /// Helm's output, in which a `# Source:` comment names each object's template.
    pub rendered_yaml: String,
    /// The input of the post-renderers. Empty if there are none.
    chart_objects: Vec<YamlValue>,
}

impl Release {
    pub fn new(invocation: HelmInvocation, layers: ValuesLayers) -> Self {
        Self {
            invocation,
            layers,
            merged_values: YamlValue::null(),
            rendered_yaml: String::new(),
            chart_objects: Vec::new(),
        }
    }

    pub fn render_initial_objects(&mut self) -> Result<Vec<YamlValue>> {
        let user_values = self.layers.merge_values();
        let (output, merged_values) = self.invocation.render_chart(&user_values, RenderPurpose::Initial)?;
        self.merged_values = merged_values.unwrap_or_else(|| user_values.clone());
        self.rendered_yaml = output.text;
        // Helm deletes a key that the user sets to null, but the key can still receive a value.
        user_values.walk_tree(&mut Path::new(), &mut |path, value| {
            if value.is_null() && self.merged_values.get_by_path(path).is_none() {
                self.merged_values.apply_edit(&Edit::set(path.clone(), YamlValue::null()));
            }
            matches!(value, YamlValue::Map(_))
        });
        if self.invocation.post_renderers.is_some() {
            self.chart_objects.clone_from(&output.objects);
        }
        self.run_post_renderers(output.objects, &[])
    }

    fn run_post_renderers(
        &self,
        objects: Vec<YamlValue>,
        patch_edits: &[InputEdit],
    ) -> Result<Vec<YamlValue>> {
        match &self.invocation.post_renderers {
            Some(renderers) => renderers.render_objects(&self.invocation.toolchain, objects, patch_edits),
            None => Ok(objects),
        }
    }

    /// Returns the values of post-renderer patches that set fields of `objects`.
    pub fn trace_post_renderers(&self, objects: &[&YamlValue]) -> Result<FieldTrace> {
        match &self.invocation.post_renderers {
            Some(renderers) => {
                renderers.trace_fields(&self.invocation.toolchain, &self.chart_objects, objects)
            }
            None => Ok(FieldTrace::default()),
        }
    }

    /// `patch_edits` are edits of the post-renderers.
    pub fn render_with_edits(
        &self,
        layers: &ValuesLayers,
        patch_edits: &[InputEdit],
    ) -> Result<Vec<YamlValue>> {
        let (output, _) =
            self.invocation.render_chart(&layers.merge_values(), RenderPurpose::Verification)?;
        self.run_post_renderers(output.objects, patch_edits)
    }

    pub fn render_with_markers(&self, marker_edits: &[Edit]) -> Result<Vec<YamlValue>> {
        let values = apply_marker_edits(&self.layers.merge_values(), &self.merged_values, marker_edits);
        self.run_post_renderers(self.invocation.render_chart(&values, RenderPurpose::Trace)?.0.objects, &[])
    }
}
