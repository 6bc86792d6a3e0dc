//! Output formats, on the demo snapshot.

use std::process::Stdio;

use kubectl_rightsize::sizing::note::Note;
use serde_json::Value;

use crate::command::{CommandResult, Shell, find_row, get_number};

fn run_with_terminal_width(width: usize, arguments: &str) -> String {
    Shell::new().with_env("COLUMNS", &width.to_string()).run_cli(arguments).expect_success()
}

#[test]
fn table_matches_snapshots_at_80_and_200_columns() {
    insta::assert_snapshot!("table_80", run_with_terminal_width(80, "recommend --demo"));
    insta::assert_snapshot!("table_200", run_with_terminal_width(200, "recommend --demo"));
}

#[test]
fn explain_and_backtest_match_snapshots_at_80_columns() {
    insta::assert_snapshot!("explain_80", run_with_terminal_width(80, "explain --demo deploy/checkout"));
    insta::assert_snapshot!("backtest_80", run_with_terminal_width(80, "backtest --demo -n data"));
}

#[test]
fn no_line_exceeds_the_terminal_width() {
    for width in [72, 100, 140] {
        for arguments in [
            "recommend --demo",
            "explain --demo deploy/frontend",
            "recommend --demo --group-by namespace",
            "capacity --demo",
            "backtest --demo",
        ] {
            let max_line_width = run_with_terminal_width(width, arguments)
                .lines()
                .map(|line| line.chars().count())
                .max()
                .unwrap();
            assert!(max_line_width <= width, "{arguments} takes {max_line_width} of {width} columns");
        }
    }
}

#[test]
fn every_format_lists_the_same_containers() {
    let get_output = |format: &str| {
        Shell::new().run_cli(&format!("recommend --demo -n shop -o {format}")).expect_success()
    };
    let json: Value = serde_json::from_str(&get_output("json")).unwrap();
    let rows = json["containers"].as_array().unwrap();
    assert_eq!(serde_yaml::from_str::<Value>(&get_output("yaml")).unwrap(), json);
    assert_eq!(get_output("wide").lines().filter(|line| line.starts_with("shop ")).count(), rows.len());
    assert_eq!(
        get_output("markdown").lines().filter(|line| line.starts_with("| shop |")).count(),
        rows.len()
    );

    let csv = get_output("csv");
    let records: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert_eq!(records.len(), rows.len());
    for (record, row) in records.iter().zip(rows) {
        assert_eq!(
            record["cpu_recommended_request"].parse::<f64>().ok(),
            row["cpu"]["recommended"]["request"].as_f64()
        );
        assert_eq!(
            record["memory_current_limit"].parse::<f64>().ok(),
            row["memory"]["current"]["limit"].as_f64()
        );
    }
}

#[test]
fn last_explain_step_equals_the_recommendation() {
    let report = Shell::new().run_cli("recommend --demo -o json").parse_json();
    for workload in ["frontend", "checkout", "payments", "sessions"] {
        let explain_report =
            Shell::new().run_cli(&format!("explain --demo deploy {workload} -o json")).parse_json();
        for container in explain_report["containers"].as_array().unwrap() {
            let report_row =
                find_row(&report, &format!("{workload}/{}", container["container"].as_str().unwrap()));
            let last_step = container["explanation"]["steps"].as_array().unwrap().last().unwrap();
            for resource in ["cpu", "memory"] {
                assert_eq!(last_step["values"][resource], report_row[resource]["recommended"]);
                assert_eq!(
                    get_number(&container["explanation"][resource], "peak.value"),
                    get_number(&report_row[resource], "usage.max")
                );
            }
        }
    }
}

#[test]
fn broken_pipe_exits_successfully_without_an_error_message() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let result = CommandResult::from_command(
        Shell::new().build_command("recommend --demo -o json").stdout(writer).stderr(Stdio::piped()),
    );
    assert_eq!((result.exit_code, result.stderr.as_str()), (0, ""));
}

#[test]
fn completion_scripts_are_up_to_date() {
    for (shell, file) in [
        ("bash", "kubectl-rightsize.bash"),
        ("zsh", "_kubectl-rightsize"),
        ("fish", "kubectl-rightsize.fish"),
        ("powershell", "kubectl-rightsize.ps1"),
    ] {
        let stored = std::fs::read_to_string(format!("completions/{file}")).unwrap();
        assert!(
            stored == Shell::new().run_cli(&format!("completion {shell}")).expect_success(),
            "run scripts/completions"
        );
    }
}

#[test]
fn every_note_code_is_documented() {
    let manual = std::fs::read_to_string("docs/sizing.md").unwrap();
    for code in Note::list_codes() {
        assert!(manual.contains(&format!("`{}`", code.name())), "{}", code.name());
    }
}

#[test]
fn every_format_includes_the_reason_for_a_change() {
    let shell = Shell::new().with_env("COLUMNS", "200");
    for format in ["table", "wide", "json", "yaml", "csv", "markdown", "html", "patch"] {
        let output = shell.run_cli(&format!("recommend --demo deploy/catalog -o {format}")).expect_success();
        assert!(output.contains("CPU p90 is 275m over 14 days"), "{format}: {output}");
    }
    for row in shell.run_cli("recommend --demo -o json").parse_json()["containers"].as_array().unwrap() {
        let values = ["cpu", "memory"]
            .into_iter()
            .flat_map(|resource| ["request", "limit"].map(|field| (&row[resource], field)));
        let change_count =
            values.filter(|(values, field)| values["current"][field] != values["recommended"][field]).count();
        assert_eq!(
            (row["reasons"].as_array().unwrap().len(), row["risk"].is_null()),
            (change_count, change_count == 0),
            "{row}"
        );
    }
}
