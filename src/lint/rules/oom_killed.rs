use crate::k8s::resource::Field;
use crate::k8s::resource::Resource::Memory;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::usage::SizedContainer;
use crate::lint::violation::Violation;
use crate::sizing::advice::{Code, Status};

pub const RULE: Rule = Rule {
    name: "oom-killed",
    severity: Severity::Warning,
    reason: "The container was OOM-killed, and this limit would not prevent another kill.",
    fix: "Raise the limit. `kubectl rightsize patch` computes a value.",
    check: Check::Usage(find_violations),
};

fn find_violations(container: &SizedContainer) -> Vec<Violation> {
    let is_limit_increased =
        container.get_change(Memory, Field::Limit).is_some_and(|change| change.recommended > change.current);
    let pod_limit = container.context.workload.template.resources.memory.limit;
    let is_pod_limit_increased = container.advice.status == Status::Underprovisioned
        && pod_limit.is_some()
        && container.advice.oom_floor > pod_limit;
    if container.advice.oom_kill_count == 0 || !(is_limit_increased || is_pod_limit_increased) {
        return Vec::new();
    }
    let note = container.iter_usage_notes().find(|(code, _)| *code == Code::OomKilled);
    Vec::from_iter(note.map(|(_, note)| container.build_violation(Memory, Field::Limit, format!("{note:#}"))))
}
