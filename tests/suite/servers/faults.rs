//! Fault injection between the tool and Prometheus: each container's result is either correct or `failed`.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::fixtures::{
    Namespace, WEEK, build_oversized_container, build_pod_spec, format_timestamp, write_usage_series,
};
use super::proxy::{Fault, Proxy, build_status_fault};
use super::stack::{PROMETHEUS_ADDRESS, STACK};
use crate::command::{CommandResult, find_row};

/// Creates workloads whose usage varies over time, so that any missing data changes the advice.
fn create_varying_usage_namespace(name: &'static str) -> Namespace {
    let namespace = Namespace::new(name);
    for name in ["web", "api"] {
        let pod = namespace.create_deployment(name, &build_pod_spec(build_oversized_container("app")));
        write_usage_series(
            &namespace.format_labels(&pod),
            WEEK,
            60,
            |time| 0.25 - (time / 86_400) as f64 / 8.0,
            |time| 300.0 - (time / 3600) as f64,
        );
    }
    let last_state =
        json!({"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": format_timestamp(-60)}});
    let status = json!({
        "name": "app",
        "image": "app",
        "imageID": "",
        "ready": true,
        "restartCount": 1,
        "lastState": last_state,
    });
    namespace.set_pod_status("api-7d764666f9-x2x4k", json!({"containerStatuses": [status]}));
    namespace
}

fn inject_fault_once(pattern: &'static str, fault: Fault) -> Proxy {
    Proxy::start(PROMETHEUS_ADDRESS, move |request, earlier_requests| {
        (request.contains(pattern)
            && earlier_requests.iter().all(|earlier_request| !earlier_request.contains(pattern)))
        .then(|| fault.clone())
    })
}

fn inject_persistent_fault(pattern: &'static str, fault: Fault) -> Proxy {
    Proxy::start(PROMETHEUS_ADDRESS, move |request, _| request.contains(pattern).then(|| fault.clone()))
}

/// Extracts the fields that are equal for both fetch methods, which differ slightly in CPU usage only.
fn extract_advice(report: &Value) -> Value {
    ["web", "api"]
        .map(|name| find_row(report, name))
        .map(|row| json!([row["memory"], row["cpu"]["recommended"], row["oomKills"], row["historySeconds"]]))
        .into()
}

#[track_caller]
fn assert_failed(run: &CommandResult, cause: &str) {
    assert!(run.exit_code == 2 && run.stderr.contains(cause), "no `{cause}` in: {}", run.stderr);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let web = find_row(&report, "web");
    assert_eq!((&web["status"], &web["memory"]["usage"]["max"]), (&"failed".into(), &Value::Null));
    assert_eq!(web["memory"]["recommended"], web["memory"]["current"]);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommend_recovers_from_transient_prometheus_error() {
    let namespace = create_varying_usage_namespace("transient-fault");
    let expected_advice = extract_advice(&namespace.get_report(""));
    let build_sample_limit_fault =
        || build_status_fault(422, "query processing would load too many samples into memory");
    let query_faults = [
        ("query=max_over_time", Fault::Status("429 Wait\r\nretry-after: 1".to_owned(), String::new())),
        ("query=max_over_time", Fault::Disconnect),
        ("query=max_over_time", Fault::Truncate),
        ("query=rate", build_sample_limit_fault()),
        ("kube_replicaset_owner", build_status_fault(422, "the number of matching timeseries exceeds 30000")),
        ("OOMKilled", build_status_fault(502, "")),
        ("/series", build_status_fault(503, "")),
        ("vector", build_status_fault(503, "")),
    ];
    let stream_faults = [
        Fault::Truncate,
        Fault::FirstFrame,
        Fault::FlippedBit,
        Fault::UnknownEncoding,
        build_status_fault(404, ""),
        build_status_fault(500, ""),
        build_sample_limit_fault(),
    ];
    for (fetch_method, (pattern, fault)) in query_faults
        .map(|case| ("query", case))
        .into_iter()
        .chain(stream_faults.map(|fault| ("auto", ("/read", fault))))
    {
        let proxy = inject_fault_once(pattern, fault.clone());
        assert_eq!(
            extract_advice(
                &namespace.get_report(&format!("--fetch {fetch_method} --prometheus {}", proxy.url))
            ),
            expected_advice,
            "{pattern} {fault:?}"
        );
        assert!(proxy.get_requests().iter().any(|request| request.contains(pattern)));
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn timed_out_query_is_not_resent_unchanged() {
    let namespace = create_varying_usage_namespace("slow");
    for (pattern, fault) in [
        ("query=max_over_time", Fault::Stall),
        ("count_over_time", build_status_fault(503, "query timed out in expression evaluation")),
    ] {
        let proxy = inject_fault_once(pattern, fault);
        assert_eq!(
            extract_advice(
                &namespace
                    .get_report(&format!("--fetch query --request-timeout 8s --prometheus {}", proxy.url))
            ),
            extract_advice(&namespace.get_report(""))
        );
        assert_eq!(
            proxy.get_requests().into_iter().collect::<HashSet<_>>().len(),
            proxy.get_requests().len()
        );
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommend_fails_on_persistent_prometheus_error() {
    let namespace = create_varying_usage_namespace("persistent-fault");
    let shell = namespace.create_shell();
    for (fetch_method, pattern, fault, cause) in [
        ("query", "query=max_over_time", Fault::Truncate, "truncated or corrupt"),
        ("query", "query=rate", Fault::Warning, "a store is down"),
        ("query", "query=max_over_time", build_status_fault(422, "too many samples"), "too many samples"),
        (
            "query",
            "query=max_over_time",
            Fault::Status("429 Wait\r\nretry-after: 3600".to_owned(), String::new()),
            "429",
        ),
        ("auto", "kube_replicaset_owner", build_status_fault(503, ""), "503"),
        ("auto", "OOMKilled", build_status_fault(422, "no"), "422"),
        ("stream", "/read", Fault::FirstFrame, "truncated or corrupt"),
        ("stream", "/read", Fault::FlippedBit, "truncated or corrupt"),
        ("stream", "/read", Fault::UnknownEncoding, "encoding 4"),
    ] {
        let proxy = inject_persistent_fault(pattern, fault);
        assert_failed(
            &shell.run_cli(&format!("recommend -o json --fetch {fetch_method} --prometheus {}", proxy.url)),
            cause,
        );
        assert!(proxy.get_requests().len() < 200, "{cause}: {} requests", proxy.get_requests().len());
    }

    shell.run_cli("snapshot saved").expect_success();
    let saved_bytes = shell.read_bytes("saved");
    shell
        .run_cli(&format!(
            "snapshot saved --fetch stream --prometheus {}",
            inject_persistent_fault("/read", Fault::Truncate).url
        ))
        .assert_rejected(&["not written"]);
    assert_eq!(shell.read_bytes("saved"), saved_bytes);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommend_succeeds_with_low_sample_limit_and_fails_when_server_exits() {
    let namespace = create_varying_usage_namespace("limited");
    let child = Mutex::new(STACK.start_second_prometheus(9101, "--query.max-samples 400"));
    let counting_proxy = Proxy::start("127.0.0.1:9101", |_, _| None);
    assert_eq!(
        extract_advice(&namespace.get_report(&format!("--fetch query --prometheus {}", counting_proxy.url))),
        extract_advice(&namespace.get_report(""))
    );
    assert!(
        counting_proxy
            .get_requests()
            .iter()
            .filter(|request| request.contains("query=max_over_time"))
            .count()
            > 14
    );

    let terminating_proxy = Proxy::start("127.0.0.1:9101", move |_, earlier_requests| {
        (earlier_requests.len() == 30).then(|| child.lock().unwrap().kill()).and(None)
    });
    assert_failed(
        &namespace
            .create_shell()
            .run_cli(&format!("recommend -o json --fetch query --prometheus {}", terminating_proxy.url)),
        "Prometheus at",
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommend_for_one_workload_fetches_only_its_pods() {
    let (namespace, proxy) =
        (create_varying_usage_namespace("single-workload"), Proxy::start(PROMETHEUS_ADDRESS, |_, _| None));
    namespace.get_report(&format!("deploy/web --fetch query --rate-limit 500 --prometheus {}", proxy.url));
    let range_requests: Vec<_> =
        proxy.get_requests().into_iter().filter(|request| request.contains("query_range")).collect();
    assert!(
        !range_requests.is_empty()
            && range_requests.iter().all(|request| request.contains("pod%3D%7E%22web")),
        "{range_requests:?}"
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn discovery_probes_each_service_pod_separately() {
    let namespace = Namespace::new("replicated");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    STACK.create_service("replicated", "prometheus-0", &[2, 3, 9090]);
    namespace.get_report("deploy");
    let run = namespace
        .create_shell()
        .run_cli("recommend deploy -o json --match namespace=replicated,nothing=here");
    run.assert_rejected(&["replicated/prometheus-0-9090:9090: found no", "replicated/prometheus-0-2:2"]);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn connection_error_shows_url_without_password() {
    for (url, cause) in
        [("127.0.0.1:1".to_owned(), "refused"), (format!("{PROMETHEUS_ADDRESS}/wrong"), "404")]
    {
        let run = STACK
            .create_shell("admin", "default")
            .run_cli(&format!("recommend --prometheus http://me:hunter2@{url}"));
        run.assert_rejected(&[&url, cause]);
        assert!(!run.stderr.contains("hunter2"));
    }
}
