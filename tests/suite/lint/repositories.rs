//! Findings in the releases of a GitOps repository, and in releases that cannot be rendered.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use super::{VALID_RESOURCES, create_hpa_manifest, create_web_manifest, join_rule_ids};
use crate::command::{CommandResult, Shell};

const INVALID_VALUES: &str = "resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 512Mi}}";

fn write_web_chart(shell: &Shell, directory: &str) {
    shell.write_file(&format!("{directory}/Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}\n");
    shell.write_file(&format!("{directory}/values.yaml"), format!("resources: {VALID_RESOURCES}\n"));
    let template = create_web_manifest("{{ toJson .Values.resources }}");
    shell.write_file(&format!("{directory}/templates/web.yaml"), template);
}

/// Returns a HelmRelease of the chart `web`, whose name is on line 3 and whose values are on line 7.
fn create_release_manifest(values: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web}}\nspec:\n  \
         chart: {{spec: {{chart: web, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: charts}}}}}}\n  \
         values:\n    {values}\n"
    )
}

#[test]
#[ignore = "needs Helm: run scripts/test-all"]
fn lint_renders_chart_with_each_environment_file() {
    let shell = Shell::with_tools();
    write_web_chart(&shell, "web");
    shell.write_file("web/values-prod.yaml", INVALID_VALUES);
    shell.write_file("web/values-staging.yaml", "replicas: 1\n");
    assert_eq!(shell.get_finding_locations("."), ["request-exceeds-limit web/values-prod.yaml:1:43"]);
}

#[test]
#[ignore = "needs Helm and Kustomize: run scripts/test-all"]
fn lint_matches_hpa_with_workload_of_release() {
    let shell = Shell::with_tools();
    write_web_chart(&shell, "charts/web");
    shell.write_file("app/kustomization.yaml", "namespace: shop\nresources: [release.yaml, hpa.yaml]\n");
    shell.write_file("app/hpa.yaml", create_hpa_manifest("web", "Deployment", ""));
    shell.write_file("app/release.yaml", create_release_manifest(INVALID_VALUES));
    assert_eq!(shell.get_finding_locations("."), ["request-exceeds-limit app/release.yaml:7:47"]);
}

#[test]
#[ignore = "needs Helm and Kustomize: run scripts/test-all"]
fn lint_omits_defaults_of_chart_that_overlay_renders() {
    let shell = Shell::with_tools();
    write_web_chart(&shell, "charts/web");
    shell.write_file("charts/web/values.yaml", "resources: {}\n");
    let chart_entry =
        format!("{{name: web, releaseName: web, valuesInline: {{resources: {VALID_RESOURCES}}}}}");
    shell.write_file("kustomization.yaml", format!("helmCharts: [{chart_entry}]\n"));
    assert_eq!(shell.get_finding_locations("."), [""; 0]);
}

#[test]
fn lint_reports_release_without_chart_until_it_is_in_baseline() {
    let shell = Shell::new();
    shell.write_file("app/release.yaml", create_release_manifest(INVALID_VALUES));
    assert_eq!(shell.get_finding_locations("app"), ["not-checked app/release.yaml:3:18"]);
    assert_eq!(shell.run_cli("lint app").exit_code, 1);
    shell.run_cli("lint app --write-baseline baseline.json").expect_success();
    let result = shell.run_cli("lint app --baseline baseline.json");
    assert_eq!(result.exit_code, 0);
    assert!((result.stdout + &result.stderr).contains("1 input could not be checked"));
}

/// Serves the files in the working directory of `shell`. Returns the URL.
fn start_file_server(shell: &Shell) -> String {
    let (listener, directory) = (TcpListener::bind("127.0.0.1:0").unwrap(), shell.resolve_path(""));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let header_lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let name = header_lines[0].split(' ').nth(1).unwrap().trim_start_matches('/');
            let body = std::fs::read(directory.join(name)).unwrap_or_default();
            let header =
                format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            stream.write_all(&[header.as_bytes(), &body].concat()).unwrap();
        }
    });
    url
}

#[test]
#[ignore = "needs Helm: run scripts/test-all"]
fn pull_caches_pinned_chart_for_offline_runs() {
    let (server_shell, shell) = (Shell::new(), Shell::with_tools());
    write_web_chart(&server_shell, "web");
    for arguments in ["package web", "package web --version 2.0.0", "repo index ."] {
        let mut command = Command::new("helm");
        command.args(arguments.split(' ')).current_dir(server_shell.resolve_path(""));
        CommandResult::from_command(&mut command).expect_success();
    }
    // Only the pinned version can be unpacked.
    server_shell.write_file("web-2.0.0.tgz", "");
    let source = format!(
        "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {{name: charts}}\n\
         spec: {{url: '{}'}}\n",
        start_file_server(&server_shell)
    );
    shell.write_file("app/release.yaml", create_release_manifest(INVALID_VALUES) + &source);

    assert_eq!(join_rule_ids(&shell.get_lint_findings("app")), "not-checked");
    assert_eq!(join_rule_ids(&shell.get_lint_findings("app --pull")), "request-exceeds-limit");
    server_shell.write_file("index.yaml", "");
    assert_eq!(join_rule_ids(&shell.get_lint_findings("app")), "request-exceeds-limit");
}
