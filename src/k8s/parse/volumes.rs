//! Pod volumes that affect memory sizing: ConfigMaps, Secrets and memory-backed `emptyDir`s.

use serde::Deserialize;
use serde_json::Value;

/// An item of a pod's `volumes`, or of a projected volume's `sources`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    config_map: Option<ConfigMapSource>,
    secret: Option<serde::de::IgnoredAny>,
    projected: Option<Projection>,
    pub empty_dir: Option<EmptyDir>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ConfigMapSource {
    name: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Projection {
    sources: Vec<Volume>,
}

/// The `emptyDir` source of a volume.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EmptyDir {
    pub medium: String,
    pub size_limit: Value,
}

/// An item of a container's `volumeMounts`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeMount {
    pub name: String,
    pub mount_path: String,
    pub read_only: bool,
}

impl Volume {
    fn get_sources(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.projected.iter().flat_map(|projection| &projection.sources))
    }

    pub fn get_config_map_names(&self) -> impl Iterator<Item = &str> {
        self.get_sources().filter_map(|source| Some(source.config_map.as_ref()?.name.as_str()))
    }

    pub fn has_secret(&self) -> bool {
        self.get_sources().any(|source| source.secret.is_some())
    }
}
