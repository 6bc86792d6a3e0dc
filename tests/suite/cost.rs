//! Prices, groups, and the flags that filter and sort a report.

use kubectl_rightsize::sources::snapshot::{demo, file};

use crate::command::{Shell, find_row, get_number};

#[test]
fn cost_is_requests_times_replicas_times_price() {
    let shell = Shell::new();
    shell.write_file(".rightsize.yaml", "cpu-price: 5\nmemory-price: 0\ncurrency: EUR");
    let report = shell.run_cli("recommend --demo -o json --cpu-price 1").parse_json();
    let catalog = find_row(&report, "catalog");
    assert_eq!(get_number(catalog, "monthlyCost.current"), 2.0 * get_number(catalog, "replicas") * 730.0);
    assert_eq!(report["totals"]["prices"]["currency"], "EUR");
    let job = report["containers"].as_array().unwrap().iter().find(|row| row["kind"] == "CronJob").unwrap();
    assert!(get_number(job, "monthlyCost.current") < 0.2 * get_number(job, "cpu.current.request") * 730.0);
}

#[test]
fn group_costs_sum_to_totals_and_increases_are_summed_separately() {
    let report = Shell::new().run_cli("recommend --demo -o json --group-by label:team").parse_json();
    for path in ["monthlyCost.current", "monthlyCost.savings", "monthlyCost.increases"] {
        for parts in [
            Vec::from_iter(report["containers"].as_array().unwrap()),
            Vec::from_iter(report["totals"]["groups"].as_object().unwrap().values()),
        ] {
            assert!(
                (parts.iter().map(|part| get_number(part, path)).sum::<f64>()
                    - get_number(&report["totals"], path))
                .abs()
                    < 0.2,
                "{path}"
            );
        }
    }
    // The advice for redis increases CPU and decreases memory.
    let redis = &find_row(&report, "redis")["monthlyCost"];
    assert!(get_number(redis, "savings") > 0.0 && get_number(redis, "increases") > 0.0);
}

#[test]
fn status_sort_by_and_top_apply_to_every_format() {
    for format in ["table", "wide", "json", "yaml", "csv", "markdown", "html", "patch"] {
        let output = Shell::new()
            .run_cli(&format!("recommend --demo --status under --sort-by risk --top 1 -o {format}"))
            .expect_success();
        assert!(
            output.contains("checkout") && !output.contains("redis") && !output.contains("catalog"),
            "{format}"
        );
    }
}

#[test]
fn csv_output_escapes_spreadsheet_formulas() {
    let (shell, mut snapshot) = (Shell::new(), demo::build_snapshot());
    snapshot.workloads.truncate(1);
    let workload = &mut snapshot.workloads[0].workload;
    workload.id.name = "=1+1".to_owned();
    workload.labels.insert("team".to_owned(), "@SUM(A1)".to_owned());
    file::write_snapshot(snapshot, &shell.resolve_path("formulas.snapshot")).unwrap();
    let csv =
        shell.run_cli("recommend --from formulas.snapshot -o csv --group-by label:team").expect_success();
    assert!(csv.contains(",'=1+1,") && csv.contains(",'@SUM(A1)"), "{csv}");
}
