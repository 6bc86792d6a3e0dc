use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "parallel-quorum",
    severity: Severity::Warning,
    reason: "With Parallel pod management, an HPA removes several members at once, which can lose the \
             quorum. Without an HPA, Parallel is the usual policy for such products.",
    fix: "Remove the HPA, or use `podManagementPolicy: OrderedReady`.",
    check: Check::Workload(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let hpa = if context.workload.has_parallel_pod_management { context.hpas.first() } else { None };
    Vec::from_iter(hpa.and_then(|hpa| {
        let message = format!(
            "{} can stop several {} members at once",
            hpa.id,
            super::hpa_on_quorum::detect_quorum_product(context)?
        );
        Some(Violation::new(join_path(&[], &["spec", "podManagementPolicy"]), message))
    }))
}
