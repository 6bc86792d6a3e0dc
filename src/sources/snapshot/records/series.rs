//! The record of a step series.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::conversion::Stored;
use crate::sizing::usage::series::Series;

/// The record of a [`Series`]: its first step and its values.
#[derive(Serialize, Deserialize)]
pub struct SeriesRecord {
    first: i64,
    #[serde(serialize_with = "serialize_byte_planes", deserialize_with = "deserialize_byte_planes")]
    values: Vec<f32>,
}

impl Stored for Series {
    type Record = SeriesRecord;

    fn into_record(self) -> SeriesRecord {
        let (first, values) = self.into_parts();
        SeriesRecord { first, values }
    }

    fn from_record(record: SeriesRecord) -> Self {
        Self::from_parts(record.first, record.values)
    }
}

/// Writes byte 0 of every value, then byte 1, and so on. Adjacent values share their high bytes, which then
/// compress.
fn serialize_byte_planes<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
    let planes = (0..4).flat_map(|byte| values.iter().map(move |value| value.to_le_bytes()[byte]));
    serializer.serialize_bytes(&planes.collect::<Vec<u8>>())
}

fn deserialize_byte_planes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
    let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
    if bytes.len() % 4 != 0 {
        return Err(D::Error::custom(format!(
            "a series has {} bytes, expected a multiple of 4",
            bytes.len()
        )));
    }
    let get_plane = |byte: usize| bytes[byte * bytes.len() / 4..][..bytes.len() / 4].iter();
    let values = get_plane(0).zip(get_plane(1)).zip(get_plane(2)).zip(get_plane(3));
    Ok(values.map(|(((a, b), c), d)| f32::from_le_bytes([*a, *b, *c, *d])).collect())
}
