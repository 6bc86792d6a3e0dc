//! Selects the workload and the containers that `explain` displays.

use super::advice::{ContainerAdvice, Report, WorkloadAdvice};
use super::error::AnalysisError;
use super::profile::{UsageProfile, build_usage_profile};
use super::usage::history::Snapshot;

/// Maximum number of workloads that the error for an ambiguous selection lists.
const MAX_EXAMPLE_COUNT: usize = 5;

/// One workload's advice, with the usage profile of each container.
pub struct Explanation<'a> {
    pub report: &'a Report,
    pub workload: &'a WorkloadAdvice,
    pub containers: Vec<(&'a ContainerAdvice, UsageProfile)>,
}

/// `report` must have been computed from `snapshot`, which `workload_arguments` selected. Without a
/// `container`, all containers are explained.
pub fn build_explanation<'a>(
    snapshot: &Snapshot,
    report: &'a Report,
    workload_arguments: &[String],
    container: Option<&str>,
) -> Result<Explanation<'a>, AnalysisError> {
    let ([history], [workload]) = (snapshot.workloads.as_slice(), report.workloads.as_slice()) else {
        return Err(AnalysisError::AmbiguousWorkload {
            arguments: workload_arguments.join(" "),
            match_count: report.workloads.len(),
            examples: report
                .workloads
                .iter()
                .take(MAX_EXAMPLE_COUNT)
                .map(|advice| advice.id.clone())
                .collect(),
        });
    };
    if let Some(name) = container
        && workload.find_container(name).is_none()
    {
        return Err(AnalysisError::ContainerNotFound {
            workload: Box::new(workload.id.clone()),
            container: name.to_owned(),
            containers: workload.containers.iter().map(|advice| advice.container.clone()).collect(),
        });
    }
    let containers = workload
        .containers
        .iter()
        .filter(|advice| container.is_none_or(|name| name == advice.container))
        .map(|advice| (advice, build_usage_profile(snapshot, history, &advice.container)))
        .collect();
    Ok(Explanation { report, workload, containers })
}
