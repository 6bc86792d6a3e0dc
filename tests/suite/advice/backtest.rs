//! The backtest's split into sizing and evaluation periods, and its scores.

use kubectl_rightsize::k8s::time::{DAY, Period};
use kubectl_rightsize::sizing::backtest::{self, Backtest, Candidate};

use super::{FULL_WINDOW_DAYS, RIGHT_SIZED, WorkloadFixture, format_resources};

fn run_backtest_on_last_week(fixture: &WorkloadFixture) -> Backtest {
    backtest::run_backtest(&fixture.to_snapshot(), &|_, _| Ok(fixture.policy), Some(Period(7 * DAY)))
}

fn count_ooms_per_candidate(backtest: &Backtest) -> [usize; 4] {
    Candidate::ALL.map(|candidate| backtest.compute_score(candidate).oom_count)
}

#[test]
fn backtest_sizes_before_the_split_and_evaluates_after_it() {
    let backtest = run_backtest_on_last_week(&WorkloadFixture::new("2 - 2Gi 4Gi").with_pod_history(
        "web-0",
        FULL_WINDOW_DAYS,
        |day| if day < -3.5 { (0.2, 300.0) } else { (0.5, 400.0) },
    ));
    assert_eq!(
        format_resources(backtest.containers[0].outcomes[Candidate::Percentile as usize].values),
        RIGHT_SIZED
    );
    assert_eq!(count_ooms_per_candidate(&backtest), [0, 0, 0, 1]);
    assert_eq!(backtest.compute_score(Candidate::Percentile).fraction_above_request.cpu, Some(0.5));
}

#[test]
fn oom_kill_after_the_split_counts_against_equal_or_lower_limits() {
    assert_eq!(
        count_ooms_per_candidate(&run_backtest_on_last_week(
            &WorkloadFixture::with_constant_usage("2 - 512Mi 512Mi").with_oom_kill(-2.0, Some(512))
        )),
        [1, 1, 1, 1]
    );
    assert_eq!(
        count_ooms_per_candidate(&run_backtest_on_last_week(
            &WorkloadFixture::with_constant_usage("2 - 512Mi 512Mi")
                .with_oom_kill(-2.0, Some(512))
                .with_oom_kill(-9.0, Some(512))
        )),
        [1, 0, 0, 1]
    );
}

#[test]
fn oom_kill_is_caused_only_if_the_current_limit_would_have_prevented_it() {
    let count_ooms = |declared, later_peak: f64| {
        let mut fixture = WorkloadFixture::new(declared).with_pod_history("web-0", FULL_WINDOW_DAYS, |day| {
            (0.2, if day == -2.0 { later_peak } else { 300.0 })
        });
        fixture.policy.memory_limit = "peak".parse().unwrap();
        let score = run_backtest_on_last_week(&fixture).compute_score(Candidate::Percentile);
        (score.oom_count, score.caused_oom_count)
    };
    assert_eq!(count_ooms("2 - 1Gi 1Gi", 900.0), (1, 1));
    assert_eq!(count_ooms("2 - 1Gi -", 900.0), (1, 1));
    assert_eq!(count_ooms("2 - 1Gi 1Gi", 1100.0), (1, 0));
}
