//! Finds the starts of a container in the raw samples of its CPU counter.

use crate::k8s::time::{Instant, MINUTE, Window};
use crate::sizing::usage::history::{ContainerStart, StartupSample};
use crate::sizing::usage::series::Sample;

/// Samples are kept for this long after a start. A startup probe rarely allows longer.
pub const STARTUP_SAMPLE_SECONDS: f64 = (20 * MINUTE) as f64;
/// This many samples are kept without downsampling, so that a shorter list is known to be complete.
const CONSECUTIVE_SAMPLES: usize = 5;
/// After those, each kept sample is at least this many times as far from the first as the previous one.
const DOWNSAMPLING_FACTOR: f32 = 1.4;
/// A first sample that implies more cores than this belongs to a container that ran before its series began.
const MAX_STARTUP_CORES: f64 = 16.0;

/// `samples` must begin well before `slice`, so that a first sample inside `slice` is the first of its
/// series.
pub fn find_starts(samples: &[Sample], slice: Window) -> Vec<ContainerStart> {
    let to_start = |run: &[Sample]| {
        let (first_time, first_value) = run[0];
        let interval = run.get(1).map_or(MINUTE as f64, |(time, _)| time - first_time);
        let is_in_slice = first_time > slice.start as f64 && first_time <= slice.end as f64;
        if !is_in_slice || first_value > interval * MAX_STARTUP_CORES {
            return None;
        }
        let mut cpu_samples: Vec<StartupSample> = Vec::new();
        for &(time, value) in run.iter().take_while(|(time, _)| time - first_time <= STARTUP_SAMPLE_SECONDS) {
            let sample =
                StartupSample { elapsed_seconds: (time - first_time) as f32, cpu_seconds: value as f32 };
            if cpu_samples.len() < CONSECUTIVE_SAMPLES
                || cpu_samples
                    .last()
                    .is_some_and(|last| sample.elapsed_seconds >= last.elapsed_seconds * DOWNSAMPLING_FACTOR)
            {
                cpu_samples.push(sample);
            }
        }
        Some(ContainerStart { at: first_time.ceil() as Instant, cpu_samples })
    };
    // A restart resets the counter within one series where the scrape drops the `id` label.
    samples.chunk_by(|before, after| after.1 >= before.1).filter_map(to_start).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLICE: Window = Window { start: 1000, end: 9000, step: 100 };

    fn find_start_times(samples: &[Sample]) -> Vec<Instant> {
        find_starts(samples, SLICE).iter().map(|start| start.at).collect()
    }

    #[test]
    fn find_starts_detects_new_series_and_counter_reset() {
        assert_eq!(
            find_start_times(&[(2000.0, 5.0), (2030.0, 50.0), (2060.0, 2.0), (2090.0, 3.0)]),
            [2000, 2060]
        );
    }

    #[test]
    fn find_starts_ignores_earlier_series_and_large_initial_counter() {
        assert!(find_start_times(&[(990.0, 5.0), (1020.0, 6.0)]).is_empty());
        assert!(find_start_times(&[(2000.0, 90_000.0), (2030.0, 90_001.0)]).is_empty());
    }
}
