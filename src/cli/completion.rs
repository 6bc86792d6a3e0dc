//! The `completion` command, and kubectl's plugin completion protocol.

use std::process::ExitCode;

use clap::Command;
use clap_complete::Shell;

use super::terminal;
use super::terminal::CommandOutput;
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(kubectl rightsize completion bash)")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: &Args, mut command: Command) -> Result<CommandOutput> {
    let mut output = CommandOutput::default();
    clap_complete::generate(args.shell, &mut command, "kubectl-rightsize", &mut output.stdout);
    Ok(output)
}

/// kubectl passes the arguments after `rightsize`, of which the last is incomplete. It expects one candidate
/// per line, then a Cobra directive.
pub fn complete_for_kubectl(mut command: Command) -> ExitCode {
    let (argv, working_directory) = (Vec::from_iter(std::env::args_os()), std::env::current_dir().ok());
    let last_index = argv.len() - 1;
    let candidates =
        clap_complete::engine::complete(&mut command, argv, last_index, working_directory.as_deref())
            .unwrap_or_default();
    let values: Vec<_> = candidates
        .iter()
        .filter(|candidate| !candidate.is_hide_set())
        .map(|candidate| candidate.get_value().to_string_lossy())
        .collect();
    // Cobra directive bits: 4 disables file completion, and 2 suppresses the space after a directory.
    let directive = if values.iter().any(|value| value.ends_with('/')) { 6 } else { 4 };
    let lines: String = values.iter().map(|value| format!("{value}\n")).collect();
    terminal::write_to_stdout(format!("{lines}:{directive}\n").as_bytes())
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
