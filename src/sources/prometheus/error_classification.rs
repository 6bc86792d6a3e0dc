//! Maps each backend's error responses to an `ErrorKind` and a hint.

use http::StatusCode;
use miette::Diagnostic;

use crate::sources::http::BufferedResponse;
use crate::sources::http::error::HttpError;

pub const CHECK_URL_HINT: &str =
    "setting --prometheus to the base URL of /api/v1/query, including any path prefix";
const RETRY_LATER_HINT: &str = "again later, with a shorter --window or a lower --concurrency";
const TENANT_HINT: &str = "--tenant ID; Mimir's default tenant is `anonymous`";
const CREDENTIALS_HINT: &str = "credentials for Prometheus: --prometheus-token-file, --token-command, \
    --prometheus-user, --sigv4, or on OpenShift --send-cluster-token";

/// Classifies an error so that the caller can retry, split the request or fall back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request covers too long a time range, or too many samples.
    TooManySamples,
    /// The request matches too many series.
    TooManySeries,
    /// The request timed out or was interrupted. A smaller request may succeed.
    Transient,
    /// The server does not support the request.
    Unsupported,
    /// The user lacks a permission or valid credentials.
    PermissionDenied,
    /// The server requires credentials or a tenant that the request does not have.
    Unauthenticated,
    #[default]
    Other,
}

impl ErrorKind {
    pub fn is_access_error(self) -> bool {
        matches!(self, Self::PermissionDenied | Self::Unauthenticated)
    }
}

/// Substrings of the error messages of Prometheus, Thanos, Mimir, Cortex and VictoriaMetrics. The first match
/// wins.
const ERROR_PATTERNS: [(&str, ErrorKind); 18] = [
    ("series limit", ErrorKind::TooManySeries),
    ("max-series", ErrorKind::TooManySeries),
    ("number of series", ErrorKind::TooManySeries),
    ("matching timeseries", ErrorKind::TooManySeries),
    ("timed out", ErrorKind::Transient),
    ("timeout", ErrorKind::Transient),
    ("was canceled", ErrorKind::Transient),
    ("too many samples", ErrorKind::TooManySamples),
    ("maximum resolution", ErrorKind::TooManySamples),
    ("sample limit", ErrorKind::TooManySamples),
    ("chunks limit", ErrorKind::TooManySamples),
    ("bytes limit", ErrorKind::TooManySamples),
    (" violated", ErrorKind::TooManySamples),
    ("err-mimir-max-", ErrorKind::TooManySamples),
    ("the query hit the", ErrorKind::TooManySamples),
    ("time range exceeds", ErrorKind::TooManySamples),
    ("-search.max", ErrorKind::TooManySamples),
    ("larger than max", ErrorKind::TooManySamples),
];

pub fn classify_message(message: &str) -> Option<ErrorKind> {
    ERROR_PATTERNS.into_iter().find(|(pattern, _)| message.contains(pattern)).map(|(_, kind)| kind)
}

/// True if the query did not run and the server is not known to be down, so the request can be resent
/// unchanged.
pub fn is_retryable(response: &BufferedResponse) -> bool {
    let is_generic_gateway_error = |message: String| {
        classify_message(&message).is_none()
            && !["trying to reach", "no endpoints"].iter().any(|pattern| message.contains(pattern))
    };
    matches!(response.status.as_u16(), 502 | 503)
        && is_generic_gateway_error(response.extract_error_message())
}

/// Returns the error kind and a hint. `is_proxied` is true for a response that came through the API server
/// proxy, and so may originate from the API server.
pub fn classify_response(status: StatusCode, message: &str, is_proxied: bool) -> (ErrorKind, &'static str) {
    match status.as_u16() {
        _ if message.contains("no org id") => (ErrorKind::Unauthenticated, TENANT_HINT),
        403 if is_proxied && message.contains("/proxy") => (
            ErrorKind::PermissionDenied,
            "a role in the Prometheus namespace that can `create` services/proxy and pods/proxy, \
             or `get` pods/portforward; or --prometheus URL",
        ),
        401 | 403 => (ErrorKind::Unauthenticated, CREDENTIALS_HINT),
        429 => (ErrorKind::Other, "a lower --concurrency, or --rate-limit"),
        _ if let Some(kind) = classify_message(message) => (kind, RETRY_LATER_HINT),
        413 => (ErrorKind::TooManySamples, RETRY_LATER_HINT),
        300..400 | 404 | 405 | 415 | 501 => (ErrorKind::Unsupported, CHECK_URL_HINT),
        400 => (ErrorKind::Unsupported, "checking --match, or a shorter --window"),
        499 | 502..=504 => (ErrorKind::Transient, RETRY_LATER_HINT),
        _ => (ErrorKind::Other, RETRY_LATER_HINT),
    }
}

pub fn get_http_error_hint(error: &HttpError) -> String {
    if let Some(hint) = error.help() {
        return hint.to_string();
    }
    // A transport error has no hint of its own, because the hint depends on the server.
    let hint = match error.to_string() {
        cause if cause.contains("CertificateRequired") => "--prometheus-cert and --prometheus-key",
        cause if cause.contains("certificate") => {
            "--prometheus-ca with the CA of the server certificate, and a host name in that certificate"
        }
        _ => "checking that Prometheus is running and reachable, or another --prometheus URL",
    };
    hint.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classify_response_recognizes_backend_limit_errors() {
        for (status, message, kind) in [
            (
                422,
                "query processing would load too many samples into memory in query execution",
                ErrorKind::TooManySamples,
            ),
            (400, "exceeded maximum resolution of 11,000 points per timeseries", ErrorKind::TooManySamples),
            (503, "query timed out in expression evaluation", ErrorKind::Transient),
            (422, "exceeded series limit: limit 100 violated (got 101)", ErrorKind::TooManySeries),
            (422, "(err-mimir-max-chunks-per-query)", ErrorKind::TooManySamples),
            (422, "(err-mimir-max-series-per-query)", ErrorKind::TooManySeries),
            (400, "the query time range exceeds the limit", ErrorKind::TooManySamples),
            (
                422,
                "the number of matching timeseries exceeds 300000; increase -search.maxUniqueTimeseries",
                ErrorKind::TooManySeries,
            ),
            (
                422,
                "cannot select more than -search.maxSamplesPerQuery=1000000000 samples",
                ErrorKind::TooManySamples,
            ),
            (400, "parse error: unexpected identifier", ErrorKind::Unsupported),
            (422, "many-to-many matching not allowed", ErrorKind::Other),
        ] {
            assert_eq!(
                classify_response(StatusCode::from_u16(status).unwrap(), message, false).0,
                kind,
                "{message}"
            );
        }
    }
}
