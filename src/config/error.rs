//! Errors in finding, reading and parsing the config file, and in policy values from any source.

use std::path::PathBuf;

use miette::Diagnostic;
use thiserror::Error;

use crate::filesystem::atomic::get_parent_directory;
use crate::k8s::error::ParseError;
use crate::sizing::error::ParameterError;

/// A config file that cannot be selected or used.
#[derive(Debug, Error, Diagnostic)]
pub enum ConfigError {
    #[error("the inputs have different config files: {} and {}", format_path(first), format_path(second))]
    #[diagnostic(help("one run for each, or --config FILE for all"))]
    DifferentFiles { first: Option<PathBuf>, second: Option<PathBuf> },
    #[error("{} does not apply to this run, since the input is a directory above it", path.display())]
    #[diagnostic(help(
        "a separate run for {}, or --config FILE for all",
        get_parent_directory(path).display()
    ))]
    NestedFile { path: PathBuf },
    #[error("both {} and {} exist", first.display(), second.display())]
    #[diagnostic(help("removing one of the files"))]
    DuplicateFiles { first: PathBuf, second: PathBuf },
    #[error("cannot use the config file {}: {source}", path.display())]
    #[diagnostic(help("checking the path given to --config"))]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("cannot use the config file {}: {source}", path.display())]
    #[diagnostic(help("fixing the file; most keys are named after flags, and the manual lists all keys"))]
    Invalid { path: PathBuf, source: ContentError },
    #[error(
        "cannot use the config file {}: an auto-discovered config file may not set `prometheus`",
        path.display()
    )]
    #[diagnostic(help("--prometheus URL, or --config FILE if you trust the file"))]
    UntrustedPrometheusAddress { path: PathBuf },
}

fn format_path(path: &Option<PathBuf>) -> String {
    path.as_ref().map_or_else(|| "none".to_owned(), |path| path.display().to_string())
}

/// Invalid contents of a config file.
#[derive(Debug, Error)]
pub enum ContentError {
    #[error("the file exceeds the size limit of 1 MiB")]
    TooLarge,
    #[error(transparent)]
    Yaml(Box<serde_saphyr::Error>),
    #[error(transparent)]
    Threshold(#[from] ParameterError),
    #[error(transparent)]
    Key(#[from] KeyError),
    /// `number` starts at 1.
    #[error("rule {number}: {source}")]
    Rule { number: usize, source: KeyError },
    #[error("memory-settings: {0}")]
    MemorySetting(#[source] KeyError),
}

/// A key that is unknown, is missing or has an invalid value.
#[derive(Debug, Error)]
pub enum KeyError {
    #[error("`{key}` is not a known key; the policy keys are {}", policy_keys.join(", "))]
    UnknownPolicyKey { key: String, policy_keys: Vec<&'static str> },
    #[error("`{0}` is not a known key; the keys are name and unit")]
    UnknownMemorySettingKey(String),
    #[error("`name` is missing or empty")]
    MissingName,
    #[error("the unit of `{name}` is 0, expected a quantity such as 1Mi")]
    ZeroUnit { name: String },
    #[error("{key} must be a string, a number or a boolean")]
    NotScalar { key: &'static str },
    #[error("{key}: {source}")]
    InvalidValue { key: &'static str, source: Box<dyn std::error::Error + Send + Sync> },
}

impl KeyError {
    pub(super) fn from_invalid_value(
        key: &'static str,
        source: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::InvalidValue { key, source: source.into() }
    }
}

/// An invalid value of a policy key or of a rule's selector.
#[derive(Debug, Error)]
pub enum ValueError {
    #[error("`{text}` is not one of {}", choices.join(", "))]
    UnknownChoice { text: String, choices: Vec<&'static str> },
    #[error("`{0}` is not a percentile above 1 and up to 100, such as 90 or 99.9")]
    InvalidPercentile(String),
    #[error("`{0}` is ambiguous: this is a percentage, so write 15 for 15%, or {0}% if that is meant")]
    AmbiguousPercentage(String),
    #[error("`{0}` is not a percentage from 0 to 1000, such as 15 or 15%")]
    InvalidPercentage(String),
    #[error("`{0}` is over 100%")]
    PercentageAbove100(String),
    #[error("`{0}` is 100 cores or more: write millicores with an m, as in 100m")]
    CpuTooLarge(String),
    #[error("`{0}` is under a megabyte: write a unit, as in 64Mi")]
    MemoryTooSmall(String),
    #[error("`{0}` is not a name or a prefix followed by *; write multiple names as a list")]
    InvalidNamePattern(String),
    #[error("`{0}` is not a kind, such as StatefulSet; write several as a list")]
    InvalidKind(String),
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error(transparent)]
    Parameter(#[from] ParameterError),
}
