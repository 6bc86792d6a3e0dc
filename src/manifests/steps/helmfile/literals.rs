//! Finds and replaces the literal quantities in a template, which cannot be parsed as YAML.

use std::ops::Range;
use std::path::PathBuf;

use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::manifests::file::FileChange;

/// A template's path and text.
pub struct TemplateFile {
    pub path: PathBuf,
    pub text: String,
}

/// A quantity or percentage in a template.
#[derive(Clone)]
pub struct Literal {
    pub file_index: usize,
    pub span: Range<usize>,
    /// `None` for a percentage.
    pub resource: Option<Resource>,
}

/// Returns the numbers that follow a key whose name suggests a quantity or an HPA target, up to the next key.
pub fn find_literals(file_index: usize, text: &str) -> Vec<Literal> {
    let (mut literals, mut line_start, mut key) = (Vec::new(), 0, String::new());
    for line in text.split_inclusive('\n') {
        let key_length = line.find(':').filter(|index| !line[..*index].contains('{'));
        if let Some(length) = key_length {
            key = line[..length].to_lowercase();
        }
        let mut offset = key_length.unwrap_or(0);
        // In a flow map, each key applies to the value after it.
        for token in line[offset..].split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '.') {
            let word = token.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            let is_percent = ["utiliz", "percent"].iter().any(|part| key.contains(part));
            let resource = [("cpu", Resource::Cpu), ("mem", Resource::Memory)]
                .into_iter()
                .find(|(part, _)| key.contains(part));
            if token.ends_with(':') && !word.is_empty() {
                key = word.to_lowercase();
            } else if (is_percent || resource.is_some())
                && word.starts_with(|c: char| c.is_ascii_digit())
                && word.parse::<Quantity>().is_ok()
            {
                let span = line_start + offset..line_start + offset + word.len();
                literals.push(Literal {
                    file_index,
                    span,
                    resource: if is_percent { None } else { resource.map(|(_, resource)| resource) },
                });
            }
            offset += token.len();
        }
        line_start += line.len();
    }
    literals
}

/// Returns the changes that replace each literal by its text.
pub fn replace_literals(files: &[TemplateFile], replacements: &[(&Literal, String)]) -> Vec<FileChange> {
    let build_change = |(file_index, file): (usize, &TemplateFile)| {
        let mut own_replacements: Vec<_> =
            replacements.iter().filter(|(literal, _)| literal.file_index == file_index).collect();
        own_replacements.sort_by_key(|(literal, _)| std::cmp::Reverse(literal.span.start));
        let mut text = file.text.clone();
        for (literal, replacement) in &own_replacements {
            // In a template action, only a quoted string can have a unit.
            let before = &file.text[..literal.span.start];
            let needs_quotes = before.rfind("{{") > before.rfind("}}")
                && !before.ends_with(['"', '`'])
                && replacement.parse::<f64>().is_err();
            text.replace_range(
                literal.span.clone(),
                &if needs_quotes { format!("{replacement:?}") } else { replacement.clone() },
            );
        }
        (!own_replacements.is_empty())
            .then(|| FileChange::from_texts(file.path.clone(), file.text.clone(), text))
    };
    files.iter().enumerate().filter_map(build_change).collect()
}
