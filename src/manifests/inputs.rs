//! Resolves the paths of a command line to entries: the files from which rendering starts.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::directory_scan::{self, CHART_FILE, is_helmfile, is_kustomization};
pub use super::directory_scan::{ScanScope, may_be_manifest};
use super::error::{ManifestError, Result};
use super::external_tool::NetworkAccess;
use super::file::{
    DecodedText, STDIN_PATH, YamlFile, build_read_error, format_path, read_text, to_canonical_path,
};
use super::object::find_objects;
use super::repository::{check_symlinks, to_absolute};
use super::steps::helmfile::list_environments;
use super::types::SkippedItem;
use crate::filesystem::atomic::{get_parent_directory, is_stream};

/// The directories of a chart in which each file has the values of one environment.
const VALUES_DIRECTORY_NAMES: [&str; 4] = ["values", "env", "envs", "environments"];

/// The input paths and the options to load them with.
#[derive(Clone, Copy)]
pub struct InputRequest<'a> {
    pub paths: &'a [PathBuf],
    pub charts: &'a [PathBuf],
    /// The Helm release name. If set, `paths` are values files.
    pub release: Option<&'a str>,
    /// The releases of the config file.
    pub configured_releases: &'a [HelmEntry],
    /// The only environment of a helmfile to read.
    pub environment: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub helm_arguments: &'a [OsString],
    pub network: NetworkAccess,
}

/// A chart with values files, as `helm upgrade` takes them.
#[derive(Clone, Debug, Default)]
pub struct HelmEntry {
    pub chart_directory: PathBuf,
    /// In ascending order of precedence.
    pub values_files: Vec<PathBuf>,
    /// If unset, the cluster's workloads of this chart supply the name and the namespace.
    pub release_name: Option<String>,
    pub namespace: Option<String>,
}

/// Determines how an entry is rendered.
#[derive(Clone)]
pub enum EntryKind {
    /// A plain manifest, with its text if it can be read only once.
    File(Option<DecodedText>),
    Overlay,
    Helm(HelmEntry),
    /// An environment of a helmfile.
    Helmfile(String),
}

/// A file from which rendering starts.
#[derive(Clone)]
pub struct Entry {
    pub kind: EntryKind,
    /// The manifest, kustomization, helmfile or last values file, or else the chart's `Chart.yaml`.
    pub path: PathBuf,
    /// True if a directory scan found the entry, which may then not be meant as one.
    pub is_discovered: bool,
    /// True if the release name was taken from the cluster.
    pub is_inferred: bool,
    /// For a discovered entry, the directory that symlinks must stay within if there is no git repository.
    default_root: Option<PathBuf>,
}

impl InputRequest<'_> {
    /// Appends what a directory scan does not enter to `skipped`.
    pub fn list_entries(&self, scan_scope: ScanScope, skipped: &mut Vec<SkippedItem>) -> Result<Vec<Entry>> {
        if let Some(release_name) = self.release {
            let ([chart_directory], [.., _]) = (self.charts, self.paths) else {
                return Err(ManifestError::IncompleteReleaseArguments);
            };
            return Ok(vec![Entry::from_helm(
                self.build_helm_entry(chart_directory, self.paths, Some(release_name)),
                false,
            )]);
        }
        let mut entries = Vec::new();
        for input_path in self.paths {
            let first_index = entries.len();
            if input_path == Path::new(STDIN_PATH) || is_stream(input_path) {
                entries.push(Entry::new(
                    EntryKind::File(Some(read_text(input_path)?)),
                    input_path.clone(),
                    false,
                ));
            } else if input_path.metadata().map_err(|error| build_read_error(input_path, error))?.is_dir() {
                entries.extend(self.scan_directory(input_path, scan_scope, skipped)?);
            } else {
                entries.extend(self.classify_file(input_path.clone(), false));
            }
            self.add_configured_releases(input_path, first_index, &mut entries);
        }
        let canonical_paths: Vec<_> = entries
            .par_iter()
            .map(|entry| (to_canonical_path(&entry.path), entry.get_variant_name().to_owned()))
            .collect();
        let (mut seen_paths, mut canonical_paths) = (HashSet::new(), canonical_paths.into_iter());
        entries.retain(|_| seen_paths.insert(canonical_paths.next()));
        Ok(entries)
    }

    fn scan_directory(
        &self,
        directory: &Path,
        scan_scope: ScanScope,
        skipped: &mut Vec<SkippedItem>,
    ) -> Result<Vec<Entry>> {
        check_symlinks(directory, None)?;
        let working_directory = to_absolute(Path::new("."));
        let is_in_working_directory =
            directory.canonicalize().is_ok_and(|target| target.starts_with(&working_directory));
        let default_root =
            Some(if is_in_working_directory { working_directory } else { directory.to_owned() });
        let files = directory_scan::find_input_files(directory, scan_scope, skipped)?.into_iter();
        // A directory that is an overlay counts as named by the user.
        let entries = files.flat_map(|file| {
            let is_named = is_kustomization(&file) && get_parent_directory(&file) == directory;
            self.classify_file(file, !is_named)
        });
        Ok(entries.map(|entry| Entry { default_root: default_root.clone(), ..entry }).collect())
    }

    fn classify_file(&self, path: PathBuf, is_discovered: bool) -> Vec<Entry> {
        if is_kustomization(&path) {
            vec![Entry::new(EntryKind::Overlay, path, is_discovered)]
        } else if is_helmfile(&path) {
            let environments = list_environments(&path)
                .into_iter()
                .filter(|name| self.environment.is_none_or(|selected| selected == name));
            environments
                .map(|name| Entry::new(EntryKind::Helmfile(name), path.clone(), is_discovered))
                .collect()
        } else if path.ends_with(CHART_FILE) {
            let directory = get_parent_directory(&path);
            let values_lists = [Vec::new()]
                .into_iter()
                .chain(list_environment_files(directory).into_iter().map(|file| vec![file]));
            values_lists
                .map(|files| Entry::from_helm(self.build_helm_entry(directory, &files, None), is_discovered))
                .collect()
        } else if let Some(chart_directory) =
            (!is_discovered).then(|| self.find_chart_of_values(&path)).flatten()
        {
            vec![Entry::from_helm(
                self.build_helm_entry(chart_directory, std::slice::from_ref(&path), None),
                false,
            )]
        } else {
            vec![Entry::new(EntryKind::File(None), path, is_discovered)]
        }
    }

    /// Returns the chart that contains `path`, or else the only one of `--chart`, unless `path` has objects.
    fn find_chart_of_values<'a>(&'a self, path: &'a Path) -> Option<&'a Path> {
        let mut directories = path
            .ancestors()
            .skip(1)
            .take(2)
            .map(|directory| if directory.as_os_str().is_empty() { Path::new(".") } else { directory });
        let sole_chart = if let [directory] = self.charts { Some(directory.as_path()) } else { None };
        let directory = directories.find(|directory| directory.join(CHART_FILE).is_file()).or(sole_chart)?;
        YamlFile::read(path)
            .ok()?
            .yaml
            .documents
            .iter()
            .all(|document| find_objects(document).is_empty())
            .then_some(directory)
    }

    fn build_helm_entry(
        &self,
        chart_directory: &Path,
        values_files: &[PathBuf],
        release_name: Option<&str>,
    ) -> HelmEntry {
        HelmEntry {
            chart_directory: chart_directory.to_owned(),
            values_files: values_files.to_vec(),
            release_name: release_name.map(str::to_owned),
            namespace: self.namespace.map(str::to_owned),
        }
    }

    /// A configured release is an entry if `input_path` contains its chart or its last values file. It
    /// replaces the entries from `first_index` on that have the same chart or one of its values files.
    fn add_configured_releases(&self, input_path: &Path, first_index: usize, entries: &mut Vec<Entry>) {
        let is_in_input = |path: &Path| to_canonical_path(path).starts_with(to_canonical_path(input_path));
        let releases: Vec<_> = (self.configured_releases.iter())
            .filter(|release| {
                is_in_input(&release.chart_directory)
                    || release.values_files.last().is_some_and(|file| is_in_input(file))
            })
            .collect();
        let release_paths =
            releases.iter().flat_map(|release| release.values_files.iter().chain([&release.chart_directory]));
        let release_paths: HashSet<_> = release_paths.map(|path| to_canonical_path(path)).collect();
        if !releases.is_empty() {
            let mut input_entries = entries.split_off(first_index);
            input_entries.retain(|entry| {
                let path =
                    if let EntryKind::Helm(helm) = &entry.kind { &helm.chart_directory } else { &entry.path };
                !release_paths.contains(&to_canonical_path(path))
            });
            entries.extend(
                input_entries
                    .into_iter()
                    .chain(releases.into_iter().map(|release| Entry::from_helm(release.clone(), true))),
            );
        }
    }

    pub fn build_no_objects_error(&self) -> ManifestError {
        ManifestError::NoObjects {
            paths: self.paths.iter().map(|path| format_path(path)).collect::<Vec<_>>().join(", "),
        }
    }
}

/// Lists the files of a chart that are named like the values of one environment, such as `values-prod.yaml`.
fn list_environment_files(chart_directory: &Path) -> Vec<PathBuf> {
    let list_yaml_files = |directory: &Path| {
        let paths = directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| {
            path.is_file()
                && path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
        })
    };
    let is_environment_file = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let words: Vec<_> = stem.split(['-', '.', '_']).collect();
        words.len() > 1
            && words.contains(&"values")
            && !words.iter().any(|word| word.starts_with("secret") || *word == "schema")
    };
    let nested_files =
        VALUES_DIRECTORY_NAMES.iter().flat_map(|name| list_yaml_files(&chart_directory.join(name)));
    let mut files: Vec<_> =
        list_yaml_files(chart_directory).filter(is_environment_file).chain(nested_files).collect();
    files.sort();
    files
}

impl Entry {
    fn new(kind: EntryKind, path: PathBuf, is_discovered: bool) -> Self {
        Self { kind, path, is_discovered, is_inferred: false, default_root: None }
    }

    /// Returns the entry that represents the `# rightsize:` comments, the first of which is at `origin`.
    pub(super) fn from_comment(origin: &str) -> Self {
        Self::new(EntryKind::File(None), origin.into(), true)
    }

    fn from_helm(helm: HelmEntry, is_discovered: bool) -> Self {
        let path = helm.values_files.last().cloned().unwrap_or_else(|| helm.chart_directory.join(CHART_FILE));
        Self::new(EntryKind::Helm(helm), path, is_discovered)
    }

    /// Returns what distinguishes the entries of one file: an environment or a release name.
    fn get_variant_name(&self) -> &str {
        match &self.kind {
            EntryKind::Helmfile(environment) => environment,
            EntryKind::Helm(helm) => helm.release_name.as_deref().unwrap_or_default(),
            EntryKind::File(_) | EntryKind::Overlay => "",
        }
    }

    /// Formats the arguments that select this entry alone.
    pub fn format_arguments(&self) -> String {
        match &self.kind {
            EntryKind::Overlay => format_path(get_parent_directory(&self.path)),
            EntryKind::Helmfile(environment) => {
                format!("{} --environment {environment}", format_path(&self.path))
            }
            EntryKind::Helm(helm) if helm.values_files.is_empty() => {
                format_path(&helm.chart_directory.join("values.yaml"))
            }
            EntryKind::File(_) | EntryKind::Helm(_) => format_path(&self.path),
        }
    }

    /// Formats a path that is distinct for each entry, and under the entry's directory.
    pub fn format_origin_path(&self) -> String {
        match self.get_variant_name() {
            "" => format_path(&self.path),
            name => format!("{} ({name})", format_path(&self.path)),
        }
    }

    pub fn read_text(&self) -> Result<DecodedText> {
        if let EntryKind::File(Some(text)) = &self.kind { Ok(text.clone()) } else { read_text(&self.path) }
    }

    /// Fails if this entry resolves through a symlink to a path outside its repository.
    pub fn check_symlinks(&self) -> Result<()> {
        match &self.kind {
            // The directory walk follows no symlink, so only the last component can be one.
            EntryKind::File(_) if self.is_discovered && !self.path.is_symlink() => Ok(()),
            EntryKind::Helm(helm) => helm
                .values_files
                .iter()
                .try_for_each(|file| check_symlinks(file, self.default_root.as_deref())),
            _ => check_symlinks(&self.path, self.default_root.as_deref()),
        }
    }
}
