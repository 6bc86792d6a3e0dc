//! Runs Kustomize on a staged view of a build's files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::closure::{Closure, Layer, ReadPolicy};
use super::options::{BuildDeclaration, BuildOptions};
use crate::manifests::charts::{ChartReference, ChartStore};
use crate::manifests::directory_scan::CHART_FILE;
use crate::manifests::directory_scan::{KUSTOMIZATION_FILE_NAMES, find_kustomization};
use crate::manifests::error::Result;
use crate::manifests::external_tool::{RenderOutput, Toolchain};
use crate::manifests::file::{FileChange, YamlFile, to_canonical_path};
use crate::manifests::repository::Repository;
use crate::manifests::staging_directory::{StagedEntry, StagingDirectory};
use crate::manifests::step::{InputDocument, InputEdit, group_file_edits};
use crate::yaml::{self, Edit, YamlValue};

/// The inputs of one Kustomize build.
pub struct Build {
    pub(super) closure: Closure,
    pub(super) declaration: Option<BuildDeclaration>,
    /// The kustomization that the controller generates for a directory that has none.
    generated_kustomization: Option<YamlValue>,
    /// The directory of each chart of `helmCharts` that is not where Kustomize looks, by the path where it
    /// looks.
    chart_links: Vec<(PathBuf, PathBuf)>,
    toolchain: Arc<Toolchain>,
}

/// The objects of a build, before and after the controller's post-build step.
pub struct BuildOutput {
    pub built: RenderOutput,
    pub objects: Vec<YamlValue>,
}

impl Build {
    /// `resources` lists the directory's contents, and is called only if it has no kustomization.
    pub fn new(
        directory: &Path,
        declaration: Option<BuildDeclaration>,
        list_resources: impl FnOnce() -> Vec<String>,
        (repository, charts, toolchain): (&Repository, &ChartStore, &Arc<Toolchain>),
    ) -> Result<Self> {
        let (file, generated_kustomization) = match find_kustomization(directory) {
            Some(path) => (YamlFile::read(&path)?, None),
            None => {
                let resources =
                    YamlValue::List(list_resources().into_iter().map(YamlValue::from_string).collect());
                let file = YamlFile::from_missing_path(directory.join(KUSTOMIZATION_FILE_NAMES[0]));
                (file, Some(YamlValue::from_entries([("resources", resources)])))
            }
        };
        let options = declaration.as_ref().map(|declaration| (declaration.parse_options)(&declaration.value));
        let kustomization = (options.unwrap_or_default())
            .override_kustomization(generated_kustomization.as_ref().unwrap_or(&file.yaml.documents[0]));
        let policy = ReadPolicy { repository, network: toolchain.network };
        let (mut closure, mut chart_links) =
            (Closure::collect(Arc::new(file), kustomization, policy), Vec::new());
        for layer in &closure.layers {
            if closure.error.is_none() {
                closure.error = find_charts(layer, charts).map(|links| chart_links.extend(links)).err();
            }
        }
        let chart_directories: BTreeSet<_> = chart_links.iter().map(|(_, directory)| directory).collect();
        for directory in chart_directories {
            closure.files.extend([CHART_FILE, "values.yaml"].map(|name| directory.join(name)));
        }
        // Kustomize would download a missing chart into the repository, so the chart is staged at its path.
        chart_links.retain(|(path, directory)| path != directory);
        Ok(Self { closure, declaration, generated_kustomization, chart_links, toolchain: toolchain.clone() })
    }

    /// Builds the files with `edits` and `new_files`. An edited file is staged without its formatting.
    pub(super) fn run_kustomize(&self, edits: &[InputEdit], new_files: &[FileChange]) -> Result<BuildOutput> {
        let (top_layer, options) = (&self.closure.layers[0], self.parse_edited_options(edits));
        let mut kustomization =
            self.generated_kustomization.as_ref().unwrap_or(&top_layer.file.yaml.documents[0]).clone();
        // Each kustomization is a regular file. Through a symlinked directory, `..` would leave the staged
        // tree.
        let mut entries: Vec<_> = (self.closure.layers.iter())
            .map(|layer| (layer.file.path.clone(), StagedEntry::File(layer.file.yaml.as_text().into())))
            .collect();
        for (file, file_edits) in group_file_edits(edits) {
            let documents = yaml::apply_document_edits(&file.yaml.documents, &file_edits);
            if file.path == top_layer.file.path {
                kustomization = documents[0].clone();
            }
            entries.push((file.path.clone(), StagedEntry::File(yaml::format_documents(&documents).into())));
        }
        let kustomization = yaml::to_text(&options.override_kustomization(&kustomization));
        entries.push((top_layer.file.path.clone(), StagedEntry::File(kustomization.into())));
        entries
            .extend(new_files.iter().map(|file| (file.path.clone(), StagedEntry::File(file.encode_after()))));
        entries.extend(
            self.chart_links.iter().map(|(path, chart)| (path.clone(), StagedEntry::Link(chart.clone()))),
        );
        let (root, directory) = (self.find_staging_root(), to_canonical_path(top_layer.get_directory()));
        for (path, _) in &mut entries {
            *path = resolve_parent_directory(path)
                .strip_prefix(&root)
                .map_or_else(|_| path.clone(), Path::to_owned);
        }
        let staging_directory = StagingDirectory::new(Some(&root), &entries)?;
        // The closure has been checked against the repository, and the default restrictor rejects symlinks.
        let mut arguments = vec![OsString::from("--load-restrictor=LoadRestrictionsNone")];
        if self.closure.layers.iter().any(|layer| !layer.kustomization.get_items("helmCharts").is_empty()) {
            arguments.push("--enable-helm".into());
        }
        arguments
            .push(staging_directory.path.join(directory.strip_prefix(&root).unwrap_or(&directory)).into());
        let built = self.toolchain.run_kustomize(&arguments).map_err(|error| {
            error.replace_in_tool_output(&staging_directory.path.to_string_lossy(), &root.to_string_lossy())
        })?;
        let objects = match &options.post_build {
            Some(post_build) => built.objects.iter().map(post_build).collect(),
            None => built.objects.clone(),
        };
        Ok(BuildOutput { built, objects })
    }

    fn parse_edited_options(&self, edits: &[InputEdit]) -> BuildOptions {
        let Some(declaration) = &self.declaration else { return BuildOptions::default() };
        let declaration_edits = edits.iter().filter_map(|(document, edit)| {
            let path = edit.path.strip_prefix(&declaration.site.path[..])?.to_vec();
            matches!(document, InputDocument::Object(_)).then(|| Edit { path, value: edit.value.clone() })
        });
        (declaration.parse_options)(&yaml::apply_edits(
            &declaration.value,
            &declaration_edits.collect::<Vec<_>>(),
        ))
    }

    /// Returns the deepest directory from which every relative reference of the build can be resolved.
    fn find_staging_root(&self) -> PathBuf {
        let mut root = to_canonical_path(self.closure.layers[0].get_directory());
        for layer in &self.closure.layers {
            let text = yaml::to_text(&layer.kustomization);
            let parent_count = text.lines().map(|line| line.matches("..").count()).max().unwrap_or(0);
            let directory = to_canonical_path(layer.get_directory());
            let highest_directory = directory.ancestors().take(parent_count + 1).last().unwrap_or(&directory);
            while !highest_directory.starts_with(&root) && root.pop() {}
        }
        root
    }
}

/// Resolves the symlinks in the existing ancestors of `path`, and not in its last component.
fn resolve_parent_directory(path: &Path) -> PathBuf {
    let resolve_from = |ancestor: &Path| {
        Some(ancestor.join(".").canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?))
    };
    path.ancestors().skip(1).find_map(resolve_from).unwrap_or_else(|| path.to_owned())
}

/// Returns, for each of `helmCharts`, the path at which Kustomize expects the chart and the chart's
/// directory.
fn find_charts(layer: &Layer, charts: &ChartStore) -> Result<Vec<(PathBuf, PathBuf)>> {
    let chart_home =
        layer.get_directory().join(layer.kustomization.get_text("helmGlobals.chartHome").unwrap_or("charts"));
    let mut links = Vec::new();
    for entry in layer.kustomization.get_items("helmCharts") {
        let get_text = |key| entry.get_text(key).map(str::to_owned);
        let reference = ChartReference {
            name: get_text("name").unwrap_or_default(),
            repository_url: get_text("repo"),
            version: get_text("version"),
            directory: None,
        };
        let path = match (&reference.repository_url, &reference.version) {
            (Some(_), Some(version)) => {
                chart_home.join(format!("{}-{version}", reference.name)).join(&reference.name)
            }
            _ => chart_home.join(&reference.name),
        };
        let directory = if path.is_dir() { path.clone() } else { charts.find_directory(&reference)? };
        charts.open_chart(&directory)?;
        links.push((path, directory));
    }
    Ok(links)
}
