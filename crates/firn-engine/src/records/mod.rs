//! What a tab's frames and workers logged and requested. It is kept as it came, and redacted on its way out.

mod bodies;
mod error_count;
mod har;
mod issues;
mod kept;
mod messages;
mod problems;
mod reports;
mod requests;
mod source_maps;
mod traffic;
mod wording;

pub(crate) use bodies::PATIENCE as BODY_PATIENCE;
pub use bodies::{Body, Side};
use firn_chromium::events::Event;
use firn_chromium::{EXTENSION_SCHEME, Session};
use firn_core::redact;
use firn_core::secrets::scrub;
use kept::Kept;
pub use messages::{Message, Place};
pub use problems::{Diagnosed, Problem, ProblemKind};
pub use reports::{RequestDetail, RequestLine};
pub(crate) use requests::Note;
pub use requests::Request;
pub(crate) use source_maps::SourceMap;
pub(crate) use wording::argument_text;

/// Whether credentials are shown.
#[derive(Clone, Copy)]
pub struct Reveal(pub bool);

impl Reveal {
    pub fn url(self, url: &str) -> String {
        if self.0 { scrub(url).into_owned() } else { redact::text(url).into_owned() }
    }

    pub fn log(self, text: &str) -> String {
        if self.0 { scrub(text).into_owned() } else { redact::log(text) }
    }

    pub fn body(self, text: &str) -> String {
        if self.0 { scrub(text).into_owned() } else { redact::body(text) }
    }

    pub fn header(self, name: &str, value: &str) -> String {
        if self.0 { scrub(value).into_owned() } else { redact::header(name, value) }
    }
}

const KEPT_WORLDS: usize = 200;

/// Where and when an event came from.
pub(crate) struct Source<'a> {
    pub session: &'a Session,
    /// Such as `service worker`; `None` for the page and its frames.
    pub worker: Option<&'static str>,
    /// How many documents the tab had shown.
    pub page: u64,
    pub main_frame: &'a str,
}

#[derive(Default)]
pub struct Records {
    pub messages: Kept<Message>,
    pub requests: Kept<Request>,
    /// How many things have gone wrong. Each has its number, which is the cursor of diagnostics.
    pub problems: u64,
    /// The last message that a listing could have shown, which later repeats must not be folded into.
    listed: std::cell::Cell<u64>,
    index: requests::Index,
    of_workers: problems::WorkerProblems,
    /// The latest worlds of content scripts: session, context and origin.
    injected: std::collections::VecDeque<(String, i64, String)>,
}

impl Records {
    pub(crate) fn take_in(&mut self, event: &Event, source: &Source) {
        match event {
            Event::ConsoleCalled(call) => self.on_call(call, source),
            Event::ExceptionThrown(thrown) => self.on_exception(thrown, source),
            Event::ExceptionRevoked(revoked) => self.on_handled(revoked.exception_id, source),
            Event::LogAdded(added) => self.on_log(&added.entry, source),
            Event::IssueAdded(added) => self.on_issue(&added.issue, source),
            Event::ContextCreated(created) if created.context.origin.starts_with(EXTENSION_SCHEME) => {
                self.injected.truncate(KEPT_WORLDS);
                self.injected.push_front((
                    source.session.id().into(),
                    created.context.id,
                    created.context.origin.clone(),
                ));
            }
            event => self.on_network(event, source),
        }
    }

    fn next_problem(&mut self) -> Option<u64> {
        self.problems += 1;
        Some(self.problems)
    }
}

/// Milliseconds since 1970.
pub(crate) fn now_ms() -> f64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1000.0
}

pub fn iso_time(ms: f64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(ms as i64).unwrap_or_default())
}
