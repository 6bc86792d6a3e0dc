//! The entries of `memory-settings`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::error::KeyError;
use super::raw_value::RawValue;
use crate::k8s::resource::{Amount, Resource};
use crate::k8s::runtime::MemorySetting;

/// A flag, variable or config file key that sets a memory size.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("required" = ["name"], "additionalProperties" = false))]
#[serde(default)]
pub struct RawMemorySetting {
    /// The flag, variable or key
    #[schemars(extend("type" = "string", "examples" = ["--cache-size"]))]
    name: RawValue,
    /// The unit of a value that has no suffix; bytes by default
    #[schemars(extend("type" = ["number", "string"], "examples" = ["1Mi"]))]
    unit: RawValue,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown_keys: BTreeMap<String, IgnoredAny>,
}

impl RawMemorySetting {
    pub fn parse_setting(&self) -> Result<MemorySetting, KeyError> {
        let name = self
            .name
            .parse_scalar::<String>("name")?
            .filter(|name| !name.trim_matches(['-', ' ']).is_empty())
            .ok_or(KeyError::MissingName)?;
        let unit = match self.unit.parse_scalar::<String>("unit")? {
            Some(text) => Resource::Memory
                .parse(&text)
                .map_err(|source| KeyError::from_invalid_value("unit", source))?,
            None => Amount(1),
        };
        match self.unknown_keys.keys().next() {
            Some(key) => Err(KeyError::UnknownMemorySettingKey(key.clone())),
            None if unit == Amount::ZERO => Err(KeyError::ZeroUnit { name }),
            None => Ok(MemorySetting { name, unit }),
        }
    }
}
