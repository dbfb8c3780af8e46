//! Durations as users write them (`500ms`, `5s`, `2m`, or a bare number of seconds), and points in time.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::Error;
use crate::text::quote;

pub const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub Duration);

crate::string_form!(Span, |span| span.0.as_secs_f64().to_string());

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let trimmed = text.trim();
        let (number, seconds_per_unit) = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)]
            .into_iter()
            .find_map(|(unit, seconds)| Some((trimmed.strip_suffix(unit)?, seconds)))
            .unwrap_or((trimmed, 1.0));
        let seconds = number.trim().parse::<f64>().ok().map(|number| number * seconds_per_unit);
        match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
            Some(duration) if duration <= LONGEST => Ok(Self(duration)),
            _ => Err(Error::invalid(
                format!("{} is not a duration of at most 24 hours", quote(text)),
                "write 500ms, 5s or a number of seconds",
            )),
        }
    }
}

/// A point in time with its offset, such as `2030-01-31T09:00:00Z`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment(pub jiff::Timestamp);

crate::string_form!(Moment, |moment| moment.0.to_string());

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.trim().parse().map(Self).map_err(|_| {
            Error::invalid(
                format!("{} is not a date and time with an offset", quote(text)),
                "write it like 2030-01-31T09:00Z or 2030-01-31T09:00+01:00",
            )
        })
    }
}

/// How far to move a clock forward, in milliseconds. It is written like `30s`, `1h 30m` or `7d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advance(pub u64);

crate::string_form!(Advance, |advance| advance.to_string());

impl fmt::Display for Advance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", jiff::SignedDuration::from_millis(self.0 as i64))
    }
}

impl FromStr for Advance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        const TEN_YEARS_MS: f64 = 3653.0 * 86_400_000.0;
        let in_millis = jiff::SpanTotal::from(jiff::Unit::Millisecond).days_are_24_hours();
        match text.trim().parse::<jiff::Span>().and_then(|span| span.total(in_millis)) {
            Ok(millis) if (1.0..=TEN_YEARS_MS).contains(&millis) => Ok(Self(millis as u64)),
            _ => Err(Error::invalid(
                format!("{} is not a time from 1 ms to 10 years", quote(text)),
                "write it like 500ms, 30s, 1h 30m or 7d",
            )),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_millis() {
            millis @ 0..1000 => write!(out, "{millis}ms"),
            millis => write!(out, "{}s", (millis / 100) as f64 / 10.0),
        }
    }
}

/// Milliseconds since 1970.
pub fn now_ms() -> f64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1000.0
}

pub fn iso_time(ms: f64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(ms as i64).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_every_unit() {
        for (text, millis) in [("500ms", 500), ("5s", 5000), ("1.5", 1500), ("2m", 120_000), (" 0 ", 0)] {
            assert_eq!(text.parse(), Ok(Span(Duration::from_millis(millis))), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_duration() {
        for text in ["", "s", "-1", "soon", "NaN", "inf", "1e99", "25h"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn never_exceeds_the_limit(text in "[-+0-9.e]{0,8}(ms|s|m|h|x)?") {
            prop_assert!(text.parse::<Span>().ok().is_none_or(|span| span.0 <= LONGEST));
        }
    }
}
