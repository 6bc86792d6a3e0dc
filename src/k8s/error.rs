//! Errors for invalid Kubernetes values and workload selections.

use miette::Diagnostic;
use thiserror::Error;

use super::object_id::ObjectId;

/// A value that cannot be parsed as its type.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum ParseError {
    #[error("`{0}` is not a Kubernetes quantity, such as 250m, 1.5, 512Mi or 2G")]
    InvalidQuantity(String),
    #[error("`{0}` is negative")]
    NegativeQuantity(String),
    #[error("the value is not a Kubernetes quantity, such as 250m, 1.5, 512Mi or 2G")]
    QuantityOfWrongType,
    /// The value is omitted, because it may be a secret.
    #[error("a field of the pod template has the wrong type")]
    WrongFieldType,
    #[error("`{0}` is not a duration, such as 14d, 36h or 1h30m")]
    InvalidDuration(String),
    #[error("`{text}` exceeds the maximum duration of {max_days}d")]
    DurationTooLong { text: String, max_days: i64 },
    #[error("`{0}` is neither a timestamp such as 2026-03-01T12:00:00Z nor Unix seconds")]
    InvalidTimestamp(String),
    #[error("`{0}` is not a label selector, such as app=web,tier!=db or 'env in (a,b)'")]
    InvalidLabelSelector(String),
}

/// Workload arguments that are malformed or match no workload.
#[derive(Debug, Error, Diagnostic)]
pub enum SelectionError {
    #[error("the arguments `{arguments}` mix the forms TYPE/NAME and TYPE NAME")]
    #[diagnostic(help("writing each argument as TYPE/NAME, such as deploy/web"))]
    MixedArgumentForms { arguments: String },
    #[error("there is no workload {target} in {scope}")]
    #[diagnostic(help("omitting the name to list all workloads, or selecting the namespace with -n or -A"))]
    WorkloadNotFound { target: String, scope: String },
    /// A workload of another kind or in another namespace has the name of `target`.
    #[error("there is no workload {target} in {scope}")]
    #[diagnostic(help("{suggestion} -n {}", suggestion.namespace))]
    WorkloadElsewhere { target: String, scope: String, suggestion: Box<ObjectId> },
}
