//! The `lint` command.

use std::path::PathBuf;

use super::helm_args::HelmArgs;
use super::source::SourceArgs;
use super::terminal::{self, CommandOutput, Terminal};
use crate::commands::lint::{LintCommandError, LintOutcome, LintRequest, run_lint};
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::Result;
use crate::lint::rule::{Rule, Severity};
use crate::lint::rules;
use crate::render;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize lint deploy/
  kubectl rightsize lint overlays/prod --from prod.snapshot -o github
  kubectl rightsize lint values.yaml --chart charts/web --release web
  kubectl rightsize lint --cluster -A --fail-on error
  kubectl rightsize lint --explain hpa-without-request")]
pub struct Args {
    /// Repositories, manifests, overlays, charts, values files or helmfiles; - is standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["cluster", "explain"])]
    paths: Vec<PathBuf>,
    /// Check the cluster's objects instead of files
    #[arg(long, conflicts_with_all = ["paths", "fix"])]
    cluster: bool,
    /// Also check against the cluster's usage, as --from, --prometheus and --demo do
    #[arg(long)]
    usage: bool,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit with 1 for a finding of at least this severity [default: warning]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Run only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rules::find_rule)]
    only: Vec<&'static Rule>,
    /// Skip these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rules::find_rule)]
    skip: Vec<&'static Rule>,
    /// Ignore the findings that this baseline file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the current findings to this file, for --baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    /// Fix the findings that have one safe fix, in plain manifests
    #[arg(long)]
    fix: bool,
    /// Print the rationale and the fix for a rule, or for every rule if none is named
    #[arg(long, value_name = "RULE", num_args = 0.., value_parser = rules::find_rule)]
    explain: Option<Vec<&'static Rule>>,
    #[command(flatten)]
    helm: HelmArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// Information that needs no action
    Note,
    /// Likely to cause a problem
    Warning,
    /// Kubernetes would reject the object, or the object cannot work
    Error,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    if let Some(requested_rules) = &args.explain {
        let rules = if requested_rules.is_empty() { rules::ALL } else { requested_rules };
        return CommandOutput::from_renderer(None, |out| {
            render::lint::write_rules(out, rules, terminal::detect_screen())
        });
    }
    let source = args.source.to_options();
    let has_usage = args.usage || source.has_explicit_source();
    if let Some(rule) = args.only.iter().find(|rule| rule.needs_usage() && !has_usage) {
        return Err(LintCommandError::UsageRequired(rule.name).into());
    }
    let mut config = args.source.load_config(&args.paths)?;
    config.lint.apply_rule_flags(&args.only, &args.skip);
    let request = LintRequest {
        inputs: (!args.cluster)
            .then(|| args.helm.build_input_request(&args.paths, source.namespace.as_deref(), &config)),
        source: &source,
        policy_layers: &PolicyLayers { config: &config, flags: &args.policy },
        has_usage,
        applies_fixes: args.fix,
        baseline_path: args.baseline.as_deref(),
        new_baseline_path: args.write_baseline.as_deref(),
    };
    let LintOutcome { findings, inputs, partial_failure } =
        run_lint(&request, &Terminal, render::format_history)?;
    for item in &inputs.skipped {
        terminal::print_to_stderr(&format!("skipped: {}", render::patch::format_skipped_item(item)));
    }
    let output = CommandOutput::from_renderer(partial_failure, |out| match args.output {
        Format::Text => render::lint::write_diagnostics(out, &findings, terminal::detect_screen()),
        Format::Json => render::write_json(out, &render::lint::build_document(&findings)),
        Format::Sarif => render::write_json(out, &render::sarif::build_log(&findings)),
        Format::Github => render::lint::write_github_annotations(out, &findings),
    })?;
    let fail_on = args.fail_on.map(|level| match level {
        FailOn::Note => Severity::Note,
        FailOn::Warning => Severity::Warning,
        FailOn::Error => Severity::Error,
    });
    let fail_on = fail_on.or(config.lint.fail_on).unwrap_or(Severity::Warning);
    let has_findings = findings.iter().any(|finding| finding.severity >= fail_on);
    let final_message = Some(render::lint::format_summary(&findings, &inputs));
    // Skip the destructors, which would take about 10% of the run time.
    std::mem::forget((inputs, findings));
    Ok(CommandOutput { has_findings, final_message, ..output })
}
