//! The paths at which the objects of common operators define the resources of their containers.

use std::borrow::Cow;

use super::workload::Workload;

/// The location of one container's `resources` in an operator's object.
#[derive(Clone, Debug)]
pub struct OperatorRule {
    /// The API group and kind of the operator's object.
    pub group: Cow<'static, str>,
    pub kind: Cow<'static, str>,
    /// The workload that the operator creates, as `KIND/NAME`. `{name}` is the object's name, `{item}` the
    /// name of the list item that `[*]` selects in `path`, and `{label:KEY}` a label of the object. A final
    /// `*` matches any suffix.
    pub workload: Cow<'static, str>,
    pub container: Cow<'static, str>,
    /// Keys separated by dots. `KEY[*]` is each item of a list, and `KEY[name]` is the item that has the
    /// container's name, which is added if it is missing.
    pub path: Cow<'static, str>,
}

const PROMETHEUS_GROUP: &str = "monitoring.coreos.com";
const STRIMZI_GROUP: &str = "kafka.strimzi.io";
const SPEC_RESOURCES: &str = "spec.resources";
const CONTAINER_OVERRIDE: &str = "spec.containers[name].resources";
const POD_TEMPLATE: &str = "spec.podTemplate.spec.containers[name].resources";
pub const ENVOY_PROXY_KIND: &str = "EnvoyProxy";

/// Each row has the fields of an [`OperatorRule`], in order.
#[rustfmt::skip]
const BUILT_IN_RULES: &[[&str; 5]] = &[
    [PROMETHEUS_GROUP, "Prometheus", "StatefulSet/prometheus-{name}", "prometheus", SPEC_RESOURCES],
    [PROMETHEUS_GROUP, "Prometheus", "StatefulSet/prometheus-{name}-shard-*", "prometheus", SPEC_RESOURCES],
    [PROMETHEUS_GROUP, "Prometheus", "StatefulSet/prometheus-{name}", "thanos-sidecar", "spec.thanos.resources"],
    [PROMETHEUS_GROUP, "Prometheus", "StatefulSet/prometheus-{name}-shard-*", "thanos-sidecar", "spec.thanos.resources"],
    [PROMETHEUS_GROUP, "Prometheus", "StatefulSet/prometheus-{name}", "config-reloader", CONTAINER_OVERRIDE],
    [PROMETHEUS_GROUP, "Prometheus", "StatefulSet/prometheus-{name}-shard-*", "config-reloader", CONTAINER_OVERRIDE],
    [PROMETHEUS_GROUP, "Alertmanager", "StatefulSet/alertmanager-{name}", "alertmanager", SPEC_RESOURCES],
    [PROMETHEUS_GROUP, "Alertmanager", "StatefulSet/alertmanager-{name}", "config-reloader", CONTAINER_OVERRIDE],
    [PROMETHEUS_GROUP, "ThanosRuler", "StatefulSet/thanos-ruler-{name}", "thanos-ruler", SPEC_RESOURCES],
    [PROMETHEUS_GROUP, "ThanosRuler", "StatefulSet/thanos-ruler-{name}", "config-reloader", CONTAINER_OVERRIDE],
    ["postgresql.cnpg.io", "Cluster", "Cluster/{name}", "postgres", SPEC_RESOURCES],
    ["postgresql.cnpg.io", "Pooler", "Deployment/{name}", "pgbouncer", "spec.template.spec.containers[name].resources"],
    [STRIMZI_GROUP, "KafkaNodePool", "StrimziPodSet/{label:strimzi.io/cluster}-{name}", "kafka", SPEC_RESOURCES],
    [STRIMZI_GROUP, "Kafka", "StrimziPodSet/{name}-kafka", "kafka", "spec.kafka.resources"],
    [STRIMZI_GROUP, "Kafka", "StrimziPodSet/{name}-zookeeper", "zookeeper", "spec.zookeeper.resources"],
    [STRIMZI_GROUP, "Kafka", "Deployment/{name}-entity-operator", "topic-operator", "spec.entityOperator.topicOperator.resources"],
    [STRIMZI_GROUP, "Kafka", "Deployment/{name}-entity-operator", "user-operator", "spec.entityOperator.userOperator.resources"],
    [STRIMZI_GROUP, "Kafka", "Deployment/{name}-cruise-control", "cruise-control", "spec.cruiseControl.resources"],
    [STRIMZI_GROUP, "KafkaConnect", "StrimziPodSet/{name}-connect", "{name}-connect", SPEC_RESOURCES],
    ["elasticsearch.k8s.elastic.co", "Elasticsearch", "StatefulSet/{name}-es-{item}", "elasticsearch", "spec.nodeSets[*].podTemplate.spec.containers[name].resources"],
    ["kibana.k8s.elastic.co", "Kibana", "Deployment/{name}-kb", "kibana", POD_TEMPLATE],
    ["apm.k8s.elastic.co", "ApmServer", "Deployment/{name}-apm-server", "apm-server", POD_TEMPLATE],
    // Envoy Gateway's workloads have hashed names, and are found through the labels of their Gateway.
    ["gateway.envoyproxy.io", ENVOY_PROXY_KIND, "Deployment/envoy-*", "envoy", "spec.provider.kubernetes.envoyDeployment.container.resources"],
    ["gateway.envoyproxy.io", ENVOY_PROXY_KIND, "DaemonSet/envoy-*", "envoy", "spec.provider.kubernetes.envoyDaemonSet.container.resources"],
];

impl OperatorRule {
    pub fn list_built_in_rules() -> impl Iterator<Item = Self> {
        BUILT_IN_RULES.iter().map(|row| {
            let [group, kind, workload, container, path] = row.map(Cow::Borrowed);
            Self { group, kind, workload, container, path }
        })
    }

    /// Whether the rule can apply to this container, whatever the name of the operator's object.
    pub fn may_apply_to(&self, workload: &Workload, container_name: &str) -> bool {
        let is_owner =
            |kind: &str| kind == self.kind || self.kind == ENVOY_PROXY_KIND && kind.starts_with("Gateway");
        workload.controller.as_ref().is_none_or(|controller| is_owner(controller.kind.as_str()))
            && matches_pattern(&self.workload, &format!("{}/{}", workload.id.kind, workload.id.name))
            && matches_pattern(&self.container, container_name)
    }
}

/// Whether `text` matches `pattern`, in which `*` and each `{…}` stand for any text.
pub fn matches_pattern(pattern: &str, text: &str) -> bool {
    let Some(index) = pattern.find(['{', '*']) else { return pattern == text };
    let length = if pattern[index..].starts_with('*') { 0 } else { pattern[index..].find('}').unwrap_or(0) };
    text.strip_prefix(&pattern[..index]).is_some_and(|rest| {
        (0..=rest.len()).any(|skipped| {
            rest.get(skipped..).is_some_and(|rest| matches_pattern(&pattern[index + length + 1..], rest))
        })
    })
}
