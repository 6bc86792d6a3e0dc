use crate::k8s::resource::Field;
use crate::k8s::resource::Resource::Cpu;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::usage::SizedContainer;
use crate::lint::violation::Violation;
use crate::sizing::note::UsageNote;

pub const RULE: Rule = Rule {
    name: "hot-pod",
    severity: Severity::Warning,
    reason: "An HPA scales on the average across pods. A pod that receives most of the load can be \
             overloaded while the average is on target.",
    fix: "Spread the load, or scale on a metric that shows the busiest pod.",
    check: Check::Usage(find_violations),
};

fn find_violations(container: &SizedContainer) -> Vec<Violation> {
    let hpa = container
        .history
        .workload
        .hpas
        .iter()
        .find(|hpa| hpa.metrics.iter().any(|metric| metric.resource == Cpu));
    let busiest_replica = container.iter_usage_notes().find_map(|(_, note)| match note {
        UsageNote::UnevenReplicas { replica, .. } => Some(replica),
        _ => None,
    });
    Vec::from_iter(hpa.zip(busiest_replica).map(|(hpa, replica)| {
        container.build_violation(
            Cpu,
            Field::Request,
            format!("the average that HPA {} scales on hides a hot pod. {replica}", hpa.name),
        )
    }))
}
