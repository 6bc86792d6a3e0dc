//! Tests every authentication method, and that no secret leaks.

use serde_json::{Value, json};

use super::fixtures::{Namespace, build_oversized_container, build_pod_spec};
use super::history::assert_usage;
use super::kubelet;
use super::proxy::{Fault, Proxy, build_status_fault};
use super::stack::{API_SERVER_URL, PROMETHEUS_ADDRESS, STACK};
use crate::command::{CommandResult, Shell};

/// The bcrypt hash of `hunter2`.
const PASSWORD_HASH: &str = "$2b$04$PGCYwHL8F2OSvgAcj2y8heLd48MWezTgv3bWxRC8/mNGfXzq3dg9.";

fn create_web_namespace(name: &'static str) -> Namespace {
    let namespace = Namespace::new(name);
    namespace.write_constant_usage(
        &namespace.create_deployment("web", &build_pod_spec(build_oversized_container("app"))),
        -7200..0,
        0.2,
        300.0,
    );
    namespace
}

#[track_caller]
fn assert_succeeds_without_leaks(run: CommandResult) {
    assert!(!run.stderr.contains("hunter2") && !run.stderr.contains("admin-token"), "{}", run.stderr);
    assert_usage(&run.parse_json(), "web", 0.2, 300.0);
}

fn run_recommend(shell: &Shell, flags: &str) -> CommandResult {
    shell.run_cli(&format!("recommend -o json -vvv --window 1d {flags}"))
}

/// Creates a private CA, and one certificate that both the server and the client use.
fn issue_certificates(subject_alt_names: &str) {
    let base_command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
    STACK.run_command(&format!("{base_command} -subj /CN=ca -keyout ca.key -out ca.crt"));
    STACK.run_command(&format!(
        "{base_command} -subj /CN=leaf -keyout leaf.key -out leaf.crt -CA ca.crt -CAkey ca.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName={subject_alt_names}"
    ));
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn mutual_tls_and_basic_auth_work_directly_and_by_port_forward() {
    let shell = create_web_namespace("private").create_shell();
    issue_certificates("IP:127.0.0.1,DNS:mtls.private.svc");
    let tls = "cert_file: leaf.crt, key_file: leaf.key, client_ca_file: ca.crt, \
               client_auth_type: RequireAndVerifyClientCert";
    STACK.write_file(
        "web.yaml",
        &format!("tls_server_config: {{{tls}}}\nbasic_auth_users: {{me: '{PASSWORD_HASH}'}}\n"),
    );
    let mut server = STACK.start_second_prometheus(9102, "--web.config.file web.yaml");
    let (url, ca) =
        ("--prometheus https://127.0.0.1:9102", format!("--prometheus-ca {}", STACK.get_path("ca.crt")));
    let identity = format!(
        "--prometheus-cert {} --prometheus-key {}",
        STACK.get_path("leaf.crt"),
        STACK.get_path("leaf.key")
    );

    run_recommend(&shell, &format!("{url} {identity}")).assert_rejected(&["--prometheus-ca"]);
    run_recommend(&shell, &format!("{url} {ca} {identity}")).assert_rejected(&["401", "--prometheus-user"]);
    assert_eq!(run_recommend(&shell, &format!("{url} {ca} --prometheus-user me:hunter2")).exit_code, 2);
    assert_succeeds_without_leaks(run_recommend(
        &shell,
        &format!("{url} {ca} {identity} --prometheus-user me:hunter2"),
    ));
    assert_succeeds_without_leaks(run_recommend(
        &shell,
        &format!("--prometheus https://me:hunter2@127.0.0.1:9102 --prometheus-insecure {identity}"),
    ));

    kubelet::start_mock_kubelet();
    STACK.create_service("private", "mtls", &[9102]);
    assert_succeeds_without_leaks(run_recommend(
        &shell,
        &format!("deploy/web --prometheus private/mtls:80 {ca} {identity} --prometheus-user me:hunter2"),
    ));
    server.kill().and_then(|()| server.wait()).unwrap();
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn forbidden_service_proxy_falls_back_to_port_forward() {
    let namespace = create_web_namespace("port-forward");
    kubelet::start_mock_kubelet();
    namespace.grant_role("port-forwarder", "read", &["get", "list"], &["*"]);
    Namespace("monitoring").grant_role(
        "port-forwarder",
        "forward",
        &["get", "list", "create"],
        &["services", "endpoints", "pods/portforward"],
    );
    let run = run_recommend(&STACK.create_shell("port-forwarder", "port-forward"), "");
    assert!(run.stderr.contains("monitoring/prometheus-server:80, by port-forward"), "{}", run.stderr);
    assert_succeeds_without_leaks(run);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn cluster_token_is_sent_only_with_send_cluster_token() {
    let (shell, proxy) =
        (create_web_namespace("cluster-token").create_shell(), Proxy::start(PROMETHEUS_ADDRESS, |_, _| None));
    assert_succeeds_without_leaks(run_recommend(&shell, &format!("--prometheus {}", proxy.url)));
    assert!(
        !proxy.get_requests().concat().contains("authorization")
            && !proxy.get_requests().concat().contains("admin-token")
    );
    assert_succeeds_without_leaks(run_recommend(
        &shell,
        &format!("--prometheus {} --send-cluster-token", proxy.url),
    ));
    assert!(proxy.get_requests().last().unwrap().contains("authorization: Bearer admin-token"));
    run_recommend(&shell, "--prometheus-token hunter2")
        .assert_rejected(&["only to a Prometheus specified with --prometheus"]);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn tokens_tenants_headers_prefixes_and_signatures_reach_the_server() {
    let shell = create_web_namespace("tokens").create_shell().with_env("PATH", "/bin:/usr/bin");
    let shell = shell
        .with_env("AWS_ACCESS_KEY_ID", "AKID")
        .with_env("AWS_SECRET_ACCESS_KEY", "hunter2")
        .with_env("AWS_SESSION_TOKEN", "hunter2-session");
    shell.write_file("token", "\u{feff}hunter2\r\n");
    for (flags, expected) in [
        ("--prometheus-token hunter2", "authorization: Bearer hunter2\n"),
        ("--prometheus-token-file token", "authorization: Bearer hunter2\n"),
        ("--tenant blue", "x-scope-orgid: blue\n"),
        ("--tenant blue -H X-Scope-OrgID:hunter2", "x-scope-orgid: hunter2\n"),
        ("--sigv4 eu-west-1", "/eu-west-1/aps/aws4_request, SignedHeaders=content-"),
    ] {
        let proxy = Proxy::start(PROMETHEUS_ADDRESS, move |request, _| {
            (!request.contains(expected) || !request.starts_with("POST /a/b/api"))
                .then(|| build_status_fault(403, ""))
        });
        assert_succeeds_without_leaks(run_recommend(
            &shell,
            &format!("--prometheus {}/a/b/ {flags}", proxy.url),
        ));
    }
    let gateway = Proxy::start(PROMETHEUS_ADDRESS, |request, _| {
        (!request.starts_with("POST http://metrics.invalid/")).then(|| build_status_fault(403, ""))
    });
    assert_succeeds_without_leaks(run_recommend(
        &shell,
        &format!("--prometheus http://metrics.invalid --prometheus-proxy {}", gateway.url),
    ));

    // Each call prints a new token. The first token expires after a few requests.
    shell.write_file("issue.sh", "echo x >> calls; echo hunter2-$(wc -l < calls)");
    let proxy = Proxy::start(PROMETHEUS_ADDRESS, |request, earlier_requests| {
        (request.contains("hunter2-1\n") && earlier_requests.len() > 4).then(|| build_status_fault(401, ""))
    });
    assert_succeeds_without_leaks(run_recommend(
        &shell.with_env("RIGHTSIZE_TOKEN_COMMAND", "sh issue.sh"),
        &format!("--prometheus {}", proxy.url),
    ));
    assert!(!proxy.get_requests().last().unwrap().contains("hunter2-1\n"));
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn secrets_are_not_sent_to_redirect_target_or_printed() {
    let (shell, redirect_target) = (
        create_web_namespace("secret-redaction").create_shell(),
        Proxy::start(PROMETHEUS_ADDRESS, |_, _| None),
    );
    let location = format!("307 Moved\r\nlocation: {}/api/v1/query", redirect_target.url);
    let redirect_proxy =
        Proxy::start(PROMETHEUS_ADDRESS, move |_, _| Some(Fault::Status(location.clone(), String::new())));
    let echo_proxy = Proxy::start(PROMETHEUS_ADDRESS, |request, _| {
        Some(build_status_fault(403, &request.replace('\n', " ")))
    });
    for (proxy, command) in
        [(&redirect_proxy, "recommend"), (&echo_proxy, "recommend"), (&echo_proxy, "doctor")]
    {
        for flags in [
            "--prometheus-token hunter2",
            "-H Cookie:a=hunter2;b=c",
            "--prometheus-user me:hunter2",
            "--send-cluster-token",
            "-H hunter2",
        ] {
            let run = shell.run_cli(&format!("{command} -vvv --prometheus {} {flags}", proxy.url));
            let output = run.stdout + &run.stderr;
            assert!(
                run.exit_code == 2
                    && ["hunter2", "bWU6aHVudGVyMg", "admin-token"]
                        .iter()
                        .all(|secret| !output.contains(secret)),
                "{output}"
            );
        }
    }
    assert_eq!(redirect_target.get_requests(), [""; 0]);
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn cluster_connection_supports_kubeconfig_and_kubectl_flags() {
    let shell = create_web_namespace("kubectl-flags").create_shell().with_env("PATH", "/bin:/usr/bin");
    let mut config: Value = serde_json::from_slice(&shell.read_bytes("kubeconfig")).unwrap();
    let exec_credential = json!({
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": "admin-token"},
    });
    config["users"][0]["user"] = json!({
        "exec": {
            "apiVersion": exec_credential["apiVersion"],
            "command": "echo",
            "args": [exec_credential.to_string()],
            "interactiveMode": "Never",
        },
    });
    // The server certificate is not valid for this host name.
    config["clusters"][0]["cluster"]["server"] = "https://localhost:6443".into();
    shell.write_file("kubeconfig", config.to_string());
    run_recommend(&shell, "").assert_rejected(&["certificate"]);
    config["clusters"][0]["cluster"]["tls-server-name"] = "kubernetes.default.svc".into();
    shell.write_file("kubeconfig", config.to_string());
    assert_succeeds_without_leaks(run_recommend(&shell, ""));

    let flags = format!(
        "-n kubectl-flags -s {API_SERVER_URL} --token admin-token --certificate-authority {} --at {}",
        STACK.get_path("certs/apiserver.crt"),
        STACK.now
    );
    assert_succeeds_without_leaks(run_recommend(&Shell::new(), &flags));
}
