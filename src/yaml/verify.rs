//! Verifies an edited text with libyaml, which shares no code with the editor and from which kubectl's parser
//! is derived.

use std::fmt;

use serde::de::{EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_yaml::{Mapping, Value};

use super::emit::to_text;
use super::segments::split_segments;
use super::value::{Edit, Segment};

/// The reason that an edited text failed verification.
#[derive(Debug, thiserror::Error)]
pub enum VerificationError {
    #[error("a second parser cannot read the file")]
    UnreadableOriginal,
    #[error("the result is not valid YAML")]
    InvalidResult,
    #[error("a second parser finds a different number of documents")]
    DocumentCountMismatch,
    #[error("other values would change too")]
    UnexpectedChange { document_index: usize },
}

/// Checks that `edited_text` differs from `original_text` by exactly `edits`.
pub fn verify_edits(
    original_text: &str,
    edited_text: &str,
    edits: &[(usize, Edit)],
) -> Result<(), VerificationError> {
    let mut expected = parse_documents(original_text).ok_or(VerificationError::UnreadableOriginal)?;
    let actual = parse_documents(edited_text).ok_or(VerificationError::InvalidResult)?;
    for (document, edit) in edits {
        let value =
            edit.value.as_ref().map(|value| serde_yaml::from_str(&to_text(value)).unwrap_or_default());
        set_at_path(
            expected.get_mut(*document).ok_or(VerificationError::DocumentCountMismatch)?,
            &edit.path,
            value,
        );
    }
    match (0..expected.len().max(actual.len()))
        .find(|&document| expected.get(document) != actual.get(document))
    {
        None => Ok(()),
        Some(document_index) => Err(VerificationError::UnexpectedChange { document_index }),
    }
}

fn parse_documents(text: &str) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    for segment in split_segments(text) {
        let text = text[segment.byte_range].trim_start_matches('\u{feff}');
        // libyaml rejects the surrogate pairs that JSON allows.
        if segment.is_json {
            values.push(serde_json::from_str::<MergedValue>(text).ok()?.0);
        } else {
            for document in serde_yaml::Deserializer::from_str(text) {
                values.push(MergedValue::deserialize(document).ok()?.0);
            }
        }
    }
    Some(values)
}

/// A value with merge keys applied as in kubectl: in order, each overriding the preceding keys.
struct MergedValue(Value);

impl<'de> Deserialize<'de> for MergedValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(MergingVisitor).map(Self)
    }
}

struct MergingVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for MergingVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok(value.to_string().into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose())
            .map(|item| item.map(|MergedValue(item)| item))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut map = Mapping::new();
        while let Some((MergedValue(key), MergedValue(value))) = access.next_entry()? {
            let sources = match value {
                Value::Sequence(sources) if key == "<<" => sources,
                Value::Mapping(_) if key == "<<" => vec![value],
                value => {
                    map.insert(key, value);
                    continue;
                }
            };
            map.extend(sources.iter().rev().filter_map(Value::as_mapping).flat_map(Mapping::clone));
        }
        map.shrink_to_fit();
        Ok(Value::Mapping(map))
    }

    /// A value with a custom tag.
    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Value, A::Error> {
        let (tag, contents) = access.variant::<String>()?;
        let MergedValue(value) = contents.newtype_variant()?;
        Ok(Value::Tagged(Box::new(serde_yaml::value::TaggedValue {
            tag: serde_yaml::value::Tag::new(tag),
            value,
        })))
    }
}

fn set_at_path(target: &mut Value, path: &[Segment], value: Option<Value>) {
    match (path, value) {
        ([], value) => *target = value.unwrap_or_default(),
        ([Segment::Key(key)], None) => drop(target.as_mapping_mut().map(|map| map.remove(key))),
        ([Segment::Key(key), rest @ ..], value) if target.is_mapping() || target.is_null() => {
            set_at_path(&mut target[key], rest, value)
        }
        ([Segment::Index(index), rest @ ..], value) if target.is_sequence() || target.is_null() => {
            let mut items =
                if let Value::Sequence(items) = std::mem::take(target) { items } else { Vec::new() };
            items.resize(items.len().max(index + 1), Value::Null);
            set_at_path(&mut items[*index], rest, value);
            *target = Value::Sequence(items);
        }
        // `path` requires a map or list but `target` has another type. The comparison will fail.
        _ => {}
    }
}
