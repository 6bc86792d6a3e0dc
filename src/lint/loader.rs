//! Converts a YAML object to a `LintObject`, and runs the rules that need its YAML.

use serde::Deserialize;

use super::object::{LintObject, ObjectDetails, VpaDetails, WorkloadDetails};
use super::raw_object::{RawObject, is_placeholder};
use super::rule::{Check, Severity};
use super::rules;
use super::violation::Violation;
use crate::k8s::kind::Kind;
use crate::k8s::parse::autoscalers::parse_autoscaler;
use crate::k8s::parse::constraints::{LimitRangeObject, NodeObject, QuotaObject};
use crate::k8s::parse::objects::{ContainerSpec, PodSpec};
use crate::k8s::parse::resources::ResourceRequirements;
use crate::k8s::parse::vpa::VpaObject;
use crate::k8s::rules::pod;
use crate::k8s::workload::{ANNOTATION_PREFIX, ObjectId};
use crate::manifests::loader::ObjectOrigin;
use crate::manifests::object::{find_pod_path, get_object_id};
use crate::patch::DECLARED_KINDS;
use crate::yaml::{YamlValue, join_path};

/// The annotation key, after `ANNOTATION_PREFIX`, whose value lists the rules to ignore.
pub const IGNORE_KEY: &str = "ignore";
/// Longer ConfigMap values are assumed to be files, not environment variables with heap flags.
const MAX_ENV_VALUE_BYTES: usize = 2000;

/// `namespace` is the default for an object that has none. `retain_data` keeps the YAML that sizing needs.
pub fn load_object(
    data: &YamlValue,
    namespace: Option<&str>,
    origin: &ObjectOrigin,
    retain_data: bool,
) -> LintObject {
    let (raw_object, mut id) = (RawObject::new(data), get_object_id(data));
    if id.namespace.is_empty() {
        id.namespace = namespace.unwrap_or_default().to_owned();
    }
    let mut violations = Vec::new();
    for rule in rules::ALL {
        if let Check::RawObject(check) = rule.check {
            violations.extend(check(&raw_object).into_iter().map(|violation| (*rule, violation)));
        }
    }
    let has_errors = violations.iter().any(|(rule, _)| rule.severity == Severity::Error);
    let details = parse_object_details(&raw_object, &id, has_errors).unwrap_or_else(|violation| {
        let has_placeholder =
            data.get_by_path(&violation.path).and_then(YamlValue::as_text).is_some_and(is_placeholder);
        if raw_object.is_built_in && !has_placeholder {
            violations.push((&rules::wrong_type::RULE, violation));
        }
        ObjectDetails::Workload(Box::default())
    });
    let annotated_values = [
        Some(data),
        find_pod_path(data).filter(|pod| !pod.is_empty()).and_then(|pod| data.get_by_path(&pod)),
    ];
    let iter_annotations = || {
        annotated_values
            .into_iter()
            .flatten()
            .filter_map(|value| value.get("metadata.annotations"))
            .flat_map(YamlValue::iter_entries)
    };
    let ignored_rules = iter_annotations().filter_map(|(key, value)| {
        let suffix = key.strip_prefix(ANNOTATION_PREFIX)?.strip_prefix(IGNORE_KEY)?;
        let container = if suffix.is_empty() { None } else { Some(suffix.strip_prefix('.')?) };
        Some(
            value
                .as_text()?
                .split([',', ' '])
                .map(move |rule| (rule.trim().to_owned(), container.map(str::to_owned))),
        )
    });
    LintObject {
        ignored_rules: ignored_rules.flatten().collect(),
        is_helm_test: iter_annotations().any(|(key, value)| {
            key == "helm.sh/hook" && value.as_text().is_some_and(|hook| hook.starts_with("test"))
        }),
        data: (retain_data
            && (matches!(details, ObjectDetails::Workload(_) | ObjectDetails::Hpa(_))
                || DECLARED_KINDS.contains(&raw_object.kind)))
        .then(|| Box::new(data.clone())),
        id,
        origin: origin.clone(),
        details,
        violations: violations.into_iter().map(|(rule, violation)| (rule.name, violation)).collect(),
    }
}

/// Skips a constraint if `has_errors` is true, because the API server would reject it. Returns an error if a
/// workload's pod spec cannot be parsed.
fn parse_object_details(
    raw_object: &RawObject,
    id: &ObjectId,
    has_errors: bool,
) -> Result<ObjectDetails, Violation> {
    let data = raw_object.data;
    let details = match raw_object.kind {
        _ if raw_object.pod_spec_path.is_some() || raw_object.kind.is_controller() => {
            Some(ObjectDetails::Workload(Box::new(parse_workload(raw_object)?)))
        }
        Kind::LimitRange | Kind::ResourceQuota if data.get("spec").is_some_and(contains_placeholder) => {
            Some(ObjectDetails::UnresolvedConstraint)
        }
        Kind::LimitRange if raw_object.is_built_in && !has_errors => {
            LimitRangeObject::from_manifest(data, id)
                .map(|object| ObjectDetails::LimitRange(object.to_limit_ranges().collect()))
        }
        Kind::ResourceQuota if raw_object.is_built_in && !has_errors => QuotaObject::from_manifest(data, id)
            .map(|object| ObjectDetails::Quota(Box::new(object.to_quota()))),
        // A node's allocatable resources are in its status.
        Kind::Node if raw_object.is_built_in => {
            NodeObject::deserialize(data).ok().map(|object| ObjectDetails::Node(Box::new(object.to_node())))
        }
        Kind::ConfigMap => {
            let entries = data.get("data").into_iter().flat_map(YamlValue::iter_entries);
            let variables = entries.filter_map(|(key, value)| {
                Some((
                    key.to_owned(),
                    value.as_text().filter(|text| text.len() <= MAX_ENV_VALUE_BYTES)?.to_owned(),
                ))
            });
            Some(ObjectDetails::ConfigMap(variables.collect()))
        }
        Kind::VerticalPodAutoscaler => VpaObject::from_manifest(data, id).map(|object| {
            ObjectDetails::Vpa(Box::new(VpaDetails {
                target: object.get_target_id(),
                vpa: object.to_vpa(),
                min_replicas: object.get_min_replicas(),
            }))
        }),
        _ => parse_autoscaler(data, id).map(|autoscaler| ObjectDetails::Hpa(Box::new(autoscaler))),
    };
    Ok(details.unwrap_or(ObjectDetails::Other))
}

fn contains_placeholder(value: &YamlValue) -> bool {
    value.as_text().is_some_and(is_placeholder)
        || value
            .iter_children()
            .any(|(key, child)| is_placeholder(&key.to_string()) || contains_placeholder(child))
}

fn get_u32(data: &YamlValue, keys: &str) -> Option<u32> {
    data.get_text(keys)?.parse().ok()
}

fn parse_workload(raw_object: &RawObject) -> Result<WorkloadDetails, Violation> {
    let (data, pod_spec_path) = (raw_object.data, raw_object.pod_spec_path.clone().unwrap_or_default());
    let spec = raw_object
        .pod_spec_path
        .as_ref()
        .and_then(|pod| data.get_by_path(pod))
        .map(|spec| rules::wrong_type::parse_pod_spec(spec, &pod_spec_path));
    let spec: PodSpec = spec.transpose()?.unwrap_or_default();
    if spec.containers.is_empty() && data.get("spec.selector").and(data.get("spec.template.spec")).is_some() {
        return Err(Violation::new(
            join_path(&[], &["spec", "template", "spec"]),
            "the pod has no list of `containers`",
        ));
    }
    let (mut template, template_error) = spec.build_template(None);
    pod::fill_pod_level_requests(&mut template);
    let lacks_images = template.containers.iter().any(|container| container.image.is_empty());
    let is_patch = template.containers.is_empty() || lacks_images && data.get("spec.selector").is_none();
    let is_batch = spec.runs_to_completion();
    let launch_specs =
        spec.init_containers.into_iter().chain(spec.containers).enumerate().filter(|(_, container)| {
            !(container.command.is_empty()
                && container.args.is_empty()
                && container.env.is_empty()
                && container.env_from.is_empty())
        });
    Ok(WorkloadDetails {
        pod_spec_path,
        template,
        launch_specs: launch_specs
            .map(|(index, container)| {
                (index, ContainerSpec { resources: ResourceRequirements::default(), ..container })
            })
            .collect(),
        is_complete: template_error.is_none()
            && !is_patch
            && !raw_object.iter_resource_entries().any(|value| is_placeholder(value.as_text())),
        is_batch,
        replicas: get_u32(data, "spec.replicas"),
        has_parallel_pod_management: data.get_text("spec.podManagementPolicy") == Some("Parallel"),
        lacks_volume_retention_policy: !data.get_items("spec.volumeClaimTemplates").is_empty()
            && data.get_text("spec.persistentVolumeClaimRetentionPolicy.whenScaled").is_none(),
    })
}
