//! `apply` modifies only the cluster and the objects that its data describes, and respects their field
//! managers and controllers.

use std::process::Stdio;

use kubectl_rightsize::sizing::usage::history::Snapshot;
use kubectl_rightsize::sources::snapshot::file;
use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::{Namespace, WEEK, build_oversized_container, build_pod_spec, format_timestamp};
use super::stack::{STACK, wait_until};
use crate::command::Shell;

fn edit_snapshot(shell: &Shell, edit: impl FnOnce(&mut Snapshot)) {
    let mut snapshot = file::read_snapshot(&shell.resolve_path("usage")).unwrap();
    edit(&mut snapshot);
    file::write_snapshot(snapshot, &shell.resolve_path("usage")).unwrap();
}

fn create_hpa(namespace: &Namespace, target: Value) {
    let metric = json!({
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 10}},
    });
    let spec = json!({"scaleTargetRef": target, "maxReplicas": 9, "metrics": [metric]});
    namespace.create_object("autoscaling/v2", "HorizontalPodAutoscaler", "web", None, json!({"spec": spec}));
}

fn get_hpa_target(namespace: &Namespace) -> Value {
    let mut hpa = namespace.get_object("autoscaling/v2", "HorizontalPodAutoscaler", "web");
    hpa["spec"]["metrics"][0]["resource"]["target"]["averageUtilization"].take()
}

fn get_resources(namespace: &Namespace, deployment: &str) -> Value {
    let mut object = namespace.get_object("apps/v1", "Deployment", deployment);
    object["spec"]["template"]["spec"]["containers"][0]["resources"].take()
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn snapshot_of_another_cluster_is_neither_applied_nor_replaced() {
    let namespace = Namespace::new("other-cluster-snapshot");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    let shell = namespace.create_shell();
    shell.run_cli("snapshot usage").expect_success();
    edit_snapshot(&shell, |snapshot| snapshot.cluster.as_mut().unwrap().uid = Some("other".into()));
    shell.run_cli("apply --from usage --yes").assert_rejected(&["another cluster"]);
    shell.run_cli("snapshot usage").assert_rejected(&["another cluster"]);
    let shell = shell.with_env("RIGHTSIZE_AT", "");
    shell.run_cli("snapshot usage --sample 0").assert_rejected(&["another cluster"]);

    // A file from release 0.1.0 has no identity, and is recognised by its pods.
    edit_snapshot(&shell, |snapshot| snapshot.cluster = None);
    assert!(shell.run_cli("apply --from usage --dry-run").expect_success().contains("2 → 230m"));
    edit_snapshot(&shell, |snapshot| snapshot.workloads[0].workload.pods[0].started_at = Some(STACK.now - 1));
    shell.run_cli("apply --from usage --yes").assert_rejected(&["may be of another cluster"]);
    assert_eq!(namespace.get_cpu_request("web"), "2");
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_from_a_snapshot_plans_against_the_live_objects() {
    let (namespace, spec) =
        (Namespace::new("changed-since"), build_pod_spec(build_oversized_container("app")));
    let killed_pod = namespace.create_steady_deployment("killed", &spec);
    for name in ["web", "bounded", "upgraded"] {
        namespace.create_steady_deployment(name, &spec);
    }
    let shell = namespace.create_shell();
    shell.run_cli("snapshot usage").expect_success();

    let last_state =
        json!({"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": format_timestamp(0)}});
    let status = json!({
        "name": "app",
        "image": "app",
        "imageID": "",
        "ready": true,
        "restartCount": 1,
        "lastState": last_state,
    });
    namespace.set_pod_status(&killed_pod, json!({"containerStatuses": [status]}));
    create_hpa(&namespace, json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}));
    namespace.create_object(
        "v1",
        "LimitRange",
        "bounds",
        None,
        json!({"spec": {"limits": [{"type": "Container", "min": {"cpu": "500m"}}]}}),
    );
    let mut upgraded_container = build_oversized_container("app");
    upgraded_container["image"] = "app:2".into();
    namespace.patch_deployment(
        "upgraded",
        json!({"spec": {"template": {"spec": build_pod_spec(upgraded_container)}}}),
    );

    shell.run_cli("apply --from usage --yes").expect_success();
    assert_eq!(get_resources(&namespace, "killed")["limits"]["memory"], "6Gi");
    assert_eq!(
        ["web", "bounded", "upgraded"].map(|name| namespace.get_cpu_request(name)),
        ["2", "500m", "2"]
    );
    shell.run_cli("apply deploy/upgraded --yes").expect_success();
    assert_eq!(namespace.get_cpu_request("upgraded"), "2");
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn undo_is_restricted_to_its_cluster_and_selected_changes() {
    let namespaces = [Namespace::new("undo-first"), Namespace::new("undo-second")];
    let shell = namespaces[0].create_shell();
    let (mut undo, mut steps) = (Value::Null, Vec::new());
    for namespace in &namespaces {
        namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
        shell.run_cli(&format!("apply -n {0} --yes --undo-file {0}", namespace.0)).expect_success();
        undo = serde_json::from_str(&shell.read_text(namespace.0)).unwrap();
        steps.push(undo["steps"][0].take());
    }
    undo["steps"] = steps.into();
    shell.write_file("undo.json", undo.to_string());
    undo["cluster"]["uid"] = "other".into();
    shell.write_file("foreign.json", undo.to_string());
    shell.run_cli("apply --undo foreign.json --yes").assert_rejected(&["another cluster"]);

    shell.run_cli("apply --undo undo.json --yes -n undo-second --only cpu").expect_success();
    let requests = namespaces.each_ref().map(|namespace| get_resources(namespace, "web")["requests"].take());
    assert_eq!(requests, [json!({"cpu": "230m", "memory": "352Mi"}), json!({"cpu": "2", "memory": "352Mi"})]);

    for namespace in &namespaces {
        STACK
            .call_api(
                Method::DELETE,
                &format!("{}/web", namespace.get_api_path("apps/v1", "Deployment")),
                &json!({}),
            )
            .unwrap();
        assert_eq!(shell.run_cli("apply --undo undo.json --yes").exit_code, 2);
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn next_server_side_apply_has_no_conflict() {
    let namespace = Namespace::new("server-side");
    let (labels, path) =
        (json!({"app": "web"}), format!("{}/web", namespace.get_api_path("apps/v1", "Deployment")));
    let pod_spec = build_pod_spec(build_oversized_container("app"));
    let spec = json!({
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod_spec},
    });
    let manifest =
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec});
    assert_eq!(STACK.apply_server_side(&path, &manifest), 201);
    namespace.write_constant_usage("web-7d764666f9-x2x4k", WEEK, 0.2, 300.0);

    assert!(
        namespace
            .create_shell()
            .run_cli("apply --yes")
            .expect_success()
            .contains("next server-side apply by deployer")
    );
    assert_eq!(namespace.get_cpu_request("web"), "230m");
    assert_eq!(
        (STACK.apply_server_side(&path, &manifest), namespace.get_cpu_request("web")),
        (200, json!("2"))
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn hpa_target_waits_for_the_rollout_that_refers_to_the_deployment() {
    let namespace = Namespace::new("workload-ref");
    STACK.define_crd("argoproj.io", "v1alpha1", "Rollout");
    namespace.create_controller(
        "apps/v1",
        "Deployment",
        "template",
        None,
        &build_pod_spec(build_oversized_container("app")),
    );
    let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "template"});
    // This kind has no status subresource here, so each status update raises its generation.
    let build_status = |generation: &str| {
        json!({
            "phase": "Healthy",
            "observedGeneration": "99",
            "workloadObservedGeneration": generation,
        })
    };
    namespace.create_object(
        "argoproj.io/v1alpha1",
        "Rollout",
        "web",
        None,
        json!({"spec": {"workloadRef": reference}, "status": build_status("1")}),
    );
    for pod in ["web-7d764666f9-x2x4k", "web-7d764666f9-k7m2p"] {
        namespace.write_constant_usage(pod, WEEK, 0.2, 300.0);
    }
    create_hpa(&namespace, json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "web"}));
    let shell = namespace.create_shell();

    let run = shell.run_cli("apply --yes --timeout 2s --undo-file undo.json");
    assert!(run.exit_code == 2 && run.stderr.contains("did not complete within --timeout"), "{}", run.stderr);
    assert_eq!(
        (namespace.get_cpu_request("template"), get_hpa_target(&namespace)),
        (json!("400m"), json!(10))
    );

    shell.run_cli("apply --undo undo.json --yes --timeout 0").expect_success();
    let mut child =
        shell.build_command("apply --yes").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("deployment/template has a CPU request of 400m, or apply has exited", || {
        namespace.get_cpu_request("template") == "400m" || child.try_wait().unwrap().is_some()
    });
    STACK.patch_object(
        &format!("{}/web", namespace.get_api_path("argoproj.io/v1alpha1", "Rollout")),
        &json!({"status": build_status("4")}),
    );
    assert_eq!((child.wait().unwrap().code(), get_hpa_target(&namespace)), (Some(0), json!(50)));
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_skips_reconciled_objects_and_static_pods() {
    let (namespace, spec) = (Namespace::new("reconciled"), build_pod_spec(build_oversized_container("app")));
    namespace.create_steady_deployment("addon", &spec);
    namespace.patch_deployment(
        "addon",
        json!({"metadata": {"labels": {"addonmanager.kubernetes.io/mode": "Reconcile"}}}),
    );
    let mut static_spec = spec;
    static_spec["nodeName"] = "node".into();
    namespace.create_object(
        "v1",
        "Pod",
        "static",
        None,
        json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "1"}}, "spec": static_spec}),
    );
    namespace
        .set_pod_status("static", json!({"phase": "Running", "startTime": format_timestamp(WEEK.start)}));
    namespace.write_constant_usage("static", WEEK, 0.2, 300.0);
    for (arguments, expected) in
        [("deploy/addon", "the addon manager would revert"), ("pod/static --in-place", "a static pod")]
    {
        let run = namespace.create_shell().run_cli(&format!("apply --yes {arguments}"));
        assert!(
            run.exit_code == 0 && run.stderr.contains(expected) && run.stderr.contains("nothing to change"),
            "{}",
            run.stderr
        );
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_fails_when_limit_ranges_cannot_be_listed() {
    let namespace = Namespace::new("forbidden-limit-ranges");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    let resources = [
        "pods",
        "deployments",
        "statefulsets",
        "daemonsets",
        "replicasets",
        "jobs",
        "cronjobs",
        "horizontalpodautoscalers",
    ];
    namespace.grant_role("editor", "editor", &["get", "list", "patch"], &resources);
    let arguments = format!("apply --yes --prometheus http://{}", super::stack::PROMETHEUS_ADDRESS);
    STACK
        .create_shell("editor", namespace.0)
        .run_cli(&arguments)
        .assert_rejected(&["limitranges could not be listed"]);
    assert_eq!(namespace.get_cpu_request("web"), "2");
}
