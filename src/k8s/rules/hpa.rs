//! The HPA controller's replica calculation.

use super::pod::Pod;
use crate::k8s::autoscaler::{Hpa, HpaMetric, HpaTarget};
use crate::k8s::resource::{Amount, Resource};
use crate::k8s::workload::{Container, Role};

/// A `Resource` metric sums the regular containers and the native sidecars.
pub fn includes_container(metric: &HpaMetric, container: &Container) -> bool {
    metric.container.as_ref().map_or(container.role != Role::Init, |name| *name == container.name)
}

/// Whether the metric is measured against the pod-level request, and not the containers'.
pub fn uses_pod_request(metric: &HpaMetric, pod: &Pod) -> bool {
    metric.container.is_none() && pod.pod_level_resources[metric.resource].request.is_some()
}

/// Returns the request that a Utilization target is a percentage of, or `None` if an included container has
/// no request.
pub fn compute_metric_request(metric: &HpaMetric, pod: &Pod) -> Option<Amount> {
    let included = pod
        .template
        .containers
        .iter()
        .zip(&pod.container_resources)
        .filter(|(container, _)| includes_container(metric, container));
    let containers_total = included.map(|(_, resources)| resources[metric.resource].request).sum();
    let request = if uses_pod_request(metric, pod) {
        pod.pod_level_resources[metric.resource].request
    } else {
        containers_total
    };
    request.filter(|request| *request > Amount::ZERO)
}

/// Returns the mean usage per pod divided by `target`.
pub fn compute_usage_ratio(
    resource: Resource,
    target: HpaTarget,
    request: Option<Amount>,
    usage: f64,
) -> Option<f64> {
    let ratio = match target {
        HpaTarget::Utilization(percent) => {
            (100.0 * usage / resource.to_base_units(request?) + 1e-9).floor() / f64::from(percent)
        }
        HpaTarget::AverageValue(value) => usage / resource.to_base_units(value),
    };
    ratio.is_finite().then_some(ratio)
}

/// Returns the largest replica count that any metric proposes. A `None` ratio prevents scale-down.
pub fn compute_desired_replicas(hpa: &Hpa, replicas: u32, ratios: impl Iterator<Item = Option<f64>>) -> u32 {
    let propose_replicas = |ratio: Option<f64>| match ratio {
        Some(ratio) if !(1.0 - hpa.tolerance_down..=1.0 + hpa.tolerance_up).contains(&ratio) => {
            (ratio * f64::from(replicas)).ceil() as u32
        }
        _ => replicas,
    };
    ratios.map(propose_replicas).max().unwrap_or(replicas).min(hpa.max_replicas).max(hpa.min_replicas).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replica_calculation_matches_hpa_controller() {
        let hpa = Hpa {
            min_replicas: 2,
            max_replicas: 10,
            tolerance_down: 0.1,
            tolerance_up: 0.1,
            ..Hpa::default()
        };
        let compute_replicas =
            |ratios: &[Option<f64>]| compute_desired_replicas(&hpa, 4, ratios.iter().copied());
        assert_eq!(
            compute_usage_ratio(Resource::Cpu, HpaTarget::Utilization(50), Some(Amount(200)), 0.2019),
            Some(2.0)
        );
        assert_eq!(
            [1.1, 1.11, 0.9, 0.7, 0.1, 9.0].map(|ratio| compute_replicas(&[Some(ratio)])),
            [4, 5, 4, 3, 2, 10]
        );
        assert_eq!(compute_replicas(&[Some(0.5), Some(1.5)]), 6);
        assert_eq!(compute_replicas(&[Some(0.5), None]), 4);
    }
}
