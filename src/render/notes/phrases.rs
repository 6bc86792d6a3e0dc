//! Phrases that the notes of several topics share.

use crate::k8s::resource::{Amount, Resource};

/// Formats amounts as in `250m of CPU and 1Gi of memory`.
pub fn format_resource_amounts(amounts: &[(Resource, Amount)]) -> String {
    let phrases =
        amounts.iter().map(|(resource, amount)| format!("{} of {resource}", resource.format_bound(*amount)));
    phrases.collect::<Vec<_>>().join(" and ")
}

/// Joins clauses as in `a, b, and c`.
pub fn join_clauses(clauses: impl Iterator<Item = String>) -> String {
    let mut clauses = Vec::from_iter(clauses);
    let last = clauses.pop().unwrap_or_default();
    if clauses.is_empty() { last } else { format!("{}, and {last}", clauses.join(", ")) }
}
