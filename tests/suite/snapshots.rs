//! The snapshot file format, and reading it with `--from`.

use std::path::Path;

use kubectl_rightsize::k8s::resource::Amount;
use kubectl_rightsize::sources::snapshot::file;
use rmpv::Value;

use crate::command::{Shell, find_row, get_note_codes, get_number};

#[test]
fn snapshot_produces_the_same_report_as_its_source() {
    let shell = Shell::new();
    shell.run_cli("snapshot demo.snapshot --demo").expect_success();
    assert_eq!(
        shell.run_cli("recommend --from demo.snapshot -o json").expect_success(),
        shell.run_cli("recommend --demo -o json").expect_success()
    );
}

/// The fixture contains simulated data. Never regenerate it: add a new fixture for each new format version.
#[test]
fn format_1_snapshot_is_readable() {
    let report = Shell::new()
        .run_cli(&format!(
            "recommend -o json --from {}/tests/data/format-1.snapshot",
            env!("CARGO_MANIFEST_DIR")
        ))
        .parse_json();
    let checkout = find_row(&report, "checkout");
    assert_eq!(
        (get_number(checkout, "oomKills"), get_number(checkout, "memory.current.limit")),
        (3.0, 536_870_912.0)
    );
    assert_eq!(get_number(find_row(&report, "frontend/web"), "cpu.hpaTarget.current"), 40.0);
    assert!((get_number(find_row(&report, "search"), "throttledRatio") - 0.42).abs() < 1e-6);
    assert!((get_number(find_row(&report, "search"), "cpu.usage.p90") - 0.41).abs() < 0.01);
    assert!(get_note_codes(find_row(&report, "payments")).contains(&"heap"));
}

const ALL_FIELDS_FIXTURE: &str = "tests/data/format-1.all-fields.snapshot";

/// Decodes a snapshot file as untyped MessagePack.
fn decode_untyped(path: &Path) -> Value {
    let bytes = zstd::decode_all(&std::fs::read(path).unwrap()[12..]).unwrap();
    rmpv::decode::read_value(&mut bytes.as_slice()).unwrap()
}

/// Asserts that `actual` has every value of `expected`. Its maps may have more keys.
fn assert_contains(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Map(_), Value::Map(entries)) => {
            for (key, value) in entries {
                let key = key.as_str().unwrap();
                assert_contains(&actual[key], value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(actual), Value::Array(expected)) => {
            assert_eq!(actual.len(), expected.len(), "{path}");
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_contains(actual, expected, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

#[test]
fn format_1_round_trip_preserves_every_released_field() {
    let shell = Shell::new();
    for fixture in [ALL_FIELDS_FIXTURE, "tests/data/format-1.snapshot"].map(Path::new) {
        file::write_snapshot(file::read_snapshot(fixture).unwrap(), &shell.resolve_path("copy")).unwrap();
        assert_contains(&decode_untyped(&shell.resolve_path("copy")), &decode_untyped(fixture), "");
    }
}

/// A round trip cannot detect two fields of one type that are swapped in both directions.
#[test]
fn format_1_fields_of_one_type_are_not_swapped() {
    let snapshot = file::read_snapshot(Path::new(ALL_FIELDS_FIXTURE)).unwrap();
    let (history, constraints) = (&snapshot.workloads[0], &snapshot.constraints);
    let (workload, interval) = (&history.workload, history.container_histories[0].metrics.intervals[0]);
    assert_eq!(
        (workload.controller.as_ref().unwrap().kind.as_str(), workload.max_surge.as_deref()),
        ("Storefront", Some("30%"))
    );
    let hpa = &workload.hpas[0];
    assert_eq!((hpa.min_replicas, hpa.max_replicas, hpa.tolerance_down, hpa.tolerance_up), (2, 9, 0.05, 0.2));
    assert_eq!((interval.cfs_periods, interval.throttled_periods), (864_000.0, 4321.0));
    let (cpu, range, quota) = (interval.resources.cpu, &constraints.limit_ranges[0], &constraints.quotas[0]);
    assert_eq!(
        [
            cpu.request,
            cpu.limit,
            range.min.cpu,
            range.max.cpu,
            quota.hard.cpu.request,
            quota.used.cpu.request
        ],
        [600, 1200, 30, 4000, 8000, 3000].map(|millicores| Some(Amount(millicores)))
    );
    let runtime = &workload.template.containers[2].runtime;
    assert_eq!(
        [&runtime.limit_derived_heap_setting, &runtime.unreadable_source, &runtime.cpu_limit_variable]
            .map(|text| text.as_deref().unwrap()),
        ["MaxRAMPercentage", "ConfigMap options", "GOMAXPROCS"]
    );
}

#[test]
fn window_and_at_flags_restrict_the_snapshot_time_range() {
    let get_checkout_row = |flags: &str| {
        find_row(
            &Shell::new().run_cli(&format!("recommend --demo deploy/checkout -o json {flags}")).parse_json(),
            "checkout",
        )
        .clone()
    };
    assert_eq!(get_number(&get_checkout_row("--window 2d"), "historySeconds"), 2.0 * 86400.0);
    assert_eq!(get_number(&get_checkout_row("--at 2026-05-26T00:00:00Z"), "oomKills"), 1.0);
    assert!(get_note_codes(&get_checkout_row("--at 2026-06-09T00:00:00Z")).contains(&"stale"));
}

#[test]
fn truncated_corrupt_or_non_snapshot_file_is_rejected() {
    let shell = Shell::new();
    shell.run_cli("snapshot valid --demo deploy/cart").expect_success();
    let valid_bytes = shell.read_bytes("valid");
    let flip_bit_at = |index: usize| {
        let mut bytes = valid_bytes.clone();
        bytes[index] ^= 0x10;
        bytes
    };
    for (bytes, expected_error) in [
        (valid_bytes[..valid_bytes.len() / 2].to_vec(), "is corrupt"),
        (valid_bytes[..valid_bytes.len() - 1].to_vec(), "is corrupt"),
        (flip_bit_at(valid_bytes.len() / 2), "is corrupt"),
        (flip_bit_at(valid_bytes.len() - 2), "is corrupt"),
        (flip_bit_at(10), "newer"),
        (b"apiVersion: v1\nkind: List\n".to_vec(), "not a snapshot"),
        (Vec::new(), "not a snapshot"),
    ] {
        shell.write_file("invalid", bytes);
        shell.run_cli("recommend --from invalid").assert_rejected(&[expected_error]);
    }
    shell.run_cli("recommend --from missing").assert_rejected(&["missing"]);
}

#[test]
fn failed_snapshot_preserves_existing_file() {
    let shell = Shell::new();
    shell.write_file("web.yaml", "kind: Deployment");
    shell.run_cli("snapshot web.yaml --demo").assert_rejected(&["not a snapshot"]);
    shell.run_cli("snapshot missing-directory/file --demo").assert_rejected(&["cannot write"]);
    shell.run_cli("snapshot valid --demo deploy/cart").expect_success();
    let original_bytes = shell.read_bytes("valid");
    shell.run_cli("snapshot valid --demo -n empty").assert_rejected(&["not replaced"]);
    assert_eq!(
        (shell.read_bytes("web.yaml"), shell.read_bytes("valid")),
        (b"kind: Deployment".to_vec(), original_bytes)
    );
}
