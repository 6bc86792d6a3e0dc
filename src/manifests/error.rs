//! The errors of reading, rendering and editing manifests. Paths are formatted for display.

use std::io;

use miette::Diagnostic;
use thiserror::Error;

use crate::k8s::error::ParseError;
use crate::k8s::workload::ObjectId;
use crate::yaml::{YamlError, YamlErrorKind};

/// The result of an operation on manifests.
pub type Result<T> = std::result::Result<T, ManifestError>;

/// Why an input cannot be read, rendered or edited.
#[derive(Debug, Error, Diagnostic)]
pub enum ManifestError {
    #[error("cannot read {path}: {source}")]
    #[diagnostic(help("checking the path and its permissions"))]
    Read { path: String, source: io::Error },
    #[error("{path}:{}: {}", source.line, source.cause)]
    #[diagnostic(help("{}", get_yaml_hint(source.kind)))]
    Yaml { path: String, source: YamlError },
    #[error("cannot read {path}: the path resolves outside {root} through a symlink")]
    #[diagnostic(help(
        "passing the symlink's target as an input, or excluding the symlink with an .ignore file"
    ))]
    SymlinkOutsideRepository { path: String, root: String },
    #[error("cannot read {path}: the path is outside {root}")]
    #[diagnostic(help(
        "moving the file into the repository, or running the command in a directory above both"
    ))]
    PathOutsideRepository { path: String, root: String },
    #[error("there is no Kubernetes object in {paths}")]
    #[diagnostic(help("another path; a Helm values file outside its chart needs --chart"))]
    NoObjects { paths: String },
    #[error("{origin}: {cause}")]
    #[diagnostic(help("removing the object from the input"))]
    OversizedObject { origin: String, cause: String },

    #[error("{origin}: {id} was not patched: {source}")]
    #[diagnostic(help("`lint`, which shows the line that sets the value"))]
    InvalidWorkload { origin: String, id: Box<ObjectId>, source: ParseError },

    #[error("{programs} is required but is not on the PATH")]
    #[diagnostic(help("installing {programs}"))]
    ToolNotInstalled { programs: String },
    #[error("`{command}` failed: {cause}")]
    #[diagnostic(help("running `{command}` on the input and fixing the errors that it reports"))]
    ToolFailed { command: String, cause: String },
    #[error("`{command}` needs the network")]
    #[diagnostic(help("--pull, which allows network access"))]
    NetworkRequired { command: String },
    /// The URL is omitted, because it may contain a token.
    #[error("{path} was not built because of a remote source under `{key}`")]
    #[diagnostic(help("--pull, which lets Kustomize fetch remote sources"))]
    RemoteSource { path: String, key: String },
    #[error("cannot create the temporary files for {path}: {source}")]
    #[diagnostic(help("setting TMPDIR to another directory"))]
    Staging { path: String, source: io::Error },

    #[error("--release needs one --chart and a values file")]
    #[diagnostic(help("values.yaml --chart DIR --release NAME"))]
    IncompleteReleaseArguments,
    #[error("{path} is not a map of values")]
    #[diagnostic(help("omitting --release if the file contains manifests"))]
    NotValues { path: String },
    #[error("the values templates cannot be rendered: {cause}")]
    #[diagnostic(help("`helmfile write-values` for this release, and fixing the errors that it reports"))]
    UnrenderedValues { cause: String },
    #[error("{path} is a Kustomize patch")]
    #[diagnostic(help("passing the overlay directory instead of the patch file"))]
    KustomizePatch { path: String },
    #[error("chart {name} was not given with --chart, and is neither in the repository nor in the cache")]
    #[diagnostic(help("--pull, or --chart with the chart's directory"))]
    ChartUnavailable { name: String },
    #[error("the path `{path}` is in another repository, or does not exist")]
    #[diagnostic(help("running the command in the repository that contains that path"))]
    SourceUnavailable { path: String },
    #[error("{feature} cannot be evaluated from the files")]
    #[diagnostic(help("passing the rendered objects, or a `# rightsize:` comment on the resources"))]
    UnsupportedFeature { feature: String },
    #[error("the release takes values from outside the repository, and cannot be rendered without them: {0}")]
    #[diagnostic(help("--helm-arg=--values=FILE with those values"))]
    MissingExternalValues(#[source] Box<Self>),
    #[error("the declarations form a cycle: {chain}")]
    #[diagnostic(help("removing one of those references"))]
    Cycle { chain: String },
    #[error(
        "the inputs declare more than {max_count} builds and releases, or nest them over {max_depth} deep"
    )]
    #[diagnostic(help("passing the entry of one cluster"))]
    TooManySteps { max_count: usize, max_depth: usize },
    #[error(
        "{id} in namespace {} is defined by each of these entries: `{}`",
        id.namespace,
        entries.join("`, `")
    )]
    #[diagnostic(help("passing only the entry that this cluster deploys"))]
    AmbiguousEntries { id: Box<ObjectId>, entries: Vec<String> },
    #[error("{location}: `{text}` is not NAMESPACE/KIND/NAME/CONTAINER")]
    #[diagnostic(help("a comment such as `# rightsize: shop/Deployment/web/app`"))]
    InvalidMappingComment { location: String, text: String },
    #[error("{location}: the `# rightsize:` comment is not on a `resources` key")]
    #[diagnostic(help("moving the comment to the line of the key, or to the line above it"))]
    MisplacedMappingComment { location: String },

    #[error("the edit could not be verified: in {id}, `{field}` would not be rendered as intended")]
    #[diagnostic(help(
        "checking whether a default, a null or a replacement overrides the field, or a manual edit"
    ))]
    UnverifiedEdit { id: Box<ObjectId>, field: String },
    #[error("every file that could hold the new values is also read by another workload or cluster")]
    #[diagnostic(help("adding a values file or an overlay that only this workload reads"))]
    NoExclusiveInput,
    #[error("no value in the inputs sets `{field}` of {id} alone")]
    #[diagnostic(help("a `# rightsize:` comment on the resources, or editing the field manually"))]
    UnmappedField { id: Box<ObjectId>, field: String },
    #[error("the edit would also change `{field}` of {id}")]
    #[diagnostic(help("giving each of the two objects its own values key"))]
    SideEffect { id: Box<ObjectId>, field: String },
    #[error("{path} is edited in two ways that cannot be combined")]
    #[diagnostic(help("one run for each entry that reads the file"))]
    ConflictingEdits { path: String },
    #[error("{path} is sealed by SOPS, and an edit would break its checksum")]
    #[diagnostic(help(
        "`sops edit` with the values from `recommend`, or excluding the file from the inputs"
    ))]
    SealedFile { path: String },
    #[error("cannot write {path}: the file has changed since it was read")]
    #[diagnostic(help("rerunning the command; no file was changed"))]
    ConcurrentChange { path: String },
    #[error(
        "cannot write {path}: the file has {link_count} hard links, and the other links would keep the old \
         contents"
    )]
    #[diagnostic(help("a copy or a symlink in place of the hard link; no file was changed"))]
    HardLinkedFile { path: String, link_count: u64 },
    #[error("cannot write {path}: {source}")]
    #[diagnostic(help("making the file and its directory writable; no file was changed"))]
    Write { path: String, source: io::Error },
    #[error("cannot write {path}: {source}")]
    #[diagnostic(help("rerunning the command; the preceding files have already been written"))]
    Commit { path: String, source: io::Error },

    #[error("{context}: {source}")]
    #[diagnostic(forward(source))]
    Context { context: String, source: Box<Self> },
}

impl ManifestError {
    /// Prefixes the message with `context`.
    #[must_use]
    pub fn with_context(self, context: impl ToString) -> Self {
        Self::Context { context: context.to_string(), source: Box::new(self) }
    }

    /// Replaces `temporary_path` by `original_path` in the message of a tool that ran on staged files.
    #[must_use]
    pub fn replace_in_tool_output(self, temporary_path: &str, original_path: &str) -> Self {
        match self {
            Self::ToolFailed { command, cause } => {
                Self::ToolFailed { command, cause: cause.replace(temporary_path, original_path) }
            }
            other => other,
        }
    }

    /// Whether the input may be valid, and only cannot be evaluated with the available files.
    pub fn is_unavailable_input(&self) -> bool {
        match self {
            Self::Context { source, .. } => source.is_unavailable_input(),
            Self::ChartUnavailable { .. }
            | Self::MissingExternalValues(_)
            | Self::RemoteSource { .. }
            | Self::NetworkRequired { .. }
            | Self::SourceUnavailable { .. }
            | Self::UnsupportedFeature { .. } => true,
            _ => false,
        }
    }

    /// Whether no input holds a value alone. That is a property of the repository, and no failure of the run.
    pub fn is_shared_value(&self) -> bool {
        matches!(self, Self::NoExclusiveInput | Self::UnmappedField { .. } | Self::SideEffect { .. })
    }

    /// Formats the message and the hint on one line.
    pub fn format_with_hint(&self) -> String {
        format!("{self}; try {}", self.help().map(|hint| hint.to_string()).unwrap_or_default())
    }
}

fn get_yaml_hint(kind: YamlErrorKind) -> &'static str {
    match kind {
        YamlErrorKind::UnrenderedTemplate => {
            "the chart's values file with --chart and --release, or rendering the template first"
        }
        YamlErrorKind::UnverifiedEdit => {
            "editing the file manually, or rewriting the affected node in plain block style"
        }
        YamlErrorKind::InvalidSyntax | YamlErrorKind::Unsupported => {
            "fixing the file, or excluding it from the inputs"
        }
    }
}
