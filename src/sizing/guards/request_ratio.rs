//! Bounds the memory limit-to-request ratio, because a high ratio overcommits the node.

use crate::sizing::note::{Note, RequestNote};

use crate::k8s::rules::pod::compute_min_memory_request;
use crate::sizing::draft::{ResourceDraft, UNLIMITED};
use crate::sizing::input::SizingInput;

pub fn apply_request_ratio_floor(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let (request, limit) = (&mut draft.request.memory, draft.limit.memory);
    if limit.value == UNLIMITED {
        return None;
    }
    let min_fraction = input.get_thresholds().min_request_to_limit_ratio;
    let floor = compute_min_memory_request(limit.value, min_fraction);
    // If another guard forbids decreasing the limit, do not increase a request that usage would decrease.
    let is_limit_decrease_forbidden = limit.value == limit.current && limit.floor >= limit.current;
    let is_increased = if is_limit_decrease_forbidden && !request.is_increased() {
        request.limit_decrease(floor)
    } else {
        request.apply_floor(floor)
    };
    is_increased
        .then(|| RequestNote::RaisedForLimitRatio { request: request.value, limit: limit.value }.into())
}
