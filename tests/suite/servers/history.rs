//! Tests how series are interpreted and attributed to workloads.

use serde_json::{Value, json};

use super::fixtures::{
    DAY, HOUR, Namespace, SCRAPE_INTERVAL_SECONDS, WEEK, build_oversized_container, build_pod_spec,
    build_pod_spec_with_resources, build_terminated_status, write_usage_series,
};
use super::metrics::{write_counter, write_series};
use super::stack::{PROMETHEUS_ADDRESS, STACK};
use crate::command::{BYTES_PER_MIB, find_row, get_note_codes, get_number};

#[track_caller]
pub fn assert_usage(report: &Value, name: &str, cores: f64, mebibytes: f64) {
    let (cpu, memory) = (
        get_number(find_row(report, name), "cpu.usage.p90"),
        get_number(find_row(report, name), "memory.usage.max"),
    );
    assert!(
        (cpu / cores - 1.0).abs() < 0.01 && memory == mebibytes * BYTES_PER_MIB,
        "{name}: {cpu} cores, {} Mi",
        memory / BYTES_PER_MIB
    );
}

pub fn list_fetch_flags() -> [String; 3] {
    ["--fetch stream".to_owned(), "--fetch query".to_owned(), STACK.flush_victoria_metrics()]
}

fn create_cron_job(namespace: &Namespace, name: &str, starts: impl IntoIterator<Item = i64>, seconds: i64) {
    let template =
        json!({"spec": {"containers": [build_oversized_container("app")], "restartPolicy": "Never"}});
    namespace.create_object(
        "batch/v1",
        "CronJob",
        name,
        None,
        json!({"spec": {"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}}}),
    );
    for start in starts {
        write_usage_series(
            &namespace.format_labels(&format!("{name}-{}-x2x4k", 29_000_000 + start / 60)),
            start..start + seconds,
            15,
            |_| 2.0,
            |_| 500.0,
        );
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn usage_is_correct_for_duplicate_per_core_sparse_and_restarted_series() {
    let (namespace, spec) =
        (Namespace::new("series-variants"), build_pod_spec(build_oversized_container("app")));
    let create_labelled_pod = |name: &str| namespace.format_labels(&namespace.create_deployment(name, &spec));
    let day = -DAY..0;

    let duplicate_labels = create_labelled_pod("duplicated");
    for extra_label in ["job=kubelet", "job=cadvisor", "container=POD", "container="] {
        let factor = if extra_label.starts_with("job") { 1.0 } else { 9.0 };
        write_usage_series(
            &format!("{duplicate_labels} {extra_label}"),
            day.clone(),
            SCRAPE_INTERVAL_SECONDS,
            |_| 0.2 * factor,
            |_| 300.0 * factor,
        );
    }
    let per_core_labels = create_labelled_pod("cores");
    write_series(
        "container_memory_working_set_bytes",
        &per_core_labels,
        day.clone(),
        SCRAPE_INTERVAL_SECONDS,
        |_| 300.0 * BYTES_PER_MIB,
    );
    for core in ["cpu00", "cpu01"] {
        write_counter(
            "container_cpu_usage_seconds_total",
            &format!("{per_core_labels} cpu={core}"),
            day.clone(),
            SCRAPE_INTERVAL_SECONDS,
            |_| 0.1,
        );
    }
    write_usage_series(&create_labelled_pod("sparse"), day.clone(), 290, |_| 0.2, |_| 300.0);
    write_usage_series(
        &create_labelled_pod("spike"),
        day.clone(),
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.2,
        |time| if (-HOUR..-HOUR + SCRAPE_INTERVAL_SECONDS).contains(&time) { 1200.0 } else { 300.0 },
    );
    // All CPU usage falls between the last scrape of one step and the first scrape of the next.
    write_usage_series(
        &create_labelled_pod("step-boundary"),
        day.clone(),
        SCRAPE_INTERVAL_SECONDS,
        |time| if time.rem_euclid(300) < SCRAPE_INTERVAL_SECONDS { 1.0 } else { 0.0 },
        |_| 300.0,
    );
    let restarted_labels = create_labelled_pod("restarted");
    write_usage_series(
        &format!("{restarted_labels} id=old"),
        -DAY..-HOUR + 200,
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.2,
        |_| 300.0,
    );
    write_usage_series(
        &format!("{restarted_labels} id=new"),
        -HOUR..0,
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.2,
        |_| 300.0,
    );
    create_cron_job(&namespace, "short-runs", (1..20).map(|hours| -hours * HOUR + 200), 180);

    for flags in list_fetch_flags()
        .into_iter()
        .chain([format!("--prometheus http://{PROMETHEUS_ADDRESS}/"), "--window 12h --step 5m".to_owned()])
    {
        let report = namespace.get_report(&flags);
        for name in ["duplicated", "cores", "sparse", "step-boundary", "restarted"] {
            assert_usage(&report, name, 0.2, 300.0);
        }
        assert_usage(&report, "spike", 0.2, 1200.0);
        assert_usage(&report, "short-runs", 2.0, 500.0);
        assert!(get_number(find_row(&report, "restarted"), "cpu.usage.max") < 0.21);
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn past_pods_are_matched_by_owner_before_name() {
    let (namespace, spec) = (Namespace::new("past"), build_pod_spec(build_oversized_container("app")));
    let lifetime = -3 * DAY..-3 * DAY + HOUR;
    for name in ["api", "api-worker", "web"] {
        namespace.create_steady_deployment(name, &spec);
    }
    namespace.write_constant_usage("api-5c9f8b7d6c-k7m2p", lifetime.clone(), 0.2, 400.0);
    namespace.write_constant_usage("api-worker-5c9f8b7d6c-k7m2p", lifetime.clone(), 0.2, 900.0);
    namespace.write_constant_usage("api-debug", lifetime.clone(), 0.2, 5000.0);
    // The first pod matches the name pattern of `api` but has another owner. The second matches no pattern
    // but is owned by `web`.
    namespace.write_constant_usage("api-6666666666-k7m2p", lifetime.clone(), 0.2, 5000.0);
    namespace.write_owner_series("pod=api-6666666666-k7m2p", "Workflow", "nightly", lifetime.clone());
    namespace.write_constant_usage("adopted", lifetime.clone(), 0.2, 700.0);
    namespace.write_owner_series("pod=adopted", "ReplicaSet", "legacy", lifetime.clone());
    namespace.write_owner_series("replicaset=legacy", "Deployment", "web", lifetime);

    let report = namespace.get_report("");
    for (name, peak, is_matched_by_name) in
        [("api", 400.0, true), ("api-worker", 900.0, true), ("web", 700.0, false)]
    {
        assert_usage(&report, name, 0.2, peak);
        assert_eq!(
            get_note_codes(find_row(&report, name)).contains(&"matched-by-name"),
            is_matched_by_name,
            "{name}"
        );
        assert_eq!(
            namespace.get_report(&format!("deploy/{name}"))["containers"],
            json!([find_row(&report, name)])
        );
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn infrequent_cron_job_window_extends_to_three_runs() {
    let namespace = Namespace::new("rare");
    create_cron_job(&namespace, "weekly", [-2, -16, -30, -44].map(|days| days * DAY), HOUR);
    create_cron_job(&namespace, "two-runs", [-2, -30].map(|days| days * DAY), HOUR);
    let report = namespace.get_report("");
    assert_eq!(get_number(find_row(&report, "weekly"), "historySeconds"), (28 * DAY + HOUR) as f64);
    assert_eq!(
        (&find_row(&report, "weekly")["status"], &find_row(&report, "two-runs")["status"]),
        (&json!("overprovisioned"), &json!("insufficient-data"))
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn oom_kills_before_window_use_limit_at_kill_time() {
    let namespace = Namespace::new("kills");
    let build_limited_spec = |limit: &str| {
        build_pod_spec_with_resources(
            json!({"requests": {"cpu": "230m", "memory": "352Mi"}, "limits": {"memory": limit}}),
        )
    };
    let write_state_metric =
        |pod: &str, suffix: &str, extra_labels: &str, lifetime, value: &dyn Fn(i64) -> f64| {
            write_series(
                &format!("kube_pod_container_{suffix}"),
                &format!("{} {extra_labels}", namespace.format_labels(pod)),
                lifetime,
                SCRAPE_INTERVAL_SECONDS,
                value,
            );
        };

    namespace.create_steady_deployment("fixed", &build_limited_spec("768Mi"));
    let (old_pod, lifetime) = ("old-pod", -40 * DAY..-39 * DAY);
    namespace.write_owner_series("pod=old-pod", "ReplicaSet", "fixed-5555555555", lifetime.clone());
    namespace.write_owner_series("replicaset=fixed-5555555555", "Deployment", "fixed", lifetime.clone());
    write_state_metric(old_pod, "resource_limits", "resource=memory", lifetime.clone(), &|_| {
        512.0 * BYTES_PER_MIB
    });
    write_state_metric(old_pod, "status_restarts_total", "", lifetime.clone(), &|time| {
        ((time - lifetime.start) / (10 * HOUR)) as f64
    });
    write_state_metric(
        old_pod,
        "status_last_terminated_reason",
        "reason=OOMKilled",
        lifetime.start + 10 * HOUR..lifetime.end,
        &|_| 1.0,
    );

    let non_oom_pod = namespace.create_steady_deployment("not-oom-killed", &build_limited_spec("456Mi"));
    write_state_metric(&non_oom_pod, "status_last_terminated_reason", "reason=OOMKilled", WEEK, &|_| 0.0);
    namespace.set_pod_status(&non_oom_pod, build_terminated_status("Error", -60));
    namespace.set_pod_status(
        &namespace.create_deployment("never-ready", &build_limited_spec("400Mi")),
        build_terminated_status("OOMKilled", -60),
    );

    for report in list_fetch_flags().map(|flags| namespace.get_report(&flags)) {
        for (name, count, limit) in
            [("fixed", 2.0, 768.0), ("not-oom-killed", 0.0, 456.0), ("never-ready", 1.0, 608.0)]
        {
            assert_eq!(
                (
                    get_number(find_row(&report, name), "oomKills"),
                    get_number(find_row(&report, name), "memory.recommended.limit") / BYTES_PER_MIB
                ),
                (count, limit),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn throttling_counts_only_under_the_current_limit() {
    let namespace = Namespace::new("cfs");
    let spec = build_pod_spec_with_resources(
        json!({"requests": {"cpu": "230m", "memory": "352Mi"}, "limits": {"cpu": "1", "memory": "456Mi"}}),
    );
    let write_throttling = |pod: &str, lifetime: std::ops::Range<i64>, throttled_ratio: f64, limit: f64| {
        write_counter(
            "container_cpu_cfs_periods_total",
            &namespace.format_labels(pod),
            lifetime.clone(),
            SCRAPE_INTERVAL_SECONDS,
            |_| 10.0,
        );
        write_counter(
            "container_cpu_cfs_throttled_periods_total",
            &namespace.format_labels(pod),
            lifetime.clone(),
            SCRAPE_INTERVAL_SECONDS,
            |_| 10.0 * throttled_ratio,
        );
        write_series(
            "kube_pod_container_resource_limits",
            &format!("{} resource=cpu", namespace.format_labels(pod)),
            lifetime,
            SCRAPE_INTERVAL_SECONDS,
            |_| limit,
        );
    };
    write_throttling(&namespace.create_steady_deployment("throttled", &spec), -2 * DAY..0, 0.5, 1.0);
    write_throttling(&namespace.create_steady_deployment("limit-raised", &spec), -HOUR..0, 0.02, 1.0);
    namespace.write_constant_usage("limit-raised-5555555555-k7m2p", -3 * DAY..-HOUR, 0.2, 300.0);
    write_throttling("limit-raised-5555555555-k7m2p", -3 * DAY..-HOUR, 0.9, 0.5);

    for report in list_fetch_flags().map(|flags| namespace.get_report(&flags)) {
        for (name, ratio, limit) in [("throttled", 0.5, 2.0), ("limit-raised", 0.02, 1.0)] {
            assert_eq!(
                (
                    get_number(find_row(&report, name), "throttledRatio"),
                    get_number(find_row(&report, name), "cpu.recommended.limit")
                ),
                (ratio, limit)
            );
        }
    }
}
