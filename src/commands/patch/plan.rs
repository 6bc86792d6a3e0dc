//! Plans the edits of the rendered objects until the files can express them.

use std::path::Path;

use super::coverage::{assess_coverage, collapse_unselected_workloads};
use super::inputs::{RenderedInputs, render_inputs};
use crate::commands::checks;
use crate::commands::console::Console;
use crate::commands::load::SourceOptions;
use crate::config::policy_layers::PolicyLayers;
use crate::error::{Error, Result};
use crate::manifests::file::{FileChange, STDIN_PATH};
use crate::manifests::graph::EditOutcome;
use crate::manifests::inputs::InputRequest;
use crate::patch::{self, Plan};
use crate::sizing::find_partial_failure;
use crate::sizing::policy::Restrictions;

/// The options of one `patch` run.
pub struct PatchRequest<'a> {
    pub inputs: InputRequest<'a>,
    pub source: &'a SourceOptions,
    pub policy_layers: &'a PolicyLayers<'a>,
    /// The arguments of `--workload`.
    pub workloads: &'a [String],
    pub restrictions: Restrictions,
    pub is_check: bool,
}

/// The verified file changes of a run, none of which has been written.
pub struct PatchPlan {
    pub plan: Plan,
    pub changes: Vec<FileChange>,
    /// The patched YAML, for standard output.
    pub printed_texts: Vec<String>,
    /// Why the advice is incomplete. No file may be written then.
    pub advice_failure: Option<Error>,
    /// The parts of the inputs that could not be patched or checked. The other parts may be written.
    pub failures: Vec<Error>,
    pub warnings: Vec<Error>,
}

pub fn plan_patch(request: &PatchRequest, console: &dyn Console) -> Result<PatchPlan> {
    let PatchRequest { source, policy_layers, is_check, .. } = *request;
    // A Helm post-renderer receives empty input for an empty chart, and also runs before anything is
    // measured.
    let is_filter = request.inputs.paths == [Path::new(STDIN_PATH)] && !is_check;
    let RenderedInputs { mut graph, usage } =
        render_inputs(&request.inputs, (source, policy_layers), request.workloads, is_filter, console)?;
    let mut failures = graph.exclude_malformed_workloads();
    let (mut plan, changes, printed_texts, has_workloads) = loop {
        let (references, objects): (Vec<_>, Vec<_>) = graph.list_objects().into_iter().unzip();
        let plan = patch::plan_edits(
            &objects,
            usage.snapshot.clone(),
            usage.namespace.as_deref(),
            &|workload, container| policy_layers.resolve_policy(workload, container),
            Restrictions { is_single_commit: true, ..request.restrictions },
        )?;
        let has_workloads = !patch::collect_workload_ids(&objects).is_empty();
        let edits: Vec<_> = references.into_iter().zip(plan.edits.iter().map(Vec::as_slice)).collect();
        if let EditOutcome::Changes { changes, printed_texts } = graph.compute_changes(&edits)? {
            break (plan, changes, printed_texts, has_workloads);
        }
    };

    let mut coverage = assess_coverage(
        &graph,
        &usage.snapshot.workloads.iter().map(|history| &history.workload).collect::<Vec<_>>(),
    );
    collapse_unselected_workloads(&mut plan, |id| {
        source.selector.is_some()
            || !request.workloads.is_empty()
            || source.namespace.as_ref().is_some_and(|name| *name != id.namespace)
    });
    plan.skipped.extend(graph.skipped.drain(..).chain(coverage.skipped));
    failures.append(&mut coverage.failures);
    failures.extend(graph.take_edit_failures());
    let (mut warnings, mut check_failures) = (Vec::new(), coverage.check_failures);
    if plan.report.workloads.is_empty() && !is_filter && (has_workloads || !plan.skipped.is_empty()) {
        failures.push(checks::build_no_match_error());
    } else if plan.report.workloads.is_empty() && has_workloads {
        warnings.push(checks::build_no_match_error());
    }
    let stale_usage = checks::find_stale_usage(&usage.snapshot, &policy_layers.config.thresholds);
    if is_check {
        failures.extend(check_failures.drain(..).chain(stale_usage));
    } else {
        warnings.extend(stale_usage);
    }
    let advice_failure = find_partial_failure(&plan.report, usage.fetch_failure)
        .or_else(|| checks::find_unknown_admission_rules(&plan.snapshot));
    Ok(PatchPlan { plan, changes, printed_texts, advice_failure, failures, warnings })
}
