//! The parts of the inputs that could not be rendered.

use std::sync::Arc;

use super::node::{Node, RenderGraph, State};
use crate::error::Error;
use crate::filesystem::atomic::get_parent_directory;
use crate::k8s::deployer::Deployer;
use crate::k8s::error::ParseError;
use crate::k8s::kind::Kind;
use crate::k8s::workload::{ObjectId, Workload};
use crate::manifests::controllers::{get_target_namespace, is_declaration};
use crate::manifests::directory_scan::find_kustomization;
use crate::manifests::error::ManifestError;
use crate::manifests::file::format_path;
use crate::manifests::inputs::{Entry, EntryKind};
use crate::manifests::object::{find_pod_path, parse_pod_spec};
use crate::manifests::types::{ManifestObject, SourceLocation};

/// An entry or a declared step that could not be rendered.
pub struct UncheckedPart<'a> {
    pub entry: &'a Entry,
    /// The declaring object. `None` for the entry itself.
    pub declaration_id: Option<ObjectId>,
    /// The namespace in which it deploys, if that is known.
    pub target_namespace: Option<String>,
    pub location: SourceLocation,
    pub error: Arc<ManifestError>,
}

impl UncheckedPart<'_> {
    /// Whether the part is valid as far as is known. A chart that a scan found may need values from
    /// elsewhere.
    pub fn is_unavailable(&self) -> bool {
        let may_lack_values = match &self.entry.kind {
            EntryKind::Helm(helm) => helm.values_files.is_empty(),
            kind => matches!(kind, EntryKind::Helmfile(_)) && self.declaration_id.is_none(),
        };
        // A named entry that is unavailable is an error, since nothing else was requested.
        let is_optional = self.entry.is_discovered || self.declaration_id.is_some();
        is_optional && self.error.is_unavailable_input() || self.entry.is_discovered && may_lack_values
    }

    /// Returns the declaring object, or a placeholder whose name is the entry's arguments.
    pub fn get_id(&self) -> ObjectId {
        let kind = match self.entry.kind {
            EntryKind::File(_) => "File",
            EntryKind::Overlay => "Kustomization",
            EntryKind::Helm(_) => "Chart",
            EntryKind::Helmfile(_) => "Helmfile",
        };
        self.declaration_id.clone().unwrap_or_else(|| ObjectId::new("", kind, &self.entry.format_arguments()))
    }

    pub fn to_error(&self) -> Error {
        let error = Error::from_shared(self.error.clone());
        match (&self.declaration_id, &self.entry.kind) {
            (Some(id), _) => error.with_context(format_args!("{}: {id}", self.location)),
            (None, EntryKind::File(_)) => error,
            (None, _) => error.with_context(self.entry.format_arguments()),
        }
    }

    /// Whether this part may define `workload`, which no rendered object defines.
    pub fn may_define(&self, workload: &Workload) -> bool {
        let metadata = workload.get_tracking_metadata();
        let Some(id) = &self.declaration_id else { return !metadata.has_deployer() };
        let is_in_namespace =
            self.target_namespace.as_ref().is_none_or(|namespace| *namespace == workload.id.namespace);
        match metadata.get_deployer_name(&id.kind) {
            Some(name) => name == id.name,
            // A Kustomization can hold releases, whose workloads have only the labels of the release.
            None => {
                is_in_namespace
                    && (id.kind == Kind::Kustomization
                        || !Deployer::KINDS.contains(&id.kind)
                        || !metadata.has_deployer())
            }
        }
    }
}

impl RenderGraph {
    pub fn list_unchecked_parts(&self) -> Vec<UncheckedPart<'_>> {
        self.list_failed_nodes(|_| true)
    }

    pub fn list_unchecked_entries(&self) -> Vec<UncheckedPart<'_>> {
        self.list_failed_nodes(|node| node.parent.is_none())
    }

    fn list_failed_nodes(&self, is_included: fn(&Node) -> bool) -> Vec<UncheckedPart<'_>> {
        let failed_nodes: Vec<_> = (self.iter_active_nodes())
            .filter(|(_, node)| is_included(node))
            .filter_map(
                |(_, node)| if let State::Failed(error) = &node.state { Some((node, error)) } else { None },
            )
            .collect();
        let declarations: Vec<_> = failed_nodes.iter().filter_map(|(node, _)| node.parent).collect();
        let mut locations = self.locate_objects(&declarations).into_iter();
        let build_part = |(node, error): (&Node, &Arc<ManifestError>)| {
            let (entry, declaration) =
                (&self.entries[node.entry_index], node.parent.map(|reference| self.get_object(reference)));
            let location = declaration.and_then(|_| locations.next());
            UncheckedPart {
                entry,
                declaration_id: declaration.map(|object| object.get_id()),
                target_namespace: declaration
                    .and_then(|object| get_target_namespace(&object.data))
                    .map(str::to_owned),
                location: location.unwrap_or_else(|| SourceLocation::from_line(format_path(&entry.path), 1)),
                error: error.clone(),
            }
        };
        failed_nodes.into_iter().map(build_part).collect()
    }

    /// A patch lacks the image and the fields of its base, so only the overlay's output can be sized.
    pub fn check_no_patch_entry(&self) -> Result<(), ManifestError> {
        for (_, node) in self.iter_active_nodes().filter(|(_, node)| node.parent.is_none()) {
            let entry = &self.entries[node.entry_index];
            let mut specs = node.objects.iter().filter_map(|object| parse_pod_spec(&object.data));
            if matches!(entry.kind, EntryKind::File(None))
                && !entry.is_discovered
                && find_kustomization(get_parent_directory(&entry.path)).is_some()
                && specs.any(|spec| spec.containers.iter().any(|container| container.image.is_empty()))
            {
                return Err(ManifestError::KustomizePatch { path: format_path(&entry.path) });
            }
        }
        Ok(())
    }

    /// Removes the declared workloads whose pod template cannot be parsed, so that they fail alone. Returns
    /// their errors.
    pub fn exclude_malformed_workloads(&mut self) -> Vec<Error> {
        let objects = self.list_objects().into_iter().filter(|(reference, object)| {
            !self.get_entry(*reference).1 && find_pod_path(&object.data).is_some()
        });
        let find_error = |(reference, object): (_, &ManifestObject)| {
            let source = parse_pod_spec(&object.data)
                .map_or(Some(ParseError::WrongFieldType), |spec| spec.build_template(None).1)?;
            Some((
                reference,
                ManifestError::InvalidWorkload {
                    origin: object.origin.clone(),
                    id: Box::new(object.get_id()),
                    source,
                }
                .into(),
            ))
        };
        let (references, errors): (Vec<_>, Vec<Error>) = objects.filter_map(find_error).unzip();
        self.excluded_objects.extend(references);
        errors
    }

    /// Returns the errors of the edits that a tool rejected or rendered wrongly.
    pub fn take_edit_failures(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.edit_failures)
    }

    /// Returns the namespaces in which the declarations deploy.
    pub fn list_target_namespaces(&self) -> Vec<String> {
        let objects = self.list_objects().into_iter().filter(|(_, object)| is_declaration(&object.data));
        objects.filter_map(|(_, object)| get_target_namespace(&object.data)).map(str::to_owned).collect()
    }

    /// Returns the numbers of Kustomize builds and Helm releases that were rendered.
    pub fn count_rendered_steps(&self) -> (usize, usize) {
        let nodes = self
            .iter_active_nodes()
            .filter(|(_, node)| matches!(node.state, State::Rendered) && !node.is_superseded);
        let steps = nodes.filter_map(|(_, node)| node.step.as_ref());
        steps.fold((0, 0), |(builds, releases), step| {
            (builds + usize::from(step.is_build()), releases + usize::from(step.is_release()))
        })
    }
}
