//! Every note, with its fields and its code. The notes of floor guards are listed in `guards::floors`.
//!
//! An `f64` usage is in cores or bytes, and an `Option<Amount>` limit is `None` if there is no limit.

use std::sync::Arc;

use super::details::{
    BusiestReplica, FitOutcome, GrowthRestriction, HpaTargetChange, InvalidSamples, LimitFillCause, OomKills,
    QuotaKey, ReleaseUsage,
};
use crate::k8s::resource::{Amount, Bounds, Field, PerResource, Resource};
use crate::k8s::time::Period;
use crate::k8s::workload::{ObjectId, Platform};
use crate::sizing::code::Code;
use crate::sizing::error::InputError;
use crate::sizing::guards::floors::FloorNote;
use crate::sizing::limit_basis::LimitBasis;
use crate::sizing::risk::cause::{RiskCause, RiskLevel};

/// Defines one enum per topic from rows of `Variant { fields } => code`, and `Note` as their union.
macro_rules! notes {
    ($($(#[$topic_doc:meta])* $topic:ident($topic_type:ident) {
        $($(#[$doc:meta])* $variant:ident $({ $($field:ident: $field_type:ty),* $(,)? })? => $code:expr,)*
    })*) => {
        /// What one sizing stage found and did.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Note {
            Floor(FloorNote),
            $($topic($topic_type),)*
        }

        impl Note {
            pub fn get_code(&self) -> Code {
                match self {
                    Self::Floor(note) => note.get_code(),
                    $($(Self::$topic($topic_type::$variant { .. }) => $code,)*)*
                }
            }

            /// Returns the code of every kind of note. A code may occur more than once.
            pub fn list_codes() -> Vec<Code> {
                [FloorNote::CODES, &[$($($code,)*)*]].concat()
            }
        }

        $(
            $(#[$topic_doc])*
            #[derive(Clone, Debug, PartialEq)]
            pub enum $topic_type {
                $($(#[$doc])* $variant $({ $($field: $field_type),* })?,)*
            }

            impl From<$topic_type> for Note {
                fn from(note: $topic_type) -> Self {
                    Self::$topic(note)
                }
            }
        )*
    };
}

notes! {
    /// A note on the quality and the attribution of the input data.
    Input(InputNote) {
        Failed { error: Arc<InputError> } => Code::Failed,
        /// `resource` is `None` if neither resource has samples.
        NoUsage { resource: Option<Resource> } => Code::ShortHistory,
        TooFewRuns { run_count: usize, required_count: usize } => Code::ShortHistory,
        TooFewSamples { sampled: Period, required: Period } => Code::ShortHistory,
        PodsMatchedByName { matched_count: usize, pod_count: usize } => Code::MatchedByName,
        AmbiguousPods { pod_count: u32 } => Code::AmbiguousPods,
        InvalidSamples { samples: Vec<(Resource, InvalidSamples)> } => Code::InvalidSamples,
    }

    /// A note on how the strategy and the tolerance band determined a request.
    Request(RequestNote) {
        /// `binding_minimum` is the policy's minimum, if the buffered usage is below it.
        PercentileTarget {
            resource: Resource,
            percentile: f64,
            usage: f64,
            history: Period,
            buffer: f64,
            binding_minimum: Option<Amount>,
        } => Code::Strategy,
        VpaTarget {
            resource: Resource,
            target: Amount,
            confidence_days: f64,
            is_capped: bool,
        } => Code::Strategy,
        MemorySpike { peak: f64, percentile: f64, usage: f64, floor: f64 } => Code::Spiky,
        WithinBand { resource: Resource, request: Amount, bounds: Bounds } => Code::Band,
        DefaultMadeExplicit { resource: Resource, field: Field } => Code::Band,
        NotControlledByVpa { resource: Resource } => Code::Vpa,
        RaisedForLimitRatio { request: Amount, limit: Amount } => Code::RequestRatio,
    }

    /// A note on how the limit policies determined a limit.
    Limit(LimitNote) {
        CpuLimitRemoved => Code::Limit,
        CpuLimitTwiceRequest { limit: Amount } => Code::Limit,
        PodLevelLimitApplies { pod_limit: Amount } => Code::Limit,
        MemoryLimitKeptByPolicy => Code::Limit,
        MemoryLimitAdded { limit: Option<Amount>, basis: LimitBasis } => Code::Limit,
        MemoryLimitSufficient { limit: Option<Amount>, basis: LimitBasis } => Code::Limit,
        MemoryLimitChanged { limit: Option<Amount>, basis: LimitBasis } => Code::Limit,
        MemoryLimitAtFloor { limit: Option<Amount>, floor: LimitBasis } => Code::Limit,
        MemoryLimitAboveRequest { request: Amount, limit: Option<Amount> } => Code::Limit,
        ExcessMemoryLimitLowered {
            current: Amount,
            max_ratio: f64,
            request: Amount,
            limit: Amount,
            floor: LimitBasis,
        } => Code::Limit,
    }

    /// A note on usage samples that misrepresent demand.
    Usage(UsageNote) {
        OomKilled { kills: OomKills, limit_at_kill: Amount, required_limit: Amount } => Code::OomKilled,
        OomKilledWithoutLimit { kills: OomKills } => Code::OomKilled,
        AnnotatedOomFloor { floor: Amount } => Code::OomKilled,
        Throttled { ratio: f64, limit: Amount } => Code::Throttled,
        ThrottledAtUnknownLimit { ratio: f64 } => Code::Throttled,
        ThrottledAtPreviousLimit { ratio: f64 } => Code::Throttled,
        UnevenReplicas { replica: BusiestReplica, is_daemon_set: bool } => Code::UnevenReplicas,
        NewRelease { increases: Vec<ReleaseUsage> } => Code::NewRelease,
        FillsLimit {
            median: f64,
            limit: Amount,
            cause: LimitFillCause,
            is_above_request: bool,
        } => Code::FillsLimit,
        /// `projection` is the memory limit, and the time until usage reaches it.
        MemoryGrowth {
            pod: String,
            bytes_per_day: f64,
            latest_bytes: f64,
            projection: Option<(Amount, Period)>,
            restriction: GrowthRestriction,
        } => Code::Growing,
    }

    /// A note on a policy or an external controller that restricts the change.
    Restriction(RestrictionNote) {
        Excluded => Code::Excluded,
        MaxRisk { max_risk: RiskLevel, causes: Vec<RiskCause> } => Code::MaxRisk,
        MaxDecrease { fraction: f64 } => Code::MaxDecrease,
        RestrictedByCommand => Code::Restricted,
        ImageNotDeployed { image: String } => Code::NotDeployed,
        ManagedByVpa { vpa: String, mode: String, targets: Vec<(Resource, Amount)> } => Code::Vpa,
        Injected => Code::Injected,
        ManagedByOperator { owner: ObjectId } => Code::Operator,
        CanaryPrimary { target: ObjectId } => Code::Canary,
        CanaryTarget { primary: String } => Code::Canary,
        ReadsCpuLimit { variable: String, is_limit_removed: bool } => Code::ReadsCpuLimit,
    }

    /// A note on an HPA that scales on the requests.
    Hpa(HpaNote) {
        ListingForbidden => Code::Hpa,
        ScaledObjectPaused { scaled_object: String, resource: Resource } => Code::Hpa,
        AtMaxReplicas { hpa: String, max_replicas: u32 } => Code::HpaAtMax,
        RequestFrozen { hpa: String, resource: Resource } => Code::Hpa,
        RequestFloor { hpa: String, resource: Resource, required_total: Amount } => Code::Hpa,
        Target { change: HpaTargetChange } => Code::Hpa,
    }

    /// A note on the pod's QoS class, pod-level resources or serverless platform.
    Pod(PodNote) {
        /// `burstable_savings` is what the policy `qos: burstable` would free per pod.
        Guaranteed {
            was_guaranteed: bool,
            size: PerResource<Amount>,
            memory_basis: Option<LimitBasis>,
            burstable_savings: Vec<(Resource, Amount)>,
        } => Code::Guaranteed,
        GuaranteedInfeasible { container: String } => Code::Guaranteed,
        RequestsEnforced {
            platform: Platform,
            size: PerResource<Amount>,
            memory_basis: Option<LimitBasis>,
        } => Code::Platform,
        BilledSizeUnchanged {
            platform: Platform,
            size: PerResource<Amount>,
            resource: Resource,
        } => Code::Platform,
        RoundedToBilledSize {
            platform: Platform,
            size: PerResource<Amount>,
            resource: Resource,
        } => Code::Platform,
        PodLevelValuesApply { resources: Vec<Resource> } => Code::PodResources,
        PodLevelLimitRaised { current: Amount, limit: Amount } => Code::PodResources,
    }

    /// A note on an admission or scheduling constraint.
    Constraint(ConstraintNote) {
        /// `unmet_limit` is the limit that the container needs, if the LimitRange forbids it. It is
        /// `Some(None)` if the container needs to be unlimited.
        FittedToLimitRange {
            name: String,
            is_per_pod: bool,
            resource: Resource,
            min: Option<Amount>,
            max: Option<Amount>,
            max_ratio: Option<f64>,
            default_limit: Option<Amount>,
            unmet_limit: Option<Option<Amount>>,
        } => Code::LimitRange,
        /// `rejection` is in the API server's terms, from `k8s::rules`.
        RejectedByLimitRange { rejection: String, outcome: FitOutcome } => Code::LimitRange,
        RejectedByValidation { rejection: String, outcome: FitOutcome } => Code::PodResources,
        ExceedsNodeSize {
            resource: Resource,
            request: Amount,
            allocatable: Amount,
            is_daemon_set: bool,
            outcome: FitOutcome,
        } => Code::NodeSize,
        QuotaRequiresValue { key: QuotaKey, outcome: FitOutcome } => Code::Quota,
        ExceedsQuota {
            key: QuotaKey,
            increase: Amount,
            surge: Amount,
            remaining: Amount,
            outcome: FitOutcome,
        } => Code::Quota,
        RolloutExceedsQuota { key: QuotaKey, required: Amount, remaining: Amount } => Code::Quota,
    }
}
