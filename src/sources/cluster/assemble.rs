//! Groups listed objects into workloads by following each pod's owner references.

use std::collections::{BTreeMap, HashMap};

use crate::k8s::autoscaler::PausedTrigger;
use crate::k8s::deployer::TRACKING_ANNOTATIONS;
use crate::k8s::inventory::Constraints;
use crate::k8s::kind::Kind;
use crate::k8s::owners::{OwnerGraph, PodOwnership};
use crate::k8s::parse::autoscalers::AutoscalerObject;
use crate::k8s::parse::constraints::{LimitRangeObject, NodeObject, QuotaObject};
use crate::k8s::parse::objects::{ContainerSpec, Controller, Metadata, Pod, PodSpec};
use crate::k8s::parse::platform::detect_platform;
use crate::k8s::parse::runtime::{self, ConfigMaps};
use crate::k8s::parse::volumes::Volume;
use crate::k8s::parse::vpa::VpaObject;
use crate::k8s::runtime::MemorySetting;
use crate::k8s::workload::{ANNOTATION_PREFIX, Container, ObjectId, Phase, Workload};

/// The objects that the API server returned, before grouping.
#[derive(Default)]
pub struct ListedObjects {
    /// ReplicaSets that have an owner contain only metadata.
    pub controllers: Vec<(Kind, Controller)>,
    pub pods: Vec<Pod>,
    pub hpas: Vec<AutoscalerObject>,
    /// Each paused KEDA trigger, with the ID of the workload that it scales.
    pub paused_triggers: Vec<(ObjectId, PausedTrigger)>,
    pub vpas: Vec<VpaObject>,
    pub limit_ranges: Vec<LimitRangeObject>,
    pub quotas: Vec<QuotaObject>,
    pub nodes: Vec<NodeObject>,
}

/// The workloads, ownership graph and constraints of the listed namespaces.
pub struct Inventory {
    /// Every workload of the listed namespaces, sorted.
    pub workloads: Vec<Workload>,
    pub owners: OwnerGraph,
    pub constraints: Constraints,
    pub cluster: Option<crate::sizing::usage::origin::ClusterIdentity>,
    /// Each workload's commands, variables and volumes. Consumed by `read_runtimes`.
    launch_specs: HashMap<ObjectId, LaunchSpec>,
}

/// The parts of a pod spec that configure its programs.
#[derive(Default)]
struct LaunchSpec {
    containers: Vec<ContainerSpec>,
    volumes: Vec<Volume>,
}

/// The objects that make up one workload.
#[derive(Default)]
struct WorkloadObjects<'a> {
    root_controller: Option<&'a Controller>,
    api_version: &'a str,
    /// The newest Job, used if the workload's root object is not of a listed kind.
    newest_job: Option<&'a Controller>,
    pods: Vec<&'a Pod>,
}

impl ListedObjects {
    /// Bare pods and Jobs that share a value of the label `pool_by` count as one workload.
    pub fn assemble_inventory(self, pool_by: Option<&str>) -> Inventory {
        let (mut groups, owners) = self.group_by_workload(pool_by);
        // A Rollout may reference a Deployment's template through `workloadRef`. That Deployment is then a
        // separate workload only while it has pods.
        let mut template_sources = HashMap::new();
        for (id, group) in &groups {
            if let Some(source) = group.root_controller.and_then(|root| root.spec.workload_ref.as_ref()) {
                let source = ObjectId::new(&id.namespace, &source.kind, &source.name);
                template_sources.extend(
                    groups
                        .get(&source)
                        .and_then(|group| group.root_controller)
                        .map(|root| (id.clone(), (source, root))),
                );
            }
        }
        groups.retain(|id, group| {
            !group.pods.is_empty() || template_sources.values().all(|(source, _)| source != id)
        });

        let (hpas, vpas) = (
            index_by_target(&self.hpas, AutoscalerObject::get_target_id),
            index_by_target(&self.vpas, VpaObject::get_target_id),
        );
        let paused_triggers = index_by_target(&self.paused_triggers, |(target, _)| target.clone());
        let (mut workloads, mut launch_specs) = (Vec::new(), HashMap::new());
        for (id, group) in groups {
            let source = template_sources.get(&id).map(|(_, root)| *root);
            let Some((mut workload, launch_spec)) = group.build_workload(id, source) else { continue };
            // An autoscaler may target the operator's custom resource instead of the workload.
            let iter_target_ids = || std::iter::once(&workload.id).chain(&workload.controller);
            let attached_hpas =
                iter_target_ids().filter_map(|id| hpas.get(id)).flatten().map(|hpa| hpa.to_hpa()).collect();
            let vpa = iter_target_ids()
                .filter_map(|id| vpas.get(id))
                .flatten()
                .map(|vpa| vpa.to_vpa())
                .min_by_key(|vpa| vpa.mode == "Off");
            let triggers = iter_target_ids().filter_map(|id| paused_triggers.get(id)).flatten();
            let triggers = triggers.map(|(_, trigger)| trigger.clone()).collect();
            (workload.hpas, workload.paused_triggers, workload.vpa) = (attached_hpas, triggers, vpa);
            launch_specs.insert(workload.id.clone(), launch_spec);
            workloads.push(workload);
        }
        let constraints = Constraints {
            limit_ranges: self.limit_ranges.iter().flat_map(LimitRangeObject::to_limit_ranges).collect(),
            quotas: self.quotas.iter().map(QuotaObject::to_quota).collect(),
            nodes: self.nodes.iter().map(NodeObject::to_node).collect(),
            unavailable_kinds: Default::default(),
        };
        Inventory { workloads, owners, constraints, cluster: None, launch_specs }
    }

    fn group_by_workload(
        &self,
        pool_by: Option<&str>,
    ) -> (BTreeMap<ObjectId, WorkloadObjects<'_>>, OwnerGraph) {
        let get_pool_id = |metadata: &Metadata, kind: Kind| {
            Some(ObjectId::new(&metadata.namespace, kind, metadata.labels.get(pool_by?)?))
        };
        let mut groups: BTreeMap<ObjectId, WorkloadObjects> = BTreeMap::new();
        let mut owners = OwnerGraph::default();
        let mut api_versions: HashMap<_, &str> =
            [&Kind::Pod, &Kind::Job].into_iter().map(|kind| (kind, get_api_version(kind))).collect();
        let all_metadata = self
            .controllers
            .iter()
            .map(|(_, object)| &object.metadata)
            .chain(self.pods.iter().map(|pod| &pod.metadata));
        api_versions.extend(
            all_metadata
                .filter_map(Metadata::get_controller_reference)
                .map(|owner| (&owner.kind, &*owner.api_version)),
        );

        for (kind, object) in &self.controllers {
            let id = object.metadata.to_object_id(kind.clone());
            let is_job = *kind == Kind::Job;
            let owner_id = object
                .metadata
                .get_controller_id()
                .or_else(|| if is_job { get_pool_id(&object.metadata, Kind::Job) } else { None });
            let parent_workload =
                if OwnerGraph::is_intermediate_owner(&id) { owner_id.clone() } else { None };
            match parent_workload {
                None => {
                    let group = groups.entry(id.clone()).or_default();
                    (group.root_controller, group.api_version) = (Some(object), get_api_version(kind));
                }
                Some(owner_id) if is_job => {
                    let newest = &mut groups.entry(owner_id).or_default().newest_job;
                    *newest = newest
                        .iter()
                        .copied()
                        .chain([object])
                        .max_by_key(|job| job.metadata.creation_timestamp);
                }
                Some(_) => {}
            }
            owners.record_owner(id, owner_id);
        }
        for pod in &self.pods {
            let id = pod.metadata.to_object_id(Kind::Pod);
            owners.record_owner(
                id.clone(),
                pod.metadata.get_controller_id().or_else(|| get_pool_id(&pod.metadata, Kind::Pod)),
            );
            match owners.resolve_ownership(&id) {
                PodOwnership::Known { workload, .. }
                    if *workload == id && pod.get_phase() == Phase::Finished => {}
                PodOwnership::Known { workload, .. } => {
                    groups.entry(workload.clone()).or_default().pods.push(pod)
                }
                // The owner was created or deleted between the two list requests. The pod's usage is
                // attributed by pod name instead.
                PodOwnership::ParentOnly(_) | PodOwnership::Unknown => {}
            }
        }
        for (id, group) in groups.iter_mut().filter(|(_, group)| group.root_controller.is_none()) {
            group.api_version = api_versions.get(&id.kind).copied().unwrap_or_default();
        }
        (groups, owners)
    }
}

fn get_api_version(kind: &Kind) -> &'static str {
    kind.get_definition().map_or("", |definition| definition.api_version)
}

fn index_by_target<T>(autoscalers: &[T], get_target: fn(&T) -> ObjectId) -> HashMap<ObjectId, Vec<&T>> {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for autoscaler in autoscalers {
        index.entry(get_target(autoscaler)).or_default().push(autoscaler);
    }
    index
}

impl WorkloadObjects<'_> {
    fn build_workload(
        &self,
        id: ObjectId,
        template_source: Option<&Controller>,
    ) -> Option<(Workload, LaunchSpec)> {
        let newest_pod = self
            .pods
            .iter()
            .copied()
            .max_by_key(|pod| (pod.metadata.creation_timestamp, pod.status.start_time));
        let object = self.root_controller.or(self.newest_job);
        let spec =
            object.map(|object| object.spec.job_template.as_ref().map_or(&object.spec, |job| &job.spec));
        let declared_spec = template_source
            .map(|template_source| &template_source.spec)
            .or(spec)
            .map(|spec| &spec.template.spec);
        let live_spec = newest_pod.map(|pod| &pod.spec);
        let pod_spec: &PodSpec =
            declared_spec.filter(|spec| !spec.containers.is_empty()).or(live_spec).or(declared_spec)?;
        let metadata = object.map(|object| &object.metadata).or(newest_pod.map(|pod| &pod.metadata))?;

        let active_pod_count =
            self.pods.iter().filter(|pod| pod.get_phase() != Phase::Finished).count() as u32;
        let replicas = match (object, spec) {
            (Some(object), _) if id.kind == Kind::DaemonSet => {
                object.status.desired_number_scheduled.max(active_pod_count)
            }
            (_, Some(spec)) => spec.replicas.or(spec.parallelism).unwrap_or(1),
            _ => active_pod_count,
        };
        let (mut template, parse_error) = pod_spec.build_template(live_spec);
        template.platform = detect_platform(metadata, pod_spec, newest_pod);
        let no_template_error = template
            .containers
            .is_empty()
            .then(|| "the workload has neither a pod template nor pods".to_owned());
        // A report has one row per container, so add a placeholder to keep this workload in the report.
        template.containers.extend(
            no_template_error
                .iter()
                .map(|_| Container { name: "(unknown)".to_owned(), ..Container::default() }),
        );
        // Helm charts often expose only pod annotations. `patch` writes its annotations to the `workloadRef`
        // Deployment.
        let template_metadata = template_source
            .map(|template_source| &template_source.spec)
            .or(spec)
            .map(|spec| &spec.template.metadata);
        let annotation_sources = template_metadata
            .into_iter()
            .chain(template_source.map(|template_source| &template_source.metadata))
            .chain([metadata]);
        let annotations = annotation_sources
            .flat_map(|metadata| metadata.annotations.clone())
            .filter(|(key, _)| key.starts_with(ANNOTATION_PREFIX))
            .collect();
        let controller = self.root_controller.and_then(|root| root.metadata.get_controller_reference());
        let workload = Workload {
            api_version: self.api_version.to_owned(),
            labels: metadata.labels.clone(),
            annotations,
            tracking_annotations: TRACKING_ANNOTATIONS
                .iter()
                .filter_map(|key| Some(((*key).to_owned(), metadata.annotations.get(*key)?.clone())))
                .collect(),
            template_source: template_source
                .map(|template_source| template_source.metadata.to_object_id(Kind::Deployment)),
            replicas,
            max_surge: spec.and_then(|spec| spec.get_max_surge()),
            max_unavailable: spec.and_then(|spec| spec.get_strategy_value("maxUnavailable")),
            // A bare pod with `restartPolicy: Never` can still run for weeks.
            is_batch: pod_spec.runs_to_completion() && id != metadata.to_object_id(Kind::Pod),
            controller: self.root_controller.and_then(|root| root.metadata.get_controller_id()),
            controller_api_version: controller.map(|owner| owner.api_version.clone()).unwrap_or_default(),
            template,
            pods: self.pods.iter().map(|pod| pod.to_live_pod(pod_spec)).collect(),
            load_error: object
                .and_then(|object| object.parse_error.clone())
                .or(parse_error.map(|error| error.to_string()))
                .or(no_template_error),
            id,
            ..Workload::default()
        };
        let containers =
            pod_spec.iter_containers_with_injected(live_spec).map(|(spec, ..)| spec.clone()).collect();
        Some((workload, LaunchSpec { containers, volumes: pod_spec.volumes.clone() }))
    }
}

impl Inventory {
    /// The ConfigMaps that may configure this workload's programs.
    pub fn get_config_map_names(&self, id: &ObjectId) -> impl Iterator<Item = &str> {
        self.launch_specs.get(id).into_iter().flat_map(|LaunchSpec { containers, volumes }| {
            containers.iter().flat_map(|spec| runtime::get_config_map_names(spec, volumes))
        })
    }

    /// Derives each container's `Runtime` from its command and variables, then drops the launch specs.
    pub fn read_runtimes(&mut self, config_maps: &ConfigMaps, memory_settings: &[MemorySetting]) {
        for workload in &mut self.workloads {
            let reader =
                runtime::RuntimeReader { namespace: &workload.id.namespace, config_maps, memory_settings };
            let LaunchSpec { containers, volumes } =
                self.launch_specs.remove(&workload.id).unwrap_or_default();
            for spec in containers {
                if let Some(container) =
                    workload.template.containers.iter_mut().find(|container| container.name == spec.name)
                {
                    container.runtime = reader.read_runtime(&spec, &volumes);
                }
            }
        }
    }
}
