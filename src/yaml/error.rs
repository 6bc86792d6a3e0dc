//! The errors of parsing and editing, and the size limits that they report.

/// Maximum number of keys and values in a file, after alias expansion. Each uses up to 600 bytes of memory.
pub const MAX_NODE_COUNT: usize = 1_000_000;
/// Maximum for one document. The nodes of a document that is being edited use up to twice as much memory.
pub(super) const MAX_DOCUMENT_NODE_COUNT: usize = MAX_NODE_COUNT / 2;

/// A parse or edit error. `cause` never quotes a value, because values may be secrets.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct YamlError {
    pub line: usize,
    pub kind: YamlErrorKind,
    pub cause: String,
}

/// Why a text was rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YamlErrorKind {
    InvalidSyntax,
    UnrenderedTemplate,
    /// The edited text does not parse to the expected values.
    UnverifiedEdit,
    /// The text exceeds a limit, or uses a construct that is not supported.
    Unsupported,
}

impl YamlError {
    pub fn from_unsupported_input(line: usize, cause: impl Into<String>) -> Self {
        Self { line, kind: YamlErrorKind::Unsupported, cause: cause.into() }
    }

    pub fn from_node_limit(line: usize) -> Self {
        Self {
            line,
            kind: YamlErrorKind::Unsupported,
            cause: format!(
                "the file has more keys and values than the limit of {MAX_NODE_COUNT}, or \
                 {MAX_DOCUMENT_NODE_COUNT} in one document"
            ),
        }
    }

    /// Returns whether the text is invalid YAML, as opposed to unsupported or over a limit.
    pub fn is_syntax_error(&self) -> bool {
        self.kind == YamlErrorKind::InvalidSyntax
    }

    /// Offsets `line` for YAML embedded in a string that begins at `start_line` of the outer file.
    #[must_use]
    pub fn with_start_line(self, start_line: usize) -> Self {
        Self { line: start_line + self.line - 1, ..self }
    }
}
