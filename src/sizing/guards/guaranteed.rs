//! Preserves or establishes the Guaranteed QoS class, which is evicted last and may have exclusive cores. It
//! requires every request to equal its limit.

use crate::k8s::resource::PerResource;
use crate::k8s::resource::Resource::{self, Cpu, Memory};
use crate::k8s::resource::{Amount, MILLICORES_PER_CORE};
use crate::k8s::workload::Qos;
use crate::sizing::draft::UNLIMITED;
use crate::sizing::limit_basis::LimitBasis;
use crate::sizing::memory_limit::compute_limit_floor;
use crate::sizing::note::PodNote;
use crate::sizing::policy::{MemoryLimitPolicy, QosPolicy};
use crate::sizing::state::{ContainerSizingState, PodSizingState};

/// Sets requests equal to limits if the policy or platform requires it. Returns true if it did.
pub fn enforce_guaranteed_qos(pod: &mut PodSizingState) -> bool {
    let current = pod.build_current_pod();
    let is_guaranteed = current.compute_qos_class() == Qos::Guaranteed;
    let has_qos_policy = |qos| pod.containers.iter().any(|state| state.input.policy.qos == qos);
    let platform = pod.get_workload().template.platform;
    let is_required = platform.enforces_requests()
        || has_qos_policy(QosPolicy::Guaranteed)
        || is_guaranteed && !has_qos_policy(QosPolicy::Burstable);
    // Pod-level resources alone determine the QoS class.
    if current.has_pod_level_resources() || !is_required {
        return false;
    }
    let sizes: Vec<_> =
        pod.containers.iter().map(|state| Some((size_cpu(state)?, size_memory(state)?))).collect();
    let blocking_container = pod.containers.iter().zip(&sizes).find(|(state, size)| {
        let resources = state.draft.get_current_resources();
        size.is_none()
            || !state.is_editable()
                && Resource::ALL
                    .into_iter()
                    .any(|resource| resources[resource].request != resources[resource].limit)
    });
    if let Some((state, _)) = blocking_container {
        let note = PodNote::GuaranteedInfeasible { container: state.input.container.name.clone() };
        pod.iter_editable_mut().for_each(|state| state.add_note(note.clone()));
        return false;
    }
    for (state, (cpu, (memory, memory_basis))) in pod
        .containers
        .iter_mut()
        .zip(sizes.into_iter().flatten())
        .filter(|(state, _)| state.input.error.is_none())
    {
        let mut burstable_savings = Vec::new();
        for (resource, size) in [(Cpu, cpu), (Memory, memory)] {
            let saving = Amount(size.0.saturating_sub(state.draft.request[resource].value.0));
            if saving > Amount::ZERO {
                burstable_savings.push((resource, saving));
            }
            (state.draft.request[resource].value, state.draft.limit[resource].value) = (size, size);
        }
        let size = PerResource { cpu, memory };
        state.add_note(if platform.enforces_requests() {
            PodNote::RequestsEnforced { platform, size, memory_basis }
        } else {
            PodNote::Guaranteed { was_guaranteed: is_guaranteed, size, memory_basis, burstable_savings }
        });
    }
    true
}

/// Returns the CPU request and limit. Never decreases them, because a lower limit causes throttling.
fn size_cpu(ContainerSizingState { draft, bounds, .. }: &ContainerSizingState) -> Option<Amount> {
    let (request, limit) = (draft.request.cpu, draft.limit.cpu);
    let base_size = match limit.current {
        UNLIMITED if limit.floor == UNLIMITED => return None,
        UNLIMITED => bounds.as_ref()?.cpu.upper.max(request.current),
        current => current.max(limit.floor),
    };
    let size = base_size.max(request.value);
    let is_whole_cores =
        request.current > Amount::ZERO && request.current.0.is_multiple_of(MILLICORES_PER_CORE);
    Some(match size {
        _ if size == limit.current => size,
        _ if is_whole_cores => {
            Amount(size.0.div_ceil(MILLICORES_PER_CORE).saturating_mul(MILLICORES_PER_CORE))
        }
        _ => Cpu.round_up_amount(size),
    })
}

/// Returns the memory request and limit, and the basis of a changed size.
fn size_memory(
    ContainerSizingState { input, draft, bounds, .. }: &ContainerSizingState,
) -> Option<(Amount, Option<LimitBasis>)> {
    let (request, limit, thresholds) = (draft.request.memory, draft.limit.memory, input.get_thresholds());
    let peak = input.summary.get_peak_with_oom_kills();
    let headroom = match input.policy.memory_limit {
        MemoryLimitPolicy::Peak(Some(factor)) => factor,
        _ => thresholds.headroom,
    };
    // Each candidate is an amount and its basis.
    let required = (
        peak.scale_by(headroom).max(input.policy.minimum.memory),
        LimitBasis::PeakMultiple { factor: headroom, peak },
    );
    let rounded_required = Memory.round_up_amount(required.0);
    let band_min = peak.scale_by(thresholds.guaranteed_band_low).min(rounded_required);
    let ((target, basis), band_max) = if input.policy.memory_limit == MemoryLimitPolicy::Auto
        && limit.current >= band_min
    {
        let floor = compute_limit_floor(input, thresholds.coupled_limit_factor);
        let target = std::cmp::max_by_key(required, (floor.compute_amount(), floor), |(amount, _)| *amount);
        let band_max = Memory.round_up_amount(target.0).scale_by(1.0 + input.policy.tolerance);
        (target, band_max)
    } else {
        let band_max = peak.scale_by(thresholds.guaranteed_band_high).max(rounded_required);
        (required, band_max)
    };
    let keeps_current = bounds.is_none() || (band_min..=band_max).contains(&limit.current);
    // The floors and ceilings of earlier guards still apply.
    let floor = request.floor.max(limit.floor);
    let ceiling =
        if request.current == limit.current { limit.ceiling.min(request.ceiling) } else { limit.ceiling };
    let size = if keeps_current { limit.current } else { Memory.round_up_amount(target) }.min(ceiling);
    let size = if size >= floor { size } else { limit.select_value_at_least(floor) };
    let is_target = size != limit.current && size == Memory.round_up_amount(target);
    (size != UNLIMITED).then_some((size, is_target.then_some(basis)))
}
