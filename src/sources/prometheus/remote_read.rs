//! Remote read with streamed chunks: the server sends its stored chunks without evaluating PromQL.

use std::time::{Duration, Instant};

use bytes::{Buf, Bytes, BytesMut};
use http::header::CONTENT_TYPE;
use prost::Message;

use super::client::Prometheus;
use super::error::{FailureCause, Result};
use super::promql::{Matcher, Operator, Selector, escape_regex};
use super::xor;
use crate::k8s::Labels;
use crate::k8s::time::Window;
use crate::sizing::usage::series::Sample;
use crate::sources::http::error::HttpError;
use crate::sources::http::{Request, StreamingResponse};

const STREAMED_CONTENT_TYPE: &str = "application/x-streamed-protobuf";
const REQUEST_HEADERS: [(&str, &str); 2] =
    [("content-encoding", "snappy"), ("x-prometheus-remote-read-version", "0.1.0")];
const STREAMED_XOR_CHUNKS: i32 = 1;
const XOR_ENCODING: i32 = 1;
/// Servers target a frame size of 1 MiB.
const MAX_FRAME_BYTES: usize = 64 << 20;
/// Limit for one series in one request: a month at 20 samples per second.
const MAX_SAMPLES_PER_SERIES: usize = 50_000_000;

#[derive(Message)]
struct ReadRequest {
    #[prost(message, repeated, tag = "1")]
    queries: Vec<Query>,
    #[prost(int32, repeated, tag = "2")]
    accepted_response_types: Vec<i32>,
}

#[derive(Message)]
struct Query {
    #[prost(int64, tag = "1")]
    start_millis: i64,
    #[prost(int64, tag = "2")]
    end_millis: i64,
    #[prost(message, repeated, tag = "3")]
    matchers: Vec<LabelMatcher>,
}

#[derive(Message)]
struct LabelMatcher {
    #[prost(int32, tag = "1")]
    operator: i32,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(string, tag = "3")]
    value: String,
}

#[derive(Message)]
struct Frame {
    #[prost(message, repeated, tag = "1")]
    series: Vec<ChunkedSeries>,
    #[prost(int64, tag = "2")]
    query_index: i64,
}

#[derive(Message)]
struct ChunkedSeries {
    /// Protobuf encodes a map as repeated key-value pairs, so this matches the repeated `Label` field.
    #[prost(btree_map = "string, string", tag = "1")]
    labels: Labels,
    #[prost(message, repeated, tag = "2")]
    chunks: Vec<Chunk>,
}

#[derive(Message)]
struct Chunk {
    #[prost(int32, tag = "3")]
    encoding: i32,
    #[prost(bytes = "bytes", tag = "4")]
    data: Bytes,
}

/// Receives each complete series: its query index, its labels, and its samples in time order.
pub trait SeriesSink: Default {
    type Context;

    fn consume_series(
        &mut self,
        context: &Self::Context,
        query_index: usize,
        labels: Labels,
        samples: &[Sample],
    );
}

/// Encodes the Snappy-compressed protobuf request body for `queries`.
pub fn encode_read_request(queries: &[(Selector, Window)]) -> Vec<u8> {
    let convert_matcher = |Matcher { label, operator, value }: &Matcher| {
        // The server rewrites equality matchers on its external labels, but not regex matchers.
        let (operator, value) = if *operator == Operator::Equal && !value.is_empty() {
            (Operator::RegexMatch, escape_regex(value))
        } else {
            (*operator, value.clone())
        };
        LabelMatcher { operator: operator as i32, name: label.clone(), value }
    };
    let build_query = |(selector, window): &(Selector, Window)| {
        let name_matcher = LabelMatcher {
            operator: Operator::Equal as i32,
            name: "__name__".to_owned(),
            value: selector.metric.clone(),
        };
        let matchers = selector.matchers.0.iter().map(convert_matcher).chain([name_matcher]).collect();
        Query { start_millis: window.start * 1000, end_millis: window.end * 1000, matchers }
    };
    let request = ReadRequest {
        queries: queries.iter().map(build_query).collect(),
        accepted_response_types: vec![STREAMED_XOR_CHUNKS],
    };
    snap::raw::Encoder::new()
        .compress_vec(&request.encode_to_vec())
        .expect("the request is below Snappy's 4 GiB input limit")
}

/// The reason that a streamed response cannot be decoded.
#[derive(Debug, PartialEq, Eq)]
pub enum DecodeError {
    Corrupt,
    UnsupportedEncoding(i32),
}

/// Splits a response into frames, and concatenates the chunks of each series.
#[derive(Default)]
pub struct Decoder<S> {
    buffer: BytesMut,
    current_series: Option<(usize, Labels)>,
    samples: Vec<Sample>,
    sink: S,
}

impl<S: SeriesSink> Decoder<S> {
    pub fn feed_bytes(&mut self, context: &S::Context, bytes: &[u8]) -> Result<(), DecodeError> {
        self.buffer.extend_from_slice(bytes);
        while let Some(frame) = self.read_next_frame()? {
            let query_index = frame.query_index.try_into().map_err(|_| DecodeError::Corrupt)?;
            for ChunkedSeries { labels, chunks } in frame.series {
                if self.current_series.as_ref().is_none_or(|(current_index, current_labels)| {
                    (*current_index, current_labels) != (query_index, &labels)
                }) {
                    self.flush_series(context);
                    self.current_series = Some((query_index, labels));
                }
                for chunk in chunks {
                    match chunk.encoding {
                        XOR_ENCODING if self.samples.len() < MAX_SAMPLES_PER_SERIES => {
                            xor::decode_chunk(&chunk.data, &mut self.samples)
                                .map_err(|_| DecodeError::Corrupt)?
                        }
                        XOR_ENCODING => return Err(DecodeError::Corrupt),
                        encoding => return Err(DecodeError::UnsupportedEncoding(encoding)),
                    }
                }
            }
        }
        Ok(())
    }

    /// A frame consists of a varint length, a CRC-32C and the message. Returns `None` if it is incomplete.
    fn read_next_frame(&mut self) -> Result<Option<Frame>, DecodeError> {
        let mut rest = &self.buffer[..];
        let length = match prost::decode_length_delimiter(&mut rest) {
            Ok(length) if length <= MAX_FRAME_BYTES => length,
            Err(_) if self.buffer.len() < 10 => return Ok(None),
            _ => return Err(DecodeError::Corrupt),
        };
        if rest.len() < 4 + length {
            return Ok(None);
        }
        let checksum = rest.get_u32();
        self.buffer.advance(self.buffer.len() - rest.len());
        let message =
            Some(self.buffer.split_to(length).freeze()).filter(|message| crc32c::crc32c(message) == checksum);
        message.and_then(|message| Frame::decode(message).ok()).map(Some).ok_or(DecodeError::Corrupt)
    }

    fn flush_series(&mut self, context: &S::Context) {
        if let Some((query_index, labels)) = self.current_series.take() {
            // Chunks from replicas may overlap.
            if !self.samples.is_sorted_by(|a, b| a.0 <= b.0) {
                self.samples.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            self.sink.consume_series(context, query_index, labels, &self.samples);
        }
        self.samples.clear();
    }

    /// Fails if bytes remain: a server error after the first frame arrives as plain text, not as a frame.
    pub fn finish_stream(mut self, context: &S::Context) -> Result<S, DecodeError> {
        self.flush_series(context);
        if self.buffer.is_empty() { Ok(self.sink) } else { Err(DecodeError::Corrupt) }
    }
}

impl Prometheus {
    /// Streams the series of `queries` into a sink. If `abort_if_slow` is true, stops when the measured
    /// bandwidth is low.
    pub(super) async fn stream_series<S: SeriesSink>(
        &self,
        queries: &[(Selector, Window)],
        context: &S::Context,
        abort_if_slow: bool,
    ) -> Result<S> {
        let description = queries[0].0.to_string();
        let request = Request {
            accept: STREAMED_CONTENT_TYPE,
            headers: &REQUEST_HEADERS,
            description: &description,
            ..Request::post(
                self.build_api_url("read"),
                "application/x-protobuf",
                encode_read_request(queries),
            )
        };
        let read_response = async |response| self.decode_stream(response, context, abort_if_slow).await;
        self.http
            .send_with_retries(&request, read_response)
            .await
            .map_err(|source| self.build_error(FailureCause::Http { source }))?
    }

    async fn decode_stream<S: SeriesSink>(
        &self,
        mut response: StreamingResponse,
        context: &S::Context,
        abort_if_slow: bool,
    ) -> Result<Result<S>, HttpError> {
        if !response.head.status.is_success() {
            return Ok(Err(self.convert_error_response(&self.http.read_body(response).await?)));
        }
        if !response
            .head
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|value| value.as_bytes().starts_with(STREAMED_CONTENT_TYPE.as_bytes()))
        {
            return Ok(Err(self.build_error(FailureCause::StreamingUnsupported)));
        }
        let (mut decoder, mut byte_count, mut transfer_time) = (Decoder::default(), 0, Duration::ZERO);
        let result = loop {
            let (read_start, is_mid_frame) = (Instant::now(), !decoder.buffer.is_empty());
            let Some(body_chunk) = response.read_chunk().await? else { break decoder.finish_stream(context) };
            // The server writes each frame at once, so a wait within a frame is network transfer time.
            (byte_count, transfer_time) = (
                byte_count + body_chunk.len(),
                transfer_time + if is_mid_frame { read_start.elapsed() } else { Duration::ZERO },
            );
            if byte_count >= 1 << 20 {
                self.http
                    .rate_limiter
                    .record_transfer(std::mem::take(&mut byte_count), std::mem::take(&mut transfer_time));
            }
            if abort_if_slow && self.http.rate_limiter.is_link_slow() {
                return Ok(Err(self.build_error(FailureCause::BandwidthTooLow)));
            }
            if let Err(error) = decoder.feed_bytes(context, &body_chunk) {
                break Err(error);
            }
        };
        Ok(result.map_err(|error| match error {
            DecodeError::Corrupt => self.build_error(FailureCause::CorruptResponse),
            DecodeError::UnsupportedEncoding(encoding) => {
                self.build_error(FailureCause::UnsupportedChunkEncoding(encoding))
            }
        }))
    }
}
