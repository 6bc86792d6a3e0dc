//! The plan of `apply --in-place`, for Kubernetes versions that the tests in `servers` do not run.

use kubectl_rightsize::commands::apply::in_place;
use kubectl_rightsize::sizing::policy::Restrictions;
use kubectl_rightsize::yaml::YamlValue;
use serde_json::json;

use super::{OVERSIZED, WorkloadFixture};

#[test]
fn memory_limit_is_lowered_in_place_only_from_kubernetes_1_34() {
    let fixture = WorkloadFixture::with_constant_usage(OVERSIZED).with_live_pod("web-0", -14.0, |_| ());
    let container = json!({
        "name": "app",
        "resources": {"requests": {"cpu": "2", "memory": "2Gi"}, "limits": {"memory": "4Gi"}},
    });
    let pods = [YamlValue::from(&json!({
        "kind": "Pod",
        "metadata": {"namespace": "shop", "name": "web-0"},
        "spec": {"containers": [container]},
    }))];
    let get_new_values = |version| {
        let plan = in_place::plan_resizes(
            fixture.to_snapshot(),
            &pods,
            &|_, _| Ok(fixture.policy),
            Restrictions::default(),
            version,
        );
        plan.steps[0]
            .changes
            .iter()
            .map(|change| change.after.as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(get_new_values("v1.33.4-eks-1"), ["230m", "512Mi"]);
    assert_eq!(get_new_values("v1.34.0"), ["230m", "352Mi", "2816Mi"]);
}
