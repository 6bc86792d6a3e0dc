//! The report as Markdown, for an issue or a pull request.

use std::io::{self, Write};

use super::cells::{self, format_change, format_usage};
use crate::k8s::resource::Field::{Limit, Request};
use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::sizing::report_view::ReportView;

const HEADERS: [&str; 13] = [
    "Namespace",
    "Workload",
    "Container",
    "Pods",
    "CPU p90",
    "CPU request",
    "CPU limit",
    "Memory peak",
    "Memory request",
    "Memory limit",
    "Status",
    "Change risk",
    "Notes",
];

/// Escapes `text` so that it cannot create a link, an HTML tag, a mention or a table cell.
pub fn escape_markdown(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '@' | '$' => {
            format!("\\{c}")
        }
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    });
    escaped.collect()
}

fn write_table_header(out: &mut impl Write, headers: &[&str]) -> io::Result<()> {
    writeln!(out, "\n| {} |\n|{}", headers.join(" | "), "---|".repeat(headers.len()))
}

fn write_table_row(out: &mut impl Write, row: &[String]) -> io::Result<()> {
    writeln!(out, "| {} |", row.iter().map(|cell| escape_markdown(cell)).collect::<Vec<_>>().join(" | "))
}

pub fn write_report(out: &mut impl Write, report_view: &ReportView) -> io::Result<()> {
    for line in cells::format_summary(report_view) {
        writeln!(out, "- {}", escape_markdown(&line))?;
    }
    if let Some(grouping) = &report_view.options.grouping {
        write_table_header(
            out,
            &[&[&*escape_markdown(grouping.get_name())][..], &cells::GROUP_HEADERS].concat(),
        )?;
        report_view
            .groups
            .iter()
            .try_for_each(|group| write_table_row(out, &cells::get_group_cells(group)))?;
    }
    write_table_header(out, &HEADERS)?;
    for &(workload, advice) in &report_view.rows {
        let row = [
            workload.id.namespace.clone(),
            workload.id.to_string(),
            advice.container.clone(),
            workload.replicas.to_string(),
            format_usage(advice, Cpu, |usage| usage.p90),
            format_change(advice, Cpu, Request),
            format_change(advice, Cpu, Limit),
            format_usage(advice, Memory, |usage| usage.max),
            format_change(advice, Memory, Request),
            format_change(advice, Memory, Limit),
            advice.status.as_str().to_owned(),
            cells::get_risk_level(advice).to_owned(),
            cells::list_note_labels((workload, advice)).join(", "),
        ];
        write_table_row(out, &row)?;
    }
    if !report_view.idle_rows.is_empty() {
        write_table_header(out, &cells::IDLE_HEADERS)?;
        report_view
            .idle_rows
            .iter()
            .try_for_each(|row| write_table_row(out, &cells::get_idle_cells(report_view, *row)))?;
    }
    for &(workload, advice) in report_view
        .rows
        .iter()
        .filter(|(_, advice)| advice.risk.is_some() || advice.iter_notes().next().is_some())
    {
        writeln!(
            out,
            "\n**{}**\n",
            escape_markdown(&format!("{} {} {}", workload.id.namespace, workload.id, advice.container))
        )?;
        for line in cells::describe_changes_and_risk((workload, advice)) {
            writeln!(out, "- {}", escape_markdown(&line))?;
        }
        for note in cells::get_other_notes(advice) {
            writeln!(out, "- `{}`: {}", note.code.name(), escape_markdown(&note.message))?;
        }
    }
    Ok(())
}
