//! The initial proposal, before any guard: the strategy's bounds, the tolerance band and the limits.

use super::draft::to_optional_amount;
use super::draft::{ResourceDraft, UNLIMITED};
use super::input::SizingInput;
use super::memory_limit::{self, get_limit_to_request_ratio, select_memory_limit};
use super::note::{LimitNote, Note, RequestNote};
use super::policy::{CpuLimitPolicy, Policy, Strategy};
use super::state::ContainerSizingState;
use super::strategy::percentile::{self, RequestBasis};
use super::strategy::vpa;
use crate::k8s::resource::Resource::{self, Cpu, Memory};
use crate::k8s::resource::{Amount, Bounds, PerResource};

/// Minimum absolute tolerance: a request within this distance of the target is unchanged.
const MIN_REQUEST_TOLERANCE: PerResource<Amount> =
    PerResource { cpu: Amount(10), memory: Amount::from_mebibytes(16) };

pub fn compute_strategy_bounds(input: &SizingInput) -> PerResource<(Bounds, RequestNote)> {
    match input.policy.strategy {
        Strategy::Percentile => PerResource::from_fn(|resource| {
            (
                percentile::compute_bounds(input, resource, RequestBasis::from_input(input, resource)),
                percentile::build_target_note(input, resource),
            )
        }),
        Strategy::Vpa => vpa::compute_bounds(input),
    }
}

pub fn propose_values(state: &mut ContainerSizingState) {
    let strategy_results = compute_strategy_bounds(&state.input);
    state.bounds = Some(PerResource::from_fn(|resource| strategy_results[resource].0));
    for resource in Resource::ALL {
        let (bounds, calculation) = &strategy_results[resource];

        state.draft.request[resource].value = round_target(resource, *bounds);
        state.add_note(calculation.clone());
        if resource == Memory && state.input.policy.strategy == Strategy::Percentile {
            state.apply_guard(|input, _| percentile::find_memory_spike(input));
        }
        state.apply_guard(|input, draft| {
            let request = &mut draft.request[resource];
            request.value = select_request(input, resource, request.current, *bounds);
            (request.value == request.current).then(|| {
                RequestNote::WithinBand { resource, request: request.current, bounds: *bounds }.into()
            })
        });
    }
    state.draft.proposed_requests = PerResource::from_fn(|resource| state.draft.request[resource].value);
    state.apply_guard(memory_limit::propose_limit);
    state.apply_guard(propose_cpu_limit);
    for resource in Resource::ALL {
        state.apply_guard(|input, draft| {
            vpa::get_container_policy(input)
                .filter(|policy| input.policy.strategy == Strategy::Vpa && !policy.controlled[resource])?;
            draft.freeze(resource);
            Some(RequestNote::NotControlledByVpa { resource }.into())
        });
    }
}

/// Rounds the target up, capped at `bounds.upper` so that it does not exceed a VPA's `maxAllowed`.
fn round_target(resource: Resource, bounds: Bounds) -> Amount {
    resource.round_up_amount(bounds.target).min(bounds.upper)
}

/// Returns `current` if it is within `bounds` or within the tolerance of the target, else the target.
pub fn select_request(input: &SizingInput, resource: Resource, current: Amount, bounds: Bounds) -> Amount {
    let is_within_tolerance = Amount(current.0.abs_diff(bounds.target.0))
        <= bounds.target.scale_by(input.policy.tolerance).max(MIN_REQUEST_TOLERANCE[resource]);
    // The default minimum only avoids tiny values. A higher, configured minimum is enforced.
    let configured_minimum = Some(input.policy.minimum[resource])
        .filter(|minimum| *minimum > Policy::default().minimum[resource] && *minimum <= bounds.target);
    let keeps_current = current > Amount::ZERO
        && Some(current) >= configured_minimum
        && (is_within_tolerance || (bounds.lower..=bounds.upper).contains(&current));
    if keeps_current { current } else { round_target(resource, bounds) }
}

fn propose_cpu_limit(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let limit = &mut draft.limit.cpu;
    if input.policy.cpu_limit == CpuLimitPolicy::Remove && limit.current != UNLIMITED {
        limit.value = UNLIMITED;
        return Some(LimitNote::CpuLimitRemoved.into());
    }
    (draft.request.cpu.value >= limit.value).then(|| set_cpu_limit_to_double_request(draft))
}

fn set_cpu_limit_to_double_request(draft: &mut ResourceDraft) -> Note {
    draft.limit.cpu.value = Cpu.round_up_amount(draft.request.cpu.value.scale_by(2.0));
    LimitNote::CpuLimitTwiceRequest { limit: draft.limit.cpu.value }.into()
}

/// Raises each limit above its request again after guards have changed the requests.
pub fn raise_limits_above_requests(state: &mut ContainerSizingState) {
    state.apply_guard(|_, draft| {
        let (request, limit) = (draft.request.cpu, draft.limit.cpu);
        (request.value > limit.value || request.is_increased() && request.value == limit.value)
            .then(|| set_cpu_limit_to_double_request(draft))
    });
    state.apply_guard(|input, draft| {
        let (request, limit) = (&mut draft.request.memory, &mut draft.limit.memory);
        let required_limit = request.value.scale_by(get_limit_to_request_ratio(input));
        let selected_limit = select_memory_limit(input, limit.current, required_limit, request.value);
        let keeps_current = !request.is_increased() && limit.current <= selected_limit;
        let new_limit = if keeps_current { limit.current } else { selected_limit }.min(limit.ceiling);
        let is_increased = limit.value < required_limit && limit.value < new_limit;
        if is_increased {
            limit.value = new_limit;
        }
        request.apply_ceiling(limit.value);
        is_increased.then(|| {
            LimitNote::MemoryLimitAboveRequest {
                request: request.value,
                limit: to_optional_amount(new_limit),
            }
            .into()
        })
    });
}
