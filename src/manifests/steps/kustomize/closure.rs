//! The kustomizations and files that one build reads. They are listed and checked before Kustomize runs.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::references::{Reference, find_references};
use crate::filesystem::atomic::get_parent_directory;
use crate::manifests::directory_scan::find_kustomization;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::external_tool::NetworkAccess;
use crate::manifests::file::{YamlFile, format_path, normalize_path, to_canonical_path};
use crate::manifests::repository::{Repository, check_symlinks};
use crate::yaml::YamlValue;

/// The sections whose files hold objects, patches or values, in the order in which Kustomize applies them.
const PART_SECTIONS: [&str; 8] = [
    "resources",
    "bases",
    "configMapGenerator",
    "helmCharts",
    "components",
    "patchesStrategicMerge",
    "patches",
    "patchesJson6902",
];

/// One kustomization of a build.
pub struct Layer {
    /// For a directory without a kustomization, this is an empty file that does not exist.
    pub file: Arc<YamlFile>,
    /// The kustomization that is built, with the controller's additions.
    pub kustomization: YamlValue,
    /// The layer that includes this one.
    pub parent_index: Option<usize>,
}

impl Layer {
    pub fn get_directory(&self) -> &Path {
        get_parent_directory(&self.file.path)
    }
}

/// A file or an inline section of a layer that can hold values.
pub struct Part {
    pub layer_index: usize,
    pub section: &'static str,
    /// `None` for the inline entries of `section`.
    pub path: Option<PathBuf>,
}

/// Everything that a build reads from the repository.
#[derive(Default)]
pub struct Closure {
    /// The first is the one that is built.
    pub layers: Vec<Layer>,
    /// In application order.
    pub parts: Vec<Part>,
    /// Every file, including the kustomizations.
    pub files: Vec<PathBuf>,
    /// How often the build includes each file, by canonical path.
    pub read_counts: BTreeMap<PathBuf, usize>,
    /// The first reference that must not be followed. The other files are still listed, since they have a
    /// reader.
    pub error: Option<ManifestError>,
}

/// The limits on what a build may read.
#[derive(Clone, Copy)]
pub struct ReadPolicy<'a> {
    pub repository: &'a Repository,
    pub network: NetworkAccess,
}

impl Closure {
    pub fn collect(file: Arc<YamlFile>, kustomization: YamlValue, policy: ReadPolicy) -> Self {
        let mut closure = Self::default();
        closure.add_layer(Layer { file, kustomization, parent_index: None }, policy);
        closure
    }

    fn follow_reference(
        &mut self,
        file_path: &Path,
        reference: &Reference,
        policy: ReadPolicy,
    ) -> Option<PathBuf> {
        resolve_reference(file_path, reference, policy)
            .map_err(|error| self.error.get_or_insert(error))
            .ok()?
    }

    /// Whether the build has neither objects nor settings. Kustomize rejects that, and Flux accepts it.
    pub fn is_empty(&self) -> bool {
        let mut entries = self.layers[0].kustomization.iter_entries();
        entries.all(|(key, value)| ["apiVersion", "kind", "metadata"].contains(&key) || value.is_empty())
    }

    /// Returns whether this is the first read of `path`.
    fn record_read(&mut self, path: &Path) -> bool {
        let count = self.read_counts.entry(to_canonical_path(path)).or_default();
        *count += 1;
        if *count == 1 {
            self.files.push(path.to_owned());
        }
        *count == 1
    }

    fn add_layer(&mut self, layer: Layer, policy: ReadPolicy) {
        let (layer_index, file_path) = (self.layers.len(), layer.file.path.clone());
        let (references, inline_sections): (_, Vec<_>) = (
            find_references(&layer.kustomization),
            PART_SECTIONS
                .into_iter()
                .filter(|section| !layer.kustomization.get_items(section).is_empty())
                .collect(),
        );
        self.record_read(&file_path);
        self.layers.push(layer);
        for section in PART_SECTIONS {
            for reference in references.iter().filter(|reference| reference.section == section) {
                let Some(path) = self.follow_reference(&file_path, reference, policy) else { continue };
                if path.is_dir() {
                    self.add_directory(&path, layer_index, policy);
                } else if self.record_read(&path) {
                    self.parts.push(Part { layer_index, section, path: Some(path) });
                }
            }
            if inline_sections.contains(&section) {
                self.parts.push(Part { layer_index, section, path: None });
            }
        }
        let other_references =
            references.into_iter().filter(|reference| !PART_SECTIONS.contains(&&*reference.section));
        self.add_other_files(file_path, other_references.collect(), policy)
    }

    fn add_directory(&mut self, directory: &Path, parent_index: usize, policy: ReadPolicy) {
        // Kustomize reports a kustomization that is missing or cannot be parsed.
        let Some(file) = find_kustomization(directory).and_then(|path| YamlFile::read(&path).ok()) else {
            return;
        };
        // A repeated layer is not entered again. Its count marks it and its files as shared.
        if self.read_counts.contains_key(&to_canonical_path(&file.path)) {
            self.record_read(&file.path);
            return;
        }
        let kustomization = file.yaml.documents[0].clone();
        self.add_layer(
            Layer { file: Arc::new(file), kustomization, parent_index: Some(parent_index) },
            policy,
        )
    }

    /// Adds the files that hold no values, and follows plugin configurations, which may name more files.
    fn add_other_files(&mut self, file_path: PathBuf, references: Vec<Reference>, policy: ReadPolicy) {
        let (mut pending, mut visited) = (vec![(file_path, references, false)], HashSet::new());
        while let Some((file_path, references, is_in_plugin)) = pending.pop() {
            for reference in references {
                let Some(path) = self.follow_reference(&file_path, &reference, policy) else { continue };
                let path = find_kustomization(&path).unwrap_or(path);
                self.record_read(&path);
                if (is_in_plugin || reference.is_plugin())
                    && visited.insert(to_canonical_path(&path))
                    && let Ok(file) = YamlFile::read(&path)
                {
                    pending.push((
                        path,
                        file.yaml.documents.iter().flat_map(find_references).collect(),
                        true,
                    ));
                }
            }
        }
    }

    pub fn is_read_once(&self, path: &Path) -> bool {
        self.read_counts.get(&to_canonical_path(path)) == Some(&1)
    }
}

/// Returns `None` for a reference that is not in the file system. Fails on a path outside the repository, and
/// on a remote source unless the network is allowed.
fn resolve_reference(file_path: &Path, reference: &Reference, policy: ReadPolicy) -> Result<Option<PathBuf>> {
    let directory = get_parent_directory(file_path);
    let path = directory.join(&reference.name);
    if !path.exists() {
        if policy.network == NetworkAccess::Denied && reference.is_remote() {
            return Err(ManifestError::RemoteSource {
                path: format_path(file_path),
                key: reference.key.clone(),
            });
        }
        return Ok(None);
    }
    // Outside git the repository's extent is unknown, so what Kustomize allows by default is allowed.
    let is_allowed_by_default =
        path.is_dir() || to_canonical_path(&path).starts_with(to_canonical_path(directory));
    if policy.repository.is_git || !is_allowed_by_default {
        policy.repository.check_path(&path)?;
    }
    check_symlinks(&path, None)?;
    let normalized_path = Path::new(".").join(normalize_path(&path));
    // `..` after a symlink cannot be removed lexically.
    Ok(Some(if to_canonical_path(&normalized_path) == to_canonical_path(&path) {
        normalized_path
    } else {
        path
    }))
}
