//! Builds a Flux Kustomization as kustomize-controller does.

use std::collections::BTreeMap;
use std::path::Path as FilePath;

use super::context::DeclarationContext;
use super::flux_source::{find_data_source, resolve_source_path};
use super::substitution::Variables;
use crate::manifests::directory_scan::find_kustomization;
use crate::manifests::error::Result;
use crate::manifests::file::read_text;
use crate::manifests::step::RenderStep;
use crate::manifests::steps::kustomize::{BuildDeclaration, BuildOptions, KustomizeStep};
use crate::yaml::{YamlValue, join_path};

/// The keys of `spec` that the controller writes into the kustomization, with their names there.
const OVERRIDE_KEYS: [(&str, &str); 6] = [
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
    ("components", "components"),
    ("patches", "patches"),
    ("images", "images"),
];

pub fn build_step(context: &DeclarationContext) -> Result<Box<dyn RenderStep>> {
    let spec = context.object.data.get("spec").cloned().unwrap_or_else(YamlValue::null);
    let directory =
        resolve_source_path(context, spec.get("sourceRef"), spec.get_text("path").unwrap_or("."))?;
    let (mut external_values, mut is_incomplete) = (BTreeMap::new(), false);
    for item in spec.get_items("postBuild.substituteFrom") {
        match find_data_source(context, item) {
            Some(source) => external_values.extend(source.entries),
            None => is_incomplete = true,
        }
    }
    let component_root = directory.clone();
    let parse_options = move |spec: &YamlValue| {
        let mut options = BuildOptions::default();
        for (spec_key, key) in OVERRIDE_KEYS {
            options.overrides.extend(
                spec.get(spec_key).filter(|value| !value.is_empty()).map(|value| (key, value.clone())),
            );
        }
        if spec.get_text("ignoreMissingComponents") == Some("true") {
            for (_, components) in options.overrides.iter_mut().filter(|(key, _)| *key == "components") {
                let is_present =
                    |item: &&YamlValue| item.as_text().is_some_and(|path| component_root.join(path).exists());
                *components =
                    YamlValue::List(components.as_items().iter().filter(is_present).cloned().collect());
            }
        }
        // Inline variables override those of `substituteFrom`. The controller removes line breaks from both.
        let inline_values = spec.get("postBuild.substitute").into_iter().flat_map(YamlValue::iter_entries);
        let inline_values = inline_values.map(|(name, value)| (name, value.as_text().unwrap_or_default()));
        let values =
            external_values.iter().map(|(name, value)| (name.as_str(), value.as_str())).chain(inline_values);
        let variables = Variables {
            values: values.map(|(name, value)| (name.to_owned(), value.replace('\n', ""))).collect(),
            is_incomplete,
        };
        if !variables.values.is_empty() || is_incomplete {
            options.post_build = Some(Box::new(move |object| variables.substitute_object(object)));
        }
        options
    };
    let site = context.build_site(join_path(&[], &["spec"]));
    let declaration = BuildDeclaration { site, value: spec, parse_options: Box::new(parse_options) };
    let build =
        context.environment.create_build(&directory, Some(declaration), || list_resources(&directory, ""))?;
    Ok(Box::new(KustomizeStep::new(build, None)))
}

/// Lists what the controller puts in a generated kustomization: each manifest under `directory`, and each
/// directory that has a kustomization instead of its contents.
fn list_resources(directory: &FilePath, prefix: &str) -> Vec<String> {
    let mut entries: Vec<_> =
        directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    let list_entry = |path: &std::path::PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_manifest = || {
            (name.ends_with(".yaml") || name.ends_with(".yml"))
                && read_text(path).is_ok_and(|(text, _)| text.contains("apiVersion"))
        };
        // source-controller omits version control and CI directories from the artifact.
        if name.starts_with('.') {
            Vec::new()
        } else if path.is_dir() && find_kustomization(path).is_none() && !path.is_symlink() {
            list_resources(path, &format!("{prefix}{name}/"))
        } else {
            Vec::from_iter(
                (find_kustomization(path).is_some() || is_manifest()).then(|| format!("./{prefix}{name}")),
            )
        }
    };
    entries.iter().flat_map(list_entry).collect()
}
