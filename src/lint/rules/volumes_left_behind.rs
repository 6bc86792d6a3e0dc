use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "volumes-left-behind",
    severity: Severity::Note,
    reason: "When an HPA scales a StatefulSet down, the pods' volumes are retained and still billed. The \
             next scale-up reuses their stale data.",
    fix: "Set `persistentVolumeClaimRetentionPolicy.whenScaled` to Delete, or to Retain if that is \
          intended.",
    check: Check::Workload(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    if !context.workload.lacks_volume_retention_policy {
        return Vec::new();
    }
    Vec::from_iter(context.hpas.first().map(|hpa| {
        Violation::new(
            join_path(&[], &["spec", "volumeClaimTemplates"]),
            format!("these volumes are retained when {} scales down", hpa.id),
        )
    }))
}
