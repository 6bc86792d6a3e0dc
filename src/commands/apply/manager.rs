//! Detects the tool or operator that manages an object and would revert a change to it.

use crate::yaml::YamlValue;

/// The label or annotation key, its required value if any, and the tool that sets it. Tools that can drive
/// Helm precede Helm.
const MANAGER_MARKERS: [(&str, Option<&str>, &str); 15] = [
    ("argocd.argoproj.io/tracking-id", None, "Argo CD"),
    ("argocd.argoproj.io/instance", None, "Argo CD"),
    ("kustomize.toolkit.fluxcd.io/name", None, "Flux"),
    ("helm.toolkit.fluxcd.io/name", None, "Flux"),
    ("configmanagement.gke.io/managed", Some("enabled"), "Config Sync"),
    ("configsync.gke.io/manager", None, "Config Sync"),
    ("app.kubernetes.io/managed-by", Some("configmanagement.gke.io"), "Config Sync"),
    ("olm.owner", None, "OLM"),
    ("olm.managed", Some("true"), "OLM"),
    ("addonmanager.kubernetes.io/mode", Some("Reconcile"), "the addon manager"),
    ("kubernetes.azure.com/managedby", Some("aks"), "AKS"),
    ("app.kubernetes.io/managed-by", Some("EKS"), "EKS"),
    ("eks.amazonaws.com/component", None, "EKS"),
    ("meta.helm.sh/release-name", None, "Helm"),
    ("app.kubernetes.io/managed-by", Some("Helm"), "Helm"),
];

/// Returns the name of the controller or tool that manages `object`, if any.
pub fn detect_manager(object: &YamlValue) -> Option<String> {
    let iter_metadata_entries = || {
        ["metadata.labels", "metadata.annotations"]
            .into_iter()
            .filter_map(|path| object.get(path))
            .flat_map(YamlValue::iter_entries)
    };
    let has_marker = |(marker_key, expected, _): &(&str, Option<&str>, &str)| {
        iter_metadata_entries().any(|(key, value)| {
            key == *marker_key && expected.is_none_or(|expected| value.as_text() == Some(expected))
        })
    };
    // Check field managers too: Argo CD's default tracking label is not specific to it, and some EKS add-ons
    // have no marker.
    let mut managers =
        object.get_items("metadata.managedFields").iter().filter_map(|entry| entry.get_text("manager"));
    let tool_from_field_manager = managers.find_map(|name| {
        name.starts_with("argocd").then_some("Argo CD").or((name == "eks").then_some("EKS"))
    });
    let iter_owners = || object.get_items("metadata.ownerReferences").iter();
    let tool_from_owner =
        iter_owners().any(|owner| owner.get_text("kind") == Some("ClusterServiceVersion")).then_some("OLM");
    let controller = iter_owners().find(|owner| owner.get_text("controller") == Some("true"));
    let operator =
        controller.and_then(|owner| Some(format!("{} {}", owner.get_text("kind")?, owner.get_text("name")?)));
    operator.or(tool_from_field_manager
        .or(tool_from_owner)
        .or(MANAGER_MARKERS.into_iter().find(has_marker).map(|(.., tool)| tool))
        .map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn detect_manager_recognises_tools_by_metadata() {
        for (metadata, expected) in [
            (json!({"labels": {"olm.owner": "etcd.v1"}}), Some("OLM")),
            (
                json!({"ownerReferences": [{"kind": "ClusterServiceVersion", "controller": false}]}),
                Some("OLM"),
            ),
            (json!({"labels": {"addonmanager.kubernetes.io/mode": "Reconcile"}}), Some("the addon manager")),
            (json!({"labels": {"addonmanager.kubernetes.io/mode": "EnsureExists"}}), None),
            (json!({"managedFields": [{"manager": "eks", "operation": "Apply"}]}), Some("EKS")),
            (json!({"annotations": {"configmanagement.gke.io/managed": "enabled"}}), Some("Config Sync")),
            (json!({"annotations": {"configmanagement.gke.io/managed": "disabled"}}), None),
        ] {
            assert_eq!(
                detect_manager(&YamlValue::from(&json!({"metadata": metadata}))).as_deref(),
                expected,
                "{metadata}"
            );
        }
    }
}
