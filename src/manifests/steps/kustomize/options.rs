//! What a controller adds to a Kustomize build.

use crate::manifests::step::Site;
use crate::yaml::{Edit, Segment, YamlValue, join_path};

/// The lists that a controller extends. It replaces the other keys.
const EXTENDED_KEYS: [&str; 4] = ["patches", "components", "images", "replicas"];

type PostBuild = Box<dyn Fn(&YamlValue) -> YamlValue + Send + Sync>;

/// The settings of a Flux Kustomization or an Argo CD source that change a build.
#[derive(Default)]
pub struct BuildOptions {
    /// Keys and values for the kustomization file.
    pub overrides: Vec<(&'static str, YamlValue)>,
    /// A function that is applied to each built object, such as variable substitution.
    pub post_build: Option<PostBuild>,
}

impl BuildOptions {
    /// Returns `kustomization` as the controller rewrites it before the build.
    pub fn override_kustomization(&self, kustomization: &YamlValue) -> YamlValue {
        let mut result = kustomization.clone();
        for (key, value) in &self.overrides {
            let value = if EXTENDED_KEYS.contains(key) {
                YamlValue::List([kustomization.get_items(key), value.as_items()].concat())
            } else {
                value.clone()
            };
            result.apply_edit(&Edit::set(join_path(&[], &[key]), value));
        }
        result
    }
}

/// The map in a controller's object that configures a build. Its `patches` and variables can hold values.
pub struct BuildDeclaration {
    pub site: Site,
    pub value: YamlValue,
    /// Derives the options from `value`, or from a copy of it that has markers or edits.
    pub parse_options: Box<dyn Fn(&YamlValue) -> BuildOptions + Send + Sync>,
}

impl BuildDeclaration {
    pub fn get_patch_site(&self, index: usize) -> Site {
        self.site.join_segments(&["patches".into(), Segment::Index(index)])
    }
}
