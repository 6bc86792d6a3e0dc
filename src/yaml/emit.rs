//! Serializes new values in the formatting style of the surrounding text.

use super::value::{Scalar, Style, YamlValue, resolve_plain_scalar};

/// The formatting conventions detected in a document.
#[derive(Clone, Copy)]
pub struct FormattingStyle<'a> {
    pub newline: &'a str,
    /// One level of indentation.
    pub indent: &'a str,
    /// True if the dashes of a list are indented relative to its key.
    pub indents_lists: bool,
    pub quote_style: Style,
    /// True if the text is JSON, so that keys and strings must be double-quoted.
    pub is_json: bool,
    /// The space inside a flow map's braces.
    pub brace_padding: &'a str,
    /// The text after the last entry of a multi-line flow collection: a comma or nothing.
    pub trailing_comma: &'a str,
}

impl Default for FormattingStyle<'_> {
    fn default() -> Self {
        Self {
            newline: "\n",
            indent: "  ",
            indents_lists: false,
            quote_style: Style::Plain,
            is_json: false,
            brace_padding: "",
            trailing_comma: "",
        }
    }
}

/// Serializes `data` as a complete document in block style.
pub fn to_text(data: &YamlValue) -> String {
    FormattingStyle::default().format_block(data, "") + "\n"
}

fn has_only_plain_characters(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || "/_$".contains(c))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._/=$-".contains(c))
}

/// Returns whether `text` parses as the same string when unquoted.
pub fn can_be_plain(text: &str) -> bool {
    has_only_plain_characters(text) && resolve_plain_scalar(text).is_none()
}

/// Returns whether `text` can be a literal block scalar with no indentation or chomping indicator.
fn can_be_literal(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_graphic())
        && text.ends_with('\n')
        && text.lines().all(|line| !line.trim().is_empty())
        && text.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic())
}

impl FormattingStyle<'_> {
    pub fn format_scalar(&self, Scalar { text, style }: &Scalar, in_flow: bool) -> String {
        let quote_style = if *style == Style::Auto { self.quote_style } else { *style };
        let is_single_line = !text.contains(char::is_control);
        match quote_style {
            _ if *style == Style::Plain && text.is_empty() => "null".to_owned(),
            _ if *style == Style::Plain
                && is_single_line
                && !(in_flow && text.contains([',', '[', ']', '{', '}'])) =>
            {
                text.clone()
            }
            Style::Plain if !self.is_json && can_be_plain(text) => text.clone(),
            Style::SingleQuoted if !self.is_json && is_single_line => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => serde_json::Value::from(text.as_str()).to_string(),
        }
    }

    fn format_key(&self, key: &str) -> String {
        let is_unquoted = !self.is_json && (can_be_plain(key) || key.parse::<u64>().is_ok());
        if is_unquoted { key.to_owned() } else { serde_json::Value::from(key).to_string() }
    }

    /// Serializes `data` in block style. `line_indent` prefixes every line except the first.
    pub fn format_block(&self, data: &YamlValue, line_indent: &str) -> String {
        let lines: Vec<String> = match data {
            YamlValue::Scalar(scalar) => return self.format_scalar(scalar, false),
            _ if data.is_empty() => return self.format_flow(data, None),
            YamlValue::Map(map) => {
                map.iter().map(|(key, value)| self.format_block_entry(key, value, line_indent)).collect()
            }
            YamlValue::List(items) => {
                items.iter().map(|item| self.format_block_item(item, line_indent)).collect()
            }
        };
        lines.join(&format!("{}{line_indent}", self.newline))
    }

    pub fn format_block_entry(&self, key: &str, value: &YamlValue, line_indent: &str) -> String {
        format!("{}:{}", self.format_key(key), self.format_block_value(value, line_indent))
    }

    /// Serializes the text that follows a key's colon. `line_indent` is the indentation of the key.
    pub fn format_block_value(&self, value: &YamlValue, line_indent: &str) -> String {
        if let YamlValue::Scalar(Scalar { text, style: Style::Literal }) = value
            && !self.is_json
            && can_be_literal(text)
        {
            let format_line = |line| format!("{}{line_indent}{}{line}", self.newline, self.indent);
            return format!(" |{}", text.lines().map(format_line).collect::<String>());
        }
        if matches!(value, YamlValue::Scalar(_)) || value.is_empty() {
            return format!(" {}", self.format_block(value, line_indent));
        }
        let line_indent = format!(
            "{line_indent}{}",
            if matches!(value, YamlValue::Map(_)) || self.indents_lists { self.indent } else { "" }
        );
        format!("{}{line_indent}{}", self.newline, self.format_block(value, &line_indent))
    }

    pub fn format_block_item(&self, item: &YamlValue, line_indent: &str) -> String {
        format!("- {}", self.format_block(item, &format!("{line_indent}  ")))
    }

    /// Serializes `data` in flow style: one entry per line if `line_indent` is `Some`, otherwise on one line.
    pub fn format_flow(&self, data: &YamlValue, line_indent: Option<&str>) -> String {
        let inner_indent = line_indent.map(|line_indent| format!("{line_indent}{}", self.indent));
        let (open, parts, close): (_, Vec<_>, _) = match data {
            YamlValue::Scalar(scalar) => return self.format_scalar(scalar, true),
            YamlValue::Map(map) => (
                '{',
                map.iter()
                    .map(|(key, value)| self.format_flow_entry(key, value, inner_indent.as_deref()))
                    .collect(),
                '}',
            ),
            YamlValue::List(items) => {
                ('[', items.iter().map(|item| self.format_flow(item, inner_indent.as_deref())).collect(), ']')
            }
        };
        let (newline, padding) = (self.newline, if open == '{' { self.brace_padding } else { "" });
        match line_indent.zip(inner_indent) {
            _ if parts.is_empty() => format!("{open}{close}"),
            Some((line_indent, inner_indent)) => format!(
                "{open}{newline}{inner_indent}{}{}{newline}{line_indent}{close}",
                parts.join(&format!(",{newline}{inner_indent}")),
                self.trailing_comma
            ),
            None => format!("{open}{padding}{}{padding}{close}", parts.join(", ")),
        }
    }

    pub fn format_flow_entry(&self, key: &str, value: &YamlValue, line_indent: Option<&str>) -> String {
        format!("{}: {}", self.format_key(key), self.format_flow(value, line_indent))
    }
}
