//! The unparsed values of config keys.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::error::Error;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::error::KeyError;
use super::policy_keys::{POLICY_KEYS, PolicyLayer};

/// The value of one key, or `None` if the key is absent. An explicit null is a value, and is invalid.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(from = "Value")]
pub struct RawValue(Option<Value>);

impl From<Value> for RawValue {
    fn from(value: Value) -> Self {
        Self(Some(value))
    }
}

impl RawValue {
    /// Parses a scalar with the parser of the corresponding flag. `key` is for error messages.
    pub fn parse_scalar<T>(&self, key: &'static str) -> Result<Option<T>, KeyError>
    where
        T: FromStr<Err: Into<Box<dyn Error + Send + Sync>>>,
    {
        self.0.as_ref().map(|value| parse_value(key, value)).transpose()
    }

    /// Parses a scalar or a non-empty list of scalars. `key` is for error messages.
    pub fn parse_list<T>(&self, key: &'static str) -> Result<Vec<T>, KeyError>
    where
        T: FromStr<Err: Into<Box<dyn Error + Send + Sync>>>,
    {
        let items = match &self.0 {
            Some(Value::Array(items)) if !items.is_empty() => items,
            value => value.as_slice(),
        };
        items.iter().map(|item| parse_value(key, item)).collect()
    }
}

fn parse_value<T>(key: &'static str, value: &Value) -> Result<T, KeyError>
where
    T: FromStr<Err: Into<Box<dyn Error + Send + Sync>>>,
{
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return Err(KeyError::NotScalar { key }),
    };
    text.parse().map_err(|source| KeyError::from_invalid_value(key, source))
}

/// The remaining keys of a mapping, which must all be policy keys.
#[derive(Default, Deserialize)]
pub struct RawPolicy(BTreeMap<String, Value>);

impl RawPolicy {
    pub fn parse_layer(&self) -> Result<PolicyLayer, KeyError> {
        let mut layer = PolicyLayer::default();
        for (key, value) in &self.0 {
            // Pass a non-scalar value through, so that an unknown key is reported before an invalid value.
            layer.add_setting(key, &value.as_str().map_or_else(|| value.to_string(), str::to_owned))?;
        }
        Ok(layer)
    }
}

/// Refers to the definitions that `schema::build_schema` adds.
impl JsonSchema for RawPolicy {
    fn schema_name() -> Cow<'static, str> {
        "Policy".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let build_reference =
            |name: &str| (name.to_owned(), json!({"$ref": format!("#/definitions/{name}")}));
        let properties: Map<_, _> = POLICY_KEYS.iter().map(|key| build_reference(key.name)).collect();
        json_schema!({"type": "object", "properties": properties})
    }
}
