//! Node repacking, on the demo's `catalog` workload with per-test nodes and pods.

use kubectl_rightsize::k8s::inventory::{Node, Taint};
use kubectl_rightsize::k8s::kind::Kind;
use kubectl_rightsize::k8s::resource::{Amount, PerResource};
use kubectl_rightsize::k8s::workload::{LivePod, Phase, Workload};
use kubectl_rightsize::sizing;
use kubectl_rightsize::sizing::capacity::{self, CapacityReport};
use kubectl_rightsize::sizing::policy::Policy;
use kubectl_rightsize::sizing::usage::history::Snapshot;
use kubectl_rightsize::sources::snapshot::demo;

use crate::command::Shell;

/// Computes the capacity of four 3-core nodes, after `edit`. Each has one pod that requests 2 cores and needs
/// about 0.3.
fn compute_capacity(edit: impl FnOnce(&mut Workload, &mut [Node])) -> CapacityReport {
    let mut snapshot: Snapshot = demo::build_snapshot();
    snapshot.workloads.retain(|history| history.workload.id.name == "catalog");
    let allocatable = PerResource { cpu: Amount(3000), memory: Amount(64 << 30) };
    let nodes = &mut snapshot.constraints.nodes;
    *nodes =
        (0..4).map(|index| Node { name: format!("node-{index}"), allocatable, ..Node::default() }).collect();
    let workload = &mut snapshot.workloads[0].workload;
    let create_pod_on_node =
        |node: &Node| LivePod { node: Some(node.name.clone()), ..workload.pods[0].clone() };
    workload.pods = nodes.iter().map(create_pod_on_node).collect();
    edit(workload, nodes);
    capacity::compute_capacity(
        &snapshot,
        &sizing::compute_report(&snapshot, &|_, _| Ok(Policy::default())),
        None,
    )
}

fn count_removable_nodes(edit: impl FnOnce(&mut Workload, &mut [Node])) -> (usize, usize) {
    let removable_nodes = compute_capacity(edit).total.removable_nodes;
    (removable_nodes.current, removable_nodes.recommended)
}

#[test]
fn repacking_respects_max_pods_taints_and_node_selectors() {
    assert_eq!(count_removable_nodes(|_, _| {}), (0, 3));
    assert_eq!(
        count_removable_nodes(|_, nodes| nodes.iter_mut().for_each(|node| node.max_pods = Some(2))),
        (0, 2)
    );
    let taint = Taint { key: "gpu".to_owned(), effect: "NoSchedule".to_owned(), ..Taint::default() };
    assert_eq!(
        count_removable_nodes(|_, nodes| nodes.iter_mut().for_each(|node| node.taints.push(taint.clone()))),
        (0, 0)
    );
    let add_node_selector = |workload: &mut Workload, _: &mut [Node]| {
        drop(workload.template.node_selector.insert("disk".to_owned(), "ssd".to_owned()))
    };
    assert_eq!(count_removable_nodes(add_node_selector), (0, 0));
}

#[test]
fn bare_pod_blocks_node_removal_and_daemon_set_pod_does_not() {
    assert_eq!(count_removable_nodes(|workload, _| workload.id.kind = Kind::DaemonSet), (4, 4));
    assert_eq!(count_removable_nodes(|workload, _| workload.id.kind = Kind::Pod), (0, 0));
}

#[test]
fn pending_pod_fits_only_with_recommended_requests() {
    let add_pending_pod = |workload: &mut Workload, _: &mut [Node]| {
        workload.pods.push(LivePod { node: None, phase: Phase::Pending, ..workload.pods[0].clone() });
    };
    let is_schedulable = compute_capacity(add_pending_pod).pending_pods[0].is_schedulable;
    assert_eq!((is_schedulable.current, is_schedulable.recommended), (false, true));
}

#[test]
fn capacity_requires_a_whole_cluster() {
    let shell = Shell::new();
    shell.run_cli("capacity --demo -n shop").assert_rejected(&["every pod"]);
    shell.run_cli("snapshot part --demo -n shop").expect_success();
    shell.run_cli("capacity --from part").assert_rejected(&["every pod"]);
    insta::assert_snapshot!(shell.with_env("COLUMNS", "110").run_cli("capacity --demo").expect_success());
}
