//! Timestamps, durations and the step-aligned query window.

use crate::k8s::error::ParseError;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use jiff::Timestamp;

/// Unix seconds.
pub type Instant = i64;
/// A step index: step `n` is the interval `(n × length, (n + 1) × length]`.
pub type Step = i64;

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// The maximum number of steps in one series: over a year at a step of one minute.
pub const MAX_STEPS: i64 = 600_000;
const MAX_PERIOD_SECONDS: i64 = 1100 * DAY;
/// The start of the year 2200. A larger number is most likely in milliseconds.
const MAX_UNIX_SECONDS: Instant = 7_258_118_400;

/// A duration in seconds, in PromQL syntax: `14d`, `1h30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(pub i64);

impl FromStr for Period {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse_part = |part: &str| {
            let (number, unit) = part.split_at_checked(part.len() - 1)?;
            let units = [("s", 1), ("m", MINUTE), ("h", HOUR), ("d", DAY), ("w", 7 * DAY)];
            let (_, seconds) = units.into_iter().find(|(name, _)| *name == unit)?;
            Some(i64::from(number.parse::<u32>().ok()?) * seconds)
        };
        let mut parts = text.split_inclusive(char::is_alphabetic).map(parse_part);
        match parts.try_fold(0_i64, |sum, part| sum.checked_add(part?)) {
            _ if text == "0" => Ok(Self(0)),
            Some(seconds) if seconds > MAX_PERIOD_SECONDS => {
                Err(ParseError::DurationTooLong { text: text.to_owned(), max_days: MAX_PERIOD_SECONDS / DAY })
            }
            Some(seconds) if !text.is_empty() => Ok(Self(seconds)),
            _ => Err(ParseError::InvalidDuration(text.to_owned())),
        }
    }
}

impl fmt::Display for Period {
    /// Writes the two largest units: `3d4h12m` becomes `3d4h`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major_unit, minor_unit) = match self.0 {
            DAY.. => ((DAY, "d"), (HOUR, "h")),
            HOUR.. => ((HOUR, "h"), (MINUTE, "m")),
            MINUTE.. => ((MINUTE, "m"), (1, "s")),
            _ => return write!(f, "{}s", self.0),
        };
        write!(f, "{}{}", self.0 / major_unit.0, major_unit.1)?;
        match self.0 % major_unit.0 / minor_unit.0 {
            0 => Ok(()),
            remainder => write!(f, "{remainder}{}", minor_unit.1),
        }
    }
}

impl Period {
    /// Formats the duration for prose: `14 days` for two days or more, otherwise in PromQL syntax.
    pub fn format_long(self) -> String {
        if self.0 >= 2 * DAY { format!("{} days", (self.0 + DAY / 2) / DAY) } else { self.to_string() }
    }
}

/// Parses an RFC 3339 timestamp or Unix seconds.
pub fn parse_instant(text: &str) -> Result<Instant, ParseError> {
    let seconds = text.parse().ok().or_else(|| text.parse().ok().map(Timestamp::as_second));
    seconds
        .filter(|&seconds| is_valid_instant(seconds))
        .ok_or_else(|| ParseError::InvalidTimestamp(text.to_owned()))
}

pub fn is_valid_instant(instant: Instant) -> bool {
    (0..MAX_UNIX_SECONDS).contains(&instant)
}

pub fn format_rfc3339(instant: Instant) -> String {
    Timestamp::from_second(instant).unwrap_or_default().to_string()
}

/// Formats `instant` in UTC with minute precision.
pub fn format_instant(instant: Instant) -> String {
    Timestamp::from_second(instant).unwrap_or_default().strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// A time range whose bounds are multiples of `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: Instant,
    pub end: Instant,
    /// The step length in seconds.
    pub step: i64,
}

impl Window {
    /// The window of at least `length` that ends with the last whole step before `end_time`.
    pub fn from_end(end_time: Instant, Period(length): Period, Period(step): Period) -> Self {
        let end = end_time - end_time.rem_euclid(step);
        Self { start: (end - length).div_euclid(step) * step, end, step }
    }

    pub fn get_step_range(&self) -> Range<Step> {
        self.start / self.step..self.end / self.step
    }

    pub fn get_duration(&self) -> Period {
        Period(self.end - self.start)
    }

    /// Returns the step that contains `time`, given in Unix seconds.
    pub fn get_step_at(&self, time: f64) -> Step {
        (time / self.step as f64).ceil() as Step - 1
    }

    pub fn get_step_start(&self, step: Step) -> Instant {
        step * self.step
    }

    pub fn get_step_end(&self, step: Step) -> Instant {
        (step + 1) * self.step
    }

    #[must_use]
    pub fn get_subwindow(&self, steps: Range<Step>) -> Self {
        Self { start: self.get_step_start(steps.start), end: self.get_step_start(steps.end), step: self.step }
    }

    /// Splits the window into consecutive slices of at most `max_steps` steps, newest first.
    pub fn split_into_slices(self, max_steps: i64) -> impl Iterator<Item = Self> {
        let range = self.get_step_range();
        let last_steps = range.clone().rev().step_by(max_steps.max(1) as usize);
        last_steps.map(move |last_step| {
            self.get_subwindow((last_step + 1 - max_steps.max(1)).max(range.start)..last_step + 1)
        })
    }

    /// Returns the number of whole steps in `seconds`, at least 1.
    pub fn count_steps_in(&self, seconds: i64) -> i64 {
        (seconds / self.step).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn period_uses_promql_duration_syntax() {
        assert_eq!("1h30m".parse(), Ok(Period(5400)));
        assert_eq!("2w".parse(), Ok(Period(14 * DAY)));
        for text in ["", "14", "d", "1.5d", "-1d", "1é", "5ms", "9999w"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
        assert_eq!(Period(3 * DAY + 4 * HOUR + 5).to_string(), "3d4h");
    }

    #[test]
    fn parse_instant_accepts_rfc3339_and_seconds_and_rejects_milliseconds() {
        assert_eq!(parse_instant("2026-03-01T13:00:00+01:00"), parse_instant("1772366400"));
        assert!(parse_instant("1772366400000").is_err());
    }

    #[test]
    fn window_is_step_aligned_and_covered_by_slices() {
        let window = Window::from_end(10_123, Period(HOUR), Period(300));
        assert_eq!((window.start, window.end), (6300, 9900));
        assert_eq!((window.get_step_at(6600.0), window.get_step_at(6600.1)), (21, 22));
        let slices: Vec<_> = window.split_into_slices(5).map(|slice| slice.get_step_range()).collect();
        assert_eq!(slices, [28..33, 23..28, 21..23]);
    }
}
