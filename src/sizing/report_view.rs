//! A view of a report: priced, filtered, sorted and aggregated.

use std::collections::{BTreeMap, HashSet};
use std::str::FromStr;

use super::advice::{Change, Code, ContainerAdvice, Report, Status, WorkloadAdvice};
use super::error::ParameterError;
use super::usage::history::{Snapshot, WorkloadHistory};
use crate::k8s::resource::{Amount, Field, PerResource, Resource};

const HOURS_PER_MONTH: f64 = 730.0;
const GIBIBYTE: f64 = (1_u64 << 30) as f64;

/// A non-negative hourly price.
#[derive(Clone, Copy)]
pub struct Price(pub f64);

impl FromStr for Price {
    type Err = ParameterError;

    fn from_str(text: &str) -> Result<Self, ParameterError> {
        text.parse()
            .ok()
            .filter(|price| (0.0..1e9).contains(price))
            .map(Self)
            .ok_or_else(|| ParameterError::InvalidPrice(text.to_owned()))
    }
}

/// Memory equivalent of one core on a general-purpose node. Used only for sorting.
const BYTES_PER_CORE: f64 = 4.0 * GIBIBYTE;
const UNLABELED_GROUP: &str = "(none)";

/// One container's advice, with its workload.
pub type Row<'a> = (&'a WorkloadAdvice, &'a ContainerAdvice);

/// The unit prices used for cost estimates.
#[derive(Clone, Debug)]
pub struct Prices {
    /// Price per core-hour and per GiB-hour.
    pub hourly: PerResource<f64>,
    pub currency: String,
}

impl Default for Prices {
    /// Approximate on-demand prices of the major cloud providers.
    fn default() -> Self {
        Self { hourly: PerResource { cpu: 0.03, memory: 0.004 }, currency: "USD".to_owned() }
    }
}

/// Monthly cost of requests. Savings and increases are summed separately, even within one container.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub current: f64,
    pub savings: f64,
    pub increases: f64,
}

impl Cost {
    pub fn get_recommended(self) -> f64 {
        self.current - self.savings + self.increases
    }
}

impl Prices {
    pub fn compute_cost(&self, advice: &ContainerAdvice) -> Cost {
        let mut cost = Cost::default();
        for (resource, unit) in [(Resource::Cpu, 1.0), (Resource::Memory, GIBIBYTE)] {
            let Change { current, recommended } =
                advice.reserved[resource].map(|units| units / unit * self.hourly[resource] * HOURS_PER_MONTH);
            cost.current += current;
            *(if recommended < current { &mut cost.savings } else { &mut cost.increases }) +=
                (recommended - current).abs();
        }
        cost
    }
}

/// The value of `--group-by`.
#[derive(Clone, Debug)]
pub enum Grouping {
    Namespace,
    Label(String),
}

impl FromStr for Grouping {
    type Err = ParameterError;

    fn from_str(text: &str) -> Result<Self, ParameterError> {
        match text.split_once(':') {
            None if text == "namespace" => Ok(Self::Namespace),
            Some(("label", key)) if !key.is_empty() => Ok(Self::Label(key.to_owned())),
            _ => Err(ParameterError::InvalidGrouping(text.to_owned())),
        }
    }
}

impl Grouping {
    pub fn get_name(&self) -> &str {
        if let Self::Label(key) = self { key } else { "namespace" }
    }

    pub fn get_group_key<'a>(&self, workload: &'a WorkloadAdvice) -> &'a str {
        match self {
            Self::Namespace => &workload.id.namespace,
            Self::Label(key) => workload.labels.get(key).map_or(UNLABELED_GROUP, String::as_str),
        }
    }
}

/// The value of `--sort-by`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortKey {
    Change,
    Savings,
    Risk,
    Cost,
    Cpu,
    Memory,
    Name,
}

/// Options for pricing, filtering, grouping and sorting a report.
#[derive(Clone, Debug, Default)]
pub struct ViewOptions {
    pub prices: Prices,
    /// The statuses to include. Empty includes all.
    pub statuses: Vec<Status>,
    pub grouping: Option<Grouping>,
    pub sort_key: Option<SortKey>,
    pub top: Option<usize>,
}

/// Aggregates over a set of containers.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub status_counts: BTreeMap<Status, usize>,
    /// Total requests, in cores and bytes.
    pub reserved: PerResource<Change<f64>>,
    pub cost: Cost,
}

impl Totals {
    fn add_advice(&mut self, advice: &ContainerAdvice, prices: &Prices) {
        *self.status_counts.entry(advice.status).or_default() += 1;
        Resource::ALL.into_iter().for_each(|resource| self.reserved[resource] += advice.reserved[resource]);
        let (sum, Cost { current, savings, increases }) = (self.cost, prices.compute_cost(advice));
        self.cost = Cost {
            current: sum.current + current,
            savings: sum.savings + savings,
            increases: sum.increases + increases,
        };
    }

    pub fn count_containers(&self) -> usize {
        self.status_counts.values().sum()
    }
}

/// A report with `ViewOptions` applied.
pub struct ReportView<'a> {
    pub report: &'a Report,
    pub options: &'a ViewOptions,
    pub rows: Vec<Row<'a>>,
    /// Totals of all rows that match the status filter, including those beyond `--top`.
    pub totals: Totals,
    /// Idle containers, whose values are unchanged, by descending cost. `--top` does not truncate them.
    pub idle_rows: Vec<Row<'a>>,
    /// Totals per group, by descending savings.
    pub groups: Vec<(&'a str, Totals)>,
}

impl ReportView<'_> {
    /// Removes the histories of the workloads in `rows` from `snapshot`, and returns them.
    pub fn take_listed_histories(&self, snapshot: &mut Snapshot) -> Vec<WorkloadHistory> {
        let listed_ids: HashSet<_> = self.rows.iter().map(|(workload, _)| &workload.id).collect();
        snapshot.workloads.extract_if(.., |history| listed_ids.contains(&history.workload.id)).collect()
    }
}

impl ViewOptions {
    /// `default_sort_key` is the output format's sort key, used if neither `sort_key` nor `top` is set.
    pub fn build_view<'a>(&'a self, report: &'a Report, default_sort_key: SortKey) -> ReportView<'a> {
        let mut rows: Vec<Row> = report
            .iter_rows()
            .filter(|(_, advice)| self.statuses.is_empty() || self.statuses.contains(&advice.status))
            .collect();
        let (mut totals, mut groups) = (Totals::default(), BTreeMap::<_, Totals>::new());
        for (workload, advice) in &rows {
            totals.add_advice(advice, &self.prices);
            self.grouping.iter().for_each(|grouping| {
                groups.entry(grouping.get_group_key(workload)).or_default().add_advice(advice, &self.prices)
            });
        }
        let mut idle_rows: Vec<Row> =
            rows.iter().copied().filter(|(_, advice)| advice.has_note(Code::Idle)).collect();
        idle_rows.sort_by(|a, b| {
            self.compute_sort_value(SortKey::Cost, *b).total_cmp(&self.compute_sort_value(SortKey::Cost, *a))
        });
        let mut groups = Vec::from_iter(groups);
        groups.sort_by(|a, b| b.1.cost.savings.total_cmp(&a.1.cost.savings));
        let sort_key =
            self.sort_key.unwrap_or(if self.top.is_some() { SortKey::Change } else { default_sort_key });
        if sort_key != SortKey::Name {
            rows.sort_by(|a, b| {
                self.compute_sort_value(sort_key, *b)
                    .total_cmp(&self.compute_sort_value(sort_key, *a))
                    .then(a.1.status.cmp(&b.1.status))
            });
        }
        rows.truncate(self.top.unwrap_or(usize::MAX));
        ReportView { report, options: self, rows, totals, idle_rows, groups }
    }

    fn compute_sort_value(&self, sort_key: SortKey, row: Row) -> f64 {
        let (cost, reserved) = (self.prices.compute_cost(row.1), row.1.reserved);
        match sort_key {
            SortKey::Change => compute_change_magnitude(row),
            SortKey::Savings => cost.savings,
            SortKey::Risk => compute_risk_score(row.1),
            SortKey::Cost => cost.current,
            SortKey::Cpu => reserved.cpu.current - reserved.cpu.recommended,
            SortKey::Memory => reserved.memory.current - reserved.memory.recommended,
            SortKey::Name => 0.0,
        }
    }
}

/// Returns the larger of the request change and the limit increase, in core equivalents, summed over
/// resources and replicas.
fn compute_change_magnitude((workload, advice): Row) -> f64 {
    let compute_delta = |resource: Resource| {
        let to_units = |amount: Option<Amount>| resource.to_base_units(amount.unwrap_or_default());
        let (request, limit) =
            (advice.get_change(resource, Field::Request), advice.get_change(resource, Field::Limit));
        let limit_increase =
            limit.current.map_or(0.0, |_| (to_units(limit.recommended) - to_units(limit.current)).max(0.0));
        (to_units(request.recommended) - to_units(request.current)).abs().max(limit_increase)
    };
    (compute_delta(Resource::Cpu) + compute_delta(Resource::Memory) / BYTES_PER_CORE)
        * f64::from(workload.replicas.max(1))
}

/// Returns 0 unless the container is underprovisioned. OOM kills rank highest, then a limit that must
/// increase, then the relative deficit.
pub fn compute_risk_score(advice: &ContainerAdvice) -> f64 {
    let compute_score = |(resource, field): (Resource, Field)| {
        let Change { current, recommended } = advice.get_change(resource, field);
        let current = current.or((field == Field::Request).then_some(Amount::ZERO))?;
        let deficit =
            Some(1.0 - current.as_f64() / recommended?.as_f64()).filter(|deficit| *deficit > 0.0)?;
        Some(deficit + if field == Field::Limit { 1.0 } else { 0.0 })
    };
    let max_score = Field::ALL_WITH_RESOURCES.into_iter().filter_map(compute_score).fold(0.0, f64::max);
    if max_score > 0.0 && advice.oom_kill_count > 0 { max_score + 2.0 } else { max_score }
}
