//! The render graph: the entries of a run, the steps that their objects declare, and the objects of all
//! steps.

mod cluster_selection;
mod editing;
mod entry_steps;
mod expansion;
mod failures;
mod hints;
mod locations;
mod mappings;
mod node;
mod readers;

pub use super::step::ObjectReference;
pub use cluster_selection::ClusterView;
pub use editing::EditOutcome;
pub use expansion::Extent;
pub use failures::UncheckedPart;
pub use hints::{WorkloadHints, list_unattributed_workloads};
pub use mappings::CommentMappings;
pub use node::RenderGraph;
