//! The stages of a run: reading the inputs of a plan or of an undo, and executing the steps in order.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::{ApplyError, StepError, UndoError};
use super::execute::{self, StepOptions};
use super::in_place;
use super::plan::{self, ApplyPlan};
use super::step::Step;
use super::undo::UndoFile;
use crate::commands::checks;
use crate::commands::console::{Console, format_count};
use crate::commands::load::{LoadPurpose, LoadRequest, LoadedSnapshot, SourceOptions};
use crate::config::policy_layers::PolicyLayers;
use crate::error::{Error, Result};
use crate::filesystem::atomic::StagedFile;
use crate::manifests::file::{format_path, read_text};
use crate::sizing::PolicyResolver;
use crate::sizing::policy::Restrictions;
use crate::sources::cluster::api::Api;
use crate::sources::runtime::block_on;

/// The workloads and the kinds of change that a plan covers.
pub struct PlanOptions<'a> {
    pub workloads: &'a [String],
    pub policy_layers: &'a PolicyLayers<'a>,
    pub restrictions: Restrictions,
    pub is_in_place: bool,
    /// Whether to change objects that a GitOps controller, Helm or an operator may revert.
    pub includes_managed: bool,
}

/// Options for `execute_plan`.
pub struct ExecutionOptions<'a> {
    /// Whether to skip the confirmation prompt.
    pub is_confirmed: bool,
    pub is_dry_run: bool,
    /// True if the steps come from an undo file, so that no new undo file is written.
    pub is_undo: bool,
    /// The undo file to write. The default name contains the current time.
    pub undo_path: Option<&'a Path>,
    /// Zero disables waiting.
    pub rollout_timeout: Duration,
}

/// Loads the usage and the live objects, and plans the steps. Also returns the first fetch error.
pub fn plan_changes(
    source: &SourceOptions,
    options: &PlanOptions,
    console: &dyn Console,
) -> Result<(ApplyPlan, Option<Error>)> {
    let PlanOptions { workloads, policy_layers, restrictions, is_in_place, includes_managed } = *options;
    let request =
        LoadRequest { purpose: LoadPurpose::Apply, ..LoadRequest::for_advice(policy_layers, workloads) };
    let LoadedSnapshot { snapshot, fetch_failure, .. } =
        source.load_snapshot(policy_layers.config, request, console)?;
    if snapshot.is_simulated {
        return Err(ApplyError::SimulatedUsage.into());
    }
    if let Some(error) = checks::find_unknown_admission_rules(&snapshot) {
        return Err(error.with_context("nothing was changed"));
    }
    if let Some(warning) = checks::find_stale_usage(&snapshot, &policy_layers.config.thresholds) {
        console.report_message(&format!("warning: {warning}"));
    }
    let list_object_ids =
        if is_in_place { in_place::list_running_pod_ids } else { plan::list_related_object_ids };
    let ids: BTreeSet<_> =
        snapshot.workloads.iter().flat_map(|history| list_object_ids(&history.workload)).collect();
    let (live_objects, server_version) = block_on(async {
        let api = source.connect_api().await?;
        Ok::<_, Error>((execute::get_objects(&api, ids).await?, api.get_server_version().await?))
    })?;
    let policies: PolicyResolver = &|workload, container| policy_layers.resolve_policy(workload, container);
    let plan = if is_in_place {
        in_place::plan_resizes(snapshot, &live_objects, policies, restrictions, &server_version)
    } else {
        plan::plan_rollouts(snapshot, live_objects, policies, restrictions, includes_managed)?
    };
    Ok((plan, fetch_failure))
}

/// Returns the steps that revert the changes recorded in the undo file at `path`.
pub fn plan_undo(path: &Path, source: &SourceOptions, restrictions: Restrictions) -> Result<Vec<Step>> {
    let undo_file = UndoFile::parse_json(&read_text(path)?.0)
        .map_err(|source| UndoError::InvalidFile { undo_path: format_path(path), source })?;
    block_on(async {
        let api = source.connect_api().await?;
        let ids: BTreeSet<_> = undo_file.steps.iter().map(|step| step.id.clone()).collect();
        let live_objects = execute::get_objects(&api, ids).await?;
        let cluster = api.get_identity().await?;
        Ok(undo_file.plan_undo(&cluster, &live_objects, source.namespace.as_deref(), restrictions)?)
    })
}

/// Asks for confirmation, writes the undo file, and executes `steps` in order.
pub fn execute_plan(
    steps: &[Step],
    source: &SourceOptions,
    options: &ExecutionOptions,
    console: &dyn Console,
) -> Result<()> {
    let ExecutionOptions { is_confirmed, is_dry_run, is_undo, undo_path, rollout_timeout } = *options;
    if rollout_timeout.is_zero()
        && !is_dry_run
        && let Some(step) = steps.iter().find(|step| step.raises_hpa_target())
    {
        return Err(ApplyError::TimeoutRequired(step.id.clone()).into());
    }
    block_on(async {
        let api = source.connect_api().await?;
        if !is_confirmed && !is_dry_run {
            let question = format!("Execute {} on {}?", format_count(steps.len(), "step"), api.server);
            if !console.prompt_confirmation(&question).ok_or(ApplyError::NotInteractive)? {
                return Err(ApplyError::Declined.into());
            }
        }
        let undo_path =
            (!is_dry_run && !is_undo).then(|| undo_path.map_or_else(build_default_undo_path, Path::to_owned));
        if let Some(path) = &undo_path {
            write_undo_file(path, &UndoFile::from_steps(steps, api.get_identity().await?))?;
            console.report_message(&format!(
                "To undo this run: kubectl rightsize apply --undo {}",
                format_path(path)
            ));
        }
        let step_options = StepOptions {
            is_dry_run,
            rollout_timeout: (!rollout_timeout.is_zero()).then_some(rollout_timeout),
        };
        Ok(execute_steps(&api, steps, &step_options, undo_path.as_deref(), console).await?)
    })
}

/// With an `undo_path`, stops at the first failure. A dry run continues because it writes nothing, and an
/// undo continues to restore as much as possible.
async fn execute_steps(
    api: &Api,
    steps: &[Step],
    options: &StepOptions,
    undo_path: Option<&Path>,
    console: &dyn Console,
) -> Result<(), ApplyError> {
    let (step_count, mut failures, mut previous_step_failed) = (steps.len(), Vec::new(), false);
    for (step, step_number) in steps.iter().zip(1..) {
        let result = if step.raises_hpa_target() && previous_step_failed && !options.is_dry_run {
            Err(StepError::PreviousStepFailed)
        } else {
            execute::execute_step(api, step, options).await
        };
        previous_step_failed = result.is_err();
        let (id, status) = (&step.id, result.as_ref().map_or_else(ToString::to_string, ToString::to_string));
        console.report_message(&format!("{step_number}/{step_count} {} {id}: {status}", id.namespace));
        match (result, undo_path) {
            (Err(error), Some(path)) => {
                return Err(ApplyError::Aborted {
                    step_number,
                    undo_path: format_path(path),
                    source: error.into(),
                });
            }
            (result, _) => failures.extend(result.err()),
        }
    }
    let failure_count = failures.len();
    match failures.into_iter().next() {
        Some(error) => Err(ApplyError::StepsFailed { failure_count, step_count, source: error.into() }),
        None => Ok(()),
    }
}

fn build_default_undo_path() -> PathBuf {
    format!("rightsize-undo-{}.json", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")).into()
}

fn write_undo_file(path: &Path, undo_file: &UndoFile) -> Result<(), ApplyError> {
    let undo_path = format_path(path);
    if path.symlink_metadata().is_ok() {
        return Err(ApplyError::UndoFileExists { undo_path });
    }
    let staged_file = StagedFile::new(path, |file| {
        serde_json::to_writer_pretty(&mut *file, undo_file)?;
        writeln!(file)
    });
    staged_file
        .and_then(StagedFile::commit_new)
        .map_err(|source| ApplyError::UndoFileUnwritable { undo_path, source })
}
