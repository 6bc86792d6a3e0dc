//! Reads YAML and JSON files, and writes them back in their original encoding.

use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use rayon::prelude::*;

use super::encoding::{decode_text, encode_text};
use super::error::{ManifestError, Result};
use super::types::SourceLocation;
use crate::filesystem::atomic::StagedFile;
use crate::yaml::{self, Edit, ParsedYaml, Segment, TextLocation, YamlError};

pub const STDIN_PATH: &str = "-";
const MAX_FILE_BYTES: u64 = 32 << 20;
/// A diff takes about a hundred bytes of memory for each line.
const MAX_LINE_COUNT: usize = 2_000_000;

/// A file's text, and the encoding that it was decoded from.
pub type DecodedText = (String, &'static Encoding);

/// A parsed YAML or JSON file with its path and encoding.
pub struct YamlFile {
    pub path: PathBuf,
    pub yaml: ParsedYaml,
    /// False for a file that an edit would create.
    is_existing: bool,
    encoding: &'static Encoding,
}

/// The old and new contents of a file that has not been written yet.
#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: PathBuf,
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
    encoding: &'static Encoding,
}

pub fn format_path(path: &Path) -> String {
    if path == Path::new(STDIN_PATH) {
        "standard input".to_owned()
    } else {
        let normalized = normalize_path(path);
        (if normalized.as_os_str().is_empty() { path } else { &normalized }).display().to_string()
    }
}

/// Removes `.` and `..` components lexically: `./a/../b` becomes `b`.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components().filter(|component| *component != Component::CurDir) {
        if component != Component::ParentDir || normalized.file_name().is_none() || !normalized.pop() {
            normalized.push(component);
        }
    }
    normalized
}

pub fn build_yaml_error(path: &Path, source: YamlError) -> ManifestError {
    ManifestError::Yaml { path: format_path(path), source }
}

pub fn build_read_error(path: &Path, source: std::io::Error) -> ManifestError {
    ManifestError::Read { path: format_path(path), source }
}

/// Whether `text` has a path in which the name of `directory` follows a slash.
pub fn has_directory_reference(text: &str, directory: &Path) -> bool {
    let name = format!("/{}", directory.file_name().unwrap_or_default().to_string_lossy());
    let is_name_character = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    text.match_indices(&name).any(|(index, _)| !text[index + name.len()..].starts_with(is_name_character))
}

/// Whether the text of one of the regular files in `paths` satisfies `predicate`.
pub fn has_matching_text(paths: &[PathBuf], predicate: &dyn Fn(&str) -> bool) -> bool {
    paths.iter().any(|path| path.is_file() && read_text(path).is_ok_and(|(text, _)| predicate(&text)))
}

/// Returns the absolute path without symlinks, under which two paths to one file are equal.
pub fn to_canonical_path(path: &Path) -> PathBuf {
    let canonicalize_parent = || Some(path.parent()?.join(".").canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(canonicalize_parent).unwrap_or_else(|| path.to_owned())
}

/// Keeps the byte order mark in the text, so that it is written back.
pub fn read_text(path: &Path) -> Result<DecodedText> {
    let mut bytes = Vec::new();
    let read_result = match path == Path::new(STDIN_PATH) {
        true => std::io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes),
        false => {
            std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        }
    };
    read_result.map_err(|error| build_read_error(path, error))?;
    let reject_file =
        |cause: String| Err(build_yaml_error(path, YamlError::from_unsupported_input(1, cause)));
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return reject_file(format!("the file size is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    if bytes.iter().filter(|byte| **byte == b'\n').count() > MAX_LINE_COUNT {
        return reject_file(format!("the file has more lines than the limit of {MAX_LINE_COUNT}"));
    }
    match decode_text(bytes) {
        (Some(text), _) if text.len() as u64 > 2 * MAX_FILE_BYTES => {
            reject_file("most of the file is not UTF-8".to_owned())
        }
        (Some(text), encoding) => Ok((text, encoding)),
        (None, encoding) => reject_file(format!("the file is not valid {}", encoding.name())),
    }
}

impl YamlFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, read_text(path)?)
    }

    pub fn parse(path: &Path, (text, encoding): DecodedText) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            yaml: ParsedYaml::parse(text).map_err(|error| build_yaml_error(path, error))?,
            is_existing: true,
            encoding,
        })
    }

    /// Returns an empty file that does not exist yet.
    pub fn from_missing_path(path: PathBuf) -> Self {
        Self {
            path,
            yaml: ParsedYaml::parse(String::new()).expect("an empty string is valid YAML"),
            is_existing: false,
            encoding: UTF_8,
        }
    }

    pub fn is_sealed(&self) -> bool {
        self.yaml.documents.iter().any(|document| document.get("sops.mac").is_some())
    }

    /// `path` may enter YAML that is embedded in a string.
    pub fn locate_path(&self, document_index: usize, path: &[Segment]) -> SourceLocation {
        SourceLocation {
            file: format_path(&self.path),
            text_location: find_location(&self.yaml, document_index, path),
        }
    }

    /// Applies `(document index, edit)` pairs to the text. Returns `None` if the text is unchanged.
    pub fn compute_change(&self, edits: &[(usize, Edit)]) -> Result<Option<FileChange>> {
        if !edits.is_empty() && self.is_sealed() {
            return Err(ManifestError::SealedFile { path: format_path(&self.path) });
        }
        let after = yaml::flatten_embedded_edits(&self.yaml, edits)
            .and_then(|edits| self.yaml.apply_edits(&edits))
            .map_err(|error| build_yaml_error(&self.path, error))?;
        let before = self.yaml.as_text();
        Ok((after != before).then(|| FileChange {
            path: self.path.clone(),
            before: self.is_existing.then(|| before.to_owned()),
            after,
            encoding: self.encoding,
        }))
    }
}

fn find_location(outer: &ParsedYaml, document_index: usize, path: &[Segment]) -> TextLocation {
    let find_embedded_location = || {
        let document = outer.documents.get(document_index)?;
        let (string_path, inner_index, inner_path) = yaml::split_embedded_path(document, path)?;
        let inner = ParsedYaml::parse(document.get_by_path(string_path)?.as_text()?.to_owned()).ok()?;
        inner.documents.get(inner_index)?;
        let location = find_location(&inner, inner_index, inner_path);
        let line = outer.find_line(document_index, string_path) + location.line - 1;
        // Only a literal block keeps the lines of its text.
        let indent =
            outer.as_text().lines().nth(line - 1)?.find(inner.as_text().lines().nth(location.line - 1)?)?;
        Some(TextLocation { line, column: location.column + indent, ..location })
    };
    find_embedded_location().unwrap_or_else(|| outer.find_location(document_index, path))
}

impl FileChange {
    /// Returns the change of a UTF-8 file that is not YAML.
    pub fn from_texts(path: PathBuf, before: String, after: String) -> Self {
        Self { before: Some(before), ..Self::new_file(path, after) }
    }

    pub fn new_file(path: PathBuf, text: String) -> Self {
        Self { path, before: None, after: text, encoding: UTF_8 }
    }

    pub fn encode_after(&self) -> Vec<u8> {
        encode_text(&self.after, self.encoding)
    }

    /// Returns the file's original bytes, or `None` for a new file.
    pub fn encode_before(&self) -> Option<Vec<u8>> {
        self.before.as_ref().map(|text| encode_text(text, self.encoding))
    }
}

/// Stages every file before replacing any, so that a staging failure leaves all files unchanged.
pub fn write_changes(changes: &[FileChange]) -> Result<()> {
    let stage_change = |change: &FileChange| {
        let path = format_path(&change.path);
        if std::fs::read(&change.path).ok() != change.encode_before() {
            return Err(ManifestError::ConcurrentChange { path });
        }
        #[cfg(unix)]
        if let Ok(link_count @ 2..) =
            change.path.metadata().map(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata))
        {
            return Err(ManifestError::HardLinkedFile { path, link_count });
        }
        StagedFile::new(&change.path, |file| file.write_all(&change.encode_after()))
            .map_err(|source| ManifestError::Write { path, source })
    };
    let staged_files: Vec<StagedFile> = changes.par_iter().map(stage_change).collect::<Result<_>>()?;
    changes.iter().zip(staged_files).try_for_each(|(change, staged_file)| {
        let result = match change.encode_before() {
            Some(before) => staged_file.commit_if_unchanged(&before),
            None => staged_file.commit_new(),
        };
        result.map_err(|source| ManifestError::Commit { path: format_path(&change.path), source })
    })
}
