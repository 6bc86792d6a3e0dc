//! Tests the planners on the demo's usage and on in-memory live objects.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::error::ConflictError;
use super::in_place::{list_running_pod_ids, plan_resizes};
use super::plan::{ApplyPlan, plan_rollouts};
use super::step::Step;
use super::undo::UndoFile;
use crate::k8s::kind::Kind;
use crate::sizing::policy::{Policy, Restrictions};
use crate::sizing::usage::history::Snapshot;
use crate::sizing::usage::origin::ClusterIdentity;
use crate::sources::snapshot::demo;
use crate::yaml::YamlValue;

/// Returns the demo snapshot with only the workload `name`.
fn build_snapshot(name: &str) -> Snapshot {
    static DEMO_SNAPSHOT: LazyLock<Snapshot> = LazyLock::new(demo::build_snapshot);
    let mut snapshot = DEMO_SNAPSHOT.clone();
    snapshot.workloads.retain(|history| history.workload.id.name == name);
    snapshot
}

fn build_object(kind: Kind, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": kind.get_definition().unwrap().api_version,
        "kind": kind,
        "metadata": {"namespace": "shop", "name": name, "uid": format!("{kind}-{name}")},
        "spec": spec,
    })
}

fn build_frontend_deployment(cpu_request: &str) -> Value {
    let resources = json!({"requests": {"cpu": cpu_request, "memory": "1Gi"}, "limits": {"memory": "2Gi"}});
    let pod_spec = json!({"containers": [{"name": "web", "image": "web:1", "resources": resources}]});
    build_object(Kind::Deployment, "frontend", json!({"replicas": 6, "template": {"spec": pod_spec}}))
}

fn build_frontend_hpa(target_percent: u32) -> Value {
    let target = json!({"type": "Utilization", "averageUtilization": target_percent});
    let spec = json!({
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "frontend"},
        "minReplicas": 2,
        "maxReplicas": 20,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    });
    build_object(Kind::HorizontalPodAutoscaler, "frontend", spec)
}

fn plan_frontend_rollout(live_objects: &[Value], includes_managed: bool) -> ApplyPlan {
    let (snapshot, live_objects) =
        (build_snapshot("frontend"), live_objects.iter().map(YamlValue::from).collect());
    plan_rollouts(
        snapshot,
        live_objects,
        &|_, _| Ok(Policy::default()),
        Restrictions::default(),
        includes_managed,
    )
    .unwrap()
}

/// Plans the resize of the running pods of `name`. `build_container` receives the index of a pod.
fn plan_pod_resizes(name: &str, build_container: impl Fn(usize) -> Value) -> ApplyPlan {
    let snapshot = build_snapshot(name);
    let pods: Vec<_> = list_running_pod_ids(&snapshot.workloads[0].workload)
        .iter()
        .enumerate()
        .map(|(index, id)| build_object(Kind::Pod, &id.name, json!({"containers": [build_container(index)]})))
        .map(|pod| YamlValue::from(&pod))
        .collect();
    plan_resizes(snapshot, &pods, &|_, _| Ok(Policy::default()), Restrictions::default(), "v1.34.0")
}

fn list_step_kinds(steps: &[Step]) -> Vec<Kind> {
    steps.iter().map(|step| step.id.kind.clone()).collect()
}

/// Returns the last two keys of the path of each change, such as `requests.cpu`.
fn list_changed_fields(step: &Step) -> Vec<String> {
    let last_keys = step.changes.iter().filter_map(|change| change.path.last_chunk());
    last_keys.map(|[section, key]| format!("{section}.{key}")).collect()
}

#[track_caller]
fn assert_skipped(plan: &ApplyPlan, expected_reason: &str) {
    let reasons: Vec<_> = plan.skipped.iter().map(|item| item.reason.to_string()).collect();
    assert!(reasons.iter().any(|reason| reason.contains(expected_reason)), "{reasons:?}");
}

#[test]
fn plan_rollouts_raises_hpa_target_after_lowering_request() {
    let plan = plan_frontend_rollout(&[build_frontend_hpa(40), build_frontend_deployment("1500m")], false);
    assert_eq!(list_step_kinds(&plan.steps), [Kind::Deployment, Kind::HorizontalPodAutoscaler]);
    assert_eq!(
        [&plan.steps[0].changes[0].after, &plan.steps[1].changes[0].after],
        [&json!("800m"), &json!(71)]
    );
    assert!(plan.steps[1].raises_hpa_target());
}

#[test]
fn plan_rollouts_lowers_hpa_target_before_raising_request() {
    let plan = plan_frontend_rollout(&[build_frontend_deployment("400m"), build_frontend_hpa(150)], false);
    assert_eq!(list_step_kinds(&plan.steps), [Kind::HorizontalPodAutoscaler, Kind::Deployment]);
    assert!(
        plan.steps[0].changes[0].get_direction().is_lt() && plan.steps[1].changes[0].get_direction().is_gt()
    );
}

#[test]
fn plan_rollouts_keeps_hpa_target_and_cpu_request_of_paused_deployment() {
    let mut deployment = build_frontend_deployment("1500m");
    deployment["spec"]["paused"] = true.into();
    let plan = plan_frontend_rollout(&[deployment, build_frontend_hpa(40)], false);
    assert_eq!(list_step_kinds(&plan.steps), [Kind::Deployment]);
    assert_eq!(list_changed_fields(&plan.steps[0]), ["requests.memory"]);
    assert_skipped(&plan, "would not replace all of its pods");
}

#[test]
fn plan_rollouts_skips_managed_object_unless_included() {
    let mut live_objects = [build_frontend_deployment("1500m"), build_frontend_hpa(40)];
    live_objects[0]["metadata"]["annotations"] = json!({"meta.helm.sh/release-name": "shop"});
    let plan = plan_frontend_rollout(&live_objects, false);
    assert!(plan.steps.is_empty());
    assert_skipped(&plan, "Helm would revert the change");
    assert_eq!(plan_frontend_rollout(&live_objects, true).steps.len(), 2);
}

#[test]
fn plan_rollouts_skips_deleted_object_and_immutable_template() {
    for (kind, expected_reason) in
        [(Kind::Deployment, "no longer exists"), (Kind::Job, "template is immutable")]
    {
        let mut snapshot = build_snapshot("catalog");
        snapshot.workloads[0].workload.id.kind = kind;
        let plan = plan_rollouts(
            snapshot,
            Vec::new(),
            &|_, _| Ok(Policy::default()),
            Restrictions::default(),
            false,
        )
        .unwrap();
        assert!(plan.steps.is_empty());
        assert_skipped(&plan, expected_reason);
    }
}

#[test]
fn plan_undo_reverses_step_order_and_values() {
    let live_objects = [build_frontend_deployment("1500m"), build_frontend_hpa(40)];
    let (plan, cluster) = (plan_frontend_rollout(&live_objects, false), ClusterIdentity::default());
    let steps = UndoFile::from_steps(&plan.steps, cluster.clone())
        .plan_undo(&cluster, &live_objects.each_ref().map(YamlValue::from), None, Restrictions::default())
        .unwrap();
    assert_eq!(list_step_kinds(&steps), [Kind::HorizontalPodAutoscaler, Kind::Deployment]);
    assert_eq!([&steps[0].changes[0].after, &steps[1].changes[0].after], [&json!(40), &json!("1500m")]);
}

#[test]
fn build_patch_rejects_object_changed_since_planning() {
    let deployment = build_frontend_deployment("1500m");
    let plan = plan_frontend_rollout(&[deployment.clone(), build_frontend_hpa(40)], false);
    let build_patch_after_edit = |pointer: &str, value: Value| {
        let mut live_object = deployment.clone();
        *live_object.pointer_mut(pointer).unwrap() = value;
        plan.steps[0].build_patch(&YamlValue::from(&live_object))
    };
    let container_pointer = "/spec/template/spec/containers/0";
    assert!(matches!(build_patch_after_edit("/spec/replicas", json!(9)), Ok(Some(_))));
    assert!(matches!(
        build_patch_after_edit("/metadata/uid", json!("new")),
        Err(ConflictError::DifferentUid)
    ));
    let result = build_patch_after_edit(&format!("{container_pointer}/resources/requests/cpu"), json!("7"));
    assert!(matches!(result, Err(ConflictError::FieldChanged { .. })));
    let result = build_patch_after_edit(&format!("{container_pointer}/image"), json!("web:2"));
    assert!(matches!(result, Err(ConflictError::ObjectChanged)));
}

#[test]
fn plan_resizes_skips_only_pod_whose_qos_class_would_change() {
    let plan = plan_pod_resizes("catalog", |index| {
        let resources = json!({"requests": {"cpu": "2", "memory": "2Gi"}, "limits": {"memory": "4Gi"}});
        json!({
            "name": "api",
            "image": "api:1",
            "resources": if index == 0 { json!({}) } else { resources },
            "resizePolicy": [{"resourceName": "memory", "restartPolicy": "RestartContainer"}],
        })
    });
    assert_eq!(list_step_kinds(&plan.steps), [const { Kind::Pod }; 3]);
    assert_eq!(list_changed_fields(&plan.steps[0]), ["requests.cpu", "requests.memory", "limits.memory"]);
    assert_eq!(plan.steps[0].remark.as_deref(), Some("resizePolicy restarts api"));
    assert_skipped(&plan, "QoS class from BestEffort to Burstable");
}

#[test]
fn plan_resizes_keeps_request_that_needs_new_hpa_target() {
    let deployment = build_frontend_deployment("1500m");
    let plan =
        plan_pod_resizes("frontend", |_| deployment["spec"]["template"]["spec"]["containers"][0].clone());
    assert_eq!(Vec::from_iter(plan.steps.iter().map(list_changed_fields)), [["requests.memory"]; 6]);
    assert_skipped(&plan, "requires a new HPA target");
}
