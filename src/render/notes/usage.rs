//! The wording of notes on usage samples that misrepresent demand.

use std::fmt;

use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::k8s::time::format_instant;
use crate::sizing::note::{
    BusiestReplica, GrowthRestriction, LimitFillCause, OomKills, ReleaseUsage, UsageNote,
};

/// The alternate form, `{:#}`, omits the final period, as lint messages do.
impl fmt::Display for UsageNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::OomKilled { ref kills, limit_at_kill, required_limit } => write!(
                f,
                "{kills}. The limit at that time, {}, counts as a peak, so the container needs a \
                 limit of at least {}",
                Memory.format_amount(limit_at_kill),
                Memory.format_amount(required_limit)
            )?,
            Self::OomKilledWithoutLimit { ref kills } => {
                write!(f, "{kills}, with no recorded memory limit. Memory is not lowered")?
            }
            Self::AnnotatedOomFloor { floor } => write!(
                f,
                "The annotation rightsize/oom-floor records an earlier fix, so the limit is at least \
                 {}",
                Memory.format_amount(floor)
            )?,
            Self::Throttled { ratio, limit } => write!(
                f,
                "Throttled in {:.0}% of CFS periods under the limit of {}. The container needs at \
                 least twice that limit, and the request is not lowered",
                ratio * 100.0,
                Cpu.format_amount(limit)
            )?,
            Self::ThrottledAtUnknownLimit { ratio } => write!(
                f,
                "Throttled in {:.0}% of CFS periods, under an unknown CPU limit. The request is not \
                 lowered",
                ratio * 100.0
            )?,
            Self::ThrottledAtPreviousLimit { ratio } => write!(
                f,
                "The container was recently throttled in {:.0}% of CFS periods under another limit, \
                 so the request is not lowered",
                ratio * 100.0
            )?,
            Self::UnevenReplicas { ref replica, is_daemon_set } => {
                write!(f, "{replica}, so CPU is sized for the busiest pod")?;
                if is_daemon_set {
                    f.write_str(
                        ". That request would be reserved on every node: consider one DaemonSet for each \
                         kind of node",
                    )?;
                }
            }
            Self::NewRelease { ref increases } => {
                f.write_str(&increases.iter().map(ReleaseUsage::to_string).collect::<Vec<_>>().join(". "))?
            }
            Self::FillsLimit { median, limit, cause, is_above_request } => {
                write!(
                    f,
                    "The median working set is {} with a memory limit of {} and no OOM kill at that \
                     limit, which indicates {cause}. The memory request and limit are not increased",
                    Memory.format_usage(median),
                    Memory.format_amount(limit)
                )?;
                if is_above_request {
                    f.write_str(
                        ". Usage exceeds the request, so the pod is among the first to be evicted under node \
                         memory pressure",
                    )?;
                }
            }
            Self::MemoryGrowth { ref pod, bytes_per_day, latest_bytes, projection, restriction } => {
                write!(f, "Memory in {pod} grows by {} a day", Memory.format_usage(bytes_per_day))?;
                if let Some((limit, time_to_limit)) = projection {
                    write!(
                        f,
                        ", and from {} would reach the limit of {} in {time_to_limit}",
                        Memory.format_usage(latest_bytes),
                        Memory.format_amount(limit)
                    )?;
                }
                write!(f, ". {restriction}")?;
            }
        }
        if f.alternate() { Ok(()) } else { f.write_str(".") }
    }
}

impl fmt::Display for OomKills {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = if self.count == 1 { "once".to_owned() } else { format!("{} times", self.count) };
        write!(f, "OOM-killed {times}, last in {} at {}", self.last_pod, format_instant(self.last_at))
    }
}

impl fmt::Display for BusiestReplica {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ref pod, percentile, usage, median_usage } = *self;
        write!(
            f,
            "Pod {pod} uses {} of CPU at p{percentile} where the median pod uses {}",
            Cpu.format_usage(usage),
            Cpu.format_usage(median_usage)
        )
    }
}

impl fmt::Display for ReleaseUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resource, released_at, before, after, is_starting } = *self;
        write!(
            f,
            "The pods since {} use {} of {resource} at p95, against {} before, so the request is \
             {} those pods",
            format_instant(released_at),
            resource.format_usage(after),
            resource.format_usage(before),
            if is_starting { "not lowered below the size for" } else { "sized on" }
        )
    }
}

impl fmt::Display for LimitFillCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DerivedHeap => "a heap that is sized from the limit",
            Self::PageCache => "page cache",
        })
    }
}

impl fmt::Display for GrowthRestriction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoDecrease => "Memory is not lowered",
            Self::SingleIncrease => "Memory is not lowered, and is raised once at most",
            Self::NoFurtherIncrease => {
                "Memory has been raised before, and is not raised again: look for a leak"
            }
        })
    }
}
