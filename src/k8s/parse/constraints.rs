//! Converts LimitRange, ResourceQuota and Node objects to model types.

use k8s_openapi::api::core::v1::ScopeSelector;
use serde::Deserialize;

use super::api_object::ApiObject;
use super::resources::{ResourceList, combine_requests_and_limits};
use crate::k8s::inventory::{LimitRange, Node, Quota, QuotaScope, Taint};
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::{Amounts, PerResource, Resource, Resources};
use crate::k8s::rules::limit_range::fill_defaults;

fn parse_amounts_or_default(list: &ResourceList, prefix: &str) -> Amounts {
    list.parse_amounts_with_prefix(prefix).unwrap_or_default()
}

/// The deserialized fields of a LimitRange.
pub type LimitRangeObject = ApiObject<LimitRangeSpec>;

/// The `spec` of a LimitRange.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct LimitRangeSpec {
    limits: Option<Vec<LimitRangeItem>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LimitRangeItem {
    r#type: String,
    min: ResourceList,
    max: ResourceList,
    default: ResourceList,
    default_request: ResourceList,
    max_limit_request_ratio: ResourceList,
}

impl LimitRangeObject {
    /// The API server fills in the defaults of a stored LimitRange, and that defaulting is idempotent.
    pub fn to_limit_ranges(&self) -> impl Iterator<Item = LimitRange> {
        let items =
            self.spec.limits.iter().flatten().filter(|item| matches!(&*item.r#type, "Container" | "Pod"));
        let ranges = items.map(|item| LimitRange {
            namespace: self.metadata.namespace.clone(),
            name: self.metadata.name.clone(),
            is_per_pod: item.r#type == "Pod",
            min: parse_amounts_or_default(&item.min, ""),
            max: parse_amounts_or_default(&item.max, ""),
            defaults: combine_requests_and_limits(
                parse_amounts_or_default(&item.default_request, ""),
                parse_amounts_or_default(&item.default, ""),
            ),
            max_ratio: PerResource::from_fn(|resource| {
                let ratio: Quantity =
                    item.max_limit_request_ratio.get_quantity_text(resource.as_key())?.parse().ok()?;
                ratio.thousandths.try_into().ok()
            }),
        });
        ranges.map(|mut range| {
            fill_defaults(&mut range);
            range
        })
    }
}

/// The deserialized fields of a ResourceQuota.
pub type QuotaObject = ApiObject<QuotaSpec, QuotaStatus>;

/// The `spec` of a ResourceQuota.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct QuotaSpec {
    hard: ResourceList,
    scopes: Vec<String>,
    scope_selector: ScopeSelector,
}

/// The `status` of a ResourceQuota.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct QuotaStatus {
    used: ResourceList,
}

impl QuotaObject {
    pub fn to_quota(&self) -> Quota {
        let listed_scopes = self.spec.scopes.iter().map(|name| QuotaScope {
            name: name.clone(),
            operator: "Exists".to_owned(),
            values: Vec::new(),
        });
        let selector_scopes =
            self.spec.scope_selector.match_expressions.iter().flatten().map(|scope| QuotaScope {
                name: scope.scope_name.clone(),
                operator: scope.operator.clone(),
                values: scope.values.clone().unwrap_or_default(),
            });
        Quota {
            namespace: self.metadata.namespace.clone(),
            name: self.metadata.name.clone(),
            hard: parse_quota_amounts(&self.spec.hard),
            used: parse_quota_amounts(&self.status.used),
            scopes: listed_scopes.chain(selector_scopes).collect(),
        }
    }
}

/// `cpu` is an alias of `requests.cpu`. If both are set, the smaller value applies.
fn parse_quota_amounts(list: &ResourceList) -> Resources {
    let (unprefixed, prefixed) =
        (parse_amounts_or_default(list, ""), parse_amounts_or_default(list, "requests."));
    let requests =
        PerResource::from_fn(|resource| unprefixed[resource].into_iter().chain(prefixed[resource]).min());
    combine_requests_and_limits(requests, parse_amounts_or_default(list, "limits."))
}

/// The deserialized fields of a Node.
pub type NodeObject = ApiObject<NodeSpec, NodeStatus>;

/// The `spec` of a Node.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    taints: Vec<Taint>,
    unschedulable: bool,
}

/// The `status` of a Node.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeStatus {
    allocatable: ResourceList,
}

impl NodeObject {
    pub fn to_node(&self) -> Node {
        let allocatable = parse_amounts_or_default(&self.status.allocatable, "");
        let cordon = Taint {
            key: "node.kubernetes.io/unschedulable".to_owned(),
            effect: "NoSchedule".to_owned(),
            ..Taint::default()
        };
        let taints = self.spec.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule").cloned();
        Node {
            max_pods: self
                .status
                .allocatable
                .get_quantity_text("pods")
                .and_then(|text| Resource::Memory.parse(&text).ok())
                .map(|count| count.0),
            taints: taints.chain(self.spec.unschedulable.then_some(cordon)).collect(),
            name: self.metadata.name.clone(),
            labels: self.metadata.labels.clone(),
            allocatable: PerResource::from_fn(|resource| allocatable[resource].unwrap_or_default()),
        }
    }
}
