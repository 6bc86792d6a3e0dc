use crate::k8s::resource::Field;
use crate::k8s::resource::Resource::Cpu;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::usage::SizedContainer;
use crate::lint::violation::Violation;
use crate::sizing::advice::Code;

pub const RULE: Rule = Rule {
    name: "throttled",
    severity: Severity::Warning,
    reason: "The container is frequently throttled at this CPU limit. Its latency increases, and its usage \
             understates its demand.",
    fix: "Raise or remove the CPU limit.",
    check: Check::Usage(find_violations),
};

fn find_violations(container: &SizedContainer) -> Vec<Violation> {
    let limit = container.advice.get_change(Cpu, Field::Limit);
    if !container.advice.has_note(Code::Throttled) || limit.current == limit.recommended {
        return Vec::new();
    }
    Vec::from_iter(container.advice.throttled_ratio.map(|ratio| {
        container.build_violation(
            Cpu,
            Field::Limit,
            format!(
                "the container was throttled in {:.0}% of CFS periods under this CPU limit",
                ratio * 100.0
            ),
        )
    }))
}
