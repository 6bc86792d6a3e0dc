//! The error that a command returns. Each layer has its own error enum, which converts into it.

use std::fmt;
use std::sync::Arc;

use miette::Diagnostic;

/// The result of a command or of any layer.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error of any layer. Its message includes its cause.
#[derive(Clone, Debug)]
pub struct Error(Arc<dyn Diagnostic + Send + Sync>);

#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("{context}: {source}")]
#[diagnostic(help("{}", source.get_hint()))]
struct ContextError {
    context: String,
    source: Error,
}

impl Error {
    /// Returns the text that is printed after "try: ".
    pub fn get_hint(&self) -> String {
        self.0.help().map(|hint| hint.to_string()).unwrap_or_default()
    }

    /// Prefixes the message with `context`.
    #[must_use]
    pub fn with_context(self, context: impl fmt::Display) -> Self {
        ContextError { context: context.to_string(), source: self }.into()
    }

    pub fn from_shared(error: Arc<impl Diagnostic + Send + Sync + 'static>) -> Self {
        Self(error)
    }
}

impl<E: Diagnostic + Send + Sync + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        Self(Arc::new(error))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source()
    }
}
