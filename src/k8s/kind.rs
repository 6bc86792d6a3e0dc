//! Object kinds, with their API names and the properties of each workload kind.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// How a workload's controller names its pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodNaming {
    /// The workload is itself the pod.
    Identity,
    /// `NAME-ORDINAL`. A replacement pod has the name of its predecessor.
    Ordinal,
    /// `NAME-RANDOM`.
    RandomSuffix,
    /// `NAME-RANDOM`, or `NAME-INDEX-RANDOM` for indexed completions.
    Job,
    /// `NAME-TEMPLATEHASH-RANDOM`, through a ReplicaSet.
    TemplateHash,
    /// `NAME-SCHEDULEDTIME-RANDOM`, through a Job.
    ScheduledTime,
}

/// The properties of a kind that runs pods.
#[derive(Clone, Copy, Debug)]
pub struct WorkloadTraits {
    /// kubectl's abbreviation of the kind, or an empty string.
    pub short_name: &'static str,
    pub pod_naming: PodNaming,
    /// True if the kind has the `scale` subresource, so that an HPA can target it.
    pub is_scalable: bool,
    /// The keys from the object's root to its pod template. Empty for a Pod.
    pub template_path: &'static [&'static str],
    /// False if the API server rejects changes to the resources in the template.
    pub is_template_mutable: bool,
}

impl WorkloadTraits {
    /// Returns the traits of a scalable controller with a mutable `spec.template`.
    const fn new(short_name: &'static str, pod_naming: PodNaming) -> Self {
        let template_path = &["spec", "template"];
        Self { short_name, pod_naming, is_scalable: true, template_path, is_template_mutable: true }
    }

    const fn without_scaling(self) -> Self {
        Self { is_scalable: false, ..self }
    }

    const fn with_template_path(self, template_path: &'static [&'static str]) -> Self {
        Self { template_path, ..self }
    }

    const fn with_immutable_template(self) -> Self {
        Self { is_template_mutable: false, ..self }
    }
}

/// The API names of a known kind.
#[derive(Clone, Copy, Debug)]
pub struct KindDefinition {
    /// The preferred `apiVersion`.
    pub api_version: &'static str,
    /// The resource name in REST paths and RBAC rules.
    pub plural: &'static str,
    pub workload: Option<WorkloadTraits>,
}

impl KindDefinition {
    /// Returns the API group, which is empty for the core group.
    pub fn get_group(&self) -> &'static str {
        self.api_version.rsplit_once('/').map_or("", |(group, _)| group)
    }

    /// Whether a CRD or an aggregated API provides the kind, so that a cluster may not serve it.
    pub fn is_extension(&self) -> bool {
        self.get_group().contains('.')
    }
}

macro_rules! define_kinds {
    ($($variant:ident: $api_version:literal, $plural:literal $(, $workload:expr)?;)*) => {
        /// The `kind` of an object. Kinds are ordered by name.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum Kind {
            $($variant,)*
            /// Any other kind. Construct it with `Kind::from`, so that it never has a known kind's name.
            Other(Box<str>),
        }

        impl Kind {
            pub const KNOWN: &[Self] = &[$(Self::$variant,)*];

            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => stringify!($variant),)*
                    Self::Other(name) => name,
                }
            }

            /// Returns `None` for `Kind::Other`.
            pub fn get_definition(&self) -> Option<KindDefinition> {
                match self {
                    $(Self::$variant => Some(KindDefinition {
                        api_version: $api_version,
                        plural: $plural,
                        workload: None$(.or(Some($workload)))?,
                    }),)*
                    Self::Other(_) => None,
                }
            }
        }

        impl From<&str> for Kind {
            fn from(name: &str) -> Self {
                match name {
                    $(stringify!($variant) => Self::$variant,)*
                    _ => Self::Other(name.into()),
                }
            }
        }
    };
}

// Each row has the kind, its `apiVersion`, its plural and, for a workload, its traits.
define_kinds! {
    Deployment: "apps/v1", "deployments", WorkloadTraits::new("deploy", PodNaming::TemplateHash);
    StatefulSet: "apps/v1", "statefulsets", WorkloadTraits::new("sts", PodNaming::Ordinal);
    DaemonSet: "apps/v1", "daemonsets", WorkloadTraits::new("ds", PodNaming::RandomSuffix).without_scaling();
    Job: "batch/v1", "jobs", WorkloadTraits::new("", PodNaming::Job)
        .without_scaling()
        .with_immutable_template();
    CronJob: "batch/v1", "cronjobs", WorkloadTraits::new("cj", PodNaming::ScheduledTime)
        .without_scaling()
        .with_template_path(&["spec", "jobTemplate", "spec", "template"]);
    Rollout: "argoproj.io/v1alpha1", "rollouts", WorkloadTraits::new("ro", PodNaming::TemplateHash);
    ReplicaSet: "apps/v1", "replicasets", WorkloadTraits::new("rs", PodNaming::RandomSuffix);
    ReplicationController: "v1", "replicationcontrollers", WorkloadTraits::new("rc", PodNaming::RandomSuffix);
    Pod: "v1", "pods", WorkloadTraits::new("po", PodNaming::Identity)
        .without_scaling()
        .with_template_path(&[])
        .with_immutable_template();
    HorizontalPodAutoscaler: "autoscaling/v2", "horizontalpodautoscalers";
    VerticalPodAutoscaler: "autoscaling.k8s.io/v1", "verticalpodautoscalers";
    ScaledObject: "keda.sh/v1alpha1", "scaledobjects";
    Canary: "flagger.app/v1beta1", "canaries";
    Kustomization: "kustomize.toolkit.fluxcd.io/v1", "kustomizations";
    HelmRelease: "helm.toolkit.fluxcd.io/v2", "helmreleases";
    Application: "argoproj.io/v1alpha1", "applications";
    ApplicationSet: "argoproj.io/v1alpha1", "applicationsets";
    Secret: "v1", "secrets";
    LimitRange: "v1", "limitranges";
    ResourceQuota: "v1", "resourcequotas";
    ConfigMap: "v1", "configmaps";
    Node: "v1", "nodes";
    Namespace: "v1", "namespaces";
    Service: "v1", "services";
    Endpoints: "v1", "endpoints";
    Route: "route.openshift.io/v1", "routes";
    PodMetrics: "metrics.k8s.io/v1beta1", "pods";
}

impl Kind {
    /// Returns `None` if the kind is not a known workload kind.
    pub fn get_workload_traits(&self) -> Option<WorkloadTraits> {
        self.get_definition()?.workload
    }

    pub fn get_pod_naming(&self) -> Option<PodNaming> {
        self.get_workload_traits().map(|traits| traits.pod_naming)
    }

    /// Iterates over the known workload kinds other than Pod.
    pub fn iter_controllers() -> impl Iterator<Item = &'static Self> {
        Self::KNOWN.iter().filter(|kind| kind.is_controller())
    }

    pub fn is_controller(&self) -> bool {
        *self != Self::Pod && self.get_workload_traits().is_some()
    }

    /// Whether the kind is known to lack the `scale` subresource. An unknown kind may have it.
    pub fn is_unscalable(&self) -> bool {
        self.get_workload_traits().is_some_and(|traits| !traits.is_scalable)
    }
}

impl Default for Kind {
    fn default() -> Self {
        Self::from("")
    }
}

impl From<String> for Kind {
    fn from(name: String) -> Self {
        Self::from(name.as_str())
    }
}

impl From<&Kind> for Kind {
    fn from(kind: &Kind) -> Self {
        kind.clone()
    }
}

impl From<Kind> for String {
    fn from(kind: Kind) -> Self {
        kind.as_str().to_owned()
    }
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
