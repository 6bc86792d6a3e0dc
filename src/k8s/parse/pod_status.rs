//! Parses container status from a live pod: restarts, OOM kills, in-place resizes and evictions.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex_lite::Regex;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::resources::ResourceRequirements;
use crate::k8s::resource::Resource;
use crate::k8s::time::Instant;
use crate::k8s::workload::Eviction;

/// The `status` of a pod.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub(super) phase: String,
    reason: String,
    message: String,
    pub start_time: Option<Timestamp>,
    pub(super) container_statuses: Vec<ContainerStatus>,
    pub(super) init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ContainerStatus {
    pub(super) name: String,
    pub(super) state: ContainerState,
    pub(super) last_state: ContainerState,
    pub(super) restart_count: u32,
    /// The applied values, which lag behind the spec during a resize.
    pub(super) resources: ResourceRequirements,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct ContainerState {
    pub(super) waiting: Option<StateDetails>,
    pub(super) terminated: Option<StateDetails>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StateDetails {
    pub(super) reason: String,
    pub(super) finished_at: Option<Timestamp>,
}

/// An in-place change of a container's memory limit.
#[derive(Clone, Debug)]
pub struct MemoryResize {
    pub(super) container: String,
    pub(super) resized_at: Instant,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ManagedFieldsEntry {
    subresource: Option<String>,
    time: Option<Timestamp>,
    /// Unparsed, since it is most of a pod's bytes and few entries are for a resize.
    fields_v1: Option<Box<RawValue>>,
}

/// `managedFields` is the only record of when a pod was resized, whichever client did it.
pub fn deserialize_memory_resizes<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<MemoryResize>, D::Error> {
    let mut resizes = Vec::new();
    for entry in Option::<Vec<ManagedFieldsEntry>>::deserialize(deserializer)?.unwrap_or_default() {
        let (Some("resize"), Some(time), Some(fields)) =
            (entry.subresource.as_deref(), entry.time, entry.fields_v1)
        else {
            continue;
        };
        let fields: Value = serde_json::from_str(fields.get()).unwrap_or_default();
        let lists = ["f:containers", "f:initContainers"].map(|list| fields["f:spec"][list].as_object());
        for (key, container) in lists.into_iter().flatten().flatten() {
            let name = key.strip_prefix(r#"k:{"name":""#).and_then(|rest| rest.strip_suffix(r#""}"#));
            if let Some(name) = name
                && container["f:resources"]["f:limits"].get("f:memory").is_some()
            {
                resizes.push(MemoryResize { container: name.to_owned(), resized_at: time.as_second() });
            }
        }
    }
    Ok(resizes)
}

impl PodStatus {
    /// Parses the message that the kubelet's eviction manager writes.
    pub(super) fn parse_eviction(&self) -> Option<Eviction> {
        static USAGE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"Container (\S+) was using (\w+)").expect("the pattern is valid"));
        if self.reason != "Evicted" {
            return None;
        }
        if !self.message.contains("low on resource: memory") {
            return Some(Eviction::default());
        }
        let memory_usage = USAGE.captures_iter(&self.message).filter_map(|captures| {
            Some((captures[1].to_owned(), Resource::Memory.parse(&captures[2]).ok()?))
        });
        Some(Eviction { is_for_memory: true, memory_usage: memory_usage.collect() })
    }
}
