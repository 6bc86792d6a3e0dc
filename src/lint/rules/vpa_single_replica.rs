use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "vpa-single-replica",
    severity: Severity::Warning,
    reason: "The VPA applies new values by evicting pods. By default it does not evict a single replica, \
             which then keeps its old values; with `minReplicas: 1` each change is an outage.",
    fix: "Run two replicas, or use the mode Initial or InPlaceOrRecreate.",
    check: Check::Workload(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let is_single_replica = context.get_min_replicas() == 1 && !context.object.id.kind.is_unscalable();
    let evicting_vpas = context
        .vpas
        .iter()
        .filter(|vpa| is_single_replica && matches!(vpa.details.vpa.mode.as_str(), "Recreate" | "Auto"));
    evicting_vpas
        .map(|vpa_object| {
            let outcome = if vpa_object.details.min_replicas == Some(1) {
                "each eviction is an outage"
            } else {
                "by default the VPA never evicts that pod"
            };
            let message = format!("{} may have only one pod, so {outcome}", context.object.id);
            Violation::new(join_path(&[], &["spec", "updatePolicy", "updateMode"]), message)
                .with_object_index(vpa_object.index)
        })
        .collect()
}
