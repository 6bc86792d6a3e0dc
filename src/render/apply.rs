//! Renders the plan of `apply`.

use std::collections::HashSet;
use std::io::{self, Write};

use serde_json::Value;

use super::TerminalStyle;
use super::cells::{self, EMPTY_CELL};
use crate::commands::apply::step::{FieldChange, Step};
use crate::sizing::advice::Report;

/// Writes the reasons for the changes to each workload in `steps`.
pub fn write_reasons(
    out: &mut impl Write,
    steps: &[Step],
    report: &Report,
    terminal: TerminalStyle,
) -> io::Result<()> {
    let ids: HashSet<_> = steps.iter().filter_map(|step| step.workload.as_ref()).collect();
    for workload in report.workloads.iter().filter(|workload| ids.contains(&workload.id)) {
        terminal.write_paragraph(out, "", &format!("{} {}", workload.id.namespace, workload.id))?;
        for line in cells::describe_workload_changes(report, &workload.id) {
            terminal.write_paragraph(out, "  - ", &line)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub fn write_plan(out: &mut impl Write, steps: &[Step], terminal: TerminalStyle) -> io::Result<()> {
    let format_value = |value: &Value| match value {
        Value::Null => EMPTY_CELL.to_owned(),
        other => other.as_str().map_or_else(|| other.to_string(), str::to_owned),
    };
    let rows = steps.iter().flat_map(|step| {
        step.changes.iter().enumerate().map(move |(index, FieldChange { path, container, before, after })| {
            let field = match (container, path.as_slice()) {
                (Some(_), [.., section, resource]) => format!("{section}.{resource}"),
                (None, [.., parent_key, section, resource]) if *parent_key == "resources".into() => {
                    format!("pod {section}.{resource}")
                }
                (_, [first, .., key]) if *first == "metadata".into() => key.to_string(),
                _ => "target %".to_owned(),
            };
            let [name, remark] =
                [format!("{} {}", step.id.namespace, step.id), step.remark.clone().unwrap_or_default()]
                    .map(|cell| if index == 0 { cell } else { String::new() });
            vec![
                name,
                container.clone().unwrap_or_default(),
                field,
                format!("{} → {}", format_value(before), format_value(after)),
                remark,
            ]
        })
    });
    terminal.write_table(out, ["OBJECT, IN ORDER", "CONTAINER", "FIELD", "CHANGE", ""], rows)
}
