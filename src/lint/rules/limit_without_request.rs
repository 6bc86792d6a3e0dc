use crate::k8s::resource::{Amount, Field, Resource};
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{Edit, YamlValue};

pub const RULE: Rule = Rule {
    name: "limit-without-request",
    severity: Severity::Note,
    reason: "Kubernetes copies a limit into a missing request, so the whole limit is reserved on the \
             node.",
    fix: "Set the request explicitly. `--fix` writes the effective request.",
    check: Check::Pod(find_violations),
};

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let entries = context.iter_long_running_containers().flat_map(|(index, container, _)| {
        Resource::ALL.map(|resource| (index, resource, container.resources[resource]))
    });
    entries
        .filter_map(|(index, resource, declared)| {
            // A memory limit below 1 MB is a unit error, and must not be copied to the request.
            let min_limit = if resource == Resource::Cpu {
                Amount(1)
            } else {
                super::memory_unit::MIN_PLAUSIBLE_MEMORY_BYTES
            };
            let amount = declared.limit.filter(|limit| declared.request.is_none() && *limit >= min_limit)?;
            // `1.3Gi` is a fractional byte count, and a request rounded up from it would exceed the limit.
            let (limit, is_exact) = (
                resource.format_bound(amount),
                resource.format_bound(amount) == resource.format_amount(amount),
            );
            let message =
                format!("with no {resource} request, the container reserves its whole limit of {limit}");
            let edits = Vec::from_iter(is_exact.then(|| {
                Edit::set(
                    context.build_field_path(Some(index), resource, Field::Request),
                    YamlValue::from_string(limit),
                )
            }));
            Some(Violation { edits, ..context.build_violation(Some(index), resource, Field::Limit, message) })
        })
        .collect()
}
