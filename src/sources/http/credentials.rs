//! Authentication for Prometheus requests. Credentials are never printed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use kube::client::middleware::AuthLayer;
use tower::{Layer, ServiceExt};

use super::error::CredentialsError;
use super::sigv4;

/// Cloud tokens are valid for an hour, and cloud CLIs return a cached token until five minutes before it
/// expires.
const CREDENTIAL_CACHE_TTL: Duration = Duration::from_secs(4 * 60);

/// How a request authenticates to Prometheus.
pub enum AuthMethod {
    Token(String),
    TokenFile(PathBuf),
    /// The program and its arguments.
    TokenCommand(Vec<String>),
    Basic {
        user: String,
        password: String,
    },
    /// The credentials that the kubeconfig supplies to the API server.
    Cluster(Box<AuthLayer>),
    Aws {
        region: String,
    },
}

/// The authentication method and extra headers for one server, and the secrets to redact from its errors.
#[derive(Default)]
pub struct Credentials {
    headers: HeaderMap,
    auth_method: Option<AuthMethod>,
    /// The time and result of the last token file read or credential command.
    cached_credential: Mutex<Option<(Instant, String)>>,
    secrets: Mutex<BTreeSet<String>>,
}

fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Credentials {
    /// `headers` override any other headers with the same names.
    pub fn new(headers: HeaderMap, auth_method: Option<AuthMethod>) -> Self {
        let password = if let Some(AuthMethod::Basic { password, .. }) = &auth_method {
            Some(password.clone())
        } else {
            None
        };
        Self {
            headers,
            auth_method,
            cached_credential: Mutex::default(),
            secrets: Mutex::new(password.into_iter().collect()),
        }
    }

    pub async fn authorize_request(
        &self,
        request: &mut http::Request<Vec<u8>>,
    ) -> Result<(), CredentialsError> {
        let authorization = match &self.auth_method {
            Some(AuthMethod::Token(token)) => Some(format!("Bearer {}", token.trim())),
            Some(AuthMethod::TokenFile(path)) => Some(format!(
                "Bearer {}",
                self.get_cached_or_fetch(|| {
                    std::fs::read_to_string(path).map_err(|source| CredentialsError::UnreadableTokenFile {
                        path: path.clone(),
                        source,
                    })
                })?
            )),
            Some(AuthMethod::TokenCommand(command)) => {
                Some(format!("Bearer {}", self.get_cached_or_fetch(|| run_credential_command(command))?))
            }
            Some(AuthMethod::Basic { user, password }) => {
                Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
            }
            Some(AuthMethod::Cluster(layer)) => get_cluster_authorization(layer).await?,
            Some(AuthMethod::Aws { .. }) | None => None,
        };
        if let Some(text) = authorization {
            let value = HeaderValue::try_from(text).ok().filter(|value| value.len() > "Bearer ".len());

            request.headers_mut().insert(AUTHORIZATION, value.ok_or(CredentialsError::InvalidToken)?);
        }
        request.headers_mut().extend(self.headers.clone());
        if let Some(AuthMethod::Aws { region }) = &self.auth_method {
            let keys = sigv4::AwsKeys::from_environment().map_or_else(
                || {
                    self.get_cached_or_fetch(|| run_credential_command(&sigv4::EXPORT_CREDENTIALS_COMMAND))?
                        .parse()
                },
                Ok,
            )?;
            sigv4::sign_request(request, &keys, region, "aps", SystemTime::now())?;
        }
        let secret_header_names = self
            .headers
            .keys()
            .map(http::HeaderName::as_str)
            .chain([AUTHORIZATION.as_str(), "x-amz-security-token"]);
        let header_values = secret_header_names.filter_map(|name| request.headers().get(name)?.to_str().ok());
        // A server may echo part of a header value, such as one cookie, so each part is redacted separately.
        let secret_parts = header_values
            .flat_map(|text| text.split([' ', ';', ',', '=']))
            .filter(|part| !["Bearer", "Basic"].contains(part))
            .map(str::to_owned);
        lock_ignoring_poison(&self.secrets).extend(secret_parts);
        Ok(())
    }

    fn get_cached_or_fetch(
        &self,
        fetch: impl FnOnce() -> Result<String, CredentialsError>,
    ) -> Result<String, CredentialsError> {
        let mut cache = lock_ignoring_poison(&self.cached_credential);
        let entry = match cache.take().filter(|(fetched_at, _)| fetched_at.elapsed() < CREDENTIAL_CACHE_TTL) {
            Some(entry) => entry,
            None => (Instant::now(), fetch()?.trim_start_matches('\u{feff}').trim().to_owned()),
        };
        Ok(cache.insert(entry).1.clone())
    }

    /// Drops the cached credential after a 401. Returns true if a retry could use a different token.
    pub fn invalidate_cache(&self) -> bool {
        lock_ignoring_poison(&self.cached_credential).take();
        matches!(self.auth_method, Some(AuthMethod::TokenFile(_) | AuthMethod::TokenCommand(_)))
    }

    pub fn redact_secrets(&self, text: &str) -> String {
        // Secrets shorter than 4 bytes are skipped, because they would match ordinary words.
        let secrets = lock_ignoring_poison(&self.secrets);
        secrets
            .iter()
            .filter(|secret| secret.len() >= 4)
            .fold(text.to_owned(), |text, secret| text.replace(secret, "(hidden)"))
    }
}

/// Runs `command` and returns its stdout. stderr is inherited, so that the user sees login prompts.
fn run_credential_command(command: &[impl AsRef<str>]) -> Result<String, CredentialsError> {
    let program = command.first().map_or("", AsRef::as_ref);

    let output = Command::new(program)
        .args(command.iter().skip(1).map(AsRef::as_ref))
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output();
    match output
        .map_err(|source| CredentialsError::CommandNotStarted { program: program.to_owned(), source })?
    {
        output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        output => Err(CredentialsError::CommandFailed { program: program.to_owned(), status: output.status }),
    }
}

/// kube refreshes exec plugin tokens inside `layer`, so the header is read from a dummy request sent through
/// that layer.
async fn get_cluster_authorization(layer: &AuthLayer) -> Result<Option<String>, CredentialsError> {
    let header_reader = tower::service_fn(async |request: http::Request<String>| {
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        Ok::<_, tower::BoxError>(http::Response::new(header.map(str::to_owned)))
    });
    let response = layer.layer(header_reader).oneshot(http::Request::new(String::new())).await;
    response.map(http::Response::into_body).map_err(CredentialsError::ClusterToken)
}
