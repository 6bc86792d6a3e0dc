//! The reasons that a set of objects cannot be planned.

use miette::Diagnostic;
use thiserror::Error;

use crate::k8s::error::ParseError;
use crate::k8s::workload::ObjectId;

/// The result of planning the edits of a set of objects.
pub type Result<T> = std::result::Result<T, PlanError>;

/// An object that cannot be matched to one workload, or cannot be parsed.
#[derive(Debug, Error, Diagnostic)]
pub enum PlanError {
    #[error("{origin}: {id} is ambiguous: the name matches {}", format_matches(matches))]
    #[diagnostic(help("-n with its namespace"))]
    AmbiguousNamespace { origin: String, id: Box<ObjectId>, matches: Vec<ObjectId> },
    #[error("{id} is ambiguous: both {} and {} define it", origins[0], origins[1])]
    #[diagnostic(help("only the files or the overlay that this cluster runs"))]
    DuplicateDefinition { id: Box<ObjectId>, origins: [String; 2] },
    #[error("{origin}: {id}: {source}")]
    #[diagnostic(help("correcting the file, or rendering it first if it is a template"))]
    InvalidTemplate { origin: String, id: Box<ObjectId>, source: ParseError },
}

fn format_matches(ids: &[ObjectId]) -> String {
    ids.iter().map(|id| format!("{id} in {}", id.namespace)).collect::<Vec<_>>().join(" and ")
}
