//! Tests the inventory: kinds, owners, autoscalers, annotations and ConfigMaps.

use serde_json::{Value, json};

use super::fixtures::{
    DAY, HOUR, Namespace, SCRAPE_INTERVAL_SECONDS, WEEK, build_oversized_container, build_pod_spec,
    write_usage_series,
};
use super::history::assert_usage;
use super::stack::STACK;
use crate::command::{BYTES_PER_MIB, find_row, get_note_codes, get_number};

fn list_container_ids(report: &Value) -> Vec<String> {
    let format_id =
        |row: &Value| ["kind", "workload", "container"].map(|key| row[key].as_str().unwrap()).join("/");
    report["containers"].as_array().unwrap().iter().map(format_id).collect()
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn inventory_lists_each_workload_kind_once() {
    let (namespace, spec) = (Namespace::new("kinds"), build_pod_spec(build_oversized_container("app")));
    let create_running_pod = |name: &str, owner: Option<&Value>, spec: &Value| {
        namespace.create_pod(name, owner, spec, -DAY);
        namespace.write_constant_usage(name, -DAY..0, 0.2, 300.0);
    };
    let build_custom_owner = |kind: &str, name: &str| {
        json!({
            "apiVersion": "example.com/v1",
            "kind": kind,
            "metadata": {"name": name, "uid": name},
        })
    };
    create_running_pod("bare", None, &spec);
    create_running_pod("pg-1", Some(&build_custom_owner("Cluster", "pg")), &spec);
    create_running_pod(
        "set-x2x4k",
        Some(&namespace.create_controller("apps/v1", "ReplicaSet", "set", None, &spec)),
        &spec,
    );
    create_running_pod(
        "store-0",
        Some(&namespace.create_controller(
            "apps/v1",
            "StatefulSet",
            "store",
            Some(&build_custom_owner("Store", "main")),
            &spec,
        )),
        &spec,
    );

    STACK.define_crd("argoproj.io", "v1alpha1", "Rollout");
    namespace.create_controller("apps/v1", "Deployment", "template-source", None, &spec);
    let rollout_body = json!({
        "spec": {
            "replicas": 3,
            "workloadRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "template-source"},
        },
    });
    let rollout = namespace.create_object("argoproj.io/v1alpha1", "Rollout", "canary", None, rollout_body);
    create_running_pod(
        "canary-7d764666f9-x2x4k",
        Some(&namespace.create_controller(
            "apps/v1",
            "ReplicaSet",
            "canary-7d764666f9",
            Some(&rollout),
            &spec,
        )),
        &spec,
    );

    let mut sidecar = build_oversized_container("sidecar");
    sidecar["restartPolicy"] = "Always".into();
    let mut sidecar_spec = json!({
        "initContainers": [build_oversized_container("migrate"), sidecar],
        "containers": [build_oversized_container("app")],
    });
    let daemon_set = namespace.create_controller("apps/v1", "DaemonSet", "agent", None, &sidecar_spec);
    sidecar_spec["containers"] =
        json!([build_oversized_container("app"), build_oversized_container("proxy")]);
    create_running_pod("agent-x2x4k", Some(&daemon_set), &sidecar_spec);

    let report = namespace.get_report("");
    let agent_ids = ["app", "migrate", "proxy", "sidecar"]
        .map(|container| format!("DaemonSet/agent/{container}"))
        .join(" ");
    assert_eq!(
        list_container_ids(&report).join(" "),
        format!(
            "Cluster/pg/app {agent_ids} Pod/bare/app ReplicaSet/set/app \
             Rollout/canary/app StatefulSet/store/app"
        )
    );
    for name in ["pg", "agent/app", "bare", "set", "canary", "store"] {
        assert_usage(&report, name, 0.2, 300.0);
    }
    assert_eq!(
        ["migrate", "sidecar"].map(|name| find_row(&report, &format!("agent/{name}"))["role"].clone()),
        ["init", "sidecar"]
    );
    assert!(
        get_note_codes(find_row(&report, "agent/proxy")).contains(&"injected")
            && get_note_codes(find_row(&report, "store")).contains(&"operator")
    );
    assert_eq!(list_container_ids(&namespace.get_report("-l app=store")), ["StatefulSet/store/app"]);
    assert_eq!(get_number(find_row(&namespace.get_report("ro canary"), "canary"), "replicas"), 3.0);
    namespace
        .create_shell()
        .run_cli("recommend deploy/store")
        .assert_rejected(&["no workload deploy/store in namespace kinds", "statefulset/store"]);

    // An invalid workload is marked as failed, and the others still get recommendations.
    namespace.create_controller(
        "argoproj.io/v1alpha1",
        "Rollout",
        "invalid-quantity",
        None,
        &json!({"containers": [{"name": "app", "resources": {"limits": {"memory": "1GB"}}}]}),
    );
    namespace.create_controller(
        "argoproj.io/v1alpha1",
        "Rollout",
        "invalid-type",
        None,
        &json!({"containers": "app"}),
    );
    let run = namespace.create_shell().run_cli("recommend -o json");
    let partial_report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(
        (
            run.exit_code,
            &find_row(&partial_report, "invalid-quantity")["status"],
            &find_row(&partial_report, "invalid-type")["status"]
        ),
        (2, &json!("failed"), &json!("failed"))
    );
    assert!(
        run.stderr.contains("1GB") && find_row(&partial_report, "bare") == find_row(&report, "bare"),
        "{}",
        run.stderr
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn inventory_follows_list_pagination() {
    let namespace = Namespace::new("paginated");
    for index in 0..510 {
        namespace.create_controller(
            "apps/v1",
            "StatefulSet",
            &format!("set-{index}"),
            None,
            &build_pod_spec(build_oversized_container("app")),
        );
    }
    namespace.write_constant_usage("set-99-0", -DAY..0, 0.2, 300.0);
    let report = namespace.get_report("");
    assert_eq!(list_container_ids(&report).len(), 510);
    assert_usage(&report, "set-99", 0.2, 300.0);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn pool_by_groups_standalone_jobs_by_label() {
    let namespace = Namespace::new("tasks");
    let spec = json!({"containers": [build_oversized_container("app")], "restartPolicy": "Never"});
    for run_number in 1..=3 {
        namespace.create_object(
            "batch/v1",
            "Job",
            &format!("run{run_number}"),
            None,
            json!({"metadata": {"labels": {"task": "etl"}}, "spec": {"template": {"spec": spec}}}),
        );
        let (pod, lifetime) =
            (format!("run{run_number}-x2x4k"), -run_number * 4 * DAY..-run_number * 4 * DAY + HOUR);
        namespace.write_constant_usage(&pod, lifetime.clone(), 0.2, 300.0);
        if run_number > 1 {
            namespace.write_owner_series(&format!("pod={pod}"), "Job", &format!("run{run_number}"), lifetime);
        }
    }
    assert_eq!(namespace.get_report("")["totals"]["statuses"]["insufficient-data"], 3);
    let pooled_report = namespace.get_report("--pool-by task");
    assert_eq!(
        (list_container_ids(&pooled_report), &find_row(&pooled_report, "etl")["status"]),
        (vec!["Job/etl/app".to_owned()], &json!("overprovisioned"))
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn inventory_reads_hpa_and_vpa_objects() {
    let (namespace, spec) = (Namespace::new("scaled"), build_pod_spec(build_oversized_container("app")));
    namespace.create_steady_deployment("keda", &spec);
    write_usage_series(
        &namespace.format_labels("keda-7d764666f9-k7m2p"),
        WEEK,
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.2,
        |_| 300.0,
    );
    let owner = json!({
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "metadata": {"name": "queue", "uid": "1"},
    });
    let metric = json!({
        "type": "ContainerResource",
        "containerResource": {
            "name": "cpu",
            "container": "app",
            "target": {"type": "Utilization", "averageUtilization": 10},
        },
    });
    let build_target_ref = |name: &str| json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
    namespace.create_object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "keda-hpa-queue",
        Some(&owner),
        json!({"spec": {"scaleTargetRef": build_target_ref("keda"), "maxReplicas": 9, "metrics": [metric]}}),
    );

    namespace.create_steady_deployment("vertical", &spec);
    STACK.define_crd("autoscaling.k8s.io", "v1", "VerticalPodAutoscaler");
    namespace.create_object(
        "autoscaling.k8s.io/v1",
        "VerticalPodAutoscaler",
        "vertical",
        None,
        json!({
            "spec": {
                "targetRef": build_target_ref("vertical"),
                "resourcePolicy": {"containerPolicies": [{"containerName": "*", "minAllowed": {"cpu": 1}}]},
            },
            "status": {
                "recommendation": {
                    "containerRecommendations": [{
                        "containerName": "app",
                        "target": {"cpu": "126m", "memory": "262144k"},
                    }],
                },
            },
        }),
    );

    let report = namespace.get_report("");
    let (keda, vertical) = (find_row(&report, "keda"), find_row(&report, "vertical"));
    assert_eq!(
        (get_number(keda, "cpu.recommended.request"), get_number(keda, "cpu.hpaTarget.recommended")),
        (0.4, 50.0)
    );
    assert!(keda["notes"].to_string().contains("ScaledObject queue"));
    assert_eq!(
        (get_number(vertical, "memory.vpa.target"), &vertical["patchable"]),
        (250.0 * BYTES_PER_MIB, &json!(false))
    );
    let vpa_strategy_report = namespace.get_report("deploy/vertical --strategy vpa");
    assert_eq!(
        (
            get_number(&vpa_strategy_report, "window.stepSeconds"),
            get_number(find_row(&vpa_strategy_report, "vertical"), "cpu.bounds.target")
        ),
        (60.0, 1.0)
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn snapshot_reproduces_live_report_and_contains_no_secrets() {
    let namespace = Namespace::new("stored");
    namespace.create_object(
        "v1",
        "ConfigMap",
        "tuning",
        None,
        json!({"data": {"JAVA_OPTS": "-Xmx3g -Dpassword=hunter2"}}),
    );
    let mut container = build_oversized_container("app");
    (container["args"], container["env"]) =
        (json!(["--token=hunter2"]), json!([{"name": "PASSWORD", "value": "hunter2"}]));
    container["envFrom"] = json!([{"configMapRef": {"name": "tuning"}}]);
    container["resources"]["limits"]["memory"] = "2Gi".into();
    namespace.create_steady_deployment("jvm", &build_pod_spec(container));
    let set_annotations = |annotations: Value| {
        STACK.patch_object(
            &format!("{}/jvm", namespace.get_api_path("apps/v1", "Deployment")),
            &json!({"metadata": {"annotations": annotations}}),
        )
    };
    set_annotations(
        json!({"note": "hunter2", "rightsize/cpu-buffer": "900", "rightsize/cpu-buffer.app": "100"}),
    );

    let shell = namespace.create_shell();
    let live_report = shell.run_cli("recommend -o json --cpu-buffer 0").parse_json();
    assert_eq!(
        (
            get_number(find_row(&live_report, "jvm"), "memory.recommended.limit"),
            get_number(find_row(&live_report, "jvm"), "cpu.recommended.request")
        ),
        (3840.0 * BYTES_PER_MIB, 0.4)
    );
    shell.run_cli("snapshot saved").expect_success();
    assert_eq!(shell.run_cli("recommend -o json --cpu-buffer 0 --from saved").parse_json(), live_report);
    let decompressed =
        String::from_utf8_lossy(&zstd::decode_all(&shell.read_bytes("saved")[12..]).unwrap()).into_owned();
    assert!(
        decompressed.contains("-Xmx")
            && !decompressed.contains("hunter2")
            && !decompressed.contains("admin-token")
    );

    set_annotations(json!({"rightsize/cpu-bufer": "20"}));
    let run = shell.run_cli("recommend");
    assert!(run.exit_code == 2 && run.stderr.contains("rightsize/cpu-bufer"), "{}", run.stderr);
}
