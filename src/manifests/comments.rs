//! Finds the `# rightsize: NAMESPACE/KIND/NAME/CONTAINER` comments that map a `resources` key to a container.

use std::collections::HashMap;
use std::path::Path as FilePath;
use std::sync::Arc;

use super::error::{ManifestError, Result};
use super::file::{YamlFile, format_path, read_text};
use super::step::{InputDocument, Site};
use super::steps::mapping::ContainerMapping;
use crate::k8s::kind::Kind;
use crate::k8s::workload::ObjectId;
use crate::yaml::{Path, Segment, YamlValue};

const DIRECTIVE: &str = "rightsize:";

/// A comment applies to the key on its own line or, if it stands alone, to the next key.
pub fn find_comment_mappings(path: &FilePath) -> Result<Vec<ContainerMapping>> {
    let Ok((text, _)) = read_text(path) else { return Ok(Vec::new()) };
    if !text.contains(DIRECTIVE) {
        return Ok(Vec::new());
    }
    let lines: Vec<_> = text.lines().collect();
    let mut comments = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let comment =
            line.split('#').skip(1).find_map(|comment| comment.trim_start().strip_prefix(DIRECTIVE));
        if let Some(target) =
            comment.and_then(|comment| comment.split_whitespace().next()).filter(|word| word.contains('/'))
        {
            let key_offset = lines[index..].iter().position(|line| !line.trim_start().starts_with('#'));
            comments.push((index + key_offset.unwrap_or(0) + 1, target));
        }
    }
    if comments.is_empty() {
        return Ok(Vec::new());
    }
    let file = Arc::new(YamlFile::read(path)?);
    let blocks = index_resources_keys(&file);
    let build_mapping = |(line, target): (usize, &str)| {
        let origin = format!("{}:{line}", format_path(path));
        let [namespace, kind, name, container] = target.split('/').collect::<Vec<_>>()[..] else {
            return Err(ManifestError::InvalidMappingComment { location: origin, text: target.to_owned() });
        };
        let Some((site, resources)) = blocks.get(&line) else {
            return Err(ManifestError::MisplacedMappingComment { location: origin });
        };
        let known_kind = Kind::KNOWN.iter().find(|known_kind| known_kind.as_str().eq_ignore_ascii_case(kind));
        Ok(ContainerMapping {
            workload_id: ObjectId::new(namespace, known_kind.map_or_else(|| kind.into(), Kind::clone), name),
            container_name: container.to_owned(),
            live_container: None,
            site: site.clone(),
            resources: (*resources).clone(),
            creation_edit: None,
            origin,
        })
    };
    comments.into_iter().map(build_mapping).collect()
}

/// Returns the site and value of each key that ends in `resources`, by line.
fn index_resources_keys(file: &Arc<YamlFile>) -> HashMap<usize, (Site, &YamlValue)> {
    let mut blocks = HashMap::new();
    for (document_index, document) in file.yaml.documents.iter().enumerate() {
        let location_index = file.yaml.build_location_index(document_index);
        document.walk_tree(&mut Path::new(), &mut |path, value| {
            if matches!(path.last(), Some(Segment::Key(key)) if key.to_lowercase().ends_with("resources"))
                && (value.is_null() || matches!(value, YamlValue::Map(_)))
            {
                let site =
                    Site { document: InputDocument::File(file.clone(), document_index), path: path.clone() };
                blocks
                    .entry(location_index.find_location(file.yaml.as_text(), path).line)
                    .or_insert((site, value));
            }
            true
        });
    }
    blocks
}
