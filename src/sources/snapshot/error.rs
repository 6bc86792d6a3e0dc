//! Errors of snapshot files, and of snapshots that belong to another cluster.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use miette::Diagnostic;
use thiserror::Error;

use crate::k8s::time::{DAY, Instant, MAX_STEPS, Step};
use crate::k8s::workload::ObjectId;
use crate::sizing::usage::origin::ClusterIdentity;

/// The reason that a snapshot file cannot be read or written.
#[derive(Debug, Error, Diagnostic)]
pub enum SnapshotFileError {
    #[error("cannot read the snapshot {}: {source}", path.display())]
    #[diagnostic(help("checking the path given to --from"))]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("cannot read the snapshot {}: the file is not a snapshot (invalid header)", path.display())]
    #[diagnostic(help("a file written by `kubectl rightsize snapshot FILE`"))]
    InvalidHeader { path: PathBuf },
    #[error(
        "cannot read the snapshot {}: the format version is {version}, expected {expected_version}",
        path.display()
    )]
    #[diagnostic(help("a newer kubectl-rightsize"))]
    UnsupportedVersion { path: PathBuf, version: u16, expected_version: u16 },
    #[error("snapshot {} is corrupt: {source}", path.display())]
    #[diagnostic(help(
        "copying the file again in binary mode, or recreating the file with `kubectl rightsize snapshot FILE`"
    ))]
    Corrupt { path: PathBuf, source: CorruptionError },
    #[error("{} exists and is not a snapshot", path.display())]
    #[diagnostic(help("another file name, or removing the existing file"))]
    DestinationNotSnapshot { path: PathBuf },
    // The message of `source` may name a temporary file.
    #[error("cannot write the snapshot {}: {}", path.display(), source.kind())]
    #[diagnostic(help("a path in an existing, writable directory with free space"))]
    Unwritable { path: PathBuf, source: io::Error },
}

/// The check that the contents of a snapshot file failed.
#[derive(Debug, Error)]
pub enum CorruptionError {
    #[error(transparent)]
    Decompression(#[from] io::Error),
    #[error(transparent)]
    Deserialization(#[from] rmp_serde::decode::Error),
    #[error("expected the end of the data after the MessagePack value")]
    TrailingData,
    #[error("{field} is {instant}, expected Unix seconds from 1970 to 2199")]
    InvalidInstant { field: &'static str, instant: Instant },
    #[error("window.step is {0}, expected 1 to {DAY} seconds")]
    InvalidStep(i64),
    #[error("the window has {0} steps, expected 0 to {MAX_STEPS}")]
    InvalidStepCount(i64),
    #[error("{field} covers steps {range:?}, expected within {valid_range:?}")]
    StepsOutOfRange { field: &'static str, range: Range<Step>, valid_range: Range<Step> },
    #[error("{field} has a negative or infinite value, or starts or ends with NaN")]
    InvalidSeries { field: &'static str },
    #[error("{id} in namespace {}: {source}", id.namespace)]
    InvalidWorkload { id: Box<ObjectId>, source: Box<Self> },
}

/// The reason that a stored snapshot cannot be combined with the connected cluster.
#[derive(Debug, Error, Diagnostic)]
pub enum ClusterMismatchError {
    #[error(
        "the snapshot is of another cluster, {}; the current cluster is {}",
        stored_cluster.format_identity(),
        live_cluster.format_identity()
    )]
    #[diagnostic(help("the --context that the snapshot was taken with, or another snapshot file"))]
    OtherCluster { stored_cluster: Box<ClusterIdentity>, live_cluster: Box<ClusterIdentity> },
    #[error(
        "the snapshot may be of another cluster: the file records no matching cluster identity, \
         and none of its pods exists in the current cluster"
    )]
    #[diagnostic(help("another file name, or the --context that the snapshot was taken with"))]
    Unverified,
}
