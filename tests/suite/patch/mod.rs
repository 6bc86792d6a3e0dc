//! Tests of `patch`, with the demo snapshot as usage data. Files are compared byte for byte.

mod helm;
mod kustomize;
mod plain;
mod repositories;

use crate::command::Shell;

/// The resources of the demo's `catalog`. The advice is 320m, 368Mi and a memory limit of 2944Mi.
pub const CATALOG_RESOURCES: &str = "{requests: {cpu: 2, memory: 2Gi}, limits: {memory: 4Gi}}";
pub const CATALOG_RECOMMENDED: &str = "{requests: {cpu: 320m, memory: 368Mi}, limits: {memory: 2944Mi}}";
/// The resources of the demo's `frontend`, whose HPA target is 40%. One commit changes the CPU request to
/// 1250m and the target to 47%.
pub const FRONTEND_RESOURCES: &str = "{requests: {cpu: 1500m, memory: 488Mi}, limits: {memory: 640Mi}}";
/// The resources of the demo's `checkout`, which was OOM-killed at this memory limit.
pub const CHECKOUT_RESOURCES: &str = "{requests: {cpu: 400m, memory: 512Mi}, limits: {memory: 512Mi}}";

pub fn create_deployment_manifest(name: &str, container: &str, resources: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\nspec:\n  \
         template:\n    spec:\n      containers:\n      \
         - name: {container}\n        image: {container}:1\n        resources: {resources}\n"
    )
}

fn create_frontend_hpa_manifest(percent: &str) -> String {
    format!(
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: frontend\nspec:\n  \
         scaleTargetRef: {{kind: Deployment, name: frontend}}\n  metrics:\n  \
         - resource:\n      name: cpu\n      target:\n        averageUtilization: {percent}\n"
    )
}

impl Shell {
    /// Asserts that changes are pending, writes them, and asserts that none remain. Returns the stderr of the
    /// `--write` run.
    #[track_caller]
    pub fn patch_and_verify(&self, arguments: &str) -> String {
        let run_patch = |mode: &str| self.run_cli(&format!("patch --demo {arguments} {mode}"));
        let check_result = run_patch("--check");
        assert_eq!(check_result.exit_code, 1, "{}", check_result.stderr);
        let write_result = run_patch("--write");
        assert_eq!(
            (write_result.exit_code, write_result.stdout.as_str()),
            (0, ""),
            "{}",
            write_result.stderr
        );
        assert_eq!(run_patch("--check --diff").expect_success(), "");
        write_result.stderr
    }
}
