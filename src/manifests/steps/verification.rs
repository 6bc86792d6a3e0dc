//! Compares rendered objects with the objects that the edits should produce.

use crate::manifests::error::ManifestError;
use crate::manifests::object::{get_object_id, strip_hash_suffix};
use crate::yaml::{self, Path, Segment, YamlValue};

/// Returns the path of the first difference. A number equals its string form, an empty map equals an absent
/// one, embedded YAML is compared by value, and the hash suffix of a generated name is ignored.
pub fn find_first_difference(expected: Option<&YamlValue>, actual: Option<&YamlValue>) -> Option<Path> {
    let compare_children = |segment: Segment| {
        let [expected, actual] =
            [expected, actual].map(|value| value?.get_by_path(std::slice::from_ref(&segment)));
        Some([vec![segment], find_first_difference(expected, actual)?].concat())
    };
    match (expected, actual) {
        (Some(YamlValue::Map(left)), Some(YamlValue::Map(right))) => {
            let keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
            keys.map(|key| Segment::from(key.as_str())).find_map(compare_children)
        }
        (Some(YamlValue::List(left)), Some(YamlValue::List(right))) if left.len() == right.len() => {
            (0..left.len()).map(Segment::Index).find_map(compare_children)
        }
        (Some(left @ YamlValue::Scalar(_)), Some(right @ YamlValue::Scalar(_))) => {
            if left == right
                || left.as_text().map(strip_hash_suffix) == right.as_text().map(strip_hash_suffix)
            {
                return None;
            }
            let [left, right] = [left, right].map(yaml::parse_embedded_documents);
            if left.iter().all(|document| matches!(document, YamlValue::Scalar(_))) {
                return Some(Path::new());
            }
            find_first_difference(Some(&YamlValue::List(left)), Some(&YamlValue::List(right)))
        }
        _ => [expected, actual].iter().flatten().any(|value| !value.is_empty()).then(Path::new),
    }
}

/// Returns the error for a field that rendered wrongly, in an object that `has_edits` or in another one.
pub fn build_mismatch_error(object: &YamlValue, field: &[Segment], has_edits: bool) -> ManifestError {
    let (id, field) = (Box::new(get_object_id(object)), yaml::format_path(field));
    if has_edits {
        ManifestError::UnverifiedEdit { id, field }
    } else {
        ManifestError::SideEffect { id, field }
    }
}

pub fn build_unmapped_field_error(object: &YamlValue, field: &[Segment]) -> ManifestError {
    ManifestError::UnmappedField { id: Box::new(get_object_id(object)), field: yaml::format_path(field) }
}
