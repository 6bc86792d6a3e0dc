//! Derives the progress of a rollout or an in-place resize from the object's status.

use crate::k8s::kind::Kind;
use crate::k8s::parse::objects::Pod;
use crate::k8s::parse::resources::ResourceRequirements;
use crate::manifests::object::parse_pod_spec;
use crate::yaml::YamlValue;

/// The state of a rollout or an in-place resize.
#[derive(Debug, PartialEq, Eq)]
pub enum RolloutProgress {
    /// Holds an optional note for the user.
    Complete(Option<String>),
    InProgress,
    Failed(String),
}

fn get_kind(object: &YamlValue) -> Kind {
    object.get_text("kind").unwrap_or_default().into()
}

pub fn get_rollout_progress(object: &YamlValue) -> RolloutProgress {
    let get_integer = |path: &str| object.get_text(path).and_then(|text| text.parse::<i64>().ok());
    let (get_count, get_status_count) = (
        |path| get_integer(path).unwrap_or(0),
        |key: &str| get_integer(&format!("status.{key}")).unwrap_or(0),
    );
    let (desired_replicas, skip_wait) = (get_integer("spec.replicas").unwrap_or(1), |reason: &str| {
        RolloutProgress::Complete(Some(format!("did not wait for the rollout, because {reason}")))
    });
    let complete_if = |is_complete: bool| {
        if is_complete { RolloutProgress::Complete(None) } else { RolloutProgress::InProgress }
    };
    match get_kind(object) {
        Kind::Pod => get_resize_progress(object),
        _ if let Some(reason) = find_no_rollout_reason(object) => skip_wait(reason),
        Kind::HorizontalPodAutoscaler | Kind::ScaledObject | Kind::CronJob => RolloutProgress::Complete(None),
        _ if get_integer("status.observedGeneration").is_none() => {
            skip_wait("the object has no status.observedGeneration")
        }
        _ if get_status_count("observedGeneration") < get_count("metadata.generation") => {
            RolloutProgress::InProgress
        }
        Kind::Deployment => {
            let deadline_exceeded = find_condition(object, "Progressing")
                .filter(|entry| entry.get_text("reason") == Some("ProgressDeadlineExceeded"));
            match deadline_exceeded.or(find_condition(object, "ReplicaFailure")
                .filter(|entry| entry.get_text("status") == Some("True")))
            {
                Some(condition) => RolloutProgress::Failed(format_condition(condition)),
                None => complete_if(
                    ["updatedReplicas", "replicas", "availableReplicas"]
                        .into_iter()
                        .all(|key| get_status_count(key) == desired_replicas),
                ),
            }
        }
        Kind::StatefulSet => complete_if(
            get_status_count("readyReplicas") >= desired_replicas
                && get_status_count("updatedReplicas")
                    >= desired_replicas - get_count("spec.updateStrategy.rollingUpdate.partition"),
        ),
        Kind::DaemonSet => complete_if(
            ["updatedNumberScheduled", "numberAvailable"]
                .into_iter()
                .all(|key| get_status_count(key) >= get_status_count("desiredNumberScheduled")),
        ),
        // An Argo Rollout. Any other kind needs its own case above, or the wait ends in a timeout.
        _ => match object.get_text("status.phase") {
            Some("Degraded") => RolloutProgress::Failed(
                object.get_text("status.message").unwrap_or("status.phase is Degraded").to_owned(),
            ),
            phase => complete_if(phase == Some("Healthy")),
        },
    }
}

/// Returns the progress of an Argo Rollout whose `workloadRef` refers to `deployment`.
pub fn get_workload_ref_progress(rollout: &YamlValue, deployment: &YamlValue) -> RolloutProgress {
    let parse_generation =
        |object: &YamlValue, keys| object.get_text(keys).and_then(|text| text.parse::<i64>().ok());
    let is_generation_stale = parse_generation(rollout, "status.workloadObservedGeneration")
        < parse_generation(deployment, "metadata.generation");
    if is_generation_stale
        && find_no_rollout_reason(rollout).is_none()
        && rollout.get("status.observedGeneration").is_some()
    {
        RolloutProgress::InProgress
    } else {
        get_rollout_progress(rollout)
    }
}

/// Returns the reason why a template change would replace none of the running pods of `object`.
pub fn find_no_rollout_reason(object: &YamlValue) -> Option<&'static str> {
    let has_value = |path, value| object.get_text(path) == Some(value);
    let replaces_only_deleted_pods =
        matches!(get_kind(object), Kind::ReplicaSet | Kind::ReplicationController)
            || has_value("spec.updateStrategy.type", "OnDelete");
    has_value("spec.paused", "true")
        .then_some("spec.paused is true")
        .or(replaces_only_deleted_pods.then_some("the controller replaces pods only when they are deleted"))
}

pub fn replaces_all_pods(object: &YamlValue) -> bool {
    find_no_rollout_reason(object).is_none()
        && object
            .get_text("spec.updateStrategy.rollingUpdate.partition")
            .is_none_or(|partition| partition == "0")
}

fn find_condition<'a>(object: &'a YamlValue, condition_type: &str) -> Option<&'a YamlValue> {
    object.get_items("status.conditions").iter().find(|entry| entry.get_text("type") == Some(condition_type))
}

fn format_condition(condition: &YamlValue) -> String {
    ["reason", "message"].into_iter().filter_map(|key| condition.get_text(key)).collect::<Vec<_>>().join(": ")
}

fn get_resize_progress(pod: &YamlValue) -> RolloutProgress {
    let parse_generation =
        |path, object: &YamlValue| object.get_text(path).and_then(|text| text.parse::<i64>().ok());
    // Ignore stale conditions from an earlier resize.
    let find_current_condition = |condition_type| {
        find_condition(pod, condition_type).filter(|entry| {
            parse_generation("observedGeneration", entry).is_none_or(|observed_generation| {
                Some(observed_generation) >= parse_generation("metadata.generation", pod)
            })
        })
    };
    let spec = parse_pod_spec(pod).unwrap_or_default();
    let statuses = ["status.containerStatuses", "status.initContainerStatuses"]
        .into_iter()
        .flat_map(|path| pod.get_items(path));
    let applied_flags: Vec<_> = statuses
        .filter_map(|status| {
            let actual_resources: ResourceRequirements =
                serde_json::from_value(status.get("resources")?.to_json()).ok()?;
            let (container_spec, _) = spec
                .iter_containers()
                .find(|(container, _)| status.get_text("name") == Some(&container.name))?;
            Some(actual_resources.parse_resources() == container_spec.resources.parse_resources())
        })
        .collect();
    match (find_current_condition("PodResizePending"), find_current_condition("PodResizeInProgress")) {
        (Some(pending), _) if pending.get_text("reason") == Some("Deferred") => {
            RolloutProgress::Complete(Some(format_condition(pending)))
        }
        (Some(failure), _) => RolloutProgress::Failed(format_condition(failure)),
        (_, Some(failure)) if failure.get_text("reason") == Some("Error") => {
            RolloutProgress::Failed(format_condition(failure))
        }
        _ if applied_flags.is_empty() => {
            let note = "did not wait for the resize, because the pod status reports no resources";
            RolloutProgress::Complete(Some(note.to_owned()))
        }
        (_, None) if applied_flags.iter().all(|is_applied| *is_applied) => RolloutProgress::Complete(None),
        _ => RolloutProgress::InProgress,
    }
}

/// Returns `pod/container` and the kill time for each container that the status of `pod` reports as
/// OOM-killed.
pub fn list_oom_kills(pod: &Pod) -> impl Iterator<Item = (String, i64)> {
    let live = pod.to_live_pod(&pod.spec);
    live.containers.into_iter().filter_map(move |container| {
        Some((format!("{}/{}", live.name, container.name), container.oom_killed_at?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn rollout_completes_only_when_all_pods_are_updated_and_ready() {
        for (kind, complete_status, key) in [
            (
                Kind::Deployment,
                json!({"updatedReplicas": 3, "replicas": 3, "availableReplicas": 3}),
                "replicas",
            ),
            (Kind::StatefulSet, json!({"updatedReplicas": 3, "readyReplicas": 3}), "updatedReplicas"),
            (
                Kind::DaemonSet,
                json!({"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2}),
                "numberAvailable",
            ),
            (Kind::Rollout, json!({"phase": "Healthy"}), "phase"),
        ] {
            let mut object = json!({
                "kind": kind,
                "metadata": {"generation": 2},
                "spec": {"replicas": 3},
                "status": complete_status,
            });
            for (observed_generation, is_incomplete, expected) in [
                (1, false, RolloutProgress::InProgress),
                (2, false, RolloutProgress::Complete(None)),
                (2, true, RolloutProgress::InProgress),
            ] {
                object["status"]["observedGeneration"] = observed_generation.into();
                if is_incomplete {
                    object["status"][key] = 1.into();
                }
                assert_eq!(get_rollout_progress(&YamlValue::from(&object)), expected, "{object}");
            }
        }
    }
}
