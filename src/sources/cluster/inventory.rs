//! Lists everything that sizing needs from the API server.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, join, stream, try_join};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::Value;

use super::api::{Api, ApiOutcome};
use super::assemble::{Inventory, ListedObjects};

use super::error::{ApiError, Result};
use crate::k8s::inventory::InventoryKind;
use crate::k8s::kind::Kind;
use crate::k8s::parse::autoscalers::find_paused_triggers;
use crate::k8s::parse::objects::{Controller, Pod};
use crate::k8s::parse::runtime::ConfigMaps;
use crate::k8s::runtime::MemorySetting;
use crate::k8s::selection::Selection;

const MAX_CONCURRENT_GETS: usize = 8;

/// Iterates over the built-in controller kinds, without which no report can be produced.
/// ReplicationControllers are excluded, because they are listed only if one owns a pod.
pub fn iter_required_controller_kinds() -> impl Iterator<Item = &'static Kind> {
    Kind::iter_controllers().filter(|kind| !is_custom_resource(kind) && **kind != Kind::ReplicationController)
}

/// Iterates over the controller kinds that a CRD defines. If one cannot be listed, its workloads are inferred
/// from their pods.
pub fn iter_custom_controller_kinds() -> impl Iterator<Item = &'static Kind> {
    Kind::iter_controllers().filter(|kind| is_custom_resource(kind))
}

fn is_custom_resource(kind: &Kind) -> bool {
    kind.get_definition().is_some_and(|definition| definition.is_extension())
}

/// Returns the value under which a snapshot records that `kind` could not be listed.
pub fn find_inventory_kind(kind: &Kind) -> Option<InventoryKind> {
    match kind {
        Kind::HorizontalPodAutoscaler => Some(InventoryKind::Hpas),
        Kind::VerticalPodAutoscaler => Some(InventoryKind::Vpas),
        Kind::LimitRange => Some(InventoryKind::LimitRanges),
        Kind::ResourceQuota => Some(InventoryKind::Quotas),
        Kind::Node => Some(InventoryKind::Nodes),
        Kind::Rollout => Some(InventoryKind::Rollouts),
        Kind::ScaledObject => Some(InventoryKind::ScaledObjects),
        _ => None,
    }
}

/// Lists entire namespaces even if `selection` is one workload, because attributing a pod name to a workload
/// depends on the other workloads in the namespace.
pub async fn read_inventory(
    api: &Api,
    selection: &Selection,
    pool_by: Option<&str>,
    memory_settings: &[MemorySetting],
) -> Result<Inventory> {
    let (mut objects, mut unavailable_kinds) = (ListedObjects::default(), BTreeSet::new());
    let list_namespaced = async {
        for namespace in selection.get_namespaces() {
            list_namespace_objects(api, namespace, &mut objects, &mut unavailable_kinds).await?;
        }
        Ok::<_, ApiError>(())
    };
    let (list_result, nodes, identity) =
        join!(list_namespaced, api.list_objects(&Kind::Node, None), api.get_identity());
    list_result?;
    objects.nodes = unwrap_or_mark_unavailable(nodes?, &Kind::Node, &mut unavailable_kinds);
    let mut inventory = objects.assemble_inventory(pool_by);
    inventory.constraints.unavailable_kinds = unavailable_kinds;
    inventory.cluster = Some(identity?);
    selection.validate_targets(inventory.workloads.iter())?;
    let config_maps = fetch_config_maps(api, &inventory, selection).await?;
    inventory.read_runtimes(&config_maps, memory_settings);
    Ok(inventory)
}

async fn list_namespace_objects(
    api: &Api,
    namespace: Option<&str>,
    objects: &mut ListedObjects,
    unavailable_kinds: &mut BTreeSet<InventoryKind>,
) -> Result<()> {
    let list_controllers = async |kind: &'static Kind| {
        Ok::<_, ApiError>((kind, api.list_objects::<Controller>(kind, namespace).await?.into_result()?))
    };
    let list_custom_controllers = async |kind: &'static Kind| {
        Ok::<_, ApiError>((kind, api.list_custom_resources::<Value>(kind, namespace).await?))
    };
    let full_object_kinds = iter_required_controller_kinds().filter(|kind| **kind != Kind::ReplicaSet);
    let other_lists = async {
        try_join!(
            try_join_all(full_object_kinds.map(list_controllers)),
            list_replica_sets(api, namespace),
            try_join_all(iter_custom_controller_kinds().map(list_custom_controllers)),
            api.list_objects(&Kind::HorizontalPodAutoscaler, namespace),
            api.list_custom_resources(&Kind::ScaledObject, namespace),
            api.list_custom_resources(&Kind::VerticalPodAutoscaler, namespace),
            api.list_objects(&Kind::LimitRange, namespace),
            api.list_objects(&Kind::ResourceQuota, namespace),
        )
    };
    let (pods, other_lists) = join!(api.list_objects::<Pod>(&Kind::Pod, namespace), other_lists);
    // Check the pod list error first, so that an unreachable server or a missing permission always produces
    // the same message.
    let pods = pods?.into_result()?;
    let (mut controller_lists, replica_sets, custom_lists, hpas, scaled_objects, vpas, limit_ranges, quotas) =
        other_lists?;
    if pods
        .iter()
        .filter_map(|pod| pod.metadata.get_controller_reference())
        .any(|owner| owner.kind == Kind::ReplicationController)
    {
        controller_lists.push(list_controllers(&Kind::ReplicationController).await?);
    }

    controller_lists.push((&Kind::ReplicaSet, replica_sets));
    for (kind, outcome) in custom_lists {
        let custom_resources = unwrap_or_mark_unavailable(outcome, kind, unavailable_kinds);
        controller_lists
            .push((kind, custom_resources.iter().map(Controller::from_custom_resource).collect()));
    }
    objects.controllers.extend(
        controller_lists
            .into_iter()
            .flat_map(|(kind, list)| list.into_iter().map(move |object| (kind.clone(), object))),
    );
    objects.pods.extend(pods);
    objects.hpas.extend(unwrap_or_mark_unavailable(hpas, &Kind::HorizontalPodAutoscaler, unavailable_kinds));
    let scaled_objects = unwrap_or_mark_unavailable(scaled_objects, &Kind::ScaledObject, unavailable_kinds);
    objects.paused_triggers.extend(scaled_objects.iter().flat_map(find_paused_triggers));
    objects.vpas.extend(unwrap_or_mark_unavailable(vpas, &Kind::VerticalPodAutoscaler, unavailable_kinds));
    objects.limit_ranges.extend(unwrap_or_mark_unavailable(
        limit_ranges,
        &Kind::LimitRange,
        unavailable_kinds,
    ));
    objects.quotas.extend(unwrap_or_mark_unavailable(quotas, &Kind::ResourceQuota, unavailable_kinds));
    Ok(())
}

fn unwrap_or_mark_unavailable<T>(
    outcome: ApiOutcome<Vec<T>>,
    kind: &Kind,
    unavailable_kinds: &mut BTreeSet<InventoryKind>,
) -> Vec<T> {
    outcome.into_result().unwrap_or_else(|_| {
        unavailable_kinds.extend(find_inventory_kind(kind));
        Vec::new()
    })
}

/// Lists only the metadata of owned ReplicaSets: most are old Deployment revisions with unused templates.
async fn list_replica_sets(api: &Api, namespace: Option<&str>) -> Result<Vec<Controller>> {
    let metadata_only: Vec<Controller> =
        api.list_metadata(&Kind::ReplicaSet, namespace).await?.into_result()?;
    let (unowned_replica_sets, mut replica_sets): (Vec<_>, Vec<_>) = metadata_only
        .into_iter()
        .partition(|replica_set| replica_set.metadata.get_controller_reference().is_none());
    for namespace in unowned_replica_sets
        .iter()
        .map(|replica_set| &replica_set.metadata.namespace)
        .collect::<BTreeSet<_>>()
    {
        let full_objects: Vec<Controller> =
            api.list_objects(&Kind::ReplicaSet, Some(namespace)).await?.into_result()?;
        replica_sets.extend(
            full_objects
                .into_iter()
                .filter(|replica_set| replica_set.metadata.get_controller_reference().is_none()),
        );
    }
    Ok(replica_sets)
}

async fn fetch_config_maps(api: &Api, inventory: &Inventory, selection: &Selection) -> Result<ConfigMaps> {
    let selected_workloads =
        inventory.workloads.iter().filter(|workload| selection.includes_workload(workload));
    let references: BTreeSet<_> = selected_workloads
        .flat_map(|workload| {
            inventory.get_config_map_names(&workload.id).map(|name| (workload.id.namespace.as_str(), name))
        })
        .collect();
    let fetch_config_map = |(namespace, name): (&str, &str)| {
        let key = (namespace.to_owned(), name.to_owned());
        async move {
            let entries = match api.get_object::<ConfigMap>(&Kind::ConfigMap, Some(&key.0), &key.1).await? {
                ApiOutcome::Found(config_map) => Some(config_map.data.unwrap_or_default()),
                ApiOutcome::NotFound(_) => Some(Default::default()),
                ApiOutcome::Forbidden(_) => None,
            };
            Ok((key, entries))
        }
    };
    stream::iter(references).map(fetch_config_map).buffer_unordered(MAX_CONCURRENT_GETS).try_collect().await
}
