//! Tests of the sizing library on simulated usage histories.

mod backtest;
mod closed_loop;
mod errors;
mod floors;
mod guards;
mod in_place;
mod memory_limit;
mod patched_output;
mod pod_guards;
mod properties;
mod risk;
mod strategy;
mod vpa_vectors;

use std::ops::Range;

use kubectl_rightsize::k8s::autoscaler::{Hpa, HpaMetric, HpaTarget};
use kubectl_rightsize::k8s::inventory::Constraints;
use kubectl_rightsize::k8s::resource::Resource::{self, Cpu, Memory};
use kubectl_rightsize::k8s::resource::{Amount, PerResource, RequestAndLimit, Resources};
use kubectl_rightsize::k8s::time::{DAY, Window};
use kubectl_rightsize::k8s::workload::{Container, LiveContainer, LivePod, ObjectId, Workload};
use kubectl_rightsize::sizing;
use kubectl_rightsize::sizing::advice::{ContainerAdvice, WorkloadAdvice};
use kubectl_rightsize::sizing::policy::Policy;
use kubectl_rightsize::sizing::usage::history::{
    ContainerHistory, ContainerMetrics, OomKill, Snapshot, WorkloadHistory,
};

use crate::command::BYTES_PER_MIB;

const NOW: i64 = 20_000 * DAY;
/// Hourly steps keep the histories small.
const WINDOW: Window = Window { start: NOW - 14 * DAY, end: NOW, step: 3600 };
/// The whole of `WINDOW`, in days relative to `NOW`.
const FULL_WINDOW_DAYS: Range<f64> = -14.0..0.0;

/// Resources far above the usage of `WorkloadFixture::with_constant_usage`.
const OVERSIZED: &str = "2 - 2Gi 4Gi";
/// The advice for `WorkloadFixture::with_constant_usage(OVERSIZED)` when no guard applies.
const RIGHT_SIZED: &str = "230m - 352Mi 2816Mi";

/// Parses `<CPU request> <CPU limit> <memory request> <memory limit>`, where `-` means unset.
fn parse_resources(text: &str) -> Resources {
    let tokens: Vec<_> = text.split(' ').collect();
    let parse_token = |resource: Resource, index: usize| {
        (tokens[index] != "-").then(|| resource.parse(tokens[index]).unwrap())
    };
    PerResource {
        cpu: RequestAndLimit { request: parse_token(Cpu, 0), limit: parse_token(Cpu, 1) },
        memory: RequestAndLimit { request: parse_token(Memory, 2), limit: parse_token(Memory, 3) },
    }
}

fn format_resources(resources: Resources) -> String {
    let formatted = Resource::ALL.map(|resource| {
        [resources[resource].request, resources[resource].limit]
            .map(|value| value.map_or("-".to_owned(), |value| resource.format_amount(value)))
    });
    formatted.as_flattened().join(" ")
}

fn days_to_timestamp(days: f64) -> i64 {
    NOW + (days * DAY as f64).round() as i64
}

/// One workload with its usage history, cluster constraints and sizing policy.
#[derive(Clone, Debug)]
struct WorkloadFixture {
    history: WorkloadHistory,
    constraints: Constraints,
    policy: Policy,
}

impl WorkloadFixture {
    /// Creates a Deployment with one container, `app`, that has the `declared` resources and no history.
    fn new(declared: &str) -> Self {
        let workload =
            Workload { id: ObjectId::new("shop", "Deployment", "web"), replicas: 1, ..Workload::default() };
        Self {
            history: WorkloadHistory { workload, ..WorkloadHistory::default() },
            constraints: Constraints::default(),
            policy: Policy::default(),
        }
        .with_container("app", declared)
    }

    /// Creates a workload whose pod uses 200m and 300Mi for the whole window.
    fn with_constant_usage(declared: &str) -> Self {
        Self::new(declared).with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (0.2, 300.0))
    }

    fn with_container(mut self, name: &str, declared: &str) -> Self {
        self.get_containers_mut().push(Container {
            name: name.to_owned(),
            resources: parse_resources(declared),
            ..Container::default()
        });
        self
    }

    fn get_containers_mut(&mut self) -> &mut Vec<Container> {
        &mut self.history.workload.template.containers
    }

    /// Adds a history for the last container in pod `name`. `usage` maps a time, in days relative to `NOW`,
    /// to cores and mebibytes.
    fn with_pod_history(mut self, name: &str, days: Range<f64>, usage: impl Fn(f64) -> (f64, f64)) -> Self {
        let steps = days_to_timestamp(days.start) / WINDOW.step..days_to_timestamp(days.end) / WINDOW.step;
        let get_usage_at = |step| usage((WINDOW.get_step_start(step) - NOW) as f64 / DAY as f64);
        let usage = PerResource {
            cpu: steps.clone().map(|step| (step, get_usage_at(step).0)).collect(),
            memory: steps.map(|step| (step, get_usage_at(step).1 * BYTES_PER_MIB)).collect(),
        };
        let container = self.get_containers_mut().last().unwrap().name.clone();
        let parent = name.rsplit_once('-').map(|(parent, _)| parent.to_owned());
        self.history.container_histories.push(ContainerHistory {
            container,
            pod: name.to_owned(),
            parent,
            metrics: ContainerMetrics { usage, ..ContainerMetrics::default() },
            ..ContainerHistory::default()
        });
        self
    }

    fn with_replica_histories(self, replica_count: u32, usage: impl Fn(f64) -> (f64, f64)) -> Self {
        (0..replica_count)
            .fold(self, |fixture, ordinal| {
                fixture.with_pod_history(&format!("web-{ordinal}"), FULL_WINDOW_DAYS, &usage)
            })
            .with_changes(|fixture| fixture.history.workload.replicas = replica_count)
    }

    /// Adds a running pod with the template's resources, and applies `edit` to each of its containers.
    fn with_live_pod(mut self, name: &str, start_day: f64, edit: impl Fn(&mut LiveContainer)) -> Self {
        let mut containers: Vec<_> = self
            .get_containers_mut()
            .iter()
            .map(|container| LiveContainer {
                name: container.name.clone(),
                resources: container.resources,
                ..LiveContainer::default()
            })
            .collect();
        containers.iter_mut().for_each(edit);
        self.history.workload.pods.push(LivePod {
            name: name.to_owned(),
            started_at: Some(days_to_timestamp(start_day)),
            containers,
            ..LivePod::default()
        });
        self
    }

    fn get_last_metrics_mut(&mut self) -> &mut ContainerMetrics {
        &mut self.history.container_histories.last_mut().unwrap().metrics
    }

    fn with_oom_kill(mut self, days: f64, limit_mebibytes: Option<u64>) -> Self {
        self.get_last_metrics_mut().oom_kills.push(OomKill {
            at: days_to_timestamp(days),
            limit: limit_mebibytes.map(Amount::from_mebibytes),
        });
        self
    }

    fn with_hpa(mut self, replicas: Range<u32>, resource: Resource, target: HpaTarget) -> Self {
        let metrics = vec![HpaMetric { resource, container: None, target, index: 0 }];
        let hpa = Hpa {
            name: "web".to_owned(),
            min_replicas: replicas.start,
            max_replicas: replicas.end,
            metrics,
            tolerance_down: 0.1,
            tolerance_up: 0.1,
            ..Hpa::default()
        };
        self.history.workload.hpas.push(hpa);
        self
    }

    fn with_changes(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }

    fn to_snapshot(&self) -> Snapshot {
        Snapshot {
            is_simulated: true,
            ..Snapshot::new(NOW, WINDOW, vec![self.history.clone()], self.constraints.clone())
        }
    }

    fn compute_advice(&self) -> WorkloadAdvice {
        sizing::compute_report(&self.to_snapshot(), &|_, _| Ok(self.policy)).workloads.remove(0)
    }

    /// Writes the recommended resources, OOM floors and HPA targets to the workload, as `patch` would.
    fn apply_advice(&mut self, advice: &WorkloadAdvice) {
        for container_advice in &advice.containers {
            self.get_containers_mut()
                .iter_mut()
                .filter(|container| container.name == container_advice.container && !container.is_injected)
                .for_each(|container| container.resources = container_advice.recommended);
        }
        let floors: Vec<_> = advice
            .containers
            .iter()
            .filter_map(|container_advice| {
                Some(format!(
                    "{}={}",
                    container_advice.container,
                    Memory.format_amount(container_advice.oom_floor?)
                ))
            })
            .collect();
        if !floors.is_empty() {
            self.history.workload.annotations.insert("rightsize/oom-floor".to_owned(), floors.join(","));
        }
        for target in &advice.hpa_targets {
            self.history.workload.hpas[0].metrics[0].target =
                HpaTarget::Utilization(target.percent.recommended);
        }
    }

    /// Asserts the recommended resources and the note codes of the first container, and returns its advice.
    #[track_caller]
    fn assert_advice(&self, expected: &str, expected_codes: &[&str]) -> ContainerAdvice {
        let advice = self.compute_advice().containers.remove(0);
        let mut codes: Vec<_> = advice.iter_notes().map(|note| note.code.name()).collect();
        codes.dedup();
        assert_eq!(
            (format_resources(advice.recommended).as_str(), codes.as_slice()),
            (expected, expected_codes),
            "{:#?}",
            advice.trace.iter().map(ToString::to_string).collect::<Vec<_>>()
        );
        advice
    }
}
