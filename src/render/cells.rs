//! Formatting functions shared by the human-readable output formats.

pub use crate::commands::console::format_count;
use crate::k8s::resource::{Amount, Bounds, Field, Resource};
use crate::k8s::time::{HOUR, Period, Window, format_instant};
use crate::k8s::workload::ObjectId;
use crate::sizing::advice::{Change, Code, ContainerAdvice, Reason, Report, Usage};
use crate::sizing::note::Note;
use crate::sizing::report_view::{ReportView, Row, Totals};
use crate::sizing::usage::origin::DataOrigin;

pub const EMPTY_CELL: &str = "-";

pub fn format_amount(resource: Resource, amount: Option<Amount>) -> String {
    amount.map_or_else(|| EMPTY_CELL.to_owned(), |amount| resource.format_bound(amount))
}

/// Formats a change as `2 → 320m`, or as a single value if it is unchanged.
pub fn format_change(advice: &ContainerAdvice, resource: Resource, field: Field) -> String {
    let Change { current, recommended } = advice.get_change(resource, field);
    match recommended {
        _ if current == recommended => format_amount(resource, current),
        None => format!("{} → none", format_amount(resource, current)),
        Some(recommended) => {
            format!("{} → {}", format_amount(resource, current), resource.format_amount(recommended))
        }
    }
}

pub fn format_usage(
    advice: &ContainerAdvice,
    resource: Resource,
    select_statistic: fn(Usage) -> f64,
) -> String {
    advice.usage[resource]
        .map_or_else(|| EMPTY_CELL.to_owned(), |usage| resource.format_usage(select_statistic(usage)))
}

pub fn format_bounds(resource: Resource, bounds: Option<Bounds>) -> String {
    bounds.map_or_else(
        || EMPTY_CELL.to_owned(),
        |bounds| {
            [bounds.lower, bounds.target, bounds.upper].map(|bound| resource.format_bound(bound)).join("/")
        },
    )
}

pub fn format_percent(ratio: Option<f64>) -> String {
    ratio.map_or_else(|| EMPTY_CELL.to_owned(), |ratio| format!("{:.1}%", ratio * 100.0))
}

pub fn list_hpa_target_changes((workload, advice): Row) -> Vec<String> {
    let describe_change = |resource| {
        let Change { current, recommended } = workload.find_hpa_target(advice, resource)?;
        (current != recommended).then(|| format!("HPA {resource} {current}%→{recommended}%"))
    };
    Resource::ALL.into_iter().filter_map(describe_change).collect()
}

/// Lists any HPA target change, then the note codes. The target is first because the request must not be
/// applied without it.
pub fn list_note_labels((workload, advice): Row) -> Vec<String> {
    let mut labels = list_hpa_target_changes((workload, advice));
    // A target change replaces the code of the HPA's notes.
    let mut listed_codes = if labels.is_empty() { Vec::new() } else { vec![Code::Hpa] };
    labels.extend(describe_pod_limit_change((workload, advice)));
    for code in advice.iter_notes().map(|entry| entry.code) {
        if !listed_codes.contains(&code) {
            listed_codes.push(code);
            labels.push(code.name().to_owned());
        }
    }
    labels
}

fn describe_pod_limit_change((workload, advice): Row) -> Option<String> {
    let Change { current, recommended } = workload.pod_resources.map(|resources| resources.memory.limit);
    (current != recommended && advice.oom_floor > current).then(|| {
        format!(
            "pod limit {}→{}",
            format_amount(Resource::Memory, current),
            format_amount(Resource::Memory, recommended)
        )
    })
}

/// Describes each change to a container's values. Changes with the same reason share a line.
pub fn describe_changes(row @ (_, advice): Row) -> Vec<String> {
    let mut lines: Vec<(Vec<String>, &Note)> = Vec::new();
    for Reason { resource, field, note } in &advice.reasons {
        let value = format!("{resource} {field} {}", format_change(advice, *resource, *field));
        match lines.iter_mut().find(|(_, existing_note)| *existing_note == note) {
            Some((values, _)) => values.push(value),
            None => lines.push((vec![value], note)),
        }
    }
    let last_pod_note = advice.iter_notes().filter(|note| note.code == Code::PodResources).last();
    lines.extend(
        describe_pod_limit_change(row).zip(last_pod_note).map(|(value, entry)| (vec![value], &entry.note)),
    );
    lines.into_iter().map(|(values, note)| format!("{}: {note}", values.join(", "))).collect()
}

pub fn describe_risk(advice: &ContainerAdvice) -> Option<String> {
    advice.risk.as_ref().map(|risk| format!("Change risk is {}: {risk}.", risk.level.as_str()))
}

/// Describes the changes and their reasons, followed by the change risk.
pub fn describe_changes_and_risk(row: Row) -> Vec<String> {
    describe_changes(row).into_iter().chain(describe_risk(row.1)).collect()
}

/// Describes the changes and risk of each patchable container of workload `id`, prefixed with the container's
/// name.
pub fn describe_workload_changes(report: &Report, id: &ObjectId) -> Vec<String> {
    let Ok(index) = report.workloads.binary_search_by(|workload| workload.id.cmp(id)) else {
        return Vec::new();
    };
    let workload = &report.workloads[index];
    let describe = |advice| {
        describe_changes_and_risk((workload, advice))
            .into_iter()
            .map(move |line| format!("{}: {line}", advice.container))
    };
    workload.containers.iter().filter(|advice| advice.is_patchable).flat_map(describe).collect()
}

/// The code and the text of a note.
pub struct FormattedNote {
    pub code: Code,
    pub message: String,
}

/// Returns the notes that do not duplicate the reason for a change.
pub fn get_other_notes(advice: &ContainerAdvice) -> impl Iterator<Item = FormattedNote> {
    advice
        .iter_notes()
        .filter(|entry| advice.reasons.iter().all(|reason| reason.note != entry.note))
        .map(|entry| FormattedNote { code: entry.code, message: entry.to_string() })
}

pub fn get_risk_level(advice: &ContainerAdvice) -> &'static str {
    advice.risk.as_ref().map_or(EMPTY_CELL, |risk| risk.level.as_str())
}

pub const IDLE_HEADERS: [&str; 5] =
    ["Idle container", "Pods", "CPU request", "Memory request", "Cost a month"];

pub fn get_idle_cells(report_view: &ReportView, (workload, advice): Row) -> Vec<String> {
    let [cpu, memory] =
        Resource::ALL.map(|resource| format_amount(resource, advice.current[resource].request));
    let name = format!("{}/{}/{}", workload.id.namespace, workload.id.name, advice.container);
    vec![
        name,
        workload.replicas.to_string(),
        cpu,
        memory,
        format_money(report_view.options.prices.compute_cost(advice).current),
    ]
}

/// `history_seconds` is the longest history of any container.
pub fn format_window(window: Window, history_seconds: i64, origin: &DataOrigin) -> String {
    let cluster = match &origin.cluster {
        _ if origin.is_simulated => "a simulated cluster".to_owned(),
        Some(name) => format!("cluster {name}"),
        None => "an unnamed cluster".to_owned(),
    };
    let age = origin.age.map(|age| format!(" ({} ago)", age.format_long())).unwrap_or_default();
    let history_prefix = if history_seconds + HOUR < window.get_duration().0 {
        format!("{} found in ", Period(history_seconds))
    } else {
        String::new()
    };
    format!(
        "{history_prefix}{} of {cluster}, to {}{age}, in {} steps",
        window.get_duration(),
        format_instant(window.end),
        Period(window.step)
    )
}

pub fn format_history(report: &Report) -> String {
    let history_seconds =
        report.iter_rows().map(|(_, advice)| advice.history_seconds).max().unwrap_or_default();
    format!("History: {}.", format_window(report.window, history_seconds, &report.origin))
}

/// Formats a sum over many containers. `units` is in cores or bytes.
pub fn format_total(resource: Resource, units: f64) -> String {
    match resource {
        Resource::Cpu => format!("{units:.*}", if units < 10.0 { 2 } else { 1 }),
        Resource::Memory => format!("{:.*}Gi", if units < 1e10 { 2 } else { 1 }, units / 1024_f64.powi(3)),
    }
}

/// Formats with two decimals below 100, and otherwise as an integer with thousands separators.
pub fn format_money(amount: f64) -> String {
    if amount < 100.0 {
        return format!("{amount:.2}");
    }
    let digits = format!("{amount:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Returns the change of the total requests, as in `8.0 → 4.0`, and the relative change if it is defined.
pub fn format_total_request_parts(totals: &Totals, resource: Resource) -> (String, Option<String>) {
    let Change { current, recommended } = totals.reserved[resource];
    (
        format!("{} → {}", format_total(resource, current), format_total(resource, recommended)),
        (current > 0.0).then(|| format!("{:+.0}%", (recommended / current - 1.0) * 100.0)),
    )
}

pub fn format_total_requests(totals: &Totals, resource: Resource) -> String {
    match format_total_request_parts(totals, resource) {
        (change, Some(percent)) => format!("{change} ({percent})"),
        (change, None) => change,
    }
}

pub const GROUP_HEADERS: [&str; 6] = ["Containers", "CPU", "Memory", "Cost a month", "Savings", "Increases"];

pub fn get_group_cells((name, totals): &(&str, Totals)) -> Vec<String> {
    let leading_cells = [(*name).to_owned(), totals.count_containers().to_string()].into_iter();
    let costs = [totals.cost.current, totals.cost.savings, totals.cost.increases].map(format_money);
    leading_cells
        .chain(Resource::ALL.map(|resource| format_total_requests(totals, resource)))
        .chain(costs)
        .collect()
}

pub fn format_prices(report_view: &ReportView) -> String {
    let prices = &report_view.options.prices;
    format!("{} {} a core-hour and {} a GiB-hour", prices.hourly.cpu, prices.currency, prices.hourly.memory)
}

/// Returns four summary lines: status counts, total requests, cost and history.
pub fn format_summary(report_view: &ReportView) -> [String; 4] {
    let ReportView { totals, report, rows, options, .. } = report_view;
    let counts: Vec<_> =
        totals.status_counts.iter().map(|(status, count)| format!("{count} {}", status.as_str())).collect();
    let truncation_note = if rows.len() < totals.count_containers() {
        format!(" Shown: the top {}.", rows.len())
    } else {
        String::new()
    };
    let [cpu, memory] = Resource::ALL.map(|resource| format_total_requests(totals, resource));
    let [cost, savings, increases] =
        [totals.cost.current, totals.cost.savings, totals.cost.increases].map(format_money);
    [
        format!(
            "{}: {}.{truncation_note}",
            format_count(totals.count_containers(), "container"),
            if counts.is_empty() { "none".to_owned() } else { counts.join(", ") }
        ),
        format!("Requests over all replicas: CPU {cpu}, memory {memory}."),
        format!(
            "Estimated cost: {cost} {} a month. Decreases save {savings}, and increases add \
             {increases}, at {}.",
            options.prices.currency,
            format_prices(report_view)
        ),
        format_history(report),
    ]
}
