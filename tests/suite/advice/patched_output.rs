//! End-to-end test on seeded random workloads: runs `patch`, then `lint` and `patch` on the patched
//! manifests.

use std::collections::BTreeSet;

use kubectl_rightsize::k8s::autoscaler::HpaTarget;
use kubectl_rightsize::k8s::inventory::Constraints;
use kubectl_rightsize::k8s::resource::{Amounts, PerResource, Resource};
use kubectl_rightsize::k8s::rules::limit_range::find_rejection_reason;
use kubectl_rightsize::k8s::rules::pod::Pod;
use kubectl_rightsize::k8s::workload::Container;
use kubectl_rightsize::sizing::usage::history::{ResourceInterval, Snapshot};
use kubectl_rightsize::sources::snapshot::file;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Map, Value, json};

use super::{NOW, WINDOW, WorkloadFixture, properties};
use crate::command::Shell;

const WORKLOAD_COUNT: usize = 300;

/// Generates workloads in separate namespaces, each with resources that its LimitRange admits.
fn generate_fixtures() -> Vec<WorkloadFixture> {
    let mut runner = TestRunner::new(crate::create_seeded_config(1));
    let create_fixture = |index| {
        let (mut fixture, namespace) = (
            properties::generate_fixture().new_tree(&mut runner).unwrap().current(),
            format!("team-{index:03}"),
        );
        let template = &mut fixture.history.workload.template;
        for container in &mut template.containers {
            container.image = if container.runtime.is_jvm { "openjdk:21" } else { "app:1" }.into();
            let histories = fixture
                .history
                .container_histories
                .iter_mut()
                .filter(|history| history.container == container.name);
            histories.for_each(|history| {
                history
                    .metrics
                    .intervals
                    .push(ResourceInterval { resources: container.resources, ..ResourceInterval::default() })
            });
        }
        let pod = Pod::new(template, &[]);
        fixture.constraints.limit_ranges.retain(|range| {
            !range.is_per_pod
                && Resource::ALL
                    .into_iter()
                    .all(|resource| find_rejection_reason(range, &pod, resource).is_none())
        });
        fixture.constraints.limit_ranges.iter_mut().for_each(|range| range.namespace.clone_from(&namespace));
        fixture.history.workload.id.namespace = namespace;
        fixture
    };
    (0..WORKLOAD_COUNT).map(create_fixture).collect()
}

fn to_quantities(amounts: Amounts) -> Map<String, Value> {
    let to_entry = |resource: Resource| {
        Some((resource.as_key().into(), resource.format_amount(amounts[resource]?).into()))
    };
    Resource::ALL.into_iter().filter_map(to_entry).collect()
}

fn to_container_spec(container: &Container) -> Value {
    let requests = to_quantities(PerResource::from_fn(|resource| container.resources[resource].request));
    let limits = to_quantities(PerResource::from_fn(|resource| container.resources[resource].limit));
    let args = Vec::from_iter(container.runtime.fixed_heap.iter().map(|heap| format!("-Xmx{}", heap.size.0)));
    json!({
        "name": container.name,
        "image": container.image,
        "args": args,
        "resources": {"requests": requests, "limits": limits},
    })
}

fn to_manifest(fixture: &WorkloadFixture) -> String {
    let workload = &fixture.history.workload;
    let to_document = |api_version: &str, kind: &str, spec: Value| {
        let metadata = json!({"namespace": workload.id.namespace, "name": "web"});
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
        format!("---\n{}", serde_yaml::to_string(&object).unwrap())
    };
    let containers: Value = workload.template.containers.iter().map(to_container_spec).collect();
    let mut manifest =
        to_document("apps/v1", "Deployment", json!({"template": {"spec": {"containers": containers}}}));
    for hpa in &workload.hpas {
        let HpaTarget::Utilization(percent) = hpa.metrics[0].target else {
            panic!("expected a Utilization target")
        };
        let target = json!({"type": "Utilization", "averageUtilization": percent});
        let metric = json!({
            "type": "Resource",
            "resource": {"name": hpa.metrics[0].resource.as_key(), "target": target},
        });
        let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
        let spec = json!({
            "scaleTargetRef": reference,
            "minReplicas": hpa.min_replicas,
            "maxReplicas": hpa.max_replicas,
            "metrics": [metric],
        });
        manifest += &to_document("autoscaling/v2", "HorizontalPodAutoscaler", spec);
    }
    manifest
}

#[test]
fn patched_manifests_have_no_new_lint_finding_and_need_no_second_patch() {
    let (shell, fixtures) = (Shell::new(), generate_fixtures());
    let limit_ranges = fixtures.iter().flat_map(|fixture| fixture.constraints.limit_ranges.clone()).collect();
    let workloads = fixtures.iter().map(|fixture| fixture.history.clone()).collect();
    let snapshot =
        Snapshot::new(NOW, WINDOW, workloads, Constraints { limit_ranges, ..Constraints::default() });
    file::write_snapshot(Snapshot { is_simulated: true, ..snapshot }, &shell.resolve_path("usage")).unwrap();
    let get_findings = || -> BTreeSet<String> {
        let findings = shell.get_lint_findings("apps.yaml --from usage --skip copied-values");
        findings
            .iter()
            .map(|finding| format!("{} {} {}", finding["rule"], finding["namespace"], finding["container"]))
            .collect()
    };
    for memory_limit in ["auto", "peak"] {
        shell.write_file(".rightsize.yaml", format!("memory-limit: {memory_limit}"));
        shell.write_file("apps.yaml", fixtures.iter().map(to_manifest).collect::<String>());
        let before = get_findings();
        shell.run_cli("patch apps.yaml --from usage --write").expect_success();
        let after = get_findings();

        assert_eq!(Vec::from_iter(after.difference(&before)), Vec::<&String>::new(), "{memory_limit}");
        let count_bounds_findings = |findings: &BTreeSet<String>| {
            findings.iter().filter(|finding| finding.contains("-bounds")).count()
        };
        assert!(count_bounds_findings(&before) > WORKLOAD_COUNT / 2);
        assert_eq!(count_bounds_findings(&after), 0, "{memory_limit}: {after:#?}");
        assert_eq!(
            shell.run_cli("patch apps.yaml --from usage --diff").expect_success(),
            "",
            "{memory_limit}"
        );
    }
}
