//! Splits a text at its `---` lines, so that a syntax error in one document does not affect the others.

use std::ops::Range;

use super::error::{MAX_NODE_COUNT, YamlError};

/// The part of a text that contains one document.
#[derive(Clone)]
pub struct DocumentChunk {
    pub byte_range: Range<usize>,
    /// 1-based line number.
    pub first_line: usize,
}

/// Splits `text` without parsing it, which is safe because neither scalars nor anchors can span a `---` line.
pub fn split_documents(text: &str) -> Result<Vec<DocumentChunk>, YamlError> {
    let (mut chunks, mut offset, mut has_directive) =
        (vec![DocumentChunk { byte_range: 0..text.len(), first_line: 1 }], 0, false);
    for (line, first_line) in text.split_inclusive('\n').zip(1..) {
        let is_marker =
            line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        // `%YAML 1.1` belongs to the document that follows it.
        if is_marker
            && !has_directive
            && let Some(last) = chunks.last_mut()
        {
            last.byte_range.end = offset;
            chunks.push(DocumentChunk { byte_range: offset..text.len(), first_line });
        }
        has_directive = !is_marker && (has_directive || line.trim_start_matches('\u{feff}').starts_with('%'));
        offset += line.len();
        if chunks.len() > MAX_NODE_COUNT {
            return Err(YamlError::from_node_limit(first_line));
        }
    }
    Ok(chunks)
}
