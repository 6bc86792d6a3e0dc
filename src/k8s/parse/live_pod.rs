//! Converts a live pod and its status to model types.

use jiff::Timestamp;

use super::objects::{ContainerSpec, Pod, PodSpec};
use super::pod_status::StateDetails;
use super::resources::ResourceRequirements;
use crate::k8s::resource::Amount;
use crate::k8s::workload::{LiveContainer, LivePod, Phase};

const REVISION_LABELS: [&str; 3] =
    ["pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"];

fn get_memory_limit(requirements: &ResourceRequirements) -> Option<Amount> {
    requirements.limits.parse_amounts().ok()?.memory
}

impl Pod {
    pub fn get_phase(&self) -> Phase {
        match self.status.phase.as_str() {
            "Succeeded" | "Failed" => Phase::Finished,
            "Pending" | "" => Phase::Pending,
            _ => Phase::Running,
        }
    }

    /// `template` is the pod spec of its workload.
    pub fn to_live_pod(&self, template: &PodSpec) -> LivePod {
        let (pod_template, _) = self.spec.build_template(None);
        let admitted = crate::k8s::rules::pod::Pod::new(&pod_template, &[]);
        LivePod {
            effective_resources: admitted.compute_effective_resources(),
            qos: admitted.compute_qos_class(),
            name: self.metadata.name.clone(),
            node: self.spec.node_name.clone(),
            phase: self.get_phase(),
            started_at: self.status.start_time.map(Timestamp::as_second),
            revision: REVISION_LABELS.iter().find_map(|label| self.metadata.labels.get(*label)).cloned(),
            containers: self
                .spec
                .iter_containers()
                .map(|(spec, _)| self.to_live_container(spec, template))
                .collect(),
            memory_limit: pod_template.resources.memory.limit,
            eviction: self.status.parse_eviction(),
        }
    }

    fn to_live_container(&self, spec: &ContainerSpec, template: &PodSpec) -> LiveContainer {
        let resources = spec.resources.parse_resources().unwrap_or_default();
        let container = LiveContainer {
            name: spec.name.clone(),
            image: spec.image.clone(),
            resources,
            ..LiveContainer::default()
        };
        let mut statuses = self.status.container_statuses.iter().chain(&self.status.init_container_statuses);
        let Some(status) = statuses.find(|status| status.name == spec.name) else { return container };

        let get_time = |termination: &StateDetails| {
            termination.finished_at.or(self.status.start_time).map_or(0, Timestamp::as_second)
        };
        let mut terminations =
            [&status.state.terminated, &status.last_state.terminated].into_iter().flatten();
        let oom_killed_at = terminations.find(|termination| termination.reason == "OOMKilled").map(get_time);
        let is_resized_since_oom = oom_killed_at.is_some_and(|killed_at| {
            self.metadata
                .memory_resizes
                .iter()
                .any(|resize| resize.container == spec.name && resize.resized_at >= killed_at)
        });
        let applied_limit = get_memory_limit(&status.resources);
        let is_resize_pending = applied_limit.is_some() && applied_limit != resources.memory.limit;
        let oom_limit = if is_resized_since_oom && !is_resize_pending {
            // The pod was created with its template's limit, unless the template has changed since.
            let original = template.iter_containers().find(|(original, _)| original.name == spec.name);
            original
                .and_then(|(original, _)| get_memory_limit(&original.resources))
                .filter(|original| Some(*original) < resources.memory.limit)
        } else {
            applied_limit
        };
        LiveContainer {
            is_crash_looping: status
                .state
                .waiting
                .as_ref()
                .is_some_and(|waiting| waiting.reason == "CrashLoopBackOff"),
            oom_killed_at,
            oom_limit,
            is_resized_since_oom,
            restart_count: status.restart_count,
            last_restart: status.last_state.terminated.as_ref().map(get_time),
            ..container
        }
    }
}
