//! The baseline of accepted findings. Records contain no file or line, so they still match after a move.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use crate::filesystem::versioned_json::{VersionedJsonError, parse_versioned_json};
use crate::yaml::Segment;

const VERSION: u32 = 1;
/// A finding whose magnitude has grown by more than this factor counts as new.
const MAX_MAGNITUDE_GROWTH: f32 = 1.1;

/// The contents of a baseline file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u32,
    /// One record per finding, so that an additional finding with the same key is reported as new.
    findings: Vec<BaselineRecord>,
}

/// One known finding.
#[derive(PartialEq, PartialOrd, Serialize, Deserialize)]
struct BaselineRecord {
    #[serde(flatten)]
    key: FindingKey,
    /// `None` if the rule reports no magnitude, or the file was written by release 0.1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    magnitude: Option<f32>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct FindingKey {
    namespace: String,
    kind: String,
    workload: String,
    container: Option<String>,
    rule: String,
    /// The path keys after the last list index, such as `resources.limits.memory`.
    field: String,
}

/// Returns `None` for an unreadable file, which a baseline never suppresses.
fn build_finding_key(Finding { rule, id, violation, .. }: &Finding) -> Option<FindingKey> {
    let (id, keys) =
        (id.clone()?, violation.path.rsplit(|segment| matches!(segment, Segment::Index(_))).next()?);
    Some(FindingKey {
        namespace: id.namespace,
        kind: id.kind.into(),
        workload: id.name,
        container: violation.container.clone(),
        rule: rule.name.to_owned(),
        field: keys.iter().map(Segment::to_string).collect::<Vec<_>>().join("."),
    })
}

impl Baseline {
    pub fn from_findings(findings: &[Finding]) -> Self {
        let mut findings: Vec<_> = findings
            .iter()
            .filter_map(|finding| {
                Some(BaselineRecord {
                    key: build_finding_key(finding)?,
                    magnitude: finding.violation.magnitude,
                })
            })
            .collect();
        findings.sort_by(|a, b| a.partial_cmp(b).expect("a magnitude is finite"));
        Self { version: VERSION, findings }
    }

    pub fn parse(text: &str) -> Result<Self, VersionedJsonError> {
        parse_versioned_json(text, VERSION)
    }

    /// Removes the accepted findings from `findings`. Returns the number removed and the number of unmatched
    /// records.
    pub fn remove_known_findings(self, findings: &mut Vec<Finding>) -> (usize, usize) {
        let (initial_count, record_count, mut max_magnitudes_by_key) =
            (findings.len(), self.findings.len(), BTreeMap::new());
        for BaselineRecord { key, magnitude } in self.findings {
            max_magnitudes_by_key
                .entry(key)
                .or_insert_with(Vec::new)
                .push(magnitude.unwrap_or(f32::INFINITY) * MAX_MAGNITUDE_GROWTH);
        }
        max_magnitudes_by_key
            .values_mut()
            .for_each(|max_magnitudes| max_magnitudes.sort_by(|a, b| b.total_cmp(a)));
        findings.retain(|finding| {
            let Some(max_magnitudes) =
                build_finding_key(finding).and_then(|key| max_magnitudes_by_key.get_mut(&key))
            else {
                return true;
            };
            // Each record suppresses one finding. Consume the one with the lowest sufficient maximum.
            let index = max_magnitudes
                .iter()
                .rposition(|max_magnitude| finding.violation.magnitude.unwrap_or(0.0) <= *max_magnitude);
            index.map(|index| max_magnitudes.remove(index)).is_none()
        });
        (initial_count - findings.len(), record_count - (initial_count - findings.len()))
    }
}
