//! Workload selection by namespace, label selector and `TYPE/NAME`, in kubectl syntax.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use kube::core::{Expression, Selector, SelectorExt};
use regex_lite::Regex;

use super::Labels;
use super::error::{ParseError, SelectionError};
use super::workload::{ObjectId, Workload};

/// The filters that select the workloads to process.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// `None` selects all namespaces.
    pub namespace: Option<String>,
    pub labels: Option<LabelSelector>,
    pub targets: Vec<Target>,
    /// The workloads defined in manifest files. If set, `namespace` is the default for ids without a
    /// namespace.
    pub manifest_ids: Option<BTreeSet<ObjectId>>,
}

/// A positional argument: `deploy/web`, or `deploy` for all workloads of that kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    kind: String,
    name: Option<String>,
}

impl Target {
    /// Creates a target that matches every workload of `kind`.
    pub fn for_kind(kind: &str) -> Self {
        Self { kind: kind.to_lowercase(), name: None }
    }

    /// Parses kubectl's argument forms: `TYPE/NAME…` and `TYPE[,TYPE…] [NAME…]`.
    pub fn parse_all(arguments: &[String]) -> Result<Vec<Self>, SelectionError> {
        let build_target = |kind: &str, name: Option<&str>| Self {
            kind: kind.to_lowercase(),
            name: name.map(str::to_owned),
        };
        let qualified: Vec<_> = arguments.iter().filter_map(|argument| argument.split_once('/')).collect();
        match arguments {
            _ if qualified.len() == arguments.len() => {
                Ok(qualified.iter().map(|(kind, name)| build_target(kind, Some(name))).collect())
            }
            [kinds] => Ok(kinds.split(',').map(|kind| build_target(kind, None)).collect()),
            [kinds, names @ ..] if qualified.is_empty() => Ok(kinds
                .split(',')
                .flat_map(|kind| names.iter().map(move |name| build_target(kind, Some(name))))
                .collect()),
            _ => Err(SelectionError::MixedArgumentForms { arguments: arguments.join(" ") }),
        }
    }

    pub fn matches(&self, id: &ObjectId) -> bool {
        let kind = self.kind.split('.').next().unwrap_or_default();
        let is_short_name =
            id.kind.get_workload_traits().is_some_and(|traits| !kind.is_empty() && traits.short_name == kind);
        let suffix = kind.strip_prefix(&id.kind.as_str().to_lowercase());
        (is_short_name || matches!(suffix, Some("" | "s" | "es")))
            && self.name.as_ref().is_none_or(|name| *name == id.name)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}/{name}", self.kind),
            None => write!(f, "of type `{}`", self.kind),
        }
    }
}

impl Selection {
    /// Returns the entry of `manifest_ids` that selects every workload of `namespace`.
    pub fn build_namespace_wildcard(namespace: &str) -> ObjectId {
        ObjectId { namespace: namespace.to_owned(), ..ObjectId::default() }
    }

    /// Returns the namespaces to list. A `None` entry means all namespaces.
    pub fn get_namespaces(&self) -> BTreeSet<Option<&str>> {
        match (&self.manifest_ids, self.namespace.as_deref()) {
            (Some(ids), Some(default_namespace)) => ids
                .iter()
                .map(|id| Some(if id.namespace.is_empty() { default_namespace } else { &id.namespace }))
                .collect(),
            (_, namespace) => [namespace].into(),
        }
    }

    fn is_in_scope(&self, workload: &Workload) -> bool {
        let template_owner = workload.get_template_owner();
        let is_in_namespace =
            self.namespace.as_ref().is_none_or(|namespace| *namespace == template_owner.namespace);
        let is_selected = self.manifest_ids.as_ref().map_or(is_in_namespace, |ids| {
            ids.contains(template_owner)
                || ids.contains(&Self::build_namespace_wildcard(&template_owner.namespace))
                || is_in_namespace && ids.contains(&Self::build_namespace_wildcard(""))
                || is_in_namespace
                    && ids.contains(&ObjectId::new("", &template_owner.kind, &template_owner.name))
        });
        is_selected && self.labels.as_ref().is_none_or(|selector| selector.matches(&workload.labels))
    }

    /// Whether the selection can exclude workloads within the selected namespaces.
    pub fn is_filtered(&self) -> bool {
        !self.targets.is_empty() || self.labels.is_some() || self.manifest_ids.is_some()
    }

    pub fn is_partial(&self) -> bool {
        self.is_filtered() || self.namespace.is_some()
    }

    pub fn includes_workload(&self, workload: &Workload) -> bool {
        self.is_in_scope(workload)
            && (self.targets.is_empty() || self.targets.iter().any(|target| target.matches(&workload.id)))
    }

    /// The selected workloads, and the Flagger primaries whose usage they are sized on.
    pub fn find_required_ids<'a>(
        &self,
        workloads: impl Iterator<Item = &'a Workload> + Clone,
    ) -> BTreeSet<ObjectId> {
        let get_id = |workload: &Workload| workload.id.clone();
        let mut ids: BTreeSet<_> =
            workloads.clone().filter(|workload| self.includes_workload(workload)).map(get_id).collect();
        let is_primary =
            |workload: &&Workload| workload.get_canary_target().is_some_and(|target| ids.contains(&target));
        let primaries: Vec<_> = workloads.filter(is_primary).map(get_id).collect();
        ids.extend(primaries);
        ids
    }

    /// Fails if a target matches no workload, so that a typo does not produce an empty, successful report.
    pub fn validate_targets<'a>(
        &self,
        workloads: impl Iterator<Item = &'a Workload> + Clone,
    ) -> Result<(), SelectionError> {
        let has_match = |target: &Target| {
            workloads.clone().any(|workload| self.is_in_scope(workload) && target.matches(&workload.id))
        };
        let Some(missing) = self.targets.iter().find(|target| !has_match(target)) else { return Ok(()) };
        // The table shows `namespace/name/container`.
        let name = missing.name.as_ref().unwrap_or(&missing.kind).split('/').next().unwrap_or_default();
        let (target, scope) = (missing.to_string(), self.describe_namespace());
        Err(match workloads.map(|workload| &workload.id).find(|id| id.name == name) {
            Some(id) => SelectionError::WorkloadElsewhere { target, scope, suggestion: Box::new(id.clone()) },
            None => SelectionError::WorkloadNotFound { target, scope },
        })
    }

    pub fn describe_namespace(&self) -> String {
        self.namespace
            .as_ref()
            .map_or("any namespace".to_owned(), |namespace| format!("namespace {namespace}"))
    }
}

/// A label selector in `kubectl -l` syntax.
#[derive(Clone, Debug)]
pub struct LabelSelector(Selector);

impl LabelSelector {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.matches(labels)
    }
}

impl FromStr for LabelSelector {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let requirement_pattern = Regex::new(concat!(
            r"^\s*(?:!\s*(?<absent>[\w./-]+)|(?<key>[\w./-]+)",
            r"(?:\s*(?<operator>==?|!=)\s*(?<value>[\w.-]*)",
            r"|\s+(?<set_operator>in|notin)\s*\((?<set>[\w.,\s-]*)\))?)\s*(?:,|$)",
        ))
        .expect("the pattern is valid");
        let (mut rest, mut expressions) = (text.trim(), Vec::new());
        while !rest.is_empty() {
            let captures = requirement_pattern
                .captures(rest)
                .ok_or_else(|| ParseError::InvalidLabelSelector(text.to_owned()))?;
            let get_group = |name| captures.name(name).map_or("", |group| group.as_str());
            let (key, value) = (get_group("key").to_owned(), get_group("value").to_owned());
            let set: BTreeSet<_> = get_group("set").split(',').map(|value| value.trim().to_owned()).collect();
            expressions.push(match (get_group("absent"), get_group("operator"), get_group("set_operator")) {
                ("", "", "") => Expression::Exists(key),
                ("", "", "in") => Expression::In(key, set),
                ("", "", _) => Expression::NotIn(key, set),
                ("", "!=", _) => Expression::NotEqual(key, value),
                ("", ..) => Expression::Equal(key, value),
                (absent, ..) => Expression::DoesNotExist(absent.to_owned()),
            });
            rest = &rest[captures[0].len()..];
        }
        Ok(Self(expressions.into_iter().collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn label_selector_matches_kubectl_semantics() {
        let labels =
            Labels::from([("app.kubernetes.io/name".into(), "web".into()), ("env".into(), "prod".into())]);
        let matches_labels = |text: &str| text.parse::<LabelSelector>().unwrap().matches(&labels);
        for text in [
            "env=prod",
            "env == prod, !tier",
            "tier!=db",
            "env in (dev, prod),app.kubernetes.io/name",
            "x notin (a)",
        ] {
            assert!(matches_labels(text), "{text}");
        }
        for text in ["env=", "env!=prod", "!env", "tier", "env notin (prod)", "env=prod,tier=db"] {
            assert!(!matches_labels(text), "{text}");
        }
        for text in ["=web", "a b", "env in prod", "a=b=c"] {
            assert!(text.parse::<LabelSelector>().is_err(), "{text}");
        }
    }

    #[test]
    fn target_accepts_kubectl_argument_forms() {
        let web = ObjectId::new("shop", "Deployment", "web");
        let matches_web = |line: &str| {
            let arguments: Vec<_> = line.split(' ').map(str::to_owned).collect();
            Target::parse_all(&arguments).unwrap().iter().any(|target| target.matches(&web))
        };
        for line in ["deploy/web", "Deployment/web", "deployments.apps/web", "deploy api web", "sts,deploy"] {
            assert!(matches_web(line), "{line}");
        }
        for line in ["sts/web", "deploy/we", "web", "deploy api"] {
            assert!(!matches_web(line), "{line}");
        }
    }
}
