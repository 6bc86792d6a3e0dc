//! The structure of the config file, before its values are parsed.

use std::fs::File;

use schemars::JsonSchema;
use serde::Deserialize;

use super::error::ContentError;
use super::memory_setting::RawMemorySetting;
use super::raw_value::{RawPolicy, RawValue};
use super::repository_keys::{RawOperatorRule, RawRelease};
use super::rule::RawRule;
use crate::lint::selection::Selection;
use crate::sizing::policy::Thresholds;
use crate::sizing::report_view::Prices;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// The keys of the config file.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(title = ".rightsize.yaml", extend("type" = ["object", "null"], "additionalProperties" = false))]
#[serde(default, rename_all = "kebab-case")]
pub struct RawConfig {
    /// A URL, or NAMESPACE/SERVICE:PORT. Only in a file named by --config
    #[schemars(extend("type" = "string", "examples" = ["monitoring/prometheus:9090"]))]
    pub prometheus: RawValue,
    /// Label matchers for every query
    #[serde(rename = "match")]
    #[schemars(extend("type" = ["string", "array"], "items" = {"type": "string"}))]
    #[schemars(extend("examples" = ["cluster=\"prod\""]))]
    pub matchers: RawValue,
    /// The duration of the history to read
    #[schemars(extend("type" = ["number", "string"], "default" = "14d"))]
    pub window: RawValue,
    /// The duration of one step
    #[schemars(extend("type" = ["number", "string"], "default" = "5m"))]
    pub step: RawValue,
    /// Bare pods or Jobs that share this label's value are one workload
    #[schemars(extend("type" = "string", "examples" = ["task"]))]
    pub pool_by: RawValue,
    /// The price of a core for an hour
    #[schemars(extend("type" = ["number", "string"], "default" = Prices::default().hourly.cpu))]
    pub cpu_price: RawValue,
    /// The price of a GiB for an hour
    #[schemars(extend("type" = ["number", "string"], "default" = Prices::default().hourly.memory))]
    pub memory_price: RawValue,
    /// The currency of the prices
    #[schemars(extend("type" = "string", "default" = Prices::default().currency))]
    pub currency: RawValue,
    /// Additional flags, variables or config file keys that set a memory size
    pub memory_settings: Option<Vec<RawMemorySetting>>,
    /// The policy of selected containers; a later rule overrides an earlier one
    pub rules: Option<Vec<RawRule>>,
    /// Helm releases for `patch` and `lint`
    pub releases: Option<Vec<RawRelease>>,
    /// Where the objects of further operators hold resources
    pub operators: Option<Vec<RawOperatorRule>>,
    /// The thresholds of the guards
    pub thresholds: Option<Thresholds>,
    /// The rule selection, severities and ignored findings of `lint`
    pub lint: Option<Selection>,
    #[serde(flatten)]
    pub policy: RawPolicy,
}

impl RawConfig {
    pub fn from_file(file: File) -> Result<Self, ContentError> {
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_CONFIG_BYTES) {
            return Err(ContentError::TooLarge);
        }
        // Strict booleans allow a namespace named `no`. An error snippet could expose a password in a URL.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let raw_config: Option<Self> = serde_saphyr::from_reader_with_options(file, options)
            .map_err(|error| ContentError::Yaml(Box::new(error)))?;
        Ok(raw_config.unwrap_or_default())
    }
}
