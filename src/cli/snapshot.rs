//! The `snapshot` command.

use std::path::PathBuf;

use super::source::SourceArgs;
use super::terminal::{CommandOutput, Terminal};
use crate::commands::snapshot;
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize snapshot prod.snapshot -A
  kubectl rightsize snapshot sampled.snapshot -A --sample 1h
  kubectl rightsize recommend --from prod.snapshot")]
pub struct Args {
    /// The snapshot file to write
    file: PathBuf,
    /// Only these workloads, as in deploy/web
    #[arg(value_name = "TYPE/NAME")]
    workloads: Vec<String>,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    let config = args.source.load_default_config()?;
    let partial_failure =
        snapshot::save_snapshot(&args.file, &args.workloads, &args.source.to_options(), &config, &Terminal)?;
    Ok(CommandOutput { partial_failure, ..CommandOutput::default() })
}
