//! Renders lint findings as compiler-style diagnostics, JSON, or GitHub workflow commands.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;
use serde::Serialize;

use super::{TerminalStyle, format_count, sanitize_text};
use crate::lint::object::LintObject;
use crate::lint::rule::{Rule, Severity};
use crate::lint::{Finding, rules};
use crate::manifests::SourceLocation;
use crate::manifests::loader::LoadedManifests;

/// Formats the object and container that a finding applies to.
fn format_subject(Finding { id, violation, .. }: &Finding) -> Option<String> {
    let id = id.as_ref()?;
    let namespace = if id.namespace.is_empty() { String::new() } else { format!(" in {}", id.namespace) };
    let container =
        violation.container.as_ref().map(|name| format!(", container {name}")).unwrap_or_default();
    Some(format!("{id}{namespace}{container}"))
}

/// Combines the subject, message and fix, for formats that have only a message field.
pub(super) fn format_full_message(finding: &Finding) -> String {
    let prefix = format_subject(finding).map(|subject| format!("{subject}: ")).unwrap_or_default();
    format!("{prefix}{}. {}", finding.violation.message, finding.rule.fix)
}

pub fn write_diagnostics(
    out: &mut impl Write,
    findings: &[Finding],
    terminal: TerminalStyle,
) -> io::Result<()> {
    let renderer = if terminal.use_color { Renderer::styled() } else { Renderer::plain() }
        .term_width(terminal.width.into());
    let diagnostics: Vec<_> =
        findings.par_iter().map(|finding| renderer.render(&[build_diagnostic(finding)])).collect();
    diagnostics.iter().try_for_each(|text| writeln!(out, "{text}\n"))
}

fn build_diagnostic(finding: &Finding) -> Group<'_> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = Group::with_title(
        level.primary_title(sanitize_text(&finding.violation.message)).id(finding.rule.name),
    );
    let subject = format_subject(finding).map(|subject| sanitize_text(&subject));
    // This rule can match any value in a pod spec, including a password, so the source excerpt is omitted.
    let may_be_secret = finding.rule.name == rules::wrong_type::RULE.name;
    let group = match &finding.location {
        Some(SourceLocation { file, text_location })
            if !text_location.excerpt.is_empty() && !may_be_secret =>
        {
            let annotation = AnnotationKind::Primary.span(text_location.span.clone()).label(subject);
            title.element(
                Snippet::source(&text_location.excerpt)
                    .line_start(text_location.line)
                    .path(sanitize_text(file))
                    .annotation(annotation),
            )
        }
        location => {
            let origin = location.iter().map(|location| {
                Origin::path(sanitize_text(&location.file)).line(location.text_location.line)
            });
            title
                .elements(origin)
                .elements(subject.map(|subject| Level::NOTE.with_name("in").message(subject)))
        }
    };
    group.element(Level::HELP.message(finding.rule.fix))
}

pub fn format_summary(findings: &[Finding], inputs: &LoadedManifests<LintObject>) -> String {
    let count_findings =
        |severity: Severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let counts = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter(|severity| count_findings(*severity) > 0);
    let counts: Vec<_> =
        counts.map(|severity| format_count(count_findings(severity), severity.as_str())).collect();
    let fixable = match findings.iter().filter(|finding| finding.fixable_object_index.is_some()).count() {
        0 => String::new(),
        fixable_count => format!(" --fix can fix {fixable_count}."),
    };
    let counts = if counts.is_empty() { "No findings".to_owned() } else { counts.join(", ") };
    let (build_count, release_count) = inputs.count_rendered_steps();
    let rendered = match build_count + release_count {
        0 => String::new(),
        _ => format!(
            " Rendered {} and {}.",
            format_count(build_count, "Kustomize build"),
            format_count(release_count, "Helm release")
        ),
    };
    // The count includes the failures that an ignore rule or the baseline suppresses.
    let unchecked = match inputs.read_failures.len() + inputs.render_failures.len() {
        0 => String::new(),
        count => format!(" {} could not be checked.", format_count(count, "input")),
    };
    format!("{counts} in {}.{rendered}{unchecked}{fixable}", format_count(inputs.items.len(), "object"))
}

#[derive(Serialize)]
struct FindingRow<'a> {
    rule: &'a str,
    severity: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    namespace: Option<&'a str>,
    kind: Option<&'a str>,
    workload: Option<&'a str>,
    container: Option<&'a str>,
    message: &'a str,
    fix: &'a str,
    fixable: bool,
}

pub fn build_document(findings: &[Finding]) -> impl Serialize {
    #[derive(Serialize)]
    struct Document<'a> {
        version: u32,
        findings: Vec<FindingRow<'a>>,
    }
    let rows = findings.iter().map(
        |Finding { rule, severity, location, id, violation, fixable_object_index: fixable }| FindingRow {
            rule: rule.name,
            severity: severity.as_str(),
            file: location.as_ref().map(|location| location.file.as_str()),
            line: location.as_ref().map(|location| location.text_location.line),
            column: location.as_ref().map(|location| location.text_location.column),
            namespace: id.as_ref().map(|id| id.namespace.as_str()).filter(|name| !name.is_empty()),
            kind: id.as_ref().map(|id| id.kind.as_str()),
            workload: id.as_ref().map(|id| id.name.as_str()),
            container: violation.container.as_deref(),
            message: &violation.message,
            fix: rule.fix,
            fixable: fixable.is_some(),
        },
    );
    Document { version: 1, findings: rows.collect() }
}

pub fn write_github_annotations(out: &mut impl Write, findings: &[Finding]) -> io::Result<()> {
    // Escape line breaks, through which a manifest could inject a workflow command.
    let escape_data =
        |text: &str| sanitize_text(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
    for finding in findings {
        let command = if finding.severity == Severity::Note { "notice" } else { finding.severity.as_str() };
        let location = finding.location.as_ref().map(|SourceLocation { file, text_location }| {
            format!(
                "file={},line={},col={},",
                escape_data(file).replace(':', "%3A").replace(',', "%2C"),
                text_location.line,
                text_location.column
            )
        });
        writeln!(
            out,
            "::{command} {}title={}::{}",
            location.unwrap_or_default(),
            finding.rule.name,
            escape_data(&format_full_message(finding))
        )?;
    }
    Ok(())
}

pub fn write_rules(out: &mut impl Write, rules: &[&Rule], terminal: TerminalStyle) -> io::Result<()> {
    for rule in rules {
        writeln!(out, "{} ({})", rule.name, rule.severity.as_str())?;
        terminal.write_paragraph(out, "  Why: ", rule.reason)?;
        terminal.write_paragraph(out, "  Fix: ", rule.fix)?;
    }
    Ok(())
}
