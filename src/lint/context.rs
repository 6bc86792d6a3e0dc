//! The context in which a workload is linted: its constraints, autoscalers and ConfigMaps.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::error::LintError;
use super::object::{LintObject, ObjectDetails, VpaDetails, WorkloadDetails};
use super::object_index::{ObjectIndex, get_object_key};
use super::violation::Violation;
use crate::k8s::autoscaler::Autoscaler;
use crate::k8s::inventory::{LimitRange, Node, Quota};
use crate::k8s::kind::Kind;
use crate::k8s::parse::runtime::{ConfigMaps, find_fixed_heap, get_config_map_names};
use crate::k8s::resource::{Field, Resource, Resources};
use crate::k8s::rules::pod::{AdmissionRejection, Pod};
use crate::k8s::runtime::FixedHeap;
use crate::k8s::workload::{Container, ObjectId, Role};
use crate::manifests::loader::ObjectOrigin;
use crate::manifests::object::build_field_path;
use crate::sizing::policy::Thresholds;
use crate::yaml::{Path, Segment};

/// Bounds run time: each workload is checked against every LimitRange and quota of its namespace.
const MAX_CONSTRAINT_PAIRS: usize = 2_000_000;
/// Bounds quadratic work: a workload is checked once per rotation of its LimitRanges, and its autoscalers are
/// compared pairwise.
const MAX_RELATED_OBJECTS: usize = 100;

/// The objects and settings that the rules check.
#[derive(Clone, Copy)]
pub struct RuleInputs<'a> {
    pub objects: &'a [LintObject],
    /// Nodes in addition to any Node in `objects`.
    pub nodes: &'a [Node],
    pub thresholds: &'a Thresholds,
    /// The namespace of each release or build that could not be rendered, or `None` if it is unknown.
    pub unchecked_namespaces: &'a [Option<&'a str>],
}

/// All objects of one lint run, with their references resolved.
pub struct LintInputs<'a> {
    pub objects: &'a [LintObject],
    pub object_index: ObjectIndex<'a>,
    /// One context per workload, in the order of `objects`.
    pub workloads: Vec<WorkloadContext<'a>>,
    pub nodes: Vec<&'a Node>,
    pub thresholds: &'a Thresholds,
    pub unchecked_namespaces: &'a [Option<&'a str>],
}

/// An object related to a workload, with its index in `LintInputs::objects`.
pub struct RelatedObject<'a, T> {
    pub index: usize,
    pub id: &'a ObjectId,
    pub origin: &'a ObjectOrigin,
    pub details: &'a T,
}

/// A workload with the constraints and autoscalers that apply to it.
pub struct WorkloadContext<'a> {
    pub object_index: usize,
    pub object: &'a LintObject,
    pub workload: &'a WorkloadDetails,
    /// True if the pod template is complete and no applicable constraint has placeholders.
    pub is_complete: bool,
    /// The pod, with the defaults of `limit_ranges` applied.
    pub pod: Pod<'a>,
    pub limit_ranges: Vec<&'a LimitRange>,
    pub quotas: Vec<RelatedObject<'a, Quota>>,
    pub hpas: Vec<RelatedObject<'a, Autoscaler>>,
    pub vpas: Vec<RelatedObject<'a, VpaDetails>>,
    /// Fixed heap sizes, each with its container index.
    pub fixed_heaps: Vec<(usize, FixedHeap)>,
}

impl<'a> LintInputs<'a> {
    pub fn new(
        RuleInputs { objects, nodes, thresholds, unchecked_namespaces }: RuleInputs<'a>,
    ) -> Result<Self, LintError> {
        check_constraint_pairs(objects)?;
        let object_index = ObjectIndex::from_objects(objects);
        let mut autoscalers_by_target: HashMap<usize, Vec<usize>> = HashMap::new();
        for (index, object) in objects.iter().enumerate() {
            let target = match &object.details {
                ObjectDetails::Hpa(hpa) => &hpa.target,
                ObjectDetails::Vpa(vpa_object) => &vpa_object.target,
                _ => continue,
            };
            for target_index in object_index.resolve_reference(get_object_key(target), &object.origin) {
                let autoscaler_indices = autoscalers_by_target.entry(target_index).or_default();
                // Autoscalers with the same kind and name are two definitions of one object.
                let is_same_autoscaler = |other: &usize| {
                    (&objects[*other].id.kind, &objects[*other].id.name) == (&object.id.kind, &object.id.name)
                };
                if !autoscaler_indices.iter().any(is_same_autoscaler) {
                    autoscaler_indices.push(index);
                }
                if autoscaler_indices.len() > MAX_RELATED_OBJECTS {
                    return Err(build_related_objects_error(target, "autoscalers"));
                }
            }
        }
        let contexts = objects.par_iter().enumerate().filter_map(|(index, object)| {
            let ObjectDetails::Workload(workload) = &object.details else { return None };
            let related = object_index
                .find_constraints(object)
                .into_iter()
                .chain(autoscalers_by_target.get(&index).into_iter().flatten().copied());
            let mut context =
                WorkloadContext::new(index, object, workload, related.map(|index| (index, &objects[index])));
            if context.limit_ranges.len() > MAX_RELATED_OBJECTS {
                return Some(Err(build_related_objects_error(&object.id, "LimitRange items")));
            }
            context.fixed_heaps = find_fixed_heaps(&context, objects, &object_index);
            Some(Ok(context))
        });
        let manifest_nodes = objects.iter().filter_map(|object| {
            if let ObjectDetails::Node(node) = &object.details { Some(&**node) } else { None }
        });
        Ok(Self {
            objects,
            workloads: contexts.collect::<Result<_, _>>()?,
            nodes: manifest_nodes.chain(nodes).collect(),
            object_index,
            thresholds,
            unchecked_namespaces,
        })
    }
}

fn build_related_objects_error(workload: &ObjectId, description: &'static str) -> LintError {
    LintError::TooManyRelatedObjects {
        workload: Box::new(workload.clone()),
        description,
        limit: MAX_RELATED_OBJECTS,
    }
}

fn check_constraint_pairs(objects: &[LintObject]) -> Result<(), LintError> {
    let mut namespaces: HashMap<&str, (usize, HashSet<_>)> = HashMap::new();
    for LintObject { id, details, origin, .. } in objects {
        let (workload_count, constraints) = namespaces.entry(&id.namespace).or_default();
        *workload_count += usize::from(matches!(details, ObjectDetails::Workload(_)));
        // Of the constraints with the same namespace and name, only the nearest applies to a workload.
        let scope = id.namespace.is_empty().then_some(&origin.path);
        constraints.extend(details.is_constraint().then_some((id, scope)));
    }
    match namespaces.values().map(|(workload_count, constraints)| workload_count * constraints.len()).sum() {
        ..=MAX_CONSTRAINT_PAIRS => Ok(()),
        count => Err(LintError::TooManyConstraintPairs { count, limit: MAX_CONSTRAINT_PAIRS }),
    }
}

fn find_fixed_heaps<'a>(
    context: &WorkloadContext<'a>,
    objects: &'a [LintObject],
    object_index: &ObjectIndex<'a>,
) -> Vec<(usize, FixedHeap)> {
    let (LintObject { id, origin, .. }, launch_specs) = (context.object, &context.workload.launch_specs);
    let find_config_map = |name: &'a str| {
        let index = object_index.resolve_reference((&id.namespace, &Kind::ConfigMap, name), origin).next()?;
        match &objects[index].details {
            ObjectDetails::ConfigMap(data) => Some(((String::new(), name.to_owned()), Some(data.clone()))),
            _ => None,
        }
    };
    let config_maps: ConfigMaps = launch_specs
        .iter()
        .flat_map(|(_, spec)| get_config_map_names(spec, &[]))
        .filter_map(find_config_map)
        .collect();
    launch_specs
        .iter()
        .filter_map(|(index, spec)| Some((*index, find_fixed_heap(spec, &config_maps)?)))
        .collect()
}

impl<'a> WorkloadContext<'a> {
    fn new(
        index: usize,
        object: &'a LintObject,
        workload: &'a WorkloadDetails,
        related: impl Iterator<Item = (usize, &'a LintObject)>,
    ) -> Self {
        let (mut limit_ranges, mut quotas, mut hpas, mut vpas) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut is_complete = workload.is_complete;
        for (index, LintObject { id, details, origin, .. }) in related {
            match details {
                ObjectDetails::UnresolvedConstraint => is_complete = false,
                ObjectDetails::LimitRange(items) => limit_ranges.extend(items),
                ObjectDetails::Quota(details) => {
                    quotas.push(RelatedObject { index, id, origin, details: &**details })
                }
                ObjectDetails::Hpa(details) => {
                    hpas.push(RelatedObject { index, id, origin, details: &**details })
                }
                ObjectDetails::Vpa(details) => {
                    vpas.push(RelatedObject { index, id, origin, details: &**details })
                }
                _ => {}
            }
        }
        // A ScaledObject and the HPA that KEDA generates from it count as one autoscaler.
        if hpas.iter().any(|hpa| hpa.details.is_keda) {
            hpas.retain(|hpa| !hpa.details.is_generated());
        }
        Self {
            object_index: index,
            object,
            workload,
            is_complete,
            pod: Pod::new(&workload.template, &limit_ranges),
            limit_ranges,
            quotas,
            hpas,
            vpas,
            fixed_heaps: Vec::new(),
        }
    }

    /// Yields the index, spec and defaulted resources of each regular or sidecar container.
    pub fn iter_long_running_containers(&self) -> impl Iterator<Item = (usize, &'a Container, Resources)> {
        let containers =
            self.workload.template.containers.iter().zip(&self.pod.container_resources).enumerate();
        containers
            .filter(|(_, (container, _))| container.role != Role::Init)
            .map(|(index, (container, values))| (index, container, *values))
    }

    /// Returns the first HPA's minimum replica count, or else `spec.replicas`, which defaults to 1.
    pub fn get_min_replicas(&self) -> u32 {
        self.hpas
            .first()
            .map_or(self.workload.replicas.unwrap_or(1), |hpa| hpa.details.hpa.min_replicas.max(1))
    }

    /// Returns the path of `field` in the container at index `container`, or in the pod-level resources if
    /// `container` is `None`.
    pub fn build_field_path(&self, container: Option<usize>, resource: Resource, field: Field) -> Path {
        let init_container_count =
            self.workload.template.containers.partition_point(|spec| spec.role != Role::Regular);
        let container_segments = container.map(|index| match index.checked_sub(init_container_count) {
            Some(index) => ["containers".into(), Segment::Index(index)],
            None => ["initContainers".into(), Segment::Index(index)],
        });
        build_field_path(
            &self
                .workload
                .pod_spec_path
                .iter()
                .cloned()
                .chain(container_segments.into_iter().flatten())
                .collect::<Path>(),
            resource,
            field,
        )
    }

    pub fn build_violation(
        &self,
        container: Option<usize>,
        resource: Resource,
        field: Field,
        message: String,
    ) -> Violation {
        let name = container.map(|index| self.workload.template.containers[index].name.as_str());
        // Without pod-level resources, a pod total is reported on the first regular container.
        let first_regular_index = self
            .iter_long_running_containers()
            .find(|(_, spec, _)| spec.role == Role::Regular)
            .map(|(index, ..)| index);
        let reported_container =
            if self.pod.has_pod_level_resources() { container } else { container.or(first_regular_index) };
        Violation::new(self.build_field_path(reported_container, resource, field), message)
            .with_container(name)
    }

    /// Returns the violations from `check`, only if it fails whichever LimitRange is applied first:
    /// Kubernetes does not define which one supplies the defaults.
    pub fn collect_admission_violations(
        &self,
        check: impl Fn(&Pod, Resource) -> Vec<AdmissionRejection>,
    ) -> Vec<Violation> {
        let fails_in_rotation = |start_index: usize| {
            let pod = Pod::new(
                &self.workload.template,
                &[&self.limit_ranges[start_index..], &self.limit_ranges[..start_index]].concat(),
            );
            Resource::ALL.into_iter().any(|resource| !check(&pod, resource).is_empty())
        };
        let check_resource = |resource| {
            // Report each field once, even if several LimitRanges reject it.
            let mut seen = HashSet::new();
            let rejections = check(&self.pod, resource)
                .into_iter()
                .filter(move |rejection| seen.insert((rejection.container_index, rejection.field as u8)));
            rejections.map(move |AdmissionRejection { container_index: container, field, reason }| {
                self.build_violation(container, resource, field, reason)
            })
        };
        let violations: Vec<_> = Resource::ALL.into_iter().flat_map(check_resource).collect();
        if violations.is_empty() || (1..self.limit_ranges.len()).all(fails_in_rotation) {
            violations
        } else {
            Vec::new()
        }
    }
}
