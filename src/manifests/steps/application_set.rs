//! Generates the Applications of an Argo CD ApplicationSet from its list, git and matrix generators.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;

use super::application_template::render_template;
use super::verification::build_unmapped_field_error;
use crate::manifests::directory_scan::list_entries;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::YamlFile;
use crate::manifests::markers::{FieldTrace, MarkerRegistry};
use crate::manifests::repository::Repository;
use crate::manifests::step::{
    FieldSource, InputDocument, MappedEdits, ObjectField, PrintedOutput, RenderStep, Site, WriteAccess,
};
use crate::manifests::types::{ManifestObject, SkippedItem};
use crate::yaml::{self, Edit, Path, Segment, YamlValue, join_path};

const MAX_APPLICATION_COUNT: usize = 10_000;

/// The parameters of one Application. Each is a map, with the site that it is read from.
type ParameterSet = Vec<(Option<Site>, YamlValue)>;

/// One ApplicationSet.
pub struct ApplicationSetStep {
    /// The site of the ApplicationSet itself.
    site: Site,
    object: ManifestObject,
    parameter_sets: Vec<ParameterSet>,
    parameter_files: Vec<PathBuf>,
    root: PathBuf,
}

impl ApplicationSetStep {
    pub fn new(site: Site, object: &ManifestObject, repository: &Repository) -> Result<Self> {
        let mut step = Self {
            site,
            object: object.clone(),
            parameter_sets: Vec::new(),
            parameter_files: Vec::new(),
            root: repository.root.clone(),
        };
        for index in 0..object.data.get_items("spec.generators").len() {
            let parameter_sets = step.run_generator(
                vec!["spec".into(), "generators".into(), Segment::Index(index)],
                &Vec::new(),
                repository,
            )?;
            step.parameter_sets.extend(parameter_sets);
        }
        Ok(step)
    }

    fn is_go_template(&self) -> bool {
        self.object.data.get_text("spec.goTemplate") == Some("true")
    }

    /// `outer_parameters` are those of the first generator of a matrix, which the second may refer to.
    fn run_generator(
        &mut self,
        path: Path,
        outer_parameters: &ParameterSet,
        repository: &Repository,
    ) -> Result<Vec<ParameterSet>> {
        let generator = self.object.data.get_by_path(&path).cloned().unwrap_or_else(YamlValue::null);
        let build_error = |feature: String| Err(ManifestError::UnsupportedFeature { feature });
        let name = generator
            .iter_entries()
            .map(|(name, _)| name)
            .find(|name| *name != "selector")
            .unwrap_or_default();
        let build_item_path = |list_key: &str, index| {
            [join_path(&path, &[name, list_key]), vec![Segment::Index(index)]].concat()
        };
        let options = generator.get(name).filter(|options| {
            ["template", "elementsYaml"].iter().all(|key| options.get(key).is_none_or(YamlValue::is_empty))
        });
        match (name, options) {
            _ if generator.get("selector").is_some() => {
                build_error("the `selector` of a generator".to_owned())
            }
            ("list", Some(options)) => Ok((options.get_items("elements").iter().enumerate())
                .map(|(index, element)| {
                    vec![(
                        Some(self.site.join_segments(&build_item_path("elements", index))),
                        element.clone(),
                    )]
                })
                .collect()),
            ("git", Some(options)) => {
                let patterns = YamlValue::from_entries(
                    ["directories", "files"]
                        .into_iter()
                        .filter_map(|key| Some((key, options.get(key)?.clone()))),
                );
                let patterns =
                    render_template(&patterns, &merge_parameters(outer_parameters), self.is_go_template())?;
                self.run_git_generator(options, &patterns, repository)
            }
            ("matrix", Some(_)) => {
                let mut parameter_sets = Vec::new();
                for first in
                    self.run_generator(build_item_path("generators", 0), outer_parameters, repository)?
                {
                    let second_sets =
                        self.run_generator(build_item_path("generators", 1), &first, repository)?;
                    parameter_sets
                        .extend(second_sets.into_iter().map(|second| [first.clone(), second].concat()));
                    if parameter_sets.len() > MAX_APPLICATION_COUNT {
                        return build_error(format!("a matrix of over {MAX_APPLICATION_COUNT} Applications"));
                    }
                }
                Ok(parameter_sets)
            }
            _ => build_error(format!("this `{name}` generator")),
        }
    }

    fn run_git_generator(
        &mut self,
        options: &YamlValue,
        patterns: &YamlValue,
        repository: &Repository,
    ) -> Result<Vec<ParameterSet>> {
        let url = options.get_text("repoURL").unwrap_or_default();
        if repository.matches_url(url) == Some(false) {
            return Err(ManifestError::UnsupportedFeature {
                feature: "a `git` generator of another repository".to_owned(),
            });
        }
        let is_directories = !patterns.get_items("directories").is_empty();
        let list_matchers = |is_exclusion: bool| -> Vec<_> {
            let items = patterns.get_items(if is_directories { "directories" } else { "files" }).iter();
            let items = items.filter(|item| (item.get_text("exclude") == Some("true")) == is_exclusion);
            // For files, `*` also matches `/`, as in a git pathspec.
            let build_glob =
                |pattern| GlobBuilder::new(pattern).literal_separator(is_directories).build().ok();
            items.filter_map(|item| Some(build_glob(item.get_text("path")?)?.compile_matcher())).collect()
        };
        let (inclusions, exclusions, mut parameter_sets) =
            (list_matchers(false), list_matchers(true), Vec::new());
        for path in list_entries(&repository.root)? {
            let relative_path = path.strip_prefix(&repository.root).unwrap_or(&path);
            let matches = |matchers: &[globset::GlobMatcher]| {
                matchers.iter().any(|matcher| matcher.is_match(relative_path))
            };
            if !matches(&inclusions) || matches(&exclusions) || path.is_dir() != is_directories {
                continue;
            }
            let mut generated = build_path_parameters(relative_path, is_directories, self.is_go_template());
            if let Some(prefix) = options.get_text("pathParamPrefix") {
                generated = YamlValue::from_entries([(prefix, generated)]);
            }
            generated.apply_edit(&Edit {
                path: join_path(&[], &["values"]),
                value: options.get("values").cloned(),
            });
            if is_directories {
                parameter_sets.push(vec![(None, generated)]);
                continue;
            }
            repository.check_path(&path)?;
            let file = Arc::new(YamlFile::read(&path)?);
            let (root_site, document) = (
                Site { document: InputDocument::File(file.clone(), 0), path: Path::new() },
                &file.yaml.documents[0],
            );
            let entries: Vec<_> = match document {
                YamlValue::List(_) => document
                    .iter_children()
                    .map(|(index, item)| (root_site.join_segments(&[index]), item))
                    .collect(),
                _ => vec![(root_site, document)],
            };
            parameter_sets.extend(
                entries
                    .into_iter()
                    .map(|(site, entry)| vec![(Some(site), entry.clone()), (None, generated.clone())]),
            );
            self.parameter_files.push(path);
        }
        Ok(parameter_sets)
    }

    fn generate_applications(&self, parameter_sets: &[ParameterSet]) -> Result<Vec<YamlValue>> {
        if self.object.data.get("spec.templatePatch").is_some() {
            return Err(ManifestError::UnsupportedFeature { feature: "`templatePatch`".to_owned() });
        }
        let template = self.object.data.get("spec.template").cloned().unwrap_or_else(YamlValue::null);
        let header = [("apiVersion", "argoproj.io/v1alpha1"), ("kind", "Application")]
            .map(|(key, text)| Edit::set(join_path(&[], &[key]), YamlValue::from_string(text)));
        let generate =
            |parameters| render_template(&template, &merge_parameters(parameters), self.is_go_template());
        parameter_sets
            .iter()
            .map(|parameters| Ok(yaml::apply_edits(&generate(parameters)?, &header)))
            .collect()
    }

    /// Generates the Applications with a marker in each sizing parameter.
    fn trace_parameters(&self, objects: &[ManifestObject]) -> FieldTrace {
        let objects: Vec<_> = objects.iter().map(|object| &object.data).collect();
        let (mut markers, mut marked_sets) = (MarkerRegistry::new(&objects), self.parameter_sets.clone());
        for (site, parameters) in marked_sets.iter_mut().flatten() {
            let (Some(site), mut edits) = (site, Vec::new()) else { continue };
            markers.mark_sizing_values(site, parameters, &mut edits);
            let edits: Vec<_> = edits
                .into_iter()
                .map(|(_, edit)| Edit { path: edit.path[site.path.len()..].to_vec(), ..edit })
                .collect();
            *parameters = yaml::apply_edits(parameters, &edits);
        }
        FieldTrace::new(
            markers.trace_markers(&objects, &self.generate_applications(&marked_sets).unwrap_or_default()),
        )
    }

    /// Whether other Applications read the parameter at `site`, as they do in a matrix.
    fn is_shared_parameter(&self, site: &Site) -> bool {
        let is_ancestor =
            |candidate: &Site| candidate.is_in_same_document(site) && site.path.starts_with(&candidate.path);
        self.parameter_sets
            .iter()
            .flatten()
            .filter(|(candidate, _)| candidate.as_ref().is_some_and(is_ancestor))
            .count()
            > 1
    }

    fn get_template_site(&self, path: &[Segment]) -> Site {
        self.site.join_segments(&[&join_path(&[], &["spec", "template"]), path].concat())
    }
}

fn merge_parameters(parameters: &ParameterSet) -> YamlValue {
    YamlValue::from_entries(
        parameters.iter().flat_map(|(_, map)| map.iter_entries().map(|(key, value)| (key, value.clone()))),
    )
}

/// Returns the parameters that the git generator derives from the path of a directory or a file.
fn build_path_parameters(path: &FilePath, is_directory: bool, is_go_template: bool) -> YamlValue {
    let to_text = |path: &FilePath| path.to_string_lossy().replace('\\', "/");
    let get_name = |path: &FilePath| to_text(path.file_name().unwrap_or_default().as_ref());
    let normalize =
        |name: String| name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let directory = if is_directory { path } else { path.parent().unwrap_or(path) };
    let segments: Vec<_> =
        directory.iter().map(|name| YamlValue::from_string(to_text(name.as_ref()))).collect();
    let names = [
        ("basename", get_name(directory)),
        ("basenameNormalized", normalize(get_name(directory))),
        ("filename", get_name(path)),
        ("filenameNormalized", normalize(get_name(path))),
    ];
    let (names, full_path) = (
        names.map(|(key, name)| (key, YamlValue::from_string(name))),
        YamlValue::from_string(to_text(directory)),
    );
    if is_go_template {
        let entries = names.into_iter().chain([("path", full_path), ("segments", YamlValue::List(segments))]);
        return YamlValue::from_entries([("path", YamlValue::from_entries(entries))]);
    }
    let names = names.into_iter().map(|(key, name)| (format!("path.{key}"), name));
    let segments = segments.into_iter().enumerate().map(|(index, name)| (format!("path[{index}]"), name));
    YamlValue::Map(names.chain(segments).chain([("path".to_owned(), full_path)]).collect())
}

impl RenderStep for ApplicationSetStep {
    fn list_input_files(&self) -> &[PathBuf] {
        &self.parameter_files
    }

    fn get_path(&self) -> &FilePath {
        &self.root
    }

    fn has_input_text(&self, _: &dyn Fn(&str) -> bool) -> bool {
        true
    }

    fn render_objects(&mut self, _: &mut Vec<SkippedItem>) -> Result<Vec<ManifestObject>> {
        let namespace = Some(self.object.get_id().namespace).filter(|name| !name.is_empty());
        let build_object = |data| ManifestObject {
            namespace: namespace.clone(),
            ..ManifestObject::new(data, self.object.origin.clone())
        };
        Ok(self.generate_applications(&self.parameter_sets)?.into_iter().map(build_object).collect())
    }

    fn map_edits(
        &self,
        objects: &[ManifestObject],
        edits: &[Vec<Edit>],
        access: &dyn WriteAccess,
    ) -> Result<MappedEdits> {
        let (trace, mut mapped) = (self.trace_parameters(objects), MappedEdits::default());
        let is_editable = |site: &Site| access.can_edit_document(&site.document);
        for (object_index, edit) in
            edits.iter().enumerate().flat_map(|(index, edits)| edits.iter().map(move |edit| (index, edit)))
        {
            let parameter = trace.find_scalar(object_index, &edit.path).filter(|parameter| {
                parameter.fields.len() == 1
                    && edit.value.is_some()
                    && !self.is_shared_parameter(parameter.site)
            });
            // The template belongs to an Application only if it is the sole one.
            match parameter {
                Some(parameter) if is_editable(parameter.site) => {
                    mapped.input_edits.push(parameter.build_scalar_edit(edit.value.as_ref()))
                }
                None if objects.len() == 1 && is_editable(&self.site) => {
                    mapped.input_edits.push(self.get_template_site(&edit.path).build_edit(edit.value.clone()))
                }
                _ => mapped.failures.push((
                    object_index,
                    build_unmapped_field_error(&objects[object_index].data, &edit.path),
                )),
            }
        }
        Ok(mapped)
    }

    fn locate_fields(&self, objects: &[ManifestObject], fields: &[ObjectField]) -> Vec<FieldSource> {
        let trace = self.trace_parameters(objects);
        let find_site = |(index, path): &ObjectField| {
            trace
                .find_scalar(*index, path)
                .map_or_else(|| self.get_template_site(path), |parameter| parameter.site.clone())
        };
        fields.iter().map(find_site).map(FieldSource::Site).collect()
    }

    fn get_printed_output(&self) -> PrintedOutput {
        PrintedOutput::Files(Vec::new())
    }
}
