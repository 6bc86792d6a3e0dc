//! When the memory limit is kept, lowered or added. `WorkloadFixture::with_constant_usage` has a peak of
//! 300Mi.

use kubectl_rightsize::k8s::inventory::LimitRange;
use kubectl_rightsize::k8s::resource::Resource::Memory;
use kubectl_rightsize::k8s::resource::{Amount, PerResource};
use kubectl_rightsize::sizing::usage::history::HighWaterMark;
use kubectl_rightsize::sizing::usage::peaks::UsagePeak;

use super::{
    FULL_WINDOW_DAYS, NOW, OVERSIZED, RIGHT_SIZED, WorkloadFixture, days_to_timestamp, format_resources,
    parse_resources,
};
use crate::command::BYTES_PER_MIB;

impl WorkloadFixture {
    fn with_high_water_mark(mut self, mebibytes: f64) -> Self {
        self.get_last_metrics_mut()
            .high_water_marks
            .push(HighWaterMark { at: NOW, bytes: mebibytes * BYTES_PER_MIB });
        self
    }

    fn with_limit_range(mut self, range: LimitRange) -> Self {
        self.constraints.limit_ranges.push(LimitRange { namespace: "shop".into(), ..range });
        self
    }
}

#[test]
fn limit_is_kept_unless_it_exceeds_eight_times_the_request_and_the_peak() {
    WorkloadFixture::with_constant_usage("230m - 1Gi 1Gi").assert_advice("230m - 352Mi 1Gi", &[]);
    WorkloadFixture::with_constant_usage("230m - 1Gi 2816Mi").assert_advice("230m - 352Mi 2816Mi", &[]);
    WorkloadFixture::with_constant_usage("230m - 1Gi 64Gi").assert_advice("230m - 352Mi 2816Mi", &[]);
}

#[test]
fn small_container_keeps_a_fixed_margin_over_its_peak() {
    let create_fixture = |declared| {
        WorkloadFixture::new(declared).with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (0.2, 20.0))
    };
    create_fixture("230m - 70Mi 170Mi").assert_advice("230m - 32Mi 170Mi", &[]);
    create_fixture("230m - 32Mi -").assert_advice("230m - 32Mi 280Mi", &[]);
}

#[test]
fn high_water_mark_stops_a_decrease_and_causes_no_increase() {
    WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_high_water_mark(3000.0)
        .assert_advice("230m - 432Mi 3456Mi", &["request-ratio"]);
    WorkloadFixture::with_constant_usage("230m - 352Mi -")
        .with_high_water_mark(2000.0)
        .assert_advice("230m - 352Mi 2304Mi", &[]);
    WorkloadFixture::with_constant_usage("230m - 352Mi 512Mi")
        .with_high_water_mark(512.0)
        .assert_advice("230m - 352Mi 512Mi", &[]);
    WorkloadFixture::with_constant_usage("1 1 4Gi 4Gi")
        .with_high_water_mark(2000.0)
        .assert_advice("1 1 2304Mi 2304Mi", &["guaranteed"]);
}

#[test]
fn peak_rule_lowers_the_limit_but_not_under_the_high_water_mark() {
    let fixture = WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_changes(|fixture| fixture.policy.memory_limit = "peak".parse().unwrap());
    fixture.assert_advice("230m - 352Mi 456Mi", &[]);
    fixture.with_high_water_mark(1000.0).assert_advice("230m - 352Mi 1152Mi", &[]);
}

#[test]
fn peak_before_the_window_counts_for_the_limit_and_the_request() {
    let create_fixture = |days: f64| {
        let peak = UsagePeak {
            container: "app".into(),
            resource: Memory,
            value: 1200.0 * BYTES_PER_MIB,
            at: days_to_timestamp(days),
        };
        WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_changes(|fixture| fixture.history.older_peaks.push(peak))
    };
    create_fixture(-30.0).assert_advice("230m - 608Mi 4Gi", &["rare-peak"]);
    create_fixture(-36.0).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn limit_range_ratio_lowers_the_limit_to_no_less_than_twice_the_peak() {
    let range =
        LimitRange { max_ratio: PerResource { cpu: None, memory: Some(1200) }, ..LimitRange::default() };
    WorkloadFixture::with_constant_usage("230m - 4Gi 4Gi")
        .with_limit_range(range)
        .assert_advice("230m - 512Mi 608Mi", &["limit-range"]);
}

#[test]
fn no_limit_is_added_if_admission_allows_less_than_twice_the_peak() {
    let create_fixture = |mebibytes| {
        let max = PerResource { cpu: None, memory: Some(Amount::from_mebibytes(mebibytes)) };
        WorkloadFixture::with_constant_usage("230m - 352Mi -")
            .with_limit_range(LimitRange { max, ..LimitRange::default() })
    };
    create_fixture(800).assert_advice("230m - 352Mi 800Mi", &["limit-range"]);
    create_fixture(500).assert_advice("230m - 352Mi -", &["limit-range"]);
}

#[test]
fn pod_level_limit_gets_no_container_limit_and_rises_after_an_oom_kill() {
    let fixture = WorkloadFixture::with_constant_usage("230m - - -").with_changes(|fixture| {
        fixture.history.workload.template.resources = parse_resources("- - 400Mi 512Mi")
    });
    fixture.assert_advice("230m - - -", &["pod-resources"]);
    assert_eq!(format_resources(fixture.compute_advice().pod_resources.recommended), "- - 400Mi 512Mi");

    let oom_killed_fixture = fixture.with_oom_kill(-1.0, Some(512));
    oom_killed_fixture.assert_advice("230m - - -", &["oom-killed", "pod-resources"]);
    assert_eq!(
        format_resources(oom_killed_fixture.compute_advice().pod_resources.recommended),
        "- - 400Mi 768Mi"
    );
}
