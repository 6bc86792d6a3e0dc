//! The command-line interface: one module per command, with its flags, its terminal I/O and
//! its exit code.

mod apply;
mod arguments;
mod backtest;
mod capacity;
mod completion;
mod doctor;
mod explain;
mod generate;
mod helm_args;
mod lint;
mod only;
mod patch;
mod policy_args;
mod prometheus_args;
mod recommend;
mod report_args;
mod snapshot;
mod source;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Right-sizes Kubernetes requests and limits from Prometheus history
#[derive(Parser)]
#[command(name = "kubectl-rightsize", bin_name = "kubectl rightsize", version, max_term_width = 110)]
#[command(after_help = "Start with:\n  kubectl rightsize recommend --demo\n  kubectl rightsize recommend -A")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Advise requests, limits and bounds for each container
    Recommend(recommend::Args),
    /// Show how one workload's advice was computed
    Explain(explain::Args),
    /// Write the advice into manifests, overlays, Helm values and GitOps repositories
    Patch(patch::Args),
    /// Check manifests for mistakes in resources and autoscaling, offline or against usage
    Lint(lint::Args),
    /// Compute advice from earlier history, and evaluate it on later history
    Backtest(backtest::Args),
    /// Show node allocation, and how many nodes the advice frees
    Capacity(capacity::Args),
    /// Print VPAs, LimitRanges or quotas that follow from the advice
    Generate(generate::Args),
    /// Change the live cluster, by rollout or in place, and write an undo file
    Apply(apply::Args),
    /// Save inventory and usage to a file, for use with --from
    Snapshot(snapshot::Args),
    /// Check access to the cluster and Prometheus, and print a fix for each failure
    Doctor(doctor::Args),
    /// Print a shell completion script
    Completion(completion::Args),
}

/// The entry point of the program that kubectl runs to complete `kubectl rightsize`.
pub fn complete_for_kubectl() -> ExitCode {
    completion::complete_for_kubectl(Cli::command())
}

pub fn main() -> ExitCode {
    let result = match arguments::parse_arguments::<Cli>().command {
        Command::Recommend(args) => recommend::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Patch(args) => patch::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Backtest(args) => backtest::run(&args),
        Command::Capacity(args) => capacity::run(args),
        Command::Generate(args) => generate::run(&args),
        Command::Apply(args) => apply::run(&args),
        Command::Snapshot(args) => snapshot::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Completion(args) => completion::run(&args, Cli::command()),
    };
    match result.and_then(|output| {
        terminal::write_to_stdout(&output.stdout)?;
        output.final_message.inspect(|message| terminal::print_to_stderr(message));
        output.partial_failure.map_or(Ok(output.has_findings), Err)
    }) {
        Ok(has_findings) => ExitCode::from(u8::from(has_findings)),
        Err(error) => {
            terminal::print_to_stderr(&format!("error: {error}"));
            terminal::print_to_stderr(&format!("  try: {}", error.get_hint()));
            ExitCode::from(2)
        }
    }
}
