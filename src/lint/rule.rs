//! The types that define a lint rule.

use serde::Deserialize;

use super::context::{LintInputs, WorkloadContext};
use super::raw_object::RawObject;
use super::usage::SizedContainer;
use super::violation::Violation;

/// How serious a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Information that needs no action
    Note,
    /// Likely to cause a problem
    Warning,
    /// Kubernetes would reject the object, or the object cannot work
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// A lint rule: its id, default severity, documentation and check function.
pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// The rationale that `lint --explain` prints.
    pub reason: &'static str,
    pub fix: &'static str,
    pub(super) check: Check,
}

impl Rule {
    pub fn needs_usage(&self) -> bool {
        matches!(self.check, Check::Usage(_))
    }
}

/// A rule's check function, by the input that it requires.
#[derive(Clone, Copy)]
pub(super) enum Check {
    /// No check function: the violation is reported while the object is loaded.
    Loader,
    /// Checks one unprocessed object.
    RawObject(fn(&RawObject) -> Vec<Violation>),
    /// Checks a workload with its autoscalers, even if the pod template is incomplete.
    Workload(fn(&WorkloadContext) -> Vec<Violation>),
    /// Checks a complete pod template with the LimitRanges and ResourceQuotas of its namespace.
    Pod(fn(&WorkloadContext) -> Vec<Violation>),
    /// Checks all objects together. Each violation must set `object_index`.
    Inputs(fn(&LintInputs) -> Vec<Violation>),
    /// Checks one container against its measured usage.
    Usage(fn(&SizedContainer) -> Vec<Violation>),
}
