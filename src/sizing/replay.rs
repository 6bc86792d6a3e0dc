//! Reconstructs the load history of a workload, and simulates its HPA under other requests and targets.

use std::collections::{BTreeMap, HashMap};

use super::usage::history::WorkloadHistory;
use super::usage::series::Series;
use crate::k8s::autoscaler::{Hpa, HpaMetric, HpaTarget};
use crate::k8s::resource::PerResource;
use crate::k8s::rules::hpa;
use crate::k8s::rules::pod::Pod;
use crate::k8s::time::Step;
use crate::k8s::workload::{PodTemplate, Role};

/// The replica count and mean usage of a workload in each step.
pub struct LoadHistory {
    /// Steps without replicas are omitted.
    pub replicas_by_step: BTreeMap<Step, u32>,
    /// Mean usage over pods, keyed by container name.
    mean_usage_by_container: HashMap<String, PerResource<Series>>,
}

impl LoadHistory {
    pub fn from_history(history: &WorkloadHistory) -> Self {
        let containers = &history.workload.template.containers;
        let get_container_histories = |name: &str| {
            history
                .container_histories
                .iter()
                .filter(|container_history| container_history.container == name)
                .collect::<Vec<_>>()
        };
        let mut replicas_by_step = BTreeMap::new();
        for container in containers.iter().filter(|container| container.role == Role::Regular) {
            let mut counts: BTreeMap<Step, u32> = BTreeMap::new();
            let last_step = history.get_step_range().map_or(0, |span| span.end - 1);
            for cpu in get_container_histories(&container.name)
                .iter()
                .map(|container_history| &container_history.metrics.usage.cpu)
            {
                // Counted at the step's end, so that a pod and its replacement are not two replicas.
                for (step, _) in
                    cpu.iter_points().filter(|(step, _)| *step == last_step || cpu.get(step + 1).is_some())
                {
                    *counts.entry(step).or_default() += 1;
                }
            }
            for (step, count) in counts {
                replicas_by_step
                    .entry(step)
                    .and_modify(|max_count| *max_count = count.max(*max_count))
                    .or_insert(count);
            }
        }
        let means = containers.iter().map(|container| {
            let container_histories = get_container_histories(&container.name);
            (
                container.name.clone(),
                PerResource::from_fn(|resource| {
                    Series::compute_mean(
                        container_histories
                            .iter()
                            .map(|container_history| &container_history.metrics.usage[resource]),
                    )
                }),
            )
        });
        Self { replicas_by_step, mean_usage_by_container: means.collect() }
    }

    /// Returns the mean usage per pod of the containers that `metric` covers.
    pub fn compute_usage_per_pod(&self, metric: &HpaMetric, template: &PodTemplate) -> Series {
        let covered_containers =
            template.containers.iter().filter(|container| hpa::includes_container(metric, container));
        covered_containers.fold(Series::default(), |mut sum, container| {
            sum.add_series(&self.mean_usage_by_container[&container.name][metric.resource]);
            sum
        })
    }

    /// Returns the fraction of steps whose replica count satisfies `predicate`, or `None` without history.
    pub fn compute_step_fraction(&self, predicate: impl Fn(u32) -> bool) -> Option<f64> {
        (!self.replicas_by_step.is_empty()).then(|| {
            self.replicas_by_step.values().filter(|count| predicate(**count)).count() as f64
                / self.replicas_by_step.len() as f64
        })
    }

    /// Returns the lowest replica count that is not exceeded in more than `fraction` of the steps.
    pub fn find_replica_count_quantile(&self, fraction: f64) -> Option<u32> {
        let mut counts: Vec<u32> = self.replicas_by_step.values().copied().collect();
        let index = ((counts.len() as f64 * fraction) as usize).min(counts.len().checked_sub(1)?);
        Some(*counts.select_nth_unstable(index).1)
    }

    /// Returns the simulated replica count summed over all steps. Assumes evenly distributed load.
    pub fn simulate_replica_steps(&self, hpa: &Hpa, targets: &[HpaTarget], pod: &Pod) -> f64 {
        let metrics: Vec<_> = hpa
            .metrics
            .iter()
            .map(|metric| {
                (
                    metric.resource,
                    hpa::compute_metric_request(metric, pod),
                    self.compute_usage_per_pod(metric, pod.template),
                )
            })
            .collect();
        let mut simulated_replicas = None;
        let mut simulate_step = |(&step, &observed_replicas): (&Step, &u32)| {
            let previous_replicas = simulated_replicas.unwrap_or(observed_replicas);
            let ratios = metrics.iter().zip(targets).map(|((resource, request, usage_per_pod), target)| {
                hpa::compute_usage_ratio(
                    *resource,
                    *target,
                    *request,
                    f64::from(usage_per_pod.get(step)?) * f64::from(observed_replicas)
                        / f64::from(previous_replicas),
                )
            });
            // Other metrics are not recorded, so assume that they required the observed replica count.
            let other_metrics_replicas = if hpa.has_other_metrics { observed_replicas } else { 0 };
            let desired_replicas = if metrics.is_empty() {
                observed_replicas
            } else {
                hpa::compute_desired_replicas(hpa, previous_replicas, ratios).max(other_metrics_replicas)
            };
            f64::from(*simulated_replicas.insert(desired_replicas))
        };
        self.replicas_by_step.iter().map(&mut simulate_step).sum()
    }
}
