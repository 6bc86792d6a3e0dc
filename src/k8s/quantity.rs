//! Kubernetes quantities such as `250m`, `1.5Gi` and `12e6`, stored as integer thousandths.

use crate::k8s::error::ParseError;
use std::fmt;
use std::str::FromStr;

/// The magnitude at which the API server saturates a quantity.
const MAX_THOUSANDTHS: i128 = i64::MAX as i128 * 1000;
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From 10^-9 up, in steps of 10^3.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// The suffix format of a quantity, preserved from parsing to formatting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Binary,
    Decimal,
    Exponent,
}

/// A parsed Kubernetes quantity.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    pub thousandths: i128,
    pub notation: Notation,
}

impl FromStr for Quantity {
    type Err = ParseError;

    /// Like the API server, rounds precision finer than `1m` up and treats missing digits as zero.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let build_error = || ParseError::InvalidQuantity(text.to_owned());
        let trimmed = text.trim();
        if trimmed.is_empty() {
            return Err(build_error());
        }
        let (integer_part, rest) = split_digits(trimmed.strip_prefix(['+', '-']).unwrap_or(trimmed));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (notation, power_of_1024, power_of_10) = parse_suffix(suffix).ok_or_else(build_error)?;

        let mut digits: Vec<u8> =
            integer_part.bytes().chain(fraction.bytes()).rev().map(|b| b - b'0').collect();
        for _ in 0..power_of_1024 {
            multiply_by_1024(&mut digits);
        }
        let magnitude = scale_by_power_of_10(&digits, power_of_10 + 3 - fraction.len() as i64);
        Ok(Self { thousandths: if trimmed.starts_with('-') { -magnitude } else { magnitude }, notation })
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Returns the notation of `suffix` and its exponents to base 1024 and base 10.
fn parse_suffix(suffix: &str) -> Option<(Notation, usize, i64)> {
    if let Some(index) = DECIMAL_SUFFIXES.iter().position(|candidate| *candidate == suffix) {
        return Some((Notation::Decimal, 0, index as i64 * 3 - 9));
    }
    if let Some(index) = BINARY_SUFFIXES.iter().position(|candidate| *candidate == suffix) {
        return Some((Notation::Binary, index, 0));
    }
    let exponent: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some((Notation::Exponent, 0, exponent.into()))
}

/// `digits` are decimal, least significant first.
fn multiply_by_1024(digits: &mut Vec<u8>) {
    let mut carry = 0;
    digits.extend([0; 4]);
    for digit in digits {
        carry += u32::from(*digit) * 1024;
        *digit = (carry % 10) as u8;
        carry /= 10;
    }
}

/// Returns `digits × 10^shift`, rounded up and saturated at `MAX_THOUSANDTHS`.
fn scale_by_power_of_10(digits: &[u8], shift: i64) -> i128 {
    let (dropped, kept) = digits.split_at(((-shift).max(0) as usize).min(digits.len()));
    // A shift of 40 saturates any nonzero value.
    let zeros = std::iter::repeat_n(&0, shift.clamp(0, 40) as usize);
    let integer_part = kept
        .iter()
        .rev()
        .chain(zeros)
        .fold(0, |sum, &digit| (sum * 10 + i128::from(digit)).min(MAX_THOUSANDTHS));
    (integer_part + i128::from(dropped.iter().any(|&digit| digit != 0))).min(MAX_THOUSANDTHS)
}

impl fmt::Display for Quantity {
    /// Writes the canonical form: an integer with the largest exact suffix of the same notation.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.thousandths;
        if value == 0 {
            return f.write_str("0");
        }
        if self.notation == Notation::Binary && value % 1000 == 0 && value.abs() >= 1024 * 1000 {
            let (number, power) = extract_power(value / 1000, 1024);
            return write!(f, "{number}{}", BINARY_SUFFIXES[power]);
        }
        match (extract_power(value, 1000), self.notation) {
            ((number, power), Notation::Exponent) if power != 1 => {
                write!(f, "{number}e{}", power as i64 * 3 - 3)
            }
            ((number, power), _) => write!(f, "{number}{}", DECIMAL_SUFFIXES[power + 2]),
        }
    }
}

fn extract_power(mut number: i128, base: i128) -> (i128, usize) {
    let max_power = if base == 1024 { BINARY_SUFFIXES.len() - 1 } else { DECIMAL_SUFFIXES.len() - 3 };
    let mut power = 0;
    while number % base == 0 && power < max_power {
        number /= base;
        power += 1;
    }
    (number, power)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn display_matches_api_server_canonical_form() {
        for (input, expected) in [
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("1000Mi", "1000Mi"),
            ("1000M", "1G"),
            ("1000000", "1M"),
            ("1048576", "1048576"),
            ("0.5Ki", "512"),
            ("1.5", "1500m"),
            (".5", "500m"),
            ("0Mi", "0"),
            ("1e3", "1e3"),
            ("12E6", "12e6"),
            ("5e-1", "500e-3"),
            ("1E", "1E"),
            ("1.1Gi", "1181116006400m"),
            ("0.1m", "1m"),
            ("100u", "1m"),
            ("1500000n", "2m"),
            ("-1.5", "-1500m"),
            (" 1Gi ", "1Gi"),
            ("Mi", "0"),
            ("16Ei", "9223372036854775807"),
            ("1e2000000000", "9223372036854775807"),
            ("1e-2000000000", "1e-3"),
            ("0.00000000000000000000000000000000000000000001Ei", "1m"),
        ] {
            assert_eq!(input.parse::<Quantity>().unwrap().to_string(), expected, "{input}");
        }
    }

    #[test]
    fn parse_rejects_invalid_quantities() {
        for text in [
            "", "1K", "1ki", "1mi", "1KiB", "1MB", "1 Gi", "1e1.5", "1e3Mi", "0x10", "1_000", "--1", "1e",
            "é",
        ] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::build_proptest_config(512))]

        #[test]
        fn display_and_parse_round_trip(
            text in r"[+-]?[0-9]{0,22}\.[0-9]{0,22}([numkMGTPE]|[KMGTPE]i|e-?[0-9]{1,2})?"
        ) {
            let quantity: Quantity = text.parse().unwrap();
            let reparsed: Quantity = quantity.to_string().parse().unwrap();
            prop_assert_eq!(reparsed.thousandths, quantity.thousandths);
        }
    }
}
