use crate::lint::context::WorkloadContext;
use crate::lint::object_index::get_scope_path;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "hpa-duplicate",
    severity: Severity::Error,
    reason: "The controller scales with neither of two HPAs that select the same pods. A KEDA \
             ScaledObject is an HPA too.",
    fix: "Merge the metrics into one HPA.",
    check: Check::Workload(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let duplicates = context.hpas.iter().enumerate().filter_map(|(hpa_index, hpa)| {
        // HPAs in separate directories, neither of which is the workload's, belong to different environments.
        let first = context.hpas[..hpa_index].iter().find(|other| {
            let [hpa_scope, other_scope, workload_scope] =
                [hpa.origin, other.origin, &context.object.origin].map(get_scope_path);
            other.id.namespace == hpa.id.namespace
                && (hpa_scope == other_scope || [hpa_scope, other_scope].contains(&workload_scope))
        })?;
        let message = format!("{} is scaled by {} already", context.object.id, first.id);
        Some(
            Violation::new(join_path(&[], &["spec", "scaleTargetRef", "name"]), message)
                .with_object_index(hpa.index),
        )
    });
    duplicates.collect()
}
