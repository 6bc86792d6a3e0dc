//! Tables and paragraphs that fit the terminal, and the sanitization of untrusted text.

use std::io::{self, Write};

use comfy_table::{Attribute, Cell, Table, presets};

/// The terminal's width in columns, and whether to use color.
#[derive(Clone, Copy, Debug)]
pub struct TerminalStyle {
    pub width: u16,
    pub use_color: bool,
}

/// Replaces control characters, line separators and bidirectional overrides, so that untrusted text cannot
/// inject terminal escapes or new lines.
pub fn sanitize_text(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'),
        "\u{fffd}",
    )
}

impl TerminalStyle {
    /// Creates a borderless table in kubectl's style.
    pub(super) fn create_table<'a>(self, headers: impl IntoIterator<Item = &'a str>) -> Table {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).force_no_tty();
        if self.use_color {
            table.enforce_styling().style_text_only();
        }
        table.set_header(headers.into_iter().map(|header| Cell::new(header).add_attribute(Attribute::Bold)));
        let last_index = table.column_count().saturating_sub(1);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, if index == last_index { 0 } else { 2 }));
        }
        table
    }

    /// Writes a plain-text table followed by an empty line.
    pub(super) fn write_table<'a>(
        self,
        out: &mut impl Write,
        headers: impl IntoIterator<Item = &'a str>,
        rows: impl Iterator<Item = Vec<String>>,
    ) -> io::Result<()> {
        let mut table = self.create_table(headers);
        table.add_rows(rows.map(|row| row.into_iter().map(|cell| sanitize_text(&cell))));
        writeln!(out, "{}\n", table.trim_fmt())
    }

    /// Moves the columns that exceed the terminal width to additional tables, each of which repeats the first
    /// column.
    pub(super) fn write_split_table<'a>(
        self,
        out: &mut impl Write,
        headers: impl IntoIterator<Item = &'a str>,
        rows: impl Iterator<Item = Vec<String>>,
    ) -> io::Result<()> {
        let (headers, rows) = (Vec::from_iter(headers), Vec::from_iter(rows));
        let get_column_width = |column: usize| {
            let cell_texts = rows.iter().map(|row| row[column].as_str()).chain(headers[column].lines());
            cell_texts.map(|text| text.chars().count()).max().unwrap_or_default()
        };
        let (mut column_groups, mut used_width) = (Vec::<Vec<usize>>::new(), 0);
        for column in 1..headers.len() {
            let required_width = 2 + get_column_width(column);
            match column_groups.last_mut() {
                Some(group) if used_width + required_width <= self.width.into() => group.push(column),
                _ => {
                    column_groups.push(vec![0, column]);
                    used_width = get_column_width(0);
                }
            }
            used_width += required_width;
        }
        column_groups.iter().try_for_each(|group| {
            let select_cells = |row: &Vec<String>| group.iter().map(|column| row[*column].clone()).collect();
            self.write_table(out, group.iter().map(|column| headers[*column]), rows.iter().map(select_cells))
        })
    }

    /// Writes `text` after `prefix`, wrapped to the terminal width or 110 columns, whichever is less.
    pub(super) fn write_paragraph(self, out: &mut impl Write, prefix: &str, text: &str) -> io::Result<()> {
        let indent = " ".repeat(prefix.chars().count());
        let options = textwrap::Options::new(self.width.min(110).into())
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        writeln!(
            out,
            "{}",
            textwrap::fill(&sanitize_text(text), options.initial_indent(prefix).subsequent_indent(&indent))
        )
    }
}
