//! Builds strategic merge patches and JSON patches from two states of an object.

use crate::yaml::{Edit, Path, Segment, YamlValue};

/// The API versions whose pod templates have strategic merge keys for their lists.
const STRATEGIC_MERGE_API_VERSIONS: [&str; 3] = ["v1", "apps/v1", "batch/v1"];

/// For other API versions, a merge patch would replace the whole container list, including the images.
pub fn supports_strategic_merge(object: &YamlValue) -> bool {
    object.get_text("apiVersion").is_some_and(|version| STRATEGIC_MERGE_API_VERSIONS.contains(&version))
}

/// Builds a strategic merge patch that includes the object's kind, name and namespace.
pub fn build_merge_patch(before: &YamlValue, after: &YamlValue) -> YamlValue {
    let mut patch = YamlValue::from_entries(
        ["apiVersion", "kind"].into_iter().filter_map(|key| Some((key, before.get(key)?.clone()))),
    );
    for key in ["name", "namespace"] {
        patch.apply_edit(&Edit {
            path: vec!["metadata".into(), key.into()],
            value: before.get(&format!("metadata.{key}")).cloned(),
        });
    }
    for (path, value) in find_differences(before, after) {
        for (depth, index) in path.iter().enumerate().filter_map(|(depth, segment)| {
            if let Segment::Index(index) = segment { Some((depth, *index)) } else { None }
        }) {
            // Kustomize moves patched containers to the front, so list the preceding ones too to preserve the
            // order.
            for item_index in 0..=index {
                let name_path = [&path[..depth], &[Segment::Index(item_index), "name".into()]].concat();
                patch.apply_edit(&Edit { value: before.get_by_path(&name_path).cloned(), path: name_path });
            }
        }
        patch.apply_edit(&Edit::set(path, value.cloned().unwrap_or_else(YamlValue::null)));
    }
    patch
}

/// Builds RFC 6902 operations. A `test` of each list item's name guards against a reordered list.
pub fn build_json_patch(before: &YamlValue, after: &YamlValue) -> YamlValue {
    let build_operation = |name, path: &[Segment], value: Option<&YamlValue>| {
        let pointer: String = path
            .iter()
            .map(|segment| format!("/{}", segment.to_string().replace('~', "~0").replace('/', "~1")))
            .collect();
        YamlValue::from_entries(
            [("op", YamlValue::from_string(name)), ("path", YamlValue::from_string(pointer))]
                .into_iter()
                .chain(value.map(|value| ("value", value.clone()))),
        )
    };
    let mut operations = Vec::new();
    for (path, value) in find_differences(before, after) {
        let item_depth = path.iter().position(|segment| matches!(segment, Segment::Index(_)));
        // A container's `name` is a direct child of the list item. An HPA metric's is one level deeper.
        let name_paths = item_depth
            .into_iter()
            .flat_map(|depth| [depth + 1, depth + 2])
            .filter_map(|length| Some(crate::yaml::join_path(path.get(..length)?, &["name"])));
        let test = name_paths
            .into_iter()
            .find_map(|name| Some(build_operation("test", &name, Some(before.get_by_path(&name)?))));
        operations.extend(test.filter(|test| !operations.contains(test)));
        operations.push(build_operation(if value.is_some() { "add" } else { "remove" }, &path, value));
    }
    YamlValue::List(operations)
}

/// Returns the topmost paths that were added or changed, with their values, and removed paths with `None`.
fn find_differences<'a>(before: &YamlValue, after: &'a YamlValue) -> Vec<(Path, Option<&'a YamlValue>)> {
    let mut changes = Vec::new();
    after.walk_tree(&mut Path::new(), &mut |path, new| match (before.get_by_path(path), new) {
        (Some(old), _) if old == new => false,
        (Some(YamlValue::Map(old)), YamlValue::Map(new)) => {
            changes.extend(
                old.keys()
                    .filter(|key| !new.contains_key(*key))
                    .map(|key| (crate::yaml::join_path(path, &[key]), None)),
            );
            true
        }
        // Appended items are reported one by one.
        (Some(YamlValue::List(old)), YamlValue::List(new)) if old.len() <= new.len() && !old.is_empty() => {
            true
        }
        _ => {
            changes.push((path.clone(), Some(new)));
            false
        }
    });
    changes
}
