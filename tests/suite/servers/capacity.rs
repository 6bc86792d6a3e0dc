//! Compares `capacity` with `kubectl describe nodes`.

use kubectl_rightsize::k8s::resource::Resource;
use serde_json::{Value, json};

use super::fixtures::{Namespace, WEEK, build_oversized_container};
use super::patches::run_kubectl;
use super::stack::STACK;
use crate::command::get_number;

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn capacity_matches_kubectl_describe_node() {
    let namespace = Namespace::new("packed");
    let allocatable = json!({"cpu": "640", "memory": "5120Gi", "pods": "110"});
    STACK.create_object(
        "/api/v1/nodes",
        &json!({"metadata": {"name": "packed"}, "status": {"allocatable": allocatable}}),
    );
    let build_container = |name: &str, cpu: &str, memory: &str| {
        json!({
            "name": name,
            "image": "app",
            "resources": {
                "requests": {"cpu": cpu, "memory": memory},
                "limits": {"cpu": "9", "memory": memory},
            },
        })
    };
    let mut sidecar = build_container("sidecar", "130m", "77Mi");
    sidecar["restartPolicy"] = "Always".into();
    let best_effort_container = json!({"name": "app", "image": "app"});
    let specs = [
        json!({"containers": [build_oversized_container("app"), build_container("log", "15m", "33M")]}),
        json!({
            "initContainers": [build_container("migrate", "3", "1Gi")],
            "containers": [build_oversized_container("app")],
        }),
        json!({
            "initContainers": [sidecar, build_container("migrate", "3", "7Gi")],
            "containers": [build_oversized_container("app")],
        }),
        json!({
            "initContainers": [build_container("migrate", "3", "7Gi"), sidecar],
            "containers": [best_effort_container],
        }),
        json!({"containers": [best_effort_container]}),
        json!({"containers": [build_container("finished", "8", "8Gi")]}),
    ];
    for (index, mut spec) in specs.into_iter().enumerate() {
        spec["nodeName"] = "packed".into();
        namespace.create_pod(&format!("pod{index}"), None, &spec, WEEK.start);
    }
    namespace.set_pod_status("pod5", json!({"phase": "Succeeded"}));
    namespace.write_constant_usage("pod0", -3600..0, 0.2, 300.0);

    // Other tests create unparsable workloads, so the exit code is not checked.
    let shell = namespace.create_shell();
    let run = shell.run_cli("capacity -o json --window 1h");
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    let node = report["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "packed").unwrap();
    let node_description = run_kubectl(&shell, "describe node packed");
    for resource in Resource::ALL {
        let lines = node_description.split_once("Allocated resources").unwrap().1.lines();
        let columns = lines
            .map(|line| Vec::from_iter(line.split_whitespace()))
            .find(|columns| columns[0] == resource.as_key())
            .unwrap();
        assert_eq!(
            ["requested.current", "limits"].map(|path| get_number(&node[resource.as_key()], path)),
            [columns[1], columns[3]].map(|text| resource.to_base_units(resource.parse(text).unwrap())),
        );
    }
    assert_eq!(
        (
            get_number(node, "cpu.used"),
            get_number(node, "pods.bestEffort"),
            get_number(node, "pods.burstable")
        ),
        (0.2, 1.0, 4.0)
    );
}
