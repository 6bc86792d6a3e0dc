use crate::k8s::resource::Resource::Memory;
use crate::lint::context::LintInputs;
use crate::lint::object::ObjectDetails;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "memory-hpa",
    severity: Severity::Note,
    reason: "Most runtimes do not release allocated memory, and adding pods does not reduce it. An HPA that \
             scales on memory rarely scales down.",
    fix: "Scale on CPU, or on a load metric such as request rate or queue length.",
    check: Check::Inputs(find_violations),
};

fn find_violations(inputs: &LintInputs) -> Vec<Violation> {
    inputs
        .objects
        .iter()
        .enumerate()
        .filter_map(|(index, object)| {
            let ObjectDetails::Hpa(hpa) = &object.details else { return None };
            let (_, path) =
                hpa.iter_metrics().find(|(metric, _)| metric.resource == Memory && !hpa.is_generated())?;
            Some(
                Violation::new(path, "the autoscaler scales on memory, and so will rarely scale down")
                    .with_object_index(index),
            )
        })
        .collect()
}
