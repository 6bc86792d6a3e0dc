//! Input over a documented size limit is rejected, and repeated constraints do not duplicate findings.

use crate::command::Shell;
use crate::lint::{create_object_manifest, create_web_manifest};

#[test]
fn file_over_a_size_limit_is_rejected() {
    let shell = Shell::new();
    // A small file, whose aliases expand to just over a million nodes.
    let aliases =
        format!("a: &a [{}]\nb: [{}]\n# {}", "0,".repeat(1000), "*a,".repeat(1001), "x".repeat(100_000));
    let large_pod = create_web_manifest("{}") + &"      - {name: a}\n".repeat(7000);
    for (contents, expected) in [
        (large_pod, "limit of 20000"),
        (aliases, "limit of 1000000"),
        ("\n".repeat(2_000_001), "limit of 2000000"),
    ] {
        shell.write_file("large.yaml", contents);
        for command in ["lint", "patch --demo"] {
            let run = shell.run_cli(&format!("{command} large.yaml"));
            assert!(run.exit_code == 2 && run.stderr.contains(expected), "{command}: {}", run.stderr);
        }
    }
}

#[test]
fn many_quotas_and_limit_ranges_give_one_finding_for_each_value() {
    let shell = Shell::new();
    let count_findings = |constraint_count: usize| {
        let create_constraints = |index| {
            create_object_manifest(
                "v1",
                "ResourceQuota",
                &format!("quota-{index}"),
                "{hard: {limits.cpu: 9}}",
            ) + &create_object_manifest(
                "v1",
                "LimitRange",
                &format!("range-{index}"),
                "{limits: [{type: Container, min: {memory: 2Gi}}]}",
            )
        };
        shell.write_file(
            "all.yaml",
            create_web_manifest("{requests: {memory: 1Gi}}")
                + &(0..constraint_count).map(create_constraints).collect::<String>(),
        );
        shell.get_lint_findings("all.yaml --only resource-quota,limit-range").len()
    };
    assert_eq!([1, 50].map(count_findings), [2, 2]);

    let create_pair = |index| {
        create_object_manifest("v1", "ResourceQuota", &format!("quota-{index}"), "{}")
            + "---\n"
            + &create_web_manifest("{}")
    };
    shell.write_file("all.yaml", (0..1500).map(create_pair).collect::<String>());
    shell.run_cli("lint all.yaml").assert_rejected(&["2250000 pairs"]);
}
