//! The LimitRanges, quotas and VPAs among the input objects. They take effect once the files are deployed.

use std::collections::BTreeSet;

use crate::k8s::inventory::Quota;
use crate::k8s::kind::Kind;
use crate::k8s::parse::constraints::{LimitRangeObject, QuotaObject};
use crate::k8s::parse::vpa::VpaObject;
use crate::k8s::resource::Field;
use crate::k8s::workload::ObjectId;
use crate::manifests::ManifestObject;
use crate::sizing::usage::history::Snapshot;

/// The kinds that [`add_declared_objects`] reads.
pub const DECLARED_KINDS: [Kind; 3] = [Kind::LimitRange, Kind::ResourceQuota, Kind::VerticalPodAutoscaler];

/// Adds the `DECLARED_KINDS` in `objects` to those of `snapshot`, since a change must pass admission both
/// before and after they are deployed. An object with no namespace is in `default_namespace`, or else in that
/// of each workload.
pub fn add_declared_objects(
    snapshot: &mut Snapshot,
    objects: &[&ManifestObject],
    default_namespace: Option<&str>,
) {
    let all_namespaces: BTreeSet<_> =
        snapshot.workloads.iter().map(|history| history.workload.id.namespace.clone()).collect();
    for object in objects.iter().filter(|object| {
        object.data.get_text("kind").is_some_and(|kind| DECLARED_KINDS.contains(&kind.into()))
    }) {
        let id = object.get_id();
        let object_namespace =
            Some(id.namespace.as_str()).filter(|name| !name.is_empty()).or(default_namespace);
        for namespace in
            all_namespaces.iter().filter(|name| object_namespace.is_none_or(|namespace| namespace == *name))
        {
            let (manifest, id) = (&object.data, &ObjectId { namespace: namespace.clone(), ..id.clone() });
            // An object that cannot be parsed is rejected by the API server, and reported by `lint`.
            match id.kind {
                Kind::LimitRange => {
                    let parsed = LimitRangeObject::from_manifest(manifest, id);
                    snapshot
                        .constraints
                        .limit_ranges
                        .extend(parsed.iter().flat_map(LimitRangeObject::to_limit_ranges));
                }
                Kind::ResourceQuota => {
                    if let Some(quota) = QuotaObject::from_manifest(manifest, id) {
                        add_quota(&mut snapshot.constraints.quotas, quota.to_quota());
                    }
                }
                _ => {
                    if let Some(vpa) = VpaObject::from_manifest(manifest, id) {
                        attach_vpa(snapshot, &vpa);
                    }
                }
            }
        }
    }
}

/// A quota that is deployed already keeps its usage, and gets the lower of its two limits.
fn add_quota(quotas: &mut Vec<Quota>, declared: Quota) {
    let Some(deployed) = quotas
        .iter_mut()
        .find(|quota| (&quota.namespace, &quota.name) == (&declared.namespace, &declared.name))
    else {
        return quotas.push(declared);
    };
    for (resource, field) in Field::ALL_WITH_RESOURCES {
        deployed.hard[resource][field] =
            deployed.hard[resource][field].into_iter().chain(declared.hard[resource][field]).min();
    }
}

fn attach_vpa(snapshot: &mut Snapshot, object: &VpaObject) {
    let Ok(index) =
        snapshot.workloads.binary_search_by(|history| history.workload.id.cmp(&object.get_target_id()))
    else {
        return;
    };
    let (attached, declared) = (&mut snapshot.workloads[index].workload.vpa, object.to_vpa());
    if attached.as_ref().is_none_or(|deployed| deployed.mode == "Off" && declared.mode != "Off") {
        *attached = Some(declared);
    }
}
