use crate::lint::raw_object::{RawObject, ResourceOwner};
use crate::lint::rule::{Check, Rule, Severity};
use crate::lint::violation::Violation;
use crate::yaml::{YamlValue, join_path};

pub const RULE: Rule = Rule {
    name: "invalid-resource",
    severity: Severity::Error,
    reason: "The API server knows only cpu, memory, ephemeral-storage, hugepages-SIZE and names with a \
             domain. A device or huge pages cannot be overcommitted, and a device cannot be shared.",
    fix: "Correct the resource name. For a device, set only the limit, to an integer.",
    check: Check::RawObject(find_violations),
};

fn is_extended_resource(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

fn find_violations(raw_object: &RawObject) -> Vec<Violation> {
    raw_object
        .resource_owners
        .iter()
        .flat_map(|owner| {
            check_section_names(owner).chain(check_resource_names(owner)).chain(check_overcommit(owner))
        })
        .collect()
}

fn check_section_names(owner: &ResourceOwner) -> impl Iterator<Item = Violation> {
    let keys = owner.data.get("resources").into_iter().flat_map(YamlValue::iter_entries).map(|(key, _)| key);
    keys.filter(|key| !["requests", "limits", "claims"].contains(key)).map(|key| {
        let message = format!("`resources` has `requests` and `limits`, and no `{key}`");
        Violation::new(join_path(&owner.path, &["resources", key]), message).with_container(owner.container)
    })
}

fn check_resource_names(owner: &ResourceOwner) -> impl Iterator<Item = Violation> {
    owner.iter_resource_entries().filter_map(|value| {
        let name = value.resource;
        let message = match name {
            "cpu" | "memory" => return None,
            _ if name.starts_with("hugepages-") => return None,
            _ if owner.container.is_none() => format!("the pod-level `resources` cannot contain `{name}`"),
            _ if is_extended_resource(name) && value.to_thousandths()? % 1000 != 0 => {
                format!("the quantity of {name} must be an integer")
            }
            _ if name == "ephemeral-storage" || name.contains('/') => return None,
            _ => format!("`{name}` is not a resource that a container can have"),
        };
        Some(value.build_violation(message))
    })
}

fn check_overcommit(owner: &ResourceOwner) -> impl Iterator<Item = Violation> {
    owner.iter_request_limit_pairs().filter_map(|(request, limit)| {
        let requires_equal_limit =
            is_extended_resource(request.resource) || request.resource.starts_with("hugepages-");
        (requires_equal_limit && limit.is_none_or(|limit| limit.to_thousandths() > request.to_thousandths()))
            .then(|| {
                request.build_violation(format!("a request for {} needs an equal limit", request.resource))
            })
    })
}
