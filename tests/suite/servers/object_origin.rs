//! Tests that an object gives the same findings and advice from a file as from the API server.

use kubectl_rightsize::k8s::resource::Resource;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde::Deserialize;
use serde_json::{Value, json};

use super::fixtures::{Namespace, build_pod_spec};
use crate::command::find_row;

const WORKLOAD_COUNT: usize = 24;
/// Each list is in ascending order, and mixes notations that the API server rewrites.
const QUANTITIES: [(&str, [&str; 5]); 2] = [
    ("cpu", ["50m", "0.25", "1000m", "1.5", "4"]),
    ("memory", ["100M", "0.25Gi", "536870912", "1024Mi", "4e9"]),
];
const JAVA_OPTIONS: [&str; 4] = ["", "", "-Xmx900m", "-XX:MaxRAMPercentage=75"];

fn choose_index(rng: &mut TestRng, count: usize) -> usize {
    rng.next_u32() as usize % count
}

fn generate_container(rng: &mut TestRng) -> Value {
    let java_options = JAVA_OPTIONS[choose_index(rng, JAVA_OPTIONS.len())];
    let mut container = json!({"name": "app", "image": "app"});
    if !java_options.is_empty() {
        container["env"] = json!([{"name": "JAVA_TOOL_OPTIONS", "value": java_options}]);
    }
    for (resource, quantities) in QUANTITIES {
        let request_index = choose_index(rng, quantities.len());
        let limit_index = request_index + choose_index(rng, quantities.len() - request_index);
        for (field, index) in [("requests", request_index), ("limits", limit_index)] {
            if choose_index(rng, 3) > 0 {
                container["resources"][field][resource] = quantities[index].into();
            }
        }
    }
    container
}

/// Returns an HPA whose metric is omitted, or is written in the v1 or the v2 form.
fn generate_hpa(rng: &mut TestRng, name: &str) -> Value {
    let mut hpa = json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": name},
        "spec": {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
            "maxReplicas": 5,
        },
    });
    match choose_index(rng, 4) {
        0 => {}
        1 => hpa["apiVersion"] = "autoscaling/v1".into(),
        2 => {
            hpa["apiVersion"] = "autoscaling/v1".into();
            hpa["spec"]["targetCPUUtilizationPercentage"] = 60.into();
        }
        _ => {
            let target = json!({"type": "Utilization", "averageUtilization": 70});
            hpa["spec"]["metrics"] =
                json!([{"type": "Resource", "resource": {"name": "memory", "target": target}}]);
        }
    }
    hpa
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn file_and_api_server_give_equal_findings_and_advice() {
    let namespace = Namespace::new("origin");
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[14; 32]);
    let (mut manifests, mut names_without_hpa) = (String::new(), Vec::new());
    for index in 0..WORKLOAD_COUNT {
        let (name, spec) = (format!("web-{index}"), build_pod_spec(generate_container(&mut rng)));
        namespace.create_steady_deployment(&name, &spec);
        let mut objects = vec![json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": name},
            "spec": {"template": {"spec": spec}},
        })];
        if index % 2 == 0 {
            let hpa = generate_hpa(&mut rng, &name);
            let api_version = hpa["apiVersion"].as_str().unwrap();
            namespace.create_object(api_version, "HorizontalPodAutoscaler", &name, None, hpa.clone());
            objects.push(hpa);
        } else {
            names_without_hpa.push(name);
        }
        for mut object in objects {
            object["metadata"]["namespace"] = namespace.0.into();
            manifests += &format!("---\n{}", serde_yaml::to_string(&object).unwrap());
        }
    }
    let shell = namespace.create_shell();
    shell.write_file("all.yaml", manifests);

    let list_findings = |arguments: &str| {
        let format_finding =
            |finding: &Value| format!("{} {} {}", finding["rule"], finding["workload"], finding["message"]);
        let mut findings: Vec<_> = shell.get_lint_findings(arguments).iter().map(format_finding).collect();
        findings.sort_unstable();
        findings
    };
    let file_findings = list_findings("all.yaml");
    assert!(file_findings.iter().any(|finding| finding.contains("web-")), "{file_findings:?}");
    assert_eq!(file_findings, list_findings("--cluster"));

    // `patch` changes an HPA target in smaller steps than `recommend`, so workloads with an HPA may differ.
    let report = namespace.get_report("");
    let patched_text = shell.run_cli("patch all.yaml").expect_success();
    let patched_objects: Vec<Value> = serde_yaml::Deserializer::from_str(&patched_text)
        .map(|document| Value::deserialize(document).unwrap())
        .collect();
    for name in names_without_hpa {
        let deployment = patched_objects.iter().find(|object| object["metadata"]["name"] == name).unwrap();
        let resources = &deployment["spec"]["template"]["spec"]["containers"][0]["resources"];
        for (resource, key, units) in [(Resource::Cpu, "cpu", 1000.0), (Resource::Memory, "memory", 1.0)] {
            for (field, report_field) in [("requests", "request"), ("limits", "limit")] {
                let file_value = resources[field][key].as_str().map(|text| resource.parse(text).unwrap().0);
                let recommended = find_row(&report, &name)[key]["recommended"][report_field].as_f64();
                let expected = recommended.map(|value| (value * units).round() as u64);
                assert_eq!(file_value, expected, "{name}: {field}.{key}");
            }
        }
    }
}
