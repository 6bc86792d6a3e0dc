//! Parses persistent JSON files that have a `version` field.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Why a versioned JSON file cannot be parsed.
#[derive(Debug, thiserror::Error)]
pub enum VersionedJsonError {
    #[error(transparent)]
    Invalid(#[from] serde_json::Error),
    #[error("the file has format {version}; this release supports up to format {max_version}")]
    UnsupportedVersion { version: u64, max_version: u32 },
}

/// Checks `version` against `max_version` before deserializing, so that a newer format gives a version error
/// and not a field error.
pub fn parse_versioned_json<T: DeserializeOwned>(
    text: &str,
    max_version: u32,
) -> Result<T, VersionedJsonError> {
    let value: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    match value["version"].as_u64() {
        Some(version) if version > max_version.into() => {
            Err(VersionedJsonError::UnsupportedVersion { version, max_version })
        }
        _ => Ok(T::deserialize(value)?),
    }
}
