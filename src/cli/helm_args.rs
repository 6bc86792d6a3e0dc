//! The Helm and Kustomize flags of `patch` and `lint`.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::config::Config;
use crate::manifests::external_tool::NetworkAccess;
use crate::manifests::inputs::InputRequest;

#[derive(clap::Args)]
pub struct HelmArgs {
    /// A chart's directory, for a values file, a HelmRelease or an Application; may be repeated
    #[arg(long, value_name = "DIR", help_heading = "Helm")]
    chart: Vec<PathBuf>,
    /// The release name. The paths are then its values files, lowest precedence first
    #[arg(long, value_name = "NAME", requires = "chart", help_heading = "Helm")]
    release: Option<String>,
    /// An argument for `helm template`, as in --helm-arg=--set=auth.enabled=false; may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, help_heading = "Helm")]
    helm_arg: Vec<OsString>,
    /// The environment of a helmfile [default: the one that the cluster runs; all for lint]
    #[arg(long, value_name = "NAME", help_heading = "Helm")]
    environment: Option<String>,
    /// Let Helm and Kustomize use the network, to fetch charts, remote bases and schemas
    #[arg(long)]
    pull: bool,
}

impl HelmArgs {
    pub fn build_input_request<'a>(
        &'a self,
        paths: &'a [PathBuf],
        namespace: Option<&'a str>,
        config: &'a Config,
    ) -> InputRequest<'a> {
        InputRequest {
            paths,
            charts: &self.chart,
            release: self.release.as_deref(),
            configured_releases: &config.releases,
            environment: self.environment.as_deref(),
            namespace,
            helm_arguments: &self.helm_arg,
            network: if self.pull { NetworkAccess::Allowed } else { NetworkAccess::Denied },
        }
    }
}
