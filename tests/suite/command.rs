//! Runs the binary with an empty environment, a nonexistent `HOME` and a temporary working directory.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// An isolated working directory and environment in which to run the binary.
pub struct Shell {
    working_directory: TempDir,
    environment_variables: Vec<(String, String)>,
}

/// The exit code and captured output of a finished process.
pub struct CommandResult {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    pub fn new() -> Self {
        Self { working_directory: TempDir::new().unwrap(), environment_variables: Vec::new() }
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.environment_variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Inherits `PATH`, so that the binary finds Git, Helm and Kustomize.
    pub fn with_tools() -> Self {
        Self::new().with_env("PATH", &std::env::var("PATH").unwrap())
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read_bytes(name)).unwrap()
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.working_directory.path().join(name)
    }

    pub fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.resolve_path(name).parent().unwrap()).unwrap();
        std::fs::write(self.resolve_path(name), bytes).unwrap();
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.resolve_path(name)).unwrap()
    }

    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(assert_cmd::cargo::cargo_bin!("kubectl-rightsize"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.working_directory)
            .env_clear()
            .env("HOME", self.resolve_path("no-home"));
        command.envs(self.environment_variables.iter().cloned());
        command
    }

    pub fn run_cli(&self, arguments: &str) -> CommandResult {
        CommandResult::from_command(&mut self.build_command(arguments))
    }
}

impl CommandResult {
    pub fn from_command(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let decode_utf8 = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            exit_code: output.status.code().unwrap(),
            stdout: decode_utf8(output.stdout),
            stderr: decode_utf8(output.stderr),
        }
    }

    #[track_caller]
    pub fn expect_success(self) -> String {
        assert_eq!(self.exit_code, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn parse_json(self) -> Value {
        serde_json::from_str(&self.expect_success()).unwrap()
    }

    /// Asserts exit code 2, an empty stdout, and a stderr with a hint and all `expected_phrases`.
    #[track_caller]
    pub fn assert_rejected(&self, expected_phrases: &[&str]) {
        assert_eq!((self.exit_code, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        assert!(self.stderr.contains("try"), "no hint in stderr: {}", self.stderr);
        for phrase in expected_phrases {
            assert!(self.stderr.contains(phrase), "no `{phrase}` in stderr: {}", self.stderr);
        }
    }
}

/// Returns the report row for `name`, which is `workload/container`, or `workload` for its first container.
#[track_caller]
pub fn find_row<'a>(report: &'a Value, name: &str) -> &'a Value {
    let (workload, container) =
        name.split_once('/').map_or((name, None), |(workload, container)| (workload, Some(container)));
    let matches_name = |row: &&Value| {
        row["workload"] == workload && container.is_none_or(|container| row["container"] == container)
    };
    report["containers"]
        .as_array()
        .unwrap()
        .iter()
        .find(matches_name)
        .unwrap_or_else(|| panic!("{name} is not in the report"))
}

/// Returns the number at the dot-separated `path` in `value`.
#[track_caller]
pub fn get_number(value: &Value, path: &str) -> f64 {
    path.split('.')
        .fold(value, |value, key| &value[key])
        .as_f64()
        .unwrap_or_else(|| panic!("no number at path {path} in {value}"))
}

pub fn get_note_codes(row: &Value) -> Vec<&str> {
    row["notes"].as_array().unwrap().iter().map(|note| note["code"].as_str().unwrap()).collect()
}
