//! The checklist of `doctor`.

use std::io::{self, Write};

use super::TerminalStyle;
use crate::commands::doctor::{CheckResult, CheckStatus};

pub fn write_checks(out: &mut impl Write, checks: &[CheckResult], terminal: TerminalStyle) -> io::Result<()> {
    for CheckResult { status, topic, message, hint } in checks {
        let label = match status {
            CheckStatus::Passed => "ok",
            CheckStatus::Warning => "warn",
            CheckStatus::Failed => "FAIL",
        };
        terminal.write_paragraph(out, &format!("{label:<5} {topic:<11} "), message)?;
        hint.iter().try_for_each(|hint| terminal.write_paragraph(out, &format!("{:18}try: ", ""), hint))?;
    }
    Ok(())
}
