//! Finds the executables that a container's command line runs.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::regex::compile_regex;
use crate::k8s::parse::objects::ContainerSpec;
use crate::k8s::program::{DATASTORES, find_program};

const COMMAND_SEPARATORS: [char; 6] = [';', '&', '|', '\n', '(', ')'];

/// Words that come before the executable in a shell command.
const COMMAND_PREFIXES: &[&str] = &[
    "sh",
    "bash",
    "ash",
    "env",
    "exec",
    "tini",
    "dumb-init",
    "if",
    "then",
    "else",
    "while",
    "until",
    "do",
    "!",
];

/// The prefixes of the client tools that are included in the images of servers.
const CLIENT_PREFIXES: &[&str] = &[
    "psql",
    "pg_dump",
    "pg_restore",
    "pg_isready",
    "pg_basebackup",
    "pgbench",
    "mysqldump",
    "mysqladmin",
    "mysqlsh",
    "mariadb-dump",
    "mariadb-admin",
    "mongos",
    "mongodump",
    "mongorestore",
    "kafka-console-",
    "kafka-topics",
    "kafka-mirror-maker",
    "kafka_connect_",
    "connect-distributed",
    "cqlsh",
    "clickhouse-client",
    "etcdctl",
    "rabbitmqctl",
    "redis-cli",
    "redis-benchmark",
    "valkey-cli",
];

/// Commands that commonly appear in a client script. Any other command may start a server.
const SHELL_UTILITIES: &[&str] = &[
    "", ":", "[", "[[", "awk", "cat", "cd", "cp", "curl", "date", "done", "echo", "esac", "exit", "export",
    "fi", "for", "grep", "gzip", "mkdir", "mv", "printf", "rm", "sed", "seq", "set", "tee", "test", "trap",
    "true", "wait", "{", "}",
];

/// Clients that are named exactly like their server's image.
const CLIENT_NAMES: [&str; 3] = ["mysql", "mariadb", "mongo"];

pub fn join_command_line(spec: &ContainerSpec) -> String {
    spec.command.iter().chain(&spec.args).map(String::as_str).collect::<Vec<_>>().join(" ")
}

/// The file name of the executable of each command in the command line, which may be a shell script.
pub fn find_executables(spec: &ContainerSpec) -> Vec<String> {
    let find_executable = |command: &str| {
        let words = command.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
        let mut names =
            words.map(|word| word.trim_matches(['"', '\'']).rsplit('/').next().unwrap_or_default());
        names.find(|name| !COMMAND_PREFIXES.contains(name)).map(str::to_owned)
    };
    // A quoted argument, such as an SQL script, holds no commands.
    static QUOTED_TEXT: LazyLock<Regex> = LazyLock::new(|| compile_regex(r#"'[^']*'|"[^"]*"|\d*>&\d"#));
    let command_line = join_command_line(spec).replace("\\\n", " ");
    let command_line = QUOTED_TEXT
        .replace_all(&command_line, |captures: &Captures| captures[0].replace(COMMAND_SEPARATORS, "_"));
    // Arguments that start with an option go to the image's entrypoint, which is not known.
    if command_line.starts_with('-') {
        return Vec::new();
    }
    command_line.split(COMMAND_SEPARATORS).filter_map(find_executable).collect()
}

/// The entry of `programs` whose server the command line starts.
pub fn find_server(spec: &ContainerSpec, programs: &[&'static str]) -> Option<&'static str> {
    let mut servers = find_executables(spec).into_iter().filter(|name| !is_client_executable(name));
    servers.find_map(|name| find_program(&name, programs))
}

pub fn find_datastore(spec: &ContainerSpec) -> Option<&'static str> {
    find_server(spec, DATASTORES)
}

fn is_client_executable(name: &str) -> bool {
    CLIENT_NAMES.contains(&name) || CLIENT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the command line runs a client tool or only sleeps, and starts nothing that may be a server.
pub fn is_client(spec: &ContainerSpec) -> bool {
    let executables = find_executables(spec);
    let is_client_or_idle = |name: &String| is_client_executable(name) || name == "sleep" || name == "tail";
    executables.iter().any(is_client_or_idle)
        && executables.iter().all(|name| {
            is_client_or_idle(name) || SHELL_UTILITIES.contains(&name.as_str()) || name.starts_with('#')
        })
}
