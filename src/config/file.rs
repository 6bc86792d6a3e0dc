//! Loads and validates the config file.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::discovery::{check_nested_config, find_config_file};
use super::error::{ConfigError, ContentError};
use super::policy_keys::PolicyLayer;
use super::raw_config::RawConfig;
use super::rule::PolicyRule;
use crate::error::Result;
use crate::filesystem::atomic::get_parent_directory;
use crate::k8s::operator::OperatorRule;
use crate::k8s::resource::PerResource;
use crate::k8s::runtime::MemorySetting;
use crate::k8s::time::Period;
use crate::lint::selection::Selection;
use crate::manifests::inputs::HelmEntry;
use crate::manifests::repository::{to_absolute, to_displayed_path};
use crate::sizing::policy::Thresholds;
use crate::sizing::report_view::{Price, Prices};
use crate::sources::prometheus::address::Address;
use crate::sources::prometheus::promql::Matchers;

/// The parsed and validated config file.
#[derive(Default)]
pub struct Config {
    pub prometheus: Option<Address>,
    pub matchers: Matchers,
    pub window: Option<Period>,
    pub step: Option<Period>,
    pub pool_by: Option<String>,
    prices: PerResource<Option<Price>>,
    currency: Option<String>,
    pub thresholds: Thresholds,
    pub memory_settings: Vec<MemorySetting>,
    pub(super) policy: PolicyLayer,
    pub(super) rules: Vec<PolicyRule>,
    pub lint: Selection,
    pub releases: Vec<HelmEntry>,
    /// The file's rules, and then the built-in ones.
    pub operator_rules: Vec<OperatorRule>,
    /// The directory that contains the config file.
    root_directory: PathBuf,
    /// The path of the config file, or `None` if there is no file.
    path: Option<PathBuf>,
    /// True if the path came from `--config`, and false if it was discovered.
    is_explicit: bool,
}

impl Config {
    /// Reads `explicit_path`, or else the nearest config file at or above `inputs`.
    pub fn load(explicit_path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        let path = explicit_path
            .map_or_else(|| find_config_file(inputs), |explicit_path| Ok(Some(explicit_path.to_owned())))?;
        let Some(path) = path else {
            return Ok(Self {
                operator_rules: OperatorRule::list_built_in_rules().collect(),
                ..Self::default()
            });
        };
        let file =
            File::open(&path).map_err(|source| ConfigError::Unreadable { path: path.clone(), source })?;
        let config = RawConfig::from_file(file)
            .and_then(|raw| Self::from_raw_config(raw, &to_displayed_path(get_parent_directory(&path))))
            .map_err(|source| ConfigError::Invalid { path: path.clone(), source })?;
        // A config file in an untrusted checkout must not control where requests are sent.
        if explicit_path.is_none() && config.prometheus.is_some() {
            return Err(ConfigError::UntrustedPrometheusAddress { path }.into());
        }
        Ok(Self {
            root_directory: to_absolute(get_parent_directory(&path)),
            is_explicit: explicit_path.is_some(),
            path: Some(path),
            ..config
        })
    }

    /// Fails if one of `files` has a nearer config file, whose policy would be ignored.
    pub fn check_no_nested_config<'a>(&self, files: impl Iterator<Item = &'a Path>) -> Result<()> {
        if self.is_explicit { Ok(()) } else { check_nested_config(files, self.path.as_deref()) }
    }

    pub fn to_root_relative_path(&self, file: &str) -> PathBuf {
        let file = to_absolute(Path::new(file));
        file.strip_prefix(&self.root_directory).map_or_else(|_| file.clone(), Path::to_owned)
    }

    /// Returns the prices and the currency from the flags, else from the config file, else the defaults.
    pub fn resolve_prices(
        &self,
        flag_prices: PerResource<Option<Price>>,
        flag_currency: Option<&str>,
    ) -> Prices {
        let defaults = Prices::default();
        let resolve_price = |resource| {
            flag_prices[resource]
                .or(self.prices[resource])
                .map_or(defaults.hourly[resource], |Price(price)| price)
        };
        Prices {
            hourly: PerResource::from_fn(resolve_price),
            currency: flag_currency.or(self.currency.as_deref()).unwrap_or(&defaults.currency).to_owned(),
        }
    }

    fn from_raw_config(raw: RawConfig, root_directory: &Path) -> Result<Self, ContentError> {
        let thresholds = raw.thresholds.unwrap_or_default();
        thresholds.validate_ranges()?;
        let memory_settings = raw
            .memory_settings
            .iter()
            .flatten()
            .map(|setting| setting.parse_setting().map_err(ContentError::MemorySetting));
        let rules =
            raw.rules.iter().flatten().zip(1..).map(|(rule, number)| {
                rule.parse_rule().map_err(|source| ContentError::Rule { number, source })
            });
        Ok(Self {
            prometheus: raw.prometheus.parse_scalar("prometheus")?,
            matchers: raw.matchers.parse_list("match")?.into_iter().collect(),
            window: raw.window.parse_scalar("window")?,
            step: raw.step.parse_scalar("step")?,
            pool_by: raw.pool_by.parse_scalar("pool-by")?,
            prices: PerResource {
                cpu: raw.cpu_price.parse_scalar("cpu-price")?,
                memory: raw.memory_price.parse_scalar("memory-price")?,
            },
            currency: raw.currency.parse_scalar("currency")?,
            thresholds,
            memory_settings: memory_settings.collect::<Result<_, _>>()?,
            policy: raw.policy.parse_layer()?,
            rules: rules.collect::<Result<_, _>>()?,
            releases: raw.releases.iter().flatten().map(|release| release.to_entry(root_directory)).collect(),
            operator_rules: raw
                .operators
                .into_iter()
                .flatten()
                .map(Into::into)
                .chain(OperatorRule::list_built_in_rules())
                .collect(),
            lint: raw.lint.unwrap_or_default(),
            ..Self::default()
        })
    }
}
