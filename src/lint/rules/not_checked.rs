use crate::lint::rule::{Check, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "not-checked",
    severity: Severity::Warning,
    reason: "A release or a build whose chart or source is unavailable cannot be rendered, so no rule has \
             checked its objects.",
    fix: "Provide the input that the message names, or suppress the finding with an ignore comment or a baseline.",
    check: Check::Loader,
};
