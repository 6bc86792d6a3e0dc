//! Generates a VPA for each workload, with bounds derived from the workload's usage history.

use super::manifest::{GeneratedManifests, build_manifest, build_quantity_map};
use super::note::{GenerateNote, VpaSkipReason};
use crate::k8s::inventory::{InventoryKind, LimitRange};
use crate::k8s::kind::Kind;
use crate::k8s::resource::{Amount, PerResource, Resource};
use crate::k8s::rules::limit_range::find_rejection_reason;
use crate::k8s::rules::pod::Pod;
use crate::k8s::workload::{Qos, Role, Workload};
use crate::sizing::advice::{Code, ContainerAdvice, Report, WorkloadAdvice};
use crate::sizing::usage::history::Snapshot;
use crate::yaml::YamlValue;

/// The `updateMode` of a generated VPA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VpaUpdateMode {
    Off,
    Initial,
    Recreate,
    InPlaceOrRecreate,
}

impl VpaUpdateMode {
    pub const ALL: [Self; 4] = [Self::Off, Self::Initial, Self::Recreate, Self::InPlaceOrRecreate];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Off => "Off",
            Self::Initial => "Initial",
            Self::Recreate => "Recreate",
            Self::InPlaceOrRecreate => "InPlaceOrRecreate",
        }
    }
}

/// `[minAllowed, maxAllowed]` for each resource that the VPA controls.
type AllowedRanges = PerResource<Option<[Amount; 2]>>;

struct VpaTarget<'a> {
    workload: &'a Workload,
    limit_ranges: &'a [&'a LimitRange],
    pod: Pod<'a>,
}

pub fn generate_vpas(snapshot: &Snapshot, report: &Report, mode: VpaUpdateMode) -> GeneratedManifests {
    let mut generated = GeneratedManifests::default();
    for (workload, advice) in
        snapshot.workloads.iter().map(|history| &history.workload).zip(&report.workloads)
    {
        let name = format!("{}-{}", workload.id.name, workload.id.kind.as_str().to_lowercase());
        let skip_reason = match (&workload.vpa, &workload.controller) {
            (Some(vpa), _) if vpa.name != name => Some(VpaSkipReason::ExistingVpa(vpa.name.clone())),
            (_, Some(owner)) => Some(VpaSkipReason::OwnedWorkload(owner.clone())),
            _ if advice.containers.iter().all(|container| container.has_note(Code::Excluded)) => {
                Some(VpaSkipReason::Excluded)
            }
            _ if workload.id.kind == Kind::Pod => Some(VpaSkipReason::BarePod),
            _ if advice.containers.iter().all(|container| container.bounds.cpu.is_none()) => {
                Some(VpaSkipReason::InsufficientHistory)
            }
            _ if mode != VpaUpdateMode::Off
                && snapshot.constraints.unavailable_kinds.contains(&InventoryKind::Hpas) =>
            {
                Some(VpaSkipReason::HpasUnavailable)
            }
            _ => None,
        };
        let ranges = snapshot.constraints.get_limit_ranges(&workload.id.namespace);
        let target =
            VpaTarget { workload, limit_ranges: &ranges, pod: Pod::new(&workload.template, &ranges) };
        match skip_reason.map_or_else(|| target.build_spec(advice, mode), Err) {
            Ok(spec) => generated.objects.push(build_manifest(
                "autoscaling.k8s.io/v1",
                "VerticalPodAutoscaler",
                &workload.id.namespace,
                &name,
                spec,
            )),
            Err(reason) => {
                generated.notes.push(GenerateNote::VpaSkipped { workload: workload.id.clone(), reason })
            }
        }
    }
    generated
}

impl VpaTarget<'_> {
    /// True only for Guaranteed pods. For other pods, scaling limits with requests could lower a limit below
    /// the peak usage.
    fn should_scale_limits(&self) -> bool {
        self.pod.compute_qos_class() == Qos::Guaranteed
    }

    fn build_spec(&self, advice: &WorkloadAdvice, mode: VpaUpdateMode) -> Result<YamlValue, VpaSkipReason> {
        let Workload { template, api_version, id, .. } = self.workload;
        // The VPA sizes neither init containers nor native sidecars.
        let sized_containers = template
            .containers
            .iter()
            .enumerate()
            .filter(|(_, container)| container.role == Role::Regular && !container.is_injected);
        let allowed_ranges: Vec<_> = sized_containers
            .filter_map(|(index, container)| Some((index, advice.find_container(&container.name)?)))
            .filter(|(_, advice)| !advice.has_note(Code::Excluded))
            .map(|(index, advice)| {
                (index, PerResource::from_fn(|resource| self.compute_allowed_range(index, advice, resource)))
            })
            .filter(|(_, allowed_ranges)| allowed_ranges.cpu.or(allowed_ranges.memory).is_some())
            .collect();
        if allowed_ranges.is_empty() {
            return Err(VpaSkipReason::HpaConflict);
        }
        if let Some(reason) = [0, 1]
            .into_iter()
            .find_map(|bound_index| self.find_rejection_at_bound(bound_index, &allowed_ranges))
        {
            return Err(VpaSkipReason::PodsRejected(reason));
        }
        let policies = allowed_ranges.iter().map(|(index, allowed_ranges)| {
            self.build_container_policy(&template.containers[*index].name, allowed_ranges)
        });
        let wildcard_policy = YamlValue::from_entries([
            ("containerName", YamlValue::from_string("*")),
            ("mode", YamlValue::from_string("Off")),
        ]);
        let target = [("apiVersion", api_version.as_str()), ("kind", id.kind.as_str()), ("name", &id.name)];
        Ok(YamlValue::from_entries([
            (
                "targetRef",
                YamlValue::from_entries(target.map(|(key, text)| (key, YamlValue::from_string(text)))),
            ),
            (
                "updatePolicy",
                YamlValue::from_entries([("updateMode", YamlValue::from_string(mode.as_str()))]),
            ),
            (
                "resourcePolicy",
                YamlValue::from_entries([(
                    "containerPolicies",
                    YamlValue::List(policies.chain([wildcard_policy]).collect()),
                )]),
            ),
        ]))
    }

    /// A VPA's bounds take precedence over a LimitRange, so they must be within the LimitRange's bounds.
    fn compute_allowed_range(
        &self,
        index: usize,
        advice: &ContainerAdvice,
        resource: Resource,
    ) -> Option<[Amount; 2]> {
        let paused_metrics = self.workload.paused_triggers.iter().map(|trigger| &trigger.metric);
        let mut metrics = self.workload.hpas.iter().flat_map(|hpa| &hpa.metrics).chain(paused_metrics);
        let is_hpa_metric = metrics.any(|metric| {
            metric.resource == resource
                && metric.container.as_ref().is_none_or(|name| *name == advice.container)
        });
        if is_hpa_metric {
            return None;
        }
        let (bounds, recommended) = (advice.bounds[resource]?, advice.recommended[resource]);
        let iter_container_ranges = || self.limit_ranges.iter().filter(|range| !range.is_per_pod);
        let min_for_limit =
            match self.should_scale_limits() || self.workload.template.platform.enforces_requests() {
                true => recommended.request,
                false => iter_container_ranges()
                    .filter_map(|range| range.max_ratio[resource])
                    .min()
                    .zip(self.pod.container_resources[index][resource].limit.max(recommended.limit))
                    .map(|(ratio, limit)| {
                        // Add 1, because the API server's floating-point division may reject an exact ratio.
                        let min_request = resource
                            .round_up_amount(limit.scale_by(1000.0 / ratio.max(1) as f64) + Amount(1));
                        min_request.min(limit)
                    }),
            };
        let min_allowed = iter_container_ranges()
            .filter_map(|range| range.min[resource])
            .chain(min_for_limit)
            .fold(bounds.lower.max(advice.request_floor[resource]), Amount::max);
        let max_allowed = iter_container_ranges()
            .filter_map(|range| range.max[resource])
            .fold(bounds.upper.scale_by(2.0).max(min_allowed), Amount::min);
        Some([min_allowed.min(max_allowed), max_allowed])
    }

    /// Returns the reason that a LimitRange would reject the pod with every container at `minAllowed`
    /// (`bound_index` 0) or `maxAllowed` (`bound_index` 1).
    fn find_rejection_at_bound(
        &self,
        bound_index: usize,
        allowed_ranges: &[(usize, AllowedRanges)],
    ) -> Option<String> {
        let mut template = self.workload.template.clone();
        for (index, allowed_ranges) in allowed_ranges {
            for (resource, amount) in Resource::ALL
                .into_iter()
                .filter_map(|resource| Some((resource, allowed_ranges[resource]?[bound_index])))
            {
                let limit = if self.should_scale_limits() {
                    Some(amount)
                } else {
                    self.pod.container_resources[*index][resource].limit
                };
                let values = &mut template.containers[*index].resources[resource];
                (values.request, values.limit) = (Some(amount.min(limit.unwrap_or(amount))), limit);
            }
        }
        let pod = Pod::new(&template, self.limit_ranges);
        Resource::ALL.into_iter().find_map(|resource| {
            self.limit_ranges.iter().find_map(|range| find_rejection_reason(range, &pod, resource))
        })
    }

    fn build_container_policy(&self, container: &str, allowed_ranges: &AllowedRanges) -> YamlValue {
        let controlled_resources = Resource::ALL
            .into_iter()
            .filter(|resource| allowed_ranges[*resource].is_some())
            .map(|resource| YamlValue::from_string(resource.as_key()));
        let build_bound = |bound_index: usize| {
            build_quantity_map(PerResource::from_fn(|resource| Some(allowed_ranges[resource]?[bound_index])))
        };
        YamlValue::from_entries([
            ("containerName", YamlValue::from_string(container)),
            ("controlledResources", YamlValue::List(controlled_resources.collect())),
            (
                "controlledValues",
                YamlValue::from_string(if self.should_scale_limits() {
                    "RequestsAndLimits"
                } else {
                    "RequestsOnly"
                }),
            ),
            ("minAllowed", build_bound(0)),
            ("maxAllowed", build_bound(1)),
        ])
    }
}
