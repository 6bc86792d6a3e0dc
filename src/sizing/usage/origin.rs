//! The identity of the cluster that data comes from.

use crate::k8s::time::Period;

/// The values that identify a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClusterIdentity {
    /// For display: the kubeconfig context, or else an address.
    pub name: String,
    /// The UID of the `kube-system` namespace, if the user has permission to read it.
    pub uid: Option<String>,
    /// The API server's host and port. `None` if only Prometheus was queried.
    pub server: Option<String>,
}

impl ClusterIdentity {
    /// Returns `None` if the comparison is inconclusive: one cluster can have several addresses.
    pub fn is_same_cluster(&self, other: &Self) -> Option<bool> {
        match (&self.uid, &other.uid) {
            (Some(uid), Some(other_uid)) => Some(uid == other_uid),
            _ => (self.server.is_some() && self.server == other.server).then_some(true),
        }
    }

    /// Formats the name with the UID or address, because cluster names are not unique.
    pub fn format_identity(&self) -> String {
        match (&self.uid, &self.server) {
            (Some(uid), _) => format!("{} (kube-system UID {uid})", self.name),
            (None, Some(server)) => format!("{} (at {server})", self.name),
            (None, None) => self.name.clone(),
        }
    }
}

/// The provenance of a report's data.
#[derive(Clone, Debug, Default)]
pub struct DataOrigin {
    pub is_simulated: bool,
    /// `None` for a snapshot from release 0.1.0.
    pub cluster: Option<String>,
    /// From the end of the history to the time of this run.
    pub age: Option<Period>,
}
