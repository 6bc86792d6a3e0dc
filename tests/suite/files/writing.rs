//! No command overwrites an unrelated file or accesses a file outside the repository.

use std::io::Read;
use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::Command;

use super::create_catalog_manifest;
use crate::command::{CommandResult, Shell};
use crate::lint::{VALID_RESOURCES, create_web_manifest};
use crate::patch::CATALOG_RESOURCES;

#[test]
fn summary_overwrites_only_an_existing_summary() {
    let shell = Shell::new();
    shell.write_file("app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    shell.write_file("README.md", "# Notes");
    shell.run_cli("snapshot usage --demo deploy/cart").expect_success();
    for name in ["usage", "README.md"] {
        let contents = shell.read_bytes(name);
        shell.run_cli(&format!("patch --demo app.yaml --summary {name}")).assert_rejected(&["not a summary"]);
        assert_eq!(shell.read_bytes(name), contents);
    }
    for _ in 0..2 {
        shell.run_cli("patch --demo app.yaml --summary summary.md").expect_success();
    }
}

#[test]
fn output_to_a_pipe_is_written_as_a_stream() {
    let shell = Shell::new();
    shell.write_file("app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    CommandResult::from_command(Command::new("mkfifo").arg(shell.resolve_path("pipe"))).expect_success();
    for (arguments, expected_start) in [
        ("patch --demo app.yaml --summary pipe", "## Right-size"),
        ("lint app.yaml --write-baseline pipe", "{"),
        ("snapshot pipe --demo deploy/cart", "rightsize"),
    ] {
        let path = shell.resolve_path("pipe");
        let reader = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            std::fs::File::open(path).unwrap().read_to_end(&mut bytes).map(|_| bytes).unwrap()
        });
        shell.run_cli(arguments).expect_success();
        assert!(shell.resolve_path("pipe").metadata().unwrap().file_type().is_fifo(), "{arguments}");
        assert!(reader.join().unwrap().starts_with(expected_start.as_bytes()), "{arguments}");
    }
}

#[test]
fn patch_rejects_a_file_with_hard_links() {
    let shell = Shell::new();
    shell.write_file("app.yaml", create_catalog_manifest(CATALOG_RESOURCES));
    std::fs::hard_link(shell.resolve_path("app.yaml"), shell.resolve_path("link")).unwrap();
    shell.run_cli("patch --demo app.yaml --write").assert_rejected(&["2 hard links"]);
    assert_eq!(shell.read_text("app.yaml"), create_catalog_manifest(CATALOG_RESOURCES));
}

#[test]
fn symlink_out_of_the_repository_is_neither_read_nor_edited() {
    let (shell, fixable) =
        (Shell::new(), create_web_manifest("{requests: {cpu: 1, memory: 512m}, limits: {memory: 1Gi}}"));
    shell.write_file("outside/app.yaml", &fixable);
    shell.write_file("repository/.git/HEAD", "");
    shell.write_file("repository/deploy/own.yaml", create_web_manifest(VALID_RESOURCES));
    symlink("../../outside/app.yaml", shell.resolve_path("repository/deploy/link.yaml")).unwrap();
    symlink("../outside", shell.resolve_path("repository/linked")).unwrap();
    for input in ["deploy", "deploy/link.yaml", "linked", "linked/app.yaml"] {
        for command in ["lint --fix", "patch --demo --write"] {
            let run = shell.run_cli(&format!("{command} repository/{input}"));
            assert!(
                run.exit_code == 2
                    && run.stderr.contains("through a symlink")
                    && !run.stdout.contains("512m"),
                "{input}: {}",
                run.stderr
            );
        }
    }
    assert_eq!(shell.read_text("outside/app.yaml"), fixable);
}

#[test]
fn dangling_symlink_is_reported() {
    let shell = Shell::new();
    shell.write_file("deploy/own.yaml", create_web_manifest(VALID_RESOURCES));
    symlink("missing.yaml", shell.resolve_path("deploy/link.yaml")).unwrap();
    assert_eq!(
        (shell.get_finding_locations("deploy"), shell.run_cli("lint deploy").exit_code),
        (vec!["unreadable deploy/link.yaml:1:1".to_owned()], 2)
    );
}
