//! Pod resource rules: API server defaulting and validation, scheduler totals and QoS classes.

use crate::k8s::inventory::LimitRange;
use crate::k8s::resource::{Amount, Field, PerResource, RequestAndLimit, Resource, Resources};
use crate::k8s::workload::{PodTemplate, Qos, Role};

/// A missing request defaults to the declared limit before any LimitRange default applies.
pub fn apply_defaults(declared: Resources, ranges: &[&LimitRange]) -> Resources {
    PerResource::from_fn(|resource| {
        let find_default = |field: Field| {
            ranges.iter().filter(|range| !range.is_per_pod).find_map(|range| range.defaults[resource][field])
        };
        let RequestAndLimit { request, limit } = declared[resource];
        RequestAndLimit {
            request: request.or(limit).or(find_default(Field::Request)),
            limit: limit.or(find_default(Field::Limit)),
        }
    })
}

/// Returns the minimum memory request for `limit`: `share` of the limit, or the limit minus
/// `TOLERATED_OVERCOMMIT` if that is smaller, because that overcommit is too small to cause node memory
/// pressure.
pub fn compute_min_memory_request(limit: Amount, share: f64) -> Amount {
    const TOLERATED_OVERCOMMIT: Amount = Amount::from_mebibytes(256);
    limit.scale_by(share).min(Amount(limit.0.saturating_sub(TOLERATED_OVERCOMMIT.0)))
}

/// The reason that the API server would reject a pod, and the invalid field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdmissionRejection {
    /// Index in the template's containers, or `None` for a pod-level violation.
    pub container_index: Option<usize>,
    pub field: Field,
    pub reason: String,
}

/// A pod template with admission defaults applied.
#[derive(Clone, Debug)]
pub struct Pod<'a> {
    pub template: &'a PodTemplate,
    /// The defaulted values of the template's containers, in their order.
    pub container_resources: Vec<Resources>,
    /// Pod-level `spec.resources`.
    pub pod_level_resources: Resources,
}

impl<'a> Pod<'a> {
    pub fn new(template: &'a PodTemplate, ranges: &[&LimitRange]) -> Self {
        Self {
            template,
            pod_level_resources: template.resources,
            container_resources: template
                .containers
                .iter()
                .map(|container| apply_defaults(container.resources, ranges))
                .collect(),
        }
    }

    /// Returns the peak sum over containers that run concurrently, or `None` if no container sets `field`.
    pub fn compute_containers_total(&self, resource: Resource, field: Field) -> Option<Amount> {
        let (mut sidecars, mut regular, mut startup) = (Amount::ZERO, Amount::ZERO, Amount::ZERO);
        for (container, values) in self.template.containers.iter().zip(&self.container_resources) {
            let value = values[resource][field].unwrap_or_default();
            match container.role {
                Role::Regular => regular = regular + value,
                Role::Sidecar => sidecars = sidecars + value,
                Role::Init => startup = startup.max(sidecars + value),
            }
        }
        self.container_resources
            .iter()
            .any(|values| values[resource][field].is_some())
            .then_some(startup.max(sidecars + regular))
    }

    /// The pod-level value where there is one, else the containers' total.
    pub fn compute_total(&self, resource: Resource, field: Field) -> Option<Amount> {
        let pod_level = self.pod_level_resources[resource];
        // With only a pod-level limit, the request defaults to the containers' total, or else to that limit.
        pod_level[field].or_else(|| self.compute_containers_total(resource, field)).or(pod_level.limit)
    }

    pub fn compute_totals(&self, resource: Resource) -> RequestAndLimit {
        RequestAndLimit {
            request: self.compute_total(resource, Field::Request),
            limit: self.compute_total(resource, Field::Limit),
        }
    }

    /// Returns the total including pod overhead, which the scheduler reserves and a ResourceQuota counts.
    pub fn compute_effective_amount(&self, resource: Resource, field: Field) -> Amount {
        let total = self.compute_total(resource, field).unwrap_or_default();
        let has_overhead = field == Field::Request || total > Amount::ZERO;
        if has_overhead { total + self.template.overhead[resource].unwrap_or_default() } else { total }
    }

    pub fn compute_effective_resources(&self) -> Resources {
        PerResource::from_fn(|resource| RequestAndLimit {
            request: Some(self.compute_effective_amount(resource, Field::Request)),
            limit: Some(self.compute_effective_amount(resource, Field::Limit)),
        })
    }

    pub fn has_pod_level_resources(&self) -> bool {
        self.pod_level_resources != Resources::default()
    }

    pub fn compute_qos_class(&self) -> Qos {
        let pod_level = [PerResource::from_fn(|resource| RequestAndLimit {
            request: self.compute_total(resource, Field::Request),
            limit: self.pod_level_resources[resource].limit,
        })];
        let values = if self.has_pod_level_resources() { &pod_level[..] } else { &self.container_resources };
        let mut pairs = values.iter().flat_map(|values| [values.cpu, values.memory]);
        let is_set = |value: Option<Amount>| value > Some(Amount::ZERO);
        if pairs.clone().all(|pair| is_set(pair.limit) && pair.request == pair.limit) {
            Qos::Guaranteed
        } else if pairs.any(|pair| is_set(pair.request) || is_set(pair.limit)) {
            Qos::Burstable
        } else {
            Qos::BestEffort
        }
    }

    /// Returns the first API server validation error for `resource`, independent of any LimitRange.
    pub fn find_validation_error(&self, resource: Resource) -> Option<String> {
        self.find_pod_level_violations(resource)
            .into_iter()
            .chain(self.find_requests_above_limits(resource))
            .next()
            .map(|rejection| rejection.reason)
    }

    pub fn find_requests_above_limits(&self, resource: Resource) -> impl Iterator<Item = AdmissionRejection> {
        self.container_resources.iter().enumerate().filter_map(move |(index, values)| {
            let (request, limit) = values[resource]
                .request
                .zip(values[resource].limit)
                .filter(|(request, limit)| request > limit)?;
            let reason = format!(
                "the {resource} request {} is above the limit {}",
                resource.format_amount(request),
                resource.format_amount(limit)
            );
            Some(AdmissionRejection { container_index: Some(index), field: Field::Request, reason })
        })
    }

    pub fn find_pod_level_violations(&self, resource: Resource) -> Vec<AdmissionRejection> {
        let (pod_level, format_value) =
            (self.pod_level_resources[resource], |amount| resource.format_amount(amount));
        let requested = self.compute_containers_total(resource, Field::Request).unwrap_or_default();
        let exceeded = [Field::Limit, Field::Request]
            .into_iter()
            .find_map(|field| Some((field, pod_level[field].filter(|maximum| requested > *maximum)?)));
        let request_rejection = exceeded.map(|(field, maximum)| AdmissionRejection {
            container_index: None,
            field,
            reason: format!(
                "the containers' {resource} requests, {}, exceed the pod-level value {}",
                format_value(requested),
                format_value(maximum)
            ),
        });
        // The API server does not validate init container limits against the pod-level limit.
        let regular = self
            .container_resources
            .iter()
            .enumerate()
            .filter(|(index, _)| self.template.containers[*index].role == Role::Regular);
        let limit_rejections = regular.filter_map(|(index, values)| {
            let (limit, maximum) =
                values[resource].limit.zip(pod_level.limit).filter(|(limit, maximum)| limit > maximum)?;
            let reason = format!(
                "a {resource} limit of {} exceeds the pod-level limit {}",
                format_value(limit),
                format_value(maximum)
            );
            Some(AdmissionRejection { container_index: Some(index), field: Field::Limit, reason })
        });
        request_rejection.into_iter().chain(limit_rejections).collect()
    }
}

/// If any pod-level limit is set, defaults the pod-level requests. The API server does this before it applies
/// LimitRange defaults to the containers.
pub fn fill_pod_level_requests(template: &mut PodTemplate) {
    if template.resources.cpu.limit.or(template.resources.memory.limit).is_some() {
        let pod = Pod::new(template, &[]);
        let requests = PerResource::from_fn(|resource| pod.compute_total(resource, Field::Request));
        Resource::ALL
            .into_iter()
            .for_each(|resource| template.resources[resource].request = requests[resource]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::k8s::workload::Container;

    fn build_resources(request: Option<u64>, limit: Option<u64>) -> Resources {
        PerResource::from_fn(|_| RequestAndLimit { request: request.map(Amount), limit: limit.map(Amount) })
    }

    fn build_template(containers: &[(Role, Resources)]) -> PodTemplate {
        let containers =
            containers.iter().map(|&(role, resources)| Container { role, resources, ..Container::default() });
        PodTemplate { containers: containers.collect(), ..PodTemplate::default() }
    }

    #[test]
    fn apply_defaults_prefers_limit_over_default_request() {
        let range = LimitRange { defaults: build_resources(Some(100), Some(500)), ..LimitRange::default() };
        assert_eq!(
            apply_defaults(build_resources(None, Some(300)), &[&range]),
            build_resources(Some(300), Some(300))
        );
        assert_eq!(
            apply_defaults(build_resources(None, None), &[&range]),
            build_resources(Some(100), Some(500))
        );
    }

    #[test]
    fn effective_request_adds_preceding_sidecars_to_init_container() {
        let compute_cpu_request = |roles: [(Role, u64); 4]| {
            let template =
                build_template(&roles.map(|(role, request)| (role, build_resources(Some(request), None))));
            Pod::new(&template, &[]).compute_effective_amount(Resource::Cpu, Field::Request).0
        };
        assert_eq!(
            compute_cpu_request([
                (Role::Sidecar, 10),
                (Role::Init, 500),
                (Role::Sidecar, 20),
                (Role::Regular, 100)
            ]),
            510
        );
        assert_eq!(
            compute_cpu_request([
                (Role::Sidecar, 10),
                (Role::Init, 50),
                (Role::Sidecar, 20),
                (Role::Regular, 100)
            ]),
            130
        );
    }

    #[test]
    fn qos_class_includes_init_containers_and_treats_zero_as_unset() {
        let compute_qos =
            |containers: &[(Role, Resources)]| Pod::new(&build_template(containers), &[]).compute_qos_class();
        assert_eq!(compute_qos(&[(Role::Regular, build_resources(None, Some(1)))]), Qos::Guaranteed);
        assert_eq!(
            compute_qos(&[
                (Role::Init, build_resources(None, None)),
                (Role::Regular, build_resources(None, Some(1)))
            ]),
            Qos::Burstable
        );
        assert_eq!(compute_qos(&[(Role::Regular, build_resources(Some(0), Some(0)))]), Qos::BestEffort);
    }
}
