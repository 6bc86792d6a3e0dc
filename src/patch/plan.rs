//! Sizes the matched workloads until their sources can express the advice.

use std::collections::BTreeSet;

use super::edits::{self, ValueChange};
use super::error::Result;
use super::restrictions::{RestrictionSet, is_oom_killed_sidecar};
use super::{declared, matching};
use crate::k8s::workload::{Container, ObjectId, Workload};
use crate::manifests::{ManifestObject, SkippedItem};
use crate::sizing::advice::{Report, WorkloadAdvice};
use crate::sizing::policy::{Policy, Restrictions};
use crate::sizing::usage::history::Snapshot;
use crate::sizing::{self, PolicyResolver};
use crate::yaml::Edit;

/// Each pass finds values that the source files cannot express, and sizes again without them. Two or three
/// are usual.
const MAX_SIZING_PASSES: usize = 8;

/// The edits for a set of objects, with the report that they are derived from.
pub struct Plan {
    /// One list for each object.
    pub edits: Vec<Vec<Edit>>,
    /// The advice, computed from the values in the files.
    pub report: Report,
    /// The matched workloads with the files' values, in the report's order.
    pub snapshot: Snapshot,
    /// For each of those workloads, the index of the object that holds its pod template.
    pub object_indices: Vec<usize>,
    pub changes: Vec<ValueChange>,
    pub skipped: BTreeSet<SkippedItem>,
    /// Notes on the edited objects, such as values that are not yet deployed.
    pub notes: BTreeSet<SkippedItem>,
    /// The items of `skipped` that match no measured workload, each with the ID of its object.
    pub unmeasured: Vec<(SkippedItem, ObjectId)>,
}

impl Plan {
    /// Whether an OOM kill needs a change that the edits do not include.
    pub fn has_oom_killed_sidecar(&self) -> bool {
        self.report.workloads.iter().flat_map(|workload| &workload.containers).any(is_oom_killed_sidecar)
    }

    pub fn group_changes_by_workload(&self) -> impl Iterator<Item = (&WorkloadAdvice, &[ValueChange])> {
        self.changes
            .chunk_by(|a, b| a.workload_index == b.workload_index)
            .map(|changes| (&self.report.workloads[changes[0].workload_index], changes))
    }
}

/// `namespace` is the default for objects that have none. `requested` holds the user's restrictions, such as
/// `--only`.
pub fn plan_edits(
    objects: &[&ManifestObject],
    mut snapshot: Snapshot,
    namespace: Option<&str>,
    policies: PolicyResolver,
    requested: Restrictions,
) -> Result<Plan> {
    let (mut skipped, mut unmeasured) = (BTreeSet::new(), Vec::new());
    declared::add_declared_objects(&mut snapshot, objects, namespace);
    let matches =
        matching::match_workloads(objects, &mut snapshot, namespace, &mut skipped, &mut unmeasured)?;
    let mut restriction_set = RestrictionSet::new(requested, &matches);
    let mut pass_count = 1;
    let report = loop {
        let resolve_restricted_policy = |workload: &Workload, container: &Container| {
            Ok(Policy {
                restrictions: restriction_set.get_restrictions(&workload.id, &container.name),
                has_editable_source: true,
                ..policies(workload, container)?
            })
        };
        let report = sizing::compute_report(&snapshot, &resolve_restricted_policy);
        if pass_count == MAX_SIZING_PASSES
            || !restriction_set.add_source_restrictions(objects, &matches, &report, &mut skipped)
        {
            break report;
        }
        pass_count += 1;
    };
    let mut notes = matches
        .iter()
        .zip(&snapshot.workloads)
        .filter_map(|(matched, history)| matched.describe_undeployed_values(objects, &history.workload))
        .collect();
    let (edits, changes) =
        edits::build_edits(objects, &matches, &report, &restriction_set, &mut skipped, &mut notes);
    let object_indices = matches.iter().map(|matched| matched.object_index).collect();
    Ok(Plan { notes, edits, report, snapshot, object_indices, changes, skipped, unmeasured })
}
