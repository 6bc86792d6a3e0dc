//! The read-only input of the strategies and guards.

use std::sync::Arc;

use super::context::SizingContext;
use super::error::InputError;
use super::policy::{Policy, Thresholds};
use super::risk::cause::RiskCause;
use super::usage::history::WorkloadHistory;
use super::usage_summary::UsageSummary;
use crate::k8s::inventory::LimitRange;
use crate::k8s::resource::{Amount, Resource};
use crate::k8s::workload::{ANNOTATION_PREFIX, Container, LivePod, Role, Workload};

/// The annotation, under [`ANNOTATION_PREFIX`], that preserves a memory limit floor after the OOM kills have
/// expired from the history.
pub const OOM_FLOOR_KEY: &str = "oom-floor";

/// The read-only input for sizing one container.
pub struct SizingInput<'a> {
    pub context: SizingContext<'a>,
    pub history: &'a WorkloadHistory,
    pub container: &'a Container,
    pub policy: Policy,
    pub summary: UsageSummary<'a>,
    /// The memory limit floor from the [`OOM_FLOOR_KEY`] annotation.
    pub annotated_oom_floor: Option<Amount>,
    pub error: Option<Arc<InputError>>,
    /// The changes that an earlier pass found to exceed `--max-risk`.
    pub excess_risks: Vec<RiskCause>,
}

impl<'a> SizingInput<'a> {
    pub fn new(
        context: SizingContext<'a>,
        history: &'a WorkloadHistory,
        container: &'a Container,
        policy: Result<Policy, InputError>,
    ) -> Self {
        let mut error = history.workload.load_error.clone().map(InputError::LoadFailed);
        let policy = policy.unwrap_or_else(|cause| {
            error.get_or_insert(cause);
            Policy::default()
        });
        let annotated_oom_floor = find_annotated_oom_floor(&history.workload, &container.name)
            .unwrap_or_else(|cause| {
                error.get_or_insert(cause);
                None
            });
        let summary = UsageSummary::from_history(context, history, &container.name, &policy);
        Self {
            context,
            history,
            container,
            policy,
            summary,
            annotated_oom_floor,
            error: error.map(Arc::new),
            excess_risks: Vec::new(),
        }
    }

    pub fn get_workload(&self) -> &'a Workload {
        &self.history.workload
    }

    pub fn get_pods(&self) -> impl Iterator<Item = &'a LivePod> + Clone + use<'a> {
        self.history.get_pods()
    }

    /// Whether the history is measured in runs instead of in time.
    pub fn is_counted_in_runs(&self) -> bool {
        self.get_workload().is_batch || self.container.role == Role::Init
    }

    pub fn get_thresholds(&self) -> &Thresholds {
        &self.policy.thresholds
    }

    pub fn get_limit_ranges(&self) -> Vec<&'a LimitRange> {
        self.context.constraints.get_limit_ranges(&self.get_workload().id.namespace)
    }
}

/// Returns the OOM floor of `container`. The annotation is either a list such as `app=768Mi,proxy=128Mi`, or
/// one quantity that applies to every container.
pub fn find_annotated_oom_floor(workload: &Workload, container: &str) -> Result<Option<Amount>, InputError> {
    let key = format!("{ANNOTATION_PREFIX}{OOM_FLOOR_KEY}");
    let mut floor = None;
    for entry in workload.annotations.get(&key).into_iter().flat_map(|text| text.split(',')) {
        let (name, quantity) = entry.split_once('=').unwrap_or((container, entry));
        let amount = Resource::Memory.parse(quantity).map_err(|cause| InputError::InvalidAnnotation {
            annotation: key.clone(),
            source: cause.into(),
        })?;
        if workload.template.containers.iter().all(|candidate| candidate.name != name.trim()) {
            return Err(InputError::UnknownContainer { annotation: key, container: name.trim().to_owned() });
        }
        if name.trim() == container {
            floor = floor.max(Some(amount));
        }
    }
    Ok(floor)
}
