//! The result of `generate`, and the functions that build its objects.

use super::note::{GenerateNote, NamespaceNote};
use crate::k8s::resource::{Amounts, Resource};
use crate::yaml::YamlValue;

/// Generated Kubernetes objects, with notes for the user.
#[derive(Default)]
pub struct GeneratedManifests {
    pub objects: Vec<YamlValue>,
    /// Explanations of what was skipped or added.
    pub notes: Vec<GenerateNote>,
}

impl GeneratedManifests {
    pub(super) fn add_namespace_note(&mut self, namespace: &str, note: NamespaceNote) {
        self.notes.push(GenerateNote::Namespace { namespace: namespace.to_owned(), note });
    }
}

pub fn build_manifest(
    api_version: &str,
    kind: &str,
    namespace: &str,
    name: &str,
    spec: YamlValue,
) -> YamlValue {
    let metadata = YamlValue::from_entries([
        ("name", YamlValue::from_string(name)),
        ("namespace", YamlValue::from_string(namespace)),
    ]);
    YamlValue::from_entries([
        ("apiVersion", YamlValue::from_string(api_version)),
        ("kind", YamlValue::from_string(kind)),
        ("metadata", metadata),
        ("spec", spec),
    ])
}

pub fn build_quantity_map(amounts: Amounts) -> YamlValue {
    YamlValue::from_entries(Resource::ALL.into_iter().filter_map(|resource| {
        Some((resource.as_key(), YamlValue::from_string(resource.format_amount(amounts[resource]?))))
    }))
}
