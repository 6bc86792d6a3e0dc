//! Tests that the real kubectl and API server accept patches and patched files.

use std::process::Command;

use serde_json::{Value, json};

use super::fixtures::{Namespace, WEEK, build_oversized_container, build_pod_spec};
use super::stack::STACK;
use crate::command::{CommandResult, Shell};

pub fn run_kubectl(shell: &Shell, arguments: &str) -> String {
    CommandResult::from_command(
        Command::new("kubectl")
            .args(arguments.split(' '))
            .current_dir(shell.resolve_path(""))
            .env("KUBECONFIG", "kubeconfig")
            .env("HOME", shell.resolve_path("")),
    )
    .expect_success()
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn kubectl_applies_each_patch_and_no_recommendation_remains() {
    let namespace = Namespace::new("patched");
    let mut container = build_oversized_container("app");
    container["resources"] = json!({"limits": {"example.com/device": "1"}});
    let spec = json!({"containers": [build_oversized_container("first"), container]});
    STACK.define_crd("argoproj.io", "v1alpha1", "Rollout");
    namespace.create_controller("argoproj.io/v1alpha1", "Rollout", "canary", None, &spec);
    namespace.write_constant_usage("canary-7d764666f9-x2x4k", WEEK, 0.2, 300.0);
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    namespace.write_constant_usage("web-7d764666f9-k7m2p", WEEK, 0.2, 300.0);
    let external = json!({
        "type": "External",
        "external": {"metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "5"}},
    });
    let cpu = json!({
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 10}},
    });
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    namespace.create_object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "web",
        None,
        json!({"spec": {"scaleTargetRef": target, "maxReplicas": 9, "metrics": [external, cpu]}}),
    );

    let shell = namespace.create_shell();
    let output = shell.run_cli("recommend -o patch").expect_success();
    let commands: Vec<_> = output
        .split("---\n")
        .map(|patch| {
            shell.write_file("FILE", patch);
            let command = patch.lines().next().unwrap().strip_prefix("# kubectl ").unwrap();
            run_kubectl(&shell, command);
            command.split(' ').nth(1).unwrap()
        })
        .collect();
    assert_eq!(commands, ["deployment.apps", "rollout.argoproj.io", "horizontalpodautoscaler.autoscaling"]);
    assert_eq!(shell.run_cli("recommend -o patch").expect_success(), "");

    let rollout: Value = serde_json::from_str(&run_kubectl(&shell, "get rollout canary -o json")).unwrap();
    container["resources"] = json!({
        "requests": {"cpu": "230m", "memory": "352Mi"},
        "limits": {"example.com/device": "1", "memory": "1216Mi"},
    });
    assert_eq!(
        rollout["spec"]["template"]["spec"]["containers"],
        json!([build_oversized_container("first"), container])
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn patch_updates_exported_manifests_and_server_accepts_them() {
    let (east, west) = (Namespace::new("east"), Namespace::new("west"));
    for namespace in [&east, &west] {
        namespace.create_steady_deployment("same-name", &build_pod_spec(build_oversized_container("app")));
    }
    let shell = east.create_shell();
    let export_deployments =
        |namespace| run_kubectl(&shell, &format!("get deployments -n {namespace} -o yaml"));
    shell.write_file("bare.yaml", export_deployments("east").replace("    namespace: east\n", ""));
    shell.run_cli("patch bare.yaml -A").assert_rejected(&["ambiguous", "in east", "in west", "-n"]);

    shell.write_file("west.yaml", export_deployments("west"));
    shell.run_cli("patch bare.yaml west.yaml --write").expect_success();
    run_kubectl(&shell, "replace -f bare.yaml -f west.yaml");
    for namespace in [&east, &west] {
        assert_eq!(namespace.get_report("")["containers"][0]["status"], "ok");
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn live_kustomization_selects_cluster_directly_and_through_snapshot() {
    let (namespace, api_version) = (Namespace::new("deployed"), "kustomize.toolkit.fluxcd.io/v1");
    let pod_spec = build_pod_spec(build_oversized_container("app"));
    namespace.create_steady_deployment("web", &pod_spec);
    STACK.define_crd("kustomize.toolkit.fluxcd.io", "v1", "Kustomization");
    let build_spec = |cluster: &str| json!({"path": format!("./apps/{cluster}"), "sourceRef": {"kind": "GitRepository", "name": "flux-system"}});
    namespace.create_object(api_version, "Kustomization", "apps", None, json!({"spec": build_spec("west")}));

    let shell = namespace.create_shell().with_env("PATH", &std::env::var("PATH").unwrap());
    let build_manifest = |api_version: &str, kind: &str, name: &str, spec: Value| {
        let metadata = json!({"name": name, "namespace": "deployed"});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}).to_string()
    };
    for cluster in ["east", "west"] {
        let kustomization = build_manifest(api_version, "Kustomization", "apps", build_spec(cluster));
        shell.write_file(&format!("clusters/{cluster}/apps.yaml"), kustomization);
        let deployment =
            build_manifest("apps/v1", "Deployment", "web", json!({"template": {"spec": pod_spec}}));
        shell.write_file(&format!("apps/{cluster}/web.yaml"), deployment);
    }
    shell.run_cli("snapshot usage.snapshot").expect_success();
    for source_flags in ["-n deployed", "--from usage.snapshot"] {
        let diff = shell.run_cli(&format!("patch . --diff {source_flags}")).expect_success();
        let edited_paths: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix("+++ b/")).collect();
        assert_eq!(edited_paths, ["apps/west/web.yaml"], "{source_flags}");
    }
}
