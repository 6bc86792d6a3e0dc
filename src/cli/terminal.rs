//! Terminal I/O: results go to stdout, and messages and progress to stderr.

use std::io::{self, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::commands::console::Console;
use crate::error::{Error, Result};
use crate::render::{TerminalStyle, sanitize_text};
use crate::sources::reporter::{Progress, Reporter};

/// Output width when stdout is not a terminal.
const DEFAULT_WIDTH_COLUMNS: u16 = 160;

/// The reason that a command's result cannot be printed.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum OutputError {
    #[error("cannot format the result: {0}")]
    #[diagnostic(help("another -o format"))]
    Format(#[source] io::Error),
    #[error("cannot write the result: {0}")]
    #[diagnostic(help("checking the destination of standard output"))]
    Write(#[source] io::Error),
}

/// The output formats of a tabular result.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TableFormat {
    Table,
    Json,
    Yaml,
}

/// A command's output, and the state that determines its exit code.
#[derive(Default)]
pub struct CommandOutput {
    pub stdout: Vec<u8>,
    /// Why `stdout` is incomplete. Reported after the output, with exit code 2.
    pub partial_failure: Option<Error>,
    /// Printed to stderr after the output.
    pub final_message: Option<String>,
    /// `lint` has findings, or changes are pending under `--check`.
    pub has_findings: bool,
}

impl CommandOutput {
    pub fn from_renderer(
        partial_failure: Option<Error>,
        render: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> Result<Self> {
        let mut output = Vec::new();
        render(&mut output).map_err(OutputError::Format)?;
        Ok(Self { stdout: output, partial_failure, ..Self::default() })
    }
}

/// Prints the output of `render` immediately, for a command that continues afterwards.
pub fn render_to_stdout(render: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<()> {
    write_to_stdout(&CommandOutput::from_renderer(None, render)?.stdout)
}

/// Ignores a broken pipe, as when the output is piped to `head`.
pub fn write_to_stdout(output: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(OutputError::Write(error).into()),
        _ => Ok(()),
    }
}

pub fn print_to_stderr(message: &str) {
    // A failure to write to stderr cannot be reported.
    let _ = writeln!(io::stderr(), "{}", sanitize_text(message));
}

pub fn detect_screen() -> TerminalStyle {
    let get_env = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let get_terminal_width = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
    TerminalStyle {
        width: get_env("COLUMNS")
            .and_then(|columns| columns.parse().ok())
            .or_else(get_terminal_width)
            .unwrap_or(DEFAULT_WIDTH_COLUMNS)
            .max(60),
        use_color: io::stdout().is_terminal()
            && get_env("NO_COLOR").is_none()
            && get_env("TERM").as_deref() != Some("dumb"),
    }
}

/// The `Console` of the process: stderr for messages and progress, and stdin for answers.
pub struct Terminal;

impl Reporter for Terminal {
    fn report_message(&self, message: &str) {
        print_to_stderr(message);
    }

    /// The bar is drawn only on a terminal, and is cleared when it is dropped.
    fn start_progress(&self, stage: &'static str) -> Box<dyn Progress> {
        // Log lines and the progress bar would overwrite each other.
        if tracing::enabled!(Level::DEBUG) {
            return Box::new(ProgressBar::hidden());
        }
        let style =
            ProgressStyle::with_template("{msg} [{wide_bar}] {percent:>3}%").expect("the template is valid");
        let bar =
            ProgressBar::new(1).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(std::time::Duration::from_millis(200));
        Box::new(bar.with_message(stage))
    }
}

impl Console for Terminal {
    /// Returns `None` if stdin or stderr is not a terminal.
    fn prompt_confirmation(&self, question: &str) -> Option<bool> {
        let mut answer = String::new();
        (io::stdin().is_terminal() && io::stderr().is_terminal()).then(|| {
            let _ = write!(io::stderr(), "{} [y/N] ", sanitize_text(question));
            io::stdin().read_line(&mut answer).is_ok()
                && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
        })
    }
}

impl Progress for ProgressBar {
    fn set_stage(&self, stage: &'static str) {
        self.set_message(stage);
    }

    fn report_progress(&self, completed_count: usize, total_count: usize) {
        self.set_length(total_count.max(1) as u64);
        self.set_position(completed_count as u64);
    }

    fn report_message(&self, message: &str) {
        self.suspend(|| print_to_stderr(message));
    }
}

/// Prints the message of each event to stderr, with control characters replaced.
struct StderrLayer;

impl<S: Subscriber> Layer<S> for StderrLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| print_to_stderr(&format!("{value:?}")));
    }
}

/// Prints this crate's events. The events of libraries stay disabled, because they may contain credentials.
pub fn enable_logging() {
    let filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    // Fails only if a subscriber is already installed.
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(StderrLayer).with(filter),
    );
}
