//! Lower bounds that usage samples do not reveal. Each test has a control case, which must still be reduced.

use kubectl_rightsize::k8s::resource::Amount;
use kubectl_rightsize::k8s::resource::Resource::Cpu;
use kubectl_rightsize::k8s::runtime::{ConfiguredSize, FixedHeap, Runtime};
use kubectl_rightsize::k8s::time::DAY;
use kubectl_rightsize::k8s::workload::{Eviction, ObjectId, Phase, Role};
use kubectl_rightsize::sizing::advice::Status;
use kubectl_rightsize::sizing::policy::IdlePolicy;
use kubectl_rightsize::sizing::usage::history::{
    ContainerHistory, ContainerStart, CpuPressure, StartupSample,
};
use kubectl_rightsize::sizing::usage::peaks::UsagePeak;

use super::{FULL_WINDOW_DAYS, NOW, OVERSIZED, RIGHT_SIZED, WINDOW, WorkloadFixture, days_to_timestamp};

const MEMORY_UNCHANGED: &str = "230m - 2Gi 4Gi";

impl WorkloadFixture {
    fn with_runtime(self, runtime: Runtime) -> Self {
        self.with_changes(|fixture| fixture.get_containers_mut()[0].runtime = runtime)
    }

    /// Adds a container start whose CPU counter has `counter_values`, at a scrape interval of 30 seconds.
    fn with_start(mut self, days: f64, counter_values: &[f32]) -> Self {
        let samples = counter_values.iter().zip(0_u16..).map(|(cpu_seconds, index)| StartupSample {
            elapsed_seconds: f32::from(index) * 30.0,
            cpu_seconds: *cpu_seconds,
        });
        self.get_last_metrics_mut()
            .starts
            .push(ContainerStart { at: days_to_timestamp(days), cpu_samples: samples.collect() });
        self
    }
}

#[test]
fn system_critical_pod_is_only_increased() {
    let create_fixture = |declared, priority_class: &str| {
        WorkloadFixture::with_constant_usage(declared).with_changes(|fixture| {
            fixture.history.workload.template.priority_class = Some(priority_class.into())
        })
    };
    create_fixture(OVERSIZED, "system-cluster-critical").assert_advice(OVERSIZED, &["system-critical"]);
    create_fixture("100m - 2Gi -", "system-node-critical")
        .assert_advice("230m - 2Gi -", &["system-critical"]);
    create_fixture(OVERSIZED, "high").assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn configured_size_limits_a_decrease_and_an_unparsable_one_blocks_it() {
    let create_fixture = |declared, mebibytes: Option<u64>| {
        let size =
            ConfiguredSize { setting: "maxmemory".into(), size: mebibytes.map(Amount::from_mebibytes) };
        WorkloadFixture::with_constant_usage(declared)
            .with_runtime(Runtime { configured_sizes: vec![size], ..Runtime::default() })
    };
    create_fixture(OVERSIZED, Some(1024)).assert_advice("230m - 1Gi 4Gi", &["configured-memory"]);
    create_fixture("1 1 8Gi 8Gi", Some(2048))
        .assert_advice("1 1 2560Mi 2560Mi", &["configured-memory", "guaranteed"]);
    create_fixture("230m - 352Mi -", Some(4096))
        .assert_advice("230m - 640Mi 5Gi", &["configured-memory", "request-ratio"]);
    create_fixture(OVERSIZED, None).assert_advice(MEMORY_UNCHANGED, &["configured-memory"]);
    create_fixture(OVERSIZED, Some(64)).assert_advice(RIGHT_SIZED, &["configured-memory"]);
}

#[test]
fn datastore_memory_is_not_lowered_except_for_exporters_and_clients() {
    let create_fixture = |image: &str| {
        WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_changes(|fixture| fixture.get_containers_mut()[0].image = image.into())
    };
    create_fixture("postgres:17").assert_advice(MEMORY_UNCHANGED, &["datastore"]);
    create_fixture("postgres:17")
        .with_changes(|fixture| fixture.get_containers_mut()[0].role = Role::Sidecar)
        .assert_advice(MEMORY_UNCHANGED, &["datastore"]);
    create_fixture("prometheuscommunity/postgres-exporter:v0.15").assert_advice(RIGHT_SIZED, &[]);
    create_fixture("postgres:17")
        .with_runtime(Runtime { is_client: true, ..Runtime::default() })
        .assert_advice(RIGHT_SIZED, &[]);
    create_fixture("registry.example/custom:1")
        .with_changes(|fixture| {
            fixture.history.workload.controller = Some(ObjectId::new("shop", "Cluster", "orders"));
            fixture.history.workload.controller_api_version = "postgresql.cnpg.io/v1".into();
        })
        .assert_advice(MEMORY_UNCHANGED, &["datastore", "operator"]);
}

#[test]
fn value_that_sizes_the_heap_is_not_lowered() {
    let create_fixture = |runtime| WorkloadFixture::with_constant_usage(OVERSIZED).with_runtime(runtime);
    create_fixture(Runtime { request_derived_heap_variable: Some("HEAP".into()), ..Runtime::default() })
        .assert_advice(MEMORY_UNCHANGED, &["heap"]);
    for runtime in [
        Runtime { limit_sized_runtime: Some(".NET".into()), ..Runtime::default() },
        Runtime { env_secret_name: Some("tuning".into()), ..Runtime::default() },
    ] {
        create_fixture(runtime).assert_advice("230m - 512Mi 4Gi", &["heap", "request-ratio"]);
    }
    let fixed_heap = Some(FixedHeap { size: Amount::from_mebibytes(1024), setting: "-Xmx".into() });
    create_fixture(Runtime {
        fixed_heap,
        off_heap_size: Some(Amount::from_mebibytes(2048)),
        ..Runtime::default()
    })
    .assert_advice("230m - 416Mi 3328Mi", &["heap", "request-ratio"]);
}

#[test]
fn oom_kill_with_a_large_heap_percentage_names_the_percentage() {
    let has_hint = |percentage| {
        let runtime = Runtime {
            limit_derived_heap_setting: Some("MaxRAMPercentage".into()),
            heap_percentage: Some(percentage),
            ..Runtime::default()
        };
        let advice = WorkloadFixture::with_constant_usage("230m - 352Mi 512Mi")
            .with_runtime(runtime)
            .with_oom_kill(-1.0, Some(512))
            .compute_advice();
        advice.containers[0].iter_notes().any(|note| note.to_string().contains("Lower that percentage"))
    };
    assert_eq!([80, 90].map(has_hint), [false, true]);
}

#[test]
fn cpu_request_lets_startup_finish_before_the_probe_deadline() {
    let create_fixture = |deadline, counter_values: &[f32]| {
        WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_start(-3.0, counter_values)
            .with_changes(|fixture| fixture.get_containers_mut()[0].startup_deadline = deadline)
    };
    let (slow_start, fast_start) = ([30.0, 60.0, 90.0, 96.0, 102.0], [8.0, 14.0, 20.0, 26.0, 32.0]);
    create_fixture(Some(100), &slow_start).assert_advice("900m - 352Mi 2816Mi", &["startup-cpu"]);
    create_fixture(Some(100), &fast_start).assert_advice(RIGHT_SIZED, &[]);
    create_fixture(Some(900), &slow_start).assert_advice(RIGHT_SIZED, &[]);
    // A warm-up that uses one core beyond the probe deadline requires a request of only one core.
    create_fixture(Some(100), &[0.0, 30.0, 60.0, 90.0, 120.0, 150.0])
        .assert_advice("1 - 352Mi 2816Mi", &["startup-cpu"]);
    create_fixture(None, &slow_start).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn idle_container_is_unchanged_and_low_traffic_container_is_resized() {
    let create_fixture = |peak_cores: f64| {
        WorkloadFixture::new("1 - 1Gi 1Gi").with_pod_history("web-0", FULL_WINDOW_DAYS, |day| {
            (if day == -3.0 { peak_cores } else { 0.002 }, 300.0)
        })
    };
    create_fixture(0.009).assert_advice("1 - 1Gi 1Gi", &["idle"]);
    create_fixture(0.009)
        .with_changes(|fixture| fixture.policy.idle = IdlePolicy::Size)
        .assert_advice("10m - 352Mi 1Gi", &[]);
    create_fixture(0.015).assert_advice("10m - 352Mi 1Gi", &[]);
    create_fixture(0.9).with_start(-2.99, &[1.0]).assert_advice("1 - 1Gi 1Gi", &["idle"]);
}

#[test]
fn peak_hour_limits_a_cpu_decrease() {
    WorkloadFixture::new(OVERSIZED)
        .with_pod_history("web-0", FULL_WINDOW_DAYS, |day| (if day == -5.0 { 1.9 } else { 0.2 }, 300.0))
        .assert_advice("950m - 352Mi 2816Mi", &["rare-peak"]);
    let add_older_peak = |fixture: &mut WorkloadFixture| {
        fixture.history.older_peaks.push(UsagePeak {
            container: "app".into(),
            resource: Cpu,
            value: 3.0,
            at: days_to_timestamp(-30.0),
        });
    };
    WorkloadFixture::with_constant_usage(OVERSIZED)
        .with_changes(add_older_peak)
        .assert_advice("1500m - 352Mi 2816Mi", &["rare-peak"]);
    WorkloadFixture::with_constant_usage(RIGHT_SIZED)
        .with_changes(add_older_peak)
        .assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn cpu_pressure_blocks_a_cpu_request_decrease() {
    let create_fixture = |waiting_ratio: f64| {
        let pressure =
            CpuPressure { waiting_seconds: waiting_ratio * DAY as f64, observed_seconds: DAY as f64 };
        WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_changes(|fixture| fixture.get_last_metrics_mut().cpu_pressure = pressure)
    };
    create_fixture(0.25).assert_advice("2 - 352Mi 2816Mi", &["cpu-pressure"]);
    create_fixture(0.15).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn memory_eviction_raises_the_request_to_the_reported_usage() {
    let create_fixture = |declared, is_for_memory: bool| {
        WorkloadFixture::with_constant_usage(declared).with_live_pod("web-1", -2.0, |_| ()).with_changes(
            |fixture| {
                let memory_usage =
                    is_for_memory.then(|| ("app".into(), Amount::from_mebibytes(900))).into_iter().collect();
                let pod = &mut fixture.history.workload.pods[0];
                (pod.phase, pod.eviction) = (Phase::Finished, Some(Eviction { is_for_memory, memory_usage }));
            },
        )
    };
    create_fixture("230m - 352Mi 2Gi", true).assert_advice("230m - 912Mi 2Gi", &["evicted"]);
    create_fixture(OVERSIZED, true).assert_advice(MEMORY_UNCHANGED, &["evicted"]);
    create_fixture(OVERSIZED, false).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn frequent_restarts_add_a_note_and_change_no_value() {
    let create_fixture = |restart_count| {
        WorkloadFixture::with_constant_usage(RIGHT_SIZED).with_live_pod("web-0", -14.0, |live_container| {
            (live_container.restart_count, live_container.last_restart) = (restart_count, Some(NOW - DAY));
        })
    };
    assert_eq!(create_fixture(12).assert_advice(RIGHT_SIZED, &["frequent-restarts"]).status, Status::Ok);
    create_fixture(1).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn usage_gap_is_missing_data_only_while_a_pod_was_running() {
    let create_fixture = |running_ranges: &[std::ops::Range<f64>]| {
        let steps = running_ranges.iter().flat_map(|days| {
            days_to_timestamp(days.start) / WINDOW.step..days_to_timestamp(days.end) / WINDOW.step
        });
        let mut pod_level_history = ContainerHistory { pod: "web-0".into(), ..ContainerHistory::default() };
        pod_level_history.metrics.running = steps.map(|step| (step, 1.0)).collect();
        WorkloadFixture::new(OVERSIZED)
            .with_pod_history("web-0", -14.0..-8.0, |_| (0.2, 300.0))
            .with_pod_history("web-1", -5.0..0.0, |_| (0.2, 300.0))
            .with_changes(|fixture| fixture.history.container_histories.insert(0, pod_level_history))
    };
    create_fixture(&[FULL_WINDOW_DAYS]).assert_advice(OVERSIZED, &["data-gap"]);
    create_fixture(&[-14.0..-8.0, -5.0..0.0]).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn job_whose_runs_have_few_samples_keeps_its_memory() {
    let create_fixture = |counter_values: &[f32]| {
        let add_run = |fixture: WorkloadFixture, (name, day): (&str, f64)| {
            fixture.with_pod_history(name, day..day + 0.05, |_| (0.2, 300.0)).with_start(day, counter_values)
        };
        let fixture = [("a-0", -13.0), ("b-0", -7.0), ("c-0", -1.0)]
            .into_iter()
            .fold(WorkloadFixture::new(OVERSIZED), add_run);
        fixture.with_changes(|fixture| fixture.history.workload.is_batch = true)
    };
    create_fixture(&[3.0, 9.0]).assert_advice(MEMORY_UNCHANGED, &["short-runs"]);
    create_fixture(&[3.0, 9.0, 15.0, 21.0, 27.0]).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn small_container_of_an_idle_pod_keeps_its_values() {
    let create_fixture = |main_cores: f64| {
        WorkloadFixture::new("100m - 1Gi 1Gi")
            .with_pod_history("web-0", FULL_WINDOW_DAYS, |_| (0.002, 300.0))
            .with_container("main", "2 - 1Gi 1Gi")
            .with_pod_history("web-0", FULL_WINDOW_DAYS, move |_| (main_cores, 300.0))
    };
    create_fixture(0.002).assert_advice("100m - 1Gi 1Gi", &["idle"]);
    create_fixture(0.5).assert_advice("10m - 352Mi 1Gi", &[]);
}

#[test]
fn replica_with_only_recent_samples_is_unmeasured() {
    let create_fixture = |start_day| {
        WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_live_pod("web-0", -14.0, |_| ())
            .with_pod_history("web-1", -0.25..0.0, |_| (0.2, 300.0))
            .with_live_pod("web-1", start_day, |_| ())
    };
    create_fixture(-9.0).assert_advice(OVERSIZED, &["unmeasured-pods"]);
    create_fixture(-0.25).assert_advice(RIGHT_SIZED, &[]);
}

#[test]
fn image_that_has_not_run_yet_is_not_lowered() {
    let create_fixture = |running_image: &str| {
        WorkloadFixture::with_constant_usage(OVERSIZED)
            .with_live_pod("web-0", -14.0, |live_container| live_container.image = running_image.into())
            .with_live_pod("web-1", -0.001, |live_container| live_container.image = "web:2".into())
            .with_changes(|fixture| fixture.get_containers_mut()[0].image = "web:2".into())
    };
    create_fixture("web:1").assert_advice(OVERSIZED, &["not-deployed"]);
    create_fixture("mirror.example/web:2").assert_advice(RIGHT_SIZED, &[]);
}
