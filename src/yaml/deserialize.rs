//! Deserializes a `YamlValue` as the API server receives it: plain scalars are typed, and null entries are
//! omitted.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde_json::Error;

use super::value::YamlValue;

impl<'de> Deserializer<'de> for &'de YamlValue {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            YamlValue::Scalar(scalar) => match scalar.to_typed_value() {
                Some(typed_value) => typed_value.deserialize_any(visitor),
                None => visitor.visit_borrowed_str(&scalar.text),
            },
            YamlValue::Map(_) => visitor
                .visit_map(MapDeserializer::new(self.iter_entries().filter(|(_, value)| !value.is_null()))),
            YamlValue::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter())),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct enum identifier
    }
}

impl<'de> IntoDeserializer<'de, Error> for &'de YamlValue {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
