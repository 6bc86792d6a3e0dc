//! The API server accepts each generated object, and then admits the workloads that it was generated from.

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fixtures::{
    HOUR, Namespace, WEEK, build_oversized_container, build_pod_spec, build_pod_spec_with_resources,
};
use super::patches::run_kubectl;
use super::stack::STACK;

fn parse_documents(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap()).collect()
}

fn create_cpu_hpa(namespace: &Namespace, name: &str, max_replicas: u32) {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
    namespace.create_object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        name,
        None,
        json!({"spec": {"scaleTargetRef": target, "maxReplicas": max_replicas}}),
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn generated_limit_range_and_quota_admit_workloads_at_peak_replicas() {
    let namespace = Namespace::new("generated-quota");
    let init_container = json!({
        "name": "migrate",
        "image": "app",
        "resources": {"requests": {"cpu": "5", "memory": "9Gi"}, "limits": {"memory": "9Gi"}},
    });
    // Each entry has the peak pod count during a rollout: the HPA's `maxReplicas` plus 25% surge.
    let workloads = [
        ("web", 10, build_pod_spec(build_oversized_container("app"))),
        ("bare", 2, build_pod_spec_with_resources(json!({}))),
        ("limited", 2, build_pod_spec_with_resources(json!({"limits": {"cpu": "50m", "memory": "200Mi"}}))),
        ("unlimited", 2, build_pod_spec_with_resources(json!({"requests": {"memory": "6Gi"}}))),
        (
            "migrated",
            2,
            json!({"initContainers": [init_container], "containers": [build_oversized_container("app")]}),
        ),
    ];
    for (name, _, spec) in &workloads {
        namespace.create_steady_deployment(name, spec);
    }
    create_cpu_hpa(&namespace, "web", 8);
    let shell = namespace.create_shell();
    shell.run_cli("generate quota deploy/web").assert_rejected(&["every workload"]);
    for kind in ["limitrange", "quota"] {
        shell.write_file("object.yaml", shell.run_cli(&format!("generate {kind}")).expect_success());
        run_kubectl(&shell, "apply -f object.yaml");
    }
    let get_default_limits = || {
        parse_documents(&shell.run_cli("generate limitrange").expect_success()).remove(0)["spec"]["limits"][0]
            ["default"]
            .clone()
    };
    let stored_object: Value =
        serde_json::from_str(&run_kubectl(&shell, "get limitrange rightsize -o json")).unwrap();
    assert!(
        get_default_limits().is_object()
            && get_default_limits() == stored_object["spec"]["limits"][0]["default"]
    );
    let hard = parse_documents(&shell.read_text("object.yaml")).pop().unwrap()["spec"]["hard"].clone();
    let used: Value = hard.as_object().unwrap().keys().map(|key| (key.clone(), "0")).collect();
    STACK.patch_object(
        &format!("{}/rightsize/status", namespace.get_api_path("v1", "ResourceQuota")),
        &json!({"status": {"hard": hard, "used": used}}),
    );
    let probe_containers: Value =
        (0..100).map(|index| build_oversized_container(&format!("app-{index}"))).collect();
    namespace.wait_for_quota(&json!({"containers": probe_containers}), true);

    let create_pod = |name: String, spec: &Value| {
        STACK.call_api(
            Method::POST,
            &namespace.get_api_path("v1", "Pod"),
            &json!({"metadata": {"name": name}, "spec": spec}),
        )
    };
    for (name, pod_count, spec) in &workloads {
        (0..*pod_count).for_each(|index| drop(create_pod(format!("{name}-{index}"), spec).unwrap()));
    }
    let oversized_spec = build_pod_spec_with_resources(json!({"limits": {"memory": "100Gi"}}));
    assert!(create_pod("oversized".to_owned(), &oversized_spec).unwrap_err().body.contains("maximum memory"));
    let rejection = (0..9).find_map(|index| create_pod(format!("more-{index}"), &workloads[0].2).err());
    assert!(rejection.unwrap().body.contains("exceeded quota"));
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn generate_respects_existing_limit_range_and_guards() {
    let namespace = Namespace::new("generated-ranged");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    namespace.write_constant_usage(
        &namespace.create_deployment("new", &build_pod_spec(build_oversized_container("app"))),
        -6 * HOUR..0,
        0.2,
        300.0,
    );
    let range = json!({"type": "Container", "min": {"cpu": "900m"}, "maxLimitRequestRatio": {"memory": "4"}});
    namespace.create_object("v1", "LimitRange", "bounds", None, json!({"spec": {"limits": [range]}}));
    let shell = namespace.create_shell();
    assert_eq!(shell.run_cli("generate limitrange").expect_success(), "");

    let vpas = parse_documents(&shell.run_cli("generate vpa --mode Recreate").expect_success());
    let [new_policy, web_policy] =
        [0, 1].map(|index| vpas[index]["spec"]["resourcePolicy"]["containerPolicies"][0].clone());
    assert_eq!(new_policy["minAllowed"], json!({"cpu": "2", "memory": "2Gi"}));
    for bound in ["minAllowed", "maxAllowed"] {
        let spec = build_pod_spec_with_resources(
            json!({"requests": web_policy[bound], "limits": {"memory": "4Gi"}}),
        );
        STACK.create_object(
            &namespace.get_api_path("v1", "Pod"),
            &json!({"metadata": {"name": bound.to_lowercase()}, "spec": spec}),
        );
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn generated_vpa_quotes_strings_and_excludes_hpa_resource() {
    let namespace = Namespace::new("generated-vpas");
    namespace.create_steady_deployment("no", &build_pod_spec(build_oversized_container("app")));
    namespace.create_steady_deployment("scaled", &build_pod_spec(build_oversized_container("app")));
    namespace.create_pod("bare-pod", None, &build_pod_spec(build_oversized_container("app")), WEEK.start);
    create_cpu_hpa(&namespace, "scaled", 3);
    STACK.define_crd("autoscaling.k8s.io", "v1", "VerticalPodAutoscaler");
    let (shell, bounds) = (
        namespace.create_shell(),
        namespace.get_report("deploy/no")["containers"][0]["cpu"]["bounds"].clone(),
    );
    let generated_yaml = shell.run_cli("generate vpa").expect_success();
    shell.write_file("vpas.yaml", &generated_yaml);
    run_kubectl(&shell, "apply -f vpas.yaml");

    let stored_object: Value =
        serde_json::from_str(&run_kubectl(&shell, "get verticalpodautoscalers -o json")).unwrap();
    let [quoted_name_vpa, scaled_vpa] = &stored_object["items"].as_array().unwrap()[..] else {
        panic!("{stored_object}")
    };
    assert_eq!(
        [
            &quoted_name_vpa["spec"]["targetRef"]["name"],
            &quoted_name_vpa["spec"]["updatePolicy"]["updateMode"]
        ],
        ["no", "Off"]
    );
    let get_policy = |vpa: &Value| vpa["spec"]["resourcePolicy"]["containerPolicies"][0].clone();
    let format_millicores = |bound: &str, factor: f64| {
        json!(format!("{:.0}m", bounds[bound].as_f64().unwrap() * factor * 1000.0))
    };
    assert_eq!(
        [
            &get_policy(quoted_name_vpa)["minAllowed"]["cpu"],
            &get_policy(quoted_name_vpa)["maxAllowed"]["cpu"]
        ],
        [&format_millicores("lower", 1.0), &format_millicores("upper", 2.0)]
    );
    assert_eq!(get_policy(scaled_vpa)["controlledResources"], json!(["memory"]));
    assert_eq!(shell.run_cli("generate vpa").expect_success(), generated_yaml);
}
