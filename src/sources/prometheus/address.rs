//! Parses Prometheus addresses, and builds the HTTP client for a direct connection.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use reqwest::{Certificate, Identity, Url};

use super::client::Prometheus;
use super::error::{ClientOptionsError, ParseAddressError};
use crate::sources::http::credentials::Credentials;
use crate::sources::http::rate_limit::RateLimiter;
use crate::sources::http::{CONNECT_TIMEOUT, HttpClient, Transport};

/// The value of `--prometheus`: a URL, or a Kubernetes Service.
#[derive(Clone)]
pub enum Address {
    /// The base URL of `/api/v1`. Its user name and password are moved from `url` to `basic_auth`.
    Url {
        url: Url,
        basic_auth: Option<(String, String)>,
    },
    Service {
        namespace: String,
        name: String,
        port: String,
        path_prefix: String,
    },
}

impl FromStr for Address {
    type Err = ParseAddressError;

    fn from_str(text: &str) -> Result<Self, ParseAddressError> {
        let service_regex = Regex::new(r"^([a-z0-9-]+)/([a-z0-9-]+):([a-z0-9-]+)((?:/[\w:~-][\w.:~-]*)*)/?$")
            .expect("the pattern is valid");
        if let Some((_, parts)) = service_regex.captures(text).map(|captures| captures.extract()) {
            let [namespace, name, port, path_prefix] = parts.map(str::to_owned);
            return Ok(Self::Service { namespace, name, port, path_prefix });
        }
        let url = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
        let mut url = url.ok_or(ParseAddressError)?;
        let percent_decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let basic_auth = (!url.username().is_empty() || url.password().is_some())
            .then(|| (percent_decode(url.username()), percent_decode(url.password().unwrap_or_default())));
        // Both setters succeed for any HTTP URL.
        let _ = (url.set_username(""), url.set_password(None));
        url.set_fragment(None);
        Ok(Self::Url { url, basic_auth })
    }
}

/// Authentication, TLS, proxy, rate limit and timeout settings for a Prometheus connection.
#[derive(Clone, Default)]
pub struct ClientOptions {
    pub credentials: Arc<Credentials>,
    /// True if a secret or a client certificate is configured. Neither can pass through the API server proxy,
    /// and neither may be sent to an auto-discovered server.
    pub has_credentials: bool,
    pub ca_file: Option<PathBuf>,
    /// Paths of the client certificate and its private key.
    pub client_identity: Option<(PathBuf, PathBuf)>,
    pub skip_tls_verify: bool,
    pub proxy: Option<String>,
    pub rate_limiter: Arc<RateLimiter>,
    pub timeout: Duration,
}

impl ClientOptions {
    pub fn has_tls_options(&self) -> bool {
        self.ca_file.is_some() || self.client_identity.is_some() || self.skip_tls_verify
    }

    pub fn build_http_client(&self, transport: Transport) -> HttpClient {
        HttpClient {
            rate_limiter: Arc::clone(&self.rate_limiter),
            credentials: Arc::clone(&self.credentials),
            ..HttpClient::new(transport, self.timeout)
        }
    }

    /// If `tunnel` is set, connections to the host of `url` go to that socket address.
    pub fn connect_directly(
        &self,
        url: &Url,
        tunnel: Option<SocketAddr>,
    ) -> Result<Prometheus, ClientOptionsError> {
        let client = self.build_reqwest_client(url, tunnel)?;
        let base_url = url.as_str().trim_end_matches('/').trim_end_matches("/api/v1").to_owned();
        Ok(Prometheus::new(self.build_http_client(Transport::Direct(client)), base_url.clone(), base_url))
    }

    fn build_reqwest_client(
        &self,
        url: &Url,
        tunnel: Option<SocketAddr>,
    ) -> Result<reqwest::Client, ClientOptionsError> {
        let read_file = |path: &Path| {
            std::fs::read(path)
                .map_err(|source| ClientOptionsError::UnreadableFile { path: path.to_owned(), source })
        };
        // A redirect would drop the query, and could carry credentials to another host.
        let mut builder = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        if let Some(path) = &self.ca_file {
            let roots =
                Certificate::from_pem_bundle(&read_file(path)?).ok().filter(|roots| !roots.is_empty());
            builder = builder.tls_certs_only(
                roots.ok_or_else(|| ClientOptionsError::InvalidCaFile { path: path.clone() })?,
            );
        } else if url.scheme() == "http" && self.proxy.is_none() {
            // Plain HTTP needs no root certificates, and a minimal container image has none.
            builder = builder.tls_certs_only([]);
        }
        if let Some((certificate, key)) = &self.client_identity {
            let identity = Identity::from_pem(&[read_file(certificate)?, read_file(key)?].join(&b'\n'));
            builder = builder.identity(identity.map_err(ClientOptionsError::InvalidClientCertificate)?);
        }
        let host = url.host_str().unwrap_or_default();
        builder = match (&self.proxy, tunnel) {
            (_, Some(tunnel)) => builder.no_proxy().resolve(host, tunnel),
            (Some(proxy), _) => {
                builder.proxy(reqwest::Proxy::all(proxy).map_err(|_| ClientOptionsError::InvalidProxy)?)
            }
            // A local port-forward must bypass the proxy from the environment.
            _ if matches!(host, "localhost" | "127.0.0.1" | "[::1]") => builder.no_proxy(),
            _ => builder,
        };
        builder.tls_danger_accept_invalid_certs(self.skip_tls_verify).build().map_err(ClientOptionsError::Tls)
    }
}
