use crate::k8s::rules::limit_range::find_rejections;
use crate::k8s::rules::pod::AdmissionRejection;
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "limit-range",
    severity: Severity::Error,
    reason: "A LimitRange applies defaults and then rejects pods outside its bounds. The workload itself is \
             accepted, but no pod starts.",
    fix: "Set a request and a limit within the bounds, or widen the LimitRange.",
    check: Check::Pod(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    context.collect_admission_violations(|pod, resource| {
        let is_defaulted = |rejection: &AdmissionRejection| {
            rejection
                .container_index
                .is_some_and(|index| pod.template.containers[index].resources[resource].limit.is_none())
        };
        let defaulted = pod.find_requests_above_limits(resource).filter(is_defaulted).map(|rejection| {
            AdmissionRejection {
                reason: format!("{}, which is a LimitRange default", rejection.reason),
                ..rejection
            }
        });
        defaulted
            .chain(context.limit_ranges.iter().flat_map(|range| find_rejections(range, pod, resource)))
            .collect()
    })
}
