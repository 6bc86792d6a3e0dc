//! The risk of a change, its reasons, and the policies that limit it.

use kubectl_rightsize::k8s::autoscaler::HpaTarget::Utilization;
use kubectl_rightsize::k8s::resource::Resource::Cpu;
use kubectl_rightsize::sizing::advice::RiskLevel::{self, High, Low, Medium};

use super::{FULL_WINDOW_DAYS, OVERSIZED, RIGHT_SIZED, WorkloadFixture};

fn get_risk_level(fixture: &WorkloadFixture) -> Option<RiskLevel> {
    fixture.compute_advice().containers.remove(0).risk.map(|risk| risk.level)
}

fn create_autoscaled_fixture() -> WorkloadFixture {
    WorkloadFixture::new("1 - 352Mi 456Mi").with_replica_histories(4, |_| (0.5, 300.0)).with_hpa(
        1..10,
        Cpu,
        Utilization(50),
    )
}

#[test]
fn risk_level_depends_on_the_kind_of_change() {
    for (declared, expected) in [
        (RIGHT_SIZED, None),
        ("100m - 200Mi 320Mi", Some(Low)),
        ("400m - 512Mi 1Gi", Some(Low)),
        ("2 - 352Mi 1Gi", Some(Medium)),
        ("230m - 352Mi -", Some(Medium)),
        ("230m - 512Mi 4Gi", Some(Medium)),
        ("1 1 2Gi 2Gi", Some(High)),
    ] {
        assert_eq!(get_risk_level(&WorkloadFixture::with_constant_usage(declared)), expected, "{declared}");
    }
    let spiky_fixture =
        WorkloadFixture::new("230m - 700Mi 1Gi").with_pod_history("web-0", FULL_WINDOW_DAYS, |day| {
            (0.2, if day == -2.0 { 500.0 } else { 300.0 })
        });
    assert_eq!(
        [spiky_fixture, create_autoscaled_fixture()].map(|fixture| get_risk_level(&fixture)),
        [Some(Medium); 2]
    );
}

#[test]
fn max_risk_skips_only_changes_above_the_level() {
    let with_max_risk =
        |fixture: WorkloadFixture, level| fixture.with_changes(|fixture| fixture.policy.max_risk = level);
    let advice = with_max_risk(WorkloadFixture::with_constant_usage("100m - 2Gi 4Gi"), Low)
        .assert_advice("230m - 2Gi 4Gi", &["max-risk"]);
    assert_eq!(advice.risk.unwrap().level, Low);
    with_max_risk(WorkloadFixture::with_constant_usage(OVERSIZED), Medium).assert_advice(RIGHT_SIZED, &[]);
    with_max_risk(WorkloadFixture::with_constant_usage("1 1 2Gi 2Gi"), Medium)
        .assert_advice("1 1 2Gi 2Gi", &["max-risk", "guaranteed"]);
    assert_eq!(get_risk_level(&with_max_risk(create_autoscaled_fixture(), Low)), None);
}

#[test]
fn max_decrease_applies_before_risk_assessment() {
    let fixture = WorkloadFixture::with_constant_usage("2 - 2Gi 2Gi")
        .with_changes(|fixture| (fixture.policy.max_decrease, fixture.policy.max_risk) = (0.5, Low));
    assert_eq!(fixture.assert_advice("1 - 1Gi 2Gi", &["max-decrease"]).risk.unwrap().level, Low);
    WorkloadFixture::with_constant_usage("1 1 8Gi 8Gi")
        .with_changes(|fixture| fixture.policy.max_decrease = 0.25)
        .assert_advice("1 1 6Gi 6Gi", &["guaranteed", "max-decrease"]);
}

#[test]
fn each_changed_value_has_the_reason_that_set_it() {
    let advice = WorkloadFixture::with_constant_usage("2 - 352Mi 512Mi")
        .with_oom_kill(-1.0, Some(512))
        .compute_advice()
        .containers
        .remove(0);
    let reasons: Vec<_> = advice.reasons.iter().map(|reason| reason.note.to_string()).collect();
    assert!(
        matches!(&reasons[..], [cpu, memory]
            if cpu.starts_with("CPU p90 is 200m over 14 days") && memory.starts_with("OOM-killed once")),
        "{reasons:?}"
    );
}
