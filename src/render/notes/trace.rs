//! Dispatches a note to the wording of its topic.

use std::fmt;

use crate::sizing::advice::TraceEntry;
use crate::sizing::note::Note;

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Floor(note) => note.fmt(f),
            Self::Input(note) => note.fmt(f),
            Self::Request(note) => note.fmt(f),
            Self::Limit(note) => note.fmt(f),
            Self::Usage(note) => note.fmt(f),
            Self::Restriction(note) => note.fmt(f),
            Self::Hpa(note) => note.fmt(f),
            Self::Pod(note) => note.fmt(f),
            Self::Constraint(note) => note.fmt(f),
        }
    }
}

impl fmt::Display for TraceEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.note.fmt(f)
    }
}
