//! Reads live objects as full manifests, so that the lint rules for files can check them.

use futures_util::future::try_join_all;
use serde_json::Value;

use super::api::{Api, get_kind_definition};
use super::error::{ApiError, Result};
use crate::k8s::kind::Kind;
use crate::k8s::selection::LabelSelector;

/// Lists workloads, autoscalers, LimitRanges, ResourceQuotas and, if permitted, nodes. `selector` filters
/// only workloads and autoscalers.
pub async fn read_live_manifests(
    api: &Api,
    namespace: Option<&str>,
    selector: Option<&LabelSelector>,
) -> Result<Vec<Value>> {
    let list_kind = async |kind: &Kind| {
        let definition = get_kind_definition(kind)?;
        let mut objects: Vec<Value> = match kind {
            Kind::Node => api.list_objects(kind, None).await?.into_result().unwrap_or_default(),
            _ if definition.is_extension() => {
                api.list_custom_resources(kind, namespace).await?.into_result()?
            }
            _ => api.list_objects(kind, namespace).await?.into_result()?,
        };
        let selector =
            if matches!(kind, Kind::LimitRange | Kind::ResourceQuota | Kind::Node) { None } else { selector };
        let get_labels =
            |object: &Value| serde_json::from_value(object["metadata"]["labels"].clone()).unwrap_or_default();
        objects.retain(|object| {
            object.is_object()
                && !is_owned_by_workload_controller(object)
                && selector.is_none_or(|selector| selector.matches(&get_labels(object)))
        });
        for object in &mut objects {
            (object["apiVersion"], object["kind"]) = (definition.api_version.into(), kind.as_str().into());
        }
        Ok::<_, ApiError>(objects)
    };
    let kinds = Kind::iter_controllers().chain([
        &Kind::Pod,
        &Kind::HorizontalPodAutoscaler,
        &Kind::VerticalPodAutoscaler,
        &Kind::LimitRange,
        &Kind::ResourceQuota,
        &Kind::Node,
    ]);
    let objects: Vec<Value> = try_join_all(kinds.map(list_kind)).await?.into_iter().flatten().collect();
    if objects.iter().all(|object| get_kind(object) == Kind::Node) {
        return Err(ApiError::NoObjects { namespace: namespace.map(str::to_owned) });
    }
    Ok(objects)
}

fn get_kind(object: &Value) -> Kind {
    object["kind"].as_str().unwrap_or_default().into()
}

/// Such an object is skipped, because it duplicates the template of its owner.
fn is_owned_by_workload_controller(object: &Value) -> bool {
    let owners = object["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    owners.filter(|owner| owner["controller"] == true).any(|owner| get_kind(owner).is_controller())
}
