//! The serialization types of snapshot format 1. The quoted names are in users' files, and never change.
//! A field that is added to the format goes under `optional`.

mod conversion;
mod series;

use std::collections::{BTreeMap, BTreeSet};

pub use conversion::Stored;
use conversion::{enum_record, struct_record};

use crate::k8s::Labels;
use crate::k8s::autoscaler::*;
use crate::k8s::deployer::{Deployer, DeploymentState};
use crate::k8s::inventory::*;
use crate::k8s::kind::Kind;
use crate::k8s::resource::{Bounds, *};
use crate::k8s::runtime::*;
use crate::k8s::time::{Instant, Window};
use crate::k8s::workload::*;
use crate::sizing::usage::history::*;
use crate::sizing::usage::origin::ClusterIdentity;
use crate::sizing::usage::peaks::UsagePeak;
use crate::sizing::usage::series::Series;

struct_record!(Snapshot as SnapshotRecord {
    "at" => at: Instant,
    "window" => window: Window,
    "workloads" => workloads: Vec<WorkloadHistory>,
    "constraints" => constraints: Constraints,
    "simulated" => is_simulated: bool,
} optional {
    "is_partial" => is_partial: bool,
    "is_narrow" => is_filtered: bool,
    "is_backdated" => is_backdated: bool,
    "has_guard_inputs" => has_guard_inputs: bool,
    "memory_settings" => memory_settings: Vec<MemorySetting>,
    "cluster" => cluster: Option<ClusterIdentity>,
    "deployment_state" => deployment_state: DeploymentState,
} derived {
    loaded_at,
});

struct_record!(DeploymentState as DeploymentStateRecord {
    "deployers" => deployers: Vec<Deployer>,
    "kubernetes_version" => kubernetes_version: Option<String>,
    "api_versions" => api_versions: Vec<String>,
});

struct_record!(Deployer as DeployerRecord {
    "id" => id: ObjectId,
    "paths" => paths: Vec<String>,
    "digest" => digest: String,
});

struct_record!(ClusterIdentity as ClusterIdentityRecord {
    "name" => name: String,
    "uid" => uid: Option<String>,
    "server" => server: Option<String>,
});

struct_record!(Window as WindowRecord {
    "start" => start: Instant,
    "end" => end: Instant,
    "step" => step: i64,
});

struct_record!(WorkloadHistory as WorkloadHistoryRecord {
    "workload" => workload: Workload,
    "tracks" => container_histories: Vec<ContainerHistory>,
    "ambiguous_pods" => ambiguous_pod_count: u32,
} optional {
    "older_peaks" => older_peaks: Vec<UsagePeak>,
    "partial_history_warning" => partial_history_warning: Option<String>,
} derived {
    primary,
});

struct_record!(ContainerHistory as ContainerHistoryRecord {
    "container" => container: String,
    "pod" => pod: String,
    "parent" => parent: Option<String>,
    "matched_by_name" => matched_by_name: bool,
    "readings" => metrics: ContainerMetrics,
});

struct_record!(ContainerMetrics as ContainerMetricsRecord {
    "usage" => usage: PerResource<Series>,
    "kills" => oom_kills: Vec<OomKill>,
    "spells" => intervals: Vec<ResourceInterval>,
    "rss" => rss: Option<f64>,
    "exports_jvm_metrics" => exports_jvm_metrics: bool,
} optional {
    "starts" => starts: Vec<ContainerStart>,
    "high_water_marks" => high_water_marks: Vec<HighWaterMark>,
    "cpu_pressure" => cpu_pressure: CpuPressure,
    "evicted_at" => evicted_at: Option<Instant>,
    "running" => running: Series,
} derived {
    dropped_samples,
});

struct_record!(UsagePeak as UsagePeakRecord {
    "container" => container: String,
    "resource" => resource: Resource,
    "value" => value: f64,
    "at" => at: Instant,
});

struct_record!(ContainerStart as ContainerStartRecord {
    "at" => at: Instant,
    "cpu_samples" => cpu_samples: Vec<StartupSample>,
});

/// A pair without field names, since a large cluster has millions of these.
impl Stored for StartupSample {
    type Record = (f32, f32);

    fn into_record(self) -> Self::Record {
        (self.elapsed_seconds, self.cpu_seconds)
    }

    fn from_record((elapsed_seconds, cpu_seconds): Self::Record) -> Self {
        Self { elapsed_seconds, cpu_seconds }
    }
}

struct_record!(HighWaterMark as HighWaterMarkRecord {
    "at" => at: Instant,
    "bytes" => bytes: f64,
});

struct_record!(CpuPressure as CpuPressureRecord {
    "waiting_seconds" => waiting_seconds: f64,
    "observed_seconds" => observed_seconds: f64,
});

struct_record!(OomKill as OomKillRecord {
    "at" => at: Instant,
    "limit" => limit: Option<Amount>,
});

struct_record!(ResourceInterval as ResourceIntervalRecord {
    "start" => start: Instant,
    "end" => end: Instant,
    "resources" => resources: Resources,
    "periods" => cfs_periods: f64,
    "throttled_periods" => throttled_periods: f64,
});

struct_record!(RequestAndLimit as RequestAndLimitRecord {
    "request" => request: Option<Amount>,
    "limit" => limit: Option<Amount>,
});

enum_record!(Resource as ResourceRecord {
    "cpu" => Cpu,
    "memory" => Memory,
});

struct_record!(ObjectId as ObjectIdRecord {
    "namespace" => namespace: String,
    "kind" => kind: Kind,
    "name" => name: String,
});

struct_record!(Workload as WorkloadRecord {
    "id" => id: ObjectId,
    "api_version" => api_version: String,
    "labels" => labels: Labels,
    "annotations" => annotations: Labels,
    "replicas" => replicas: u32,
    "surge" => max_surge: Option<String>,
    "is_batch" => is_batch: bool,
    "controller" => controller: Option<ObjectId>,
    "template" => template: PodTemplate,
    "template_from" => template_source: Option<ObjectId>,
    "pods" => pods: Vec<LivePod>,
    "hpas" => hpas: Vec<Hpa>,
    "vpa" => vpa: Option<Vpa>,
    "fault" => load_error: Option<String>,
} optional {
    "max_unavailable" => max_unavailable: Option<String>,
    "controller_api_version" => controller_api_version: String,
    "tracking_annotations" => tracking_annotations: Labels,
    "paused_triggers" => paused_triggers: Vec<PausedTrigger>,
});

struct_record!(PodTemplate as PodTemplateRecord {
    "containers" => containers: Vec<Container>,
    "resources" => resources: Resources,
    "overhead" => overhead: Amounts,
    "node_selector" => node_selector: Labels,
    "priority_class" => priority_class: Option<String>,
    "has_deadline" => has_deadline: bool,
} optional {
    "tolerations" => tolerations: Vec<Toleration>,
    "node_terms" => node_affinity_terms: Vec<Vec<NodeRequirement>>,
    "platform" => platform: Platform,
});

enum_record!(Platform as PlatformRecord {
    "Standard" => Standard,
    "Fargate" => Fargate,
    "Autopilot" => Autopilot,
    "AutopilotWithBursting" => AutopilotWithBursting,
});

struct_record!(Toleration as TolerationRecord {
    "key" => key: String,
    "operator" => operator: String,
    "value" => value: String,
    "effect" => effect: String,
});

struct_record!(NodeRequirement as NodeRequirementRecord {
    "key" => key: String,
    "operator" => operator: String,
    "values" => values: Vec<String>,
});

struct_record!(Container as ContainerRecord {
    "name" => name: String,
    "image" => image: String,
    "role" => role: Role,
    "injected" => is_injected: bool,
    "resources" => resources: Resources,
    "runtime" => runtime: Runtime,
} optional {
    "resource_sections" => resource_sections: Vec<String>,
    "startup_deadline" => startup_deadline: Option<u32>,
});

enum_record!(Role as RoleRecord {
    "regular" => Regular,
    "init" => Init,
    "sidecar" => Sidecar,
});

struct_record!(Runtime as RuntimeRecord {
    "fixed_heap" => fixed_heap: Option<FixedHeap>,
    "heap_follows_limit" => limit_derived_heap_setting: Option<String>,
    "is_jvm" => is_jvm: bool,
    "unread" => unreadable_source: Option<String>,
    "reads_cpu_limit" => cpu_limit_variable: Option<String>,
} optional {
    "heap_follows_request" => request_derived_heap_variable: Option<String>,
    "heap_percentage" => heap_percentage: Option<u32>,
    "off_heap" => off_heap_size: Option<Amount>,
    "limit_sized_runtime" => limit_sized_runtime: Option<String>,
    "configured_sizes" => configured_sizes: Vec<ConfiguredSize>,
    "secret_variables" => env_secret_name: Option<String>,
    "datastore" => datastore: Option<String>,
    "is_client" => is_client: bool,
});

struct_record!(FixedHeap as FixedHeapRecord {
    "size" => size: Amount,
    "setting" => setting: String,
});

struct_record!(ConfiguredSize as ConfiguredSizeRecord {
    "setting" => setting: String,
    "size" => size: Option<Amount>,
});

struct_record!(MemorySetting as MemorySettingRecord {
    "name" => name: String,
    "unit" => unit: Amount,
});

struct_record!(Eviction as EvictionRecord {
    "is_for_memory" => is_for_memory: bool,
    "memory_usage" => memory_usage: BTreeMap<String, Amount>,
});

struct_record!(LivePod as LivePodRecord {
    "name" => name: String,
    "node" => node: Option<String>,
    "phase" => phase: Phase,
    "started" => started_at: Option<Instant>,
    "revision" => revision: Option<String>,
    "containers" => containers: Vec<LiveContainer>,
} optional {
    "charge" => effective_resources: Resources,
    "qos" => qos: Qos,
    "memory_limit" => memory_limit: Option<Amount>,
    "eviction" => eviction: Option<Eviction>,
});

enum_record!(Phase as PhaseRecord {
    "Pending" => Pending,
    "Running" => Running,
    "Finished" => Finished,
});

enum_record!(Qos as QosRecord {
    "BestEffort" => BestEffort,
    "Burstable" => Burstable,
    "Guaranteed" => Guaranteed,
});

struct_record!(LiveContainer as LiveContainerRecord {
    "name" => name: String,
    "resources" => resources: Resources,
    "crash_looping" => is_crash_looping: bool,
    "oom_killed_at" => oom_killed_at: Option<Instant>,
} optional {
    "image" => image: String,
    "oom_limit" => oom_limit: Option<Amount>,
    "is_resized_since_oom" => is_resized_since_oom: bool,
    "restart_count" => restart_count: u32,
    "last_restart" => last_restart: Option<Instant>,
});

struct_record!(Hpa as HpaRecord {
    "name" => name: String,
    "scaled_object" => scaled_object: Option<String>,
    "min" => min_replicas: u32,
    "max" => max_replicas: u32,
    "current" => current_replicas: Option<u32>,
    "metrics" => metrics: Vec<HpaMetric>,
    "has_other_metrics" => has_other_metrics: bool,
    "tolerance_down" => tolerance_down: f64,
    "tolerance_up" => tolerance_up: f64,
});

struct_record!(HpaMetric as HpaMetricRecord {
    "resource" => resource: Resource,
    "container" => container: Option<String>,
    "target" => target: HpaTarget,
} optional {
    "index" => index: u16,
});

enum_record!(HpaTarget as HpaTargetRecord {
    "Utilization" => Utilization(percent: u32),
    "AverageValue" => AverageValue(value: Amount),
});

struct_record!(PausedTrigger as PausedTriggerRecord {
    "scaled_object" => scaled_object: String,
    "metric" => metric: HpaMetric,
});

struct_record!(Vpa as VpaRecord {
    "name" => name: String,
    "mode" => mode: String,
    "policies" => policies: BTreeMap<String, VpaPolicy>,
    "recommendations" => recommendations: BTreeMap<String, PerResource<Option<Bounds>>>,
});

struct_record!(VpaPolicy as VpaPolicyRecord {
    "controlled" => controlled: PerResource<bool>,
    "min_allowed" => min_allowed: Amounts,
    "max_allowed" => max_allowed: Amounts,
});

struct_record!(Bounds as BoundsRecord {
    "lower" => lower: Amount,
    "target" => target: Amount,
    "upper" => upper: Amount,
});

struct_record!(Constraints as ConstraintsRecord {
    "limit_ranges" => limit_ranges: Vec<LimitRange>,
    "quotas" => quotas: Vec<Quota>,
    "nodes" => nodes: Vec<Node>,
    "unlisted" => unavailable_kinds: BTreeSet<InventoryKind>,
});

enum_record!(InventoryKind as InventoryKindRecord {
    "Hpas" => Hpas,
    "Vpas" => Vpas,
    "LimitRanges" => LimitRanges,
    "Quotas" => Quotas,
    "Nodes" => Nodes,
    "Rollouts" => Rollouts,
    "Requests" => Requests,
    "ScaledObjects" => ScaledObjects,
});

struct_record!(LimitRange as LimitRangeRecord {
    "namespace" => namespace: String,
    "name" => name: String,
    "per_pod" => is_per_pod: bool,
    "min" => min: Amounts,
    "max" => max: Amounts,
    "defaults" => defaults: Resources,
    "max_ratio" => max_ratio: PerResource<Option<u64>>,
});

struct_record!(Quota as QuotaRecord {
    "namespace" => namespace: String,
    "name" => name: String,
    "hard" => hard: Resources,
    "used" => used: Resources,
    "scopes" => scopes: Vec<QuotaScope>,
});

struct_record!(QuotaScope as QuotaScopeRecord {
    "name" => name: String,
    "operator" => operator: String,
    "values" => values: Vec<String>,
});

struct_record!(Node as NodeRecord {
    "name" => name: String,
    "labels" => labels: Labels,
    "allocatable" => allocatable: PerResource<Amount>,
} optional {
    "most_pods" => max_pods: Option<u64>,
    "taints" => taints: Vec<Taint>,
});

struct_record!(Taint as TaintRecord {
    "key" => key: String,
    "value" => value: String,
    "effect" => effect: String,
});
