//! Per-container guards, each with a case that triggers it and a similar case that must not.

use kubectl_rightsize::k8s::autoscaler::Vpa;
use kubectl_rightsize::k8s::resource::Amount;
use kubectl_rightsize::k8s::runtime::FixedHeap;
use kubectl_rightsize::k8s::time::{DAY, Period};
use kubectl_rightsize::sizing::advice::Status;
use kubectl_rightsize::sizing::policy::CpuLimitPolicy;
use kubectl_rightsize::sizing::usage::history::ResourceInterval;

use super::{
    FULL_WINDOW_DAYS, NOW, OVERSIZED, RIGHT_SIZED, WorkloadFixture, days_to_timestamp, parse_resources,
};
use crate::command::BYTES_PER_MIB;

#[test]
fn oom_floor_uses_memory_limit_at_kill_time() {
    let advice = WorkloadFixture::with_constant_usage("230m - 352Mi 512Mi")
        .with_oom_kill(-3.0, Some(512))
        .assert_advice("230m - 352Mi 768Mi", &["oom-killed"]);
    assert_eq!(
        (advice.status, advice.oom_floor),
        (Status::Underprovisioned, Some(Amount::from_mebibytes(768)))
    );
    WorkloadFixture::with_constant_usage("230m - 352Mi 768Mi")
        .with_oom_kill(-3.0, Some(512))
        .assert_advice("230m - 352Mi 768Mi", &["oom-killed"]);
    WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_oom_kill(-3.0, None)
        .assert_advice("230m - 2Gi 4Gi", &["oom-killed"]);
}

#[test]
fn oom_kill_without_samples_raises_only_the_memory_limit() {
    let fixture = WorkloadFixture::new("2 - 64Mi 128Mi")
        .with_live_pod("web-0", -0.01, |live_container| live_container.oom_killed_at = Some(NOW - 60));
    assert_eq!(
        fixture.assert_advice("2 - 64Mi 192Mi", &["short-history", "oom-killed"]).status,
        Status::Underprovisioned
    );
}

#[test]
fn oom_kill_in_both_history_and_pod_status_counts_once() {
    let fixture = WorkloadFixture::with_constant_usage("230m - 352Mi 512Mi")
        .with_oom_kill(-3.0, None)
        .with_live_pod("web-0", -14.0, |live_container| {
            live_container.oom_killed_at = Some(days_to_timestamp(-3.0) - 200)
        });
    assert_eq!(fixture.assert_advice("230m - 352Mi 768Mi", &["oom-killed"]).oom_kill_count, 1);
}

#[test]
fn oom_floor_annotation_applies_without_an_oom_kill() {
    let create_fixture = |annotation: &str| {
        WorkloadFixture::with_constant_usage("230m - 352Mi 768Mi")
            .with_container("log", "- - - -")
            .with_changes(|fixture| {
                fixture.policy.memory_limit = "peak".parse().unwrap();
                fixture.history.workload.annotations =
                    [("rightsize/oom-floor".into(), annotation.into())].into()
            })
    };
    create_fixture("log=4Gi, app=768Mi").assert_advice("230m - 352Mi 768Mi", &["oom-killed"]);
    create_fixture("log=4Gi").assert_advice("230m - 352Mi 456Mi", &[]);
    create_fixture("ap=4Gi").assert_advice("230m - 352Mi 768Mi", &["failed"]);
    assert_eq!(
        create_fixture("invalid").assert_advice("230m - 352Mi 768Mi", &["failed"]).status,
        Status::Failed
    );
}

#[test]
fn cpu_limit_is_doubled_only_for_throttling_at_the_current_limit() {
    let create_fixture = |past_resources: &str| {
        let interval = ResourceInterval {
            resources: parse_resources(past_resources),
            cfs_periods: 1e5,
            throttled_periods: 4e4,
            ..ResourceInterval::default()
        };
        WorkloadFixture::with_constant_usage("400m 500m 352Mi 456Mi")
            .with_changes(|fixture| fixture.get_last_metrics_mut().intervals.push(interval))
    };
    assert_eq!(
        create_fixture("- 500m - -").assert_advice("400m 1 352Mi 456Mi", &["throttled"]).throttled_ratio,
        Some(0.4)
    );
    create_fixture("- 500m - -")
        .with_changes(|fixture| fixture.policy.cpu_limit = CpuLimitPolicy::Remove)
        .assert_advice("400m - 352Mi 456Mi", &["throttled"]);
    create_fixture("- 250m - -").assert_advice("230m 500m 352Mi 456Mi", &[]);
    create_fixture("- - - -").assert_advice("400m 500m 352Mi 456Mi", &["throttled"]);
    create_fixture("- - - -")
        .with_live_pod("web-0", -14.0, |_| ())
        .assert_advice("400m 1 352Mi 456Mi", &["throttled"]);
}

#[test]
fn cpu_bursts_limit_a_decrease_and_cause_no_increase() {
    let get_bursty_usage = |day: f64| (if day.fract() == 0.0 { 2.0 } else { 0.1 }, 300.0);
    WorkloadFixture::new("4 - 352Mi 456Mi")
        .with_pod_history("web-0", FULL_WINDOW_DAYS, get_bursty_usage)
        .assert_advice("1 - 352Mi 456Mi", &["bursty", "rare-peak"]);
    WorkloadFixture::new("150m - 352Mi 456Mi")
        .with_pod_history("web-0", FULL_WINDOW_DAYS, get_bursty_usage)
        .assert_advice("150m - 352Mi 456Mi", &[]);
}

#[test]
fn cpu_request_is_sized_for_the_busiest_concurrent_replica() {
    let uniform_fixture =
        WorkloadFixture::new("4 - 352Mi 456Mi").with_replica_histories(200, |_| (0.2, 300.0));
    let uneven_fixture =
        uniform_fixture.clone().with_pod_history("web-200", FULL_WINDOW_DAYS, |_| (1.0, 300.0));
    assert!(
        uneven_fixture
            .assert_advice("1150m - 352Mi 456Mi", &["uneven-replicas", "rare-peak"])
            .iter_notes()
            .any(|note| note.to_string().contains("web-200"))
    );
    assert!(
        !uneven_fixture
            .with_changes(|fixture| fixture.history.workload.id.kind = "DaemonSet".into())
            .assert_advice("1150m - 352Mi 456Mi", &["uneven-replicas", "rare-peak"])
            .is_patchable
    );
    WorkloadFixture::new("4 - 352Mi 456Mi")
        .with_pod_history("old-0", -14.0..-13.0, |_| (0.45, 300.0))
        .with_pod_history("new-0", -13.0..0.0, |_| (0.2, 300.0))
        .assert_advice("230m - 352Mi 456Mi", &[]);
}

#[test]
fn release_with_higher_usage_is_sized_on_its_own_pods() {
    let create_fixture = |new_release_usage| {
        WorkloadFixture::new(OVERSIZED)
            .with_pod_history("old-0", -14.0..-0.25, |_| (0.2, 300.0))
            .with_pod_history("new-0", -0.25..0.0, move |_| new_release_usage)
    };
    create_fixture((0.4, 500.0)).assert_advice("460m - 576Mi 4Gi", &["new-release"]);
    create_fixture((0.24, 200.0)).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn fixed_heap_sets_a_floor_and_proportional_heap_keeps_the_limit() {
    let create_fixed_heap_fixture = |declared, mebibytes| {
        WorkloadFixture::with_constant_usage(declared).with_changes(|fixture| {
            fixture.get_containers_mut()[0].runtime.fixed_heap =
                Some(FixedHeap { size: Amount::from_mebibytes(mebibytes), setting: "-Xmx".into() })
        })
    };
    create_fixed_heap_fixture("230m - 352Mi 2Gi", 1800).assert_advice("230m - 352Mi 2304Mi", &["heap"]);
    create_fixed_heap_fixture(OVERSIZED, 512).assert_advice(RIGHT_SIZED, &["heap"]);
    WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_changes(|fixture| fixture.get_containers_mut()[0].runtime.is_jvm = true)
        .assert_advice("230m - 512Mi 4Gi", &["heap", "request-ratio"]);
    WorkloadFixture::with_constant_usage("2 - 2Gi -")
        .with_changes(|fixture| fixture.get_last_metrics_mut().exports_jvm_metrics = true)
        .assert_advice("230m - 352Mi -", &["heap"]);
}

#[test]
fn short_history_restricts_decreases() {
    let create_fixture = |declared, history_days: f64| {
        WorkloadFixture::new(declared).with_pod_history("web-0", -history_days..0.0, |_| (0.2, 300.0))
    };
    assert_eq!(
        create_fixture(OVERSIZED, 0.0).assert_advice(OVERSIZED, &["short-history"]).status,
        Status::InsufficientData
    );
    create_fixture(OVERSIZED, 2.9).assert_advice(OVERSIZED, &["short-history"]);
    create_fixture("50m - 100Mi -", 2.9).assert_advice("230m - 352Mi -", &["short-history"]);
    create_fixture(OVERSIZED, 6.9).assert_advice("230m - 2Gi 4Gi", &["short-history"]);
    create_fixture(OVERSIZED, 7.0).assert_advice(RIGHT_SIZED, &[]);
    create_fixture(OVERSIZED, 1.0)
        .with_changes(|fixture| fixture.policy.min_history = Some(Period(DAY)))
        .assert_advice(RIGHT_SIZED, &[]);
    create_fixture(OVERSIZED, 0.2)
        .with_pod_history("web-1", -13.0..-12.8, |_| (0.2, 300.0))
        .assert_advice(OVERSIZED, &["short-history"]);
}

#[test]
fn job_needs_three_runs_regardless_of_pod_count() {
    let create_job = |pods: &[(&str, f64)]| {
        let fixture = pods.iter().fold(WorkloadFixture::new(OVERSIZED), |fixture, (name, day)| {
            fixture.with_pod_history(name, *day..day + 0.1, |_| (0.2, 300.0))
        });
        fixture.with_changes(|fixture| fixture.history.workload.is_batch = true)
    };
    create_job(&[("a-0", -13.0), ("a-1", -13.0), ("b-0", -6.0)]).assert_advice(OVERSIZED, &["short-history"]);
    create_job(&[("a-0", -13.0), ("b-0", -7.0), ("c-0", -1.0)]).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn stale_history_unmeasured_pods_and_crash_loops_block_decreases() {
    WorkloadFixture::new(OVERSIZED)
        .with_pod_history("web-0", -14.0..-7.1, |_| (0.2, 300.0))
        .assert_advice(OVERSIZED, &["short-history", "stale"]);
    WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_live_pod("web-0", -14.0, |live_container| live_container.is_crash_looping = true)
        .assert_advice(OVERSIZED, &["crash-looping"]);
    WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_live_pod("web-1", -3.0, |_| ())
        .assert_advice(OVERSIZED, &["unmeasured-pods"]);
    WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_live_pod("web-1", -0.001, |_| ())
        .assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn usage_near_the_limit_raises_memory_for_rss_but_not_page_cache() {
    let near_limit_fixture =
        WorkloadFixture::new("230m - 512Mi 1Gi")
            .with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (0.2, 1000.0));
    near_limit_fixture.assert_advice("230m - 512Mi 1Gi", &["fills-limit"]);
    near_limit_fixture
        .clone()
        .with_changes(|fixture| fixture.get_last_metrics_mut().rss = Some(990.0 * BYTES_PER_MIB))
        .assert_advice("230m - 1152Mi 1504Mi", &[]);
    near_limit_fixture.with_oom_kill(-1.0, Some(1024)).assert_advice("230m - 1152Mi 1536Mi", &["oom-killed"]);
}

#[test]
fn memory_leak_blocks_decreases_and_causes_one_increase() {
    let create_leaking_fixture = |declared| {
        WorkloadFixture::new(declared)
            .with_pod_history("web-0", FULL_WINDOW_DAYS, |day| (0.2, 1000.0 + 50.0 * day))
    };
    assert!(
        create_leaking_fixture(OVERSIZED)
            .assert_advice("230m - 2Gi 4Gi", &["growing"])
            .iter_notes()
            .any(|note| note.to_string().contains("50Mi a day"))
    );
    create_leaking_fixture("230m - 512Mi 1200Mi").assert_advice("230m - 1120Mi 1824Mi", &["growing"]);
    let earlier_interval =
        ResourceInterval { resources: parse_resources("- - - 800Mi"), ..ResourceInterval::default() };
    create_leaking_fixture("230m - 512Mi 1200Mi")
        .with_changes(|fixture| fixture.get_last_metrics_mut().intervals.push(earlier_interval))
        .assert_advice("230m - 512Mi 1200Mi", &["growing"]);
}

#[test]
fn externally_managed_container_is_sized_but_not_patchable() {
    let vpa = Vpa { mode: "Recreate".into(), ..Vpa::default() };
    assert!(
        !WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_changes(|fixture| fixture.history.workload.vpa = Some(vpa))
            .assert_advice(RIGHT_SIZED, &["vpa"])
            .is_patchable
    );
    assert!(
        !WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_changes(|fixture| fixture.get_containers_mut()[0].is_injected = true)
            .assert_advice(RIGHT_SIZED, &["injected"])
            .is_patchable
    );
}

#[test]
fn oom_kill_unrelated_to_memory_growth_raises_the_limit() {
    let fixture = WorkloadFixture::new("230m - 400Mi 1Gi")
        .with_pod_history("old-0", -14.0..-4.0, |day| (0.2, 500.0 + 10.0 * day))
        .with_oom_kill(-4.0, Some(512));
    fixture
        .with_pod_history("new-0", -4.0..0.0, |_| (0.2, 400.0))
        .with_oom_kill(-1.0, Some(1024))
        .assert_advice("230m - 528Mi 1600Mi", &["oom-killed", "growing"]);
}

#[test]
fn memory_leak_is_detected_across_pods_with_the_same_name() {
    let sawtooth_fixture =
        WorkloadFixture::new(OVERSIZED)
            .with_pod_history("web-0", FULL_WINDOW_DAYS, |day| (0.2, 300.0 + 100.0 * ((day + 14.0) % 4.0)));
    sawtooth_fixture
        .with_changes(|fixture| fixture.history.workload.id.kind = "StatefulSet".into())
        .assert_advice("230m - 2Gi 4Gi", &["growing"]);
}

#[test]
fn usage_increase_of_a_release_is_detected_after_a_later_restart() {
    let create_fixture = |old_release_end_day| {
        WorkloadFixture::new("2 - 352Mi 456Mi")
            .with_pod_history("old-0", -14.0..old_release_end_day, |_| (0.2, 300.0))
    };
    create_fixture(-1.0)
        .with_pod_history("new-0", -1.0..-0.125, |_| (1.0, 300.0))
        .with_pod_history("again-0", -0.125..0.0, |_| (1.0, 300.0))
        .assert_advice("1150m - 352Mi 456Mi", &["new-release", "bursty", "rare-peak"]);
    create_fixture(-1.0)
        .with_pod_history("bad-0", -1.0..-0.125, |_| (1.0, 300.0))
        .with_pod_history("back-0", -0.125..0.0, |_| (0.2, 300.0))
        .assert_advice("500m - 352Mi 456Mi", &["bursty", "rare-peak"]);
}

#[test]
fn cpu_request_is_not_lowered_on_usage_throttled_by_a_previous_limit() {
    let interval = ResourceInterval {
        end: NOW - 600,
        resources: parse_resources("- 500m - -"),
        cfs_periods: 1e5,
        throttled_periods: 4e4,
        ..ResourceInterval::default()
    };
    WorkloadFixture::with_constant_usage("500m 1 352Mi 456Mi")
        .with_changes(|fixture| fixture.get_last_metrics_mut().intervals.push(interval))
        .assert_advice("500m 1 352Mi 456Mi", &["throttled"]);
}

#[test]
fn inferred_jvm_with_fluctuating_memory_is_still_increased() {
    let fluctuating_fixture =
        WorkloadFixture::new("230m - 256Mi 1Gi").with_pod_history("web-0", FULL_WINDOW_DAYS, |day| {
            (0.2, if day.fract() < -0.75 { 1000.0 } else { 600.0 })
        });
    fluctuating_fixture
        .with_changes(|fixture| fixture.get_containers_mut()[0].runtime.is_jvm = true)
        .assert_advice("230m - 1152Mi 1504Mi", &["heap"]);
}
