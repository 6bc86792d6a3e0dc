//! Tests users with restricted or no RBAC permissions.

use super::fixtures::{Namespace, build_oversized_container, build_pod_spec};
use super::patches::run_kubectl;
use super::stack::{PROMETHEUS_ADDRESS, STACK};
use crate::command::{BYTES_PER_MIB, find_row, get_note_codes, get_number};

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommend_needs_only_namespace_read_permissions() {
    let namespace = Namespace::new("team");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    let (shell, direct_arguments) = (
        STACK.create_shell("developer", "team"),
        format!("recommend -o json --prometheus http://{PROMETHEUS_ADDRESS}"),
    );

    namespace.grant_role(
        "developer",
        "workloads",
        &["list"],
        &["pods", "deployments", "statefulsets", "daemonsets", "replicasets", "jobs", "cronjobs"],
    );
    let run = shell.run_cli(&direct_arguments);
    assert!(
        run.stderr.contains("horizontalpodautoscalers") && run.stderr.contains("nodes"),
        "{}",
        run.stderr
    );
    let report = run.parse_json();
    assert_eq!(
        (
            get_number(find_row(&report, "web"), "cpu.recommended.request"),
            get_note_codes(find_row(&report, "web"))
        ),
        (2.0, vec!["hpa"])
    );
    shell.run_cli(&format!("{direct_arguments} -A")).assert_rejected(&["cannot list pods", "-n"]);
    shell.run_cli("recommend").assert_rejected(&["no permission to list services", "--prometheus"]);
    let doctor_run = shell.run_cli("doctor");
    assert!(
        doctor_run.exit_code == 2
            && doctor_run.stdout.contains(r#"{apiGroups: [""], resources: [services], verbs: [list]}"#),
        "{}",
        doctor_run.stdout
    );
    assert!(
        shell
            .run_cli(&format!("doctor --prometheus http://{PROMETHEUS_ADDRESS}"))
            .expect_success()
            .contains("resources: [horizontalpodautoscalers]")
    );

    namespace.grant_role("developer", "all", &["get", "list"], &["*"]);
    Namespace("monitoring").grant_role("developer", "discovery", &["list"], &["services"]);
    shell.run_cli("recommend").assert_rejected(&["services/proxy"]);
    Namespace("monitoring").grant_role("developer", "query", &["create"], &["services/proxy"]);
    assert_eq!(
        get_number(
            find_row(&shell.run_cli("recommend -o json").parse_json(), "web"),
            "memory.recommended.request"
        ),
        352.0 * BYTES_PER_MIB
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn example_roles_suffice_for_doctor_and_recommend() {
    let namespace = Namespace::new("example-roles");
    namespace.create_steady_deployment("web", &build_pod_spec(build_oversized_container("app")));
    let (admin_shell, reader_shell) =
        (namespace.create_shell(), STACK.create_shell("reader", "example-roles"));
    let manifest = include_str!("../../../examples/rbac.yaml")
        .replace("kind: Group", "kind: User")
        .replace("rightsize-users", "reader");
    admin_shell.write_file("rbac.yaml", manifest);
    run_kubectl(&admin_shell, "apply -f rbac.yaml");
    STACK.wait_for_permission("reader", namespace.0, "list", "pods");
    STACK.wait_for_permission("reader", "monitoring", "create", "services/proxy");
    let stdout = reader_shell.run_cli("doctor").expect_success();
    for expected in [
        "all required read permissions",
        "prometheus-a-unreachable",
        "ok    prometheus  monitoring/prometheus-server:80",
        "every 1m",
        "no kube_pod_owner",
        "streamed",
    ] {
        assert!(stdout.contains(expected), "no `{expected}` in: {stdout}");
    }
    assert!(
        reader_shell
            .run_cli(&format!("doctor {}", STACK.flush_victoria_metrics()))
            .expect_success()
            .contains("by queries")
    );
    assert_eq!(
        reader_shell.run_cli("recommend -o json").parse_json(),
        namespace.get_report("--prometheus monitoring/prometheus-server:http")
    );
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn recommend_reports_authentication_and_authorization_errors() {
    STACK.create_shell("unprivileged", "default").run_cli("recommend").assert_rejected(&[
        "403",
        "unprivileged",
        "view",
    ]);
    STACK
        .create_shell("admin", "default")
        .run_cli("recommend --as unprivileged")
        .assert_rejected(&["403", "unprivileged"]);
    STACK
        .create_shell("unknown-user", "default")
        .run_cli("recommend")
        .assert_rejected(&["401", "logging in"]);
}
