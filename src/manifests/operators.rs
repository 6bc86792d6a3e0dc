//! Pairs the objects of operators with the measured workloads that they create.

use super::object::get_api_group;
use super::step::{InputDocument, ObjectReference, Site};
use super::steps::mapping::ContainerMapping;
use super::types::ManifestObject;
use crate::k8s::operator::{ENVOY_PROXY_KIND, OperatorRule, matches_pattern};
use crate::k8s::workload::{ObjectId, Workload};
use crate::yaml::{Edit, Path, Segment, YamlValue, join_path};

const GATEWAY_LABEL_PREFIX: &str = "gateway.envoyproxy.io/owning-gateway";

pub fn is_operator_object(rules: &[OperatorRule], data: &YamlValue) -> bool {
    rules.iter().any(|rule| applies_to_object(rule, data))
}

fn applies_to_object(rule: &OperatorRule, data: &YamlValue) -> bool {
    data.get_text("kind") == Some(&rule.kind) && get_api_group(data) == rule.group
}

/// The inputs from which the mappings of operators' objects are derived.
pub struct OperatorMatcher<'a> {
    pub rules: &'a [OperatorRule],
    pub workloads: &'a [&'a Workload],
    pub objects: &'a [(ObjectReference, &'a ManifestObject)],
}

/// One location that the path of a rule selects.
struct SelectedPath<'a> {
    path: Path,
    item_name: &'a str,
    /// The path of the `name` of a list item that does not exist yet.
    new_name_path: Option<Path>,
}

impl OperatorMatcher<'_> {
    pub fn find_mappings(
        &self,
        reference: ObjectReference,
        object: &ManifestObject,
    ) -> Vec<ContainerMapping> {
        let (mut mappings, document) = (Vec::<ContainerMapping>::new(), InputDocument::Object(reference));
        for rule in self.rules.iter().filter(|rule| applies_to_object(rule, &object.data)) {
            let container_name = expand_pattern(&rule.container, object, "");
            for SelectedPath { path, item_name, new_name_path } in
                select_paths(&object.data, &rule.path, &container_name)
            {
                let workloads = self.find_workloads(rule, object, item_name).into_iter();
                for (workload_id, live_container) in workloads.filter_map(|(id, workload)| {
                    let container = workload.map(|workload| {
                        workload.template.containers.iter().find(|container| container.name == container_name)
                    });
                    Some((id, container.map_or(Some(None), |container| container.cloned().map(Some))?))
                }) {
                    // The first rule for a container applies, so that a rule from the config file replaces a
                    // built-in one.
                    if mappings.iter().any(|mapping| {
                        (&mapping.workload_id, &mapping.container_name) == (&workload_id, &container_name)
                    }) {
                        continue;
                    }
                    mappings.push(ContainerMapping {
                        workload_id,
                        container_name: container_name.clone(),
                        live_container,
                        resources: object.data.get_by_path(&path).cloned().unwrap_or_else(YamlValue::null),
                        site: Site { document: document.clone(), path: path.clone() },
                        creation_edit: (new_name_path.clone()).map(|path| {
                            (document.clone(), Edit::set(path, YamlValue::from_string(&container_name)))
                        }),
                        origin: format!("{} ({})", object.origin, object.get_id()),
                    });
                }
            }
        }
        mappings
    }

    /// Returns the workloads that `object` configures, each with its live state if it was measured.
    fn find_workloads(
        &self,
        rule: &OperatorRule,
        object: &ManifestObject,
        item_name: &str,
    ) -> Vec<(ObjectId, Option<&Workload>)> {
        let (pattern, id) = (expand_pattern(&rule.workload, object, item_name), object.get_id());
        let candidates = self.workloads.iter().copied().filter(|workload| {
            matches_pattern(&pattern, &format!("{}/{}", workload.id.kind, workload.id.name))
        });
        if rule.kind == ENVOY_PROXY_KIND {
            return self.find_gateway_workloads(&id, candidates.collect());
        }
        let is_created_by_object = |workload: &&Workload| {
            (id.namespace.is_empty() || workload.id.namespace == id.namespace)
                && workload
                    .controller
                    .as_ref()
                    .is_none_or(|controller| controller.kind != id.kind || controller.name == id.name)
        };
        candidates
            .filter(is_created_by_object)
            .map(|workload| (workload.id.clone(), Some(workload)))
            .collect()
    }

    /// An EnvoyProxy configures each Gateway that refers to it, directly or through its class. A Gateway that
    /// was not measured is returned too, so that a shared value is not lowered below its current one.
    fn find_gateway_workloads<'w>(
        &self,
        proxy_id: &ObjectId,
        candidates: Vec<&'w Workload>,
    ) -> Vec<(ObjectId, Option<&'w Workload>)> {
        let iter_objects = |kind| {
            let objects = self.objects.iter().map(|(_, object)| *object);
            objects.filter(move |object| {
                object.data.get_text("kind") == Some(kind)
                    && get_api_group(&object.data) == "gateway.networking.k8s.io"
            })
        };
        let is_proxy = |reference: &YamlValue, default_namespace: &str| {
            reference.get_text("name") == Some(&proxy_id.name)
                && reference.get_text("namespace").unwrap_or(default_namespace) == proxy_id.namespace
        };
        let mut workloads = Vec::new();
        if candidates.is_empty() {
            return workloads;
        }
        for gateway in iter_objects("Gateway") {
            let (id, class_name) = (gateway.get_id(), gateway.data.get_text("spec.gatewayClassName"));
            let class =
                iter_objects("GatewayClass").find(|class| class.data.get_text("metadata.name") == class_name);
            let reference = gateway
                .data
                .get("spec.infrastructure.parametersRef")
                .or_else(|| class?.data.get("spec.parametersRef"));
            if reference.is_some_and(|reference| is_proxy(reference, &id.namespace)) {
                let workload = candidates.iter().copied().find(|workload| {
                    let get_label = |suffix| {
                        workload.labels.get(&format!("{GATEWAY_LABEL_PREFIX}{suffix}")).map(String::as_str)
                    };
                    get_label("class").is_some_and(|name| Some(name) == class_name)
                        || (get_label("-namespace"), get_label("-name"))
                            == (Some(&id.namespace), Some(&id.name))
                });
                workloads.push((workload.map_or(id, |workload| workload.id.clone()), workload));
            }
        }
        workloads
    }
}

fn expand_pattern(pattern: &str, object: &ManifestObject, item_name: &str) -> String {
    let labels = object.data.get("metadata.labels").into_iter().flat_map(YamlValue::iter_entries);
    let pattern = pattern.replace("{name}", &object.get_id().name).replace("{item}", item_name);
    let pattern = labels.fold(pattern, |text, (key, value)| {
        text.replace(&format!("{{label:{key}}}"), value.as_text().unwrap_or_default())
    });
    // A placeholder for a missing label must not act as a wildcard.
    pattern.replace('{', "(")
}

fn select_paths<'a>(data: &'a YamlValue, path_pattern: &str, container_name: &str) -> Vec<SelectedPath<'a>> {
    let mut selected_paths = vec![SelectedPath { path: Path::new(), item_name: "", new_name_path: None }];
    for part in path_pattern.split('.') {
        let (key, selector) = part.split_once('[').unwrap_or((part, ""));
        let select_children = |selected: SelectedPath<'a>| {
            let path = join_path(&selected.path, &[key]);
            let items = data.get_by_path(&path).map_or(&[][..], YamlValue::as_items);
            let build_item_path = |index| [&path[..], &[Segment::Index(index)]].concat();
            match selector {
                "*]" => (items.iter().enumerate())
                    .map(|(index, item)| SelectedPath {
                        path: build_item_path(index),
                        item_name: item.get_text("name").unwrap_or_default(),
                        new_name_path: None,
                    })
                    .collect(),
                "name]" => {
                    let index = items.iter().position(|item| item.get_text("name") == Some(container_name));
                    let path = build_item_path(index.unwrap_or(items.len()));
                    let new_name_path = index.is_none().then(|| join_path(&path, &["name"]));
                    vec![SelectedPath { path, new_name_path, ..selected }]
                }
                _ => vec![SelectedPath { path, ..selected }],
            }
        };
        selected_paths = selected_paths.into_iter().flat_map(select_children).collect();
    }
    selected_paths
}
