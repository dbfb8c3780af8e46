//! When an automation is due.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Year};
use firn_core::text::{nearest, quote_short};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Map, Value};

use crate::Time;

const WEEKDAYS: [&str; 7] = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const LONGEST_INTERVAL: i64 = 10 * 366 * 24 * 60 * 60;
/// Each mode, and the keys that it reads.
pub(crate) const MODES: [(&str, &[&str]); 5] = [
    ("manual", &[]),
    ("interval", &["interval_seconds"]),
    ("daily", &["hour", "minute"]),
    ("weekly", &["weekday", "hour", "minute"]),
    ("cron", &["cron"]),
];

pub(crate) enum Schedule {
    Manual,
    Interval { seconds: i64 },
    Calendar { cron: Box<Cron>, zone: TimeZone },
}

/// What is wrong with one key of the table.
#[derive(Debug)]
pub(crate) struct Fault {
    pub key: &'static str,
    pub cause: String,
    pub hint: String,
}

/// browser-cli takes a number in quotes too.
pub(crate) fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn zone(name: &str) -> Result<TimeZone, Fault> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let names: Vec<_> = jiff::tz::db().available().map(|name| name.to_string()).collect();
        let hint = nearest(name, names.iter().map(String::as_str))
            .map_or("give an IANA name, such as Europe/Berlin".to_owned(), |near| {
                format!("did you mean {near}?")
            });
        Fault { key: "timezone", cause: format!("is {}, which is no time zone", quote_short(name)), hint }
    })
}

impl Schedule {
    pub fn of(table: &Map<String, Value>) -> Result<Self, Fault> {
        let fault = |key: &'static str, wanted: &str| {
            let given =
                table.get(key).map(|value| firn_core::text::shorten(&value.to_string(), 120).into_owned());
            Fault {
                key,
                cause: format!("is {}", given.unwrap_or("missing".into())),
                hint: format!("give {wanted}"),
            }
        };
        let text = |key, default, wanted| {
            table.get(key).map_or(default, Value::as_str).map(str::trim).ok_or_else(|| fault(key, wanted))
        };
        let number = |key, range: std::ops::RangeInclusive<i64>| {
            let whole = table.get(key).and_then(number_in).filter(|number| number.fract() == 0.0);
            let wanted = format!("a whole number from {} to {}", range.start(), range.end());
            whole
                .map(|number| number as i64)
                .filter(|number| range.contains(number))
                .ok_or_else(|| fault(key, &wanted))
        };
        let zone = zone(text("timezone", Some("UTC"), "an IANA name")?)?;
        let time_of_day =
            || Ok::<_, Fault>(format!("{} {}", number("minute", 0..=59)?, number("hour", 0..=23)?));
        let modes = "manual, interval, daily, weekly or cron";
        let pattern = match text("mode", Some("manual"), modes)?.to_lowercase().as_str() {
            "manual" => return Ok(Self::Manual),
            "interval" => {
                return Ok(Self::Interval { seconds: number("interval_seconds", 1..=LONGEST_INTERVAL)? });
            }
            "daily" => format!("{} * * *", time_of_day()?),
            "weekly" => {
                let name = text("weekday", None, "monday to sunday")?;
                let day = WEEKDAYS.iter().position(|day| day.eq_ignore_ascii_case(name));
                format!("{} * * {}", time_of_day()?, day.ok_or_else(|| fault("weekday", "monday to sunday"))?)
            }
            "cron" => text("cron", None, "five fields, such as \"0 9 * * 1-5\"")?.to_owned(),
            _ => return Err(fault("mode", modes)),
        };
        let unusable = |cause: &str| {
            let Fault { key, cause: given, hint } =
                fault("cron", "minute, hour, day, month and weekday, such as \"0 9 * * 1-5\"");
            Fault { key, cause: format!("{given}: {cause}"), hint }
        };
        let parser = CronParser::builder()
            .year(Year::Disallowed)
            .sloppy_ranges(true)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build();
        let cron = parser.parse(&pattern).map_err(|cause| unusable(&cause.to_string()))?.into();
        let schedule = Self::Calendar { cron, zone };
        schedule.next(Time(0), None).ok_or_else(|| unusable("no day fits it")).map(|_| schedule)
    }

    /// The first slot after `now`. An interval counts from `fired`, or from `now` if a whole interval was missed.
    pub fn next(&self, now: Time, fired: Option<Time>) -> Option<Time> {
        match self {
            Self::Manual => None,
            Self::Interval { seconds } => {
                let after = |start: Time| Time(start.0 + seconds * 1000);
                fired.map(after).filter(|next| *next > now).or(Some(after(now)))
            }
            Self::Calendar { cron, zone } => {
                let start =
                    Timestamp::from_second(now.0.div_euclid(1000)).ok()?.to_zoned_datetime(zone.clone());
                Some(Time(cron.find_next_occurrence(&start, false).ok()?.timestamp().as_millisecond()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn slots(table: Value, from: &str, number: usize) -> Vec<String> {
        let schedule = Schedule::of(table.as_object().unwrap()).unwrap();
        let start = Time(from.parse::<Timestamp>().unwrap().as_millisecond());
        let slots = std::iter::successors(Some(start), |slot| schedule.next(*slot, Some(*slot)));
        slots.skip(1).take(number).map(|slot| slot.to_string()[5..16].to_owned()).collect()
    }

    #[test]
    fn a_time_of_day_comes_once_a_day_across_both_changes() {
        let daily = |hour| json!({"mode": "daily", "hour": hour, "minute": 30, "timezone": "Europe/Berlin"});
        assert_eq!(slots(daily(9), "2027-03-27T00:00Z", 2), ["03-27T08:30", "03-28T07:30"]);
        // Half past two does not exist on the first of these days, and exists twice on the second.
        assert_eq!(slots(daily(2), "2027-03-27T12:00Z", 2), ["03-28T01:00", "03-29T00:30"]);
        assert_eq!(slots(daily(2), "2027-10-30T12:00Z", 2), ["10-31T00:30", "11-01T01:30"]);
        let weekly = json!({"mode": "weekly", "weekday": "Sunday", "hour": 1, "minute": 30, "timezone": "America/New_York"});
        assert_eq!(slots(weekly, "2027-11-01T00:00Z", 2), ["11-07T05:30", "11-14T06:30"]);
        let half_hour_shift =
            json!({"mode": "daily", "hour": 2, "minute": 15, "timezone": "Australia/Lord_Howe"});
        assert_eq!(
            slots(half_hour_shift, "2027-10-01T00:00Z", 3),
            ["10-01T15:45", "10-02T15:30", "10-03T15:15"]
        );
    }

    #[test]
    fn a_repeating_pattern_keeps_its_pace_and_a_list_of_times_does_not_repeat() {
        let cron = |pattern| json!({"mode": "cron", "cron": pattern, "timezone": "Europe/Berlin"});
        assert_eq!(
            slots(cron("*/30 * * * *"), "2027-10-31T00:10Z", 3),
            ["10-31T00:30", "10-31T01:00", "10-31T01:30"]
        );
        assert_eq!(slots(cron("30 2,14 * * *"), "2027-10-30T23:00Z", 2), ["10-31T00:30", "10-31T13:30"]);
        assert_eq!(slots(cron("5/20 * * * *"), "2027-01-01T09:00Z", 2), ["01-01T09:05", "01-01T09:25"]);
        assert_eq!(slots(cron("0 9 * * 1-5"), "2027-01-01T09:00Z", 1), ["01-04T08:00"]);
        let hourly = json!({"mode": "interval", "interval_seconds": 3600, "timezone": "Europe/Berlin"});
        assert_eq!(slots(hourly, "2027-03-28T00:00Z", 2), ["03-28T01:00", "03-28T02:00"]);
    }

    #[test]
    fn a_fault_names_its_key() {
        for (table, key) in [
            (json!({"mode": "hourly"}), "mode"),
            (json!({"timezone": "Europe/Berln"}), "timezone"),
            (json!({"mode": "daily", "hour": 24, "minute": 0}), "hour"),
            (json!({"mode": "daily", "hour": 9}), "minute"),
            (json!({"mode": "weekly", "hour": 9, "minute": 0, "weekday": "mon"}), "weekday"),
            (json!({"mode": "interval", "interval_seconds": 0}), "interval_seconds"),
            (json!({"mode": "cron", "cron": "0 9 * *"}), "cron"),
            (json!({"mode": "cron", "cron": "0 0 30 2 *"}), "cron"),
        ] {
            assert_eq!(
                Schedule::of(table.as_object().unwrap()).err().map(|fault| fault.key),
                Some(key),
                "{table}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_local_day_has_one_slot(hour in 0..23, minute in 0..60, day in 0..365i64, zone in prop::sample::select(
            &["Europe/London", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca"][..]
        )) {
            let table = json!({"mode": "daily", "hour": hour, "minute": minute, "timezone": zone});
            let schedule = Schedule::of(table.as_object().unwrap()).unwrap();
            let slots = std::iter::successors(Some(Time((20_819 + day) * 86_400_000)), |slot| schedule.next(*slot, None));
            let date = |slot: Time| Timestamp::from_millisecond(slot.0).unwrap().in_tz(zone).unwrap().date();
            let dates: Vec<_> = slots.skip(1).take(40).map(date).collect();
            prop_assert!(dates.windows(2).all(|pair| pair[0].tomorrow().unwrap() == pair[1]), "{dates:?}");
        }
    }
}
