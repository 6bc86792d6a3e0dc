//! Forwards connections from a loopback port to a pod, through the API server.

use std::net::{Ipv4Addr, SocketAddr};

use k8s_openapi::api::core::v1::Pod;
use tokio::net::TcpListener;

use super::api::Api;
use super::error::{ApiError, Result};
use crate::sources::http::error::HttpError;
use crate::sources::root_cause::BoxError;

/// Returns the local address. The listener runs until the Tokio runtime shuts down.
pub async fn start_port_forward(api: &Api, namespace: &str, pod: &str, port: u16) -> Result<SocketAddr> {
    let build_error = |source: BoxError| ApiError::PortForward {
        namespace: namespace.to_owned(),
        pod: pod.to_owned(),
        port,
        source,
    };
    let (pods, pod_name) = (kube::Api::<Pod>::namespaced(api.client.clone(), namespace), pod.to_owned());
    // Open one test connection first, because errors in the spawned task cannot be reported in detail.
    let test_connection = tokio::time::timeout(api.http.timeout, pods.portforward(&pod_name, &[port])).await;
    test_connection
        .map_err(|_| build_error(HttpError::Timeout(api.http.timeout).into()))?
        .map_err(|error| build_error(error.into()))?
        .abort();
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(|error| build_error(error.into()))?;
    let address = listener.local_addr().map_err(|error| build_error(error.into()))?;
    tokio::spawn(async move {
        while let Ok((mut local_stream, _)) = listener.accept().await {
            let (pods, pod_name) = (pods.clone(), pod_name.clone());
            // On failure the connection is closed, and the HTTP request that uses it reports the error.
            tokio::spawn(async move {
                let mut forwarder = pods.portforward(&pod_name, &[port]).await.ok()?;
                local_stream.set_nodelay(true).ok()?;
                tokio::io::copy_bidirectional(&mut local_stream, &mut forwarder.take_stream(port)?).await.ok()
            });
        }
    });
    Ok(address)
}
