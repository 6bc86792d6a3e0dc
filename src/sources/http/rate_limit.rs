//! Rate limiting and bandwidth estimation, shared by all requests to one server.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http::HeaderMap;
use http::header::RETRY_AFTER;

/// A request is not retried if `Retry-After` exceeds this duration.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);
/// The transfer time of a smaller body measures latency rather than bandwidth.
const MIN_BANDWIDTH_SAMPLE_BYTES: usize = 100_000;
const MIN_BANDWIDTH_SAMPLE_DURATION: Duration = Duration::from_secs(3);
/// Per-connection bandwidth below which gzip is worthwhile. Prometheus compresses about 10 MB/s per core and
/// reduces the size by two thirds.
const SLOW_LINK_BYTES_PER_SECOND: f64 = 4e6;

/// Spaces out the requests to one server and estimates the bandwidth of the link.
#[derive(Default)]
pub struct RateLimiter {
    /// Minimum time between the starts of two requests.
    interval: Duration,
    state: Mutex<LimiterState>,
}

#[derive(Default)]
struct LimiterState {
    next_slot: Option<Instant>,
    transferred_bytes: usize,
    transfer_time: Duration,
    is_slow: bool,
}

impl RateLimiter {
    pub fn with_rate_limit(requests_per_second: Option<f64>) -> Self {
        Self {
            interval: requests_per_second.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate)),
            ..Self::default()
        }
    }

    fn lock_state(&self) -> MutexGuard<'_, LimiterState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn wait_for_slot(&self) {
        while let Some(slot) = self.try_reserve_slot() {
            tokio::time::sleep_until(slot.into()).await;
        }
    }

    /// Reserves the next request slot and returns `None`, or returns the `Instant` at which the next slot is
    /// available.
    fn try_reserve_slot(&self) -> Option<Instant> {
        let (mut state, now) = (self.lock_state(), Instant::now());
        let future_slot = state.next_slot.filter(|slot| *slot > now);
        state.next_slot = future_slot.or(Some(now + self.interval));
        future_slot
    }

    /// Delays all requests after a 429 by `Retry-After`, or by `default_delay` if that header is unusable.
    /// Returns false without delaying if the delay exceeds `MAX_RETRY_AFTER`.
    pub fn apply_retry_after(&self, headers: &HeaderMap, default_delay: Duration) -> bool {
        let retry_after = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        let parse_delay_from_date = |text| {
            jiff::fmt::rfc2822::parse(text)
                .ok()?
                .timestamp()
                .duration_since(jiff::Timestamp::now())
                .try_into()
                .ok()
        };
        let delay = retry_after
            .and_then(|text| {
                text.parse().ok().map(Duration::from_secs).or_else(|| parse_delay_from_date(text))
            })
            .unwrap_or(default_delay);
        if delay <= MAX_RETRY_AFTER {
            let mut state = self.lock_state();
            state.next_slot = state.next_slot.max(Some(Instant::now() + delay));
        }
        delay <= MAX_RETRY_AFTER
    }

    /// Records a bandwidth sample. `transfer_time` excludes the server's processing time.
    pub fn record_transfer(&self, byte_count: usize, transfer_time: Duration) {
        if byte_count >= MIN_BANDWIDTH_SAMPLE_BYTES {
            let mut state = self.lock_state();
            (state.transferred_bytes, state.transfer_time) =
                (state.transferred_bytes + byte_count, state.transfer_time + transfer_time);
            state.is_slow |= state.transfer_time >= MIN_BANDWIDTH_SAMPLE_DURATION
                && (state.transferred_bytes as f64)
                    < SLOW_LINK_BYTES_PER_SECOND * state.transfer_time.as_secs_f64();
        }
    }

    /// True if the bandwidth is low enough that smaller responses justify more server CPU time.
    pub fn is_link_slow(&self) -> bool {
        self.lock_state().is_slow
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_link_slow_requires_minimum_sample_size_and_duration() {
        let is_slow_after = |bytes, millis, sample_count| {
            let limiter = RateLimiter::default();
            (0..sample_count).for_each(|_| limiter.record_transfer(bytes, Duration::from_millis(millis)));
            limiter.is_link_slow()
        };
        assert_eq!(
            [
                is_slow_after(1 << 20, 1000, 3),
                is_slow_after(1 << 20, 1000, 2),
                is_slow_after(1 << 20, 100, 90),
                is_slow_after(900, 1000, 90)
            ],
            [true, false, false, false]
        );
    }

    #[test]
    fn apply_retry_after_accepts_seconds_and_http_dates() {
        let should_retry = |text: &str| {
            RateLimiter::default().apply_retry_after(
                &HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]),
                Duration::ZERO,
            )
        };
        assert_eq!(
            ["5", "3600", "Sun, 06 Nov 1994 08:49:37 GMT", "Fri, 01 Jan 2100 00:00:00 GMT"].map(should_retry),
            [true, false, true, false]
        );
    }
}
