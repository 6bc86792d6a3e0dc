//! Tests the series and objects that indicate demand above measured usage, with every fetch method.

use serde_json::{Value, json};

use super::fixtures::{
    DAY, HOUR, Namespace, SCRAPE_INTERVAL_SECONDS, WEEK, build_oversized_container, build_pod_spec,
    build_pod_spec_with_resources, format_timestamp, write_usage_series,
};
use super::history::list_fetch_flags;
use super::metrics::{write_counter, write_series};
use super::proxy::{Fault, Proxy};
use super::stack::{PROMETHEUS_ADDRESS, STACK};
use crate::command::{BYTES_PER_MIB, find_row, get_note_codes, get_number};

/// Returns the reports from remote read, from queries, from VictoriaMetrics and from a snapshot.
fn get_reports(namespace: &Namespace) -> Vec<Value> {
    let shell = namespace.create_shell();
    shell.run_cli("snapshot usage").expect_success();
    let from_snapshot =
        shell.with_env("RIGHTSIZE_AT", "").run_cli("recommend --from usage -o json").parse_json();
    list_fetch_flags().iter().map(|flags| namespace.get_report(flags)).chain([from_snapshot]).collect()
}

/// `expected` is the CPU request in cores, and the memory request and limit in mebibytes.
#[track_caller]
fn assert_advice(report: &Value, name: &str, expected: (f64, f64, f64), expected_code: Option<&str>) {
    let row = find_row(report, name);
    let get_mebibytes = |field: &str| get_number(row, &format!("memory.recommended.{field}")) / BYTES_PER_MIB;
    assert_eq!(
        (get_number(row, "cpu.recommended.request"), get_mebibytes("request"), get_mebibytes("limit")),
        expected,
        "{row}"
    );
    assert!(expected_code.is_none_or(|code| get_note_codes(row).contains(&code)), "{row}");
}

/// The advice for `create_steady_deployment` with `build_oversized_container`, when no guard applies.
const RIGHT_SIZED: (f64, f64, f64) = (0.23, 352.0, 2816.0);

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn high_water_mark_pressure_and_eviction_are_read_for_past_pods_too() {
    let (namespace, spec) = (Namespace::new("run-ends"), build_pod_spec(build_oversized_container("app")));
    let past_lifetime = -5 * DAY..-2 * DAY;
    let add_past_pod = |name: &str| {
        namespace.create_steady_deployment(name, &spec);
        let pod = format!("{name}-5555555555-k7m2p");
        namespace.write_constant_usage(&pod, past_lifetime.clone(), 0.2, 300.0);
        pod
    };
    let get_high_water_mark =
        |time| if time < -3 * DAY { 310.0 * BYTES_PER_MIB } else { 3000.0 * BYTES_PER_MIB };
    write_series(
        "container_memory_max_usage_bytes",
        &namespace.format_labels(&add_past_pod("spike")),
        past_lifetime.clone(),
        SCRAPE_INTERVAL_SECONDS,
        get_high_water_mark,
    );
    write_series(
        "container_memory_max_usage_bytes",
        &namespace.format_labels(&add_past_pod("old-kernel")),
        past_lifetime.clone(),
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.0,
    );
    for (name, waiting_ratio) in [("high-pressure", 0.4), ("low-pressure", 0.05)] {
        write_counter(
            "container_pressure_cpu_waiting_seconds_total",
            &namespace.format_labels(&add_past_pod(name)),
            past_lifetime.clone(),
            SCRAPE_INTERVAL_SECONDS,
            |_| waiting_ratio,
        );
    }
    let labels = format!("namespace=run-ends pod={} reason=Evicted", add_past_pod("evicted"));
    write_series(
        "kube_pod_status_reason",
        &labels,
        past_lifetime.start..past_lifetime.end + HOUR,
        SCRAPE_INTERVAL_SECONDS,
        |time| f64::from(time > past_lifetime.end),
    );

    for report in get_reports(&namespace) {
        assert_advice(&report, "spike", (0.23, 432.0, 3456.0), None);
        assert_advice(&report, "high-pressure", (2.0, 352.0, 2816.0), Some("cpu-pressure"));
        assert_advice(&report, "evicted", (0.23, 2048.0, 4096.0), Some("evicted"));
        for control_workload in ["old-kernel", "low-pressure"] {
            assert_advice(&report, control_workload, RIGHT_SIZED, None);
        }
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn startup_cpu_and_peaks_before_the_window_limit_a_decrease() {
    let namespace = Namespace::new("older-demand");
    let mut probed_container = build_oversized_container("app");
    probed_container["livenessProbe"] = json!({
        "tcpSocket": {"port": 80},
        "initialDelaySeconds": 100,
        "periodSeconds": 10,
        "failureThreshold": 3,
    });
    for (name, startup_cores) in [("slow-start", 1.0), ("quick-start", 0.2)] {
        namespace.create_steady_deployment(name, &build_pod_spec(probed_container.clone()));
        let labels = namespace.format_labels(&format!("{name}-5555555555-k7m2p"));
        write_usage_series(
            &labels,
            -2 * DAY..-DAY,
            30,
            |time| if time < -2 * DAY + 90 { startup_cores } else { 0.2 },
            |_| 300.0,
        );
    }
    let (old_pod, start_time) =
        (namespace.create_deployment("old-start", &build_pod_spec(probed_container)), -20 * DAY);
    namespace.set_pod_status(&old_pod, json!({"startTime": format_timestamp(start_time)}));
    write_usage_series(
        &namespace.format_labels(&old_pod),
        start_time..0,
        30,
        |time| if time < start_time + 90 { 1.0 } else { 0.2 },
        |_| 300.0,
    );
    for (name, days_ago) in [("month-end", 30), ("last-quarter", 40)] {
        namespace.create_steady_deployment(name, &build_pod_spec(build_oversized_container("app")));
        namespace.write_constant_usage(
            &format!("{name}-5555555555-k7m2p"),
            -days_ago * DAY..-days_ago * DAY + 4 * HOUR,
            3.0,
            1200.0,
        );
    }

    for report in get_reports(&namespace) {
        for row in ["slow-start", "old-start"].map(|name| find_row(&report, name)) {
            assert!((0.7..1.0).contains(&get_number(row, "cpu.recommended.request")), "{row}");
        }
        assert_advice(&report, "month-end", (1.5, 608.0, 4096.0), Some("rare-peak"));
        for control_workload in ["quick-start", "last-quarter"] {
            assert_advice(&report, control_workload, RIGHT_SIZED, None);
        }
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn missing_and_invalid_samples_are_not_treated_as_usage() {
    let (namespace, spec) =
        (Namespace::new("invalid-data"), build_pod_spec(build_oversized_container("app")));
    let (past_lifetime, current_lifetime) = (-12 * DAY..-9 * DAY, WEEK);
    for (name, running_end) in
        [("missing-samples", current_lifetime.start), ("scaled-to-zero", past_lifetime.end)]
    {
        let (current_pod, past_pod) =
            (namespace.create_steady_deployment(name, &spec), format!("{name}-5555555555-k7m2p"));
        namespace.write_constant_usage(&past_pod, past_lifetime.clone(), 0.2, 300.0);
        for (pod, lifetime) in
            [(past_pod, past_lifetime.start..running_end), (current_pod, current_lifetime.clone())]
        {
            write_series(
                "kube_pod_status_phase",
                &format!("namespace=invalid-data pod={pod} phase=Running"),
                lifetime,
                SCRAPE_INTERVAL_SECONDS,
                |_| 1.0,
            );
        }
    }
    namespace.write_constant_usage(&namespace.create_deployment("sandboxed", &spec), WEEK, 0.0, 0.0);
    let get_mebibytes =
        |time| if (-DAY..-DAY + SCRAPE_INTERVAL_SECONDS).contains(&time) { 1e13 } else { 300.0 };
    write_usage_series(
        &namespace.format_labels(&namespace.create_deployment("overflow", &spec)),
        WEEK,
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.2,
        get_mebibytes,
    );

    for report in get_reports(&namespace) {
        assert_advice(&report, "missing-samples", (2.0, 2048.0, 4096.0), Some("data-gap"));
        assert_advice(&report, "scaled-to-zero", RIGHT_SIZED, None);
        assert_advice(&report, "sandboxed", (2.0, 2048.0, 4096.0), Some("invalid-samples"));
        assert_advice(&report, "overflow", RIGHT_SIZED, Some("invalid-samples"));
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn oom_lookup_warning_keeps_current_memory_and_run_succeeds() {
    let namespace = Namespace::new("partial-response");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    let proxy = Proxy::start(PROMETHEUS_ADDRESS, |request, _| {
        request.contains("OOMKilled").then_some(Fault::Warning)
    });
    let report = namespace.get_report(&format!("--prometheus {}", proxy.url));
    assert_advice(&report, "web", (0.23, 2048.0, 4096.0), Some("partial-history"));
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn flagger_target_uses_primary_usage_and_paused_scaled_object_keeps_request() {
    let (namespace, spec) = (Namespace::new("delivery"), build_pod_spec(build_oversized_container("app")));
    namespace.create_controller("apps/v1", "Deployment", "web", None, &spec);
    namespace.create_steady_deployment("web-primary", &spec);
    let owner = json!({
        "apiVersion": "flagger.app/v1beta1",
        "kind": "Canary",
        "name": "web",
        "uid": "1",
        "controller": true,
    });
    STACK.patch_object(
        &format!("{}/web-primary", namespace.get_api_path("apps/v1", "Deployment")),
        &json!({"metadata": {"ownerReferences": [owner]}}),
    );
    STACK.define_crd("keda.sh", "v1alpha1", "ScaledObject");
    namespace.create_steady_deployment("queue", &spec);
    let trigger = json!({"type": "cpu", "metricType": "Utilization", "metadata": {"value": "60"}});
    namespace.create_object(
        "keda.sh/v1alpha1",
        "ScaledObject",
        "queue",
        None,
        json!({
            "metadata": {"annotations": {"autoscaling.keda.sh/paused": "true"}},
            "spec": {"scaleTargetRef": {"name": "queue"}, "triggers": [trigger]},
        }),
    );

    for report in get_reports(&namespace).into_iter().chain([namespace.get_report("deploy/web deploy/queue")])
    {
        assert_advice(&report, "web", RIGHT_SIZED, Some("canary"));
        assert_advice(&report, "queue", (2.0, 352.0, 2816.0), Some("hpa"));
    }
    assert_eq!(find_row(&namespace.get_report(""), "web-primary")["patchable"], false);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn at_compares_past_usage_with_the_values_of_that_time() {
    let namespace = Namespace::new("past-values");
    let labels = namespace.format_labels(
        &namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app"))),
    );
    for (suffix, resource, value) in [
        ("requests", "cpu", 0.5),
        ("requests", "memory", 512.0 * BYTES_PER_MIB),
        ("limits", "memory", 1024.0 * BYTES_PER_MIB),
    ] {
        write_series(
            &format!("kube_pod_container_resource_{suffix}"),
            &format!("{labels} resource={resource}"),
            WEEK.start..-DAY,
            SCRAPE_INTERVAL_SECONDS,
            |_| value,
        );
    }
    let report = namespace.get_report(&format!("--at {}", STACK.now - 2 * DAY));
    let current_values = ["cpu.current.request", "memory.current.request", "memory.current.limit"];
    assert_eq!(
        current_values.map(|path| get_number(find_row(&report, "web"), path)),
        [0.5, 512.0 * BYTES_PER_MIB, 1024.0 * BYTES_PER_MIB]
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn repeated_in_place_resizes_do_not_compound_one_oom_kill() {
    let namespace = Namespace::new("resized-after-oom");
    let pod = namespace.create_steady_deployment(
        "web",
        &build_pod_spec_with_resources(
            json!({"requests": {"cpu": "230m", "memory": "2Gi"}, "limits": {"memory": "4Gi"}}),
        ),
    );
    let terminated_state =
        json!({"reason": "OOMKilled", "exitCode": 137, "finishedAt": format_timestamp(-HOUR)});
    namespace.set_pod_status(
        &pod,
        json!({
            "containerStatuses": [{
                "name": "app",
                "image": "app",
                "imageID": "",
                "ready": true,
                "restartCount": 1,
                "lastState": {"terminated": terminated_state},
            }],
        }),
    );
    let shell = namespace.create_shell();
    for _ in 0..3 {
        shell.run_cli("apply --in-place --yes --timeout 0").expect_success();
        let pod = STACK
            .call_api(
                reqwest::Method::GET,
                &format!("{}/{pod}", namespace.get_api_path("v1", "Pod")),
                &Value::Null,
            )
            .unwrap();
        assert_eq!(pod["spec"]["containers"][0]["resources"]["limits"]["memory"], "6Gi");
    }
}
