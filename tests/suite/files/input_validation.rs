//! Exit code 0 means that the input was checked, with the config file that applies to it and with recent
//! usage.

use std::process::Command;

use kubectl_rightsize::sizing::usage::history::Snapshot;
use kubectl_rightsize::sizing::usage::origin::ClusterIdentity;
use kubectl_rightsize::sources::snapshot::{demo, file};

use super::create_catalog_manifest;
use crate::command::{CommandResult, Shell};
use crate::lint::{VALID_RESOURCES, create_web_manifest, join_rule_ids};
use crate::patch::{CATALOG_RECOMMENDED, CATALOG_RESOURCES};

fn run_git(shell: &Shell, arguments: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    CommandResult::from_command(
        Command::new("git").args(identity).args(arguments.split(' ')).current_dir(shell.resolve_path(".")),
    )
    .expect_success();
}

/// Writes the demo's usage, which ends in June 2026, as a non-simulated snapshot of cluster `prod`.
fn write_old_snapshot(shell: &Shell, name: &str) {
    let cluster = Some(ClusterIdentity { name: "prod".into(), uid: Some("1".into()), server: None });
    file::write_snapshot(
        Snapshot { is_simulated: false, cluster, ..demo::build_snapshot() },
        &shell.resolve_path(name),
    )
    .unwrap();
}

#[test]
fn check_fails_when_no_workload_was_measured() {
    let shell = Shell::new();
    shell.write_file("app.yaml", create_catalog_manifest(VALID_RESOURCES));
    for command in ["patch --check", "patch --write", "lint"] {
        shell
            .run_cli(&format!("{command} app.yaml --demo -n shpo"))
            .assert_rejected(&["no workload of the inputs was measured"]);
    }
    let stdin = std::fs::File::open(shell.resolve_path("app.yaml")).unwrap();
    assert_eq!(
        CommandResult::from_command(shell.build_command("patch - --demo -n shpo").stdin(stdin))
            .expect_success(),
        create_catalog_manifest(VALID_RESOURCES)
    );
}

#[test]
fn stale_snapshot_fails_a_check_and_blocks_decreases() {
    let shell = Shell::new();
    write_old_snapshot(&shell, "old");
    shell.write_file("app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    for command in ["patch --check", "lint"] {
        shell
            .run_cli(&format!("{command} app.yaml --from old"))
            .assert_rejected(&["cluster prod", "days old"]);
    }
    assert_eq!(shell.run_cli("recommend deploy/catalog --from old -o patch").expect_success(), "");
    let report = shell.run_cli("recommend deploy/catalog --from old").expect_success();
    assert!(report.contains("of cluster prod") && report.contains("days ago"), "{report}");
    assert_eq!(shell.run_cli("recommend --from old -o json").parse_json()["cluster"], "prod");
}

#[test]
fn demo_cannot_overwrite_a_real_snapshot_and_duplicate_from_is_rejected() {
    let shell = Shell::new();
    write_old_snapshot(&shell, "real");
    let contents = shell.read_bytes("real");
    shell.run_cli("snapshot real --demo").assert_rejected(&["simulated"]);
    assert_eq!(shell.read_bytes("real"), contents);
    shell.run_cli("recommend --from real --from real").assert_rejected(&["more than once"]);
}

#[test]
fn tracked_file_is_checked_although_gitignore_matches_it() {
    let shell = Shell::with_tools();
    shell.write_file("app.yaml", create_web_manifest(VALID_RESOURCES));
    for name in ["build/tracked.yaml", "build/untracked.yaml"] {
        shell.write_file(name, create_web_manifest("{requests: {cpu: 1, memory: 1Gi}}"));
    }
    shell.write_file(".gitignore", "build/\n");
    run_git(&shell, "init --quiet");
    run_git(&shell, "add --force build/tracked.yaml");
    assert_eq!(shell.get_finding_locations("."), ["no-memory-limit build/tracked.yaml:11:9"]);
}

#[test]
fn config_file_is_found_from_the_input() {
    let shell = Shell::new();
    shell.write_file(".rightsize.yaml", "cpu-min: 4");
    shell.write_file("other/deploy/app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    shell.write_file("other/.rightsize.yml", "cpu-min: 1");
    assert_eq!(
        shell.run_cli("patch --demo other/deploy").expect_success(),
        create_catalog_manifest(&CATALOG_RECOMMENDED.replace("320m", "1"))
    );

    shell.run_cli("patch --demo .").assert_rejected(&["other/.rightsize.yml does not apply"]);
    shell.write_file("own.yaml", create_web_manifest(VALID_RESOURCES));
    shell.run_cli("lint own.yaml other").assert_rejected(&["different config files"]);
    shell.write_file("other/.rightsize.yaml", "");
    shell.run_cli("lint other").assert_rejected(&["both"]);
}

#[test]
fn misspelt_rule_in_an_ignore_is_reported() {
    let shell = Shell::new();
    let annotated = create_web_manifest("{}")
        .replace("  name: web\n", "  name: web\n  annotations: {rightsize/ignore: no-request}\n");
    for manifest in
        [create_web_manifest("{} # rightsize:ignore no-memory-limit, no-request -- well-known"), annotated]
    {
        shell.write_file("app.yaml", manifest);
        let stderr = shell.run_cli("lint app.yaml").stderr;
        assert!(stderr.contains("`no-request` is not a rule") && !stderr.contains("well-known"), "{stderr}");
    }
}

#[test]
fn baseline_does_not_suppress_a_finding_with_a_larger_magnitude() {
    let shell = Shell::new();
    let write_limit = |limit: &str| {
        let resources = format!("{{requests: {{cpu: 1, memory: 256Mi}}, limits: {{memory: {limit}}}}}");
        shell.write_file("app.yaml", create_web_manifest(&resources) + "        args: [-Xmx900m]\n");
    };
    write_limit("1Gi");
    shell.run_cli("lint app.yaml --write-baseline known.json").expect_success();
    for (limit, expected) in [("1100Mi", ""), ("1000Mi", ""), ("256Mi", "heap-exceeds-limit")] {
        write_limit(limit);
        assert_eq!(
            join_rule_ids(&shell.get_lint_findings("app.yaml --baseline known.json")),
            expected,
            "{limit}"
        );
    }
}

#[test]
fn ci_recipes_restore_the_lint_settings_of_the_base_branch() {
    for recipe in [
        include_str!("../../../examples/ci/github-lint.yaml"),
        include_str!("../../../examples/ci/gitlab-lint.yaml"),
    ] {
        let shell = Shell::with_tools();
        shell.write_file("deploy/app.yaml", create_web_manifest(VALID_RESOURCES));
        shell.write_file("lint-baseline.json", r#"{"version": 1, "findings": []}"#);
        for arguments in ["init --quiet", "add .", "commit --quiet -m base", "tag base"] {
            run_git(&shell, arguments);
        }
        shell.write_file("deploy/app.yaml", create_web_manifest("{}"));
        shell.run_cli("lint deploy --write-baseline lint-baseline.json").expect_success();
        shell.write_file("deploy/.rightsize.yml", "lint: {fail-on: error}");
        shell.write_file("deploy/.ignore", "app.yaml");
        run_git(&shell, "add .");
        run_git(&shell, "commit --quiet -m change");

        let script: Vec<_> = recipe.lines().skip_while(|line| !line.contains("git diff")).take(2).collect();
        CommandResult::from_command(
            Command::new("sh")
                .args(["-c", &script.join("\n")])
                .env("BASE", "base")
                .current_dir(shell.resolve_path(".")),
        )
        .expect_success();
        assert_eq!(shell.run_cli("lint deploy --baseline lint-baseline.json").exit_code, 1);
    }
}
