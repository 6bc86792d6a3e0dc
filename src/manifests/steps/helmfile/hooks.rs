//! Disables the hooks of a helmfile, and confirms that on the rendered text. `helmfile build` would run them.

use crate::manifests::error::{ManifestError, Result};
use crate::yaml::{self, Path, YamlValue};

/// The events that `helmfile build` triggers.
const TRIGGERED_EVENTS: [&str; 2] = ["prepare", "cleanup"];
/// Precedes the numbered lines of each rendered part in Helmfile's debug log.
const PART_HEADING: &str = "rendering result of ";

/// Renames the triggered events in each `events` list of `text`.
pub fn disable_hooks(text: &str) -> String {
    let mut is_in_events = false;
    let rewrite_line = |line: &str| {
        is_in_events = line.contains("events:") || is_in_events && !line.contains(':');
        let events = if is_in_events { &TRIGGERED_EVENTS[..] } else { &[] };
        events.iter().fold(line.to_owned(), |line, event| line.replace(event, "disabled"))
    };
    text.split_inclusive('\n').map(rewrite_line).collect()
}

/// Returns the parts of a helmfile as the debug log of `helmfile list` shows them. Fails unless it is certain
/// that they have no active hook.
pub fn parse_rendered_parts(debug_log: &str) -> Result<Vec<YamlValue>> {
    let build_error = || ManifestError::UnsupportedFeature {
        feature: "a helmfile whose hooks cannot be disabled".to_owned(),
    };
    let mut parts = Vec::new();
    for section in format!("\n{debug_log}").split(&format!("\n{PART_HEADING}")).skip(1) {
        let lines = section.split('\n').skip(1).map_while(|line| {
            let (number, text) = line.split_once(':')?;
            number.trim_start().parse::<usize>().ok().map(|_| text.strip_prefix(' ').unwrap_or(text))
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        if text.contains("!!binary") {
            return Err(build_error());
        }
        parts.extend(yaml::parse_tool_output(&text).map_err(|_| build_error())?);
    }
    let mut has_active_hook = false;
    for part in &parts {
        part.walk_tree(&mut Path::new(), &mut |path, value| {
            has_active_hook |= path.contains(&"events".into())
                && value.as_text().is_some_and(|event| TRIGGERED_EVENTS.contains(&event));
            true
        });
    }
    if parts.is_empty() || has_active_hook { Err(build_error()) } else { Ok(parts) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_log(text: &str) -> String {
        let lines: String =
            text.lines().enumerate().map(|(index, line)| format!("{index:2}: {line}\n")).collect();
        format!("{PART_HEADING}\"helmfile.yaml.part.0\":\n{lines}\nmerged environment\n")
    }

    #[test]
    fn parse_rendered_parts_accepts_only_disabled_hooks() {
        let text = "hooks:\n- events:\n  - prepare\n  command: a\n- events: [cleanup]\n\
                    releases: [{name: cleanup}]\n";
        assert!(parse_rendered_parts(&format_log(text)).is_err());
        let parts = parse_rendered_parts(&format_log(&disable_hooks(text))).unwrap();
        assert_eq!(parts[0].get_items("releases")[0].get_text("name"), Some("cleanup"));
        for hidden_hook in ["x: &e prepare\nhooks: [{events: [*e]}]", r#"hooks: [{events: ["\x70repare"]}]"#]
        {
            assert!(parse_rendered_parts(&format_log(&disable_hooks(hidden_hook))).is_err(), "{hidden_hook}");
        }
        assert!(parse_rendered_parts("a log in another format").is_err());
    }
}
