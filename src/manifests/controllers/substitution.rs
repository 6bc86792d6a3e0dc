//! Flux's post-build variable substitution, which follows the syntax of Bash.

use std::collections::BTreeMap;

use crate::yaml::{self, YamlValue};

const OPT_OUT_KEY: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// The variables of one Kustomization.
pub struct Variables {
    pub values: BTreeMap<String, String>,
    /// True if a source of variables is not in the repository. A reference to an unknown variable then
    /// remains.
    pub is_incomplete: bool,
}

impl Variables {
    pub fn substitute_object(&self, object: &YamlValue) -> YamlValue {
        let metadata =
            ["metadata.labels", "metadata.annotations"].into_iter().filter_map(|keys| object.get(keys));
        let mut entries = metadata.flat_map(YamlValue::iter_entries);
        if entries.any(|(key, value)| key == OPT_OUT_KEY && value.as_text() == Some("disabled")) {
            return object.clone();
        }
        self.substitute_value(object)
    }

    fn substitute_value(&self, value: &YamlValue) -> YamlValue {
        match value {
            YamlValue::Map(map) => YamlValue::Map(
                map.iter()
                    .map(|(key, value)| (self.substitute_text(key), self.substitute_value(value)))
                    .collect(),
            ),
            YamlValue::List(items) => {
                YamlValue::List(items.iter().map(|item| self.substitute_value(item)).collect())
            }
            YamlValue::Scalar(scalar) if scalar.text.contains("${") => {
                let (original, text) = (&scalar.text, self.substitute_text(&scalar.text));
                // Flux substitutes in the serialized object, where a string has quotes only if it needs them.
                // The result of an unquoted one is parsed again, and may be a number or a list.
                let was_unquoted = original.starts_with(|c: char| c == '$' || c.is_alphanumeric())
                    && !["\n", ": ", " #"].iter().any(|special| original.contains(special));
                let parsed = (was_unquoted && !text.contains("${"))
                    .then(|| yaml::parse_tool_output(&format!("value: {text}\n")));
                let parsed = parsed.and_then(|documents| documents.ok()?.first()?.get("value").cloned());
                parsed.unwrap_or_else(|| YamlValue::from_string(text))
            }
            YamlValue::Scalar(_) => value.clone(),
        }
    }

    fn substitute_text(&self, text: &str) -> String {
        let (mut result, mut rest) = (String::new(), text);
        while let Some(start) = rest.find('$') {
            result.push_str(&rest[..start]);
            rest = &rest[start..];
            let (replacement, length) = match find_closing_brace(rest) {
                _ if rest.starts_with("$$") => ("$".to_owned(), 2),
                Some(end) => (
                    self.evaluate_expression(&rest[2..end]).unwrap_or_else(|| rest[..=end].to_owned()),
                    end + 1,
                ),
                None => ("$".to_owned(), 1),
            };
            result.push_str(&replacement);
            rest = &rest[length..];
        }
        result + rest
    }

    /// Returns `None` for an unknown value or an unsupported operator.
    fn evaluate_expression(&self, expression: &str) -> Option<String> {
        let (name, operation) = expression.split_at(
            expression.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(expression.len()),
        );
        let value = self.values.get(name).map(String::as_str);
        if let Some(default) = [":=", ":-", "="].iter().find_map(|operator| operation.strip_prefix(operator))
        {
            return Some(
                value
                    .filter(|value| !value.is_empty())
                    .map_or_else(|| self.substitute_text(default), str::to_owned),
            );
        }
        let value = value.or((!self.is_incomplete && !name.is_empty()).then_some(""))?;
        let split_pair = |arguments| str::split_once(arguments, '/').unwrap_or((arguments, ""));
        Some(match operation.split_at_checked(1).unwrap_or(("", operation)) {
            ("", "") => value.to_owned(),
            ("^", "^") => value.to_uppercase(),
            (",", ",") => value.to_lowercase(),
            (":", range) => {
                let (start, length) = range.split_once(':').unwrap_or((range, ""));
                value.chars().skip(start.parse().ok()?).take(length.parse().unwrap_or(usize::MAX)).collect()
            }
            (_, pattern) if pattern.contains(['*', '?', '[', '$', '#', '%']) => return None,
            ("/", arguments) => match arguments.strip_prefix('/').map(split_pair) {
                Some((from, to)) => value.replace(from, to),
                None => value.replacen(split_pair(arguments).0, split_pair(arguments).1, 1),
            },
            ("#", prefix) => value.strip_prefix(prefix).unwrap_or(value).to_owned(),
            ("%", suffix) => value.strip_suffix(suffix).unwrap_or(value).to_owned(),
            _ => return None,
        })
    }
}

/// Returns the offset of the brace that closes the `${` at the start of `text`.
fn find_closing_brace(text: &str) -> Option<usize> {
    // Bounds the scan, so that many unclosed references take linear time.
    const MAX_EXPRESSION_BYTES: usize = 1000;
    let mut depth = 0;
    let mut bytes = text.starts_with("${").then(|| text.bytes().take(MAX_EXPRESSION_BYTES))?;
    bytes.position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_variables(is_incomplete: bool) -> Variables {
        let values = [("APP", "web-api"), ("PORT", "80"), ("EMPTY", "")];
        Variables {
            values: values.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            is_incomplete,
        }
    }

    #[test]
    fn substitute_text_follows_bash_syntax() {
        for (text, expected) in [
            ("${APP}-db $APP $${APP}", "web-api-db $APP ${APP}"),
            ("${MISSING}|${MISSING:=a}|${EMPTY:-b}|${MISSING:=${APP}}", "|a|b|web-api"),
            ("${APP:0:3} ${APP/-/_} ${APP^^} ${APP%-api}", "web web_api WEB-API web"),
            ("${APP%-*} ${unclosed", "${APP%-*} ${unclosed"),
        ] {
            assert_eq!(create_variables(false).substitute_text(text), expected);
        }
        assert_eq!(create_variables(true).substitute_text("${APP}.${DOMAIN}"), "web-api.${DOMAIN}");
    }

    #[test]
    fn substitute_object_retypes_unquoted_values_and_honours_the_opt_out() {
        let substitute = |text: &str| {
            create_variables(false).substitute_object(&yaml::parse_tool_output(text).unwrap()[0]).to_json()
        };
        assert_eq!(substitute("{a: '${PORT}', b: 'x: ${PORT}'}"), serde_json::json!({"a": 80, "b": "x: 80"}));
        let opted_out = format!("{{metadata: {{labels: {{{OPT_OUT_KEY}: disabled}}}}, a: '${{PORT}}'}}");
        assert_eq!(substitute(&opted_out)["a"], "${PORT}");
    }
}
