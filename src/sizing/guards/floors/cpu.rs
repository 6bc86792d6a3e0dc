//! CPU floors for demand that a usage percentile does not show.

use super::floor_set::{Floor, FloorSet, limit_request_decrease};
use crate::k8s::resource::Resource::Cpu;
use crate::k8s::resource::{Amount, Field};
use crate::k8s::rules::pod::Pod;
use crate::k8s::time::{DAY, Period};
use crate::k8s::workload::Role;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::policy::IdlePolicy;
use crate::sizing::profile::STARTUP_SECONDS;
use crate::sizing::usage::history::{
    ContainerHistory, ContainerMetrics, ContainerStart, CpuPressure, StartupSample,
};
use crate::sizing::usage::series::MAX_SCRAPE_GAP_SECONDS;

/// A container is in startup while its CPU usage exceeds this multiple of its steady-state usage.
const STARTUP_RATE_FACTOR: f64 = 1.5;

/// CPU usage whose p99 is far above its p90, both in cores.
#[derive(Clone, Debug, PartialEq)]
pub struct BurstNote {
    pub p99: f64,
    pub p90: f64,
    pub floor: Amount,
}

/// A request sized on idle usage would starve a bursty container on a contended node.
pub fn find_burst_floor(input: &SizingInput, draft: &ResourceDraft) -> Option<FloorSet<BurstNote>> {
    let (usage, factor) = (input.summary.usage.cpu?, input.get_thresholds().bursty_factor);
    limit_request_decrease(draft, Cpu, Cpu.to_amount(usage.p99 / factor), |floor| BurstNote {
        p99: usage.p99,
        p90: usage.p90,
        floor,
    })
}

/// The CPU time of a container start, and the deadline that the probes set for it.
#[derive(Clone, Debug, PartialEq)]
pub struct StartupCpuNote {
    pub cpu_seconds: f64,
    pub deadline_seconds: u32,
    pub floor: Amount,
}

/// On a saturated node a container gets only its CPU request, and a slow start then fails its probes.
pub fn find_startup_floor(input: &SizingInput, draft: &ResourceDraft) -> Option<FloorSet<StartupCpuNote>> {
    let deadline = input.container.startup_deadline.filter(|seconds| *seconds > 0)?;
    let starts = input.summary.container_histories.iter().flat_map(|container_history| {
        container_history
            .metrics
            .starts
            .iter()
            .filter(|start| is_confirmed_start(input, container_history, start))
    });
    let cpu_seconds = starts
        .map(|start| {
            measure_startup_cpu(&start.cpu_samples, deadline.into(), input.summary.percentile_usage.cpu)
        })
        .reduce(f64::max)?;
    limit_request_decrease(draft, Cpu, Cpu.to_amount(cpu_seconds / f64::from(deadline)), |floor| {
        StartupCpuNote { cpu_seconds, deadline_seconds: deadline, floor }
    })
}

/// Excludes false starts: at the retention boundary every series begins, with the cumulative CPU time of the
/// container's lifetime.
fn is_confirmed_start(
    input: &SizingInput,
    container_history: &ContainerHistory,
    start: &ContainerStart,
) -> bool {
    let history_start = input.context.window.get_step_start(input.summary.span.start);
    let mut live_pods = input.get_pods().filter(|pod| pod.name == container_history.pod);
    let is_first_sample_plausible = match start.cpu_samples[..] {
        [first, second, ..] => first.cpu_seconds <= 2.0 * (second.cpu_seconds - first.cpu_seconds),
        _ => false,
    };
    start.at > history_start + MAX_SCRAPE_GAP_SECONDS
        || is_first_sample_plausible
        || live_pods.any(|pod| {
            pod.started_at.is_some_and(|started_at| {
                (started_at..started_at + MAX_SCRAPE_GAP_SECONDS).contains(&start.at)
            })
        })
}

/// Returns the CPU seconds used until the rate dropped to the steady state, or until `deadline`.
fn measure_startup_cpu(samples: &[StartupSample], deadline: f64, steady_cores: f64) -> f64 {
    // The first sample is at most one scrape interval after the start.
    let first_interval = samples.get(1).map_or(deadline, |second| second.elapsed_seconds.into());
    let later_points =
        samples.iter().map(|sample| (f64::from(sample.elapsed_seconds), f64::from(sample.cpu_seconds)));
    let points: Vec<_> = std::iter::once((-first_interval, 0.0)).chain(later_points).collect();
    let rates: Vec<_> =
        points.windows(2).map(|pair| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0)).collect();
    let is_starting =
        |index: usize| rates.get(index).is_some_and(|rate| *rate > steady_cores * STARTUP_RATE_FACTOR);
    let mut cpu_seconds = 0.0;
    for (index, &(elapsed, total)) in points[1..].iter().enumerate() {
        if is_starting(index) {
            // Past the deadline, the rate stayed high only if the next interval shows that too.
            let later_rate =
                if is_starting(index + 1) { rates[index].min(rates[index + 1]) } else { steady_cores };
            cpu_seconds = total - later_rate * (elapsed - deadline).max(0.0);
        }
        if elapsed >= deadline {
            break;
        }
    }
    cpu_seconds
}

/// The fraction of time in which the container waited for a CPU.
#[derive(Clone, Debug, PartialEq)]
pub struct CpuPressureNote {
    pub waiting_fraction: f64,
}

/// Under CPU pressure, measured usage understates demand.
pub fn find_pressure_floor(input: &SizingInput, _: &ResourceDraft) -> Option<FloorSet<CpuPressureNote>> {
    let iter_pressures = || {
        input
            .summary
            .container_histories
            .iter()
            .map(|container_history| container_history.metrics.cpu_pressure)
    };
    let mut total = CpuPressure::default();
    iter_pressures().for_each(|pressure| total += pressure);
    // A long-lived pod on a saturated node counts individually, even if the other pods had no pressure.
    let long_lived_pressures = iter_pressures().filter(|pressure| pressure.observed_seconds >= DAY as f64);
    let waiting_fractions = long_lived_pressures
        .chain([total])
        .map(|pressure| pressure.waiting_seconds / pressure.observed_seconds);
    let waiting_fraction = waiting_fractions
        .filter(|waiting_fraction| *waiting_fraction > input.get_thresholds().cpu_pressure_fraction)
        .reduce(f64::max)?;
    let note = CpuPressureNote { waiting_fraction };
    Some(FloorSet::new(note).with_floor(Cpu, Field::Request, Floor::Current))
}

/// A large CPU request whose usage never exceeded the idle threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct IdleNote {
    pub threshold_millicores: f64,
    pub history: Period,
    pub request: Amount,
}

/// Metrics cannot distinguish a standby from an abandoned workload, so neither is decreased.
pub fn find_idle_floor(input: &SizingInput, draft: &ResourceDraft) -> Option<FloorSet<IdleNote>> {
    let (thresholds, template) = (input.get_thresholds(), &input.get_workload().template);
    let is_large = |request: &Amount| request.as_f64() >= thresholds.idle_request_millicores;
    if input.policy.idle == IdlePolicy::Size || !is_idle(input, &input.container.name) {
        return None;
    }
    // After a failover, a standby's small sidecars also receive load.
    let find_idle_pod_request = || {
        let mut long_running_containers =
            template.containers.iter().filter(|container| container.role != Role::Init);
        let request =
            Pod::new(template, &input.get_limit_ranges()).compute_effective_amount(Cpu, Field::Request);
        (is_large(&request) && long_running_containers.all(|container| is_idle(input, &container.name)))
            .then_some(request)
    };
    let request = Some(draft.request.cpu.current).filter(is_large).or_else(find_idle_pod_request)?;
    let note = IdleNote {
        threshold_millicores: thresholds.idle_usage_millicores,
        history: Period(input.summary.span_seconds),
        request,
    };
    Some(FloorSet::new(note).forbid_all_decreases())
}

/// Whether the container has CPU samples outside startup, and none above the idle threshold.
fn is_idle<'a>(input: &SizingInput<'a>, container: &str) -> bool {
    let window = input.context.window;
    let get_cores_after_startup = |container_history: &'a ContainerHistory| {
        let ContainerMetrics { usage, starts, .. } = &container_history.metrics;
        let start_steps = starts
            .iter()
            .map(move |start| window.get_step_at(start.at as f64))
            .chain([usage.cpu.get_step_range().start]);
        let is_starting = move |step| {
            start_steps
                .clone()
                .any(|start| (0..=window.count_steps_in(STARTUP_SECONDS)).contains(&(step - start)))
        };
        usage
            .cpu
            .iter_points()
            .filter(move |(step, _)| !is_starting(*step))
            .map(|(_, cores)| f64::from(cores))
    };
    let mut cores =
        input.history.get_container_histories(container).flat_map(get_cores_after_startup).peekable();
    cores.peek().is_some()
        && cores.all(|cores| Cpu.to_amount(cores).as_f64() <= input.get_thresholds().idle_usage_millicores)
}
