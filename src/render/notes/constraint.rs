//! The wording of notes on LimitRanges, API validation, node sizes and quotas.

use std::fmt;

use crate::k8s::resource::Amount;
use crate::sizing::note::{ConstraintNote, FitOutcome, QuotaKey};

impl fmt::Display for ConstraintNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::FittedToLimitRange {
                ref name,
                is_per_pod,
                resource,
                min,
                max,
                max_ratio,
                default_limit,
                unmet_limit,
            } => {
                let rules = [
                    min.map(|min| format!("at least {}", resource.format_amount(min))),
                    max.map(|max| format!("at most {}", resource.format_amount(max))),
                    max_ratio.map(|ratio| format!("a limit of at most {ratio} times the request")),
                    default_limit
                        .map(|limit| format!("a default limit of {}", resource.format_amount(limit))),
                ];
                let rules = rules.into_iter().flatten().collect::<Vec<_>>().join(", ");
                let scope = if is_per_pod { "pod" } else { "container" };
                write!(
                    f,
                    "The {resource} values are fitted to LimitRange {name}, which gives each {scope} \
                     {rules}."
                )?;
                if let Some(limit) = unmet_limit {
                    let limit =
                        limit.map_or_else(|| "none".to_owned(), |limit| resource.format_amount(limit));
                    write!(f, " The container needs a limit of {limit}: raise the LimitRange maximum.")?;
                }
                Ok(())
            }
            Self::RejectedByLimitRange { ref rejection, outcome } => write!(f, "{rejection}; {outcome}."),
            Self::RejectedByValidation { ref rejection, outcome } => {
                write!(f, "The API server would reject the pod: {rejection}; {outcome}.")
            }
            Self::ExceedsNodeSize { resource, request, allocatable, is_daemon_set, outcome } => write!(
                f,
                "The pod would request {} of {resource}, and the {} has {}; {outcome}.",
                resource.format_bound(request),
                if is_daemon_set { "smallest node of the DaemonSet" } else { "largest eligible node" },
                resource.format_bound(allocatable)
            ),
            Self::QuotaRequiresValue { ref key, outcome } => write!(
                f,
                "ResourceQuota {} counts {key}, so every container needs that value; {outcome}.",
                key.quota
            ),
            Self::ExceedsQuota { ref key, increase, surge, remaining, outcome } => {
                write!(f, "The advice needs {} more of {key}", key.resource.format_bound(increase))?;
                if surge > Amount::ZERO {
                    write!(f, ", plus {} for the surge pods of a rollout", key.resource.format_bound(surge))?;
                }
                let remaining = key.resource.format_bound(remaining);
                write!(f, ", and ResourceQuota {} has {remaining} remaining; {outcome}.", key.quota)
            }
            Self::RolloutExceedsQuota { ref key, required, remaining } => write!(
                f,
                "A rollout would stall: its surge pod needs {} of {key}, and ResourceQuota {} has {} \
                 remaining, so the current values are unchanged.",
                key.resource.format_bound(required),
                key.quota,
                key.resource.format_bound(remaining)
            ),
        }
    }
}

impl fmt::Display for FitOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reduced => "the recommended values are reduced to fit",
            Self::Reverted => {
                "no sufficient values satisfy this constraint, so the current values are unchanged"
            }
        })
    }
}

impl fmt::Display for QuotaKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}s.{}", self.field, self.resource.as_key())
    }
}
