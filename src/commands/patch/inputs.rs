//! Renders the inputs and reads the usage. Each of the two narrows the other.

use std::collections::{BTreeSet, HashSet};

use crate::commands::console::Console;
use crate::commands::load::{LoadRequest, LoadedSnapshot, SourceOptions};
use crate::config::policy_layers::PolicyLayers;
use crate::error::{Error, Result};
use crate::filesystem::atomic::get_parent_directory;
use crate::k8s::selection::Selection;
use crate::k8s::workload::{ObjectId, Workload};
use crate::manifests::external_tool::Capabilities;
use crate::manifests::graph::{ClusterView, CommentMappings, Extent, RenderGraph, WorkloadHints};
use crate::manifests::inputs::{EntryKind, InputRequest, ScanScope};
use crate::manifests::object::find_pod_path;
use crate::patch::collect_workload_ids;

/// The rendered inputs, and the usage of their workloads.
pub struct RenderedInputs {
    pub graph: RenderGraph,
    pub usage: LoadedSnapshot,
}

/// `workloads` has the arguments of `--workload`. With `allows_empty`, inputs without objects are no error.
pub fn render_inputs(
    request: &InputRequest,
    (source, policy_layers): (&SourceOptions, &PolicyLayers),
    workloads: &[String],
    allows_empty: bool,
    console: &dyn Console,
) -> Result<RenderedInputs> {
    let (config, mut skipped) = (policy_layers.config, Vec::new());
    let mut graph = RenderGraph::new(request, request.list_entries(ScanScope::OverlaysOnly, &mut skipped)?)?;
    graph.skipped.append(&mut skipped);
    let comments = CommentMappings::find(request)?;
    // Without -n or -A, the namespaces to read are those of the inputs, so all inputs are rendered first.
    let has_scope = source.is_stored() || source.all_namespaces || source.namespace.is_some();
    graph.expand_to_extent(Extent::Entries);
    let is_repository = graph.needs_cluster_view() || !workloads.is_empty();
    if !has_scope || !is_repository {
        graph.expand_to_extent(Extent::NamedReleases);
    }
    check_entries(&graph)?;
    let needs_cluster_view =
        is_repository || graph.needs_cluster_view() || graph.has_operator_objects(&config.operator_rules);
    let objects: Vec<_> = graph.list_objects().into_iter().map(|(_, object)| object).collect();
    if objects.is_empty()
        && comments.iter_workload_ids().next().is_none()
        && !needs_cluster_view
        && !allows_empty
    {
        let first_failure = graph.list_unchecked_parts().first().map(|part| part.to_error());
        return Err(first_failure.unwrap_or_else(|| request.build_no_objects_error().into()));
    }
    let mut workload_ids: BTreeSet<_> =
        collect_workload_ids(&objects).into_iter().chain(comments.iter_workload_ids().cloned()).collect();
    if needs_cluster_view {
        let namespaces =
            objects.iter().map(|object| object.get_id().namespace).chain(graph.list_target_namespaces());
        workload_ids.extend(namespaces.map(|namespace| Selection::build_namespace_wildcard(&namespace)));
    }
    let load_request = LoadRequest {
        manifest_workload_ids: (!(needs_cluster_view && has_scope)).then_some(workload_ids),
        includes_deployment_state: needs_cluster_view,
        ..LoadRequest::for_advice(policy_layers, workloads)
    };
    let usage = source.load_snapshot(config, load_request, console)?;

    let state = &usage.snapshot.deployment_state;
    let live_workloads: Vec<_> = usage.snapshot.workloads.iter().map(|history| &history.workload).collect();
    let cluster = ClusterView { workloads: &live_workloads, deployers: &state.deployers };
    graph.set_capabilities(Capabilities {
        kubernetes_version: state.kubernetes_version.clone(),
        api_versions: state.api_versions.clone(),
    });
    graph.select_entries_by_deployers(&cluster);
    graph.add_live_releases(&cluster);
    let is_narrow = !workloads.is_empty() || source.selector.is_some() || source.namespace.is_some();
    graph.expand_to_extent(Extent::Workloads(&WorkloadHints::new(
        &live_workloads,
        cluster.deployers,
        is_narrow,
    )));
    // The hints are a heuristic, and a ConfigMap of values may have readers that have not been rendered.
    let is_expected = |workload: &&Workload| {
        let metadata = workload.get_tracking_metadata();
        !workloads.is_empty() || metadata.has_deployer() && !graph.has_declaration_of(workload)
    };
    if graph.reads_shared_objects()
        || find_undefined_workloads(&graph, &live_workloads).iter().any(is_expected)
    {
        graph.expand_to_extent(Extent::All);
    }
    graph.select_entries_by_deployers(&cluster);
    check_entries(&graph)?;
    graph.add_operator_workloads(&config.operator_rules, &live_workloads);
    graph.add_commented_workloads(comments, &live_workloads);
    graph.select_definitions(&cluster)?;
    let entries = graph.iter_active_entries().filter(|entry| entry.path.exists());
    config.check_no_nested_config(entries.map(|entry| match &entry.kind {
        EntryKind::Helm(helm) if helm.values_files.is_empty() => get_parent_directory(&entry.path),
        _ => &entry.path,
    }))?;
    Ok(RenderedInputs { graph, usage })
}

/// A plain file that cannot be read stops the run, and so does an entry that the user named.
fn check_entries(graph: &RenderGraph) -> Result<(), Error> {
    graph.check_no_patch_entry()?;
    let parts = graph.list_unchecked_entries();
    let fatal_part =
        parts.iter().find(|part| !part.entry.is_discovered || matches!(part.entry.kind, EntryKind::File(_)));
    fatal_part.map_or(Ok(()), |part| Err(part.to_error()))
}

/// Returns the measured workloads that no rendered object defines.
pub fn find_undefined_workloads<'a>(graph: &RenderGraph, workloads: &[&'a Workload]) -> Vec<&'a Workload> {
    let objects =
        graph.list_objects().into_iter().filter(|(_, object)| find_pod_path(&object.data).is_some());
    let defined_ids: HashSet<_> = objects.map(|(_, object)| object.get_id()).collect();
    let is_defined = |workload: &&Workload| {
        let id = workload.get_template_owner();
        defined_ids.contains(id) || defined_ids.contains(&ObjectId { namespace: String::new(), ..id.clone() })
    };
    workloads.iter().copied().filter(|workload| !is_defined(workload)).collect()
}
