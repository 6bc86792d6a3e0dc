//! Recognises the objects that declare render steps.

use super::context::DeclarationContext;
use super::{argo, flux_helm, flux_kustomization, helmfile_release};
use crate::manifests::error::Result;
use crate::manifests::object::get_api_group;
use crate::manifests::step::RenderStep;
use crate::manifests::steps::helmfile;
use crate::yaml::YamlValue;

/// The steps of one object. Each can fail on its own.
pub type DeclaredSteps = Vec<Result<Box<dyn RenderStep>>>;
type BuildSteps = fn(&DeclarationContext) -> DeclaredSteps;

/// The API group and kind of each declaration.
const CONTROLLERS: [(&str, &str, BuildSteps); 5] = [
    ("kustomize.toolkit.fluxcd.io", "Kustomization", |context| vec![flux_kustomization::build_step(context)]),
    ("helm.toolkit.fluxcd.io", "HelmRelease", |context| vec![flux_helm::build_step(context)]),
    ("argoproj.io", "Application", argo::build_application_steps),
    ("argoproj.io", "ApplicationSet", |context| vec![argo::build_application_set_step(context)]),
    (helmfile::RELEASE_GROUP, helmfile::RELEASE_KIND, |context| vec![helmfile_release::build_step(context)]),
];

fn find_controller(data: &YamlValue) -> Option<BuildSteps> {
    let kind = data.get_text("kind")?;
    let controller =
        CONTROLLERS.iter().find(|controller| controller.1 == kind && controller.0 == get_api_group(data));
    controller.map(|(.., build_steps)| *build_steps)
}

/// A partial object, such as a Kustomize patch, names no source and declares nothing.
pub fn is_declaration(data: &YamlValue) -> bool {
    const SOURCE_KEYS: [&str; 7] =
        ["sourceRef", "chart", "chartRef", "source", "sources", "generators", "sourceHydrator"];
    find_controller(data).is_some()
        && data.get("spec").is_some_and(|spec| SOURCE_KEYS.iter().any(|key| spec.get(key).is_some()))
}

pub fn build_declared_steps(context: &DeclarationContext) -> DeclaredSteps {
    find_controller(&context.object.data).map_or_else(Vec::new, |build_steps| build_steps(context))
}

/// Whether `text` may produce a Kustomization or an Application, whose steps can declare further ones.
pub fn may_nest_steps(text: &str) -> bool {
    let has_kind = |kind: &str| {
        text.match_indices(kind)
            .any(|(index, _)| text[..index].trim_end_matches([' ', '"', '\'', ':']).ends_with("kind"))
    };
    text.contains("kustomize.toolkit.fluxcd.io/v") && has_kind("Kustomization")
        || text.contains("argoproj.io/v") && has_kind("Application")
}

/// Whether `text` may produce a declaration that reads files of the repository.
pub fn may_declare_paths(text: &str) -> bool {
    may_nest_steps(text) && ["Kustomization", "valueFiles", "path"].iter().any(|word| text.contains(word))
}

/// Whether `text` may produce an object that a declaration refers to.
pub fn may_be_referenced(text: &str) -> bool {
    ["ConfigMap", "source.toolkit.fluxcd.io"].iter().any(|word| text.contains(word))
}

/// Whether `text` may produce any declaration.
pub fn may_declare_steps(text: &str) -> bool {
    text.contains("helm.toolkit.fluxcd.io/v") || may_nest_steps(text)
}

/// Returns the namespace in which a declaration deploys, if it names one.
pub fn get_target_namespace(data: &YamlValue) -> Option<&str> {
    let has_chart = data.get("spec.chart").or(data.get("spec.chartRef")).is_some();
    let own_namespace = if has_chart { data.get_text("metadata.namespace") } else { None };
    data.get_text("spec.targetNamespace").or(data.get_text("spec.destination.namespace")).or(own_namespace)
}
