//! Generates a ResourceQuota that fits every workload at its maximum replica count during a rollout.

use super::error::GenerateError;
use super::limit_range;
use super::manifest::{GeneratedManifests, build_manifest};
use super::namespace::{
    GENERATED_OBJECT_NAME, NamespaceWorkloads, build_template_versions, for_each_namespace,
};
use super::note::NamespaceNote;
use crate::k8s::inventory::LimitRange;
use crate::k8s::kind::Kind;
use crate::k8s::resource::{Amount, Field, Resource};
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::{Phase, Workload};
use crate::sizing::advice::Report;
use crate::sizing::usage::history::Snapshot;
use crate::yaml::YamlValue;

/// Headroom for terminating pods, which still count against the quota.
const HEADROOM_FACTOR: f64 = 1.1;
/// A quota on CPU limits would force a limit on every container.
const QUOTA_FIELDS: [(Resource, Field); 3] =
    [(Resource::Cpu, Field::Request), (Resource::Memory, Field::Request), (Resource::Memory, Field::Limit)];

pub fn generate_quotas(snapshot: &Snapshot, report: &Report) -> Result<GeneratedManifests, GenerateError> {
    for_each_namespace(snapshot, report, add_quota)
}

fn add_quota(namespace: &NamespaceWorkloads, generated: &mut GeneratedManifests) {
    let existing_ranges = namespace.constraints.get_limit_ranges(namespace.name);
    let lacks_requests = Resource::ALL.into_iter().any(|resource| {
        compute_namespace_total(namespace, &existing_ranges, resource, Field::Request).is_none()
    });
    let added_range = lacks_requests.then(|| limit_range::add_limit_range(namespace, generated)).flatten();
    let ranges = match &added_range {
        Some(range) => {
            generated.add_namespace_note(namespace.name, NamespaceNote::LimitRangeAddedForQuota);
            [namespace.get_other_limit_ranges(), vec![range]].concat()
        }
        None => existing_ranges,
    };
    let hard_limits: Vec<_> = QUOTA_FIELDS
        .into_iter()
        .filter_map(|(resource, field)| {
            let amount = resource.round_up_amount(
                compute_namespace_total(namespace, &ranges, resource, field)
                    .filter(|total| *total > Amount::ZERO)?
                    .scale_by(HEADROOM_FACTOR),
            );
            Some((
                format!("{field}s.{}", resource.as_key()),
                YamlValue::from_string(resource.format_amount(amount)),
            ))
        })
        .collect();
    match hard_limits.is_empty() {
        true => generated.add_namespace_note(namespace.name, NamespaceNote::NoAdmissibleQuota),
        false => generated.objects.push(build_manifest(
            "v1",
            "ResourceQuota",
            namespace.name,
            GENERATED_OBJECT_NAME,
            YamlValue::from_entries([("hard", YamlValue::Map(hard_limits.into_iter().collect()))]),
        )),
    }
}

/// Returns `None` if any container omits `field`, because the quota would reject that container.
fn compute_namespace_total(
    namespace: &NamespaceWorkloads,
    ranges: &[&LimitRange],
    resource: Resource,
    field: Field,
) -> Option<Amount> {
    let compute_workload_total = |pair @ (workload, _): &(&Workload, _)| {
        let pod_amounts = build_template_versions(pair).map(|template| {
            let pod = Pod::new(&template, ranges);
            (pod.has_pod_level_resources()
                || pod.container_resources.iter().all(|values| values[resource][field].is_some()))
            .then(|| pod.compute_effective_amount(resource, field))
        });
        let max_pod_amount = workload
            .pods
            .iter()
            .filter_map(|pod| pod.effective_resources[resource][field])
            .fold(pod_amounts[0]?.max(pod_amounts[1]?), Amount::max);
        Some(Amount(max_pod_amount.0.saturating_mul(compute_max_pod_count(workload))))
    };
    namespace.workloads.iter().map(compute_workload_total).sum()
}

fn compute_max_pod_count(workload: &Workload) -> u64 {
    let active_pod_count = workload.pods.iter().filter(|pod| pod.phase != Phase::Finished).count() as u64;
    let replicas = workload.hpas.iter().map(|hpa| hpa.max_replicas).fold(workload.replicas, u32::max);
    // A CronJob's run may start before the previous run has finished.
    let surge =
        if workload.id.kind == Kind::CronJob { replicas.into() } else { workload.count_surge_pods(replicas) };
    active_pod_count.max(u64::from(replicas) + surge)
}
