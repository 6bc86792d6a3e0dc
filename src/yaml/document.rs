//! A parsed text, and the verified editing of its documents.

use super::error::{YamlError, YamlErrorKind};
use super::location_index::{LocationIndex, TextLocation};
use super::parse::{self, DuplicateKeys, Node};
use super::value::{Edit, Segment, YamlValue};
use super::{rewrite, verify};

/// Parses the output of Helm or Kustomize. Charts can emit duplicate keys, and the last value wins.
pub fn parse_tool_output(text: &str) -> Result<Vec<YamlValue>, YamlError> {
    Ok(expand_documents(&parse::parse_documents(text, DuplicateKeys::Allowed)?.0))
}

fn expand_documents(roots: &[Node]) -> Vec<YamlValue> {
    roots.iter().map(|root| root.expand_aliases(&Default::default())).collect()
}

/// A parsed YAML or JSON file, with its source text.
pub struct ParsedYaml {
    text: String,
    roots: Vec<Node>,
    /// Each document's value, with aliases and merge keys expanded.
    pub documents: Vec<YamlValue>,
    /// The number of keys and values in `documents`.
    pub node_count: usize,
}

impl ParsedYaml {
    pub fn parse(text: String) -> Result<Self, YamlError> {
        let (roots, node_count) = parse::parse_documents(&text, DuplicateKeys::Rejected)?;
        Ok(Self { documents: expand_documents(&roots), roots, text, node_count })
    }

    pub fn as_text(&self) -> &str {
        &self.text
    }

    /// Returns the line of the value at `path`, or of its nearest ancestor that is present in the text.
    pub fn find_line(&self, document_index: usize, path: &[Segment]) -> usize {
        self.roots.get(document_index).map_or(1, |root| root.find_line(path))
    }

    pub fn build_location_index(&self, document_index: usize) -> LocationIndex {
        LocationIndex::from_root(&self.roots[document_index])
    }

    pub fn find_location(&self, document_index: usize, path: &[Segment]) -> TextLocation {
        self.build_location_index(document_index).find_location(&self.text, path)
    }

    /// Returns the text after applying `edits`, each paired with a document index. Fails unless a second
    /// parser confirms that no other value changed.
    pub fn apply_edits(&self, edits: &[(usize, Edit)]) -> Result<String, YamlError> {
        let Some((first_document, edit)) = edits.first() else { return Ok(self.text.clone()) };
        let mut edited_documents = std::collections::BTreeMap::new();
        for (document, edit) in edits {
            edited_documents
                .entry(*document)
                .or_insert_with(|| self.documents[*document].clone())
                .apply_edit(edit);
        }
        let text = rewrite::rewrite_documents(
            &self.text,
            edited_documents.iter().map(|(document, data)| (&self.roots[*document], data)),
        );
        drop(edited_documents);
        match verify::verify_edits(&self.text, &text, edits) {
            Ok(()) => Ok(text),
            Err(cause) => {
                let document = match cause {
                    verify::VerificationError::UnexpectedChange { document_index } => Some(document_index),
                    _ => None,
                };
                let (document, edit) = edits
                    .iter()
                    .find(|(document_index, _)| Some(*document_index) == document)
                    .map_or((first_document, edit), |(document_index, edit)| (document_index, edit));
                Err(YamlError {
                    line: self.find_line(*document, &edit.path),
                    kind: YamlErrorKind::UnverifiedEdit,
                    cause: format!("the edit could not be verified: {cause}"),
                })
            }
        }
    }
}
