//! A terminal chart of usage over time, with horizontal reference lines and OOM kill markers on the time
//! axis.

use std::io::{self, Write};
use std::ops::Range;

use crate::k8s::resource::Resource;
use crate::k8s::time::{Step, Window, format_instant};
use crate::sizing::usage::series::Series;

const ROW_COUNT: usize = 10;
const BAR_GLYPHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const AXIS_WIDTH: usize = 8;
const LABEL_WIDTH: usize = 27;
/// A reference line above this multiple of the peak would flatten the chart, so only its label is shown.
const MAX_LINE_TO_PEAK_RATIO: f64 = 2.5;

/// A labeled horizontal line, such as a request or a limit.
pub struct ReferenceLine {
    pub label: String,
    /// Cores or bytes.
    pub value: f64,
    pub glyph: char,
}

/// A bar chart of one resource's usage over time.
pub struct UsageChart<'a> {
    pub resource: Resource,
    pub series: &'a Series,
    pub window: Window,
    pub step_range: Range<Step>,
    /// If several lines fall on the same row, the first one's glyph is drawn.
    pub reference_lines: Vec<ReferenceLine>,
    pub oom_kill_steps: Vec<Step>,
}

impl UsageChart<'_> {
    pub fn write_chart(&self, out: &mut impl Write, width: usize) -> io::Result<()> {
        let column_count = width.min(140).saturating_sub(AXIS_WIDTH + LABEL_WIDTH + 2).max(20);
        let step_count = (self.step_range.end - self.step_range.start).max(1);
        let get_start_step =
            |column: usize| self.step_range.start + step_count * column as i64 / column_count as i64;
        let get_step_range = |column: usize| {
            get_start_step(column)..get_start_step(column + 1).max(get_start_step(column) + 1)
        };
        // Downsample by maximum, so that spikes stay visible.
        let heights: Vec<_> = (0..column_count)
            .map(|column| self.series.iter_values_in(get_step_range(column)).reduce(f32::max))
            .collect();
        let peak = f64::from(heights.iter().flatten().copied().fold(0.0, f32::max));
        let (visible_lines, off_scale_lines): (Vec<_>, Vec<_>) = self
            .reference_lines
            .iter()
            .partition(|reference_line| reference_line.value <= peak * MAX_LINE_TO_PEAK_RATIO);
        let axis_max = visible_lines
            .iter()
            .map(|reference_line| reference_line.value)
            .fold(peak, f64::max)
            .max(f64::MIN_POSITIVE);

        if !off_scale_lines.is_empty() {
            let labels: Vec<_> =
                off_scale_lines.iter().map(|reference_line| reference_line.label.as_str()).collect();
            let options =
                textwrap::Options::new(width).initial_indent("       ↑ ").subsequent_indent("         ");
            writeln!(out, "{}", textwrap::fill(&labels.join(", "), options))?;
        }
        for row in (0..ROW_COUNT).rev() {
            let mut row_lines: Vec<_> = visible_lines
                .iter()
                .filter(|reference_line| {
                    ((reference_line.value / axis_max * ROW_COUNT as f64).ceil() as usize).clamp(1, ROW_COUNT)
                        == row + 1
                })
                .collect();
            let background_glyph = row_lines.first().map_or(' ', |reference_line| reference_line.glyph);
            let get_glyph = |height: &Option<f32>| {
                // Draw at least one eighth, to distinguish near-zero usage from missing samples.
                let eighths = height.map_or(0, |height| {
                    ((f64::from(height) / axis_max * (ROW_COUNT * 8) as f64).round() as usize).max(1)
                });
                match eighths.saturating_sub(row * 8).min(8) {
                    0 => background_glyph,
                    filled => BAR_GLYPHS[filled],
                }
            };
            let axis = if (row + 1) % 5 == 0 {
                self.resource.format_usage(axis_max * (row + 1) as f64 / ROW_COUNT as f64)
            } else {
                String::new()
            };
            row_lines.sort_by(|a, b| b.value.total_cmp(&a.value));
            let labels = textwrap::wrap(
                &row_lines
                    .iter()
                    .map(|reference_line| reference_line.label.replace(' ', "\u{a0}"))
                    .collect::<Vec<_>>()
                    .join(", "),
                LABEL_WIDTH,
            )
            .join(&format!(
                "\n{:AXIS_WIDTH$}│{} ",
                "",
                heights.iter().map(get_glyph).collect::<String>()
            ));
            let text = format!(
                "{axis:>7} │{} {}",
                heights.iter().map(get_glyph).collect::<String>(),
                labels.replace('\u{a0}', " ")
            );
            writeln!(out, "{}", text.trim_end())?;
        }
        let has_oom_kill =
            |column| self.oom_kill_steps.iter().any(|step| get_step_range(column).contains(step));
        let axis: String =
            (0..column_count).map(|column| if has_oom_kill(column) { '✗' } else { '─' }).collect();
        writeln!(out, "{:AXIS_WIDTH$}└{axis}{}", "", if axis.contains('✗') { " ✗ OOM kill" } else { "" })?;
        let [start, end] = [self.step_range.start, self.step_range.end]
            .map(|step| format_instant(self.window.get_step_start(step)));
        writeln!(
            out,
            "{:AXIS_WIDTH$}{start} {end:>padding$}",
            "",
            padding = column_count.saturating_sub(start.len())
        )
    }
}
