//! Paths that continue into YAML embedded in a string, such as an inline patch or Argo CD's `helm.values`.
//! The segment after such a string is the index of one of its documents.

use std::collections::BTreeMap;

use super::document::{ParsedYaml, parse_tool_output};
use super::emit::to_text;
use super::error::YamlError;
use super::value::{Edit, Path, Segment, YamlValue};

/// Returns the path of the first string that `path` enters, the document index, and the remaining path.
pub fn split_embedded_path<'a>(
    root: &YamlValue,
    path: &'a [Segment],
) -> Option<(&'a [Segment], usize, &'a [Segment])> {
    let (string_path, remainder) = path.split_at(root.count_existing_segments(path));
    let [Segment::Index(document_index), inner_path @ ..] = remainder else { return None };
    root.get_by_path(string_path)?.as_text().map(|_| (string_path, *document_index, inner_path))
}

/// Returns the documents of a string, or nothing if the value is not a string of valid YAML.
pub fn parse_embedded_documents(value: &YamlValue) -> Vec<YamlValue> {
    value.as_text().and_then(|text| parse_tool_output(text).ok()).unwrap_or_default()
}

/// Returns a copy of the value at `path`, which may enter strings.
pub fn get_embedded_value(root: &YamlValue, path: &[Segment]) -> Option<YamlValue> {
    let Some((string_path, document_index, inner_path)) = split_embedded_path(root, path) else {
        return root.get_by_path(path).cloned();
    };
    get_embedded_value(
        parse_embedded_documents(root.get_by_path(string_path)?).get(document_index)?,
        inner_path,
    )
}

pub fn format_documents(documents: &[YamlValue]) -> String {
    documents.iter().map(to_text).collect::<Vec<_>>().join("---\n")
}

/// The edits inside each string, by the string's path. Each is paired with a document index.
type EditsByString = BTreeMap<Path, Vec<(usize, Edit)>>;

fn partition_edits<'a>(
    root: &YamlValue,
    edits: impl IntoIterator<Item = &'a Edit>,
) -> (Vec<Edit>, EditsByString) {
    let (mut direct_edits, mut edits_by_string) = (Vec::new(), EditsByString::new());
    for edit in edits {
        match split_embedded_path(root, &edit.path) {
            Some((string_path, document_index, inner_path)) => edits_by_string
                .entry(string_path.to_vec())
                .or_default()
                .push((document_index, Edit { path: inner_path.to_vec(), value: edit.value.clone() })),
            None => direct_edits.push(edit.clone()),
        }
    }
    (direct_edits, edits_by_string)
}

/// Returns `root` with `edits` applied. An edited string is reformatted, so it loses its comments.
pub fn apply_edits<'a>(root: &YamlValue, edits: impl IntoIterator<Item = &'a Edit>) -> YamlValue {
    let ((direct_edits, edits_by_string), mut result) = (partition_edits(root, edits), root.clone());
    for (string_path, inner_edits) in edits_by_string {
        let documents = root.get_by_path(&string_path).map(parse_embedded_documents).unwrap_or_default();
        let text = format_documents(&apply_document_edits(&documents, &inner_edits));
        result.apply_edit(&Edit::set(string_path, YamlValue::from_string(text)));
    }
    direct_edits.iter().for_each(|edit| result.apply_edit(edit));
    result
}

/// Applies `(document index, edit)` pairs as [`apply_edits`] does.
pub fn apply_document_edits(documents: &[YamlValue], edits: &[(usize, Edit)]) -> Vec<YamlValue> {
    let mut edits_by_document = vec![Vec::new(); documents.len()];
    for (document_index, edit) in edits.iter().filter(|(index, _)| *index < documents.len()) {
        edits_by_document[*document_index].push(edit);
    }
    documents.iter().zip(edits_by_document).map(|(document, edits)| apply_edits(document, edits)).collect()
}

/// Replaces the edits that enter a string by one edit of that string, which preserves its formatting.
pub fn flatten_embedded_edits(
    yaml: &ParsedYaml,
    edits: &[(usize, Edit)],
) -> Result<Vec<(usize, Edit)>, YamlError> {
    let mut edits_by_document: BTreeMap<usize, Vec<&Edit>> = BTreeMap::new();
    edits.iter().for_each(|(index, edit)| edits_by_document.entry(*index).or_default().push(edit));
    let mut flattened = Vec::new();
    for (document_index, edits) in edits_by_document {
        let document = &yaml.documents[document_index];
        let (direct_edits, edits_by_string) = partition_edits(document, edits);
        for (string_path, inner_edits) in edits_by_string {
            let text = document.get_by_path(&string_path).and_then(YamlValue::as_text).unwrap_or_default();
            let edited_text = ParsedYaml::parse(text.to_owned())
                .and_then(|inner| inner.apply_edits(&flatten_embedded_edits(&inner, &inner_edits)?))
                .map_err(|error| error.with_start_line(yaml.find_line(document_index, &string_path)))?;
            flattened.push((document_index, Edit::set(string_path, YamlValue::from_string(edited_text))));
        }
        flattened.extend(direct_edits.into_iter().map(|edit| (document_index, edit)));
    }
    Ok(flattened)
}
