//! Checks the documentation, the help text and the config schema against the binary's behaviour.

use std::collections::BTreeSet;
use std::fs::read_to_string;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::command::{CommandResult, Shell};

const PROMPT: &str = "$ kubectl rightsize ";

/// Each `console` block is a transcript: the complete stdout, then stderr. A `…` line matches any number of
/// lines.
#[test]
fn documented_transcripts_match_actual_output() {
    let (mut transcript_count, tutorial) = (0, Path::new("examples/tutorial"));
    let docs = std::fs::read_dir("docs")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "md");
    for page in docs.chain(["README.md".into(), tutorial.join("README.md")]) {
        let (shell, text) = (Shell::new().with_env("COLUMNS", "80"), read_to_string(&page).unwrap());
        for file in ["usage.snapshot", "deploy/hamster.yaml", "deploy/php-apache.yaml"] {
            shell.write_file(file, std::fs::read(tutorial.join(file)).unwrap());
        }
        let blocks = text.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        for (arguments, expected) in blocks
            .flat_map(|block| block.split(PROMPT).skip(1))
            .map(|transcript| transcript.split_once('\n').unwrap())
        {
            let CommandResult { exit_code, stdout, stderr } = shell.run_cli(arguments);
            let pattern = expected.split("…\n").map(regex_lite::escape).collect::<Vec<_>>().join("(.*\n)*");
            let actual: String =
                (stdout + &stderr).lines().map(|line| format!("{}\n", line.trim_end())).collect();
            let is_match = regex_lite::Regex::new(&format!("^{pattern}$")).unwrap().is_match(&actual);
            assert!(exit_code < 2 && is_match, "in {}, `{arguments}` printed:\n{actual}", page.display());
            transcript_count += 1;
        }
    }
    assert!(transcript_count >= 8);
}

#[test]
fn every_subcommand_has_examples_and_demo_examples_succeed() {
    let shell = Shell::new();
    let help = shell.run_cli("--help").expect_success();
    assert!(help.contains("Usage: kubectl rightsize"));
    let commands =
        help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.starts_with("  help"));
    for command in commands.map(|line| line.split_whitespace().next().unwrap()) {
        let help = shell.run_cli(&format!("{command} --help")).expect_success();
        let examples = help.rsplit_once("\nExample").expect(command).1;
        assert!(examples.contains(&format!("kubectl rightsize {command}")), "{command}");
        for line in examples.lines().filter(|line| line.contains("--demo") && !line.contains(['|', '>'])) {
            shell.run_cli(line.strip_prefix("  kubectl rightsize ").unwrap()).expect_success();
        }
    }
}

#[test]
fn config_schema_is_up_to_date() {
    let (path, expected) =
        ("docs/config.schema.json", format!("{:#}\n", kubectl_rightsize::config::build_schema()));
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(
        read_to_string(path).unwrap() == expected,
        "{path} is out of date: run `UPDATE_SCHEMA=1 cargo test config_schema_is_up_to_date`"
    );
}

#[test]
fn config_schema_has_every_key_with_its_default() {
    let schema: Value = serde_json::from_str(&read_to_string("docs/config.schema.json").unwrap()).unwrap();
    let (shell, collect_keys) =
        (Shell::new(), |object: &Value| BTreeSet::from_iter(object.as_object().unwrap().keys().cloned()));
    let run_with_config = |config: Value| {
        shell.write_file("config.json", config.to_string());
        shell.run_cli("recommend --demo -o json --config config.json")
    };
    let properties = &schema["properties"];
    // The error message for an unknown key lists the valid keys.
    for (config, list_prefix, schema_keys) in [
        (json!({"unknown": 1}), "keys are ", &schema["definitions"]),
        (json!({"thresholds": {"unknown": 1}}), "one of ", &properties["thresholds"]["properties"]),
        (json!({"lint": {"unknown": 1}}), "one of ", &properties["lint"]["properties"]),
    ] {
        let stderr = run_with_config(config).stderr;
        let known_keys = stderr
            .split_once(list_prefix)
            .unwrap()
            .1
            .split(", ")
            .filter_map(|word| word.split([' ', '\n']).next());
        assert_eq!(
            BTreeSet::from_iter(
                known_keys
                    .map(|word| word.trim_matches('`').to_owned())
                    .filter(|word| !["column", "and"].contains(&word.as_str()))
            ),
            collect_keys(schema_keys)
        );
    }
    let collect_defaults = |object: &Value| -> serde_json::Map<_, _> {
        object
            .as_object()
            .unwrap()
            .iter()
            .filter_map(|(key, property)| Some((key.clone(), property.get("default")?.clone())))
            .collect()
    };
    let mut config = collect_defaults(properties);
    config.extend(collect_defaults(&schema["definitions"]));
    config.insert("thresholds".to_owned(), collect_defaults(&properties["thresholds"]["properties"]).into());
    assert_eq!(run_with_config(config.into()).parse_json(), run_with_config(json!({})).parse_json());
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn kubectl_runs_and_completes_the_plugin() {
    let binary_directory = assert_cmd::cargo::cargo_bin!("kubectl_complete-rightsize").parent().unwrap();
    let path = format!("{}:{}", binary_directory.display(), std::env::var("PATH").unwrap());
    let run_kubectl = |arguments: &str| {
        CommandResult::from_command(Command::new("kubectl").args(arguments.split(' ')).env("PATH", &path))
            .expect_success()
    };
    assert!(run_kubectl("rightsize recommend --demo").contains("shop/checkout"));
    assert_eq!(run_kubectl("__complete rightsize rec"), "recommend\n:4\n");
    assert_eq!(run_kubectl("__complete rightsize recommend -o h"), "html\n:4\n");
    assert_eq!(run_kubectl("__complete rightsize lint exam"), "examples/\n:6\n");
}
