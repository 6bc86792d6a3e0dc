//! The VPA recommender's decaying histogram: bucket widths grow by 5%, and weights have a half-life of one
//! day.
//!
//! Floating-point operations are in the recommender's order, because rounding decides ties.

use crate::k8s::time::{DAY, Instant};

const BUCKET_COUNT: usize = 176;
const BUCKET_GROWTH_RATIO: f64 = 1.05;
/// A bucket with a lower weight counts as empty.
const EPSILON: f64 = 1e-4;
/// Weights are rescaled before the decay factor exceeds 2 to this power.
const MAX_HALF_LIVES: i64 = 100;

/// An exponentially decaying histogram with exponentially growing buckets.
pub struct Histogram {
    first_bucket_width: f64,
    weights: [f64; BUCKET_COUNT],
    total_weight: f64,
    min_bucket: usize,
    max_bucket: usize,
    /// The time at which the decay factor is 1.
    reference_time: Option<Instant>,
}

impl Histogram {
    pub fn new(first_width: f64) -> Self {
        Self {
            first_bucket_width: first_width,
            weights: [0.0; BUCKET_COUNT],
            total_weight: 0.0,
            min_bucket: BUCKET_COUNT - 1,
            max_bucket: 0,
            reference_time: None,
        }
    }

    pub fn add_sample(&mut self, value: f64, weight: f64, time: Instant) {
        let (weight, bucket_index) = (weight * self.compute_decay_factor(time), self.find_bucket(value));
        self.weights[bucket_index] += weight;
        self.total_weight += weight;
        if self.weights[bucket_index] >= EPSILON {
            (self.min_bucket, self.max_bucket) =
                (self.min_bucket.min(bucket_index), self.max_bucket.max(bucket_index));
        }
    }

    pub fn remove_sample(&mut self, value: f64, weight: f64, time: Instant) {
        let (weight, bucket_index) = (weight * self.compute_decay_factor(time), self.find_bucket(value));
        for sum in [&mut self.weights[bucket_index], &mut self.total_weight] {
            *sum = if *sum - weight < EPSILON { 0.0 } else { *sum - weight };
        }
        self.update_bucket_range();
    }

    /// Returns the upper bound of the bucket in which the cumulative weight reaches `fraction` of the total.
    pub fn compute_quantile(&self, fraction: f64) -> f64 {
        if self.weights[self.min_bucket] < EPSILON {
            return 0.0;
        }
        let mut sum = 0.0;
        let quantile_index = (self.min_bucket..self.max_bucket).find(|&bucket_index| {
            sum += self.weights[bucket_index];
            sum >= fraction * self.total_weight
        });
        self.get_bucket_start((quantile_index.unwrap_or(self.max_bucket) + 1).min(BUCKET_COUNT - 1))
    }

    fn find_bucket(&self, value: f64) -> usize {
        if value < self.first_bucket_width {
            return 0;
        }
        (((value * (BUCKET_GROWTH_RATIO - 1.0) / self.first_bucket_width + 1.0).ln()
            / BUCKET_GROWTH_RATIO.ln()) as usize)
            .min(BUCKET_COUNT - 1)
    }

    fn get_bucket_start(&self, bucket_index: usize) -> f64 {
        // Exponentiation by squaring, low bit first, as in Go's `math.Pow`. `powf` rounds differently.
        let (mut power, mut square) = (1.0, BUCKET_GROWTH_RATIO);
        for bit in 0..8 {
            if bucket_index >> bit & 1 == 1 {
                power *= square;
            }
            square *= square;
        }
        self.first_bucket_width * (power - 1.0) / (BUCKET_GROWTH_RATIO - 1.0)
    }

    fn compute_decay_factor(&mut self, time: Instant) -> f64 {
        let compute_decay = |from: Instant, to: Instant| exp2((to - from) as f64 / DAY as f64);
        let reference = match self.reference_time {
            Some(reference) if time <= reference + MAX_HALF_LIVES * DAY => reference,
            previous => {
                let midnight = (time + DAY / 2).div_euclid(DAY) * DAY;
                if let Some(previous) = previous {
                    let scale = compute_decay(midnight, previous);
                    self.total_weight *= scale;
                    (self.min_bucket..=self.max_bucket)
                        .for_each(|bucket_index| self.weights[bucket_index] *= scale);
                    self.update_bucket_range();
                }
                *self.reference_time.insert(midnight)
            }
        };
        compute_decay(reference, time)
    }

    fn update_bucket_range(&mut self) {
        while self.weights[self.min_bucket] < EPSILON && self.min_bucket < BUCKET_COUNT - 1 {
            self.min_bucket += 1;
        }
        while self.weights[self.max_bucket] < EPSILON && self.max_bucket > 0 {
            self.max_bucket -= 1;
        }
    }
}

/// Computes 2^x by fdlibm's rational approximation, as Go does. `f64::exp2` differs in the last bit, which
/// decides ties between equally weighted replicas.
fn exp2(x: f64) -> f64 {
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const COEFFICIENTS: [f64; 5] = [
        4.138_136_797_057_238_5e-8,
        -1.653_390_220_546_525_2e-6,
        6.613_756_321_437_934e-5,
        -2.777_777_777_701_559_3e-3,
        1.0 / 6.0,
    ];
    let integer_part = (x + 0.5_f64.copysign(x)).trunc();
    let (high, low) = ((x - integer_part) * LN_2_HIGH, (integer_part - x) * LN_2_LOW);
    let remainder = high - low;
    let correction = remainder
        - COEFFICIENTS.iter().fold(0.0, |sum, coefficient| (coefficient + sum) * (remainder * remainder));
    (1.0 - (low - remainder * correction / (2.0 - correction) - high)) * 2_f64.powi(integer_part as i32)
}
