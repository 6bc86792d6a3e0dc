//! Floors derived from a container's program, priority class or configuration.

use super::floor_set::{Floor, FloorSet};
use crate::k8s::program::{DATASTORES, find_program, is_auxiliary_program, split_words};
use crate::k8s::resource::Resource::Memory;
use crate::k8s::resource::{Amount, Field};
use crate::k8s::workload::Role;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;

const CRITICAL_PRIORITY_CLASSES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

/// A pod with a system-critical priority class.
#[derive(Clone, Debug, PartialEq)]
pub struct SystemCriticalNote {
    pub priority_class: String,
}

pub fn find_system_critical_floor(
    input: &SizingInput,
    _: &ResourceDraft,
) -> Option<FloorSet<SystemCriticalNote>> {
    let class = input
        .get_workload()
        .template
        .priority_class
        .as_deref()
        .filter(|class| CRITICAL_PRIORITY_CLASSES.contains(class))?;
    Some(FloorSet::new(SystemCriticalNote { priority_class: class.to_owned() }).forbid_all_decreases())
}

/// The memory sizes in a program's configuration.
#[derive(Clone, Debug, PartialEq)]
pub enum ConfiguredMemoryNote {
    UnknownSize { setting: String },
    KnownSizes { sizes: Vec<(String, Amount)>, request_floor: Amount, limit_floor: Amount },
}

/// A cache or a buffer pool fills over time, so past usage is not an upper bound.
pub fn find_configured_memory_floor(
    input: &SizingInput,
    _: &ResourceDraft,
) -> Option<FloorSet<ConfiguredMemoryNote>> {
    let sizes = &input.container.runtime.configured_sizes;
    if let Some(unknown_size) = sizes.iter().find(|configured| configured.size.is_none()) {
        let note = ConfiguredMemoryNote::UnknownSize { setting: unknown_size.setting.clone() };
        return Some(FloorSet::new(note).forbid_decrease(Memory));
    }
    let sizes: Vec<_> =
        sizes.iter().filter_map(|configured| Some((configured.setting.clone(), configured.size?))).collect();
    let total = sizes.iter().map(|(_, size)| *size).reduce(|sum, size| sum + size)?;
    let limit = total.scale_by(input.get_thresholds().configured_memory_factor);
    let note = ConfiguredMemoryNote::KnownSizes { sizes, request_floor: total, limit_floor: limit };
    let floors = FloorSet::new(note).with_floor(Memory, Field::Request, Floor::NoDecreaseBelow(total));
    Some(floors.with_floor(Memory, Field::Limit, Floor::NoDecreaseBelow(limit)))
}

/// A datastore that depends on page cache.
#[derive(Clone, Debug, PartialEq)]
pub struct DatastoreNote {
    pub program: String,
}

/// The working set excludes the inactive page cache, from which a datastore serves reads.
pub fn find_datastore_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<DatastoreNote>> {
    let container = input.container;
    if input.get_workload().is_batch || container.role == Role::Init || container.runtime.is_client {
        return None;
    }
    let program =
        container.runtime.datastore.as_deref().or_else(|| find_program(&container.image, DATASTORES));
    let program = program.or_else(|| find_operator_program(input))?;
    let note = DatastoreNote { program: program.to_owned() };
    Some(FloorSet::new(note).forbid_decrease(Memory))
}

/// The datastore that the workload's operator manages, if this is the main container of its pods.
fn find_operator_program(input: &SizingInput) -> Option<&'static str> {
    let workload = input.get_workload();
    let (kind, api_version) = match &workload.controller {
        Some(controller) => (controller.kind.as_str(), &workload.controller_api_version),
        None => (workload.id.kind.as_str(), &workload.api_version),
    };
    let first_container =
        workload.template.containers.iter().find(|container| container.role == Role::Regular)?;
    let is_main_container = first_container.name == input.container.name
        || find_program(&input.container.name, DATASTORES).is_some();
    if !is_main_container
        || is_auxiliary_program(kind)
        || is_auxiliary_program(&input.container.image)
        || is_auxiliary_program(&input.container.name)
    {
        return None;
    }
    let words = split_words(api_version);
    let matches_program =
        |program: &&str| words.iter().any(|word| word == program) || kind.to_lowercase().starts_with(program);
    // A StrimziPodSet runs Kafka Connect too, which its container's name shows.
    let is_strimzi = kind == "StrimziPodSet";
    DATASTORES.iter().copied().find(matches_program).or(is_strimzi.then_some("kafka"))
}
