//! Builds an API client from a kubeconfig and flags, with kubectl's order of precedence.

use std::path::PathBuf;
use std::time::Duration;

use kube::client::ConfigExt;
use kube::client::middleware::AuthLayer;
use kube::config::{
    AuthInfo, Cluster, Context, KubeConfigOptions, Kubeconfig, KubeconfigError, NamedAuthInfo, NamedCluster,
    NamedContext,
};
use kube::{Client, Config};

use super::api::Api;
use super::error::ConnectionError;
use crate::sources::http::{CONNECT_TIMEOUT, HttpClient, Transport};

/// The kubeconfig, and the values of the kubectl flags that override its entries.
#[derive(Clone, Default)]
pub struct ConnectionOptions {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub as_user: Option<String>,
    pub as_group: Vec<String>,
    pub user: Option<String>,
    pub server: Option<String>,
    pub token: Option<String>,
    pub certificate_authority: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub tls_server_name: Option<String>,
    pub insecure_skip_tls_verify: bool,
}

impl ConnectionOptions {
    pub async fn connect_api(&self, timeout: Duration) -> Result<Api, ConnectionError> {
        let (mut config, context) = self.load_config().await?;
        if self.as_user.is_some() {
            config.auth_info.impersonate.clone_from(&self.as_user);
            config.auth_info.impersonate_groups = Some(self.as_group.clone());
        }
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        // kube retries on 503 by default, but Prometheus also returns 503 for a query timeout.
        config.default_retry = false;
        let server = config.cluster_url.authority().map_or("", |authority| authority.as_str());
        let server = server.rsplit('@').next().unwrap_or_default().to_owned();
        let default_namespace = config.default_namespace.clone();
        let client = Client::try_from(config).map_err(|error| ConnectionError::InvalidCredentials {
            server: server.clone(),
            source: error.into(),
        })?;
        Ok(Api {
            http: HttpClient::new(Transport::Cluster(client.clone()), timeout),
            client,
            server,
            context,
            default_namespace,
        })
    }

    /// True if there is no cluster flag, no kubeconfig and no in-cluster service account.
    pub fn is_unconfigured(&self) -> bool {
        let is_missing = |error: KubeconfigError| match error {
            KubeconfigError::ReadConfig(cause, _) => cause.kind() == std::io::ErrorKind::NotFound,
            other => matches!(other, KubeconfigError::FindPath),
        };
        let has_no_cluster_flags =
            self.kubeconfig.is_none() && self.context.is_none() && self.server.is_none();
        has_no_cluster_flags
            && load_default_kubeconfig().is_err_and(is_missing)
            && Config::incluster().is_err()
    }

    /// Builds the middleware that adds the kubeconfig's bearer token to a request.
    pub async fn build_auth_layer(&self) -> Result<AuthLayer, ConnectionError> {
        let (config, _) = self.load_config().await?;
        let layer = config.auth_layer().map_err(|error| ConnectionError::TokenUnavailable(error.into()))?;
        layer.ok_or(ConnectionError::NoBearerToken)
    }

    /// Overrides the cluster and user entries of `kubeconfig` with the flags, as kubectl does.
    fn apply_flag_overrides(&self, kubeconfig: &mut Kubeconfig) {
        const FLAGS_ENTRY_NAME: &str = "(flags)";
        if self.server.is_some()
            && self.context.is_none()
            && kubeconfig.current_context.as_ref().is_none_or(String::is_empty)
        {
            let context = Context { cluster: FLAGS_ENTRY_NAME.to_owned(), ..Context::default() };
            kubeconfig.contexts.push(NamedContext {
                name: FLAGS_ENTRY_NAME.to_owned(),
                context: Some(context),
                ..NamedContext::default()
            });
            kubeconfig.clusters.push(NamedCluster {
                name: FLAGS_ENTRY_NAME.to_owned(),
                cluster: Some(Cluster::default()),
                ..NamedCluster::default()
            });
            kubeconfig.current_context = Some(FLAGS_ENTRY_NAME.to_owned());
        }
        for cluster in kubeconfig.clusters.iter_mut().filter_map(|entry| entry.cluster.as_mut()) {
            cluster.server = self.server.clone().or(cluster.server.take());
            cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name.take());
            if self.certificate_authority.is_some() || self.insecure_skip_tls_verify {
                (cluster.certificate_authority, cluster.certificate_authority_data) =
                    (self.certificate_authority.clone(), None);
                cluster.insecure_skip_tls_verify = Some(self.insecure_skip_tls_verify);
            }
        }
        let user = (self.token.is_some() || self.client_key.is_some()).then(|| {
            let (client_certificate, client_key) = (self.client_certificate.clone(), self.client_key.clone());
            let auth_info = Some(AuthInfo {
                token: self.token.clone().map(Into::into),
                client_certificate,
                client_key,
                ..AuthInfo::default()
            });
            kubeconfig.auth_infos.push(NamedAuthInfo {
                name: FLAGS_ENTRY_NAME.to_owned(),
                auth_info,
                ..NamedAuthInfo::default()
            });
            FLAGS_ENTRY_NAME.to_owned()
        });
        for context in kubeconfig.contexts.iter_mut().filter_map(|entry| entry.context.as_mut()) {
            context.user = user.clone().or(self.user.clone()).or(context.user.take());
        }
    }

    /// Loads the client configuration. Also returns the context name, unless `--server` overrides the server.
    async fn load_config(&self) -> Result<(Config, Option<String>), ConnectionError> {
        let load_result =
            self.kubeconfig.as_ref().map_or_else(load_default_kubeconfig, Kubeconfig::read_from);
        let mut kubeconfig = match load_result {
            Ok(kubeconfig) => kubeconfig,
            Err(_) if self.server.is_some() && self.kubeconfig.is_none() => Kubeconfig::default(),
            Err(error) => {
                let has_no_explicit_config = self.kubeconfig.is_none()
                    && self.context.is_none()
                    && std::env::var_os("KUBECONFIG").is_none();
                return has_no_explicit_config
                    .then(Config::incluster)
                    .and_then(Result::ok)
                    .map(|config| (config, None))
                    .ok_or_else(|| ConnectionError::UnreadableKubeconfig(error.into()));
            }
        };
        self.apply_flag_overrides(&mut kubeconfig);
        let context_names = kubeconfig.contexts.iter().map(|context| context.name.clone()).collect();
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let context = if self.server.is_none() {
            self.context.clone().or(kubeconfig.current_context.clone())
        } else {
            None
        };
        let config = Config::from_custom_kubeconfig(kubeconfig, &options).await;
        config
            .map(|config| (config, context))
            .map_err(|error| ConnectionError::InvalidKubeconfig { context_names, source: error.into() })
    }
}

/// Merges the files in `KUBECONFIG`. As in kubectl, files that do not exist are skipped.
fn load_default_kubeconfig() -> Result<Kubeconfig, KubeconfigError> {
    let paths = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let mut kubeconfigs =
        std::env::split_paths(&paths).filter(|path| path.exists()).map(Kubeconfig::read_from);
    match kubeconfigs.next() {
        Some(first) => kubeconfigs.try_fold(first?, |merged, next| merged.merge(next?)),
        None => Kubeconfig::read(),
    }
}
