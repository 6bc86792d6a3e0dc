use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::usage::SizedContainer;
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "request-above-bounds",
    severity: Severity::Warning,
    reason: "The container reserves more than it uses, and the scheduler cannot allocate the excess to \
             other pods.",
    fix: "Lower the request with `kubectl rightsize patch`, which moves any HPA target with it.",
    check: Check::Usage(find_violations),
};

fn find_violations(container: &SizedContainer) -> Vec<Violation> {
    container.find_requests_outside_bounds(std::cmp::Ordering::Less)
}
