//! Builds PromQL selectors. Names and user-supplied values are always quoted and escaped.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use regex_lite::Regex;

pub const CPU_USAGE_METRIC: &str = "container_cpu_usage_seconds_total";
pub const WORKING_SET_METRIC: &str = "container_memory_working_set_bytes";
pub const CFS_PERIODS_METRIC: &str = "container_cpu_cfs_periods_total";
pub const THROTTLED_PERIODS_METRIC: &str = "container_cpu_cfs_throttled_periods_total";
/// Labels that identify the cluster on a multi-cluster server.
pub const CLUSTER_LABELS: [&str; 8] = [
    "cluster",
    "cluster_id",
    "cluster_name",
    "clusterName",
    "k8s_cluster",
    "k8s_cluster_id",
    "k8s_cluster_name",
    "kubernetes_cluster",
];
/// Maximum length of a list of names, so that a query with four selectors fits VictoriaMetrics' 16 KiB limit.
pub const MAX_NAME_LIST_BYTES: usize = 2500;

/// A label matching operator. The discriminants are those of the remote read protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    RegexMatch,
    RegexNotMatch,
}

const OPERATORS: [(&str, Operator); 4] = [
    ("=", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("=~", Operator::RegexMatch),
    ("!~", Operator::RegexNotMatch),
];

/// One label matcher, such as `cluster="prod"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matcher {
    pub label: String,
    pub operator: Operator,
    pub value: String,
}

/// A list of label matchers that must all match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matchers(pub Vec<Matcher>);

/// A metric name with label matchers.
#[derive(Clone, Debug)]
pub struct Selector {
    pub metric: String,
    pub matchers: Matchers,
}

impl Selector {
    #[must_use]
    pub fn with_matcher(mut self, label: &str, operator: Operator, value: &str) -> Self {
        self.matchers.add_matcher(label, operator, value);
        self
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{{{}}}", self.metric, self.matchers)
    }
}

/// A label matcher that cannot be parsed.
#[derive(Debug, thiserror::Error)]
#[error(r#"`{0}` is not a label matcher, such as cluster="prod" or env=~"a|b""#)]
pub struct ParseMatchersError(String);

impl FromStr for Matchers {
    type Err = ParseMatchersError;

    /// Accepts unquoted values such as `cluster=prod`, because the shell often strips quotes.
    fn from_str(text: &str) -> Result<Self, ParseMatchersError> {
        let matcher_regex = Regex::new(concat!(
            r"^\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*",
            r#"(?:("(?:[^"\\]|\\.)*")|'([^']*)'|([^\s,"'{}=]+))\s*(?:,|$)"#
        ))
        .expect("the pattern is valid");
        let build_error = || ParseMatchersError(text.to_owned());
        let mut rest =
            text.trim().strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
        let mut matchers = Vec::new();
        while matchers.is_empty() || !rest.is_empty() {
            let captures = matcher_regex.captures(rest).ok_or_else(build_error)?;
            let value = match captures.get(3) {
                Some(quoted) => serde_json::from_str(quoted.as_str()).map_err(|_| build_error())?,
                None => captures.get(4).or(captures.get(5)).map_or("", |value| value.as_str()).to_owned(),
            };
            let (_, operator) =
                OPERATORS.into_iter().find(|(symbol, _)| *symbol == &captures[2]).ok_or_else(build_error)?;
            matchers.push(Matcher { label: captures[1].to_owned(), operator, value });
            rest = &rest[captures[0].len()..];
        }
        Ok(Self(matchers))
    }
}

impl FromIterator<Self> for Matchers {
    fn from_iter<I: IntoIterator<Item = Self>>(lists: I) -> Self {
        Self(lists.into_iter().flat_map(|matchers| matchers.0).collect())
    }
}

impl Matchers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_matcher(&mut self, label: &str, operator: Operator, value: &str) {
        self.0.push(Matcher { label: label.to_owned(), operator, value: value.to_owned() });
    }

    pub fn has_label(&self, label: &str) -> bool {
        self.0.iter().any(|matcher| matcher.label == label)
    }
}

impl fmt::Display for Matchers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_matcher = |matcher: &Matcher| {
            format!(
                "{}{}{}",
                matcher.label,
                OPERATORS[matcher.operator as usize].0,
                quote_string(&matcher.value)
            )
        };
        f.write_str(&self.0.iter().map(format_matcher).collect::<Vec<_>>().join(","))
    }
}

/// Quotes `text` as a PromQL string. All JSON escapes are valid in PromQL.
pub fn quote_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Returns a regular expression that matches exactly `name`. `-` is not escaped, so that Prometheus still
/// optimizes an alternation into a set lookup.
pub fn escape_regex(name: &str) -> String {
    name.split('-').map(regex_lite::escape).collect::<Vec<_>>().join("-")
}

pub fn build_alternation<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let distinct_names: BTreeSet<_> = names.into_iter().collect();
    distinct_names.into_iter().map(|name| escape_regex(name)).collect::<Vec<_>>().join("|")
}

/// Splits `items` into batches whose names fit in one query and whose weights sum to at most `max_weight`.
pub fn split_into_batches<T>(
    items: &[T],
    max_weight: usize,
    get_name_and_weight: impl Fn(&T) -> (&str, usize),
) -> Vec<&[T]> {
    let (mut batches, mut start, mut name_bytes, mut total_weight) = (Vec::new(), 0, 0, 0);
    for (index, item) in items.iter().enumerate() {
        let (name, weight) = get_name_and_weight(item);
        if index > start
            && (name_bytes + name.len() > MAX_NAME_LIST_BYTES || total_weight + weight > max_weight)
        {
            batches.push(&items[start..index]);
            (start, name_bytes, total_weight) = (index, 0, 0);
        }
        (name_bytes, total_weight) = (name_bytes + name.len() + 1, total_weight + weight);
    }
    batches.extend(Some(&items[start..]).filter(|rest| !rest.is_empty()));
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matchers_parse_escapes_values_and_rejects_invalid_syntax() {
        let round_trip = |text: &str| text.parse::<Matchers>().map(|matchers| matchers.to_string());
        assert_eq!(round_trip("cluster=prod").unwrap(), r#"cluster="prod""#);
        assert_eq!(round_trip(r#"{a!~'x|y', b="q\"} or up{"}"#).unwrap(), r#"a!~"x|y",b="q\"} or up{""#);
        for text in ["", "cluster", r#"a="b"} or up{c="d""#, "a==b", "1a=b"] {
            assert!(round_trip(text).is_err(), "{text}");
        }
    }

    #[test]
    fn split_into_batches_keeps_all_items_and_isolates_oversized_item() {
        assert_eq!(
            split_into_batches(&[1, 2, 9, 1, 1], 3, |weight| ("x", *weight)),
            [&[1, 2][..], &[9], &[1, 1]]
        );
    }
}
