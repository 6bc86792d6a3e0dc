//! The flags for the Prometheus address, authentication, TLS and rate limits.

use std::path::PathBuf;
use std::time::Duration;

use clap::ArgGroup;

use crate::k8s::time::Period;
use crate::sources::prometheus::options::PrometheusOptions;
use crate::sources::prometheus::promql::Matchers;
use crate::sources::prometheus::task::FetchMethod;

// The flags of `PrometheusOptions`. clap would use a doc comment here as help text.
// Values that may contain a secret are plain strings, because clap echoes a value that fails to parse.
#[derive(clap::Args)]
#[command(next_help_heading = "Prometheus", group = ArgGroup::new("auth_method"))]
pub struct PrometheusArgs {
    /// A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]
    #[arg(long, value_name = "ADDRESS", env = "RIGHTSIZE_PROMETHEUS", hide_env = true)]
    prometheus: Option<String>,
    /// A label matcher for every query, as in cluster="prod"; may be repeated
    #[arg(long = "match", value_name = "MATCHER", env = "RIGHTSIZE_MATCH", hide_env = true)]
    matchers: Vec<Matchers>,
    /// The API used to fetch samples
    #[arg(long, value_name = "PATH", default_value = "auto", env = "RIGHTSIZE_FETCH", hide_env = true)]
    fetch: FetchMethodArg,
    /// The maximum number of concurrent requests
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    #[arg(env = "RIGHTSIZE_CONCURRENCY", hide_env = true)]
    concurrency: u8,
    /// The maximum number of requests per second
    #[arg(long, value_name = "N", value_parser = parse_rate_limit)]
    #[arg(env = "RIGHTSIZE_RATE_LIMIT", hide_env = true)]
    rate_limit: Option<f64>,
    /// The timeout of one request; 0 disables the timeout
    #[arg(
        long,
        value_name = "DURATION",
        default_value = "2m",
        env = "RIGHTSIZE_REQUEST_TIMEOUT",
        hide_env = true
    )]
    request_timeout: Period,
    /// Log each request, without credentials
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,

    /// A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list
    #[arg(
        long,
        value_name = "TOKEN",
        group = "auth_method",
        env = "RIGHTSIZE_PROMETHEUS_TOKEN",
        hide_env = true,
        hide_short_help = true
    )]
    prometheus_token: Option<String>,
    /// A file with a bearer token, read again as it changes
    #[arg(
        long,
        value_name = "FILE",
        group = "auth_method",
        env = "RIGHTSIZE_PROMETHEUS_TOKEN_FILE",
        hide_env = true
    )]
    prometheus_token_file: Option<PathBuf>,
    /// A command that prints a bearer token, as in 'gcloud auth print-access-token'
    #[arg(
        long,
        value_name = "COMMAND",
        group = "auth_method",
        env = "RIGHTSIZE_TOKEN_COMMAND",
        hide_env = true
    )]
    token_command: Option<String>,
    /// Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list
    #[arg(
        long,
        value_name = "USER:PASSWORD",
        group = "auth_method",
        env = "RIGHTSIZE_PROMETHEUS_USER",
        hide_env = true,
        hide_short_help = true
    )]
    prometheus_user: Option<String>,
    /// Sign requests for Amazon Managed Prometheus in this region
    #[arg(
        long,
        value_name = "REGION",
        group = "auth_method",
        env = "RIGHTSIZE_SIGV4",
        hide_env = true,
        hide_short_help = true
    )]
    sigv4: Option<String>,
    /// Send the cluster's own token to Prometheus, as OpenShift needs
    #[arg(long, group = "auth_method", hide_short_help = true)]
    send_cluster_token: bool,
    /// The tenant, for Mimir, Cortex or Thanos
    #[arg(long, value_name = "ID", env = "RIGHTSIZE_TENANT", hide_env = true)]
    tenant: Option<String>,
    /// A header for every request, as in 'X-Key: value'; may be repeated
    #[arg(
        short = 'H',
        long,
        value_name = "HEADER",
        env = "RIGHTSIZE_HEADER",
        hide_env = true,
        hide_short_help = true
    )]
    header: Vec<String>,
    /// The CA certificate to trust instead of the system's
    #[arg(
        long,
        value_name = "FILE",
        env = "RIGHTSIZE_PROMETHEUS_CA",
        hide_env = true,
        hide_short_help = true
    )]
    prometheus_ca: Option<PathBuf>,
    /// A client certificate
    #[arg(
        long,
        value_name = "FILE",
        requires = "prometheus_key",
        env = "RIGHTSIZE_PROMETHEUS_CERT",
        hide_env = true,
        hide_short_help = true
    )]
    prometheus_cert: Option<PathBuf>,
    /// The private key of the client certificate
    #[arg(
        long,
        value_name = "FILE",
        requires = "prometheus_cert",
        env = "RIGHTSIZE_PROMETHEUS_KEY",
        hide_env = true,
        hide_short_help = true
    )]
    prometheus_key: Option<PathBuf>,
    /// Do not verify the certificate of Prometheus
    #[arg(long, conflicts_with = "prometheus_ca", hide_short_help = true)]
    prometheus_insecure: bool,
    /// The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]
    #[arg(
        long,
        value_name = "URL",
        env = "RIGHTSIZE_PROMETHEUS_PROXY",
        hide_env = true,
        hide_short_help = true
    )]
    prometheus_proxy: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FetchMethodArg {
    /// Streams where that works and the link is fast, and else queries
    Auto,
    /// PromQL, which every backend supports
    Query,
    /// Remote read, which costs the server far less
    Stream,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a number from 0.01 to 1000000")]
struct InvalidRateLimit;

fn parse_rate_limit(text: &str) -> Result<f64, InvalidRateLimit> {
    text.parse().ok().filter(|rate| (0.01..=1e6).contains(rate)).ok_or(InvalidRateLimit)
}

impl PrometheusArgs {
    pub fn to_options(&self) -> PrometheusOptions {
        let timeout_seconds = match self.request_timeout.0.unsigned_abs() {
            0 => u32::MAX.into(),
            seconds => seconds,
        };
        PrometheusOptions {
            address: self.prometheus.clone(),
            matchers: self.matchers.iter().cloned().collect(),
            fetch_method: match self.fetch {
                FetchMethodArg::Auto => FetchMethod::Auto,
                FetchMethodArg::Query => FetchMethod::Query,
                FetchMethodArg::Stream => FetchMethod::Stream,
            },
            concurrency: self.concurrency.into(),
            rate_limit: self.rate_limit,
            request_timeout: Duration::from_secs(timeout_seconds),
            token: self.prometheus_token.clone(),
            token_file: self.prometheus_token_file.clone(),
            token_command: self.token_command.clone(),
            basic_auth: self.prometheus_user.clone(),
            sigv4_region: self.sigv4.clone(),
            sends_cluster_token: self.send_cluster_token,
            tenant: self.tenant.clone(),
            headers: self.header.clone(),
            ca_file: self.prometheus_ca.clone(),
            client_identity: self.prometheus_cert.clone().zip(self.prometheus_key.clone()),
            skip_tls_verify: self.prometheus_insecure,
            proxy: self.prometheus_proxy.clone(),
        }
    }
}
