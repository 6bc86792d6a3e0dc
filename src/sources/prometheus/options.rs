//! The user's options for a Prometheus connection, and their conversion to credentials and headers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};

use super::address::{Address, ClientOptions};
use super::error::ClientOptionsError;
use super::promql::Matchers;
use super::task::FetchMethod;
use crate::sources::cluster::connect::ConnectionOptions;
use crate::sources::http::credentials::{AuthMethod, Credentials};
use crate::sources::http::rate_limit::RateLimiter;

/// Mimir and Cortex read the first, and Thanos the second.
const TENANT_HEADERS: [&str; 2] = ["x-scope-orgid", "thanos-tenant"];

/// The unvalidated address, credentials and request limits for Prometheus.
#[derive(Clone)]
pub struct PrometheusOptions {
    /// A URL or `NAMESPACE/SERVICE:PORT`.
    pub address: Option<String>,
    pub matchers: Matchers,
    pub fetch_method: FetchMethod,
    pub concurrency: usize,
    /// In requests per second.
    pub rate_limit: Option<f64>,
    /// Also applies to API server requests.
    pub request_timeout: Duration,
    pub token: Option<String>,
    pub token_file: Option<PathBuf>,
    pub token_command: Option<String>,
    /// `USER:PASSWORD`.
    pub basic_auth: Option<String>,
    pub sigv4_region: Option<String>,
    pub sends_cluster_token: bool,
    pub tenant: Option<String>,
    /// Each has the form `Name: value`.
    pub headers: Vec<String>,
    pub ca_file: Option<PathBuf>,
    /// Paths of the client certificate and its private key.
    pub client_identity: Option<(PathBuf, PathBuf)>,
    pub skip_tls_verify: bool,
    pub proxy: Option<String>,
}

impl PrometheusOptions {
    /// Returns `None` if `address` is unset or empty.
    pub fn parse_address(&self) -> Result<Option<Address>, ClientOptionsError> {
        Ok(self.address.as_deref().filter(|text| !text.is_empty()).map(str::parse).transpose()?)
    }

    pub async fn build_client_options(
        &self,
        address: Option<&Address>,
        connection: &ConnectionOptions,
    ) -> Result<ClientOptions, ClientOptionsError> {
        let auth_method = self.resolve_auth_method(address, connection).await?;
        Ok(ClientOptions {
            has_credentials: auth_method.is_some()
                || !self.headers.is_empty()
                || self.client_identity.is_some(),
            credentials: Arc::new(Credentials::new(self.build_headers()?, auth_method)),
            ca_file: self.ca_file.clone(),
            client_identity: self.client_identity.clone(),
            skip_tls_verify: self.skip_tls_verify,
            proxy: self.proxy.clone(),
            rate_limiter: Arc::new(RateLimiter::with_rate_limit(self.rate_limit)),
            timeout: self.request_timeout,
        })
    }

    async fn resolve_auth_method(
        &self,
        address: Option<&Address>,
        connection: &ConnectionOptions,
    ) -> Result<Option<AuthMethod>, ClientOptionsError> {
        if self.sends_cluster_token {
            return Ok(Some(AuthMethod::Cluster(Box::new(connection.build_auth_layer().await?))));
        }
        let command = self.token_command.as_deref().map(|line| {
            let argv = shlex::split(line).filter(|argv| !argv.is_empty());
            argv.ok_or(ClientOptionsError::InvalidTokenCommand)
        });
        let user = self.basic_auth.as_deref().map(|text| text.split_once(':').unwrap_or((text, "")));
        let url_basic_auth =
            if let Some(Address::Url { basic_auth, .. }) = address { basic_auth.clone() } else { None };
        let basic_auth =
            user.map(|(user, password)| (user.to_owned(), password.to_owned())).or(url_basic_auth);
        Ok((command.transpose()?.map(AuthMethod::TokenCommand))
            .or(self.token.clone().map(AuthMethod::Token))
            .or(self.token_file.clone().map(AuthMethod::TokenFile))
            .or(self.sigv4_region.clone().map(|region| AuthMethod::Aws { region }))
            .or(basic_auth.map(|(user, password)| AuthMethod::Basic { user, password })))
    }

    fn build_headers(&self) -> Result<HeaderMap, ClientOptionsError> {
        let tenant_headers =
            self.tenant.iter().flat_map(|tenant| TENANT_HEADERS.map(|name| Some((name, tenant.as_str()))));
        let mut headers = HeaderMap::new();
        for pair in tenant_headers.chain(self.headers.iter().map(|line| line.split_once(':'))) {
            let parsed_header = pair.and_then(|(name, value)| {
                HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
            });
            let (name, value) = parsed_header.ok_or(ClientOptionsError::InvalidHeader)?;
            headers.insert(name, value);
        }
        Ok(headers)
    }
}
