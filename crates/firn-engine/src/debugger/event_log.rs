//! The events of the debugged pages or extension, in order, to be read from a cursor.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use firn_core::redact;
use firn_core::text::shorten;
use firn_protocol::debugging::DebugEvent;

use super::{Debugger, debuggers};
use crate::logs;
use crate::page::Tab;

const KEPT: usize = 1000;
const KEPT_BYTES: usize = 1000;

#[derive(Default)]
pub struct EventLog {
    entries: RefCell<VecDeque<DebugEvent>>,
    last: Cell<u64>,
}

impl EventLog {
    pub(super) fn add(&self, kind: &'static str, tab: &Tab, text: &str) {
        let mut entries = self.entries.borrow_mut();
        if entries.len() == KEPT {
            entries.pop_front();
        }
        self.last.set(self.last.get() + 1);
        let text = shorten(&redact::body(&shorten(text, KEPT_BYTES * 4)), KEPT_BYTES).into_owned();
        entries.push_back(DebugEvent { cursor: self.last.get(), kind: kind.into(), target: tab.id(), text });
    }

    pub fn last(&self) -> u64 {
        self.last.get()
    }

    /// The events after the cursor, and how many of them are no longer kept.
    pub fn after(&self, cursor: u64) -> (Vec<DebugEvent>, u64) {
        let kept: Vec<_> =
            self.entries.borrow().iter().filter(|entry| entry.cursor > cursor).cloned().collect();
        let dropped = self.last().saturating_sub(cursor) - kept.len() as u64;
        (kept, dropped)
    }
}

/// Adds an event to the log of each debugger that covers `url`, the script that the event is about.
pub(crate) fn event_log(tab: &Tab, kind: &'static str, url: &str, text: &str) {
    // An extension's events are logged from its load on, and a page's only while it is debugged.
    let is_reported = |debugger: &&std::rc::Rc<Debugger>| {
        debugger.owns(tab, url) && (debugger.is_on.get() || debugger.folder.is_some())
    };
    debuggers(tab).iter().filter(is_reported).for_each(|debugger| debugger.event_log.add(kind, tab, text));
}

/// Copies the tab's latest console message to the debuggers' event logs.
pub(crate) fn log_last_message(tab: &Tab) {
    let records = logs::logs_of(tab);
    let Some(message) = records.messages.get(records.messages.total) else { return };
    let url = message.stack.iter().map(|place| &place.url).find(|url| !url.is_empty());
    event_log(
        tab,
        if message.is_error() { "error" } else { "console" },
        url.unwrap_or(&tab.state().url),
        &message.text,
    );
}
