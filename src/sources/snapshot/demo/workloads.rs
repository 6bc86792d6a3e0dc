//! The workloads of the simulated cluster: a web shop with typical sizing problems.

use super::simulate::{Behavior, SimulatedContainer, SimulatedWorkload};

/// `resource_values` lists the CPU request, CPU limit, memory request and memory limit, with `-` for unset.
fn define_container(
    name: &'static str,
    cores: f64,
    mebibytes: f64,
    resource_values: &'static str,
    behaviors: &'static [Behavior],
) -> SimulatedContainer {
    SimulatedContainer { name, cores, mebibytes, resource_values, behaviors }
}

fn define_workload(
    path: &'static str,
    replicas: u32,
    containers: impl Into<Vec<SimulatedContainer>>,
) -> SimulatedWorkload {
    SimulatedWorkload {
        path,
        replicas,
        age_days: 14.0,
        hpa_target_percent: None,
        priority_class: None,
        containers: containers.into(),
    }
}

pub fn define_workloads() -> Vec<SimulatedWorkload> {
    use Behavior::*;
    let define_proxy = || define_container("envoy", 0.03, 55.0, "100m 2 128Mi 1Gi", &[Injected]);
    vec![
        SimulatedWorkload {
            hpa_target_percent: Some(40),
            ..define_workload(
                "shop/Deployment/frontend",
                6,
                [define_container("web", 0.5, 380.0, "1500m - 1Gi 2Gi", &[]), define_proxy()],
            )
        },
        define_workload(
            "shop/Deployment/checkout",
            3,
            [define_container("api", 0.25, 400.0, "300m - 384Mi 512Mi", &[OomKilled])],
        ),
        define_workload(
            "shop/Deployment/catalog",
            4,
            [define_container("api", 0.2, 290.0, "2 - 2Gi 4Gi", &[]), define_proxy()],
        ),
        define_workload(
            "shop/Deployment/cart",
            2,
            [define_container("api", 0.1, 170.0, "160m - 208Mi 288Mi", &[])],
        ),
        define_workload(
            "shop/Deployment/search",
            2,
            [define_container("api", 0.3, 620.0, "500m 500m 1Gi 2Gi", &[Throttled])],
        ),
        define_workload(
            "shop/Deployment/payments",
            2,
            [define_container("api", 0.15, 900.0, "1 - 4Gi 6Gi", &[Env("JAVA_TOOL_OPTIONS", "-Xmx2g")])],
        ),
        define_workload("shop/Deployment/reviews", 2, [define_container("api", 0.08, 210.0, "- - - -", &[])]),
        define_workload(
            "shop/Deployment/images",
            2,
            [define_container("resizer", 0.06, 150.0, "1 - 512Mi 1Gi", &[CpuBursts])],
        ),
        define_workload(
            "shop/Deployment/sessions",
            1,
            [define_container("api", 0.05, 300.0, "250m - 512Mi 768Mi", &[MemoryLeak])],
        ),
        define_workload(
            "shop/Deployment/ranking",
            2,
            [define_container("model", 0.4, 700.0, "600m - 896Mi 2Gi", &[HigherUsageRelease])],
        ),
        SimulatedWorkload {
            age_days: 1.5,
            ..define_workload(
                "shop/Deployment/wishlist",
                2,
                [define_container("api", 0.04, 120.0, "500m - 512Mi 1Gi", &[])],
            )
        },
        SimulatedWorkload {
            age_days: 0.02,
            ..define_workload(
                "shop/Deployment/coupons",
                1,
                [define_container("api", 0.04, 90.0, "250m - 256Mi 512Mi", &[])],
            )
        },
        define_workload(
            "shop/Deployment/accounts",
            3,
            [define_container("api", 0.12, 240.0, "1 - 1Gi 2Gi", &[]), define_proxy()],
        ),
        define_workload(
            "shop/Deployment/mailer",
            1,
            [define_container("worker", 0.03, 110.0, "250m - 512Mi 512Mi", &[])],
        ),
        define_workload(
            "shop/Deployment/shipping",
            2,
            [define_container("api", 0.07, 160.0, "110m - 200Mi 272Mi", &[]), define_proxy()],
        ),
        define_workload(
            "shop/Deployment/stock",
            2,
            [define_container(
                "api",
                0.09,
                330.0,
                "500m - 1Gi 2Gi",
                &[Env("NODE_OPTIONS", "--max-old-space-size=768")],
            )],
        ),
        define_workload(
            "data/StatefulSet/postgres",
            1,
            [
                define_container("db", 1.1, 3000.0, "4 4 16Gi 16Gi", &[Image("postgres:17")]),
                define_container("exporter", 0.01, 24.0, "100m 100m 128Mi 128Mi", &[]),
            ],
        ),
        define_workload(
            "data/StatefulSet/redis",
            3,
            [define_container("redis", 0.1, 800.0, "200m - 2Gi 4Gi", &[Leader])],
        ),
        define_workload(
            "data/StatefulSet/broker",
            3,
            [define_container(
                "broker",
                0.35,
                1400.0,
                "2 - 4Gi 4Gi",
                &[Env("JAVA_OPTS", "-XX:MaxRAMPercentage=60")],
            )],
        ),
        define_workload(
            "data/CronJob/export",
            1,
            [define_container("export", 1.8, 1100.0, "500m - 4Gi 8Gi", &[])],
        ),
        define_workload(
            "data/CronJob/cleanup",
            1,
            [define_container("cleanup", 0.2, 80.0, "1 - 1Gi 1Gi", &[])],
        ),
        define_workload(
            "infra/DaemonSet/logs",
            5,
            [define_container("agent", 0.05, 140.0, "500m - 512Mi 1Gi", &[])],
        ),
        define_workload(
            "infra/DaemonSet/node-metrics",
            5,
            [define_container("exporter", 0.012, 22.0, "20m - 32Mi 48Mi", &[])],
        ),
        define_workload(
            "infra/Deployment/ingress",
            2,
            [
                define_container("nginx", 0.6, 260.0, "100m - 128Mi -", &[]),
                define_container("certs", 0.003, 14.0, "50m - 64Mi 128Mi", &[Sidecar]),
            ],
        ),
        SimulatedWorkload {
            priority_class: Some("system-cluster-critical"),
            ..define_workload(
                "infra/Deployment/dns",
                2,
                [define_container("dns", 0.02, 40.0, "100m - 70Mi 170Mi", &[])],
            )
        },
        define_workload(
            "infra/Deployment/dashboards",
            1,
            [define_container("ui", 0.015, 180.0, "500m - 1Gi 1Gi", &[])],
        ),
        define_workload(
            "tutorial/Deployment/hamster",
            2,
            [define_container("hamster", 0.4, 3.0, "100m - 50Mi -", &[])],
        ),
        SimulatedWorkload {
            hpa_target_percent: Some(50),
            ..define_workload(
                "tutorial/Deployment/php-apache",
                4,
                [define_container("php-apache", 0.08, 60.0, "200m 500m - -", &[])],
            )
        },
        define_workload(
            "shop/Deployment/failover",
            1,
            [define_container("api", 0.002, 140.0, "1 - 2Gi 2Gi", &[])],
        ),
    ]
}
