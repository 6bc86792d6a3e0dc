//! Checks which of the required RBAC permissions the user has.

use futures_util::future::try_join_all;

use super::api::{Api, ApiOutcome, get_kind_definition};
use super::error::Result;
use super::inventory::{find_inventory_kind, iter_custom_controller_kinds, iter_required_controller_kinds};
use crate::k8s::kind::Kind;

/// An RBAC permission that the user does not have, and the effect of its absence.
pub struct MissingPermission {
    /// The rule that grants the permission, in Role syntax.
    pub rbac_rule: String,
    pub effect: String,
    pub is_fatal: bool,
}

impl MissingPermission {
    fn new(kind: &Kind, verb: &str, effect: &str, is_fatal: bool) -> Result<Self> {
        let definition = get_kind_definition(kind)?;
        let (group, plural) = (definition.get_group(), definition.plural);
        let rbac_rule = format!(r#"{{apiGroups: ["{group}"], resources: [{plural}], verbs: [{verb}]}}"#);
        Ok(Self { rbac_rule, effect: effect.to_owned(), is_fatal })
    }
}

/// If `needs_discovery` is true, also checks the permission that Prometheus discovery requires.
pub async fn find_missing_permissions(
    api: &Api,
    namespace: Option<&str>,
    needs_discovery: bool,
) -> Result<Vec<MissingPermission>> {
    let required_kinds = [&Kind::Pod].into_iter().chain(iter_required_controller_kinds());
    let optional_kinds = [
        &Kind::HorizontalPodAutoscaler,
        &Kind::VerticalPodAutoscaler,
        &Kind::LimitRange,
        &Kind::ResourceQuota,
    ]
    .into_iter()
    .chain(iter_custom_controller_kinds())
    .chain([&Kind::ScaledObject, &Kind::Node]);
    let checks = required_kinds
        .map(|kind| (kind, true))
        .chain(optional_kinds.map(|kind| (kind, false)))
        .map(|(kind, is_required)| check_list_permission(api, kind, namespace, is_required));
    let mut missing_permissions: Vec<_> = try_join_all(checks).await?.into_iter().flatten().collect();
    // Authorization precedes the lookup, so the ConfigMap does not need to exist.
    if let ApiOutcome::Forbidden(_) = api
        .get_object::<serde::de::IgnoredAny>(&Kind::ConfigMap, namespace.or(Some("default")), "any")
        .await?
    {
        let effect =
            "cannot get configmaps: a container with variables from a ConfigMap keeps its memory limit";
        missing_permissions.push(MissingPermission::new(&Kind::ConfigMap, "get", effect, false)?);
    }
    if needs_discovery && !api.can_list(&Kind::Service, None).await? {
        let effect =
            "cannot list services in all namespaces: Prometheus discovery is limited to readable namespaces";
        missing_permissions.push(MissingPermission::new(&Kind::Service, "list", effect, false)?);
    }
    Ok(missing_permissions)
}

async fn check_list_permission(
    api: &Api,
    kind: &Kind,
    namespace: Option<&str>,
    is_required: bool,
) -> Result<Option<MissingPermission>> {
    if api.can_list(kind, if *kind == Kind::Node { None } else { namespace }).await? {
        return Ok(None);
    }
    let plural = get_kind_definition(kind)?.plural;
    let effect = match find_inventory_kind(kind) {
        Some(inventory_kind) => inventory_kind.describe_unavailability().to_owned(),
        None if is_required => format!("cannot list {plural}: no report can be produced"),
        None => format!("cannot list {plural}: each {kind} is inferred from its pods"),
    };
    MissingPermission::new(kind, "list", &effect, is_required).map(Some)
}
