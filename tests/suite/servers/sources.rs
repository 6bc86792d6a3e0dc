//! Tests runs without Prometheus, and runs without cluster access.

use reqwest::Method;
use serde_json::json;

use super::fixtures::{
    DAY, Namespace, SCRAPE_INTERVAL_SECONDS, WEEK, build_oversized_container, build_pod_spec,
    format_timestamp,
};
use super::metrics::write_series;
use super::stack::{API_SERVER_URL, PROMETHEUS_ADDRESS, STACK};
use crate::command::{BYTES_PER_MIB, Shell, find_row, get_note_codes, get_number};

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn snapshot_appends_metrics_server_samples() {
    let namespace = Namespace::new("sampled");
    let pod = namespace.create_deployment("web", &build_pod_spec(build_oversized_container("app")));
    namespace.create_deployment("other", &build_pod_spec(build_oversized_container("app")));
    let shell = namespace.create_shell().with_env("RIGHTSIZE_AT", "");
    shell.run_cli("recommend --sample 1s").assert_rejected(&["advice needs 1 h", "metrics-server"]);

    // metrics-server needs kubelets, so `PodMetrics` is served as a custom resource.
    STACK.define_crd_with_plural("metrics.k8s.io", "v1beta1", "PodMetrics", "pods");
    let path = "/apis/metrics.k8s.io/v1beta1/namespaces/sampled/pods";
    let sample_and_recommend = |seconds_ago: i64, memory: &str, flags: &str| {
        STACK.send_request(Method::DELETE, &format!("{API_SERVER_URL}{path}/{pod}"), "", Vec::new()).unwrap();
        let containers = json!([{"name": "app", "usage": {"cpu": "200000000n", "memory": memory}}]);
        STACK.create_object(
            path,
            &json!({
                "apiVersion": "metrics.k8s.io/v1beta1",
                "kind": "PodMetrics",
                "metadata": {"name": pod},
                "timestamp": format_timestamp(-seconds_ago),
                "containers": containers,
            }),
        );
        shell.run_cli(&format!("snapshot samples --sample 0 --step 30m {flags}")).expect_success();
        shell.run_cli("recommend --from samples -o json").parse_json()
    };
    assert_eq!(
        find_row(&sample_and_recommend(9 * DAY, "409600Ki", ""), "web")["status"],
        "insufficient-data"
    );
    let report = sample_and_recommend(0, "300Mi", "deploy/web");
    let web = find_row(&report, "web");
    assert_eq!(
        (get_number(web, "cpu.usage.max"), get_number(web, "memory.usage.max"), get_note_codes(web)),
        (0.2, 400.0 * BYTES_PER_MIB, vec!["short-history", "data-gap"])
    );
    assert_eq!(
        (&web["memory"]["recommended"], &find_row(&report, "other")["status"]),
        (&web["memory"]["current"], &json!("insufficient-data"))
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn inventory_is_built_from_kube_state_metrics_without_cluster() {
    let (namespace, pod) = (Namespace("kube-state"), "web-7d764666f9-x2x4k");
    namespace.write_constant_usage(pod, WEEK, 0.2, 300.0);
    namespace.write_owner_series(&format!("pod={pod}"), "ReplicaSet", "web-7d764666f9", WEEK);
    namespace.write_owner_series("replicaset=web-7d764666f9", "Deployment", "web", WEEK);
    let write_gauge = |metric: &str, labels: &str, value: f64| {
        write_series(
            metric,
            &format!("namespace=kube-state {labels}"),
            -600..0,
            SCRAPE_INTERVAL_SECONDS,
            |_| value,
        )
    };
    for (suffix, resource, value) in [
        ("requests", "cpu", 2.0),
        ("requests", "memory", 2048.0 * BYTES_PER_MIB),
        ("limits", "memory", 4096.0 * BYTES_PER_MIB),
    ] {
        write_gauge(
            &format!("kube_pod_container_resource_{suffix}"),
            &format!("pod={pod} container=app resource={resource}"),
            value,
        );
    }
    let run_recommend = || {
        Shell::new().run_cli(&format!(
            "recommend -n kube-state -o json --at {} --prometheus http://{PROMETHEUS_ADDRESS}",
            STACK.now
        ))
    };
    // Without HPA metrics, any request could be the basis of an HPA target.
    assert_eq!(get_number(find_row(&run_recommend().parse_json(), "web"), "cpu.recommended.request"), 2.0);

    write_gauge(
        "kube_horizontalpodautoscaler_info",
        "horizontalpodautoscaler=web scaletargetref_kind=Deployment scaletargetref_name=web",
        1.0,
    );
    write_gauge("kube_horizontalpodautoscaler_spec_max_replicas", "horizontalpodautoscaler=web", 5.0);
    write_gauge(
        "kube_horizontalpodautoscaler_spec_target_metric",
        "horizontalpodautoscaler=web metric_name=cpu metric_target_type=utilization",
        50.0,
    );
    write_gauge(
        "kube_limitrange",
        "limitrange=bounds type=Container resource=memory constraint=min",
        1536.0 * BYTES_PER_MIB,
    );
    let report = run_recommend().parse_json();
    let web = find_row(&report, "web");
    assert_eq!(
        (
            &web["kind"],
            get_number(web, "cpu.hpaTarget.current"),
            get_number(web, "memory.recommended.request")
        ),
        (&json!("Deployment"), 50.0, 1536.0 * BYTES_PER_MIB)
    );
    // kube-state-metrics does not expose heap flags, so the memory limit is unchanged.
    assert!(
        get_number(web, "cpu.recommended.request") < 0.5
            && get_number(web, "memory.recommended.limit") == 4096.0 * BYTES_PER_MIB
    );
}
