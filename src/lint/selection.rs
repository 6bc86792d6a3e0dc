//! Rule selection, severity overrides and suppression, from the `lint` config section, flags and comments.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use globset::GlobMatcher;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::error::LintError;
use super::finding::Finding;
use super::object::LintObject;
use super::rule::{Rule, Severity};
use super::rules;
use crate::k8s::error::ParseError;
use crate::k8s::inventory::Node;
use crate::k8s::resource::{Amount, PerResource, Resource};

const IGNORE_DIRECTIVE: &str = "rightsize:ignore";

/// The `lint` section of the config file, as modified by `--only` and `--skip`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Selection {
    /// The lowest severity that causes exit code 1.
    #[schemars(with = "String", extend("enum" = ["note", "warning", "error"]))]
    pub fail_on: Option<Severity>,
    /// The severity of each rule, by rule name.
    #[schemars(with = "BTreeMap<String, Level>")]
    rules: BTreeMap<RuleName, Level>,
    /// The findings to suppress.
    ignore: Vec<Ignore>,
    /// The allocatable resources of the largest node, used if the inputs contain no Node.
    pub largest_node: Option<NodeSize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct RuleName(String);

impl TryFrom<String> for RuleName {
    type Error = LintError;

    fn try_from(name: String) -> Result<Self, LintError> {
        rules::find_rule(&name).map(|_| Self(name))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("type" = ["string", "boolean"], "enum" = ["off", false, "note", "warning", "error"]))]
enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// An `ignore` entry. Suppresses the findings that match all of the fields that are set.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("type" = ["object", "null"]))]
struct Ignore {
    #[serde(default)]
    rules: Vec<RuleName>,
    file: Option<Pattern>,
    namespace: Option<Pattern>,
    workload: Option<Pattern>,
    container: Option<Pattern>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Pattern(#[schemars(with = "String")] GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, globset::Error> {
        Ok(Self(globset::Glob::new(text.trim_start_matches("./").trim_end_matches('/'))?.compile_matcher()))
    }
}

/// The allocatable CPU and memory of a node.
#[derive(Deserialize)]
#[serde(try_from = "PerResource<String>")]
pub struct NodeSize(PerResource<Amount>);

impl TryFrom<PerResource<String>> for NodeSize {
    type Error = ParseError;

    fn try_from(texts: PerResource<String>) -> Result<Self, ParseError> {
        PerResource::try_from_fn(|resource: Resource| resource.parse(&texts[resource])).map(Self)
    }
}

impl JsonSchema for NodeSize {
    fn schema_name() -> Cow<'static, str> {
        "NodeSize".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let quantity = json_schema!({"type": ["number", "string"]});
        json_schema!({
            "type": "object",
            "additionalProperties": false,
            "properties": {"cpu": quantity, "memory": quantity},
        })
    }
}

impl NodeSize {
    pub fn to_node(&self) -> Node {
        Node { allocatable: self.0, ..Node::default() }
    }
}

impl Selection {
    /// Disables the rules in `skipped`. A non-empty `only` disables all other rules and overrides the config
    /// file.
    pub fn apply_rule_flags(&mut self, only: &[&'static Rule], skipped: &[&'static Rule]) {
        let contains_rule =
            |rule: &Rule, list: &[&Rule]| list.iter().any(|listed_rule| listed_rule.name == rule.name);
        for rule in rules::ALL {
            if contains_rule(rule, skipped) || !only.is_empty() && !contains_rule(rule, only) {
                self.rules.insert(RuleName(rule.name.to_owned()), Level::Off);
            } else if contains_rule(rule, only) && self.get_severity(rule).is_none() {
                self.rules.remove(&RuleName(rule.name.to_owned()));
            }
        }
    }

    /// Returns the effective severity of `rule`, or `None` if it is disabled.
    pub fn get_severity(&self, rule: &'static Rule) -> Option<Severity> {
        match self.rules.get(&RuleName(rule.name.to_owned())) {
            None => Some(rule.severity),
            Some(Level::Off) => None,
            Some(Level::Note) => Some(Severity::Note),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Error) => Some(Severity::Error),
        }
    }

    /// Removes ignored findings and duplicates from a base shared by several overlays, then sorts by
    /// location. `resolve_path` makes a finding's file path relative to the config file's directory.
    pub fn filter_findings(
        &self,
        findings: &mut Vec<Finding>,
        resolve_path: impl Fn(&str) -> std::path::PathBuf,
    ) {
        findings.retain(|finding| {
            !is_ignored_by_comment(finding)
                && !self.ignore.iter().any(|ignore| ignore.matches_finding(finding, &resolve_path))
        });
        let mut seen = HashSet::new();
        let is_first_occurrence: Vec<bool> = findings
            .iter()
            .map(|Finding { rule, location, id, violation, .. }| {
                let name = id.as_ref().map(|id| &id.name);
                location.as_ref().is_none_or(|location| {
                    seen.insert((
                        rule.name,
                        &location.file,
                        location.text_location.line,
                        location.text_location.column,
                        name,
                        &violation.container,
                        &violation.message,
                    ))
                })
            })
            .collect();
        let mut is_first_occurrence = is_first_occurrence.into_iter();
        findings.retain(|_| is_first_occurrence.next() == Some(true));
        findings.sort_by(|a, b| get_sort_key(a).cmp(&get_sort_key(b)));
    }
}

fn get_sort_key(finding: &Finding) -> Option<(&str, usize, usize)> {
    finding
        .location
        .as_ref()
        .map(|location| (location.file.as_str(), location.text_location.line, location.text_location.column))
}

impl Ignore {
    fn matches_finding(&self, finding: &Finding, resolve_path: impl Fn(&str) -> std::path::PathBuf) -> bool {
        let matches_pattern = |pattern: &Option<Pattern>, text: Option<&String>| {
            pattern.as_ref().is_none_or(|Pattern(pattern)| text.is_some_and(|text| pattern.is_match(text)))
        };
        let is_in_file = |Pattern(pattern): &Pattern| {
            finding.location.as_ref().is_some_and(|location| {
                resolve_path(&location.file).ancestors().any(|path| pattern.is_match(path))
            })
        };
        let has_criteria = !self.rules.is_empty()
            || [&self.file, &self.namespace, &self.workload, &self.container]
                .iter()
                .any(|pattern| pattern.is_some());
        has_criteria
            && (self.rules.is_empty() || self.rules.contains(&RuleName(finding.rule.name.to_owned())))
            && matches_pattern(&self.namespace, finding.id.as_ref().map(|id| &id.namespace))
            && matches_pattern(&self.workload, finding.id.as_ref().map(|id| &id.name))
            && matches_pattern(&self.container, finding.violation.container.as_ref())
            && self.file.as_ref().is_none_or(is_in_file)
    }
}

/// Yields the words before any `--` of each ignore comment that applies to `finding`.
fn parse_ignore_comments(finding: &Finding) -> impl Iterator<Item = Vec<&str>> {
    let comments = finding
        .location
        .iter()
        .flat_map(|location| &location.text_location.comments)
        .filter_map(|text| text.split_once(IGNORE_DIRECTIVE));
    comments.map(|(_, list)| {
        list.split([',', ' ', ':', '='])
            .filter(|word| !word.is_empty())
            .take_while(|word| *word != "--")
            .collect()
    })
}

/// A comment with no rule names, or with `all`, suppresses every rule. Words after the names or after `--`
/// are a free-text reason.
fn is_ignored_by_comment(finding: &Finding) -> bool {
    parse_ignore_comments(finding)
        .any(|words| words.first().is_none_or(|first| *first == "all") || words.contains(&finding.rule.name))
}

/// Returns the words in the ignore comments of `finding` that are in a rule name position but match no rule.
pub fn find_unknown_ignored_rules(finding: &Finding) -> impl Iterator<Item = &str> {
    parse_ignore_comments(finding).flat_map(|words| {
        let names = words
            .into_iter()
            .enumerate()
            .take_while(|(index, word)| *index == 0 || word.contains('-') || rules::find_rule(word).is_ok());
        names.map(|(_, word)| word).filter(|word| *word != "all" && rules::find_rule(word).is_err())
    })
}

/// Returns the names in the ignore annotations of `object` that match no rule.
pub fn find_unknown_annotated_rules(object: &LintObject) -> impl Iterator<Item = &str> {
    let names = object.ignored_rules.iter().map(|(name, _)| name.as_str());
    names.filter(|name| !["", "all"].contains(name) && rules::find_rule(name).is_err())
}

/// Returns whether `object` suppresses `rule` for `container`. Only error rules apply to a Helm test pod.
pub(super) fn is_ignored_by_annotation(object: &LintObject, rule: &Rule, container: Option<&str>) -> bool {
    let matches_rule = |(name, ignored_container): &(String, Option<String>)| {
        (name == rule.name || name == "all")
            && ignored_container
                .as_deref()
                .is_none_or(|ignored_container| Some(ignored_container) == container)
    };
    object.is_helm_test && rule.severity != Severity::Error || object.ignored_rules.iter().any(matches_rule)
}
