//! A backtest as a terminal table.

use std::io::{self, Write};

use super::cells::{self, format_count, format_percent, format_total};
use super::terminal::TerminalStyle;
use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::k8s::time::Period;
use crate::sizing::backtest::{Backtest, Candidate, ContainerBacktest};

const MAX_LISTED_OOM_COUNT: usize = 10;

pub fn write_backtest(out: &mut impl Write, backtest: &Backtest, terminal: TerminalStyle) -> io::Result<()> {
    if backtest.containers.is_empty() {
        return Ok(());
    }
    let get_median_period = |select_period: fn(&ContainerBacktest) -> Period| {
        let mut periods: Vec<_> = backtest.containers.iter().map(select_period).collect();
        periods.sort();
        periods[periods.len() / 2]
    };
    let (containers, training_period, evaluation_period) = (
        format_count(backtest.containers.len(), "container"),
        get_median_period(|container_backtest| container_backtest.training_period),
        get_median_period(|container_backtest| container_backtest.evaluation_period),
    );
    terminal.write_paragraph(
        out,
        "",
        &format!(
            "{containers}, typically sized on {training_period} and evaluated on the next \
             {evaluation_period}."
        ),
    )?;

    let headers = [
        "\nVALUES",
        "OOMS\nCAUSED",
        "OOMS\nOTHER",
        "CPU OVER\nREQUEST",
        "MEM OVER\nREQUEST",
        "CPU\nREQ",
        "MEM\nREQ",
        "MEM\nLIMITS",
        "NO\nLIMIT",
    ];
    let rows = Candidate::ALL.into_iter().map(|candidate| {
        let score = backtest.compute_score(candidate);
        vec![
            candidate.get_name().to_owned(),
            score.caused_oom_count.to_string(),
            (score.oom_count - score.caused_oom_count).to_string(),
            format_percent(score.fraction_above_request.cpu),
            format_percent(score.fraction_above_request.memory),
            format_total(Cpu, score.requests.cpu),
            format_total(Memory, score.requests.memory),
            format_total(Memory, score.memory_limits),
            score.unlimited_container_count.to_string(),
        ]
    });
    writeln!(out)?;
    terminal.write_split_table(out, headers, rows)?;

    let get_percentile_limit = |container_backtest: &ContainerBacktest| {
        container_backtest.outcomes[Candidate::Percentile as usize].values.memory.limit
    };
    let oom_backtests: Vec<_> = backtest
        .containers
        .iter()
        .filter(|container_backtest| container_backtest.outcomes[Candidate::Percentile as usize].would_oom)
        .collect();
    if !oom_backtests.is_empty() {
        writeln!(
            out,
            "Predicted OOMs under percentile{}:",
            if oom_backtests.len() > MAX_LISTED_OOM_COUNT { " (-o json has all)" } else { "" }
        )?;
        for container_backtest in oom_backtests.iter().take(MAX_LISTED_OOM_COUNT) {
            let (peak, limit) = (
                Memory.format_bound(container_backtest.evaluation_peak),
                cells::format_amount(Memory, get_percentile_limit(container_backtest)),
            );
            terminal.write_paragraph(
                out,
                "  ",
                &format!(
                    "{}/{}/{}: reached {peak}, with a limit of {limit} (now {})",
                    container_backtest.workload.namespace,
                    container_backtest.workload.name,
                    container_backtest.container,
                    cells::format_amount(
                        Memory,
                        container_backtest.outcomes[Candidate::Current as usize].values.memory.limit
                    )
                ),
            )?;
        }
        writeln!(out)?;
    }
    let legend = "An OOM is a container whose later peak exceeded its memory limit. \
                  A container with no limit has no OOM. \
                  An OOM counts as caused if the current values would have prevented it. \
                  The baseline is CPU at p95, and memory request and limit at the peak + 15%.";
    terminal.write_paragraph(out, "", legend)?;
    let short_history_count =
        backtest.containers.iter().filter(|container_backtest| container_backtest.has_short_history).count();
    if short_history_count > 0 {
        let containers = format_count(short_history_count, "container");
        terminal.write_paragraph(
            out,
            "",
            &format!("Current values are kept for {containers} with less history than --min-history."),
        )?;
    }
    if backtest.skipped_count > 0 {
        terminal.write_paragraph(
            out,
            "",
            &format!(
                "Skipped for insufficient history: {}.",
                format_count(backtest.skipped_count, "container")
            ),
        )?;
    }
    let max_history = backtest
        .containers
        .iter()
        .map(|container_backtest| {
            container_backtest.training_period.0 + container_backtest.evaluation_period.0
        })
        .max();
    terminal.write_paragraph(
        out,
        "",
        &format!(
            "History: {}.",
            cells::format_window(backtest.window, max_history.unwrap_or_default(), &backtest.origin)
        ),
    )
}
