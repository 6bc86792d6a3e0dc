//! Splits input that kubectl accepts but a YAML parser rejects into segments that the parser accepts.

use std::ops::Range;

use serde::de::IgnoredAny;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A byte range of a text that is parsed independently.
pub struct TextSegment {
    pub byte_range: Range<usize>,
    pub is_json: bool,
}

/// Returns one segment per value of a JSON stream. YAML is split at each byte order mark next to a `---`
/// line, which results from concatenating files.
pub fn split_segments(text: &str) -> impl Iterator<Item = TextSegment> {
    let json_ends = find_json_value_ends(text);
    let is_json = json_ends.is_some();
    let mut bounds = json_ends.unwrap_or_else(|| {
        let is_at_separator = |offset: &usize| {
            let (before, after) = (&text[..*offset], &text[*offset + BYTE_ORDER_MARK.len_utf8()..]);
            before.ends_with('\n') && (before.trim_end().ends_with("---") || after.starts_with("---"))
        };
        let offsets = text.match_indices(BYTE_ORDER_MARK).map(|(offset, _)| offset);
        offsets.filter(is_at_separator).chain([text.len()]).collect()
    });
    bounds.pop();
    let starts = std::iter::once(0).chain(bounds.clone());
    starts
        .zip(bounds.into_iter().chain([text.len()]))
        .map(move |(start, end)| TextSegment { byte_range: start..end, is_json })
}

/// Returns the end offset of each JSON value, or `None` unless `text` is a stream of JSON objects.
fn find_json_value_ends(text: &str) -> Option<Vec<usize>> {
    let json = text.trim_start_matches(BYTE_ORDER_MARK);
    if !json.trim_start().starts_with('{') {
        return None;
    }
    let (mut values, mut ends) =
        (serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>(), Vec::new());
    while let Some(value) = values.next() {
        value.ok()?;
        ends.push(text.len() - json.len() + values.byte_offset());
        // The parser rejects a text over this limit, so the remaining offsets are not needed.
        if ends.len() > super::MAX_NODE_COUNT {
            break;
        }
    }
    Some(ends)
}
