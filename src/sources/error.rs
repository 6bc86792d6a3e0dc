//! The error type of every usage source.

use std::io;

use miette::Diagnostic;
use thiserror::Error;

use super::cluster::error::{ApiError, ConnectionError};
use super::prometheus::error::{ClientOptionsError, PrometheusError};
use super::root_cause::BoxError;
use super::snapshot::error::{ClusterMismatchError, SnapshotFileError};
use crate::k8s::error::SelectionError;

/// The result of reading a usage source.
pub type Result<T, E = SourceError> = std::result::Result<T, E>;

/// The reason that a usage source cannot be read.
#[derive(Debug, Error, Diagnostic)]
pub enum SourceError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Connection(#[from] ConnectionError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Api(#[from] ApiError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    ClientOptions(#[from] ClientOptionsError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Prometheus(#[from] PrometheusError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    SnapshotFile(#[from] SnapshotFileError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Selection(#[from] SelectionError),
    #[error("no samples are added: {0}")]
    #[diagnostic(forward(0))]
    SamplesNotAdded(#[source] ClusterMismatchError),
    /// `probe_errors` has the error of each candidate Service.
    #[error(
        "found no Prometheus with container metrics in the cluster{}",
        probe_errors.iter().map(|error| format!(" [{error}]")).collect::<String>()
    )]
    #[diagnostic(help("{}", get_discovery_hint(probe_errors)))]
    PrometheusNotFound { probe_errors: Vec<Self> },
    #[error("no permission to list services in all namespaces")]
    #[diagnostic(help(
        "a role that can list services where Prometheus runs, or --prometheus URL or NAMESPACE/SERVICE:PORT"
    ))]
    ServiceListForbidden,
    #[error("credentials are sent only to a Prometheus specified with --prometheus")]
    #[diagnostic(help("--prometheus URL, or NAMESPACE/SERVICE:PORT"))]
    CredentialsWithoutAddress,
    #[error("{service} has no ready pod")]
    #[diagnostic(help("checking the status of the Service's pods"))]
    NoReadyPod { service: String },
    #[error("cannot build the URL of {service}: {source}")]
    #[diagnostic(help("--prometheus URL"))]
    InvalidServiceUrl { service: String, source: BoxError },
    #[error("--no-cluster needs the URL of a Prometheus")]
    #[diagnostic(help("--prometheus URL"))]
    UrlRequired,
    #[error("cannot start the async runtime: {0}")]
    #[diagnostic(help("raising the limit on open files"))]
    AsyncRuntime(#[source] io::Error),
}

/// Prefers the hint of a candidate that denied access, because that candidate may be the correct server.
fn get_discovery_hint(probe_errors: &[SourceError]) -> String {
    let is_access_error = |error: &&SourceError| match error {
        SourceError::Prometheus(error) => error.get_kind().is_access_error(),
        other => matches!(other, SourceError::Api(ApiError::Forbidden { .. })),
    };
    match probe_errors.iter().find(is_access_error).and_then(Diagnostic::help) {
        Some(hint) => hint.to_string(),
        None => "--prometheus URL or NAMESPACE/SERVICE:PORT; with no Prometheus, --sample 1h".to_owned(),
    }
}
