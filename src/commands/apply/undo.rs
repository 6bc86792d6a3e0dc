//! The undo file: all steps of a run, written before the first is executed.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::error::{ParseUndoError, UndoError};
use super::step::{FieldChange, Step};
use crate::k8s::autoscaler::Autoscaler;
use crate::k8s::resource::Resource;
use crate::manifests::object::find_autoscaler;
use crate::manifests::object::get_object_id;
use crate::sizing::policy::Restrictions;
use crate::sizing::usage::origin::ClusterIdentity;
use crate::yaml::YamlValue;

const FORMAT_VERSION: u32 = 1;

/// The contents of an undo file.
#[derive(Serialize, Deserialize)]
pub struct UndoFile {
    version: u32,
    /// Absent in a file from release 0.1.0.
    cluster: Option<ClusterRecord>,
    pub steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct ClusterRecord {
    name: String,
    uid: Option<String>,
    server: Option<String>,
}

impl UndoFile {
    pub fn from_steps(steps: &[Step], ClusterIdentity { name, uid, server }: ClusterIdentity) -> Self {
        Self {
            version: FORMAT_VERSION,
            cluster: Some(ClusterRecord { name, uid, server }),
            steps: steps.to_vec(),
        }
    }

    pub fn parse_json(text: &str) -> Result<Self, ParseUndoError> {
        let undo_file: Self = crate::filesystem::versioned_json::parse_versioned_json(text, FORMAT_VERSION)?;
        let is_supported_path = |path: &crate::yaml::Path| {
            let keys: Vec<_> = path.iter().rev().take(3).map(ToString::to_string).collect();
            matches!(
                Vec::from_iter(keys.iter().map(String::as_str))[..],
                [_, "requests" | "limits", "resources"]
                    | ["averageUtilization", ..]
                    | ["value", "metadata", _]
                    | ["rightsize/oom-floor", ..]
            )
        };
        if !undo_file
            .steps
            .iter()
            .flat_map(|step| &step.changes)
            .all(|change| is_supported_path(&change.path))
        {
            return Err(ParseUndoError::UnsupportedField);
        }
        Ok(undo_file)
    }

    /// Returns the inverse steps in reverse order, which preserves the safe ordering. `live_objects` are the
    /// steps' objects that exist in `cluster`.
    pub fn plan_undo(
        self,
        cluster: &ClusterIdentity,
        live_objects: &[YamlValue],
        namespace: Option<&str>,
        restrictions: Restrictions,
    ) -> Result<Vec<Step>, UndoError> {
        let recorded_cluster =
            self.cluster.map(|ClusterRecord { name, uid, server }| ClusterIdentity { name, uid, server });
        if let Some(recorded_cluster) = recorded_cluster
            .filter(|recorded_cluster| recorded_cluster.is_same_cluster(cluster) == Some(false))
        {
            return Err(UndoError::OtherCluster {
                recorded_cluster: recorded_cluster.into(),
                live_cluster: cluster.clone().into(),
            });
        }
        let has_object = |step: &Step| {
            live_objects.iter().any(|object| object.get_text("metadata.uid") == Some(&step.uid))
        };
        if !self.steps.iter().any(has_object) {
            return Err(UndoError::NoLiveObject { cluster_name: cluster.name.clone() });
        }
        let mut steps: Vec<_> = self.steps.into_iter().rev().map(Step::into_reversed).collect();
        if let Some(namespace) = namespace {
            steps.retain(|step| step.id.namespace == namespace);
            if steps.is_empty() {
                return Err(UndoError::NoStepInNamespace { namespace: namespace.to_owned() });
            }
        }
        for step in &mut steps {
            let object = live_objects.iter().find(|object| get_object_id(object) == step.id);
            step.changes.retain(|change| is_selected(change, object, restrictions));
        }
        steps.retain(|step| !step.changes.is_empty());
        Ok(steps)
    }
}

/// Whether `--only` includes `change`. A lower HPA target counts as an increase, because it accompanies a
/// higher request.
fn is_selected(change: &FieldChange, object: Option<&YamlValue>, restrictions: Restrictions) -> bool {
    let (resource, increase_direction) = if change.is_hpa_target() {
        let autoscaler = object.and_then(find_autoscaler);
        let mut targets = autoscaler.iter().flat_map(Autoscaler::iter_utilization_targets);
        (targets.find(|(.., path)| **path == change.path).map(|(metric, ..)| metric.resource), Ordering::Less)
    } else {
        // A key that is not a resource name is the OOM floor annotation.
        let key = change.path.last().map(ToString::to_string).unwrap_or_default();
        (Resource::from_key(&key).or(Some(Resource::Memory)), Ordering::Greater)
    };
    let is_frozen = resource
        .map_or(restrictions.is_frozen.cpu || restrictions.is_frozen.memory, |resource| {
            restrictions.is_frozen[resource]
        });
    !is_frozen && (!restrictions.is_increase_only || change.get_direction() == increase_direction)
}
