//! The objects through which Flux and Argo CD deploy a repository, and the labels that they set on workloads.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Labels;
use super::kind::Kind;
use super::object_id::ObjectId;
use crate::yaml;

const HELM_RELEASE_ANNOTATION: &str = "meta.helm.sh/release-name";
const ARGO_TRACKING_ANNOTATION: &str = "argocd.argoproj.io/tracking-id";
/// The annotations that name the release or application of a workload.
pub const TRACKING_ANNOTATIONS: [&str; 2] = [HELM_RELEASE_ANNOTATION, ARGO_TRACKING_ANNOTATION];
/// The fields of `spec` that select files and values. The API server adds no defaults to them.
const SOURCE_KEYS: [&str; 6] = ["path", "postBuild", "source", "sources", "targetNamespace", "values"];
/// Parts of the names of keys that `patch` or an image updater changes.
const VOLATILE_KEY_PARTS: [&str; 9] =
    ["cpu", "mem", "resources", "utiliz", "percent", "rightsize/", "image", "tag", "optional"];

/// The deployers, version and served APIs of a cluster. Each part is empty if it could not be read.
#[derive(Clone, Debug, Default)]
pub struct DeploymentState {
    pub deployers: Vec<Deployer>,
    pub kubernetes_version: Option<String>,
    /// Each served `GROUP/VERSION` and `GROUP/VERSION/KIND`.
    pub api_versions: Vec<String>,
}

/// A Flux Kustomization or HelmRelease, or an Argo CD Application. Values are omitted, as they may be secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Deployer {
    pub id: ObjectId,
    /// The repository paths and values files that it reads.
    pub paths: Vec<String>,
    /// A digest of its sources and values, apart from resources and images.
    pub digest: String,
}

impl Deployer {
    /// The kinds that [`Deployer::from_spec`] reads.
    pub const KINDS: [Kind; 3] = [Kind::Kustomization, Kind::HelmRelease, Kind::Application];

    pub fn from_spec(id: ObjectId, spec: &Value) -> Self {
        let sources = spec["sources"].as_array().into_iter().flatten().chain([&spec["source"], spec]);
        let list_paths = |source: &Value| {
            let values_files = source["helm"]["valueFiles"].as_array().into_iter().flatten();
            let paths = [&source["path"]].into_iter().chain(values_files).filter_map(Value::as_str);
            paths
                .map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned())
                .collect::<Vec<_>>()
        };
        let mut leaves = Vec::new();
        SOURCE_KEYS.iter().for_each(|key| collect_stable_leaves(key, &spec[key], &mut leaves));
        leaves.sort_unstable();
        Self { id, paths: sources.flat_map(list_paths).collect(), digest: compute_digest(&leaves.join("\n")) }
    }
}

/// Appends `path=value` for each scalar under `value` that has no volatile key.
fn collect_stable_leaves(path: &str, value: &Value, leaves: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            for (key, child) in map {
                if !VOLATILE_KEY_PARTS.iter().any(|part| key.to_lowercase().contains(part)) {
                    collect_stable_leaves(&format!("{path}.{key}"), child, leaves);
                }
            }
        }
        Value::Array(items) => items.iter().for_each(|item| collect_stable_leaves(path, item, leaves)),
        Value::String(text) if path.ends_with("helm.values") => {
            for document in yaml::parse_tool_output(text).unwrap_or_default() {
                collect_stable_leaves(&format!("{path}."), &document.to_json(), leaves);
            }
        }
        Value::Null => {}
        _ => leaves.push(format!("{path}={value}")),
    }
}

/// Returns the SHA-256 digest of `text` in hexadecimal.
pub fn compute_digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The labels and annotations that identify the tool that deployed a workload.
#[derive(Clone, Copy, Debug)]
pub struct TrackingMetadata<'a> {
    pub labels: &'a Labels,
    /// The entries of [`TRACKING_ANNOTATIONS`].
    pub annotations: &'a Labels,
}

impl<'a> TrackingMetadata<'a> {
    /// Returns the name of the workload's Kustomization, HelmRelease or Application, by `kind`.
    pub fn get_deployer_name(&self, kind: &Kind) -> Option<&'a str> {
        match kind {
            Kind::Kustomization => self.get_label("kustomize.toolkit.fluxcd.io/name"),
            Kind::HelmRelease => self.get_label("helm.toolkit.fluxcd.io/name"),
            Kind::Application => {
                let tracking_id =
                    self.annotations.get(ARGO_TRACKING_ANNOTATION).and_then(|id| id.split(':').next());
                // An Application outside the control plane's namespace is tracked as `NAMESPACE_NAME`.
                tracking_id.or(self.get_label("argocd.argoproj.io/instance"))?.rsplit('_').next()
            }
            _ => None,
        }
    }

    pub fn has_deployer(&self) -> bool {
        Deployer::KINDS.iter().any(|kind| self.get_deployer_name(kind).is_some())
    }

    /// Returns the Helm release's name. Argo CD's label tracking puts the Application's name in the same
    /// label.
    pub fn get_instance_name(&self) -> Option<&'a str> {
        let annotation = self.annotations.get(HELM_RELEASE_ANNOTATION).map(String::as_str);
        annotation.or(self.get_label("app.kubernetes.io/instance")).or(self.get_label("release"))
    }

    /// Returns the chart's name and version, as in `web-1.2.0`.
    pub fn get_chart_label(&self) -> Option<&'a str> {
        self.get_label("helm.sh/chart").or(self.get_label("chart"))
    }

    fn get_label(&self, key: &str) -> Option<&'a str> {
        self.labels.get(key).map(String::as_str)
    }
}
