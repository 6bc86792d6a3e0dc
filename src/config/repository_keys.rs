//! The entries of `releases` and `operators`, which describe a repository's layout.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::k8s::operator::OperatorRule;
use crate::manifests::inputs::HelmEntry;

/// A Helm release that no Flux, Argo CD or Helmfile object declares. Paths are relative to the config file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RawRelease {
    /// The release name
    name: String,
    /// The release's namespace
    namespace: Option<String>,
    /// The chart's directory
    chart: PathBuf,
    /// The values files, lowest precedence first
    #[serde(default)]
    values: Vec<PathBuf>,
}

impl RawRelease {
    pub fn to_entry(&self, root_directory: &Path) -> HelmEntry {
        HelmEntry {
            chart_directory: root_directory.join(&self.chart),
            values_files: self.values.iter().map(|path| root_directory.join(path)).collect(),
            release_name: Some(self.name.clone()),
            namespace: self.namespace.clone(),
        }
    }
}

/// Where an operator's object holds the resources of one container.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RawOperatorRule {
    /// The API group of the operator's object
    group: String,
    /// The kind of the operator's object
    kind: String,
    /// The workload that the operator creates, as KIND/NAME, in which {name} is the object's name
    workload: String,
    /// The container's name
    container: String,
    /// The path of the `resources` block in the object, with dots between the keys
    path: String,
}

impl From<RawOperatorRule> for OperatorRule {
    fn from(RawOperatorRule { group, kind, workload, container, path }: RawOperatorRule) -> Self {
        let [group, kind, workload, container, path] =
            [group, kind, workload, container, path].map(Into::into);
        Self { group, kind, workload, container, path }
    }
}
