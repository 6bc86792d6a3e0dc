//! Errors of HTTP requests and of their credentials.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use miette::Diagnostic;
use thiserror::Error;

use crate::sources::root_cause::{BoxError, format_root_cause};

const CREDENTIAL_COMMAND_HINT: &str = "running the command manually, and logging in if prompted";

/// The reason that a request produced no complete response.
#[derive(Debug, Error, Diagnostic)]
pub enum HttpError {
    #[error("request timed out after {} s", .0.as_secs())]
    #[diagnostic(help("a longer --request-timeout, or a lower --concurrency"))]
    Timeout(Duration),
    #[error("{}", format_root_cause(.0.as_ref()))]
    Transport(#[source] BoxError),
    #[error("the response body exceeds the limit of {} MiB", .max_bytes >> 20)]
    #[diagnostic(help("again later, with a shorter --window or a lower --concurrency"))]
    BodyTooLarge { max_bytes: usize },
    #[error(transparent)]
    #[diagnostic(transparent)]
    Credentials(#[from] CredentialsError),
}

/// The reason that the credentials for a request could not be obtained.
#[derive(Debug, Error, Diagnostic)]
pub enum CredentialsError {
    #[error("cannot read the token file {}: {source}", path.display())]
    #[diagnostic(help("checking the path given to --prometheus-token-file"))]
    UnreadableTokenFile { path: PathBuf, source: io::Error },
    #[error("`{program}` returned no credentials: {source}")]
    #[diagnostic(help("{CREDENTIAL_COMMAND_HINT}"))]
    CommandNotStarted { program: String, source: io::Error },
    #[error("`{program}` returned no credentials: {status}")]
    #[diagnostic(help("{CREDENTIAL_COMMAND_HINT}"))]
    CommandFailed { program: String, status: ExitStatus },
    #[error("the token is empty or is not one line of text")]
    #[diagnostic(help("a token file or token command that outputs only the token"))]
    InvalidToken,
    #[error("{}", format_root_cause(.0.as_ref()))]
    #[diagnostic(help("logging in to the cluster again"))]
    ClusterToken(#[source] BoxError),
    /// Has no source, because a parse error may quote a secret key.
    #[error("the output of `aws configure export-credentials` contains no access keys")]
    #[diagnostic(help("AWS CLI 2.9 or later, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"))]
    MissingAwsKeys,
    #[error("cannot sign the request: {0}")]
    #[diagnostic(help("checking --sigv4 and the URL"))]
    Signing(#[source] BoxError),
}
