//! Finds the config file that applies to the inputs.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::error::ConfigError;
use crate::error::Result;
use crate::filesystem::atomic::get_parent_directory;
use crate::manifests::file::STDIN_PATH;
use crate::manifests::repository::{check_symlinks, find_repository_root, to_absolute};

const FILE_NAMES: [&str; 2] = [".rightsize.yaml", ".rightsize.yml"];

/// Returns the nearest config file at or above `inputs`. An input without one uses the working directory's
/// config file.
pub fn find_config_file(inputs: &[PathBuf]) -> Result<Option<PathBuf>> {
    let working_directory = to_absolute(Path::new("."));
    let root = find_repository_root(&working_directory).unwrap_or_else(|| working_directory.clone());
    let default_file = search_upwards(&working_directory, Some(&root))?;
    let mut config_files = BTreeSet::new();
    for directory in get_directories(inputs.iter().map(PathBuf::as_path)) {
        config_files.insert(
            search_upwards(&directory, find_repository_root(&directory).as_deref())?.or(default_file.clone()),
        );
    }

    match Vec::from_iter(config_files).as_slice() {
        [] => Ok(default_file),
        [config_file] => Ok(config_file.clone()),
        [first, second, ..] => {
            Err(ConfigError::DifferentFiles { first: first.clone(), second: second.clone() }.into())
        }
    }
}

/// Fails if one of `files`, which a directory scan found, has a nearer config file than `active_config`.
pub fn check_nested_config<'a>(
    files: impl Iterator<Item = &'a Path>,
    active_config: Option<&Path>,
) -> Result<()> {
    for directory in get_directories(files) {
        let nearest = search_upwards(&directory, find_repository_root(&directory).as_deref())?;
        if let Some(nearest) = nearest.filter(|nearest| Some(nearest.as_path()) != active_config) {
            return Err(ConfigError::NestedFile { path: nearest }.into());
        }
    }
    Ok(())
}

fn get_directories<'a>(paths: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
    let paths: HashSet<_> = paths
        .filter(|path| *path != Path::new(STDIN_PATH) && !crate::filesystem::atomic::is_stream(path))
        .collect();
    paths
        .into_iter()
        .map(|path| to_absolute(if path.is_dir() { path } else { get_parent_directory(path) }))
        .collect()
}

/// Without a `root`, the search ends at the root of the file system.
fn search_upwards(start: &Path, root: Option<&Path>) -> Result<Option<PathBuf>> {
    for directory in
        start.ancestors().take_while(|directory| root.is_none_or(|root| directory.starts_with(root)))
    {
        let mut files =
            FILE_NAMES.iter().map(|name| directory.join(name)).filter(|file| file.symlink_metadata().is_ok());
        match (files.next(), files.next()) {
            (Some(first), Some(second)) => {
                return Err(ConfigError::DuplicateFiles { first, second }.into());
            }
            (Some(file), None) => {
                check_symlinks(&file, None)?;
                return Ok(Some(file));
            }
            (None, _) => {}
        }
    }
    Ok(None)
}
