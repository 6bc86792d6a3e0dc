//! Discovers Services that may serve the Prometheus API, most likely candidate first.

use std::fmt;

use futures_util::future::try_join_all;
use k8s_openapi::api::core::v1::{Endpoints, Service, ServicePort};

use super::api::{Api, ApiOutcome};
use super::error::{ApiError, Result};
use crate::k8s::kind::Kind;

/// Namespaces that are searched in addition to the user's, if Services cannot be listed cluster-wide.
const COMMON_MONITORING_NAMESPACES: [&str; 8] = [
    "monitoring",
    OPENSHIFT_QUERIER.0,
    "prometheus",
    "observability",
    "kube-prometheus-stack",
    "cattle-monitoring-system",
    "kube-system",
    "default",
];
/// For each backend: a substring of the Service's name or labels, the default query port, and the path prefix
/// before `/api/v1`.
const KNOWN_BACKENDS: [(&str, u16, &str); 11] = [
    ("prometheus", 9090, ""),
    (OPENSHIFT_QUERIER.1, 9091, ""),
    ("thanos-query", 9090, ""),
    ("vmselect", 8481, "/select/0/prometheus"),
    ("vmsingle", 8428, ""),
    ("victoria-metrics-single", 8428, ""),
    ("victoriametrics", 8428, ""),
    ("mimir-gateway", 80, "/prometheus"),
    ("mimir-nginx", 80, "/prometheus"),
    ("mimir-query-frontend", 8080, "/prometheus"),
    ("cortex-query-frontend", 8080, "/prometheus"),
];
/// The namespace and name of OpenShift's querier Service and Route. Only cluster administrators can write to
/// that namespace.
pub const OPENSHIFT_QUERIER: (&str, &str) = ("openshift-monitoring", "thanos-querier");
/// Components to exclude, because Helm charts include `prometheus` in the name of every Service.
const NON_SERVER_COMPONENTS: [&str; 14] = [
    "alertmanager",
    "exporter",
    "operator",
    "kube-state-metrics",
    "pushgateway",
    "adapter",
    "grafana",
    "coredns",
    "kubelet",
    "kube-proxy",
    "kube-etcd",
    "kube-scheduler",
    "kube-controller-manager",
    "thanos-discovery",
];

/// A Service or pod that may serve the Prometheus query API.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    /// Index in `KNOWN_BACKENDS`; a lower index sorts first.
    backend_index: usize,
    pub namespace: String,
    pub service: String,
    /// The port number or port name.
    port: String,
    pub uses_tls: bool,
    pub path_prefix: String,
    port_name: Option<String>,
    /// If set, the name and port of the pod to query instead of the Service.
    pod: Option<(String, u16)>,
}

impl Candidate {
    /// Builds a candidate for a user-specified Service. Permission to read the Service is not required.
    pub async fn from_service_name(
        api: &Api,
        namespace: &str,
        name: &str,
        port: &str,
        prefix: &str,
    ) -> Result<Self> {
        let service: Service = match api.get_object(&Kind::Service, Some(namespace), name).await? {
            ApiOutcome::NotFound(error) => {
                return Err(ApiError::ServiceNotFound {
                    namespace: namespace.to_owned(),
                    source: error.into(),
                });
            }
            outcome => outcome.into_result().unwrap_or_default(),
        };
        let detected_candidate = Self::from_service(&service);
        let mut ports = service.spec.into_iter().flat_map(|spec| spec.ports).flatten();
        let service_port =
            ports.find(|entry| entry.port.to_string() == port || entry.name.as_deref() == Some(port));
        Ok(Self {
            backend_index: detected_candidate
                .as_ref()
                .map_or(0, |detected_candidate| detected_candidate.backend_index),
            namespace: namespace.to_owned(),
            service: name.to_owned(),
            port: port.to_owned(),
            uses_tls: service_port.as_ref().is_some_and(|port| is_tls(namespace, port)),
            path_prefix: match detected_candidate {
                Some(detected_candidate) if prefix.is_empty() => detected_candidate.path_prefix,
                _ => prefix.to_owned(),
            },
            port_name: service_port
                .map_or_else(|| port.parse::<u16>().is_err().then(|| port.to_owned()), |port| port.name),
            pod: None,
        })
    }

    /// Returns the candidate's path under the API server's service or pod proxy.
    pub fn build_proxy_path(&self) -> String {
        let scheme = if self.uses_tls { "https:" } else { "" };
        let (plural, name, port) = match &self.pod {
            Some((pod, port)) => ("pods", pod, port.to_string()),
            None => ("services", &self.service, self.port.clone()),
        };
        let (namespace, name) = (encode_path_segment(&self.namespace), encode_path_segment(name));
        format!("/api/v1/namespaces/{namespace}/{plural}/{scheme}{name}:{port}/proxy{}", self.path_prefix)
    }

    /// Returns the name and port of each ready endpoint pod.
    pub async fn list_ready_pods(&self, api: &Api) -> Result<ApiOutcome<Vec<(String, u16)>>> {
        if let Some(pod) = &self.pod {
            return Ok(ApiOutcome::Found(vec![pod.clone()]));
        }
        Ok(api.get_object(&Kind::Endpoints, Some(&self.namespace), &self.service).await?.map(
            |endpoints: Endpoints| {
                let mut pods = Vec::new();
                for subset in endpoints.subsets.into_iter().flatten() {
                    let ports = subset.ports.unwrap_or_default();
                    let port = ports
                        .iter()
                        .find(|port| port.name == self.port_name || ports.len() == 1)
                        .and_then(|port| u16::try_from(port.port).ok());
                    pods.extend(
                        subset
                            .addresses
                            .into_iter()
                            .flatten()
                            .filter_map(|address| address.target_ref?.name.zip(port)),
                    );
                }
                pods.sort();
                pods
            },
        ))
    }

    /// Returns one candidate per pod for a replicated Prometheus, because the service proxy picks an
    /// arbitrary endpoint and each replica has its own history. Query frontends are not expanded, because all
    /// of their replicas return the same data.
    pub async fn expand_to_replicas(self, api: &Api) -> Result<Vec<Self>> {
        let pods = if self.backend_index == 0 {
            self.list_ready_pods(api).await?.into_result().unwrap_or_default()
        } else {
            Vec::new()
        };
        Ok(if pods.len() > 1 {
            pods.into_iter().map(|pod| Self { pod: Some(pod), ..self.clone() }).collect()
        } else {
            vec![self]
        })
    }

    fn from_service(service: &Service) -> Option<Self> {
        let name = service.metadata.name.as_deref()?;
        let labels = service.metadata.labels.iter().flatten();
        let name_labels = labels
            .filter(|(key, _)| matches!(key.as_str(), "app" | "app.kubernetes.io/name"))
            .map(|(_, value)| value.as_str());
        let names: Vec<_> = name_labels.chain([name]).collect();
        let backend_index = KNOWN_BACKENDS
            .iter()
            .position(|(substring, ..)| names.iter().any(|name| name.contains(substring)))?;
        let (default_port, prefix) =
            (i32::from(KNOWN_BACKENDS[backend_index].1), KNOWN_BACKENDS[backend_index].2);

        let is_http_port = |port: &ServicePort| {
            matches!(port.name.as_deref(), Some("web" | "http" | "http-web" | "http-metrics" | "https"))
        };
        let port = service
            .spec
            .as_ref()?
            .ports
            .iter()
            .flatten()
            .min_by_key(|port| (port.port != default_port, !is_http_port(port)))?;
        if port.port != default_port && NON_SERVER_COMPONENTS.iter().any(|substring| name.contains(substring))
        {
            return None;
        }
        let namespace = service.metadata.namespace.clone()?;
        Some(Self {
            backend_index,
            uses_tls: is_tls(&namespace, port),
            namespace,
            service: name.to_owned(),
            port: port.port.to_string(),
            path_prefix: prefix.to_owned(),
            port_name: port.name.clone(),
            pod: None,
        })
    }
}

fn encode_path_segment(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn is_tls(namespace: &str, port: &ServicePort) -> bool {
    port.port == 443
        || namespace == OPENSHIFT_QUERIER.0
        || [&port.name, &port.app_protocol].into_iter().any(|protocol| protocol.as_deref() == Some("https"))
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pod {
            Some((pod, port)) => write!(f, "{}/{pod}:{port}", self.namespace),
            None => write!(f, "{}/{}:{}", self.namespace, self.service, self.port),
        }
    }
}

/// Returns the host of the Route that exposes OpenShift's metrics outside the cluster.
pub async fn get_openshift_route_host(api: &Api) -> Result<Option<String>> {
    let route: Option<serde_json::Value> = api
        .get_object(&Kind::Route, Some(OPENSHIFT_QUERIER.0), OPENSHIFT_QUERIER.1)
        .await?
        .into_result()
        .ok();
    Ok(route.and_then(|route| route["spec"]["host"].as_str().map(str::to_owned)))
}

/// Searches `namespace` and `COMMON_MONITORING_NAMESPACES`, using namespaced requests only.
pub async fn discover_in_common_namespaces(api: &Api, namespace: &str) -> Result<Vec<Candidate>> {
    let other_namespaces = COMMON_MONITORING_NAMESPACES.into_iter().filter(|name| *name != namespace);
    let lists = try_join_all(
        other_namespaces
            .chain([namespace])
            .map(|namespace| api.list_objects(&Kind::Service, Some(namespace))),
    )
    .await?;
    Ok(rank_candidates(lists.into_iter().flat_map(ApiOutcome::into_result).flatten()))
}

/// Returns `None` if the user cannot list Services in all namespaces.
pub async fn discover_in_all_namespaces(api: &Api) -> Result<Option<Vec<Candidate>>> {
    Ok(api.list_objects(&Kind::Service, None).await?.into_result().ok().map(rank_candidates))
}

fn rank_candidates(services: impl IntoIterator<Item = Service>) -> Vec<Candidate> {
    let mut candidates: Vec<_> =
        services.into_iter().filter_map(|service| Candidate::from_service(&service)).collect();
    candidates.sort();
    candidates
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn rank_candidates_keeps_only_query_servers() {
        let build_service = |name: &str, ports: &[(&str, i32)]| {
            let ports: Vec<_> =
                ports.iter().map(|(name, port)| json!({"name": name, "port": port})).collect();
            serde_json::from_value(
                json!({"metadata": {"name": name, "namespace": "obs"}, "spec": {"ports": ports}}),
            )
            .unwrap()
        };
        let candidates = rank_candidates([
            build_service("vmselect-main", &[("http", 8481)]),
            build_service("stack-kube-prometheus-alertmanager", &[("http-web", 9093)]),
            build_service("stack-kube-prometheus-operator", &[("https", 443)]),
            build_service("prometheus-operator-prometheus", &[("reloader-web", 8080), ("http-web", 9090)]),
            build_service("prometheus-server", &[("http", 80)]),
            build_service("thanos-querier", &[("tenancy", 9092), ("web", 9091)]),
            build_service("lgtm-mimir-nginx", &[("http-metric", 80)]),
            build_service("lgtm-mimir-ingester", &[("http-metrics", 8080)]),
            build_service("shop", &[("http", 9090)]),
        ]);
        let paths: Vec<_> = candidates
            .iter()
            .map(|candidate| candidate.build_proxy_path().replace("/api/v1/namespaces/obs/services/", ""))
            .collect();
        assert_eq!(
            paths,
            [
                "prometheus-operator-prometheus:9090/proxy",
                "prometheus-server:80/proxy",
                "thanos-querier:9091/proxy",
                "vmselect-main:8481/proxy/select/0/prometheus",
                "lgtm-mimir-nginx:80/proxy/prometheus"
            ]
        );
    }
}
