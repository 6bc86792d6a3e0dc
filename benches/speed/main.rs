//! Times every command of the release build, on simulated data in real servers. `scripts/bench` runs it.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/suite/command.rs"]
mod command;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/suite/browser/driver.rs"]
mod driver;
mod files;
mod fleet;
mod large_cluster;
mod timing;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/suite/servers"]
mod servers {
    pub mod fixtures;
    pub mod metrics;
    pub mod stack;
}

use kubectl_rightsize::k8s::time::{DAY, Window};
use kubectl_rightsize::sources::prometheus::promql::{CPU_USAGE_METRIC, WORKING_SET_METRIC};
use kubectl_rightsize::sources::prometheus::remote_read;
use kubectl_rightsize::sources::prometheus::scope::Scope;
use reqwest::Method;

use servers::stack::{PROMETHEUS_ADDRESS, STACK};
use timing::{print_table_header, time_closure, time_command};

fn main() {
    let workload_count = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(200);
    let sample_count = fleet::create_fleet(workload_count);
    let (shell, prometheus_flag) = (
        STACK.create_shell("admin", fleet::NAMESPACES[0]),
        format!("--prometheus http://{PROMETHEUS_ADDRESS}"),
    );

    print_table_header(&format!(
        "Live: {workload_count} workloads, {} million samples of usage",
        sample_count / 1_000_000
    ));
    let window = Window { start: STACK.now - 14 * DAY, end: STACK.now, step: 1 };
    let request = remote_read::encode_read_request(
        &[WORKING_SET_METRIC, CPU_USAGE_METRIC]
            .map(|metric| (Scope::default().build_cadvisor_selector(metric), window)),
    );
    time_closure("Baseline: usage streamed without decoding", || {
        STACK
            .send_request(
                Method::POST,
                &format!("http://{PROMETHEUS_ADDRESS}/api/v1/read"),
                "application/x-protobuf",
                request.clone(),
            )
            .unwrap();
    });
    for (name, command_line) in [
        ("`recommend -A --fetch stream`", format!("recommend -A --fetch stream {prometheus_flag}")),
        ("`recommend -A --fetch query`", format!("recommend -A --fetch query {prometheus_flag}")),
        ("`recommend -A`, by discovery and the API server's proxy", "recommend -A".to_owned()),
        ("`recommend -A` on VictoriaMetrics", format!("recommend -A {}", STACK.flush_victoria_metrics())),
        ("`recommend deploy/service-0`", "recommend deploy/service-0".to_owned()),
    ] {
        time_command(&shell, name, &command_line);
    }
    for command_line in ["doctor -A", "lint --cluster -A", "apply -A --dry-run", "snapshot all -A"] {
        time_command(&shell, &format!("`{command_line}`"), command_line);
    }

    print_table_header("From that snapshot, or with no input");
    let formats = ["table", "json", "yaml", "csv", "markdown", "html", "patch"]
        .map(|format| format!("recommend --from all -o {format}"));
    let other_commands = [
        "explain --from all deploy/service-0",
        "backtest --from all",
        "generate vpa --from all",
        "generate quota --from all",
        "recommend --demo",
        "--help",
    ];
    for command_line in formats.iter().map(String::as_str).chain(other_commands) {
        time_command(&shell, &format!("`{command_line}`"), command_line);
    }

    print_table_header("From snapshots of 1,000 nodes and 2,500 workloads, over 14 days");
    large_cluster::run_benchmarks(&shell);

    print_table_header("Files");
    files::run_benchmarks(&shell, workload_count);
}
