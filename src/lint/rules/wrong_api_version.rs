use crate::k8s::kind::Kind;
use crate::lint::raw_object::{RawObject, get_api_group, is_placeholder};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "wrong-api-version",
    severity: Severity::Error,
    reason: "The API server has no such kind in that group or version, so the object is rejected, or the \
             autoscaler never finds its target.",
    fix: "Use the version that the message names.",
    check: Check::RawObject(find_violations),
};

/// The served API versions of each kind, with the preferred version first.
const SERVED_VERSIONS: [(&[Kind], &[&str]); 4] = [
    (&[Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::ReplicaSet], &["apps/v1"]),
    (&[Kind::Job, Kind::CronJob], &["batch/v1"]),
    (&[Kind::Pod, Kind::ReplicationController, Kind::LimitRange, Kind::ResourceQuota], &["v1"]),
    (&[Kind::HorizontalPodAutoscaler], &["autoscaling/v2", "autoscaling/v1"]),
];

fn get_served_versions(kind: &Kind, version: &str) -> Option<&'static [&'static str]> {
    let is_custom = get_api_group(version).contains('.') && !get_api_group(version).ends_with(".k8s.io")
        || is_placeholder(version);
    SERVED_VERSIONS
        .into_iter()
        .find(|(kinds, _)| !is_custom && kinds.contains(kind))
        .map(|(_, versions)| versions)
}

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    check_object_version(raw_object).into_iter().chain(check_target_version(raw_object)).collect()
}

fn check_object_version(RawObject { data, kind, .. }: &RawObject) -> Option<Violation> {
    let version = data.get_text("apiVersion").unwrap_or_default();
    let expected_version =
        get_served_versions(kind, version).filter(|versions| !versions.contains(&version))?[0];
    // No fix is offered for old versions that had different fields or defaults.
    let is_schema_compatible = match expected_version {
        "autoscaling/v2" => version == "autoscaling/v2beta2",
        "apps/v1" => !matches!(version, "" | "extensions/v1beta1" | "apps/v1beta1"),
        _ => !version.is_empty(),
    };
    Some(
        Violation::new(join_path(&[], &["apiVersion"]), format_message(kind, version, expected_version))
            .with_fix(is_schema_compatible.then_some(expected_version)),
    )
}

/// Checks only the API group of an autoscaler's target. KEDA and the VPA allow `apiVersion` to be omitted.
fn check_target_version(RawObject { data, kind, .. }: &RawObject) -> Option<Violation> {
    let key = match kind {
        Kind::HorizontalPodAutoscaler | Kind::ScaledObject => "scaleTargetRef",
        Kind::VerticalPodAutoscaler => "targetRef",
        _ => return None,
    };
    let target = data.get("spec")?.get(key)?;
    let version = target.get_text("apiVersion").or((*kind == Kind::HorizontalPodAutoscaler).then_some(""))?;
    let kind = &Kind::from(target.get_text("kind")?);
    let expected_version = Some(get_served_versions(kind, version)?[0])
        .filter(|expected_version| get_api_group(expected_version) != get_api_group(version))?;
    Some(
        Violation::new(
            join_path(&[], &["spec", key, "apiVersion"]),
            format_message(kind, version, expected_version),
        )
        .with_fix(Some(expected_version)),
    )
}

fn format_message(kind: &Kind, version: &str, expected_version: &str) -> String {
    match version {
        "" => format!("the apiVersion is missing: a {kind} is in {expected_version}"),
        _ => format!("a {kind} is in {expected_version}, not in {version}"),
    }
}
