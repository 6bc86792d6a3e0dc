//! The VPA recommender's arithmetic for one container, with its default flags.

use super::histogram::Histogram;
use crate::k8s::resource::{Amount, Bounds, PerResource, Resource};
use crate::k8s::time::{DAY, Instant};

const SAFETY_MARGIN_FRACTION: f64 = 0.15;
const CPU_SAMPLE_WEIGHT: f64 = 0.1;
const OOM_BUMP_UP_RATIO: f64 = 1.2;
const MIN_OOM_BUMP_UP_BYTES: Amount = Amount::from_mebibytes(100);
/// Divided equally among a pod's containers.
const MIN_POD_RESOURCES: PerResource<Amount> =
    PerResource { cpu: Amount(25), memory: Amount::from_mebibytes(250) };

/// The VPA recommender's aggregate state for one container.
pub struct Recommender {
    histograms: PerResource<Histogram>,
    /// The timestamps of the first and last CPU samples, and the sample count.
    cpu_sample_stats: Option<(Instant, Instant, u64)>,
}

/// The daily memory peak of one pod. Each pod adds one sample per day, timestamped at the end of that day.
#[derive(Clone, Default)]
pub struct PodState {
    day_end: Option<Instant>,
    usage_peak: Amount,
    oom_peak: Amount,
    last_sample_time: Option<Instant>,
}

/// Truncates `value` and saturates at 10^14, as the recommender does.
fn truncate_to_amount(value: f64) -> Amount {
    Amount(value.clamp(0.0, 1e14) as u64)
}

impl Default for Recommender {
    fn default() -> Self {
        Self {
            histograms: PerResource { cpu: Histogram::new(0.01), memory: Histogram::new(1e7) },
            cpu_sample_stats: None,
        }
    }
}

impl Recommender {
    pub fn add_cpu_sample(&mut self, time: Instant, millicores: Amount) {
        self.histograms.cpu.add_sample(Resource::Cpu.to_base_units(millicores), CPU_SAMPLE_WEIGHT, time);
        let (first, last, count) = self.cpu_sample_stats.unwrap_or((time, time, 0));
        self.cpu_sample_stats = Some((first.min(time), last.max(time), count + 1));
    }

    pub fn add_memory_sample(&mut self, pod: &mut PodState, time: Instant, bytes: Amount) {
        if pod.last_sample_time.is_none_or(|last| time >= last) && self.update_daily_peak(pod, time, bytes) {
            pod.usage_peak = bytes;
        }
    }

    /// `request` is the container's memory request, which the recommender reads in place of its limit.
    pub fn add_oom_kill(&mut self, pod: &mut PodState, time: Instant, request: Amount) {
        let used = request.max(pod.usage_peak);
        let bumped_usage =
            (used + MIN_OOM_BUMP_UP_BYTES).max(truncate_to_amount(used.as_f64() * OOM_BUMP_UP_RATIO));
        if pod.last_sample_time.is_none_or(|last| time >= last - DAY)
            && self.update_daily_peak(pod, time, bumped_usage)
        {
            pod.oom_peak = bumped_usage;
        }
    }

    /// Returns true if `bytes` is the new peak of its day.
    fn update_daily_peak(&mut self, pod: &mut PodState, time: Instant, bytes: Amount) -> bool {
        pod.last_sample_time = Some(time);
        let end = pod.day_end.get_or_insert(time);
        let peak = pod.usage_peak.max(pod.oom_peak);
        if time >= *end {
            *end += DAY * ((time - *end) / DAY + 1);
            (pod.usage_peak, pod.oom_peak) = (Amount::ZERO, Amount::ZERO);
        } else if peak != Amount::ZERO && bytes > peak {
            self.histograms.memory.remove_sample(peak.as_f64(), 1.0, *end);
        } else {
            return false;
        }
        self.histograms.memory.add_sample(bytes.as_f64(), 1.0, *end);
        true
    }

    /// Returns the confidence in days. The recommender expects one sample per minute, so each sample counts
    /// `minutes_per_sample` times.
    pub fn compute_confidence(&self, minutes_per_sample: f64) -> f64 {
        self.cpu_sample_stats.map_or(0.0, |(first, last, count)| {
            ((last - first) as f64 / DAY as f64).min(count as f64 * minutes_per_sample / 1440.0)
        })
    }

    pub fn compute_bounds(
        &self,
        resource: Resource,
        container_count: usize,
        minutes_per_sample: f64,
    ) -> Bounds {
        let get_quantile_with_margin = |fraction: f64| {
            let base = truncate_to_amount(
                self.histograms[resource].compute_quantile(fraction)
                    * if resource == Resource::Cpu { 1000.0 } else { 1.0 },
            );
            base + truncate_to_amount(base.as_f64() * SAFETY_MARGIN_FRACTION)
        };
        let confidence = self.compute_confidence(minutes_per_sample);
        let confidence_factor = 1.0 + 0.001 / confidence;
        let floor =
            truncate_to_amount(MIN_POD_RESOURCES[resource].as_f64() * (1.0 / container_count.max(1) as f64));
        let lower = truncate_to_amount(
            get_quantile_with_margin(0.5).as_f64() * (1.0 / (confidence_factor * confidence_factor)),
        );
        let upper = truncate_to_amount(get_quantile_with_margin(0.95).as_f64() * (1.0 + 1.0 / confidence));
        Bounds { lower, target: get_quantile_with_margin(0.9), upper }.map(|amount| amount.max(floor))
    }
}
