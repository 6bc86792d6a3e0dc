//! Reads the owners of past pods from kube-state-metrics series.

use super::client::Prometheus;
use super::error::Result;
use super::promql::Operator::NotEqual;
use super::scope::Scope;
use crate::k8s::Labels;
use crate::k8s::kind::Kind;
use crate::k8s::owners::OwnerGraph;
use crate::k8s::time::Window;
use crate::k8s::workload::ObjectId;

/// Tuples of metric name, object kind, and the label that contains the object name.
static OWNER_METRICS: [(&str, Kind, &str); 4] = [
    ("kube_pod_owner", Kind::Pod, "pod"),
    ("kube_replicaset_owner", Kind::ReplicaSet, "replicaset"),
    ("kube_replicationcontroller_owner", Kind::ReplicationController, "replicationcontroller"),
    ("kube_job_owner", Kind::Job, "job_name"),
];

static LABEL_METRICS: [(&str, Kind, &str); 2] =
    [("kube_pod_labels", Kind::Pod, "pod"), ("kube_job_labels", Kind::Job, "job_name")];

/// An object's owner according to one series. If several series describe one object, the earliest variant
/// takes precedence, because an orphan may have been adopted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum OwnerLink {
    Controlled { child: ObjectId, controller: ObjectId },
    Pooled { child: ObjectId, pool: ObjectId },
    Unowned(ObjectId),
}

pub async fn read_owner_links(
    prometheus: &Prometheus,
    scope: &Scope,
    window: Window,
    pool_by: Option<&str>,
) -> Result<Vec<OwnerLink>> {
    let pool_label = pool_by.map(|label| {
        format!("label_{}", label.replace(|character: char| !character.is_ascii_alphanumeric(), "_"))
    });
    let build_selector = |(metric, kind, _): &(&str, Kind, &str)| {
        if *kind == Kind::Pod {
            scope.build_kube_state_selector(metric)
        } else {
            scope.without_pod_filter().build_kube_state_selector(metric)
        }
    };
    let pool_selectors = pool_label.iter().flat_map(|label| {
        LABEL_METRICS.iter().map(|metric| build_selector(metric).with_matcher(label, NotEqual, ""))
    });
    let selectors: Vec<_> = OWNER_METRICS.iter().map(build_selector).chain(pool_selectors).collect();
    Ok(prometheus
        .list_series(&selectors, window)
        .await?
        .iter()
        .filter_map(|labels| parse_owner_link(scope, labels, pool_label.as_deref()))
        .collect())
}

fn parse_owner_link(scope: &Scope, labels: &Labels, pool_label: Option<&str>) -> Option<OwnerLink> {
    let metric = labels.get("__name__")?;
    let (_, kind, name_label) =
        OWNER_METRICS.iter().chain(&LABEL_METRICS).find(|(name, ..)| name == metric)?;
    let build_object_id = |kind: &Kind, label: &str| {
        Some(ObjectId::new(labels.get(scope.kube_state.namespace)?, kind, labels.get(label)?))
    };
    let child = build_object_id(kind, if *kind == Kind::Pod { scope.kube_state.pod } else { name_label })?;
    if metric.ends_with("_labels") {
        return Some(OwnerLink::Pooled { child, pool: build_object_id(kind, pool_label?)? });
    }
    let is_controller = labels.get("owner_is_controller").is_none_or(|flag| flag != "false");
    // Older kube-state-metrics versions write `<none>`; newer ones omit the label.
    let owner_kind = labels.get("owner_kind").filter(|kind| is_controller && *kind != "<none>");
    Some(match owner_kind.and_then(|kind| build_object_id(&kind.as_str().into(), "owner_name")) {
        Some(controller) => OwnerLink::Controlled { child, controller },
        None => OwnerLink::Unowned(child),
    })
}

/// Records `links` in sorted order, so that the result is independent of response order.
pub fn record_owner_links(mut links: Vec<OwnerLink>, owners: &mut OwnerGraph) {
    links.sort_unstable();
    for link in links {
        match link {
            OwnerLink::Controlled { child, controller: owner } | OwnerLink::Pooled { child, pool: owner } => {
                owners.record_owner(child, Some(owner))
            }
            OwnerLink::Unowned(child) => owners.record_owner(child, None),
        }
    }
}
