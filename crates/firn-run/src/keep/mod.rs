//! From a flow in an agent's history to a scenario, and from that to a config, a task or a Playwright test.

use firn_protocol::steps::Step;
use serde::Serialize;
mod addresses;
mod config;
mod marks;
mod outputs;
mod parameters;
mod playwright;
mod playwright_outputs;
mod steps;
mod task;

pub use config::Kept;
use serde_json::{Value, json};
pub(crate) use steps::is_trigger;
pub use steps::{Scenario, Wanted};

use crate::config::one_line;

/// The properties whose content is the user's own, in which nothing is a default.
const USERS_OWN: &[&str] = &["attributes", "cookies", "localStorage", "sessionStorage", "json"];

/// JSON as a person would write it into a config: no defaults, and no point in a whole number.
pub(crate) fn as_written(value: &impl Serialize) -> Value {
    // Only a dialog's `accept` is true by default.
    let is_default = |name: &str, value: &Value| {
        value.is_null()
            || *value == (name == "accept")
            || (*value == json!([]) && name != "texts" && name != "json")
            || (name == "prefix" && value == "")
    };
    match json!(value) {
        Value::Object(members) => members
            .iter()
            .filter(|(name, value)| !is_default(name, value))
            .map(|(name, value)| {
                (name, if USERS_OWN.contains(&name.as_str()) { value.clone() } else { as_written(value) })
            })
            .collect(),
        Value::Array(items) => items.iter().map(as_written).collect(),
        Value::Number(number) if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0) => {
            (whole as i64).into()
        }
        plain => plain,
    }
}

/// A step as a config has it, with its kind as `action` and `timeoutMs` last.
fn written_step(step: &Step) -> Value {
    let mut written = serde_json::Map::new();
    for (action, properties) in as_written(step).as_object().into_iter().flatten() {
        written.insert("action".into(), action.as_str().into());
        written.extend(properties.as_object().cloned().unwrap_or_default());
    }
    let timeout = written.shift_remove_entry("timeoutMs");
    written.into_iter().chain(timeout).collect()
}
