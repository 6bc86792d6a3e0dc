use crate::lint::rule::{Check, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "unreadable",
    severity: Severity::Error,
    reason: "A file that cannot be parsed, or a build or release that fails to render, is not checked and \
             cannot be deployed either. The exit code is 2.",
    fix: "Fix the file, or exclude it with an .ignore file or an `ignore` entry in the config.",
    check: Check::Loader,
};
