//! The `lint` command: loads the objects, runs the rules, and applies fixes and baselines.

use std::collections::BTreeSet;
use std::path::Path;

use super::checks;
use super::console::{Console, format_count};
use super::load::{LoadRequest, LoadedSnapshot, SourceOptions};
use crate::config::policy_layers::PolicyLayers;
use crate::error::{Error, Result};
use crate::filesystem::atomic::{StagedOutput, has_contents};
use crate::filesystem::versioned_json::VersionedJsonError;
use crate::lint::baseline::Baseline;
use crate::lint::object::LintObject;
use crate::lint::rule::Severity;
use crate::lint::usage::{self, UsageInput};
use crate::lint::violation::Violation;
use crate::lint::{self, Finding, RuleInputs, RuleMatch, rules};
use crate::manifests::file::{self, format_path, read_text};
use crate::manifests::inputs::InputRequest;
use crate::manifests::loader::{LoadedManifests, ObjectOrigin};
use crate::patch::Plan;
use crate::sizing::advice::{Report, Status};
use crate::sizing::find_partial_failure;
use crate::yaml::YamlValue;

/// One fix can uncover another.
const MAX_FIX_PASSES: usize = 3;

/// The reason that a `lint` run is rejected or incomplete.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum LintCommandError {
    #[error("the rule {0} needs usage")]
    #[diagnostic(help("--from, --prometheus or --usage"))]
    UsageRequired(&'static str),
    #[error("not all inputs were checked: {location}: {message}")]
    #[diagnostic(help("fixing the reported error, or excluding the file with an .ignore file"))]
    UnreadableInput { location: String, message: String },
    #[error("{path} is not a baseline: {source}")]
    #[diagnostic(help("a file written by --write-baseline"))]
    InvalidBaseline { path: String, source: VersionedJsonError },
    #[error("{0}")]
    #[diagnostic(help("a different path, or removing the file first"))]
    ForeignFile(#[source] Error),
    #[error("cannot write {path}: {source}")]
    #[diagnostic(help("a path in a writable directory"))]
    Write { path: String, source: std::io::Error },
}

/// The options of one `lint` run.
pub struct LintRequest<'a> {
    /// `None` checks the cluster's objects.
    pub inputs: Option<InputRequest<'a>>,
    pub source: &'a SourceOptions,
    pub policy_layers: &'a PolicyLayers<'a>,
    pub has_usage: bool,
    pub applies_fixes: bool,
    pub baseline_path: Option<&'a Path>,
    pub new_baseline_path: Option<&'a Path>,
}

/// The findings of a run, and what it checked.
pub struct LintOutcome {
    pub findings: Vec<Finding>,
    pub inputs: LoadedManifests<LintObject>,
    /// Why the findings are incomplete.
    pub partial_failure: Option<Error>,
}

/// `format_history` describes the usage that a report is based on.
pub fn run_lint(
    request: &LintRequest,
    console: &dyn Console,
    format_history: fn(&Report) -> String,
) -> Result<LintOutcome> {
    let config = request.policy_layers.config;
    let mut baseline = request.baseline_path.map(read_baseline).transpose()?;
    let mut inputs = request.load_inputs()?;
    let paths = inputs.items.iter().map(|object| Path::new(object.get_path()));
    if let Err(error) =
        config.check_no_nested_config(paths.collect::<BTreeSet<_>>().into_iter().filter(|path| path.exists()))
    {
        console.report_message(&format!("warning: {error}"));
    }
    let load_usage = || {
        let manifest_workload_ids = Some(usage::collect_workload_ids(&inputs.items));
        request.source.load_snapshot(
            config,
            LoadRequest { manifest_workload_ids, ..LoadRequest::for_advice(request.policy_layers, &[]) },
            console,
        )
    };
    let usage = request.has_usage.then(load_usage).transpose()?;
    let runner =
        RuleRunner { policy_layers: request.policy_layers, usage: usage.as_ref(), console, format_history };
    let (mut findings, mut usage_failure) = runner.run_rules(&inputs)?;
    for _ in 0..MAX_FIX_PASSES {
        if !request.applies_fixes || !apply_fixes(&inputs, &findings, console)? {
            break;
        }
        inputs = request.load_inputs()?;
        (findings, usage_failure) = runner.run_rules(&inputs)?;
    }
    if let Some(path) = request.new_baseline_path {
        // A broken release has an ID and is recorded. An unreadable file has none, and hides unknown objects.
        if let Some(error) = find_unreadable_input(findings.iter().filter(|finding| finding.id.is_none()))
            .or(usage_failure.clone())
        {
            return Err(error.with_context("no baseline is written"));
        }
        baseline = Some(write_baseline(path, &findings)?);
    }
    if let Some((suppressed_count, stale_count)) =
        baseline.map(|baseline| baseline.remove_known_findings(&mut findings))
    {
        let stale_clause = if stale_count > 0 {
            format!(", and lists {stale_count} that were not found")
        } else {
            String::new()
        };
        console.report_message(&format!(
            "The baseline suppresses {}{stale_clause}.",
            format_count(suppressed_count, "finding")
        ));
    }
    let partial_failure = find_unreadable_input(findings.iter()).or(usage_failure);
    Ok(LintOutcome { findings, inputs, partial_failure })
}

impl LintRequest<'_> {
    fn load_inputs(&self) -> Result<LoadedManifests<LintObject>> {
        let build_object = |data: &YamlValue, namespace: Option<&str>, origin: &ObjectOrigin| {
            lint::load_object(data, namespace, origin, self.has_usage)
        };
        if let Some(inputs) = &self.inputs {
            return Ok(LoadedManifests::load_inputs(inputs, &build_object)?);
        }
        let manifests = self.source.read_live_manifests()?;
        let objects =
            manifests.iter().map(|manifest| build_object(&manifest.into(), None, &ObjectOrigin::default()));
        Ok(LoadedManifests::from_items(objects.collect()))
    }
}

struct RuleRunner<'a> {
    policy_layers: &'a PolicyLayers<'a>,
    usage: Option<&'a LoadedSnapshot>,
    console: &'a dyn Console,
    format_history: fn(&Report) -> String,
}

impl RuleRunner<'_> {
    /// Returns the findings, and the reason if the usage rules could not check everything.
    fn run_rules(&self, inputs: &LoadedManifests<LintObject>) -> Result<(Vec<Finding>, Option<Error>)> {
        let (config, console) = (self.policy_layers.config, self.console);
        let measured_nodes =
            self.usage.into_iter().flat_map(|usage| usage.snapshot.constraints.nodes.iter().cloned());
        let nodes: Vec<_> =
            measured_nodes.chain(config.lint.largest_node.iter().map(|size| size.to_node())).collect();
        let (mut measured_count, mut usage_failure) = (0, None);
        let mut on_plan = |Plan { report, .. }: &Plan| {
            for (workload, advice) in
                report.iter_rows().filter(|(_, advice)| advice.status == Status::InsufficientData)
            {
                console.report_message(&format!(
                    "skipped: {} container {}: insufficient usage history",
                    workload.id, advice.container
                ));
            }
            if measured_count == 0 && !report.workloads.is_empty() && !report.origin.is_simulated {
                console.report_message(&(self.format_history)(report));
            }
            measured_count += report.workloads.len();
            let fetch_failure = self.usage.and_then(|usage| usage.fetch_failure.clone());
            usage_failure = usage_failure.take().or(find_partial_failure(report, fetch_failure));
        };
        let policies = |workload: &_, container: &_| self.policy_layers.resolve_policy(workload, container);
        let usage_input = self.usage.map(|LoadedSnapshot { snapshot, namespace, .. }| UsageInput {
            snapshot,
            namespace: namespace.as_deref(),
            policies: &policies,
            on_plan: &mut on_plan,
        });
        let unchecked_namespaces: Vec<_> =
            inputs.render_failures.iter().map(|failure| failure.target_namespace.as_deref()).collect();
        let rule_inputs = RuleInputs {
            objects: &inputs.items,
            nodes: &nodes,
            thresholds: &config.thresholds,
            unchecked_namespaces: &unchecked_namespaces,
        };
        let matches = lint::run_rules(rule_inputs, &config.lint, usage_input)?;
        if let Some(LoadedSnapshot { snapshot, .. }) = self.usage {
            let workload_count = inputs.items.iter().filter(|object| object.is_workload()).count();
            console.report_message(&format!(
                "Usage was found for {measured_count} of {}.",
                format_count(workload_count, "workload")
            ));
            let no_match = (measured_count == 0 && workload_count > 0).then(checks::build_no_match_error);
            usage_failure =
                usage_failure.or(no_match).or(checks::find_stale_usage(snapshot, &config.thresholds));
        }
        let mut findings = build_findings(inputs, matches, &config.lint);
        warn_of_unknown_rules(inputs, &findings, console);
        config.lint.filter_findings(&mut findings, |file| config.to_root_relative_path(file));
        Ok((findings, usage_failure))
    }
}

/// Locates `matches`, and adds a finding for each input that could not be read or rendered.
fn build_findings(
    inputs: &LoadedManifests<LintObject>,
    matches: Vec<RuleMatch>,
    selection: &lint::selection::Selection,
) -> Vec<Finding> {
    let fields: Vec<_> = matches
        .iter()
        .map(|rule_match| (rule_match.object_index, rule_match.violation.path.clone()))
        .collect();
    let mut locations = inputs.locate_fields(&fields).into_iter();
    let rule_findings = matches.into_iter().map(|RuleMatch { rule, object_index, violation }| Finding {
        rule,
        severity: selection.get_severity(rule).unwrap_or(rule.severity),
        location: locations.next(),
        id: Some(inputs.items[object_index].id.clone()),
        fixable_object_index: (!violation.edits.is_empty()
            && inputs.get_editable_path(object_index).is_some())
        .then_some(object_index),
        violation,
    });
    let read_failures =
        inputs.read_failures.iter().map(|(location, message)| (false, None, location, message));
    let render_failures = (inputs.render_failures.iter()).map(|failure| {
        (failure.is_unavailable, Some(failure.id.clone()), &failure.location, &failure.message)
    });
    let failure_findings =
        read_failures.chain(render_failures).filter_map(|(is_unavailable, id, location, message)| {
            let (rule, severity) = match is_unavailable {
                true => (&rules::not_checked::RULE, selection.get_severity(&rules::not_checked::RULE)?),
                false => (&rules::unreadable::RULE, Severity::Error),
            };
            let violation = Violation::new(Vec::new(), message);
            Some(Finding {
                rule,
                severity,
                location: Some(location.clone()),
                id,
                violation,
                fixable_object_index: None,
            })
        });
    rule_findings.chain(failure_findings).collect()
}

fn find_unreadable_input<'a>(mut findings: impl Iterator<Item = &'a Finding>) -> Option<Error> {
    let Finding { location, violation, .. } =
        findings.find(|finding| finding.rule.name == rules::unreadable::RULE.name)?;
    Some(
        LintCommandError::UnreadableInput {
            location: location.as_ref()?.to_string(),
            message: violation.message.clone(),
        }
        .into(),
    )
}

/// Warns about unknown rule names in ignore comments and annotations, which suppress nothing.
fn warn_of_unknown_rules(inputs: &LoadedManifests<LintObject>, findings: &[Finding], console: &dyn Console) {
    let annotation_names = inputs.items.iter().flat_map(|object| {
        lint::selection::find_unknown_annotated_rules(object).map(|name| (object.get_path(), name))
    });
    let comment_names = findings.iter().flat_map(|finding| {
        let file = finding.location.as_ref().map_or("", |location| &location.file);
        lint::selection::find_unknown_ignored_rules(finding).map(move |name| (file, name))
    });
    for (file, name) in BTreeSet::from_iter(annotation_names.chain(comment_names)) {
        console.report_message(&format!(
            "warning: {file}: `{name}` is not a rule, so ignoring it has no effect; \
             `lint --explain` lists the rules"
        ));
    }
}

/// Writes the edits of all fixable `findings`, and returns whether any file changed.
fn apply_fixes(
    inputs: &LoadedManifests<LintObject>,
    findings: &[Finding],
    console: &dyn Console,
) -> Result<bool> {
    let mut fixes: Vec<_> = findings
        .iter()
        .filter_map(|finding| Some((finding.fixable_object_index?, &finding.violation.edits)))
        .collect();
    if fixes.is_empty() {
        return Ok(false);
    }
    fixes.sort_by_key(|(object_index, _)| *object_index);
    let edits =
        fixes.iter().flat_map(|(object_index, edits)| edits.iter().map(|edit| (*object_index, edit.clone())));
    let changes = inputs.compute_changes(edits.collect())?;
    file::write_changes(&changes)?;
    console.report_message(&format!(
        "Fixed {} in {}.",
        format_count(fixes.len(), "finding"),
        format_count(changes.len(), "file")
    ));
    Ok(!changes.is_empty())
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    Ok(Baseline::parse(&read_text(path)?.0)
        .map_err(|source| LintCommandError::InvalidBaseline { path: format_path(path), source })?)
}

/// Fails if `path` has contents that are not a baseline.
fn write_baseline(path: &Path, findings: &[Finding]) -> Result<Baseline> {
    if has_contents(path) {
        read_baseline(path).map_err(LintCommandError::ForeignFile)?;
    }
    let baseline = Baseline::from_findings(findings);
    let contents = serde_json::to_string_pretty(&baseline).map_err(std::io::Error::from);
    contents
        .and_then(|contents| StagedOutput::new(path, (contents + "\n").into())?.commit())
        .map_err(|source| LintCommandError::Write { path: format_path(path), source })?;
    Ok(baseline)
}
