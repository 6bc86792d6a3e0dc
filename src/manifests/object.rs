//! Finds objects in a document, and containers in an object.

use serde::Deserialize;

use super::types::ManifestObject;
use crate::k8s::autoscaler::Autoscaler;
use crate::k8s::kind::Kind;
use crate::k8s::parse::autoscalers::parse_autoscaler;
use crate::k8s::parse::objects::PodSpec;
use crate::k8s::resource::{Field, Resource};
use crate::k8s::workload::ObjectId;
use crate::yaml::{Path, Segment, YamlValue, join_path};

/// Paths of the pod template in a CronJob and in most controllers, and the root path for a Pod.
const POD_PATHS: [&[&str]; 3] = [&["spec", "jobTemplate", "spec", "template"], &["spec", "template"], &[]];

/// Bounds the cost of lint rules that compare an object's containers, variables and metrics pairwise.
const MAX_SPEC_NODE_COUNT: usize = 20_000;
const CONSTRAINING_KINDS: [Kind; 5] = [
    Kind::HorizontalPodAutoscaler,
    Kind::ScaledObject,
    Kind::VerticalPodAutoscaler,
    Kind::LimitRange,
    Kind::ResourceQuota,
];

/// Returns an error message if the object is of an analysed kind and its `spec` exceeds
/// `MAX_SPEC_NODE_COUNT`.
pub fn describe_oversized_spec(data: &YamlValue) -> Option<String> {
    let is_analysed =
        find_pod_path(data).is_some() || CONSTRAINING_KINDS.contains(&data.get_text("kind")?.into());
    (is_analysed && data.get("spec")?.count_nodes() > MAX_SPEC_NODE_COUNT).then(|| {
        format!(
            "the spec of {} has more keys and values than the limit of {MAX_SPEC_NODE_COUNT}",
            get_object_id(data)
        )
    })
}

/// Returns the document itself, or the items of a `List`, each with its path.
pub fn find_objects(document: &YamlValue) -> Vec<(Path, &YamlValue)> {
    let mut objects = Vec::new();
    document.walk_tree(&mut Path::new(), &mut |object_path, data| match data.get_text("kind") {
        Some(kind) if kind.ends_with("List") && data.get("items").is_some() => true,
        Some(_) => {
            objects.extend(
                (get_object_name(data).is_some() || find_pod_path(data).is_some())
                    .then(|| (object_path.clone(), data)),
            );
            false
        }
        None => object_path.last() == Some(&"items".into()),
    });
    objects
}

/// The namespace is empty if `metadata.namespace` is unset.
pub fn get_object_id(data: &YamlValue) -> ObjectId {
    let get_text = |keys| data.get_text(keys).unwrap_or_default();
    ObjectId::new(get_text("metadata.namespace"), get_text("kind"), get_object_name(data).unwrap_or_default())
}

fn get_object_name(data: &YamlValue) -> Option<&str> {
    data.get_text("metadata.name").or_else(|| data.get_text("metadata.generateName"))
}

impl ManifestObject {
    pub fn get_id(&self) -> ObjectId {
        let mut id = get_object_id(&self.data);
        if id.namespace.is_empty() {
            id.namespace = self.namespace.clone().unwrap_or_default();
        }
        id
    }
}

pub fn find_pod_path(data: &YamlValue) -> Option<Path> {
    let has_containers = |pod: &Path| {
        data.get_by_path(pod).is_some_and(|pod| {
            ["spec.containers", "spec.initContainers"].iter().any(|list| !pod.get_items(list).is_empty())
        })
    };
    // Some custom resources have a `spec.containers` that is not part of a pod spec.
    let is_pod = data.get_text("kind") == Some("Pod");
    POD_PATHS
        .into_iter()
        .filter(|keys| keys.is_empty() == is_pod)
        .map(|keys| join_path(&[], keys))
        .find(has_containers)
}

/// Returns the name and path of each container, init containers first.
pub fn list_containers(data: &YamlValue) -> Vec<(&str, Path)> {
    let lists = find_pod_path(data)
        .into_iter()
        .flat_map(|pod| ["initContainers", "containers"].map(|key| join_path(&pod, &["spec", key])));
    let list_entries = |list_path: Path| {
        let items = data.get_by_path(&list_path).map_or(&[][..], YamlValue::as_items).iter().enumerate();
        items.filter_map(move |(index, item)| {
            Some((item.get_text("name")?, [&list_path[..], &[Segment::Index(index)]].concat()))
        })
    };
    lists.flat_map(list_entries).collect()
}

/// Returns the path of a request or limit, relative to a `resources` map.
pub fn get_field_keys(resource: Resource, field: Field) -> [&'static str; 2] {
    [if field == Field::Request { "requests" } else { "limits" }, resource.as_key()]
}

pub fn build_field_path(container: &[Segment], resource: Resource, field: Field) -> Path {
    join_path(&join_path(container, &["resources"]), &get_field_keys(resource, field))
}

/// Returns the path of every request and limit of every container, whether set or not.
pub fn list_resource_fields(data: &YamlValue) -> Vec<(Path, Resource, Field)> {
    let list_container_fields = |(_, container): (&str, Path)| {
        Field::ALL_WITH_RESOURCES
            .map(|(resource, field)| (build_field_path(&container, resource, field), resource, field))
    };
    list_containers(data).into_iter().flat_map(list_container_fields).collect()
}

/// Returns `None` unless `data` is an HPA or a ScaledObject that names its target.
pub fn find_autoscaler(data: &YamlValue) -> Option<Autoscaler> {
    parse_autoscaler(data, &get_object_id(data))
}

/// Returns the percentage and the path of each Utilization target, if `data` is an autoscaler.
pub fn list_utilization_targets(data: &YamlValue) -> Vec<(u32, Path)> {
    let autoscaler = find_autoscaler(data);
    let targets = autoscaler.iter().flat_map(Autoscaler::iter_utilization_targets);
    targets.map(|(_, percent, path)| (percent, path.clone())).collect()
}

/// Deserializes the pod spec into the type that is also used for API server responses.
pub fn parse_pod_spec(data: &YamlValue) -> Option<PodSpec> {
    PodSpec::deserialize(data.get_by_path(&find_pod_path(data)?)?.get("spec")?).ok()
}

/// Returns the paths of an object's requests, limits and HPA targets.
pub fn list_sizing_paths(data: &YamlValue) -> Vec<Path> {
    let resource_paths = list_resource_fields(data).into_iter().map(|(path, ..)| path);
    resource_paths.chain(list_utilization_targets(data).into_iter().map(|(_, path)| path)).collect()
}

/// Returns the paths of the object's annotations and of its pod template's, in that order.
pub fn list_annotation_paths(data: &YamlValue) -> Vec<Path> {
    let template_path = find_pod_path(data).filter(|path| !path.is_empty());
    let parent_paths = [Path::new()].into_iter().chain(template_path);
    parent_paths.map(|parent_path| join_path(&parent_path, &["metadata", "annotations"])).collect()
}

/// Removes the content hash that Kustomize appends to the name of a generated ConfigMap or Secret.
pub fn strip_hash_suffix(name: &str) -> &str {
    let is_hash = |suffix: &str| suffix.len() == 10 && suffix.chars().all(|c| "2456789bcdfghkmt".contains(c));
    name.rsplit_once('-').filter(|(_, suffix)| is_hash(suffix)).map_or(name, |(stem, _)| stem)
}

/// Returns the API group of an object, which is empty for the core group.
pub fn get_api_group(data: &YamlValue) -> &str {
    data.get_text("apiVersion").and_then(|version| version.split_once('/')).map_or("", |(group, _)| group)
}
