//! Errors of planning, executing and undoing steps.

use std::io;
use std::time::Duration;

use miette::Diagnostic;
use thiserror::Error;

use crate::commands::console::format_count;
use crate::filesystem::versioned_json::VersionedJsonError;
use crate::k8s::workload::ObjectId;
use crate::sizing::usage::origin::ClusterIdentity;
use crate::sources::cluster::error::ApiError;

const UNDO_CONTEXT_HINT: &str = "the --context that `apply` was run with";

/// The reason that a run of `apply` is rejected or aborted.
#[derive(Debug, Error, Diagnostic)]
pub enum ApplyError {
    #[error("simulated usage is never applied to a cluster")]
    #[diagnostic(help("`recommend --demo -o patch`, which shows the changes"))]
    SimulatedUsage,
    #[error("nothing was changed: the HPA target increase of {0} must wait for a rollout")]
    #[diagnostic(help("a --timeout above 0"))]
    TimeoutRequired(ObjectId),
    #[error("nothing was changed")]
    #[diagnostic(help("--dry-run, or naming fewer workloads"))]
    Declined,
    #[error("nothing was changed: the confirmation prompt requires a terminal")]
    #[diagnostic(help("--yes, or --dry-run"))]
    NotInteractive,
    #[error("nothing was changed: cannot write {undo_path}: the file already exists")]
    #[diagnostic(help("another --undo-file"))]
    UndoFileExists { undo_path: String },
    #[error("nothing was changed: cannot write {undo_path}: {source}")]
    #[diagnostic(help("another --undo-file"))]
    UndoFileUnwritable { undo_path: String, source: io::Error },
    #[error("stopped at step {step_number}: {source}")]
    #[diagnostic(help(
        "{}; `kubectl rightsize apply --undo {undo_path}` reverts the run",
        source.help().map(|hint| hint.to_string()).unwrap_or_default()
    ))]
    Aborted { step_number: usize, undo_path: String, source: Box<StepError> },
    /// `source` is the error of the first step that failed.
    #[error("{failure_count} of {} failed: {source}", format_count(*step_count, "step"))]
    #[diagnostic(forward(source))]
    StepsFailed { failure_count: usize, step_count: usize, source: Box<StepError> },
}

/// The reason that one step failed.
#[derive(Debug, Error, Diagnostic)]
pub enum StepError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Api(#[from] ApiError),
    #[error("{id} in namespace {} does not exist", id.namespace)]
    #[diagnostic(help("checking who deleted the object"))]
    ObjectNotFound { id: ObjectId },
    #[error("cannot patch {id} in namespace {}: {source}", id.namespace)]
    #[diagnostic(help("reviewing the live object, then rerunning `apply`"))]
    Conflict { id: ObjectId, source: ConflictError },
    #[error(
        "cannot patch {id} in namespace {}: resourceVersion conflict on all {attempt_count} attempts",
        id.namespace
    )]
    #[diagnostic(help("rerunning `apply` when no other client is updating the object"))]
    AttemptsExhausted { id: ObjectId, attempt_count: usize },
    #[error("{id} in namespace {} was patched, but its managedFields could not be restored", id.namespace)]
    #[diagnostic(help("--force-conflicts on the next server-side apply"))]
    OwnershipNotRestored { id: ObjectId },
    #[error("{id} in namespace {} was patched, but {source}", id.namespace)]
    #[diagnostic(help("`kubectl describe` on the object and its pods"))]
    Rollout { id: ObjectId, source: RolloutError },
    #[error("skipped, because the previous step failed")]
    #[diagnostic(help("fixing that failure first"))]
    PreviousStepFailed,
}

/// A difference between the live object and the object that a step was planned on.
#[derive(Debug, Error)]
pub enum ConflictError {
    #[error("the live object has a different UID (recreated, or in another cluster)")]
    DifferentUid,
    #[error("`{field_path}` has changed since the step was planned")]
    FieldChanged { field_path: String },
    #[error("the object has changed since it was read")]
    ObjectChanged,
}

/// The reason that the rollout after a patch did not succeed.
#[derive(Debug, Error)]
pub enum RolloutError {
    #[error("{container} was then OOM-killed")]
    OomKilled { container: String },
    #[error("its rollout failed: {status_message}")]
    Failed { status_message: String },
    #[error("its rollout did not complete within --timeout ({} s)", .0.as_secs())]
    Timeout(Duration),
}

/// The reason that a text is not a valid undo file.
#[derive(Debug, Error)]
pub enum ParseUndoError {
    #[error(transparent)]
    Json(#[from] VersionedJsonError),
    #[error("a step refers to a field that `apply` never changes")]
    UnsupportedField,
}

/// The reason that an undo file cannot be used.
#[derive(Debug, Error, Diagnostic)]
pub enum UndoError {
    #[error("{undo_path} is not an undo file: {source}")]
    #[diagnostic(help("the undo file path that `apply` printed"))]
    InvalidFile { undo_path: String, source: ParseUndoError },
    #[error(
        "the undo file was written for another cluster, {}; the current cluster is {}",
        recorded_cluster.format_identity(),
        live_cluster.format_identity()
    )]
    #[diagnostic(help("{UNDO_CONTEXT_HINT}"))]
    OtherCluster { recorded_cluster: Box<ClusterIdentity>, live_cluster: Box<ClusterIdentity> },
    #[error("no object in the undo file exists in {cluster_name}: each was deleted or has a different UID")]
    #[diagnostic(help("{UNDO_CONTEXT_HINT}"))]
    NoLiveObject { cluster_name: String },
    #[error("the undo file has no step in namespace {namespace}")]
    #[diagnostic(help("a different -n, or omitting -n"))]
    NoStepInNamespace { namespace: String },
}
