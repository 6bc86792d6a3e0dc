//! Tests that the API server admits pods with the recommended resources.

use reqwest::Method;
use serde_json::{Map, Value, json};

use super::fixtures::{Namespace, WEEK, build_pod_spec_with_resources};
use super::stack::STACK;
use crate::command::{find_row, get_note_codes};

/// Converts the recommendation in a report `row` to a container's `resources`.
fn get_recommended_resources(row: &Value) -> Value {
    let build_resource_list = |field: &str| -> Map<_, _> {
        let get_entry = |resource: &str| {
            Some((resource.to_owned(), row[resource]["recommended"][field].as_f64()?.to_string().into()))
        };
        ["cpu", "memory"].into_iter().filter_map(get_entry).collect()
    };
    json!({"requests": build_resource_list("request"), "limits": build_resource_list("limit")})
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommended_resources_are_admitted_under_limit_range_and_quota() {
    let namespace = Namespace::new("bounded");
    let usage = [
        ("idle", 0.02, 5.0),
        ("normal-usage", 0.2, 300.0),
        ("high-usage", 1.9, 900.0),
        ("max-usage", 3.0, 1000.0),
    ];
    for (name, cores, mebibytes) in usage {
        let spec = build_pod_spec_with_resources(
            json!({"requests": {"cpu": "500m", "memory": "768Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}),
        );
        namespace.write_constant_usage(&namespace.create_deployment(name, &spec), WEEK, cores, mebibytes);
    }
    let unconstrained_report = namespace.get_report("");

    let range = json!({
        "type": "Container",
        "min": {"cpu": "100m", "memory": "128Mi"},
        "max": {"cpu": "4", "memory": "1400Mi"},
        "maxLimitRequestRatio": {"cpu": "2.007", "memory": "1.4"},
    });
    namespace.create_object("v1", "LimitRange", "bounds", None, json!({"spec": {"limits": [range]}}));
    let hard = json!({"requests.cpu": "4", "limits.cpu": "7", "limits.memory": "4500Mi"});
    namespace.create_object("v1", "ResourceQuota", "quota", None, json!({"spec": {"hard": hard}}));
    let set_quota_usage = |cpu: &str, cpu_limits: &str, memory: &str| {
        let used = json!({"requests.cpu": cpu, "limits.cpu": cpu_limits, "limits.memory": memory});
        STACK.patch_object(
            &format!("{}/quota/status", namespace.get_api_path("v1", "ResourceQuota")),
            &json!({"status": {"hard": hard, "used": used}}),
        );
    };
    // This pod fits only in an unused quota.
    let probe_spec = build_pod_spec_with_resources(
        json!({"requests": {"cpu": "3", "memory": "1Gi"}, "limits": {"cpu": "4", "memory": "1Gi"}}),
    );
    set_quota_usage("2", "4", "4Gi");
    namespace.wait_for_quota(&probe_spec, true);
    let constrained_report = namespace.get_report("--cpu-limit remove");
    assert!(
        get_note_codes(find_row(&constrained_report, "idle")).contains(&"limit-range")
            && get_note_codes(find_row(&constrained_report, "high-usage")).contains(&"quota")
    );

    // Simulates a rollout: the old pods are deleted, and each new pod is charged to the quota.
    set_quota_usage("0", "0", "0");
    namespace.wait_for_quota(&probe_spec, false);
    let create_pod = |report: &Value, name: &str, query: &str| {
        let pod = json!({
            "metadata": {"name": format!("{name}-new")},
            "spec": build_pod_spec_with_resources(get_recommended_resources(find_row(report, name))),
        });
        STACK.call_api(Method::POST, &format!("{}{query}", namespace.get_api_path("v1", "Pod")), &pod)
    };
    assert!(create_pod(&unconstrained_report, "idle", "?dryRun=All").unwrap_err().body.contains("minimum"));
    for (name, ..) in usage {
        create_pod(&constrained_report, name, "").unwrap();
    }
}
