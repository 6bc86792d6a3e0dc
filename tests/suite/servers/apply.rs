//! Tests `apply` and `apply --undo`. No controller runs, so the tests write the statuses that `apply` waits
//! for.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use super::fixtures::{
    Namespace, WEEK, build_oversized_container, build_pod_spec, build_pod_spec_with_resources,
    build_terminated_status,
};
use super::stack::{STACK, wait_until};
use crate::command::Shell;

impl Namespace {
    pub fn get_object(&self, api_version: &str, kind: &str, name: &str) -> Value {
        STACK
            .call_api(Method::GET, &format!("{}/{name}", self.get_api_path(api_version, kind)), &Value::Null)
            .unwrap()
    }

    pub fn patch_deployment(&self, deployment: &str, patch: Value) {
        STACK.patch_object(&format!("{}/{deployment}", self.get_api_path("apps/v1", "Deployment")), &patch);
    }

    pub fn get_cpu_request(&self, deployment: &str) -> Value {
        let pointer = "/spec/template/spec/containers/0/resources/requests/cpu";
        self.get_object("apps/v1", "Deployment", deployment).pointer(pointer).cloned().unwrap_or_default()
    }

    fn complete_rollout(&self, deployment: &str, generation: u32) {
        let status = json!({
            "observedGeneration": generation,
            "replicas": 1,
            "updatedReplicas": 1,
            "readyReplicas": 1,
            "availableReplicas": 1,
        });
        self.patch_deployment(&format!("{deployment}/status"), json!({"status": status}));
    }

    /// Starts `apply` on the Deployments `a` and `b`, and returns while it waits for the rollout of `a`.
    fn start_apply_until_first_rollout(&self, shell: &Shell) -> Child {
        for name in ["a", "b"] {
            self.create_steady_deployment(name, &build_pod_spec(build_oversized_container("app")));
        }
        self.complete_rollout("a", 1);
        let child = shell
            .build_command("apply --yes --undo-file undo.json")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until("deployment/a has a CPU request of 230m", || self.get_cpu_request("a") == "230m");
        child
    }
}

#[track_caller]
fn assert_apply_aborts(mut child: Child, expected_message: &str) {
    let mut stderr = String::new();
    child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert!(
        child.wait().unwrap().code() == Some(2)
            && stderr.contains(expected_message)
            && stderr.contains("--undo undo.json"),
        "{stderr}"
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_is_idempotent_and_undo_restores_specs() {
    let namespace = Namespace::new("applied");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    namespace.write_constant_usage("web-7d764666f9-k7m2p", WEEK, 0.2, 300.0);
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
        json!({"spec": {"scaleTargetRef": target, "maxReplicas": 9, "metrics": [cpu]}}),
    );
    namespace.create_steady_deployment("bare", &build_pod_spec_with_resources(json!({})));
    namespace.create_steady_deployment("helm-managed", &build_pod_spec(build_oversized_container("app")));
    namespace.patch_deployment(
        "helm-managed",
        json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "helm-managed"}}}),
    );
    let get_sections = |key: &str| {
        let deployments = ["web", "bare", "helm-managed"]
            .map(|name| namespace.get_object("apps/v1", "Deployment", name)[key].clone());
        (deployments, namespace.get_object("autoscaling/v2", "HorizontalPodAutoscaler", "web")[key].clone())
    };
    let (shell, original_specs, original_metadata) =
        (namespace.create_shell(), get_sections("spec"), get_sections("metadata"));

    let unconfirmed_run = shell.run_cli("apply");
    assert!(
        unconfirmed_run.exit_code == 2
            && unconfirmed_run.stderr.contains("--yes")
            && unconfirmed_run.stdout.contains("2 → 400m"),
        "{}",
        unconfirmed_run.stderr
    );
    assert!(shell.run_cli("apply --dry-run").stderr.contains("server-side dry run succeeded"));
    assert_eq!(get_sections("metadata"), original_metadata);

    assert!(shell.run_cli("apply --yes --timeout 0").stderr.contains("must wait for a rollout"));
    namespace.patch_deployment("web", json!({"spec": {"paused": true}}));
    let paused_plan = shell.run_cli("apply deploy/web --dry-run").expect_success();
    assert!(
        paused_plan.contains("requests.memory")
            && !paused_plan.contains("requests.cpu")
            && !paused_plan.contains("target"),
        "{paused_plan}"
    );
    namespace.patch_deployment("web", json!({"spec": {"paused": null}}));

    let run = shell.run_cli("apply --yes --undo-file undo.json");
    assert!(
        run.stderr.contains("Helm would revert the change") && run.stderr.contains("rightsize patch"),
        "{}",
        run.stderr
    );
    // With the old request, the higher HPA target would scale the workload down.
    let plan = run.expect_success();
    assert!(
        plan.find("horizontalpodautoscaler/web").unwrap() > plan.find("deployment/web").unwrap(),
        "{plan}"
    );
    assert_eq!(
        ["web", "bare", "helm-managed"].map(|name| namespace.get_cpu_request(name)),
        ["400m", "230m", "2"]
    );
    assert_eq!(get_sections("spec").1["metrics"][0]["resource"]["target"]["averageUtilization"], 50);
    let patched_metadata = get_sections("metadata");
    assert!(patched_metadata.0[0]["managedFields"].to_string().contains("kubectl-rightsize"));

    assert!(shell.run_cli("apply --yes").stderr.contains("nothing to change"));
    assert_eq!(get_sections("metadata"), patched_metadata);
    for _ in 0..2 {
        shell.run_cli("apply --undo undo.json --yes").expect_success();
        assert_eq!(get_sections("spec"), original_specs);
    }
    assert!(shell.run_cli("apply --yes --undo-file undo.json").stderr.contains("already exists"));
    assert_eq!(get_sections("spec"), original_specs);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_does_not_overwrite_concurrent_edit() {
    let namespace = Namespace::new("concurrent-edit");
    let shell = namespace.create_shell();
    let child = namespace.start_apply_until_first_rollout(&shell);
    namespace.patch_deployment("b", json!({"spec": {"minReadySeconds": 5}}));
    namespace.complete_rollout("a", 2);
    assert_apply_aborts(child, "has changed since it was read");
    assert_eq!(namespace.get_cpu_request("b"), "2");

    let edited_spec = build_pod_spec_with_resources(json!({"requests": {"cpu": "7"}}));
    namespace.patch_deployment("a", json!({"spec": {"template": {"spec": edited_spec}}}));
    assert_eq!(
        (shell.run_cli("apply --undo undo.json --yes").exit_code, namespace.get_cpu_request("a")),
        (2, json!("7"))
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn undo_restores_interrupted_apply() {
    let namespace = Namespace::new("interrupted");
    let shell = namespace.create_shell();
    let mut child = namespace.start_apply_until_first_rollout(&shell);
    child.kill().unwrap();
    assert!(
        BufReader::new(child.stderr.take().unwrap())
            .lines()
            .any(|line| line.unwrap().contains("To undo this run"))
    );
    child.wait().unwrap();
    shell.run_cli("apply --undo undo.json --yes --timeout 0").expect_success();
    assert_eq!(["a", "b"].map(|name| namespace.get_cpu_request(name)), ["2", "2"]);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_aborts_on_oom_kill_or_failed_rollout() {
    let oom_namespace = Namespace::new("apply-killed");
    let shell = oom_namespace.create_shell();
    let child = oom_namespace.start_apply_until_first_rollout(&shell);
    let spec = build_pod_spec(build_oversized_container("app"));
    oom_namespace.create_object(
        "v1",
        "Pod",
        "a-new",
        None,
        json!({"metadata": {"labels": {"app": "a"}}, "spec": spec}),
    );
    oom_namespace.set_pod_status("a-new", build_terminated_status("OOMKilled", 0));
    assert_apply_aborts(child, "a-new/app was then OOM-killed");

    let deadline_namespace = Namespace::new("apply-deadline");
    let shell = deadline_namespace.create_shell();
    let child = deadline_namespace.start_apply_until_first_rollout(&shell);
    let condition = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    deadline_namespace.patch_deployment(
        "a/status",
        json!({"status": {"observedGeneration": 2, "conditions": [condition]}}),
    );
    assert_apply_aborts(child, "ProgressDeadlineExceeded");
    assert_eq!([oom_namespace.get_cpu_request("b"), deadline_namespace.get_cpu_request("b")], ["2", "2"]);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_in_place_uses_resize_subresource() {
    let namespace = Namespace::new("resized");
    let mut container = build_oversized_container("app");
    container["resizePolicy"] = json!([{"resourceName": "memory", "restartPolicy": "RestartContainer"}]);
    let pod = namespace.create_steady_deployment("db", &build_pod_spec(container));
    namespace.create_steady_deployment("bare", &build_pod_spec_with_resources(json!({})));
    let (shell, get_spec) =
        (namespace.create_shell(), || namespace.get_object("v1", "Pod", &pod)["spec"].clone());
    let original_spec = get_spec();

    let run = shell.run_cli("apply --in-place --yes --undo-file undo.json");
    assert!(
        run.stderr.contains("QoS class from BestEffort") && run.stderr.contains("templates still have"),
        "{}",
        run.stderr
    );
    assert!(run.expect_success().contains("restarts app"));
    assert_eq!(
        (&get_spec()["containers"][0]["resources"]["requests"], namespace.get_cpu_request("db")),
        (&json!({"cpu": "230m", "memory": "352Mi"}), json!("2"))
    );
    let managers = namespace.get_object("v1", "Pod", &pod)["metadata"]["managedFields"].clone();
    assert!(
        managers
            .as_array()
            .unwrap()
            .iter()
            .any(|entry| entry["manager"] == "kubectl-rightsize" && entry["subresource"] == "resize")
    );

    for (reason, expected_code) in [("Deferred", 0), ("Infeasible", 2)] {
        shell.run_cli("apply --undo undo.json --yes --timeout 0").expect_success();
        assert_eq!(get_spec(), original_spec);
        namespace.set_pod_status(
            &pod,
            json!({"conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}]}),
        );
        let run = shell.run_cli("apply deploy/db --in-place --yes");
        assert!(run.exit_code == expected_code && run.stderr.contains(reason), "{}", run.stderr);
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn apply_in_place_compares_with_each_pods_resources() {
    let namespace = Namespace::new("drifted");
    let build_spec = |memory: &str| {
        build_pod_spec_with_resources(
            json!({"requests": {"cpu": "230m", "memory": memory}, "limits": {"memory": memory}}),
        )
    };
    let stateful_set =
        namespace.create_controller("apps/v1", "StatefulSet", "db", None, &build_spec("456Mi"));
    for (pod, memory) in [("db-0", "2Gi"), ("db-1", "360Mi"), ("db-2", "2Gi")] {
        namespace.create_pod(pod, Some(&stateful_set), &build_spec(memory), WEEK.start);
        namespace.write_constant_usage(pod, WEEK, 0.2, 300.0);
    }
    let find_resized_pods = |flags: &str| {
        let plan =
            namespace.create_shell().run_cli(&format!("apply --in-place --dry-run {flags}")).expect_success();
        ["db-0", "db-1", "db-2"].map(|pod| plan.contains(pod))
    };
    assert_eq!(
        [find_resized_pods(""), find_resized_pods("--only raises")],
        [[true; 3], [false, true, false]]
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn undo_restores_from_format_1_file() {
    let namespace = Namespace::new("undo-format");
    namespace.create_deployment(
        "web",
        &build_pod_spec_with_resources(
            json!({"requests": {"cpu": "230m", "memory": "352Mi"}, "limits": {"memory": "456Mi"}}),
        ),
    );
    // The API server assigns each UID.
    let uid = namespace.get_object("apps/v1", "Deployment", "web")["metadata"]["uid"].clone();
    let fixture = include_str!("../../data/format-1.undo.json");
    let shell = namespace.create_shell();
    shell.write_file("foreign.json", fixture);
    assert!(shell.run_cli("apply --undo foreign.json --yes").stderr.contains("has a different UID"));
    shell.write_file(
        "undo.json",
        fixture.replace("00000000-0000-0000-0000-000000000000", uid.as_str().unwrap()),
    );
    shell.run_cli("apply --undo undo.json --yes").expect_success();
    let deployment = namespace.get_object("apps/v1", "Deployment", "web");
    let restored_resources = deployment["spec"]["template"]["spec"]["containers"][0]["resources"].clone();
    assert_eq!(restored_resources, json!({"requests": {"cpu": "2", "memory": "2Gi"}}));
}
