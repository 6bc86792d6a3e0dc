//! The reasons that the rules cannot be run.

use miette::Diagnostic;
use thiserror::Error;

use crate::k8s::workload::ObjectId;

/// An input that exceeds a limit of the rule engine, or a name that is not a rule.
#[derive(Debug, Error, Diagnostic)]
pub enum LintError {
    #[error("the inputs have {count} findings, and the limit is {limit}")]
    #[diagnostic(help("fewer inputs, or fewer rules with --only or --skip"))]
    TooManyFindings { count: usize, limit: usize },
    #[error("{workload} has more {description} than the limit of {limit}")]
    #[diagnostic(help("running `lint` separately for each environment"))]
    TooManyRelatedObjects { workload: Box<ObjectId>, description: &'static str, limit: usize },
    #[error(
        "the inputs have {count} pairs of a workload and a LimitRange or quota, and the limit is {limit}"
    )]
    #[diagnostic(help("running `lint` separately for each namespace or environment"))]
    TooManyConstraintPairs { count: usize, limit: usize },
    #[error("`{0}` is not a rule; `kubectl rightsize lint --explain` lists them")]
    UnknownRule(String),
}
