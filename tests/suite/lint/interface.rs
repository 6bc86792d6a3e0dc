//! Inputs, formats, exit codes, ignores, baselines and fixes.

use serde_json::Value;

use super::{VALID_RESOURCES, create_web_manifest, join_rule_ids};
use crate::command::{CommandResult, Shell};

const REQUEST_ABOVE_LIMIT: &str = "{requests: {cpu: 1, memory: 2Gi}, limits: {memory: 1Gi}}";

fn create_shell_with_manifest(manifest: &str) -> Shell {
    let shell = Shell::new();
    shell.write_file("app.yaml", manifest);
    shell
}

#[test]
fn exit_code_follows_severity_and_invalid_input_is_an_error() {
    let shell = create_shell_with_manifest(&create_web_manifest("{}"));
    shell.write_file("notes/plugin.yaml", "apiVersion: example.com/v1\nversion: {{ .Tag }}\n");
    let get_exit_code = |flags: &str| shell.run_cli(&format!("lint {flags}")).exit_code;
    assert_eq!(
        [".", ". --fail-on error", ". --skip no-requests,no-memory-limit", ". --only memory-unit"]
            .map(get_exit_code),
        [1, 0, 0, 0]
    );
    shell.run_cli("lint app.yaml ap.yaml").assert_rejected(&["ap.yaml"]);
    shell.run_cli("lint notes").assert_rejected(&["no Kubernetes object"]);
    shell.run_cli("lint -").assert_rejected(&["standard input"]);
    shell.run_cli("lint . --only no-request").assert_rejected(&["not a rule"]);
    shell.write_file("notes/todo.yaml", "- a\n- [b\n");
    assert_eq!((get_exit_code("."), shell.get_finding_locations("notes").len()), (2, 1));
    std::fs::remove_file(shell.resolve_path("notes/todo.yaml")).unwrap();
    shell.write_file(".gitignore", "app.yaml\n");
    shell.run_cli("lint .").assert_rejected(&["no Kubernetes object"]);
}

#[test]
fn invalid_document_is_reported_and_other_documents_are_checked() {
    let shell = create_shell_with_manifest(&format!(
        "{}---\na: 1\na: 2\n---\n{}",
        create_web_manifest(VALID_RESOURCES),
        create_web_manifest(REQUEST_ABOVE_LIMIT)
    ));
    assert_eq!(
        shell.get_finding_locations("app.yaml"),
        ["unreadable app.yaml:14:1", "request-exceeds-limit app.yaml:26:48"]
    );
    assert_eq!(shell.run_cli("lint app.yaml --fail-on error").exit_code, 2);
}

#[test]
fn findings_are_independent_of_encoding_and_line_endings() {
    let text = format!(
        "# größe\n{}---\n{}",
        create_web_manifest(REQUEST_ABOVE_LIMIT),
        create_web_manifest("{}").replace("apps/v1", "app/v1")
    );
    let (expected, windows_text) = (
        create_shell_with_manifest(&text).get_lint_findings("app.yaml"),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    assert_eq!(expected.len(), 4);
    let utf16: Vec<u8> = windows_text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        windows_text.into_bytes(),
        utf16,
        text.replace('\n', "\r").into_bytes(),
        text.trim_end().replace('\n', "  \n").into_bytes(),
    ] {
        let shell = Shell::new();
        shell.write_file("app.yaml", bytes);
        assert_eq!(shell.get_lint_findings("app.yaml"), expected);
    }
    let invalid_first_line = create_web_manifest(VALID_RESOURCES).replace("apps/v1", "app/v1");
    assert_eq!(
        create_shell_with_manifest(&format!("\u{feff}{invalid_first_line}"))
            .get_finding_locations("app.yaml"),
        ["wrong-api-version app.yaml:1:13"]
    );
}

#[test]
fn findings_are_located_in_anchors_lists_and_json() {
    let shell = create_shell_with_manifest(&format!(
        "base: &base {REQUEST_ABOVE_LIMIT}\n{}",
        create_web_manifest("{<<: *base}")
    ));
    let pod = concat!(
        r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "p-"}, "#,
        r#""spec": {"containers": [{"name": "a", "image": "a","#,
        "\n",
        r#""resources": {"requests": {"cpu": "1x"}}}]}}"#
    );
    shell.write_file("list.json", format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{pod}]}}"#));
    assert_eq!(
        shell.get_finding_locations("."),
        ["request-exceeds-limit app.yaml:1:41", "invalid-quantity list.json:2:35"]
    );
}

#[test]
fn text_output_uses_compiler_diagnostic_format() {
    let shell = create_shell_with_manifest(
        &(create_web_manifest(REQUEST_ABOVE_LIMIT) + &super::create_hpa_manifest("web", "DaemonSet", "")),
    );
    insta::assert_snapshot!(shell.run_cli("lint app.yaml -n shop").stdout);
    assert!(
        shell.run_cli("lint --explain hpa-duplicate").expect_success().contains("Fix: Merge the metrics")
    );
}

#[test]
fn names_are_escaped_in_every_format() {
    let shell = Shell::new();
    shell.write_file(
        "a,b #1.yaml",
        create_web_manifest(REQUEST_ABOVE_LIMIT).replace("name: app", r#"name: "x\n::error::\e[31m[a](b)""#),
    );
    let github = shell.run_cli("lint . -o github").stdout;
    assert!(
        github.starts_with("::error file=a%2Cb #1.yaml,line=11,col=48,title=request-exceeds-limit::")
            && github.lines().count() == 1,
        "{github}"
    );
    assert!(!(github + &shell.run_cli("lint .").stdout).contains('\u{1b}'));

    let sarif: Value = serde_json::from_str(&shell.run_cli("lint . -o sarif").stdout).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%2Cb%20%231.yaml");
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[a\](b)"));
    assert_eq!(
        create_shell_with_manifest(&create_web_manifest(VALID_RESOURCES))
            .run_cli("lint . -o sarif")
            .parse_json()["runs"][0]["results"],
        serde_json::json!([])
    );
}

#[test]
fn ignores_in_comments_annotations_and_config_suppress_matching_findings() {
    let without_resources = create_web_manifest("{}");
    let add_annotation = |annotation: &str| {
        without_resources.replace("  name: web\n", &format!("  name: web\n  annotations: {{{annotation}}}\n"))
    };
    for (manifest, expected_rules) in [
        (format!("# rightsize:ignore\n{without_resources}"), ""),
        (
            without_resources
                .replace("      - name", "      # rightsize:ignore no-requests, test workload\n      - name"),
            "no-memory-limit",
        ),
        (without_resources.replace("{}", "{} # rightsize:ignore no-memory-limit"), "no-requests"),
        (without_resources.replace("app:1", "app:1 # rightsize:ignore"), "no-memory-limit no-requests"),
        (add_annotation("rightsize/ignore: 'no-requests, no-memory-limit'"), ""),
        (add_annotation("rightsize/ignore.app: no-requests, rightsize/ignore.other: all"), "no-memory-limit"),
    ] {
        assert_eq!(
            join_rule_ids(&create_shell_with_manifest(&manifest).get_lint_findings("app.yaml")),
            expected_rules,
            "{manifest}"
        );
    }
    create_shell_with_manifest(&add_annotation("rightsize/ignore: all").replace("web", "catalog"))
        .run_cli("patch app.yaml --demo")
        .expect_success();

    let shell = create_shell_with_manifest(&without_resources);
    shell.write_file(".git/HEAD", "");
    shell.write_file("vendor/x/app.yaml", &without_resources);
    shell.write_file(
        ".rightsize.yaml",
        "lint:\n  fail-on: error\n  rules: {no-requests: off, \
        no-memory-limit: error}\n  ignore: [{file: vendor, workload: w*}]\n",
    );
    assert_eq!(
        (shell.get_finding_locations("."), shell.run_cli("lint .").exit_code),
        (vec!["no-memory-limit app.yaml:11:9".to_owned()], 1)
    );
    assert_eq!(
        CommandResult::from_command(shell.build_command("lint .").current_dir(shell.resolve_path("vendor")))
            .exit_code,
        0
    );
    shell.write_file(".rightsize.yaml", "lint: {rules: {no-request: off}}");
    shell.run_cli("lint .").assert_rejected(&["no-request"]);
}

#[test]
fn baseline_matches_moved_lines_and_reports_new_findings() {
    let shell = create_shell_with_manifest(&create_web_manifest("{}"));
    shell.run_cli("lint app.yaml --write-baseline app.yaml").assert_rejected(&["not a baseline"]);
    shell.run_cli("lint app.yaml --write-baseline known.json").expect_success();
    assert_eq!(shell.read_text("known.json"), include_str!("../../data/format-1.baseline.json"));
    shell.write_file("moved.yaml", format!("# a\n# b\n{}", create_web_manifest("{}")));
    shell.run_cli("lint moved.yaml --baseline known.json").expect_success();
    assert_eq!(
        join_rule_ids(&shell.get_lint_findings("app.yaml moved.yaml --baseline known.json")),
        "no-memory-limit no-requests"
    );
    shell.write_file("known.json", r#"{"version": 2}"#);
    shell.run_cli("lint app.yaml --baseline known.json").assert_rejected(&["format 2"]);
}

#[test]
fn fix_applies_only_safe_edits_and_preserves_other_bytes() {
    let create_file = |version: &str, resources: &str| {
        let other_documents = format!(
            "{}---\n{}",
            create_web_manifest("{requests: {cpu: 1, memory: 900m}, limits: {memory: 512Mi}}"),
            create_web_manifest(VALID_RESOURCES).replace("apps/v1", "extensions/v1beta1")
        );
        format!(
            "{other_documents}---\n# comment\n{}  selector: {{}}\n",
            create_web_manifest(resources).replace("apps/v1", version)
        )
        .replace('\n', "\r\n")
    };
    let shell = create_shell_with_manifest(&create_file(
        "app/v1",
        "{requests: {memory: '256m'}, limits: {cpu: 2, memory: 512m}}",
    ));
    assert_eq!(join_rule_ids(&shell.get_lint_findings("app.yaml --fix")), "memory-unit wrong-api-version");
    shell.write_file("fractional.yaml", create_web_manifest("{requests: {cpu: 1}, limits: {memory: 1.3Gi}}"));
    assert_eq!(join_rule_ids(&shell.get_lint_findings("fractional.yaml --fix")), "limit-without-request");
    assert_eq!(
        shell.read_text("app.yaml"),
        create_file("apps/v1", "{requests: {memory: '256Mi', cpu: '2'}, limits: {cpu: 2, memory: 512Mi}}")
    );
}
