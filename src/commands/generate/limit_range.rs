//! Generates a LimitRange whose defaults and `max` neither reject nor under-provision an existing workload.

use super::error::GenerateError;
use super::manifest::{GeneratedManifests, build_manifest, build_quantity_map};
use super::namespace::{
    GENERATED_OBJECT_NAME, NamespaceWorkloads, build_template_versions, for_each_namespace,
};
use super::note::NamespaceNote;
use crate::k8s::inventory::LimitRange;
use crate::k8s::resource::{Amount, Field, PerResource, RequestAndLimit, Resource};
use crate::k8s::rules::limit_range::find_rejection_reason;
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::PodTemplate;
use crate::sizing::advice::{Code, ContainerAdvice, Report};
use crate::sizing::usage::history::Snapshot;
use crate::yaml::YamlValue;

/// `max` is this multiple of the largest request, limit or observed usage.
const MAX_HEADROOM_FACTOR: f64 = 2.0;

pub fn generate_limit_ranges(
    snapshot: &Snapshot,
    report: &Report,
) -> Result<GeneratedManifests, GenerateError> {
    for_each_namespace(snapshot, report, |namespace, generated| {
        add_limit_range(namespace, generated);
    })
}

pub(super) fn add_limit_range(
    namespace: &NamespaceWorkloads,
    generated: &mut GeneratedManifests,
) -> Option<LimitRange> {
    let mut range = LimitRange { name: GENERATED_OBJECT_NAME.to_owned(), ..LimitRange::default() };
    for resource in Resource::ALL {
        // If two LimitRanges define defaults, the API server's choice between them is nondeterministic.
        let has_other_defaults = namespace.get_other_limit_ranges().iter().any(|other| {
            !other.is_per_pod
                && (other.defaults[resource] != RequestAndLimit::default()
                    || other.max_ratio[resource].is_some())
        });
        let (defaults, max) = if has_other_defaults {
            Default::default()
        } else {
            compute_defaults_and_max(namespace, resource)
        };
        // Pod-level resources or a Pod-type LimitRange may conflict with these values, so fall back to fewer
        // fields.
        let candidates = [
            (defaults, max),
            (RequestAndLimit { limit: None, ..defaults }, None),
            (RequestAndLimit::default(), None),
        ];
        let selected_index = candidates.into_iter().position(|candidate| {
            (range.defaults[resource], range.max[resource]) = candidate;
            admits_all_workloads(namespace, &range, resource)
        });
        let note = match (selected_index, range.defaults[resource].limit) {
            (None, _) => {
                generated.add_namespace_note(namespace.name, NamespaceNote::NoAdmissibleLimitRange);
                return None;
            }
            _ if has_other_defaults => NamespaceNote::CoveredByExistingLimitRange(resource),
            (Some(1..), _) => NamespaceNote::ValuesOmitted(resource),
            (_, Some(limit)) => NamespaceNote::DefaultLimit(resource, limit),
            _ => continue,
        };
        generated.add_namespace_note(namespace.name, note);
    }
    let build_defaults =
        |field: Field| build_quantity_map(PerResource::from_fn(|resource| range.defaults[resource][field]));
    let lists = [
        ("defaultRequest", build_defaults(Field::Request)),
        ("default", build_defaults(Field::Limit)),
        ("max", build_quantity_map(range.max)),
    ];
    let lists: Vec<_> = lists.into_iter().filter(|(_, list)| !list.is_empty()).collect();
    if lists.is_empty() {
        generated.add_namespace_note(namespace.name, NamespaceNote::EmptyLimitRange);
        return None;
    }
    let item =
        YamlValue::from_entries([("type", YamlValue::from_string("Container"))].into_iter().chain(lists));
    generated.objects.push(build_manifest(
        "v1",
        "LimitRange",
        namespace.name,
        GENERATED_OBJECT_NAME,
        YamlValue::from_entries([("limits", YamlValue::List(vec![item]))]),
    ));
    Some(range)
}

/// Returns the default request and limit, and the `max`.
fn compute_defaults_and_max(
    namespace: &NamespaceWorkloads,
    resource: Resource,
) -> (RequestAndLimit, Option<Amount>) {
    let iter_containers = || namespace.workloads.iter().flat_map(|(_, advice)| &advice.containers);
    let compute_median = |mut amounts: Vec<Amount>| {
        amounts.sort_unstable();
        amounts.get(amounts.len() / 2).copied()
    };
    let request = compute_median(
        iter_containers().filter_map(|advice| Some(advice.bounds[resource]?.target)).collect(),
    );
    let find_max_amount = |advice: &ContainerAdvice| {
        let values = [advice.current, advice.recommended]
            .into_iter()
            .flat_map(|values| Field::ALL.map(|field| values[resource][field]));
        values.chain([advice.usage[resource].map(|usage| resource.to_amount(usage.max))]).flatten().max()
    };
    let live_containers =
        namespace.workloads.iter().flat_map(|(workload, _)| &workload.pods).flat_map(|pod| &pod.containers);
    let max_amount = iter_containers()
        .filter_map(find_max_amount)
        .chain(live_containers.filter_map(|container| {
            container.resources[resource].limit.max(container.resources[resource].request)
        }))
        .max();
    // `max` gives every container a default limit, which must not throttle a container or OOM-kill one whose
    // memory demand is unknown.
    let iter_unlimited_containers =
        || iter_containers().filter(|advice| advice.current[resource].limit.is_none());
    // Keep the existing default limit, because the recommendations depend on it.
    let existing_default_limit = if iter_unlimited_containers().next().is_some() {
        namespace
            .constraints
            .get_limit_ranges(namespace.name)
            .iter()
            .find_map(|range| range.defaults[resource].limit)
    } else {
        None
    };
    let can_set_limit = existing_default_limit.is_some()
        || iter_unlimited_containers().all(|advice| {
            resource == Resource::Memory
                && advice.recommended.memory.limit.is_some()
                && !advice.has_note(Code::Excluded)
        });
    let median_limit = compute_median(
        iter_containers()
            .filter_map(|advice| advice.bounds[resource].and(advice.recommended[resource].limit))
            .collect(),
    );
    let limit = if can_set_limit && request.is_some() {
        iter_unlimited_containers()
            .filter_map(find_max_amount)
            .chain(median_limit)
            .chain(existing_default_limit)
            .chain(request)
            .max()
    } else {
        None
    };
    (
        RequestAndLimit { request, limit },
        limit
            .and(max_amount)
            .map(|max_amount| resource.round_up_amount(max_amount.scale_by(MAX_HEADROOM_FACTOR))),
    )
}

/// True if every currently admitted pod is still admitted, whichever LimitRange supplies the defaults.
fn admits_all_workloads(namespace: &NamespaceWorkloads, range: &LimitRange, resource: Resource) -> bool {
    let (other_limit_ranges, existing_ranges) =
        (namespace.get_other_limit_ranges(), namespace.constraints.get_limit_ranges(namespace.name));
    // A ResourceQuota rejects a container that omits a field that the quota tracks.
    let iter_quotas =
        || namespace.constraints.quotas.iter().filter(|quota| quota.namespace == namespace.name);
    let quota_fields = Field::ALL
        .into_iter()
        .filter(|field| iter_quotas().any(|quota| quota.hard[resource][*field].is_some()));
    let is_admitted = |template: &PodTemplate, ranges: &[&LimitRange]| {
        let pod = Pod::new(template, ranges);
        pod.find_validation_error(resource).is_none()
            && quota_fields
                .clone()
                .all(|field| pod.container_resources.iter().all(|values| values[resource][field].is_some()))
            && ranges.iter().all(|range| find_rejection_reason(range, &pod, resource).is_none())
    };
    let orderings =
        [[&[range][..], &other_limit_ranges].concat(), [&other_limit_ranges[..], &[range]].concat()];
    namespace.workloads.iter().flat_map(build_template_versions).all(|template| {
        !is_admitted(&template, &existing_ranges)
            || orderings.iter().all(|ranges| is_admitted(&template, ranges))
    })
}
