//! An HPA scales out when usage per pod exceeds the scale-out threshold: its target times the requests. A
//! lower request lowers that threshold and adds replicas, so request and target are recommended together.

use crate::k8s::autoscaler::{Hpa, HpaMetric, HpaTarget, PausedTrigger};
use crate::k8s::inventory::InventoryKind;
use crate::k8s::resource::{Amount, Resource, Resources};
use crate::k8s::rules::hpa::{compute_metric_request, includes_container, uses_pod_request};
use crate::k8s::time::HOUR;
use crate::sizing::advice::{Change, HpaReplay, HpaTargetAdvice};
use crate::sizing::note::{CommitCap, HpaNote, HpaTargetChange};
use crate::sizing::state::{ContainerSizingState, PodSizingState};

/// Whether the replica count satisfied `predicate` in more than `hpa_active_fraction` of the steps. Without
/// history, tests the current replica count.
fn is_frequent_replica_count(pod: &PodSizingState, hpa: &Hpa, predicate: impl Fn(u32) -> bool) -> bool {
    match pod.load_history.as_ref().and_then(|load_history| load_history.compute_step_fraction(&predicate)) {
        Some(fraction) => fraction > pod.get_thresholds().hpa_active_fraction,
        None => predicate(hpa.current_replicas.unwrap_or(pod.get_workload().replicas)),
    }
}

fn is_above_min_replicas(pod: &PodSizingState, hpa: &Hpa) -> bool {
    is_frequent_replica_count(pod, hpa, |replicas| replicas > hpa.min_replicas)
}

fn compute_max_target(pod: &PodSizingState, hpa: &Hpa, metric: &HpaMetric, percent: u32) -> u32 {
    compute_final_target_cap(pod, hpa, percent)
        .min(compute_commit_target_cap(pod, metric).unwrap_or(u32::MAX).max(percent))
}

/// If one commit changes both request and target, returns the target at which the old pods, with their higher
/// request, scale out at their peak observed load.
fn compute_commit_target_cap(pod: &PodSizingState, metric: &HpaMetric) -> Option<u32> {
    let iter_covered_containers =
        || pod.containers.iter().filter(|state| includes_container(metric, state.input.container));
    if !iter_covered_containers().any(|state| state.input.policy.restrictions.is_single_commit) {
        return None;
    }
    compute_metric_request(metric, &pod.build_current_pod())?;
    // An earlier commit may not have reached the cluster, or all of its pods.
    let get_max_request = |ContainerSizingState { input, draft, .. }: &ContainerSizingState| {
        let live_containers = pod
            .get_workload()
            .iter_running_pods()
            .filter_map(|pod| pod.find_container(&input.container.name));
        let values = live_containers
            .map(|live_container| live_container.resources)
            .chain([input.policy.restrictions.deployed_resources, draft.get_current_resources()]);
        values.filter_map(|values| values[metric.resource].request).max().unwrap_or_default()
    };
    let old_request: Amount = iter_covered_containers().map(get_max_request).sum();
    let peak_load =
        pod.load_history.as_ref()?.compute_usage_per_pod(metric, &pod.get_workload().template).get_max();
    Some((100.0 * f64::from(peak_load) / metric.resource.to_base_units(old_request)) as u32)
}

/// With n replicas, a target of at most (n - 1) / n lets the remaining pods absorb one pod's failure.
fn compute_final_target_cap(pod: &PodSizingState, hpa: &Hpa, percent: u32) -> u32 {
    let replica_quantile = pod.load_history.as_ref().and_then(|load_history| {
        load_history.find_replica_count_quantile(pod.get_thresholds().hpa_active_fraction)
    });
    let replicas = replica_quantile
        .or(hpa.current_replicas)
        .unwrap_or(pod.get_workload().replicas)
        .max(hpa.min_replicas)
        .max(1);
    let failover_target = 100 - 100_u32.div_ceil(replicas);
    percent.max(failover_target.min(pod.get_thresholds().hpa_max_target as u32))
}

/// Returns the Utilization target, if it is a percentage of container requests.
fn get_utilization_target(pod: &PodSizingState, metric: &HpaMetric) -> Option<u32> {
    match metric.target {
        HpaTarget::Utilization(percent)
            if percent > 0 && !uses_pod_request(metric, &pod.build_current_pod()) =>
        {
            Some(percent)
        }
        _ => None,
    }
}

fn get_hpas<'a>(pod: &PodSizingState<'a>) -> &'a [Hpa] {
    if pod.get_workload().id.kind.is_unscalable() { &[] } else { &pod.get_workload().hpas }
}

/// Keeps the requests high enough that an allowed target preserves the scale-out threshold.
pub fn apply_hpa_floor(
    pod: &mut PodSizingState,
    preview_resources: fn(&mut PodSizingState) -> Vec<Resources>,
) {
    if pod.context.constraints.unavailable_kinds.contains(&InventoryKind::Hpas)
        && !pod.get_workload().id.kind.is_unscalable()
    {
        for state in pod.iter_editable_mut() {
            Resource::ALL.into_iter().for_each(|resource| state.draft.request[resource].freeze());
            state.add_note(HpaNote::ListingForbidden);
        }
    }
    for PausedTrigger { scaled_object, metric } in &pod.get_workload().paused_triggers {
        for state in pod.iter_editable_mut().filter(|state| includes_container(metric, state.input.container))
        {
            let resource = metric.resource;
            state.draft.request[resource].freeze();
            state.add_note(HpaNote::ScaledObjectPaused { scaled_object: scaled_object.clone(), resource });
        }
    }
    for hpa in get_hpas(pod) {
        let scales_on_requests =
            hpa.metrics.iter().any(|metric| get_utilization_target(pod, metric).is_some());
        if scales_on_requests
            && hpa.max_replicas > hpa.min_replicas
            && (hpa.current_replicas >= Some(hpa.max_replicas)
                || is_frequent_replica_count(pod, hpa, |replicas| replicas >= hpa.max_replicas))
        {
            for state in pod.iter_editable_mut() {
                state.draft.forbid_all_decreases();
                state.add_note(HpaNote::AtMaxReplicas {
                    hpa: hpa.name.clone(),
                    max_replicas: hpa.max_replicas,
                });
            }
        }
        for metric in &hpa.metrics {
            let is_coupled = get_utilization_target(pod, metric).is_some();
            for state in pod.containers.iter_mut().filter(|state| {
                is_coupled && state.is_report_only() && includes_container(metric, state.input.container)
            }) {
                state.draft.request[metric.resource].freeze();
                state.add_note(HpaNote::RequestFrozen { hpa: hpa.name.clone(), resource: metric.resource });
            }
            if let Some(required_total) = compute_required_request(pod, hpa, metric) {
                let final_resources = preview_resources(pod);
                let get_request = |state: &ContainerSizingState| state.draft.request[metric.resource].value;
                let before: Vec<_> = pod.containers.iter().map(get_request).collect();
                distribute_deficit(pod, metric, required_total, &final_resources);
                for (state, _) in pod
                    .containers
                    .iter_mut()
                    .zip(before)
                    .filter(|(state, before)| get_request(state) != *before)
                {
                    state.add_note(HpaNote::RequestFloor {
                        hpa: hpa.name.clone(),
                        resource: metric.resource,
                        required_total,
                    });
                }
            }
        }
    }
}

/// Returns the request at which the target `percent` puts the scale-out threshold at the peak load, so that
/// the history would have added no replicas.
fn compute_request_for_peak_load(
    pod: &PodSizingState,
    hpa: &Hpa,
    metric: &HpaMetric,
    percent: u32,
) -> Option<Amount> {
    let load_history = pod.load_history.as_ref()?;
    // For a mostly inactive HPA, redistribute the load of the scaled-out steps over `minReplicas` pods.
    let baseline_replicas = if is_above_min_replicas(pod, hpa) { u32::MAX } else { hpa.min_replicas.max(1) };
    let get_load_factor = |step| {
        load_history
            .replicas_by_step
            .get(&step)
            .map_or(1.0, |&observed_replicas| (observed_replicas as f32 / baseline_replicas as f32).max(1.0))
    };
    let peak_load = load_history
        .compute_usage_per_pod(metric, &pod.get_workload().template)
        .iter_points()
        .map(|(step, usage)| usage * get_load_factor(step))
        .reduce(f32::max)?;
    Some(metric.resource.to_amount(f64::from(peak_load) * 100.0 / f64::from(percent)))
}

fn compute_required_request(pod: &PodSizingState, hpa: &Hpa, metric: &HpaMetric) -> Option<Amount> {
    let percent = get_utilization_target(pod, metric)?;
    let max_target = compute_max_target(pod, hpa, metric, percent);
    match compute_metric_request(metric, &pod.build_current_pod()) {
        Some(current) if is_above_min_replicas(pod, hpa) => {
            Some(current.scale_by(f64::from(percent) / f64::from(max_target)))
        }
        Some(current) => Some(compute_request_for_peak_load(pod, hpa, metric, percent)?.min(current)),
        None => compute_request_for_peak_load(pod, hpa, metric, max_target),
    }
}

/// Reduces the decreases proportionally until the covered requests sum to `required_total`.
fn distribute_deficit(
    pod: &mut PodSizingState,
    metric: &HpaMetric,
    required_total: Amount,
    final_resources: &[Resources],
) {
    // If a request was missing, the metric was not computable, and there may be no decrease to reduce.
    let was_computable = compute_metric_request(metric, &pod.build_current_pod()).is_some();
    let tolerance_factor = 1.0 + pod.containers.first().map_or(0.0, |state| state.input.policy.tolerance);

    let mut deficit = required_total.as_f64();
    let mut adjustable_requests = Vec::new();
    for (state, values) in pod
        .containers
        .iter_mut()
        .zip(final_resources)
        .filter(|(state, _)| includes_container(metric, state.input.container))
    {
        let (recommended_request, is_editable) =
            (values[metric.resource].request.unwrap_or_default(), state.is_editable());
        let request = &mut state.draft.request[metric.resource];
        let (max_request, weight) = if was_computable {
            (request.current, request.current.0.saturating_sub(recommended_request.0))
        } else {
            (request.ceiling, recommended_request.0)
        };
        deficit -= recommended_request.as_f64();
        adjustable_requests.extend((is_editable && recommended_request < max_request).then_some((
            request,
            recommended_request,
            max_request,
            weight as f64,
        )));
    }
    let total_weight: f64 = adjustable_requests.iter().map(|(.., weight)| weight).sum();
    // Skip a remaining decrease that is within the tolerance, so that sizing is idempotent.
    let total_without_decreases = required_total.as_f64() - deficit + total_weight;
    let is_within_tolerance = was_computable
        && total_without_decreases
            <= metric.resource.round_up_amount(required_total).as_f64() * tolerance_factor;
    if deficit <= 0.0 {
        return;
    }
    for (request, recommended_request, max_request, weight) in adjustable_requests {
        request.apply_floor(if is_within_tolerance {
            max_request
        } else {
            (recommended_request + Amount::from_f64_ceil(deficit * weight / total_weight)).min(max_request)
        });
    }
}

/// Returns the HPA targets for the final requests, and the replay of the history before and after the change.
pub fn recommend_targets(pod: &mut PodSizingState) -> (Vec<HpaTargetAdvice>, Option<HpaReplay>) {
    let (mut advice, mut first_replay) = (Vec::new(), None);
    for hpa in get_hpas(pod) {
        let changes: Vec<_> =
            hpa.metrics.iter().map(|metric| compute_target_change(pod, hpa, metric)).collect();
        let replay = replay_history(pod, hpa, &changes);
        first_replay = first_replay.or(replay);
        for (metric, percent) in
            hpa.metrics.iter().zip(changes).filter_map(|(metric, change)| Some((metric, change?)))
        {
            let change = build_target_change(pod, hpa, metric, percent, replay);
            for state in
                pod.iter_editable_mut().filter(|state| includes_container(metric, state.input.container))
            {
                state.add_note(HpaNote::Target { change: change.clone() });
            }
            advice.push(HpaTargetAdvice {
                hpa: hpa.name.clone(),
                scaled_object: hpa.scaled_object.clone(),
                resource: metric.resource,
                container: metric.container.clone(),
                percent,
            });
        }
    }
    (advice, first_replay)
}

/// Returns the metrics whose target the advice changes.
pub fn find_retargeted_metrics<'a>(pod: &PodSizingState<'a>) -> Vec<&'a HpaMetric> {
    let metrics = get_hpas(pod).iter().flat_map(|hpa| hpa.metrics.iter().map(move |metric| (hpa, metric)));
    let retargeted_metrics = metrics.filter(|(hpa, metric)| {
        compute_target_change(pod, hpa, metric).is_some_and(|percent| percent.current != percent.recommended)
    });
    retargeted_metrics.map(|(_, metric)| metric).collect()
}

fn compute_target_change(pod: &PodSizingState, hpa: &Hpa, metric: &HpaMetric) -> Option<Change<u32>> {
    let current = get_utilization_target(pod, metric)?;
    let scale_target = |from: Amount, to: Amount| f64::from(current) * from.as_f64() / to.as_f64();
    let unclamped_target = match (
        compute_metric_request(metric, &pod.build_current_pod()),
        compute_metric_request(metric, &pod.build_recommended_pod()),
    ) {
        (Some(before), Some(after)) if is_above_min_replicas(pod, hpa) => scale_target(before, after).round(),
        // The new request enables a metric that was not computable.
        (None, Some(after)) => scale_target(
            compute_request_for_peak_load(pod, hpa, metric, current).unwrap_or(after).max(after),
            after,
        )
        .ceil(),
        _ => current.into(),
    };
    let recommended = (unclamped_target as u32).clamp(1, compute_max_target(pod, hpa, metric, current));
    Some(Change { current, recommended })
}

fn replay_history(pod: &PodSizingState, hpa: &Hpa, changes: &[Option<Change<u32>>]) -> Option<HpaReplay> {
    let load_history =
        pod.load_history.as_ref().filter(|load_history| !load_history.replicas_by_step.is_empty())?;
    let before: Vec<_> = hpa.metrics.iter().map(|metric| metric.target).collect();
    let after: Vec<_> = before
        .iter()
        .zip(changes)
        .map(|(target, change)| change.map_or(*target, |change| HpaTarget::Utilization(change.recommended)))
        .collect();
    let compute_replica_hours = |targets: &[HpaTarget], values| {
        load_history.simulate_replica_steps(hpa, targets, &values) * pod.context.window.step as f64
            / HOUR as f64
    };
    Some(HpaReplay {
        replica_hours: Change {
            current: compute_replica_hours(&before, pod.build_current_pod()),
            recommended: compute_replica_hours(&after, pod.build_recommended_pod()),
        },
    })
}

fn build_target_change(
    pod: &PodSizingState,
    hpa: &Hpa,
    metric: &HpaMetric,
    percent: Change<u32>,
    replay: Option<HpaReplay>,
) -> HpaTargetChange {
    let is_above_min_replicas = is_above_min_replicas(pod, hpa);
    let is_capped = is_above_min_replicas
        && compute_max_target(pod, hpa, metric, percent.current)
            < compute_final_target_cap(pod, hpa, percent.current);
    let commit_cap = match compute_commit_target_cap(pod, metric) {
        _ if is_capped => CommitCap::Binding,
        Some(_) => CommitCap::Satisfied,
        None => CommitCap::NotApplicable,
    };
    HpaTargetChange {
        hpa: hpa.name.clone(),
        scaled_object: hpa.scaled_object.clone(),
        resource: metric.resource,
        percent,
        request: Change {
            current: compute_metric_request(metric, &pod.build_current_pod()),
            recommended: compute_metric_request(metric, &pod.build_recommended_pod()),
        },
        is_above_min_replicas,
        commit_cap,
        replica_hours: replay.map(|replay| replay.replica_hours),
    }
}
