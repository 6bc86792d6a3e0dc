//! Output of `capacity`: nodes, pools and Pending pods, as tables or as a JSON document.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::cells::{format_count, format_total};
use super::document::OutputNumber;
use super::terminal::TerminalStyle;
use crate::k8s::resource::{Amount, PerResource, Resource};
use crate::sizing::advice::Change;
use crate::sizing::capacity::{CapacityReport, NodeLoad, PendingPod};

/// Scheduling constraints that the repacking simulation ignores.
const UNMODELED_CONSTRAINTS: [&str; 8] = [
    "pod affinity",
    "topology spread",
    "disruption budgets",
    "volumes and their zones",
    "host ports",
    "devices",
    "the pools' minimum sizes",
    "the autoscaler's own thresholds and annotations",
];
const LOAD_HEADERS: [&str; 10] = [
    "CPU", "CPU REQ", "CPU LIM", "CPU USE", "MEMORY", "MEM REQ", "MEM LIM", "MEM USE", "BE/BU/GU", "EXPOSED",
];

fn format_load_cells(load: &NodeLoad) -> impl Iterator<Item = String> {
    let format_resource_cells = |resource: Resource| {
        let format_ratio = |amounts: PerResource<Amount>| {
            format!(
                "{:.0}%",
                100.0 * amounts[resource].as_f64() / load.allocatable[resource].as_f64().max(1.0)
            )
        };
        [
            format_total(resource, resource.to_base_units(load.allocatable[resource])),
            format_change(load.requested.map(format_ratio)),
            format_ratio(load.limits),
            format_ratio(load.used),
        ]
    };
    let qos_counts = load.qos_class_counts.map(|count| count.to_string()).join("/");
    Resource::ALL
        .map(format_resource_cells)
        .into_iter()
        .flatten()
        .chain([qos_counts, load.pods_above_request.to_string()])
}

fn format_change(Change { current, recommended }: Change<String>) -> String {
    if current == recommended { current } else { format!("{current}→{recommended}") }
}

pub fn write_capacity(
    out: &mut impl Write,
    capacity: &CapacityReport,
    terminal: TerminalStyle,
) -> io::Result<()> {
    let nodes = capacity.nodes.iter().map(|load| {
        [load.name.clone(), load.pool.clone()].into_iter().chain(format_load_cells(load)).collect()
    });
    terminal.write_split_table(out, ["NODE", "POOL"].into_iter().chain(LOAD_HEADERS), nodes)?;
    let format_pool_row = |(name, load): (&str, &NodeLoad)| {
        let removable_nodes = format_change(load.removable_nodes.map(|count| count.to_string()));
        [name.to_owned(), load.node_count.to_string(), removable_nodes]
            .into_iter()
            .chain(format_load_cells(load))
            .collect()
    };
    let total_row = (capacity.pools.len() > 1).then_some(("(all)", &capacity.total));
    terminal.write_split_table(
        out,
        ["POOL", "NODES", "SPARE"].into_iter().chain(LOAD_HEADERS),
        capacity.pools.iter().map(|load| (&*load.name, load)).chain(total_row).map(format_pool_row),
    )?;
    if !capacity.pending_pods.is_empty() {
        let format_pending_row = |PendingPod { workload, pod, requests, is_schedulable }: &PendingPod| {
            let request_cells = Resource::ALL.map(|resource| {
                format_change(requests.map(|amounts| resource.format_bound(amounts[resource])))
            });
            let schedulable_cells = [is_schedulable.current, is_schedulable.recommended]
                .map(|is_schedulable| if is_schedulable { "yes" } else { "no" }.to_owned());
            [format!("{}/{pod}", workload.namespace)]
                .into_iter()
                .chain(request_cells)
                .chain(schedulable_cells)
                .collect()
        };
        terminal.write_split_table(
            out,
            ["PENDING POD", "CPU", "MEMORY", "FITS NOW", "WITH THE ADVICE"],
            capacity.pending_pods.iter().map(format_pending_row),
        )?;
    }
    let Change { current, recommended } = capacity.total.removable_nodes;
    let effect = match recommended.checked_sub(current) {
        Some(freed_count) => format!("frees about {}", format_count(freed_count, "node")),
        None => format!("needs about {} more", format_count(current - recommended, "node")),
    };
    let displacement_warning = match capacity.displaced_pod_count {
        0 => String::new(),
        count => format!(" {} would then not fit on the current nodes.", format_count(count, "running pod")),
    };
    let lines = [
        format!(
            "The advice {effect}: repacking would empty {recommended} of {}, \
             against {current} with the current requests.{displacement_warning}",
            capacity.total.node_count
        ),
        format!(
            "That estimate counts DaemonSets, pod limits, selectors, node affinity and taints. \
             It ignores {}.",
            UNMODELED_CONSTRAINTS.join(", ")
        ),
        "Requests, limits and usage are fractions of allocatable, and limits over 100% are overcommitted. \
         BE/BU/GU counts BestEffort, Burstable and Guaranteed pods, in the usual order of eviction. \
         EXPOSED pods use more memory than they request, and are evicted first."
            .to_owned(),
    ];
    lines.iter().try_for_each(|line| terminal.write_paragraph(out, "", line))
}

pub fn build_document(capacity: &CapacityReport) -> Value {
    let to_number = |resource: Resource, amounts: PerResource<Amount>| {
        OutputNumber::from_usage(resource, resource.to_base_units(amounts[resource]))
    };
    let build_load_json = |load: &NodeLoad| {
        let [cpu, memory] = Resource::ALL.map(|resource| {
            json!({
                "allocatable": to_number(resource, load.allocatable),
                "requested": load.requested.map(|amounts| to_number(resource, amounts)),
                "limits": to_number(resource, load.limits),
                "used": to_number(resource, load.used),
                "overcommit": OutputNumber::from_rounded(
                    load.limits[resource].as_f64() / load.allocatable[resource].as_f64().max(1.0)
                ),
            })
        });
        let [best_effort, burstable, guaranteed] = load.qos_class_counts;
        let pods = json!({
            "bestEffort": best_effort,
            "burstable": burstable,
            "guaranteed": guaranteed,
            "aboveMemoryRequest": load.pods_above_request,
        });
        json!({
            "name": load.name,
            "pool": load.pool,
            "nodes": load.node_count,
            "spareNodes": load.removable_nodes,
            "cpu": cpu,
            "memory": memory,
            "pods": pods,
        })
    };
    let pending =
        capacity.pending_pods.iter().map(|PendingPod { workload, pod, requests, is_schedulable }| {
            let requests =
                PerResource::from_fn(|resource| requests.map(|amounts| to_number(resource, amounts)));
            json!({
                "namespace": workload.namespace,
                "kind": workload.kind,
                "workload": workload.name,
                "pod": pod,
                "requests": requests,
                "fits": is_schedulable,
            })
        });
    json!({
        "version": 1,
        "nodes": capacity.nodes.iter().map(build_load_json).collect::<Value>(),
        "pools": capacity.pools.iter().map(build_load_json).collect::<Value>(),
        "total": build_load_json(&capacity.total),
        "pending": pending.collect::<Value>(),
        "displacedPods": capacity.displaced_pod_count,
        "leftOut": UNMODELED_CONSTRAINTS,
    })
}
