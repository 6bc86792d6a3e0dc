//! Pod-level guards: HPA, QoS class and admission constraints.

use kubectl_rightsize::k8s::autoscaler::HpaTarget::{AverageValue, Utilization};
use kubectl_rightsize::k8s::autoscaler::{HpaMetric, PausedTrigger};
use kubectl_rightsize::k8s::inventory::{InventoryKind, LimitRange, Node, Quota};
use kubectl_rightsize::k8s::resource::Resource::{Cpu, Memory};
use kubectl_rightsize::k8s::resource::{Amount, PerResource};
use kubectl_rightsize::k8s::workload::Platform;
use kubectl_rightsize::sizing;
use kubectl_rightsize::sizing::policy::{CpuLimitPolicy, QosPolicy};

use super::{FULL_WINDOW_DAYS, RIGHT_SIZED, WorkloadFixture, format_resources, parse_resources};

fn get_recommended_hpa_target(fixture: &WorkloadFixture) -> u32 {
    fixture.compute_advice().hpa_targets[0].percent.recommended
}

#[test]
fn active_hpa_keeps_its_scale_out_threshold_and_replica_hours() {
    let create_fixture = |percent| {
        WorkloadFixture::new("2 - 352Mi 456Mi")
            .with_replica_histories(4, move |_| (0.02 * f64::from(percent), 300.0))
            .with_hpa(1..10, Cpu, Utilization(percent))
    };
    create_fixture(30).assert_advice("800m - 352Mi 456Mi", &["hpa"]);
    assert_eq!(get_recommended_hpa_target(&create_fixture(30)), 75);
    let replica_hours = create_fixture(30).compute_advice().replay.unwrap().replica_hours;
    assert_eq!((replica_hours.current, replica_hours.recommended), (4.0 * 336.0, 4.0 * 336.0));
    create_fixture(80).assert_advice("2 - 352Mi 456Mi", &["hpa"]);
    assert_eq!(get_recommended_hpa_target(&create_fixture(80)), 80);
}

#[test]
fn request_increase_lowers_the_hpa_target() {
    let fixture = WorkloadFixture::new("100m - 352Mi 456Mi")
        .with_replica_histories(4, |_| (0.2, 300.0))
        .with_hpa(1..10, Cpu, Utilization(200));
    fixture.assert_advice("230m - 352Mi 456Mi", &["hpa"]);
    assert_eq!(get_recommended_hpa_target(&fixture), 87);
}

#[test]
fn idle_hpa_threshold_stays_above_peak_usage() {
    let fixture = WorkloadFixture::new("2 - 352Mi 456Mi")
        .with_replica_histories(2, |day| (if day == -3.0 { 0.3 } else { 0.2 }, 300.0))
        .with_hpa(2..10, Cpu, Utilization(50));
    fixture.assert_advice("600m - 352Mi 456Mi", &["hpa"]);
    assert_eq!(get_recommended_hpa_target(&fixture), 50);
}

#[test]
fn rollout_overlap_does_not_count_as_scale_out() {
    let fixture = (0..56).fold(WorkloadFixture::new("2 - 352Mi 456Mi"), |fixture, index| {
        let start = -14.0 + f64::from(index) / 4.0;
        fixture.with_pod_history(&format!("rev{index}-0"), start..(start + 0.3).min(0.0), |_| (0.2, 300.0))
    });
    fixture.with_hpa(1..10, Cpu, Utilization(50)).assert_advice("400m - 352Mi 456Mi", &["hpa"]);
}

#[test]
fn scale_out_threshold_includes_every_container_of_the_metric() {
    let fixture = WorkloadFixture::new("1 - 352Mi 456Mi")
        .with_replica_histories(3, |_| (0.5, 300.0))
        .with_container("proxy", "1 - 352Mi 456Mi")
        .with_replica_histories(3, |_| (0.1, 300.0))
        .with_hpa(1..10, Cpu, Utilization(30));
    let injected_fixture =
        fixture.clone().with_changes(|fixture| fixture.get_containers_mut()[1].is_injected = true);
    assert_eq!(get_recommended_hpa_target(&injected_fixture), 38);
    let get_cpu_requests = |fixture: &WorkloadFixture| {
        fixture
            .compute_advice()
            .containers
            .iter()
            .map(|advice| advice.recommended.cpu.request.unwrap().0)
            .collect::<Vec<_>>()
    };
    assert_eq!((get_cpu_requests(&fixture), get_recommended_hpa_target(&fixture)), (vec![650, 270], 65));
    let container_metric_fixture = fixture
        .with_changes(|fixture| fixture.history.workload.hpas[0].metrics[0].container = Some("app".into()));
    assert_eq!(
        (get_cpu_requests(&container_metric_fixture), get_recommended_hpa_target(&container_metric_fixture)),
        (vec![575, 115], 52)
    );
}

#[test]
fn hpa_guard_depends_on_metric_type_max_replicas_and_listing() {
    let fixture = WorkloadFixture::new("2 - 2Gi 4Gi").with_replica_histories(4, |_| (0.2, 300.0));
    fixture.clone().with_hpa(1..4, Cpu, AverageValue(Amount(200))).assert_advice(RIGHT_SIZED, &[]);
    fixture.clone().with_hpa(1..4, Cpu, Utilization(10)).assert_advice("2 - 2Gi 4Gi", &["hpa-at-max", "hpa"]);
    fixture.clone().with_hpa(1..10, Memory, Utilization(60)).assert_advice("230m - 1664Mi 4Gi", &["hpa"]);
    fixture
        .with_changes(|fixture| fixture.constraints.unavailable_kinds = [InventoryKind::Hpas].into())
        .assert_advice("2 - 2Gi 4Gi", &["hpa"]);
}

#[test]
fn guaranteed_qos_is_preserved_subject_to_other_guards() {
    WorkloadFixture::with_constant_usage("1 1 2Gi 2Gi").assert_advice("1 1 608Mi 608Mi", &["guaranteed"]);
    WorkloadFixture::with_constant_usage("1 1 600Mi 600Mi").assert_advice("1 1 600Mi 600Mi", &["guaranteed"]);
    WorkloadFixture::with_constant_usage("1 1 512Mi 512Mi")
        .with_oom_kill(-1.0, Some(512))
        .assert_advice("1 1 768Mi 768Mi", &["oom-killed", "guaranteed"]);
    WorkloadFixture::new("1 1 2Gi 2Gi")
        .with_pod_history("web-0", -4.0..0.0, |_| (1.2, 300.0))
        .assert_advice("2 2 2Gi 2Gi", &["short-history", "guaranteed"]);
    WorkloadFixture::with_constant_usage("1 1 2Gi 2Gi")
        .with_changes(|fixture| fixture.policy.qos = QosPolicy::Burstable)
        .assert_advice("230m 1 352Mi 2Gi", &[]);
    WorkloadFixture::with_constant_usage("100m - 1Gi -")
        .with_changes(|fixture| fixture.policy.qos = QosPolicy::Guaranteed)
        .assert_advice("250m 250m 608Mi 608Mi", &["guaranteed"]);
}

fn create_limit_range(min: &str, max: &str) -> LimitRange {
    let parse_limits = |text: &str| PerResource::from_fn(|resource| parse_resources(text)[resource].limit);
    LimitRange {
        namespace: "shop".into(),
        min: parse_limits(min),
        max: parse_limits(max),
        ..LimitRange::default()
    }
}

#[test]
fn advice_is_clamped_to_a_limit_range_but_not_below_the_peak() {
    let create_fixture = |declared, range| {
        WorkloadFixture::with_constant_usage(declared)
            .with_changes(|fixture| fixture.constraints.limit_ranges.push(range))
    };
    let unbounded = "- - - -";
    create_fixture("2 - 2Gi 4Gi", create_limit_range("- 500m - 1Gi", unbounded))
        .assert_advice("500m - 1Gi 4Gi", &["request-ratio", "limit-range"]);
    create_fixture("230m - 352Mi 352Mi", create_limit_range(unbounded, "- - - 400Mi"))
        .assert_advice("230m - 352Mi 400Mi", &["limit-range"]);
    create_fixture("230m - 200Mi 256Mi", create_limit_range(unbounded, "- - - 256Mi"))
        .assert_advice("230m - 200Mi 256Mi", &["limit-range"]);
    let ratio_range = LimitRange {
        max_ratio: PerResource { cpu: Some(4000), memory: None },
        ..create_limit_range(unbounded, unbounded)
    };
    create_fixture("2 2 352Mi 456Mi", ratio_range).assert_advice("500m 2 352Mi 456Mi", &["limit-range"]);
    create_fixture(
        "2 - 352Mi 456Mi",
        LimitRange { is_per_pod: true, ..create_limit_range("- 1 - -", unbounded) },
    )
    .assert_advice("1 - 352Mi 456Mi", &["limit-range"]);
    let range_with_defaults =
        LimitRange { defaults: parse_resources("100m 200m - -"), ..create_limit_range(unbounded, unbounded) };
    create_fixture("- - 352Mi 456Mi", range_with_defaults).assert_advice("230m 460m 352Mi 456Mi", &[]);
}

#[test]
fn increases_share_the_remaining_quota() {
    let quota = Quota {
        namespace: "shop".into(),
        hard: parse_resources("1 - - -"),
        used: parse_resources("800m - - -"),
        ..Quota::default()
    };
    let fixture = WorkloadFixture::with_constant_usage("100m - 352Mi 456Mi")
        .with_changes(|fixture| fixture.constraints.quotas.push(quota));
    let mut snapshot = fixture.to_snapshot();
    snapshot.workloads.push(fixture.history.clone());
    let report = sizing::compute_report(&snapshot, &|_, _| Ok(fixture.policy));
    assert_eq!(
        report.iter_rows().map(|(_, advice)| format_resources(advice.recommended)).collect::<Vec<_>>(),
        ["230m - 352Mi 456Mi", "170m - 352Mi 456Mi"]
    );
}

#[test]
fn increase_is_capped_by_the_largest_node_and_pod_level_resources() {
    let create_node = |cpu| Node {
        allocatable: PerResource { cpu: Amount(cpu), memory: Amount::from_mebibytes(8192) },
        ..Node::default()
    };
    let high_cpu_fixture =
        WorkloadFixture::new("1 - 352Mi 456Mi").with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (3.8, 300.0));
    high_cpu_fixture
        .clone()
        .with_changes(|fixture| fixture.constraints.nodes = vec![create_node(2000), create_node(3920)])
        .assert_advice("3900m - 352Mi 456Mi", &["node-size"]);
    high_cpu_fixture
        .with_changes(|fixture| fixture.history.workload.template.resources = parse_resources("2 - - -"))
        .assert_advice("2 - 352Mi 456Mi", &["pod-resources"]);
}

#[test]
fn limit_range_adjustment_preserves_headroom_and_whole_cores() {
    let create_high_cpu_fixture = |declared, range| {
        WorkloadFixture::new(declared)
            .with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (3.3, 300.0))
            .with_changes(|fixture| fixture.constraints.limit_ranges.push(range))
    };
    create_high_cpu_fixture("2 2 456Mi 456Mi", create_limit_range("- - - -", "- 3500m - -"))
        .assert_advice("3 3 456Mi 456Mi", &["guaranteed", "limit-range"]);
    let range_with_defaults =
        LimitRange { defaults: parse_resources("1 2 - -"), ..create_limit_range("- - - -", "- - - -") };
    create_high_cpu_fixture("- - 352Mi 456Mi", range_with_defaults)
        .with_changes(|fixture| fixture.policy.cpu_limit = CpuLimitPolicy::Remove)
        .assert_advice("3800m 7750m 352Mi 456Mi", &["limit-range"]);
}

#[test]
fn rare_scale_out_or_hpa_at_max_replicas_blocks_decreases() {
    let fixture = WorkloadFixture::new("2 - 2Gi 4Gi").with_pod_history("web-0", FULL_WINDOW_DAYS, |day| {
        (if (-5.0..-4.7).contains(&day) { 1.0 } else { 0.2 }, 300.0)
    });
    let fixture =
        fixture.with_pod_history("web-1", -5.0..-4.7, |_| (1.0, 300.0)).with_hpa(1..10, Cpu, Utilization(70));
    fixture.assert_advice("2 - 352Mi 2816Mi", &["bursty", "rare-peak", "hpa"]);
    fixture
        .with_changes(|fixture| fixture.history.workload.hpas[0].current_replicas = Some(10))
        .assert_advice("2 - 2Gi 4Gi", &["bursty", "rare-peak", "hpa-at-max", "hpa"]);
}

#[test]
fn hpa_target_reserves_capacity_for_one_pod_failure() {
    let get_target = |replicas| {
        get_recommended_hpa_target(
            &WorkloadFixture::new("2 - 352Mi 456Mi")
                .with_replica_histories(replicas, |_| (0.6, 300.0))
                .with_hpa(1..20, Cpu, Utilization(30)),
        )
    };
    assert_eq!([2, 3, 4, 10].map(get_target), [50, 65, 75, 75]);
}

#[test]
fn paused_scaled_object_freezes_only_the_request_that_it_scales_on() {
    let metric = HpaMetric { resource: Cpu, container: None, target: Utilization(50), index: 0 };
    let trigger = PausedTrigger { scaled_object: "web".into(), metric };
    WorkloadFixture::with_constant_usage("2 - 2Gi 2Gi")
        .with_changes(|fixture| fixture.history.workload.paused_triggers.push(trigger))
        .assert_advice("2 - 352Mi 2Gi", &["hpa"]);
}

#[test]
fn increase_under_a_quota_reserves_capacity_for_the_surge_pod() {
    let create_fixture = |surge: &str, hard_limit: &str| {
        WorkloadFixture::with_constant_usage("100m - 352Mi 456Mi").with_changes(|fixture| {
            fixture.history.workload.max_surge = Some(surge.into());
            let (hard, used) =
                (parse_resources(&format!("{hard_limit} - - -")), parse_resources("100m - - -"));
            fixture.constraints.quotas.push(Quota {
                namespace: "shop".into(),
                hard,
                used,
                ..Quota::default()
            });
        })
    };
    create_fixture("0", "300m").assert_advice("230m - 352Mi 456Mi", &[]);
    create_fixture("25%", "460m").assert_advice("230m - 352Mi 456Mi", &[]);
    create_fixture("25%", "300m").assert_advice("150m - 352Mi 456Mi", &["quota"]);
}

#[test]
fn node_size_is_not_a_cap_with_node_autoprovisioning() {
    let node = Node {
        allocatable: PerResource { cpu: Amount(2000), memory: Amount::from_mebibytes(8192) },
        labels: [("karpenter.sh/nodepool".into(), "default".into())].into(),
        ..Node::default()
    };
    WorkloadFixture::new("1 - 352Mi 456Mi")
        .with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (3.0, 300.0))
        .with_changes(|fixture| fixture.constraints.nodes.push(node))
        .assert_advice("3500m - 352Mi 456Mi", &[]);
}

#[test]
fn serverless_requests_follow_the_limit_rules_and_the_billed_sizes() {
    let create_fixture = |platform, declared| {
        WorkloadFixture::with_constant_usage(declared)
            .with_changes(|fixture| fixture.history.workload.template.platform = platform)
    };
    // The smallest Fargate size with one core has 2Gi, of which the platform reserves 256Mi.
    create_fixture(Platform::Fargate, "1 - 7Gi -").assert_advice("1 - 1792Mi -", &["platform"]);
    create_fixture(Platform::Fargate, "1 - 1792Mi -").assert_advice("1 - 1792Mi -", &["platform"]);
    // Autopilot needs at least 1Gi for each core.
    create_fixture(Platform::Autopilot, "1 1 4Gi 4Gi").assert_advice("1 1 1Gi 1Gi", &["platform"]);
    create_fixture(Platform::AutopilotWithBursting, "1 - 2Gi 2Gi").assert_advice("230m - 352Mi 2Gi", &[]);
}

#[test]
fn single_commit_caps_the_hpa_target_at_the_observed_pod_load() {
    let create_fixture = |declared, percent| {
        let mut fixture = WorkloadFixture::new(declared)
            .with_replica_histories(4, |day| (if day == -3.0 { 0.9 } else { 0.4 }, 300.0))
            .with_hpa(1..10, Cpu, Utilization(percent));
        fixture.policy.restrictions.is_single_commit = true;
        fixture
    };
    let first_commit = create_fixture("2 - 352Mi 456Mi", 30);
    first_commit.assert_advice("1400m - 352Mi 456Mi", &["hpa"]);
    assert_eq!(get_recommended_hpa_target(&first_commit), 43);

    let second_commit = create_fixture("1400m - 352Mi 456Mi", 43);
    assert_eq!(get_recommended_hpa_target(&second_commit), 63);
    let before_rollout = second_commit.with_live_pod("web-0", -14.0, |live_container| {
        live_container.resources = parse_resources("2 - - -")
    });
    assert_eq!(get_recommended_hpa_target(&before_rollout), 43);
}
