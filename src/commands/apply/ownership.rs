//! Restores field ownership. A patch takes ownership of the fields that it changes, so the previous field
//! manager's next server-side apply would conflict. A second patch, of `managedFields` only, reverts that.

use serde_json::{Value, json};

use crate::sources::cluster::api::FIELD_MANAGER;
use crate::yaml::YamlValue;

fn is_server_side_apply(entry: &&YamlValue) -> bool {
    entry.get_text("operation") == Some("Apply") && entry.get("subresource").is_none()
}

/// The field managers that write the object by server-side apply.
pub fn list_apply_managers(object: &YamlValue) -> Vec<&str> {
    let entries = object.get_items("metadata.managedFields").iter().filter(is_server_side_apply);
    entries.filter_map(|entry| entry.get_text("manager")).collect()
}

/// Builds the JSON patch that restores the server-side apply entries of `original_object` in
/// `current_object`. Returns `None` if `original_object` has no such entries.
pub fn build_restoring_patch(original_object: &YamlValue, current_object: &YamlValue) -> Option<Value> {
    let [original_entries, current_entries] =
        [original_object, current_object].map(|object| object.get_items("metadata.managedFields"));
    let restored_entries: Vec<_> = original_entries.iter().filter(is_server_side_apply).collect();
    if restored_entries.is_empty() {
        return None;
    }
    // An entry with a different `time` comes from a later apply, and is preserved.
    let is_superseded = |entry: &&YamlValue| {
        let mut apply_entries = current_entries.iter().filter(is_server_side_apply);
        apply_entries.any(|current_entry| {
            current_entry.get("manager") == entry.get("manager")
                && current_entry.get("time") != entry.get("time")
        })
    };
    let restored_entries: Vec<_> =
        restored_entries.into_iter().filter(|entry| !is_superseded(entry)).collect();
    let is_replaced = |entry: &&YamlValue| {
        entry.get_text("manager") == Some(FIELD_MANAGER)
            || is_server_side_apply(entry)
                && restored_entries
                    .iter()
                    .any(|restored_entry| restored_entry.get("manager") == entry.get("manager"))
    };
    let entries =
        restored_entries.iter().copied().chain(current_entries.iter().filter(|entry| !is_replaced(entry)));
    let managed_fields: Value = entries.map(YamlValue::to_json).collect();
    let resource_version = current_object.get_text("metadata.resourceVersion");
    Some(json!([
        {"op": "replace", "path": "/metadata/resourceVersion", "value": resource_version},
        {"op": "replace", "path": "/metadata/managedFields", "value": managed_fields},
    ]))
}
