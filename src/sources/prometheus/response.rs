//! The JSON envelope of API responses, and low-allocation parsing of sample values.

use serde::{Deserialize, Deserializer, de};

use super::scope::LabelSchema;
use crate::k8s::Labels;
use crate::k8s::time::Window;
use crate::sizing::usage::container_metrics::ContainerName;
use crate::sizing::usage::series::{Sample, Series};

/// The top-level JSON object of every API response.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope<T> {
    status: String,
    pub data: Option<T>,
    error: Option<String>,
    warnings: Option<Vec<String>>,
    /// Set by VictoriaMetrics if a storage node did not respond.
    #[serde(default)]
    is_partial: bool,
}

impl<T> Envelope<T> {
    /// Returns a message if the data may be partial. Missing samples would be misread as low usage.
    pub fn find_warning(&self) -> Option<String> {
        match self.warnings.iter().flatten().find(|warning| !warning.starts_with("PromQL info")) {
            Some(warning) => Some(format!("the response may be partial: {warning}")),
            None => self.is_partial.then(|| "the response is partial".to_owned()),
        }
    }

    /// Returns the error message if `status` is not `success`.
    pub fn find_error(&self) -> Option<String> {
        (self.status != "success").then(|| self.error.as_ref().unwrap_or(&self.status).clone())
    }
}

/// The `data` of a response whose result type is `matrix`.
#[derive(Deserialize)]
pub struct Matrix {
    pub result: Option<Vec<RangeSeries>>,
}

/// One series of a matrix result: its labels and samples.
#[derive(Deserialize)]
pub struct RangeSeries {
    pub metric: Labels,
    #[serde(default)]
    values: Vec<(f64, SampleValue)>,
}

/// A float encoded as a JSON string, parsed without allocation.
struct SampleValue(f64);

impl<'de> Deserialize<'de> for SampleValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer)?.parse().map(Self).map_err(de::Error::custom)
    }
}

impl RangeSeries {
    pub fn get_container_name(&self, schema: &LabelSchema) -> Option<ContainerName> {
        schema.extract_container_name(|label| self.metric.get(label))
    }

    pub fn iter_samples(&self) -> impl Iterator<Item = Sample> {
        self.values
            .iter()
            .map(|&(time, SampleValue(value))| (time, value))
            .filter(|(_, value)| value.is_finite())
    }

    /// Converts to one value per step of `window`. A range query's timestamps are the ends of the steps.
    pub fn to_step_series(&self, window: Window) -> Series {
        Series::from_gauge_peaks(self.iter_samples(), window)
    }
}
