//! Note codes, which are part of the output formats.

/// The stable identifier of a sizing stage or note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Strategy,
    Band,
    Limit,
    Failed,
    MatchedByName,
    AmbiguousPods,
    Spiky,
    OomKilled,
    Throttled,
    UnevenReplicas,
    NewRelease,
    Idle,
    Canary,
    Platform,
    InvalidSamples,
    Excluded,
    MaxRisk,
    MaxDecrease,
    ShortHistory,
    FillsLimit,
    Growing,
    NotDeployed,
    Restricted,
    Vpa,
    Injected,
    Operator,
    ReadsCpuLimit,
    RequestRatio,
    Hpa,
    HpaAtMax,
    Guaranteed,
    LimitRange,
    PodResources,
    Quota,
    NodeSize,
    /// The code of a floor guard, named by its row in `floor_guards!`.
    Floor(&'static str),
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::Strategy => "strategy",
            Self::Band => "band",
            Self::Limit => "limit",
            Self::Failed => "failed",
            Self::MatchedByName => "matched-by-name",
            Self::AmbiguousPods => "ambiguous-pods",
            Self::Spiky => "spiky",
            Self::OomKilled => "oom-killed",
            Self::Throttled => "throttled",
            Self::UnevenReplicas => "uneven-replicas",
            Self::NewRelease => "new-release",
            Self::Idle => "idle",
            Self::Canary => "canary",
            Self::Platform => "platform",
            Self::InvalidSamples => "invalid-samples",
            Self::Excluded => "excluded",
            Self::MaxRisk => "max-risk",
            Self::MaxDecrease => "max-decrease",
            Self::ShortHistory => "short-history",
            Self::FillsLimit => "fills-limit",
            Self::Growing => "growing",
            Self::NotDeployed => "not-deployed",
            Self::Restricted => "restricted",
            Self::Vpa => "vpa",
            Self::Injected => "injected",
            Self::Operator => "operator",
            Self::ReadsCpuLimit => "reads-cpu-limit",
            Self::RequestRatio => "request-ratio",
            Self::Hpa => "hpa",
            Self::HpaAtMax => "hpa-at-max",
            Self::Guaranteed => "guaranteed",
            Self::LimitRange => "limit-range",
            Self::PodResources => "pod-resources",
            Self::Quota => "quota",
            Self::NodeSize => "node-size",
            Self::Floor(name) => name,
        }
    }

    /// Whether the stage applies to every container. `explain` shows routine stages; reports omit them.
    pub fn is_routine(self) -> bool {
        matches!(self, Self::Strategy | Self::Band | Self::Limit)
    }
}
