//! Builds an inventory without API server access, by reconstructing objects from kube-state-metrics gauges.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::k8s::inventory::InventoryKind;
use crate::k8s::kind::Kind;
use crate::k8s::time::{Instant, format_rfc3339};
use crate::sources::cluster::assemble::{Inventory, ListedObjects};
use crate::sources::prometheus::error::{FailureCause, Result};

use crate::sources::prometheus::client::Prometheus;
use crate::sources::prometheus::gauges::{self, Gauge};
use crate::sources::prometheus::scope::Scope;

const METRICS: [&str; 24] = [
    "kube_pod_owner",
    "kube_pod_info",
    "kube_pod_status_phase",
    "kube_pod_start_time",
    "kube_pod_container_info",
    "kube_pod_container_status_restarts_total",
    "kube_pod_container_status_waiting_reason",
    "kube_pod_container_resource_requests",
    "kube_pod_container_resource_limits",
    "kube_pod_init_container_info",
    "kube_pod_init_container_status_restarts_total",
    "kube_pod_init_container_resource_requests",
    "kube_pod_init_container_resource_limits",
    "kube_replicaset_owner",
    "kube_job_owner",
    "kube_deployment_spec_replicas",
    "kube_horizontalpodautoscaler_info",
    "kube_horizontalpodautoscaler_spec_min_replicas",
    "kube_horizontalpodautoscaler_spec_max_replicas",
    "kube_horizontalpodautoscaler_spec_target_metric",
    "kube_hpa_spec_max_replicas",
    "kube_limitrange",
    "kube_resourcequota",
    "kube_node_status_allocatable",
];

struct GaugesByMetric(HashMap<&'static str, Vec<Gauge>>);

/// Partially built JSON objects, by namespace and name.
#[derive(Default)]
struct ObjectBuilders<'a>(BTreeMap<(&'a str, &'a str), Value>);

pub async fn read_inventory(
    prometheus: &Prometheus,
    scope: &Scope,
    at: Instant,
    pool_by: Option<&str>,
) -> Result<Inventory> {
    let gauges = GaugesByMetric(gauges::read_gauges(prometheus, scope, &METRICS, at).await?);
    let mut objects = ListedObjects {
        hpas: gauges.build_hpas(),
        limit_ranges: gauges.build_limit_ranges(),
        quotas: gauges.build_quotas(),
        nodes: gauges.build_nodes(),
        pods: gauges.build_pods(),
        ..ListedObjects::default()
    };
    if objects.pods.is_empty() {
        return Err(prometheus.build_error(FailureCause::NoPodOwnerSeries { at }));
    }
    for (kind, metric, label) in
        [(Kind::ReplicaSet, "kube_replicaset_owner", "replicaset"), (Kind::Job, "kube_job_owner", "job_name")]
    {
        let owner_references: HashMap<_, _> = gauges
            .iter_metric(metric)
            .map(|gauge| {
                ((gauge.get_label("namespace"), gauge.get_label(label)), build_owner_references(gauge))
            })
            .collect();
        let mut replica_counts = BTreeMap::new();
        for parent in objects
            .pods
            .iter()
            .filter_map(|pod| pod.metadata.get_controller_id())
            .filter(|parent| parent.kind == kind)
        {
            *replica_counts.entry((parent.namespace, parent.name)).or_insert(0) += 1;
        }
        objects.controllers.extend(replica_counts.iter().filter_map(|((namespace, name), replicas)| {
            let references = owner_references.get(&(namespace, name)).cloned().unwrap_or_else(|| json!([]));
            let metadata = json!({"namespace": namespace, "name": name, "ownerReferences": references});
            let controller = json!({"metadata": metadata, "spec": {"replicas": replicas}});
            Some((kind.clone(), serde_json::from_value(controller).ok()?))
        }));
    }
    let mut inventory = objects.assemble_inventory(pool_by);
    inventory.read_runtimes(&Default::default(), &[]);
    for container in inventory.workloads.iter_mut().flat_map(|workload| &mut workload.template.containers) {
        container.runtime.unreadable_source =
            Some("the container's command or environment variables".to_owned());
    }
    // Absent HPA series mean either that no HPA exists or that HPAs are not exported. Old kube-state-metrics
    // versions do not export the scale target.
    let has_metric = |metric| gauges.iter_metric(metric).next().is_some();
    let has_hpa_data = has_metric("kube_horizontalpodautoscaler_info")
        || has_metric("kube_deployment_spec_replicas")
            && !has_metric("kube_hpa_spec_max_replicas")
            && !has_metric("kube_horizontalpodautoscaler_spec_max_replicas");
    let kinds = [
        (InventoryKind::Vpas, true),
        (InventoryKind::Hpas, !has_hpa_data),
        (InventoryKind::Nodes, inventory.constraints.nodes.is_empty()),
        (InventoryKind::Requests, !has_metric("kube_pod_container_resource_requests")),
    ];
    inventory
        .constraints
        .unavailable_kinds
        .extend(kinds.into_iter().filter(|(_, is_unavailable)| *is_unavailable).map(|(kind, _)| kind));
    Ok(inventory)
}

fn build_owner_references(gauge: &Gauge) -> Value {
    let is_owned = !matches!(gauge.get_label("owner_kind"), "" | "<none>")
        && gauge.get_label("owner_is_controller") != "false";
    if is_owned {
        let (kind, name) = (gauge.get_label("owner_kind"), gauge.get_label("owner_name"));
        json!([{"kind": kind, "name": name, "controller": true}])
    } else {
        json!([])
    }
}

/// Formats the gauge's value, in cores or bytes, as a quantity.
fn format_quantity(gauge: &Gauge) -> Value {
    format!("{:.3}", gauge.value).into()
}

impl<'a> ObjectBuilders<'a> {
    fn get_or_insert(&mut self, gauge: &'a Gauge, name_label: &str) -> &mut Value {
        let (namespace, name) = (gauge.get_label("namespace"), gauge.get_label(name_label));
        self.0
            .entry((namespace, name))
            .or_insert_with(|| json!({"metadata": {"namespace": namespace, "name": name}}))
    }

    fn into_objects<T: DeserializeOwned>(self) -> Vec<T> {
        self.0.into_values().filter_map(|object| serde_json::from_value(object).ok()).collect()
    }
}

/// Returns the item of `list` whose `key` equals `value`, and appends one if there is none.
fn get_or_insert_item<'a>(list: &'a mut Value, key: &str, value: &str) -> &'a mut Value {
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    let index = items.iter().position(|item| item[key] == value).unwrap_or_else(|| {
        items.push(json!({key: value}));
        items.len() - 1
    });
    *list = items.into();
    &mut list[index]
}

impl GaugesByMetric {
    fn iter_metric(&self, metric: &str) -> impl Iterator<Item = &Gauge> + use<'_> {
        self.0.get(metric).into_iter().flatten()
    }

    fn build_pods<T: DeserializeOwned>(&self) -> Vec<T> {
        let mut pods = ObjectBuilders::default();
        for gauge in self.iter_metric("kube_pod_owner") {
            let pod = pods.get_or_insert(gauge, "pod");
            (pod["metadata"]["ownerReferences"], pod["status"]["phase"]) =
                (build_owner_references(gauge), "Running".into());
            pod["spec"]["restartPolicy"] =
                if Kind::from(gauge.get_label("owner_kind")) == Kind::Job { "Never" } else { "Always" }
                    .into();
        }
        let mut update_pods = |metric: &str, update: &dyn Fn(&mut Value, &Gauge)| {
            for gauge in self.iter_metric(metric) {
                pods.0
                    .get_mut(&(gauge.get_label("namespace"), gauge.get_label("pod")))
                    .into_iter()
                    .for_each(|pod| update(pod, gauge));
            }
        };
        update_pods("kube_pod_info", &|pod, gauge| pod["spec"]["nodeName"] = gauge.get_label("node").into());
        update_pods("kube_pod_start_time", &|pod, gauge| {
            pod["status"]["startTime"] = format_rfc3339(gauge.value as Instant).into()
        });
        update_pods("kube_pod_status_phase", &|pod, gauge| {
            if gauge.value > 0.0 {
                pod["status"]["phase"] = gauge.get_label("phase").into();
            }
        });
        update_pods("kube_pod_container_status_waiting_reason", &|pod, gauge| {
            if gauge.value > 0.0 {
                let status = get_or_insert_item(
                    &mut pod["status"]["containerStatuses"],
                    "name",
                    gauge.get_label("container"),
                );
                status["state"]["waiting"]["reason"] = gauge.get_label("reason").into();
            }
        });
        for (prefix, list_key) in
            [("kube_pod_container", "containers"), ("kube_pod_init_container", "initContainers")]
        {
            let mut update_containers = |suffix: &str, update: &dyn Fn(&mut Value, &Gauge)| {
                update_pods(&format!("{prefix}_{suffix}"), &|pod, gauge| {
                    update(
                        get_or_insert_item(&mut pod["spec"][list_key], "name", gauge.get_label("container")),
                        gauge,
                    )
                });
            };
            update_containers("status_restarts_total", &|_, _| {});
            update_containers("info", &|container, gauge| {
                let image = Some(gauge.get_label("image_spec"))
                    .filter(|image| !image.is_empty())
                    .unwrap_or(gauge.get_label("image"));
                (container["image"], container["restartPolicy"]) =
                    (image.into(), gauge.get_label("restart_policy").into());
            });
            for section in ["requests", "limits"] {
                update_containers(&format!("resource_{section}"), &|container, gauge| {
                    container["resources"][section][gauge.get_label("resource")] = format_quantity(gauge)
                });
            }
        }
        pods.0.retain(|_, pod| pod["spec"]["containers"].is_array());
        pods.into_objects()
    }

    fn build_hpas<T: DeserializeOwned>(&self) -> Vec<T> {
        let (mut hpas, label) = (ObjectBuilders::default(), "horizontalpodautoscaler");
        let iter_gauges = |suffix: &str| self.iter_metric(&format!("kube_{label}_{suffix}"));
        for gauge in iter_gauges("info") {
            hpas.get_or_insert(gauge, label)["spec"]["scaleTargetRef"] = json!({
                "kind": gauge.get_label("scaletargetref_kind"),
                "name": gauge.get_label("scaletargetref_name"),
            });
        }
        for (suffix, key) in [("spec_min_replicas", "minReplicas"), ("spec_max_replicas", "maxReplicas")] {
            iter_gauges(suffix).for_each(|gauge| {
                hpas.get_or_insert(gauge, label)["spec"][key] = (gauge.value as u32).into()
            });
        }
        for gauge in iter_gauges("spec_target_metric") {
            let target = match gauge.get_label("metric_target_type") {
                "utilization" => json!({"type": "Utilization", "averageUtilization": gauge.value as u32}),
                _ => json!({"type": "AverageValue", "averageValue": format_quantity(gauge)}),
            };
            // The model ignores a resource name other than cpu and memory, like any other metric type.
            let name = gauge.get_label("metric_name");
            let metric =
                get_or_insert_item(&mut hpas.get_or_insert(gauge, label)["spec"]["metrics"], "type", name);
            metric["resource"] = json!({"name": name, "target": target});
        }
        hpas.into_objects()
    }

    fn build_limit_ranges<T: DeserializeOwned>(&self) -> Vec<T> {
        let mut ranges = ObjectBuilders::default();
        for gauge in
            self.iter_metric("kube_limitrange").filter(|gauge| gauge.get_label("constraint") != "type")
        {
            get_or_insert_item(
                &mut ranges.get_or_insert(gauge, "limitrange")["spec"]["limits"],
                "type",
                gauge.get_label("type"),
            )[gauge.get_label("constraint")][gauge.get_label("resource")] = format_quantity(gauge);
        }
        ranges.into_objects()
    }

    fn build_quotas<T: DeserializeOwned>(&self) -> Vec<T> {
        let mut quotas = ObjectBuilders::default();
        for gauge in self.iter_metric("kube_resourcequota") {
            let (section, key) =
                if gauge.get_label("type") == "hard" { ("spec", "hard") } else { ("status", "used") };
            quotas.get_or_insert(gauge, "resourcequota")[section][key][gauge.get_label("resource")] =
                format_quantity(gauge);
        }
        quotas.into_objects()
    }

    fn build_nodes<T: DeserializeOwned>(&self) -> Vec<T> {
        let mut nodes = ObjectBuilders::default();
        for gauge in self.iter_metric("kube_node_status_allocatable") {
            nodes.get_or_insert(gauge, "node")["status"]["allocatable"][gauge.get_label("resource")] =
                format_quantity(gauge);
        }
        nodes.into_objects()
    }
}
