//! The thresholds of the guards, each with its config key, default and valid range.

use schemars::JsonSchema;
use serde::Deserialize;

use super::error::ParameterError;
use crate::k8s::time::{DAY, Period};

/// Defines `Thresholds` from rows of `"config-key" field = default in min..=max`.
macro_rules! thresholds {
    ($(
        #[doc = $doc:literal]
        $key:literal $field:ident = $default:literal in $min:literal..=$max:literal,
    )*) => {
        /// The thresholds of the guards. Only the config file sets them.
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct Thresholds {
            $(
                #[doc = $doc]
                #[serde(rename = $key)]
                #[schemars(range(min = $min, max = $max))]
                pub $field: f64,
            )*
        }

        impl Default for Thresholds {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Thresholds {
            pub fn validate_ranges(&self) -> Result<(), ParameterError> {
                for (key, value, range) in [$(($key, self.$field, $min..=$max),)*] {
                    if !range.contains(&value) {
                        return Err(ParameterError::ThresholdOutOfRange { key, value, range });
                    }
                }
                Ok(())
            }
        }
    };
}

thresholds! {
    /// The ratio of memory limit to peak at zero volatility.
    "headroom" headroom = 1.5 in 1.0..=10.0,
    /// The maximum ratio of memory limit to peak.
    "most-headroom" max_headroom = 2.0 in 1.0..=10.0,
    /// The minimum ratio of memory limit to request.
    "limit-over-request" min_limit_to_request_ratio = 1.2 in 1.0..=10.0,
    /// The minimum memory request, as a fraction of the peak.
    "request-of-peak" min_request_to_peak_ratio = 0.5 in 0.0..=1.0,
    /// The minimum memory request, as a fraction of the limit.
    "request-of-limit" min_request_to_limit_ratio = 0.125 in 0.0..=1.0,
    /// The lowest multiple of the recommended memory limit at which the current limit is kept.
    "limit-band-low" limit_band_low = 0.85 in 0.5..=1.0,
    /// The highest multiple of the recommended memory limit at which the current limit is kept.
    "limit-band-high" limit_band_high = 1.35 in 1.0..=10.0,
    /// The fraction of throttled CFS periods above which a container counts as throttled.
    "throttled-share" throttled_fraction = 0.25 in 0.0..=1.0,
    /// The maximum ratio of CPU p99 to a decreased request.
    "bursty-factor" bursty_factor = 2.0 in 1.0..=100.0,
    /// The ratio of the busiest pod's CPU usage to the median pod's that counts as uneven.
    "uneven-factor" uneven_factor = 2.0 in 1.0..=100.0,
    /// The ratio of p95 usage after a release to p95 usage before it that counts as an increase.
    "release-factor" release_factor = 1.25 in 1.0..=100.0,
    /// The minimum ratio of memory limit to fixed heap size.
    "heap-factor" heap_factor = 1.25 in 1.0..=10.0,
    /// The minimum difference between memory limit and fixed heap size, in MiB.
    "heap-overhead-mi" heap_overhead_mi = 256.0 in 0.0..=65536.0,
    /// The minimum history for any advice, in hours.
    "hours-for-advice" hours_for_advice = 1.0 in 0.0..=8760.0,
    /// The minimum CPU history for any decrease, in days.
    "days-to-lower-cpu" days_to_lower_cpu = 3.0 in 0.0..=365.0,
    /// The minimum memory history for a memory decrease, in days.
    "days-to-lower-memory" days_to_lower_memory = 7.0 in 0.0..=365.0,
    /// The age of the last sample, in days, above which no value is decreased.
    "stale-days" stale_days = 7.0 in 0.0..=3650.0,
    /// The fraction of running pods without samples at which no value is decreased.
    "unmeasured-share" unmeasured_fraction = 0.25 in 0.0..=1.0,
    /// The minimum ratio of the last day's median usage to the limit that indicates page cache.
    "fills-limit-share" fills_limit_fraction = 0.9 in 0.0..=1.0,
    /// The minimum ratio of a run's last daily median memory usage to its first that indicates a leak.
    "growth-factor" growth_factor = 1.1 in 1.0..=100.0,
    /// The fraction of steps above `minReplicas` beyond which an HPA counts as active.
    "hpa-active-share" hpa_active_fraction = 0.05 in 0.0..=1.0,
    /// The maximum percentage to which an HPA target is increased.
    "hpa-highest-target" hpa_max_target = 75.0 in 1.0..=1000.0,
    /// The lowest multiple of the peak at which Guaranteed memory is kept.
    "guaranteed-band-low" guaranteed_band_low = 1.3 in 1.0..=10.0,
    /// The highest multiple of the peak at which Guaranteed memory is kept.
    "guaranteed-band-high" guaranteed_band_high = 2.0 in 1.0..=10.0,
    /// The minimum ratio of a decreased memory limit to the peak.
    "lowered-limit-factor" lowered_limit_factor = 8.0 in 1.0..=100.0,
    /// The minimum ratio of an added memory limit to the peak.
    "added-limit-factor" added_limit_factor = 4.0 in 1.0..=100.0,
    /// The minimum ratio to the peak of a memory limit that is decreased together with its request.
    "coupled-limit-factor" coupled_limit_factor = 2.0 in 1.0..=100.0,
    /// The minimum difference between a decreased or added memory limit and the peak, in MiB.
    "limit-margin-mi" limit_margin_mi = 256.0 in 0.0..=65536.0,
    /// The minimum ratio of a decreased or added memory limit to the kernel's high-water mark.
    "high-water-mark-factor" high_water_mark_factor = 1.15 in 0.0..=10.0,
    /// The minimum ratio of a decreased memory limit to the configured memory sizes.
    "configured-memory-factor" configured_memory_factor = 1.25 in 1.0..=10.0,
    /// The minimum CPU request of a container that counts as idle.
    "idle-request-millicores" idle_request_millicores = 500.0 in 0.0..=1000000.0,
    /// The maximum CPU usage, outside startup, of a container that counts as idle.
    "idle-usage-millicores" idle_usage_millicores = 10.0 in 0.0..=1000.0,
    /// The minimum ratio of a decreased request to a rare peak.
    "rare-peak-share" rare_peak_fraction = 0.5 in 0.0..=1.0,
    /// The maximum age of a peak before the window, in days.
    "rare-peak-days" rare_peak_days = 35.0 in 0.0..=400.0,
    /// The fraction of time spent waiting for a CPU above which the CPU request is not decreased.
    "cpu-pressure-share" cpu_pressure_fraction = 0.2 in 0.0..=1.0,
    /// The number of restarts in the window at which a note is added.
    "frequent-restarts" frequent_restart_count = 3.0 in 1.0..=1000000.0,
    /// The maximum fraction of missing history at which a request may still decrease.
    "data-gap-share" data_gap_fraction = 0.02 in 0.0..=1.0,
}

impl Thresholds {
    pub fn get_peak_lookback(&self) -> Period {
        Period((self.rare_peak_days * DAY as f64) as i64)
    }
}
