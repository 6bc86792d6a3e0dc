//! Measures the median of three runs and prints it as a Markdown table row.

use std::process::{Command, Stdio};
use std::time::Instant;

use crate::command::Shell;

const CLOCK_TICKS_PER_SECOND: f64 = 100.0;

pub fn print_table_header(text: &str) {
    println!("\n| {text} | Time | Server CPU | Bytes | Peak memory |\n|---|---|---|---|---|");
}

/// Returns the total CPU seconds of Prometheus and VictoriaMetrics, and the bytes received on loopback.
fn read_system_counters() -> [f64; 2] {
    let parse_column = |text: &str, column_index: usize| {
        text.split_whitespace().nth(column_index).unwrap().parse::<f64>().unwrap()
    };
    let process_stats = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| std::fs::read_to_string(entry.path().join("stat")).ok());
    let server_stats =
        process_stats.filter(|stat| stat.contains("(prometheus)") || stat.contains("(victoria"));
    let devices = std::fs::read_to_string("/proc/net/dev").unwrap();
    [
        server_stats.map(|stat| parse_column(&stat, 13) + parse_column(&stat, 14)).sum::<f64>()
            / CLOCK_TICKS_PER_SECOND,
        parse_column(devices.split_once("lo:").unwrap().1, 0),
    ]
}

/// `run` returns its peak memory in kilobytes, if known.
fn measure_median_run(name: &str, run: impl Fn() -> Option<f64>) {
    let mut runs = [(); 3].map(|()| {
        let (initial_counters, start_time) = (read_system_counters(), Instant::now());
        let (peak_kilobytes, seconds, final_counters) =
            (run(), start_time.elapsed().as_secs_f64(), read_system_counters());
        (
            seconds,
            final_counters[0] - initial_counters[0],
            final_counters[1] - initial_counters[1],
            peak_kilobytes,
        )
    });
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (seconds, server_cpu, bytes, peak_kilobytes) = runs[1];
    let time = if seconds < 1.0 { format!("{:.0} ms", seconds * 1000.0) } else { format!("{seconds:.1} s") };
    let [server_cpu, bytes] = if bytes > 1e5 {
        [format!("{server_cpu:.1} s"), format!("{:.0} MB", bytes / 1e6)]
    } else {
        Default::default()
    };
    println!(
        "| {name} | {time} | {server_cpu} | {bytes} | {} |",
        peak_kilobytes.map(|kilobytes| format!("{:.0} MB", kilobytes / 1000.0)).unwrap_or_default()
    );
}

pub fn time_closure(name: &str, operation: impl Fn()) {
    measure_median_run(name, || {
        operation();
        None
    });
}

pub fn time_command(shell: &Shell, name: &str, command_line: &str) {
    let command = shell.build_command(command_line);
    measure_median_run(name, || {
        let mut timed_command = Command::new("/usr/bin/time");
        timed_command
            .args(["-f", "%M"])
            .arg(command.get_program())
            .args(command.get_args())
            .current_dir(shell.resolve_path(""));
        let output = timed_command
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .stdout(Stdio::null())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1)), "{command_line}: {stderr}");
        stderr.lines().last()?.parse().ok()
    });
}
