//! The wording of notes on the input data.

use std::fmt;

use crate::k8s::resource::Resource;
use crate::sizing::note::{InputNote, InvalidSamples};

impl fmt::Display for InputNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed { error } => write!(f, "No advice: {error}."),
            Self::NoUsage { resource: None } => f.write_str("No usage is recorded in the window."),
            Self::NoUsage { resource: Some(resource) } => {
                write!(f, "No {resource} usage is recorded in the window.")
            }
            Self::TooFewRuns { run_count, required_count } => {
                write!(f, "Advice needs {required_count} measured runs, and the container has {run_count}.")
            }
            Self::TooFewSamples { sampled, required } => {
                write!(f, "Advice needs {required} of history, and the container has {sampled}.")
            }
            Self::PodsMatchedByName { matched_count, pod_count } => write!(
                f,
                "No owner is recorded for {matched_count} of the workload's {pod_count} pods, so they \
                 were matched by name. Install kube-state-metrics to record pod owners."
            ),
            Self::AmbiguousPods { pod_count } => write!(
                f,
                "Past pods excluded because their names also match another workload: {pod_count}. \
                 Install kube-state-metrics to record pod owners."
            ),
            Self::InvalidSamples { samples } => {
                f.write_str(&samples.iter().map(format_invalid_samples).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

fn format_invalid_samples(&(resource, samples): &(Resource, InvalidSamples)) -> String {
    match samples {
        InvalidSamples::AllZero { pod_count } => format!(
            "The {resource} series of {pod_count} of the workload's pods is all zeros, and counts \
             as no data."
        ),
        InvalidSamples::AboveNodeCapacity { sample_count, max_value } => format!(
            "{sample_count} of the {resource} samples are dropped: {} exceeds the capacity of any \
             node.",
            resource.format_usage(max_value)
        ),
    }
}
