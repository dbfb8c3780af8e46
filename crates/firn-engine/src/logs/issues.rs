//! The browser's issues, which come as a code and details, in words.

use firn_chromium::events::{CallFrame, Issue};
use firn_core::text::shorten;
use serde_json::Value;

/// Details that tell a reader nothing.
const SKIPPED: &[&str] =
    &["sourceCodeLocation", "location", "siteForCookies", "insight", "clientSecurityState"];

/// The issue as text, such as `QuirksMode: url=http://localhost/`, and where in a script it arose.
pub(crate) fn describe(issue: &Issue) -> (String, Option<CallFrame>) {
    let details = issue.details.as_object().and_then(|kinds| kinds.values().next()).unwrap_or(&Value::Null);
    let mut facts = Vec::new();
    gather("", details, &mut facts);
    let place = details.get("sourceCodeLocation").or(details.get("location"));
    let place = place.and_then(|place| serde_json::from_value(place.clone()).ok());
    (format!("{}: {}", issue.code.trim_end_matches("Issue"), facts.join(" ")), place)
}

fn gather(name: &str, value: &Value, facts: &mut Vec<String>) {
    match value {
        _ if SKIPPED.contains(&name) || name.ends_with("Id") => {}
        Value::Object(members) => members.iter().for_each(|(name, value)| gather(name, value, facts)),
        Value::Array(items) => items.iter().for_each(|item| gather(name, item, facts)),
        Value::Bool(true) => facts.push(name.to_owned()),
        Value::String(text) if !text.is_empty() => facts.push(format!("{name}={}", shorten(text, 300))),
        Value::Number(number) => facts.push(format!("{name}={number}")),
        _ => {}
    }
}
