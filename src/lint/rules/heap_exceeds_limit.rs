use crate::k8s::resource::Resource::Memory;
use crate::k8s::resource::{Amount, Field};
use crate::k8s::runtime::FixedHeap;
use crate::lint::context::{LintInputs, WorkloadContext};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::sizing::policy::Thresholds;

pub const RULE: Rule = Rule {
    name: "heap-exceeds-limit",
    severity: Severity::Warning,
    reason: "A runtime needs non-heap memory for threads, code and buffers. The container is OOM-killed \
             before the heap is full, and the runtime logs no error.",
    fix: "Raise the limit to the value in the message, or lower the heap.",
    check: Check::Inputs(find_violations),
};

fn find_violations(inputs: &LintInputs) -> Vec<Violation> {
    let contexts = inputs.workloads.iter().filter(|context| context.is_complete);
    let heaps = contexts.flat_map(|context| context.fixed_heaps.iter().map(move |heap| (context, heap)));
    heaps
        .filter_map(|(context, (index, heap))| check_heap(context, *index, heap, inputs.thresholds))
        .collect()
}

fn check_heap(
    context: &WorkloadContext,
    container_index: usize,
    heap: &FixedHeap,
    thresholds: &Thresholds,
) -> Option<Violation> {
    let container_limit = context.pod.container_resources[container_index].memory.limit;
    let limit = container_limit.or(context.workload.template.resources.memory.limit)?;
    let required_limit = heap.compute_required_limit(thresholds.heap_factor, thresholds.heap_overhead_mi);
    if limit == Amount::ZERO || limit >= required_limit {
        return None;
    }
    let percent = 100.0 * heap.size.as_f64() / limit.as_f64();
    let message = format!(
        "{} allows {}, which is {percent:.0}% of the memory limit of {}; this heap needs a limit of {}",
        heap.setting,
        Memory.format_bound(heap.size),
        Memory.format_amount(limit),
        Memory.format_bound(required_limit),
    );
    let violation = context.build_violation(Some(container_index), Memory, Field::Limit, message);
    Some(violation.with_magnitude(percent).with_object_index(context.object_index))
}
