//! Runs the installed `helm`, `helmfile`, `kustomize` or `kubectl`.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

use super::error::{ManifestError, Result};
use super::object::find_objects;
use crate::yaml::{self, YamlValue};

/// The port is out of range, so a request through this proxy fails before it opens a connection.
const INVALID_PROXY: &str = "http://127.0.0.1:99999";
/// The version that charts are rendered for if the cluster's is unknown. Helm 3's own default is 1.20.
const DEFAULT_KUBERNETES_VERSION: &str = "v1.38.0";
const MAX_ERROR_LINE_COUNT: usize = 6;

/// Whether Kustomize and Helm may open connections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NetworkAccess {
    #[default]
    Denied,
    Allowed,
}

/// What a chart sees as `.Capabilities`.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    pub kubernetes_version: Option<String>,
    pub api_versions: Vec<String>,
}

/// The options that apply to every run of a tool.
#[derive(Default)]
pub struct Toolchain {
    pub network: NetworkAccess,
    /// Additional flags for `helm template`, from the user.
    pub helm_arguments: Vec<OsString>,
    /// Set once the cluster has been read.
    pub capabilities: OnceLock<Capabilities>,
    helm_version: OnceLock<(u32, u32)>,
}

/// The standard output of a tool, and the objects parsed from it.
#[derive(Default)]
pub struct RenderOutput {
    pub text: String,
    pub objects: Vec<YamlValue>,
}

impl Toolchain {
    pub fn new(network: NetworkAccess, helm_arguments: Vec<OsString>) -> Self {
        Self { network, helm_arguments, ..Self::default() }
    }

    /// Returns Helm's major and minor version, or zeros if it cannot be run.
    pub fn get_helm_version(&self) -> (u32, u32) {
        *self.helm_version.get_or_init(|| {
            let text =
                run_tool(Command::new("helm").args(["version", "--short"]), &[], NetworkAccess::Denied);
            let text = text.unwrap_or_default();
            let mut numbers =
                text.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
            (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
        })
    }

    pub fn get_kubernetes_version(&self) -> &str {
        let version =
            self.capabilities.get().and_then(|capabilities| capabilities.kubernetes_version.as_deref());
        version.unwrap_or(DEFAULT_KUBERNETES_VERSION)
    }

    /// Runs `helm template` with the capabilities, the user's flags, and then `arguments`.
    pub fn run_helm_template(&self, arguments: &[OsString], input: &[u8]) -> Result<RenderOutput> {
        let mut command = Command::new("helm");
        command.arg("template").arg(format!("--kube-version={}", self.get_kubernetes_version()));
        // One argument may have 128 KiB.
        let chunks = self
            .capabilities
            .get()
            .into_iter()
            .flat_map(|capabilities| capabilities.api_versions.chunks(200));
        command.args(chunks.map(|api_versions| format!("--api-versions={}", api_versions.join(","))));
        parse_output(
            "helm template",
            run_tool(command.args(&self.helm_arguments).args(arguments), input, self.network)?,
        )
    }

    /// Runs `kustomize build`, or `kubectl kustomize` if Kustomize is not installed.
    pub fn run_kustomize(&self, arguments: &[OsString]) -> Result<RenderOutput> {
        for [program, subcommand] in [["kustomize", "build"], ["kubectl", "kustomize"]] {
            match run_tool(Command::new(program).arg(subcommand).args(arguments), &[], self.network) {
                Err(ManifestError::ToolNotInstalled { .. }) => {}
                text => return parse_output(&format!("{program} {subcommand}"), text?),
            }
        }
        Err(ManifestError::ToolNotInstalled { programs: "`kustomize` or `kubectl`".to_owned() })
    }
}

fn parse_output(command: &str, text: String) -> Result<RenderOutput> {
    let documents = yaml::parse_tool_output(&text).map_err(|error| ManifestError::ToolFailed {
        command: command.to_owned(),
        cause: format!("line {} of the output: {}", error.line, error.cause),
    })?;
    let objects = documents.iter().flat_map(find_objects).map(|(_, object)| object.clone()).collect();
    Ok(RenderOutput { text, objects })
}

/// Runs `command`, whose first argument is its subcommand, and returns its standard output.
pub fn run_tool(command: &mut Command, input: &[u8], network: NetworkAccess) -> Result<String> {
    run_tool_with_log(command, input, network).map(|(stdout, _)| stdout)
}

/// Returns the standard output and the standard error.
pub fn run_tool_with_log(
    command: &mut Command,
    input: &[u8],
    network: NetworkAccess,
) -> Result<(String, String)> {
    let program = command.get_program().to_string_lossy().into_owned();
    let name = format!("{program} {}", command.get_args().next().unwrap_or_default().to_string_lossy());
    let output = run_command(command, input, network).map_err(|error| match error.kind() {
        ErrorKind::NotFound => ManifestError::ToolNotInstalled { programs: format!("`{program}`") },
        _ => ManifestError::ToolFailed { command: name.clone(), cause: error.to_string() },
    })?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        return Ok((String::from_utf8_lossy(&output.stdout).into_owned(), stderr.into_owned()));
    }
    if stderr.contains(":99999") && network == NetworkAccess::Denied {
        return Err(ManifestError::NetworkRequired { command: name });
    }
    let lines = stderr.lines().skip_while(|line| stderr.contains("Error:") && !line.starts_with("Error:"));
    let cause = lines.take(MAX_ERROR_LINE_COUNT).collect::<Vec<_>>().join(" ").trim().to_owned();
    Err(ManifestError::ToolFailed { command: name, cause })
}

fn run_command(command: &mut Command, input: &[u8], network: NetworkAccess) -> std::io::Result<Output> {
    if network == NetworkAccess::Denied {
        // Blocks remote references that are not detected before the run.
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
            command.env(name, INVALID_PROXY);
        }
        command.env_remove("NO_PROXY").env_remove("no_proxy").env("GIT_ALLOW_PROTOCOL", "none");
    }
    // These Go programs run briefly, and take a fifth less time with fewer garbage collections.
    if std::env::var_os("GOGC").is_none() {
        command.env("GOGC", "400");
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    std::thread::scope(|scope| {
        // Ignore write errors: a process that closes stdin early reports the failure in its exit status.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output()
    })
}
