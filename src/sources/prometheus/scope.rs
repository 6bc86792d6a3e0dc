//! Selects the series of one request, using the server's label names.

use std::collections::BTreeSet;

use super::promql::Operator::{Equal, NotEqual, RegexMatch};
use super::promql::{Matchers, Selector, build_alternation};
use crate::sizing::usage::container_metrics::{ContainerName, PodName};

/// All characters that a pod name can end in, starting with the alphabet of generated names.
const POD_NAME_SUFFIX_CHARS: &str = "bcdfghjklmnpqrstvwxz2456789013aeiouy";

/// The labels that identify the container and the cluster in one exporter's series.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelSchema {
    pub namespace: &'static str,
    pub pod: &'static str,
    pub container: &'static str,
    /// Matchers that exclude the series of other clusters.
    pub cluster_matchers: Matchers,
}

impl Default for LabelSchema {
    fn default() -> Self {
        Self::from_label_presence(|_| false)
    }
}

impl LabelSchema {
    /// A scrape without `honor_labels` renames the labels to `exported_*`. Old kubelets use `pod_name`.
    pub fn from_label_presence(has_label: impl Fn(&str) -> bool) -> Self {
        let choose_label = |candidates: &[&'static str]| {
            candidates.iter().copied().find(|label| has_label(label)).unwrap_or(candidates[1])
        };
        Self {
            namespace: choose_label(&["exported_namespace", "namespace"]),
            pod: choose_label(&["exported_pod", "pod", "pod_name"]),
            container: choose_label(&["exported_container", "container", "container_name"]),
            cluster_matchers: Matchers::default(),
        }
    }

    /// Returns the label list for a PromQL `by (…)` clause.
    pub fn format_grouping_labels(&self) -> String {
        format!("{}, {}, {}", self.namespace, self.pod, self.container)
    }

    pub fn extract_pod_name<'a>(&self, get_label: impl Fn(&str) -> Option<&'a String>) -> Option<PodName> {
        Some(PodName { namespace: get_label(self.namespace)?.clone(), name: get_label(self.pod)?.clone() })
    }

    pub fn extract_container_name<'a>(
        &self,
        get_label: impl Fn(&str) -> Option<&'a String>,
    ) -> Option<ContainerName> {
        Some(ContainerName {
            name: get_label(self.container)?.clone(),
            pod: self.extract_pod_name(get_label)?,
        })
    }
}

/// The namespaces, pods and label matchers that a request is restricted to.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// From `--match`.
    pub matchers: Matchers,
    pub cadvisor: LabelSchema,
    pub kube_state: LabelSchema,
    /// Empty selects all namespaces.
    pub namespaces: Vec<String>,
    /// A regular expression for pod names. `None` selects all pods.
    pub pod_pattern: Option<String>,
    /// The allowed last characters of pod names. Set when a single namespace has been split.
    pub pod_suffix_chars: Option<&'static str>,
}

impl Scope {
    /// Restricts the scope to `pods`. Also matches a pod that has the name of one and the namespace of
    /// another.
    #[must_use]
    pub fn restrict_to_pods(&self, pods: &[&PodName]) -> Self {
        let namespaces: BTreeSet<_> = pods.iter().map(|pod| pod.namespace.clone()).collect();
        let pod_pattern = Some(build_alternation(pods.iter().map(|pod| &pod.name)));
        Self { namespaces: namespaces.into_iter().collect(), pod_pattern, ..self.without_pod_filter() }
    }

    #[must_use]
    pub fn without_pod_filter(&self) -> Self {
        Self { pod_pattern: None, pod_suffix_chars: None, ..self.clone() }
    }

    /// Whether `pod` matches `namespaces` and `pod_suffix_chars`.
    pub fn contains_pod(&self, pod: &PodName) -> bool {
        self.namespaces.contains(&pod.namespace)
            && self
                .pod_suffix_chars
                .is_none_or(|suffix_chars| pod.name.ends_with(|last_char| suffix_chars.contains(last_char)))
    }

    /// Partitions the scope in two, by namespace or else by the last character of the pod name.
    pub fn split_scope(&self) -> Option<[Self; 2]> {
        if self.namespaces.len() > 1 {
            let (first, second) = self.namespaces.split_at(self.namespaces.len() / 2);
            return Some([first, second].map(|half| Self { namespaces: half.to_vec(), ..self.clone() }));
        }
        let suffix_chars = self.pod_suffix_chars.unwrap_or(POD_NAME_SUFFIX_CHARS);
        if suffix_chars.len() <= 1 {
            return None;
        }
        Some(
            <[_; 2]>::from(suffix_chars.split_at(suffix_chars.len() / 2))
                .map(|half| Self { pod_suffix_chars: Some(half), ..self.clone() }),
        )
    }

    pub fn build_selector(&self, schema: &LabelSchema, metric: &str) -> Selector {
        let namespace_pattern = (!self.namespaces.is_empty()).then(|| build_alternation(&self.namespaces));
        let suffix_pattern = self.pod_suffix_chars.map(|chars| format!(".*[{chars}]"));
        let mut matchers = Matchers::default();
        for (label, pattern) in [
            (schema.namespace, &namespace_pattern),
            (schema.pod, &self.pod_pattern),
            (schema.pod, &suffix_pattern),
        ] {
            pattern.iter().for_each(|pattern| matchers.add_matcher(label, RegexMatch, pattern));
        }
        Selector {
            metric: metric.to_owned(),
            matchers: [matchers, schema.cluster_matchers.clone(), self.matchers.clone()]
                .into_iter()
                .collect(),
        }
    }

    /// Excludes the pod-level cgroup and the pause container.
    pub fn build_cadvisor_selector(&self, metric: &str) -> Selector {
        let container = self.cadvisor.container;
        self.build_selector(&self.cadvisor, metric)
            .with_matcher(container, NotEqual, "")
            .with_matcher(container, NotEqual, "POD")
    }

    pub fn build_kube_state_selector(&self, metric: &str) -> Selector {
        self.build_selector(&self.kube_state, metric)
    }

    /// Returns two selectors, because kube-state-metrics has separate metrics for init containers and native
    /// sidecars.
    pub fn build_container_state_selectors(
        &self,
        suffix: &str,
        label: Option<(&str, &str)>,
    ) -> [Selector; 2] {
        ["kube_pod_container", "kube_pod_init_container"].map(|prefix| {
            label.into_iter().fold(
                self.build_kube_state_selector(&format!("{prefix}_{suffix}")),
                |selector, (label, value)| selector.with_matcher(label, Equal, value),
            )
        })
    }

    /// Applies `build_expression` to the container and init container selectors, and joins the results with
    /// `or`.
    pub fn build_container_state_query(
        &self,
        suffix: &str,
        label: Option<(&str, &str)>,
        build_expression: impl Fn(Selector) -> String,
    ) -> String {
        self.build_container_state_selectors(suffix, label).map(build_expression).join(" or ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restrict_to_pods_escapes_dots_in_names() {
        let pod = PodName { namespace: "a-b".into(), name: "etcd-node.1".into() };
        assert_eq!(
            Scope::default().restrict_to_pods(&[&pod]).build_kube_state_selector("m").to_string(),
            r#"m{namespace=~"a-b",pod=~"etcd-node\\.1"}"#
        );
    }

    #[test]
    fn split_scope_covers_every_pod_name_suffix() {
        let (mut pending, mut suffixes) =
            (vec![Scope { namespaces: vec!["a".into()], ..Scope::default() }], Vec::new());
        while let Some(scope) = pending.pop() {
            scope
                .split_scope()
                .map_or_else(|| suffixes.extend(scope.pod_suffix_chars), |halves| pending.extend(halves));
        }
        suffixes.sort_unstable();
        assert_eq!(suffixes.concat(), "0123456789abcdefghijklmnopqrstuvwxyz");
    }
}
