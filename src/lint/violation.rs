//! The result of a failed check.

use crate::yaml::{Edit, Path, YamlValue};

/// One violation of a rule, at a path in an object.
#[derive(Clone, Debug, Default)]
pub struct Violation {
    /// The index of the object to report on, if it differs from the object that was checked.
    pub(super) object_index: Option<usize>,
    /// The path of the offending value, which may be absent from the object.
    pub path: Path,
    pub container: Option<String>,
    pub message: String,
    /// The edits that `--fix` applies. Empty unless there is exactly one safe fix.
    pub edits: Vec<Edit>,
    /// A positive number that increases as the violation worsens. Depends only on the manifests, not on
    /// usage.
    pub magnitude: Option<f32>,
}

impl Violation {
    pub fn new(path: Path, message: impl Into<String>) -> Self {
        Self { path, message: message.into(), ..Self::default() }
    }

    pub(super) fn with_object_index(self, object_index: usize) -> Self {
        Self { object_index: Some(object_index), ..self }
    }

    pub(super) fn with_container(self, container: Option<&str>) -> Self {
        Self { container: container.map(str::to_owned), ..self }
    }

    pub(super) fn with_magnitude(self, magnitude: f64) -> Self {
        Self { magnitude: magnitude.is_finite().then_some(magnitude as f32), ..self }
    }

    /// Attaches a fix that sets the value at `path` to `text`, if `text` is `Some`.
    pub(super) fn with_fix(self, text: Option<&str>) -> Self {
        let edit = text.map(|text| Edit::set(self.path.clone(), YamlValue::from_string(text)));
        Self { edits: edit.into_iter().collect(), ..self }
    }
}
