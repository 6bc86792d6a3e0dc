//! A violation as it is reported.

use super::rule::{Rule, Severity};
use super::violation::Violation;
use crate::k8s::workload::ObjectId;
use crate::manifests::SourceLocation;

/// A violation with its effective severity and source location, ready to be reported.
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// `None` for an object read from the cluster.
    pub location: Option<SourceLocation>,
    /// `None` for an unreadable file.
    pub id: Option<ObjectId>,
    pub violation: Violation,
    /// The index of the object, if `--fix` can fix the violation.
    pub fixable_object_index: Option<usize>,
}
