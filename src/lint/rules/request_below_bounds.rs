use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::usage::SizedContainer;
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "request-below-bounds",
    severity: Severity::Warning,
    reason: "The container needs more than it reserves. On a full node it is starved of CPU, or evicted \
             for its memory.",
    fix: "Raise the request, with `kubectl rightsize patch`.",
    check: Check::Usage(find_violations),
};

fn find_violations(container: &SizedContainer) -> Vec<Violation> {
    container.find_requests_outside_bounds(std::cmp::Ordering::Greater)
}
