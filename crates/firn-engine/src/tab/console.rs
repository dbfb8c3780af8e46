//! The errors that a page logs or throws. Bounded, however much it says.

use std::collections::VecDeque;

use firn_chromium::cdp::runtime::{ExceptionDetails, RemoteObject};
use firn_chromium::events::ConsoleCalled;
use firn_core::redact;
use firn_core::text::shorten;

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
            self.record(&call.args.iter().map(RemoteObject::summary).collect::<Vec<_>>().join(" "));
        }
    }

    pub fn record_exception(&mut self, details: &ExceptionDetails) {
        self.record(&format!("Uncaught {}", details.summary().trim_start_matches("Uncaught ")));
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
