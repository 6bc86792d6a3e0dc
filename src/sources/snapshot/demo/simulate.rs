//! Generates the API objects and scraped samples of the simulated workloads.

use std::f64::consts::TAU;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::k8s::kind::Kind;
use crate::k8s::owners::OwnerGraph;
use crate::k8s::resource::{MEBIBYTE, PerResource, Resource};
use crate::k8s::time::{DAY, HOUR, Instant, MINUTE, Window, format_rfc3339};
use crate::k8s::workload::ObjectId;
use crate::sizing::usage::container_metrics::{ContainerName, MetricsByContainer, PodName};
use crate::sizing::usage::history::{ContainerMetrics, OomKill, ResourceInterval, Snapshot, WorkloadHistory};
use crate::sizing::usage::series::Series;
use crate::sources::cluster::assemble::ListedObjects;
use crate::sources::snapshot::attribute::attribute_metrics;

/// The definition of a simulated workload.
pub struct SimulatedWorkload {
    /// `NAMESPACE/KIND/NAME`.
    pub path: &'static str,
    pub replicas: u32,
    pub age_days: f64,
    /// A CPU Utilization target.
    pub hpa_target_percent: Option<u32>,
    pub priority_class: Option<&'static str>,
    pub containers: Vec<SimulatedContainer>,
}

/// The definition of a simulated container and its baseline usage.
pub struct SimulatedContainer {
    pub name: &'static str,
    pub cores: f64,
    pub mebibytes: f64,
    /// The CPU request, CPU limit, memory request and memory limit, with `-` for unset.
    pub resource_values: &'static str,
    pub behaviors: &'static [Behavior],
}

/// A configuration or usage pattern of a simulated container.
#[derive(PartialEq)]
pub enum Behavior {
    Sidecar,
    Injected,
    Env(&'static str, &'static str),
    /// The default is the container's name with the tag `1`.
    Image(&'static str),
    OomKilled,
    Throttled,
    CpuBursts,
    MemoryLeak,
    Leader,
    HigherUsageRelease,
}

struct SimulatedPod {
    name: String,
    /// The pod's ReplicaSet or Job.
    parent: Option<ObjectId>,
    ordinal: u32,
    lifetime: Range<Instant>,
}

/// A seeded pseudorandom generator, so that the simulation is identical on every machine.
struct SplitMix64(u64);

impl SplitMix64 {
    /// Returns a uniform value in `[0, 1)`.
    fn next_f64(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn next_jitter_factor(&mut self, spread: f64) -> f64 {
        1.0 + spread * (self.next_f64() - self.next_f64())
    }

    fn next_string(&mut self, alphabet: &str, length: usize) -> String {
        (0..length)
            .filter_map(|_| alphabet.chars().nth((self.next_f64() * alphabet.len() as f64) as usize))
            .collect()
    }
}

const NODE_COUNT: usize = 5;

pub fn simulate_snapshot(definitions: &[SimulatedWorkload], window: Window) -> Snapshot {
    let (mut objects, mut metrics, mut owner_links, mut rng) =
        (ListedObjects::default(), MetricsByContainer::new(), Vec::new(), SplitMix64(1));
    for definition in definitions {
        let id = definition.parse_path();
        let metadata = json!({
            "namespace": id.namespace,
            "name": id.name,
            "labels": {"app": id.name, "team": id.namespace},
        });
        let spec =
            json!({"replicas": definition.replicas, "template": {"spec": definition.build_pod_spec(false)}});
        let spec = if id.kind == Kind::CronJob { json!({"jobTemplate": {"spec": spec}}) } else { spec };
        objects
            .controllers
            .push((id.kind.clone(), deserialize_object(json!({"metadata": metadata, "spec": spec}))));
        objects.hpas.extend(definition.hpa_target_percent.map(|percent| {
            let target = json!({"type": "Utilization", "averageUtilization": percent});
            let spec = json!({
                "scaleTargetRef": {"kind": id.kind, "name": id.name},
                "minReplicas": 2,
                "maxReplicas": 20,
                "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
            });
            deserialize_object(json!({"metadata": metadata, "spec": spec}))
        }));
        for pod in definition.generate_pods(&id, window, &mut rng) {
            let name = PodName { namespace: id.namespace.clone(), name: pod.name.clone() };
            if pod.lifetime.end == window.end {
                let mut spec = definition.build_pod_spec(true);
                let node_index =
                    if id.kind == Kind::DaemonSet { pod.ordinal as usize } else { objects.pods.len() }
                        % NODE_COUNT;
                spec["nodeName"] = format!("node-{node_index}").into();
                let owner = json!({"kind": id.kind, "name": id.name, "controller": true});
                objects.pods.push(deserialize_object(json!({
                    "metadata": {"namespace": id.namespace, "name": pod.name, "ownerReferences": [owner]},
                    "spec": spec,
                    "status": {"phase": "Running", "startTime": format_rfc3339(pod.lifetime.start)},
                })));
            }
            owner_links.push((name.to_object_id(), pod.parent.clone().unwrap_or_else(|| id.clone())));
            owner_links.extend(pod.parent.clone().map(|parent| (parent, id.clone())));
            for container in &definition.containers {
                metrics.insert(
                    ContainerName { pod: name.clone(), name: container.name.to_owned() },
                    container.generate_metrics(&pod, window, &mut rng),
                );
            }
        }
    }
    objects.nodes.extend((0..NODE_COUNT).map(|index| {
        let labels = json!({"node.kubernetes.io/instance-type": "standard-16"});
        deserialize_object(json!({
            "metadata": {"name": format!("node-{index}"), "labels": labels},
            "status": {"allocatable": {"cpu": "15800m", "memory": "58Gi", "pods": "110"}},
        }))
    }));
    let mut inventory = objects.assemble_inventory(None);
    inventory.read_runtimes(&Default::default(), &[]);
    let mut owners = OwnerGraph::default();
    owner_links.into_iter().for_each(|(child, controller)| owners.record_owner(child, Some(controller)));
    let mut workloads: Vec<_> = inventory
        .workloads
        .into_iter()
        .map(|workload| WorkloadHistory { workload, ..WorkloadHistory::default() })
        .collect();
    attribute_metrics(metrics, &owners, &[], &mut workloads);
    Snapshot { is_simulated: true, ..Snapshot::new(window.end, window, workloads, inventory.constraints) }
}

fn deserialize_object<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("the simulated objects are well formed")
}

impl SimulatedWorkload {
    fn parse_path(&self) -> ObjectId {
        let parts: Vec<_> = self.path.split('/').collect();
        ObjectId::new(parts[0], parts[1], parts[2])
    }

    fn build_pod_spec(&self, is_live: bool) -> Value {
        let containers = self
            .containers
            .iter()
            .filter(|container| is_live || !container.has_behavior(&Behavior::Injected));
        let (sidecars, regular_containers): (Vec<_>, Vec<_>) =
            containers.partition(|container| container.has_behavior(&Behavior::Sidecar));
        let build_specs = |containers: Vec<&SimulatedContainer>| {
            containers.into_iter().map(SimulatedContainer::build_spec).collect::<Value>()
        };
        let restart_policy = if self.parse_path().kind == Kind::CronJob { "Never" } else { "Always" };
        json!({
            "initContainers": build_specs(sidecars),
            "containers": build_specs(regular_containers),
            "restartPolicy": restart_policy,
            "priorityClassName": self.priority_class,
        })
    }

    fn generate_pods(&self, id: &ObjectId, window: Window, rng: &mut SplitMix64) -> Vec<SimulatedPod> {
        let created_at = window.end - (self.age_days * DAY as f64) as i64;
        let release_time = window.end - DAY / 2;
        let lifetimes: Vec<Range<Instant>> = match id.kind {
            Kind::CronJob => (created_at + HOUR..window.end)
                .step_by(6 * HOUR as usize)
                .map(|start| start..start + 20 * MINUTE)
                .collect(),
            Kind::Deployment if self.containers[0].has_behavior(&Behavior::HigherUsageRelease) => {
                vec![created_at..release_time, release_time..window.end]
            }
            Kind::Deployment if self.age_days > 7.0 => {
                let rollout_time = window.end - (4.0 * DAY as f64 * (1.0 + rng.next_f64())) as i64;
                vec![created_at..rollout_time, rollout_time..window.end]
            }
            _ => std::iter::once(created_at..window.end).collect(),
        };
        let mut pods = Vec::new();
        for lifetime in lifetimes {
            let parent = match id.kind {
                Kind::CronJob => Some(ObjectId::new(
                    &id.namespace,
                    Kind::Job,
                    &format!("{}-{}", id.name, lifetime.start / MINUTE),
                )),
                Kind::Deployment => Some(ObjectId::new(
                    &id.namespace,
                    Kind::ReplicaSet,
                    &format!("{}-{}", id.name, rng.next_string("456789bcdf", 10)),
                )),
                _ => None,
            };
            pods.extend((0..self.replicas).map(|ordinal| {
                let suffix = if id.kind == Kind::StatefulSet {
                    ordinal.to_string()
                } else {
                    rng.next_string("bcdfghjklmnpqrstvwxz2456789", 5)
                };
                SimulatedPod {
                    name: format!("{}-{suffix}", parent.as_ref().unwrap_or(id).name),
                    parent: parent.clone(),
                    ordinal,
                    lifetime: lifetime.clone(),
                }
            }));
        }
        pods
    }
}

impl SimulatedContainer {
    fn has_behavior(&self, behavior: &Behavior) -> bool {
        self.behaviors.contains(behavior)
    }

    fn get_resource_value(&self, index: usize) -> Option<&str> {
        self.resource_values.split(' ').nth(index).filter(|value| *value != "-")
    }

    fn build_spec(&self) -> Value {
        let env = self.behaviors.iter().filter_map(|behavior| {
            if let Behavior::Env(name, value) = behavior {
                Some(json!({"name": name, "value": value}))
            } else {
                None
            }
        });
        let image = self.behaviors.iter().find_map(|behavior| match behavior {
            Behavior::Image(image) => Some((*image).to_owned()),
            _ => None,
        });
        json!({
            "name": self.name,
            "image": image.unwrap_or_else(|| format!("{}:1", self.name)),
            "env": env.collect::<Value>(),
            "restartPolicy": self.has_behavior(&Behavior::Sidecar).then_some("Always"),
            "resources": {
                "requests": {"cpu": self.get_resource_value(0), "memory": self.get_resource_value(2)},
                "limits": {"cpu": self.get_resource_value(1), "memory": self.get_resource_value(3)},
            },
        })
    }

    fn generate_metrics(&self, pod: &SimulatedPod, window: Window, rng: &mut SplitMix64) -> ContainerMetrics {
        let get_factor = |behavior, applies: bool, factor: f64| {
            if applies && self.has_behavior(&behavior) { factor } else { 1.0 }
        };
        let release_factor = get_factor(Behavior::HigherUsageRelease, pod.lifetime.end == window.end, 1.7);
        let leader_factor = get_factor(Behavior::Leader, pod.ordinal == 0, 6.0);
        let (mut counter, mut cpu, mut memory) = (0.0, Vec::new(), Vec::new());
        let times = pod.lifetime.clone().step_by(window.step as usize);
        let daily_cycle = times
            .clone()
            .take((DAY / window.step) as usize)
            .map(|time| (TAU * (time % DAY) as f64 / DAY as f64).sin());
        for (time, cycle_value) in times.zip(Vec::from_iter(daily_cycle).into_iter().cycle()) {
            let days = (time - pod.lifetime.start) as f64 / DAY as f64;
            let burst_factor = get_factor(Behavior::CpuBursts, time / (20 * MINUTE) % 31 == 0, 14.0);
            counter += self.cores
                * release_factor
                * leader_factor
                * burst_factor
                * (1.0 - 0.35 * cycle_value)
                * rng.next_jitter_factor(0.3)
                * window.step as f64;
            let leak_factor = get_factor(Behavior::MemoryLeak, true, 1.0 + 0.18 * days);
            let bytes = self.mebibytes
                * MEBIBYTE as f64
                * release_factor
                * leak_factor
                * (1.0 - 0.08 * cycle_value)
                * rng.next_jitter_factor(0.04);
            cpu.push((time as f64 + 1.0, counter));
            memory.push((time as f64 + 1.0, bytes.round()));
        }
        let parse_limit = |resource: Resource, index| {
            self.get_resource_value(index).and_then(|text| resource.parse(text).ok())
        };
        let kill_times = [9, 4, 1]
            .map(|days| window.end - days * DAY - 6 * HOUR)
            .into_iter()
            .filter(|at| pod.lifetime.contains(at));
        let mut interval = ResourceInterval {
            start: pod.lifetime.start,
            end: pod.lifetime.end,
            ..ResourceInterval::default()
        };
        interval.resources.cpu.limit = parse_limit(Resource::Cpu, 1);
        interval.cfs_periods = (interval.end - interval.start) as f64 * 10.0;
        interval.throttled_periods =
            interval.cfs_periods * 0.01 * get_factor(Behavior::Throttled, true, 42.0);
        let oom_kills = if self.has_behavior(&Behavior::OomKilled) && pod.ordinal == 0 {
            kill_times.map(|at| OomKill { at, limit: parse_limit(Resource::Memory, 3) }).collect()
        } else {
            Vec::new()
        };
        ContainerMetrics {
            usage: PerResource {
                cpu: Series::from_counter_rates(&cpu, window),
                memory: Series::from_gauge_peaks(memory, window),
            },
            oom_kills,
            intervals: vec![interval],
            ..ContainerMetrics::default()
        }
    }
}
