//! Benchmarks on the snapshot of a large cluster, built from copies of the demo's `catalog` workload, with or
//! without its sidecar.

use kubectl_rightsize::k8s::inventory::Node;
use kubectl_rightsize::k8s::resource::{Amount, PerResource};
use kubectl_rightsize::k8s::time::{HOUR, MINUTE, Window};
use kubectl_rightsize::k8s::workload::LivePod;
use kubectl_rightsize::sizing::usage::history::{
    ContainerHistory, ContainerMetrics, Snapshot, WorkloadHistory,
};
use kubectl_rightsize::sources::snapshot::{demo, file};
use rayon::prelude::*;

use crate::command::Shell;
use crate::driver::Browser;
use crate::fleet::generate_noise;
use crate::timing::{time_closure, time_command};

const NODE_COUNT: usize = 1000;
const WORKLOAD_COUNT: usize = 2500;

fn build_snapshot(replicas: usize, container_count: usize, step: i64) -> Snapshot {
    let mut snapshot = demo::build_snapshot();
    let prototype = snapshot.workloads.iter().find(|history| history.workload.id.name == "catalog").unwrap();
    let window = Window { step, ..snapshot.window };
    let build_workload = |index: usize| {
        let (mut workload, mut container_histories) = (prototype.workload.clone(), Vec::new());
        (workload.id.name, workload.replicas) = (format!("service-{index:04}"), replicas as u32);
        workload.template.containers.truncate(container_count);
        let build_pod = |pod_index: usize| LivePod {
            name: format!("service-{index}-{pod_index:02}"),
            node: Some(format!("node-{}", (index * replicas + pod_index) % NODE_COUNT)),
            ..prototype.workload.pods[0].clone()
        };
        workload.pods = (0..replicas).map(build_pod).collect();
        for container in &workload.template.containers {
            for pod in &workload.pods {
                let seed = (index * 100 + container_histories.len()) as i64 * 10_000;
                let generate_series = |scale: f64| {
                    window
                        .get_step_range()
                        .map(|step| {
                            (
                                step,
                                scale
                                    * (0.2 + generate_noise(index as i64))
                                    * (1.0 + 0.3 * generate_noise(seed + step)),
                            )
                        })
                        .collect()
                };
                let metrics = ContainerMetrics {
                    usage: PerResource { cpu: generate_series(0.5), memory: generate_series(5e8) },
                    ..ContainerMetrics::default()
                };
                container_histories.push(ContainerHistory {
                    container: container.name.clone(),
                    pod: pod.name.clone(),
                    metrics,
                    ..ContainerHistory::default()
                });
            }
        }
        WorkloadHistory { workload, container_histories, ..WorkloadHistory::default() }
    };
    (snapshot.workloads, snapshot.window) =
        ((0..WORKLOAD_COUNT).into_par_iter().map(build_workload).collect(), window);
    let allocatable = PerResource { cpu: Amount(96_000), memory: Amount(384 << 30) };
    let build_node =
        |index| Node { name: format!("node-{index}"), allocatable, max_pods: Some(110), ..Node::default() };
    snapshot.constraints.nodes = (0..NODE_COUNT).map(build_node).collect();
    snapshot
}

pub fn run_benchmarks(shell: &Shell) {
    for (replicas, container_count, step) in [(12, 1, HOUR), (12, 1, 5 * MINUTE), (1, 2, 5 * MINUTE)] {
        file::write_snapshot(build_snapshot(replicas, container_count, step), &shell.resolve_path("large"))
            .unwrap();
        let megabytes = shell.resolve_path("large").metadata().unwrap().len() / 1_000_000;
        let name = format!(
            "`capacity`, {} pods, {} min steps, {megabytes} MB",
            replicas * WORKLOAD_COUNT,
            step / MINUTE
        );
        time_command(shell, &name, "capacity --from large");
    }
    for format in ["table", "json", "html"] {
        time_command(
            shell,
            &format!("`recommend -o {format}`, on the last: 5000 containers"),
            &format!("recommend --from large -o {format}"),
        );
    }
    let html = shell.run_cli("recommend --from large -o html").expect_success();
    shell.write_file("report.html", &html);
    let browser = Browser::open(&shell.resolve_path("report.html"));
    time_closure(&format!("Chromium loads that page of {:.1} MB", html.len() as f64 / 1e6), || {
        browser.load_page(&shell.resolve_path("report.html"));
        assert_eq!(
            browser.execute_script("return document.getElementById('count').textContent"),
            "100 of 5000 shown"
        );
    });
}
