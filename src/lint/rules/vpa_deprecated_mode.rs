use crate::k8s::kind::Kind;
use crate::lint::raw_object::RawObject;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "vpa-deprecated-mode",
    severity: Severity::Warning,
    reason: "The mode Auto is deprecated. It evicts pods, exactly as Recreate does.",
    fix: "Use Recreate, or InPlaceOrRecreate to avoid restarts.",
    check: Check::RawObject(find_violations),
};

fn find_violations(RawObject { data, kind, .. }: &RawObject) -> Vec<Violation> {
    let is_auto =
        *kind == Kind::VerticalPodAutoscaler && data.get_text("spec.updatePolicy.updateMode") == Some("Auto");
    Vec::from_iter(is_auto.then(|| {
        Violation::new(join_path(&[], &["spec", "updatePolicy", "updateMode"]), "the mode Auto is deprecated")
            .with_fix(Some("Recreate"))
    }))
}
