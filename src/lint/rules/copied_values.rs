use crate::k8s::resource::Resource::{Cpu, Memory};
use crate::k8s::resource::{Amount, Field};
use crate::k8s::workload::Role;
use crate::lint::context::LintInputs;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use std::collections::BTreeMap;

pub const RULE: Rule = Rule {
    name: "copied-values",
    severity: Severity::Note,
    reason: "Identical requests and limits on unrelated programs were probably copied, and are unlikely to \
             match their usage.",
    fix: "Size each container from its usage, with `kubectl rightsize patch`.",
    check: Check::Inputs(find_violations),
};

const MIN_PROGRAM_COUNT: usize = 3;
/// Idle containers legitimately share minimal values, so CPU requests up to this amount are exempt.
const MAX_IDLE_CPU_REQUEST: Amount = Amount(25);

fn find_violations(inputs: &LintInputs) -> Vec<Violation> {
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for context in inputs.workloads.iter().filter(|context| context.workload.is_complete) {
        // Compare only the first regular container: sidecars are expected to have identical values.
        let Some((index, container, _)) =
            context.iter_long_running_containers().find(|(_, spec, _)| spec.role == Role::Regular)
        else {
            continue;
        };
        let values = Field::ALL_WITH_RESOURCES.map(|(resource, field)| container.resources[resource][field]);
        if let [Some(cpu), _, Some(memory), Some(_)] = values
            && cpu > MAX_IDLE_CPU_REQUEST
        {
            groups
                .entry((values, cpu, memory))
                .or_default()
                .entry(container.get_image_name())
                .or_insert((context, index));
        }
    }
    let copied_groups = groups.into_iter().filter(|(_, programs)| programs.len() >= MIN_PROGRAM_COUNT);
    copied_groups
        .filter_map(|((_, cpu, memory), programs)| {
            let (context, index) = programs.values().min_by_key(|(context, _)| &context.object.id)?;
            let names: Vec<_> = programs.keys().take(MIN_PROGRAM_COUNT).copied().collect();
            let message = format!(
                "{} programs, such as {}, all request {} and {} under the same limits",
                programs.len(),
                names.join(", "),
                Cpu.format_amount(cpu),
                Memory.format_amount(memory)
            );
            Some(
                context
                    .build_violation(Some(*index), Cpu, Field::Request, message)
                    .with_object_index(context.object_index),
            )
        })
        .collect()
}
