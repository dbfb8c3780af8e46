//! The console and network logs of a tab's frames and workers. They are stored raw, and redacted on output.

mod bodies;

mod har;
mod issues;
mod messages;
mod problems;
mod recent_errors;
mod reports;
mod requests;
mod ring_buffer;
mod wording;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use bodies::PATIENCE as BODY_PATIENCE;
pub use bodies::{Side, content};
use firn_chromium::events::{Event, TargetInfo};
use firn_chromium::{EXTENSION_SCHEME, Session};
use firn_core::address::Origin;
use firn_core::secrets::scrub;
use firn_core::{Progress, Result, redact};
pub(crate) use har::add_post_data;
pub use har::write_har;
pub(crate) use messages::record_message;
pub use messages::{Message, objects_of};
pub use problems::{Diagnosed, Problem, problems_after};
pub(crate) use recent_errors::recent_errors;
pub use reports::request_detail;
pub(crate) use requests::Note;
pub use requests::Request;
pub(crate) use wording::argument_text;

use self::ring_buffer::RingBuffer;
use crate::page::{Browser, Feature, Tab};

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
    /// Whether a person has taken the tab over.
    pub is_taken: bool,
}

#[derive(Default)]
pub struct Logs {
    pub messages: RingBuffer<Message>,
    pub requests: RingBuffer<Request>,
    /// How many things have gone wrong. Each has its number, which is the cursor of diagnostics.
    pub problems: u64,
    /// The last message that a listing could have shown, which later repeats must not be folded into.
    listed: std::cell::Cell<u64>,
    /// The last page that has opened a WebSocket to this machine, as each page of a development server does.
    pub(crate) local_socket_page: Option<u64>,
    /// When a server last answered a script's request with 500, as Vite does if it cannot build it.
    pub(crate) refused_script_ms: f64,
    index: requests::Index,
    of_workers: problems::WorkerProblems,
    /// The latest execution contexts of content scripts: session id, context id and origin.
    injected: std::collections::VecDeque<(String, i64, String)>,
}

pub(crate) fn cell(tab: &Tab) -> &RefCell<Logs> {
    tab.slots.get()
}

pub fn logs_of(tab: &Tab) -> std::cell::Ref<'_, Logs> {
    cell(tab).borrow()
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        cell(tab).borrow_mut().copy_in(event, &source(tab, session));
        recent_errors(tab).borrow_mut().copy_in(event);
    }

    fn user_of_worker(&self, browser: &Browser, worker: &TargetInfo) -> Option<Rc<Tab>> {
        likely_user_of(browser, worker)
    }
}

impl Logs {
    pub(crate) fn copy_in(&mut self, event: &Event, source: &Source) {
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

pub(crate) fn source<'a>(tab: &'a Tab, session: &'a Session) -> Source<'a> {
    let worker = tab.part(session).and_then(|part| part.worker());
    Source { session, worker, page: tab.page_number(), main_frame: &tab.target_id, is_taken: tab.is_taken() }
}

/// Waits until `check` finds something in the logs, or until the deadline.
pub async fn await_logs<T>(
    tab: &Tab,
    progress: &Progress,
    check: impl Fn(&Logs) -> Option<T>,
) -> Result<Option<T>> {
    tab.wait_for(progress.deadline(), |_| check(&logs_of(tab)).is_some()).await?;
    Ok(check(&logs_of(tab)))
}

/// The browser does not say who started a shared worker, so pick the last tab that loaded from its origin.
pub(crate) fn likely_user_of(browser: &Browser, worker: &TargetInfo) -> Option<Rc<Tab>> {
    let origin = Origin::of(worker.url.trim_start_matches("blob:"))?;
    let last_use = |tab: &Rc<Tab>| {
        let is_from_there = |request: &&Request| Origin::of(&request.url).as_ref() == Some(&origin);
        logs_of(tab).requests.iter().rfind(is_from_there).map(|request| request.started_ms as u64)
    };
    let sessions = browser.sessions.borrow();
    let users = sessions
        .values()
        .filter(|tab| tab.context_id == worker.browser_context_id && last_use(tab).is_some());
    users.max_by_key(|tab| last_use(tab)).cloned()
}
