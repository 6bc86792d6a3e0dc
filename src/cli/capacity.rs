//! The `capacity` command.

use super::source::{LoadPurpose, LoadRequest, LoadedSnapshot, SourceArgs};
use super::terminal;
use super::terminal::{CommandOutput, TableFormat};
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::Result;
use crate::render;
use crate::sizing::error::AnalysisError;
use crate::sizing::{self, capacity};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize capacity --demo
  kubectl rightsize capacity --pool-label topology.kubernetes.io/zone -o json")]
pub struct Args {
    /// The node label that names a pool [default: the cloud's own, or the instance type]
    #[arg(long, value_name = "LABEL")]
    pool_label: Option<String>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: TableFormat,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

pub fn run(mut args: Args) -> Result<CommandOutput> {
    if args.source.build_selection(&LoadRequest::for_workloads(&[]))?.is_partial() {
        return Err(AnalysisError::PartialCluster.into());
    }
    args.source.all_namespaces = true;
    let config = args.source.load_default_config()?;
    let policy_layers = PolicyLayers { config: &config, flags: &args.policy };
    let LoadedSnapshot { snapshot, fetch_failure, .. } = args.source.load_snapshot(
        &config,
        LoadRequest { purpose: LoadPurpose::Capacity, ..LoadRequest::for_advice(&policy_layers, &[]) },
    )?;
    capacity::check_cluster_coverage(&snapshot)?;
    let report = sizing::compute_report(&snapshot, &|workload, container| {
        policy_layers.resolve_policy(workload, container)
    });
    if !snapshot.is_simulated {
        terminal::print_to_stderr(&render::format_history(&report));
    }
    let capacity = capacity::compute_capacity(&snapshot, &report, args.pool_label.as_deref());
    CommandOutput::from_renderer(sizing::find_partial_failure(&report, fetch_failure), |out| {
        match args.output {
            TableFormat::Table => render::capacity::write_capacity(out, &capacity, terminal::detect_screen()),
            TableFormat::Json => render::write_json(out, &render::capacity::build_document(&capacity)),
            TableFormat::Yaml => render::write_yaml(out, &render::capacity::build_document(&capacity)),
        }
    })
}
