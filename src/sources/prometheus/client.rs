//! Client for the Prometheus HTTP API. Queries use POST, because lists of names exceed URL length limits.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use prometheus_http_query::response::{Data, InstantVector, PromqlResult};
use serde::de::DeserializeOwned;

use super::error::{FailureCause, PrometheusError, Result};
use super::error_classification::{self, ErrorKind};
use super::promql::Selector;
use super::response::{Envelope, Matrix, RangeSeries};
use super::scope::LabelSchema;
use crate::k8s::Labels;
use crate::k8s::time::{Instant, Window};
use crate::sizing::usage::container_metrics::ContainerName;
use crate::sources::http::{BufferedResponse, HttpClient, Request, Transport, encode_form};

const FORM_CONTENT_TYPE: &str = "application/x-www-form-urlencoded";

/// Delay before each retry of a transient gateway error (502 or 503).
const RETRY_DELAYS_MILLIS: [u64; 3] = [50, 200, 800];

/// A client for one server that implements the Prometheus HTTP API.
#[derive(Clone)]
pub struct Prometheus {
    pub(super) http: HttpClient,
    base_url: String,
    /// The server's name in messages. Contains no credentials.
    pub display_name: String,
    /// If set, a partial-data warning is recorded here instead of being returned as an error.
    warning: Option<Arc<OnceLock<String>>>,
}

impl Prometheus {
    pub fn new(http: HttpClient, base_url: String, display_name: String) -> Self {
        Self { http, base_url, display_name, warning: None }
    }

    /// Returns a client that accepts partial responses. [`Self::get_warning`] returns the first warning.
    #[must_use]
    pub(super) fn accept_partial_responses(&self) -> Self {
        Self { warning: Some(Arc::default()), ..self.clone() }
    }

    pub(super) fn get_warning(&self) -> Option<String> {
        self.warning.as_ref()?.get().cloned()
    }

    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            http: HttpClient { timeout: timeout.min(self.http.timeout), ..self.http.clone() },
            ..self.clone()
        }
    }

    pub(super) fn build_api_url(&self, path: &str) -> String {
        format!("{}/api/v1/{path}", self.base_url)
    }

    pub(super) async fn query_instant(&self, query: &str, at: Instant) -> Result<Vec<InstantVector>> {
        let result: Option<PromqlResult> =
            self.post_form("query", &[("query", query), ("time", &at.to_string())]).await?;
        match result.map(|result| result.into_inner().0) {
            Some(Data::Vector(vectors)) => Ok(vectors),
            _ => Err(self.build_error(FailureCause::UnexpectedResultType)),
        }
    }

    pub(super) async fn query_by_container(
        &self,
        query: &str,
        schema: &LabelSchema,
        at: Instant,
    ) -> Result<Vec<(ContainerName, f64)>> {
        let vectors = self.query_instant(query, at).await?;
        let container_values = vectors.iter().filter_map(|vector| {
            Some((
                schema.extract_container_name(|label| vector.metric().get(label))?,
                vector.sample().value(),
            ))
        });
        Ok(container_values.filter(|(_, value)| value.is_finite()).collect())
    }

    /// Evaluates `query` at the end of each step of `window`.
    pub(super) async fn query_range(&self, query: &str, window: Window) -> Result<Vec<RangeSeries>> {
        let [start, end, step] =
            [window.start + window.step, window.end, window.step].map(|number| number.to_string());
        self.query_matrix(
            "query_range",
            &[("query", query), ("start", &start), ("end", &end), ("step", &step)],
        )
        .await
    }

    /// Returns the raw samples of `selector` between `start` and `end`.
    pub(super) async fn query_raw_samples(
        &self,
        selector: &Selector,
        start: Instant,
        end: Instant,
    ) -> Result<Vec<RangeSeries>> {
        self.query_matrix(
            "query",
            &[("query", &format!("{selector}[{}s]", end - start)), ("time", &end.to_string())],
        )
        .await
    }

    /// Lists series from the index, at a tenth of the cost of a query. Falls back to instant queries if the
    /// series API is unsupported: Azure's rejects regular expressions.
    pub(super) async fn list_series(&self, selectors: &[Selector], window: Window) -> Result<Vec<Labels>> {
        match self.query_index("series", selectors, window).await {
            Err(error) if error.get_kind() == ErrorKind::Unsupported => {
                let mut series = Vec::new();
                for selector in selectors {
                    let vectors = self
                        .query_instant(
                            &format!("last_over_time({selector}[{}s])", window.get_duration().0),
                            window.end,
                        )
                        .await?;
                    let name = ("__name__".to_owned(), selector.metric.clone());
                    series.extend(
                        vectors.iter().map(|vector| {
                            vector.metric().clone().into_iter().chain([name.clone()]).collect()
                        }),
                    );
                }
                Ok(series)
            }
            result => result,
        }
    }

    pub(super) async fn list_label_names(&self, selector: Selector, window: Window) -> Result<Vec<String>> {
        self.query_index("labels", &[selector], window).await
    }

    async fn query_index<T: DeserializeOwned>(
        &self,
        path: &str,
        selectors: &[Selector],
        window: Window,
    ) -> Result<Vec<T>> {
        let (selector_strings, start, end) = (
            Vec::from_iter(selectors.iter().map(Selector::to_string)),
            window.start.to_string(),
            window.end.to_string(),
        );
        let form: Vec<_> = selector_strings
            .iter()
            .map(|text| ("match[]", text.as_str()))
            .chain([("start", &*start), ("end", &*end)])
            .collect();
        Ok(self.post_form(path, &form).await?.unwrap_or_default())
    }

    async fn query_matrix(&self, path: &str, form: &[(&str, &str)]) -> Result<Vec<RangeSeries>> {
        let matrix: Option<Matrix> = self.post_form(path, form).await?;
        matrix
            .map(|matrix| matrix.result.unwrap_or_default())
            .ok_or_else(|| self.build_error(FailureCause::MissingData))
    }

    async fn post_form<T: DeserializeOwned>(&self, path: &str, form: &[(&str, &str)]) -> Result<Option<T>> {
        let request = Request {
            description: form[0].1,
            ..Request::post(self.build_api_url(path), FORM_CONTENT_TYPE, encode_form(form).into_bytes())
        };
        let mut retry_delays = RETRY_DELAYS_MILLIS.into_iter();
        let response = loop {
            let response = self
                .http
                .send_request(&request)
                .await
                .map_err(|source| self.build_error(FailureCause::Http { source }))?;
            match retry_delays.next() {
                Some(millis) if error_classification::is_retryable(&response) => {
                    tokio::time::sleep(Duration::from_millis(millis)).await
                }
                _ => break response,
            }
        };
        if !response.status.is_success() {
            return Err(self.convert_error_response(&response));
        }
        let envelope: Envelope<T> = serde_json::from_slice(&response.body).map_err(|error| {
            self.build_error(if error.is_eof() {
                FailureCause::CorruptResponse
            } else {
                FailureCause::InvalidJson(error)
            })
        })?;
        let fatal_warning = match (envelope.find_warning(), &self.warning) {
            // A size limit warning stays an error, so that the task is split into smaller requests.
            (Some(warning), Some(recorded_warning))
                if error_classification::classify_message(&warning)
                    .is_none_or(|kind| kind == ErrorKind::Transient) =>
            {
                recorded_warning.get_or_init(|| self.http.credentials.redact_secrets(&warning));
                None
            }
            (warning, _) => warning,
        };
        match envelope.find_error().or(fatal_warning) {
            Some(message) => Err(self.build_error(FailureCause::QueryFailed {
                kind: error_classification::classify_message(&message).unwrap_or_default(),
                message: self.http.credentials.redact_secrets(&message),
            })),
            None => Ok(envelope.data),
        }
    }

    pub(super) fn convert_error_response(&self, response: &BufferedResponse) -> PrometheusError {
        self.build_error(FailureCause::ErrorStatus {
            status: response.status,
            message: response.extract_error_message(),
            is_proxied: matches!(self.http.transport, Transport::Cluster(_)),
        })
    }

    pub fn build_error(&self, cause: FailureCause) -> PrometheusError {
        PrometheusError::new(&self.display_name, cause)
    }
}
