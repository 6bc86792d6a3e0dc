//! The `doctor` command.

use super::source::SourceArgs;
use super::terminal::{self, CommandOutput, Terminal};
use crate::commands::doctor;
use crate::error::Result;
use crate::render;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize doctor -A
  kubectl rightsize doctor -n shop --prometheus monitoring/thanos-query:9090")]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    let checks =
        doctor::run_checks(&args.source.to_options(), &args.source.load_default_config()?, &Terminal)?;
    CommandOutput::from_renderer(doctor::find_fatal_failure(&checks), |out| {
        render::doctor::write_checks(out, &checks, terminal::detect_screen())
    })
}
