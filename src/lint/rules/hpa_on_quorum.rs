use crate::k8s::kind::Kind;
use crate::lint::context::WorkloadContext;
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::join_path;

pub const RULE: Rule = Rule {
    name: "hpa-on-quorum",
    severity: Severity::Warning,
    reason: "Members of Kafka, ZooKeeper, etcd and similar clusters must be added and removed through the \
             product. An HPA adds members that have no data, and removes members that have a vote or the \
             only copy of some data.",
    fix: "Remove the HPA, and scale manually or through the product's operator.",
    check: Check::Workload(find_violations),
};

const QUORUM_PRODUCTS: [&str; 6] = ["kafka", "zookeeper", "etcd", "redpanda", "consul", "cockroach"];
/// Words allowed in the name of a product's server image. Any other word, such as `connect` or `exporter`,
/// indicates a client.
const IMAGE_NAME_QUALIFIERS: [&str; 7] =
    ["cp", "apache", "bitnami", "kubernetes", "native", "server", "amd64"];

/// Returns the quorum-based product that a StatefulSet runs, detected from its image names.
pub(super) fn detect_quorum_product(context: &WorkloadContext) -> Option<&'static str> {
    if context.object.id.kind != Kind::StatefulSet {
        return None;
    }
    context.iter_long_running_containers().map(|(_, container, _)| container.get_image_name()).find_map(
        |name| {
            let mut words = name.split(['-', '_']).filter(|word| !IMAGE_NAME_QUALIFIERS.contains(word));
            let (Some(word), None) = (words.next(), words.next()) else { return None };
            QUORUM_PRODUCTS.into_iter().find(|product| *product == word)
        },
    )
}

fn find_violations(context: &WorkloadContext) -> Vec<Violation> {
    let violations = context.hpas.iter().filter_map(|hpa| {
        let message = format!(
            "{} runs {}, whose members an HPA cannot safely add or remove",
            context.object.id,
            detect_quorum_product(context)?
        );
        Some(
            Violation::new(join_path(&[], &["spec", "scaleTargetRef", "name"]), message)
                .with_object_index(hpa.index),
        )
    });
    violations.collect()
}
