//! What a user is told: that something has changed, has begun to fail, or works again.

use firn_core::Error;
use firn_core::text::{around, inert, inert_line, shorten};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Reading, Run, Time, Watch};

const MOST_LINES: usize = 100;
const LONGEST_LINE: usize = 500;
/// A larger value is not sent, but only its difference.
const LARGEST_VALUE: usize = 100_000;
const DIFF_TIME: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Event {
    Changed,
    Crossed,
    Failing,
    Recovered,
}

firn_core::display_as_serialized!(Event);

/// The body of a plain webhook. The database holds it as JSON, so its fields may be added to but not changed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Message {
    /// The same in each attempt to deliver it.
    pub id: String,
    pub event: Event,
    pub automation: String,
    pub run_id: String,
    pub at: Time,
    pub url: Option<String>,
    /// One line.
    pub title: String,
    /// Lines that begin with `-` or `+`.
    pub difference: Option<String>,
    pub before: Value,
    pub after: Value,
    pub error: Option<Value>,
}

/// A value as lines that can be compared: a text's own, or one for each row and output.
fn lines_of(value: &Value) -> Vec<String> {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), inert_line);
    let row = |row: &Value| match row {
        Value::Object(cells) => {
            Vec::from_iter(cells.iter().map(|(name, cell)| format!("{name}: {}", plain(cell)))).join(", ")
        }
        other => plain(other),
    };
    match value {
        Value::String(text) => text.lines().map(str::to_owned).collect(),
        Value::Array(rows) => rows.iter().map(row).collect(),
        Value::Object(outputs) => outputs
            .iter()
            .flat_map(|(name, value)| lines_of(value).into_iter().map(move |line| format!("{name}: {line}")))
            .collect(),
        other => vec![other.to_string()],
    }
}

impl Reading {
    /// Its value as the lines that a difference is made of.
    pub fn lines(&self) -> Vec<String> {
        lines_of(&self.value)
    }
}

/// A long line from shortly before where it differs from the other.
fn around_change(line: &str, other: Option<&String>) -> String {
    let same = line
        .bytes()
        .zip(other.iter().flat_map(|other| other.bytes()))
        .take_while(|(one, other)| one == other)
        .count();
    let start = if line.len() > LONGEST_LINE {
        line.floor_char_boundary(same.saturating_sub(LONGEST_LINE / 5))
    } else {
        0
    };
    format!("{}{}", if start > 0 { "…" } else { "" }, shorten(&line[start..], LONGEST_LINE))
}

pub(crate) fn difference(before: &Value, after: &Value) -> String {
    let (before, after, mut lines) = (lines_of(before), lines_of(after), Vec::new());
    let deadline = Some(std::time::Instant::now() + DIFF_TIME);
    for change in
        similar::capture_diff_slices_deadline(similar::Algorithm::Patience, &before, &after, deadline)
    {
        let (kind, old, new) = change.as_tag_tuple();
        if kind != similar::DiffTag::Equal {
            for (sign, own, others) in
                [('-', &before[old.clone()], &after[new.clone()]), ('+', &after[new], &before[old])]
            {
                lines.extend(
                    own.iter()
                        .enumerate()
                        .map(|(at, line)| format!("{sign} {}", around_change(line, others.get(at)))),
                );
            }
        }
    }
    let more = lines.len().checked_sub(MOST_LINES).filter(|more| *more > 0);
    lines.truncate(MOST_LINES);
    inert(&(lines.join("\n") + &around("\n… ", more, " more lines"))).into_owned()
}

impl Message {
    fn new(run: &Run, event: Event, news: &str, at: Time) -> Self {
        let definition = &run.definition;
        Self {
            id: format!("{}-{event}", run.run_id),
            event,
            automation: definition.id.clone(),
            run_id: run.run_id.clone(),
            at,
            url: definition.redacted().watch.and_then(|watch| watch.url),
            title: inert_line(&format!("{} {news}", definition.name)),
            difference: None,
            before: Value::Null,
            after: Value::Null,
            error: None,
        }
    }

    pub fn failing(run: &Run, error: &Error, at: Time) -> Self {
        let error = json!({"code": error.code, "message": error.message, "hint": error.hint.to_string()});
        Self { error: Some(error), ..Self::new(run, Event::Failing, "is failing", at) }
    }

    pub fn recovered(run: &Run, at: Time) -> Self {
        Self::new(run, Event::Recovered, "works again", at)
    }

    /// What there is to tell of a new reading, if anything. With a threshold, only a crossing counts.
    pub fn of_reading(run: &Run, watch: &Watch, [before, after]: [&Reading; 2], at: Time) -> Option<Self> {
        let (event, news) = match before.number.zip(after.number).filter(|_| watch.has_threshold()) {
            Some((former, now)) => match (watch.beyond(former), watch.beyond(now)) {
                (former, now) if former == now => return None,
                (_, Some(beyond)) => (Event::Crossed, format!("is {beyond}: {now}")),
                (former, None) => {
                    (Event::Crossed, format!("is no longer {}: {now}", former.unwrap_or_default()))
                }
            },
            None if before.value == after.value || watch.has_threshold() => return None,
            None => (Event::Changed, "has changed".into()),
        };
        let sent =
            |value: &Value| if value.to_string().len() > LARGEST_VALUE { Value::Null } else { value.clone() };
        Some(Self {
            url: Some(after.url.clone()),
            difference: Some(difference(&before.value, &after.value)),
            before: sent(&before.value),
            after: sent(&after.value),
            ..Self::new(run, event, &news, at)
        })
    }

    /// What follows the title: the difference or the error, in at most about `bytes`.
    pub fn body(&self, bytes: usize) -> String {
        let cause = self
            .error
            .as_ref()
            .map(|error| ["code", "message"].map(|part| error[part].as_str().unwrap_or_default()).join(": "));
        shorten(&inert(&self.difference.clone().or(cause).unwrap_or_default()), bytes).into_owned()
    }

    /// For a person: the title, the body and the URL.
    pub fn text(&self, bytes: usize) -> String {
        let parts = [self.title.clone(), self.body(bytes), self.url.clone().unwrap_or_default()];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_has_the_changed_rows_and_the_changed_end_of_a_long_line() {
        let rows = |price: u32| json!([{"Name": "Lamp", "Price": price}, {"Name": "Rug", "Price": 9}]);
        assert_eq!(difference(&rows(5), &rows(4)), "- Name: Lamp, Price: 5\n+ Name: Lamp, Price: 4");
        let long = |end: &str| json!("é".repeat(900) + end);
        assert!(difference(&long("old"), &long("new")).ends_with("énew"));
    }
}
