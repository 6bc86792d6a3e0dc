//! Runs `helmfile build` without the hooks, `exec` calls, plugins and secret lookups of the repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, OnceLock};

use regex_lite::Regex;

use super::hooks::{disable_hooks, parse_rendered_parts};
use crate::filesystem::atomic::get_parent_directory;
use crate::manifests::directory_scan::{is_helmfile, list_entries};
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::external_tool::{NetworkAccess, run_tool, run_tool_with_log};
use crate::manifests::file::{FileChange, normalize_path, read_text, to_canonical_path};
use crate::manifests::repository::Repository;
use crate::manifests::staging_directory::{StagedEntry, StagingDirectory};
use crate::yaml::{self, Edit, YamlValue, join_path};

pub const RELEASE_GROUP: &str = "helmfile.readthedocs.io";
pub const RELEASE_KIND: &str = "Release";
/// The first version that logs every part of a helmfile, which the check for hooks depends on.
const MIN_VERSION: (u32, u32) = (1, 3);
/// A later part of a helmfile replaces the lists of the earlier parts. This one omits the nested helmfiles,
/// which are entries of their own.
const OVERRIDE_PART: &str = "\n---\nhelmfiles: [rightsize-empty.yaml]\n";
const EMPTY_CHART: &str = "rightsize-empty-chart";
/// The prefix of a reference that `vals` resolves through a secret store or a command.
const SECRET_PREFIX: &str = "ref+";
/// A flag overrides this key, so its line is replaced. Its template may need values from the deployment host.
const BINARY_KEY: &str = "helmBinary:";

/// What every helmfile of a repository needs, computed on first use.
#[derive(Default)]
pub struct SanitizedFiles {
    contents: OnceLock<RepositoryScan>,
    version: OnceLock<Option<(u32, u32)>>,
}

#[derive(Default)]
struct RepositoryScan {
    /// The files that have hooks, secret references or a `helmBinary`.
    active_files: Vec<(PathBuf, String)>,
    /// The variables of `requiredEnv` calls that are not set.
    missing_variables: BTreeSet<String>,
}

impl SanitizedFiles {
    fn get_scan(&self, repository: &Repository) -> &RepositoryScan {
        static REQUIRED_VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^\s+"(\w+)""#).expect("the pattern is valid"));
        self.contents.get_or_init(|| {
            let mut scan = RepositoryScan::default();
            for path in
                list_entries(&repository.root).unwrap_or_default().into_iter().filter(|path| path.is_file())
            {
                let Ok((text, _)) = read_text(&path) else { continue };
                let calls =
                    text.split("requiredEnv").skip(1).filter_map(|rest| REQUIRED_VARIABLE.captures(rest));
                let names = calls.map(|captures| captures[1].to_owned());
                scan.missing_variables
                    .extend(names.filter(|name| std::env::var_os(name).is_none_or(|value| value.is_empty())));
                let is_active = text.contains(SECRET_PREFIX)
                    || text.contains(BINARY_KEY)
                    || text.contains("hooks:") && text.contains("events:");
                scan.active_files.extend(is_active.then_some((path, text)));
            }
            scan
        })
    }

    fn check_version(&self) -> Result<()> {
        let version = self.version.get_or_init(|| {
            let text = run_tool(create_command().arg("--version"), &[], NetworkAccess::Denied).ok()?;
            let mut numbers =
                text.rsplit([' ', 'v']).next()?.split('.').map(|number| number.parse().unwrap_or(0));
            Some((numbers.next()?, numbers.next()?))
        });
        match version {
            Some(version) if *version >= MIN_VERSION => Ok(()),
            _ => Err(ManifestError::ToolNotInstalled {
                programs: format!("`helmfile` {}.{} or later", MIN_VERSION.0, MIN_VERSION.1),
            }),
        }
    }
}

fn create_command() -> Command {
    let mut command = Command::new("helmfile");
    for name in ["DISABLE_INSECURE_FEATURES", "DISABLE_VALS", "RENDER_YAML", "UPGRADE_NOTICE_DISABLED"] {
        command.env(format!("HELMFILE_{name}"), "true");
    }
    command
}

/// Returns the keys of `environments` in a helmfile, or in the files that it names. A helmfile is a template,
/// so this reads its lines.
pub fn list_environments(path: &Path) -> Vec<String> {
    let list_keys = |text: &str| {
        let lines = text.lines().skip_while(|line| line.trim_end() != "environments:").skip(1);
        let lines =
            lines.filter(|line| !line.trim_start().starts_with(['#', '{']) && !line.trim().is_empty());
        let lines: Vec<_> = lines.take_while(|line| line.starts_with(' ')).collect();
        let get_indent = |line: &str| line.len() - line.trim_start().len();
        let keys = lines
            .iter()
            .filter(|line| get_indent(line) == get_indent(lines[0]))
            .filter_map(|line| line.split_once(':'));
        keys.map(|(key, _)| key.trim().trim_matches(['"', '\'']).to_owned()).collect::<Vec<_>>()
    };
    let text = read_text(path).map(|(text, _)| text).unwrap_or_default();
    let base_lines = text.lines().skip_while(|line| line.trim_end() != "bases:").skip(1);
    let base_names = base_lines.map_while(|line| line.trim_start().strip_prefix("- "));
    let base_texts = base_names
        .filter_map(|name| read_text(&get_parent_directory(path).join(name.trim().trim_matches('"'))).ok());
    let names: BTreeSet<_> =
        base_texts.flat_map(|(text, _)| list_keys(&text)).chain(list_keys(&text)).collect();
    if names.is_empty() { vec!["default".to_owned()] } else { names.into_iter().collect() }
}

/// One helmfile, which can be built for any of its environments.
#[derive(Clone)]
pub struct HelmfileInvocation {
    pub path: PathBuf,
    pub repository: Repository,
    pub sanitized_files: Arc<SanitizedFiles>,
}

impl HelmfileInvocation {
    pub fn get_directory(&self) -> &Path {
        get_parent_directory(&self.path)
    }

    /// Returns the path of a file that the helmfile names, if it is in the repository.
    pub fn resolve_path(&self, name: &str) -> Option<PathBuf> {
        Some(Path::new(".").join(normalize_path(&self.get_directory().join(name))))
            .filter(|path| self.repository.contains_path(path))
    }

    fn stage_files(&self, environment: &str, changes: &[FileChange]) -> Result<StagedHelmfile> {
        self.sanitized_files.check_version()?;
        let (scan, root) =
            (self.sanitized_files.get_scan(&self.repository), to_canonical_path(&self.repository.root));
        let to_relative_path =
            |path: &Path| to_canonical_path(path).strip_prefix(&root).unwrap_or(path).to_owned();
        let own_path = to_relative_path(&self.path);
        let mut entries = vec![
            (own_path.with_file_name("rightsize-empty.yaml"), StagedEntry::File(b"releases: []\n".into())),
            (
                own_path.with_file_name(EMPTY_CHART).join("Chart.yaml"),
                StagedEntry::File(b"name: empty\nversion: 0.1.0\n".into()),
            ),
        ];
        let changed_files = changes.iter().map(|change| (change.path.clone(), change.after.clone()));
        for (path, text) in [(self.path.clone(), read_text(&self.path)?.0)]
            .into_iter()
            .chain(scan.active_files.iter().cloned())
            .chain(changed_files)
        {
            let (path, text) = (to_relative_path(&path), disable_hooks(&text.replace(SECRET_PREFIX, "ref-")));
            let text: String = text
                .split_inclusive('\n')
                .map(|line| if line.starts_with(BINARY_KEY) { "helmBinary: helm\n" } else { line })
                .collect();
            let text = if path == own_path { text + OVERRIDE_PART } else { text };
            entries.push((path, StagedEntry::File(text.into())));
        }
        let directory = StagingDirectory::new(Some(&root), &entries)?;
        let (path, variables) = (directory.path.join(&own_path), scan.missing_variables.clone());
        Ok(StagedHelmfile {
            directory,
            root,
            path,
            environment: environment.to_owned(),
            missing_variables: variables,
        })
    }

    /// Returns the state, and an object for each installed release. Its `values` lists the `path` of each
    /// file, and the `values` of each template or inline entry.
    pub fn render_releases(
        &self,
        environment: &str,
        changes: &[FileChange],
    ) -> Result<(YamlValue, Vec<YamlValue>)> {
        let staged = self.stage_files(environment, changes)?;
        let (listed_releases, parts) = staged.list_releases()?;
        let state = staged.build_state(&[])?;
        let is_enabled = |release: &&YamlValue| {
            let condition =
                release.get_text("condition").map(|keys| state.get_text(&format!("renderedvalues.{keys}")));
            release.get_text("installed") != Some("false")
                && condition.is_none_or(|value| value == Some("true"))
        };
        let releases: Vec<_> = state.get_items("releases").iter().filter(is_enabled).collect();
        let has_template = |release: &YamlValue| {
            release.get_items("values").iter().any(|entry| entry.as_text().is_some_and(is_template))
        };
        let embedded_state = (releases.iter().any(|release| has_template(release)))
            .then(|| staged.build_state(&["--embed-values"]).ok())
            .flatten();
        let build_object = |release: &&YamlValue| {
            let is_same = |other: &&YamlValue| {
                ["name", "namespace"].iter().all(|key| {
                    other.get_text(key).unwrap_or_default() == release.get_text(key).unwrap_or_default()
                })
            };
            let chart = listed_releases
                .iter()
                .find(is_same)
                .and_then(|listed| listed.get_text("chart"))
                .unwrap_or_default();
            let find_values = |state: &YamlValue| {
                state
                    .get_items("releases")
                    .iter()
                    .find(is_same)
                    .map(|release| release.get_items("values").to_vec())
                    .unwrap_or_default()
            };
            // One broken template fails the whole state, so each release is then rendered alone.
            let selector = format!("--selector=name={}", release.get_text("name").unwrap_or_default());
            let embedded_values = match &embedded_state {
                Some(state) => Ok(find_values(state)),
                None if has_template(release) => {
                    staged.build_state(&["--embed-values", &selector]).map(|state| find_values(&state))
                }
                None => Ok(Vec::new()),
            };
            self.build_release_object(&state, release, chart, embedded_values)
        };
        let mut objects: Vec<_> = releases.iter().map(build_object).collect();
        let nested_entries = parts.iter().flat_map(|part| part.get_items("helmfiles"));
        let nested_names = nested_entries.filter_map(|entry| entry.as_text().or(entry.get_text("path")));
        let is_entry = |name: &str| {
            is_helmfile(Path::new(name)) && !name.contains("::") || name == "rightsize-empty.yaml"
        };
        objects.extend(nested_names.filter(|name| !is_entry(name)).map(|name| {
            YamlValue::from(&serde_json::json!({
                "apiVersion": format!("{RELEASE_GROUP}/v1"),
                "kind": RELEASE_KIND,
                "metadata": {"name": name},
                "spec": {"chart": name, "isNestedHelmfile": true},
            }))
        }));
        Ok((state, objects))
    }

    fn build_release_object(
        &self,
        state: &YamlValue,
        release: &YamlValue,
        chart: &str,
        embedded_values: Result<Vec<YamlValue>>,
    ) -> YamlValue {
        let to_root_relative_text = |path: &Path| {
            let (path, root) = (to_canonical_path(path), to_canonical_path(&self.repository.root));
            YamlValue::from_string(path.strip_prefix(root).unwrap_or(&path).to_string_lossy())
        };
        let error = embedded_values.as_ref().err().map(|error| YamlValue::from_string(error.to_string()));
        let mut embedded_values = embedded_values.unwrap_or_default().into_iter();
        let mut is_external = ["secrets", "strategicMergePatches", "jsonPatches", "transformers"]
            .iter()
            .any(|key| !release.get_items(key).is_empty());
        let mut layers = Vec::new();
        for entry in release.get_items("values") {
            // Helmfile embeds nothing for a missing file.
            let is_embedded = entry.as_text().is_none_or(|name| self.get_directory().join(name).exists());
            let values = if is_embedded { embedded_values.next() } else { None };
            match entry.as_text().map(|name| (name, self.resolve_path(name))) {
                None => layers.push(YamlValue::from_entries([("values", entry.clone())])),
                Some((_, None)) => is_external = true,
                Some((name, Some(path))) => {
                    let values =
                        is_template(name).then(|| ("values", values.unwrap_or_else(YamlValue::null)));
                    layers.push(YamlValue::from_entries(
                        [("path", to_root_relative_text(&path))].into_iter().chain(values),
                    ));
                }
            }
        }
        let repository = state.get_items("repositories").iter().find(|repository| {
            repository
                .get_text("name")
                .is_some_and(|name| chart.strip_prefix(name).is_some_and(|rest| rest.starts_with('/')))
        });
        let directory =
            self.resolve_path(chart).filter(|path| path.is_dir()).map(|path| to_root_relative_text(&path));
        let mut object = YamlValue::from(
            &serde_json::json!({"apiVersion": format!("{RELEASE_GROUP}/v1"), "kind": RELEASE_KIND}),
        );
        for (keys, value) in [
            (["metadata", "name"], release.get("name").cloned()),
            (["metadata", "namespace"], release.get("namespace").cloned()),
            (["spec", "chart"], Some(YamlValue::from_string(chart))),
            (["spec", "version"], release.get("version").cloned()),
            (
                ["spec", "repository"],
                repository.map(|repository| {
                    YamlValue::from_entries(
                        ["url", "oci"]
                            .into_iter()
                            .filter_map(|key| Some((key, repository.get(key)?.clone()))),
                    )
                }),
            ),
            (["spec", "directory"], directory),
            (["spec", "values"], Some(YamlValue::List(layers))),
            (["spec", "set"], release.get("set").cloned()),
            (["spec", "hasExternalValues"], Some(YamlValue::from_plain(is_external))),
            (["spec", "error"], error),
        ] {
            object.apply_edit(&Edit { path: join_path(&[], &keys), value });
        }
        object
    }
}

/// A view of the repository in which one helmfile can run safely.
struct StagedHelmfile {
    directory: StagingDirectory,
    /// The repository's root.
    root: PathBuf,
    /// The helmfile, in `directory`.
    path: PathBuf,
    environment: String,
    missing_variables: BTreeSet<String>,
}

impl StagedHelmfile {
    /// Returns the standard output and the log.
    fn run_helmfile(&self, arguments: &[&str]) -> Result<(String, String)> {
        let mut command = create_command();
        command
            .args(arguments)
            .arg("--file")
            .arg(&self.path)
            .arg(format!("--environment={}", self.environment));
        // Explicit paths override `helmBinary` and `kustomizeBinary`, through which a helmfile could run any
        // program.
        command
            .arg("--helm-binary")
            .arg(find_helm_path()?)
            .arg("--kustomize-binary")
            .arg(self.path.with_file_name("rightsize-missing"));
        command
            .arg("--allow-no-matching-release")
            .env("HELM_PLUGINS", self.path.with_file_name("rightsize-missing"));
        command.envs(self.missing_variables.iter().map(|name| (name, format!("${{{name}}}"))));
        run_tool_with_log(&mut command, &[], NetworkAccess::Denied).map_err(|error| match error {
            ManifestError::ToolFailed { cause, .. }
                if ["HELMFILE_DISABLE", "\"secrets\"", "rightsize-missing"]
                    .iter()
                    .any(|word| cause.contains(word)) =>
            {
                ManifestError::UnsupportedFeature {
                    feature: "a helmfile that needs `exec`, `readFile`, a plugin, Kustomize or a remote file"
                        .to_owned(),
                }
            }
            error => error
                .replace_in_tool_output(&self.directory.path.to_string_lossy(), &self.root.to_string_lossy()),
        })
    }

    /// Returns the releases with their charts, and the rendered parts. This is the one command that runs no
    /// hook.
    fn list_releases(&self) -> Result<(Vec<YamlValue>, Vec<YamlValue>)> {
        let arguments = ["list", "--skip-charts", "--output=json", "--log-level=debug"];
        // The debug log has the environment's values, so an error is taken from a run without it.
        let (text, log) = self.run_helmfile(&arguments).or_else(|_| self.run_helmfile(&arguments[..3]))?;
        let releases = yaml::parse_tool_output(&text)
            .unwrap_or_default()
            .iter()
            .flat_map(YamlValue::as_items)
            .cloned()
            .collect();
        Ok((releases, parse_rendered_parts(&log)?))
    }

    /// Every release gets an empty chart, since Helmfile would download the real one.
    fn build_state(&self, arguments: &[&str]) -> Result<YamlValue> {
        let (text, _) =
            self.run_helmfile(&[&["build", &format!("--chart=./{EMPTY_CHART}")], arguments].concat())?;
        let mut states = yaml::parse_tool_output(&text).unwrap_or_default().into_iter();
        Ok(states.rfind(|state| !state.get_items("releases").is_empty()).unwrap_or_else(YamlValue::null))
    }
}

fn is_template(name: &str) -> bool {
    name.ends_with(".gotmpl")
}

fn find_helm_path() -> Result<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut paths = std::env::split_paths(&search_path)
        .map(|directory| directory.join(format!("helm{}", std::env::consts::EXE_SUFFIX)));
    let path = paths.find(|path| path.is_file()).and_then(|path| std::path::absolute(path).ok());
    path.ok_or_else(|| ManifestError::ToolNotInstalled { programs: "`helm`".to_owned() })
}
