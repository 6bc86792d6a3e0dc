//! Errors for invalid sizing parameters and inputs, and for analyses that cannot be completed.

use std::ops::RangeInclusive;

use miette::Diagnostic;
use thiserror::Error;

use crate::k8s::workload::ObjectId;

/// A sizing or report parameter with an invalid value.
#[derive(Clone, Debug, PartialEq, Error)]
pub enum ParameterError {
    #[error("`{0}` is not auto, peak, peak:FACTOR, request:FACTOR or keep, with a factor from 1 to 100")]
    InvalidMemoryLimitPolicy(String),
    #[error("`{0}` is not a price, such as 0.03")]
    InvalidPrice(String),
    #[error("`{0}` is not a grouping; expected `namespace` or `label:KEY`")]
    InvalidGrouping(String),
    #[error("the threshold {key} must be from {} to {}, but is {value}", range.start(), range.end())]
    ThresholdOutOfRange { key: &'static str, value: f64, range: RangeInclusive<f64> },
}

/// Why one container cannot be sized.
#[derive(Debug, Error)]
pub enum InputError {
    /// The message of the load error, as the snapshot stores it.
    #[error("{0}")]
    LoadFailed(String),
    #[error("the annotation {annotation} is invalid: {source}")]
    InvalidAnnotation { annotation: String, source: Box<dyn std::error::Error + Send + Sync> },
    #[error("the annotation {annotation} names `{container}`, which is not a container of this workload")]
    UnknownContainer { annotation: String, container: String },
}

/// Compares by identity, because a boxed source has no equality. Clones of one note share the error.
impl PartialEq for InputError {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// An analysis that cannot be computed, or whose result is incomplete.
#[derive(Debug, Error, Diagnostic)]
pub enum AnalysisError {
    #[error("{failed_count} of {container_count} containers failed: {source}")]
    #[diagnostic(help("{}", source.get_hint()))]
    FetchFailed { failed_count: usize, container_count: usize, source: crate::error::Error },
    #[error(
        "{failed_count} of {container_count} containers failed: {workload} in namespace {}. No advice: \
         {source}.",
        workload.namespace
    )]
    #[diagnostic(help(
        "fixing the cause, and taking a new snapshot if the failure is stored in one; `recommend -o json` \
         gives the cause for each container"
    ))]
    ContainersFailed {
        failed_count: usize,
        container_count: usize,
        workload: ObjectId,
        source: std::sync::Arc<InputError>,
    },
    #[error("explain takes one workload, but `{arguments}` matches {match_count}")]
    #[diagnostic(help("{}", format_workload_arguments(examples)))]
    AmbiguousWorkload { arguments: String, match_count: usize, examples: Vec<ObjectId> },
    #[error("{workload} has no container `{container}`")]
    #[diagnostic(help("-c with one of: {}", containers.join(", ")))]
    ContainerNotFound { workload: Box<ObjectId>, container: String, containers: Vec<String> },
    #[error("--judge is shorter than the minimum of 1h")]
    #[diagnostic(help("--judge 3d, or omitting --judge"))]
    EvaluationPeriodTooShort,
    #[error("no container has enough history on both sides of the split")]
    #[diagnostic(help("a longer --window or a shorter --judge"))]
    InsufficientBacktestHistory,
    #[error("{failed_count} containers failed: {source}")]
    #[diagnostic(help("{}", source.get_hint()))]
    BacktestFetchFailed { failed_count: usize, source: crate::error::Error },
    #[error("{failed_count} containers failed: excluded from the backtest")]
    #[diagnostic(help("`recommend` with the same flags, which gives the cause"))]
    BacktestContainersFailed { failed_count: usize },
    #[error("capacity needs every pod of the cluster")]
    #[diagnostic(help("omitting -n and -l, or a snapshot that was taken with -A"))]
    PartialCluster,
    #[error("no node could be listed")]
    #[diagnostic(help("a role that can list nodes"))]
    NoNodes,
}

fn format_workload_arguments(ids: &[ObjectId]) -> String {
    ids.iter().map(|id| format!("{id} -n {}", id.namespace)).collect::<Vec<_>>().join(", or ")
}
