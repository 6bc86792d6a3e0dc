use crate::k8s::kind::Kind;
use crate::lint::raw_object::{RawObject, parse_quantity};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{Segment, join_path};

pub const RULE: Rule = Rule {
    name: "vpa-bounds",
    severity: Severity::Error,
    reason: "The VPA's admission controller rejects a `minAllowed` above the `maxAllowed`.",
    fix: "Swap or correct `minAllowed` and `maxAllowed`.",
    check: Check::RawObject(find_violations),
};

fn find_violations(RawObject { data, kind, .. }: &RawObject) -> Vec<Violation> {
    let policies = if *kind == Kind::VerticalPodAutoscaler {
        data.get_items("spec.resourcePolicy.containerPolicies")
    } else {
        &[]
    };
    let entries = policies
        .iter()
        .enumerate()
        .flat_map(|(index, policy)| ["cpu", "memory"].map(|resource| (index, policy, resource)));
    entries
        .filter_map(|(index, policy, resource)| {
            let get_bound = |key| parse_quantity(policy.get(key)?.get(resource)?).ok();
            let (min, max) = get_bound("minAllowed")
                .zip(get_bound("maxAllowed"))
                .filter(|(min, max)| min.thousandths > max.thousandths)?;
            let policy_path =
                ["spec".into(), "resourcePolicy".into(), "containerPolicies".into(), Segment::Index(index)];
            let message = format!("the {resource} minAllowed of {min} is above the maxAllowed of {max}");
            Some(
                Violation::new(join_path(&policy_path, &["minAllowed", resource]), message)
                    .with_container(policy.get_text("containerName")),
            )
        })
        .collect()
}
