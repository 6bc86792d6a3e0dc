//! The `backtest` command.

use super::source::{LoadPurpose, LoadRequest, LoadedSnapshot, SourceArgs};
use super::terminal;
use super::terminal::{CommandOutput, TableFormat};
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::{Error, Result};
use crate::k8s::time::{DAY, Period};
use crate::render;
use crate::sizing::backtest;

/// The default 14 days for sizing, plus 7 days for evaluation.
const DEFAULT_WINDOW: Period = Period(21 * DAY);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize backtest --demo
  kubectl rightsize backtest -A --memory-limit peak:1.3
  kubectl rightsize backtest --from prod.snapshot --judge 3d -o json")]
pub struct Args {
    /// Only these workloads, as in deploy/web
    #[arg(value_name = "TYPE/NAME")]
    workloads: Vec<String>,
    /// How much of the latest history to evaluate on [default: a third of each workload's]
    #[arg(long = "judge", value_name = "DURATION")]
    evaluation_period: Option<Period>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: TableFormat,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    backtest::validate_evaluation_period(args.evaluation_period)?;
    let config = args.source.load_default_config()?;
    let policy_layers = PolicyLayers { config: &config, flags: &args.policy };
    let LoadedSnapshot { snapshot, fetch_failure, .. } = args.source.load_snapshot(
        &config,
        LoadRequest {
            default_window: DEFAULT_WINDOW,
            purpose: LoadPurpose::Report,
            ..LoadRequest::for_workloads(&args.workloads)
        },
    )?;
    let results = backtest::run_backtest(
        &snapshot,
        &|workload, container| policy_layers.resolve_policy(workload, container),
        args.evaluation_period,
    );
    let partial_failure = results.find_partial_failure(fetch_failure).map(Error::from);
    CommandOutput::from_renderer(partial_failure, |out| match args.output {
        TableFormat::Table => render::backtest::write_backtest(out, &results, terminal::detect_screen()),
        TableFormat::Json => render::write_json(out, &render::document::build_backtest_document(&results)),
        TableFormat::Yaml => render::write_yaml(out, &render::document::build_backtest_document(&results)),
    })
}
