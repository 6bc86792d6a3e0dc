//! The wording of notes on HPAs.

use std::cmp::Ordering;
use std::fmt;

use crate::k8s::resource::Amount;
use crate::sizing::note::{CommitCap, HpaNote, HpaTargetChange};

impl fmt::Display for HpaNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ListingForbidden => f.write_str(
                "Permission to list horizontalpodautoscalers.autoscaling is missing, and an HPA may \
                 scale on the requests. The requests are unchanged, unless a Guaranteed limit must \
                 increase.",
            ),
            Self::ScaledObjectPaused { scaled_object, resource } => write!(
                f,
                "KEDA ScaledObject {scaled_object} is paused, and scales on a percentage of the \
                 {resource} request when it resumes. That request does not change."
            ),
            Self::AtMaxReplicas { hpa, max_replicas } => {
                write!(f, "HPA {hpa} reaches its maximum of {max_replicas} replicas, so nothing is lowered.")
            }
            Self::RequestFrozen { hpa, resource } => write!(
                f,
                "The container's {resource} request is unchanged: HPA {hpa} includes that request, \
                 and the recommended target depends on it."
            ),
            Self::RequestFloor { hpa, resource, required_total } => write!(
                f,
                "HPA {hpa} would add replicas if the {resource} requests that it counts totalled less \
                 than {}.",
                resource.format_bound(*required_total)
            ),
            Self::Target { change } => {
                write_threshold_change(f, change)?;
                f.write_str(get_ordering_hint(change))?;
                if let Some(hours) = change.replica_hours {
                    write!(
                        f,
                        " Replayed, the history takes {:.0} replica-hours before and {:.0} after.",
                        hours.current, hours.recommended
                    )?;
                }
                Ok(())
            }
        }
    }
}

fn write_threshold_change(f: &mut fmt::Formatter<'_>, change: &HpaTargetChange) -> fmt::Result {
    let HpaTargetChange { resource, percent, request, .. } = *change;
    let name = match &change.scaled_object {
        Some(name) => format!("KEDA ScaledObject {name}"),
        None => format!("HPA {}", change.hpa),
    };
    let format_threshold = |percent: u32, request: Option<Amount>| {
        let request = request?;
        let threshold = resource.format_usage(resource.to_base_units(request) * f64::from(percent) / 100.0);
        Some(format!("{threshold} ({percent}% of {})", resource.format_amount(request)))
    };
    let is_unchanged = percent.current == percent.recommended && request.current == request.recommended;
    let before = format_threshold(percent.current, request.current);
    match (before, format_threshold(percent.recommended, request.recommended)) {
        (Some(before), Some(_)) if is_unchanged => {
            write!(f, "{name} scales out at {before} of {resource} per pod, which is unchanged.")
        }
        (Some(before), Some(after)) if change.is_above_min_replicas => {
            write!(f, "{name} scales out at {before} of {resource} per pod, and with the advice at {after}.")
        }
        (Some(before), Some(after)) => write!(
            f,
            "{name} stayed at minReplicas. Its scale-out threshold changes from {before} of \
             {resource} per pod to {after}, which would have added no replicas in the history."
        ),
        (None, Some(after)) => write!(
            f,
            "{name} cannot scale on {resource} while a request is missing. With the advice, the \
             scale-out threshold is {after} per pod."
        ),
        (_, None) => write!(f, "{name} cannot scale on {resource} while a container has no request."),
    }
}

fn get_ordering_hint(change: &HpaTargetChange) -> &'static str {
    match (change.commit_cap, change.percent.recommended.cmp(&change.percent.current)) {
        (CommitCap::Binding, _) => {
            " In one commit the target increases only up to the peak observed utilization of the \
             old pods. Run `patch` again after the rollout for the next step."
        }
        (CommitCap::Satisfied, Ordering::Greater) => {
            " That target is within the peak observed utilization of the old pods, so it is safe \
             during the rollout."
        }
        (_, Ordering::Greater) => " Raise the target only after the pods have the new request.",
        (_, Ordering::Less) => " Lower the target before the pods get the new request.",
        (_, Ordering::Equal) => "",
    }
}
