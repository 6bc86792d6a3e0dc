//! Saves a snapshot, unless that would replace a file with worse or unrelated data.

use std::path::{Path, PathBuf};

use super::console::Console;
use super::load::{LoadPurpose, LoadRequest, LoadedSnapshot, SourceOptions};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::filesystem::atomic::has_contents;
use crate::k8s::time::{Period, format_instant};
use crate::k8s::workload::ObjectId;
use crate::sizing::usage::history::Snapshot;
use crate::sources::snapshot::file;
use crate::sources::snapshot::refresh::verify_same_cluster;

/// The reason that a snapshot is not saved, or is incomplete.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SaveError {
    #[error("a snapshot cannot be written to standard output")]
    #[diagnostic(help("a file name"))]
    StandardOutput,
    #[error("{} contains real data, and is not replaced by simulated data", .0.display())]
    #[diagnostic(help("another file name"))]
    SimulatedReplacement(PathBuf),
    #[error("{} is not replaced by a snapshot with no samples", .0.display())]
    #[diagnostic(help("a different -n or -A, or removing the file first"))]
    EmptyReplacement(PathBuf),
    /// `load_error` is the message that the snapshot stores for the workload.
    #[error("{id} in namespace {}: {load_error}", id.namespace)]
    #[diagnostic(help("fixing the cause, then taking a new snapshot"))]
    FailedWorkload { id: ObjectId, load_error: String },
}

/// Writes a snapshot of `workloads` to `path`. Returns the first error if the file has failed workloads.
pub fn save_snapshot(
    path: &Path,
    workloads: &[String],
    source: &SourceOptions,
    config: &Config,
    console: &dyn Console,
) -> Result<Option<Error>> {
    if path.as_os_str() == "-" {
        return Err(SaveError::StandardOutput.into());
    }
    file::check_destination(path)?;
    let would_replace = has_contents(path);
    let (previous_snapshot, existing_snapshot) = match would_replace.then(|| file::read_snapshot(path)) {
        Some(previous_snapshot) if source.sample_duration.is_some() => (Some(previous_snapshot?), None),
        // A corrupt file may be overwritten without the cluster check.
        Some(Ok(existing_snapshot)) if !existing_snapshot.is_simulated => {
            (None, Some(Snapshot { workloads: Vec::new(), ..existing_snapshot }))
        }
        _ => (None, None),
    };
    let request = LoadRequest {
        previous_snapshot: previous_snapshot.filter(|snapshot| !snapshot.is_simulated),
        purpose: LoadPurpose::Storage,
        ..LoadRequest::for_workloads(workloads)
    };
    let LoadedSnapshot { snapshot, fetch_failure, .. } = source.load_snapshot(config, request, console)?;
    let display_path = path.display();
    if let Some(existing_snapshot) = existing_snapshot {
        if snapshot.is_simulated {
            return Err(SaveError::SimulatedReplacement(path.to_owned()).into());
        }
        verify_same_cluster(&existing_snapshot, snapshot.cluster.as_ref(), [])
            .map_err(|error| Error::from(error).with_context(format!("{display_path} is not replaced")))?;
    }
    let failed_workloads: Vec<_> = snapshot
        .workloads
        .iter()
        .filter_map(|history| Some((&history.workload.id, history.workload.load_error.as_ref()?)))
        .collect();
    let first_failure = failed_workloads.first().map(|(id, cause)| {
        SaveError::FailedWorkload { id: (*id).clone(), load_error: (*cause).clone() }.into()
    });
    let failure = fetch_failure.or(first_failure);
    // Never overwrite a file with a partial snapshot, or write one in which every workload failed.
    if (would_replace || failed_workloads.len() == snapshot.workloads.len())
        && let Some(error) = failure
    {
        return Err(error.with_context(format!("{display_path} is not written")));
    }
    if would_replace && snapshot.workloads.iter().all(|history| history.container_histories.is_empty()) {
        return Err(SaveError::EmptyReplacement(path.to_owned()).into());
    }
    let (window, workload_count, failed_count) =
        (snapshot.window, snapshot.workloads.len(), failed_workloads.len());
    file::write_snapshot(snapshot, path)?;
    console.report_message(&format!(
        "Wrote {display_path}: {workload_count} workloads, {} to {} in {} steps.",
        window.get_duration(),
        format_instant(window.end),
        Period(window.step)
    ));
    Ok(failure.map(|error| error.with_context(format!("{failed_count} workloads are marked as failed"))))
}
