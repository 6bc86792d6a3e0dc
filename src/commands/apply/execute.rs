//! Reads live objects, executes steps, and waits for rollouts.

use std::collections::HashSet;
use std::fmt;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::error::{RolloutError, StepError};
use super::ownership;
use super::plan::is_patchable;
use super::rollout::{self, RolloutProgress};
use super::step::Step;
use crate::k8s::kind::Kind;
use crate::k8s::parse::objects::Pod;
use crate::k8s::workload::ObjectId;
use crate::manifests::object::get_object_id;
use crate::sources::cluster::api::{Api, ApiOutcome};
use crate::sources::cluster::error::ApiError;
use crate::yaml::YamlValue;

const MAX_CONCURRENT_GETS: usize = 8;
/// Attempts per patch. A controller's write between the read and the patch causes a resourceVersion conflict.
const MAX_ATTEMPTS: usize = 5;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Options for `execute_step`.
pub struct StepOptions {
    pub is_dry_run: bool,
    /// Timeout for each rollout. `None` disables waiting.
    pub rollout_timeout: Option<Duration>,
}

/// The result of a step that did not fail.
pub enum StepOutcome {
    AlreadyApplied,
    PodDeleted,
    DryRunAccepted,
    /// The object was patched, and waiting is disabled.
    Patched,
    /// Holds the note of `RolloutProgress::Complete`.
    RolloutComplete(Option<String>),
}

impl fmt::Display for StepOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AlreadyApplied => "no change needed: the live object already has the target values",
            Self::PodDeleted => "the pod no longer exists",
            Self::DryRunAccepted => "server-side dry run succeeded",
            Self::Patched => "patched",
            Self::RolloutComplete(None) => "done",
            Self::RolloutComplete(Some(note)) => return write!(f, "patched; {note}"),
        })
    }
}

async fn get_object(api: &Api, id: &ObjectId) -> Result<Option<YamlValue>, ApiError> {
    if !is_patchable(&id.kind) {
        return Ok(None);
    }
    match api.get_object::<Value>(&id.kind, Some(&id.namespace), &id.name).await? {
        ApiOutcome::NotFound(_) => Ok(None),
        response => Ok(Some(YamlValue::from(&response.into_result()?))),
    }
}

/// Returns the objects in `ids` that exist and are of a patchable kind.
pub async fn get_objects(
    api: &Api,
    ids: impl IntoIterator<Item = ObjectId>,
) -> Result<Vec<YamlValue>, ApiError> {
    let objects: Vec<_> = stream::iter(ids)
        .map(async |id| get_object(api, &id).await)
        .buffered(MAX_CONCURRENT_GETS)
        .try_collect()
        .await?;
    Ok(objects.into_iter().flatten().collect())
}

/// Patches the object of `step`, and waits for its rollout.
pub async fn execute_step(api: &Api, step: &Step, options: &StepOptions) -> Result<StepOutcome, StepError> {
    let is_pod = step.id.kind == Kind::Pod;
    for _ in 0..MAX_ATTEMPTS {
        let Some(live_object) = get_object(api, &step.id).await? else {
            return handle_missing_object(&step.id);
        };
        let patch = step
            .build_patch(&live_object)
            .map_err(|source| StepError::Conflict { id: step.id.clone(), source })?;
        let Some(patch) = patch else {
            return Ok(StepOutcome::AlreadyApplied);
        };
        let rollout_timeout = if options.is_dry_run { None } else { options.rollout_timeout };
        let initial_pods = if rollout_timeout.is_some() {
            list_pods(api, &step.id, &live_object).await?
        } else {
            Vec::new()
        };
        let Some(patched_object) =
            api.patch_object(&step.id, is_pod.then_some("resize"), &patch, options.is_dry_run).await?
        else {
            continue;
        };
        let patched_object = YamlValue::from(&patched_object);
        if !options.is_dry_run && !is_pod {
            restore_ownership(api, &live_object, patched_object.clone()).await?;
        }
        return match rollout_timeout {
            Some(rollout_timeout) => {
                wait_for_rollout(api, step, patched_object, &initial_pods, rollout_timeout).await
            }
            None if options.is_dry_run => Ok(StepOutcome::DryRunAccepted),
            None => Ok(StepOutcome::Patched),
        };
    }
    Err(StepError::AttemptsExhausted { id: step.id.clone(), attempt_count: MAX_ATTEMPTS })
}

/// A missing pod is normal. Any other missing object is an error.
fn handle_missing_object(id: &ObjectId) -> Result<StepOutcome, StepError> {
    if id.kind == Kind::Pod {
        return Ok(StepOutcome::PodDeleted);
    }
    Err(StepError::ObjectNotFound { id: id.clone() })
}

async fn restore_ownership(
    api: &Api,
    original_object: &YamlValue,
    mut current_object: YamlValue,
) -> Result<(), StepError> {
    let id = get_object_id(original_object);
    for _ in 0..MAX_ATTEMPTS {
        let Some(patch) = ownership::build_restoring_patch(original_object, &current_object) else {
            return Ok(());
        };
        if api.patch_object(&id, None, &patch, false).await?.is_some() {
            return Ok(());
        }
        let Some(latest_object) = get_object(api, &id).await? else { return Ok(()) };
        current_object = latest_object;
    }
    Err(StepError::OwnershipNotRestored { id })
}

async fn list_pods(api: &Api, id: &ObjectId, object: &YamlValue) -> Result<Vec<Pod>, ApiError> {
    if id.kind == Kind::Pod {
        return Ok(serde_json::from_value(object.to_json()).into_iter().collect());
    }
    let labels = object.get("spec.template.metadata.labels").into_iter().flat_map(YamlValue::iter_entries);
    let selector: Vec<_> =
        labels.map(|(key, value)| format!("{key}={}", value.as_text().unwrap_or_default())).collect();
    if selector.is_empty() {
        Ok(Vec::new())
    } else {
        api.list_by_selector(&Kind::Pod, &id.namespace, &selector.join(",")).await?.into_result()
    }
}

async fn wait_for_rollout(
    api: &Api,
    Step { id, rollout: rollout_name, .. }: &Step,
    mut object: YamlValue,
    initial_pods: &[Pod],
    rollout_timeout: Duration,
) -> Result<StepOutcome, StepError> {
    let (start_time, known_oom_kills): (_, HashSet<_>) =
        (Instant::now(), initial_pods.iter().flat_map(rollout::list_oom_kills).collect());
    // Ignore OOM kills in the pods being replaced: they still have the old limits.
    let replaced_pods = if id.kind == Kind::Pod { &[] } else { initial_pods };
    let old_pods: HashSet<_> =
        replaced_pods.iter().map(|pod| (&pod.metadata.name, pod.metadata.creation_timestamp)).collect();
    let build_error = |source| StepError::Rollout { id: id.clone(), source };
    loop {
        let pods = list_pods(api, id, &object).await?;
        let new_pods = pods
            .iter()
            .filter(|pod| !old_pods.contains(&(&pod.metadata.name, pod.metadata.creation_timestamp)));
        if let Some((container, _)) =
            new_pods.flat_map(rollout::list_oom_kills).find(|kill| !known_oom_kills.contains(kill))
        {
            return Err(build_error(RolloutError::OomKilled { container }));
        }
        let progress =
            match rollout_name.as_ref().map(|name| ObjectId::new(&id.namespace, Kind::Rollout, name)) {
                Some(rollout_id) => match get_object(api, &rollout_id).await? {
                    Some(argo_rollout) => rollout::get_workload_ref_progress(&argo_rollout, &object),
                    None => return handle_missing_object(&rollout_id),
                },
                None => rollout::get_rollout_progress(&object),
            };
        match progress {
            RolloutProgress::Complete(note) => return Ok(StepOutcome::RolloutComplete(note)),
            RolloutProgress::Failed(status_message) => {
                return Err(build_error(RolloutError::Failed { status_message }));
            }
            RolloutProgress::InProgress if start_time.elapsed() >= rollout_timeout => {
                return Err(build_error(RolloutError::Timeout(rollout_timeout)));
            }
            RolloutProgress::InProgress => tokio::time::sleep(POLL_INTERVAL).await,
        }
        let Some(latest_object) = get_object(api, id).await? else { return handle_missing_object(id) };
        object = latest_object;
    }
}
