//! Output formats, one module each. Renderers only format their input and contain no sizing logic.

pub(crate) mod apply;
pub(crate) mod backtest;
pub(crate) mod capacity;
mod cells;
mod chart;
pub(crate) mod csv;
pub(crate) mod doctor;
pub(crate) mod document;
pub(crate) mod explain;
pub(crate) mod html;
pub(crate) mod lint;
pub(crate) mod markdown;
mod notes;
pub(crate) mod patch;
pub(crate) mod sarif;
mod serialization;
pub(crate) mod table;
mod terminal;

pub use cells::{format_count, format_history};
pub use serialization::{write_json, write_yaml};
pub use terminal::{TerminalStyle, sanitize_text};
