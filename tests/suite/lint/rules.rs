//! For each rule, a manifest that violates it and similar manifests that must not trigger it.

use kubectl_rightsize::lint::rules::ALL;

use super::{
    VALID_RESOURCES, create_hpa_manifest, create_limit_range_manifest, create_object_manifest,
    create_web_manifest, join_rule_ids,
};
use crate::command::Shell;
use crate::patch::{CATALOG_RESOURCES, CHECKOUT_RESOURCES, create_deployment_manifest};

fn create_manifest_with_container_field(resources: &str, line: &str) -> String {
    format!("{}        {line}\n", create_web_manifest(resources))
}

fn create_manifest_with_pod_field(resources: &str, line: &str) -> String {
    format!("{}      {line}\n", create_web_manifest(resources))
}

fn create_vpa_manifest(extra_fields: &str) -> String {
    let spec = format!("{{targetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}, {extra_fields}}}");
    create_object_manifest("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "web", &spec)
}

fn create_stateful_set_manifest(image: &str, line: &str) -> String {
    format!(
        "{}  {line}\n",
        create_web_manifest(VALID_RESOURCES).replace("Deployment", "StatefulSet").replace("app:1", image)
    )
}

/// Returns pairs of a manifest and the space-separated ids of the rules that it violates.
fn create_offline_cases() -> Vec<(String, &'static str)> {
    let (valid, default_hpa, two_replicas) = (
        create_web_manifest(VALID_RESOURCES),
        create_hpa_manifest("web", "Deployment", ""),
        format!("{}  replicas: 2\n", create_web_manifest(VALID_RESOURCES)),
    );
    let create_quota =
        |hard: &str| create_object_manifest("v1", "ResourceQuota", "budget", &format!("{{hard: {hard}}}"));
    let create_hpa_with_metric =
        |source: &str| create_hpa_manifest("web", "Deployment", &format!("metrics: [{source}]"));
    let create_named_deployment =
        |name: &str| create_deployment_manifest(name, name, VALID_RESOURCES) + "---\n";
    let create_with_heap_flag = |flag: &str| {
        create_manifest_with_container_field(
            "{requests: {cpu: 1, memory: 1Gi}, limits: {memory: 2Gi}}",
            &format!("env: [{{name: OPTS, value: {flag}}}]"),
        )
    };
    let node = "---\napiVersion: v1\nkind: Node\nmetadata: {name: small}\n\
        status: {allocatable: {cpu: 4, memory: 200Mi}}\n";
    let stateful_set_hpa = create_hpa_manifest("web", "StatefulSet", "");
    let create_vpa_policy = |min: &str| {
        format!(
            "updatePolicy: {{updateMode: Initial}}, \
             resourcePolicy: {{containerPolicies: [{{containerName: app, minAllowed: {{cpu: {min}}}, \
             maxAllowed: {{cpu: 1}}}}]}}"
        )
    };
    vec![
        (valid.clone() + &default_hpa, ""),
        (format!("{valid}---\nkind: [\n"), "unreadable"),
        (
            create_manifest_with_container_field(VALID_RESOURCES, "env: [{name: PORT, value: 80}]"),
            "wrong-type",
        ),
        (valid.replace("containers", "container") + "  selector: {}\n", "wrong-type"),
        (create_web_manifest("${RESOURCES}"), ""),
        (
            create_web_manifest("{}")
                + &create_limit_range_manifest("{type: Container, default: {cpu: '${CPU}'}}")
                + &default_hpa,
            "",
        ),
        (valid.replace("apps/v1", "app/v1"), "wrong-api-version"),
        (valid.clone() + &default_hpa.replace("apps/v1", "v1"), "wrong-api-version"),
        (create_stateful_set_manifest("app", "").replace("apps/v1", "apps.kruise.io/v1beta1"), ""),
        (valid.replace("512Mi", "512MB"), "invalid-quantity"),
        (valid.replace("250m", "-1"), "invalid-quantity"),
        (valid.clone() + &create_quota("{requests.memory: 1GB}"), "invalid-quantity"),
        (valid.replace("512Mi", "'${LIMIT}'"), ""),
        (valid.replace("limits", "limit"), "invalid-resource no-memory-limit"),
        (valid.replace("cpu:", "example.com/gpu: 1, cpu:"), "invalid-resource"),
        (valid.replace("512Mi", "512Mi, example.com/gpu: 1"), ""),
        (valid.replace("512Mi", "0.2Gi"), "request-exceeds-limit"),
        (valid.replace("512Mi", "0.25Gi"), ""),
        (
            create_manifest_with_pod_field(VALID_RESOURCES, "resources: {limits: {memory: 300Mi}}"),
            "pod-resources-exceeded",
        ),
        (create_manifest_with_pod_field("{}", &format!("resources: {VALID_RESOURCES}")), ""),
        (
            create_manifest_with_container_field(
                VALID_RESOURCES,
                "resizePolicy: [{resourceName: cpu, restartPolicy: Restart}]",
            ),
            "invalid-resize-policy",
        ),
        (
            valid.clone() + &create_limit_range_manifest("{type: Container, min: {cpu: 2}, max: {cpu: 1}}"),
            "invalid-limit-range",
        ),
        (
            valid.clone() + &create_limit_range_manifest("{type: Container, default: {cpu: 200m}}"),
            "limit-range",
        ),
        (
            valid.clone()
                + &create_limit_range_manifest("{type: Container, maxLimitRequestRatio: {memory: 1.5}}"),
            "limit-range",
        ),
        (
            create_web_manifest("{}")
                + &create_limit_range_manifest("{type: Container, max: {cpu: 1, memory: 1Gi}}")
                + &default_hpa,
            "",
        ),
        (
            valid.clone()
                + &create_limit_range_manifest("{type: Pod, max: {cpu: 1}}")
                    .replace("bounds", "bounds, namespace: other"),
            "",
        ),
        (valid.clone() + &create_quota("{limits.cpu: 10}"), "resource-quota"),
        (two_replicas.clone() + &create_quota("{cpu: 499m}"), "resource-quota"),
        (
            create_named_deployment("a") + &create_named_deployment("b") + &create_quota("{cpu: 499m}"),
            "resource-quota",
        ),
        (two_replicas.clone() + &create_quota("{cpu: 500m}"), ""),
        (create_web_manifest("{}"), "no-memory-limit no-requests"),
        (create_web_manifest("{}").replace("        image: app:1\n", ""), ""),
        (
            create_web_manifest("{}")
                .replace("  name: web\n", "  name: web\n  annotations: {helm.sh/hook: test}\n"),
            "",
        ),
        (
            create_manifest_with_pod_field(VALID_RESOURCES, "initContainers: [{name: setup, image: setup}]")
                + &default_hpa,
            "",
        ),
        (create_web_manifest("{requests: {cpu: 1}, limits: {memory: 1Gi}}"), "limit-without-request"),
        (valid.replace("512Mi", "8Gi"), "tiny-request"),
        (valid.replace("512Mi", "512Mi, cpu: 250m"), "low-cpu-limit"),
        (valid.replace("512Mi", "512Mi, cpu: 2").replace("250m", "2"), ""),
        (
            create_named_deployment("a") + &create_named_deployment("b") + &create_named_deployment("c"),
            "copied-values",
        ),
        (
            (create_named_deployment("a") + &create_named_deployment("b") + &create_named_deployment("c"))
                .replace("image: c", "image: b"),
            "",
        ),
        (
            create_object_manifest(
                "helm.toolkit.fluxcd.io/v2",
                "HelmRelease",
                "web",
                "{chartRef: {name: web}}",
            ),
            "not-checked",
        ),
        (create_with_heap_flag("-Xmx1800m"), "heap-exceeds-limit"),
        (create_with_heap_flag("-Xmx1500m"), ""),
        (
            create_with_heap_flag("-Xmx$(HEAP)")
                + "        envFrom: [{configMapRef: {name: jvm}}]\n---\napiVersion: v1\n\
                    kind: ConfigMap\nmetadata: {name: jvm}\ndata: {HEAP: 2g}\n",
            "heap-exceeds-limit",
        ),
        (valid.replace("Mi", "m"), "memory-unit memory-unit"),
        (valid.replace("512Mi", "1181116006400m"), ""),
        (valid.replace("250m", "250"), "fits-no-node"),
        (valid.clone() + node, "fits-no-node"),
        (create_manifest_with_pod_field(VALID_RESOURCES, "nodeSelector: {pool: large}") + node, ""),
        (
            create_manifest_with_pod_field(
                VALID_RESOURCES,
                "initContainers: [{name: proxy, image: proxy, restartPolicy: Always}]",
            ) + &default_hpa,
            "hpa-without-request no-memory-limit no-requests",
        ),
        (
            valid.clone()
                + &create_hpa_with_metric(
                    "{containerResource: {name: cpu, container: ap, target: {averageUtilization: 50}}}",
                ),
            "hpa-without-request",
        ),
        (
            valid.replace("cpu: 250m, ", "")
                + &create_hpa_with_metric("{resource: {name: cpu, target: {averageValue: 1}}}"),
            "no-requests",
        ),
        (
            valid.replace("Deployment", "DaemonSet") + &create_hpa_manifest("web", "DaemonSet", ""),
            "hpa-unscalable-target",
        ),
        (valid.clone() + &stateful_set_hpa, "hpa-missing-target"),
        (valid.clone() + &default_hpa + &create_hpa_manifest("second", "Deployment", ""), "hpa-duplicate"),
        (
            valid.clone()
                + &default_hpa
                + &create_object_manifest(
                    "keda.sh/v1alpha1",
                    "ScaledObject",
                    "web",
                    "{scaleTargetRef: {name: web}}",
                ),
            "hpa-duplicate",
        ),
        (valid.clone() + &create_hpa_manifest("web", "Deployment", "minReplicas: 6"), "hpa-replica-range"),
        (two_replicas.clone() + &default_hpa, "replicas-with-hpa"),
        (
            valid.clone() + &default_hpa + &create_vpa_manifest("updatePolicy: {updateMode: Initial}"),
            "hpa-with-vpa",
        ),
        (
            valid.clone()
                + &default_hpa
                + &create_vpa_manifest(
                    "updatePolicy: {updateMode: Initial}, \
                     resourcePolicy: {containerPolicies: [{containerName: '*', \
                     controlledResources: [memory]}]}",
                ),
            "",
        ),
        (valid.clone() + &default_hpa + &create_vpa_manifest("updatePolicy: {updateMode: 'Off'}"), ""),
        (
            valid.clone()
                + &create_hpa_with_metric("{resource: {name: memory, target: {averageUtilization: 80}}}"),
            "memory-hpa",
        ),
        (two_replicas.clone() + &create_vpa_manifest(&create_vpa_policy("1001m")), "vpa-bounds"),
        (two_replicas.clone() + &create_vpa_manifest(&create_vpa_policy("1000m")), ""),
        (two_replicas.clone() + &create_vpa_manifest("updatePolicy: {updateMode: Off}"), "vpa-invalid-mode"),
        (two_replicas + &create_vpa_manifest("updatePolicy: {updateMode: Auto}"), "vpa-deprecated-mode"),
        (valid + &create_vpa_manifest(""), "vpa-single-replica"),
        (create_stateful_set_manifest("example.com/cp-kafka:7", "") + &stateful_set_hpa, "hpa-on-quorum"),
        (
            create_stateful_set_manifest("cp-kafka-connect:7", "podManagementPolicy: Parallel")
                + &stateful_set_hpa,
            "",
        ),
        (
            create_stateful_set_manifest("etcd", "podManagementPolicy: Parallel") + &stateful_set_hpa,
            "hpa-on-quorum parallel-quorum",
        ),
        (create_stateful_set_manifest("etcd", "podManagementPolicy: Parallel"), ""),
        (
            create_stateful_set_manifest("app", "volumeClaimTemplates: [{metadata: {name: data}}]")
                + &stateful_set_hpa,
            "volumes-left-behind",
        ),
    ]
}

/// Returns the cases that need usage data. Their workloads exist in the demo snapshot.
fn create_usage_cases() -> Vec<(String, &'static str)> {
    let redis = create_deployment_manifest(
        "redis",
        "redis",
        "{requests: {cpu: 975m, memory: 1Gi}, limits: {memory: 1376Mi}}",
    )
    .replace("Deployment", "StatefulSet");
    vec![
        (
            create_deployment_manifest("catalog", "api", CATALOG_RESOURCES),
            "request-above-bounds request-above-bounds",
        ),
        (
            create_deployment_manifest(
                "catalog",
                "api",
                "{requests: {cpu: 320m, memory: 256Mi}, limits: {memory: 256Mi}}",
            ),
            "limit-below-peak request-below-bounds",
        ),
        (create_deployment_manifest("checkout", "api", CHECKOUT_RESOURCES), "oom-killed"),
        (
            create_deployment_manifest(
                "search",
                "api",
                "{requests: {cpu: 500m, memory: 800Mi}, limits: {cpu: 500m, memory: 1Gi}}",
            ),
            "throttled",
        ),
        (redis.clone(), ""),
        (
            redis
                + &create_hpa_manifest(
                    "redis",
                    "StatefulSet",
                    "metrics: [{resource: {name: cpu, target: {averageUtilization: 70}}}]",
                )
                .replace("name: web", "name: redis"),
            "hot-pod",
        ),
    ]
}

#[test]
fn each_case_reports_exactly_the_expected_rules() {
    let (shell, mut mismatches) = (Shell::new(), Vec::new());
    for (cases, flags) in [(create_offline_cases(), ""), (create_usage_cases(), "--demo")] {
        for (manifest, expected) in cases {
            shell.write_file("app.yaml", &manifest);
            let actual = join_rule_ids(&shell.get_lint_findings(&format!("app.yaml {flags}")));
            mismatches.extend(
                (actual != expected)
                    .then(|| format!("expected `{expected}`, got `{actual}` for:\n{manifest}")),
            );
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn each_rule_has_a_reason_a_fix_a_test_case_and_documentation() {
    let (manual, cases) =
        (include_str!("../../../docs/lint.md"), [create_offline_cases(), create_usage_cases()].concat());
    for rule in ALL {
        assert!(rule.reason.ends_with('.') && rule.fix.ends_with('.'), "{}", rule.name);
        assert!(
            manual.contains(&format!("| `{}` | {} |", rule.name, rule.severity.as_str())),
            "{}",
            rule.name
        );
        assert!(
            cases.iter().any(|(_, rule_ids)| rule_ids.split(' ').any(|rule_id| rule_id == rule.name)),
            "{}",
            rule.name
        );
        assert_eq!(ALL.iter().filter(|other| other.name == rule.name).count(), 1);
    }
}

#[test]
fn patched_files_have_no_findings() {
    let shell = Shell::new();
    for (manifest, _) in
        create_usage_cases().into_iter().filter(|(_, rule_ids)| !["", "hot-pod"].contains(rule_ids))
    {
        shell.write_file("app.yaml", &manifest);
        shell.patch_and_verify("app.yaml");
        assert_eq!(join_rule_ids(&shell.get_lint_findings("app.yaml --demo")), "", "{manifest}");
    }
}

#[test]
fn each_environment_is_checked_against_its_own_objects() {
    let shell = Shell::new();
    for (directory, max_memory) in [("envs/prod", "1Gi"), ("envs/test", "300Mi")] {
        shell.write_file(&format!("{directory}/apps/web.yaml"), create_web_manifest(VALID_RESOURCES));
        shell.write_file(
            &format!("{directory}/apps/hpa.yaml"),
            create_hpa_manifest(&directory[5..], "Deployment", ""),
        );
        shell.write_file(
            &format!("{directory}/bounds.yaml"),
            create_limit_range_manifest(&format!("{{type: Container, max: {{memory: {max_memory}}}}}")),
        );
    }
    for flags in ["", "-n shop"] {
        assert_eq!(
            shell.get_finding_locations(&format!("envs {flags}")),
            ["limit-range envs/test/apps/web.yaml:11:76"]
        );
    }
}

#[test]
fn quota_and_hpa_do_not_apply_across_environments() {
    let shell = Shell::new();
    shell.write_file(
        "dev/all.yaml",
        create_web_manifest(VALID_RESOURCES)
            + &create_object_manifest("v1", "ResourceQuota", "budget", "{hard: {cpu: 1}}"),
    );
    shell.write_file("prod/all.yaml", create_web_manifest(VALID_RESOURCES) + "  replicas: 20\n");
    assert_eq!(
        (shell.get_finding_locations("."), shell.get_finding_locations(". -n shop")),
        (vec![], vec![])
    );

    let shell = Shell::new();
    shell.write_file("base/web.yaml", create_web_manifest(VALID_RESOURCES));
    ["dev", "prod"].into_iter().for_each(|name| {
        shell.write_file(&format!("{name}/hpa.yaml"), create_hpa_manifest(name, "Deployment", ""))
    });
    assert_eq!(shell.get_finding_locations("."), [""; 0]);
}
