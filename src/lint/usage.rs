//! Sizes the workloads from their manifests with the same planner as `patch`, for the usage rules.

use std::collections::{BTreeSet, HashMap};

use super::context::{LintInputs, WorkloadContext};
use super::object::LintObject;
use super::violation::Violation;
use crate::error::Result;
use crate::k8s::resource::{Amount, Field, Resource, Resources};
use crate::k8s::workload::ObjectId;
use crate::manifests::ManifestObject;
use crate::patch::{self, Plan};
use crate::sizing::PolicyResolver;
use crate::sizing::advice::{Change, Code, ContainerAdvice};
use crate::sizing::note::{Note, UsageNote};
use crate::sizing::policy::Restrictions;
use crate::sizing::usage::history::{Snapshot, WorkloadHistory};

/// The usage data and sizing policies that the usage rules need.
pub struct UsageInput<'a> {
    pub snapshot: &'a Snapshot,
    /// The default namespace for objects that have none.
    pub namespace: Option<&'a str>,
    pub policies: PolicyResolver<'a>,
    /// Callback that receives each plan, so that the caller can report failures and unmeasured containers.
    pub on_plan: &'a mut dyn FnMut(&Plan),
}

/// A batch of workloads sized in one plan. Each workload appears at most once in a batch.
pub(super) struct SizingBatch {
    plan: Plan,
    /// For each workload passed to the planner, its index in `LintInputs::workloads`.
    workload_indices: Vec<usize>,
}

/// A container with its usage history and recommendation.
pub struct SizedContainer<'a> {
    pub(super) context: &'a WorkloadContext<'a>,
    /// `None` for an injected container, which the manifest does not have.
    pub(super) container_index: Option<usize>,
    pub(super) advice: &'a ContainerAdvice,
    pub(super) snapshot: &'a Snapshot,
    pub(super) history: &'a WorkloadHistory,
}

/// Returns the ids of the workloads whose usage must be fetched.
pub fn collect_workload_ids(objects: &[LintObject]) -> BTreeSet<ObjectId> {
    objects.iter().filter(|object| object.is_workload()).map(|object| object.id.clone()).collect()
}

impl UsageInput<'_> {
    pub(super) fn size_workloads(self, inputs: &LintInputs) -> Result<Vec<SizingBatch>> {
        let (mut batches, mut batches_by_name): (Vec<Vec<usize>>, _) = (Vec::new(), HashMap::new());
        for (workload_index, context) in
            inputs.workloads.iter().enumerate().filter(|(_, context)| context.workload.is_complete)
        {
            // Workloads with the same kind and name may be identical if either has no namespace.
            let namespaces: &mut Vec<(&str, usize)> =
                batches_by_name.entry((&context.object.id.kind, &context.object.id.name)).or_default();
            let namespace = context.object.id.namespace.as_str();
            let conflicting_entries = namespaces.iter().filter(|(other_namespace, _)| {
                *other_namespace == namespace || other_namespace.is_empty() || namespace.is_empty()
            });
            let batch_index = conflicting_entries.map(|(_, batch_index)| batch_index + 1).max().unwrap_or(0);
            namespaces.push((namespace, batch_index));
            batches.resize(batches.len().max(batch_index + 1), Vec::new());
            batches[batch_index].push(workload_index);
        }
        let build_object = |index: usize| {
            let LintObject { id, origin, data, .. } = &inputs.objects[index];
            let namespace = Some(id.namespace.clone()).filter(|name| !name.is_empty());
            Some(ManifestObject { namespace, ..ManifestObject::new(*data.clone()?, origin.path.to_string()) })
        };
        let size_batch = |workload_indices: Vec<usize>| {
            let iter_contexts =
                || workload_indices.iter().map(|workload_index| &inputs.workloads[*workload_index]);
            let hpas = iter_contexts().flat_map(|context| &context.hpas).map(|hpa| hpa.index);
            let vpas = iter_contexts().flat_map(|context| &context.vpas).map(|vpa| vpa.index);
            let constraints =
                iter_contexts().flat_map(|context| inputs.object_index.find_constraints(context.object));
            let related_indices: BTreeSet<_> = hpas.chain(vpas).chain(constraints).collect();
            let objects: Vec<_> = iter_contexts()
                .map(|context| context.object_index)
                .chain(related_indices)
                .filter_map(build_object)
                .collect();
            let objects: Vec<_> = objects.iter().collect();
            let plan = patch::plan_edits(
                &objects,
                self.snapshot.clone(),
                self.namespace,
                self.policies,
                Restrictions { is_single_commit: true, ..Restrictions::default() },
            )?;
            (self.on_plan)(&plan);
            Ok(SizingBatch { plan, workload_indices })
        };
        batches.into_iter().map(size_batch).collect()
    }
}

impl SizingBatch {
    pub(super) fn iter_containers<'a>(
        &'a self,
        inputs: &'a LintInputs,
    ) -> impl Iterator<Item = SizedContainer<'a>> {
        let Plan { report, snapshot, object_indices, .. } = &self.plan;
        report.workloads.iter().zip(&snapshot.workloads).zip(object_indices).flat_map(
            move |((workload, history), object_index)| {
                let context = &inputs.workloads[self.workload_indices[*object_index]];
                workload.containers.iter().filter_map(move |advice| {
                    let container_index = context
                        .workload
                        .template
                        .containers
                        .iter()
                        .position(|container| container.name == advice.container);
                    (container_index.is_some() || advice.needs_higher_limit_after_oom_kill())
                        .then_some(SizedContainer { context, container_index, advice, snapshot, history })
                })
            },
        )
    }
}

impl SizedContainer<'_> {
    pub(super) fn build_violation(&self, resource: Resource, field: Field, message: String) -> Violation {
        // For all rules but `request-above-bounds`, a lower value is worse.
        let value = self.get_current_resources()[resource][field].unwrap_or_default();
        Violation::new(self.context.build_field_path(self.container_index, resource, field), message)
            .with_container(Some(&self.advice.container))
            .with_magnitude(1.0 / resource.to_base_units(value))
    }

    /// Returns the values after admission defaults.
    pub(super) fn get_current_resources(&self) -> Resources {
        self.container_index.map_or(self.advice.current, |index| self.context.pod.container_resources[index])
    }

    /// Returns the container's usage notes, such as OOM kills and throttling, in execution order.
    pub(super) fn iter_usage_notes(&self) -> impl Iterator<Item = (Code, &UsageNote)> {
        self.advice.iter_notes().filter_map(|entry| match &entry.note {
            Note::Usage(note) => Some((entry.code, note)),
            _ => None,
        })
    }

    /// Returns the change to `field`, if its current and recommended values are both set and differ.
    pub(super) fn get_change(&self, resource: Resource, field: Field) -> Option<Change<Amount>> {
        let Change { current, recommended } = self.advice.get_change(resource, field);
        Some(Change { current: current?, recommended: recommended? })
            .filter(|change| change.current != change.recommended)
    }

    /// Returns a violation for each request whose recommended value compares to its current value as
    /// `direction`. Empty unless the container is patchable.
    pub(super) fn find_requests_outside_bounds(&self, direction: std::cmp::Ordering) -> Vec<Violation> {
        if !self.advice.is_patchable {
            return Vec::new();
        }
        let check_request = |resource: Resource| {
            let Change { current, recommended } = self.get_change(resource, Field::Request)?;
            let usage = self.advice.usage[resource]?;
            (recommended.cmp(&current) == direction).then(|| {
                let (p95, peak) = (resource.format_usage(usage.p95), resource.format_usage(usage.max));
                let message = format!(
                    "the {resource} request is {}, and the advice is {}: usage is {p95} at p95, and {peak} \
                     at most",
                    resource.format_amount(current),
                    resource.format_amount(recommended)
                );
                let violation = self.build_violation(resource, Field::Request, message);
                if recommended < current {
                    violation.with_magnitude(resource.to_base_units(current))
                } else {
                    violation
                }
            })
        };
        Resource::ALL.into_iter().filter_map(check_request).collect()
    }
}
