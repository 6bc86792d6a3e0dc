//! A compact index of the source location of each key and value, retained after the document is dropped.

use std::ops::Range;

use super::parse::{Node, NodeKind};
use super::value::Segment;

/// Maximum number of bytes scanned on each side of a location, because a minified file is one long line.
const MAX_CONTEXT_BYTES: usize = 200;
const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// The location of a key or value in a text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TextLocation {
    /// `line` and `column` are 1-based. `column` counts characters.
    pub line: usize,
    pub column: usize,
    /// An excerpt of the line, in which `span` is the token's byte range. Empty if the text is unavailable.
    pub excerpt: String,
    pub span: Range<usize>,
    /// The comments on and directly above the line of the token and of each of its ancestors.
    pub comments: Vec<String>,
}

#[derive(Clone, Copy)]
struct TokenSpan {
    start: u32,
    end: u32,
    line: u32,
    column: u32,
}

struct IndexEntry {
    /// The key token, or the first token of a list item or document.
    key: TokenSpan,
    /// True if `key` is a map key, and not an entire list or an alias.
    is_key: bool,
    /// `None` for a list, a map or an omitted value.
    scalar: Option<TokenSpan>,
    /// The index after the last descendant of this entry.
    subtree_end: u32,
}

/// The locations of a document's nodes in pre-order, with aliases and merge keys expanded.
pub struct LocationIndex(Vec<IndexEntry>);

impl TokenSpan {
    fn from_node(node: &Node) -> Self {
        // Files are far smaller than 4 GiB.
        let [start, end, line, column] =
            [node.span.start, node.span.end, node.line, node.column].map(|number| number as u32);
        Self { start, end, line, column }
    }
}

fn resolve_alias(node: &Node) -> &Node {
    if let NodeKind::Alias(target) = &node.kind { target } else { node }
}

impl LocationIndex {
    pub(super) fn from_root(root: &Node) -> Self {
        let mut index = Self(Vec::new());
        index.add_node(None, root);
        index.0.shrink_to_fit();
        index
    }

    fn add_node(&mut self, key: Option<&Node>, node: &Node) {
        let (entry_index, value) = (self.0.len(), resolve_alias(node));
        let first_key = if let NodeKind::Map { entries, .. } = &node.kind { entries.first() } else { None };
        self.0.push(IndexEntry {
            key: TokenSpan::from_node(key.or(first_key.map(|(key, _)| key)).unwrap_or(node)),
            is_key: key.is_some() || first_key.is_some(),
            scalar: (matches!(value.kind, NodeKind::Scalar(_)) && !value.span.is_empty())
                .then(|| TokenSpan::from_node(value)),
            subtree_end: 0,
        });
        match &value.kind {
            NodeKind::List { items, .. } => items.iter().for_each(|item| self.add_node(None, item)),
            _ => self.add_entries(value),
        }
        self.0[entry_index].subtree_end = self.0.len() as u32;
    }

    /// Adds map entries in reverse order, so that the first match for a key is its effective value.
    fn add_entries(&mut self, node: &Node) {
        match &resolve_alias(node).kind {
            NodeKind::Map { entries, .. } => {
                for (key, value) in entries.iter().rev() {
                    if key.is_merge_key() { self.add_entries(value) } else { self.add_node(Some(key), value) }
                }
            }
            NodeKind::List { items, .. } => items.iter().for_each(|source| self.add_entries(source)),
            _ => {}
        }
    }

    fn find_child(&self, text: &str, parent_index: usize, segment: &Segment) -> Option<usize> {
        let end = self.0[parent_index].subtree_end as usize;
        let check_in_subtree = |child_index: usize| (child_index < end).then_some(child_index);
        let mut children = std::iter::successors(check_in_subtree(parent_index + 1), |child_index| {
            check_in_subtree(self.0[*child_index].subtree_end as usize)
        });
        match segment {
            Segment::Index(index) => children.nth(*index),
            Segment::Key(name) => children.find(|child_index| {
                let TokenSpan { start, end, .. } = self.0[*child_index].key;
                text[start as usize..end as usize].trim_matches(['"', '\'']) == name
            }),
        }
    }

    /// Returns the location of the scalar at `path`, or else of the key of the deepest existing value on
    /// `path`. `text` must be the text that was parsed.
    pub fn find_location(&self, text: &str, path: &[Segment]) -> TextLocation {
        let mut entry_indices = vec![0];
        for segment in path {
            let Some(child_index) = self.find_child(text, entry_indices[entry_indices.len() - 1], segment)
            else {
                break;
            };
            entry_indices.push(child_index);
        }
        let last = &self.0[entry_indices[entry_indices.len() - 1]];
        let token = if entry_indices.len() > path.len() { last.scalar.unwrap_or(last.key) } else { last.key };
        let (start, line) = (token.start as usize, find_line_range(text, token.start as usize));
        let end = (token.end as usize).clamp(start, line.end.max(start));
        // A nested list has no key, and its text may contain secrets, so use an empty span.
        let end =
            if last.is_key || token.start != last.key.start || last.scalar.is_some() { end } else { start };
        let key_start =
            Some(last.key.start as usize).filter(|key_start| (line.start..start).contains(key_start));
        let excerpt = build_excerpt(text, line.start, key_start.unwrap_or(start)..end);
        let tokens = entry_indices.iter().map(|entry| self.0[*entry].key).chain([token]);
        TextLocation {
            line: token.line as usize,
            column: token.column as usize + 1,
            span: excerpt.len() - (end - start).min(excerpt.len())..excerpt.len(),
            excerpt,
            comments: tokens
                .flat_map(|token| find_comments(text, token.start as usize))
                .map(str::to_owned)
                .collect(),
        }
    }
}

/// Returns `visible_range` of `text` at its original column. Omits the rest of the line, which may contain a
/// secret.
fn build_excerpt(text: &str, line_start: usize, visible_range: Range<usize>) -> String {
    let prefix = &text[line_start.min(visible_range.start)..visible_range.start];
    if prefix.chars().all(|c| " \t-".contains(c)) {
        return format!("{prefix}{}", &text[visible_range]);
    }
    " ".repeat(prefix.chars().count()) + &text[visible_range]
}

fn find_line_range(text: &str, offset: usize) -> Range<usize> {
    let (min_offset, max_offset) = (
        text.floor_char_boundary(offset.saturating_sub(MAX_CONTEXT_BYTES)),
        text.floor_char_boundary(offset + MAX_CONTEXT_BYTES),
    );
    let start =
        text[min_offset..offset].rfind(LINE_BREAKS).map_or(min_offset, |index| min_offset + index + 1);
    let end = text[offset..max_offset].find(LINE_BREAKS).map_or(max_offset, |index| offset + index);
    end - text[start..end].trim_start_matches('\u{feff}').len()..end
}

fn find_comments(text: &str, offset: usize) -> impl Iterator<Item = &str> {
    let line = find_line_range(text, offset);
    let before =
        &text[text.floor_char_boundary(line.start.saturating_sub(10 * MAX_CONTEXT_BYTES))..line.start];
    let preceding_lines =
        before.rsplit(LINE_BREAKS).map(|line| line.trim_start_matches(['\u{feff}', '-', ' ', '\t']));
    let preceding_lines = preceding_lines.take_while(|line| line.is_empty() || line.starts_with('#'));
    preceding_lines.chain([&text[line]]).filter_map(|line| Some(line.split_once('#')?.1.trim()))
}
