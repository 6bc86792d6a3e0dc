//! Property tests of the sizing invariants, on random workloads.

use std::f64::consts::TAU;

use kubectl_rightsize::k8s::autoscaler::HpaTarget;
use kubectl_rightsize::k8s::inventory::{LimitRange, Quota};
use kubectl_rightsize::k8s::resource::{Amount, Field, PerResource, RequestAndLimit, Resource};
use kubectl_rightsize::k8s::rules::limit_range::find_rejection_reason;
use kubectl_rightsize::k8s::rules::pod::Pod;
use kubectl_rightsize::k8s::runtime::FixedHeap;
use kubectl_rightsize::k8s::workload::Qos;
use kubectl_rightsize::sizing::policy::Strategy as SizingStrategy;
use kubectl_rightsize::sizing::usage::history::ResourceInterval;
use proptest::option::weighted;
use proptest::prelude::*;

use super::{WorkloadFixture, format_resources, parse_resources};

#[derive(Clone, Debug)]
struct ContainerProfile {
    /// For CPU and memory: the request in millicores or mebibytes, and the limit as a multiple of the
    /// request.
    declared_resources: [(Option<u64>, Option<u64>); 2],
    cores: f64,
    mebibytes: f64,
    spike_factor: f64,
    daily_growth_rate: f64,
    is_oom_killed: bool,
    is_jvm: bool,
    heap_mebibytes: Option<u64>,
}

fn generate_container_profile() -> impl Strategy<Value = ContainerProfile> {
    let generate_request_and_limit = || (weighted(0.85, 20_u64..3000), weighted(0.7, 1_u64..6));
    let usage = (0.0..2.0, 5.0..2000.0, weighted(0.3, 1.0..6.0), weighted(0.15, 0.02..0.07));
    (
        [generate_request_and_limit(), generate_request_and_limit()],
        usage,
        prop::bool::weighted(0.2),
        prop::bool::weighted(0.15),
        weighted(0.15, 100_u64..3000),
    )
        .prop_map(
            |(declared, (cores, mebibytes, spike, growth), is_oom_killed, is_jvm, heap_mebibytes)| {
                ContainerProfile {
                    declared_resources: declared,
                    cores,
                    mebibytes,
                    spike_factor: spike.unwrap_or(1.0),
                    daily_growth_rate: growth.unwrap_or(0.0),
                    is_oom_killed,
                    is_jvm,
                    heap_mebibytes,
                }
            },
        )
}

/// The random parameters of one workload.
struct WorkloadProfile {
    profiles: Vec<ContainerProfile>,
    history_days: f64,
    is_guaranteed: bool,
    uses_vpa_strategy: bool,
    /// `minReplicas`, `maxReplicas`, whether the metric is CPU, and the target percentage.
    hpa: Option<(u32, u32, bool, u32)>,
    range: Option<LimitRangeProfile>,
    remaining_quota: Option<u64>,
}

/// Whether the LimitRange is per pod, its minimum, its maximum and its maximum ratio in thousandths.
type LimitRangeProfile = (bool, Option<u64>, Option<u64>, Option<u64>);

fn build_fixture(workload: WorkloadProfile) -> WorkloadFixture {
    let WorkloadProfile {
        profiles,
        history_days,
        is_guaranteed,
        uses_vpa_strategy,
        hpa,
        range,
        remaining_quota,
    } = workload;
    let to_amount = |resource, count| {
        if resource == Resource::Cpu { Amount(count) } else { Amount::from_mebibytes(count) }
    };
    let mut fixture =
        WorkloadFixture::new("- - - -").with_changes(|fixture| fixture.get_containers_mut().clear());
    for (index, profile) in profiles.iter().enumerate() {
        let declared = PerResource::from_fn(|resource| match profile.declared_resources[resource as usize] {
            (request, _) if is_guaranteed => RequestAndLimit {
                request: Some(to_amount(resource, request.unwrap_or(500))),
                limit: Some(to_amount(resource, request.unwrap_or(500))),
            },
            (request, factor) => RequestAndLimit {
                request: request.map(|count| to_amount(resource, count)),
                limit: factor.map(|factor| to_amount(resource, factor * request.unwrap_or(200))),
            },
        });
        fixture = fixture.with_container(&format!("c{index}"), &format_resources(declared));
        for pod in ["web-0", "web-1"] {
            fixture = fixture.with_pod_history(pod, -history_days..0.0, |day| {
                let (daily_factor, spike) =
                    (1.0 + 0.2 * (TAU * day).sin(), if day == -1.0 { profile.spike_factor } else { 1.0 });
                (
                    profile.cores * daily_factor * spike,
                    profile.mebibytes * daily_factor * spike * (1.0 + profile.daily_growth_rate * day),
                )
            });
        }
        if profile.is_oom_killed {
            fixture = fixture.with_oom_kill(-0.5, declared.memory.limit.map(|limit| limit.0 >> 20));
        }
        let runtime = &mut fixture.get_containers_mut()[index].runtime;
        (runtime.is_jvm, runtime.fixed_heap) = (
            profile.is_jvm,
            profile
                .heap_mebibytes
                .map(|size| FixedHeap { size: Amount::from_mebibytes(size), setting: "-Xmx".into() }),
        );
    }
    if let Some((min, max, scales_on_cpu, percent)) = hpa {
        fixture = fixture.with_hpa(
            min..max,
            if scales_on_cpu { Resource::Cpu } else { Resource::Memory },
            HpaTarget::Utilization(percent),
        );
    }
    if let Some((is_per_pod, min, max, ratio)) = range {
        let to_amounts = |count: Option<u64>| {
            PerResource::from_fn(|resource| count.map(|count| to_amount(resource, count)))
        };
        let max_ratio = PerResource { cpu: None, memory: ratio };
        fixture.constraints.limit_ranges.push(LimitRange {
            namespace: "shop".into(),
            is_per_pod,
            min: to_amounts(min),
            max: to_amounts(max),
            max_ratio,
            ..LimitRange::default()
        });
    }
    if let Some(remaining_quota) = remaining_quota {
        fixture.constraints.quotas.push(Quota {
            namespace: "shop".into(),
            hard: parse_resources(&format!("{remaining_quota}m - {remaining_quota}Mi -")),
            used: parse_resources("0 - 0 -"),
            ..Quota::default()
        });
    }
    fixture.with_changes(|fixture| {
        fixture.policy.strategy =
            if uses_vpa_strategy { SizingStrategy::Vpa } else { SizingStrategy::Percentile }
    })
}

prop_compose! {
    pub fn generate_fixture()(
        profiles in prop::collection::vec(generate_container_profile(), 1..3),
        history_days in prop::sample::select(vec![0.0, 2.0, 5.0, 14.0, 14.0, 14.0]),
        is_guaranteed in prop::bool::weighted(0.25),
        uses_vpa_strategy in prop::bool::weighted(0.25),
        hpa in weighted(0.3, (1_u32..3, 2_u32..6, any::<bool>(), 20_u32..120)),
        range in weighted(0.3, (
            any::<bool>(),
            weighted(0.5, 20_u64..200),
            weighted(0.5, 2000_u64..20_000),
            weighted(0.4, 1000_u64..6000),
        )),
        remaining_quota in weighted(0.2, 0_u64..2000),
    ) -> WorkloadFixture {
        build_fixture(WorkloadProfile {
            profiles, history_days, is_guaranteed, uses_vpa_strategy, hpa, range, remaining_quota,
        })
    }
}

fn check_invariants(fixture: &WorkloadFixture) -> Result<(), TestCaseError> {
    let advice = fixture.compute_advice();
    let diagnostics: Vec<_> = advice
        .containers
        .iter()
        .map(|container| {
            (
                format_resources(container.current),
                format_resources(container.recommended),
                container.trace.iter().map(ToString::to_string).collect::<Vec<_>>(),
            )
        })
        .collect();
    for container in &advice.containers {
        for resource in Resource::ALL {
            prop_assert!(
                container.bounds[resource]
                    .is_none_or(|bounds| bounds.lower <= bounds.target && bounds.target <= bounds.upper),
                "bounds: {diagnostics:#?}"
            );
            let RequestAndLimit { request, limit } = container.recommended[resource];
            prop_assert!(limit.is_none() || request <= limit, "request above limit: {diagnostics:#?}");
        }
        let (limit, peak) = (
            container.get_change(Resource::Memory, Field::Limit),
            container.usage.memory.map_or(0.0, |usage| usage.max),
        );
        let is_exempt_from_peak_check = limit.current == limit.recommended
            && (container.bounds.memory.is_none()
                || !fixture.constraints.limit_ranges.is_empty()
                || !fixture.constraints.quotas.is_empty());
        prop_assert!(
            is_exempt_from_peak_check || limit.recommended.is_none_or(|limit| limit.as_f64() >= peak),
            "limit under the peak: {diagnostics:#?}"
        );
    }

    let applied = fixture.clone().with_changes(|fixture| fixture.apply_advice(&advice));
    let (before, after) = (
        Pod::new(&fixture.history.workload.template, &[]),
        Pod::new(&applied.history.workload.template, &[]),
    );
    prop_assert!(
        before.compute_qos_class() != Qos::Guaranteed || after.compute_qos_class() == Qos::Guaranteed,
        "QoS: {diagnostics:#?}"
    );
    for resource in Resource::ALL {
        for range in &fixture.constraints.limit_ranges {
            let is_admitted = |pod: &Pod| find_rejection_reason(range, pod, resource).is_none();
            prop_assert!(!is_admitted(&before) || is_admitted(&after), "LimitRange: {diagnostics:#?}");
        }
        for quota in &fixture.constraints.quotas {
            let max_request = before.compute_effective_amount(resource, Field::Request)
                + quota.hard[resource].request.unwrap();
            prop_assert!(
                after.compute_effective_amount(resource, Field::Request) <= max_request,
                "quota: {diagnostics:#?}"
            );
        }
    }
    Ok(())
}

fn check_idempotence(mut fixture: WorkloadFixture) -> Result<(), TestCaseError> {
    // Shared quota and per-pod LimitRange capacity depend on the applied values, and a pod that
    // admission rejects has no history. Both cases are excluded.
    fixture.constraints.quotas.clear();
    fixture
        .constraints
        .limit_ranges
        .retain(|range| !range.is_per_pod || fixture.history.workload.template.containers.len() == 1);
    let declared_resources: Vec<_> = fixture
        .get_containers_mut()
        .iter()
        .map(|container| (container.name.clone(), container.resources))
        .collect();
    for history in &mut fixture.history.container_histories {
        let resources = declared_resources.iter().find(|(name, _)| *name == history.container).unwrap().1;
        history.metrics.intervals.push(ResourceInterval { resources, ..ResourceInterval::default() });
    }
    let pod = Pod::new(&fixture.history.workload.template, &[]);
    fixture.constraints.limit_ranges.retain(|range| {
        Resource::ALL.into_iter().all(|resource| find_rejection_reason(range, &pod, resource).is_none())
    });
    let first = fixture.compute_advice();
    fixture.apply_advice(&first);
    for (first, second) in first.containers.iter().zip(fixture.compute_advice().containers) {
        let diagnostics = [first, &second].map(|advice| {
            (
                format_resources(advice.current),
                advice.trace.iter().map(ToString::to_string).collect::<Vec<_>>(),
            )
        });
        prop_assert_eq!(
            format_resources(second.recommended),
            format_resources(second.current),
            "{:#?}",
            diagnostics
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::create_seeded_config(600))]

    #[test]
    fn advise_satisfies_invariants(fixture in generate_fixture()) {
        check_invariants(&fixture)?;
    }

    #[test]
    fn advise_is_idempotent(fixture in generate_fixture()) {
        check_idempotence(fixture)?;
    }
}
