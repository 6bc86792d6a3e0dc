//! Patching of overlays, verified with the `kustomize` executable.

use super::{
    CATALOG_RECOMMENDED, CATALOG_RESOURCES, CHECKOUT_RESOURCES, FRONTEND_RESOURCES,
    create_deployment_manifest, create_frontend_hpa_manifest,
};
use crate::command::Shell;

/// `namePrefix` and `nameSuffix` rename the base's `talo` to `catalog`.
const OVERLAY: &str =
    "# production\nnamespace: shop\nnamePrefix: ca\nnameSuffix: g\nresources:\n  - ../../base\n";

fn create_shell_with_overlay(overlay: &str) -> Shell {
    let shell = Shell::with_tools();
    shell.write_file("base/kustomization.yaml", "resources: [app.yaml]\n");
    shell.write_file("base/app.yaml", create_base_manifest());
    shell.write_file("overlays/prod/kustomization.yaml", overlay);
    shell
}

fn create_base_manifest() -> String {
    create_deployment_manifest("talo", "api", CATALOG_RESOURCES)
        .replace("containers:\n", "containers:\n      - {name: first, image: first}\n")
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn base_value_is_overridden_by_a_new_patch() {
    let shell = create_shell_with_overlay(OVERLAY);
    shell.patch_and_verify(".");
    let entry = "patches:\n  - path: rightsize-deployment-talo.yaml\n";
    assert_eq!(
        (shell.read_text("overlays/prod/kustomization.yaml"), shell.read_text("base/app.yaml")),
        (format!("{OVERLAY}{entry}"), create_base_manifest())
    );
    let rendered = shell.run_cli("patch --demo overlays/prod").expect_success();
    assert!(
        rendered.find("name: first") < rendered.find("cpu: 320m") && rendered.contains("memory: 2944Mi"),
        "{rendered}"
    );

    // A second run edits the existing patch file and creates no new one.
    shell.patch_and_verify("overlays/prod --cpu-min 900m");
    assert!(shell.read_text("overlays/prod/rightsize-deployment-talo.yaml").contains("cpu: 900m"));
    assert_eq!(std::fs::read_dir(shell.resolve_path("overlays/prod")).unwrap().count(), 2);
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn new_patch_entry_follows_commented_out_items_and_json_patches() {
    let overlay_with_comment = format!("{OVERLAY}components:\n# - ../../extra\n");
    let shell = create_shell_with_overlay(&overlay_with_comment);
    shell.patch_and_verify("overlays/prod");
    assert!(
        shell
            .read_text("overlays/prod/kustomization.yaml")
            .starts_with(&format!("{overlay_with_comment}patches:"))
    );
    shell
        .run_cli("patch --demo overlays/prod/rightsize-deployment-talo.yaml")
        .assert_rejected(&["Kustomize patch"]);

    let operation =
        "- {op: replace, path: /spec/template/spec/containers/1/resources, value: {requests: {cpu: 3}}}";
    let shell = create_shell_with_overlay(&format!(
        "{OVERLAY}patchesJson6902:\n  - target: {{kind: Deployment, name: talo}}\n    patch: |-\n      \
         {operation}\n"
    ));
    shell.patch_and_verify("overlays/prod");
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn patch_that_sets_a_value_is_edited_inline_or_in_its_file() {
    let create_overlay = |cpu: &str| {
        let operation = format!(
            "- op: replace  # comment\n        \
             path: /spec/template/spec/containers/0/resources/requests/cpu\n        value: {cpu}"
        );
        format!(
            "{OVERLAY}patches:\n  - path: size.yaml\n  - target: {{kind: Deployment}}\n    \
             patch: |-\n      {operation}\n"
        )
    };
    let create_size_patch = |resources| create_deployment_manifest("talo", "api", resources);
    let shell = create_shell_with_overlay(&create_overlay("3"));
    shell.write_file("overlays/prod/size.yaml", create_size_patch("{limits: {memory: 8Gi}}"));
    shell.patch_and_verify("overlays/prod");
    assert_eq!(shell.read_text("overlays/prod/kustomization.yaml"), create_overlay("320m"));
    assert_eq!(
        shell.read_text("overlays/prod/size.yaml"),
        create_size_patch("{limits: {memory: 2944Mi}, requests: {memory: 368Mi}}")
    );
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn component_or_multi_target_patch_is_never_edited() {
    let shell = Shell::with_tools();
    let multi_target_patch = "patches:\n- target: {kind: Deployment}\n  patch: |-\n    - {op: add, \
        path: /spec/template/spec/containers/0/resources/requests/cpu, value: 1500m}\n";
    let component =
        format!("kind: Component\napiVersion: kustomize.config.k8s.io/v1alpha1\n{multi_target_patch}");
    let base = [
        create_deployment_manifest("catalog", "api", CATALOG_RESOURCES),
        create_deployment_manifest("frontend", "web", FRONTEND_RESOURCES),
        create_frontend_hpa_manifest("40"),
    ]
    .join("---\n");
    shell.write_file("base/kustomization.yaml", "resources: [all.yaml]\n");
    shell.write_file("base/all.yaml", &base);
    shell.write_file("big/kustomization.yaml", &component);
    for overlay_suffix in ["components: [../big]\n", multi_target_patch] {
        let overlay = format!("resources: [../base, own.yaml]\n{overlay_suffix}");
        shell.write_file("prod/kustomization.yaml", &overlay);
        shell.write_file("prod/own.yaml", create_deployment_manifest("checkout", "api", CHECKOUT_RESOURCES));
        shell.patch_and_verify("prod -n shop");
        let (kustomization, local_manifest) =
            (shell.read_text("prod/kustomization.yaml"), shell.read_text("prod/own.yaml"));
        assert!(
            kustomization.starts_with(&overlay) && local_manifest.contains("oom-floor: api=784Mi"),
            "{kustomization}{local_manifest}"
        );
        assert_eq!(
            (shell.read_text("base/all.yaml"), shell.read_text("big/kustomization.yaml")),
            (base.clone(), component.clone())
        );
        let rendered = shell.run_cli("patch --demo prod -n shop").expect_success();
        assert!(
            ["cpu: 320m", "cpu: 400m", "cpu: 1250m", "averageUtilization: 47"]
                .iter()
                .all(|value| rendered.contains(value)),
            "{rendered}"
        );
    }
}

#[test]
#[ignore = "needs kubectl, Helm, Kustomize or Chromium: run scripts/test-all"]
fn local_manifests_of_a_kustomization_are_edited_in_place() {
    let shell = Shell::with_tools();
    shell.write_file("kustomization.yaml", "resources: [./app.yaml]\n");
    shell.write_file("app.yaml", create_deployment_manifest("catalog", "api", CATALOG_RESOURCES));
    shell.patch_and_verify(".");
    assert_eq!(
        (shell.read_text("app.yaml"), shell.read_text("kustomization.yaml").as_str()),
        (create_deployment_manifest("catalog", "api", CATALOG_RECOMMENDED), "resources: [./app.yaml]\n")
    );
}
