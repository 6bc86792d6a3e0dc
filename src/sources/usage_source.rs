//! The sources of workloads and usage, behind one trait.

use std::path::Path;

use super::error::Result;
use super::live_collector::LiveCollector;
use super::reporter::Reporter;
use super::runtime::block_on;
use super::snapshot::collect::CollectionResult;
use super::snapshot::{demo, file};
use crate::k8s::selection::Selection;
use crate::k8s::time::Period;
use crate::sizing::usage::history::Snapshot;

/// A provider of workloads and their usage history.
pub trait UsageSource {
    /// Returns at least the workloads of `selection`. A source that connects to a cluster sets an unset
    /// namespace of `selection` to that of the kubeconfig context.
    fn read_snapshot(
        self: Box<Self>,
        selection: &mut Selection,
        reporter: &dyn Reporter,
    ) -> Result<CollectionResult>;
}

/// A stored snapshot file.
pub struct FileSource<'a>(pub &'a Path);

impl UsageSource for FileSource<'_> {
    fn read_snapshot(self: Box<Self>, _: &mut Selection, _: &dyn Reporter) -> Result<CollectionResult> {
        Ok((file::read_snapshot(self.0)?, None))
    }
}

/// The built-in simulated cluster.
pub struct DemoSource;

impl UsageSource for DemoSource {
    fn read_snapshot(self: Box<Self>, _: &mut Selection, _: &dyn Reporter) -> Result<CollectionResult> {
        Ok((demo::build_snapshot(), None))
    }
}

/// A Prometheus-compatible server, with workloads from the API server or from kube-state-metrics.
pub struct PrometheusSource<'a>(pub LiveCollector<'a>);

impl UsageSource for PrometheusSource<'_> {
    fn read_snapshot(
        self: Box<Self>,
        selection: &mut Selection,
        reporter: &dyn Reporter,
    ) -> Result<CollectionResult> {
        block_on(self.0.collect_from_prometheus(selection, reporter))
    }
}

/// metrics-server, polled for `duration`.
pub struct MetricsServerSource<'a> {
    pub collector: LiveCollector<'a>,
    pub duration: Period,
    /// A snapshot of earlier samples to append to.
    pub previous_snapshot: Option<Snapshot>,
}

impl UsageSource for MetricsServerSource<'_> {
    fn read_snapshot(
        self: Box<Self>,
        selection: &mut Selection,
        reporter: &dyn Reporter,
    ) -> Result<CollectionResult> {
        let Self { collector, duration, previous_snapshot } = *self;
        Ok((
            block_on(collector.sample_metrics_server(selection, duration, previous_snapshot, reporter))?,
            None,
        ))
    }
}
