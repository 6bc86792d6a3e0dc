use crate::k8s::resource::Field;
use crate::k8s::resource::Resource::Memory;
use crate::k8s::time::format_instant;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::usage::SizedContainer;
use crate::lint::violation::Violation;
use crate::sizing::profile;

pub const RULE: Rule = Rule {
    name: "limit-below-peak",
    severity: Severity::Error,
    reason: "The container has used more memory than this limit allows. It will be OOM-killed at the next \
             such peak.",
    fix: "Raise the limit. `kubectl rightsize patch` computes a value.",
    check: Check::Usage(find_violations),
};

fn find_violations(container: &SizedContainer) -> Vec<Violation> {
    let (peak, limit) = (
        container.advice.usage.memory.map(|usage| usage.max),
        container.get_current_resources().memory.limit,
    );
    // Samples are stored with 7 significant digits, so a sample at the limit may round to slightly above it.
    let exceeded_limit =
        peak.zip(limit).filter(|(peak, limit)| limit.0 > 0 && limit.as_f64() < peak * (1.0 - 1e-6));
    Vec::from_iter(exceeded_limit.and_then(|(_, limit)| {
        let peak =
            profile::build_usage_profile(container.snapshot, container.history, &container.advice.container)
                .resources
                .memory?
                .peak;
        let message = format!(
            "the memory limit of {} is below the {} that {} used at {}",
            Memory.format_amount(limit),
            Memory.format_usage(peak.value),
            peak.pod,
            format_instant(peak.timestamp)
        );
        Some(container.build_violation(Memory, Field::Limit, message))
    }))
}
