//! The wording of the notes of floor guards.

use std::fmt;

use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::k8s::time::format_instant;
use crate::sizing::floors;

impl fmt::Display for floors::cpu::BurstNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "CPU bursts to {} at p99, far above its p90 of {}, so the request is not lowered \
             under {}.",
            Cpu.format_usage(self.p99),
            Cpu.format_usage(self.p90),
            Cpu.format_amount(self.floor)
        )
    }
}

impl fmt::Display for floors::cpu::StartupCpuNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cpu_seconds, deadline_seconds, floor } = *self;
        write!(
            f,
            "A start used {cpu_seconds:.0} seconds of CPU time, and the probes allow \
             {deadline_seconds} seconds. The request is not lowered under {}, so that the pod \
             also starts on a full node.",
            Cpu.format_amount(floor)
        )
    }
}

impl fmt::Display for floors::cpu::CpuPressureNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The container waited for CPU {:.0}% of the time, so its usage understates its \
             demand. The CPU request is not lowered.",
            self.waiting_fraction * 100.0
        )
    }
}

impl fmt::Display for floors::cpu::IdleNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "CPU never exceeded {}m outside startup in {}, while {} is reserved. The container is \
             a standby or is abandoned, so nothing is lowered. Delete the workload, or set the \
             policy `idle: size`.",
            self.threshold_millicores,
            self.history.format_long(),
            Cpu.format_amount(self.request)
        )
    }
}

impl fmt::Display for floors::rare_peak::RarePeakNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (peak, time) = (self.resource.format_usage(self.peak), format_instant(self.at));
        match self.resource {
            Cpu => write!(f, "CPU averaged {peak} in the hour to {time}")?,
            Memory => write!(f, "Memory peaked at {peak} at {time}")?,
        }
        write!(
            f,
            ". The request is not lowered under {:.0}% of that peak, so the request is at least \
             {}.",
            self.peak_fraction * 100.0,
            self.resource.format_amount(self.floor)
        )
    }
}

impl fmt::Display for floors::heap::FixedHeapNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} allows a heap of {}, so the container needs a limit of at least {}.",
            self.setting,
            Memory.format_bound(self.heap_size),
            Memory.format_bound(self.required_limit)
        )?;
        if let Some(off_heap_size) = self.off_heap_size {
            write!(
                f,
                " Its off-heap maximums add {}, so the limit is not lowered under {}.",
                Memory.format_bound(off_heap_size),
                Memory.format_bound(self.required_limit + off_heap_size)
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for floors::heap::DerivedHeapNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RequestVariable(variable) => {
                write!(f, "{variable} takes its value from the memory request, and may set the heap's size")?
            }
            Self::LimitSetting(setting) => write!(f, "{setting} ties the heap to the container's memory")?,
            Self::JvmDefault => f.write_str(
                "The command and variables of this JVM have no heap flag, so its heap may follow the \
                 memory limit",
            )?,
            Self::RuntimeDefault(runtime) => {
                write!(f, "{runtime} takes its default heap size from the memory limit")?
            }
            Self::UnreadableSource(source) => {
                write!(f, "A heap may be set in {source}, which could not be read")?
            }
            Self::Secret(name) => write!(f, "A heap may be set in Secret {name}, which is never read")?,
        }
        let subject = if matches!(self, Self::RequestVariable(_)) { "Memory" } else { "The limit" };
        write!(f, ". {subject} is not lowered.")
    }
}

impl fmt::Display for floors::heap::OversizedHeapNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ref setting, percentage, max_percentage } = *self;
        write!(
            f,
            "The container was OOM-killed while {setting} gave its heap {percentage}% of the \
             limit. Lower that percentage to {max_percentage} or less, to leave room outside the \
             heap."
        )
    }
}

impl fmt::Display for floors::configured::ConfiguredMemoryNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownSize { setting } => {
                write!(f, "The size in {setting} could not be read or parsed, so memory is not lowered.")
            }
            Self::KnownSizes { sizes, request_floor, limit_floor } => {
                let settings: Vec<_> = sizes
                    .iter()
                    .map(|(setting, size)| format!("{setting} is {}", Memory.format_bound(*size)))
                    .collect();
                write!(
                    f,
                    "The configured size of {}. The memory request is not lowered under {}, nor the limit \
                     under {}.",
                    settings.join(", and of "),
                    Memory.format_bound(*request_floor),
                    Memory.format_bound(*limit_floor)
                )
            }
        }
    }
}

impl fmt::Display for floors::configured::DatastoreNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The container runs {}, which depends on page cache that the working set omits. \
             Memory is not lowered.",
            self.program
        )
    }
}

impl fmt::Display for floors::configured::SystemCriticalNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The pod has the priority class {}, so no value is lowered and no limit is added.",
            self.priority_class
        )
    }
}

impl fmt::Display for floors::history::ShortHistoryNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resource, history, required } = *self;
        let subject = if resource == Cpu { "nothing" } else { "no memory" };
        write!(
            f,
            "The container has {history} of {resource} history, and with under {required} \
             {subject} is lowered."
        )
    }
}

impl fmt::Display for floors::history::ShortRunsNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { median_sample_count, required_count } = *self;
        write!(
            f,
            "A typical run has only {median_sample_count} of the {required_count} samples needed \
             to show its memory peak, so memory is not lowered."
        )
    }
}

impl fmt::Display for floors::history::StaleHistoryNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The last sample is {} old, so nothing is lowered.", self.age)
    }
}

impl fmt::Display for floors::history::DataGapNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effect = match self.affected_resources[..] {
            [] => "The memory limit is not lowered or added",
            [Cpu] => "CPU is not lowered",
            [Memory] => "Memory is not lowered",
            _ => "Nothing is lowered",
        };
        write!(
            f,
            "The store has no {} samples for {} in which a pod was running, first at {}. \
             {effect}.",
            self.resource,
            self.missing,
            format_instant(self.first_missing_at)
        )
    }
}

impl fmt::Display for floors::history::PartialHistoryNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The lookup of past OOM kills and older peaks may be incomplete, so memory is not \
             lowered. The store reported: {}",
            self.warning
        )
    }
}

impl fmt::Display for floors::history::UnmeasuredPodsNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { unmeasured_count, running_count, ref example_pod } = *self;
        write!(
            f,
            "Prometheus has few or no samples for {unmeasured_count} of the {running_count} \
             running pods, such as {example_pod}, so nothing is lowered."
        )
    }
}

impl fmt::Display for floors::incidents::EvictionNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MemoryPressureWithUsage { usage } => write!(
                f,
                "A pod was evicted from a node that was low on memory, while this container used {}. \
                 The memory request is at least that usage, and memory is not lowered.",
                Memory.format_bound(*usage)
            ),
            Self::MemoryPressure { pod } => write!(
                f,
                "Pod {pod} was evicted from a node that was low on memory, so memory is not lowered."
            ),
            Self::UnknownCause { pod } => {
                write!(f, "Pod {pod} was evicted, possibly for its memory, so memory is not lowered.")
            }
        }
    }
}

impl fmt::Display for floors::incidents::CrashLoopNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The container is in CrashLoopBackOff in {}, so nothing is lowered.", self.pod)
    }
}

impl fmt::Display for floors::incidents::FrequentRestartsNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The container restarted {} times in the window for reasons other than an OOM kill. \
             Check its logs and probes.",
            self.restart_count
        )
    }
}
