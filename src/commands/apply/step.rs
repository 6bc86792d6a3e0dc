//! A reversible set of changes to one object.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::ConflictError;
use crate::k8s::quantity::Quantity;
use crate::k8s::workload::ObjectId;
use crate::manifests::object::{get_object_id, list_containers};
use crate::manifests::patches::build_json_patch;
use crate::yaml::apply_edits;
use crate::yaml::{Edit, Path, YamlValue};

/// The field changes that one patch makes to one object.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub id: ObjectId,
    pub uid: String,
    pub changes: Vec<FieldChange>,
    /// The name of the Argo Rollout whose `workloadRef` is this Deployment. Progress is read from that
    /// Rollout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollout: Option<String>,
    /// The object at planning time, to detect concurrent changes. `None` in an undo.
    #[serde(skip)]
    pub planned_object: Option<YamlValue>,
    /// The workload whose advice this step applies. `None` in an undo.
    #[serde(skip)]
    pub workload: Option<ObjectId>,
    /// A note printed with the plan.
    #[serde(skip)]
    pub remark: Option<String>,
}

/// The old and new values of one field.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FieldChange {
    pub path: Path,
    pub container: Option<String>,
    /// Null where the value is not set.
    pub before: Value,
    pub after: Value,
}

impl FieldChange {
    pub fn is_hpa_target(&self) -> bool {
        !self.path.contains(&"resources".into()) && self.path.first().is_some_and(|key| *key == "spec".into())
    }

    /// Compares `after` with `before`. An unset limit is the maximum, and any other unset value the minimum.
    pub fn get_direction(&self) -> Ordering {
        let unset_value = if self.path.contains(&"limits".into()) { i128::MAX } else { i128::MIN };
        parse_thousandths(&self.after)
            .unwrap_or(unset_value)
            .cmp(&parse_thousandths(&self.before).unwrap_or(unset_value))
    }
}

fn parse_thousandths(value: &Value) -> Option<i128> {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
        .parse::<Quantity>()
        .ok()
        .map(|quantity| quantity.thousandths)
}

fn find_container_name(object: &YamlValue, path: &Path) -> Option<String> {
    list_containers(object)
        .into_iter()
        .find(|(_, container_path)| path.starts_with(container_path))
        .map(|(name, _)| name.to_owned())
}

/// Compares quantities numerically, because the API server normalizes `1000m` to `1`.
fn is_equivalent_value(a: &Value, b: &Value) -> bool {
    a == b || parse_thousandths(a).is_some_and(|thousandths| Some(thousandths) == parse_thousandths(b))
}

/// Returns `object` without the fields that its controller or an HPA updates continually.
fn strip_volatile_fields(object: &YamlValue) -> YamlValue {
    let volatile_paths: [&[&str]; 6] = [
        &["status"],
        &["spec", "replicas"],
        &["metadata", "resourceVersion"],
        &["metadata", "generation"],
        &["metadata", "managedFields"],
        &["metadata", "annotations", "deployment.kubernetes.io/revision"],
    ];
    apply_edits(
        object,
        &volatile_paths.map(|keys| Edit { path: crate::yaml::join_path(&[], keys), value: None }),
    )
}

impl Step {
    pub fn new(object: &YamlValue, edits: &[Edit]) -> Self {
        let to_json = |value: Option<&YamlValue>| value.map(YamlValue::to_json).unwrap_or_default();
        let build_change = |Edit { path, value }: &Edit| FieldChange {
            path: path.clone(),
            container: find_container_name(object, path),
            before: to_json(object.get_by_path(path)),
            after: to_json(value.as_ref()),
        };
        Self {
            id: get_object_id(object),
            uid: object.get_text("metadata.uid").unwrap_or_default().to_owned(),
            changes: edits.iter().map(build_change).collect(),
            planned_object: Some(object.clone()),
            rollout: None,
            workload: None,
            remark: None,
        }
    }

    #[must_use]
    pub fn into_reversed(mut self) -> Self {
        self.changes.iter_mut().for_each(|change| std::mem::swap(&mut change.before, &mut change.after));
        self
    }

    /// A higher HPA target causes a scale-down unless all pods already have their new request.
    pub fn raises_hpa_target(&self) -> bool {
        self.changes
            .iter()
            .any(|change| change.is_hpa_target() && change.get_direction() == Ordering::Greater)
    }

    /// Builds the JSON patch for `live_object`, conditional on its resourceVersion. Returns `None` if
    /// `live_object` already has the target values.
    pub fn build_patch(&self, live_object: &YamlValue) -> Result<Option<Value>, ConflictError> {
        if live_object.get_text("metadata.uid") != Some(&self.uid) {
            return Err(ConflictError::DifferentUid);
        }
        let mut edits = Vec::new();
        for FieldChange { path, container, before, after } in &self.changes {
            let current_value = live_object.get_by_path(path).map(YamlValue::to_json).unwrap_or_default();
            match find_container_name(live_object, path) == *container {
                true if is_equivalent_value(&current_value, after) => {}
                true if is_equivalent_value(&current_value, before) => edits.push(Edit {
                    path: path.clone(),
                    value: Some(after).filter(|after| !after.is_null()).map(YamlValue::from),
                }),
                _ => {
                    let field_path = path.iter().map(ToString::to_string).collect::<Vec<_>>().join(".");
                    return Err(ConflictError::FieldChanged { field_path });
                }
            }
        }
        if edits.is_empty() {
            return Ok(None);
        }
        if self.planned_object.as_ref().is_some_and(|planned_object| {
            strip_volatile_fields(planned_object) != strip_volatile_fields(live_object)
        }) {
            return Err(ConflictError::ObjectChanged);
        }
        let mut desired_object = apply_edits(live_object, &edits);
        for parent_path in edits.iter().map(|edit| edit.path[..edit.path.len().saturating_sub(1)].to_vec()) {
            if desired_object.get_by_path(&parent_path).is_some_and(YamlValue::is_empty) {
                desired_object.apply_edit(&Edit { path: parent_path, value: None });
            }
        }
        let version_precondition = serde_json::json!({
            "op": "replace",
            "path": "/metadata/resourceVersion",
            "value": live_object.get_text("metadata.resourceVersion"),
        });
        Ok(Some(
            [version_precondition]
                .into_iter()
                .chain(
                    build_json_patch(live_object, &desired_object).as_items().iter().map(YamlValue::to_json),
                )
                .collect(),
        ))
    }
}
