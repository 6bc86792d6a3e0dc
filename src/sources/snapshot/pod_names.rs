//! The pod naming scheme of each workload kind, used to attribute deleted pods that have no owner record.

use std::collections::HashMap;

use crate::k8s::kind::{Kind, PodNaming};
use crate::k8s::workload::ObjectId;

/// `generateName` truncates its prefix to this length, then appends [`RANDOM_SUFFIX_LENGTH`] characters.
const MAX_PREFIX_LENGTH: usize = 58;
const RANDOM_SUFFIX_LENGTH: usize = 5;
const RANDOM_SUFFIX_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
/// A template hash is a 32-bit number whose decimal digits are encoded in this alphabet.
const TEMPLATE_HASH_ALPHABET: &str = "456789bcdf";

/// Returns the prefix of all pod names of `workload`, or `None` if its kind has no known naming scheme.
pub fn get_pod_name_prefix(workload: &ObjectId) -> Option<&str> {
    // An indexed Job's name is truncated further, to fit the completion index.
    let max_length = MAX_PREFIX_LENGTH - "-99999-".len();
    workload.kind.get_pod_naming().map(|_| workload.name.get(..max_length).unwrap_or(&workload.name))
}

/// A workload whose naming scheme matches an object's name.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnerMatch<'a> {
    pub workload: &'a ObjectId,
    /// The name of the ReplicaSet or Job, if the pod's name contains it untruncated.
    pub parent: Option<String>,
}

/// Workloads indexed by namespace and pod name prefix.
pub struct PodNameIndex<'a>(HashMap<(&'a str, &'a str), Vec<&'a ObjectId>>);

impl<'a> PodNameIndex<'a> {
    pub fn new(workloads: impl Iterator<Item = &'a ObjectId>) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for workload in workloads {
            if let Some(prefix) = get_pod_name_prefix(workload) {
                index.entry((workload.namespace.as_str(), prefix)).or_default().push(workload);
            }
        }
        Self(index)
    }

    fn find_candidates(&self, object: &ObjectId) -> Vec<&'a ObjectId> {
        let prefixes = (1..=object.name.len()).filter_map(|length| object.name.get(..length));
        prefixes
            .filter_map(|prefix| self.0.get(&(object.namespace.as_str(), prefix)))
            .flatten()
            .copied()
            .collect()
    }

    /// Returns every workload whose naming scheme matches `pod`.
    pub fn match_pod(&self, pod: &ObjectId) -> Vec<OwnerMatch<'a>> {
        self.find_candidates(pod)
            .into_iter()
            .filter_map(|workload| {
                Some(OwnerMatch { workload, parent: match_pod_name(workload, &pod.name)? })
            })
            .collect()
    }

    /// Returns every workload whose naming scheme matches `parent`, a ReplicaSet or a Job.
    pub fn match_parent(&self, parent: &ObjectId) -> Vec<OwnerMatch<'a>> {
        let is_possible_owner = |workload: &&ObjectId| {
            let suffix = parent.name.strip_prefix(&workload.name).and_then(|rest| rest.strip_prefix('-'));
            let kind = if workload.kind.get_pod_naming() == Some(PodNaming::ScheduledTime) {
                Kind::Job
            } else {
                Kind::ReplicaSet
            };
            parent.kind == kind && suffix.is_some_and(|suffix| is_parent_suffix(workload, suffix, true))
        };
        self.find_candidates(parent)
            .into_iter()
            .filter(is_possible_owner)
            .map(|workload| OwnerMatch { workload, parent: Some(parent.name.clone()) })
            .collect()
    }
}

/// Whether `suffix` is a template hash or, for a CronJob, a scheduled time in minutes. If `is_complete` is
/// false, a truncated suffix also matches.
fn is_parent_suffix(workload: &ObjectId, suffix: &str, is_complete: bool) -> bool {
    let (alphabet, min_length, max_length) = match workload.kind.get_pod_naming() {
        Some(PodNaming::TemplateHash) => (TEMPLATE_HASH_ALPHABET, 6, 10),
        Some(PodNaming::ScheduledTime) => ("0123456789", 8, 10),
        _ => return false,
    };
    suffix.chars().all(|character| alphabet.contains(character))
        && suffix.len() <= max_length
        && (!is_complete || suffix.len() >= min_length)
}

fn is_canonical_integer(text: &str) -> bool {
    text.parse::<u32>().is_ok_and(|number| number.to_string() == text)
}

/// Returns `Some` if `pod` matches the naming scheme of `workload`. The inner value is the parent's name, if
/// known.
fn match_pod_name(workload: &ObjectId, pod: &str) -> Option<Option<String>> {
    let workload_prefix = format!("{}-", workload.name);
    match workload.kind.get_pod_naming() {
        Some(PodNaming::Identity) => return (pod == workload.name).then_some(None),
        Some(PodNaming::Ordinal) => {
            return pod.strip_prefix(&workload_prefix).is_some_and(is_canonical_integer).then_some(None);
        }
        _ => {}
    }
    let (prefix, random_suffix) = pod.split_at_checked(pod.len().checked_sub(RANDOM_SUFFIX_LENGTH)?)?;
    if !random_suffix.chars().all(|character| RANDOM_SUFFIX_ALPHABET.contains(character)) {
        return None;
    }
    let is_truncated = prefix.len() == MAX_PREFIX_LENGTH;
    if is_truncated && workload_prefix.starts_with(prefix) {
        return Some(None);
    }
    // An indexed Job ends the prefix with `-INDEX-` and truncates the name before it.
    let before_index = prefix
        .strip_suffix('-')
        .and_then(|rest| rest.rsplit_once('-'))
        .filter(|(_, index)| is_canonical_integer(index))
        .map(|(name, _)| name);
    match workload.kind.get_pod_naming() {
        Some(PodNaming::Job)
            if before_index.is_some_and(|name| {
                name == workload.name || is_truncated && workload_prefix.starts_with(name)
            }) =>
        {
            Some(None)
        }
        Some(PodNaming::Job | PodNaming::RandomSuffix) => (prefix == workload_prefix).then_some(None),
        _ => {
            let indexed_job = if workload.kind.get_pod_naming() == Some(PodNaming::ScheduledTime) {
                before_index
            } else {
                None
            };
            let parents = [prefix.strip_suffix('-'), indexed_job];
            let is_workload_parent = |parent: &&str| {
                parent
                    .strip_prefix(&workload_prefix)
                    .is_some_and(|suffix| is_parent_suffix(workload, suffix, true))
            };
            match parents.into_iter().flatten().find(is_workload_parent) {
                Some(parent) => Some(Some(parent.to_owned())),
                None => (is_truncated
                    && is_parent_suffix(workload, prefix.strip_prefix(&workload_prefix)?, false))
                .then_some(None),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_owners(workloads: &[(Kind, &str)], pod: &str) -> Vec<String> {
        let ids: Vec<_> = workloads.iter().map(|(kind, name)| ObjectId::new("shop", kind, name)).collect();
        PodNameIndex::new(ids.iter())
            .match_pod(&ObjectId::new("shop", Kind::Pod, pod))
            .iter()
            .map(|owner_match| owner_match.workload.to_string())
            .collect()
    }

    #[test]
    fn match_pod_requires_naming_scheme_of_kind() {
        let workloads = [
            (Kind::Deployment, "api"),
            (Kind::Deployment, "api-worker"),
            (Kind::StatefulSet, "api"),
            (Kind::DaemonSet, "api"),
            (Kind::CronJob, "api"),
            (Kind::Job, "load"),
        ];
        for (pod, expected) in [
            ("api-7d764666f9-x2x4k", "deployment/api"),
            ("api-worker-7d764666f-x2x4k", "deployment/api-worker"),
            ("api-12", "statefulset/api"),
            ("api-x2x4k", "daemonset/api"),
            ("api-29707814-x2x4k", "cronjob/api"),
            ("api-29707814-3-x2x4k", "cronjob/api"),
            ("load-7-x2x4k", "job/load"),
        ] {
            assert_eq!(find_owners(&workloads, pod), [expected], "{pod}");
        }
        let unmatched_pods =
            ["api-debug", "api-v2-7d764666f9-x2x4k", "api-db-x2x4k", "api-db-0", "api-012", "api", "é"];
        for pod in unmatched_pods {
            assert_eq!(find_owners(&workloads, pod), [""; 0], "{pod}");
        }
    }

    #[test]
    fn match_pod_accepts_every_truncation_length() {
        for length in 40..70 {
            let name = "n".repeat(length);
            let prefix = format!("{name}-7d764666f9-");
            let pod = format!("{}x2x4k", &prefix[..prefix.len().min(MAX_PREFIX_LENGTH)]);
            assert_eq!(find_owners(&[(Kind::Deployment, &name)], &pod).len(), 1, "{length}");
        }
    }

    #[test]
    fn match_pod_returns_all_workloads_with_same_truncated_name() {
        let (blue, green) = (format!("{}-blue", "n".repeat(58)), format!("{}-green", "n".repeat(58)));
        assert_eq!(
            find_owners(
                &[(Kind::Deployment, &blue), (Kind::Deployment, &green)],
                &format!("{}x2x4k", "n".repeat(58))
            )
            .len(),
            2
        );
    }
}
