//! Files are parsed with the same semantics as in kubectl and Helm.

use std::process::Command;

use serde_json::json;

use super::create_catalog_manifest;
use crate::command::{CommandResult, Shell};
use crate::lint::join_rule_ids;
use crate::patch::{CATALOG_RECOMMENDED, CATALOG_RESOURCES, create_deployment_manifest};

#[track_caller]
fn assert_patched(file_name: &str, create_file: impl Fn(&str) -> Vec<u8>) {
    let shell = Shell::new();
    shell.write_file(file_name, create_file(CATALOG_RESOURCES));
    assert_eq!(join_rule_ids(&shell.get_lint_findings(file_name)), "");
    assert_eq!(
        shell.build_command(&format!("patch --demo {file_name}")).output().unwrap().stdout,
        create_file(CATALOG_RECOMMENDED)
    );
    shell.patch_and_verify(file_name);
    assert_eq!(shell.read_bytes(file_name), create_file(CATALOG_RECOMMENDED));
}

#[test]
fn json_stream_with_a_surrogate_pair_is_patched() {
    assert_patched("all.json", |resources| {
        let resources: serde_json::Value =
            serde_yaml::from_str(&resources.replace("cpu: 2", "cpu: '2'")).unwrap();
        let container = json!({"name": "api", "image": "api:1", "resources": resources});
        let workload = json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": "catalog"},
            "spec": {"template": {"spec": {"containers": [container]}}},
        });
        let service = concat!(
            r#"{"apiVersion": "v1", "kind": "Service", "#,
            r#""metadata": {"name": "a", "annotations": {"note": "\ud83d\ude80"}}}"#
        );
        format!("{service}\n{workload}\n{service}").into_bytes()
    });
}

#[test]
fn concatenated_files_with_byte_order_marks_are_patched() {
    for separator in ["---\n\u{feff}", "\u{feff}---\n"] {
        assert_patched("all.yaml", |resources| {
            format!("\u{feff}kind: Service\n{separator}{}", create_catalog_manifest(resources)).into_bytes()
        });
    }
}

#[test]
fn latin_1_byte_in_a_comment_is_kept() {
    assert_patched("app.yaml", |resources| {
        [b"# caf\xe9 \xc3\xa9\n", create_catalog_manifest(resources).as_bytes()].concat()
    });
}

#[test]
fn folded_scalar_is_edited_in_place() {
    assert_patched("app.yaml", |resources| {
        let (cpu, request, limit) =
            if resources == CATALOG_RESOURCES { ("2", "2Gi", "4Gi") } else { ("320m", "368Mi", "2944Mi") };
        let block = format!(
            "\n          requests:\n            cpu: {cpu}\n            memory: >-\n              \
             {request}\n          limits: {{memory: {limit}}}"
        );
        create_catalog_manifest(&block).into_bytes()
    });
}

#[test]
fn merge_keys_override_in_order_as_in_kubectl() {
    let shell = Shell::new();
    for (requests, expected_findings) in [
        ("{memory: 8Gi, <<: {cpu: 2, memory: 2Gi}}", ""),
        ("{<<: {cpu: 2, memory: 2Gi}, memory: 8Gi}", "request-exceeds-limit"),
        ("{<<: {cpu: 2, memory: 8Gi}, <<: {memory: 2Gi}}", ""),
        ("{<<: [{memory: 2Gi}, {cpu: 2, memory: 8Gi}]}", ""),
    ] {
        shell.write_file(
            "app.yaml",
            create_catalog_manifest(&format!("{{requests: {requests}, limits: {{memory: 4Gi}}}}")),
        );
        assert_eq!(join_rule_ids(&shell.get_lint_findings("app.yaml")), expected_findings, "{requests}");
        shell.patch_and_verify("app.yaml");
        assert!(shell.read_text("app.yaml").contains("368Mi"), "{requests}");
    }
}

#[test]
fn git_applies_the_diff_in_every_encoding() {
    let encodings: [fn(String) -> Vec<u8>; 3] = [
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| [text.as_bytes(), b"# caf\xe9\n"].concat(),
    ];
    for encode in encodings {
        let shell = Shell::new();
        shell.write_file("app.yaml", encode(create_catalog_manifest(CATALOG_RESOURCES)));
        shell.write_file(
            "change.diff",
            shell.build_command("patch --demo app.yaml --diff").output().unwrap().stdout,
        );
        CommandResult::from_command(
            Command::new("git").args(["apply", "change.diff"]).current_dir(shell.resolve_path(".")),
        )
        .expect_success();
        assert_eq!(shell.read_bytes("app.yaml"), encode(create_catalog_manifest(CATALOG_RECOMMENDED)));
    }
}

#[test]
fn flag_value_before_the_subcommand_is_not_parsed_as_the_subcommand() {
    let shell = Shell::new();
    assert_eq!(
        shell.run_cli("-o patch recommend --demo").expect_success(),
        shell.run_cli("recommend --demo -o patch").expect_success()
    );
}

fn create_chart(shell: &Shell) {
    shell.write_file("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
    shell.write_file(
        "chart/templates/app.yaml",
        create_deployment_manifest("{{ .Release.Name }}", "api", "{{ toJson .Values.resources }}"),
    );
}

#[test]
#[ignore = "needs Helm: run scripts/test-all"]
fn multi_document_values_file_is_edited_at_each_effective_value() {
    let shell = Shell::with_tools();
    create_chart(&shell);
    let create_values = |cpu, request, limit| {
        format!(
            "resources: {{requests: {{cpu: 9, memory: {request}}}}}\n---\n\
             resources: {{requests: {{cpu: {cpu}}}, limits: {{memory: {limit}}}}}\n"
        )
    };
    shell.write_file("values.yaml", create_values("2", "2Gi", "4Gi"));
    shell.patch_and_verify("values.yaml --chart chart --release catalog");
    assert_eq!(shell.read_text("values.yaml"), create_values("320m", "368Mi", "2944Mi"));
}

#[test]
#[ignore = "needs Helm: run scripts/test-all"]
fn invalid_inline_values_fail_only_their_application() {
    let shell = Shell::with_tools();
    create_chart(&shell);
    let create_application = |name: &str, values: &str| {
        format!(
            "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\n\
             spec:\n  source:\n    chart: shop\n    helm:\n      values: |\n        {values}\n"
        )
    };
    let create_file = |resources| {
        create_application("cart", "a: [1")
            + &create_application("catalog", &format!("resources: {resources}"))
    };
    shell.write_file("apps.yaml", create_file("{}"));
    assert_eq!(
        join_rule_ids(&shell.get_lint_findings("apps.yaml --chart chart")),
        "no-memory-limit no-requests unreadable"
    );

    shell.write_file("apps.yaml", create_file(CATALOG_RESOURCES));
    shell
        .run_cli("patch --demo apps.yaml --chart chart --write")
        .assert_rejected(&["application/cart", "inline Helm values"]);
    assert_eq!(shell.read_text("apps.yaml"), create_file(CATALOG_RECOMMENDED));
}
