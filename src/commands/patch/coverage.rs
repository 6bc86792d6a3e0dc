//! Reports the parts of the inputs and of the cluster that `patch` could not compare.

use std::collections::BTreeSet;

use super::inputs::find_undefined_workloads;
use crate::commands::console::format_count;
use crate::error::Error;
use crate::k8s::workload::{ObjectId, Workload};
use crate::manifests::SkippedItem;
use crate::manifests::graph::{RenderGraph, UncheckedPart, list_unattributed_workloads};
use crate::manifests::inputs::EntryKind;
use crate::patch::{Plan, format_mapping_comment};

/// What could not be compared, by its effect on the exit code.
#[derive(Default)]
pub struct Coverage {
    pub skipped: Vec<SkippedItem>,
    /// Releases and builds that failed to render.
    pub failures: Vec<Error>,
    /// Releases and builds that are unavailable, and that may define a measured workload.
    pub check_failures: Vec<Error>,
}

pub fn assess_coverage(graph: &RenderGraph, workloads: &[&Workload]) -> Coverage {
    let (mut coverage, mut undefined_workloads) =
        (Coverage::default(), find_undefined_workloads(graph, workloads));
    let parts = graph.list_unchecked_parts();
    let unattributed_ids: BTreeSet<_> =
        list_unattributed_workloads(workloads).into_iter().map(|workload| &workload.id).collect();
    let may_define = |part: &UncheckedPart, workload: &Workload| {
        part.may_define(workload)
            && (part.declaration_id.is_none()
                || workload.get_tracking_metadata().has_deployer()
                || unattributed_ids.contains(&workload.id))
    };
    for part in &parts {
        let is_relevant = undefined_workloads.iter().any(|workload| may_define(part, workload));
        // A chart that a scan finds is often not deployed on its own, and then fails for lack of values.
        let is_unnamed_chart = match &part.entry.kind {
            EntryKind::Helm(helm) => helm.release_name.is_none() || part.entry.is_inferred,
            _ => false,
        };
        let is_speculative =
            part.entry.is_discovered && is_unnamed_chart && (part.declaration_id.is_none() || !is_relevant);
        if !part.is_unavailable() && !is_speculative {
            coverage.failures.push(part.to_error().with_context("a release or build was not patched"));
            continue;
        }
        coverage.check_failures.extend(
            is_relevant.then(|| part.to_error().with_context("a workload may not have been checked")),
        );
        let (origin, subject) = (part.location.to_string(), part.get_id().to_string());
        coverage.skipped.push(SkippedItem { origin, subject, reason: part.error.format_with_hint() });
    }
    undefined_workloads.retain(|workload| {
        !parts.iter().any(|part| part.declaration_id.is_some() && may_define(part, workload))
    });
    if let Some(workload) = undefined_workloads.first() {
        let container_name = workload.template.containers.last().map_or("", |container| &container.name);
        coverage.skipped.push(SkippedItem {
            origin: workload.id.namespace.clone(),
            subject: workload.id.to_string(),
            reason: format!(
                "the inputs do not define this workload{}; if a file has its values, \
                 put the comment `{}` on the `resources` key",
                format_other_count(undefined_workloads.len()),
                format_mapping_comment(&workload.id, container_name)
            ),
        });
    }
    coverage
}

/// Formats the suffix of a reason that applies to `total_count` workloads.
fn format_other_count(total_count: usize) -> String {
    match total_count {
        0 | 1 => String::new(),
        _ => format!(" (the same holds for {})", format_count(total_count - 1, "other workload")),
    }
}

/// Collapses the workloads that `is_unselected` accepts into one entry, since they may be most of a
/// repository.
pub fn collapse_unselected_workloads(
    Plan { skipped, unmeasured, .. }: &mut Plan,
    is_unselected: impl Fn(&ObjectId) -> bool,
) {
    let unselected_items = unmeasured.iter().filter(|(_, id)| is_unselected(id));
    let unselected_items: BTreeSet<_> = unselected_items.filter_map(|(item, _)| skipped.take(item)).collect();
    let reason = format!(
        "not measured, or outside -n, -l and --workload{}",
        format_other_count(unselected_items.len())
    );
    skipped.extend(unselected_items.into_iter().next().map(|first| SkippedItem { reason, ..first }));
}
