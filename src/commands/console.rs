//! The interface through which a command reports messages and asks for confirmation.

use crate::sources::reporter::Reporter;

/// A `Reporter` that can also prompt the user.
pub trait Console: Reporter {
    /// Returns `None` if the session is not interactive.
    fn prompt_confirmation(&self, question: &str) -> Option<bool>;
}

/// Formats `count` with the singular or plural of `noun`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
