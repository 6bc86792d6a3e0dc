//! Substitutes parameters in the template of an ApplicationSet. Of Go templates, it evaluates field
//! references, `index`, and a few string functions.

use crate::manifests::error::{ManifestError, Result};
use crate::yaml::{Segment, YamlValue};

pub fn render_template(
    template: &YamlValue,
    parameters: &YamlValue,
    is_go_template: bool,
) -> Result<YamlValue> {
    let render_child = |child| render_template(child, parameters, is_go_template);
    Ok(match template {
        YamlValue::Map(map) => {
            let render_entry = |(key, value): (&String, _)| {
                Ok((render_text(key, parameters, is_go_template)?, render_child(value)?))
            };
            YamlValue::Map(map.iter().map(render_entry).collect::<Result<_>>()?)
        }
        YamlValue::List(items) => YamlValue::List(items.iter().map(render_child).collect::<Result<_>>()?),
        YamlValue::Scalar(scalar) if scalar.text.contains("{{") => {
            YamlValue::from_string(render_text(&scalar.text, parameters, is_go_template)?)
        }
        YamlValue::Scalar(_) => template.clone(),
    })
}

fn render_text(text: &str, parameters: &YamlValue, is_go_template: bool) -> Result<String> {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, (expression, after))) =
        rest.split_once("{{").and_then(|(before, rest)| Some((before, rest.split_once("}}")?)))
    {
        result.push_str(if expression.starts_with("- ") { before.trim_end() } else { before });
        rest = if expression.ends_with(" -") { after.trim_start() } else { after };
        let name = expression.trim_matches([' ', '-']);
        if is_go_template {
            let build_error =
                || ManifestError::UnsupportedFeature { feature: format!("the template expression `{name}`") };
            result.push_str(&evaluate_pipeline(name, parameters).ok_or_else(build_error)?);
        } else {
            // An unknown parameter remains in the text.
            let flat_value = parameters.iter_entries().find(|(key, _)| *key == name).map(|(_, value)| value);
            let value = flat_value.or_else(|| parameters.get(name)).and_then(YamlValue::as_text);
            result.push_str(&value.map_or_else(|| format!("{{{{{expression}}}}}"), str::to_owned));
        }
    }
    Ok(result + rest)
}

/// Returns `None` for an unsupported expression or a missing parameter.
fn evaluate_pipeline(pipeline: &str, parameters: &YamlValue) -> Option<String> {
    let find_field =
        |word: &str| if word == "." { Some(parameters) } else { parameters.get(word.strip_prefix('.')?) };
    let evaluate_operand = |word: &String| match word.starts_with('.') {
        true => find_field(word).and_then(YamlValue::as_text).map(str::to_owned),
        false => Some(word.clone()),
    };
    let mut piped_value: Option<Option<String>> = None;
    for command in pipeline.split('|') {
        let words = shlex::split(command)?;
        let (name, arguments) = words.split_first()?;
        let operands: Vec<_> = arguments.iter().map(evaluate_operand).chain(piped_value.take()).collect();
        piped_value = Some(match (name.as_str(), operands.as_slice()) {
            (_, []) if name.starts_with('.') => evaluate_operand(name),
            ("index", _) => {
                let to_segment =
                    |key: &String| key.parse().map_or_else(|_| Segment::Key(key.clone()), Segment::Index);
                let (collection, keys) = arguments.split_first()?;
                let value =
                    find_field(collection)?.get_by_path(&keys.iter().map(to_segment).collect::<Vec<_>>());
                value.and_then(YamlValue::as_text).map(str::to_owned)
            }
            ("default", [default, value]) => {
                value.clone().filter(|value| !value.is_empty()).or(default.clone())
            }
            ("lower", [Some(text)]) => Some(text.to_lowercase()),
            ("upper", [Some(text)]) => Some(text.to_uppercase()),
            ("quote", [Some(text)]) => Some(format!("{text:?}")),
            ("normalize", [Some(text)]) => {
                Some(text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-"))
            }
            ("replace", [Some(from), Some(to), Some(text)]) => Some(text.replace(from, to)),
            ("trimPrefix", [Some(prefix), Some(text)]) => {
                Some(text.strip_prefix(prefix).unwrap_or(text).to_owned())
            }
            ("trimSuffix", [Some(suffix), Some(text)]) => {
                Some(text.strip_suffix(suffix).unwrap_or(text).to_owned())
            }
            _ => return None,
        });
    }
    piped_value?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn render_text_evaluates_both_template_syntaxes() {
        let parameters = YamlValue::from(&serde_json::json!({
            "name": "Web", "path.basename": "flat", "path": {"segments": ["apps", "web"]},
        }));
        let render = |text, is_go_template| render_text(text, &parameters, is_go_template).ok();
        assert_eq!(render("{{name}}-{{ path.basename }}-{{other}}", false).unwrap(), "Web-flat-{{other}}");
        let go_template = r#"{{ .name | lower }}/{{index .path.segments 1}}/{{ .other | default "x" }}"#;
        assert_eq!(render(go_template, true).unwrap(), "web/web/x");
        assert_eq!([render("{{ .other }}", true), render("{{ if .name }}a{{ end }}", true)], [None, None]);
    }
}
