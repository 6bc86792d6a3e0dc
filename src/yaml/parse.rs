//! Builds a syntax tree with byte spans from the parser's events.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StrInput, StructureStyle};
use indexmap::IndexMap;

use super::error::{MAX_DOCUMENT_NODE_COUNT, MAX_NODE_COUNT, YamlError, YamlErrorKind};
use super::segments::split_segments;
use super::value::{Scalar, Segment, Style, YamlValue};

/// Must stay below the recursion limit of the verifying parser, which is 128.
const MAX_NESTING_DEPTH: usize = 100;
/// Alias expansion is limited to this multiple of the file size plus 1 MiB, and to `MAX_EXPANDED_BYTES`.
const MAX_EXPANSION_FACTOR: usize = 20;
const MAX_EXPANDED_BYTES: usize = 32 << 20;

/// A syntax tree node with its source location.
#[derive(Clone, Debug)]
pub struct Node {
    /// The byte range of the node, excluding its anchor, tag and surrounding comments.
    pub span: Range<usize>,
    pub line: usize,
    pub column: usize,
    /// Zero if the node has no anchor.
    pub anchor_id: usize,
    pub kind: NodeKind,
}

/// The type and contents of a `Node`.
#[derive(Clone, Debug)]
pub enum NodeKind {
    Scalar(Scalar),
    Map { flow: bool, entries: Arc<[(Node, Node)]> },
    List { flow: bool, items: Arc<[Node]> },
    Alias(Arc<Node>),
}

/// The edited value of each anchor, by anchor id.
pub type AnchorOverrides = HashMap<usize, YamlValue>;

impl Node {
    pub fn as_key(&self) -> &str {
        match &self.kind {
            NodeKind::Scalar(scalar) => &scalar.text,
            NodeKind::Alias(target) => target.as_key(),
            _ => "",
        }
    }

    pub fn is_merge_key(&self) -> bool {
        matches!(&self.kind, NodeKind::Scalar(Scalar { text, style: Style::Plain }) if text == "<<")
    }

    pub fn expand_aliases(&self, overrides: &AnchorOverrides) -> YamlValue {
        match &self.kind {
            NodeKind::Scalar(scalar) => YamlValue::Scalar(scalar.clone()),
            NodeKind::Alias(target) => {
                overrides.get(&target.anchor_id).cloned().unwrap_or_else(|| target.expand_aliases(overrides))
            }
            NodeKind::List { items, .. } => {
                YamlValue::List(items.iter().map(|item| item.expand_aliases(overrides)).collect())
            }
            NodeKind::Map { entries, .. } => {
                // As in kubectl and Helm, a merge key overrides the keys before it.
                let mut map = IndexMap::with_capacity(entries.len());
                for entry @ (key, value) in entries.iter() {
                    if key.is_merge_key() {
                        map.extend(collect_merged_entries(std::slice::from_ref(entry), overrides));
                    } else {
                        map.insert(key.as_key().to_owned(), value.expand_aliases(overrides));
                    }
                }
                YamlValue::Map(map)
            }
        }
    }

    pub fn find_line(&self, path: &[Segment]) -> usize {
        let child = match (&self.kind, path.first()) {
            (NodeKind::Map { entries, .. }, Some(Segment::Key(name))) => {
                entries.iter().find(|(key, _)| key.as_key() == name).map(|(_, value)| value)
            }
            (NodeKind::List { items, .. }, Some(Segment::Index(index))) => items.get(*index),
            _ => None,
        };
        child.map_or(self.line, |child| child.find_line(&path[1..]))
    }
}

/// Returns the entries that the merge keys in `entries` supply. The last merge key takes precedence, and
/// within one merge key the first source does.
pub fn collect_merged_entries(
    entries: &[(Node, Node)],
    overrides: &AnchorOverrides,
) -> IndexMap<String, YamlValue> {
    let mut map = IndexMap::new();
    for (_, value) in entries.iter().rev().filter(|(key, _)| key.is_merge_key()) {
        let sources = match value.expand_aliases(overrides) {
            YamlValue::List(sources) => sources,
            source => vec![source],
        };
        for (key, value) in sources
            .into_iter()
            .filter_map(|source| if let YamlValue::Map(map) = source { Some(map) } else { None })
            .flatten()
        {
            map.entry(key).or_insert(value);
        }
    }
    map
}

/// The policy for duplicate keys in a map.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DuplicateKeys {
    Allowed,
    Rejected,
}

struct TreeBuilder<'a> {
    duplicate_keys: DuplicateKeys,
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// Where the parser's input starts in `text`: the byte offset, and the number of lines before it.
    byte_offset: usize,
    line_offset: usize,
    anchors: HashMap<usize, Anchor>,
    /// The size of the nodes parsed so far, with aliases expanded.
    expanded_bytes: usize,
    node_count: usize,
    /// The highest `node_count` that the current document may reach.
    max_node_count: usize,
    max_depth_reached: usize,
}

/// An anchored node, with its size, node count and height after alias expansion.
struct Anchor {
    node: Arc<Node>,
    expanded_bytes: usize,
    node_count: usize,
    height: usize,
}

fn create_parser(text: &str) -> Parser<'_, StrInput<'_>> {
    // Comment events are disabled: with them, long runs of comments, common in Helm values, fail to parse.
    let options = granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
    Parser::new_from_str_with_options(text, options)
}

/// Returns the root of each document and the node count after alias expansion. A text without documents
/// yields one null document, so that it can be edited.
pub fn parse_documents(text: &str, duplicate_keys: DuplicateKeys) -> Result<(Vec<Node>, usize), YamlError> {
    let mut builder = TreeBuilder {
        duplicate_keys,
        text,
        parser: create_parser(""),
        byte_offset: 0,
        line_offset: 0,
        anchors: HashMap::new(),
        expanded_bytes: 0,
        node_count: 0,
        max_node_count: 0,
        max_depth_reached: 0,
    };
    let mut roots = Vec::new();
    let segments = Vec::from_iter(split_segments(text));
    if segments.len() > MAX_NODE_COUNT {
        return Err(YamlError::from_node_limit(1));
    }
    for segment in segments {
        builder.line_offset += text[builder.byte_offset..segment.byte_range.start].matches('\n').count();
        (builder.byte_offset, builder.parser) =
            (segment.byte_range.start, create_parser(&text[segment.byte_range]));
        loop {
            match builder.read_event()? {
                (Event::StreamEnd, _) => break,
                (Event::DocumentStart(..), _) => {
                    builder.max_node_count = MAX_NODE_COUNT.min(builder.node_count + MAX_DOCUMENT_NODE_COUNT);
                    let first = builder.read_event()?;
                    roots.push(builder.build_node(first, 0)?);
                }
                _ => {}
            }
        }
    }
    let null = NodeKind::Scalar(Scalar { text: String::new(), style: Style::Plain });
    roots.extend(roots.is_empty().then_some(Node {
        span: text.len()..text.len(),
        line: 1,
        column: 0,
        anchor_id: 0,
        kind: null,
    }));
    Ok((roots, builder.node_count))
}

impl<'a> TreeBuilder<'a> {
    fn read_event(&mut self) -> Result<(Event<'a>, Span), YamlError> {
        let event = self
            .parser
            .next_event()
            .ok_or_else(|| YamlError::from_unsupported_input(1, "unexpected end of the YAML input"))?;
        event.map_err(|error| self.convert_scan_error(&error))
    }

    fn convert_scan_error(&self, error: &ScanError) -> YamlError {
        let line = self.line_offset + error.marker().line();
        // The parser may report the error several lines after the template's braces.
        let is_template_action = |text: &str| {
            text.trim_start().starts_with("{{") || text.contains(": {{") || text.contains("- {{")
        };
        match self.text.lines().take(line).position(is_template_action) {
            Some(index) if index + 5 >= line => build_template_error(index + 1),
            _ => build_syntax_error(line, error.info()),
        }
    }

    fn get_byte_range(&self, span: Span) -> Option<Range<usize>> {
        span.byte_range().map(|range| self.byte_offset + range.start..self.byte_offset + range.end)
    }

    fn build_node(&mut self, (event, span): (Event<'a>, Span), depth: usize) -> Result<Node, YamlError> {
        let (line, column, mut range) = (
            self.line_offset + span.start.line(),
            span.start.col(),
            self.get_byte_range(span).unwrap_or_default(),
        );
        let build_error = |cause: String| YamlError::from_unsupported_input(line, cause);
        let (anchor, size_before, max_depth_before) =
            (event.anchor_id().unwrap_or(0), self.expanded_bytes, self.max_depth_reached);
        (self.expanded_bytes, self.max_depth_reached) = (self.expanded_bytes + 1, depth);
        let node_count_before = self.node_count;
        self.node_count += 1;
        if depth > MAX_NESTING_DEPTH {
            return Err(build_error(format!(
                "the document is nested deeper than the limit of {MAX_NESTING_DEPTH}"
            )));
        }
        let kind = match event {
            Event::Scalar(text, style, _, tag) => {
                self.expanded_bytes += text.len();
                let is_string = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                NodeKind::Scalar(self.build_scalar(text.into_owned(), style, is_string, &mut range))
            }
            Event::Alias(id) => {
                let Anchor { node, expanded_bytes: size, node_count, height } =
                    self.anchors.get(&id).ok_or_else(|| {
                        build_error("an alias refers to an anchor that contains the alias".to_owned())
                    })?;
                (self.expanded_bytes, self.max_depth_reached) = (self.expanded_bytes + size, depth + height);
                self.node_count += node_count;
                let max_size = MAX_EXPANDED_BYTES.min(self.text.len() * MAX_EXPANSION_FACTOR + (1 << 20));
                if self.expanded_bytes > max_size || self.max_depth_reached > MAX_NESTING_DEPTH {
                    return Err(build_error(format!(
                        "aliases expand past the limit of {MAX_EXPANSION_FACTOR} times the file size, \
                         {} MiB, or {MAX_NESTING_DEPTH} levels",
                        MAX_EXPANDED_BYTES >> 20
                    )));
                }
                if self.node_count > self.max_node_count {
                    let cause = YamlError::from_node_limit(line).cause;
                    return Err(build_error(format!("with its aliases expanded, {cause}")));
                }
                NodeKind::Alias(Arc::clone(node))
            }
            Event::SequenceStart(style, ..) => {
                let flow = style == StructureStyle::Flow;
                NodeKind::List { flow, items: self.build_children(flow, depth, &mut range)?.into() }
            }
            Event::MappingStart(style, ..) => {
                let flow = style == StructureStyle::Flow;
                let children = self.build_children(flow, depth, &mut range)?;
                let entries = self.build_map_entries(children)?;
                if !flow && let Some(((first, _), (_, last))) = entries.first().zip(entries.last()) {
                    range = first.span.start..last.span.end;
                }
                NodeKind::Map { flow, entries: entries.into() }
            }
            _ => return Err(build_syntax_error(line, "expected a node")),
        };
        if self.node_count > self.max_node_count {
            return Err(YamlError::from_node_limit(line));
        }
        let node = Node { span: range, line, column, anchor_id: anchor, kind };
        if anchor != 0 {
            let (size, node_count) = (self.expanded_bytes - size_before, self.node_count - node_count_before);
            self.anchors.insert(
                anchor,
                Anchor {
                    node: Arc::new(node.clone()),
                    expanded_bytes: size,
                    node_count,
                    height: self.max_depth_reached - depth,
                },
            );
        }
        self.max_depth_reached = self.max_depth_reached.max(max_depth_before);
        Ok(node)
    }

    fn build_scalar(
        &self,
        text: String,
        style: ScalarStyle,
        is_string: bool,
        range: &mut Range<usize>,
    ) -> Scalar {
        let style = match style {
            ScalarStyle::Plain if is_string => Style::Auto,
            ScalarStyle::Plain => Style::Plain,
            ScalarStyle::SingleQuoted => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted => Style::DoubleQuoted,
            ScalarStyle::Literal => Style::Literal,
            ScalarStyle::Folded => Style::Folded,
        };
        // A block scalar's span extends into the next line's indentation. Trailing blank lines belong to the
        // scalar only with `|+`.
        if matches!(style, Style::Literal | Style::Folded) {
            let source = &self.text[..range.end];
            let content_end = source.trim_end().len();
            let line_break_offsets =
                source[content_end..].match_indices('\n').map(|(index, _)| content_end + index);
            let trailing_newline_count = text.len() - text.trim_end_matches('\n').len();
            let end = line_break_offsets.take(trailing_newline_count.max(1)).last().unwrap_or(range.end);
            range.end = source[..end].strip_suffix('\r').map_or(end, str::len);
            range.start = range.start.min(range.end);
        }
        Scalar { text, style }
    }

    /// Parses a collection's children and sets `range.end`. A block collection ends at its last child,
    /// because the parser's end position includes trailing comments.
    fn build_children(
        &mut self,
        flow: bool,
        depth: usize,
        range: &mut Range<usize>,
    ) -> Result<Vec<Node>, YamlError> {
        let mut children: Vec<Node> = Vec::new();
        loop {
            match self.read_event()? {
                (Event::MappingEnd | Event::SequenceEnd, end) => {
                    let bracket = if flow { self.get_byte_range(end) } else { None };
                    let bracket_end = bracket.map(|bracket| (bracket.start + 1).min(bracket.end));
                    range.end =
                        bracket_end.or(children.last().map(|last| last.span.end)).unwrap_or(range.end);
                    return Ok(children);
                }
                event => children.push(self.build_node(event, depth + 1)?),
            }
        }
    }

    fn build_map_entries(&self, children: Vec<Node>) -> Result<Vec<(Node, Node)>, YamlError> {
        let (mut entries, mut children) = (Vec::new(), children.into_iter());
        while let Some((mut key, mut value)) = children.next().zip(children.next()) {
            if matches!(key.kind, NodeKind::Map { .. } | NodeKind::List { .. }) {
                let is_template = self.text[..key.span.start].ends_with('{');
                return Err(if is_template {
                    build_template_error(key.line)
                } else {
                    YamlError::from_unsupported_input(key.line, "a key is a list or a map")
                });
            }
            key.column -= count_property_characters(&self.text[..key.span.start]).min(key.column);
            // The parser locates an omitted value before its colon. Move the span to after the colon.
            if value.span.is_empty()
                && value.anchor_id == 0
                && matches!(value.kind, NodeKind::Scalar(Scalar { style: Style::Plain, .. }))
            {
                let rest = &self.text[key.span.end..];
                let after = rest
                    .trim_start_matches([' ', '\t'])
                    .strip_prefix(':')
                    .map_or(key.span.end, |after| self.text.len() - after.len());
                (value.span, value.line) = (after..after, key.line);
            }
            entries.push((key, value));
        }
        let mut seen = HashSet::new();
        match entries.iter().find(|(key, _)| {
            self.duplicate_keys == DuplicateKeys::Rejected
                && !key.is_merge_key()
                && !seen.insert(key.as_key())
        }) {
            Some((key, _)) => Err(YamlError::from_unsupported_input(
                key.line,
                format!("the key `{}` is duplicated", key.as_key()),
            )),
            None => Ok(entries),
        }
    }
}

/// Returns the length of the tag and anchor at the end of `text`, as in `!!merge <<`. A key's column, which
/// sets the indentation of its map, is that of its first property.
fn count_property_characters(text: &str) -> usize {
    const MAX_PROPERTY_BYTES: usize = 200;
    let (mut rest, tail_start) =
        (text, text.ceil_char_boundary(text.len().saturating_sub(MAX_PROPERTY_BYTES)));
    while let Some(trimmed) = rest.strip_suffix(' ').map(|rest| rest.trim_end_matches(' '))
        && let Some(word) = trimmed.get(tail_start..).and_then(|tail| tail.rsplit(char::is_whitespace).next())
        && word.starts_with(['!', '&'])
    {
        rest = &trimmed[..trimmed.len() - word.len()];
    }
    text[rest.len()..].chars().count()
}

fn build_syntax_error(line: usize, detail: impl std::fmt::Display) -> YamlError {
    YamlError {
        line,
        kind: YamlErrorKind::InvalidSyntax,
        cause: format!("the text is not valid YAML: {detail}"),
    }
}

fn build_template_error(line: usize) -> YamlError {
    let cause = "the text is a template that has not been rendered".to_owned();
    YamlError { line, kind: YamlErrorKind::UnrenderedTemplate, cause }
}
