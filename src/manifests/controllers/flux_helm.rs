//! Renders a Flux HelmRelease as helm-controller does.

use super::context::DeclarationContext;
use super::flux_source::{find_data_source, parse_reference, resolve_source_path};
use crate::k8s::deployer::compute_digest;
use crate::manifests::charts::ChartReference;
use crate::manifests::error::Result;
use crate::manifests::step::{InputDocument, RenderStep, Site};
use crate::manifests::steps::helm::{HelmStep, LayerAccess, PostRenderers, ValuesLayer};
use crate::yaml::{YamlValue, join_path};

/// Helm's limit on the length of a release name.
const MAX_RELEASE_NAME_LENGTH: usize = 53;
const DIGEST_LENGTH: usize = 12;

pub fn build_step(context: &DeclarationContext) -> Result<Box<dyn RenderStep>> {
    let (data, id, environment) = (&context.object.data, context.object.get_id(), context.environment);
    let chart_spec = find_chart_spec(context);
    let chart_directory = environment.charts.find_directory(&build_chart_reference(context, chart_spec))?;
    let target_namespace = data.get_text("spec.targetNamespace");
    let default_name =
        target_namespace.map_or_else(|| id.name.clone(), |namespace| format!("{namespace}-{}", id.name));
    let release_name = shorten_release_name(data.get_text("spec.releaseName").unwrap_or(&default_name));
    let mut invocation = environment.create_helm_invocation(
        &chart_directory,
        &release_name,
        target_namespace.or(Some(&id.namespace)),
    )?;
    invocation.post_renderers = data.get("spec.postRenderers").map(|list| PostRenderers {
        site: context.build_site(join_path(&[], &["spec", "postRenderers"])),
        list: list.clone(),
    });

    let (mut layers, mut targeted_layers, mut has_external_values) = (Vec::new(), Vec::new(), false);
    for name in
        chart_spec.map_or(&[][..], |spec| spec.get_items("valuesFiles")).iter().filter_map(YamlValue::as_text)
    {
        // The path is relative to the source: a packaged chart, or a git repository.
        let paths = [chart_directory.join(name), environment.repository.resolve_path(name)];
        match paths.iter().find(|path| path.is_file() && !name.contains("..")) {
            Some(path) => {
                layers.extend(ValuesLayer::from_file(path, LayerAccess::ReadOnly, &environment.toolchain)?)
            }
            None => has_external_values = true,
        }
    }
    for item in data.get_items("spec.valuesFrom") {
        match build_referenced_layers(context, item) {
            Some(item_layers) if item.get("targetPath").is_some() => targeted_layers.extend(item_layers),
            Some(item_layers) => layers.extend(item_layers),
            None => has_external_values = true,
        }
    }
    let values_site = context.build_site(join_path(&[], &["spec", "values"]));
    layers.extend(ValuesLayer::from_field(values_site, data.get("spec.values"), LayerAccess::IfExclusive)?);
    // An entry with a `targetPath` overrides the inline values too.
    layers.extend(targeted_layers);
    Ok(Box::new(HelmStep::new(invocation, layers, context.format_origin(), has_external_values)))
}

fn shorten_release_name(name: &str) -> String {
    match name.get(..MAX_RELEASE_NAME_LENGTH - DIGEST_LENGTH - 1) {
        Some(prefix) if name.len() > MAX_RELEASE_NAME_LENGTH => {
            format!("{prefix}-{}", &compute_digest(name)[..DIGEST_LENGTH])
        }
        _ => name.to_owned(),
    }
}

/// Returns the `spec` of the release's chart template, or of the object that its `chartRef` names.
fn find_chart_spec<'a>(context: &'a DeclarationContext) -> Option<&'a YamlValue> {
    let Some(chart_reference) = context.object.data.get("spec.chartRef") else {
        return context.object.data.get("spec.chart.spec");
    };
    let (kind, namespace, name) = parse_reference(context, chart_reference);
    context.lookup.find_required_object(&kind, &namespace, name)?.1.get("spec")
}

fn build_chart_reference(context: &DeclarationContext, chart_spec: Option<&YamlValue>) -> ChartReference {
    let Some(spec) = chart_spec else {
        return ChartReference::from_location(
            context.object.data.get_text("spec.chartRef.name").unwrap_or_default(),
        );
    };
    if let Some(url) = spec.get_text("url") {
        let version = spec.get_text("ref.semver").or(spec.get_text("ref.tag"));
        return ChartReference { version: version.map(str::to_owned), ..ChartReference::from_location(url) };
    }
    let location = spec.get_text("chart").unwrap_or_default();
    let mut reference = ChartReference::from_location(location);
    match spec.get("sourceRef").map(|source| (source, parse_reference(context, source))) {
        Some((_, (kind, namespace, name))) if kind.as_str() == "HelmRepository" => {
            let repository = context.lookup.find_required_object(&kind, &namespace, name);
            reference.repository_url =
                repository.and_then(|(_, repository)| repository.get_text("spec.url")).map(str::to_owned);
            reference.version = spec.get_text("version").map(str::to_owned);
        }
        Some((source, _)) => reference.directory = resolve_source_path(context, Some(source), location).ok(),
        None => {}
    }
    reference
}

/// Returns `None` if the values of a `valuesFrom` item are not in the repository.
fn build_referenced_layers(context: &DeclarationContext, item: &YamlValue) -> Option<Vec<ValuesLayer>> {
    let (source, values_key) =
        (find_data_source(context, item)?, item.get_text("valuesKey").unwrap_or("values.yaml"));
    let (_, text) = source.entries.into_iter().find(|(key, _)| key == values_key)?;
    let (site, access) = match source.config_map {
        Some(reference) => {
            let site = Site {
                document: InputDocument::Object(reference),
                path: join_path(&[], &["data", values_key]),
            };
            (site, LayerAccess::IfExclusive)
        }
        None => (context.build_site(join_path(&[], &["spec", "valuesFrom"])), LayerAccess::ReadOnly),
    };
    Some(match item.get_text("targetPath") {
        Some(target_path) => vec![ValuesLayer::from_parameter(site, target_path, &text, false, access)?],
        None => ValuesLayer::from_field(site, Some(&YamlValue::from_string(text)), access).ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shorten_release_name_matches_the_example_in_the_flux_documentation() {
        let name = "a-very-lengthy-target-namespace-with-a-nice-object-name";
        assert_eq!(shorten_release_name(name), "a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3");
        assert_eq!(shorten_release_name(&name[..53]), name[..53]);
    }
}
