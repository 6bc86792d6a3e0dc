//! Tests the chunk decoder against chunks encoded by a real Prometheus.

use kubectl_rightsize::k8s::Labels;
use kubectl_rightsize::k8s::time::Window;
use kubectl_rightsize::sizing::usage::series::Sample;
use kubectl_rightsize::sources::prometheus::promql::Selector;
use kubectl_rightsize::sources::prometheus::remote_read::{self, Decoder, SeriesSink};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use reqwest::Method;

use super::metrics::{self, STALE_MARKER_BITS};
use super::stack::{PROMETHEUS_ADDRESS, STACK};

#[derive(Default)]
struct CollectingSink(Vec<Vec<Sample>>);

impl SeriesSink for CollectingSink {
    type Context = ();

    fn consume_series(&mut self, (): &(), _: usize, _: Labels, samples: &[Sample]) {
        self.0.push(samples.to_vec());
    }
}

#[test]
#[ignore = "needs etcd, kube-apiserver and Prometheus: run scripts/test-all"]
fn decoder_round_trips_samples_bit_exactly() {
    let (mut rng, start) = (TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]), STACK.now - 80 * 86_400);
    let (mut written_samples, mut millis, mut interval, mut counter) =
        (Vec::new(), start * 1000, 1_000_i64, 0.0);
    // Enough samples for the series to span several frames. The deltas of deltas fall on both sides of each
    // bit width boundary.
    while written_samples.len() < 150_000 {
        let width_boundary =
            [1 << 13, 1 << 16, 1 << 19][rng.next_u32() as usize % 3] + i64::from(rng.next_u32() % 3) - 1;
        for delta_millis in
            if rng.next_u32() % 50 == 0 { vec![interval + width_boundary, interval] } else { vec![interval] }
        {
            millis += delta_millis;
            counter += f64::from(rng.next_u32()) / 1e9;
            let value = match rng.next_u32() % 40 {
                0 => f64::from_bits(STALE_MARKER_BITS),
                1 => std::mem::take(&mut counter),
                2 => f64::from_bits(rng.next_u64()),
                3..10 => written_samples.last().map_or(0.0, |(_, last)| *last),
                _ => counter,
            };
            written_samples.push((millis, value));
        }
        interval = if rng.next_u32() % 2 == 0 { interval } else { 1000 + i64::from(rng.next_u32() % 2000) };
    }
    let samples = written_samples.iter().map(|&(millis, value)| metrics::Sample { value, millis }).collect();
    metrics::send_samples([("__name__", "chunk_boundaries")].into(), samples, &[PROMETHEUS_ADDRESS]);

    let query = (
        Selector { metric: "chunk_boundaries".to_owned(), matchers: Default::default() },
        Window { start, end: STACK.now, step: 1 },
    );
    let url = format!("http://{PROMETHEUS_ADDRESS}/api/v1/read");
    let (_, stream) = STACK
        .send_request(
            Method::POST,
            &url,
            "application/x-protobuf",
            remote_read::encode_read_request(&[query]),
        )
        .unwrap();
    assert!(prost::decode_length_delimiter(&stream[..]).unwrap() + 100 < stream.len());
    let mut decoder = Decoder::<CollectingSink>::default();
    stream.chunks(1001).for_each(|body_chunk| decoder.feed_bytes(&(), body_chunk).unwrap());
    let expected: Vec<_> = written_samples
        .iter()
        .filter(|(_, value)| value.is_finite())
        .map(|&(millis, value)| (millis as f64 / 1000.0, value))
        .collect();
    assert!(decoder.finish_stream(&()).unwrap().0 == [expected]);
}
