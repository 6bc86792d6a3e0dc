//! The report as a self-contained HTML page. Its script inserts the embedded data only as text, never as
//! markup.

use std::io::{self, Write};

use base64::alphabet::STANDARD;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::cells::{self, format_money};
use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::time::Window;
use crate::sizing::advice::ContainerAdvice;
use crate::sizing::report_view::{self, Grouping, ReportView, Row};
use crate::sizing::usage::history::{Snapshot, WorkloadHistory};
use crate::sizing::usage::series::Series;

/// Each point covers two hours of a 14-day window.
const SPARKLINE_POINT_COUNT: i64 = 168;

pub fn write_report(out: &mut impl Write, report_view: &ReportView, snapshot: &Snapshot) -> io::Result<()> {
    let (cost, window) = (report_view.totals.cost, report_view.report.window);
    let grouping = report_view.options.grouping.clone().unwrap_or(Grouping::Namespace);
    let reserved =
        Resource::ALL.map(|resource| cells::format_total_request_parts(&report_view.totals, resource));
    let idle_rows: Vec<_> =
        report_view.idle_rows.iter().map(|row| cells::get_idle_cells(report_view, *row)).collect();
    let report_json = json!({
        "summary": cells::format_summary(report_view),
        "currency": report_view.options.prices.currency,
        "prices": cells::format_prices(report_view),
        "cost": {
            "current": format_money(cost.current),
            "savings": format_money(cost.savings),
            "increases": format_money(cost.increases),
        },
        "reserved": reserved,
        "idle": idle_rows,
        "window": [window.start, window.end],
        "grouping": report_view.options.grouping.as_ref().map(Grouping::get_name),
        "rows": report_view.rows.par_iter()
            .map(|row| build_container_json(report_view, *row, &grouping, snapshot))
            .collect::<Vec<_>>(),
    });
    // Inside a script element only `<` can end the data, or start a comment.
    let report_json = report_json.to_string().replace('<', "\\u003c");
    write!(
        out,
        include_str!("page.html"),
        style = include_str!("style.css"),
        script = include_str!("script.js"),
        data = report_json
    )
}

fn build_container_json(
    report_view: &ReportView,
    row @ (workload, advice): Row,
    grouping: &Grouping,
    snapshot: &Snapshot,
) -> Value {
    let index = snapshot.workloads.binary_search_by(|candidate| candidate.workload.id.cmp(&workload.id));
    let (workload_history, cost) =
        (index.ok().map(|index| &snapshot.workloads[index]), report_view.options.prices.compute_cost(advice));
    let round_to_cents = |number: f64| (number * 100.0).round() / 100.0;
    let kills = workload_history
        .into_iter()
        .flat_map(|history| &history.container_histories)
        .filter(|container_history| container_history.container == advice.container)
        .flat_map(|container_history| &container_history.metrics.oom_kills);
    json!({
        "namespace": workload.id.namespace,
        "kind": workload.id.kind,
        "name": workload.id.name,
        "container": advice.container,
        "group": grouping.get_group_key(workload),
        "pods": workload.replicas,
        "status": advice.status.as_str(),
        "risk": round_to_cents(report_view::compute_risk_score(advice)),
        "cost": round_to_cents(cost.current),
        "savings": round_to_cents(cost.savings),
        "increases": round_to_cents(cost.increases),
        "patchable": advice.is_patchable && advice.current != advice.recommended,
        "oomFloor": advice.oom_floor.map(|floor| Resource::Memory.format_amount(floor)),
        "tags": cells::list_note_labels(row),
        "hpaTargets": cells::list_hpa_target_changes(row),
        "changeRisk": advice.risk.as_ref().map(|risk| risk.level.as_str()),
        "notes": cells::describe_changes_and_risk(row).into_iter()
            .chain(cells::get_other_notes(advice).map(|note| note.message))
            .collect::<Vec<_>>(),
        "kills": kills.map(|kill| kill.at).take(SPARKLINE_POINT_COUNT as usize).collect::<Vec<_>>(),
        "cpu": build_resource_json(advice, Resource::Cpu, workload_history, snapshot.window),
        "memory": build_resource_json(advice, Resource::Memory, workload_history, snapshot.window),
    })
}

/// Amounts are in millicores or bytes. Each pair is `[current, recommended]`.
fn build_resource_json(
    advice: &ContainerAdvice,
    resource: Resource,
    workload_history: Option<&WorkloadHistory>,
    window: Window,
) -> Value {
    let get_pair = |field: Field| [advice.current[resource][field], advice.recommended[resource][field]];
    let format_pair = |field| {
        get_pair(field).map(|amount: Option<Amount>| amount.map(|amount| resource.format_amount(amount)))
    };
    let peak = advice.usage[resource].map(|usage| usage.max);
    json!({
        "request": get_pair(Field::Request),
        "limit": get_pair(Field::Limit),
        "text": Field::ALL.map(format_pair),
        "bounds": advice.bounds[resource].map(|bounds| [bounds.lower, bounds.upper]),
        "peak": peak.map(|peak| resource.to_amount(peak)),
        "series": peak.zip(workload_history)
            .map(|(peak, history)| encode_sparkline(history, &advice.container, resource, window, peak)),
    })
}

/// Encodes each point as one base64 digit: the maximum usage of any pod in the interval, relative to `peak`.
/// A space means no samples.
fn encode_sparkline(
    workload_history: &WorkloadHistory,
    container: &str,
    resource: Resource,
    window: Window,
    peak: f64,
) -> String {
    let mut max_usage = Series::default();
    workload_history
        .container_histories
        .iter()
        .filter(|container_history| container_history.container == container)
        .for_each(|container_history| max_usage.merge_max(&container_history.metrics.usage[resource]));
    let (steps, digits) = (window.get_step_range(), STANDARD.as_str().as_bytes());
    let get_start_step = |point: i64| steps.start + (steps.end - steps.start) * point / SPARKLINE_POINT_COUNT;
    let encode_digit =
        |value: f32| char::from(digits[((f64::from(value) / peak * 63.0).ceil() as usize).min(63)]);
    (0..SPARKLINE_POINT_COUNT)
        .map(|point| {
            max_usage
                .iter_values_in(
                    get_start_step(point)..get_start_step(point + 1).max(get_start_step(point) + 1),
                )
                .reduce(f32::max)
                .map_or(' ', encode_digit)
        })
        .collect()
}
