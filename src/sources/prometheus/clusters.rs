//! Detects series from several clusters on one server. Pods with the same name in two clusters would
//! otherwise be merged into one incorrect result.

use std::collections::BTreeSet;

use super::client::Prometheus;
use super::error::{FailureCause, Result};
use super::promql::{CLUSTER_LABELS, Matchers, Operator, escape_regex};
use super::scope::Scope;
use crate::k8s::Labels;

/// The observed values of each label in [`CLUSTER_LABELS`]. A missing label is recorded as the empty string.
#[derive(Default)]
pub struct ClusterLabelValues([BTreeSet<String>; CLUSTER_LABELS.len()]);

impl ClusterLabelValues {
    pub fn record_labels(&mut self, labels: &Labels) {
        for (label, values) in CLUSTER_LABELS.iter().zip(&mut self.0) {
            values.insert(labels.get(*label).cloned().unwrap_or_default());
        }
    }

    pub fn merge_values(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(values, other_values)| values.extend(other_values));
    }

    /// Builds matchers that exclude other clusters, given that all recorded series belong to this one. They
    /// also match a missing label, because older series may predate the label. Skips the labels in
    /// `user_matchers`.
    pub fn build_matchers(&self, user_matchers: &Matchers) -> Matchers {
        let mut matchers = Matchers::default();
        for (label, values) in
            CLUSTER_LABELS.iter().zip(&self.0).filter(|(label, _)| !user_matchers.has_label(label))
        {
            match Vec::from_iter(values.iter().filter(|value| !value.is_empty())).as_slice() {
                [] if !values.is_empty() => matchers.add_matcher(label, Operator::Equal, ""),
                [value] => {
                    matchers.add_matcher(label, Operator::RegexMatch, &format!("{}|", escape_regex(value)))
                }
                _ => {}
            }
        }
        matchers
    }

    /// Fails if a cluster label that `scope` does not constrain has several values. If `is_other_cluster` is
    /// true, the server has none of this cluster's pods, so a single non-empty value is also an error.
    pub fn check_single_cluster(
        &self,
        prometheus: &Prometheus,
        scope: &Scope,
        is_other_cluster: bool,
    ) -> Result<()> {
        let unconstrained_labels = CLUSTER_LABELS.iter().zip(&self.0).filter(|(label, _)| {
            !scope.matchers.has_label(label) && !scope.cadvisor.cluster_matchers.has_label(label)
        });
        for (label, values) in unconstrained_labels {
            if !is_other_cluster && values.len() <= 1 {
                continue;
            }
            let Some(example_value) = values.iter().find(|value| !value.is_empty()) else {
                continue;
            };
            let values =
                values.iter().map(|value| if value.is_empty() { "none" } else { value }.to_owned()).collect();
            let example_value = example_value.clone();
            return Err(prometheus.build_error(FailureCause::AmbiguousCluster {
                label,
                values,
                example_value,
            }));
        }
        Ok(())
    }
}
