//! The output types of sizing.

pub use super::change::Change;
pub use super::code::Code;
use super::note::Note;
pub use super::risk::cause::{Risk, RiskCause, RiskLevel};
pub use super::stats::Usage;
use super::usage::origin::DataOrigin;
use crate::k8s::Labels;
use crate::k8s::resource::{Amount, Bounds, Field, PerResource, Resource, Resources};
use crate::k8s::time::Window;
use crate::k8s::workload::{ObjectId, Role};

/// The advice for all selected workloads.
#[derive(Clone, Debug)]
pub struct Report {
    pub window: Window,
    pub origin: DataOrigin,
    /// Sorted by namespace, kind and name.
    pub workloads: Vec<WorkloadAdvice>,
}

/// The advice for one workload and its autoscaler.
#[derive(Clone, Debug)]
pub struct WorkloadAdvice {
    pub id: ObjectId,
    pub replicas: u32,
    pub containers: Vec<ContainerAdvice>,
    pub hpa_targets: Vec<HpaTargetAdvice>,
    pub replay: Option<HpaReplay>,
    pub labels: Labels,
    /// The effective requests and limits of one pod, as the scheduler computes them.
    pub effective_resources: Change<Resources>,
    /// Pod-level `spec.resources`.
    pub pod_resources: Change<Resources>,
}

/// The recommended requests and limits of one container, with the supporting data.
#[derive(Clone, Debug)]
pub struct ContainerAdvice {
    pub container: String,
    pub role: Role,
    pub status: Status,
    /// Seconds from the first sample to the last.
    pub history_seconds: i64,
    pub usage: PerResource<Option<Usage>>,
    pub bounds: PerResource<Option<Bounds>>,
    /// The recommendation of the workload's VPA object.
    pub vpa: PerResource<Option<Bounds>>,
    pub current: Resources,
    pub recommended: Resources,
    /// The minimum request that the guards allow.
    pub request_floor: PerResource<Amount>,
    /// The container's share of the mean resources reserved by all pods, in cores and bytes.
    pub reserved: PerResource<Change<f64>>,
    pub oom_kill_count: usize,
    /// The memory limit floor derived from OOM kills or a memory leak. It persists after they leave the
    /// window.
    pub oom_floor: Option<Amount>,
    pub throttled_ratio: Option<f64>,
    /// Whether the values can be patched into the workload's template.
    pub is_patchable: bool,
    /// The risk of making the change. `None` if nothing changes.
    pub risk: Option<Risk>,
    /// One for each value that changes.
    pub reasons: Vec<Reason>,
    /// The sizing stages that recorded a note, in execution order.
    pub trace: Vec<TraceEntry>,
}

/// Why one value changes: the note of the last stage that modified it.
#[derive(Clone, Debug)]
pub struct Reason {
    pub resource: Resource,
    pub field: Field,
    pub note: Note,
}

/// The advice for one Utilization target of an HPA.
#[derive(Clone, Debug, PartialEq)]
pub struct HpaTargetAdvice {
    pub hpa: String,
    /// The KEDA ScaledObject that defines the target.
    pub scaled_object: Option<String>,
    pub resource: Resource,
    /// Set for a `ContainerResource` metric.
    pub container: Option<String>,
    pub percent: Change<u32>,
}

/// The result of replaying the history through the HPA algorithm, with the current and the recommended
/// values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HpaReplay {
    pub replica_hours: Change<f64>,
}

/// The provisioning status of a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Underprovisioned,
    Unset,
    Overprovisioned,
    Ok,
    InsufficientData,
    Failed,
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Underprovisioned,
        Self::Unset,
        Self::Overprovisioned,
        Self::Ok,
        Self::InsufficientData,
        Self::Failed,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Underprovisioned => "underprovisioned",
            Self::Unset => "unset",
            Self::Overprovisioned => "overprovisioned",
            Self::Ok => "ok",
            Self::InsufficientData => "insufficient-data",
            Self::Failed => "failed",
        }
    }

    /// Returns the short name that tables print and `--status` accepts, if there is one.
    pub fn get_abbreviation(self) -> Option<&'static str> {
        match self {
            Self::Underprovisioned => Some("under"),
            Self::Overprovisioned => Some("over"),
            _ => None,
        }
    }
}

/// The note of one sizing stage, and the resource values after that stage.
#[derive(Clone, Debug)]
pub struct TraceEntry {
    /// The code of `note`.
    pub code: Code,
    pub note: Note,
    pub values: Resources,
}

impl ContainerAdvice {
    pub fn needs_higher_limit_after_oom_kill(&self) -> bool {
        self.oom_kill_count > 0 && self.recommended.memory.limit > self.current.memory.limit
    }

    pub fn iter_notes(&self) -> impl Iterator<Item = &TraceEntry> {
        self.trace.iter().filter(|entry| !entry.code.is_routine())
    }

    pub fn has_note(&self, code: Code) -> bool {
        self.iter_notes().any(|note| note.code == code)
    }

    pub fn get_change(&self, resource: Resource, field: Field) -> Change<Option<Amount>> {
        Change { current: self.current[resource][field], recommended: self.recommended[resource][field] }
    }
}

impl WorkloadAdvice {
    pub fn find_container(&self, name: &str) -> Option<&ContainerAdvice> {
        self.containers.iter().find(|advice| advice.container == name)
    }

    /// The HPA target that is measured against this container's request.
    pub fn find_hpa_target(&self, advice: &ContainerAdvice, resource: Resource) -> Option<Change<u32>> {
        let applies_to_container = |target: &&HpaTargetAdvice| {
            target.resource == resource
                && target
                    .container
                    .as_ref()
                    .map_or(advice.role != Role::Init, |name| *name == advice.container)
        };
        self.hpa_targets
            .iter()
            .filter(applies_to_container)
            .max_by_key(|target| target.container.is_some())
            .map(|target| target.percent)
    }
}

impl Report {
    pub fn iter_rows(&self) -> impl Iterator<Item = (&WorkloadAdvice, &ContainerAdvice)> {
        self.workloads
            .iter()
            .flat_map(|workload| workload.containers.iter().map(move |advice| (workload, advice)))
    }

    pub fn count_by_status(&self, status: Status) -> usize {
        self.iter_rows().filter(|(_, advice)| advice.status == status).count()
    }
}
