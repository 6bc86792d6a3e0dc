//! Runs `helm template` for one release.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::post_renderers::PostRenderers;
use crate::manifests::charts::Chart;
use crate::manifests::error::Result;
use crate::manifests::external_tool::{NetworkAccess, RenderOutput, Toolchain};
use crate::manifests::staging_directory::{StagedEntry, StagingDirectory};
use crate::yaml::{self, YamlValue};

const VALUES_KIND: &str = "RightsizeValues";
/// A template that outputs `.Values`: the chart's, the subcharts' and the user's values as merged by Helm.
const VALUES_TEMPLATE: &str =
    "apiVersion: v1\nkind: RightsizeValues\nmetadata: {name: values}\njson: {{ toJson .Values | toJson }}\n";
/// The first version of Helm that has `--skip-schema-validation`.
const SCHEMA_FLAG_VERSION: (u32, u32) = (3, 16);

/// The parameters of `helm template`, except for the values.
pub struct HelmInvocation {
    pub chart: Arc<Chart>,
    pub release_name: String,
    pub namespace: Option<String>,
    /// Flags from the release's declaration.
    pub arguments: Vec<OsString>,
    pub post_renderers: Option<PostRenderers>,
    pub toolchain: Arc<Toolchain>,
}

/// Why a chart is rendered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RenderPurpose {
    /// Also outputs the merged values.
    Initial,
    /// The values have markers, which the schema may reject.
    Trace,
    Verification,
}

impl HelmInvocation {
    /// Whether the values schema needs network access that is denied.
    pub fn has_unreachable_schema(&self) -> bool {
        self.chart.has_remote_schema && self.toolchain.network == NetworkAccess::Denied
    }

    /// Returns the output and, for the initial render, the merged values. `values` is passed on standard
    /// input, since it may contain secrets.
    pub fn render_chart(
        &self,
        values: &YamlValue,
        purpose: RenderPurpose,
    ) -> Result<(RenderOutput, Option<YamlValue>)> {
        let values = if values.is_empty() { String::new() } else { yaml::to_text(values) };
        let mut entries = self.chart.list_dependency_entries(Path::new(""));
        if purpose == RenderPurpose::Initial {
            entries
                .push(("templates/rightsize-values.yaml".into(), StagedEntry::File(VALUES_TEMPLATE.into())));
        }
        let staging_directory = StagingDirectory::new(Some(&self.chart.directory), &entries)?;
        let mut arguments = self.arguments.clone();
        // A variable that the controller substitutes may not match the schema's pattern.
        let may_violate_schema = purpose == RenderPurpose::Trace || values.contains("${");
        if self.has_unreachable_schema()
            || may_violate_schema && self.toolchain.get_helm_version() >= SCHEMA_FLAG_VERSION
        {
            arguments.push("--skip-schema-validation".into());
        }
        arguments.extend(self.namespace.iter().map(|namespace| format!("--namespace={namespace}").into()));
        // The release name may come from a file, so `--` prevents it from being parsed as a flag.
        arguments.extend(["--skip-tests", "--values", "-", "--", &self.release_name].map(OsString::from));
        arguments.push(staging_directory.path.clone().into());
        let mut output = self.toolchain.run_helm_template(&arguments, values.as_bytes())?;
        let values_index =
            output.objects.iter().position(|object| object.get_text("kind") == Some(VALUES_KIND));
        let merged_values = values_index.and_then(|index| {
            yaml::parse_embedded_documents(output.objects.remove(index).get("json")?).pop()
        });
        Ok((output, merged_values))
    }
}
