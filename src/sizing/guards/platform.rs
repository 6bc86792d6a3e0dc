//! Fargate and GKE Autopilot round a pod's requests up to their billable sizes.

use crate::k8s::kind::Kind;
use crate::k8s::resource::Resource::{self, Cpu};
use crate::k8s::resource::{Amount, Field, PerResource};
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::{Platform, Role, Workload};
use crate::sizing::note::PodNote;
use crate::sizing::state::PodSizingState;

type PodSize = PerResource<Amount>;

/// Rows of (millicores, minimum memory, maximum memory, memory increment), with memory in GiB.
const FARGATE_SIZES: [(u64, f64, f64, f64); 8] = [
    (250, 0.5, 0.5, 0.5),
    (250, 1.0, 2.0, 1.0),
    (500, 1.0, 4.0, 1.0),
    (1000, 2.0, 8.0, 1.0),
    (2000, 4.0, 16.0, 1.0),
    (4000, 8.0, 30.0, 1.0),
    (8000, 16.0, 60.0, 4.0),
    (16_000, 32.0, 120.0, 8.0),
];
/// Fargate adds this to each pod, for the kubelet and the container runtime.
const FARGATE_OVERHEAD: Amount = Amount::from_mebibytes(256);

/// Autopilot compute classes as (name, minimum GiB per core, maximum GiB per core). The first is the default.
const AUTOPILOT_RATIOS: [(Option<&str>, f64, f64); 3] =
    [(None, 1.0, 6.5), (Some("Balanced"), 1.0, 8.0), (Some("Scale-Out"), 4.0, 4.0)];
const GIBIBYTE: f64 = (1_u64 << 30) as f64;

/// Rounds the requests up to the billed size, and reverts a decrease that does not change that size.
pub fn round_to_platform_size(pod: &mut PodSizingState) {
    let workload = pod.get_workload();
    let get_requests =
        |pod: Pod| PerResource::from_fn(|resource| pod.compute_effective_amount(resource, Field::Request));
    let (current, recommended) =
        (get_requests(pod.build_current_pod()), get_requests(pod.build_recommended_pod()));
    if current == recommended {
        return;
    }
    let Some(size) = find_billed_size(workload, recommended) else { return };
    let platform = workload.template.platform;
    let has_no_savings = find_billed_size(workload, current) == Some(size)
        && Resource::ALL.into_iter().all(|resource| recommended[resource] <= current[resource]);
    for resource in Resource::ALL {
        if has_no_savings {
            for state in pod.iter_editable_mut().filter(|state| state.draft.request[resource].is_decreased())
            {
                state.draft.forbid_decrease(resource);
                state.add_note(PodNote::BilledSizeUnchanged { platform, size, resource });
            }
            continue;
        }
        let surplus = Amount(size[resource].0.saturating_sub(recommended[resource].0));
        let candidates = pod
            .iter_editable_mut()
            .filter(|state| state.bounds.is_some() && state.input.container.role != Role::Init);
        let largest_container = candidates.max_by_key(|state| state.draft.request[resource].value);
        if let Some(state) = largest_container.filter(|state| {
            surplus > Amount::ZERO
                && state.draft.request[resource].ceiling > state.draft.request[resource].value
        }) {
            let (request, limit) = (&mut state.draft.request[resource], &mut state.draft.limit[resource]);
            request.value = request.value + surplus;
            limit.value = limit.value.max(request.value);
            state.add_note(PodNote::RoundedToBilledSize { platform, size, resource });
        }
    }
}

/// Returns the size to which the platform rounds `requests`, or `None` if no fixed size applies.
fn find_billed_size(workload: &Workload, requests: PodSize) -> Option<PodSize> {
    match workload.template.platform {
        Platform::Standard => None,
        Platform::Fargate => {
            FARGATE_SIZES.into_iter().find_map(|(millicores, min_gibibytes, max_gibibytes, step)| {
                let gibibytes = (((requests.memory + FARGATE_OVERHEAD).as_f64() / GIBIBYTE / step).ceil()
                    * step)
                    .max(min_gibibytes);
                let memory = Amount(Amount::from_f64_ceil(gibibytes * GIBIBYTE).0 - FARGATE_OVERHEAD.0);
                (requests.cpu.0 <= millicores && gibibytes <= max_gibibytes)
                    .then_some(PodSize { cpu: Amount(millicores), memory })
            })
        }
        // A DaemonSet has lower minimums than the policy's defaults, and no ratio.
        _ if workload.id.kind == Kind::DaemonSet => None,
        platform => {
            let class =
                workload.template.node_selector.get("cloud.google.com/compute-class").map(String::as_str);
            let (_, min_ratio, max_ratio) = AUTOPILOT_RATIOS.into_iter().find(|(name, ..)| *name == class)?;
            let can_burst = platform == Platform::AutopilotWithBursting;
            let (min_cpu, min_memory) = if can_burst && class.is_none() { (50, 52) } else { (250, 512) };
            let cpu = requests
                .cpu
                .max(Amount(min_cpu))
                .max(Cpu.to_amount(requests.memory.as_f64() / GIBIBYTE / max_ratio));
            let cpu = if can_burst { cpu } else { Amount(cpu.0.next_multiple_of(250)) };
            let min_memory_for_cpu =
                Amount::from_mebibytes((Cpu.to_base_units(cpu) * min_ratio * 1024.0).ceil() as u64);
            Some(PodSize {
                cpu,
                memory: requests.memory.max(Amount::from_mebibytes(min_memory)).max(min_memory_for_cpu),
            })
        }
    }
}
