//! The memory configuration of a container's program. The command and environment variables may contain
//! secrets, so only these derived values are stored.

use super::resource::{Amount, MEBIBYTE};

/// The runtime settings detected in a container's command and environment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Runtime {
    /// The largest explicit heap size among the settings.
    pub fixed_heap: Option<FixedHeap>,
    /// The setting that derives the heap from the memory limit.
    pub limit_derived_heap_setting: Option<String>,
    /// The environment variable whose value is the memory request.
    pub request_derived_heap_variable: Option<String>,
    /// The heap size as a percentage of the memory limit, if a flag sets one.
    pub heap_percentage: Option<u32>,
    /// The sum of the configured off-heap maximums.
    pub off_heap_size: Option<Amount>,
    pub is_jvm: bool,
    /// A runtime other than the JVM whose default heap size follows the memory limit.
    pub limit_sized_runtime: Option<String>,
    /// The caches, buffer pools and initial heaps that are configured.
    pub configured_sizes: Vec<ConfiguredSize>,
    /// The datastore that the command starts.
    pub datastore: Option<String>,
    /// True if the command runs a client or a tool, even if the image contains a server.
    pub is_client: bool,
    /// A source of heap settings that could not be read.
    pub unreadable_source: Option<String>,
    /// A Secret that supplies environment variables, and possibly heap flags, to a runtime with a heap.
    pub env_secret_name: Option<String>,
    /// An environment variable, such as `GOMAXPROCS`, whose value is the CPU limit.
    pub cpu_limit_variable: Option<String>,
}

/// An explicitly configured heap size.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FixedHeap {
    pub size: Amount,
    /// The flag or variable, without its value.
    pub setting: String,
}

impl FixedHeap {
    /// Returns the memory limit that the heap requires: `factor` times its size, and at least `overhead_mi`
    /// more.
    pub fn compute_required_limit(&self, factor: f64, overhead_mi: f64) -> Amount {
        self.size.scale_by(factor).max(self.size + Amount::from_f64_ceil(overhead_mi * MEBIBYTE as f64))
    }
}

/// Memory that a program is configured to use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfiguredSize {
    /// The setting, without its value.
    pub setting: String,
    /// `None` if the value could not be read or parsed.
    pub size: Option<Amount>,
}

/// A flag, variable or config file key that sets a memory size, as defined in the user's config file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemorySetting {
    pub name: String,
    /// The unit of a value that has no suffix.
    pub unit: Amount,
}
