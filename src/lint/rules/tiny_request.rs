use crate::k8s::resource::Field;
use crate::k8s::resource::Resource::Memory;
use crate::k8s::rules::pod::compute_min_memory_request;
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;

pub const RULE: Rule = Rule {
    name: "tiny-request",
    severity: Severity::Warning,
    reason: "A small memory request with a much larger limit overcommits the node's memory. A pod whose \
             usage is far above its request is evicted first.",
    fix: "Raise the request to the usual usage, and to an eighth of the limit or more.",
    check: Check::Pod(find_violations),
};

const MIN_REQUEST_TO_LIMIT_RATIO: f64 = 0.125;

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    context
        .iter_long_running_containers()
        .filter_map(|(index, container, values)| {
            let (request, limit) = (
                container
                    .resources
                    .memory
                    .request
                    .filter(|request| *request >= super::memory_unit::MIN_PLAUSIBLE_MEMORY_BYTES)?,
                values.memory.limit?,
            );
            (request < compute_min_memory_request(limit, MIN_REQUEST_TO_LIMIT_RATIO)).then(|| {
                let message = format!(
                    "the memory limit of {} is {} times the request of {}",
                    Memory.format_amount(limit),
                    limit.0 / request.0,
                    Memory.format_amount(request)
                );
                context
                    .build_violation(Some(index), Memory, Field::Request, message)
                    .with_magnitude(limit.as_f64() / request.as_f64())
            })
        })
        .collect()
}
