//! The report as CSV. Numbers are in cores and bytes, and unset values are empty cells.

use std::io::{self, Write};

use super::document::{OutputNumber, ResourceRow};
use crate::k8s::resource::Resource;
use crate::sizing::report_view::{ReportView, Row};

type ResourceColumn = (&'static str, fn(&ResourceRow) -> Option<OutputNumber>);

const LEADING_HEADERS: [&str; 6] = ["namespace", "kind", "workload", "container", "replicas", "status"];
const TRAILING_HEADERS: [&str; 12] = [
    "oom_kills",
    "throttled_ratio",
    "notes",
    "monthly_cost",
    "monthly_savings",
    "monthly_increase",
    "group",
    "risk",
    "risk_reason",
    "reasons",
    "cluster",
    "history_end",
];
const RESOURCE_COLUMNS: [ResourceColumn; 14] = [
    ("p50", |row| row.usage.p50),
    ("p90", |row| row.usage.p90),
    ("p95", |row| row.usage.p95),
    ("p99", |row| row.usage.p99),
    ("max", |row| row.usage.max),
    ("current_request", |row| row.current.request),
    ("current_limit", |row| row.current.limit),
    ("lower", |row| row.bounds.lower),
    ("target", |row| row.bounds.target),
    ("upper", |row| row.bounds.upper),
    ("recommended_request", |row| row.recommended.request),
    ("recommended_limit", |row| row.recommended.limit),
    ("current_hpa_target", |row| Some(OutputNumber::Integer(row.hpa_target?.current.into()))),
    ("recommended_hpa_target", |row| Some(OutputNumber::Integer(row.hpa_target?.recommended.into()))),
];

pub fn write_report(out: &mut impl Write, report_view: &ReportView) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let resource_headers = Resource::ALL
        .into_iter()
        .flat_map(|resource| RESOURCE_COLUMNS.map(|(name, _)| format!("{}_{name}", resource.as_key())));
    writer.write_record(
        LEADING_HEADERS
            .map(str::to_owned)
            .into_iter()
            .chain(resource_headers)
            .chain(TRAILING_HEADERS.map(str::to_owned)),
    )?;
    for row in &report_view.rows {
        writer.write_record(build_record(report_view, *row))?;
    }
    writer.flush()
}

fn build_record(report_view: &ReportView, (workload, advice): Row) -> Vec<String> {
    let format_number =
        |value: Option<OutputNumber>| value.map(|value| value.to_string()).unwrap_or_default();
    let mut record: Vec<_> =
        [&workload.id.namespace, workload.id.kind.as_str(), &workload.id.name, &advice.container]
            .map(escape_formula)
            .into();
    record.extend([workload.replicas.to_string(), advice.status.as_str().to_owned()]);
    for resource in Resource::ALL {
        let row = ResourceRow::from_advice(workload, advice, resource);
        record.extend(RESOURCE_COLUMNS.map(|(_, get_value)| format_number(get_value(&row))));
    }
    let notes: Vec<_> = advice.iter_notes().map(|note| note.code.name()).collect();
    record.extend([
        advice.oom_kill_count.to_string(),
        format_number(advice.throttled_ratio.map(OutputNumber::from_rounded)),
        notes.join(" "),
    ]);
    let cost = report_view.options.prices.compute_cost(advice);
    record.extend([cost.current, cost.savings, cost.increases].map(|amount| format!("{amount:.2}")));
    record.push(
        report_view
            .options
            .grouping
            .as_ref()
            .map(|grouping| escape_formula(grouping.get_group_key(workload)))
            .unwrap_or_default(),
    );
    let risk = advice.risk.as_ref().map(|risk| [risk.level.as_str().to_owned(), risk.to_string()]);
    record.extend(risk.unwrap_or_default());
    record.push(escape_formula(&super::cells::describe_changes((workload, advice)).join(" ")));
    record.push(escape_formula(report_view.report.origin.cluster.as_deref().unwrap_or_default()));
    record.push(crate::k8s::time::format_rfc3339(report_view.report.window.end));
    record
}

/// Prevents CSV injection: spreadsheets evaluate a cell that starts with a formula character.
fn escape_formula(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell.to_owned() }
}
