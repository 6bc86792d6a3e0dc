//! The identity of an object.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::kind::Kind;

/// Identifies a namespaced object: a workload, a pod or an intermediate owner.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId {
    pub namespace: String,
    pub kind: Kind,
    pub name: String,
}

impl ObjectId {
    pub fn new(namespace: &str, kind: impl Into<Kind>, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), kind: kind.into(), name: name.to_owned() }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.as_str().to_lowercase(), self.name)
    }
}
