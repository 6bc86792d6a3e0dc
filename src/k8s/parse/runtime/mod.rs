//! Derives a container's memory configuration from its command, environment variables and ConfigMaps.

mod command;
mod configured_sizes;
mod environment;
mod heap;
mod regex;
#[cfg(test)]
mod tests;

pub use environment::{ConfigMaps, RuntimeReader};

use super::objects::ContainerSpec;
use super::volumes::Volume;
use crate::k8s::runtime::{FixedHeap, Runtime};

/// Returns the ConfigMaps that supply the container's variables, and the mounted ConfigMaps that may
/// configure its program.
pub fn get_config_map_names<'a>(
    spec: &'a ContainerSpec,
    volumes: &'a [Volume],
) -> impl Iterator<Item = &'a str> {
    let key_references =
        spec.env.iter().filter_map(|variable| variable.value_from.as_ref()?.config_map_key_ref.as_ref());
    let env_references =
        key_references.chain(spec.env_from.iter().filter_map(|source| source.config_map_ref.as_ref()));
    let mounted = configured_sizes::find_config_volumes(spec, volumes).flat_map(Volume::get_config_map_names);
    env_references.map(|reference| reference.name.as_str()).chain(mounted)
}

/// The largest fixed heap that a container's command and variables set.
pub fn find_fixed_heap(spec: &ContainerSpec, config_maps: &ConfigMaps) -> Option<FixedHeap> {
    let reader = RuntimeReader { namespace: "", config_maps, memory_settings: &[] };
    heap::read_heap_settings(&reader.read_environment(spec)).fixed_heap
}

impl<'a> RuntimeReader<'a> {
    pub fn read_runtime(&self, spec: &'a ContainerSpec, volumes: &[Volume]) -> Runtime {
        let environment = self.read_environment(spec);
        Runtime {
            configured_sizes: configured_sizes::read_configured_sizes(self, &environment, volumes),
            datastore: command::find_datastore(spec).map(str::to_owned),
            is_client: command::is_client(spec),
            ..heap::read_heap_settings(&environment)
        }
    }
}
