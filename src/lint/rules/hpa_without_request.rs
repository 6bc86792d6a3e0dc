use crate::k8s::autoscaler::HpaTarget;
use crate::k8s::resource::Field;
use crate::k8s::rules::hpa;
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "hpa-without-request",
    severity: Severity::Error,
    reason: "A Utilization target is a percentage of the requests. If one container has none, the HPA \
             cannot compute the metric and never scales on it.",
    fix: "Give each container, sidecars included, that request. Or use a ContainerResource metric or \
          an AverageValue target.",
    check: Check::Pod(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let mut violations = Vec::new();
    for (autoscaler, (metric, path)) in
        context.hpas.iter().flat_map(|hpa| hpa.details.iter_metrics().map(move |metric| (hpa, metric)))
    {
        let (resource, is_utilization) =
            (metric.resource, matches!(metric.target, HpaTarget::Utilization(_)));
        if !is_utilization || hpa::compute_metric_request(metric, &context.pod).is_some() {
            continue;
        }
        let measured_containers: Vec<_> = context
            .iter_long_running_containers()
            .filter(|(_, container, _)| hpa::includes_container(metric, container))
            .collect();
        let without_request =
            measured_containers.iter().filter(|(.., values)| values[resource].request.is_none());
        // If no container lacks the request, all requests are zero: report the first container.
        let fallback = if without_request.clone().count() == 0 { measured_containers.first() } else { None };
        let offending_containers = without_request.chain(fallback);
        violations.extend(offending_containers.map(|(index, ..)| {
            let message = format!(
                "{} scales on {resource} utilization, and this container has no {resource} request",
                autoscaler.id
            );
            context.build_violation(Some(*index), resource, Field::Request, message)
        }));
        if measured_containers.is_empty()
            && let Some(name) = &metric.container
        {
            violations.push(
                Violation::new(path, format!("{} has no container `{name}`", context.object.id))
                    .with_object_index(autoscaler.index),
            );
        }
    }
    violations
}
