//! Atomic file writes, by a temporary file and a rename.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::signals::SignalDeferralGuard;

/// A temporary file in the target's directory, pending a commit. Dropping it leaves the target unchanged.
pub struct StagedFile {
    temporary_path: TempPath,
    target_path: PathBuf,
    /// Declared last, so that it is dropped after the temporary file is deleted.
    _signal_guard: SignalDeferralGuard,
}

impl StagedFile {
    /// Stages the output of `write` for `path`. Follows a symlink, and preserves the target's mode and, if
    /// permitted, its owner.
    pub fn new(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<Self> {
        let _signal_guard = SignalDeferralGuard::new();
        let target_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let file = tempfile::Builder::new()
            .make_in(get_parent_directory(&target_path), |name| File::create_new(name))?;
        if let Ok(metadata) = target_path.metadata() {
            if !metadata.is_file() {
                return Err(io::Error::other("the path is not a regular file"));
            }
            // Checked explicitly, because a rename ignores the target's mode, and so does root.
            if metadata.permissions().readonly() {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
            }
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
            }
            file.as_file().set_permissions(metadata.permissions())?;
        }
        let mut buffered_writer = BufWriter::new(file.as_file());
        write(&mut buffered_writer)?;
        buffered_writer.into_inner()?;
        file.as_file().sync_data()?;
        Ok(Self { temporary_path: file.into_temp_path(), target_path, _signal_guard })
    }

    pub fn commit(self) -> io::Result<()> {
        self.temporary_path.persist(&self.target_path).map_err(io::Error::from)
    }

    /// Fails if the file exists, even if another process has only just created it.
    pub fn commit_new(self) -> io::Result<()> {
        self.temporary_path.persist_noclobber(&self.target_path).map_err(io::Error::from)
    }

    /// Replaces the target only if its contents still equal `expected`.
    pub fn commit_if_unchanged(self, expected: &[u8]) -> io::Result<()> {
        let check_contents = |path: &Path| match std::fs::read(path)? == expected {
            true => Ok(()),
            false => Err(io::Error::other("the file has changed since it was read")),
        };
        check_contents(&self.target_path)?;
        // An exchange retains the replaced file, so a write between the check and the rename is detected too.
        match exchange_paths(&self.temporary_path, &self.target_path) {
            Ok(()) => check_contents(&self.temporary_path)
                .or_else(|error| exchange_paths(&self.temporary_path, &self.target_path).and(Err(error))),
            Err(_unsupported) => self.commit(),
        }
    }
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange_paths(first: &Path, second: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange_paths(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The contents of an output file, such as a summary, that are ready to be committed.
pub enum StagedOutput {
    File(StagedFile),
    Stream(File, Vec<u8>),
}

impl StagedOutput {
    pub fn new(path: &Path, contents: Vec<u8>) -> io::Result<Self> {
        if is_stream(path) {
            return Ok(Self::Stream(File::options().append(true).open(path)?, contents));
        }
        StagedFile::new(path, |file| io::Write::write_all(file, &contents)).map(Self::File)
    }

    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::File(staged_file) => staged_file.commit(),
            Self::Stream(mut file, contents) => io::Write::write_all(&mut file, &contents),
        }
    }
}

/// Whether the path is a pipe, a character device, or one of the process's own file descriptors.
pub fn is_stream(path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::FileTypeExt;
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|prefix| path.starts_with(prefix));
        is_descriptor
            || path
                .metadata()
                .is_ok_and(|metadata| metadata.file_type().is_fifo() || metadata.file_type().is_char_device())
    }
    #[cfg(not(unix))]
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Whether an output to this path would replace existing data.
pub fn has_contents(path: &Path) -> bool {
    !is_stream(path) && path.metadata().is_ok_and(|metadata| !metadata.is_file() || metadata.len() > 0)
}

/// Whether an output to this path would replace a file that does not start with `signature`.
pub fn has_foreign_contents(path: &Path, signature: &[u8]) -> bool {
    let mut prefix = vec![0; signature.len()];
    has_contents(path)
        && (File::open(path).and_then(|mut file| io::Read::read_exact(&mut file, &mut prefix)).is_err()
            || prefix != signature)
}

/// Returns the parent directory of `path`, or `.` for a bare file name.
pub fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn commit_preserves_concurrent_write() {
        let directory = tempfile::tempdir().unwrap();
        let (path, stage_file) = (directory.path().join("file"), |path| {
            StagedFile::new(path, |file| file.write_all(b"staged")).unwrap()
        });
        let staged_file = stage_file(&path);
        std::fs::write(&path, "created").unwrap();
        assert_eq!(staged_file.commit_new().unwrap_err().kind(), io::ErrorKind::AlreadyExists);

        let staged_file = stage_file(&path);
        std::fs::write(&path, "edited").unwrap();
        assert!(staged_file.commit_if_unchanged(b"created").is_err());
        assert_eq!(std::fs::read(&path).unwrap(), b"edited");

        stage_file(&path).commit_if_unchanged(b"edited").unwrap();
        assert_eq!(
            (std::fs::read(&path).unwrap(), directory.path().read_dir().unwrap().count()),
            (b"staged".to_vec(), 1)
        );
    }
}
