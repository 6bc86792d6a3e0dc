//! The flags that select workloads and a data source.

use std::path::PathBuf;

use super::prometheus_args::PrometheusArgs;
use super::terminal::Terminal;
use crate::commands::load::SourceOptions;
pub use crate::commands::load::{LoadPurpose, LoadRequest, LoadedSnapshot};
use crate::config::Config;
use crate::error::Result;
use crate::k8s::selection::{LabelSelector, Selection};
use crate::k8s::time::{Instant, Period, parse_instant};
use crate::sources::cluster::connect::ConnectionOptions;

// The flags of `SourceOptions`. clap would use a doc comment here as help text.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// The namespace [default: the context's, or all of a snapshot]
    #[arg(short, long, value_name = "NAME", help_heading = "Scope")]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long, help_heading = "Scope")]
    pub all_namespaces: bool,
    /// Only workloads with these labels, as in app=web,tier!=db
    #[arg(short = 'l', long, value_name = "LABELS", help_heading = "Scope")]
    selector: Option<LabelSelector>,
    /// Count bare pods and Jobs that share a value of this label as one workload
    #[arg(long, value_name = "LABEL", env = "RIGHTSIZE_POOL_BY", hide_env = true, help_heading = "Scope")]
    pool_by: Option<String>,

    /// Read a snapshot instead of the cluster
    #[arg(long, value_name = "FILE", help_heading = "Source")]
    from: Vec<PathBuf>,
    /// Use a built-in simulated cluster
    #[arg(long, conflicts_with = "from", help_heading = "Source")]
    demo: bool,
    /// With no Prometheus: sample metrics-server for this long
    #[arg(long, value_name = "DURATION", help_heading = "Source")]
    #[arg(conflicts_with_all = ["from", "demo", "no_cluster", "at"])]
    sample: Option<Period>,
    /// With no access to the cluster: read the workloads from kube-state-metrics
    #[arg(long, conflicts_with_all = ["from", "demo", "selector"], help_heading = "Source")]
    no_cluster: bool,
    /// The config file [default: the nearest .rightsize.yaml in the repository]
    #[arg(long, value_name = "FILE", env = "RIGHTSIZE_CONFIG", hide_env = true, help_heading = "Source")]
    config: Option<PathBuf>,

    /// How much history to read [default: 14d, 21d for backtest, or all of a snapshot]
    #[arg(long, value_name = "DURATION", env = "RIGHTSIZE_WINDOW", hide_env = true, help_heading = "Time")]
    window: Option<Period>,
    /// The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]
    #[arg(long, value_name = "DURATION", env = "RIGHTSIZE_STEP", hide_env = true, help_heading = "Time")]
    step: Option<Period>,
    /// When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot's time]
    #[arg(long, value_name = "TIME", value_parser = parse_instant, help_heading = "Time")]
    #[arg(env = "RIGHTSIZE_AT", hide_env = true)]
    at: Option<Instant>,

    #[command(flatten)]
    prometheus: PrometheusArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

// The kubectl-compatible connection flags. clap would use a doc comment here as help text.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
struct ConnectionArgs {
    /// The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, value_name = "GROUP", requires = "as_user")]
    as_group: Vec<String>,
    /// The kubeconfig user, instead of the context's
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    user: Option<String>,
    /// The API server's address
    #[arg(short, long, value_name = "URL", hide_short_help = true)]
    server: Option<String>,
    /// A bearer token for the API server
    #[arg(long, value_name = "TOKEN", hide_short_help = true)]
    token: Option<String>,
    /// The API server's CA
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    certificate_authority: Option<String>,
    /// A client certificate for the API server
    #[arg(long, value_name = "FILE", requires = "client_key", hide_short_help = true)]
    client_certificate: Option<String>,
    /// The private key of the client certificate
    #[arg(long, value_name = "FILE", requires = "client_certificate", hide_short_help = true)]
    client_key: Option<String>,
    /// The name that the API server's certificate is for
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    tls_server_name: Option<String>,
    /// Do not verify the API server's certificate
    #[arg(long, hide_short_help = true)]
    insecure_skip_tls_verify: bool,
}

impl ConnectionArgs {
    fn to_options(&self) -> ConnectionOptions {
        ConnectionOptions {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            as_user: self.as_user.clone(),
            as_group: self.as_group.clone(),
            user: self.user.clone(),
            server: self.server.clone(),
            token: self.token.clone(),
            certificate_authority: self.certificate_authority.clone(),
            client_certificate: self.client_certificate.clone(),
            client_key: self.client_key.clone(),
            tls_server_name: self.tls_server_name.clone(),
            insecure_skip_tls_verify: self.insecure_skip_tls_verify,
        }
    }
}

impl SourceArgs {
    pub fn to_options(&self) -> SourceOptions {
        SourceOptions {
            namespace: self.get_namespace().map(str::to_owned),
            all_namespaces: self.all_namespaces,
            selector: self.selector.clone(),
            pool_by: self.pool_by.clone(),
            snapshot_paths: self.from.clone(),
            is_demo: self.demo,
            sample_duration: self.sample,
            no_cluster: self.no_cluster,
            window: self.window,
            step: self.step,
            at: self.at,
            prometheus: self.prometheus.to_options(),
            connection: self.connection.to_options(),
        }
    }

    /// Returns the value of `-n`, unless the value is empty or `-A` overrides the flag.
    pub fn get_namespace(&self) -> Option<&str> {
        if self.all_namespaces { None } else { self.namespace.as_deref().filter(|name| !name.is_empty()) }
    }

    pub fn load_default_config(&self) -> Result<Config> {
        self.load_config(&[])
    }

    /// Loads the config file that applies to the paths in `inputs`.
    pub fn load_config(&self, inputs: &[PathBuf]) -> Result<Config> {
        Config::load(self.config.as_deref(), inputs)
    }

    pub fn build_selection(&self, request: &LoadRequest) -> Result<Selection> {
        self.to_options().build_selection(request)
    }

    pub fn load_snapshot(&self, config: &Config, request: LoadRequest) -> Result<LoadedSnapshot> {
        self.to_options().load_snapshot(config, request, &Terminal)
    }
}
