//! A fault-injecting proxy in front of a real Prometheus. It records every request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use reqwest::Method;

use super::stack::STACK;

/// A fault to inject into one response.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Sends the first half of the body, with a matching `content-length`.
    Truncate,
    /// Sends only the first frame of a stream.
    FirstFrame,
    FlippedBit,
    UnknownEncoding,
    Disconnect,
    Stall,
    /// Replaces the response: the status line with any extra headers, and the body.
    Status(String, String),
    Warning,
}

pub fn build_status_fault(code: u16, body_text: &str) -> Fault {
    Fault::Status(format!("{code} Proxied"), body_text.to_owned())
}

/// A running proxy and the requests that it has received.
pub struct Proxy {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// Starts a proxy for `upstream`. `select_fault` receives the request head and body as text, and all
    /// earlier requests.
    pub fn start(
        upstream: &str,
        select_fault: impl Fn(&str, &[String]) -> Option<Fault> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, upstream) = (Arc::clone(&proxy.requests), upstream.to_owned());
        std::thread::spawn(move || {
            let record_and_select_fault = |request: String| {
                let mut requests = requests.lock().unwrap();
                let fault = select_fault(&request, &requests);
                requests.push(request);
                fault
            };
            std::thread::scope(|scope| {
                listener.incoming().flatten().for_each(|stream| {
                    drop(scope.spawn(|| handle_connection(stream, &upstream, record_and_select_fault)))
                })
            });
        });
        proxy
    }

    pub fn get_requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn handle_connection(
    mut stream: TcpStream,
    upstream: &str,
    select_fault: impl Fn(String) -> Option<Fault>,
) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().unwrap());
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let get_header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut form = vec![0; get_header("content-length")?.parse().unwrap()];
    reader.read_exact(&mut form).ok()?;
    let fault = select_fault(format!("{}\n{}", head.join("\n"), String::from_utf8_lossy(&form)));
    let path = &head[0][head[0].find("/api/v1/")?..head[0].rfind(' ')?];

    let (code, mut body) = STACK
        .send_request(Method::POST, &format!("http://{upstream}{path}"), get_header("content-type")?, form)
        .ok()?;
    let is_stream = path.ends_with("read") && code == 200;
    let mut status = format!(
        "{code} Proxied{}",
        if is_stream { "\r\ncontent-type: application/x-streamed-protobuf" } else { "" }
    );
    match fault {
        Some(Fault::Truncate) => body.truncate(body.len() / 2),
        Some(Fault::FirstFrame) => body.truncate(find_first_message(&body).end),
        Some(Fault::FlippedBit) => *body.get_mut(5000)? ^= 4,
        Some(Fault::UnknownEncoding) => {
            let message = find_first_message(&body);
            // Finds the chunk encoding: protobuf field 3 with the value 1, followed by field 4.
            let offset = message.start
                + body[message.clone()].windows(3).position(|bytes| bytes == [0x18, 1, 0x22])?;
            body[offset + 1] = 4;
            let checksum = crc32c::crc32c(&body[message.clone()]);
            body[message.start - 4..message.start].copy_from_slice(&checksum.to_be_bytes());
        }
        Some(Fault::Disconnect) => return None,
        Some(Fault::Stall) => std::thread::sleep(std::time::Duration::from_secs(60)),
        Some(Fault::Status(line, body_text)) => (status, body) = (line, body_text.into_bytes()),
        Some(Fault::Warning) => drop(body.splice(..1, *br#"{"warnings":["a store is down"],"#)),
        None => {}
    }
    let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.into_bytes(), body].concat()).ok()
}

fn find_first_message(stream: &[u8]) -> std::ops::Range<usize> {
    let length = prost::decode_length_delimiter(stream).unwrap();
    let start = prost::length_delimiter_len(length) + 4;
    start..start + length
}
