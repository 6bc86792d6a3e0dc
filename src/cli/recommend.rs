//! The `recommend` command.

use super::source::{LoadPurpose, LoadRequest, LoadedSnapshot, SourceArgs};
use super::terminal::CommandOutput;
use super::{report_args, terminal};
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::Result;
use crate::patch;
use crate::render;
pub(super) use crate::sizing::find_partial_failure;
use crate::sizing::report_view::SortKey;
use crate::sizing::usage::history::Snapshot;
use crate::sizing::{self, PolicyResolver};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize recommend --demo
  kubectl rightsize recommend -n shop deploy/web sts/db
  kubectl rightsize recommend -A --prometheus http://localhost:9090 -o json
  kubectl rightsize recommend -A --group-by label:team -o html > report.html")]
pub struct Args {
    /// Only these workloads, as in deploy/web
    #[arg(value_name = "TYPE/NAME")]
    workloads: Vec<String>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
    #[command(flatten)]
    report: report_args::ReportArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Wide,
    Json,
    Yaml,
    Csv,
    Markdown,
    Html,
    Patch,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    let config = args.source.load_default_config()?;
    let policy_layers = PolicyLayers { config: &config, flags: &args.policy };
    let purpose = if let Format::Patch = args.output { LoadPurpose::Change } else { LoadPurpose::Report };
    let LoadedSnapshot { mut snapshot, fetch_failure, .. } = args.source.load_snapshot(
        &config,
        LoadRequest { purpose, ..LoadRequest::for_advice(&policy_layers, &args.workloads) },
    )?;
    let resolve_policy: PolicyResolver =
        &|workload, container| policy_layers.resolve_policy(workload, container);
    let (report, view_options) =
        (sizing::compute_report(&snapshot, resolve_policy), args.report.to_view_options(&config));
    let is_machine_readable = matches!(args.output, Format::Json | Format::Yaml | Format::Csv);
    let report_view =
        view_options.build_view(&report, if is_machine_readable { SortKey::Name } else { SortKey::Change });
    let mut patches = None;
    if let Format::Patch = args.output {
        let workloads = report_view.take_listed_histories(&mut snapshot);
        let (_, plan) = patches.insert(patch::live::build_live_patches(
            Snapshot { workloads, ..snapshot.clone() },
            resolve_policy,
        )?);
        super::patch::print_plan_summary(plan, "as patches");
        if let Some(stale_usage_error) =
            crate::commands::checks::find_stale_usage(&snapshot, &config.thresholds)
        {
            terminal::print_to_stderr(&format!("warning: {stale_usage_error}"));
        }
    }
    CommandOutput::from_renderer(find_partial_failure(&report, fetch_failure), |out| match args.output {
        Format::Table => render::table::write_report(out, &report_view, terminal::detect_screen()),
        Format::Wide => render::table::write_wide_report(out, &report_view, terminal::detect_screen()),
        Format::Json => render::write_json(out, &render::document::build_report_document(&report_view)),
        Format::Yaml => render::write_yaml(out, &render::document::build_report_document(&report_view)),
        Format::Csv => render::csv::write_report(out, &report_view),
        Format::Markdown => render::markdown::write_report(out, &report_view),
        Format::Html => render::html::write_report(out, &report_view, &snapshot),
        Format::Patch => patches
            .iter()
            .try_for_each(|(patches, plan)| render::patch::write_live_patches(out, patches, &plan.report)),
    })
}
