//! Reads the deployers and API versions with which `patch` renders a repository for this cluster. Every part
//! is optional.

use futures_util::future::join_all;
use futures_util::join;
use serde::Deserialize;
use serde_json::Value;

use super::api::Api;
use crate::k8s::deployer::{Deployer, DeploymentState};
use crate::k8s::kind::Kind;
use crate::k8s::parse::objects::Metadata;

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeployerObject {
    metadata: Metadata,
    spec: Value,
}

/// A field that cannot be read stays empty. `patch` then identifies the cluster's entry by its workloads, or
/// fails if that is ambiguous.
pub async fn read_deployment_state(api: &Api) -> DeploymentState {
    let list_deployers = async |kind: Kind| {
        let outcome = api.list_custom_resources::<DeployerObject>(&kind, None).await;
        let objects = outcome.and_then(|outcome| outcome.into_result()).unwrap_or_default();
        objects
            .iter()
            .map(|object| Deployer::from_spec(object.metadata.to_object_id(&kind), &object.spec))
            .collect::<Vec<_>>()
    };
    let (deployers, version, groups) =
        join!(join_all(Deployer::KINDS.map(list_deployers)), api.get_server_version(), api.get_api_groups());
    DeploymentState {
        deployers: deployers.concat(),
        kubernetes_version: version.ok().filter(|version| version.starts_with('v')),
        api_versions: groups.map(|groups| list_api_versions(&groups)).unwrap_or_default(),
    }
}

/// Returns each `GROUP/VERSION` and `GROUP/VERSION/KIND`, as a chart's `.Capabilities.APIVersions` has them.
fn list_api_versions(discovery: &Value) -> Vec<String> {
    let get_items = |value: &'_ Value, key: &str| value[key].as_array().cloned().unwrap_or_default();
    let mut api_versions = Vec::new();
    // A server without aggregated discovery returns `groups`, which have no kinds.
    for group in [get_items(discovery, "items"), get_items(discovery, "groups")].concat() {
        let group_name = group["metadata"]["name"].as_str().or(group["name"].as_str()).unwrap_or_default();
        for version in get_items(&group, "versions") {
            let group_version = format!("{group_name}/{}", version["version"].as_str().unwrap_or_default());
            let resources = get_items(&version, "resources");
            let kinds = resources.iter().filter_map(|resource| resource["responseKind"]["kind"].as_str());
            api_versions.extend(kinds.map(|kind| format!("{group_version}/{kind}")));
            api_versions.push(group_version);
        }
    }
    api_versions
}
