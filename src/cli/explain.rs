//! The `explain` command.

use super::source::{LoadPurpose, LoadRequest, LoadedSnapshot, SourceArgs};
use super::terminal;
use super::terminal::CommandOutput;
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::Result;
use crate::render;
use crate::sizing::explanation::build_explanation;
use crate::sizing::{self};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize explain --demo deploy/checkout
  kubectl rightsize explain -n shop sts/db -c postgres -o json")]
pub struct Args {
    /// The workload, as in deploy/web
    #[arg(value_name = "TYPE/NAME", required = true, num_args = 1..=2)]
    workload: Vec<String>,
    /// Explain only this container
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Yaml,
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    let config = args.source.load_default_config()?;
    let policy_layers = PolicyLayers { config: &config, flags: &args.policy };
    let LoadedSnapshot { snapshot, fetch_failure, .. } = args.source.load_snapshot(
        &config,
        LoadRequest {
            purpose: LoadPurpose::Report,
            ..LoadRequest::for_advice(&policy_layers, &args.workload)
        },
    )?;
    let report = sizing::compute_report(&snapshot, &|workload, container| {
        policy_layers.resolve_policy(workload, container)
    });
    let explanation = build_explanation(&snapshot, &report, &args.workload, args.container.as_deref())?;
    CommandOutput::from_renderer(sizing::find_partial_failure(&report, fetch_failure), |out| {
        match args.output {
            Format::Text => render::explain::write_explanation(out, &explanation, terminal::detect_screen()),
            Format::Json => {
                render::write_json(out, &render::document::build_explanation_document(&explanation))
            }
            Format::Yaml => {
                render::write_yaml(out, &render::document::build_explanation_document(&explanation))
            }
        }
    })
}
