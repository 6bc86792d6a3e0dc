//! Output of `patch`: a YAML stream, a diff, a pull request summary, or patches for kubectl.

use std::io::{self, Write};

use encoding_rs::UTF_8;

use super::cells::{self, format_count};
use super::markdown::escape_markdown;
use crate::manifests::SkippedItem;
use crate::manifests::encoding::encode_text;
use crate::manifests::file::{FileChange, format_path};
use crate::patch::live::LivePatch;
use crate::patch::{Plan, ValueChange};
use crate::sizing::advice::{ContainerAdvice, Report};
use crate::sizing::report_view::{SortKey, ViewOptions};
use crate::yaml;

/// Writes a single file byte for byte, or several files as a multi-document stream.
pub fn write_yaml_stream(out: &mut impl Write, texts: &[String]) -> io::Result<()> {
    if let [text] = texts {
        return out.write_all(&encode_text(text, UTF_8));
    }
    for text in texts.iter().map(|text| text.trim_start_matches('\u{feff}')) {
        let (separator, newline) = (
            if text.starts_with("---") { "" } else { "---\n" },
            if text.ends_with('\n') { "" } else { "\n" },
        );
        out.write_all(&encode_text(&format!("{separator}{text}{newline}"), UTF_8))?;
    }
    Ok(())
}

/// Writes a unified diff for `git apply`, computed over each file's bytes in its original encoding.
pub fn write_diff(out: &mut impl Write, changes: &[FileChange]) -> io::Result<()> {
    for change in changes {
        let name = format_path(&change.path);
        let name = name.trim_start_matches('/');
        let old_name = if change.before.is_some() { format!("a/{name}") } else { "/dev/null".to_owned() };
        let contents = [change.encode_before().unwrap_or_default(), change.encode_after()];
        let [before, after] =
            contents.each_ref().map(|bytes| Vec::from_iter(bytes.split_inclusive(|byte| *byte == b'\n')));
        let lines = similar::TextDiff::configure()
            .algorithm(similar::Algorithm::Patience)
            .newline_terminated(true)
            .diff_slices(&before, &after);
        writeln!(out, "--- {old_name}\n+++ b/{name}")?;
        // Write each hunk separately, since the writer for the whole diff replaces invalid UTF-8.
        lines.unified_diff().iter_hunks().try_for_each(|hunk| hunk.to_writer(&mut *out))?;
    }
    Ok(())
}

pub fn format_skipped_item(SkippedItem { origin, subject, reason }: &SkippedItem) -> String {
    format!("{origin}: {subject}: {reason}")
}

/// The prefix of every summary's heading.
pub const SUMMARY_HEADING: &str = "## Right-size ";

pub fn write_summary(out: &mut impl Write, plan: &Plan) -> io::Result<()> {
    writeln!(
        out,
        "{SUMMARY_HEADING}{}\n",
        format_count(plan.group_changes_by_workload().count(), "workload")
    )?;
    let [_, requests, _, history] =
        cells::format_summary(&ViewOptions::default().build_view(&plan.report, SortKey::Name));
    writeln!(out, "- {requests}\n- {history}")?;
    for (workload, changes) in plan.group_changes_by_workload() {
        writeln!(
            out,
            "\n### {}\n",
            escape_markdown(&format!("{} in {}", workload.id, workload.id.namespace))
        )?;
        writeln!(out, "| Container | Value | Before | After | Where |\n|---|---|---|---|---|")?;
        for ValueChange { container, field_name, before, after, origin, .. } in changes {
            let [before, after] = [before, after].map(|value| value.as_deref().unwrap_or("none"));
            writeln!(
                out,
                "| {} |",
                [container.as_deref().unwrap_or_default(), field_name, before, after, origin]
                    .map(escape_markdown)
                    .join(" | ")
            )?;
        }
        writeln!(out)?;
        let is_changed = |advice: &&ContainerAdvice| {
            changes.iter().any(|change| {
                change.container.as_ref().map_or(advice.oom_floor.is_some(), |name| *name == advice.container)
            })
        };
        for advice in workload.containers.iter().filter(is_changed) {
            let notes = cells::get_other_notes(advice).map(|note| note.message.clone());
            for line in cells::describe_changes_and_risk((workload, advice)).into_iter().chain(notes) {
                writeln!(out, "- **{}**: {}", escape_markdown(&advice.container), escape_markdown(&line))?;
            }
        }
    }
    for (heading, items) in [("Notes", &plan.notes), ("Skipped", &plan.skipped)]
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
    {
        writeln!(out, "\n### {heading}\n")?;
        items
            .iter()
            .try_for_each(|item| writeln!(out, "- {}", escape_markdown(&format_skipped_item(item))))?;
    }
    Ok(())
}

/// Writes one YAML document per patch, preceded by comments with its kubectl command and its reasons.
pub fn write_live_patches(out: &mut impl Write, patches: &[LivePatch], report: &Report) -> io::Result<()> {
    for (index, LivePatch { id, api_version, patch_type: kind, body }) in patches.iter().enumerate() {
        let group = api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
        let command = format!(
            "kubectl patch {}{group} {} -n {} --type {kind} --patch-file FILE",
            id.kind.as_str().to_lowercase(),
            id.name,
            id.namespace
        );
        if index > 0 {
            writeln!(out, "---")?;
        }
        let reasons = cells::describe_workload_changes(report, id);
        for comment in std::iter::once(command).chain(reasons) {
            writeln!(out, "# {}", comment.replace(|c: char| c.is_control() || c.is_whitespace(), " "))?;
        }
        write!(out, "{}", yaml::to_text(body))?;
    }
    Ok(())
}
