//! Findings in Kustomize and Helm output, mapped to their source locations.

use super::{VALID_RESOURCES, create_hpa_manifest, create_object_manifest, create_web_manifest};
use crate::command::Shell;

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn overlay_finding_points_at_the_layer_that_set_the_value() {
    let shell = Shell::with_tools();
    shell.write_file("base/kustomization.yaml", "resources: [web.yaml]\n");
    shell.write_file(
        "base/web.yaml",
        create_web_manifest(&VALID_RESOURCES.replace("512Mi", "512Mi, cpu: 250m")) + "  replicas: 2\n",
    );
    shell.write_file("overlays/test/kustomization.yaml", "resources: [../../base]\n");
    let operation =
        "- {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 1Gi}";
    let patch = format!("patches:\n  - target: {{kind: Deployment}}\n    patch: |\n      {operation}\n");
    shell.write_file(
        "overlays/prod/kustomization.yaml",
        format!("namespace: shop\nresources: [../../base, hpa.yaml]\n{patch}"),
    );
    shell.write_file("overlays/prod/hpa.yaml", create_hpa_manifest("web", "Deployment", "minReplicas: 9"));
    let expected = [
        "low-cpu-limit base/web.yaml:11:88",
        "replicas-with-hpa base/web.yaml:12:13",
        "hpa-replica-range overlays/prod/hpa.yaml:5:105",
        "request-exceeds-limit overlays/prod/kustomization.yaml:6:96",
    ];
    assert_eq!(shell.get_finding_locations("."), expected);

    shell.write_file(
        "overlays/prod/unreferenced/web.yaml",
        create_web_manifest(&VALID_RESOURCES.replace("512Mi", "512MB")),
    );
    assert!(
        shell
            .get_finding_locations("overlays/prod")
            .contains(&"invalid-quantity overlays/prod/unreferenced/web.yaml:11:76".to_owned())
    );
    std::fs::remove_dir_all(shell.resolve_path("overlays/prod/unreferenced")).unwrap();
    shell.write_file("overlays/test/kustomization.yaml", "resources: [../../missing]\n");
    assert_eq!(shell.get_finding_locations(".")[4..], ["unreadable overlays/test/kustomization.yaml:1:1"]);
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn chart_finding_points_at_its_value_or_template() {
    let shell = Shell::with_tools();
    shell.write_file("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    shell.write_file("web/values.yaml", "server:\n  resources:\n    requests: {cpu: 1, memory: 1Gi}\n");
    shell.write_file("web/templates/web.yaml", create_web_manifest("{{ toJson .Values.server.resources }}"));
    shell
        .write_file("web/templates/hpa.yaml", create_hpa_manifest("web", "Deployment", "\n  minReplicas: 9"));
    let template_finding = "hpa-replica-range web/templates/hpa.yaml:6:3";
    assert_eq!(shell.get_finding_locations("."), [template_finding, "no-memory-limit web/values.yaml:2:3"]);

    shell.write_file(
        "prod.yaml",
        "# production\nserver: {resources: {limits: {memory: 64Gi}, requests: {memory: 65Gi}}}\n",
    );
    assert_eq!(
        shell.get_finding_locations("prod.yaml --chart web --release web"),
        ["request-exceeds-limit prod.yaml:2:65", template_finding]
    );
    let values = "{chart: {spec: {chart: web}}, values: {server: {resources: {limits: {memory: 2GB}}}}}";
    shell.write_file(
        "flux.yaml",
        create_object_manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", values),
    );
    assert_eq!(
        shell.get_finding_locations("flux.yaml --chart web"),
        ["invalid-quantity flux.yaml:5:84", template_finding]
    );
}
