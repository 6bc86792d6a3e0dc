//! A simulated fleet: Deployments of three pods that were rolled out twice, scraped every 30 s for 14 days.

use rayon::prelude::*;
use serde_json::json;

use crate::command::BYTES_PER_MIB;
use crate::servers::fixtures::{DAY, Namespace, build_oversized_container, build_pod_spec};
use crate::servers::metrics::{self, Sample};
use crate::servers::stack::{PROMETHEUS_ADDRESS, STACK, VICTORIA_METRICS_ADDRESS};

pub const NAMESPACES: [&str; 5] = ["red", "green", "blue", "black", "white"];
const REVISIONS: [(&str, i64, i64); 3] =
    [("5555555555", -14, -9), ("6666666666", -9, -4), ("7d764666f9", -4, 0)];
const POD_SUFFIXES: [&str; 3] = ["x2x4k", "k7m2p", "q9z5t"];

/// Returns a deterministic pseudo-random number in [0, 1) for `seed`.
pub fn generate_noise(seed: i64) -> f64 {
    let mixed = (seed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / (1_u64 << 53) as f64
}

/// Creates `workload_count` workloads and returns the number of CPU and memory samples written.
pub fn create_fleet(workload_count: usize) -> usize {
    let namespaces = NAMESPACES.map(Namespace::new);
    (0..workload_count)
        .into_par_iter()
        .map(|workload_index| create_workload(&namespaces[workload_index % NAMESPACES.len()], workload_index))
        .sum()
}

fn create_workload(namespace: &Namespace, workload_index: usize) -> usize {
    let (name, spec, mut sample_count) =
        (format!("service-{workload_index}"), build_pod_spec(build_oversized_container("app")), 0);
    let deployment = namespace.create_controller("apps/v1", "Deployment", &name, None, &spec);
    STACK.patch_object(
        &format!("{}/{name}", namespace.get_api_path("apps/v1", "Deployment")),
        &json!({"spec": {"replicas": POD_SUFFIXES.len()}}),
    );
    for (hash, start_day, end_day) in REVISIONS {
        let replica_set_name = format!("{name}-{hash}");
        let replica_set =
            namespace.create_controller("apps/v1", "ReplicaSet", &replica_set_name, Some(&deployment), &spec);
        for (pod_index, pod) in
            POD_SUFFIXES.map(|suffix| format!("{replica_set_name}-{suffix}")).iter().enumerate()
        {
            if end_day == 0 {
                namespace.create_pod(pod, Some(&replica_set), &spec, start_day * DAY);
            }
            namespace.write_owner_series(
                &format!("pod={pod}"),
                "ReplicaSet",
                &replica_set_name,
                start_day * DAY..end_day * DAY,
            );
            let (mut cpu, mut memory, mut cpu_seconds) = (Vec::new(), Vec::new(), 0.0);
            for time in (start_day * DAY + 5..end_day * DAY - 5).step_by(30) {
                let (seed, daily_cycle) = (
                    time * 10_000 + (workload_index * POD_SUFFIXES.len() + pod_index) as i64,
                    (time as f64 / DAY as f64 * std::f64::consts::TAU).sin(),
                );
                // cAdvisor sets its own timestamps, so the sample intervals have jitter.
                let millis = (STACK.now + time) * 1000 + (generate_noise(seed) * 2000.0) as i64;
                cpu_seconds += (30e6
                    * (0.05 + generate_noise(workload_index as i64))
                    * (1.0 + 0.4 * daily_cycle)
                    * (0.7 + 0.6 * generate_noise(!seed)))
                .round()
                    / 1e6;
                let bytes = (100.0 + 900.0 * generate_noise(!(workload_index as i64)))
                    * BYTES_PER_MIB
                    * (1.0 + 0.1 * daily_cycle + 0.02 * generate_noise(seed + 1));
                cpu.push(Sample { value: cpu_seconds, millis });
                memory.push(Sample { value: (bytes / 4096.0).floor() * 4096.0, millis });
            }
            for (metric, samples) in
                [("container_cpu_usage_seconds_total", cpu), ("container_memory_working_set_bytes", memory)]
            {
                sample_count += samples.len();
                let labels =
                    [("__name__", metric), ("namespace", namespace.0), ("pod", pod), ("container", "app")];
                metrics::send_samples(
                    labels.into(),
                    samples,
                    &[PROMETHEUS_ADDRESS, VICTORIA_METRICS_ADDRESS],
                );
            }
        }
    }
    sample_count
}
