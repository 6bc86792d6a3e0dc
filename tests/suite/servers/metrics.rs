//! Writes simulated series into the real Prometheus and VictoriaMetrics, by remote write.

use std::collections::BTreeMap;
use std::ops::Range;

use prost::Message;
use reqwest::Method;

use super::stack::{PROMETHEUS_ADDRESS, STACK, VICTORIA_METRICS_ADDRESS};

pub const STALE_MARKER_BITS: u64 = 0x7ff0_0000_0000_0002;

#[derive(Message)]
struct WriteRequest {
    #[prost(message, repeated, tag = "1")]
    series: Vec<Series>,
}

#[derive(Message)]
struct Series {
    #[prost(message, repeated, tag = "1")]
    labels: Vec<Label>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
}

#[derive(Message)]
struct Label {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    value: String,
}

/// One remote write sample, with a Unix timestamp in milliseconds.
#[derive(Message)]
pub struct Sample {
    #[prost(double, tag = "1")]
    pub value: f64,
    #[prost(int64, tag = "2")]
    pub millis: i64,
}

/// `labels` is space-separated `name=value` pairs. `lifetime` is in seconds relative to `STACK.now`, and so
/// negative.
pub fn write_series(
    metric: &str,
    labels: &str,
    lifetime: Range<i64>,
    interval_seconds: i64,
    mut value: impl FnMut(i64) -> f64,
) {
    let build_sample = |time: i64, value| Sample { value, millis: (STACK.now + time) * 1000 };
    let mut samples: Vec<_> = (lifetime.start + 7..lifetime.end)
        .step_by(interval_seconds as usize)
        .map(|time| build_sample(time, value(time)))
        .collect();
    samples.extend((lifetime.end < 0).then(|| build_sample(lifetime.end, f64::from_bits(STALE_MARKER_BITS))));
    let pairs = labels.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    send_samples(
        pairs.chain([("__name__", metric)]).collect(),
        samples,
        &[PROMETHEUS_ADDRESS, VICTORIA_METRICS_ADDRESS],
    );
}

pub fn send_samples(labels: BTreeMap<&str, &str>, samples: Vec<Sample>, servers: &[&str]) {
    let labels = labels
        .into_iter()
        .map(|(name, value)| Label { name: name.to_owned(), value: value.to_owned() })
        .collect();
    let body = snap::raw::Encoder::new()
        .compress_vec(&WriteRequest { series: vec![Series { labels, samples }] }.encode_to_vec())
        .unwrap();
    for server in servers {
        let (status, response_body) = STACK
            .send_request(
                Method::POST,
                &format!("http://{server}/api/v1/write"),
                "application/x-protobuf",
                body.clone(),
            )
            .unwrap();
        assert_eq!(status, 204, "{}", String::from_utf8_lossy(&response_body));
    }
}

/// Writes a counter that increases at `rate` per second in the interval before each sample.
pub fn write_counter(
    metric: &str,
    labels: &str,
    lifetime: Range<i64>,
    interval_seconds: i64,
    rate: impl Fn(i64) -> f64,
) {
    let mut total = 0.0;
    write_series(metric, labels, lifetime, interval_seconds, |time| {
        total += rate(time) * interval_seconds as f64;
        total
    });
}
