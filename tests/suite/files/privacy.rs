//! Commands that operate on files open no network connection, and neither copy nor print a secret.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kubectl_rightsize::sources::snapshot::{demo, file};

use super::create_catalog_manifest;
use crate::command::Shell;
use crate::lint::create_web_manifest;
use crate::patch::{CATALOG_RECOMMENDED, CATALOG_RESOURCES};

#[test]
fn finding_does_not_print_other_values_on_its_line() {
    let shell = Shell::new();
    for container in [
        "{name: api, image: api, env: [{name: TOKEN, value: hunter2}], resources: {}}",
        "{name: api, image: api, resources: {requests: {cpu: 1x}}, args: [hunter2]} # hunter2",
        "{name: api, image: api, env: [{name: PIN, value: 20172017}]}",
    ] {
        shell.write_file(
            "pod.yaml",
            format!(
                "apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  containers:\n  - {container}\n"
            ),
        );
        for format in ["text", "json", "sarif", "github"] {
            let run = shell.run_cli(&format!("lint pod.yaml -o {format}"));
            let output = run.stdout + &run.stderr;
            assert!(
                run.exit_code == 1 && !output.contains("hunter2") && !output.contains("20172017"),
                "{output}"
            );
        }
    }
}

#[test]
fn newline_in_a_name_is_replaced_in_output() {
    let (shell, mut snapshot) = (Shell::new().with_env("COLUMNS", "80"), demo::build_snapshot());
    snapshot.workloads.truncate(1);
    snapshot.workloads[0].workload.id.name = "a\nforged".to_owned();
    file::write_snapshot(snapshot, &shell.resolve_path("usage")).unwrap();
    shell.write_file("app.yaml", create_web_manifest("{}").replace("name: web", r#"name: "a\nforged""#));
    for arguments in [
        "recommend --from usage",
        "recommend --from usage -o wide",
        "lint app.yaml",
        "patch --demo app.yaml --check",
    ] {
        let run = shell.run_cli(arguments);
        let output = run.stdout + &run.stderr;
        assert!(output.contains("a\u{fffd}forged") && !output.contains("\nforged"), "{arguments}: {output}");
    }
}

/// A stub `helm` executable lists the temporary files, and sends the signal while they exist.
#[test]
fn temporary_files_are_private_and_removed_after_a_signal() {
    for (signal_name, signal_number) in [("INT", 2), ("HUP", 1), ("TERM", 15)] {
        let shell = Shell::new().with_env("PATH", "bin:/usr/bin:/bin");
        let temporary_directory = shell.resolve_path("tmp");
        let shell = shell.with_env("TMPDIR", temporary_directory.to_str().unwrap());
        shell.write_file(
            "bin/helm",
            format!(
                "#!/bin/sh\nls -lA tmp > modes\ngrep -r hunter2 tmp > copies\nkill -{signal_name} $PPID\n"
            ),
        );
        std::fs::set_permissions(shell.resolve_path("bin/helm"), PermissionsExt::from_mode(0o755)).unwrap();
        std::fs::create_dir(&temporary_directory).unwrap();
        shell.write_file("chart/Chart.yaml", "name: shop\n");
        shell.write_file("values.yaml", "password: hunter2\n");

        let output =
            shell.build_command("patch --demo values.yaml --chart chart --release web").output().unwrap();
        assert_eq!(output.status.signal(), Some(signal_number));
        assert!(shell.read_text("modes").contains("drwx------"), "{}", shell.read_text("modes"));
        assert_eq!(
            (shell.read_text("copies"), temporary_directory.read_dir().unwrap().count()),
            (String::new(), 0)
        );
    }
}

/// Starts a TCP listener that closes each connection. Returns its address and its connection counter.
fn start_counting_listener() -> (String, Arc<AtomicUsize>) {
    let (listener, connection_count) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (address, counter) = (listener.local_addr().unwrap().to_string(), Arc::clone(&connection_count));
    std::thread::spawn(move || {
        for _stream in listener.incoming() {
            counter.fetch_add(1, Ordering::SeqCst);
        }
    });
    (address, connection_count)
}

fn create_proxied_shell(address: &str) -> Shell {
    let proxy = format!("http://{address}");
    ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]
        .into_iter()
        .fold(Shell::with_tools(), |shell, name| shell.with_env(name, &proxy))
}

#[test]
#[ignore = "needs Kustomize: run scripts/test-all"]
fn remote_kustomize_source_is_fetched_only_with_pull() {
    let (address, connection_count) = start_counting_listener();
    let shell = create_proxied_shell(&address);
    shell.write_file("overlay/kustomization.yaml", "resources: [../base]\n");
    for base in [
        "resources: ['https://git.example/team/base?ref=v1']".to_owned(),
        "components: ['git@git.example:team/base.git']".to_owned(),
        format!("patches: [{{path: 'http://{address}/patch.yaml'}}]"),
        format!("configMapGenerator: [{{name: a, files: ['key=http://{address}/file']}}]"),
        format!("resources: ['http://{address}/app.yaml']"),
    ] {
        shell.write_file("base/kustomization.yaml", &base);
        for command in ["lint", "patch --demo"] {
            let run = shell.run_cli(&format!("{command} overlay"));
            assert!(run.exit_code == 2 && run.stderr.contains("--pull"), "{base}: {}", run.stderr);
        }
    }
    assert_eq!(connection_count.load(Ordering::SeqCst), 0);
    shell.run_cli("lint overlay --pull");
    assert!(connection_count.load(Ordering::SeqCst) > 0);
}

#[test]
#[ignore = "needs Helm: run scripts/test-all"]
fn remote_values_schema_is_fetched_only_with_pull() {
    let (address, connection_count) = start_counting_listener();
    let shell = create_proxied_shell(&address);
    shell.write_file("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
    shell.write_file("chart/templates/app.yaml", create_catalog_manifest("{{ toJson .Values.resources }}"));
    for host in ["schemas.example", &address] {
        shell.write_file("chart/values.schema.json", format!(r#"{{"$ref": "http://{host}/values.json"}}"#));
        shell.write_file("values.yaml", format!("resources: {CATALOG_RESOURCES}\n"));
        assert!(
            shell
                .run_cli("lint values.yaml --chart chart --release catalog")
                .stderr
                .contains("schema validation was skipped")
        );
        shell.patch_and_verify("values.yaml --chart chart --release catalog");
        assert_eq!(shell.read_text("values.yaml"), format!("resources: {CATALOG_RECOMMENDED}\n"));
    }
    assert_eq!(connection_count.load(Ordering::SeqCst), 0);
    shell.run_cli("lint values.yaml --chart chart --release catalog --pull");
    assert!(connection_count.load(Ordering::SeqCst) > 0);
}
