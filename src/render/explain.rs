//! Text output of `explain`: usage charts, usage statistics and the sizing steps of one workload.

use std::io::{self, Write};

use super::cells::{self, format_amount};
use super::chart::{ReferenceLine, UsageChart};
use super::terminal::{TerminalStyle, sanitize_text};
use crate::k8s::resource::{Amount, Field, Resource, Resources};
use crate::k8s::time::{Period, Window, format_instant};
use crate::sizing::advice::{ContainerAdvice, WorkloadAdvice};
use crate::sizing::explanation::Explanation;
use crate::sizing::profile::{ResourceProfile, STARTUP_SECONDS, UsageProfile};

pub fn write_explanation(
    out: &mut impl Write,
    Explanation { report, workload, containers }: &Explanation,
    terminal: TerminalStyle,
) -> io::Result<()> {
    let replicas = cells::format_count(workload.replicas as usize, "replica");
    terminal.write_paragraph(
        out,
        "",
        &format!("{} in {}, {replicas}", workload.id, workload.id.namespace),
    )?;
    terminal.write_paragraph(out, "", &cells::format_history(report))?;
    for (advice, profile) in containers {
        writeln!(out, "\n== Container {}: {}", sanitize_text(&advice.container), advice.status.as_str())?;
        for resource in Resource::ALL {
            if advice.usage[resource].is_some()
                && let Some(resource_profile) = &profile.resources[resource]
            {
                writeln!(
                    out,
                    "\nThe {resource} of the busiest pod, over {}",
                    Period(advice.history_seconds)
                )?;
                build_chart(advice, profile, resource_profile, resource, report.window)
                    .write_chart(out, terminal.width.into())?;
                write_usage_statistics(out, advice, resource_profile, resource, terminal)?;
            }
        }
        write_sizing_steps(out, advice, terminal)?;
        write_result_table(out, workload, advice, terminal)?;
        if let Some(risk) = cells::describe_risk(advice) {
            writeln!(out)?;
            terminal.write_paragraph(out, "", &risk)?;
        }
    }
    Ok(())
}

fn build_chart<'a>(
    advice: &ContainerAdvice,
    profile: &UsageProfile,
    resource_profile: &'a ResourceProfile,
    resource: Resource,
    window: Window,
) -> UsageChart<'a> {
    let build_line = |name: &str, value: Option<Amount>, glyph| {
        value.map(|value| ReferenceLine {
            label: format!("{name} {}", resource.format_bound(value)),
            value: resource.to_base_units(value),
            glyph,
        })
    };
    let mut reference_lines = Vec::new();
    for (field, glyph) in [(Field::Limit, '═'), (Field::Request, '─')] {
        let change = advice.get_change(resource, field);
        if change.recommended != change.current {
            reference_lines.push(build_line(&format!("new {field}"), change.recommended, glyph));
        }
        reference_lines.push(build_line(
            &field.to_string(),
            change.current,
            if change.recommended == change.current { glyph } else { '╌' },
        ));
    }
    let bounds = advice.bounds[resource];
    reference_lines.extend([
        build_line("upper", bounds.map(|bounds| bounds.upper), '·'),
        build_line("lower", bounds.map(|bounds| bounds.lower), '·'),
    ]);
    let oom_kills = if resource == Resource::Memory { profile.oom_kills.as_slice() } else { &[] };
    let oom_kill_steps = oom_kills.iter().map(|(_, kill)| window.get_step_at(kill.at as f64));
    UsageChart {
        resource,
        series: &resource_profile.max_series,
        window,
        step_range: profile.span.clone(),
        reference_lines: reference_lines.into_iter().flatten().collect(),
        oom_kill_steps: oom_kill_steps.collect(),
    }
}

fn write_usage_statistics(
    out: &mut impl Write,
    advice: &ContainerAdvice,
    resource_profile: &ResourceProfile,
    resource: Resource,
    terminal: TerminalStyle,
) -> io::Result<()> {
    let format_usage = |usage| resource.format_usage(usage);
    let mut write_statistic =
        |name: &str, text: String| terminal.write_paragraph(out, &format!("  {name:<10}"), &text);
    if let Some(usage) = advice.usage[resource] {
        write_statistic(
            "Usage",
            format!(
                "p50 {}, p90 {}, p95 {}, p99 {}",
                format_usage(usage.p50),
                format_usage(usage.p90),
                format_usage(usage.p95),
                format_usage(usage.p99)
            ),
        )?;
    }
    write_statistic(
        "Peak",
        format!(
            "{} in {}, at {}",
            format_usage(resource_profile.peak.value),
            resource_profile.peak.pod,
            format_instant(resource_profile.peak.timestamp)
        ),
    )?;
    let startup = resource_profile.startup_max.map_or("no container start in the window".to_owned(), |max| {
        format!("up to {} in the first {}", format_usage(max), Period(STARTUP_SECONDS))
    });
    let steady_state = resource_profile
        .steady_state
        .map(|[p95, max]| format!("; after that p95 {}, up to {}", format_usage(p95), format_usage(max)));
    write_statistic(
        "Startup",
        if resource_profile.startup_max.is_some() {
            startup + &steady_state.unwrap_or_default()
        } else {
            startup
        },
    )?;
    if let [(_, lowest), .., (pod, highest)] = resource_profile.p90_by_pod.as_slice() {
        let (pod_count, median) = (
            resource_profile.p90_by_pod.len(),
            resource_profile.p90_by_pod[(resource_profile.p90_by_pod.len() - 1) / 2].1,
        );
        write_statistic(
            "Spread",
            format!(
                "p90 of {pod_count} pods: lowest {}, median {}, highest {} in {pod}",
                format_usage(*lowest),
                format_usage(median),
                format_usage(*highest)
            ),
        )?;
    }
    if advice.vpa[resource].is_some() {
        write_statistic(
            "VPA",
            format!("lower/target/upper {}", cells::format_bounds(resource, advice.vpa[resource])),
        )?;
    }
    Ok(())
}

fn write_sizing_steps(
    out: &mut impl Write,
    advice: &ContainerAdvice,
    terminal: TerminalStyle,
) -> io::Result<()> {
    writeln!(out, "\nSteps")?;
    let mut before = advice.current;
    for (stage, step_number) in advice.trace.iter().zip(1..) {
        terminal.write_paragraph(
            out,
            &format!("{step_number:>3}. "),
            &format!("[{}] {stage}", stage.code.name()),
        )?;
        let changes = format_value_changes(before, stage.values);
        if !changes.is_empty() {
            terminal.write_paragraph(out, "     = ", &changes.join(", "))?;
        }
        before = stage.values;
    }
    Ok(())
}

fn format_value_changes(before: Resources, after: Resources) -> Vec<String> {
    let fields = Field::ALL_WITH_RESOURCES.into_iter();
    let changed_fields =
        fields.filter(|&(resource, field)| before[resource][field] != after[resource][field]);
    changed_fields
        .map(|(resource, field)| {
            format!(
                "{resource} {field} {} → {}",
                format_amount(resource, before[resource][field]),
                format_amount(resource, after[resource][field])
            )
        })
        .collect()
}

fn write_result_table(
    out: &mut impl Write,
    workload: &WorkloadAdvice,
    advice: &ContainerAdvice,
    terminal: TerminalStyle,
) -> io::Result<()> {
    let mut table = terminal.create_table(["Result", "REQUEST", "LIMIT", "LOWER/TARGET/UPPER", "HPA TARGET"]);
    for resource in Resource::ALL {
        let target =
            workload.find_hpa_target(advice, resource).map_or(cells::EMPTY_CELL.to_owned(), |target| {
                match target.recommended {
                    unchanged if unchanged == target.current => format!("{unchanged}%"),
                    recommended => format!("{}% → {recommended}%", target.current),
                }
            });
        let [request, limit] = Field::ALL.map(|field| cells::format_change(advice, resource, field));
        table.add_row([
            format!("  {resource}"),
            request,
            limit,
            cells::format_bounds(resource, advice.bounds[resource]),
            target,
        ]);
    }
    writeln!(out, "\n{}", table.trim_fmt())
}
