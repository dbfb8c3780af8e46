//! From a flow in the journal to a scenario, and from that to a config, a task or a Playwright test.

mod config;
mod playwright;
mod steps;
mod task;

use firn_core::journal::Found;
use firn_core::target::{Locator, Target};
use firn_core::text::quote;
use serde_json::{Value, json};

pub use steps::Scenario;

fn parse_locator(text: &str) -> Option<Locator> {
    if let Ok(Target::Locator(locator)) = text.parse() { Some(locator) } else { None }
}

fn as_written(locator: &Locator) -> Value {
    match locator {
        Locator::Css { value } => json!({"css": value}),
        Locator::Text { value } => json!({"text": value}),
        Locator::Label { value } => json!({"label": value}),
        Locator::TestId { value } => json!({"testId": value}),
        Locator::Role { value, name: None } => json!({"role": value}),
        Locator::Role { value, name } => json!({"role": value, "name": name}),
        Locator::Placeholder { value } => json!({"placeholder": value}),
        Locator::Nth { locator, index } => {
            let mut written = as_written(locator);
            written["nth"] = json!(index);
            written
        }
        Locator::Having { locator: inner, text } | Locator::Near { locator: inner, text } => {
            let (mut written, name) =
                (as_written(inner), if matches!(locator, Locator::Near { .. }) { "near" } else { "has" });
            written[name] = match texts(&written[name]) {
                before if before.is_empty() => json!(text),
                before => json!([before, vec![text]].concat()),
            };
            written
        }
        Locator::Within { outer, inner } => {
            let mut written = as_written(inner);
            written["within"] = as_written(outer);
            written
        }
    }
}

/// Its locator, as a config has it.
pub(crate) fn written(found: &Found) -> Option<Value> {
    let mut chain = found.frames.iter().chain([found.locator.as_ref()?]);
    chain.try_fold(Value::Null, |frame, locator| {
        let mut written = as_written(&parse_locator(locator)?);
        if !frame.is_null() {
            written["frame"] = frame;
        }
        Some(written)
    })
}

/// What a config gives as one text or as several.
fn texts(value: &Value) -> Vec<&str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
        .collect()
}

/// JSON as people write a short object.
pub(crate) fn one_line(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", items.iter().map(one_line).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| format!("{}: {}", quote(name), one_line(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        plain => plain.to_string(),
    }
}
