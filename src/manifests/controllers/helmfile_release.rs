//! Renders one release of a helmfile, from the object that the helmfile's step describes it with.

use super::context::DeclarationContext;
use crate::manifests::charts::ChartReference;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::step::RenderStep;
use crate::manifests::steps::helm::{HelmStep, LayerAccess, ValuesLayer};
use crate::yaml::Segment;

pub fn build_step(context: &DeclarationContext) -> Result<Box<dyn RenderStep>> {
    let (data, id, environment) = (&context.object.data, context.object.get_id(), context.environment);
    if let Some(cause) = data.get_text("spec.error") {
        return Err(ManifestError::UnrenderedValues { cause: cause.to_owned() });
    }
    if data.get("spec.isNestedHelmfile").is_some() {
        return Err(ManifestError::UnsupportedFeature {
            feature: "a nested helmfile that is not named helmfile.yaml".to_owned(),
        });
    }
    let mut reference = ChartReference::from_location(data.get_text("spec.chart").unwrap_or_default());
    let scheme = if data.get_text("spec.repository.oci") == Some("true") { "oci://" } else { "" };
    reference.repository_url =
        data.get_text("spec.repository.url").map(|url| format!("{scheme}{url}")).or(reference.repository_url);
    reference.version = data.get_text("spec.version").map(str::to_owned);
    reference.directory =
        data.get_text("spec.directory").map(|path| environment.repository.resolve_path(path));
    let chart_directory = environment.charts.find_directory(&reference)?;
    let mut invocation =
        environment.create_helm_invocation(&chart_directory, &id.name, Some(&id.namespace))?;

    let build_site = |list_key: &str, index, key: &str| {
        context.build_site(vec!["spec".into(), list_key.into(), Segment::Index(index), key.into()])
    };
    let mut layers = Vec::new();
    for (index, entry) in data.get_items("spec.values").iter().enumerate() {
        let path = environment.repository.resolve_path(entry.get_text("path").unwrap_or_default());
        layers.extend(match entry.get("values") {
            values @ Some(_) => ValuesLayer::from_field(
                build_site("values", index, "values"),
                values,
                LayerAccess::ExistingScalars,
            )?,
            None if path.exists() => {
                ValuesLayer::from_file(&path, LayerAccess::IfExclusive, &environment.toolchain)?
            }
            None => Vec::from_iter(
                path.parent()
                    .is_some_and(|parent| parent.is_dir())
                    .then(|| ValuesLayer::from_missing_file(&path)),
            ),
        });
    }
    for (index, entry) in data.get_items("spec.set").iter().enumerate() {
        let [name, value] = ["name", "value"].map(|key| entry.get_text(key).unwrap_or_default());
        match ValuesLayer::from_parameter(
            build_site("set", index, "value"),
            name,
            value,
            false,
            LayerAccess::ExistingScalars,
        ) {
            Some(layer) => layers.push(layer),
            None => invocation.arguments.push(format!("--set={name}={value}").into()),
        }
    }
    let has_external_values = data.get_text("spec.hasExternalValues") == Some("true");
    Ok(Box::new(HelmStep::new(invocation, layers, context.format_origin(), has_external_values)))
}
