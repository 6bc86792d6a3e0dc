//! Generates the JSON Schema of the config file, `docs/config.schema.json`.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::policy_keys::{POLICY_KEYS, PolicyKey, ValueType};
use super::raw_config::RawConfig;

/// Returns the schema, from the config's types and `POLICY_KEYS`.
pub fn build_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<RawConfig>().to_value();
    schema["definitions"] = POLICY_KEYS.iter().map(|key| (key.name, build_key_schema(key))).collect();
    schema
}

fn build_key_schema(key: &PolicyKey) -> Value {
    let mut schema = match key.value_type {
        ValueType::Choice(choices) => json!({"enum": choices}),
        ValueType::Boolean => json!({"type": "boolean"}),
        ValueType::Percentile | ValueType::Percent | ValueType::Quantity => {
            json!({"type": ["number", "string"]})
        }
        ValueType::Duration => json!({"type": ["number", "string"], "examples": ["36h"]}),
        ValueType::MemoryLimitRule => {
            json!({"type": "string", "pattern": "^(auto|keep|peak|(peak|request):.+)$"})
        }
    };
    let unit = if matches!(key.value_type, ValueType::Percent) { " (percent)" } else { "" };
    schema["description"] = format!("{}{unit}", key.help).into();
    if let Some(default) = key.default {
        // A number or a boolean parses as JSON. Any other default is a string.
        schema["default"] = serde_json::from_str(default).unwrap_or_else(|_| default.into());
    }
    schema
}
