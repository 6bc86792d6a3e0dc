//! Restrictions from an unmeasured image, and from the values that a command may or can change.

use crate::k8s::program::may_be_same_image;
use crate::k8s::resource::Resource;
use crate::k8s::workload::{Container, LivePod};
use crate::sizing::draft::ResourceDraft;
use crate::sizing::input::SizingInput;
use crate::sizing::note::{Note, RestrictionNote};

pub fn restrict_undeployed_image(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    (input.policy.restrictions.has_undeployed_image || has_unmeasured_image(input)).then(|| {
        draft.forbid_all_decreases();
        RestrictionNote::ImageNotDeployed { image: input.container.image.clone() }.into()
    })
}

/// Whether pods ran another image, and none that has the template's image has samples yet.
fn has_unmeasured_image(input: &SizingInput) -> bool {
    let Container { name, image, .. } = input.container;
    let pods = input.get_pods().filter_map(|pod| Some((pod, &pod.find_container(name)?.image)));
    let (pods_with_image, pods_with_other_image): (Vec<_>, Vec<_>) = pods
        .filter(|(_, pod_image)| !pod_image.is_empty() && !image.is_empty())
        .partition(|(_, pod_image)| may_be_same_image(image, pod_image));
    let has_samples = |pod: &LivePod| {
        let mut spans = input
            .summary
            .container_histories
            .iter()
            .filter(|container_history| container_history.pod == pod.name)
            .filter_map(|container_history| container_history.metrics.get_step_range());
        // A StatefulSet's new pod has the name of an old one.
        spans.any(|span| {
            pod.started_at
                .is_some_and(|started_at| input.context.window.get_step_start(span.end) > started_at)
        })
    };
    !pods_with_other_image.is_empty() && !pods_with_image.iter().any(|(pod, _)| has_samples(pod))
}

pub fn apply_restrictions(input: &SizingInput, draft: &mut ResourceDraft) -> Option<Note> {
    let (restrictions, before) = (input.policy.restrictions, draft.get_recommended_resources());
    if restrictions.is_increase_only {
        draft.forbid_all_decreases();
    }
    for resource in Resource::ALL {
        let shared_minimum = restrictions.shared_minimum[resource];
        draft.request[resource].apply_floor(shared_minimum.request.unwrap_or_default());
        draft.limit[resource].apply_floor(shared_minimum.limit.unwrap_or_default());
        if restrictions.is_frozen[resource] {
            draft.freeze(resource);
        } else if restrictions.is_request_fixed[resource] {
            draft.request[resource].freeze();
        }
    }
    (draft.get_recommended_resources() != before).then(|| RestrictionNote::RestrictedByCommand.into())
}
