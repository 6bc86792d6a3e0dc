use crate::k8s::resource::Resource;
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "hpa-with-vpa",
    severity: Severity::Warning,
    reason: "The HPA adds pods to lower utilization, and the VPA changes the request that utilization is \
             measured against. The two controllers conflict.",
    fix: "Remove that resource from the VPA's `controlledResources`, or set its mode to \"Off\".",
    check: Check::Workload(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let pairs = context.vpas.iter().flat_map(|vpa| context.hpas.iter().map(move |hpa| (vpa, hpa)));
    pairs
        .filter_map(|(vpa_object, hpa)| {
            let vpa = &vpa_object.details.vpa;
            let is_shared = |resource: &Resource| {
                hpa.details.hpa.metrics.iter().filter(|metric| metric.resource == *resource).any(|metric| {
                    let mut container_names = context
                        .iter_long_running_containers()
                        .map(|(_, container, _)| &container.name)
                        .filter(|name| {
                            metric.container.as_ref().is_none_or(|metric_container| metric_container == *name)
                        });
                    container_names.any(|name| {
                        vpa.controls_container(name) && vpa.get_policy(name).controlled[*resource]
                    })
                })
            };
            let resource = Resource::ALL.into_iter().find(is_shared)?;
            let message = format!(
                "the VPA changes the {resource} request of {}, and {} scales on {resource}",
                context.object.id, hpa.id
            );
            Some(
                Violation::new(join_path(&[], &["spec", "updatePolicy", "updateMode"]), message)
                    .with_object_index(vpa_object.index),
            )
        })
        .collect()
}
