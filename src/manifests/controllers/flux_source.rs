//! Resolves Flux's references to sources, ConfigMaps and Secrets.

use std::path::PathBuf;

use base64::Engine;

use super::context::DeclarationContext;
use crate::k8s::kind::Kind;
use crate::manifests::error::{ManifestError, Result};
use crate::manifests::file::normalize_path;
use crate::manifests::step::ObjectReference;
use crate::yaml::YamlValue;

/// The name that `flux bootstrap` and the Flux Operator give the source of the cluster's own repository.
const BOOTSTRAP_SOURCE_NAME: &str = "flux-system";

/// Returns the kind, namespace and name that a `sourceRef` or `chartRef` refers to.
pub fn parse_reference<'a>(
    context: &DeclarationContext,
    reference: &'a YamlValue,
) -> (Kind, String, &'a str) {
    let namespace =
        reference.get_text("namespace").map_or_else(|| context.object.get_id().namespace, str::to_owned);
    (
        reference.get_text("kind").unwrap_or_default().into(),
        namespace,
        reference.get_text("name").unwrap_or_default(),
    )
}

/// Returns the directory `path` if the source that `source_reference` names is this repository.
pub fn resolve_source_path(
    context: &DeclarationContext,
    source_reference: Option<&YamlValue>,
    path: &str,
) -> Result<PathBuf> {
    let (repository, empty_reference) = (&context.environment.repository, YamlValue::null());
    let (kind, namespace, name) = parse_reference(context, source_reference.unwrap_or(&empty_reference));
    let source = context.lookup.find_optional_object(&kind, &namespace, name).map(|(_, source)| source);
    let is_git = kind.as_str() == "GitRepository";
    let url = if is_git { source.and_then(|source| source.get_text("spec.url")) } else { None };
    let is_own_source = name == BOOTSTRAP_SOURCE_NAME || Some(name) == context.parent_source;
    // Every repository has a root directory, so its existence does not identify the repository.
    let is_root = normalize_path(path.trim_start_matches('/').as_ref()).as_os_str().is_empty();
    let directory = repository.resolve_path(path);
    let is_local = is_own_source || url.and_then(|url| repository.matches_url(url)).unwrap_or(!is_root);
    if !is_local || !directory.is_dir() {
        return Err(ManifestError::SourceUnavailable { path: path.to_owned() });
    }
    repository.check_path(&directory).map(|()| directory)
}

/// The entries of a ConfigMap or an unencrypted Secret.
pub struct DataSource {
    /// `None` for a Secret, which is never edited.
    pub config_map: Option<ObjectReference>,
    pub entries: Vec<(String, String)>,
}

/// Reads the object that an item of `substituteFrom` or `valuesFrom` names. Returns `None` if it is not in
/// the repository, or is encrypted.
pub fn find_data_source(context: &DeclarationContext, item: &YamlValue) -> Option<DataSource> {
    let (kind, namespace, name) = parse_reference(context, item);
    let is_secret = kind == Kind::Secret;
    let (reference, object) = if is_secret {
        context.lookup.find_optional_object(&kind, &namespace, name)?
    } else {
        context.lookup.find_required_object(&kind, &namespace, name)?
    };
    let list_entries = |key| {
        let entries = object.get(key).into_iter().flat_map(YamlValue::iter_entries);
        entries.map(|(key, value)| (key.to_owned(), value.as_text().unwrap_or_default().to_owned()))
    };
    let decode = |(key, text): (String, String)| {
        let bytes = base64::engine::general_purpose::STANDARD.decode(text.replace('\n', "")).ok()?;
        Some((key, String::from_utf8(bytes).ok()?))
    };
    let entries = if is_secret {
        list_entries("data").map(decode).chain(list_entries("stringData").map(Some)).collect::<Option<_>>()?
    } else {
        list_entries("data").collect()
    };
    object
        .get("sops")
        .is_none()
        .then_some(DataSource { config_map: (!is_secret).then_some(reference), entries })
}
