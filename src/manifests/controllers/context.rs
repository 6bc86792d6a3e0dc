//! What a controller can use to resolve one of its objects.

use std::path::Path as FilePath;
use std::sync::Arc;

use crate::k8s::kind::Kind;
use crate::manifests::charts::ChartStore;
use crate::manifests::error::Result;
use crate::manifests::external_tool::Toolchain;
use crate::manifests::repository::Repository;
use crate::manifests::step::{InputDocument, ObjectReference, Site};
use crate::manifests::steps::helm::HelmInvocation;
use crate::manifests::steps::kustomize::{Build, BuildDeclaration};
use crate::manifests::types::ManifestObject;
use crate::yaml::{Path, YamlValue};

/// The repository, charts and tools of one run.
pub struct Environment {
    pub repository: Repository,
    pub charts: Arc<ChartStore>,
    pub toolchain: Arc<Toolchain>,
    /// The namespace of a release that has none.
    pub default_namespace: Option<String>,
}

impl Environment {
    pub fn create_helm_invocation(
        &self,
        chart_directory: &FilePath,
        release_name: &str,
        namespace: Option<&str>,
    ) -> Result<HelmInvocation> {
        Ok(HelmInvocation {
            chart: self.charts.open_chart(chart_directory)?,
            release_name: release_name.to_owned(),
            namespace: namespace
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .or_else(|| self.default_namespace.clone()),
            arguments: Vec::new(),
            post_renderers: None,
            toolchain: self.toolchain.clone(),
        })
    }

    /// `list_resources` is called only if `directory` has no kustomization.
    pub fn create_build(
        &self,
        directory: &FilePath,
        declaration: Option<BuildDeclaration>,
        list_resources: impl FnOnce() -> Vec<String>,
    ) -> Result<Build> {
        Build::new(directory, declaration, list_resources, (&self.repository, &self.charts, &self.toolchain))
    }
}

/// Finds the other rendered objects of a cluster by kind, namespace and name.
pub trait ObjectLookup {
    /// If the object is missing, the declaration is resolved again once more steps have been rendered.
    fn find_required_object(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Option<(ObjectReference, &YamlValue)>;

    /// For an object that repositories often lack, such as a Secret.
    fn find_optional_object(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Option<(ObjectReference, &YamlValue)>;
}

/// One object that declares render steps.
pub struct DeclarationContext<'a> {
    pub environment: &'a Environment,
    pub lookup: &'a dyn ObjectLookup,
    pub reference: ObjectReference,
    pub object: &'a ManifestObject,
    /// The `sourceRef` name or `repoURL` through which the object's own step was declared.
    pub parent_source: Option<&'a str>,
}

impl DeclarationContext<'_> {
    pub fn build_site(&self, path: Path) -> Site {
        Site { document: InputDocument::Object(self.reference), path }
    }

    /// Returns the origin of the objects that the declared step renders.
    pub fn format_origin(&self) -> String {
        format!("{} ({})", self.object.origin, self.object.get_id())
    }
}
