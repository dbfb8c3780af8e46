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
