use crate::lint::raw_object::{RawObject, ResourceOwner};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{Segment, join_path};

pub const RULE: Rule = Rule {
    name: "invalid-resize-policy",
    severity: Severity::Error,
    reason: "The API server rejects a `resizePolicy` unless it has at most one entry each for cpu and \
             memory, with NotRequired or RestartContainer. RestartContainer is invalid in a pod with \
             `restartPolicy: Never`.",
    fix: "List cpu and memory at most once each, with NotRequired or RestartContainer.",
    check: Check::RawObject(find_violations),
};

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    let pod = raw_object.pod_spec_path.as_ref().and_then(|pod| raw_object.data.get_by_path(pod));
    let never_restarts = pod.and_then(|spec| spec.get_text("restartPolicy")) == Some("Never");
    raw_object
        .resource_owners
        .iter()
        .filter(|owner| owner.container.is_some())
        .flat_map(|owner| check_resize_policies(owner, never_restarts))
        .collect()
}

fn check_resize_policies(owner: &ResourceOwner, never_restarts: bool) -> impl Iterator<Item = Violation> {
    let policies = owner.data.get_items("resizePolicy");
    policies.iter().enumerate().filter_map(move |(index, entry)| {
        let [name, policy] =
            ["resourceName", "restartPolicy"].map(|key| entry.get_text(key).unwrap_or_default());
        let (key, message) = match (name, policy) {
            _ if !matches!(name, "cpu" | "memory") => {
                ("resourceName", format!("`{name}` is neither cpu nor memory"))
            }
            _ if policies[..index].iter().any(|earlier| earlier.get_text("resourceName") == Some(name)) => {
                ("resourceName", format!("{name} has two resize policies"))
            }
            (_, "RestartContainer") if never_restarts => (
                "restartPolicy",
                "a pod with `restartPolicy: Never` cannot restart a container to resize it".to_owned(),
            ),
            (_, "RestartContainer" | "NotRequired") => return None,
            _ => ("restartPolicy", format!("`{policy}` is neither NotRequired nor RestartContainer")),
        };
        let value_path =
            join_path(&[&owner.path[..], &["resizePolicy".into(), Segment::Index(index)]].concat(), &[key]);
        Some(Violation::new(value_path, message).with_container(owner.container))
    })
}
