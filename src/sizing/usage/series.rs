//! Time series with one value per step, and the downsampling of gauge and counter samples to them.

use std::ops::Range;

use crate::k8s::time::{MINUTE, Step, Window};

/// A longer interval between two samples is a scrape outage, during which usage is unknown.
pub const MAX_SCRAPE_GAP_SECONDS: i64 = 15 * MINUTE;

/// A scraped sample: its timestamp in Unix seconds and its value.
pub type Sample = (f64, f64);

/// Cores or bytes in consecutive steps. NaN marks a step without data; the first and last values are never
/// NaN.
#[derive(Clone, Debug, Default)]
pub struct Series {
    first_step: Step,
    values: Vec<f32>,
}

impl Series {
    /// `values` has one value per step, starting at `first_step`. [`Self::is_valid`] checks the invariants.
    pub fn from_parts(first_step: Step, values: Vec<f32>) -> Self {
        Self { first_step, values }
    }

    pub fn into_parts(self) -> (Step, Vec<f32>) {
        (self.first_step, self.values)
    }

    /// Downsamples a gauge to the maximum of each step of `window`.
    pub fn from_gauge_peaks(samples: impl IntoIterator<Item = Sample>, window: Window) -> Self {
        let (mut peaks, mut step_bounds) = (Vec::<(Step, f64)>::new(), (0.0, 0.0));
        for (time, value) in samples {
            match peaks.last_mut() {
                Some((_, peak)) if time > step_bounds.0 && time <= step_bounds.1 => *peak = peak.max(value),
                _ if time > window.start as f64 && time <= window.end as f64 => {
                    let step = window.get_step_at(time);
                    step_bounds = (window.get_step_start(step) as f64, window.get_step_end(step) as f64);
                    peaks.push((step, value));
                }
                _ => {}
            }
        }
        peaks.into_iter().collect()
    }

    /// Downsamples a counter to its mean rate over the sampled part of each step. `samples` must be sorted by
    /// time.
    pub fn from_counter_rates(samples: &[Sample], window: Window) -> Self {
        Self::divide_increases(samples, window, |covered_seconds| covered_seconds)
    }

    /// Divides a counter's increase in each step by the full step length, even if `samples` cover only part
    /// of the step.
    pub fn compute_whole_step_rates(samples: &[Sample], window: Window) -> Self {
        Self::divide_increases(
            samples,
            window,
            |covered_seconds| {
                if covered_seconds > 0.0 { window.step as f64 } else { 0.0 }
            },
        )
    }

    fn divide_increases(samples: &[Sample], window: Window, get_divisor: impl Fn(f64) -> f64) -> Self {
        // Accumulator for the current step: its index, end time, counter increase and sampled seconds.
        let (mut step, mut step_end, mut increase, mut seconds) = (0, f64::NEG_INFINITY, 0.0, 0.0);
        let (mut means, start, end) = (Vec::new(), window.start as f64, window.end as f64);
        for &[(previous_time, previous_value), (next_time, next_value)] in samples.array_windows() {
            // Across a counter reset or a scrape outage, the container's running time is unknown.
            if !(next_value >= previous_value
                && next_time > previous_time
                && next_time - previous_time <= MAX_SCRAPE_GAP_SECONDS as f64)
            {
                continue;
            }
            if next_time <= step_end && previous_time >= start {
                (increase, seconds) =
                    (increase + (next_value - previous_value), seconds + (next_time - previous_time));
                continue;
            }
            let (rate, mut time, interval_end) = (
                (next_value - previous_value) / (next_time - previous_time),
                previous_time.max(start),
                next_time.min(end),
            );
            while time < interval_end {
                if time >= step_end {
                    means.push((step, increase / get_divisor(seconds)));
                    step = (time as i64).div_euclid(window.step);
                    (step_end, increase, seconds) = (window.get_step_end(step) as f64, 0.0, 0.0);
                }
                let segment_end = interval_end.min(step_end);
                (increase, seconds, time) =
                    (increase + rate * (segment_end - time), seconds + (segment_end - time), segment_end);
            }
        }
        // The first entry of `means` is 0 / 0, and `from_iter` drops NaN.
        means.into_iter().chain([(step, increase / get_divisor(seconds))]).collect()
    }

    /// Returns the per-step mean of the `inputs` that have a value in that step.
    pub fn compute_mean<'a>(inputs: impl Iterator<Item = &'a Self>) -> Self {
        let (mut sums, mut counts) = (Self::default(), Self::default());
        for series in inputs {
            sums.add_series(series);
            counts.combine_with(series, |count, _| if count.is_nan() { 1.0 } else { count + 1.0 });
        }
        sums.combine_with(&counts, |sum, count| sum / count);
        sums
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Returns the range from the first step with data to the last.
    pub fn get_step_range(&self) -> Range<Step> {
        self.first_step..self.first_step.saturating_add(self.values.len() as Step)
    }

    pub fn get(&self, step: Step) -> Option<f32> {
        self.values
            .get(usize::try_from(step - self.first_step).ok()?)
            .copied()
            .filter(|value| !value.is_nan())
    }

    pub fn iter_points(&self) -> impl Iterator<Item = (Step, f32)> + '_ {
        self.iter_points_in(self.get_step_range())
    }

    pub fn iter_points_in(&self, steps: Range<Step>) -> impl Iterator<Item = (Step, f32)> + '_ {
        let to_index =
            |step: Step| step.saturating_sub(self.first_step).clamp(0, self.values.len() as Step) as usize;
        let (start_index, end_index) = (to_index(steps.start), to_index(steps.end.max(steps.start)));
        let points = (self.first_step + start_index as Step..)
            .zip(self.values[start_index..end_index].iter().copied());
        points.filter(|(_, value)| !value.is_nan())
    }

    pub fn iter_values(&self) -> impl Iterator<Item = f32> + '_ {
        self.values.iter().copied().filter(|value| !value.is_nan())
    }

    pub fn iter_values_in(&self, steps: Range<Step>) -> impl Iterator<Item = f32> + '_ {
        self.iter_points_in(steps).map(|(_, value)| value)
    }

    /// Returns the interior step ranges without data that are longer than [`MAX_SCRAPE_GAP_SECONDS`].
    pub fn find_gaps(&self, window: Window) -> Vec<Range<Step>> {
        let (mut gaps, mut step) = (Vec::new(), self.first_step);
        for chunk in self.values.chunk_by(|a, b| a.is_nan() == b.is_nan()) {
            let length = chunk.len() as Step;
            if chunk[0].is_nan() && length * window.step > MAX_SCRAPE_GAP_SECONDS {
                gaps.push(step..step + length);
            }
            step += length;
        }
        gaps
    }

    /// Returns the per-step maximum of `inputs`.
    pub fn merge_all<'a>(inputs: impl Iterator<Item = &'a Self>) -> Self {
        let mut sorted: Vec<_> = inputs.collect();
        sorted.sort_by_key(|series| series.first_step);
        sorted.into_iter().fold(Self::default(), |mut merged, series| {
            merged.merge_max(series);
            merged
        })
    }

    /// The highest value, or 0 for an empty series.
    pub fn get_max(&self) -> f32 {
        self.values.iter().fold(0.0, |max, &value| if value > max { value } else { max })
    }

    #[must_use]
    pub fn slice_steps(&self, steps: Range<Step>) -> Self {
        self.iter_points_in(steps).map(|(step, value)| (step, f64::from(value))).collect()
    }

    /// Keeps the maximum of each step, because duplicate series of one container must not be summed.
    pub fn merge_max(&mut self, other: &Self) {
        self.combine_with(other, f32::max);
    }

    pub fn add_series(&mut self, other: &Self) {
        self.combine_with(other, |current, other| if current.is_nan() { other } else { current + other });
    }

    fn combine_with(&mut self, other: &Self, merge_values: impl Fn(f32, f32) -> f32) {
        if other.is_empty() {
            return;
        }
        self.extend_to_range(other.get_step_range());
        let offset = (other.first_step - self.first_step) as usize;
        for (current, &value) in self.values[offset..].iter_mut().zip(&other.values) {
            if !value.is_nan() {
                *current = merge_values(*current, value);
            }
        }
    }

    fn extend_to_range(&mut self, steps: Range<Step>) {
        if self.is_empty() {
            self.first_step = steps.start;
        }
        if steps.start < self.first_step {
            let padding_length = (self.first_step - steps.start) as usize;
            self.values.reserve_exact(padding_length);
            self.values.splice(..0, std::iter::repeat_n(f32::NAN, padding_length));
            self.first_step = steps.start;
        }
        if steps.end > self.get_step_range().end {
            self.values.resize((steps.end - self.first_step) as usize, f32::NAN);
        }
    }

    /// Whether a deserialized series is valid: no negative or infinite value, and no NaN at either end.
    pub fn is_valid(&self) -> bool {
        let is_valid_usage = |value: f32| value.is_finite() && value >= 0.0;
        // A fold without short-circuiting can be vectorized.
        !self
            .values
            .iter()
            .fold(false, |has_invalid, value| has_invalid | (*value < 0.0) | (*value == f32::INFINITY))
            && [self.values.first(), self.values.last()]
                .into_iter()
                .flatten()
                .all(|value| is_valid_usage(*value))
    }
}

impl FromIterator<(Step, f64)> for Series {
    /// Keeps the maximum of each step, and drops negative and non-finite values.
    fn from_iter<I: IntoIterator<Item = (Step, f64)>>(points: I) -> Self {
        let mut series = Self::default();
        for (step, value) in points {
            let value = value as f32;
            if value.is_finite() && value >= 0.0 {
                if step == series.get_step_range().end && !series.is_empty() {
                    series.values.push(value);
                    continue;
                }
                series.extend_to_range(step..step + 1);
                let slot = &mut series.values[(step - series.first_step) as usize];
                *slot = slot.max(value);
            }
        }
        series
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: Window = Window { start: 0, end: 3000, step: 300 };

    fn collect_points(series: &Series) -> Vec<(Step, f32)> {
        series.iter_points().collect()
    }

    #[test]
    fn counter_rates_use_only_sampled_part_of_step() {
        let samples: Vec<_> = (0..7).map(|i| (200.0 + 30.0 * f64::from(i), 60.0 * f64::from(i))).collect();
        assert_eq!(collect_points(&Series::from_counter_rates(&samples, WINDOW)), [(0, 2.0), (1, 2.0)]);
    }

    #[test]
    fn counter_rates_split_interval_across_steps() {
        let samples = [(0.0, 0.0), (150.0, 150.0), (450.0, 1050.0), (600.0, 1200.0)];
        assert_eq!(collect_points(&Series::from_counter_rates(&samples, WINDOW)), [(0, 2.0), (1, 2.0)]);
    }

    #[test]
    fn counter_rates_skip_resets_and_scrape_outages() {
        let samples =
            [(0.0, 0.0), (100.0, 100.0), (200.0, 5.0), (300.0, 105.0), (2700.0, 110.0), (2800.0, 210.0)];
        assert_eq!(collect_points(&Series::from_counter_rates(&samples, WINDOW)), [(0, 1.0), (9, 1.0)]);
    }

    #[test]
    fn gauge_peaks_ignore_stale_markers_and_samples_outside_window() {
        let samples = [(0.0, 9.0), (10.0, 1.0), (300.0, 3.0), (310.0, f64::NAN), (700.0, 2.0), (3001.0, 9.0)];
        assert_eq!(collect_points(&Series::from_gauge_peaks(samples, WINDOW)), [(0, 3.0), (2, 2.0)]);
    }

    #[test]
    fn merge_max_keeps_maximum_and_extends_backwards() {
        let mut series: Series = [(5, 1.0), (6, 4.0)].into_iter().collect();
        series.merge_max(&[(2, 7.0), (5, 3.0)].into_iter().collect());
        assert_eq!(collect_points(&series), [(2, 7.0), (5, 3.0), (6, 4.0)]);
    }
}
