//! The objects and locations that the manifest code returns.

use std::collections::{HashMap, HashSet};
use std::fmt;

use crate::yaml::{Path, TextLocation, YamlValue};

/// A Kubernetes object as it would be applied to the cluster.
#[derive(Clone, Debug)]
pub struct ManifestObject {
    pub data: YamlValue,
    /// The source location shown in messages, such as `web.yaml:12`.
    pub origin: String,
    /// The namespace of the release or application, used if `metadata.namespace` is unset.
    pub namespace: Option<String>,
    /// Set if only some fields can be edited, as in the output of a chart.
    pub edit_scope: Option<EditScope>,
    /// True if the object also depends on values that are not in the input files.
    pub has_external_values: bool,
    /// Why no field can be edited.
    pub read_only_reason: Option<String>,
}

/// The fields of a rendered object that can be edited through the inputs of its render step.
#[derive(Clone, Debug, Default)]
pub struct EditScope {
    /// The input key that sets each field. Fields that share a key can only change together.
    pub keys: HashMap<Path, SharedKey>,
    /// Path of the annotations map that an input key can extend without affecting other workloads.
    pub annotations_path: Option<Path>,
    /// Names of the containers whose heap size the chart derives from their memory resources.
    pub derived_heap_containers: HashSet<String>,
}

/// Identifies one key of the inputs of one render step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SharedKey {
    pub node_index: usize,
    /// The key and its file, for messages.
    pub description: String,
}

impl fmt::Display for SharedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl ManifestObject {
    pub fn new(data: YamlValue, origin: String) -> Self {
        Self {
            data,
            origin,
            namespace: None,
            edit_scope: None,
            has_external_values: false,
            read_only_reason: None,
        }
    }
}

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub file: String,
    pub text_location: TextLocation,
}

impl SourceLocation {
    /// Returns column 1 of `line`, for findings without a more precise location.
    pub fn from_line(file: String, line: usize) -> Self {
        Self { file, text_location: TextLocation { line, column: 1, ..TextLocation::default() } }
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.text_location.line)
    }
}

/// An input or object that was skipped, with the reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SkippedItem {
    pub origin: String,
    pub subject: String,
    pub reason: String,
}
