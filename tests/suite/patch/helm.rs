//! Patching of Helm values, verified with the `helm` executable.

use super::{
    CATALOG_RECOMMENDED, CATALOG_RESOURCES, FRONTEND_RESOURCES, create_deployment_manifest,
    create_frontend_hpa_manifest,
};
use crate::command::Shell;

const CHART_ARGUMENTS: &str = "values.yaml --chart chart --release catalog -n shop";

fn create_shell_with_chart(templates: &[String], defaults: &str, values: &str) -> Shell {
    let shell = Shell::with_tools();
    shell.write_file("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
    shell.write_file("chart/values.yaml", defaults);
    shell.write_file("chart/templates/all.yaml", templates.join("---\n"));
    shell.write_file("values.yaml", values);
    shell
}

fn create_catalog_template(resources: &str) -> String {
    create_deployment_manifest("{{ .Release.Name }}", "api", resources)
}

const RECOMMENDED_VALUES_YAML: &str = "requests:\n  cpu: 320m\n  memory: 368Mi\nlimits:\n  memory: 2944Mi\n";

fn nest_under_keys(keys: &[&str], text: &str) -> String {
    keys.iter().rev().fold(text.to_owned(), |text, key| {
        format!("{key}:\n{}", text.lines().map(|line| format!("  {line}\n")).collect::<String>())
    })
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn values_key_is_found_by_rendering_not_by_name() {
    let template = create_catalog_template(
        "{requests: {cpu: {{ .Values.compute }}, memory: 368Mi}, limits: {{ toJson .Values.sizes.limits }}}",
    );
    let shell = create_shell_with_chart(
        &[template],
        "resources: {}\ncompute: 2500m\nsizes: {limits: {memory: 4Gi}}\n",
        "# comment\nresources:\n  limits: {memory: 1Gi}\n",
    );
    shell.patch_and_verify(CHART_ARGUMENTS);
    assert_eq!(
        shell.read_text("values.yaml"),
        "# comment\nresources:\n  limits: {memory: 1Gi}\ncompute: 320m\nsizes:\n  limits:\n    memory: 2944Mi\n"
    );
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn undeclared_subchart_key_is_found() {
    let shell = create_shell_with_chart(&[], "", "");
    shell.write_file("chart/charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    shell.write_file("chart/charts/web/values.yaml", "server: {image: api}\n");
    shell.write_file(
        "chart/charts/web/templates/app.yaml",
        create_catalog_template("{{ toJson .Values.server.resources }}"),
    );
    shell.patch_and_verify(CHART_ARGUMENTS);
    assert_eq!(
        shell.read_text("values.yaml"),
        nest_under_keys(
            &["web", "server", "resources"],
            &RECOMMENDED_VALUES_YAML.replace("2944Mi", "1312Mi")
        )
    );
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn preset_values_are_copied_and_fallback_container_is_unchanged() {
    let preset = r#"(dict "limits" (dict "cpu" "9" "memory" "4Gi" "ephemeral-storage" "1Gi"))"#;
    let helper = "      - {name: helper, image: helper, \
        resources: {{ default .Values.resources .Values.helperResources | toJson }}}\n";
    let shell = create_shell_with_chart(
        &[create_catalog_template(&format!("{{{{ default {preset} .Values.resources | toJson }}}}"))
            + helper],
        "resources: {}\nhelperResources: {}\n",
        "",
    );
    shell.patch_and_verify(CHART_ARGUMENTS);
    let values: serde_json::Value = serde_yaml::from_str(&shell.read_text("values.yaml")).unwrap();
    assert_eq!(
        values["resources"]["limits"],
        serde_json::json!({"cpu": "9", "memory": "2944Mi", "ephemeral-storage": "1Gi"})
    );
    assert_eq!(values["helperResources"], serde_json::json!({"requests": {}}));
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn key_shared_by_containers_gets_the_maximum_recommendation() {
    let shared_template = "{{ toJson .Values.resources }}";
    let create_values = |resources| format!("resources: {resources}\n");
    let shell = create_shell_with_chart(
        &[
            create_deployment_manifest("cart", "api", shared_template),
            create_catalog_template(shared_template),
        ],
        "",
        &create_values(CATALOG_RESOURCES),
    );
    assert!(
        shell
            .patch_and_verify(CHART_ARGUMENTS)
            .contains("cart container api: resources.requests.cpu in values.yaml also feeds")
    );
    assert_eq!(shell.read_text("values.yaml"), create_values(CATALOG_RECOMMENDED));

    let unmeasured = create_shell_with_chart(
        &[
            create_deployment_manifest("unknown", "api", shared_template),
            create_catalog_template(shared_template),
        ],
        "",
        &create_values(CATALOG_RESOURCES),
    );
    assert_eq!(
        unmeasured.run_cli(&format!("patch --demo {CHART_ARGUMENTS}")).expect_success(),
        create_values(CATALOG_RESOURCES)
    );
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn hard_coded_value_is_skipped_and_hpa_target_changes_with_the_request() {
    let create_values =
        |resources: &str, percent| format!("web: {resources}\nport: 40\nscaleAt: {percent}\n");
    let create_templates = |target| {
        [
            create_catalog_template(CATALOG_RESOURCES),
            create_deployment_manifest("frontend", "web", "{{ toJson .Values.web }}"),
            create_frontend_hpa_manifest(target),
        ]
    };
    let shell = create_shell_with_chart(
        &create_templates("{{ .Values.scaleAt }}"),
        "",
        &create_values(FRONTEND_RESOURCES, 40),
    );
    assert!(shell.patch_and_verify(CHART_ARGUMENTS).contains("catalog container api: no key"));
    assert_eq!(
        shell.read_text("values.yaml"),
        create_values(&FRONTEND_RESOURCES.replace("1500m", "1250m"), 47)
    );
    assert_eq!(
        create_shell_with_chart(&create_templates("40"), "", &create_values(FRONTEND_RESOURCES, 40))
            .run_cli(&format!("patch --demo {CHART_ARGUMENTS} --check"))
            .exit_code,
        0
    );
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn heap_derived_from_the_limit_does_not_increase_the_limit() {
    let heap = r#"        args: [-Xmx{{ .Values.resources.limits.memory | trimSuffix "Mi" }}m]"#;
    let create_values =
        |cpu| format!("resources: {{requests: {{cpu: {cpu}, memory: 368Mi}}, limits: {{memory: 600Mi}}}}\n");
    let shell = create_shell_with_chart(
        &[create_catalog_template("{{ toJson .Values.resources }}") + heap],
        "",
        &create_values("2"),
    );
    shell.patch_and_verify(CHART_ARGUMENTS);
    assert_eq!(shell.read_text("values.yaml"), create_values("320m"));
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn default_cpu_limit_is_removed_with_null() {
    let defaults = "resources: {requests: {cpu: 320m, memory: 368Mi}, limits: {cpu: 1, memory: 2944Mi}}\n";
    let shell =
        create_shell_with_chart(&[create_catalog_template("{{ toJson .Values.resources }}")], defaults, "");
    shell.patch_and_verify(&format!("{CHART_ARGUMENTS} --cpu-limit remove"));
    assert_eq!(shell.read_text("values.yaml"), nest_under_keys(&["resources", "limits"], "cpu: null"));
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn values_inside_flux_and_argo_cd_objects_are_patched() {
    let flux = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: catalog, \
        namespace: shop}\nspec:\n  chart: {spec: {chart: shop}}\n";
    let argo = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: catalog}\n\
        spec:\n  destination: {namespace: shop}\n  source:\n    chart: shop\n    helm:\n";
    for manifest_prefix in [
        format!("{flux}  values:\n    "),
        format!("{argo}      valuesObject:\n        "),
        format!("{argo}      values: |\n        # text\n        "),
    ] {
        let shell = create_shell_with_chart(
            &[create_catalog_template("{{ toJson .Values.resources }}")],
            "resources: {}\n",
            "",
        );
        shell.write_file("app.yaml", format!("{manifest_prefix}resources: {CATALOG_RESOURCES}\n"));
        shell.write_file(".ignore", "chart\n");
        assert!(shell.run_cli("patch --demo app.yaml --check").stderr.contains("was not given with --chart"));
        shell.patch_and_verify("app.yaml --chart chart");
        assert_eq!(
            shell.read_text("app.yaml"),
            format!("{manifest_prefix}resources: {CATALOG_RECOMMENDED}\n")
        );
    }
    let shell = create_shell_with_chart(
        &[create_catalog_template("{{ toJson .Values.resources }}")],
        "resources: {}\n",
        "",
    );
    shell.write_file("app.yaml", format!("{flux}  valuesFrom: [{{kind: ConfigMap, name: sizes}}]\n"));
    let run = shell.run_cli("patch --demo app.yaml --chart chart --check");
    assert!(run.exit_code == 2 && run.stderr.contains("from elsewhere"), "{}", run.stderr);
}
