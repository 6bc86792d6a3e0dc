//! Computes the minimal text splices that transform a document into a target value.
//!
//! The tree is traversed in source order, so an anchor is visited before its aliases. An alias is preserved
//! if the anchor's new value equals the target value at the alias, and is expanded inline otherwise.

use std::ops::Range;

use indexmap::IndexMap;

use super::emit::{FormattingStyle, can_be_plain};
use super::parse::{AnchorOverrides, Node, NodeKind, collect_merged_entries};
use super::value::{Scalar, Style, YamlValue};

/// The syntactic context of a node.
#[derive(Clone, Copy)]
enum NodeContext<'a> {
    Root,
    /// The value of a block map entry, with the column of its key.
    BlockValue(usize),
    BlockItem,
    /// Inside a flow collection, with the line indentation if each entry is on its own line.
    Flow(Option<&'a str>),
}

struct Rewriter<'a> {
    text: &'a str,
    anchors: AnchorOverrides,
    splices: Vec<(Range<usize>, String)>,
}

pub fn rewrite_documents<'a>(
    text: &str,
    documents: impl Iterator<Item = (&'a Node, &'a YamlValue)>,
) -> String {
    let mut rewriter = Rewriter { text, anchors: AnchorOverrides::new(), splices: Vec::new() };
    for (root, target) in documents {
        let rest = &text[rewriter.find_line_end(root.span.start)..];
        let newline = ["\r\n", "\r", "\n"].into_iter().find(|newline| rest.starts_with(newline));
        let newline = newline.unwrap_or_else(|| {
            if text[..root.span.start].trim_end_matches('\n').ends_with('\r') { "\r\n" } else { "\n" }
        });
        rewriter.rewrite_node(
            root,
            target,
            NodeContext::Root,
            FormattingStyle {
                newline,
                indents_lists: detect_list_indentation(text, root).unwrap_or(false),
                ..FormattingStyle::default()
            },
        );
    }
    // The sort is stable, so of two insertions at the same offset the more deeply nested comes first.
    rewriter.splices.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut copied_end) = (String::with_capacity(text.len() + 256), 0);
    for (range, replacement) in &rewriter.splices {
        result.push_str(&text[copied_end..range.start.max(copied_end)]);
        result.push_str(replacement);
        copied_end = range.end.max(copied_end);
    }
    result + &text[copied_end..]
}

fn detect_list_indentation(text: &str, node: &Node) -> Option<bool> {
    let NodeKind::Map { flow: false, entries } = &node.kind else { return None };
    entries.iter().find_map(|(key, value)| match &value.kind {
        NodeKind::List { flow: false, items } => {
            Some(get_line_indent(text, find_item_dash(text, items.first()?)).len() > key.column)
        }
        _ => detect_list_indentation(text, value),
    })
}

fn find_line_start(text: &str, offset: usize) -> usize {
    text[..offset]
        .rfind(['\n', '\r', '\u{feff}'])
        .map_or(0, |index| index + text[index..].chars().next().map_or(1, char::len_utf8))
}

/// Returns the leading whitespace of the line that contains `offset`.
fn get_line_indent(text: &str, offset: usize) -> &str {
    let line = &text[find_line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn find_item_dash(text: &str, item: &Node) -> usize {
    let is_dash = |&(index, _): &(usize, &str)| {
        text[index + 1..].starts_with(char::is_whitespace)
            && text[find_line_start(text, index)..index].chars().all(|c| " -".contains(c))
    };
    text[..item.span.start].rmatch_indices('-').find(is_dash).map_or(item.span.start, |(index, _)| index)
}

/// Returns the quoting style of the first string under `node` that does not require quotes.
fn detect_quote_style(node: &Node) -> Option<Style> {
    match &node.kind {
        NodeKind::Scalar(Scalar {
            text,
            style: style @ (Style::Plain | Style::SingleQuoted | Style::DoubleQuoted),
        }) => can_be_plain(text).then_some(*style),
        NodeKind::Map { entries, .. } => entries.iter().find_map(|(_, value)| detect_quote_style(value)),
        _ => None,
    }
}

impl<'a> Rewriter<'a> {
    fn find_line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\n', '\r']).map_or(self.text.len(), |index| offset + index)
    }

    /// Returns the end offset of the last line of `value`, or of any commented-out list items after it, which
    /// must stay adjacent to their key.
    fn skip_commented_items(&self, value: &Node) -> usize {
        let (mut end, mut in_items) = (self.find_line_end(value.span.end), false);
        let accepts_items = value.span.is_empty() || matches!(value.kind, NodeKind::List { flow: false, .. });
        if !accepts_items {
            return end;
        }
        loop {
            let next =
                self.text[end..].strip_prefix("\r\n").or_else(|| self.text[end..].strip_prefix(['\n', '\r']));
            let Some(comment) = next.and_then(|line| line.trim_start_matches(' ').strip_prefix('#')) else {
                return end;
            };
            in_items |= comment.trim_start_matches(' ').starts_with("- ");
            if !in_items {
                return end;
            }
            end = self.find_line_end(self.text.len() - comment.len());
        }
    }

    fn insert_text(&mut self, offset: usize, text: String) {
        self.splices.push((offset..offset, text));
    }

    fn rewrite_node(
        &mut self,
        node: &Node,
        target: &YamlValue,
        context: NodeContext<'a>,
        formatting: FormattingStyle<'a>,
    ) {
        match (&node.kind, target) {
            (NodeKind::Map { flow, entries }, YamlValue::Map(map))
                if !entries.is_empty() && !map.is_empty() =>
            {
                self.rewrite_map(node, *flow, entries, map, context, formatting)
            }
            (NodeKind::List { flow, items }, YamlValue::List(list))
                if !items.is_empty() && list.len() >= items.len() =>
            {
                self.rewrite_list(node, *flow, items, list, formatting)
            }
            _ if node.expand_aliases(&self.anchors) == *target => {}
            (NodeKind::Scalar(old), YamlValue::Scalar(new))
                if is_unfolded_block_scalar(old)
                    && new.style == Style::Auto
                    && !old.text.trim().is_empty() =>
            {
                self.rewrite_block_scalar(node, &old.text, &new.text, formatting)
            }
            (NodeKind::Scalar(old), _) if old.to_typed_value().is_none() && old.style != Style::Auto => self
                .replace_node(
                    node,
                    target,
                    context,
                    FormattingStyle { quote_style: old.style, ..formatting },
                ),
            _ => self.replace_node(node, target, context, formatting),
        }
        if node.anchor_id != 0 {
            self.anchors.insert(node.anchor_id, target.clone());
        }
    }

    fn replace_node(
        &mut self,
        node: &Node,
        target: &YamlValue,
        context: NodeContext,
        formatting: FormattingStyle,
    ) {
        let mut span = node.span.clone();
        let separator_space = if span.is_empty() { " " } else { "" };
        let is_block =
            matches!(node.kind, NodeKind::Map { flow: false, .. } | NodeKind::List { flow: false, .. });
        let text = match context {
            NodeContext::Flow(line_indent) => {
                format!("{separator_space}{}", formatting.format_flow(target, line_indent))
            }
            NodeContext::BlockItem => {
                format!("{separator_space}{}", formatting.format_block(target, &" ".repeat(node.column)))
            }
            NodeContext::Root if span.is_empty() => {
                let is_on_new_line = find_line_start(self.text, span.start) == span.start;
                format!(
                    "{}{}{}",
                    if is_on_new_line { "" } else { formatting.newline },
                    formatting.format_block(target, ""),
                    formatting.newline
                )
            }
            NodeContext::Root => formatting.format_block(target, ""),
            NodeContext::BlockValue(column)
                if is_block || !matches!(target, YamlValue::Scalar(_)) && !target.is_empty() =>
            {
                // Remove the old value and its leading whitespace. A trailing comment stays on its line.
                let before = self.text[..span.start].trim_end();
                if !self.text[find_line_start(self.text, before.len())..before.len()].contains('#') {
                    span.start = before.len();
                }
                let text = formatting.format_block_value(target, &" ".repeat(column));
                if is_block {
                    text
                } else {
                    self.splices.push((span.clone(), String::new()));
                    return self.insert_text(self.find_line_end(span.end), text);
                }
            }
            NodeContext::BlockValue(_) => format!("{separator_space}{}", formatting.format_block(target, "")),
        };
        self.splices.push((span, text));
    }

    /// Rewrites a block scalar, such as embedded YAML, by replacing only the lines that differ.
    fn rewrite_block_scalar(&mut self, node: &Node, old: &str, new: &str, formatting: FormattingStyle) {
        let [old, new] = [old, new].map(|text| text.trim_matches('\n').split('\n').collect::<Vec<_>>());
        let content = node.span.end - self.text[node.span.clone()].trim_start().len();
        let mut offset = find_line_start(self.text, content);
        let line_indent = get_line_indent(self.text, content);
        let line_indent = &line_indent[..line_indent.len().saturating_sub(get_line_indent(old[0], 0).len())];
        let mut lines = Vec::new();
        for _ in &old {
            lines.push(offset..self.find_line_end(offset));
            offset = (self.find_line_end(offset) + formatting.newline.len()).min(self.text.len());
        }
        let indent_line =
            |line: &&str| if line.is_empty() { String::new() } else { format!("{line_indent}{line}") };
        for change in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
            let (removed_range, added) = (
                change.old_range(),
                new[change.new_range()].iter().map(indent_line).collect::<Vec<_>>().join(formatting.newline),
            );
            match (change.tag(), removed_range.start.checked_sub(1).map(|before| lines[before].end)) {
                (similar::DiffTag::Equal, _) => {}
                (similar::DiffTag::Replace, _) => self
                    .splices
                    .push((lines[removed_range.start].start..lines[removed_range.end - 1].end, added)),
                (similar::DiffTag::Insert, Some(end)) => {
                    self.insert_text(end, format!("{}{added}", formatting.newline))
                }
                (similar::DiffTag::Insert, None) => {
                    self.insert_text(lines[0].start, format!("{added}{}", formatting.newline))
                }
                (similar::DiffTag::Delete, end) => self
                    .splices
                    .push((end.unwrap_or(lines[0].start)..lines[removed_range.end - 1].end, String::new())),
            }
        }
    }

    /// Returns the indentation of a flow collection's entries, if each is on its own line, and `formatting`
    /// updated with the collection's style.
    fn detect_flow_layout(
        &self,
        node: &Node,
        last: &Node,
        mut formatting: FormattingStyle<'a>,
    ) -> (Option<&'a str>, FormattingStyle<'a>) {
        if last.line == node.line {
            formatting.brace_padding =
                if self.text[node.span.start + 1..].starts_with(' ') { " " } else { "" };
            return (None, formatting);
        }
        formatting.trailing_comma =
            if self.text[..node.span.end - 1].trim_end().ends_with(',') { "," } else { "" };
        let line_indent = get_line_indent(self.text, last.span.start);
        formatting.indent = line_indent
            .strip_prefix(get_line_indent(self.text, node.span.start))
            .filter(|indent| !indent.is_empty())
            .unwrap_or(formatting.indent);
        (Some(line_indent), formatting)
    }

    fn append_flow_entries(
        &mut self,
        last: &Node,
        parts: impl Iterator<Item = String>,
        line_indent: Option<&str>,
        formatting: FormattingStyle,
    ) {
        let separator =
            line_indent.map_or(" ".to_owned(), |line_indent| format!("{}{line_indent}", formatting.newline));
        self.insert_text(last.span.end, parts.map(|part| format!(",{separator}{part}")).collect());
    }

    fn rewrite_list(
        &mut self,
        node: &Node,
        flow: bool,
        items: &[Node],
        target: &[YamlValue],
        formatting: FormattingStyle<'a>,
    ) {
        let (last, added) = (&items[items.len() - 1], &target[items.len()..]);
        let (line_indent, formatting) =
            if flow { self.detect_flow_layout(node, last, formatting) } else { (None, formatting) };
        for (item, target) in items.iter().zip(target) {
            self.rewrite_node(
                item,
                target,
                if flow { NodeContext::Flow(line_indent) } else { NodeContext::BlockItem },
                formatting,
            );
        }
        if flow && !added.is_empty() {
            self.append_flow_entries(
                last,
                added.iter().map(|item| formatting.format_flow(item, line_indent)),
                line_indent,
                formatting,
            );
        } else if !added.is_empty() {
            let dash = find_item_dash(self.text, last);
            let line_indent = " ".repeat(dash - find_line_start(self.text, dash));
            let lines = added.iter().map(|item| {
                format!(
                    "{}{line_indent}{}",
                    formatting.newline,
                    formatting.format_block_item(item, &line_indent)
                )
            });
            self.insert_text(self.find_line_end(last.span.end), lines.collect());
        }
    }

    fn rewrite_map(
        &mut self,
        node: &Node,
        flow: bool,
        entries: &[(Node, Node)],
        target: &IndexMap<String, YamlValue>,
        context: NodeContext,
        mut formatting: FormattingStyle<'a>,
    ) {
        let (last_key, last_value) = &entries[entries.len() - 1];
        let column = entries[0].0.column;
        formatting.quote_style = detect_quote_style(node).unwrap_or(formatting.quote_style);
        let mut line_indent = None;
        if flow {
            (line_indent, formatting) = self.detect_flow_layout(node, last_key, formatting);
            formatting.is_json = self.text[last_key.span.clone()].starts_with('"');
        } else if let NodeContext::BlockValue(parent_column) = context {
            let map_indent = get_line_indent(self.text, node.span.start);
            formatting.indent = map_indent
                .get(parent_column..)
                .filter(|indent| !indent.is_empty())
                .unwrap_or(formatting.indent);
        }

        let iter_explicit_entries = || entries.iter().filter(|(key, _)| !key.is_merge_key());
        // A merge key overrides the preceding keys, so it is expanded inline if one of them must change.
        let (mut merged_later, mut overridden) = (IndexMap::new(), std::collections::HashMap::new());
        for entry @ (key, _) in entries.iter().rev() {
            for (name, value) in collect_merged_entries(std::slice::from_ref(entry), &self.anchors) {
                merged_later.entry(name).or_insert(value);
            }
            overridden.extend(merged_later.get(key.as_key()).map(|value| (key.as_key(), value.clone())));
        }
        let keeps_overrides = overridden.iter().all(|(key, value)| target.get(*key) == Some(value))
            && (overridden.is_empty()
                || collect_merged_entries(entries, &self.anchors).keys().all(|key| target.contains_key(key)));
        for (key, value) in iter_explicit_entries()
            .filter(|(key, _)| !(keeps_overrides && overridden.contains_key(key.as_key())))
        {
            if let Some(target) = target.get(key.as_key()) {
                self.rewrite_node(
                    value,
                    target,
                    if flow { NodeContext::Flow(line_indent) } else { NodeContext::BlockValue(column) },
                    formatting,
                );
            }
        }
        // A merged key cannot be removed, so a merge that supplies a removed key is expanded inline.
        let mut merged_entries = collect_merged_entries(entries, &self.anchors);
        let keeps_merge_keys = keeps_overrides && merged_entries.keys().all(|key| target.contains_key(key));
        merged_entries.retain(|_, _| keeps_merge_keys);
        let explicit_keys: std::collections::HashSet<_> =
            iter_explicit_entries().map(|(key, _)| key.as_key()).collect();
        let spaces = " ".repeat(if flow { 0 } else { column });
        let missing = target.iter().filter(|(key, value)| {
            !explicit_keys.contains(key.as_str()) && merged_entries.get(*key) != Some(value)
        });
        let mut added: Vec<_> = missing
            .map(|(key, value)| {
                if flow {
                    formatting.format_flow_entry(key, value, line_indent)
                } else {
                    formatting.format_block_entry(key, value, &spaces)
                }
            })
            .collect();
        let line_separator = format!("{}{spaces}", formatting.newline);

        for (index, (key, value)) in entries.iter().enumerate() {
            let is_retained =
                if key.is_merge_key() { keeps_merge_keys } else { target.contains_key(key.as_key()) };
            if is_retained {
                continue;
            }
            let (before, after) =
                (index.checked_sub(1).map(|before| &entries[before].1), entries.get(index + 1));
            let start = find_line_start(self.text, key.span.start);
            let has_own_line = !flow && self.text[start..key.span.start].trim().is_empty();
            let splice = match (before, after) {
                _ if !added.is_empty() => (
                    key.span.start..value.span.end,
                    std::mem::take(&mut added).join(if flow { ", " } else { &line_separator }),
                ),
                _ if has_own_line => (
                    start.saturating_sub(formatting.newline.len())..self.find_line_end(value.span.end),
                    String::new(),
                ),
                (Some(before), _) => (before.span.end..value.span.end, String::new()),
                (None, after) => {
                    (key.span.start..after.map_or(value.span.end, |(next, _)| next.span.start), String::new())
                }
            };
            self.splices.push(splice);
        }
        if added.is_empty() {
        } else if flow {
            self.append_flow_entries(last_value, added.into_iter(), line_indent, formatting);
        } else if last_value.span.end == self.text.len() && ends_in_block_scalar(last_value) {
            // Insert before the last key: a line break after the block scalar would change its value.
            self.insert_text(last_key.span.start, added.join(&line_separator) + &line_separator);
        } else {
            self.insert_text(
                self.skip_commented_items(last_value),
                format!("{line_separator}{}", added.join(&line_separator)),
            );
        }
    }
}

/// Returns whether `scalar` is a block scalar whose source lines equal the lines of its value. Folding joins
/// lines with spaces.
fn is_unfolded_block_scalar(scalar: &Scalar) -> bool {
    scalar.style == Style::Literal
        || scalar.style == Style::Folded && !scalar.text.trim().contains(char::is_whitespace)
}

fn ends_in_block_scalar(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Scalar(scalar) => matches!(scalar.style, Style::Literal | Style::Folded),
        NodeKind::Map { entries, .. } => entries.last().is_some_and(|(_, last)| ends_in_block_scalar(last)),
        NodeKind::List { items, .. } => items.last().is_some_and(ends_in_block_scalar),
        NodeKind::Alias(_) => false,
    }
}
