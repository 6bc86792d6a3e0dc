//! Sizes CPU for a leader or a hot shard, whose usage a percentile over all replicas would hide.

use std::ops::Range;

use crate::k8s::kind::Kind;
use crate::k8s::resource::Resource::Cpu;
use crate::k8s::time::{DAY, Step};
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::note::{BusiestReplica, Note, UsageNote};
use crate::sizing::proposal::select_request;
use crate::sizing::stats::compute_percentiles;
use crate::sizing::strategy::percentile::{self, RequestBasis};

/// Number of highest-usage pods to examine. Each is compared with every other pod.
const MAX_CANDIDATE_PODS: usize = 32;

struct ReplicaUsage<'a> {
    pod: &'a str,
    span: Range<Step>,
    basis: RequestBasis,
}

pub fn apply_busiest_replica_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let min_lifetime_steps =
        input.context.window.count_steps_in(DAY).min((input.summary.span.end - input.summary.span.start) / 2);
    let container_histories = input.summary.container_histories.iter().filter(|container_history| {
        container_history.metrics.usage.cpu.get_step_range().count() as i64 >= min_lifetime_steps
    });
    let mut replicas: Vec<_> = container_histories
        .filter_map(|container_history| {
            let cpu = &container_history.metrics.usage.cpu;
            let [percentile_usage, peak_usage] =
                compute_percentiles(cpu.iter_values(), [input.policy.percentile.cpu, 99.0])?;
            Some(ReplicaUsage {
                pod: &container_history.pod,
                span: cpu.get_step_range(),
                basis: RequestBasis { percentile_usage, peak_usage },
            })
        })
        .collect();
    replicas.sort_by(|a, b| b.basis.percentile_usage.total_cmp(&a.basis.percentile_usage));
    let (candidate, median_usage) = replicas.iter().take(MAX_CANDIDATE_PODS).find_map(|candidate| {
        // Compare only with concurrent pods, because another release may have a different load.
        let count_overlap_steps = |other: &ReplicaUsage| {
            candidate.span.end.min(other.span.end) - candidate.span.start.max(other.span.start)
        };
        let peers: Vec<_> =
            replicas.iter().filter(|other| count_overlap_steps(other) * 2 >= min_lifetime_steps).collect();
        let median_usage = peers.get(peers.len() / 2)?.basis.percentile_usage;
        let is_significant =
            Cpu.to_amount(candidate.basis.percentile_usage - median_usage) >= input.policy.minimum.cpu;
        (is_significant
            && candidate.basis.percentile_usage >= median_usage * input.get_thresholds().uneven_factor)
            .then_some((candidate, median_usage))
    })?;

    let request = select_request(
        input,
        Cpu,
        draft.request.cpu.current,
        percentile::compute_bounds(input, Cpu, candidate.basis),
    );
    draft.request.cpu.apply_floor(request);
    let is_daemon_set = input.get_workload().id.kind == Kind::DaemonSet;
    draft.is_patchable &= !is_daemon_set;
    let replica = BusiestReplica {
        pod: candidate.pod.to_owned(),
        percentile: input.policy.percentile.cpu,
        usage: candidate.basis.percentile_usage,
        median_usage,
    };
    Some(UsageNote::UnevenReplicas { replica, is_daemon_set }.into())
}
