//! The errors that a page logs or throws. Bounded, however much it says.

use std::collections::VecDeque;

use firn_cdp::events::ConsoleCalled;
use firn_core::redact;
use firn_core::text::shorten;
use serde_json::Value;

const KEPT_ERRORS: usize = 100;
const KEPT_BYTES: usize = 300;

#[derive(Default)]
pub(crate) struct Console {
    errors: VecDeque<String>,
    /// How many there have been, kept or not.
    pub total: usize,
}

impl Console {
    pub fn record_call(&mut self, call: &ConsoleCalled) {
        if matches!(call.r#type.as_str(), "error" | "assert") {
            self.record(&call.args.iter().map(describe).collect::<Vec<_>>().join(" "));
        }
    }

    pub fn record_exception(&mut self, details: &Value) {
        self.record(&format!("Uncaught {}", describe_exception(details).trim_start_matches("Uncaught ")));
    }

    fn record(&mut self, text: &str) {
        if self.errors.len() == KEPT_ERRORS {
            self.errors.pop_front();
        }
        // Cut generously first, so that redaction neither reads megabytes nor meets half a secret.
        self.errors.push_back(shorten(&redact::log(&shorten(text, KEPT_BYTES * 4)), KEPT_BYTES).into_owned());
        self.total += 1;
    }

    /// The errors that are still kept of those after the first `total`.
    pub fn since(&self, total: usize) -> impl Iterator<Item = &String> {
        self.errors.iter().skip(self.errors.len().saturating_sub(self.total - total))
    }
}

/// The first line of what was thrown.
pub(crate) fn describe_exception(details: &Value) -> String {
    if details["exception"].is_object() {
        describe(&details["exception"])
    } else {
        describe(&details["text"])
    }
}

fn describe(object: &Value) -> String {
    match (object.as_str().or(object["value"].as_str()), object["description"].as_str()) {
        (Some(text), _) => text.to_owned(),
        (None, Some(description)) => description.split("\n    at ").next().unwrap_or_default().to_owned(),
        (None, None) => object["value"].to_string(),
    }
}
