//! Fits increases to ResourceQuotas. A pod that exceeds a quota is rejected, which stalls the rollout.

use super::constraint_fit;
use crate::k8s::inventory::Quota;
use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::rules::pod::Pod;
use crate::k8s::rules::quota::applies_to_pod;
use crate::sizing::note::{ConstraintNote, QuotaKey};
use crate::sizing::state::PodSizingState;

/// All increases in `namespace_pods` share the remaining quota. Decreases free none, because they may never
/// be applied.
pub fn fit_to_quotas(namespace_pods: &mut [PodSizingState]) {
    let Some(first_pod) = namespace_pods.first() else { return };
    let (quotas, namespace) = (&first_pod.context.constraints.quotas, &first_pod.get_workload().id.namespace);
    let mut pods: Vec<&mut PodSizingState> = namespace_pods.iter_mut().collect();
    // Workloads with OOM kills have priority.
    pods.sort_by_key(|pod| pod.containers.iter().all(|state| state.input.summary.oom_kills.is_empty()));
    for quota in quotas.iter().filter(|quota| quota.namespace == *namespace) {
        let mut budgets = Vec::new();
        for resource in Resource::ALL {
            budgets.extend(
                [Field::Limit, Field::Request].map(|field| QuotaBudget::new(&pods, quota, resource, field)),
            );
        }
        let mut budgets: Vec<_> = budgets.into_iter().flatten().collect();
        for pod in pods.iter_mut().filter(|pod| applies_to_pod(quota, &pod.build_recommended_pod())) {
            budgets.iter().for_each(|budget| budget.fit_increases(pod));
            if let Some(note) = budgets.iter().find_map(|budget| budget.find_blocked_rollout(pod)) {
                revert_changes(pod, &note);
            }
            budgets.iter_mut().for_each(|budget| budget.charge_advice(pod));
        }
    }
}

/// The remaining amount of one quota key, such as `requests.cpu`.
struct QuotaBudget<'a> {
    quota: &'a Quota,
    resource: Resource,
    field: Field,
    remaining: u64,
    /// The part of `remaining` reserved for the surge pods of earlier workloads. Rollouts can run
    /// sequentially, so this is a maximum, not a sum.
    surge_reserve: u64,
}

enum QuotaViolation {
    /// A container omits a value that the quota tracks.
    MissingValue,
    Exceeded {
        increase: Amount,
        surge: Amount,
    },
}

fn count_replicas(pod: &PodSizingState) -> u32 {
    pod.get_workload().replicas.max(pod.get_workload().iter_running_pods().count() as u32)
}

fn has_changes(pod: &PodSizingState) -> bool {
    let (current, recommended) = (pod.build_current_pod(), pod.build_recommended_pod());
    current.container_resources != recommended.container_resources
        || current.pod_level_resources != recommended.pod_level_resources
}

/// Whether a change cannot reach the pods unless an extra pod is admitted.
fn needs_surge(pod: &PodSizingState) -> bool {
    count_surge_pods(pod) > 0 && !pod.get_workload().can_roll_without_surge(count_replicas(pod))
}

fn count_surge_pods(pod: &PodSizingState) -> u64 {
    let (replicas, is_in_place) =
        (count_replicas(pod), pod.containers.iter().any(|state| state.input.policy.restrictions.is_in_place));
    if is_in_place { 0 } else { pod.get_workload().count_surge_pods(replicas).min(replicas.into()) }
}

fn revert_changes(pod: &mut PodSizingState, note: &ConstraintNote) {
    pod.pod_resources = pod.build_current_pod().pod_level_resources;
    for state in pod.iter_editable_mut() {
        for resource in Resource::ALL {
            state.draft.override_values(resource, state.draft.get_current_resources()[resource]);
        }
        state.add_note(note.clone());
    }
}

impl<'a> QuotaBudget<'a> {
    fn new(pods: &[&mut PodSizingState], quota: &'a Quota, resource: Resource, field: Field) -> Option<Self> {
        let mut budget =
            Self { quota, resource, field, remaining: quota.hard[resource][field]?.0, surge_reserve: 0 };
        let get_usage = |pod: &PodSizingState| {
            let pod_count = if pod.get_workload().is_batch {
                pod.get_workload().iter_running_pods().count() as u32
            } else {
                count_replicas(pod)
            };
            Amount(budget.get_current_charge(pod).saturating_mul(pod_count.into()))
        };
        let used = quota.used[resource][field].unwrap_or_else(|| pods.iter().map(|pod| get_usage(pod)).sum());
        budget.remaining = budget.remaining.saturating_sub(used.0);
        Some(budget)
    }

    fn get_charge(&self, pod: &Pod) -> u64 {
        pod.compute_effective_amount(self.resource, self.field).0
    }

    fn get_current_charge(&self, pod: &PodSizingState) -> u64 {
        let current = pod.build_current_pod();
        if applies_to_pod(self.quota, &current) { self.get_charge(&current) } else { 0 }
    }

    fn get_key(&self) -> QuotaKey {
        QuotaKey { quota: self.quota.name.clone(), resource: self.resource, field: self.field }
    }

    /// Returns the number of surge pods to reserve quota for: as many as currently fit, and at least one if
    /// the rollout requires surge.
    fn count_reserved_pods(&self, pod: &PodSizingState) -> u64 {
        let surge_count = count_surge_pods(pod);
        let admissible_count =
            self.remaining.checked_div(self.get_current_charge(pod)).unwrap_or(surge_count);
        surge_count.min(admissible_count).max(needs_surge(pod).into())
    }

    fn fit_increases(&self, pod: &mut PodSizingState) {
        let (current, current_charge) = (pod.build_current_pod(), self.get_current_charge(pod));
        let (replicas, surge_pods) = (u64::from(count_replicas(pod).max(1)), self.count_reserved_pods(pod));
        let (resource, field) = (self.resource, self.field);
        let find_violation = |candidate: &Pod| {
            let mut containers = candidate.container_resources.iter().zip(&current.container_resources);
            let is_dropped =
                containers.any(|(new, old)| new[resource][field].is_none() && old[resource][field].is_some());
            if is_dropped && !candidate.has_pod_level_resources() {
                return Some(QuotaViolation::MissingValue);
            }
            let charge = self.get_charge(candidate);
            let increase = charge.saturating_sub(current_charge).saturating_mul(replicas);
            let surge = charge.saturating_mul(surge_pods).max(self.surge_reserve);
            (increase > 0 && increase.saturating_add(surge) > self.remaining)
                .then_some(QuotaViolation::Exceeded { increase: Amount(increase), surge: Amount(surge) })
        };
        constraint_fit::fit_to_constraint(pod, resource, find_violation, |violation, outcome| {
            let (key, remaining) = (self.get_key(), Amount(self.remaining));
            match violation {
                QuotaViolation::MissingValue => ConstraintNote::QuotaRequiresValue { key, outcome },
                QuotaViolation::Exceeded { increase, surge } => {
                    ConstraintNote::ExceedsQuota { key, increase, surge, remaining, outcome }
                }
            }
        });
    }

    /// Returns a note if the rollout of any change, even a decrease, could not create its first pod.
    fn find_blocked_rollout(&self, pod: &PodSizingState) -> Option<ConstraintNote> {
        let charge = self.get_charge(&pod.build_recommended_pod());
        (needs_surge(pod) && has_changes(pod) && charge > self.remaining).then(|| {
            ConstraintNote::RolloutExceedsQuota {
                key: self.get_key(),
                required: Amount(charge),
                remaining: Amount(self.remaining),
            }
        })
    }

    fn charge_advice(&mut self, pod: &PodSizingState) {
        if has_changes(pod) {
            let charge = self.get_charge(&pod.build_recommended_pod());
            let increase = charge
                .saturating_sub(self.get_current_charge(pod))
                .saturating_mul(count_replicas(pod).max(1).into());
            self.surge_reserve = self.surge_reserve.max(charge.saturating_mul(self.count_reserved_pods(pod)));
            self.remaining = self.remaining.saturating_sub(increase);
        }
    }
}
