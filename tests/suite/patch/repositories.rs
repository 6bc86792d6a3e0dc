//! Runs `patch --write` in the git repository that each file of `tests/data/repositories/` describes.
//!
//! A description has settings, and then files, each under a line `--- PATH`. In a file, a line that starts with `<`
//! exists only before the run, and one that starts with `>` only after it. The settings are:
//!
//! - `arguments`: the paths and flags, by default `. -n shop`
//! - `exit` and `check-exit`: the expected exit codes of `--write` and of a later `--check`, by default 0
//! - `stderr`: a phrase of standard error
//! - `chart`: a directory in which to create a chart with one Deployment
//! - `label`, as `KEY=VALUE`, and `workload`, as `KIND/NAME/CONTAINER`: changes to the measured `catalog`

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use kubectl_rightsize::sources::snapshot::file::{read_snapshot, write_snapshot};
use rayon::prelude::*;

use super::{CATALOG_RECOMMENDED, CATALOG_RESOURCES, create_deployment_manifest};
use crate::command::Shell;

/// The text of each file, by path.
type Files = BTreeMap<String, String>;

/// A parsed file of `tests/data/repositories/`.
struct RepositoryCase {
    settings: Vec<(String, String)>,
    initial_files: Files,
    expected_files: Files,
}

impl RepositoryCase {
    fn parse(text: &str) -> Self {
        let text = text.replace("$ORIGINAL", CATALOG_RESOURCES).replace("$RECOMMENDED", CATALOG_RECOMMENDED);
        let mut sections = text.split("\n--- ");
        let setting_lines = sections.next().unwrap().lines().filter(|line| !line.starts_with('#'));
        let settings = setting_lines.map(|line| line.split_once(": ").unwrap());
        let mut case = Self {
            settings: settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            initial_files: Files::new(),
            expected_files: Files::new(),
        };
        for (path, body) in sections.map(|section| section.split_once('\n').unwrap()) {
            for (files, included_prefix, excluded_prefix) in
                [(&mut case.initial_files, '<', '>'), (&mut case.expected_files, '>', '<')]
            {
                for line in body.lines().filter(|line| !line.starts_with(excluded_prefix)) {
                    let line = line.strip_prefix(included_prefix).unwrap_or(line);
                    files.entry(path.to_owned()).or_default().extend([line, "\n"]);
                }
            }
        }
        let chart_files: Vec<_> = case.iter_settings("chart").flat_map(create_chart_files).collect();
        case.initial_files.extend(chart_files.clone());
        case.expected_files.extend(chart_files);
        case
    }

    fn iter_settings(&self, key: &str) -> impl Iterator<Item = &str> {
        self.settings.iter().filter(move |setting| setting.0 == key).map(|setting| setting.1.as_str())
    }

    /// Writes the snapshot at `demo_path` to `path`, with the changes of the `label` and `workload` settings.
    fn write_usage_snapshot(&self, demo_path: &Path, path: &Path) {
        let mut snapshot = read_snapshot(demo_path).unwrap();
        let history =
            snapshot.workloads.iter_mut().find(|history| history.workload.id.name == "catalog").unwrap();
        for (key, value) in self.iter_settings("label").map(|label| label.split_once('=').unwrap()) {
            history.workload.labels.insert(key.to_owned(), value.to_owned());
        }
        for setting in self.iter_settings("workload") {
            let [kind, name, container_name] = setting.split('/').collect::<Vec<_>>().try_into().unwrap();
            (history.workload.id.kind, history.workload.id.name) = (kind.into(), name.to_owned());
            history.workload.template.containers[0].name = container_name.to_owned();
            for container_history in
                history.container_histories.iter_mut().filter(|history| history.container == "api")
            {
                container_history.container = container_name.into();
            }
        }
        write_snapshot(snapshot, path).unwrap();
    }

    /// Returns a description of each difference from the expected result.
    fn find_differences(&self, demo_path: &Path) -> Vec<String> {
        let (shell, usage_directory) = (Shell::with_tools(), tempfile::tempdir().unwrap());
        let snapshot_path = usage_directory.path().join("usage.snapshot");
        self.write_usage_snapshot(demo_path, &snapshot_path);
        self.initial_files.iter().for_each(|(path, text)| shell.write_file(path, text));
        assert!(
            Command::new("git")
                .args(["init", "--quiet"])
                .arg(shell.resolve_path(""))
                .status()
                .unwrap()
                .success()
        );

        let arguments = self.iter_settings("arguments").next().unwrap_or(". -n shop");
        let run_patch =
            |mode| shell.run_cli(&format!("patch {arguments} --from {} {mode}", snapshot_path.display()));

        let (write_result, check_result) = (run_patch("--write"), run_patch("--check"));

        let mut differences = Vec::new();
        for (key, result) in [("exit", &write_result), ("check-exit", &check_result)] {
            if result.exit_code != self.iter_settings(key).next().map_or(0, |code| code.parse().unwrap()) {
                differences.push(format!("{key}: {}", result.exit_code));
            }
        }
        let missing_phrases =
            self.iter_settings("stderr").filter(|phrase| !write_result.stderr.contains(phrase));
        differences.extend(missing_phrases.map(|phrase| format!("no `{phrase}` in stderr")));
        let files = read_files(&shell.resolve_path(""));
        let changed_files = files.iter().filter(|(path, text)| self.expected_files.get(*path) != Some(text));
        differences.extend(changed_files.map(|(path, text)| format!("{path} is:\n{text}")));
        let missing_paths = self.expected_files.keys().filter(|path| !files.contains_key(*path));
        differences.extend(missing_paths.map(|path| format!("{path} is missing")));
        if !differences.is_empty() {
            differences.push(format!("stderr:\n{}", write_result.stderr));
        }
        differences
    }
}

fn create_chart_files(directory: &str) -> [(String, String); 3] {
    let template = create_deployment_manifest("{{ .Release.Name }}", "api", "{{ toJson .Values.resources }}");
    [
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}\n".to_owned()),
        ("values.yaml", "tag: 1\nresources: null\n".to_owned()),
        ("templates/deployment.yaml", template.replace("api:1", "api:{{ .Values.tag }}")),
    ]
    .map(|(name, text)| (format!("{directory}/{name}"), text))
}

fn read_files(root_directory: &Path) -> Files {
    let mut builder = ignore::WalkBuilder::new(root_directory);
    builder
        .hidden(false)
        .filter_entry(|entry| !matches!(entry.file_name().to_str(), Some(".git" | "no-home")));
    let paths = builder.build().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let read_file = |path: &Path| {
        (
            path.strip_prefix(root_directory).unwrap().display().to_string(),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    paths.map(|path| read_file(&path)).collect()
}

#[test]
#[ignore = "needs Helm, Helmfile and Kustomize: run scripts/test-all"]
fn patch_edits_expected_lines_in_each_repository_layout() {
    let demo_shell = Shell::new();
    demo_shell.run_cli("snapshot demo.snapshot --demo -n shop").expect_success();
    let paths: Vec<_> =
        std::fs::read_dir("tests/data/repositories").unwrap().map(|entry| entry.unwrap().path()).collect();
    let check_case = |path: &std::path::PathBuf| {
        let case = RepositoryCase::parse(&std::fs::read_to_string(path).unwrap());
        let differences = case.find_differences(&demo_shell.resolve_path("demo.snapshot"));
        (!differences.is_empty()).then(|| format!("=== {}\n{}", path.display(), differences.join("\n")))
    };
    let failures: Vec<_> = paths.par_iter().filter_map(check_case).collect();
    assert!(!paths.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
