//! Finds the root and the tracked files of the git repository that contains an input.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::error::{ManifestError, Result};
use super::file::{format_path, normalize_path, to_canonical_path};
use crate::filesystem::atomic::get_parent_directory;

/// The directory tree that an input may read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// Relative to the working directory if one contains the other.
    pub root: PathBuf,
    /// False if no git repository contains the input.
    pub is_git: bool,
    canonical_root: PathBuf,
    /// The last path segment of the URL of each git remote.
    remote_names: Vec<String>,
}

impl Repository {
    /// Without git, the root is the working directory if it contains `input`, and otherwise `input` itself.
    pub fn from_input(input: &Path) -> Self {
        let (working_directory, git_root) = (to_absolute(Path::new(".")), find_repository_root(input));
        let directory = to_absolute(if input.is_dir() { input } else { get_parent_directory(input) });
        let default_root =
            if directory.starts_with(&working_directory) { &working_directory } else { &directory };
        let absolute_root = git_root.as_ref().unwrap_or(default_root);
        let root = if input.is_absolute() { absolute_root.clone() } else { to_displayed_path(absolute_root) };
        let git_config = std::fs::read_to_string(root.join(".git/config")).unwrap_or_default();
        let urls = git_config.lines().filter_map(|line| line.trim().strip_prefix("url = "));
        Self {
            canonical_root: to_canonical_path(&root),
            root,
            is_git: git_root.is_some(),
            remote_names: urls.map(get_repository_name).collect(),
        }
    }

    /// Resolves a path that is relative to the root, even if it starts with a slash.
    pub fn resolve_path(&self, path: &str) -> PathBuf {
        Path::new(".").join(normalize_path(&self.root.join(path.trim_start_matches('/'))))
    }

    pub fn contains_path(&self, path: &Path) -> bool {
        let canonical_path = to_canonical_path(path);
        let absolute_path = if canonical_path.is_absolute() { canonical_path } else { to_absolute(path) };
        normalize_path(&absolute_path).starts_with(&self.canonical_root)
    }

    /// Fails if `path` is outside the repository, directly or through a symlink.
    pub fn check_path(&self, path: &Path) -> Result<()> {
        let (displayed_path, root) = (format_path(path), self.canonical_root.display().to_string());
        match (self.contains_path(path), to_absolute(path).starts_with(to_absolute(&self.root))) {
            (true, _) => Ok(()),
            (false, true) => Err(ManifestError::SymlinkOutsideRepository { path: displayed_path, root }),
            (false, false) => Err(ManifestError::PathOutsideRepository { path: displayed_path, root }),
        }
    }

    /// Compares the name in `url` with the remotes, so that a fork matches. Returns `None` without remotes.
    pub fn matches_url(&self, url: &str) -> Option<bool> {
        (!self.remote_names.is_empty()).then(|| self.remote_names.contains(&get_repository_name(url)))
    }
}

/// Returns the last path segment of a git or OCI URL, in lower case and without `.git`.
pub fn get_repository_name(url: &str) -> String {
    let name = url.trim().trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    name.trim_end_matches(".git").to_lowercase()
}

/// Returns `path` relative to the working directory if one contains the other, and otherwise absolute.
pub fn to_displayed_path(path: &Path) -> PathBuf {
    let (path, working_directory) = (to_absolute(path), to_absolute(Path::new(".")));
    match (path.strip_prefix(&working_directory), working_directory.strip_prefix(&path)) {
        (Ok(descendant), _) => Path::new(".").join(descendant),
        (_, Ok(descendant)) => descendant.components().map(|_| Component::ParentDir).collect(),
        _ => path.clone(),
    }
}

pub fn to_absolute(path: &Path) -> PathBuf {
    normalize_path(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// Returns the nearest ancestor of `path`, inclusive, that contains `.git`. A symlink at `path` is not
/// followed.
pub fn find_repository_root(path: &Path) -> Option<PathBuf> {
    let path = to_absolute(path);
    let mut directories = path.ancestors().skip(path.is_symlink().into());
    directories.find(|directory| directory.join(".git").exists()).map(Path::to_owned)
}

/// Fails if `path` resolves outside its repository, or outside `default_root` if there is no repository.
pub fn check_symlinks(path: &Path, default_root: Option<&Path>) -> Result<()> {
    let root = find_repository_root(path)
        .or(default_root.map(Path::to_owned))
        .and_then(|root| root.canonicalize().ok());
    match root.zip(path.canonicalize().ok()) {
        Some((root, target)) if !target.starts_with(&root) => Err(ManifestError::SymlinkOutsideRepository {
            path: format_path(path),
            root: root.display().to_string(),
        }),
        _ => Ok(()),
    }
}

/// Lists the tracked files under `directory` that match `.gitignore`. Returns `None` if git fails.
pub fn list_tracked_ignored_files(directory: &Path) -> Option<Vec<PathBuf>> {
    let git_path = find_repository_root(directory).map(|root| root.join(".git"));
    // A work tree's `.git` is a file. A repository with no index tracks nothing.
    if !git_path.is_some_and(|path| path.is_file() || path.join("index").exists()) {
        return Some(Vec::new());
    }
    // Disable `core.fsmonitor`, through which an untrusted repository's config could run a program.
    let arguments =
        ["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    let output =
        Command::new("git").args(arguments).current_dir(directory).stdin(Stdio::null()).output().ok()?;
    if !output.status.success() {
        return None;
    }
    let names = String::from_utf8(output.stdout).ok()?;
    Some(names.split_terminator('\0').map(|name| directory.join(name)).collect())
}
