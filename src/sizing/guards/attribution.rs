//! Notes on which pods and samples the advice is based on.

use crate::k8s::resource::Resource;
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::note::{InputNote, InvalidSamples, Note};

pub fn report_pods_matched_by_name(input: &SizingInput, _: &mut ResourceDraft) -> Option<Note> {
    let container_histories = &input.summary.container_histories;
    let matched_count =
        container_histories.iter().filter(|container_history| container_history.matched_by_name).count();
    (matched_count > 0)
        .then(|| InputNote::PodsMatchedByName { matched_count, pod_count: container_histories.len() }.into())
}

pub fn report_ambiguous_pods(input: &SizingInput, _: &mut ResourceDraft) -> Option<Note> {
    let pod_count = input.history.ambiguous_pod_count;
    (pod_count > 0).then(|| InputNote::AmbiguousPods { pod_count }.into())
}

pub fn report_invalid_samples(input: &SizingInput, _: &mut ResourceDraft) -> Option<Note> {
    let find_invalid_samples = |resource: Resource| {
        let iter_dropped = || {
            input
                .summary
                .container_histories
                .iter()
                .map(move |container_history| container_history.metrics.dropped_samples[resource])
                .filter(|dropped| dropped.count > 0)
        };
        let max_value = iter_dropped().map(|dropped| dropped.highest_value).reduce(f64::max)?;
        let samples = if max_value == 0.0 {
            InvalidSamples::AllZero { pod_count: iter_dropped().count() }
        } else {
            let sample_count = iter_dropped()
                .filter(|dropped| dropped.highest_value > 0.0)
                .map(|dropped| dropped.count)
                .sum();
            InvalidSamples::AboveNodeCapacity { sample_count, max_value }
        };
        Some((resource, samples))
    };
    let samples: Vec<_> = Resource::ALL.into_iter().filter_map(find_invalid_samples).collect();
    (!samples.is_empty()).then(|| InputNote::InvalidSamples { samples }.into())
}
