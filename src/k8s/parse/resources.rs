//! The quantity maps of an object, such as `resources.requests`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::k8s::error::ParseError;
use crate::k8s::resource::{Amounts, PerResource, RequestAndLimit, Resources};

/// The `resources` of a container or pod.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ResourceRequirements {
    pub requests: ResourceList,
    pub limits: ResourceList,
    pub claims: Vec<serde::de::IgnoredAny>,
}

/// Quantities by resource name. Custom resources are not normalized, so a value can also be a JSON number.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ResourceList(pub BTreeMap<String, Value>);

impl ResourceList {
    pub fn parse_amounts(&self) -> Result<Amounts, ParseError> {
        self.parse_amounts_with_prefix("")
    }

    /// Parses the keys that start with `prefix`, such as `requests.` or `limits.` in a ResourceQuota.
    pub fn parse_amounts_with_prefix(&self, prefix: &str) -> Result<Amounts, ParseError> {
        PerResource::try_from_fn(|resource| {
            self.get_quantity_text(&[prefix, resource.as_key()].concat())
                .map(|text| resource.parse(&text))
                .transpose()
        })
    }

    pub fn get_quantity_text(&self, key: &str) -> Option<Cow<'_, str>> {
        let value = self.0.get(key).filter(|value| !value.is_null())?;
        Some(value.as_str().map_or_else(|| value.to_string().into(), Cow::from))
    }
}

pub fn combine_requests_and_limits(requests: Amounts, limits: Amounts) -> Resources {
    PerResource::from_fn(|resource| RequestAndLimit { request: requests[resource], limit: limits[resource] })
}

impl ResourceRequirements {
    pub(super) fn list_nonempty_sections(&self) -> Vec<String> {
        let entry_counts = [
            ("requests", self.requests.0.len()),
            ("limits", self.limits.0.len()),
            ("claims", self.claims.len()),
        ];
        entry_counts.into_iter().filter(|(_, count)| *count > 0).map(|(name, _)| name.to_owned()).collect()
    }

    pub fn parse_resources(&self) -> Result<Resources, ParseError> {
        Ok(combine_requests_and_limits(self.requests.parse_amounts()?, self.limits.parse_amounts()?))
    }
}
