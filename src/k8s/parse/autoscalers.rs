//! Converts HPAs and KEDA ScaledObjects to model types.

use serde::Deserialize;
use serde_json::Value;

use super::api_object::ApiObject;
use super::objects::{KEDA_ANNOTATION_PREFIX, deserialize_or_default};
use crate::k8s::autoscaler::{Autoscaler, DEFAULT_TOLERANCE, Hpa, HpaMetric, HpaTarget, PausedTrigger};
use crate::k8s::kind::Kind;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::k8s::workload::ObjectId;
use crate::yaml::{Path, Segment, YamlValue, join_path};

/// The CPU target that the API server gives an HPA with no metrics.
const DEFAULT_CPU_PERCENT: u32 = 80;
/// KEDA's default for `maxReplicaCount`. An HPA requires `maxReplicas`.
const DEFAULT_MAX_REPLICAS: u32 = 100;

/// The deserialized fields of an HPA of any API version, or of a ScaledObject.
pub type AutoscalerObject = ApiObject<AutoscalerSpec, AutoscalerStatus>;

/// The union of the `spec` fields of HPAs and ScaledObjects. In a manifest a scalar can be a placeholder or a
/// quoted number, so scalars are converted afterwards.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AutoscalerSpec {
    scale_target_ref: ScaleTargetReference,
    #[serde(alias = "minReplicaCount")]
    min_replicas: Value,
    #[serde(alias = "maxReplicaCount")]
    max_replicas: Value,
    #[serde(rename = "targetCPUUtilizationPercentage")]
    target_cpu_percent: Value,
    #[serde(deserialize_with = "deserialize_or_default")]
    metrics: Vec<Value>,
    #[serde(deserialize_with = "deserialize_or_default")]
    triggers: Vec<Value>,
    behavior: Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ScaleTargetReference {
    kind: Option<Kind>,
    name: Value,
}

/// The `status` of an HPA.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AutoscalerStatus {
    current_replicas: Option<u32>,
}

/// Returns `None` unless `manifest` is an HPA or a ScaledObject that names its target.
pub fn parse_autoscaler(manifest: &YamlValue, id: &ObjectId) -> Option<Autoscaler> {
    if !matches!(id.kind, Kind::HorizontalPodAutoscaler | Kind::ScaledObject) {
        return None;
    }
    let autoscaler = AutoscalerObject::from_manifest(manifest, id)?.to_autoscaler(&id.kind);
    (!autoscaler.target.name.is_empty()).then_some(autoscaler)
}

impl AutoscalerObject {
    pub fn get_target_id(&self) -> ObjectId {
        let ScaleTargetReference { kind, name } = &self.spec.scale_target_ref;
        let kind = kind.clone().unwrap_or(Kind::Deployment);
        ObjectId::new(&self.metadata.namespace, kind, &format_scalar(name).unwrap_or_default())
    }

    pub fn to_hpa(&self) -> Hpa {
        self.to_autoscaler(&Kind::HorizontalPodAutoscaler).hpa
    }

    /// `kind` is a parameter because the items of a list response omit it.
    fn to_autoscaler(&self, kind: &Kind) -> Autoscaler {
        let (spec, is_keda) = (&self.spec, *kind == Kind::ScaledObject);
        let parsed_metrics: Vec<_> = if is_keda {
            spec.triggers.iter().zip(0..).map(parse_trigger).collect()
        } else if spec.metrics.is_empty() {
            vec![parse_v1_metric(&spec.target_cpu_percent)]
        } else {
            spec.metrics.iter().zip(0..).map(parse_v2_metric).collect()
        };
        let has_other_metrics = parsed_metrics.iter().any(Option::is_none);
        let (metrics, target_paths) = parsed_metrics.into_iter().flatten().unzip();
        let parse_tolerance = |direction: &str| {
            let text = format_scalar(&spec.behavior[direction]["tolerance"]);
            let quantity = text.and_then(|text| text.parse::<Quantity>().ok());
            quantity.map_or(DEFAULT_TOLERANCE, |quantity| quantity.thousandths as f64 / 1000.0)
        };
        let owner = self.metadata.owner_references.iter().find(|owner| owner.kind == Kind::ScaledObject);
        let hpa = Hpa {
            name: self.metadata.name.clone(),
            scaled_object: if is_keda { Some(&self.metadata.name) } else { owner.map(|owner| &owner.name) }
                .cloned(),
            // KEDA scales to zero itself, and gives its HPA a minimum of 1.
            min_replicas: parse_count(&spec.min_replicas).unwrap_or(1).max(is_keda.into()),
            max_replicas: parse_count(&spec.max_replicas).unwrap_or(DEFAULT_MAX_REPLICAS),
            current_replicas: self.status.current_replicas,
            metrics,
            has_other_metrics,
            tolerance_down: parse_tolerance("scaleDown"),
            tolerance_up: parse_tolerance("scaleUp"),
        };
        Autoscaler { is_keda, target: self.get_target_id(), hpa, target_paths }
    }
}

/// Returns the Utilization triggers of a paused ScaledObject, each with the workload that it scales.
pub fn find_paused_triggers(scaled_object: &AutoscalerObject) -> Vec<(ObjectId, PausedTrigger)> {
    let get_annotation =
        |name: &str| scaled_object.metadata.annotations.get(&[KEDA_ANNOTATION_PREFIX, name].concat());
    // KEDA takes any value of `paused` that is not a false boolean as true.
    let is_paused = get_annotation("paused-replicas").is_some()
        || get_annotation("paused")
            .is_some_and(|value| !["false", "f", "0"].contains(&&*value.to_lowercase()));
    if !is_paused {
        return Vec::new();
    }
    let Autoscaler { target, hpa, .. } = scaled_object.to_autoscaler(&Kind::ScaledObject);
    let metrics = hpa.metrics.into_iter().filter(|metric| matches!(metric.target, HpaTarget::Utilization(_)));
    metrics
        .map(|metric| (target.clone(), PausedTrigger { scaled_object: hpa.name.clone(), metric }))
        .collect()
}

/// A CPU or memory metric, and the path of its target value. The default metric has no path.
type LocatedMetric = (HpaMetric, Option<Path>);

fn parse_v1_metric(target_percent: &Value) -> Option<LocatedMetric> {
    let (percent, path) = if target_percent.is_null() {
        (DEFAULT_CPU_PERCENT, None)
    } else {
        (parse_count(target_percent)?, Some(join_path(&[], &["spec", "targetCPUUtilizationPercentage"])))
    };
    let target = HpaTarget::Utilization(percent);
    Some((HpaMetric { resource: Resource::Cpu, container: None, target, index: 0 }, path))
}

fn parse_v2_metric((metric, index): (&Value, u16)) -> Option<LocatedMetric> {
    let source_key = ["resource", "containerResource"].into_iter().find(|key| metric[key].is_object())?;
    let source = &metric[source_key];
    let resource = Resource::from_key(source["name"].as_str()?)?;
    // The HPA controller ignores `target.type`, and prefers `averageValue`.
    let is_utilization = source["target"]["averageValue"].is_null();
    let value_key = if is_utilization { "averageUtilization" } else { "averageValue" };
    let target = parse_target(resource, &source["target"][value_key], is_utilization)?;
    let path = build_item_path("metrics", index, &[source_key, "target", value_key]);
    Some((HpaMetric { resource, container: format_scalar(&source["container"]), target, index }, Some(path)))
}

fn parse_trigger((trigger, index): (&Value, u16)) -> Option<LocatedMetric> {
    let (resource, parameters) = (Resource::from_key(trigger["type"].as_str()?)?, &trigger["metadata"]);
    let is_utilization =
        trigger["metricType"].as_str().or(parameters["type"].as_str()) != Some("AverageValue");
    let target = parse_target(resource, &parameters["value"], is_utilization)?;
    let metric =
        HpaMetric { resource, container: format_scalar(&parameters["containerName"]), target, index };
    Some((metric, Some(build_item_path("triggers", index, &["metadata", "value"]))))
}

fn parse_target(resource: Resource, value: &Value, is_utilization: bool) -> Option<HpaTarget> {
    if is_utilization {
        parse_count(value).map(HpaTarget::Utilization)
    } else {
        resource.parse(&format_scalar(value)?).ok().map(HpaTarget::AverageValue)
    }
}

fn build_item_path(list_key: &str, index: u16, keys: &[&str]) -> Path {
    join_path(&["spec".into(), list_key.into(), Segment::Index(index.into())], keys)
}

fn parse_count(value: &Value) -> Option<u32> {
    format_scalar(value)?.parse().ok()
}

fn format_scalar(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}
