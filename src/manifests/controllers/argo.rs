//! Renders the sources of an Argo CD Application as its repo server does.

use std::path::{Path as FilePath, PathBuf};

use globset::Glob;

use super::context::DeclarationContext;
use crate::manifests::charts::ChartReference;
use crate::manifests::directory_scan::{CHART_FILE, find_kustomization, list_entries};
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::{build_read_error, normalize_path};
use crate::manifests::repository::get_repository_name;
use crate::manifests::step::{RenderStep, Site};
use crate::manifests::steps::application_set::ApplicationSetStep;
use crate::manifests::steps::helm::{HelmStep, LayerAccess, ValuesLayer};
use crate::manifests::steps::kustomize::{BuildDeclaration, BuildOptions, KustomizeStep};
use crate::manifests::steps::plain::PlainStep;
use crate::yaml::{Segment, YamlValue, join_path};

/// One entry of an Application's `source` or `sources`.
struct Source<'a> {
    context: &'a DeclarationContext<'a>,
    site: Site,
    value: &'a YamlValue,
}

pub fn build_application_steps(context: &DeclarationContext) -> Vec<Result<Box<dyn RenderStep>>> {
    let data = &context.object.data;
    // `sources` replaces `source`.
    let paths = match data.get_items("spec.sources").len() {
        0 if data.get("spec.source").is_none() => {
            vec![join_path(&[], &["spec", "sourceHydrator", "drySource"])]
        }
        0 => vec![join_path(&[], &["spec", "source"])],
        count => {
            (0..count).map(|index| vec!["spec".into(), "sources".into(), Segment::Index(index)]).collect()
        }
    };
    let sources = paths.into_iter().filter_map(|path| {
        Some(Source { context, value: data.get_by_path(&path)?, site: context.build_site(path) })
    });
    // A source with only a `ref` supplies values files to the others.
    sources
        .filter(|source| source.value.get("path").or(source.value.get("chart")).is_some())
        .map(Source::build_step)
        .collect()
}

pub fn build_application_set_step(context: &DeclarationContext) -> Result<Box<dyn RenderStep>> {
    let site = context.build_site(Vec::new());
    Ok(Box::new(ApplicationSetStep::new(site, context.object, &context.environment.repository)?))
}

impl Source<'_> {
    fn get_namespace(&self) -> Option<&str> {
        self.context.object.data.get_text("spec.destination.namespace").filter(|name| !name.is_empty())
    }

    fn build_site(&self, keys: &[&str]) -> Site {
        self.site.join_segments(&join_path(&[], keys))
    }

    /// Returns `None` if it is unknown whether `source` is this repository.
    fn is_own_repository(&self, source: &YamlValue) -> Option<bool> {
        let url = source.get_text("repoURL").unwrap_or_default();
        let is_parent_source =
            self.context.parent_source.map(get_repository_name) == Some(get_repository_name(url));
        is_parent_source.then_some(true).or(self.context.environment.repository.matches_url(url))
    }

    fn build_step(self) -> Result<Box<dyn RenderStep>> {
        let (environment, url) =
            (self.context.environment, self.value.get_text("repoURL").unwrap_or_default());
        let version = self.value.get_text("targetRevision").map(str::to_owned);
        if let Some(name) = self.value.get_text("chart") {
            // Argo CD takes an OCI registry without a scheme.
            let repository_url =
                Some(if url.contains("://") { url.to_owned() } else { format!("oci://{url}") });
            let reference =
                ChartReference { name: name.to_owned(), repository_url, version, directory: None };
            return self.build_helm_step(&environment.charts.find_directory(&reference)?, false);
        }
        let path = self.value.get_text("path").unwrap_or_default();
        let directory = environment.repository.resolve_path(path);
        // Every repository has a root directory, so its existence does not identify the repository.
        let is_root = normalize_path(path.as_ref()).as_os_str().is_empty();
        if !self.is_own_repository(self.value).unwrap_or(!is_root) || !directory.is_dir() {
            let reference = match url.starts_with("oci://") {
                true => ChartReference { version, ..ChartReference::from_location(url) },
                false => ChartReference::from_location(path),
            };
            return match environment.charts.find_directory(&reference) {
                Ok(chart_directory) if !is_root || url.starts_with("oci://") => {
                    self.build_helm_step(&chart_directory, false)
                }
                _ => Err(ManifestError::SourceUnavailable { path: path.to_owned() }),
            };
        }
        environment.repository.check_path(&directory)?;
        let has_setting = |key| self.value.get(key).is_some_and(|value| !value.is_null());
        if has_setting("plugin") {
            Err(ManifestError::UnsupportedFeature { feature: "a config management plugin".to_owned() })
        } else if has_setting("directory")
            && self.value.get("directory").is_some_and(|options| !options.is_empty())
        {
            self.build_directory_step(directory)
        } else if directory.join(CHART_FILE).is_file() && !has_setting("kustomize") {
            self.build_helm_step(&directory, true)
        } else if find_kustomization(&directory).is_some() {
            self.build_kustomize_step(&directory)
        } else {
            self.build_directory_step(directory)
        }
    }

    fn build_directory_step(&self, directory: PathBuf) -> Result<Box<dyn RenderStep>> {
        let get_matcher = |key| {
            Some(Glob::new(self.value.get_text(key).filter(|text| !text.is_empty())?).ok()?.compile_matcher())
        };
        let (include, exclude) = (get_matcher("directory.include"), get_matcher("directory.exclude"));
        let is_recursive = self.value.get_text("directory.recurse") == Some("true");
        let is_selected = |path: &PathBuf| {
            let relative_path = path.strip_prefix(&directory).unwrap_or(path);
            path.is_file()
                && (is_recursive || relative_path.components().count() == 1)
                && include.as_ref().is_none_or(|matcher| matcher.is_match(relative_path))
                && exclude.as_ref().is_none_or(|matcher| !matcher.is_match(relative_path))
        };
        let mut paths: Vec<_> = list_entries(&directory)?.into_iter().filter(is_selected).collect();
        let has_extension = |path: &FilePath, names: &[&str]| {
            path.extension().is_some_and(|extension| names.iter().any(|name| extension == *name))
        };
        if paths.iter().any(|path| has_extension(path, &["jsonnet"])) {
            return Err(ManifestError::UnsupportedFeature { feature: "Jsonnet".to_owned() });
        }
        paths.retain(|path| has_extension(path, &["yaml", "yml", "json"]));
        paths.iter().try_for_each(|path| self.context.environment.repository.check_path(path))?;
        Ok(Box::new(PlainStep::from_directory(directory, paths, self.get_namespace().map(str::to_owned))))
    }

    fn build_kustomize_step(&self, directory: &FilePath) -> Result<Box<dyn RenderStep>> {
        let declaration = BuildDeclaration {
            site: self.build_site(&["kustomize"]),
            value: self.value.get("kustomize").cloned().unwrap_or_else(YamlValue::null),
            parse_options: Box::new(parse_kustomize_options),
        };
        let build = self.context.environment.create_build(directory, Some(declaration), Vec::new)?;
        Ok(Box::new(KustomizeStep::new(build, self.get_namespace().map(str::to_owned))))
    }

    /// `is_local` is false if the chart is not part of this repository, so that its own files are not edited.
    fn build_helm_step(&self, chart_directory: &FilePath, is_local: bool) -> Result<Box<dyn RenderStep>> {
        let (environment, id) = (self.context.environment, self.context.object.get_id());
        let release_name = self.value.get_text("helm.releaseName").unwrap_or(&id.name);
        let namespace = self.value.get_text("helm.namespace").or(self.get_namespace());
        let mut invocation = environment.create_helm_invocation(chart_directory, release_name, namespace)?;
        let (mut layers, mut has_external_values) =
            (Vec::new(), !self.value.get_items("helm.fileParameters").is_empty());
        for name in self.value.get_items("helm.valueFiles").iter().filter_map(YamlValue::as_text) {
            match self.build_file_layers(name, chart_directory, is_local)? {
                Some(file_layers) => layers.extend(file_layers),
                None => has_external_values = true,
            }
        }
        // `valuesObject` replaces `values`.
        let has_text = self.value.get_text("helm.values").is_some_and(|text| !text.trim().is_empty());
        let key =
            if has_text && self.value.get("helm.valuesObject").is_none() { "values" } else { "valuesObject" };
        let inline_values = self.value.get("helm").and_then(|helm| helm.get(key));
        layers.extend(ValuesLayer::from_field(
            self.build_site(&["helm", key]),
            inline_values,
            LayerAccess::IfExclusive,
        )?);
        for (index, parameter) in self.value.get_items("helm.parameters").iter().enumerate() {
            let [name, value] = ["name", "value"].map(|key| parameter.get_text(key).unwrap_or_default());
            let (value, is_string) =
                (self.expand_variables(value), parameter.get_text("forceString") == Some("true"));
            let site = self
                .build_site(&["helm", "parameters"])
                .join_segments(&[Segment::Index(index), "value".into()]);
            match ValuesLayer::from_parameter(site, name, &value, is_string, LayerAccess::IfExclusive) {
                Some(layer) => layers.push(layer),
                None => invocation.arguments.push(
                    format!("{}={name}={value}", if is_string { "--set-string" } else { "--set" }).into(),
                ),
            }
        }
        if self.value.get_text("helm.skipSchemaValidation") == Some("true") {
            invocation.arguments.push("--skip-schema-validation".into());
        }
        Ok(Box::new(HelmStep::new(invocation, layers, self.context.format_origin(), has_external_values)))
    }

    fn expand_variables(&self, text: &str) -> String {
        let name = self.context.object.get_id().name;
        [("ARGOCD_APP_NAMESPACE", self.get_namespace().unwrap_or_default()), ("ARGOCD_APP_NAME", &name)]
            .iter()
            .fold(text.to_owned(), |text, (key, value)| {
                text.replace(&format!("${{{key}}}"), value).replace(&format!("${key}"), value)
            })
    }

    /// Returns `None` if the entry `name` of `valueFiles` is not in this repository.
    fn build_file_layers(
        &self,
        name: &str,
        chart_directory: &FilePath,
        is_local: bool,
    ) -> Result<Option<Vec<ValuesLayer>>> {
        let (environment, name) = (self.context.environment, self.expand_variables(name));
        let (path, is_in_repository) = match name.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            Some((reference, path)) => {
                let mut sources = self.context.object.data.get_items("spec.sources").iter();
                let source = sources.find(|source| source.get_text("ref") == Some(reference));
                let path = environment.repository.resolve_path(path);
                let is_plausible = path.parent().is_some_and(FilePath::is_dir);
                if !source.is_some_and(|source| self.is_own_repository(source).unwrap_or(is_plausible)) {
                    return Ok(None);
                }
                (path, true)
            }
            None if name.contains("://") || !is_local && (name.starts_with('/') || name.contains("..")) => {
                return Ok(None);
            }
            None if name.starts_with('/') => (environment.repository.resolve_path(&name), true),
            None => (FilePath::new(".").join(normalize_path(&chart_directory.join(&name))), is_local),
        };
        if is_in_repository {
            environment.repository.check_path(&path)?;
        }
        let access = if is_in_repository { LayerAccess::IfExclusive } else { LayerAccess::ReadOnly };
        match path.metadata() {
            Ok(_) => ValuesLayer::from_file(&path, access, &environment.toolchain).map(Some),
            Err(_) if self.value.get_text("helm.ignoreMissingValueFiles") == Some("true") => {
                let can_create = is_in_repository && path.parent().is_some_and(FilePath::is_dir);
                Ok(Some(Vec::from_iter(can_create.then(|| ValuesLayer::from_missing_file(&path)))))
            }
            Err(error) => Err(build_read_error(&path, error)),
        }
    }
}

fn parse_kustomize_options(options: &YamlValue) -> BuildOptions {
    let keys = ["namePrefix", "nameSuffix", "namespace", "components", "patches", "replicas"];
    let overrides = keys
        .into_iter()
        .filter_map(|key| Some((key, options.get(key).filter(|value| !value.is_empty())?.clone())));
    let images: Vec<_> =
        options.get_items("images").iter().filter_map(YamlValue::as_text).map(parse_image_override).collect();
    let images = (!images.is_empty()).then_some(("images", YamlValue::List(images)));
    BuildOptions { overrides: overrides.chain(images).collect(), post_build: None }
}

/// Parses `[OLD=]NAME[:TAG][@DIGEST]`, the argument of `kustomize edit set image`.
fn parse_image_override(text: &str) -> YamlValue {
    let (old_name, image) =
        text.split_once('=').map_or((None, text), |(old_name, image)| (Some(old_name), image));
    let (image, digest) =
        image.split_once('@').map_or((image, None), |(image, digest)| (image, Some(digest)));
    let (name, tag) = image
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or((image, None), |(name, tag)| (name, Some(tag)));
    let entries = [
        ("name", old_name.or(Some(name))),
        ("newName", old_name.and(Some(name))),
        ("newTag", tag),
        ("digest", digest),
    ];
    YamlValue::from_entries(
        entries.into_iter().filter_map(|(key, text)| Some((key, YamlValue::from_string(text?)))),
    )
}
