//! The entries of `rules`, which set the policy of selected containers.

use globset::{Glob, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::{KeyError, ValueError};
use super::policy_keys::PolicyLayer;
use super::raw_value::{RawPolicy, RawValue};
use crate::k8s::program::get_image_repository;
use crate::k8s::selection::{LabelSelector, Target};
use crate::k8s::workload::{Container, Workload};

/// An entry of `rules`: policy settings for the containers that match its selectors.
pub struct PolicyRule {
    namespaces: Vec<String>,
    selector: Option<LabelSelector>,
    kinds: Vec<Target>,
    workloads: Vec<String>,
    containers: Vec<String>,
    images: Vec<GlobMatcher>,
    pub policy: PolicyLayer,
}

impl PolicyRule {
    pub fn matches_container(&self, workload: &Workload, container: &Container) -> bool {
        let matches_any = |patterns: &[String], name: &str| {
            patterns.is_empty()
                || patterns.iter().any(|pattern| {
                    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
                })
        };
        let repository = get_image_repository(&container.image);
        let image_names = [container.image.as_str(), repository, container.get_image_name()];
        let matches_image = |pattern: &GlobMatcher| image_names.iter().any(|name| pattern.is_match(name));
        matches_any(&self.namespaces, &workload.id.namespace)
            && (self.kinds.is_empty() || self.kinds.iter().any(|kind| kind.matches(&workload.id)))
            && matches_any(&self.workloads, &workload.id.name)
            && (self.images.is_empty() || self.images.iter().any(matches_image))
            && matches_any(&self.containers, &container.name)
            && self.selector.as_ref().is_none_or(|selector| selector.matches(&workload.labels))
    }
}

/// Policy settings, and selectors that a container must all match.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("type" = ["object", "null"], "additionalProperties" = false))]
#[serde(default)]
pub struct RawRule {
    /// Namespace names; a trailing * matches any suffix
    #[schemars(extend("type" = ["string", "number", "array"], "items" = {"type": ["string", "number"]}))]
    namespace: RawValue,
    /// A label selector, as for -l
    #[schemars(extend("type" = "string"))]
    selector: RawValue,
    /// Kinds, or kubectl's short names for them
    #[schemars(extend("type" = ["string", "array"], "items" = {"type": "string"}))]
    kind: RawValue,
    /// Workload names; a trailing * matches any suffix
    #[schemars(extend("type" = ["string", "number", "array"], "items" = {"type": ["string", "number"]}))]
    workload: RawValue,
    /// Glob patterns for the image, its repository or the repository's last path segment
    #[schemars(extend("type" = ["string", "array"], "items" = {"type": "string"}))]
    image: RawValue,
    /// Container names; a trailing * matches any suffix
    #[schemars(extend("type" = ["string", "number", "array"], "items" = {"type": ["string", "number"]}))]
    container: RawValue,
    #[serde(flatten)]
    policy: RawPolicy,
}

impl RawRule {
    pub fn parse_rule(&self) -> Result<PolicyRule, KeyError> {
        Ok(PolicyRule {
            namespaces: parse_name_patterns("namespace", &self.namespace)?,
            selector: self.selector.parse_scalar("selector")?,
            kinds: parse_kinds(&self.kind)?,
            workloads: parse_name_patterns("workload", &self.workload)?,
            containers: parse_name_patterns("container", &self.container)?,
            images: self.image.parse_list("image")?.iter().map(Glob::compile_matcher).collect(),
            policy: self.policy.parse_layer()?,
        })
    }
}

fn parse_name_patterns(key: &'static str, value: &RawValue) -> Result<Vec<String>, KeyError> {
    let names: Vec<String> = value.parse_list(key)?;
    let is_name_character = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.';
    let is_valid_pattern = |name: &str| name.strip_suffix('*').unwrap_or(name).chars().all(is_name_character);
    match names.iter().find(|name| name.is_empty() || !is_valid_pattern(name)) {
        Some(name) => Err(KeyError::from_invalid_value(key, ValueError::InvalidNamePattern(name.clone()))),
        None => Ok(names),
    }
}

fn parse_kinds(value: &RawValue) -> Result<Vec<Target>, KeyError> {
    let kinds: Vec<String> = value.parse_list("kind")?;
    match kinds.iter().find(|kind| kind.is_empty() || !kind.chars().all(|c| c.is_ascii_alphanumeric())) {
        Some(kind) => Err(KeyError::from_invalid_value("kind", ValueError::InvalidKind(kind.clone()))),
        None => Ok(kinds.iter().map(|kind| Target::for_kind(kind)).collect()),
    }
}
