//! Converts VerticalPodAutoscalers to model types.

use serde::Deserialize;

use super::api_object::ApiObject;
use super::objects::{ObjectReference, deserialize_or_default};
use super::resources::ResourceList;
use crate::k8s::autoscaler::{Vpa, VpaPolicy};
use crate::k8s::resource::{Bounds, PerResource};
use crate::k8s::workload::ObjectId;

/// The deserialized fields of a VerticalPodAutoscaler.
pub type VpaObject = ApiObject<VpaSpec, VpaStatus>;

/// The `spec` of a VPA.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VpaSpec {
    target_ref: ObjectReference,
    update_policy: UpdatePolicy,
    resource_policy: ResourcePolicy,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UpdatePolicy {
    update_mode: Option<String>,
    #[serde(deserialize_with = "deserialize_or_default")]
    min_replicas: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourcePolicy {
    container_policies: Vec<ContainerPolicy>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerPolicy {
    container_name: String,
    mode: String,
    min_allowed: ResourceList,
    max_allowed: ResourceList,
    controlled_resources: Option<Vec<String>>,
}

/// The `status` of a VPA.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct VpaStatus {
    recommendation: Recommendations,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Recommendations {
    container_recommendations: Vec<Recommendation>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Recommendation {
    container_name: String,
    lower_bound: ResourceList,
    target: ResourceList,
    upper_bound: ResourceList,
}

impl VpaObject {
    pub fn get_target_id(&self) -> ObjectId {
        ObjectId::new(&self.metadata.namespace, &self.spec.target_ref.kind, &self.spec.target_ref.name)
    }

    /// Returns the number of live replicas that the updater requires before it evicts a pod.
    pub fn get_min_replicas(&self) -> Option<u32> {
        self.spec.update_policy.min_replicas
    }

    pub fn to_vpa(&self) -> Vpa {
        let parse_list = |list: &ResourceList| list.parse_amounts().unwrap_or_default();
        let to_policy = |policy: &ContainerPolicy| VpaPolicy {
            controlled: PerResource::from_fn(|resource| {
                let controlled_names = policy.controlled_resources.as_ref();
                policy.mode != "Off"
                    && controlled_names.is_none_or(|names| names.iter().any(|name| name == resource.as_key()))
            }),
            min_allowed: parse_list(&policy.min_allowed),
            max_allowed: parse_list(&policy.max_allowed),
        };
        let to_bounds = |recommendation: &Recommendation| {
            PerResource::from_fn(|resource| {
                let target = parse_list(&recommendation.target)[resource]?;
                let get_bound_or_target = |list| parse_list(list)[resource].unwrap_or(target);
                Some(Bounds {
                    lower: get_bound_or_target(&recommendation.lower_bound),
                    target,
                    upper: get_bound_or_target(&recommendation.upper_bound),
                })
            })
        };
        let policies = self.spec.resource_policy.container_policies.iter();
        let recommendations = self.status.recommendation.container_recommendations.iter();
        Vpa {
            name: self.metadata.name.clone(),
            mode: self.spec.update_policy.update_mode.clone().unwrap_or_else(|| "Recreate".to_owned()),
            policies: policies.map(|entry| (entry.container_name.clone(), to_policy(entry))).collect(),
            recommendations: recommendations
                .map(|entry| (entry.container_name.clone(), to_bounds(entry)))
                .collect(),
        }
    }
}
