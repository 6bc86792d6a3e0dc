//! A format-preserving YAML and JSON editor: parses with byte spans, and leaves unedited bytes unchanged.

mod chunks;
mod deserialize;
mod document;
mod embedded;
mod emit;
mod error;
mod location_index;
mod parse;
mod rewrite;
mod segments;
mod value;
mod verify;

pub use chunks::{DocumentChunk, split_documents};
pub use document::{ParsedYaml, parse_tool_output};
pub use embedded::{
    apply_document_edits, apply_edits, flatten_embedded_edits, format_documents, get_embedded_value,
    parse_embedded_documents, split_embedded_path,
};
pub use emit::to_text;
pub use error::{MAX_NODE_COUNT, YamlError, YamlErrorKind};
pub use location_index::{LocationIndex, TextLocation};
pub use value::{Edit, Path, Segment, YamlValue, format_path, join_path};
