//! CPU and memory, amounts of them, and the requests and limits of a container.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::quantity::{Notation, Quantity};
use crate::k8s::error::ParseError;

pub const MILLICORES_PER_CORE: u64 = 1000;
pub const MEBIBYTE: u64 = 1 << 20;

/// A compute resource that this tool sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Cpu,
    Memory,
}

/// Millicores of CPU or bytes of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Amount(pub u64);

impl Amount {
    pub const ZERO: Self = Self(0);

    pub const fn from_mebibytes(count: u64) -> Self {
        Self(count.saturating_mul(MEBIBYTE))
    }

    /// Rounds `value` up, ignoring floating-point error: 100 × 1.15 gives 115.
    pub fn from_f64_ceil(value: f64) -> Self {
        Self((value - 1e-4).ceil() as u64)
    }

    #[must_use]
    pub fn scale_by(self, factor: f64) -> Self {
        Self::from_f64_ceil(self.as_f64() * factor)
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl Resource {
    pub const ALL: [Self; 2] = [Self::Cpu, Self::Memory];

    /// The key in a manifest and the label in a metric.
    pub fn as_key(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|resource| resource.as_key() == key)
    }

    fn get_amounts_per_unit(self) -> u64 {
        match self {
            Self::Cpu => MILLICORES_PER_CORE,
            Self::Memory => 1,
        }
    }

    /// Converts `usage`, in cores or bytes, to an amount, rounding up.
    pub fn to_amount(self, usage: f64) -> Amount {
        Amount::from_f64_ceil(usage * self.get_amounts_per_unit() as f64)
    }

    /// Converts `amount` to cores or bytes.
    pub fn to_base_units(self, amount: Amount) -> f64 {
        amount.as_f64() / self.get_amounts_per_unit() as f64
    }

    pub fn parse(self, text: &str) -> Result<Amount, ParseError> {
        let thousandths = u128::try_from(text.parse::<Quantity>()?.thousandths);
        let thousandths = thousandths.map_err(|_| ParseError::NegativeQuantity(text.to_owned()))?;
        let amount = thousandths.div_ceil(u128::from(1000 / self.get_amounts_per_unit()));
        Ok(Amount(amount.try_into().unwrap_or(u64::MAX)))
    }

    /// Formats `amount` exactly as a canonical quantity, in the notation that gives the shorter string.
    pub fn format_amount(self, amount: Amount) -> String {
        let thousandths = i128::from(amount.0) * i128::from(1000 / self.get_amounts_per_unit());
        let format_in = |notation| Quantity { thousandths, notation }.to_string();
        match self {
            Self::Cpu => format_in(Notation::Decimal),
            Self::Memory => {
                std::cmp::min_by_key(format_in(Notation::Binary), format_in(Notation::Decimal), String::len)
            }
        }
    }

    /// Formats `usage`, in cores or bytes, rounded for display.
    pub fn format_usage(self, usage: f64) -> String {
        let mebibytes = usage / MEBIBYTE as f64;
        match self {
            Self::Cpu if usage < 0.9995 => format!("{:.0}m", usage * 1000.0),
            Self::Cpu if usage < 10.0 => format!("{usage:.2}"),
            Self::Cpu => format!("{usage:.1}"),
            Self::Memory if mebibytes < 10_000.0 => format!("{mebibytes:.0}Mi"),
            Self::Memory => format!("{:.1}Gi", mebibytes / 1024.0),
        }
    }

    /// Formats `amount` exactly if that takes at most six characters, otherwise as `format_usage` does.
    pub fn format_bound(self, amount: Amount) -> String {
        let exact = self.format_amount(amount);
        if exact.len() <= "1234Mi".len() { exact } else { self.format_usage(self.to_base_units(amount)) }
    }

    /// Rounds `amount` up to a multiple of its rounding step. Above 100m or 100Mi, this adds less than 5%.
    pub fn round_up_amount(self, amount: Amount) -> Amount {
        let step = self.get_rounding_step(amount);
        Amount(amount.0.div_ceil(step).saturating_mul(step))
    }

    pub fn round_down_amount(self, amount: Amount) -> Amount {
        Amount(amount.0 - amount.0 % self.get_rounding_step(amount))
    }

    fn get_rounding_step(self, Amount(value): Amount) -> u64 {
        let value = value.saturating_sub(1).max(1);
        match self {
            Self::Cpu => {
                let decade = 10_u64.pow(value.ilog10().max(2));
                match value / decade {
                    0..2 => decade / 20,
                    2..5 => decade / 10,
                    _ => decade / 4,
                }
            }
            Self::Memory => ((1 << value.ilog2()) / 32).max(4 * MEBIBYTE),
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::Memory => "memory",
        })
    }
}

/// One value for CPU and one for memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PerResource<T> {
    pub cpu: T,
    pub memory: T,
}

impl<T> PerResource<T> {
    pub fn from_fn(mut get_value: impl FnMut(Resource) -> T) -> Self {
        Self { cpu: get_value(Resource::Cpu), memory: get_value(Resource::Memory) }
    }

    pub fn try_from_fn<E>(mut get_value: impl FnMut(Resource) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { cpu: get_value(Resource::Cpu)?, memory: get_value(Resource::Memory)? })
    }
}

impl<T> Index<Resource> for PerResource<T> {
    type Output = T;

    fn index(&self, resource: Resource) -> &T {
        match resource {
            Resource::Cpu => &self.cpu,
            Resource::Memory => &self.memory,
        }
    }
}

impl<T> IndexMut<Resource> for PerResource<T> {
    fn index_mut(&mut self, resource: Resource) -> &mut T {
        match resource {
            Resource::Cpu => &mut self.cpu,
            Resource::Memory => &mut self.memory,
        }
    }
}

/// One resource's request and limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RequestAndLimit {
    pub request: Option<Amount>,
    pub limit: Option<Amount>,
}

/// The CPU and memory requests and limits of a container or pod.
pub type Resources = PerResource<RequestAndLimit>;
/// An optional amount of each resource.
pub type Amounts = PerResource<Option<Amount>>;

/// Selects the request or the limit of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Request,
    Limit,
}

impl Field {
    pub const ALL: [Self; 2] = [Self::Request, Self::Limit];
    pub const ALL_WITH_RESOURCES: [(Resource, Self); 4] = [
        (Resource::Cpu, Self::Request),
        (Resource::Cpu, Self::Limit),
        (Resource::Memory, Self::Request),
        (Resource::Memory, Self::Limit),
    ];
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Request => "request",
            Self::Limit => "limit",
        })
    }
}

impl Index<Field> for RequestAndLimit {
    type Output = Option<Amount>;

    fn index(&self, field: Field) -> &Option<Amount> {
        match field {
            Field::Request => &self.request,
            Field::Limit => &self.limit,
        }
    }
}

impl IndexMut<Field> for RequestAndLimit {
    fn index_mut(&mut self, field: Field) -> &mut Option<Amount> {
        match field {
            Field::Request => &mut self.request,
            Field::Limit => &mut self.limit,
        }
    }
}

/// A recommended amount with its lower and upper bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Bounds {
    pub lower: Amount,
    pub target: Amount,
    pub upper: Amount,
}

impl Bounds {
    #[must_use]
    pub fn map(self, convert: impl Fn(Amount) -> Amount) -> Self {
        Self { lower: convert(self.lower), target: convert(self.target), upper: convert(self.upper) }
    }
}

#[cfg(test)]
mod tests {
    use super::Resource::{Cpu, Memory};
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn format_amount_round_trips_canonical_quantities() {
        for text in ["1", "250m", "1500m"] {
            assert_eq!(Cpu.format_amount(Cpu.parse(text).unwrap()), text);
        }
        for text in ["1536Mi", "2G", "500M", "1Gi", "1001"] {
            assert_eq!(Memory.format_amount(Memory.parse(text).unwrap()), text);
        }
    }

    #[test]
    fn parse_rounds_up_fractional_bytes_and_rejects_negative_amounts() {
        assert_eq!(Memory.parse("300m"), Ok(Amount(1)));
        assert!(Cpu.parse("-1").is_err());
    }

    proptest! {
        #![proptest_config(crate::build_proptest_config(512))]

        #[test]
        fn round_up_amount_is_idempotent_and_adds_under_five_percent(
            size in 100_u64..2_000_000,
            extra in 0..MEBIBYTE,
        ) {
            for (resource, amount) in [(Cpu, Amount(size)), (Memory, Amount(size * MEBIBYTE + extra))] {
                let rounded = resource.round_up_amount(amount);
                prop_assert!(amount <= rounded && rounded.as_f64() < amount.as_f64() * 1.05);
                prop_assert_eq!(resource.round_up_amount(rounded), rounded);
                prop_assert_eq!(resource.round_down_amount(rounded), rounded);
            }
        }
    }
}
