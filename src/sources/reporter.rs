//! The interfaces through which a source reports messages and progress.

/// Receives the messages of an operation, and displays its progress.
pub trait Reporter {
    fn report_message(&self, message: &str);

    /// Starts a progress display, which ends when the result is dropped.
    fn start_progress(&self, stage: &'static str) -> Box<dyn Progress>;
}

/// A progress display. The default methods discard their arguments.
pub trait Progress {
    fn set_stage(&self, _stage: &'static str) {}

    fn report_progress(&self, _completed_count: usize, _total_count: usize) {}

    /// Reports `message` without corrupting the display.
    fn report_message(&self, _message: &str) {}
}

/// A `Progress` that displays nothing.
pub struct HiddenProgress;

impl Progress for HiddenProgress {}
