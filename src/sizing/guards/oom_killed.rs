//! Memory floors after OOM kills. Samples understate usage, because the peak at the kill is not scraped.

use crate::k8s::resource::Resource::Memory;
use crate::sizing::note::{Note, OomKills, UsageNote};

use crate::k8s::workload::LivePod;
use crate::sizing::draft::{ResourceDraft, UNLIMITED};
use crate::sizing::input::SizingInput;
use crate::sizing::memory_limit::{compute_headroom, select_memory_limit};
use crate::sizing::proposal::select_request;
use crate::sizing::strategy::percentile::{self, RequestBasis};

/// Minimum ratio of the new limit to the limit at an OOM kill, regardless of the policy's headroom.
const MIN_OOM_INCREASE_FACTOR: f64 = 1.2;

pub fn apply_oom_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let annotation_note = apply_annotated_oom_floor(input, draft);
    let Some((pod, last_kill)) = input.summary.oom_kills.last() else { return annotation_note };
    let kills =
        OomKills { count: input.summary.oom_kills.len(), last_pod: (*pod).to_owned(), last_at: last_kill.at };
    // Without a recorded limit, the node ran out of memory or the limit is unknown, so usage is unreliable.
    let is_resized = |pod: &LivePod| {
        pod.find_container(&input.container.name)
            .is_some_and(|live_container| live_container.is_resized_since_oom)
    };
    if input.summary.oom_kills.iter().any(|(_, kill)| kill.limit.is_none())
        || input.get_pods().any(is_resized)
    {
        draft.forbid_decrease(Memory);
    }
    let Some(oom_limit) = input.summary.get_max_oom_limit() else {
        return Some(UsageNote::OomKilledWithoutLimit { kills }.into());
    };

    // Use the limit at the time of the kill, not the current limit, so that increases do not compound.
    let peak = input.summary.get_peak_with_oom_kills();
    let bounds = percentile::compute_bounds(
        input,
        Memory,
        RequestBasis { peak_usage: peak.as_f64(), ..RequestBasis::from_input(input, Memory) },
    );
    let required_limit = peak.scale_by(compute_headroom(input).max(MIN_OOM_INCREASE_FACTOR));
    let limit = select_memory_limit(
        input,
        draft.limit.memory.current,
        required_limit,
        oom_limit.scale_by(MIN_OOM_INCREASE_FACTOR).max(peak),
    );
    draft.limit.memory.apply_floor(limit);
    draft
        .request
        .memory
        .apply_floor(select_request(input, Memory, draft.request.memory.current, bounds).min(limit));
    // Independent of the current limit, so that a second run records the same floor.
    draft.oom_floor = draft.oom_floor.max(Some(Memory.round_up_amount(required_limit)));
    Some(UsageNote::OomKilled { kills, limit_at_kill: oom_limit, required_limit: limit }.into())
}

/// Preserves an earlier increase after its OOM kills have expired from the history.
fn apply_annotated_oom_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let floor = input.annotated_oom_floor.filter(|floor| *floor != UNLIMITED)?;
    draft.oom_floor = Some(floor);
    let is_limit_increased = draft.limit.memory.apply_floor(floor);
    // An OOM kill raises the request to a fraction of the limit at that time, which is below `floor`.
    let is_request_increased = draft.request.memory.apply_floor(
        draft.request.memory.current.min(floor.scale_by(input.get_thresholds().min_request_to_peak_ratio)),
    );
    (is_limit_increased || is_request_increased).then(|| UsageNote::AnnotatedOomFloor { floor }.into())
}
