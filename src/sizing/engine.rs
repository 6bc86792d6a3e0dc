//! Sizes every workload of a snapshot.

use rayon::prelude::*;

use super::advice::{Report, Status};
use super::context::SizingContext;
use super::error::{AnalysisError, InputError};
use super::finalize;
use super::guards::{pipeline, quota};
use super::input::SizingInput;
use super::note::{InputNote, Note};
use super::policy::Policy;
use super::risk::assessment;
use super::risk::cause::RiskCause;
use super::state::{ContainerSizingState, PodSizingState};
use super::usage::history::{Snapshot, WorkloadHistory};
use crate::error::Error;
use crate::k8s::workload::{Container, Workload};

/// Maximum number of sizing passes for `--max-risk`. Withholding one change can raise the risk of another.
const MAX_RISK_PASSES: usize = 4;

/// Returns the policy of one container, or an error if its workload's annotations are invalid.
pub type PolicyResolver<'a> = &'a (dyn Fn(&Workload, &Container) -> Result<Policy, InputError> + Sync);

/// Computes the recommendations for every workload in `snapshot`.
pub fn compute_report(snapshot: &Snapshot, resolve_policy: PolicyResolver) -> Report {
    let context = SizingContext::from_snapshot(snapshot);
    Report { origin: snapshot.get_origin(), ..advise_workloads(context, &snapshot.workloads, resolve_policy) }
}

pub(super) fn advise_workloads(
    context: SizingContext,
    workloads: &[WorkloadHistory],
    resolve_policy: PolicyResolver,
) -> Report {
    let mut pods: Vec<PodSizingState> =
        workloads.par_iter().map(|history| size_pod(context, history, resolve_policy)).collect();
    pods.par_chunk_by_mut(|a, b| a.get_workload().id.namespace == b.get_workload().id.namespace)
        .for_each(quota::fit_to_quotas);
    Report {
        window: context.window,
        origin: Default::default(),
        workloads: pods.into_par_iter().map(finalize::build_workload_advice).collect(),
    }
}

fn size_pod<'a>(
    context: SizingContext<'a>,
    history: &'a WorkloadHistory,
    resolve_policy: PolicyResolver,
) -> PodSizingState<'a> {
    let containers = &history.workload.template.containers;
    let size_container = |(container, withheld_risks): (&'a Container, &Vec<RiskCause>)| {
        let input =
            SizingInput::new(context, history, container, resolve_policy(&history.workload, container));
        let mut state =
            ContainerSizingState::new(SizingInput { excess_risks: withheld_risks.clone(), ..input });
        pipeline::size_container(&mut state);
        state
    };
    let (mut withheld_risks, mut pass_count) = (vec![Vec::new(); containers.len()], 1);
    loop {
        let mut pod = PodSizingState::new(
            context,
            history,
            containers.iter().zip(&withheld_risks).map(size_container).collect(),
        );
        pipeline::size_pod(&mut pod);
        let excess_risks = assessment::find_excess_risks(&pod);
        if pass_count == MAX_RISK_PASSES || excess_risks.iter().all(Vec::is_empty) {
            for (state, risks) in pod.containers.iter_mut().zip(&excess_risks) {
                assessment::revert_changes(state, risks);
            }
            return pod;
        }
        withheld_risks.iter_mut().zip(excess_risks).for_each(|(risks, excess)| risks.extend(excess));
        pass_count += 1;
    }
}

/// Returns `fetch_failure`, or else the first container failure in `report`, with the failure count.
pub fn find_partial_failure(report: &Report, fetch_failure: Option<Error>) -> Option<Error> {
    let (failed_count, container_count) =
        (report.count_by_status(Status::Failed), report.iter_rows().count());
    if let Some(source) = fetch_failure {
        return Some(AnalysisError::FetchFailed { failed_count, container_count, source }.into());
    }
    let (workload, source) = report.iter_rows().find_map(|(workload, advice)| {
        advice.trace.iter().find_map(|entry| match &entry.note {
            Note::Input(InputNote::Failed { error }) => Some((workload.id.clone(), error.clone())),
            _ => None,
        })
    })?;
    Some(AnalysisError::ContainersFailed { failed_count, container_count, workload, source }.into())
}
