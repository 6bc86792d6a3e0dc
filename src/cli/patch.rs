//! The `patch` command.

use std::path::{Path, PathBuf};

use super::helm_args::HelmArgs;
use super::only::OnlyArgs;
use super::source::SourceArgs;
use super::terminal::{self, CommandOutput, Terminal};
use crate::commands::patch::{PatchPlan, PatchRequest, plan_patch};
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::Result;
use crate::filesystem::atomic::{StagedOutput, has_foreign_contents};
use crate::manifests::file::{self, STDIN_PATH};
use crate::manifests::inputs::may_be_manifest;
use crate::patch::Plan;
use crate::render;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum OutputError {
    #[error("--write cannot change standard input")]
    #[diagnostic(help("omitting --write, to print the patched YAML"))]
    WriteToStdin,
    #[error("--summary would overwrite {}, which is not a summary", .0.display())]
    #[diagnostic(help("--summary with a new name such as summary.md, or `--summary - >> FILE` to append"))]
    ForeignSummaryFile(PathBuf),
    #[error("cannot write the summary: {0}")]
    #[diagnostic(help("another --summary file"))]
    Summary(#[source] std::io::Error),
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize patch . -A --write
  kubectl rightsize patch deploy/ --diff
  kubectl rightsize patch overlays/prod --write --summary pull-request.md
  kubectl rightsize patch values.yaml --chart charts/web --release web -n shop --write
  helm template web charts/web | kubectl rightsize patch - --from prod.snapshot")]
pub struct Args {
    /// Repositories, manifests, overlays, charts, values files or helmfiles; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Print a diff instead of the patched YAML
    #[arg(long)]
    diff: bool,
    /// Write the changes to the files
    #[arg(long)]
    write: bool,
    /// Change nothing, and exit with 1 if changes are pending
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Write each change and its reasons as Markdown; - is standard output
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Edit only this workload; may be repeated
    #[arg(long, value_name = "TYPE/NAME")]
    workload: Vec<String>,
    #[command(flatten)]
    only: OnlyArgs,
    #[command(flatten)]
    helm: HelmArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    if args.write && args.paths.iter().any(|path| path == Path::new(STDIN_PATH)) {
        return Err(OutputError::WriteToStdin.into());
    }
    let (config, source) = (args.source.load_config(&args.paths)?, args.source.to_options());
    let summary_file = args.summary.as_deref().filter(|path| *path != Path::new(STDIN_PATH));
    if let Some(path) = summary_file
        && (may_be_manifest(path) || has_foreign_contents(path, render::patch::SUMMARY_HEADING.as_bytes()))
    {
        return Err(OutputError::ForeignSummaryFile(path.to_owned()).into());
    }
    let request = PatchRequest {
        inputs: args.helm.build_input_request(&args.paths, source.namespace.as_deref(), &config),
        source: &source,
        policy_layers: &PolicyLayers { config: &config, flags: &args.policy },
        workloads: &args.workload,
        restrictions: args.only.to_restrictions(),
        is_check: args.check,
    };
    let PatchPlan { plan, changes, printed_texts, advice_failure, failures, warnings } =
        plan_patch(&request, &Terminal)?;
    // The first failure is printed last, as the error.
    for warning in warnings.iter().chain(failures.iter().skip(advice_failure.is_none().into())) {
        terminal::print_to_stderr(&format!("warning: {warning}"));
    }
    if args.write
        && let Some(error) = advice_failure
    {
        return Err(error.with_context("no file was changed"));
    }
    let stage_summary = |path| {
        let mut contents = Vec::new();
        render::patch::write_summary(&mut contents, &plan).and_then(|()| StagedOutput::new(path, contents))
    };
    let summary = summary_file.map(stage_summary).transpose().map_err(OutputError::Summary)?;
    if args.write {
        file::write_changes(&changes)?;
    }
    summary.map(StagedOutput::commit).transpose().map_err(OutputError::Summary)?;
    for item in &plan.notes {
        terminal::print_to_stderr(&format!("note: {}", render::patch::format_skipped_item(item)));
    }
    print_plan_summary(
        &plan,
        &format!(
            "{} in {}",
            if args.write { "made" } else { "pending" },
            render::format_count(changes.len(), "file")
        ),
    );

    let prints_summary = args.summary.is_some() && summary_file.is_none();
    let output = CommandOutput::from_renderer(advice_failure.or(failures.into_iter().next()), |out| {
        if prints_summary {
            render::patch::write_summary(out, &plan)?;
        }
        match (args.diff, args.write || args.check || prints_summary) {
            (true, _) => render::patch::write_diff(out, &changes),
            (false, true) => Ok(()),
            (false, false) => render::patch::write_yaml_stream(out, &printed_texts),
        }
    })?;
    Ok(CommandOutput {
        has_findings: args.check && (!changes.is_empty() || plan.has_oom_killed_sidecar()),
        ..output
    })
}

/// Prints the skipped objects and the change counts to stderr. `state` ends the last line, as in "pending in
/// 2 files".
pub fn print_plan_summary(plan: &Plan, state: &str) {
    plan.skipped.iter().for_each(|skipped| {
        terminal::print_to_stderr(&format!("skipped: {}", render::patch::format_skipped_item(skipped)))
    });
    if !plan.snapshot.is_simulated {
        terminal::print_to_stderr(&render::format_history(&plan.report));
    }
    let (changes, changed_workload_count) =
        (render::format_count(plan.changes.len(), "change"), plan.group_changes_by_workload().count());
    terminal::print_to_stderr(&format!(
        "{changes} to {changed_workload_count} of {}, {state}.",
        render::format_count(plan.report.workloads.len(), "workload")
    ));
}
