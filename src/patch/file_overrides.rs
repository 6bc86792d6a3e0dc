//! Overrides a measured workload with the values in its files. Sizing starts from those, so `patch` is
//! idempotent.

use std::collections::{BTreeMap, HashSet};

use super::error::{PlanError, Result};
use crate::k8s::autoscaler::{Autoscaler, Hpa};
use crate::k8s::error::ParseError;
use crate::k8s::inventory::Constraints;
use crate::k8s::parse::runtime::RuntimeReader;
use crate::k8s::resource::{Amount, Field, Resources};
use crate::k8s::rules::pod::Pod;
use crate::k8s::rules::quota::applies_to_pod;
use crate::k8s::runtime::{MemorySetting, Runtime};
use crate::k8s::workload::{ANNOTATION_PREFIX, Container, PodTemplate, Workload};
use crate::manifests::ManifestObject;
use crate::manifests::object::{find_pod_path, parse_pod_spec};
use crate::sizing::{OOM_FLOOR_KEY, find_annotated_oom_floor};
use crate::yaml::YamlValue;

/// How a workload's file differs from the deployed workload, apart from its resources.
pub struct FileState {
    /// The containers whose image is not the one that was measured.
    pub undeployed_containers: HashSet<String>,
    /// Each container's values in the cluster's template.
    pub deployed_values: Vec<(String, Resources)>,
    /// The floors that the file records already.
    pub oom_floors: BTreeMap<String, Amount>,
}

/// Returns `None` if the object's release has values outside the input files, and renders other resources
/// than the live ones.
pub fn override_workload<'a>(
    workload: &mut Workload,
    object: &ManifestObject,
    autoscalers: impl Iterator<Item = &'a Autoscaler>,
    constraints: &mut Constraints,
    memory_settings: &[MemorySetting],
) -> Result<Option<FileState>> {
    let build_error = |source| PlanError::InvalidTemplate {
        origin: object.origin.clone(),
        id: Box::new(object.get_id()),
        source,
    };
    let spec = parse_pod_spec(&object.data).ok_or_else(|| build_error(ParseError::WrongFieldType))?;
    let (mut template, parse_error) = spec.build_template(None);
    parse_error.map_or(Ok(()), |source| Err(build_error(source)))?;
    let live = workload.template.clone();
    let find_live_container = |name: &str| live.containers.iter().find(|container| container.name == name);
    let has_other_resources = |container: &Container| {
        find_live_container(&container.name).is_some_and(|live| live.resources != container.resources)
    };
    if object.has_external_values && template.containers.iter().any(has_other_resources) {
        return Ok(None);
    }

    // Only a patch has containers with no image. The fields that it omits keep their live values.
    let is_patch = template.containers.iter().any(|container| container.image.is_empty());
    let (no_config_maps, mut undeployed) = (Default::default(), HashSet::new());
    let reader = RuntimeReader { namespace: "", config_maps: &no_config_maps, memory_settings };
    for (container, (container_spec, _)) in template.containers.iter_mut().zip(spec.iter_containers()) {
        let Some(live) = find_live_container(&container.name) else { continue };
        let is_derived = object
            .edit_scope
            .as_ref()
            .is_some_and(|scope| scope.derived_heap_containers.contains(&container.name));
        container.runtime =
            merge_runtimes(reader.read_runtime(container_spec, &spec.volumes), &live.runtime, is_derived);
        if is_patch {
            container.startup_deadline = container.startup_deadline.or(live.startup_deadline);
        }
        undeployed.extend(
            (!container.image.is_empty() && container.image != live.image).then(|| container.name.clone()),
        );
        if is_patch {
            for (resource, field) in Field::ALL_WITH_RESOURCES {
                container.resources[resource][field] =
                    container.resources[resource][field].or(live.resources[resource][field]);
            }
        }
    }
    let live_only_containers = live.containers.iter().filter(|container| {
        (container.is_injected || is_patch)
            && template.containers.iter().all(|declared| declared.name != container.name)
    });
    let live_only_containers: Vec<_> =
        live_only_containers.map(|container| Container { is_injected: true, ..container.clone() }).collect();
    let resources =
        if template.resources == Resources::default() { live.resources } else { template.resources };
    workload.template = PodTemplate {
        containers: [template.containers, live_only_containers].concat(),
        resources,
        priority_class: template.priority_class.or_else(|| live.priority_class.clone()),
        ..live.clone()
    };

    add_undeployed_quota_usage(workload, &live, constraints);
    autoscalers.for_each(|autoscaler| override_hpa_targets(workload, autoscaler));
    let deployed =
        live.containers.iter().map(|container| (container.name.clone(), container.resources)).collect();
    Ok(Some(FileState {
        undeployed_containers: undeployed,
        deployed_values: deployed,
        oom_floors: override_annotations(workload, &object.data),
    }))
}

/// Prefers each setting in the file to the live one. Only the live settings include those from ConfigMaps.
fn merge_runtimes(declared: Runtime, live: &Runtime, is_derived: bool) -> Runtime {
    let live = live.clone();
    let mut configured_sizes = live.configured_sizes;
    for configured in declared.configured_sizes {
        match configured_sizes.iter_mut().find(|known| known.setting == configured.setting) {
            // A size that the file takes from a ConfigMap is unknown here, and known from the cluster.
            Some(known) => known.size = configured.size.or(known.size),
            None => configured_sizes.push(configured),
        }
    }
    let (fixed_heap, limit_derived_heap_setting) = match declared.fixed_heap {
        Some(heap) if is_derived => (None, Some(format!("The chart's {}", heap.setting))),
        fixed_heap => (
            fixed_heap.or(live.fixed_heap),
            declared.limit_derived_heap_setting.or(live.limit_derived_heap_setting),
        ),
    };
    Runtime {
        fixed_heap,
        limit_derived_heap_setting,
        configured_sizes,
        request_derived_heap_variable: declared
            .request_derived_heap_variable
            .or(live.request_derived_heap_variable),
        heap_percentage: declared.heap_percentage.or(live.heap_percentage),
        off_heap_size: declared.off_heap_size.or(live.off_heap_size),
        is_jvm: declared.is_jvm || live.is_jvm,
        limit_sized_runtime: declared.limit_sized_runtime.or(live.limit_sized_runtime),
        datastore: declared.datastore.or(live.datastore),
        env_secret_name: declared.env_secret_name.or(live.env_secret_name),
        ..live
    }
}

/// Counts an increase that is in the files, and not yet deployed, as quota usage.
fn add_undeployed_quota_usage(workload: &Workload, live: &PodTemplate, constraints: &mut Constraints) {
    let ranges = constraints.get_limit_ranges(&workload.id.namespace);
    let (before, after) = (Pod::new(live, &ranges), Pod::new(&workload.template, &ranges));
    for quota in constraints
        .quotas
        .iter_mut()
        .filter(|quota| quota.namespace == workload.id.namespace && applies_to_pod(quota, &after))
    {
        for (resource, field) in Field::ALL_WITH_RESOURCES {
            let increase = Amount(
                after
                    .compute_effective_amount(resource, field)
                    .0
                    .saturating_sub(before.compute_effective_amount(resource, field).0),
            );
            quota.used[resource][field] = quota.used[resource][field]
                .map(|used| used + increase.scale_by(workload.replicas.max(1).into()));
        }
    }
}

fn override_hpa_targets(workload: &mut Workload, autoscaler: &Autoscaler) {
    let is_same_autoscaler = |live_hpa: &&mut Hpa| {
        if autoscaler.is_keda {
            live_hpa.scaled_object == autoscaler.hpa.scaled_object
        } else {
            live_hpa.name == autoscaler.hpa.name
        }
    };
    let Some(live_hpa) = workload.hpas.iter_mut().find(is_same_autoscaler) else {
        return workload.hpas.push(autoscaler.hpa.clone());
    };
    // A live metric that the file omits, such as the default one, remains and cannot be changed.
    if live_hpa.metrics.is_empty() {
        live_hpa.metrics.clone_from(&autoscaler.hpa.metrics);
    }
    for (metric, ..) in autoscaler.iter_utilization_targets() {
        live_hpa
            .metrics
            .retain(|live| (live.resource, &live.container) != (metric.resource, &metric.container));
        live_hpa.metrics.push(metric.clone());
    }
}

/// Returns the OOM floors that the file records. A floor that only the live object has still applies.
fn override_annotations(workload: &mut Workload, data: &YamlValue) -> BTreeMap<String, Amount> {
    let annotated_objects =
        find_pod_path(data).and_then(|pod| data.get_by_path(&pod)).into_iter().chain([data]);
    let annotations_in_file = annotated_objects
        .filter_map(|object| object.get("metadata.annotations"))
        .flat_map(YamlValue::iter_children);
    let file_annotations = annotations_in_file
        .filter_map(|(key, value)| Some((key.to_string(), value.as_text()?.to_owned())))
        .filter(|(key, _)| key.starts_with(ANNOTATION_PREFIX));
    let live = std::mem::replace(&mut workload.annotations, file_annotations.collect());
    let parse_floors = |workload: &Workload| -> std::result::Result<BTreeMap<_, _>, _> {
        let parse_floor = |container: &Container| {
            find_annotated_oom_floor(workload, &container.name)
                .map(|floor| floor.map(|floor| (container.name.clone(), floor)))
                .transpose()
        };
        workload.template.containers.iter().filter_map(parse_floor).collect()
    };
    let (key, file_floors) =
        (format!("{ANNOTATION_PREFIX}{OOM_FLOOR_KEY}"), parse_floors(workload).unwrap_or_default());
    if let Some(floor) = live.get(&key)
        && !workload.annotations.contains_key(&key)
    {
        workload.annotations.insert(key.clone(), floor.clone());
        // The live annotation may name a container that the file no longer has.
        if parse_floors(workload).is_err() {
            workload.annotations.remove(&key);
        }
    }
    file_floors
}
