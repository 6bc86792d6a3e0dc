//! Fixtures that create workloads, pods and usage history. No controller runs, so they also create the
//! objects that controllers would.

use std::ops::Range;

use reqwest::Method;
use serde_json::{Value, json};

use super::metrics::{write_counter, write_series};
use super::stack::{STACK, wait_until};
use crate::command::{BYTES_PER_MIB, Shell};

pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;
/// In seconds relative to `STACK.now`. Long enough for the advice to allow any decrease.
pub const WEEK: Range<i64> = -7 * DAY - HOUR..0;
pub const SCRAPE_INTERVAL_SECONDS: i64 = 60;

/// The name of a test namespace, with methods that create objects and series in it.
pub struct Namespace(pub &'static str);

/// Returns a container whose requests and limit are far above the simulated usage.
pub fn build_oversized_container(name: &str) -> Value {
    json!({
        "name": name,
        "image": "app",
        "resources": {"requests": {"cpu": "2", "memory": "2Gi"}, "limits": {"memory": "4Gi"}},
    })
}

pub fn build_pod_spec_with_resources(resources: Value) -> Value {
    json!({"containers": [{"name": "app", "image": "app", "resources": resources}]})
}

pub fn build_pod_spec(container: Value) -> Value {
    json!({"containers": [container]})
}

/// Returns a pod status whose container `app` terminated once with `reason`.
pub fn build_terminated_status(reason: &str, seconds_from_now: i64) -> Value {
    let terminated_state =
        json!({"reason": reason, "exitCode": 137, "finishedAt": format_timestamp(seconds_from_now)});
    json!({
        "containerStatuses": [{
            "name": "app",
            "image": "app",
            "imageID": "",
            "ready": false,
            "restartCount": 1,
            "lastState": {"terminated": terminated_state},
        }],
    })
}

impl Namespace {
    pub fn new(name: &'static str) -> Self {
        STACK.create_namespace(name);
        Self(name)
    }

    pub fn create_shell(&self) -> Shell {
        STACK.create_shell("admin", self.0)
    }

    pub fn get_report(&self, flags: &str) -> Value {
        self.create_shell().run_cli(&format!("recommend -o json {flags}")).parse_json()
    }

    pub fn get_api_path(&self, api_version: &str, kind: &str) -> String {
        let root = if api_version == "v1" { "api" } else { "apis" };
        format!("/{root}/{api_version}/namespaces/{}/{}s", self.0, kind.to_lowercase())
    }

    pub fn create_object(
        &self,
        api_version: &str,
        kind: &str,
        name: &str,
        owner: Option<&Value>,
        mut body: Value,
    ) -> Value {
        (body["apiVersion"], body["kind"], body["metadata"]["name"]) =
            (api_version.into(), kind.into(), name.into());
        if let Some(owner) = owner {
            let metadata = &owner["metadata"];
            body["metadata"]["ownerReferences"] = json!([{
                "apiVersion": owner["apiVersion"],
                "kind": owner["kind"],
                "name": metadata["name"],
                "uid": metadata["uid"],
                "controller": true,
            }]);
        }
        STACK.create_object(&self.get_api_path(api_version, kind), &body)
    }

    pub fn grant_role(&self, user: &str, name: &str, verbs: &[&str], resources: &[&str]) {
        let rbac_group = "rbac.authorization.k8s.io";
        self.create_object(
            &format!("{rbac_group}/v1"),
            "Role",
            name,
            None,
            json!({"rules": [{"apiGroups": ["*"], "resources": resources, "verbs": verbs}]}),
        );
        let binding = json!({
            "roleRef": {"apiGroup": rbac_group, "kind": "Role", "name": name},
            "subjects": [{"kind": "User", "name": user}],
        });
        self.create_object(&format!("{rbac_group}/v1"), "RoleBinding", name, None, binding);
        STACK.wait_for_permission(user, self.0, verbs[0], resources[0]);
    }

    /// Waits until quota admission, which reads quotas from a cache, rejects a pod with `spec` if
    /// `is_exceeded` is true, or else admits the pod.
    pub fn wait_for_quota(&self, spec: &Value, is_exceeded: bool) {
        let path = format!("{}?dryRun=All", self.get_api_path("v1", "Pod"));
        let pod = json!({"metadata": {"name": "quota-probe"}, "spec": spec});
        wait_until(&format!("quota admission in namespace {} uses the new status", self.0), || {
            match STACK.call_api(Method::POST, &path, &pod) {
                Ok(_) => !is_exceeded,
                Err(error) => is_exceeded && error.body.contains("exceeded quota"),
            }
        });
    }

    /// Creates an object of any `kind` that has a selector and a pod template.
    pub fn create_controller(
        &self,
        api_version: &str,
        kind: &str,
        name: &str,
        owner: Option<&Value>,
        spec: &Value,
    ) -> Value {
        let labels = json!({"app": name});
        let template = json!({"metadata": {"labels": labels}, "spec": spec});
        self.create_object(
            api_version,
            kind,
            name,
            owner,
            json!({
                "metadata": {"labels": labels},
                "spec": {"selector": {"matchLabels": labels}, "template": template},
            }),
        )
    }

    pub fn create_pod(&self, name: &str, owner: Option<&Value>, spec: &Value, start_time: i64) {
        self.create_object("v1", "Pod", name, owner, json!({"spec": spec}));
        self.set_pod_status(name, json!({"phase": "Running", "startTime": format_timestamp(start_time)}));
    }

    pub fn set_pod_status(&self, name: &str, status: Value) {
        STACK.patch_object(
            &format!("{}/{name}/status", self.get_api_path("v1", "Pod")),
            &json!({"status": status}),
        );
    }

    /// Creates a Deployment with one running pod and no history. Returns the pod's name.
    pub fn create_deployment(&self, name: &str, spec: &Value) -> String {
        let deployment = self.create_controller("apps/v1", "Deployment", name, None, spec);
        let replica_set = self.create_controller(
            "apps/v1",
            "ReplicaSet",
            &format!("{name}-7d764666f9"),
            Some(&deployment),
            spec,
        );
        let pod = format!("{name}-7d764666f9-x2x4k");
        self.create_pod(&pod, Some(&replica_set), spec, WEEK.start);
        pod
    }

    /// Creates a Deployment whose pod has used 200m and 300Mi for a week. Returns the pod's name.
    pub fn create_steady_deployment(&self, name: &str, spec: &Value) -> String {
        let pod = self.create_deployment(name, spec);
        self.write_constant_usage(&pod, WEEK, 0.2, 300.0);
        pod
    }

    pub fn format_labels(&self, pod: &str) -> String {
        format!("namespace={} pod={pod} container=app", self.0)
    }

    pub fn write_constant_usage(&self, pod: &str, lifetime: Range<i64>, cores: f64, mebibytes: f64) {
        write_usage_series(
            &self.format_labels(pod),
            lifetime,
            SCRAPE_INTERVAL_SECONDS,
            |_| cores,
            |_| mebibytes,
        );
    }

    /// Writes a kube-state-metrics owner series. `child` is `pod=NAME`, `replicaset=NAME` or `job_name=NAME`.
    pub fn write_owner_series(&self, child: &str, kind: &str, name: &str, lifetime: Range<i64>) {
        let metric = format!("kube_{}_owner", child.split(['=', '_']).next().unwrap());
        write_series(
            &metric,
            &format!(
                "namespace={} {child} owner_kind={kind} owner_name={name} owner_is_controller=true",
                self.0
            ),
            lifetime,
            2 * SCRAPE_INTERVAL_SECONDS,
            |_| 1.0,
        );
    }
}

pub fn write_usage_series(
    labels: &str,
    lifetime: Range<i64>,
    interval_seconds: i64,
    cores: impl Fn(i64) -> f64,
    mebibytes: impl Fn(i64) -> f64,
) {
    write_counter("container_cpu_usage_seconds_total", labels, lifetime.clone(), interval_seconds, cores);
    write_series("container_memory_working_set_bytes", labels, lifetime, interval_seconds, |time| {
        mebibytes(time) * BYTES_PER_MIB
    });
}

pub fn format_timestamp(seconds_from_now: i64) -> String {
    jiff::Timestamp::from_second(STACK.now + seconds_from_now).unwrap().to_string()
}
