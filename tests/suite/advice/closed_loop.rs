//! Convergence tests: each round applies the advice, simulates one week and recomputes the advice.

use std::f64::consts::TAU;

use kubectl_rightsize::k8s::autoscaler::HpaTarget::Utilization;
use kubectl_rightsize::k8s::resource::Resource::Cpu;
use kubectl_rightsize::k8s::resource::{Amount, Resources};
use kubectl_rightsize::sizing::policy::Strategy;
use kubectl_rightsize::sizing::usage::history::ResourceInterval;

use super::{WorkloadFixture, format_resources};
use crate::command::BYTES_PER_MIB;

const ROUND_COUNT: usize = 6;

/// Maps the days since the last container start and the memory limit (MiB) to the unconstrained demand: total
/// cores of all replicas, and MiB per replica.
type DemandFunction = fn(f64, f64) -> (f64, f64);

/// The resources and the HPA utilization target in effect during one week.
type AppliedConfig = (Resources, Option<u32>);

fn get_applied_config(fixture: &mut WorkloadFixture) -> AppliedConfig {
    let target = fixture
        .history
        .workload
        .hpas
        .first()
        .map(|hpa| if let Utilization(percent) = hpa.metrics[0].target { percent } else { 0 });
    (fixture.get_containers_mut()[0].resources, target)
}

/// Adds one week of pod histories from `start_day`. Also returns the OOM kill count and the replica-hours.
fn simulate_week(
    mut fixture: WorkloadFixture,
    start_day: f64,
    (resources, target): AppliedConfig,
    compute_demand: DemandFunction,
) -> (WorkloadFixture, usize, usize) {
    let memory_limit = resources.memory.limit.map_or(f64::MAX, |limit| limit.as_f64() / BYTES_PER_MIB);
    let cpu_limit = resources.cpu.limit.map_or(f64::MAX, |limit| Cpu.to_base_units(limit));
    let (mut last_start_day, mut replicas, mut hourly_samples, mut oom_kill_days) =
        (start_day, 2.0_f64, Vec::new(), Vec::new());
    for day in (0..168).map(|hour| start_day + f64::from(hour) / 24.0) {
        if compute_demand(day - last_start_day, memory_limit).1 > memory_limit {
            oom_kill_days.push(day);
            last_start_day = day;
        }
        let (cores, mebibytes) = compute_demand(day - last_start_day, memory_limit);
        let cores = cores * (1.0 + 0.4 * (TAU * day).sin());
        if let Some(percent) = target {
            let ratio = cores / replicas / Cpu.to_base_units(resources.cpu.request.unwrap()) * 100.0
                / f64::from(percent);
            replicas =
                if (ratio - 1.0).abs() > 0.1 { (replicas * ratio).ceil().clamp(2.0, 40.0) } else { replicas };
        }
        hourly_samples.push((replicas as usize, cores / replicas, mebibytes));
    }
    let throttled_ratio = hourly_samples.iter().filter(|hour| hour.1 > cpu_limit).count() as f64 / 168.0;
    for ordinal in (0..hourly_samples.iter().map(|hour| hour.0).max().unwrap()).rev() {
        fixture = fixture.with_pod_history(
            &format!("week{start_day}-{ordinal}"),
            start_day..start_day + 7.0,
            |day| match hourly_samples[((day - start_day) * 24.0).round() as usize] {
                (replicas, cores, mebibytes) if ordinal < replicas => {
                    (cores.min(cpu_limit), mebibytes.min(memory_limit))
                }
                _ => (f64::NAN, f64::NAN),
            },
        );
        fixture.get_last_metrics_mut().intervals.push(ResourceInterval {
            resources,
            cfs_periods: 1e6,
            throttled_periods: 1e6 * throttled_ratio,
            ..ResourceInterval::default()
        });
    }
    let fixture = oom_kill_days
        .iter()
        .fold(fixture, |fixture, day| fixture.with_oom_kill(*day, Some(memory_limit as u64)));
    (fixture, oom_kill_days.len(), hourly_samples.iter().map(|hour| hour.0).sum())
}

/// Returns, for each round, the applied config and the preceding week's OOM kill count and replica-hours.
fn simulate_rounds(
    mut fixture: WorkloadFixture,
    compute_demand: DemandFunction,
) -> Vec<(AppliedConfig, usize, usize)> {
    let mut weekly_configs = vec![get_applied_config(&mut fixture); 2];
    let simulate_round = |_| {
        // The window is two weeks long, so earlier samples and OOM kills have expired.
        let (history, ..) =
            simulate_week(fixture.clone(), -14.0, weekly_configs[weekly_configs.len() - 2], compute_demand);
        let (history, oom_kill_count, replica_hours) =
            simulate_week(history, -7.0, weekly_configs[weekly_configs.len() - 1], compute_demand);
        fixture.apply_advice(&history.compute_advice());
        weekly_configs.push(get_applied_config(&mut fixture));
        (get_applied_config(&mut fixture), oom_kill_count, replica_hours)
    };
    (0..ROUND_COUNT).map(simulate_round).collect()
}

/// For each strategy, asserts that the config is constant from the second round on, then calls
/// `check_rounds`.
#[track_caller]
fn assert_converges(
    fixture: &WorkloadFixture,
    compute_demand: DemandFunction,
    check_rounds: impl Fn(&[(AppliedConfig, usize, usize)]),
) {
    for strategy in [Strategy::Percentile, Strategy::Vpa] {
        let rounds = simulate_rounds(
            fixture.clone().with_changes(|fixture| fixture.policy.strategy = strategy),
            compute_demand,
        );
        let formatted_configs: Vec<_> = rounds
            .iter()
            .map(|((resources, target), ..)| format!("{} {target:?}", format_resources(*resources)))
            .collect();
        assert!(
            formatted_configs[1..].iter().all(|round| *round == formatted_configs[1]),
            "{strategy:?}: {formatted_configs:#?}"
        );
        check_rounds(&rounds);
    }
}

#[test]
fn hpa_replica_hours_are_preserved_when_the_request_is_halved() {
    assert_converges(
        &WorkloadFixture::new("2 - 1Gi 2Gi").with_hpa(2..40, Cpu, Utilization(30)),
        |_, _| (6.0, 300.0),
        |rounds| {
            let (first, last) = (rounds[0], rounds[ROUND_COUNT - 1]);
            assert!(last.0.0.cpu.request < Some(Amount(1000)));
            assert!(last.2.abs_diff(first.2) * 20 < first.2, "{} then {} replica-hours", first.2, last.2);
        },
    );
}

#[test]
fn idle_hpa_stays_at_min_replicas() {
    assert_converges(
        &WorkloadFixture::new("2 - 1Gi 2Gi").with_hpa(2..40, Cpu, Utilization(70)),
        |_, _| (0.4, 300.0),
        |rounds| {
            assert!(rounds[ROUND_COUNT - 1].0.0.cpu.request < Some(Amount(500)));
            assert!(rounds.iter().all(|round| round.2 == 2 * 168));
        },
    );
}

#[test]
fn memory_limit_is_stable_when_usage_is_proportional_to_it() {
    let jvm_fixture = WorkloadFixture::new("1 - 2Gi 2Gi")
        .with_changes(|fixture| fixture.get_containers_mut()[0].runtime.is_jvm = true);
    let assert_limit_unchanged = |rounds: &[(AppliedConfig, usize, usize)]| {
        assert_eq!(rounds[ROUND_COUNT - 1].0.0.memory.limit, Some(Amount::from_mebibytes(2048)))
    };
    assert_converges(&jvm_fixture, |_, limit| (0.4, limit * 0.85), assert_limit_unchanged);
    assert_converges(&jvm_fixture, |_, limit| (0.4, limit * 0.3), assert_limit_unchanged);
    assert_converges(
        &WorkloadFixture::new("1 - 1Gi 2Gi"),
        |_, limit| (0.4, limit * 0.98),
        assert_limit_unchanged,
    );
    assert_converges(
        &WorkloadFixture::new("1 1 2Gi 2Gi"),
        |_, limit| (0.4, limit * 0.98),
        assert_limit_unchanged,
    );
}

#[test]
fn oom_floor_persists_after_the_oom_kills_expire() {
    // The spike is shorter than the scrape interval, so only the OOM kill records it.
    let compute_demand: DemandFunction =
        |age, limit| (0.4, if age > 2.0 && limit < 700.0 { 700.0 } else { 150.0 });
    for declared in ["1 - 256Mi 512Mi", "1 1 512Mi 512Mi"] {
        assert_converges(&WorkloadFixture::new(declared), compute_demand, |rounds| {
            assert_eq!(rounds.iter().map(|round| round.1).collect::<Vec<_>>(), [3, 0, 0, 0, 0, 0])
        });
    }
}

#[test]
fn memory_leak_causes_only_one_increase() {
    assert_converges(
        &WorkloadFixture::new("1 - 512Mi 1Gi"),
        |age, _| (0.4, 300.0 + 220.0 * age),
        |rounds| {
            assert!(rounds[0].0.0.memory.limit > Some(Amount::from_mebibytes(1024)));
            assert_eq!(rounds[0].0.0.memory, rounds[ROUND_COUNT - 1].0.0.memory);
        },
    );
}

#[test]
fn cpu_limit_increases_only_until_throttling_stops() {
    assert_converges(
        &WorkloadFixture::new("250m 500m 512Mi 1Gi"),
        |_, _| (1.2, 300.0),
        |rounds| {
            assert!((Amount(840)..=Amount(2000)).contains(&rounds[ROUND_COUNT - 1].0.0.cpu.limit.unwrap()));
        },
    );
}
