//! An unprocessed object, for the rules that need no other objects.

use super::violation::Violation;
use crate::k8s::error::ParseError;
use crate::k8s::kind::Kind;
use crate::k8s::quantity::Quantity;
use crate::manifests::object::find_pod_path;
use crate::yaml::{Path, Segment, YamlValue, join_path};

/// An object's YAML value, with its pod spec and containers located.
pub struct RawObject<'a> {
    pub data: &'a YamlValue,
    pub kind: Kind,
    /// True if the API group is built into Kubernetes, and false for a custom resource with the same kind.
    pub is_built_in: bool,
    /// The path of the pod's `spec`.
    pub pod_spec_path: Option<Path>,
    /// Each container, then the pod itself.
    pub resource_owners: Vec<ResourceOwner<'a>>,
}

/// A container or pod spec, which may have a `resources` field.
pub struct ResourceOwner<'a> {
    /// The container name, or `None` for the pod.
    pub container: Option<&'a str>,
    pub path: Path,
    pub data: &'a YamlValue,
}

/// One entry of `resources.requests` or `resources.limits`.
pub struct ResourceEntry<'a> {
    pub container: Option<&'a str>,
    owner_path: &'a [Segment],
    pub section: &'static str,
    pub resource: &'a str,
    pub data: &'a YamlValue,
}

pub fn get_api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Returns whether `text` has a variable that a tool such as Flux or envsubst substitutes before applying.
pub fn is_placeholder(text: &str) -> bool {
    text.contains('$') || text.contains("{{")
}

pub fn parse_quantity(data: &YamlValue) -> Result<Quantity, ParseError> {
    // YAML resolves `1_000` and `0x10` to numbers before Kubernetes parses the quantity.
    match data.to_json() {
        serde_json::Value::String(text) => text.parse(),
        serde_json::Value::Number(number) => number.to_string().parse(),
        _ => Err(ParseError::QuantityOfWrongType),
    }
}

impl<'a> RawObject<'a> {
    pub fn new(data: &'a YamlValue) -> Self {
        let pod_spec_path = find_pod_path(data).map(|pod_path| join_path(&pod_path, &["spec"]));
        let mut resource_owners = Vec::new();
        if let Some((spec_path, spec)) =
            pod_spec_path.as_ref().and_then(|spec_path| Some((spec_path, data.get_by_path(spec_path)?)))
        {
            for list_key in ["initContainers", "containers"] {
                resource_owners.extend(spec.get_items(list_key).iter().enumerate().map(|(index, data)| {
                    ResourceOwner {
                        container: Some(data.get_text("name").unwrap_or_default()),
                        path: [&spec_path[..], &[list_key.into(), Segment::Index(index)]].concat(),
                        data,
                    }
                }));
            }
            resource_owners.push(ResourceOwner { container: None, path: spec_path.clone(), data: spec });
        }
        let is_built_in = !get_api_group(data.get_text("apiVersion").unwrap_or_default()).contains('.');
        Self {
            data,
            kind: data.get_text("kind").unwrap_or_default().into(),
            is_built_in,
            pod_spec_path,
            resource_owners,
        }
    }

    pub fn is_built_in_kind(&self, built_in_kind: Kind) -> bool {
        self.is_built_in && self.kind == built_in_kind
    }

    /// Yields the requests and limits of every container and of the pod.
    pub fn iter_resource_entries(&self) -> impl Iterator<Item = ResourceEntry<'_>> {
        self.resource_owners.iter().flat_map(ResourceOwner::iter_resource_entries)
    }
}

impl ResourceOwner<'_> {
    pub fn iter_resource_entries(&self) -> impl Iterator<Item = ResourceEntry<'_>> {
        ["requests", "limits"].into_iter().flat_map(move |section| {
            let entries = self
                .data
                .get("resources")
                .and_then(|resources| resources.get(section))
                .into_iter()
                .flat_map(YamlValue::iter_entries);
            entries.filter(|(_, data)| !data.is_null()).map(move |(resource, data)| ResourceEntry {
                container: self.container,
                owner_path: &self.path,
                section,
                resource,
                data,
            })
        })
    }

    /// Yields each request with the limit of the same resource, if any.
    pub fn iter_request_limit_pairs(
        &self,
    ) -> impl Iterator<Item = (ResourceEntry<'_>, Option<ResourceEntry<'_>>)> {
        self.iter_resource_entries().filter(|value| value.section == "requests").map(|request| {
            let limit = self
                .iter_resource_entries()
                .find(|entry| entry.section == "limits" && entry.resource == request.resource);
            (request, limit)
        })
    }
}

impl ResourceEntry<'_> {
    pub fn as_text(&self) -> &str {
        self.data.as_text().unwrap_or_default()
    }

    pub fn to_thousandths(&self) -> Option<i128> {
        parse_quantity(self.data).ok().map(|quantity| quantity.thousandths)
    }

    pub fn build_violation(&self, message: String) -> Violation {
        Violation::new(join_path(self.owner_path, &["resources", self.section, self.resource]), message)
            .with_container(self.container)
    }
}
