use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "replicas-with-hpa",
    severity: Severity::Warning,
    reason: "Each apply or sync resets the replica count, regardless of load, until the HPA scales again.",
    fix: "Remove `replicas`. With client-side apply, first drop it by `kubectl apply \
          edit-last-applied`, or the count falls to 1 once.",
    check: Check::Workload(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    if context.object.origin.is_live() {
        return Vec::new();
    }
    Vec::from_iter(context.workload.replicas.zip(context.hpas.first()).map(|(replicas, hpa)| {
        Violation::new(
            join_path(&[], &["spec", "replicas"]),
            format!("replicas is fixed at {replicas}, and {} scales the workload", hpa.id),
        )
    }))
}
