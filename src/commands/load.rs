//! Selects the usage source of a command, reads its snapshot, and prepares the snapshot for sizing.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::console::{Console, format_count};
use crate::config::Config;
use crate::config::policy_layers::PolicyLayers;
use crate::error::{Error, Result};
use crate::k8s::selection::{LabelSelector, Selection, Target};
use crate::k8s::time::{DAY, Instant, MAX_STEPS, MINUTE, Period, Window, format_instant};
use crate::k8s::workload::ObjectId;
use crate::sources::live_collector::LiveCollector;
use crate::sources::prometheus::options::PrometheusOptions;
use crate::sources::runtime::block_on;
use crate::sources::snapshot::error::ClusterMismatchError;
use crate::sources::usage_source::{
    DemoSource, FileSource, MetricsServerSource, PrometheusSource, UsageSource,
};

use crate::sizing::policy::Strategy;
use crate::sizing::usage::history::Snapshot;
use crate::sources::cluster::api::Api;
use crate::sources::cluster::connect::ConnectionOptions;
use crate::sources::cluster::{inventory, manifests};
use crate::sources::prometheus::oom_kills::LOOKBACK_SECONDS;

use crate::sources::snapshot::{canary, past_values, refresh, validation};

const DEFAULT_WINDOW: Period = Period(14 * DAY);

/// The options that select the workloads, the usage source and the time range.
#[derive(Clone)]
pub struct SourceOptions {
    /// `None` if `all_namespaces` is true.
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    pub selector: Option<LabelSelector>,
    pub pool_by: Option<String>,
    pub snapshot_paths: Vec<PathBuf>,
    pub is_demo: bool,
    /// If set, metrics-server is sampled for this duration.
    pub sample_duration: Option<Period>,
    pub no_cluster: bool,
    pub window: Option<Period>,
    pub step: Option<Period>,
    pub at: Option<Instant>,
    pub prometheus: PrometheusOptions,
    pub connection: ConnectionOptions,
}

/// The reason that the source options are rejected.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum LoadError {
    #[error("the window of {0} is shorter than the minimum of 1m")]
    #[diagnostic(help("--window 14d"))]
    WindowTooShort(Period),
    #[error("a step of {step} is invalid for a window of {window_length}")]
    #[diagnostic(help(
        "a --step from 30s to 1d that fits the window at least once and at most 300,000 times"
    ))]
    InvalidStep { step: Period, window_length: Period },
    #[error("--from is given more than once, but a run reads only one snapshot")]
    #[diagnostic(help("one run for each snapshot"))]
    MultipleSnapshots,
    #[error(
        "--at is before the stored history, which runs from {} to {}",
        format_instant(.0.start),
        format_instant(.0.end)
    )]
    #[diagnostic(help("a later --at, or omitting --at"))]
    TimeBeforeHistory(Window),
    #[error("{0}")]
    #[diagnostic(help("a new snapshot, or running in a terminal to confirm the cluster"))]
    ClusterNotConfirmed(#[source] ClusterMismatchError),
}

/// What a command does with the snapshot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadPurpose {
    /// Proposes changes to the current objects.
    Change,
    /// Changes the live objects, so a stored snapshot's objects are refreshed first.
    Apply,
    /// Reports on the nodes recorded in the snapshot.
    Capacity,
    /// Reports on the time that `--at` names.
    Report,
    /// Saves the snapshot without post-processing.
    Storage,
}

/// A command's requirements for the snapshot, and its defaults for unset flags.
pub struct LoadRequest<'a> {
    pub workloads: &'a [String],
    /// The workloads defined in the input manifests.
    pub manifest_workload_ids: Option<BTreeSet<ObjectId>>,
    pub default_window: Period,
    pub prefers_minute_step: bool,
    /// True if the Flux and Argo CD objects and the API versions are needed. A stored snapshot always has
    /// them.
    pub includes_deployment_state: bool,
    pub purpose: LoadPurpose,
    /// A snapshot of earlier metrics-server samples to append to.
    pub previous_snapshot: Option<Snapshot>,
}

impl<'a> LoadRequest<'a> {
    pub fn for_workloads(workloads: &'a [String]) -> Self {
        Self {
            workloads,
            manifest_workload_ids: None,
            default_window: DEFAULT_WINDOW,
            prefers_minute_step: false,
            includes_deployment_state: false,
            purpose: LoadPurpose::Change,
            previous_snapshot: None,
        }
    }

    pub fn for_advice(policy_layers: &PolicyLayers, workloads: &'a [String]) -> Self {
        Self {
            prefers_minute_step: policy_layers.resolve_base_policy().strategy == Strategy::Vpa,
            ..Self::for_workloads(workloads)
        }
    }
}

/// The result of `SourceOptions::load_snapshot`.
pub struct LoadedSnapshot {
    pub snapshot: Snapshot,
    /// The first fetch error. The affected workloads are marked as failed.
    pub fetch_failure: Option<Error>,
    /// The value of `-n`, or else the namespace of the kubeconfig context.
    pub namespace: Option<String>,
}

impl SourceOptions {
    /// Whether a flag or an environment variable specifies the usage source.
    pub fn has_explicit_source(&self) -> bool {
        !self.uses_prometheus() || self.prometheus.address.is_some()
    }

    pub fn uses_prometheus(&self) -> bool {
        !self.is_stored() && self.sample_duration.is_none()
    }

    /// Whether the source is a snapshot file or the demo.
    pub fn is_stored(&self) -> bool {
        !self.snapshot_paths.is_empty() || self.is_demo
    }

    pub(super) async fn connect_api(&self) -> Result<Api> {
        Ok(self.connection.connect_api(self.prometheus.request_timeout).await?)
    }

    /// Reads the live objects in scope. `-l` filters only the workloads.
    pub fn read_live_manifests(&self) -> Result<Vec<serde_json::Value>> {
        block_on(async {
            let api = self.connect_api().await?;
            let namespace =
                (!self.all_namespaces).then(|| self.namespace.as_deref().unwrap_or(&api.default_namespace));
            Ok(manifests::read_live_manifests(&api, namespace, self.selector.as_ref()).await?)
        })
    }

    pub fn build_selection(&self, request: &LoadRequest) -> Result<Selection> {
        let is_in_namespace = |id: &&ObjectId| {
            id.namespace.is_empty()
                || self.namespace.as_deref().is_none_or(|namespace| namespace == id.namespace)
        };
        Ok(Selection {
            namespace: self.namespace.clone(),
            manifest_ids: request
                .manifest_workload_ids
                .as_ref()
                .map(|ids| ids.iter().filter(is_in_namespace).cloned().collect()),
            labels: self.selector.clone(),
            targets: Target::parse_all(request.workloads)?,
        })
    }

    fn select_source<'a>(
        &'a self,
        config: &'a Config,
        request: LoadRequest,
        now: Instant,
    ) -> Result<Box<dyn UsageSource + 'a>> {
        Ok(match (self.snapshot_paths.as_slice(), self.sample_duration) {
            ([_, _, ..], _) => return Err(LoadError::MultipleSnapshots.into()),
            ([path], _) => Box::new(FileSource(path)),
            ([], _) if self.is_demo => Box::new(DemoSource),
            ([], Some(duration)) => Box::new(MetricsServerSource {
                collector: self.build_live_collector(config, &request, now)?,
                duration,
                previous_snapshot: request.previous_snapshot,
            }),
            ([], None) => Box::new(PrometheusSource(self.build_live_collector(config, &request, now)?)),
        })
    }

    pub fn load_snapshot(
        &self,
        config: &Config,
        request: LoadRequest,
        console: &dyn Console,
    ) -> Result<LoadedSnapshot> {
        let (now, mut selection) = (jiff::Timestamp::now().as_second(), self.build_selection(&request)?);
        let window_length = self.window.or(config.window);
        if let Some(window_length) = window_length
            && window_length < Period(MINUTE)
        {
            return Err(LoadError::WindowTooShort(window_length).into());
        }
        let (purpose, is_stored) = (request.purpose, self.is_stored());
        let (mut snapshot, fetch_failure) =
            self.select_source(config, request, now)?.read_snapshot(&mut selection, console)?;
        if is_stored {
            self.prepare_stored_snapshot(&mut snapshot, config, &selection, console)?;
        } else {
            snapshot.is_backdated = self.at.is_some();
            snapshot.memory_settings = config.memory_settings.clone();
        }
        snapshot.loaded_at = (!snapshot.is_simulated).then_some(now);
        if is_stored && let Some(age) = snapshot.get_origin().age {
            let cluster = snapshot
                .cluster
                .as_ref()
                .map_or("an unnamed cluster".to_owned(), |cluster| format!("cluster {}", cluster.name));
            console.report_message(&format!(
                "Reading a snapshot of {cluster}, whose history ended {} ago.",
                age.format_long()
            ));
            if purpose == LoadPurpose::Apply {
                block_on(self.refresh_snapshot(&mut snapshot, config, console))?;
            }
        }
        if purpose != LoadPurpose::Storage {
            validation::drop_invalid_samples(&mut snapshot.workloads, &snapshot.constraints.nodes);
            canary::link_primaries(&mut snapshot.workloads);
            snapshot.workloads.retain(|history| selection.includes_workload(&history.workload));
        }
        let at = self.at.unwrap_or(snapshot.at);
        if purpose == LoadPurpose::Report && (snapshot.is_backdated || at < snapshot.at) {
            let restored_count = past_values::restore_past_values(&mut snapshot, at);
            if restored_count > 0 {
                let (containers, time) = (format_count(restored_count, "container"), format_instant(at));
                console.report_message(&format!(
                    "The current values of {containers} are those of {time}, and have changed since."
                ));
            }
        }
        if is_stored && (self.at.is_some() || window_length.is_some()) {
            snapshot.restrict_window(at, window_length.unwrap_or(snapshot.window.get_duration()));
        }
        // A change takes effect now, regardless of `--at`.
        if matches!(purpose, LoadPurpose::Change | LoadPurpose::Apply) && !snapshot.is_simulated {
            snapshot.at = snapshot.at.max(now);
        }
        for kind in &snapshot.constraints.unavailable_kinds {
            console.report_message(&format!("warning: {}", kind.describe_unavailability()));
        }
        if snapshot.workloads.is_empty() && selection.manifest_ids.is_none() {
            console.report_message(&format!("No workloads found in {}.", selection.describe_namespace()));
        }
        Ok(LoadedSnapshot {
            snapshot,
            fetch_failure: fetch_failure.map(Error::from),
            namespace: selection.namespace,
        })
    }

    /// Verifies that `snapshot` is from the connected cluster, and replaces its objects with the live ones.
    async fn refresh_snapshot(
        &self,
        snapshot: &mut Snapshot,
        config: &Config,
        console: &dyn Console,
    ) -> Result<()> {
        let template_owners =
            snapshot.workloads.iter().map(|history| history.workload.get_template_owner().clone());
        let selection = Selection {
            namespace: Some(String::new()),
            manifest_ids: Some(template_owners.collect()),
            ..Selection::default()
        };
        let pool_by = self.pool_by.as_deref().or(config.pool_by.as_deref());
        let api = self.connect_api().await?;
        let inventory = inventory::read_inventory(&api, &selection, pool_by, &config.memory_settings).await?;
        if !refresh::verify_same_cluster(snapshot, inventory.cluster.as_ref(), &inventory.workloads)? {
            let error = ClusterMismatchError::Unverified;
            let question = format!("Warning: {error}. Was the snapshot taken at {}?", api.server);
            if console.prompt_confirmation(&question) != Some(true) {
                return Err(LoadError::ClusterNotConfirmed(error).into());
            }
        }
        refresh::refresh_objects(snapshot, inventory);
        Ok(())
    }

    fn prepare_stored_snapshot(
        &self,
        snapshot: &mut Snapshot,
        config: &Config,
        selection: &Selection,
        console: &dyn Console,
    ) -> Result<()> {
        let stored_window = snapshot.window;
        if self.step.is_some_and(|step| step.0 != stored_window.step) {
            console.report_message(&format!(
                "warning: --step is ignored; the snapshot's step is {}",
                Period(stored_window.step)
            ));
        }
        if self.at.is_some_and(|at| at < stored_window.start + stored_window.step) {
            return Err(LoadError::TimeBeforeHistory(stored_window).into());
        }
        selection.validate_targets(snapshot.workloads.iter().map(|history| &history.workload))?;
        let required_ids =
            selection.find_required_ids(snapshot.workloads.iter().map(|history| &history.workload));
        snapshot.workloads.retain(|history| required_ids.contains(&history.workload.id));
        snapshot.is_partial |= selection.is_partial();
        snapshot.is_filtered |= selection.is_filtered();
        if !snapshot.has_guard_inputs {
            console.report_message(
                "warning: this snapshot is from release 0.1.0, and has no probes, \
                 configured memory sizes, high-water marks or older peaks. \
                 Take a new snapshot before you apply a decrease.",
            );
        }
        for setting in &config.memory_settings {
            if !snapshot.memory_settings.contains(setting) {
                console.report_message(&format!(
                    "warning: the snapshot was taken without the memory setting `{}`, \
                     so the setting is detected only in patched files",
                    setting.name
                ));
                snapshot.memory_settings.push(setting.clone());
            }
        }
        Ok(())
    }

    pub(super) fn build_live_collector<'a>(
        &'a self,
        config: &'a Config,
        request: &LoadRequest,
        now: Instant,
    ) -> Result<LiveCollector<'a>> {
        let window_length = self.window.or(config.window).unwrap_or(request.default_window);
        let default_step = Period(if request.prefers_minute_step || window_length < Period(DAY) {
            MINUTE
        } else {
            5 * MINUTE
        });
        let step = self.step.or(config.step).unwrap_or(default_step);
        if !(Period(30)..=window_length.min(Period(DAY))).contains(&step)
            || (window_length.0 + LOOKBACK_SECONDS) / step.0 >= MAX_STEPS
        {
            return Err(LoadError::InvalidStep { step, window_length }.into());
        }
        Ok(LiveCollector {
            connection: &self.connection,
            prometheus: &self.prometheus,
            all_namespaces: self.all_namespaces,
            no_cluster: self.no_cluster,
            at: self.at.unwrap_or(now),
            window_length,
            step,
            address: self.prometheus.parse_address()?.or_else(|| config.prometheus.clone()),
            matchers: if self.prometheus.matchers.is_empty() {
                &config.matchers
            } else {
                &self.prometheus.matchers
            }
            .clone(),
            pool_by: self.pool_by.as_deref().or(config.pool_by.as_deref()),
            memory_settings: &config.memory_settings,
            peak_lookback: config.thresholds.get_peak_lookback(),
            includes_deployment_state: request.includes_deployment_state
                || request.purpose == LoadPurpose::Storage,
            includes_cpu_settings: request.purpose == LoadPurpose::Storage
                || request.purpose == LoadPurpose::Report && self.at.is_some(),
        })
    }
}
