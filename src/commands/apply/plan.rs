//! Plans the steps that apply advice to live pod templates and HPAs, with the edits that `patch` would make
//! to files.

use std::collections::BTreeSet;

use super::step::Step;
use super::{manager, ownership, rollout};
use crate::error::Result;
use crate::k8s::kind::Kind;
use crate::k8s::workload::{ObjectId, Workload};
use crate::manifests::object::find_autoscaler;
use crate::manifests::object::get_object_id;
use crate::manifests::{ManifestObject, SkippedItem};
use crate::patch;
use crate::sizing::PolicyResolver;
use crate::sizing::advice::Report;
use crate::sizing::policy::Restrictions;
use crate::sizing::usage::history::Snapshot;

use crate::yaml::YamlValue;

/// The steps to execute, the skipped objects, and the report that they derive from.
pub struct ApplyPlan {
    /// In execution order.
    pub steps: Vec<Step>,
    pub skipped: BTreeSet<SkippedItem>,
    pub report: Report,
}

/// Whether `apply` can change objects of `kind`: through a mutable pod template, an autoscaler target, or the
/// `resize` subresource.
pub fn is_patchable(kind: &Kind) -> bool {
    has_mutable_template(kind)
        || matches!(kind, Kind::HorizontalPodAutoscaler | Kind::ScaledObject | Kind::Pod)
}

fn has_mutable_template(kind: &Kind) -> bool {
    kind.get_workload_traits().is_some_and(|traits| traits.is_template_mutable)
}

pub fn build_skipped_item(id: &ObjectId, reason: String) -> SkippedItem {
    SkippedItem { origin: id.namespace.clone(), subject: id.to_string(), reason }
}

/// Returns the objects that contain the pod template and HPA targets of `workload`, and the Rollout itself if
/// it has a `workloadRef`.
pub fn list_related_object_ids(workload: &Workload) -> Vec<ObjectId> {
    let autoscaler_ids = workload.hpas.iter().map(|hpa| match &hpa.scaled_object {
        Some(name) => ObjectId::new(&workload.id.namespace, Kind::ScaledObject, name),
        None => ObjectId::new(&workload.id.namespace, Kind::HorizontalPodAutoscaler, &hpa.name),
    });
    Some(workload.get_template_owner().clone())
        .filter(|template_owner| template_owner.kind != Kind::Pod)
        .into_iter()
        .chain(workload.template_source.as_ref().map(|_| workload.id.clone()))
        .chain(autoscaler_ids)
        .collect()
}

fn get_scale_target(object: &YamlValue) -> Option<ObjectId> {
    find_autoscaler(object).map(|autoscaler| autoscaler.target)
}

/// `live_objects` are the objects from `list_related_object_ids` that exist. With `includes_managed`, objects
/// that have a manager are changed too.
pub fn plan_rollouts(
    snapshot: Snapshot,
    live_objects: Vec<YamlValue>,
    policies: PolicyResolver,
    restrictions: Restrictions,
    includes_managed: bool,
) -> Result<ApplyPlan> {
    let (mut objects, mut skipped) = (Vec::new(), BTreeSet::new());
    let live_ids: BTreeSet<_> = live_objects.iter().map(get_object_id).collect();
    for workload in snapshot
        .workloads
        .iter()
        .map(|history| &history.workload)
        .filter(|workload| !live_ids.contains(workload.get_template_owner()))
    {
        let reason = if has_mutable_template(&workload.get_template_owner().kind) {
            "the object no longer exists"
        } else {
            "the pod template is immutable; --in-place resizes running pods"
        };
        skipped.insert(build_skipped_item(&workload.id, reason.to_owned()));
    }
    // A new HPA target would be wrong for pods that are not replaced.
    let partial_rollout_ids: BTreeSet<_> =
        live_objects.iter().filter(|object| !rollout::replaces_all_pods(object)).map(get_object_id).collect();
    for object in live_objects.into_iter().filter(|object| object.get("spec.workloadRef").is_none()) {
        let id = get_object_id(&object);
        if let Some(target) = get_scale_target(&object).filter(|target| partial_rollout_ids.contains(target))
        {
            skipped.insert(build_skipped_item(&id, format!("{target} would not replace all of its pods")));
            continue;
        }
        let manager_name = if includes_managed { None } else { manager::detect_manager(&object) };
        match manager_name {
            Some(tool) => drop(skipped.insert(build_skipped_item(
                &id,
                format!("{tool} would revert the change: edit the source with `kubectl rightsize patch`"),
            ))),
            None => objects.push(ManifestObject::new(object, id.namespace)),
        }
    }
    let mut plan =
        patch::plan_edits(&objects.iter().collect::<Vec<_>>(), snapshot, None, policies, restrictions)?;
    skipped.append(&mut plan.skipped);

    let mut steps = Vec::new();
    for (ManifestObject { data: object, .. }, edits) in
        objects.iter().zip(&plan.edits).filter(|(_, edits)| !edits.is_empty())
    {
        let id = get_object_id(object);
        let workload = match get_scale_target(object) {
            Some(target) => target,
            None => plan
                .snapshot
                .workloads
                .iter()
                .map(|history| &history.workload)
                .find(|workload| workload.template_source.as_ref() == Some(&id))
                .map_or(id, |workload| workload.id.clone()),
        };
        let rollout = (get_scale_target(object).is_none() && workload != get_object_id(object))
            .then(|| workload.name.clone());
        let managers = ownership::list_apply_managers(object).join(", ");
        let remark = (!managers.is_empty())
            .then(|| format!("the next server-side apply by {managers} reverts this change"));
        steps.extend(patch::live::group_edits_by_phase(object, edits).map(|(phase, edits)| {
            (
                (workload.clone(), phase),
                Step { rollout: rollout.clone(), remark: remark.clone(), ..Step::new(object, &edits) },
            )
        }));
    }
    steps.sort_by(|(left_key, _), (right_key, _)| left_key.cmp(right_key));
    // Only the first step on an object is checked against `planned_object`: later steps see the earlier
    // step's change.
    let mut seen_ids = BTreeSet::new();
    let steps = steps.into_iter().map(|((workload, _), step)| Step {
        workload: Some(workload),
        planned_object: if step.planned_object.is_some() && seen_ids.insert(step.id.clone()) {
            step.planned_object
        } else {
            None
        },
        ..step
    });
    Ok(ApplyPlan { steps: steps.collect(), skipped, report: plan.report })
}
