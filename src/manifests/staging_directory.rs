//! Stages a directory with some files replaced, so that a tool can render edits before they are written.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::error::{ManifestError, Result};
use super::file::format_path;
use crate::filesystem::signals::SignalDeferralGuard;

/// What replaces an entry of the source directory.
pub enum StagedEntry {
    File(Vec<u8>),
    /// A symlink to this path.
    Link(PathBuf),
}

/// A temporary tree of symlinks to a directory's entries, with some entries replaced.
pub struct StagingDirectory {
    _temporary_directory: TempDir,
    /// The staged equivalent of the source directory.
    pub path: PathBuf,
    /// Declared last, so that it is dropped after the temporary directory.
    _signal_guard: SignalDeferralGuard,
}

impl StagingDirectory {
    /// The paths in `entries` are relative to `source`, and a later entry replaces an earlier one. Without a
    /// `source`, the directory has only `entries`.
    pub fn new(source: Option<&Path>, entries: &[(PathBuf, StagedEntry)]) -> Result<Self> {
        let create_directory = || {
            let _signal_guard = SignalDeferralGuard::new();
            if _signal_guard.has_pending_signal() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            // The staged files may contain secrets.
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let (_temporary_directory, source) =
                (builder.tempdir()?, source.map(Path::canonicalize).transpose()?);
            let path = _temporary_directory.path().join("view");
            let entries = entries.iter().map(|(path, entry)| (path.as_path(), entry)).collect();
            populate_directory(source.as_deref(), &path, entries)?;
            Ok(Self { path, _temporary_directory, _signal_guard })
        };
        create_directory().map_err(|error| ManifestError::Staging {
            path: source.map_or_else(|| "a render".to_owned(), format_path),
            source: error,
        })
    }
}

/// Symlinks unchanged entries, and creates directories only for the ancestors of replaced entries.
fn populate_directory(
    source: Option<&Path>,
    destination: &Path,
    entries: Vec<(&Path, &StagedEntry)>,
) -> io::Result<()> {
    match entries.iter().rfind(|(path, _)| path.as_os_str().is_empty()) {
        Some((_, StagedEntry::File(bytes))) => return std::fs::write(destination, bytes),
        Some((_, StagedEntry::Link(target))) => {
            return link_entry(&std::path::absolute(target)?, destination);
        }
        None => std::fs::create_dir(destination)?,
    }
    let existing_entries = source.and_then(|source| source.read_dir().ok()).into_iter().flatten().flatten();
    let mut entries_by_name: BTreeMap<OsString, Vec<_>> =
        existing_entries.map(|entry| (entry.file_name(), Vec::new())).collect();
    for (path, entry) in entries {
        let mut components = path.components();
        if let Some(std::path::Component::Normal(name)) = components.next() {
            entries_by_name.entry(name.to_owned()).or_default().push((components.as_path(), entry));
        }
    }
    for (name, nested_entries) in entries_by_name {
        match source.map(|source| source.join(&name)) {
            Some(source) if nested_entries.is_empty() => link_entry(&source, &destination.join(name))?,
            source => populate_directory(source.as_deref(), &destination.join(name), nested_entries)?,
        }
    }
    Ok(())
}

#[cfg(unix)]
fn link_entry(source: &Path, destination: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(source, destination)
}

#[cfg(windows)]
fn link_entry(source: &Path, destination: &Path) -> io::Result<()> {
    if source.is_dir() {
        std::os::windows::fs::symlink_dir(source, destination)
    } else {
        std::fs::copy(source, destination).map(drop)
    }
}
