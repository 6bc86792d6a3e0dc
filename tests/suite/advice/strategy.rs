//! Bounds, the tolerance band and limit rules, in cases where no guard applies.

use kubectl_rightsize::k8s::autoscaler::{Vpa, VpaPolicy};
use kubectl_rightsize::k8s::resource::Resource::{Cpu, Memory};
use kubectl_rightsize::k8s::resource::{Amount, PerResource};
use kubectl_rightsize::sizing::advice::Status;
use kubectl_rightsize::sizing::policy::{CpuLimitPolicy, Strategy};

use super::{FULL_WINDOW_DAYS, OVERSIZED, RIGHT_SIZED, WorkloadFixture};

#[test]
fn bounds_derive_from_percentile_buffer_and_uncertainty() {
    let advice = WorkloadFixture::with_constant_usage(OVERSIZED).assert_advice(RIGHT_SIZED, &[]);
    let bounds = [Cpu, Memory].map(|resource| {
        advice.bounds[resource].map(|bounds| {
            [bounds.lower, bounds.target, bounds.upper].map(|bound| resource.format_amount(bound)).join(" ")
        })
    });
    assert_eq!(bounds, [Some("200m 230m 250m".to_owned()), Some("304Mi 352Mi 376Mi".to_owned())]);
    assert_eq!(advice.status, Status::Overprovisioned);
}

#[test]
fn values_within_the_tolerance_band_are_unchanged() {
    assert_eq!(
        WorkloadFixture::with_constant_usage("201m 1 333M 600Mi")
            .assert_advice("201m 1 333M 600Mi", &[])
            .status,
        Status::Ok
    );
    assert_eq!(
        WorkloadFixture::with_constant_usage("190m 1 333M 380Mi")
            .assert_advice("230m 1 333M 456Mi", &[])
            .status,
        Status::Underprovisioned
    );
}

#[test]
fn missing_request_is_unset_or_defaults_to_the_limit() {
    assert_eq!(
        WorkloadFixture::with_constant_usage("- - - -").assert_advice("230m - 352Mi 1216Mi", &[]).status,
        Status::Unset
    );
    WorkloadFixture::new("- 2 - 4Gi")
        .with_pod_history("web-0", -1.0..0.0, |_| (0.2, 300.0))
        .assert_advice("2 2 4Gi 4Gi", &["short-history", "guaranteed"]);
}

#[test]
fn container_with_negligible_usage_gets_the_minimums() {
    WorkloadFixture::new("400m - 1Gi 1Gi")
        .with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (0.0, 3.0))
        .assert_advice("10m - 32Mi 264Mi", &[]);
}

#[test]
fn memory_spike_increases_the_request_and_the_limit_headroom() {
    let get_usage_with_spike = |day: f64| (0.2, if day == -5.0 { 1200.0 } else { 300.0 });
    WorkloadFixture::new("2 - 512Mi 1300Mi")
        .with_pod_history("web-0", FULL_WINDOW_DAYS, get_usage_with_spike)
        .assert_advice("230m - 608Mi 2240Mi", &["spiky"]);
}

#[test]
fn memory_uses_the_maximum_pod_and_cpu_uses_all_pods() {
    let fixture = WorkloadFixture::new("2 - 4Gi 8Gi")
        .with_replica_histories(30, |_| (0.2, 300.0))
        .with_pod_history("web-30", FULL_WINDOW_DAYS, |_| (0.3, 1000.0));
    fixture.assert_advice("230m - 1152Mi 8Gi", &[]);
}

#[test]
fn cpu_limit_reached_by_the_request_becomes_twice_the_request() {
    WorkloadFixture::with_constant_usage("100m 220m 352Mi 456Mi").assert_advice("230m 460m 352Mi 456Mi", &[]);
    WorkloadFixture::with_constant_usage("230m 1 352Mi 456Mi")
        .with_changes(|fixture| fixture.policy.cpu_limit = CpuLimitPolicy::Remove)
        .assert_advice("230m - 352Mi 456Mi", &[]);
}

#[test]
fn each_memory_limit_rule_stays_above_the_peak() {
    let create_fixture = |rule: &str, declared| {
        WorkloadFixture::with_constant_usage(declared)
            .with_changes(|fixture| fixture.policy.memory_limit = rule.parse().unwrap())
    };
    create_fixture("peak:3", "230m - 1Gi 4Gi").assert_advice("230m - 352Mi 912Mi", &[]);
    create_fixture("request:1", "230m - 1Gi 4Gi").assert_advice("230m - 352Mi 352Mi", &[]);
    create_fixture("request:1", "230m - 1Gi 4Gi")
        .with_pod_history("web-1", -1.0..-0.9, |_| (0.2, 500.0))
        .assert_advice("230m - 352Mi 560Mi", &[]);
    create_fixture("keep", "230m - 100Mi 340Mi").assert_advice("230m - 340Mi 340Mi", &[]);
    create_fixture("keep", "230m - 1Gi -").assert_advice("230m - 352Mi -", &[]);
}

#[test]
fn vpa_strategy_respects_the_vpa_resource_policy() {
    let fixture = WorkloadFixture::with_constant_usage("2 - 2Gi 4Gi")
        .with_changes(|fixture| fixture.policy.strategy = Strategy::Vpa);
    // 200m is in the histogram bucket that ends at 215m, and the safety margin is 15%.
    assert_eq!(fixture.assert_advice("250m - 368Mi 2944Mi", &[]).bounds.cpu.unwrap().target, Amount(247));
    let policy = VpaPolicy {
        controlled: PerResource { cpu: true, memory: false },
        min_allowed: PerResource::default(),
        max_allowed: PerResource { cpu: Some(Amount(211)), memory: None },
    };
    let vpa = Vpa { mode: "Off".to_owned(), policies: [("*".to_owned(), policy)].into(), ..Vpa::default() };
    assert!(
        fixture
            .with_changes(|fixture| fixture.history.workload.vpa = Some(vpa))
            .assert_advice("211m - 2Gi 4Gi", &["vpa"])
            .is_patchable
    );
}

#[test]
fn min_history_narrows_the_band_of_a_short_history() {
    let fixture =
        WorkloadFixture::new("1 - 1Gi 1Gi").with_pod_history("web-0", -0.125..0.0, |_| (0.2, 300.0));
    fixture
        .with_changes(|fixture| fixture.policy.min_history = Some("2h".parse().unwrap()))
        .assert_advice("230m - 352Mi 1Gi", &[]);
}
