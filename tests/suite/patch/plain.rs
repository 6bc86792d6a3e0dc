//! Patching of plain manifests and directories: output modes and rejected input.

use kubectl_rightsize::sources::snapshot::file::{read_snapshot, write_snapshot};

use super::{
    CATALOG_RECOMMENDED, CATALOG_RESOURCES, CHECKOUT_RESOURCES, FRONTEND_RESOURCES,
    create_deployment_manifest, create_frontend_hpa_manifest,
};
use crate::command::{CommandResult, Shell};

fn create_catalog_manifest(resources: &str) -> String {
    create_deployment_manifest("catalog", "api", resources)
}

#[test]
fn patch_preserves_encoding_and_line_endings() {
    let create_document = |resources| {
        format!(
            "# é\nkind: Service\nmetadata: {{name: catalog}}\n---\n{}\n# end",
            create_catalog_manifest(resources)
        )
    };
    let encoders: [fn(String) -> Vec<u8>; 5] = [
        String::into_bytes,
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encoders {
        let shell = Shell::new();
        shell.write_file("deploy/app.yaml", encode(create_document(CATALOG_RESOURCES)));
        shell.patch_and_verify("deploy");
        assert_eq!(shell.read_bytes("deploy/app.yaml"), encode(create_document(CATALOG_RECOMMENDED)));
    }
}

#[test]
fn json_lists_and_cron_jobs_are_patched() {
    let shell = Shell::new();
    let create_pod = |resources: &str| {
        format!(r#"{{"spec": {{"containers": [{{"name": "cleanup", "image": "cleanup:1"{resources}}}]}}}}"#)
    };
    let create_list = |pod| {
        format!(
            concat!(
                r#"{{"apiVersion": "v1", "kind": "List", "items": [{{"kind": "CronJob", "#,
                r#""metadata": {{"name": "cleanup"}}, "#,
                r#""spec": {{"jobTemplate": {{"spec": {{"template": {pod}}}}}}}}}]}}"#
            ),
            pod = pod
        )
    };
    shell.write_file("all/list.json", create_list(create_pod("")));
    shell.write_file("all/tsconfig.json", "// not JSON\n{,}");
    shell.patch_and_verify("all");
    assert_eq!(
        shell.read_text("all/list.json"),
        create_list(create_pod(concat!(
            r#", "resources": {"requests": {"cpu": "320m", "memory": "104Mi"}, "#,
            r#""limits": {"memory": "360Mi"}}"#
        )))
    );
}

#[test]
fn stdout_diff_and_summary_modes_modify_no_file() {
    let shell = Shell::new();
    shell.write_file("app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    assert_eq!(
        shell.run_cli("patch --demo app.yaml").expect_success(),
        create_catalog_manifest(CATALOG_RECOMMENDED)
    );
    let piped = CommandResult::from_command(
        shell
            .build_command("patch --demo -")
            .stdin(std::fs::File::open(shell.resolve_path("app.yaml")).unwrap()),
    );
    assert_eq!(piped.expect_success(), create_catalog_manifest(CATALOG_RECOMMENDED));
    let diff = shell.run_cli("patch --demo app.yaml --diff").expect_success();
    assert!(
        diff.starts_with("--- a/app.yaml\n+++ b/app.yaml\n")
            && diff.ends_with(&format!(
                "-        resources: {CATALOG_RESOURCES}\n+        resources: {CATALOG_RECOMMENDED}\n"
            ))
    );
    insta::assert_snapshot!("summary", shell.run_cli("patch --demo app.yaml --summary -").expect_success());
    assert_eq!(shell.read_text("app.yaml"), create_catalog_manifest(CATALOG_RESOURCES));
}

#[test]
fn request_and_hpa_target_change_together_or_not_at_all() {
    let shell = Shell::new();
    shell.write_file("app.yaml", create_deployment_manifest("frontend", "web", FRONTEND_RESOURCES));
    let without_hpa = shell.run_cli("patch --demo app.yaml --check");
    assert!(
        without_hpa.exit_code == 0 && without_hpa.stderr.contains("47% in HPA frontend"),
        "{}",
        without_hpa.stderr
    );

    let create_v1_hpa = |percent| {
        format!(
            "kind: HorizontalPodAutoscaler\nmetadata: {{name: frontend}}\nspec:\n  \
             scaleTargetRef: {{kind: Deployment, name: frontend}}\n  \
             targetCPUUtilizationPercentage: {percent}\n"
        )
    };
    for (before, after) in [
        (create_frontend_hpa_manifest("40"), create_frontend_hpa_manifest("47")),
        (create_v1_hpa(40), create_v1_hpa(47)),
    ] {
        shell.write_file("app.yaml", create_deployment_manifest("frontend", "web", FRONTEND_RESOURCES));
        shell.write_file("hpa.yaml", before);
        shell.patch_and_verify("app.yaml hpa.yaml");
        assert_eq!(
            (shell.read_text("app.yaml"), shell.read_text("hpa.yaml")),
            (
                create_deployment_manifest("frontend", "web", &FRONTEND_RESOURCES.replace("1500m", "1250m")),
                after
            )
        );
    }
}

#[test]
fn oom_floor_is_recorded_in_an_annotation() {
    let shell = Shell::new();
    shell.write_file("app.yaml", create_deployment_manifest("checkout", "api", CHECKOUT_RESOURCES));
    shell.patch_and_verify("app.yaml");
    let raised =
        create_deployment_manifest("checkout", "api", &CHECKOUT_RESOURCES.replace("512Mi}}", "784Mi}}"));
    assert_eq!(
        shell.read_text("app.yaml"),
        raised.replace("checkout\n", "checkout\n  annotations:\n    rightsize/oom-floor: api=784Mi\n")
    );
}

#[test]
fn new_image_or_only_flag_restricts_changes() {
    let mixed = "{requests: {cpu: 2, memory: 100Mi}, limits: {memory: 496Mi}}";
    let (memory_increased, cpu_decreased) =
        (mixed.replace("100Mi", "368Mi"), mixed.replace("cpu: 2", "cpu: 320m"));
    for (image, flags, expected) in [
        ("api:2", "", &memory_increased),
        ("api:1", "--only raises", &memory_increased),
        ("api:1", "--only memory", &memory_increased),
        ("api:1", "--only cpu", &cpu_decreased),
    ] {
        let shell = Shell::new();
        shell.write_file("app.yaml", create_catalog_manifest(mixed).replace("api:1", image));
        shell.patch_and_verify(&format!("app.yaml {flags}"));
        assert_eq!(
            shell.read_text("app.yaml"),
            create_catalog_manifest(expected).replace("api:1", image),
            "{image} {flags}"
        );
    }
}

#[test]
fn heap_and_annotations_in_the_manifest_affect_the_advice() {
    let shell = Shell::new();
    let create_manifest = |resources| {
        create_catalog_manifest(resources)
            .replace("catalog\n", "catalog\n  annotations: {rightsize/cpu-min: 1}\n")
            + "        args: [-Xmx2800m]\n"
    };
    shell.write_file("app.yaml", create_manifest(CATALOG_RESOURCES));
    shell.patch_and_verify("app.yaml");
    assert_eq!(
        shell.read_text("app.yaml"),
        create_manifest("{requests: {cpu: 1, memory: 440Mi}, limits: {memory: 3520Mi}}")
    );
}

#[test]
fn unmatched_workloads_are_listed_and_ambiguous_matches_are_rejected() {
    let shell = Shell::new();
    shell.write_file(
        "a/app.yaml",
        [
            create_catalog_manifest(CATALOG_RESOURCES),
            create_deployment_manifest("unknown", "api", CATALOG_RESOURCES),
            create_deployment_manifest("coupons", "api", CATALOG_RESOURCES),
        ]
        .join("---\n"),
    );
    let result = shell.run_cli("patch --demo a -n data --check");
    assert!(
        result.exit_code == 2
            && result.stderr.contains(
                "a/app.yaml:1: deployment/catalog: no such workload was measured in namespace data"
            ),
        "{}",
        result.stderr
    );
    let stderr = shell.patch_and_verify("a -n shop");
    assert!(
        stderr.contains("a/app.yaml:13: deployment/unknown")
            && stderr.contains("coupons container api: Advice needs 1h"),
        "{stderr}"
    );
    shell.write_file("b/app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    shell.run_cli("patch --demo . --write").assert_rejected(&["ambiguous", "a/app.yaml:1", "b/app.yaml:1"]);
}

#[test]
fn one_invalid_file_prevents_all_writes() {
    for (invalid_contents, expected_error) in [
        ("a: [\nb: c: d\n".to_owned(), "bad.yaml:2"),
        ("a: 1\na: 2\n".to_owned(), "bad.yaml:2: the key `a` is duplicated"),
        (
            create_deployment_manifest("cart", "api", "{{ toYaml .Values.resources }}"),
            "bad.yaml:11: the text is a template",
        ),
        (
            create_deployment_manifest("cart", "api", "{limits: {memory: 1GB}}"),
            "bad.yaml:1: deployment/cart: `1GB`",
        ),
        (create_deployment_manifest("cart", "api", "small"), "bad.yaml:1"),
    ] {
        let shell = Shell::new();
        shell.write_file("all/app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
        shell.write_file("all/bad.yaml", invalid_contents);
        shell.run_cli("patch --demo all --write").assert_rejected(&[expected_error]);
        assert_eq!(shell.read_text("all/app.yaml"), create_catalog_manifest(CATALOG_RESOURCES));
    }
    let shell = Shell::new();
    shell.write_file("truncated.yaml", b"\xff\xfea");
    shell.write_file("values.yaml", "replicas: 1\n");
    std::fs::File::create(shell.resolve_path("huge.yaml")).unwrap().set_len(33 << 20).unwrap();
    for (path, expected_error) in [
        ("truncated.yaml", "not valid UTF-16"),
        ("huge.yaml", "32 MiB"),
        ("missing.yaml", "missing.yaml"),
        ("values.yaml", "--chart"),
        ("-", "standard input"),
    ] {
        shell.run_cli(&format!("patch --demo {path} --write")).assert_rejected(&[expected_error]);
    }
}

#[cfg(unix)]
#[test]
fn file_modes_and_symlinks_are_preserved_and_read_only_file_prevents_all_writes() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let shell = Shell::new();
    let set_mode = |name, mode| {
        std::fs::set_permissions(shell.resolve_path(name), std::fs::Permissions::from_mode(mode)).unwrap()
    };
    shell.write_file("real/app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    shell.write_file("all/b.yaml", create_deployment_manifest("checkout", "api", CHECKOUT_RESOURCES));
    symlink("../real/app.yaml", shell.resolve_path("all/a.yaml")).unwrap();
    set_mode("real/app.yaml", 0o750);
    set_mode("all/b.yaml", 0o444);
    shell.run_cli("patch --demo all --write").assert_rejected(&["all/b.yaml", "read-only"]);
    assert_eq!(
        (shell.read_text("real/app.yaml"), std::fs::read_dir(shell.resolve_path("real")).unwrap().count()),
        (create_catalog_manifest(CATALOG_RESOURCES), 1)
    );

    set_mode("all/b.yaml", 0o644);
    shell.patch_and_verify("all real");
    assert!(shell.resolve_path("all/a.yaml").is_symlink());
    assert_eq!(
        (
            shell.read_text("real/app.yaml"),
            shell.resolve_path("real/app.yaml").metadata().unwrap().permissions().mode() & 0o777
        ),
        (create_catalog_manifest(CATALOG_RECOMMENDED), 0o750)
    );
}

#[test]
fn error_names_the_missing_executable() {
    let shell = Shell::new().with_env("PATH", "nowhere");
    shell.write_file("overlay/kustomization.yaml", "resources: [a.yaml]\n");
    shell.write_file("overlay/a.yaml", "");
    shell.write_file("chart/Chart.yaml", "name: chart\n");
    shell.write_file("values.yaml", "");
    shell.run_cli("patch --demo overlay").assert_rejected(&["`kustomize` or `kubectl`", "PATH"]);
    shell
        .run_cli("patch --demo values.yaml --chart chart --release web")
        .assert_rejected(&["`helm`", "PATH"]);
}

#[test]
fn summary_path_conflict_sops_file_or_sizing_failure_prevents_writes() {
    let (shell, manifest) = (Shell::new(), create_catalog_manifest(CATALOG_RESOURCES));
    shell.write_file("a.yaml", &manifest);
    shell.write_file(
        "b.yaml",
        create_deployment_manifest("cart", "api", CATALOG_RESOURCES)
            .replace("  name: cart\n", "  name: cart\n  annotations: {rightsize/oom-floor: some}\n"),
    );
    shell.write_file("sealed.yaml", format!("{manifest}sops: {{mac: x}}\n"));
    shell
        .run_cli("patch --demo --write --summary a.yaml b.yaml")
        .assert_rejected(&["would overwrite a.yaml"]);
    shell
        .run_cli("patch --demo --write a.yaml b.yaml")
        .assert_rejected(&["no file was changed", "oom-floor"]);
    shell.run_cli("patch --demo --write sealed.yaml").assert_rejected(&["SOPS"]);
    shell.run_cli("patch --demo --check -").assert_rejected(&["no Kubernetes object"]);
    assert_eq!(shell.read_text("a.yaml"), manifest);
}

#[test]
fn namespace_flag_restricts_writes_and_unnamed_workload_is_listed() {
    let (shell, create_shop_manifest) = (Shell::new(), |resources| {
        create_catalog_manifest(resources).replace("metadata:\n", "metadata:\n  namespace: shop\n")
    });
    shell.write_file("deploy/catalog.yaml", create_shop_manifest(CATALOG_RESOURCES));
    shell.write_file(
        "deploy/nameless.yaml",
        create_catalog_manifest(CATALOG_RESOURCES).replace("  name: catalog\n", ""),
    );
    assert!(
        shell
            .run_cli("patch deploy --demo -n data --write")
            .stderr
            .contains("not measured, or outside -n, -l and --workload\n")
    );
    assert_eq!(shell.read_text("deploy/catalog.yaml"), create_shop_manifest(CATALOG_RESOURCES));
    assert!(shell.run_cli("patch deploy --demo -n shop --write").stderr.contains("nameless.yaml"));
    assert_eq!(shell.read_text("deploy/catalog.yaml"), create_shop_manifest(CATALOG_RECOMMENDED));
}

#[test]
fn exclude_max_risk_and_max_decrease_restrict_changes() {
    let shell = Shell::new();
    let run_patch = |manifest: String, flags: &str| {
        shell.write_file("app.yaml", manifest);
        shell.run_cli(&format!("patch --demo app.yaml {flags}")).expect_success()
    };
    let excluded = create_catalog_manifest(CATALOG_RESOURCES)
        .replace("catalog\n", "catalog\n  annotations: {rightsize/exclude: 'true'}\n");
    assert_eq!(run_patch(excluded.clone(), ""), excluded);
    assert_eq!(
        run_patch(create_catalog_manifest(CATALOG_RESOURCES), "--max-risk low"),
        create_catalog_manifest(CATALOG_RESOURCES)
    );
    assert_eq!(
        run_patch(create_catalog_manifest(CATALOG_RESOURCES), "--max-risk low --max-decrease 50%"),
        create_catalog_manifest("{requests: {cpu: 1, memory: 1Gi}, limits: {memory: 4Gi}}")
    );
}

#[test]
fn oom_kill_raises_the_pod_level_limit_and_adds_no_container_limit() {
    let shell = Shell::new();
    let create_manifest = |limit: &str| {
        create_deployment_manifest("checkout", "api", "{requests: {cpu: 400m, memory: 512Mi}}")
            + &format!("      resources: {{limits: {{memory: {limit}}}}}\n")
    };
    shell.write_file("app.yaml", create_manifest("512Mi"));
    shell.patch_and_verify("app.yaml");
    let annotation = "checkout\n  annotations:\n    rightsize/oom-floor: api=784Mi\n";
    assert_eq!(shell.read_text("app.yaml"), create_manifest("784Mi").replace("checkout\n", annotation));
}

#[test]
fn autoscalers_and_constraints_in_the_files_restrict_the_advice() {
    let shell = Shell::new();
    let create_workload = |cpu: &str| {
        create_deployment_manifest(
            "reviews",
            "api",
            &format!("{{requests: {{cpu: {cpu}, memory: 272Mi}}, limits: {{memory: 1Gi}}}}"),
        )
    };
    let target = "{apiVersion: apps/v1, kind: Deployment, name: reviews}";
    for (api_version, kind, spec, expected_cpu) in [
        ("v1", "Service", "{}".to_owned(), "130m"),
        (
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            format!("{{scaleTargetRef: {target}, maxReplicas: 6}}"),
            "2",
        ),
        ("v1", "LimitRange", "{limits: [{type: Container, min: {cpu: 500m}}]}".to_owned(), "500m"),
        ("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", format!("{{targetRef: {target}}}"), "2"),
    ] {
        let object = crate::lint::create_object_manifest(api_version, kind, "reviews", &spec);
        shell.write_file("app.yaml", create_workload("2") + &object);
        shell.run_cli("patch --demo app.yaml --write").expect_success();
        assert_eq!(shell.read_text("app.yaml"), create_workload(expected_cpu) + &object);
        assert_eq!(
            crate::lint::join_rule_ids(&shell.get_lint_findings("app.yaml --demo --skip vpa-single-replica")),
            "",
            "{kind}"
        );
    }
}

#[test]
fn oom_killed_injected_sidecar_fails_check_and_lint() {
    let shell = Shell::new();
    shell.run_cli("snapshot usage.snapshot --demo -n shop deploy/checkout").expect_success();
    let mut snapshot = read_snapshot(&shell.resolve_path("usage.snapshot")).unwrap();
    snapshot.workloads[0].workload.template.containers[0].is_injected = true;
    write_snapshot(snapshot, &shell.resolve_path("usage.snapshot")).unwrap();
    shell.write_file("app.yaml", create_deployment_manifest("checkout", "main", CATALOG_RECOMMENDED));

    let result = shell.run_cli("patch app.yaml --from usage.snapshot --check --summary -");
    assert_eq!(result.exit_code, 1, "{}", result.stderr);
    assert!(result.stdout.contains("OOM-killed and needs a memory limit of 784Mi"), "{}", result.stdout);
    let findings = shell.get_lint_findings("app.yaml --from usage.snapshot --only oom-killed");
    assert_eq!(findings.iter().map(|finding| &finding["container"]).collect::<Vec<_>>(), ["api"]);
}
