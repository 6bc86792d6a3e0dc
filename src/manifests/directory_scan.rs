//! Scans a directory for input files.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::error::Result;
use super::file::{YamlFile, build_read_error, format_path, read_text};
use super::repository::list_tracked_ignored_files;
use super::types::SkippedItem;
use crate::filesystem::atomic::get_parent_directory;
use crate::yaml::YamlValue;

pub const KUSTOMIZATION_FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub const CHART_FILE: &str = "Chart.yaml";

/// Which files are inputs in a directory that has a kustomization.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScanScope {
    /// Only the kustomization, so that edits apply to what is deployed.
    OverlaysOnly,
    /// Also the manifests that no kustomization references, so that every file is checked.
    AllManifests,
}

pub fn may_be_manifest(file: &Path) -> bool {
    let extension = file.extension().map(|extension| extension.to_string_lossy().to_lowercase());
    is_kustomization(file) || matches!(extension.as_deref(), Some("yaml" | "yml" | "json"))
}

pub fn is_kustomization(file: &Path) -> bool {
    KUSTOMIZATION_FILE_NAMES.iter().any(|name| file.ends_with(name))
}

pub fn find_kustomization(directory: &Path) -> Option<PathBuf> {
    KUSTOMIZATION_FILE_NAMES.iter().map(|name| directory.join(name)).find(|file| file.is_file())
}

pub fn is_helmfile(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(".gotmpl").strip_suffix(".yaml");
    stem.is_some_and(|stem| stem == "helmfile" || get_parent_directory(file).ends_with("helmfile.d"))
}

/// Lists the paths under `directory` that are not hidden or ignored. `.gitignore` does not apply to tracked
/// files.
pub fn list_entries(directory: &Path) -> Result<BTreeSet<PathBuf>> {
    let collect_paths = |builder: &mut ignore::WalkBuilder| -> Result<BTreeSet<_>> {
        let paths = builder.require_git(false).build().map(|entry| entry.map(ignore::DirEntry::into_path));
        paths
            .collect::<std::result::Result<_, _>>()
            .map_err(|error| build_read_error(directory, std::io::Error::other(error)))
    };
    let mut without_git_rules = ignore::WalkBuilder::new(directory);
    without_git_rules.git_ignore(false).git_exclude(false).git_global(false);
    // If git cannot list the tracked files, treat every file as tracked.
    let Some(tracked) = list_tracked_ignored_files(directory) else {
        return collect_paths(&mut without_git_rules);
    };
    let mut paths = collect_paths(&mut ignore::WalkBuilder::new(directory))?;
    if !tracked.is_empty() {
        let included: HashSet<_> =
            tracked.iter().flat_map(|file| file.ancestors()).map(Path::to_owned).collect();
        paths.append(&mut collect_paths(
            without_git_rules.filter_entry(move |entry| included.contains(entry.path())),
        )?);
    }
    Ok(paths)
}

/// Finds the manifests, overlays and charts in `directory`, excluding bases, components and subcharts.
pub fn find_input_files(
    directory: &Path,
    scan_scope: ScanScope,
    skipped: &mut Vec<SkippedItem>,
) -> Result<Vec<PathBuf>> {
    let root_kustomization = find_kustomization(directory);
    if root_kustomization.is_some() && scan_scope == ScanScope::OverlaysOnly {
        return Ok(Vec::from_iter(root_kustomization));
    }
    let mut files = Vec::new();
    for path in list_entries(directory)? {
        if path.is_dir() && path.is_symlink() {
            let is_target_scanned = path
                .canonicalize()
                .is_ok_and(|target| directory.canonicalize().is_ok_and(|root| target.starts_with(root)));
            let reason = "a symlink to a directory is not entered; pass its target as an input".to_owned();
            skipped.extend((!is_target_scanned).then(|| SkippedItem {
                origin: format_path(&path),
                subject: "the directory".to_owned(),
                reason,
            }));
        } else if (may_be_manifest(&path) || is_helmfile(&path)) && (path.is_file() || !path.exists()) {
            // A dangling symlink is reported when it is opened.
            files.push(path);
        }
    }
    let collect_parent_directories = |predicate: fn(&Path) -> bool| {
        files
            .iter()
            .filter(|file| predicate(file))
            .map(|file| get_parent_directory(file).to_owned())
            .collect::<BTreeSet<_>>()
    };
    let (chart_directories, kustomize_directories, helmfile_directories) = (
        collect_parent_directories(|file| file.ends_with(CHART_FILE)),
        collect_parent_directories(is_kustomization),
        collect_parent_directories(is_helmfile),
    );
    let is_under = |directories: &BTreeSet<PathBuf>, file: &Path| {
        file.ancestors().skip(1).any(|ancestor| directories.contains(ancestor))
    };
    let is_chart =
        |file: &Path| file.ends_with(CHART_FILE) && !is_under(&chart_directories, get_parent_directory(file));
    let is_library = |file: &Path| {
        YamlFile::read(file).is_ok_and(|file| file.yaml.documents[0].get_text("type") == Some("library"))
    };
    files.retain(|file| !is_under(&chart_directories, file) || is_chart(file) && !is_library(file));

    let mut referenced_paths = HashSet::new();
    for file in files.iter().filter(|file| is_kustomization(file)) {
        // An unreadable kustomization is reported when it is opened.
        let Ok(kustomization) = YamlFile::read(file).map(|mut file| file.yaml.documents.swap_remove(0))
        else {
            continue;
        };
        kustomization.walk_tree(&mut Vec::new(), &mut |_, value| {
            // A generator's file may be written as `key=file`.
            let name = value
                .as_text()
                .and_then(|text| text.rsplit('=').next())
                .filter(|name| may_be_manifest(Path::new(name)));
            referenced_paths
                .extend(name.and_then(|name| get_parent_directory(file).join(name).canonicalize().ok()));
            true
        });
        let component_path = (kustomization.get_text("kind") == Some("Component")).then_some(".");
        referenced_paths.extend(
            ["resources", "bases", "components"]
                .into_iter()
                .flat_map(|key| kustomization.get_items(key))
                .filter_map(YamlValue::as_text)
                .chain(component_path)
                .filter_map(|name| get_parent_directory(file).join(name).canonicalize().ok()),
        );
    }
    let is_referenced = |path: &Path| {
        !referenced_paths.is_empty() && path.canonicalize().is_ok_and(|path| referenced_paths.contains(&path))
    };
    // Most JSON files in a repository are not manifests, and some are not strict JSON.
    let is_non_manifest_json = |file: &Path| {
        file.extension().is_some_and(|extension| extension == "json")
            && !file.is_symlink()
            && read_text(file).is_ok_and(|(text, _)| !text.contains("\"apiVersion\""))
    };
    // The other files next to a helmfile are its values and templates.
    let is_helmfile_input = |file: &Path| {
        is_under(&helmfile_directories, file)
            && read_text(file).is_ok_and(|(text, _)| text.contains("{{") || !text.contains("apiVersion"))
    };
    files.retain(|file| {
        if is_helmfile(file) || file.ends_with(CHART_FILE) {
            true
        } else if is_kustomization(file) {
            root_kustomization.as_ref() == Some(file) || !is_referenced(get_parent_directory(file))
        } else {
            (scan_scope == ScanScope::AllManifests || !is_under(&kustomize_directories, file))
                && !is_referenced(file)
                && !is_non_manifest_json(file)
                && !is_helmfile_input(file)
        }
    });
    Ok(files)
}
