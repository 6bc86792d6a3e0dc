use crate::k8s::inventory::Quota;
use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::rules::quota::applies_to_pod;
use crate::k8s::workload::ObjectId;
use crate::lint::context::{LintInputs, WorkloadContext};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;
use std::collections::{BTreeMap, HashMap};

pub const RULE: Rule = Rule {
    name: "resource-quota",
    severity: Severity::Error,
    reason: "A ResourceQuota rejects a pod that omits a request or limit that the quota tracks, and any pod \
             that would exceed its total.",
    fix: "Give each container that value, or a LimitRange default for it. For a total, lower the \
          values or raise the quota.",
    check: Check::Inputs(find_violations),
};

fn find_violations(inputs: &LintInputs) -> Vec<Violation> {
    let (mut violations, mut workloads_by_quota) =
        (Vec::new(), BTreeMap::<_, (&Quota, HashMap<&ObjectId, &WorkloadContext>)>::new());
    for context in inputs.workloads.iter().filter(|context| context.is_complete) {
        let quotas: Vec<_> =
            context.quotas.iter().filter(|quota| applies_to_pod(quota.details, &context.pod)).collect();
        let mut violated_keys = Vec::new();
        // For each key, checking the lowest quota is sufficient.
        for (resource, field) in Field::ALL_WITH_RESOURCES {
            let hard_limits =
                quotas.iter().filter_map(|quota| Some((quota.details.hard[resource][field]?, quota.details)));
            let Some((_, lowest_quota)) = hard_limits.min_by_key(|(hard, _)| *hard) else { continue };
            let workload_violations = check_single_workload(context, lowest_quota, resource, field);
            violated_keys.extend((!workload_violations.is_empty()).then_some((resource, field)));
            violations.extend(
                workload_violations
                    .into_iter()
                    .map(|violation| violation.with_object_index(context.object_index)),
            );
        }
        for quota in quotas {
            let is_rejected =
                violated_keys.iter().any(|(resource, field)| quota.details.hard[*resource][*field].is_some());
            // Batch workloads are excluded from the total, because they need not run concurrently.
            if !is_rejected && !context.workload.is_batch {
                workloads_by_quota
                    .entry(quota.index)
                    .or_insert((quota.details, HashMap::new()))
                    .1
                    .insert(&context.object.id, context);
            }
        }
    }
    for (index, (quota, contexts)) in workloads_by_quota {
        for (resource, field) in Field::ALL_WITH_RESOURCES {
            let (total, key) = (
                contexts.values().map(|context| compute_quota_usage(context, resource, field)).sum(),
                format_quota_key(resource, field),
            );
            violations.extend(quota.hard[resource][field].filter(|hard| total > *hard).map(|hard| {
                let message = format!(
                    "{} workloads need {} of {key}, and the quota allows {}",
                    contexts.len(),
                    resource.format_amount(total),
                    resource.format_amount(hard)
                );
                Violation::new(join_path(&[], &["spec", "hard", &key]), message)
                    .with_object_index(index)
                    .with_magnitude(total.as_f64() / hard.as_f64())
            }));
        }
    }
    violations
}

fn format_quota_key(resource: Resource, field: Field) -> String {
    format!("{field}s.{}", resource.as_key())
}

fn compute_quota_usage(context: &WorkloadContext, resource: Resource, field: Field) -> Amount {
    Amount(
        context
            .pod
            .compute_effective_amount(resource, field)
            .0
            .saturating_mul(context.get_min_replicas().into()),
    )
}

fn check_single_workload(
    context: &WorkloadContext,
    quota: &Quota,
    resource: Resource,
    field: Field,
) -> Vec<Violation> {
    let Some(hard) = quota.hard[resource][field] else { return Vec::new() };
    let (name, key, required) =
        (&quota.name, format_quota_key(resource, field), compute_quota_usage(context, resource, field));
    let missing_values =
        context.pod.container_resources.iter().enumerate().filter(|(_, values)| {
            values[resource][field].is_none() && !context.pod.has_pod_level_resources()
        });
    let missing_values = missing_values.map(|(index, _)| {
        context.build_violation(
            Some(index),
            resource,
            field,
            format!("ResourceQuota {name} counts {key}, so every container needs a {resource} {field}"),
        )
    });
    let quota_exceeded = (required > hard).then(|| {
        let pod_clause = if context.get_min_replicas() == 1 {
            "the pod needs".to_owned()
        } else {
            format!("the {} pods need", context.get_min_replicas())
        };
        let message = format!(
            "{pod_clause} {} of {key}, and ResourceQuota {name} allows {}",
            resource.format_amount(required),
            resource.format_amount(hard)
        );
        context
            .build_violation(None, resource, field, message)
            .with_magnitude(required.as_f64() / hard.as_f64())
    });
    missing_values.chain(quota_exceeded).collect()
}
