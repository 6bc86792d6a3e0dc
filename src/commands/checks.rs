//! Detects conditions under which `lint`, `patch` or `apply` cannot check all of its input.

use crate::error::Error;
use crate::k8s::inventory::InventoryKind;
use crate::k8s::kind::Kind;
use crate::k8s::time::{DAY, Period};
use crate::sizing::policy::Thresholds;
use crate::sizing::usage::history::Snapshot;

/// The reason that a check of the inputs is incomplete.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum IncompleteCheckError {
    #[error("no workload of the inputs was measured, so nothing was compared with usage")]
    #[diagnostic(help("checking -n, -l and --release against `kubectl rightsize recommend -A`"))]
    NoMeasuredWorkload,
    #[error(
        "the usage is {} old; no decrease is checked or advised with usage older than {}",
        age.format_long(),
        max_age.format_long()
    )]
    #[diagnostic(help("a new snapshot, or a higher `stale-days` under `thresholds` in the config file"))]
    StaleUsage { age: Period, max_age: Period },
    #[error("the {plural} could not be listed, so the cluster may reject pods with the advised values")]
    #[diagnostic(help("a role that can list {plural} (the built-in `view` role can)"))]
    UnknownAdmissionRules { plural: &'static str },
}

pub fn build_no_match_error() -> Error {
    IncompleteCheckError::NoMeasuredWorkload.into()
}

/// Stale usage never produces a decrease, so a check against it would accept any oversized value.
pub fn find_stale_usage(snapshot: &Snapshot, thresholds: &Thresholds) -> Option<Error> {
    let max_age = Period((thresholds.stale_days * DAY as f64) as i64);
    let age = snapshot.get_origin().age.filter(|age| *age > max_age)?;
    Some(IncompleteCheckError::StaleUsage { age, max_age }.into())
}

/// The API server accepts a workload that violates a LimitRange or a ResourceQuota, and then rejects its
/// pods.
pub fn find_unknown_admission_rules(snapshot: &Snapshot) -> Option<Error> {
    let unavailable_kinds = &snapshot.constraints.unavailable_kinds;
    let (_, kind) =
        [(InventoryKind::LimitRanges, Kind::LimitRange), (InventoryKind::Quotas, Kind::ResourceQuota)]
            .into_iter()
            .find(|(inventory_kind, _)| unavailable_kinds.contains(inventory_kind))?;
    Some(IncompleteCheckError::UnknownAdmissionRules { plural: kind.get_definition()?.plural }.into())
}
