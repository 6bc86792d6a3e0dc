//! The envelope of an object, which is deserialized alike from an API response and from a manifest.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::objects::Metadata;
use crate::k8s::workload::ObjectId;
use crate::yaml::YamlValue;

/// An object's `metadata`, `spec` and `status`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ApiObject<Spec: Default, Status: Default = IgnoredAny> {
    pub(super) metadata: Metadata,
    pub(super) spec: Spec,
    pub(super) status: Status,
}

impl<Spec: DeserializeOwned + Default, Status: Default> ApiObject<Spec, Status> {
    /// Deserializes the `spec` of `manifest`, for the object `id`. The status is empty, as it is when an
    /// object is created. Returns `None` if a field has the wrong type.
    pub fn from_manifest(manifest: &YamlValue, id: &ObjectId) -> Option<Self> {
        let spec = manifest.get("spec").map_or(Ok(None), Option::deserialize).ok()?.unwrap_or_default();
        let owner_references = manifest.get("metadata.ownerReferences").map(Vec::deserialize);
        let metadata = Metadata {
            name: id.name.clone(),
            namespace: id.namespace.clone(),
            owner_references: owner_references.and_then(Result::ok).unwrap_or_default(),
            ..Metadata::default()
        };
        Some(Self { metadata, spec, status: Status::default() })
    }
}
