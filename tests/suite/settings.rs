//! Flags, environment variables and the config file: precedence and validation.

use crate::command::{CommandResult, Shell, find_row, get_number};

/// Infers the effective CPU buffer, in percent, from the ratio of the target to the p90 usage.
fn infer_cpu_buffer_percent(result: CommandResult) -> f64 {
    let report = result.parse_json();
    let cpu = &find_row(&report, "catalog/api")["cpu"];
    (get_number(cpu, "bounds.target") / get_number(cpu, "usage.p90") - 1.0).round() * 100.0
}

const RECOMMEND_CATALOG_ARGUMENTS: &str = "recommend --demo deploy/catalog -o json";

#[test]
fn precedence_is_flags_then_environment_then_rules_then_config_file() {
    let shell = Shell::new();
    shell.write_file(
        ".rightsize.yaml",
        "cpu-buffer: 100\nrules:\n- {container: other, cpu-buffer: 900}\n\
        - {namespace: no, cpu-buffer: 900}\n",
    );
    assert_eq!(infer_cpu_buffer_percent(shell.run_cli(RECOMMEND_CATALOG_ARGUMENTS)), 100.0);
    shell.write_file(
        ".rightsize.yaml",
        "cpu-buffer: 100\nrules:\n- {namespace: [data, sh*], \
        selector: app=catalog, container: api, cpu-buffer: 200%}\n",
    );
    assert_eq!(infer_cpu_buffer_percent(shell.run_cli(RECOMMEND_CATALOG_ARGUMENTS)), 200.0);
    let shell = shell.with_env("RIGHTSIZE_CPU_BUFFER", "300");
    assert_eq!(infer_cpu_buffer_percent(shell.run_cli(RECOMMEND_CATALOG_ARGUMENTS)), 300.0);
    assert_eq!(
        infer_cpu_buffer_percent(shell.run_cli(&format!("{RECOMMEND_CATALOG_ARGUMENTS} --cpu-buffer 400"))),
        400.0
    );
}

#[test]
fn config_is_found_from_a_subdirectory_of_the_repository() {
    let shell = Shell::new();
    shell.write_file(".rightsize.yaml", "cpu-buffer: 100");
    shell.write_file("deploy/README", "");
    let get_buffer_in_subdirectory = || {
        infer_cpu_buffer_percent(CommandResult::from_command(
            shell.build_command(RECOMMEND_CATALOG_ARGUMENTS).current_dir(shell.resolve_path("deploy")),
        ))
    };
    assert_eq!(get_buffer_in_subdirectory(), 0.0);
    shell.write_file(".git/HEAD", "");
    assert_eq!(get_buffer_in_subdirectory(), 100.0);
}

#[test]
fn config_is_independent_of_encoding_and_line_endings() {
    let text = "# réglages\r\n---\r\ncpu-buffer: \"100\"\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shell = Shell::new();
    for bytes in [text.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16] {
        shell.write_file(".rightsize.yaml", bytes);
        assert_eq!(infer_cpu_buffer_percent(shell.run_cli(RECOMMEND_CATALOG_ARGUMENTS)), 100.0);
    }
    shell.write_file(".rightsize.yaml", "# nothing yet\n");
    assert_eq!(infer_cpu_buffer_percent(shell.run_cli(RECOMMEND_CATALOG_ARGUMENTS)), 0.0);
}

#[test]
fn config_threshold_changes_when_a_guard_applies() {
    let shell = Shell::new();
    let get_cpu_limit = || {
        get_number(
            find_row(&shell.run_cli("recommend --demo deploy/search -o json").parse_json(), "search"),
            "cpu.recommended.limit",
        )
    };
    assert_eq!(get_cpu_limit(), 1.0);
    shell.write_file(
        ".rightsize.yaml",
        "thresholds: {throttled-share: 0.9, bursty-factor: 3}\n\
        cpu-buffer: 0\ntolerance: 0\ncpu-percentile: 2\n",
    );
    let report = shell.run_cli("recommend --demo deploy/search -o json").parse_json();
    assert_ne!(report["containers"][0]["notes"][0]["code"], "throttled");
}

#[test]
fn invalid_config_is_rejected_with_its_cause() {
    let shell = Shell::new();
    for (text, expected_error) in [
        ("cpu-bufer: 20", "cpu-bufer"),
        ("rules: [{namespace: a}, {windw: 1d}]", "rule 2"),
        ("rules: [{namespace: [], cpu-buffer: 5}]", "namespace"),
        ("thresholds: {headrom: 2}", "headrom"),
        ("thresholds: {headroom: 0.5}", "headroom"),
        ("rules: [{namespace: 'shop,data'}]", "list"),
        ("cpu-min: 100Mi", "millicores"),
        ("window: 14", "14d"),
        ("memory-min: 64", "unit"),
        ("cpu-buffer: 1\ncpu-buffer: 2", "duplicate"),
        ("cpu-buffer: [", "line 1"),
        ("prometheus: http://127.0.0.1:1", "--config"),
    ] {
        shell.write_file(".rightsize.yaml", text);
        shell.run_cli("recommend --demo").assert_rejected(&[".rightsize.yaml", expected_error]);
    }
    shell.run_cli("recommend --demo --config missing.yaml").assert_rejected(&["missing.yaml"]);
}

#[test]
fn invalid_flag_is_rejected_with_its_cause() {
    for (flags, expected_error) in [
        ("--cpu-buffer 0.15", "ambiguous"),
        ("--cpu-percentile 0.9", "percentile"),
        ("--memory-limit peak:0.5", "factor"),
        ("--memory-min 1GB", "quantity"),
        ("--window 0", "window"),
        ("--at yesterday", "Unix seconds"),
        ("--at 1000", "stored history"),
        ("--match cluster", "matcher"),
        ("-l =web", "selector"),
        ("deploy/chekout", "no workload deploy/chekout"),
        ("checkout", "deployment/checkout -n shop"),
    ] {
        Shell::new().run_cli(&format!("recommend --demo {flags}")).assert_rejected(&[expected_error]);
    }
    Shell::new().run_cli("explain --demo deploy").assert_rejected(&["one workload"]);
    Shell::new().run_cli("explain --demo deploy/cart -c nope").assert_rejected(&["api"]);
}

#[test]
fn missing_or_unreachable_cluster_fails_with_a_hint() {
    let shell = Shell::new();
    shell.run_cli("recommend").assert_rejected(&["kubeconfig", "--demo"]);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let cluster = format!("clusters: [{{name: c, cluster: {{server: 'http://127.0.0.1:{port}'}}}}]");
    shell.write_file(
        "config",
        format!("{cluster}\ncontexts: [{{name: dev, context: {{cluster: c}}}}]\ncurrent-context: dev\n"),
    );
    shell
        .run_cli("recommend --kubeconfig config")
        .assert_rejected(&["cannot reach the API server", "refused"]);
    shell.run_cli("recommend --kubeconfig config --context prod").assert_rejected(&["prod", "one of: dev"]);

    shell.write_file("config", "users: [{name: u, user: {token: hunter2}\n");
    for arguments in ["recommend --kubeconfig config", "recommend --prometheus ftp://me:hunter2@localhost"] {
        let result = shell.run_cli(arguments);
        result.assert_rejected(&[]);
        assert!(!result.stderr.contains("hunter2"), "{}", result.stderr);
    }
}

#[test]
fn last_flag_wins_and_empty_or_unknown_variables_are_ignored() {
    let expected = Shell::new().run_cli("recommend --demo -n data -o csv").expect_success();
    let result = Shell::new()
        .with_env("RIGHTSIZE_WINDOW", "")
        .with_env("RIGHTSIZE_CPU_BUFER", "50")
        .run_cli("-n shop -o json recommend --demo -n data -o csv");
    assert!(result.stderr.contains("RIGHTSIZE_CPU_BUFER"));
    assert_eq!(result.expect_success(), expected);
}

#[cfg(unix)]
#[test]
fn credential_plugin_error_omits_the_plugin_output() {
    let shell = Shell::new().with_env("KUBECONFIG", "missing:config");
    let user = "{name: u, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: /bin/sh, \
        args: [-c, 'echo hunter2; exit 1']}}}";
    let cluster = "{name: c, cluster: {server: 'http://127.0.0.1:1'}}";
    shell.write_file(
        "config",
        format!(
            "users: [{user}]\nclusters: [{cluster}]\ncontexts: [{{name: x, \
        context: {{cluster: c, user: u}}}}]\ncurrent-context: x"
        ),
    );
    let result = shell.run_cli("recommend");
    result.assert_rejected(&["credential plugin"]);
    assert!(!result.stderr.contains("hunter2"), "{}", result.stderr);
}

#[test]
fn rules_select_by_kind_workload_and_image() {
    let shell = Shell::new();
    for (selector, expected) in [
        (
            "kind: [sts, CronJob]",
            "broker/broker cleanup/cleanup export/export postgres/db postgres/exporter redis/redis",
        ),
        ("workload: c*", "cleanup/cleanup"),
        ("image: postgres", "postgres/db"),
        ("image: 'postgres:16*'", ""),
        ("kind: StatefulSet, image: 'export*'", "postgres/exporter"),
    ] {
        shell.write_file(".rightsize.yaml", format!("rules: [{{{selector}, exclude: true}}]"));
        let report = shell.run_cli("recommend --demo -n data -o json").parse_json();
        let excluded =
            report["containers"].as_array().unwrap().iter().filter(|row| row["patchable"] == false);
        let get_name =
            |row: &serde_json::Value| format!("{}/{}", row["workload"], row["container"]).replace('"', "");
        let mut names: Vec<_> = excluded.map(get_name).collect();
        names.sort();
        assert_eq!(names.join(" "), expected, "{selector}");
    }
}

#[test]
fn invalid_policy_values_and_selectors_are_rejected() {
    let shell = Shell::new();
    for (config, expected) in [
        ("max-decrease: 150%", "over 100%"),
        ("max-risk: none", "low, medium, high"),
        ("rules: [{kind: 'Deployment,StatefulSet'}]", "not a kind"),
        ("rules: [{image: '[a'}]", "image:"),
        ("memory-settings: [{unit: 1Mi}]", "`name` is missing"),
    ] {
        shell.write_file(".rightsize.yaml", config);
        shell.run_cli(RECOMMEND_CATALOG_ARGUMENTS).assert_rejected(&[expected]);
    }
}
