//! End-to-end tests of `lint`.

mod builds;
mod interface;
mod repositories;
mod rules;

use serde_json::Value;

use crate::command::Shell;

pub const VALID_RESOURCES: &str = "{requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}";

/// Returns a Deployment manifest whose container has `resources` on line 11.
pub fn create_web_manifest(resources: &str) -> String {
    crate::patch::create_deployment_manifest("web", "app", resources)
}

pub fn create_object_manifest(api_version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {spec}\n")
}

pub fn create_hpa_manifest(name: &str, kind: &str, extra_fields: &str) -> String {
    let spec = format!(
        "{{scaleTargetRef: {{apiVersion: apps/v1, kind: {kind}, name: web}}, maxReplicas: 5, {extra_fields}}}"
    );
    create_object_manifest("autoscaling/v2", "HorizontalPodAutoscaler", name, &spec)
}

pub fn create_limit_range_manifest(item: &str) -> String {
    create_object_manifest("v1", "LimitRange", "bounds", &format!("{{limits: [{item}]}}"))
}

impl Shell {
    #[track_caller]
    pub fn get_lint_findings(&self, arguments: &str) -> Vec<Value> {
        let run = self.run_cli(&format!("lint -o json {arguments}"));
        let document: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
        document["findings"].as_array().unwrap().clone()
    }

    /// Returns each finding as `rule file:line:column`.
    #[track_caller]
    pub fn get_finding_locations(&self, arguments: &str) -> Vec<String> {
        let get_string = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
        let format_location = |finding: &Value| {
            format!(
                "{} {}:{}:{}",
                get_string(finding, "rule"),
                get_string(finding, "file"),
                finding["line"],
                finding["column"]
            )
        };
        self.get_lint_findings(arguments).iter().map(format_location).collect()
    }
}

pub fn join_rule_ids(findings: &[Value]) -> String {
    let mut rule_ids: Vec<_> = findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect();
    rule_ids.sort_unstable();
    rule_ids.join(" ")
}
