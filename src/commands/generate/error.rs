//! Errors of `generate`.

use miette::Diagnostic;
use thiserror::Error;

/// A snapshot from which the requested objects cannot be generated.
#[derive(Debug, Error, Diagnostic)]
pub enum GenerateError {
    #[error("a LimitRange or a quota must admit every workload of its namespace, and only some were read")]
    #[diagnostic(help("omitting workload names and -l, both here and when taking the snapshot"))]
    IncompleteNamespace,
}
