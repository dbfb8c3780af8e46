//! The errors that a page logs or throws. Bounded, however much it says.

use std::cell::RefCell;
use std::collections::VecDeque;

use firn_chromium::cdp::runtime::RemoteObject;
use firn_chromium::events::Event;
use firn_core::redact;
use firn_core::text::shorten;

use crate::page::Tab;

const KEPT_ERRORS: usize = 100;
const KEPT_BYTES: usize = 300;

#[derive(Default)]
pub(crate) struct RecentErrors {
    errors: VecDeque<String>,
    /// How many errors there have been, kept or not.
    pub total: usize,
}

pub(crate) fn recent_errors(tab: &Tab) -> &RefCell<RecentErrors> {
    tab.slots.get()
}

impl RecentErrors {
    pub fn copy_in(&mut self, event: &Event) {
        match event {
            Event::ConsoleCalled(call) if matches!(call.r#type.as_str(), "error" | "assert") => {
                self.record(&call.args.iter().map(RemoteObject::summary).collect::<Vec<_>>().join(" "));
            }
            Event::ExceptionThrown(thrown) => self.record(&format!(
                "Uncaught {}",
                thrown.exception_details.summary().trim_start_matches("Uncaught ")
            )),
            _ => {}
        }
    }

    fn record(&mut self, text: &str) {
        if self.errors.len() == KEPT_ERRORS {
            self.errors.pop_front();
        }
        // Cut generously first, so that redaction neither reads megabytes nor meets half a secret.
        self.errors.push_back(shorten(&redact::log(&shorten(text, KEPT_BYTES * 4)), KEPT_BYTES).into_owned());
        self.total += 1;
    }

    /// The errors after the first `total`, as far as they are still kept.
    pub fn since(&self, total: usize) -> impl Iterator<Item = &String> {
        self.errors.iter().skip(self.errors.len().saturating_sub(self.total - total))
    }
}
