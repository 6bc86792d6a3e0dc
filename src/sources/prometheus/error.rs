//! Errors of the Prometheus client's configuration and of its requests.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use http::StatusCode;
use miette::Diagnostic;
use thiserror::Error;

use super::error_classification::{CHECK_URL_HINT, ErrorKind, classify_response, get_http_error_hint};
use super::promql::{Matchers, WORKING_SET_METRIC, quote_string};
use crate::k8s::time::{Instant, Window, format_instant, format_rfc3339};
use crate::sources::cluster::error::ConnectionError;
use crate::sources::http::error::HttpError;
use crate::sources::root_cause::format_root_cause;

/// The result of a request to Prometheus.
pub type Result<T, E = PrometheusError> = std::result::Result<T, E>;

const TLS_FLAGS_HINT: &str = "checking the --prometheus-* flags; certificates and keys must be PEM-encoded";

/// A failed operation on one server. Clones share the cause, because one failure can affect many namespaces.
#[derive(Clone, Debug, Error, Diagnostic)]
#[error("Prometheus at {server}: {cause}")]
#[diagnostic(forward(cause))]
pub struct PrometheusError {
    server: String,
    #[source]
    cause: Arc<FailureCause>,
}

impl PrometheusError {
    pub fn new(server: &str, cause: FailureCause) -> Self {
        Self { server: server.to_owned(), cause: Arc::new(cause) }
    }

    pub fn get_kind(&self) -> ErrorKind {
        match &*self.cause {
            FailureCause::Http { source: HttpError::Timeout(_) } | FailureCause::CorruptResponse => {
                ErrorKind::Transient
            }
            FailureCause::Http { source: HttpError::BodyTooLarge { .. } } => ErrorKind::TooManySamples,
            FailureCause::ErrorStatus { status, message, is_proxied } => {
                classify_response(*status, message, *is_proxied).0
            }
            FailureCause::QueryFailed { kind, .. } => *kind,
            FailureCause::StreamingUnsupported
            | FailureCause::BandwidthTooLow
            | FailureCause::UnsupportedChunkEncoding(_) => ErrorKind::Unsupported,
            _ => ErrorKind::Other,
        }
    }

    /// Marks a transient error as a consequence of the shorter timeout for discovered servers.
    #[must_use]
    pub(super) fn into_probe_timeout(self) -> Self {
        Self { cause: Arc::new(FailureCause::ProbeTimeout(self.cause)), ..self }
    }
}

/// The reason that an operation on Prometheus failed.
#[derive(Debug, Error, Diagnostic)]
pub enum FailureCause {
    #[error("{source}")]
    #[diagnostic(help("{}", get_http_error_hint(source)))]
    Http { source: HttpError },
    /// `is_proxied` is true if the response came through the API server proxy.
    #[error("{message}")]
    #[diagnostic(help("{}", classify_response(*status, message, *is_proxied).1))]
    ErrorStatus { status: StatusCode, message: String, is_proxied: bool },
    /// The HTTP status is 2xx, but the body reports an error or partial data.
    #[error("{message}")]
    #[diagnostic(help("again when all of the server's storage backends are available"))]
    QueryFailed { message: String, kind: ErrorKind },
    #[error("the response body is not Prometheus API JSON")]
    #[diagnostic(help("{CHECK_URL_HINT}"))]
    InvalidJson(#[source] serde_json::Error),
    #[error("the response has no `data` field")]
    #[diagnostic(help("{CHECK_URL_HINT}"))]
    MissingData,
    #[error("the query result is not an instant vector")]
    #[diagnostic(help("{CHECK_URL_HINT}"))]
    UnexpectedResultType,
    #[error("the response is truncated or corrupt")]
    #[diagnostic(help("again, or checking any intermediate proxy"))]
    CorruptResponse,
    #[error("the server does not support streamed remote read")]
    #[diagnostic(help("--fetch query"))]
    StreamingUnsupported,
    #[error("the measured bandwidth is too low for remote read")]
    #[diagnostic(help("--fetch query"))]
    BandwidthTooLow,
    #[error("the response has unsupported chunk encoding {0}")]
    #[diagnostic(help("--fetch query"))]
    UnsupportedChunkEncoding(i32),
    #[error("{0}")]
    #[diagnostic(help(
        "checking that Prometheus is running; an explicit --prometheus gets a longer timeout"
    ))]
    ProbeTimeout(#[source] Arc<Self>),
    #[error(
        "no running pod identifies this cluster's series, and the `{label}` label has the values {}",
        values.join(", ")
    )]
    #[diagnostic(help("--match '{label}={}', with this cluster's value", quote_string(example_value)))]
    AmbiguousCluster { label: &'static str, values: Vec<String>, example_value: String },
    #[error("the namespaces have series for other pods, but for none of this cluster's probed pods")]
    #[diagnostic(help(
        "--prometheus with this cluster's server, or --match if this server is the correct one"
    ))]
    OtherCluster,
    #[error(
        "found no {WORKING_SET_METRIC} series{}{matchers} from {} to {}",
        if matchers.is_empty() { "" } else { " matching " },
        format_instant(window.start),
        format_instant(window.end)
    )]
    #[diagnostic(help(
        "checking --at and --match, or a --prometheus that scrapes the kubelets' /metrics/cadvisor"
    ))]
    NoUsageSeries { matchers: Matchers, window: Window },
    #[error("{WORKING_SET_METRIC} has no `{label}` label")]
    #[diagnostic(help(
        "scraping the kubelets' /metrics/cadvisor with honor_labels: true, \
         and keeping the namespace, pod and container labels"
    ))]
    MissingLabel { label: &'static str },
    #[error("found no kube_pod_owner series at {}", format_rfc3339(*at))]
    #[diagnostic(help("checking -n and --at, scraping kube-state-metrics, or a kubeconfig"))]
    NoPodOwnerSeries { at: Instant },
}

/// A Prometheus address that cannot be parsed. It omits the text, which may contain a password.
#[derive(Debug, Error)]
#[error(
    "the address must be an http or https URL with no query string, such as http://localhost:9090, \
     or NAMESPACE/SERVICE:PORT"
)]
pub struct ParseAddressError;

/// The reason that no Prometheus client can be built from the options.
#[derive(Debug, Error, Diagnostic)]
pub enum ClientOptionsError {
    #[error("--prometheus is invalid: {0}")]
    #[diagnostic(help("a complete URL, or omitting --prometheus to search the cluster"))]
    InvalidAddress(#[from] ParseAddressError),
    #[error("--token-command is empty, or has an unclosed quote")]
    #[diagnostic(help("a program and its arguments"))]
    InvalidTokenCommand,
    #[error("--header or --tenant is not a valid HTTP header")]
    #[diagnostic(help("the form 'Name: value'"))]
    InvalidHeader,
    #[error("cannot use {}: {source}", path.display())]
    #[diagnostic(help("{TLS_FLAGS_HINT}"))]
    UnreadableFile { path: PathBuf, source: io::Error },
    #[error("cannot use {}: the file contains no PEM certificate", path.display())]
    #[diagnostic(help("{TLS_FLAGS_HINT}"))]
    InvalidCaFile { path: PathBuf },
    #[error("cannot use the client certificate: --prometheus-cert or --prometheus-key is invalid")]
    #[diagnostic(help("{TLS_FLAGS_HINT}"))]
    InvalidClientCertificate(#[source] reqwest::Error),
    /// Has no source, because the source may quote a URL with a password.
    #[error("cannot use the proxy: --prometheus-proxy is not a valid URL")]
    #[diagnostic(help("a URL such as http://proxy.example.com:3128"))]
    InvalidProxy,
    #[error("cannot set up TLS: {}", format_root_cause(.0))]
    #[diagnostic(help("--prometheus-ca FILE, or installing the system's CA certificates"))]
    Tls(#[source] reqwest::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    ClusterToken(#[from] ConnectionError),
}
