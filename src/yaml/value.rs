//! A YAML value that preserves scalar quoting styles, and the edits that apply to it.

use std::fmt;

use indexmap::IndexMap;
use serde_json::Value;

/// A YAML value with aliases and merge keys expanded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum YamlValue {
    Scalar(Scalar),
    Map(IndexMap<String, YamlValue>),
    List(Vec<YamlValue>),
}

/// The text of a scalar, with its quoting style.
#[derive(Clone, Debug, Eq)]
pub struct Scalar {
    pub text: String,
    pub style: Style,
}

/// The quoting or block style of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    /// A string with no style of its own, such as one added by an edit. Uses the surrounding quoting style.
    Auto,
}

impl Scalar {
    /// Returns the null, boolean or number that a plain scalar resolves to in YAML 1.1, which kubectl and
    /// Helm use. Returns `None` for a string.
    pub fn to_typed_value(&self) -> Option<Value> {
        (self.style == Style::Plain).then(|| resolve_plain_scalar(&self.text))?
    }
}

pub(super) fn resolve_plain_scalar(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => {
            return Some(true.into());
        }
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => {
            return Some(false.into());
        }
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => return None,
        _ => {}
    }
    let digits = text.replace('_', "");
    let radix_prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)].into_iter();
    let integer = radix_prefixes
        .into_iter()
        .find_map(|(prefix, radix)| i64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok());
    integer
        .map(Value::from)
        .or_else(|| digits.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from))
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self.to_typed_value(), other.to_typed_value()) {
            (None, None) => self.text == other.text,
            (left, right) => left == right,
        }
    }
}

/// One step of a `Path`: a map key or a list index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Segment {
    Key(String),
    Index(usize),
}

/// The path from the root of a document to a value.
pub type Path = Vec<Segment>;

impl From<&str> for Segment {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(f),
            Self::Index(index) => index.fmt(f),
        }
    }
}

/// Returns `base` with `keys` appended.
pub fn join_path(base: &[Segment], keys: &[&str]) -> Path {
    base.iter().cloned().chain(keys.iter().map(|&key| key.into())).collect()
}

/// Formats `path` with dots between its segments.
pub fn format_path(path: &[Segment]) -> String {
    path.iter().map(Segment::to_string).collect::<Vec<_>>().join(".")
}

/// Sets the value at `path`, creating missing parent maps, or removes it if `value` is `None`. An index equal
/// to a list's length appends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub path: Path,
    pub value: Option<YamlValue>,
}

impl Edit {
    pub fn set(path: Path, value: YamlValue) -> Self {
        Self { path, value: Some(value) }
    }

    /// Returns this edit with `base` prepended to its path.
    #[must_use]
    pub fn with_path_prefix(&self, base: &[Segment]) -> Self {
        Self { path: [base, &self.path].concat(), value: self.value.clone() }
    }
}

impl YamlValue {
    pub fn from_string(text: impl Into<String>) -> Self {
        Self::Scalar(Scalar { text: text.into(), style: Style::Auto })
    }

    /// Returns a string that is written as a literal block scalar where that is possible.
    pub fn from_literal(text: String) -> Self {
        Self::Scalar(Scalar { text, style: Style::Literal })
    }

    pub fn from_plain(text: impl fmt::Display) -> Self {
        Self::Scalar(Scalar { text: text.to_string(), style: Style::Plain })
    }

    pub fn null() -> Self {
        Self::from_plain("null")
    }

    pub fn from_entries<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// Returns a number if `old` is a number and `text` is an unsigned integer, and otherwise a string.
    pub fn from_text_preserving_type(old: Option<&Self>, text: &str) -> Self {
        let was_number = match old {
            Some(Self::Scalar(old)) => old.to_typed_value().is_some_and(|value| value.is_number()),
            _ => false,
        };
        if was_number && text.parse::<u64>().is_ok() {
            Self::from_plain(text)
        } else {
            Self::from_string(text)
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Scalar(scalar) if scalar.to_typed_value() == Some(Value::Null))
    }

    /// Returns whether the value is null, `{}` or `[]`.
    pub fn is_empty(&self) -> bool {
        self.is_null() || !matches!(self, Self::Scalar(_)) && self.iter_children().next().is_none()
    }

    /// Returns the text of a non-null scalar.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Scalar(scalar) if !self.is_null() => Some(&scalar.text),
            _ => None,
        }
    }

    pub fn as_items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn iter_entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let map = if let Self::Map(map) = self { Some(map) } else { None };
        map.into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// Returns the value at the dot-separated path `keys`.
    pub fn get(&self, keys: &str) -> Option<&Self> {
        keys.split('.')
            .try_fold(self, |data, key| if let Self::Map(map) = data { map.get(key) } else { None })
    }

    pub fn get_text(&self, keys: &str) -> Option<&str> {
        self.get(keys)?.as_text()
    }

    pub fn get_items(&self, keys: &str) -> &[Self] {
        self.get(keys).map_or(&[], Self::as_items)
    }

    pub fn get_by_path(&self, path: &[Segment]) -> Option<&Self> {
        path.iter().try_fold(self, |data, segment| match (data, segment) {
            (Self::Map(map), Segment::Key(key)) => map.get(key),
            (Self::List(items), Segment::Index(index)) => items.get(*index),
            _ => None,
        })
    }

    /// Returns the length of the longest prefix of `path` that exists.
    pub fn count_existing_segments(&self, path: &[Segment]) -> usize {
        (1..=path.len()).take_while(|length| self.get_by_path(&path[..*length]).is_some()).count()
    }

    pub fn iter_children(&self) -> impl Iterator<Item = (Segment, &Self)> {
        let map_children = self.iter_entries().map(|(key, value)| (key.into(), value));
        map_children
            .chain(self.as_items().iter().enumerate().map(|(index, item)| (Segment::Index(index), item)))
    }

    /// Traverses the tree in pre-order. Skips the children of a value for which `visit` returns false.
    pub fn walk_tree<'a>(&'a self, path: &mut Path, visit: &mut impl FnMut(&Path, &'a Self) -> bool) {
        if visit(path, self) {
            for (segment, child) in self.iter_children() {
                path.push(segment);
                child.walk_tree(path, visit);
                path.pop();
            }
        }
    }

    /// The number of keys and values in this value, itself included.
    pub fn count_nodes(&self) -> usize {
        1 + self
            .iter_entries()
            .map(|(_, value)| 1 + value.count_nodes())
            .chain(self.as_items().iter().map(Self::count_nodes))
            .sum::<usize>()
    }

    pub fn apply_edit(&mut self, edit: &Edit) {
        self.set_at_path(&edit.path, edit.value.as_ref());
    }

    fn set_at_path(&mut self, path: &[Segment], value: Option<&Self>) {
        match (path, &mut *self, value) {
            ([], _, value) => *self = value.cloned().unwrap_or_else(Self::null),
            ([Segment::Key(key)], Self::Map(map), None) => drop(map.shift_remove(key)),
            ([Segment::Key(key), rest @ ..], Self::Map(map), _)
                if value.is_some() || map.contains_key(key) =>
            {
                map.entry(key.clone()).or_insert_with(Self::null).set_at_path(rest, value);
            }
            ([Segment::Index(index), rest @ ..], Self::List(items), _) => {
                items.resize(items.len().max(index + 1), Self::null());
                items[*index].set_at_path(rest, value);
            }
            (_, _, None) => {}
            ([first, ..], ..) => {
                *self =
                    if let Segment::Key(_) = first { Self::from_entries([]) } else { Self::List(Vec::new()) };
                self.set_at_path(path, value);
            }
        }
    }

    /// Converts to JSON as the API server receives it: keys with null values are omitted.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Scalar(scalar) => scalar.to_typed_value().unwrap_or_else(|| scalar.text.as_str().into()),
            Self::Map(map) => map
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key, value.to_json()))
                .collect(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
        }
    }
}

impl From<&Value> for YamlValue {
    fn from(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::from_string(text),
            Value::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Value::Object(map) => {
                Self::from_entries(map.iter().map(|(key, value)| (key.as_str(), value.into())))
            }
            other => Self::from_plain(other),
        }
    }
}
