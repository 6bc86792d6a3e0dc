//! Finds the directory of a Helm chart: from `--chart`, in the repository, or in the cache that `--pull`
//! fills.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use regex_lite::Regex;

use super::directory_scan::{CHART_FILE, list_entries};
use super::error::{ManifestError, Result};
use super::external_tool::{NetworkAccess, run_tool};
use super::file::{YamlFile, build_read_error, read_text, to_canonical_path};
use super::repository::{Repository, check_symlinks};
use super::staging_directory::StagedEntry;
use crate::k8s::deployer::compute_digest;
use crate::yaml;

/// Maximum number of decompressed bytes scanned in a chart archive.
const MAX_ARCHIVE_BYTES: u64 = 128 << 20;
/// Bounds the recursion if charts depend on each other.
const MAX_DEPENDENCY_DEPTH: usize = 8;

/// A chart as a release or another chart refers to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ChartReference {
    pub name: String,
    /// An HTTP repository, or the `oci://` prefix of the chart's name.
    pub repository_url: Option<String>,
    /// A version or a range of versions.
    pub version: Option<String>,
    /// The chart's directory, if the reference is a path in the repository.
    pub directory: Option<PathBuf>,
}

impl ChartReference {
    /// Takes the name from the last segment of `location`, which is a path or an `oci://` URL.
    pub fn from_location(location: &str) -> Self {
        let location = location.trim_end_matches('/');
        let (prefix, name) = location.rsplit_once('/').unwrap_or(("", location));
        let repository_url = prefix.starts_with("oci://").then(|| prefix.to_owned());
        Self { name: name.to_owned(), repository_url, ..Self::default() }
    }
}

/// A chart directory that has been checked for symlinks.
pub struct Chart {
    pub directory: PathBuf,
    /// True if a values schema has a `$ref` to another document.
    pub has_remote_schema: bool,
    /// The files that can produce objects.
    pub template_paths: Vec<PathBuf>,
    resources_keys: OnceLock<Vec<yaml::Path>>,
    /// The declared dependencies that are missing from `charts/`.
    dependencies: Vec<(String, Arc<Chart>)>,
}

impl Chart {
    /// Returns the values keys that end in `resources` and that the chart's own templates read. `values.yaml`
    /// often omits such a key when the template has a fallback.
    pub fn list_referenced_resources_keys(&self) -> &[yaml::Path] {
        static REFERENCE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(?:\w+\.)*\w*[rR]esources\b").expect("the pattern is valid"));
        self.resources_keys.get_or_init(|| {
            let templates_directory = self.directory.join("templates");
            let paths = self.template_paths.iter().filter(|path| path.starts_with(&templates_directory));
            let mut names = BTreeSet::new();
            for (text, _) in paths.filter_map(|path| read_text(path).ok()) {
                let references = text.split(".Values.").skip(1).filter_map(|rest| REFERENCE.find(rest));
                names.extend(references.map(|reference| reference.as_str().to_owned()));
            }
            names.iter().map(|name| name.split('.').map(Into::into).collect()).collect()
        })
    }

    /// Returns the entries that complete the chart's `charts/` directory, under `prefix`.
    pub fn list_dependency_entries(&self, prefix: &Path) -> Vec<(PathBuf, StagedEntry)> {
        let mut entries = Vec::new();
        for (name, dependency) in &self.dependencies {
            let path = prefix.join("charts").join(name);
            let link_children = |directory: &Path, path: &Path| {
                let children = directory.read_dir().into_iter().flatten().flatten();
                let children = children.filter(|child| child.file_name() != "charts");
                children
                    .map(|child| (path.join(child.file_name()), StagedEntry::Link(child.path())))
                    .collect::<Vec<_>>()
            };
            entries.extend(link_children(&dependency.directory, &path));
            entries.extend(link_children(&dependency.directory.join("charts"), &path.join("charts")));
            entries.extend(dependency.list_dependency_entries(&path));
        }
        entries
    }
}

/// The name, version and dependencies in a `Chart.yaml`.
pub struct ChartMetadata {
    pub directory: PathBuf,
    pub name: String,
    version: String,
    dependencies: Vec<ChartReference>,
}

impl ChartMetadata {
    pub fn read(directory: &Path) -> Result<Self> {
        let file = YamlFile::read(&directory.join(CHART_FILE))?;
        let document = &file.yaml.documents[0];
        let dependencies = document.get_items("dependencies").iter().map(|dependency| {
            let url = dependency.get_text("repository").filter(|url| !url.is_empty());
            ChartReference {
                name: dependency.get_text("name").unwrap_or_default().to_owned(),
                repository_url: url.map(str::to_owned),
                version: dependency.get_text("version").map(str::to_owned),
                directory: url.and_then(|url| url.strip_prefix("file://")).map(|path| directory.join(path)),
            }
        });
        Ok(Self {
            directory: directory.to_owned(),
            name: document.get_text("name").unwrap_or_default().to_owned(),
            version: document.get_text("version").unwrap_or_default().to_owned(),
            dependencies: dependencies.collect(),
        })
    }

    /// A range of versions matches any version.
    fn matches_reference(&self, reference: &ChartReference) -> bool {
        let is_exact = |version: &&str| !version.contains(['x', '*', '^', '~', '<', '>', ' ']);
        let version = reference.version.as_deref().filter(is_exact);
        self.name == reference.name
            && version
                .is_none_or(|version| version.trim_start_matches('v') == self.version.trim_start_matches('v'))
    }
}

/// Resolves chart references, and inspects each chart once.
pub struct ChartStore {
    /// The charts of `--chart`.
    pub explicit_charts: Vec<ChartMetadata>,
    network: NetworkAccess,
    repository: Repository,
    repository_charts: OnceLock<Vec<ChartMetadata>>,
    opened_charts: Mutex<HashMap<PathBuf, Arc<Chart>>>,
    /// The references that this run has pulled. The lock also keeps two pulls out of one directory.
    pulled_references: Mutex<Vec<ChartReference>>,
}

impl ChartStore {
    pub fn new(directories: &[PathBuf], repository: Repository, network: NetworkAccess) -> Result<Self> {
        Ok(Self {
            explicit_charts: directories
                .iter()
                .map(|directory| ChartMetadata::read(directory))
                .collect::<Result<_>>()?,
            network,
            repository,
            repository_charts: OnceLock::new(),
            opened_charts: Mutex::default(),
            pulled_references: Mutex::default(),
        })
    }

    pub fn find_directory(&self, reference: &ChartReference) -> Result<PathBuf> {
        if let Some(directory) =
            reference.directory.as_ref().filter(|directory| directory.join(CHART_FILE).is_file())
        {
            return Ok(directory.clone());
        }
        let is_named = |chart: &&ChartMetadata| {
            chart.name == reference.name || chart.directory.ends_with(&reference.name)
        };
        let named_charts = || self.explicit_charts.iter().filter(is_named);
        let repository_charts = || self.repository_charts.get_or_init(|| list_charts(&self.repository.root));
        let chart = named_charts()
            .find(|chart| chart.matches_reference(reference))
            .or_else(|| named_charts().next())
            .or_else(|| repository_charts().iter().find(|chart| chart.matches_reference(reference)));
        chart.map_or_else(|| self.find_cached_directory(reference), |chart| Ok(chart.directory.clone()))
    }

    fn find_cached_directory(&self, reference: &ChartReference) -> Result<PathBuf> {
        let build_unavailable_error = || ManifestError::ChartUnavailable { name: reference.name.clone() };
        let is_remote =
            |url: &&String| ["oci://", "https://", "http://"].iter().any(|scheme| url.starts_with(scheme));
        let (url, cache_root) = reference
            .repository_url
            .as_ref()
            .filter(is_remote)
            .zip(get_cache_root())
            .ok_or_else(build_unavailable_error)?;
        let version = reference.version.as_deref().unwrap_or("*");
        let directory = cache_root.join(compute_digest(&format!(
            "{}\n{}\n{version}",
            url.trim_end_matches('/'),
            reference.name
        )));
        let mut pulled_references = self.pulled_references.lock().unwrap_or_else(PoisonError::into_inner);
        // A range may have a newer version than the cached one.
        let is_current = pulled_references.contains(reference)
            || ChartMetadata::read(&directory).is_ok_and(|chart| chart.version == version);
        if self.network == NetworkAccess::Allowed && !is_current {
            pull_chart(url, &reference.name, version, &directory)?;
            pulled_references.push(reference.clone());
        }
        directory.is_dir().then_some(directory).ok_or_else(build_unavailable_error)
    }

    pub fn open_chart(&self, directory: &Path) -> Result<Arc<Chart>> {
        self.open_chart_at_depth(directory, 0)
    }

    fn open_chart_at_depth(&self, directory: &Path, depth: usize) -> Result<Arc<Chart>> {
        let lock_charts = || self.opened_charts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(chart) = lock_charts().get(&to_canonical_path(directory)) {
            return Ok(chart.clone());
        }
        let mut chart = inspect_chart(directory)?;
        for reference in ChartMetadata::read(directory)?.dependencies {
            if depth < MAX_DEPENDENCY_DEPTH && !has_subchart(directory, &reference.name) {
                if let Some(path) = reference.directory.as_deref()
                    && self.repository.contains_path(directory)
                {
                    self.check_dependency_path(path)?;
                }
                let dependency = self.open_chart_at_depth(&self.find_directory(&reference)?, depth + 1)?;
                chart.has_remote_schema |= dependency.has_remote_schema;
                chart.template_paths.extend(dependency.template_paths.iter().cloned());
                if chart.dependencies.iter().all(|(name, _)| *name != reference.name) {
                    chart.dependencies.push((reference.name, dependency));
                }
            }
        }
        Ok(lock_charts().entry(to_canonical_path(directory)).or_insert(Arc::new(chart)).clone())
    }

    fn check_dependency_path(&self, path: &Path) -> Result<()> {
        if self.repository.is_git { self.repository.check_path(path) } else { Ok(()) }
    }
}

fn has_subchart(directory: &Path, name: &str) -> bool {
    directory.join("charts").read_dir().into_iter().flatten().flatten().any(|entry| {
        let file_name = entry.file_name().to_string_lossy().into_owned();
        file_name.ends_with(".tgz") && file_name.starts_with(&format!("{name}-"))
            || ChartMetadata::read(&entry.path()).is_ok_and(|chart| chart.name == name)
    })
}

fn list_charts(root: &Path) -> Vec<ChartMetadata> {
    let mut chart_files: Vec<_> = list_entries(root)
        .unwrap_or_default()
        .into_iter()
        .filter(|path| path.ends_with(CHART_FILE))
        .collect();
    // A subchart is a vendored copy, so the least nested chart of a name comes first.
    chart_files.sort_by_key(|path| path.components().count());
    chart_files.iter().filter_map(|path| ChartMetadata::read(path.parent()?).ok()).collect()
}

fn get_cache_root() -> Option<PathBuf> {
    let get_directory = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache_home =
        get_directory("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    Some(cache_home.join("kubectl-rightsize/charts"))
}

/// Unpacks the chart next to `directory` and renames it, so that the cache never has a partial chart.
fn pull_chart(repository_url: &str, name: &str, version: &str, directory: &Path) -> Result<()> {
    let build_error = |error| build_read_error(directory, error);
    let cache_root = directory.parent().unwrap_or(directory);
    std::fs::create_dir_all(cache_root).map_err(build_error)?;
    let download_directory = tempfile::tempdir_in(cache_root).map_err(build_error)?;
    let mut command = Command::new("helm");
    command
        .args(["pull", "--untar", "--untardir"])
        .arg(download_directory.path())
        .arg(format!("--version={version}"));
    if repository_url.starts_with("oci://") {
        command.arg("--").arg(format!("{}/{name}", repository_url.trim_end_matches('/')));
    } else {
        command.arg(format!("--repo={repository_url}")).arg("--").arg(name);
    }
    run_tool(&mut command, &[], NetworkAccess::Allowed)?;
    let entries =
        download_directory.path().read_dir().map_err(build_error)?.flatten().map(|entry| entry.path());
    for unpacked_directory in entries.filter(|path| path.join(CHART_FILE).is_file()).collect::<Vec<_>>() {
        if directory.exists() {
            std::fs::rename(directory, download_directory.path().join(".previous")).map_err(build_error)?;
        }
        std::fs::rename(unpacked_directory, directory).map_err(build_error)?;
    }
    Ok(())
}

/// Fails on a symlink that resolves outside the chart's repository.
fn inspect_chart(directory: &Path) -> Result<Chart> {
    let (mut has_remote_schema, mut template_paths) = (false, Vec::new());
    for entry in
        ignore::WalkBuilder::new(directory).standard_filters(false).follow_links(true).build().flatten()
    {
        if entry.path_is_symlink() || entry.depth() == 0 {
            check_symlinks(entry.path(), None)?;
        }
        let path = entry.into_path();
        has_remote_schema |=
            read_schema_bytes(&path).is_some_and(|bytes| has_external_schema_reference(&bytes));
        if path.strip_prefix(directory).is_ok_and(|path| path.iter().any(|name| name == "templates")) {
            template_paths.push(path);
        }
    }
    Ok(Chart {
        directory: directory.to_owned(),
        has_remote_schema,
        template_paths,
        resources_keys: OnceLock::new(),
        dependencies: Vec::new(),
    })
}

/// Reads a values schema, or decompresses a subchart archive. Tar stores each file contiguously, so the
/// archive can be searched without extraction.
fn read_schema_bytes(path: &Path) -> Option<Vec<u8>> {
    if path.ends_with("values.schema.json") {
        return std::fs::read(path).ok();
    }
    let mut bytes = Vec::new();
    path.extension().filter(|extension| *extension == "tgz")?;
    flate2::read::GzDecoder::new(std::fs::File::open(path).ok()?)
        .take(MAX_ARCHIVE_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(bytes)
}

fn has_external_schema_reference(bytes: &[u8]) -> bool {
    static KEYWORD_VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(ref|dynamicRef|schema)"\s*:\s*"([^"]*)"#).expect("the pattern is valid")
    });
    String::from_utf8_lossy(bytes).split("\"$").filter_map(|text| KEYWORD_VALUE.captures(text)).any(
        |captures| {
            // The validator has the standard metaschemas built in.
            if &captures[1] == "schema" {
                !captures[2].contains("//json-schema.org/")
            } else {
                !captures[2].starts_with('#')
            }
        },
    )
}
