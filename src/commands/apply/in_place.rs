//! Plans in-place resizes of running pods. Pod templates are not modified.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::plan::{ApplyPlan, build_skipped_item};
use super::step::Step;
use crate::k8s::kind::Kind;
use crate::k8s::resource::{Field, PerResource};
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::{Container, ObjectId, PodTemplate, Qos, Role, Workload};
use crate::manifests::SkippedItem;
use crate::manifests::object::{build_field_path, get_object_id, list_containers, parse_pod_spec};
use crate::sizing::advice::{Report, Status, WorkloadAdvice};
use crate::sizing::policy::{Policy, Restrictions};
use crate::sizing::usage::history::{Snapshot, WorkloadHistory};
use crate::sizing::{self, PolicyResolver};
use crate::yaml::apply_edits;
use crate::yaml::{Edit, YamlValue, join_path};

/// The reason that a pod cannot be resized in place.
#[derive(Debug, thiserror::Error)]
enum ResizeError {
    #[error("a static pod cannot be resized: change its manifest on the node")]
    StaticPod,
    #[error("a Windows pod cannot be resized")]
    WindowsPod,
    #[error(
        "the advice would change its QoS class from {old_qos:?} to {new_qos:?}, which requires a rollout"
    )]
    QosChange { old_qos: Qos, new_qos: Qos },
    #[error("a pod with pod-level resources cannot be resized")]
    PodLevelResources,
}

pub fn list_running_pod_ids(workload: &Workload) -> Vec<ObjectId> {
    workload
        .iter_running_pods()
        .map(|pod| ObjectId::new(&workload.id.namespace, Kind::Pod, &pod.name))
        .collect()
}

/// Advice depends on a pod's current values, which may differ from its template. Each iteration therefore
/// sizes, for each workload, one group of pods with identical resources and images.
pub fn plan_resizes(
    mut snapshot: Snapshot,
    pods: &[YamlValue],
    policies: PolicyResolver,
    base_restrictions: Restrictions,
    server_version: &str,
) -> ApplyPlan {
    let pods: HashMap<_, _> =
        pods.iter().map(|pod| (get_object_id(pod), (pod, extract_pod_template(pod)))).collect();
    let get_sizing_inputs = |template: &PodTemplate| -> Vec<_> {
        template
            .containers
            .iter()
            .map(|container| (container.name.clone(), container.resources, container.image.clone()))
            .collect()
    };
    let mut pending_pods: Vec<Vec<_>> = snapshot
        .workloads
        .iter()
        .map(|history| list_running_pod_ids(&history.workload).iter().filter_map(|id| pods.get(id)).collect())
        .collect();
    let (mut steps, mut skipped) = (Vec::new(), BTreeSet::new());
    // Kubernetes accepts an in-place decrease of a memory limit from 1.34.
    let forbids_limit_decrease = server_version.starts_with("v1.33.");
    let policies: PolicyResolver = &|workload, container| {
        let mut restrictions = base_restrictions;
        restrictions.shared_minimum.memory.limit =
            if forbids_limit_decrease { container.resources.memory.limit } else { None };
        Ok(Policy { restrictions, ..policies(workload, container)? })
    };
    loop {
        let mut batch = Vec::new();
        for (WorkloadHistory { workload, .. }, pending_pods) in
            snapshot.workloads.iter_mut().zip(&mut pending_pods)
        {
            let group_inputs =
                pending_pods.first().map(|(_, template)| get_sizing_inputs(template)).unwrap_or_default();
            batch.push(Vec::from_iter(
                pending_pods.extract_if(.., |(_, template)| get_sizing_inputs(template) == group_inputs),
            ));
            for container in &mut workload.template.containers {
                if let Some((_, resources, image)) =
                    group_inputs.iter().find(|(name, ..)| *name == container.name)
                {
                    (container.resources, container.image) = (*resources, image.clone());
                }
            }
        }
        let report = advise_in_place(&snapshot, policies, &mut skipped);
        for (advice, pods) in report.workloads.iter().zip(batch) {
            for (pod, _) in pods {
                match build_resize_step(pod, advice) {
                    Ok(step) => steps.extend(step),
                    Err(error) => {
                        skipped.extend([build_skipped_item(&get_object_id(pod), error.to_string())])
                    }
                }
            }
        }
        if pending_pods.iter().all(Vec::is_empty) {
            return ApplyPlan { steps, skipped, report };
        }
    }
}

/// Pins each request whose change would require a new HPA target: new pods get the template's request, so the
/// target must not change.
fn advise_in_place(
    snapshot: &Snapshot,
    policies: PolicyResolver,
    skipped: &mut BTreeSet<SkippedItem>,
) -> Report {
    let compute_report = |pinned_requests: &HashSet<(ObjectId, _)>| {
        sizing::compute_report(snapshot, &|workload: &Workload, container: &Container| {
            let is_request_fixed =
                PerResource::from_fn(|resource| pinned_requests.contains(&(workload.id.clone(), resource)));
            let policy = policies(workload, container)?;
            Ok(Policy {
                restrictions: Restrictions { is_request_fixed, is_in_place: true, ..policy.restrictions },
                ..policy
            })
        })
    };
    let mut pinned_requests = HashSet::new();
    for workload in compute_report(&pinned_requests).workloads {
        for target in
            workload.hpa_targets.iter().filter(|target| target.percent.current != target.percent.recommended)
        {
            pinned_requests.insert((workload.id.clone(), target.resource));
            skipped.insert(build_skipped_item(
                &workload.id,
                format!("changing the {} request requires a new HPA target and a rollout", target.resource),
            ));
        }
        if workload.pod_resources.current != workload.pod_resources.recommended {
            skipped.insert(build_skipped_item(
                &workload.id,
                "the pod-level memory limit must increase, which requires a rollout".to_owned(),
            ));
        }
        if workload.containers.iter().all(|advice| advice.status == Status::InsufficientData) {
            skipped.insert(build_skipped_item(&workload.id, "insufficient usage history".to_owned()));
        }
    }
    compute_report(&pinned_requests)
}

fn extract_pod_template(pod: &YamlValue) -> PodTemplate {
    parse_pod_spec(pod).unwrap_or_default().build_template(None).0
}

fn build_resize_step(pod: &YamlValue, advice: &WorkloadAdvice) -> Result<Option<Step>, ResizeError> {
    let (current_template, mut edits, mut restarted_containers) =
        (extract_pod_template(pod), Vec::new(), BTreeSet::new());
    for ((name, container_path), current) in list_containers(pod)
        .into_iter()
        .zip(&current_template.containers)
        .filter(|(_, current)| current.role != Role::Init)
    {
        let Some(advice) = advice.find_container(name).filter(|advice| advice.is_patchable) else { continue };
        for (resource, field) in Field::ALL_WITH_RESOURCES {
            // The resize subresource does not allow removing a value.
            let Some(recommended) = advice.recommended[resource][field] else { continue };
            if advice.current[resource] == advice.recommended[resource] {
                continue;
            }
            if current.resources[resource][field] != Some(recommended) {
                let edit = Edit::set(
                    build_field_path(&container_path, resource, field),
                    YamlValue::from_string(resource.format_amount(recommended)),
                );
                let policies = pod
                    .get_by_path(&container_path)
                    .into_iter()
                    .flat_map(|container| container.get_items("resizePolicy"));
                let requires_restart = policies.into_iter().any(|policy| {
                    policy.get_text("resourceName") == Some(resource.as_key())
                        && policy.get_text("restartPolicy") == Some("RestartContainer")
                });
                edits.push((edit, requires_restart.then_some(name)));
            }
        }
    }
    if edits.is_empty() {
        return Ok(None);
    }
    if pod.get_by_path(&join_path(&[], &["metadata", "annotations", "kubernetes.io/config.mirror"])).is_some()
    {
        return Err(ResizeError::StaticPod);
    }
    if pod.get_text("spec.os.name") == Some("windows") {
        return Err(ResizeError::WindowsPod);
    }
    let (original_pod, resized_template) = (
        Pod::new(&current_template, &[]),
        extract_pod_template(&apply_edits(pod, edits.iter().map(|(edit, _)| edit))),
    );
    let (old_qos, new_qos) =
        (original_pod.compute_qos_class(), Pod::new(&resized_template, &[]).compute_qos_class());
    if new_qos != old_qos {
        return Err(ResizeError::QosChange { old_qos, new_qos });
    }
    // Drop edits that add a value, because an undo could not remove it.
    edits.retain(|(edit, _)| pod.get_by_path(&edit.path).is_some());
    if original_pod.has_pod_level_resources() && !edits.is_empty() {
        return Err(ResizeError::PodLevelResources);
    }
    restarted_containers.extend(edits.iter().filter_map(|(_, name)| *name));
    let remark = match Vec::from_iter(restarted_containers).join(", ") {
        names if names.is_empty() => "no container restarts".to_owned(),
        names => format!("resizePolicy restarts {names}"),
    };
    let edits: Vec<_> = edits.into_iter().map(|(edit, _)| edit).collect();
    Ok((!edits.is_empty()).then(|| Step {
        remark: Some(remark),
        workload: Some(advice.id.clone()),
        ..Step::new(pod, &edits)
    }))
}
