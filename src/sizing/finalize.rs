//! Converts the final sizing state to advice: recommended values, status and reserved resources.

use super::advice::{Change, ContainerAdvice, HpaReplay, Reason, Risk, Status, TraceEntry, WorkloadAdvice};
use super::draft::UNLIMITED;
use super::guards::{hpa, throttled};
use super::note::RequestNote;
use super::risk::assessment::assess_risks;
use super::state::{ContainerSizingState, PodSizingState};
use crate::k8s::resource::{Amount, Field, PerResource, RequestAndLimit, Resource, Resources};
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::Role;

pub fn build_workload_advice(mut pod: PodSizingState) -> WorkloadAdvice {
    let (hpa_targets, replay) = hpa::recommend_targets(&mut pod);
    let replicas = compute_average_replicas(&pod, replay);
    let pods = Change { current: pod.build_current_pod(), recommended: pod.build_recommended_pod() };
    let compute_reserved = |index: usize| {
        PerResource::from_fn(|resource| Change {
            current: compute_reserved_share(&pods.current, index, resource) * replicas.current,
            recommended: compute_reserved_share(&pods.recommended, index, resource) * replicas.recommended,
        })
    };
    let (workload, risks) = (pod.get_workload(), assess_risks(&pod));
    let pod_resources = Change {
        current: pods.current.pod_level_resources,
        recommended: pods.recommended.pod_level_resources,
    };
    let states = pod.containers.into_iter().zip(risks).enumerate();
    let mut containers: Vec<_> = states
        .map(|(index, (state, risk))| {
            build_container_advice(state, compute_reserved(index), risk, pod_resources)
        })
        .collect();
    containers.sort_by(|a, b| a.container.cmp(&b.container));
    WorkloadAdvice {
        id: workload.id.clone(),
        replicas: workload.replicas,
        containers,
        hpa_targets,
        replay,
        labels: workload.labels.clone(),
        pod_resources,
        effective_resources: pods.map(|pod| pod.compute_effective_resources()),
    }
}

/// Returns the part of the pod's effective request attributed to the container at `index`. The request is
/// divided among non-init containers in proportion to their requests.
fn compute_reserved_share(pod: &Pod, index: usize, resource: Resource) -> f64 {
    let is_long_running = |index: &usize| pod.template.containers[*index].role != Role::Init;
    // If no container has a request, the pod-level request is divided equally.
    let get_weight = |index: usize| {
        pod.container_resources[index][resource].request.unwrap_or_default().as_f64().max(1e-9)
    };
    let total_weight: f64 = (0..pod.container_resources.len()).filter(is_long_running).map(get_weight).sum();
    if is_long_running(&index) {
        resource.to_base_units(pod.compute_effective_amount(resource, Field::Request)) * get_weight(index)
            / total_weight
    } else {
        0.0
    }
}

fn compute_average_replicas(pod: &PodSizingState, replay: Option<HpaReplay>) -> Change<f64> {
    let steps = pod.context.window.get_step_range();
    let current = match &pod.load_history {
        // The history belongs to the Flagger primary, which is reported separately.
        _ if pod.history.primary.is_some() => pod.get_workload().replicas.into(),
        Some(load_history) if !load_history.replicas_by_step.is_empty() => {
            load_history.replicas_by_step.values().map(|count| f64::from(*count)).sum::<f64>()
                / load_history.replicas_by_step.len() as f64
        }
        // A job reserves nothing between its runs.
        _ if pod.get_workload().is_batch => {
            let count_pod_steps = |state: &ContainerSizingState| {
                state
                    .input
                    .summary
                    .container_histories
                    .iter()
                    .map(|container_history| {
                        container_history.metrics.usage.memory.iter_values_in(steps.clone()).count()
                    })
                    .sum()
            };
            pod.containers.iter().map(count_pod_steps).max().unwrap_or(0_usize) as f64
                / steps.clone().count().max(1) as f64
        }
        _ => pod.get_workload().replicas.into(),
    };
    Change {
        current,
        recommended: current
            * replay.map_or(1.0, |replay| replay.replica_hours.recommended / replay.replica_hours.current),
    }
}

fn build_container_advice(
    state: ContainerSizingState,
    reserved: PerResource<Change<f64>>,
    risk: Risk,
    pod_resources: Change<Resources>,
) -> ContainerAdvice {
    let is_pod_limit_increased = pod_resources.recommended != pod_resources.current
        && state.draft.oom_floor > pod_resources.current.memory.limit;
    let status = if is_pod_limit_increased { Status::Underprovisioned } else { determine_status(&state) };
    let ContainerSizingState { input, draft, bounds, trace } = state;
    let (declared, values) = (input.container.resources, draft.get_recommended_resources());
    let recommended = PerResource::from_fn(|resource| {
        let has_advice = bounds.is_some() || draft.has_changes(resource);
        // A platform that enforces the request needs no explicit limit.
        let is_implied =
            input.get_workload().template.platform.enforces_requests() && declared[resource].limit.is_none();
        let is_limit_changed =
            values[resource].limit != draft.get_current_resources()[resource].limit && !is_implied;
        RequestAndLimit {
            // Write a defaulted request explicitly; otherwise it would default to the new limit.
            request: if has_advice { values[resource].request } else { declared[resource].request },
            limit: if is_limit_changed { values[resource].limit } else { declared[resource].limit },
        }
    });
    let is_valid = input.error.is_none();
    let vpa =
        input.get_workload().vpa.as_ref().and_then(|vpa| vpa.recommendations.get(&input.container.name));
    ContainerAdvice {
        container: input.container.name.clone(),
        role: input.container.role,
        status,
        history_seconds: input.summary.span_seconds,
        usage: PerResource::from_fn(|resource| if is_valid { input.summary.usage[resource] } else { None }),
        bounds: PerResource::from_fn(|resource| bounds.map(|bounds| bounds[resource])),
        vpa: vpa.copied().unwrap_or_default(),
        current: declared,
        recommended,
        request_floor: PerResource::from_fn(|resource| {
            let request = draft.request[resource];
            if request.floor == Amount::ZERO {
                request.floor
            } else {
                request.select_value_at_least(request.floor).min(request.value)
            }
        }),
        reserved,
        oom_kill_count: input.summary.oom_kills.len(),
        oom_floor: draft
            .oom_floor
            .map(|floor| floor.min(draft.limit.memory.value))
            .filter(|floor| *floor != UNLIMITED),
        throttled_ratio: throttled::measure_throttling(&input, &draft).map(|throttling| throttling.ratio),
        is_patchable: draft.is_patchable && is_valid,
        risk: (recommended != declared || is_pod_limit_increased).then_some(risk),
        reasons: find_reasons(
            &trace,
            draft.get_current_resources(),
            Change { current: declared, recommended },
        ),
        trace,
    }
}

/// For each changed value, returns the last stage that modified it. `effective` holds the values before the
/// first stage.
fn find_reasons(trace: &[TraceEntry], effective: Resources, change: Change<Resources>) -> Vec<Reason> {
    let find_reason = |(resource, field): (Resource, Field)| {
        let recommended = change.recommended[resource][field];
        if recommended == change.current[resource][field] {
            return None;
        }
        let last_different_index =
            trace.iter().rposition(|stage| stage.values[resource][field] != recommended);
        let stage = if recommended == effective[resource][field] {
            None
        } else {
            trace.get(last_different_index.map_or(0, |index| index + 1))
        };
        let note = match stage {
            Some(stage) => stage.note.clone(),
            None => RequestNote::DefaultMadeExplicit { resource, field }.into(),
        };
        Some(Reason { resource, field, note })
    };
    Field::ALL_WITH_RESOURCES.into_iter().filter_map(find_reason).collect()
}

fn determine_status(ContainerSizingState { input, draft, bounds, .. }: &ContainerSizingState) -> Status {
    let iter_bounded_values =
        || Field::ALL_WITH_RESOURCES.into_iter().map(|(resource, field)| draft.get_value(resource, field));
    // Removing a CPU limit counts as an increase only if throttling required one.
    let has_increase = iter_bounded_values().any(|bounded| {
        bounded.is_increased()
            && bounded.current > Amount::ZERO
            && (bounded.value != UNLIMITED || bounded.floor > bounded.current)
    });
    let is_unset = |resource| {
        input.container.resources[resource].request.is_none_or(|request| request == Amount::ZERO)
            && input.get_workload().template.resources[resource] == RequestAndLimit::default()
    };
    if input.error.is_some() {
        Status::Failed
    } else if has_increase {
        Status::Underprovisioned
    } else if bounds.is_none() {
        Status::InsufficientData
    } else if Resource::ALL.into_iter().any(is_unset) {
        Status::Unset
    } else if iter_bounded_values().any(|bounded| bounded.is_decreased()) {
        Status::Overprovisioned
    } else {
        Status::Ok
    }
}
