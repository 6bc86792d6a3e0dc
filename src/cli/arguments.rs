//! Parses the command line. As in kubectl, flags may be repeated and may precede the subcommand.

use std::collections::HashSet;
use std::ffi::OsString;

use clap::{Arg, Parser};

use super::terminal;

/// Also enables logging if the subcommand has `--verbose`.
pub(super) fn parse_arguments<Cli: Parser>() -> Cli {
    // Treat empty environment variables as unset: CI systems expand undefined values to the empty string.
    let ignore_empty_env = |arg: Arg| match arg.get_env().and_then(std::env::var_os) {
        Some(value) if value.is_empty() => arg.env(None),
        _ => arg,
    };
    let command = Cli::command();
    warn_of_unknown_variables(&command);
    let argv = move_subcommand_first(&command, std::env::args_os().collect());
    let matches = command
        .mut_subcommands(|subcommand| subcommand.args_override_self(true).mut_args(ignore_empty_env))
        .get_matches_from(argv);
    let verbosity =
        matches.subcommand().and_then(|(_, matches)| matches.try_get_one::<u8>("verbose").ok()?);
    if verbosity.is_some_and(|verbosity| *verbosity > 0) {
        terminal::enable_logging();
    }
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

/// Rewrites `-n shop recommend` as `recommend -n shop`.
fn move_subcommand_first(command: &clap::Command, mut argv: Vec<OsString>) -> Vec<OsString> {
    let takes_value = |token: &OsString| {
        let mut arguments = command.get_subcommands().flat_map(clap::Command::get_arguments);
        arguments.any(|argument| {
            let names = [
                argument.get_long().map(|name| format!("--{name}")),
                argument.get_short().map(|name| format!("-{name}")),
            ];
            argument.get_action().takes_values() && names.into_iter().flatten().any(|name| *token == *name)
        })
    };
    let is_subcommand = |pair: &[OsString]| {
        command.find_subcommand(&pair[1]).is_some() && pair[0] != "help" && !takes_value(&pair[0])
    };
    if let Some(preceding_index) = argv.windows(2).position(is_subcommand)
        && argv[1].to_string_lossy().starts_with('-')
    {
        argv[1..preceding_index + 2].rotate_right(1);
    }
    argv
}

fn warn_of_unknown_variables(command: &clap::Command) {
    let known_variables: HashSet<_> =
        command.get_subcommands().flat_map(clap::Command::get_arguments).filter_map(Arg::get_env).collect();
    for (name, _) in std::env::vars_os().filter(|(name, _)| !known_variables.contains(name.as_os_str())) {
        let name = name.to_string_lossy();
        // Kubernetes injects `_SERVICE_` and `_PORT` variables for a Service named `rightsize`.
        if name.starts_with("RIGHTSIZE_") && !name.contains("_SERVICE_") && !name.contains("_PORT") {
            terminal::print_to_stderr(&format!("warning: {name} is not a setting, and is ignored"));
        }
    }
}
