//! Locates fields in a chart's files when the user's values do not set them.

use std::collections::HashMap;
use std::path::{Path as FilePath, PathBuf};

use crate::k8s::workload::ObjectId;
use crate::manifests::file::{YamlFile, format_path, read_text};
use crate::manifests::object::get_object_id;
use crate::manifests::types::SourceLocation;
use crate::yaml::{self, Segment, TextLocation, YamlValue};

/// Maps values keys and rendered objects to a chart's values files and templates.
pub struct ChartLocator<'a> {
    chart_directory: &'a FilePath,
    /// In descending order of precedence. A subchart's file is paired with the subchart's name.
    values_files: Vec<(Option<Segment>, YamlFile)>,
    templates: HashMap<ObjectId, PathBuf>,
}

impl<'a> ChartLocator<'a> {
    pub fn new(chart: &'a FilePath, rendered: &str) -> Self {
        let subcharts = chart.join("charts").read_dir().into_iter().flatten().flatten();
        let subcharts = subcharts
            .map(|entry| (entry.file_name().to_str().map(Segment::from), entry.path().join("values.yaml")));
        let files = [(None, chart.join("values.yaml"))].into_iter();
        let values =
            files.chain(subcharts).filter_map(|(name, file)| Some((name, YamlFile::read(&file).ok()?)));
        let parse_template_source = |chunk: yaml::DocumentChunk| {
            let text = &rendered[chunk.byte_range];
            let (_, name) = text.lines().find_map(|line| line.strip_prefix("# Source: "))?.split_once('/')?;
            Some((get_object_id(yaml::parse_tool_output(text).ok()?.first()?), chart.join(name)))
        };
        Self {
            chart_directory: chart,
            values_files: values.collect(),
            templates: yaml::split_documents(rendered)
                .into_iter()
                .flatten()
                .filter_map(parse_template_source)
                .collect(),
        }
    }

    /// Locates `key` in the first values file that defines at least `depth` of its segments.
    pub fn locate_values_key(&self, key: &[Segment], depth: usize) -> Option<SourceLocation> {
        self.values_files.iter().find_map(|(subchart, file)| {
            let relative_key = key.strip_prefix(subchart.as_slice())?;
            (file.yaml.documents[0].count_existing_segments(relative_key) + key.len() - relative_key.len()
                >= depth)
                .then(|| file.locate_path(0, relative_key))
        })
    }

    /// Templates are not valid YAML, so this searches the text for the deepest key of `path` that `object`
    /// has.
    pub fn locate_template_field(&self, object: &YamlValue, path: &[Segment]) -> SourceLocation {
        let template = self.templates.get(&get_object_id(object));
        let Some((file, (text, _))) = template.and_then(|file| Some((file, read_text(file).ok()?))) else {
            return SourceLocation::from_line(format_path(&self.chart_directory.join("Chart.yaml")), 1);
        };
        let locate_key = |key: &Segment| {
            let key = format!("{key}:");
            text.lines().zip(1..).find_map(|(text, line)| {
                let start = text.len() - text.trim_start_matches([' ', '-']).len();
                let span = start..start + key.len() - 1;
                text[start..].starts_with(&key).then(|| TextLocation {
                    line,
                    column: start + 1,
                    excerpt: text[..span.end].to_owned(),
                    span,
                    comments: Vec::new(),
                })
            })
        };
        let file_start = SourceLocation::from_line(format_path(file), 1);
        SourceLocation {
            text_location: path[..object.count_existing_segments(path)]
                .iter()
                .rev()
                .find_map(locate_key)
                .unwrap_or(file_start.text_location),
            ..file_start
        }
    }
}
