//! The report as a terminal table, in the widest layout that fits the terminal.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use comfy_table::{Cell, Color, ColumnConstraint, Table, Width};

use super::cells::{self, format_bounds, format_change, format_usage};
use super::terminal::{TerminalStyle, sanitize_text};
use crate::k8s::resource::Field::{Limit, Request};
use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::k8s::time::Period;
use crate::sizing::advice::Status;
use crate::sizing::report_view::{ReportView, Row};

/// A layout is rejected if it would shrink the name column below this width.
const MIN_NAME_WIDTH: u16 = 34;
const MAX_NOTES_WIDTH: u16 = 30;

type Column = (&'static str, fn(Row) -> String);

const KIND: Column = ("KIND", |(workload, _)| workload.id.kind.to_string());
const PODS: Column = ("PODS", |(workload, _)| workload.replicas.to_string());
const CPU_P90: Column = ("CPU P90", |(_, advice)| format_usage(advice, Cpu, |usage| usage.p90));
const CPU_BOUNDS: Column = ("CPU BOUNDS", |(_, advice)| format_bounds(Cpu, advice.bounds.cpu));
const CPU_REQUEST: Column = ("CPU REQUEST", |(_, advice)| format_change(advice, Cpu, Request));
const CPU_LIMIT: Column = ("CPU LIMIT", |(_, advice)| format_change(advice, Cpu, Limit));
const MEMORY_P95: Column = ("MEM P95", |(_, advice)| format_usage(advice, Memory, |usage| usage.p95));
const MEMORY_PEAK: Column = ("MEM PEAK", |(_, advice)| format_usage(advice, Memory, |usage| usage.max));
const MEMORY_BOUNDS: Column = ("MEM BOUNDS", |(_, advice)| format_bounds(Memory, advice.bounds.memory));
const MEMORY_REQUEST: Column = ("MEM REQUEST", |(_, advice)| format_change(advice, Memory, Request));
const MEMORY_LIMIT: Column = ("MEM LIMIT", |(_, advice)| format_change(advice, Memory, Limit));
const STATUS: Column = ("STATUS", |(_, advice)| advice.status.as_str().to_owned());
const SHORT_STATUS: Column = ("STATUS", |(_, advice)| {
    let label = match advice.status {
        Status::InsufficientData => "no data",
        status => status.get_abbreviation().unwrap_or(status.as_str()),
    };
    label.to_owned()
});
const NOTES: Column = ("NOTES", |row| cells::list_note_labels(row).join(", "));
const CHANGE_RISK: Column = ("CHANGE RISK", |(_, advice)| cells::get_risk_level(advice).to_owned());
const NAME: Column = ("WORKLOAD", |row| sanitize_text(&format_name(row)));

const FULL_LAYOUT: &[Column] = &[
    NAME,
    KIND,
    PODS,
    CPU_P90,
    CPU_BOUNDS,
    CPU_REQUEST,
    CPU_LIMIT,
    MEMORY_PEAK,
    MEMORY_BOUNDS,
    MEMORY_REQUEST,
    MEMORY_LIMIT,
    SHORT_STATUS,
    CHANGE_RISK,
    NOTES,
];
const MEDIUM_LAYOUT: &[Column] = &[
    NAME,
    PODS,
    CPU_P90,
    CPU_REQUEST,
    CPU_LIMIT,
    MEMORY_PEAK,
    MEMORY_REQUEST,
    MEMORY_LIMIT,
    SHORT_STATUS,
    NOTES,
];
const NARROW_LAYOUT: &[Column] = &[
    ("WORKLOAD", format_name_and_notes),
    CPU_P90,
    CPU_REQUEST,
    MEMORY_PEAK,
    MEMORY_REQUEST,
    MEMORY_LIMIT,
    SHORT_STATUS,
];
const MINIMAL_LAYOUT: &[Column] = &[
    ("WORKLOAD", format_name_and_notes),
    ("CPU", |row| CPU_REQUEST.1(row).replace(' ', "")),
    ("MEMORY", |row| MEMORY_REQUEST.1(row).replace(' ', "")),
    ("MEM LIMIT", |row| MEMORY_LIMIT.1(row).replace(' ', "")),
    SHORT_STATUS,
];
const WIDE_LAYOUT: &[Column] = &[
    ("NAMESPACE", |(workload, _)| sanitize_text(&workload.id.namespace)),
    KIND,
    ("WORKLOAD", |(workload, _)| workload.id.name.clone()),
    ("CONTAINER", |(_, advice)| advice.container.clone()),
    PODS,
    ("HISTORY", |(_, advice)| Period(advice.history_seconds).to_string()),
    CPU_P90,
    ("CPU MAX", |(_, advice)| format_usage(advice, Cpu, |usage| usage.max)),
    CPU_BOUNDS,
    CPU_REQUEST,
    CPU_LIMIT,
    ("THROTTLED", |(_, advice)| cells::format_percent(advice.throttled_ratio)),
    MEMORY_P95,
    MEMORY_PEAK,
    MEMORY_BOUNDS,
    MEMORY_REQUEST,
    MEMORY_LIMIT,
    ("OOMS", |(_, advice)| advice.oom_kill_count.to_string()),
    ("VPA TARGET", |(_, advice)| {
        [Cpu, Memory]
            .map(|resource| cells::format_amount(resource, advice.vpa[resource].map(|vpa| vpa.target)))
            .join("/")
    }),
    STATUS,
    CHANGE_RISK,
    NOTES,
    ("REASONS", |row| cells::describe_changes(row).join(" ")),
];

fn format_name((workload, advice): Row) -> String {
    let container =
        if workload.containers.len() > 1 { format!("/{}", advice.container) } else { String::new() };
    format!("{}/{}{container}", workload.id.namespace, workload.id.name)
}

/// Narrow layouts have no columns for the CPU limit and the notes, so these go below the name.
fn format_name_and_notes(row: Row) -> String {
    let limit = row.1.get_change(Cpu, Limit);
    let limit = (limit.current != limit.recommended)
        .then(|| format!("CPU limit {}", CPU_LIMIT.1(row).replace(' ', "")));
    limit
        .into_iter()
        .chain(cells::list_note_labels(row))
        .fold(sanitize_text(&format_name(row)), |lines, note| format!("{lines}\n  {}", sanitize_text(&note)))
}

pub fn write_report(
    out: &mut impl Write,
    report_view: &ReportView,
    terminal: TerminalStyle,
) -> io::Result<()> {
    let mut layouts = [FULL_LAYOUT, MEDIUM_LAYOUT, NARROW_LAYOUT, MINIMAL_LAYOUT].into_iter().peekable();
    while let Some(columns) = layouts.next() {
        let mut table = build_table(&report_view.rows, columns, terminal);
        let mut widths = table.column_max_content_widths();
        if let Some(notes_width) = widths.last_mut() {
            *notes_width = MAX_NOTES_WIDTH.min(*notes_width);
        }
        let name_width = terminal.width.saturating_sub(widths[1..].iter().map(|width| width + 2).sum());
        if name_width >= MIN_NAME_WIDTH.min(widths[0]) || layouts.peek().is_none() {
            for (index, delimiter, width) in
                [(0, '/', name_width.max(12) + 2), (columns.len() - 1, ' ', MAX_NOTES_WIDTH)]
            {
                if let Some(column) = table.column_mut(index) {
                    column
                        .set_delimiter(delimiter)
                        .set_constraint(ColumnConstraint::UpperBoundary(Width::Fixed(width)));
                }
            }
            write_reasons(out, report_view, terminal)?;
            return write_tables_and_summary(out, &table, report_view, terminal);
        }
    }
    Ok(())
}

/// Writes every column, with one unwrapped line per container.
pub fn write_wide_report(
    out: &mut impl Write,
    report_view: &ReportView,
    terminal: TerminalStyle,
) -> io::Result<()> {
    write_tables_and_summary(
        out,
        &build_table(&report_view.rows, WIDE_LAYOUT, terminal),
        report_view,
        terminal,
    )
}

fn build_table(rows: &[Row], columns: &[Column], terminal: TerminalStyle) -> Table {
    let mut table = terminal.create_table(columns.iter().map(|(header, _)| *header));
    let has_kind_column = columns.iter().any(|(header, _)| *header == KIND.0);
    let mut kinds_by_name = HashMap::<_, HashSet<_>>::new();
    for (workload, _) in rows {
        kinds_by_name
            .entry((&workload.id.namespace, &workload.id.name))
            .or_default()
            .insert(&workload.id.kind);
    }
    for &row in rows {
        let id = &row.0.id;
        table.add_row(columns.iter().enumerate().map(|(index, (header, format_cell))| {
            let is_ambiguous =
                index == 0 && !has_kind_column && kinds_by_name[&(&id.namespace, &id.name)].len() > 1;
            // The first column may span several lines, and its formatter sanitizes each of them.
            let text = if index == 0 { format_cell(row) } else { sanitize_text(&format_cell(row)) };
            let cell = Cell::new(if is_ambiguous {
                format!("{text}\n  {}", sanitize_text(id.kind.as_str()))
            } else {
                text
            });
            if *header == STATUS.0 { cell.fg(get_status_color(row.1.status)) } else { cell }
        }));
    }
    table
}

fn get_status_color(status: Status) -> Color {
    match status {
        Status::Underprovisioned | Status::Failed => Color::Red,
        Status::Unset => Color::Magenta,
        Status::Overprovisioned => Color::Yellow,
        Status::Ok => Color::Green,
        Status::InsufficientData => Color::DarkGrey,
    }
}

/// Called before the table is written, so that the table and the totals remain visible in the terminal.
fn write_reasons(out: &mut impl Write, report_view: &ReportView, terminal: TerminalStyle) -> io::Result<()> {
    for &row in report_view.rows.iter().filter(|(_, advice)| advice.risk.is_some()) {
        terminal.write_paragraph(out, "", &format_name(row))?;
        for line in cells::describe_changes_and_risk(row) {
            terminal.write_paragraph(out, "  - ", &line)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_tables_and_summary(
    out: &mut impl Write,
    table: &Table,
    report_view: &ReportView,
    terminal: TerminalStyle,
) -> io::Result<()> {
    if report_view.report.workloads.is_empty() {
        return Ok(());
    }
    if !table.is_empty() {
        writeln!(out, "{}\n", table.trim_fmt())?;
    }
    if !report_view.idle_rows.is_empty() {
        let headers = cells::IDLE_HEADERS.map(str::to_uppercase);
        let rows = report_view.idle_rows.iter().map(|row| cells::get_idle_cells(report_view, *row));
        terminal.write_split_table(out, headers.iter().map(String::as_str), rows)?;
    }
    if let Some(grouping) = &report_view.options.grouping {
        let headers: Vec<_> =
            [grouping.get_name()].into_iter().chain(cells::GROUP_HEADERS).map(str::to_uppercase).collect();
        terminal.write_split_table(
            out,
            headers.iter().map(String::as_str),
            report_view.groups.iter().map(cells::get_group_cells),
        )?;
    }
    for line in cells::format_summary(report_view) {
        terminal.write_paragraph(out, "", &line)?;
    }
    terminal.write_paragraph(
        out,
        "",
        "`kubectl rightsize explain TYPE/NAME` shows the sizing steps and notes.",
    )
}
