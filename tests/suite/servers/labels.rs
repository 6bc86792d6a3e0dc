//! Tests servers with non-standard label names, or with series from several clusters.

use super::fixtures::{
    DAY, HOUR, Namespace, SCRAPE_INTERVAL_SECONDS, WEEK, build_oversized_container, build_pod_spec,
    write_usage_series,
};
use super::history::{assert_usage, list_fetch_flags};
use super::metrics::write_series;
use super::stack::PROMETHEUS_ADDRESS;
use crate::command::{BYTES_PER_MIB, find_row, get_number};

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn exported_and_legacy_label_names_are_supported() {
    let label_templates = [
        (
            "exported-labels",
            "namespace=monitoring pod=scraper container=scraper \
             exported_namespace=exported-labels exported_pod=POD exported_container=app",
        ),
        ("old", "namespace=old pod_name=POD container_name=app"),
    ];
    for (name, label_template) in label_templates {
        let namespace = Namespace::new(name);
        let pod = namespace.create_deployment("web", &build_pod_spec(build_oversized_container("app")));
        let labels = label_template.replace("POD", &pod);
        write_usage_series(&labels, -DAY..0, SCRAPE_INTERVAL_SECONDS, |_| 0.2, |_| 300.0);
        // The pod-level cgroup and the pause container.
        write_usage_series(
            &labels.replace("=app", "="),
            -DAY..0,
            SCRAPE_INTERVAL_SECONDS,
            |_| 2.0,
            |_| 3000.0,
        );
        write_usage_series(
            &labels.replace("=app", "=POD"),
            -DAY..0,
            SCRAPE_INTERVAL_SECONDS,
            |_| 2.0,
            |_| 3000.0,
        );
        let kube_state_labels = label_templates[0].1.replace("POD", &pod).replace("exported-labels", name);
        write_series(
            "kube_pod_container_status_restarts_total",
            &kube_state_labels,
            -DAY..0,
            SCRAPE_INTERVAL_SECONDS,
            |time| f64::from(time > -HOUR),
        );
        write_series(
            "kube_pod_container_status_last_terminated_reason",
            &format!("{kube_state_labels} reason=OOMKilled"),
            -HOUR..0,
            SCRAPE_INTERVAL_SECONDS,
            |_| 1.0,
        );
        write_series(
            "kube_pod_container_resource_limits",
            &format!("{kube_state_labels} resource=memory"),
            -DAY..0,
            SCRAPE_INTERVAL_SECONDS,
            |_| 4096.0 * BYTES_PER_MIB,
        );
        for report in list_fetch_flags().map(|flags| namespace.get_report(&flags)) {
            assert_usage(&report, "web", 0.2, 300.0);
            assert_eq!(get_number(find_row(&report, "web"), "oomKills"), 1.0, "{name}");
        }
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn probe_pods_identify_cluster_label() {
    for (name, local_cluster_label, other_cluster_label) in [
        ("both-labelled", "cluster=prod", "cluster=test"),
        ("other-labelled", "", "cluster=test"),
        ("local-labelled", "cluster=prod", ""),
    ] {
        let namespace = Namespace::new(name);
        // VictoriaMetrics caches the series of a pod name across namespaces for seconds, so this one is
        // unique.
        let deployment_name = format!("web-{name}");
        let web = namespace.format_labels(
            &namespace.create_deployment(&deployment_name, &build_pod_spec(build_oversized_container("app"))),
        );
        namespace.create_controller(
            "apps/v1",
            "StatefulSet",
            "db",
            None,
            &build_pod_spec(build_oversized_container("app")),
        );
        for labels in [web, namespace.format_labels("db-0")] {
            write_usage_series(
                &format!("{labels} {local_cluster_label}"),
                -DAY..0,
                SCRAPE_INTERVAL_SECONDS,
                |_| 0.2,
                |_| 300.0,
            );
        }
        for pod in [&format!("{deployment_name}-7d764666f9-k7m2p"), "db-0"] {
            write_usage_series(
                &format!("{} {other_cluster_label}", namespace.format_labels(pod)),
                -DAY..0,
                SCRAPE_INTERVAL_SECONDS,
                |_| 2.0,
                |_| 3000.0,
            );
        }
        // Only the other cluster has kube-state-metrics.
        write_series(
            "kube_pod_container_status_last_terminated_reason",
            &format!("{} {other_cluster_label} reason=OOMKilled", namespace.format_labels("db-0")),
            -HOUR..0,
            SCRAPE_INTERVAL_SECONDS,
            |_| 1.0,
        );
        for report in list_fetch_flags().map(|flags| namespace.get_report(&flags)) {
            assert_eq!(get_number(find_row(&report, "db"), "oomKills"), 0.0, "{name}");
            [&deployment_name, "db"].into_iter().for_each(|name| assert_usage(&report, name, 0.2, 300.0));
        }
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recently_added_cluster_label_preserves_history() {
    let namespace = Namespace::new("relabelled");
    let labels = namespace.format_labels(
        &namespace.create_deployment("web", &build_pod_spec(build_oversized_container("app"))),
    );
    namespace.write_constant_usage("web-5555555555-k7m2p", WEEK.start..-DAY, 0.2, 400.0);
    write_usage_series(
        &format!("{labels} cluster=prod"),
        -DAY..0,
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.2,
        |_| 300.0,
    );
    assert_usage(&namespace.get_report(""), "web", 0.2, 400.0);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommend_rejects_ambiguous_cluster_labels() {
    let (namespace, spec) = (Namespace::new("shared"), build_pod_spec(build_oversized_container("app")));
    namespace.create_pod(
        "db-0",
        Some(&namespace.create_controller("apps/v1", "StatefulSet", "db", None, &spec)),
        &spec,
        WEEK.start,
    );
    write_usage_series(
        &format!("{} cluster=prod", namespace.format_labels("db-0")),
        -DAY..0,
        SCRAPE_INTERVAL_SECONDS,
        |_| 0.2,
        |_| 300.0,
    );
    write_usage_series(
        &format!("{} cluster=load-test", namespace.format_labels("db-0")),
        -DAY..0,
        SCRAPE_INTERVAL_SECONDS,
        |_| 2.0,
        |_| 3000.0,
    );
    for flags in list_fetch_flags() {
        namespace
            .create_shell()
            .run_cli(&format!("recommend {flags}"))
            .assert_rejected(&["load-test, prod", "--match"]);
        assert_usage(&namespace.get_report(&format!("--match cluster=prod {flags}")), "db", 0.2, 300.0);
    }
    namespace
        .create_shell()
        .run_cli(&format!("recommend --match cluster=prd --prometheus http://{PROMETHEUS_ADDRESS}"))
        .assert_rejected(&["found no", "prd"]);

    // Neither cluster's series include this cluster's pods, so even a single remaining cluster is rejected.
    ["a", "b", "c"].into_iter().for_each(|name| drop(namespace.create_deployment(name, &spec)));
    write_usage_series(
        &format!("{} k8s_cluster=other", namespace.format_labels("db-1")),
        -DAY..0,
        SCRAPE_INTERVAL_SECONDS,
        |_| 2.0,
        |_| 3000.0,
    );
    namespace.create_shell().run_cli("recommend").assert_rejected(&["none of this cluster's"]);
    namespace
        .create_shell()
        .run_cli("recommend --match k8s_cluster!=x,cluster!=prod,cluster!=load-test")
        .expect_success();
    namespace
        .create_shell()
        .run_cli("recommend --match cluster!=prod,cluster!=load-test")
        .assert_rejected(&["a different cluster", "k8s_cluster"]);
}
