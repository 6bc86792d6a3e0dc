use crate::k8s::parse::objects::PodSpec;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{Path, Segment, YamlValue};

pub const RULE: Rule = Rule {
    name: "wrong-type",
    severity: Severity::Error,
    reason: "The API server rejects a pod template in which a field has the wrong type, such as a number as \
             the value of an environment variable.",
    fix: "Quote the value, or correct its indentation.",
    check: Check::Loader,
};

/// Deserializes `spec`. The violation omits serde's message, which quotes the value and could leak a secret.
pub fn parse_pod_spec(spec: &YamlValue, spec_path: &Path) -> Result<PodSpec, Violation> {
    serde::Deserialize::deserialize(spec).or_else(|_| serde_path_to_error::deserialize(spec)).map_err(
        |error| {
            let relative_path = error.path().iter().map(|segment| match segment {
                serde_path_to_error::Segment::Seq { index } => Segment::Index(*index),
                other => Segment::Key(other.to_string()),
            });
            let message = format!("`{}` has the wrong type", error.path());
            Violation::new(spec_path.iter().cloned().chain(relative_path).collect(), message)
        },
    )
}
