use crate::k8s::kind::Kind;
use crate::lint::raw_object::{RawObject, is_placeholder};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{Segment, join_path};

pub const RULE: Rule = Rule {
    name: "vpa-invalid-mode",
    severity: Severity::Error,
    reason: "The API server rejects a VPA with an unknown mode. Without quotes, kubectl parses Off as \
             false.",
    fix: "Write \"Off\", Initial, Recreate or InPlaceOrRecreate.",
    check: Check::RawObject(find_violations),
};

const UPDATE_MODES: &[&str] = &["Off", "Initial", "Recreate", "InPlaceOrRecreate", "InPlace", "Auto"];
const CONTAINER_MODES: &[&str] = &["Off", "Auto"];

fn find_violations(RawObject { data, kind, .. }: &RawObject) -> Vec<Violation> {
    if *kind != Kind::VerticalPodAutoscaler {
        return Vec::new();
    }
    let container_modes = (0..data.get_items("spec.resourcePolicy.containerPolicies").len()).map(|index| {
        let policies_path = join_path(&[], &["spec", "resourcePolicy", "containerPolicies"]);
        ([policies_path, vec![Segment::Index(index), "mode".into()]].concat(), CONTAINER_MODES)
    });
    container_modes
        .chain([(join_path(&[], &["spec", "updatePolicy", "updateMode"]), UPDATE_MODES)])
        .filter_map(|(mode_path, modes)| {
            let value = data.get_by_path(&mode_path)?;
            let text = value.as_text().filter(|text| !is_placeholder(text))?;
            let message = match value.to_json().is_string() {
                true if modes.contains(&text) => return None,
                true => format!("`{text}` is not one of {}", modes.join(", ")),
                false => format!("without quotes, `{text}` is not a string"),
            };
            Some(
                Violation::new(mode_path, message)
                    .with_fix(modes.iter().copied().find(|mode| mode.eq_ignore_ascii_case(text))),
            )
        })
        .collect()
}
