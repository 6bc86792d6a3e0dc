//! Percentiles and standard deviation.

/// Usage percentiles, in cores or bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub p50: f64,
    pub p90: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

/// Uses linear interpolation, as numpy and PromQL do. Returns `None` if `values` is empty.
pub fn compute_percentiles<const N: usize>(
    values: impl Iterator<Item = f32>,
    percents: [f64; N],
) -> Option<[f64; N]> {
    // Non-negative floats have the same order as their bit patterns.
    let mut bits: Vec<u32> = values.map(|value| value.abs().to_bits()).collect();
    let last_index = bits.len().checked_sub(1)?;
    let to_value = |bits: u32| f64::from(f32::from_bits(bits));
    // `bits` is partitioned at `partition_index`, so a higher rank only searches from that index.
    let mut partition_index = 0;
    Some(percents.map(|percent| {
        let rank = percent.clamp(0.0, 100.0) / 100.0 * last_index as f64;
        let start_index = if rank as usize >= partition_index { partition_index } else { 0 };
        let (_, &mut lower_bits, higher) =
            bits[start_index..].select_nth_unstable(rank as usize - start_index);
        let upper_bits = higher.iter().copied().min().unwrap_or(lower_bits);
        partition_index = rank as usize;
        to_value(lower_bits) + (to_value(upper_bits) - to_value(lower_bits)) * rank.fract()
    }))
}

pub fn compute_percentile(values: impl Iterator<Item = f32>, percent: f64) -> Option<f64> {
    compute_percentiles(values, [percent]).map(|[value]| value)
}

pub fn compute_standard_deviation(values: &[f64]) -> f64 {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compute_percentiles_interpolates_linearly() {
        assert_eq!(
            compute_percentiles([40.0, 0.0, 30.0, 10.0, 20.0].into_iter(), [0.0, 50.0, 87.5, 100.0]),
            Some([0.0, 20.0, 35.0, 40.0])
        );
        assert_eq!(compute_percentile(std::iter::empty(), 50.0), None);
    }
}
