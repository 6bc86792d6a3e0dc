//! The schemas of `-o json` and `-o yaml`. CPU is in cores and memory in bytes.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use crate::k8s::resource::{Amount, Bounds, PerResource, RequestAndLimit, Resource, Resources};
use crate::k8s::time::{Window, format_rfc3339};
use crate::k8s::workload::Role;
use crate::sizing::advice::{Change, ContainerAdvice, Reason, Status, Usage, WorkloadAdvice};
use crate::sizing::backtest::{Backtest, Candidate, ContainerBacktest};
use crate::sizing::explanation::Explanation;
use crate::sizing::profile::ResourceProfile;
use crate::sizing::report_view::{Cost, ReportView, SortKey, Totals, ViewOptions};
use crate::sizing::usage::origin::DataOrigin;

const SCHEMA_VERSION: u32 = 1;

/// A number that is serialized without a decimal point if it is an integer.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum OutputNumber {
    Integer(u64),
    Decimal(f64),
}

impl OutputNumber {
    pub fn from_rounded(value: f64) -> Self {
        let value = (value * 1e6).round() / 1e6;
        if value.fract() == 0.0 { Self::Integer(value as u64) } else { Self::Decimal(value) }
    }

    pub fn from_usage(resource: Resource, value: f64) -> Self {
        if resource == Resource::Memory {
            Self::Integer(value.round() as u64)
        } else {
            Self::from_rounded(value)
        }
    }

    fn from_amount(resource: Resource, amount: Option<Amount>) -> Option<Self> {
        amount.map(|amount| Self::from_usage(resource, resource.to_base_units(amount)))
    }
}

impl fmt::Display for OutputNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(f),
            Self::Decimal(number) => number.fmt(f),
        }
    }
}

/// The usage, bounds, and current and recommended values of one resource of a container.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceRow {
    pub usage: UsageRow,
    pub current: RequestLimitRow,
    pub bounds: BoundsRow,
    pub recommended: RequestLimitRow,
    pub hpa_target: Option<Change<u32>>,
    vpa: Option<BoundsRow>,
}

/// The usage percentiles and maximum of one resource.
#[derive(Serialize)]
pub struct UsageRow {
    pub p50: Option<OutputNumber>,
    pub p90: Option<OutputNumber>,
    pub p95: Option<OutputNumber>,
    pub p99: Option<OutputNumber>,
    pub max: Option<OutputNumber>,
}

/// The request and limit of one resource.
#[derive(Serialize)]
pub struct RequestLimitRow {
    pub request: Option<OutputNumber>,
    pub limit: Option<OutputNumber>,
}

/// The lower bound, target and upper bound of a recommendation.
#[derive(Serialize)]
pub struct BoundsRow {
    pub lower: Option<OutputNumber>,
    pub target: Option<OutputNumber>,
    pub upper: Option<OutputNumber>,
}

fn build_request_limit_row(resource: Resource, values: RequestAndLimit) -> RequestLimitRow {
    RequestLimitRow {
        request: OutputNumber::from_amount(resource, values.request),
        limit: OutputNumber::from_amount(resource, values.limit),
    }
}

fn build_request_limit_rows(values: Resources) -> PerResource<RequestLimitRow> {
    PerResource::from_fn(|resource| build_request_limit_row(resource, values[resource]))
}

impl ResourceRow {
    pub fn from_advice(workload: &WorkloadAdvice, advice: &ContainerAdvice, resource: Resource) -> Self {
        let get_usage = |select_statistic: fn(Usage) -> f64| {
            advice.usage[resource].map(|usage| OutputNumber::from_usage(resource, select_statistic(usage)))
        };
        let build_bounds_row = |bounds: Option<Bounds>| {
            let get_bound =
                |select: fn(Bounds) -> Amount| OutputNumber::from_amount(resource, bounds.map(select));
            BoundsRow {
                lower: get_bound(|bounds| bounds.lower),
                target: get_bound(|bounds| bounds.target),
                upper: get_bound(|bounds| bounds.upper),
            }
        };
        Self {
            usage: UsageRow {
                p50: get_usage(|usage| usage.p50),
                p90: get_usage(|usage| usage.p90),
                p95: get_usage(|usage| usage.p95),
                p99: get_usage(|usage| usage.p99),
                max: get_usage(|usage| usage.max),
            },
            current: build_request_limit_row(resource, advice.current[resource]),
            bounds: build_bounds_row(advice.bounds[resource]),
            recommended: build_request_limit_row(resource, advice.recommended[resource]),
            hpa_target: workload.find_hpa_target(advice, resource),
            vpa: advice.vpa[resource].map(|vpa| build_bounds_row(Some(vpa))),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ContainerRow<'a> {
    namespace: &'a str,
    kind: &'a str,
    workload: &'a str,
    container: &'a str,
    role: Role,
    replicas: u32,
    status: &'static str,
    history_seconds: i64,
    cpu: ResourceRow,
    memory: ResourceRow,
    oom_kills: usize,
    oom_floor: Option<OutputNumber>,
    throttled_ratio: Option<OutputNumber>,
    replica_hours: Option<Change<OutputNumber>>,
    patchable: bool,
    risk: Option<&'static str>,
    risk_reason: Option<String>,
    reasons: Vec<Value>,
    pod_resources: Option<Change<PerResource<RequestLimitRow>>>,
    notes: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    monthly_cost: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Value>,
}

fn to_reason_object(Reason { resource, field, note }: &Reason) -> Value {
    json!({
        "resource": resource.as_key(),
        "field": field.to_string(),
        "code": note.get_code().name(),
        "message": note.to_string(),
    })
}

fn build_container_row<'a>(workload: &'a WorkloadAdvice, advice: &'a ContainerAdvice) -> ContainerRow<'a> {
    ContainerRow {
        namespace: &workload.id.namespace,
        kind: workload.id.kind.as_str(),
        workload: &workload.id.name,
        container: &advice.container,
        role: advice.role,
        replicas: workload.replicas,
        status: advice.status.as_str(),
        history_seconds: advice.history_seconds,
        cpu: ResourceRow::from_advice(workload, advice, Resource::Cpu),
        memory: ResourceRow::from_advice(workload, advice, Resource::Memory),
        oom_kills: advice.oom_kill_count,
        oom_floor: OutputNumber::from_amount(Resource::Memory, advice.oom_floor),
        throttled_ratio: advice.throttled_ratio.map(OutputNumber::from_rounded),
        replica_hours: workload.replay.map(|replay| replay.replica_hours.map(OutputNumber::from_rounded)),
        patchable: advice.is_patchable,
        risk: advice.risk.as_ref().map(|risk| risk.level.as_str()),
        risk_reason: advice.risk.as_ref().map(ToString::to_string),
        reasons: advice.reasons.iter().map(to_reason_object).collect(),
        pod_resources: (workload.pod_resources.current != Resources::default())
            .then(|| workload.pod_resources.map(build_request_limit_rows)),
        notes: advice
            .iter_notes()
            .map(|note| json!({"code": note.code.name(), "message": note.to_string()}))
            .collect(),
        monthly_cost: None,
        explanation: None,
    }
}

#[derive(Serialize)]
struct OutputDocument<Row> {
    version: u32,
    window: Value,
    simulated: bool,
    cluster: Option<String>,
    containers: Vec<Row>,
    totals: Value,
}

fn build_document<Row>(
    window: Window,
    origin: &DataOrigin,
    containers: Vec<Row>,
    totals: Value,
) -> OutputDocument<Row> {
    let window = json!({
        "start": format_rfc3339(window.start),
        "end": format_rfc3339(window.end),
        "stepSeconds": window.step,
    });
    OutputDocument {
        version: SCHEMA_VERSION,
        window,
        simulated: origin.is_simulated,
        cluster: origin.cluster.clone(),
        containers,
        totals,
    }
}

fn build_cost_json(cost: Cost) -> Value {
    let round_to_cents = |amount: f64| OutputNumber::from_rounded((amount * 100.0).round().max(0.0) / 100.0);
    json!({
        "current": round_to_cents(cost.current),
        "recommended": round_to_cents(cost.get_recommended()),
        "savings": round_to_cents(cost.savings),
        "increases": round_to_cents(cost.increases),
    })
}

fn build_totals_json(totals: &Totals) -> Value {
    let get_total_requests =
        |resource| totals.reserved[resource].map(|units| OutputNumber::from_usage(resource, units));
    let status_counts =
        Status::ALL.map(|status| (status.as_str(), totals.status_counts.get(&status).unwrap_or(&0)));
    json!({
        "containers": totals.count_containers(),
        "statuses": BTreeMap::from(status_counts),
        "requests": PerResource::from_fn(get_total_requests),
        "monthlyCost": build_cost_json(totals.cost),
    })
}

pub fn build_report_document(
    ReportView { report, options, rows, totals: overall_totals, idle_rows, groups }: &ReportView,
) -> impl Serialize {
    let mut totals_json = build_totals_json(overall_totals);
    totals_json["prices"] = json!({
        "currency": options.prices.currency,
        "coreHour": options.prices.hourly.cpu,
        "gibHour": options.prices.hourly.memory,
    });
    let idle_cost: f64 =
        idle_rows.iter().map(|(_, advice)| options.prices.compute_cost(advice).current).sum();
    totals_json["idle"] = json!({
        "containers": idle_rows.len(),
        "monthlyCost": OutputNumber::from_rounded((idle_cost * 100.0).round() / 100.0),
    });
    if options.grouping.is_some() {
        totals_json["groups"] =
            groups.iter().map(|(name, group_totals)| (*name, build_totals_json(group_totals))).collect();
    }
    let rows = rows.iter().map(|(workload, advice)| ContainerRow {
        monthly_cost: Some(build_cost_json(options.prices.compute_cost(advice))),
        ..build_container_row(workload, advice)
    });
    build_document(report.window, &report.origin, rows.collect(), totals_json)
}

pub fn build_explanation_document(
    Explanation { report, workload, containers }: &Explanation,
) -> impl Serialize {
    let rows = containers.iter().map(|(advice, profile)| {
        let steps = advice.trace.iter().map(|stage| {
            json!({
                "code": stage.code.name(),
                "message": stage.to_string(),
                "values": build_request_limit_rows(stage.values),
            })
        });
        let kills = profile.oom_kills.iter().map(|(pod, kill)| {
            json!({
                "pod": pod,
                "at": format_rfc3339(kill.at),
                "limit": OutputNumber::from_amount(Resource::Memory, kill.limit),
            })
        });
        let build_profile = |resource| {
            profile.resources[resource]
                .as_ref()
                .map(|usage| build_usage_profile_json(resource, usage, report.window))
        };
        let explanation = json!({
            "steps": steps.collect::<Value>(),
            "kills": kills.collect::<Value>(),
            "cpu": build_profile(Resource::Cpu),
            "memory": build_profile(Resource::Memory),
        });
        ContainerRow { explanation: Some(explanation), ..build_container_row(workload, advice) }
    });
    build_document(
        report.window,
        &report.origin,
        rows.collect(),
        build_totals_json(&ViewOptions::default().build_view(report, SortKey::Name).totals),
    )
}

fn build_usage_profile_json(resource: Resource, resource_profile: &ResourceProfile, window: Window) -> Value {
    let to_number = |value| OutputNumber::from_usage(resource, value);
    let values: Vec<_> = resource_profile
        .max_series
        .get_step_range()
        .map(|step| resource_profile.max_series.get(step).map(|value| to_number(value.into())))
        .collect();
    let series_start = window.get_step_start(resource_profile.max_series.get_step_range().start);
    json!({
        "peak": {
            "value": to_number(resource_profile.peak.value),
            "pod": resource_profile.peak.pod,
            "at": format_rfc3339(resource_profile.peak.timestamp),
        },
        "startupMax": resource_profile.startup_max.map(to_number),
        "steady": resource_profile.steady_state.map(|[p95, max]| json!({
            "p95": to_number(p95),
            "max": to_number(max),
        })),
        "pods": resource_profile.p90_by_pod.iter().map(|(pod, p90)| json!({
            "pod": pod,
            "p90": to_number(*p90),
        })).collect::<Value>(),
        "series": {"start": format_rfc3339(series_start), "values": values},
    })
}

pub fn build_backtest_document(backtest: &Backtest) -> impl Serialize {
    let round_ratios = |ratios: PerResource<Option<f64>>| {
        PerResource::from_fn(|resource| ratios[resource].map(OutputNumber::from_rounded))
    };
    let build_container_json = |container_backtest: &ContainerBacktest| {
        let outcomes = Candidate::ALL.iter().zip(&container_backtest.outcomes).map(|(candidate, outcome)| {
            (
                candidate.get_name(),
                json!({
                    "values": build_request_limit_rows(outcome.values),
                    "oom": outcome.would_oom,
                    "causedOom": outcome.causes_oom,
                    "aboveRequest": round_ratios(outcome.fraction_above_request),
                }),
            )
        });
        json!({
            "namespace": container_backtest.workload.namespace,
            "kind": container_backtest.workload.kind,
            "workload": container_backtest.workload.name,
            "container": container_backtest.container,
            "sizedOnSeconds": container_backtest.training_period.0,
            "judgedOnSeconds": container_backtest.evaluation_period.0,
            "laterPeak": container_backtest.evaluation_peak.0,
            "candidates": outcomes.collect::<Value>(),
        })
    };
    let scores = Candidate::ALL.map(|candidate| {
        let score = backtest.compute_score(candidate);
        let requests =
            PerResource::from_fn(|resource| OutputNumber::from_usage(resource, score.requests[resource]));
        let score = json!({
            "ooms": score.oom_count,
            "causedOoms": score.caused_oom_count,
            "aboveRequest": round_ratios(score.fraction_above_request),
            "requests": requests,
            "memoryLimits": OutputNumber::from_usage(Resource::Memory, score.memory_limits),
            "withoutLimit": score.unlimited_container_count,
        });
        (candidate.get_name(), score)
    });
    let totals = json!({
        "judged": backtest.containers.len(),
        "skipped": backtest.skipped_count,
        "failed": backtest.failed_count,
        "candidates": Value::from_iter(scores),
    });
    build_document(
        backtest.window,
        &backtest.origin,
        backtest.containers.iter().map(build_container_json).collect(),
        totals,
    )
}
