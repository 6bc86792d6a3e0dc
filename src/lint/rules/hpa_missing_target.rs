use crate::k8s::kind::Kind;
use crate::lint::context::LintInputs;
use crate::lint::object::ObjectDetails;
use crate::lint::object_index::get_object_key;
use crate::lint::raw_object::is_placeholder;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "hpa-missing-target",
    severity: Severity::Warning,
    reason: "An HPA whose target does not exist scales nothing, and reports the error only in its status.",
    fix: "Correct the kind, name or namespace, or lint the target together with the HPA.",
    check: Check::Inputs(find_violations),
};

fn find_violations(inputs: &LintInputs) -> Vec<Violation> {
    inputs
        .objects
        .iter()
        .enumerate()
        .filter_map(|(index, object)| {
            let ObjectDetails::Hpa(hpa) = &object.details else { return None };
            // A release that could not be rendered may have the target.
            let is_namespace_unchecked = inputs
                .unchecked_namespaces
                .iter()
                .any(|namespace| namespace.is_none_or(|name| ["", name].contains(&&*hpa.target.namespace)));
            // Targets of other kinds are not checked, because an operator may create them.
            let is_checkable = Kind::iter_controllers().any(|kind| {
                !kind.is_unscalable() && kind.as_str().eq_ignore_ascii_case(hpa.target.kind.as_str())
            }) && !is_placeholder(&hpa.target.name)
                && !is_namespace_unchecked;
            (is_checkable
                && inputs
                    .object_index
                    .find_candidates(get_object_key(&hpa.target), &object.origin)
                    .is_empty())
            .then(|| {
                let message = format!(
                    "no {} `{}` is among the inputs, in this namespace",
                    hpa.target.kind, hpa.target.name
                );
                Violation::new(join_path(&[], &["spec", "scaleTargetRef", "name"]), message)
                    .with_object_index(index)
            })
        })
        .collect()
}
