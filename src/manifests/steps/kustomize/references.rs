//! Finds the files, directories and URLs that a kustomization refers to.

use crate::yaml::{self, Path, Segment, YamlValue};

/// The lists of a kustomization whose items are files, directories or git repositories.
const SOURCE_LISTS: [&str; 3] = ["resources", "bases", "components"];
/// The lists whose items are plugin configurations, which may name more files.
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];
/// The other keys under which Kustomize loads a file, and accepts a URL for it.
const FILE_KEYS: [&str; 13] = [
    "path",
    "paths",
    "files",
    "envs",
    "env",
    "crds",
    "configurations",
    "patchesStrategicMerge",
    "targetFilePath",
    "valuesFile",
    "additionalValuesFiles",
    "chartHome",
    "configHome",
];

/// A file name or URL in a kustomization or a plugin configuration.
pub struct Reference {
    /// The top-level key, such as `patches`.
    pub section: String,
    /// The innermost key, such as `path`.
    pub key: String,
    pub name: String,
}

impl Reference {
    pub fn is_plugin(&self) -> bool {
        PLUGIN_LISTS.contains(&&*self.key)
    }

    pub fn is_remote(&self) -> bool {
        let name = self.name.to_lowercase();
        let is_repository = name.starts_with("github.com")
            || name.starts_with("git::")
            || name.contains('@') && name.contains(':');
        name.contains("://") || is_repository && (self.is_plugin() || SOURCE_LISTS.contains(&&*self.key))
    }
}

pub fn find_references(document: &YamlValue) -> Vec<Reference> {
    let mut references = Vec::new();
    document.walk_tree(&mut Path::new(), &mut |path, value| {
        let key = path.iter().rfind(|segment| matches!(segment, Segment::Key(_))).map(Segment::to_string);
        let (key, section) =
            (key.unwrap_or_default(), path.first().map(Segment::to_string).unwrap_or_default());
        let is_reference =
            [&SOURCE_LISTS[..], &PLUGIN_LISTS, &FILE_KEYS].iter().any(|keys| keys.contains(&&*key));
        match value.as_text() {
            Some(text) if text.contains('\n') && PLUGIN_LISTS.contains(&&*key) => {
                references.extend(yaml::parse_embedded_documents(value).iter().flat_map(find_references));
            }
            Some(text) if !text.contains('\n') && is_reference => {
                // A generator's file may be written as `key=file`.
                let name =
                    if key == "files" { text.split_once('=').map_or(text, |(_, name)| name) } else { text };
                references.push(Reference { section, key: key.clone(), name: name.to_owned() });
            }
            _ => {}
        }
        key != "valuesInline"
    });
    references
}
