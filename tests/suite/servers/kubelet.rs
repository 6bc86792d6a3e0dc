//! A mock kubelet that implements only the port-forward endpoint. A real kubelet cannot run in the test
//! environment.

use std::sync::{Arc, Once};

use futures_util::{SinkExt, StreamExt, future};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};

use super::stack::{POD_IP, STACK};

const PORT: u16 = 10250;

pub fn start_mock_kubelet() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": POD_IP}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
        });
        STACK.create_object("/api/v1/nodes", &json!({"metadata": {"name": "node"}, "status": status}));
        let chain =
            CertificateDer::pem_file_iter(STACK.get_path("certs/apiserver.crt")).unwrap().flatten().collect();
        let key = PrivateKeyDer::from_pem_file(STACK.get_path("certs/apiserver.key")).unwrap();
        let provider = Arc::clone(CryptoProvider::get_default().unwrap());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap();
        let tls = TlsAcceptor::from(Arc::new(config));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind((POD_IP, PORT))).unwrap();
        std::thread::spawn(move || {
            runtime.block_on(async {
                while let Ok((stream, _)) = listener.accept().await {
                    tokio::spawn(forward_port(stream, tls.clone()));
                }
            })
        });
    });
}

/// Each message starts with its channel: 0 for data, 1 for errors. The first message on each channel contains
/// the port.
async fn forward_port(stream: TcpStream, tls: TlsAcceptor) -> Option<()> {
    let mut port = 0_u16;
    let negotiate_protocol = |request: &Request, mut response: Response| {
        port = request.uri().query().and_then(|query| query.rsplit('=').next()?.parse().ok()).unwrap();
        response.headers_mut().insert("sec-websocket-protocol", "v4.channel.k8s.io".parse().unwrap());
        Ok(response)
    };
    let (mut to_client, mut from_client) =
        tokio_tungstenite::accept_hdr_async(tls.accept(stream).await.ok()?, negotiate_protocol)
            .await
            .ok()?
            .split();
    for channel in [0, 1] {
        to_client.send(Message::binary([&[channel][..], &port.to_le_bytes()].concat())).await.ok()?;
    }
    let (mut from_pod, mut to_pod) = TcpStream::connect((POD_IP, port)).await.ok()?.into_split();
    let client_to_pod = async {
        while let Some(Ok(Message::Binary(message))) = from_client.next().await {
            to_pod.write_all(&message[1..]).await.ok()?;
        }
        Some(())
    };
    let pod_to_client = async {
        let mut message = vec![0; 1 << 15];
        while let Ok(length @ 1..) = from_pod.read(&mut message[1..]).await {
            to_client.send(Message::binary(message[..=length].to_vec())).await.ok()?;
        }
        Some(())
    };
    future::select(Box::pin(client_to_pod), Box::pin(pod_to_client)).await.factor_first().0
}
