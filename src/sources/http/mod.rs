//! HTTP client with timeouts and retries, for the API server or a direct URL.

pub(crate) mod credentials;
pub(crate) mod error;
pub(crate) mod rate_limit;
mod sigv4;

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE};
use http::{Method, StatusCode};
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;

use super::root_cause::BoxError;
use credentials::Credentials;
use error::HttpError;
use rate_limit::RateLimiter;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub const JSON_MEDIA_TYPE: &str = "application/json";
const MAX_TRANSPORT_RETRIES: u32 = 3;
const MAX_RATE_LIMIT_RETRIES: u32 = 7;
/// Maximum size of a response body after decompression, in bytes. Queries are planned to return about 1% of
/// this.
const MAX_RESPONSE_BYTES: usize = 512 << 20;

/// The underlying client that sends requests.
#[derive(Clone)]
pub enum Transport {
    /// Sends the cluster's credentials, so it accepts only paths on the API server.
    Cluster(kube::Client),
    Direct(reqwest::Client),
}

/// An HTTP client for one server. Clones share the rate limiter and the credentials.
#[derive(Clone)]
pub struct HttpClient {
    pub transport: Transport,
    pub timeout: Duration,
    pub rate_limiter: Arc<RateLimiter>,
    pub credentials: Arc<Credentials>,
}

/// An HTTP request that can be sent more than once.
pub struct Request<'a> {
    pub method: Method,
    pub url: String,
    pub accept: &'a str,
    /// The content type and the body bytes.
    pub body: Option<(&'static str, Vec<u8>)>,
    pub headers: &'a [(&'static str, &'static str)],
    /// Description of the request, for the log.
    pub description: &'a str,
}

/// A response whose body has not been read yet.
pub struct StreamingResponse {
    pub head: http::response::Parts,
    body: UnsyncBoxBody<Bytes, BoxError>,
}

/// A response whose body has been read and decompressed.
pub struct BufferedResponse {
    pub status: StatusCode,
    pub body: Bytes,
}

/// Installs ring, kube's TLS provider, for both clients. Building ring needs only a C compiler.
pub fn install_tls_provider() {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, and is still kube's default")]
    let provider = rustls::crypto::ring::default_provider();
    // Fails only if a provider is already installed.
    let _ = provider.install_default();
}

impl<'a> Request<'a> {
    pub fn get(url: String, accept: &'a str) -> Self {
        Self { method: Method::GET, url, accept, body: None, headers: &[], description: "" }
    }

    pub fn post(url: String, content_type: &'static str, body: Vec<u8>) -> Self {
        Self { method: Method::POST, body: Some((content_type, body)), ..Self::get(url, JSON_MEDIA_TYPE) }
    }
}

impl HttpClient {
    pub fn new(transport: Transport, timeout: Duration) -> Self {
        Self { transport, timeout, rate_limiter: Arc::default(), credentials: Arc::default() }
    }

    pub async fn send_request(&self, request: &Request<'_>) -> Result<BufferedResponse, HttpError> {
        self.send_with_retries(request, async |response| self.read_body(response).await).await
    }

    /// Retries `request` after a 429, an expired token or a dropped connection, which the API server's proxy
    /// occasionally causes. A timeout is not retried, because that would add load to the server.
    pub async fn send_with_retries<T>(
        &self,
        request: &Request<'_>,
        read_response: impl AsyncFn(StreamingResponse) -> Result<T, HttpError>,
    ) -> Result<T, HttpError> {
        let mut retry_count = 0;
        loop {
            self.rate_limiter.wait_for_slot().await;
            let (start_time, backoff, mut status) =
                (Instant::now(), Duration::from_millis(100 << retry_count), None);
            let attempt = async {
                let response = self.send_once(request).await?;
                let should_retry = match *status.insert(response.head.status) {
                    StatusCode::TOO_MANY_REQUESTS => {
                        retry_count < MAX_RATE_LIMIT_RETRIES
                            && self.rate_limiter.apply_retry_after(&response.head.headers, backoff)
                    }
                    StatusCode::UNAUTHORIZED => retry_count == 0 && self.credentials.invalidate_cache(),
                    _ => false,
                };
                if should_retry { Ok(None) } else { read_response(response).await.map(Some) }
            };
            let outcome = tokio::time::timeout(self.timeout, attempt)
                .await
                .unwrap_or(Err(HttpError::Timeout(self.timeout)));
            log_attempt(request, status, outcome.as_ref().err(), start_time.elapsed());
            match outcome {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => {}
                Err(HttpError::Transport(_))
                    if retry_count < MAX_TRANSPORT_RETRIES && start_time.elapsed() < CONNECT_TIMEOUT =>
                {
                    tokio::time::sleep(backoff).await
                }
                Err(error) => return Err(error),
            }
            retry_count += 1;
        }
    }

    async fn send_once(&self, request: &Request<'_>) -> Result<StreamingResponse, HttpError> {
        // Without `Accept-Encoding`, the API server's proxy requests gzip from Prometheus and decompresses
        // it, at four times the cost.
        let encoding = if self.rate_limiter.is_link_slow() && request.accept.starts_with(JSON_MEDIA_TYPE) {
            "gzip"
        } else {
            "identity"
        };
        let default_headers = [(ACCEPT.as_str(), request.accept), (ACCEPT_ENCODING.as_str(), encoding)];
        let content_type =
            request.body.as_ref().map(|(content_type, _)| (CONTENT_TYPE.as_str(), *content_type));
        let builder = http::Request::builder().method(&request.method).uri(&request.url);
        let headers = default_headers.into_iter().chain(content_type).chain(request.headers.iter().copied());
        let builder = headers.fold(builder, |builder, (name, value)| builder.header(name, value));
        let mut http_request = builder
            .body(request.body.clone().map(|(_, body)| body).unwrap_or_default())
            .map_err(to_transport_error)?;
        self.credentials.authorize_request(&mut http_request).await?;
        let (head, body) = match &self.transport {
            Transport::Cluster(client) => client
                .send(http_request.map(Into::into))
                .await
                .map_err(to_transport_error)?
                .map(box_body)
                .into_parts(),
            Transport::Direct(client) => {
                let response = client
                    .execute(http_request.try_into().map_err(to_transport_error)?)
                    .await
                    .map_err(to_transport_error)?;
                http::Response::from(response).map(box_body).into_parts()
            }
        };
        Ok(StreamingResponse { head, body })
    }

    /// Reads and decompresses the entire body. Redacts secrets from the body of an error response.
    pub async fn read_body(&self, mut response: StreamingResponse) -> Result<BufferedResponse, HttpError> {
        let (mut body, start_time) = (Vec::new(), Instant::now());
        while body.len() <= MAX_RESPONSE_BYTES
            && let Some(bytes) = response.read_chunk().await?
        {
            body.extend_from_slice(&bytes);
        }
        if response.head.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip") {
            let compressed_body = std::mem::take(&mut body);
            flate2::read::GzDecoder::new(&compressed_body[..])
                .take(MAX_RESPONSE_BYTES as u64 + 1)
                .read_to_end(&mut body)
                .map_err(to_transport_error)?;
        } else {
            self.rate_limiter.record_transfer(body.len(), start_time.elapsed());
        }
        let status = response.head.status;
        match body {
            body if body.len() > MAX_RESPONSE_BYTES => {
                Err(HttpError::BodyTooLarge { max_bytes: MAX_RESPONSE_BYTES })
            }
            body if status.is_success() => Ok(BufferedResponse { status, body: body.into() }),
            body => Ok(BufferedResponse {
                status,
                body: self.credentials.redact_secrets(&String::from_utf8_lossy(&body)).into(),
            }),
        }
    }
}

fn box_body(
    body: impl BodyExt<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
) -> UnsyncBoxBody<Bytes, BoxError> {
    body.map_err(Into::into).boxed_unsync()
}

fn to_transport_error(error: impl Into<BoxError>) -> HttpError {
    HttpError::Transport(error.into())
}

fn log_attempt(request: &Request, status: Option<StatusCode>, error: Option<&HttpError>, duration: Duration) {
    let Request { method, url, description, .. } = request;
    let format_outcome =
        || error.map(HttpError::to_string).or(status.map(|status| status.to_string())).unwrap_or_default();
    tracing::debug!("{method} {url} {description}: {} in {duration:.0?}", format_outcome());
}

impl StreamingResponse {
    pub async fn read_chunk(&mut self) -> Result<Option<Bytes>, HttpError> {
        let frame = self.body.frame().await.transpose().map_err(to_transport_error)?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }
}

impl BufferedResponse {
    /// Extracts the error message from a Kubernetes Status, a Prometheus error or a plain-text body.
    pub fn extract_error_message(&self) -> String {
        let json: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let body_text = String::from_utf8_lossy(&self.body);
        let message = json["error"].as_str().or(json["message"].as_str());
        let message = message
            .or(body_text.lines().next().filter(|line| !line.starts_with(['<', '{'])))
            .unwrap_or_default();
        let message: String = message.chars().filter(|character| !character.is_control()).take(400).collect();
        if message.is_empty() { self.status.to_string() } else { format!("{}: {message}", self.status) }
    }
}

pub fn encode_form(pairs: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
