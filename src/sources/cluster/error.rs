//! Errors of the kubeconfig and of API server requests.

use std::fmt;

use kube::config::KubeconfigError;
use miette::Diagnostic;
use thiserror::Error;

use crate::k8s::error::SelectionError;
use crate::k8s::kind::Kind;
use crate::k8s::workload::ObjectId;
use crate::sources::http::error::HttpError;
use crate::sources::root_cause::{BoxError, format_root_cause};

/// The result of an operation on the API server.
pub type Result<T, E = ApiError> = std::result::Result<T, E>;

const NO_KUBECONFIG_HINT: &str = "--kubeconfig FILE; or with no cluster, --prometheus URL or --demo";
const WRONG_SERVER_HINT: &str =
    "checking that the kubeconfig's server is a Kubernetes API server, 1.23 or later";

/// The reason that no API client can be built from the kubeconfig and flags.
#[derive(Debug, Error, Diagnostic)]
pub enum ConnectionError {
    // The remaining lines of a parse error quote the file, which contains credentials.
    #[error("no usable kubeconfig: {}", .0.to_string().lines().next().unwrap_or_default())]
    #[diagnostic(help("{NO_KUBECONFIG_HINT}"))]
    UnreadableKubeconfig(#[source] Box<KubeconfigError>),
    #[error("cannot use the kubeconfig: {source}")]
    #[diagnostic(help("{}", format_context_hint(context_names)))]
    InvalidKubeconfig { context_names: Vec<String>, source: Box<KubeconfigError> },
    #[error("cannot use the credentials for {server}: {}", format_root_cause(source.as_ref()))]
    #[diagnostic(help("`kubectl auth whoami` with the same kubeconfig and context"))]
    InvalidCredentials { server: String, source: Box<kube::Error> },
    #[error("{}", format_root_cause(.0.as_ref()))]
    #[diagnostic(help("logging in to the cluster again"))]
    TokenUnavailable(#[source] Box<kube::Error>),
    #[error("the kubeconfig user has no bearer token to send to Prometheus")]
    #[diagnostic(help("--prometheus-token-file, with a service account's token"))]
    NoBearerToken,
}

fn format_context_hint(context_names: &[String]) -> String {
    match context_names {
        [] => NO_KUBECONFIG_HINT.to_owned(),
        names => format!("--context with one of: {}", names.join(", ")),
    }
}

/// The verb, resource and server of a failed request.
#[derive(Debug)]
pub struct ApiOperation {
    pub verb: &'static str,
    pub resource: &'static str,
    pub server: String,
    pub is_namespaced: bool,
}

impl ApiOperation {
    fn format_permission_hint(&self) -> String {
        let namespace_hint =
            if self.is_namespaced { "" } else { ", or -n with a namespace that you can read" };
        format!(
            "a role that can {} {} (the built-in `view` role can){namespace_hint}",
            self.verb, self.resource
        )
    }
}

impl fmt::Display for ApiOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} at {}", self.verb, self.resource, self.server)
    }
}

/// The reason that an operation on the API server failed.
#[derive(Debug, Error, Diagnostic)]
pub enum ApiError {
    #[error("cannot reach the API server at {server}: {source}")]
    #[diagnostic(help("`kubectl cluster-info` with the same kubeconfig, or another --context"))]
    Unreachable { server: String, source: HttpError },
    #[error("the API path of the kind {0} is not known")]
    #[diagnostic(help("excluding the workloads of this kind"))]
    UnknownKind(Kind),
    #[error("cannot build the API request: {0}")]
    #[diagnostic(help("checking the namespace and the object name"))]
    InvalidRequest(#[from] kube::core::request::Error),
    #[error("cannot {operation}: the response body is invalid ({source})")]
    #[diagnostic(help("{WRONG_SERVER_HINT}"))]
    InvalidResponse { operation: Box<ApiOperation>, source: serde_json::Error },
    #[error("cannot {operation}: {message}")]
    #[diagnostic(help("{WRONG_SERVER_HINT}"))]
    NotFound { operation: Box<ApiOperation>, message: String },
    #[error("cannot {operation}: {message}")]
    #[diagnostic(help("{}", operation.format_permission_hint()))]
    Forbidden { operation: Box<ApiOperation>, message: String },
    #[error("cannot {operation}: {message}")]
    #[diagnostic(help("logging in to the cluster again; verify with `kubectl auth whoami`"))]
    Unauthorized { operation: Box<ApiOperation>, message: String },
    #[error("cannot {operation}: {message}")]
    #[diagnostic(help("again later; `kubectl get --raw /readyz` shows the server's health"))]
    UnexpectedStatus { operation: Box<ApiOperation>, message: String },
    #[error("the API server rejected the patch for {id}: {message}")]
    #[diagnostic(help("Kubernetes 1.33 or later"))]
    SubresourceNotFound { id: Box<ObjectId>, message: String },
    #[error("the API server rejected the patch for {id}: {message}")]
    #[diagnostic(help("a role that can patch {resource}"))]
    PatchForbidden { id: Box<ObjectId>, resource: String, message: String },
    #[error("the API server rejected the patch for {id}: {message}")]
    #[diagnostic(help("fixing the error that the API server reports, or excluding this workload"))]
    PatchRejected { id: Box<ObjectId>, message: String },
    #[error("{source}")]
    #[diagnostic(help("`kubectl get services -n {namespace}`"))]
    ServiceNotFound { namespace: String, source: Box<Self> },
    #[error("cannot forward to {namespace}/{pod}:{port}: {}", format_root_cause(source.as_ref()))]
    #[diagnostic(help(
        "a role in {namespace} that can `get` and `create` pods/portforward, or --prometheus URL"
    ))]
    PortForward { namespace: String, pod: String, port: u16, source: BoxError },
    #[error("the cluster does not serve metrics.k8s.io")]
    #[diagnostic(help("installing metrics-server; verify with `kubectl top pods`"))]
    MetricsApiNotFound(#[source] Box<Self>),
    #[error("there is nothing to check in {}", namespace.as_deref().unwrap_or("the cluster"))]
    #[diagnostic(help("another -n or -l, or -A"))]
    NoObjects { namespace: Option<String> },
    #[error(transparent)]
    #[diagnostic(transparent)]
    Selection(#[from] SelectionError),
}
