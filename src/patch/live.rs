//! Patches for `kubectl patch`, computed by editing minimal manifests of the live objects.

use std::collections::{BTreeMap, BTreeSet};

use super::error::Result;
use super::plan::{Plan, plan_edits};
use crate::k8s::autoscaler::{Hpa, HpaTarget};
use crate::k8s::kind::Kind;
use crate::k8s::resource::{Field, Resource, Resources};
use crate::k8s::workload::{Container, ObjectId, Role, Workload};
use crate::manifests::object::find_autoscaler;
use crate::manifests::object::{build_field_path, get_object_id};
use crate::manifests::patches::{build_json_patch, build_merge_patch, supports_strategic_merge};
use crate::manifests::{ManifestObject, SkippedItem};
use crate::sizing::PolicyResolver;
use crate::sizing::policy::Restrictions;
use crate::sizing::usage::history::Snapshot;
use crate::yaml::{Edit, Segment, YamlValue, apply_edits, join_path};

/// One patch for `kubectl patch`.
pub struct LivePatch {
    pub id: ObjectId,
    pub api_version: String,
    /// The value for `kubectl patch --type`.
    pub patch_type: &'static str,
    pub body: YamlValue,
}

#[derive(Debug, thiserror::Error)]
enum UnpatchableWorkload {
    #[error("{} {} controls this workload, and would revert a patch", .0.kind, .0.name)]
    Controlled(ObjectId),
    #[error("the resources of an existing Job or Pod cannot be patched")]
    Immutable,
    #[error("the path of the pod template in this kind is unknown")]
    UnknownKind,
}

/// Groups `edits` by the phase in which to apply them: a lower HPA target before its request, and a higher
/// one after. Between the phases, the HPA then runs too many pods rather than too few.
pub fn group_edits_by_phase(
    object: &YamlValue,
    edits: &[Edit],
) -> impl Iterator<Item = (u8, Vec<Edit>)> + use<> {
    let (parse_percent, is_autoscaler) = (
        |value: Option<&YamlValue>| value?.as_text()?.parse::<u32>().ok(),
        find_autoscaler(object).is_some(),
    );
    let mut phases = BTreeMap::<_, Vec<_>>::new();
    for edit in edits {
        let phase = if !is_autoscaler {
            1
        } else if parse_percent(edit.value.as_ref()) < parse_percent(object.get_by_path(&edit.path)) {
            0
        } else {
            2
        };
        phases.entry(phase).or_default().push(edit.clone());
    }
    phases.into_iter()
}

/// Returns the patches in the order in which to apply them.
pub fn build_live_patches(snapshot: Snapshot, policies: PolicyResolver) -> Result<(Vec<LivePatch>, Plan)> {
    let (mut objects, mut skipped) = (Vec::new(), BTreeSet::new());
    for workload in snapshot.workloads.iter().map(|history| &history.workload) {
        let origin = workload.id.namespace.clone();
        match build_workload_skeleton(workload) {
            Ok(data) => objects.push(ManifestObject::new(data, origin.clone())),
            Err(reason) => drop(skipped.insert(SkippedItem {
                origin: origin.clone(),
                subject: workload.id.to_string(),
                reason: reason.to_string(),
            })),
        }
        // KEDA would revert a change to its HPA's target.
        objects.extend(
            workload
                .hpas
                .iter()
                .filter(|hpa| hpa.scaled_object.is_none())
                .map(|hpa| ManifestObject::new(build_hpa_skeleton(&workload.id, hpa), origin.clone())),
        );
    }
    let mut plan =
        plan_edits(&objects.iter().collect::<Vec<_>>(), snapshot, None, policies, Restrictions::default())?;
    plan.skipped.append(&mut skipped);

    let mut patches = Vec::new();
    let phases = objects.iter().zip(&plan.edits).flat_map(|(ManifestObject { data, .. }, edits)| {
        group_edits_by_phase(data, edits).map(move |(phase, edits)| (data, phase, edits))
    });
    for (data, phase, edits) in phases {
        let mut add_patch = |patch_type, body| {
            patches.push((
                phase,
                LivePatch {
                    id: get_object_id(data),
                    api_version: data.get_text("apiVersion").unwrap_or_default().to_owned(),
                    patch_type,
                    body,
                },
            ))
        };
        if supports_strategic_merge(data) {
            add_patch("strategic", build_merge_patch(data, &apply_edits(data, &edits)));
            continue;
        }
        // A JSON patch could add an annotation only if it were known whether the `annotations` map exists.
        let (annotations, spec_edits): (Vec<_>, Vec<_>) =
            edits.iter().partition(|edit| edit.path[0] == "metadata".into());
        if !spec_edits.is_empty() {
            add_patch("json", build_json_patch(data, &apply_edits(data, spec_edits)));
        }
        if !annotations.is_empty() {
            add_patch("merge", build_merge_patch(data, &apply_edits(data, annotations)));
        }
    }
    patches.sort_by_key(|(phase, _)| *phase);
    Ok((patches.into_iter().map(|(_, patch)| patch).collect(), plan))
}

fn build_object_header(api_version: &str, id: &ObjectId) -> YamlValue {
    let metadata = YamlValue::from_entries([
        ("name", YamlValue::from_string(&id.name)),
        ("namespace", YamlValue::from_string(&id.namespace)),
    ]);
    YamlValue::from_entries([
        ("apiVersion", YamlValue::from_string(api_version)),
        ("kind", YamlValue::from_string(id.kind.as_str())),
        ("metadata", metadata),
    ])
}

fn build_workload_skeleton(workload: &Workload) -> std::result::Result<YamlValue, UnpatchableWorkload> {
    let template_owner = workload.get_template_owner();
    let pod_spec_path = match (template_owner.kind.get_workload_traits(), &workload.controller) {
        (_, Some(owner)) => return Err(UnpatchableWorkload::Controlled(owner.clone())),
        (Some(traits), _) if traits.is_template_mutable => [traits.template_path, &["spec"]].concat(),
        (Some(_), _) => return Err(UnpatchableWorkload::Immutable),
        (None, _) => return Err(UnpatchableWorkload::UnknownKind),
    };
    let build_list = |is_regular: bool| {
        let containers =
            workload.template.containers.iter().filter(|container| {
                !container.is_injected && (container.role == Role::Regular) == is_regular
            });
        YamlValue::List(containers.map(build_container_skeleton).collect())
    };
    let annotations = workload.annotations.iter().map(|(key, value)| {
        Edit::set(join_path(&[], &["metadata", "annotations", key]), YamlValue::from_string(value))
    });
    let edits: Vec<_> = annotations
        .chain([Edit::set(
            join_path(&[], &pod_spec_path),
            YamlValue::from_entries([
                ("initContainers", build_list(false)),
                ("containers", build_list(true)),
            ]),
        )])
        .chain(build_value_edits(&join_path(&[], &pod_spec_path), workload.template.resources))
        .collect();
    Ok(apply_edits(
        &build_object_header(
            if workload.template_source.is_some() { "apps/v1" } else { &workload.api_version },
            template_owner,
        ),
        &edits,
    ))
}

/// Includes each map under `resources` that the live container has, so that a JSON patch extends that map
/// instead of replacing it.
fn build_container_skeleton(container: &Container) -> YamlValue {
    let mut skeleton = YamlValue::from_entries([
        ("name", YamlValue::from_string(&container.name)),
        ("image", YamlValue::from_string(&container.image)),
    ]);
    let restart_policy = (container.role == Role::Sidecar)
        .then(|| Edit::set(join_path(&[], &["restartPolicy"]), YamlValue::from_string("Always")));
    let sections = container.resource_sections.iter().map(|section| {
        Edit::set(
            join_path(&[], &["resources", section]),
            if section == "claims" {
                YamlValue::List(vec![YamlValue::null()])
            } else {
                YamlValue::from_entries([])
            },
        )
    });
    let values = build_value_edits(&[], container.resources);
    restart_policy.into_iter().chain(sections).chain(values).for_each(|edit| skeleton.apply_edit(&edit));
    skeleton
}

/// The edits that write these values under the `resources` of the pod spec or container at `parent_path`.
fn build_value_edits(parent_path: &[Segment], values: Resources) -> Vec<Edit> {
    let build_edit = |(resource, field): (Resource, Field)| {
        Some(Edit::set(
            build_field_path(parent_path, resource, field),
            YamlValue::from_string(resource.format_amount(values[resource][field]?)),
        ))
    };
    Field::ALL_WITH_RESOURCES.into_iter().filter_map(build_edit).collect()
}

fn build_hpa_skeleton(target: &ObjectId, hpa: &Hpa) -> YamlValue {
    let mut skeleton = build_object_header(
        "autoscaling/v2",
        &ObjectId::new(&target.namespace, Kind::HorizontalPodAutoscaler, &hpa.name),
    );
    skeleton.apply_edit(&Edit::set(
        join_path(&[], &["spec", "scaleTargetRef"]),
        YamlValue::from_entries([
            ("kind", YamlValue::from_string(target.kind.as_str())),
            ("name", YamlValue::from_string(&target.name)),
        ]),
    ));
    for metric in &hpa.metrics {
        let HpaTarget::Utilization(percent) = metric.target else { continue };
        let source = [
            ("name", YamlValue::from_string(metric.resource.as_key())),
            ("target", YamlValue::from_entries([("averageUtilization", YamlValue::from_plain(percent))])),
        ];
        let source = YamlValue::from_entries(
            source
                .into_iter()
                .chain(metric.container.iter().map(|name| ("container", YamlValue::from_string(name)))),
        );
        let key = if metric.container.is_some() { "containerResource" } else { "resource" };
        skeleton.apply_edit(&Edit::set(
            vec!["spec".into(), "metrics".into(), Segment::Index(metric.index.into()), key.into()],
            source,
        ));
    }
    skeleton
}
