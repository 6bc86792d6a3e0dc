//! The `apply` command.

use std::path::PathBuf;
use std::time::Duration;

use super::only::OnlyArgs;
use super::recommend;
use super::source::SourceArgs;
use super::terminal::{self, CommandOutput, Terminal};
use crate::commands::apply::run::{self, ExecutionOptions, PlanOptions};
use crate::commands::apply::step::Step;
use crate::commands::load::SourceOptions;
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::{Error, Result};
use crate::k8s::time::Period;
use crate::render;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize apply -n shop --dry-run
  kubectl rightsize apply deploy/web --only raises --yes
  kubectl rightsize apply sts/db --in-place
  kubectl rightsize apply --undo rightsize-undo-20270104T120000.000Z.json")]
pub struct Args {
    /// Only these workloads, as in deploy/web
    #[arg(value_name = "TYPE/NAME")]
    workloads: Vec<String>,
    /// Skip the confirmation prompt
    #[arg(short, long)]
    yes: bool,
    /// Ask the server whether it would accept each change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Resize the running pods without changing their templates
    #[arg(long)]
    in_place: bool,
    /// Also change what Argo CD, Flux, Helm or an operator may revert
    #[arg(long)]
    even_managed: bool,
    /// The undo file to write [default: rightsize-undo-TIME.json]
    #[arg(long, value_name = "FILE")]
    undo_file: Option<PathBuf>,
    /// Revert the changes recorded in this undo file
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["workloads", "in_place", "undo_file", "from", "selector"])]
    undo: Option<PathBuf>,
    /// The timeout of each rollout; 0 does not wait
    #[arg(long, value_name = "DURATION", default_value = "10m")]
    timeout: Period,
    #[command(flatten)]
    only: OnlyArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    let source = args.source.to_options();
    let (steps, partial_failure) = match &args.undo {
        Some(path) => (run::plan_undo(path, &source, args.only.to_restrictions())?, None),
        None => plan_and_explain_steps(args, &source)?,
    };
    if steps.is_empty() {
        return Ok(CommandOutput {
            final_message: Some("There is nothing to change.".to_owned()),
            partial_failure,
            ..CommandOutput::default()
        });
    }
    terminal::render_to_stdout(|out| render::apply::write_plan(out, &steps, terminal::detect_screen()))?;
    let options = ExecutionOptions {
        is_confirmed: args.yes,
        is_dry_run: args.dry_run,
        is_undo: args.undo.is_some(),
        undo_path: args.undo_file.as_deref(),
        rollout_timeout: Duration::from_secs(args.timeout.0.unsigned_abs()),
    };
    run::execute_plan(&steps, &source, &options, &Terminal)?;
    let final_message = (args.in_place && !args.dry_run).then(|| {
        "The pod templates still have the old values, which new pods will use. \
         Run `patch`, or `apply` without --in-place, to update the templates."
            .to_owned()
    });
    Ok(CommandOutput { final_message, partial_failure, ..CommandOutput::default() })
}

/// Prints the skipped objects and the reasons for the changes. Returns the steps and any partial failure.
fn plan_and_explain_steps(args: &Args, source: &SourceOptions) -> Result<(Vec<Step>, Option<Error>)> {
    let config = args.source.load_default_config()?;
    let options = PlanOptions {
        workloads: &args.workloads,
        policy_layers: &PolicyLayers { config: &config, flags: &args.policy },
        restrictions: args.only.to_restrictions(),
        is_in_place: args.in_place,
        includes_managed: args.even_managed,
    };
    let (plan, fetch_failure) = run::plan_changes(source, &options, &Terminal)?;
    for item in &plan.skipped {
        terminal::print_to_stderr(&format!("skipped: {}", render::patch::format_skipped_item(item)));
    }
    terminal::print_to_stderr(&render::format_history(&plan.report));
    terminal::render_to_stdout(|out| {
        render::apply::write_reasons(out, &plan.steps, &plan.report, terminal::detect_screen())
    })?;
    Ok((plan.steps, recommend::find_partial_failure(&plan.report, fetch_failure)))
}
