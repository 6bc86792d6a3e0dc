//! The `vpa` strategy: runs the recommender on the history, and applies the VPA's `minAllowed` and
//! `maxAllowed`.

use super::recommender::{PodState, Recommender};
use crate::k8s::autoscaler::VpaPolicy;
use crate::k8s::resource::{Amount, Bounds, PerResource, Resource};
use crate::k8s::time::MINUTE;
use crate::k8s::workload::Role;
use crate::sizing::input::SizingInput;
use crate::sizing::note::RequestNote;

pub fn get_container_policy(input: &SizingInput) -> Option<VpaPolicy> {
    input.get_workload().vpa.as_ref().map(|vpa| vpa.get_policy(&input.container.name))
}

/// Returns the bounds of each resource, with a note on the calculation.
pub fn compute_bounds(input: &SizingInput) -> PerResource<(Bounds, RequestNote)> {
    let recommender = build_recommender(input);
    let minutes_per_sample = input.context.window.step as f64 / MINUTE as f64;
    let is_off = |name: &str| {
        input
            .get_workload()
            .vpa
            .as_ref()
            .is_some_and(|vpa| vpa.get_policy(name).controlled == PerResource::default())
    };
    let container_count = input
        .get_workload()
        .template
        .containers
        .iter()
        .filter(|container| container.role == Role::Regular && !is_off(&container.name))
        .count();
    PerResource::from_fn(|resource| {
        let uncapped = recommender.compute_bounds(resource, container_count, minutes_per_sample);
        let get_cap = |get_amounts: fn(&VpaPolicy) -> PerResource<Option<Amount>>| {
            get_container_policy(input)
                .and_then(|policy| get_amounts(&policy)[resource])
                .filter(|cap| *cap > Amount::ZERO)
        };
        let (min_allowed, max_allowed) =
            (get_cap(|policy| policy.min_allowed), get_cap(|policy| policy.max_allowed));
        let capped = uncapped
            .map(|amount| amount.max(min_allowed.unwrap_or_default()))
            .map(|amount| amount.min(max_allowed.unwrap_or(amount)));
        let note = RequestNote::VpaTarget {
            resource,
            target: uncapped.target,
            confidence_days: recommender.compute_confidence(minutes_per_sample),
            is_capped: capped != uncapped,
        };
        (capped, note)
    })
}

fn build_recommender(input: &SizingInput) -> Recommender {
    let window = input.context.window;
    let mut recommender = Recommender::default();
    let mut container_histories = input.summary.container_histories.clone();
    // The first sample sets the histogram's reference time; much older samples would have negligible weight.
    container_histories
        .sort_by_key(|container_history| container_history.metrics.usage.cpu.get_step_range().start);
    for container_history in container_histories {
        for (step, cores) in container_history.metrics.usage.cpu.iter_points() {
            recommender.add_cpu_sample(window.get_step_end(step), Resource::Cpu.to_amount(cores.into()));
        }
        // Only a live pod has the request at the time of the OOM kill. Using the current request would
        // compound the increase.
        let live_pod = input.get_pods().find(|pod| pod.name == container_history.pod);
        let get_request_at = |at| {
            live_pod
                .filter(|pod| pod.started_at <= Some(at))
                .and_then(|pod| pod.find_container(&container_history.container)?.resources.memory.request)
        };
        let mut kills = input
            .summary
            .oom_kills
            .iter()
            .filter(|(pod, kill)| *pod == container_history.pod && kill.at > window.start)
            .map(|(_, kill)| kill.at)
            .peekable();
        let mut pod = PodState::default();
        for (step, bytes) in container_history.metrics.usage.memory.iter_points() {
            while let Some(at) = kills.next_if(|at| *at < window.get_step_end(step)) {
                recommender.add_oom_kill(&mut pod, at, get_request_at(at).unwrap_or_default());
            }
            recommender.add_memory_sample(
                &mut pod,
                window.get_step_end(step),
                Resource::Memory.to_amount(bytes.into()),
            );
        }
        kills.for_each(|at| recommender.add_oom_kill(&mut pod, at, get_request_at(at).unwrap_or_default()));
    }
    recommender
}
