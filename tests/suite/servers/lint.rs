//! Differential tests of the linter against API server validation and admission.

use std::collections::HashSet;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::fixtures::{Namespace, build_oversized_container, build_pod_spec};
use super::stack::{STACK, wait_until};
use crate::command::Shell;
use crate::lint::join_rule_ids;

const CPU_QUANTITIES: [&str; 8] = ["0", "50m", "0.1", "250m", "500m", "1", "1500m", "4"];
const MEMORY_QUANTITIES: [&str; 8] = ["0", "32Mi", "100M", "128Mi", "0.25Gi", "512Mi", "1Gi", "4Gi"];
const UNUSUAL_RESOURCES: [(&str, &str); 8] = [
    ("memory", "1GB"),
    ("cpu", "-1"),
    ("memory", "300m"),
    ("cpus", "1"),
    ("ephemeral-storage", "1Gi"),
    ("ephemeral-storage", "2Gi"),
    ("example.com/gpu", "1"),
    ("example.com/gpu", "500m"),
];

struct SpecGenerator(TestRng);

impl SpecGenerator {
    fn generate_index(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn generate_bool(&mut self, percent: usize) -> bool {
        self.generate_index(100) < percent
    }

    /// Includes each resource with probability `percent`, with a quantity whose index is in
    /// `start_index..end_index`.
    fn generate_resource_list(&mut self, percent: usize, start_index: usize, end_index: usize) -> Value {
        let mut list = Map::new();
        for (name, quantities) in [("cpu", CPU_QUANTITIES), ("memory", MEMORY_QUANTITIES)] {
            list.extend(self.generate_bool(percent).then(|| {
                (
                    name.to_owned(),
                    quantities[start_index + self.generate_index(end_index - start_index)].into(),
                )
            }));
        }
        list.into()
    }

    fn generate_container(&mut self, name: String) -> Value {
        let mut container = json!({
            "name": name,
            "image": "app",
            "resources": {
                "requests": self.generate_resource_list(65, 0, 5),
                "limits": self.generate_resource_list(65, 3, 7),
            },
        });
        for section in ["requests", "limits"] {
            if self.generate_bool(3) {
                let (name, value) = UNUSUAL_RESOURCES[self.generate_index(UNUSUAL_RESOURCES.len())];
                container["resources"][section][name] = value.into();
            }
        }
        if self.generate_bool(8) {
            let (name, policy) = (
                ["cpu", "memory", "cpu", "disk"][self.generate_index(4)],
                ["NotRequired", "RestartContainer", "Never"][self.generate_index(3)],
            );
            container["resizePolicy"] = json!([{"resourceName": name, "restartPolicy": policy}]);
        }
        container
    }

    fn generate_pod_spec(&mut self) -> Value {
        let containers: Vec<_> = (0..=self.generate_index(2))
            .map(|index| self.generate_container(format!("app{index}")))
            .collect();
        let mut init_containers: Vec<_> = (0..self.generate_index(5).saturating_sub(2))
            .map(|index| self.generate_container(format!("init{index}")))
            .collect();
        for container in &mut init_containers {
            if self.generate_bool(50) {
                container["restartPolicy"] = "Always".into();
            }
        }
        let mut spec = json!({
            "containers": containers,
            "initContainers": init_containers,
            "restartPolicy": if self.generate_bool(20) { "Never" } else { "Always" },
        });
        if self.generate_bool(25) {
            spec["resources"] = json!({
                "requests": self.generate_resource_list(40, 4, 7),
                "limits": self.generate_resource_list(60, 5, 8),
            });
        }
        spec
    }

    fn generate_limit_range(&mut self) -> Value {
        let mut generate_bounds = |kind: &str| {
            let ratio = if self.generate_bool(25) {
                json!({["cpu", "memory"][self.generate_index(2)]: ([2, 4, 10][self.generate_index(3)])})
            } else {
                json!({})
            };
            json!({
                "type": kind,
                "min": self.generate_resource_list(25, 1, 3),
                "max": self.generate_resource_list(30, 5, 8),
                "maxLimitRequestRatio": ratio,
            })
        };
        let (mut container, pod) = (generate_bounds("Container"), generate_bounds("Pod"));
        (container["default"], container["defaultRequest"]) =
            (self.generate_resource_list(40, 3, 7), self.generate_resource_list(30, 1, 5));
        json!({"limits": if self.generate_bool(35) { vec![container, pod] } else { vec![container] }})
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn lint_reports_error_exactly_when_api_server_rejects() {
    let (mut generator, shell) =
        (SpecGenerator(TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32])), Shell::new());
    let build_object = |kind: &str, namespace: usize, name: String, spec: Value| {
        json!({
            "apiVersion": "v1",
            "kind": kind,
            "metadata": {"name": name, "namespace": format!("random-{namespace}")},
            "spec": spec,
        })
    };
    let submit_object = |object: &Value, query: &str| {
        let [namespace, kind] = [&object["metadata"]["namespace"], &object["kind"]]
            .map(|text| text.as_str().unwrap().to_lowercase());
        STACK.call_api(Method::POST, &format!("/api/v1/namespaces/{namespace}/{kind}s{query}"), object)
    };
    let (namespaces, mut server_results, mut quota_namespaces) = (0..60, Vec::new(), Vec::new());
    for index in namespaces.clone() {
        STACK.create_namespace(&format!("random-{index}"));
        let range =
            build_object("LimitRange", index, format!("range-{index}"), generator.generate_limit_range());
        server_results.push((submit_object(&range, "").err(), range));
        if generator.generate_bool(25) {
            let key = ["cpu", "requests.cpu", "limits.cpu"][generator.generate_index(3)];
            let quota =
                build_object("ResourceQuota", index, format!("quota-{index}"), json!({"hard": {key: "1"}}));
            server_results.push((submit_object(&quota, "").err(), quota));
            STACK.patch_object(
                &format!("/api/v1/namespaces/random-{index}/resourcequotas/quota-{index}/status"),
                &json!({"status": {
                    "hard": {key: "1", "configmaps": "0"},
                    "used": {key: "0", "configmaps": "0"},
                }}),
            );
            quota_namespaces.push(index);
        }
    }
    // Admission reads a quota's status from a cache. The probe is a ConfigMap, to which no LimitRange
    // applies. LimitRanges need no wait, because admission lists them from the API server on a cache miss.
    wait_until("quota admission uses the status of each quota", || {
        quota_namespaces.iter().all(|index| {
            let path = format!("/api/v1/namespaces/random-{index}/configmaps?dryRun=All");
            let result = STACK.call_api(Method::POST, &path, &json!({"metadata": {"name": "quota-probe"}}));
            result.is_err_and(|error| error.body.contains("exceeded quota"))
        })
    });
    for (index, pod_index) in namespaces.flat_map(|index| (0..15).map(move |pod_index| (index, pod_index))) {
        let pod =
            build_object("Pod", index, format!("pod-{index}-{pod_index}"), generator.generate_pod_spec());
        server_results.push((submit_object(&pod, "?dryRun=All").err(), pod));
    }

    shell.write_file(
        "all.yaml",
        server_results.iter().map(|(_, object)| format!("---\n{object}\n")).collect::<String>(),
    );
    let findings = shell.get_lint_findings("all.yaml");
    // A dry run consumes no quota, so the server does not check the pods' total against it.
    let iter_errors = || {
        findings.iter().filter(|finding| finding["severity"] == "error" && finding["kind"] != "ResourceQuota")
    };
    let flagged: HashSet<_> = iter_errors().map(|finding| &finding["workload"]).collect();
    let disagreements = server_results
        .iter()
        .filter(|(rejection, object)| rejection.is_some() != flagged.contains(&object["metadata"]["name"]));
    let disagreements: Vec<_> = disagreements
        .map(|(rejection, object)| {
            let lint_messages: Vec<_> = iter_errors()
                .filter(|finding| finding["workload"] == object["metadata"]["name"])
                .map(|finding| &finding["message"])
                .collect();
            format!("{object}\n  server: {rejection:?}\n  lint: {lint_messages:?}")
        })
        .collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(
        (server_results.len() / 4..server_results.len() * 3 / 4).contains(&flagged.len()),
        "{} of {}",
        flagged.len(),
        server_results.len()
    );
    assert!(iter_errors().map(|finding| &finding["rule"]).collect::<HashSet<_>>().len() >= 8);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn lint_cluster_checks_each_object_once_and_against_usage() {
    let namespace = Namespace::new("linted");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    namespace.create_deployment("bare", &build_pod_spec(json!({"name": "app", "image": "app"})));
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "bare"});
    namespace.create_object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "bare",
        None,
        json!({"spec": {"scaleTargetRef": target, "maxReplicas": 3}}),
    );
    let findings = namespace.create_shell().get_lint_findings("--cluster");
    assert_eq!(
        (join_rule_ids(&findings).as_str(), &findings[0]["file"]),
        ("hpa-without-request no-memory-limit no-requests", &Value::Null)
    );
    assert_eq!(
        join_rule_ids(&namespace.create_shell().get_lint_findings("--cluster --usage -l app=web")),
        "request-above-bounds request-above-bounds"
    );
    namespace.create_shell().run_cli("lint --cluster -n nowhere").assert_rejected(&["nothing to check"]);
}
