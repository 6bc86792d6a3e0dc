use crate::k8s::resource::Resource::Cpu;
use crate::k8s::resource::{Amount, Field};
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "low-cpu-limit",
    severity: Severity::Warning,
    reason: "Under a low CPU limit that equals the request, start-up and every burst are throttled, \
             however idle the node is.",
    fix: "Remove the CPU limit, or raise it well above the request.",
    check: Check::Pod(find_violations),
};

/// A CPU quota of half of each 100 ms CFS period.
const LOW_CPU_LIMIT_THRESHOLD: Amount = Amount(500);

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    context
        .iter_long_running_containers()
        .filter_map(|(index, container, values)| {
            let limit = container.resources.cpu.limit.filter(|limit| {
                (Amount(1)..LOW_CPU_LIMIT_THRESHOLD).contains(limit) && values.cpu.request == Some(*limit)
            })?;
            let message = format!(
                "the CPU limit of {} equals the request, and allows {} ms of work in each 100",
                Cpu.format_amount(limit),
                limit.as_f64() / 10.0
            );
            Some(
                context
                    .build_violation(Some(index), Cpu, Field::Limit, message)
                    .with_magnitude(LOW_CPU_LIMIT_THRESHOLD.as_f64() / limit.as_f64()),
            )
        })
        .collect()
}
