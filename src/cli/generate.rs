//! The `generate` command.

use clap::builder::PossibleValue;

use super::source::{LoadRequest, LoadedSnapshot, SourceArgs};
use super::terminal;
use super::terminal::CommandOutput;
use crate::commands::generate::{self, VpaUpdateMode};
use crate::config::policy_keys::PolicyLayer;
use crate::config::policy_layers::PolicyLayers;
use crate::error::Result;
use crate::render;
use crate::sizing;
use crate::yaml;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl rightsize generate vpa --demo -n shop
  kubectl rightsize generate vpa deploy/web --mode InPlaceOrRecreate
  kubectl rightsize generate quota -n shop | kubectl apply --dry-run=server -f -")]
pub struct Args {
    /// The kind of object to generate
    kind: ObjectKind,
    /// For VPAs: only these workloads, as in deploy/web
    #[arg(value_name = "TYPE/NAME")]
    workloads: Vec<String>,
    /// For VPAs: the update mode
    #[arg(long, value_name = "MODE", default_value = "Off", ignore_case = true)]
    mode: VpaUpdateMode,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    policy: PolicyLayer,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ObjectKind {
    Vpa,
    Limitrange,
    Quota,
}

impl clap::ValueEnum for VpaUpdateMode {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.as_str()))
    }
}

pub fn run(args: &Args) -> Result<CommandOutput> {
    let config = args.source.load_default_config()?;
    let policy_layers = PolicyLayers { config: &config, flags: &args.policy };
    let LoadedSnapshot { snapshot, fetch_failure, .. } =
        args.source.load_snapshot(&config, LoadRequest::for_advice(&policy_layers, &args.workloads))?;

    let report = sizing::compute_report(&snapshot, &|workload, container| {
        policy_layers.resolve_policy(workload, container)
    });
    let generated = match args.kind {
        ObjectKind::Vpa => generate::generate_vpas(&snapshot, &report, args.mode),
        ObjectKind::Limitrange => generate::generate_limit_ranges(&snapshot, &report)?,
        ObjectKind::Quota => generate::generate_quotas(&snapshot, &report)?,
    };
    generated.notes.iter().for_each(|note| terminal::print_to_stderr(&note.to_string()));
    let documents: Vec<_> = generated.objects.iter().map(yaml::to_text).collect();
    CommandOutput::from_renderer(sizing::find_partial_failure(&report, fetch_failure), |out| {
        render::patch::write_yaml_stream(out, &documents)
    })
}
