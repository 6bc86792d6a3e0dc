//! Benchmarks `lint` and `patch` on generated manifests, with a parse-only baseline.

use kubectl_rightsize::render::format_count;

use crate::command::Shell;
use crate::fleet::NAMESPACES;
use crate::timing::{time_closure, time_command};

/// Returns a Deployment manifest of about 500 bytes. Every tenth `index` has no memory limit.
fn generate_manifest(index: usize) -> String {
    let (namespace, cpu) = (NAMESPACES[index % NAMESPACES.len()], 100 + index);
    let limits = if index.is_multiple_of(10) { "" } else { "          limits:\n            memory: 1Gi\n" };
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: service-{index}\n  \
         namespace: {namespace}\nspec:\n  selector:\n    matchLabels:\n      app: service-{index}\n  \
         template:\n    metadata:\n      labels:\n        app: service-{index}\n    spec:\n      \
         containers:\n      - name: app\n        image: app\n        ports:\n        \
         - containerPort: 8080\n        env:\n        - name: LOG_LEVEL\n          value: info\n        \
         resources:\n          requests:\n            cpu: {}m\n            memory: 512Mi\n{limits}",
        cpu % 2000
    )
}

pub fn run_benchmarks(shell: &Shell, workload_count: usize) {
    for count in [1, 10_000, 15_000] {
        let text: String = (0..count).map(generate_manifest).collect();
        shell.write_file("all.yaml", &text);
        time_command(
            shell,
            &format!(
                "`lint`, one file of {} kB with {}",
                text.len().div_ceil(1000),
                format_count(count, "document")
            ),
            "lint all.yaml",
        );
        if count == 10_000 {
            time_closure("A bare parse of that file", || {
                assert!(granit_parser::Parser::new_from_str(&text).all(|event| event.is_ok()))
            });
        }
    }
    for count in [1000, 10_000] {
        (0..count)
            .for_each(|index| shell.write_file(&format!("{count}/{index}.yaml"), generate_manifest(index)));
        time_command(shell, &format!("`lint`, {count} files"), &format!("lint {count}"));
        let name = format!(
            "`patch --diff --from all`, {count} files, {} of them measured",
            workload_count.min(count)
        );
        time_command(shell, &name, &format!("patch {count} --diff --from all"));
    }
}
