//! Each policy setting, defined once for its flag, variable, config key and annotation.

use super::error::{KeyError, ValueError};
use crate::k8s::resource::{Amount, MILLICORES_PER_CORE, Resource};
use crate::k8s::time::Period;
use crate::sizing::advice::RiskLevel;
use crate::sizing::policy::{CpuLimitPolicy, IdlePolicy, MemoryLimitPolicy, Policy, QosPolicy, Strategy};

const STRATEGIES: [(&str, Strategy); 2] = [("percentile", Strategy::Percentile), ("vpa", Strategy::Vpa)];
const CPU_LIMITS: [(&str, CpuLimitPolicy); 2] =
    [("keep", CpuLimitPolicy::Keep), ("remove", CpuLimitPolicy::Remove)];
const QOS_POLICIES: [(&str, QosPolicy); 3] =
    [("keep", QosPolicy::Keep), ("guaranteed", QosPolicy::Guaranteed), ("burstable", QosPolicy::Burstable)];
const IDLE_POLICIES: [(&str, IdlePolicy); 2] = [("keep", IdlePolicy::Keep), ("size", IdlePolicy::Size)];
/// Has no flag: a flag overrides every rule, so it could only exclude all workloads or none.
pub const EXCLUDE_KEY: &str = "exclude";

/// The definition of one policy setting.
pub struct PolicyKey {
    pub name: &'static str,
    pub value_type: ValueType,
    /// The default, as a user would write it. `None` if no single value is equivalent to the default.
    pub default: Option<&'static str>,
    pub help: &'static str,
    /// Parses a value and stores it in the policy.
    pub set_value: fn(&mut Policy, &str) -> Result<(), ValueError>,
}

/// The syntax of a policy value.
#[derive(Clone, Copy)]
pub enum ValueType {
    Choice(&'static [&'static str]),
    Boolean,
    Percentile,
    Percent,
    Quantity,
    Duration,
    MemoryLimitRule,
}

pub const POLICY_KEYS: [PolicyKey; 16] = [
    PolicyKey {
        name: "strategy",
        value_type: ValueType::Choice(&["percentile", "vpa"]),
        default: Some("percentile"),
        help: "The algorithm that computes requests",
        set_value: |policy, text| assign_field(&mut policy.strategy, parse_choice(&STRATEGIES, text)?),
    },
    PolicyKey {
        name: "cpu-percentile",
        value_type: ValueType::Percentile,
        default: Some("90"),
        help: "The percentile of CPU to size on",
        set_value: |policy, text| assign_field(&mut policy.percentile.cpu, parse_percentile(text)?),
    },
    PolicyKey {
        name: "memory-percentile",
        value_type: ValueType::Percentile,
        default: Some("95"),
        help: "The percentile of memory to size on",
        set_value: |policy, text| assign_field(&mut policy.percentile.memory, parse_percentile(text)?),
    },
    PolicyKey {
        name: "cpu-buffer",
        value_type: ValueType::Percent,
        default: Some("15"),
        help: "Added to the CPU percentile",
        set_value: |policy, text| assign_field(&mut policy.buffer.cpu, parse_percent(text)?),
    },
    PolicyKey {
        name: "memory-buffer",
        value_type: ValueType::Percent,
        default: Some("15"),
        help: "Added to the memory percentile",
        set_value: |policy, text| assign_field(&mut policy.buffer.memory, parse_percent(text)?),
    },
    PolicyKey {
        name: "cpu-min",
        value_type: ValueType::Quantity,
        default: Some("10m"),
        help: "The minimum CPU target",
        set_value: |policy, text| assign_field(&mut policy.minimum.cpu, parse_cpu_amount(text)?),
    },
    PolicyKey {
        name: "memory-min",
        value_type: ValueType::Quantity,
        default: Some("32Mi"),
        help: "The minimum memory target",
        set_value: |policy, text| assign_field(&mut policy.minimum.memory, parse_memory_amount(text)?),
    },
    PolicyKey {
        name: "tolerance",
        value_type: ValueType::Percent,
        default: Some("10"),
        help: "Keep a request within this distance of the target",
        set_value: |policy, text| assign_field(&mut policy.tolerance, parse_percent(text)?),
    },
    PolicyKey {
        name: "memory-limit",
        value_type: ValueType::MemoryLimitRule,
        default: Some("auto"),
        help: "auto, peak, peak:FACTOR, request:FACTOR or keep",
        set_value: |policy, text| assign_field(&mut policy.memory_limit, text.parse::<MemoryLimitPolicy>()?),
    },
    PolicyKey {
        name: "cpu-limit",
        value_type: ValueType::Choice(&["keep", "remove"]),
        default: Some("keep"),
        help: "Whether to keep or remove CPU limits",
        set_value: |policy, text| assign_field(&mut policy.cpu_limit, parse_choice(&CPU_LIMITS, text)?),
    },
    PolicyKey {
        name: "qos",
        value_type: ValueType::Choice(&["keep", "guaranteed", "burstable"]),
        default: Some("keep"),
        help: "The target QoS class",
        set_value: |policy, text| assign_field(&mut policy.qos, parse_choice(&QOS_POLICIES, text)?),
    },
    PolicyKey {
        name: "min-history",
        value_type: ValueType::Duration,
        default: None,
        help: "The minimum history for a decrease [default: 3d for CPU, 7d for memory]",
        set_value: |policy, text| assign_field(&mut policy.min_history, Some(text.parse::<Period>()?)),
    },
    PolicyKey {
        name: "idle",
        value_type: ValueType::Choice(&["keep", "size"]),
        default: Some("keep"),
        help: "Whether to lower the values of idle containers",
        set_value: |policy, text| assign_field(&mut policy.idle, parse_choice(&IDLE_POLICIES, text)?),
    },
    PolicyKey {
        name: "max-risk",
        value_type: ValueType::Choice(&["low", "medium", "high"]),
        default: Some("high"),
        help: "Advise only changes up to this risk",
        set_value: |policy, text| assign_field(&mut policy.max_risk, parse_risk_level(text)?),
    },
    PolicyKey {
        name: "max-decrease",
        value_type: ValueType::Percent,
        default: Some("100"),
        help: "Lower a value by at most this much in one run",
        set_value: |policy, text| assign_field(&mut policy.max_decrease, parse_max_decrease(text)?),
    },
    PolicyKey {
        name: "exclude",
        value_type: ValueType::Boolean,
        default: Some("false"),
        help: "Report the advice, and never apply it",
        set_value: |policy, text| {
            assign_field(&mut policy.is_excluded, parse_choice(&[("true", true), ("false", false)], text)?)
        },
    },
];

/// Assigns as an expression that has the result type of `PolicyKey::set_value`.
fn assign_field<T>(field: &mut T, value: T) -> Result<(), ValueError> {
    *field = value;
    Ok(())
}

fn parse_choice<T: Copy>(choices: &[(&'static str, T)], text: &str) -> Result<T, ValueError> {
    let choice = choices.iter().find(|(name, _)| *name == text).map(|(_, value)| *value);
    choice.ok_or_else(|| ValueError::UnknownChoice {
        text: text.to_owned(),
        choices: choices.iter().map(|(name, _)| *name).collect(),
    })
}

fn parse_percentile(text: &str) -> Result<f64, ValueError> {
    let number = text
        .strip_prefix('p')
        .unwrap_or(text)
        .parse()
        .ok()
        .filter(|number| *number > 1.0 && *number <= 100.0);
    number.ok_or_else(|| ValueError::InvalidPercentile(text.to_owned()))
}

fn parse_percent(text: &str) -> Result<f64, ValueError> {
    let number: Option<f64> =
        text.strip_suffix('%').unwrap_or(text).parse().ok().filter(|number| (0.0..=1000.0).contains(number));
    match number {
        // A fraction or a factor, such as 0.15 or 1.15, would give almost no buffer if parsed as a
        // percentage.
        Some(number) if number < 2.0 && number.fract() != 0.0 && !text.ends_with('%') => {
            Err(ValueError::AmbiguousPercentage(text.to_owned()))
        }
        Some(number) => Ok(number / 100.0),
        None => Err(ValueError::InvalidPercentage(text.to_owned())),
    }
}

fn parse_risk_level(text: &str) -> Result<RiskLevel, ValueError> {
    parse_choice(&RiskLevel::ALL.map(|level| (level.as_str(), level)), text)
}

fn parse_max_decrease(text: &str) -> Result<f64, ValueError> {
    match parse_percent(text)? {
        fraction if fraction > 1.0 => Err(ValueError::PercentageAbove100(text.to_owned())),
        fraction => Ok(fraction),
    }
}

fn parse_cpu_amount(text: &str) -> Result<Amount, ValueError> {
    match Resource::Cpu.parse(text)? {
        amount if amount >= Amount(100 * MILLICORES_PER_CORE) => {
            Err(ValueError::CpuTooLarge(text.to_owned()))
        }
        amount => Ok(amount),
    }
}

fn parse_memory_amount(text: &str) -> Result<Amount, ValueError> {
    match Resource::Memory.parse(text)? {
        amount if amount > Amount::ZERO && amount < Amount(1_000_000) => {
            Err(ValueError::MemoryTooSmall(text.to_owned()))
        }
        amount => Ok(amount),
    }
}

/// The validated policy settings from one source, as pairs of a `POLICY_KEYS` index and a value.
#[derive(Clone, Debug, Default)]
pub struct PolicyLayer(pub Vec<(usize, String)>);

impl PolicyLayer {
    pub fn add_setting(&mut self, name: &str, text: &str) -> Result<(), KeyError> {
        let index = POLICY_KEYS.iter().position(|key| key.name == name).ok_or_else(|| {
            KeyError::UnknownPolicyKey {
                key: name.to_owned(),
                policy_keys: POLICY_KEYS.map(|key| key.name).into(),
            }
        })?;
        (POLICY_KEYS[index].set_value)(&mut Policy::default(), text.trim())
            .map_err(|cause| KeyError::from_invalid_value(POLICY_KEYS[index].name, cause))?;
        self.0.push((index, text.trim().to_owned()));
        Ok(())
    }

    pub fn apply_to(&self, policy: &mut Policy) {
        for (index, text) in &self.0 {
            (POLICY_KEYS[*index].set_value)(policy, text)
                .expect("the value was validated when the layer was built");
        }
    }
}
