//! An index that resolves which of the input objects would be deployed together.
//!
//! A repository often defines an object once per environment. A reference resolves to the nearest definition
//! in the directory tree, and never to a workload of a different build.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::object::{LintObject, ObjectDetails};
use crate::k8s::kind::Kind;
use crate::k8s::workload::ObjectId;
use crate::manifests::loader::ObjectOrigin;

/// The wildcard namespace, for lookups from an object that has no namespace.
const ANY_NAMESPACE: &str = "*";

/// Namespace, kind and name.
type ObjectKey<'a> = (&'a str, &'a Kind, &'a str);

/// Looks up objects by key and by directory distance.
pub struct ObjectIndex<'a> {
    objects: &'a [LintObject],
    /// Object indices by key and path. Each object is listed under its own path and every ancestor directory.
    objects_by_path: HashMap<(ObjectKey<'a>, &'a str), Vec<usize>>,
    /// The kinds and names of each namespace's LimitRanges and quotas.
    constraints: HashMap<&'a str, BTreeSet<(&'a Kind, &'a str)>>,
    /// Indices of the LimitRanges and quotas that have no namespace, by directory or build path.
    constraints_without_namespace: BTreeMap<&'a str, Vec<usize>>,
    builds_with_workloads: HashSet<&'a str>,
    /// Pairs of a constraint index and a file or build path that the constraint does not apply to, because a
    /// workload at that path has another definition nearer to the constraint.
    excluded_constraints: HashSet<(usize, &'a str)>,
}

pub fn get_object_key(id: &ObjectId) -> (&str, &Kind, &str) {
    (&id.namespace, &id.kind, &id.name)
}

/// Yields `path`, each ancestor directory, and finally the empty string.
fn iter_ancestor_paths(path: &str) -> impl Iterator<Item = &str> {
    let directories = path.rmatch_indices(std::path::is_separator).map(|(end, _)| &path[..=end]);
    [path].into_iter().chain(directories).chain([""])
}

/// Returns the build path of a rendered object, or the parent directory of a plain manifest.
pub fn get_scope_path(origin: &ObjectOrigin) -> &str {
    iter_ancestor_paths(&origin.path).nth(usize::from(!origin.is_rendered)).unwrap_or_default()
}

impl<'a> ObjectIndex<'a> {
    pub fn from_objects(objects: &'a [LintObject]) -> Self {
        let mut index = Self {
            objects,
            objects_by_path: HashMap::new(),
            constraints: HashMap::new(),
            constraints_without_namespace: BTreeMap::new(),
            builds_with_workloads: HashSet::new(),
            excluded_constraints: HashSet::new(),
        };
        let autoscaler_target_names: HashSet<_> = objects
            .iter()
            .filter_map(|object| match &object.details {
                ObjectDetails::Hpa(hpa) => Some(hpa.target.name.as_str()),
                ObjectDetails::Vpa(vpa_object) => Some(vpa_object.target.name.as_str()),
                _ => None,
            })
            .collect();
        let mut seen = HashSet::new();
        let duplicate_keys: HashSet<_> = objects
            .iter()
            .filter(|object| object.is_workload())
            .map(|object| get_object_key(&object.id))
            .filter(|key| !seen.insert(*key))
            .collect();
        for (object_index, LintObject { id: ObjectId { namespace, kind, name }, origin, details, .. }) in
            objects.iter().enumerate()
        {
            match details {
                _ if details.is_constraint() && namespace.is_empty() => {
                    index
                        .constraints_without_namespace
                        .entry(get_scope_path(origin))
                        .or_default()
                        .push(object_index);
                    continue;
                }
                _ if details.is_constraint() => {
                    index.constraints.entry(namespace).or_default().extend([(kind, &**name)])
                }
                ObjectDetails::Workload(_) => {
                    index.builds_with_workloads.extend(origin.is_rendered.then_some(&*origin.path));
                    if !autoscaler_target_names.contains(name.as_str())
                        && !duplicate_keys.contains(&(&**namespace, kind, &**name))
                    {
                        continue;
                    }
                }
                ObjectDetails::ConfigMap(_) => {}
                _ => continue,
            }
            for directory in iter_ancestor_paths(&origin.path) {
                for namespace in [namespace, ANY_NAMESPACE] {
                    index
                        .objects_by_path
                        .entry(((namespace, kind, name), directory))
                        .or_default()
                        .push(object_index);
                }
            }
        }
        for object in objects.iter().filter(|object| duplicate_keys.contains(&get_object_key(&object.id))) {
            for constraint in index.find_constraints(object) {
                let definitions =
                    index.find_candidates(get_object_key(&object.id), &objects[constraint].origin);
                if definitions.iter().all(|definition| objects[*definition].origin.path != object.origin.path)
                {
                    index.excluded_constraints.insert((constraint, &object.origin.path));
                }
            }
        }
        index
    }

    fn find_nearest(&self, key: ObjectKey<'a>, origin: &'a ObjectOrigin) -> Option<&Vec<usize>> {
        iter_ancestor_paths(&origin.path).find_map(|directory| self.objects_by_path.get(&(key, directory)))
    }

    /// Returns the indices of the definitions nearest to `origin`. An empty namespace matches any namespace.
    pub fn find_candidates(
        &self,
        (namespace, kind, name): ObjectKey<'a>,
        origin: &'a ObjectOrigin,
    ) -> &[usize] {
        let fallback_namespace = if namespace.is_empty() { ANY_NAMESPACE } else { "" };
        [namespace, fallback_namespace]
            .into_iter()
            .find_map(|namespace| self.find_nearest((namespace, kind, name), origin))
            .map_or(&[], Vec::as_slice)
    }

    /// Returns the indices of the objects that `key` refers to from `origin`, excluding other builds.
    pub fn resolve_reference(
        &self,
        key: ObjectKey<'a>,
        origin: &'a ObjectOrigin,
    ) -> impl Iterator<Item = usize> {
        self.find_candidates(key, origin).iter().copied().filter(move |candidate_index| {
            let candidate_origin = &self.objects[*candidate_index].origin;
            !(origin.is_rendered && candidate_origin.is_rendered) || origin.path == candidate_origin.path
        })
    }

    /// Returns the indices of the LimitRanges and quotas that apply to the object's pods.
    pub fn find_constraints(&self, LintObject { id, origin, .. }: &'a LintObject) -> Vec<usize> {
        let is_applicable = |candidate_index: &usize| {
            let candidate_origin = &self.objects[*candidate_index].origin;
            let belongs_to_other_build =
                id.namespace.is_empty() && self.builds_with_workloads.contains(&*candidate_origin.path);
            candidate_origin.path == origin.path
                || !belongs_to_other_build
                    && !self.excluded_constraints.contains(&(*candidate_index, &origin.path))
        };
        let names = self.constraints.get(id.namespace.as_str()).into_iter().flatten();
        let namespaced_constraints = names.filter_map(|(kind, name)| {
            self.find_nearest((&id.namespace, kind, name), origin)?.iter().copied().find(is_applicable)
        });
        // Constraints without a namespace apply to their directory subtree, or globally if they all share one
        // scope.
        let nearest_constraints = iter_ancestor_paths(&origin.path)
            .find_map(|directory| self.constraints_without_namespace.get(directory));
        let sole_scope_constraints = if self.constraints_without_namespace.len() == 1 {
            self.constraints_without_namespace.values().next()
        } else {
            None
        };
        let constraints_without_namespace =
            if id.namespace.is_empty() { nearest_constraints.or(sole_scope_constraints) } else { None };
        namespaced_constraints
            .chain(constraints_without_namespace.into_iter().flatten().copied().filter(is_applicable))
            .collect()
    }
}
