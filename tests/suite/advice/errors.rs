//! The errors for analyses that cannot be computed or are incomplete.

use kubectl_rightsize::commands::generate::{self, GenerateError};
use kubectl_rightsize::k8s::inventory::Node;
use kubectl_rightsize::k8s::time::{HOUR, Period};
use kubectl_rightsize::sizing::error::AnalysisError;
use kubectl_rightsize::sizing::{self, backtest, capacity};

use super::{OVERSIZED, WorkloadFixture};

#[test]
fn partial_failure_names_the_workload_and_prefers_the_fetch_failure() {
    let fixture = WorkloadFixture::with_constant_usage(OVERSIZED);
    let mut snapshot = fixture.to_snapshot();
    assert!(
        sizing::find_partial_failure(&sizing::compute_report(&snapshot, &|_, _| Ok(fixture.policy)), None)
            .is_none()
    );

    snapshot.workloads[0].workload.annotations.insert("rightsize/oom-floor".into(), "db=1Gi".into());
    let report = sizing::compute_report(&snapshot, &|_, _| Ok(fixture.policy));
    assert_eq!(
        sizing::find_partial_failure(&report, None).unwrap().to_string(),
        "1 of 1 containers failed: deployment/web in namespace shop. No advice: the annotation \
         rightsize/oom-floor names `db`, which is not a container of this workload."
    );
    let error = sizing::find_partial_failure(&report, Some(AnalysisError::NoNodes.into())).unwrap();
    assert_eq!(error.to_string(), "1 of 1 containers failed: no node could be listed");
    assert_eq!(error.get_hint(), "a role that can list nodes");
}

#[test]
fn backtest_requires_history_and_an_evaluation_period_of_one_hour() {
    assert!(backtest::validate_evaluation_period(Some(Period(HOUR - 1))).is_err());
    assert!(backtest::validate_evaluation_period(Some(Period(HOUR))).is_ok());
    let find_failure = |fixture: WorkloadFixture| {
        backtest::run_backtest(&fixture.to_snapshot(), &|_, _| Ok(fixture.policy), None)
            .find_partial_failure(None)
    };
    assert!(matches!(
        find_failure(WorkloadFixture::new(OVERSIZED)),
        Some(AnalysisError::InsufficientBacktestHistory)
    ));
    assert!(find_failure(WorkloadFixture::with_constant_usage(OVERSIZED)).is_none());
}

#[test]
fn capacity_requires_nodes_and_every_workload() {
    let mut snapshot = WorkloadFixture::new(OVERSIZED).to_snapshot();
    assert!(matches!(capacity::check_cluster_coverage(&snapshot), Err(AnalysisError::NoNodes)));
    snapshot.constraints.nodes.push(Node::default());
    assert!(capacity::check_cluster_coverage(&snapshot).is_ok());
    snapshot.is_partial = true;
    assert!(matches!(capacity::check_cluster_coverage(&snapshot), Err(AnalysisError::PartialCluster)));
}

#[test]
fn generate_quotas_rejects_a_filtered_snapshot() {
    let fixture = WorkloadFixture::with_constant_usage(OVERSIZED);
    let mut snapshot = fixture.to_snapshot();
    let report = sizing::compute_report(&snapshot, &|_, _| Ok(fixture.policy));
    assert!(generate::generate_quotas(&snapshot, &report).is_ok());
    snapshot.is_filtered = true;
    assert!(matches!(generate::generate_quotas(&snapshot, &report), Err(GenerateError::IncompleteNamespace)));
}
