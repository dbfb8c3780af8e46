//! One tab's part in a trace of actions: its screencast, its console and its requests.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_chromium::cdp::page::ScreencastFrame;
use firn_chromium::{Subscription, cdp};
use firn_core::duration::now_ms;
use serde_json::{Value, json};

use super::action_trace::ActionTrace;
use crate::logs;
use crate::logs::{Message, Request, Reveal, Side};
use crate::page::Tab;

const FRAME_GAP: Duration = Duration::from_millis(100);
const HIDDEN: Reveal = Reveal(false);

pub(super) struct TracedTab {
    pub tab: Rc<Tab>,
    /// The numbers of the last message and the last request that have been seen.
    seen: Cell<(u64, u64)>,
    /// The numbers of the requests that were still open at the last copy.
    open: RefCell<Vec<u64>>,
    screencast: Option<Subscription>,
}

impl Drop for TracedTab {
    fn drop(&mut self) {
        self.screencast.iter().for_each(|_| self.tab.session.send(cdp::page::stop_screencast()));
    }
}

fn screencast(trace: &Rc<ActionTrace>, tab: &Tab) -> Subscription {
    tab.session.send(cdp::page::start_screencast(60, 800));
    let (trace, session, page) = (Rc::downgrade(trace), tab.session.clone(), tab.id());
    let filmed = tab.itself.clone();
    tab.session.on(move |frame: ScreencastFrame| {
        let Some(trace) = trace.upgrade().filter(|trace| trace.has_room()) else { return };
        let (picture, about) = (BASE64_STANDARD.decode(&frame.data).unwrap_or_default(), &frame.metadata);
        // What a person enters while they have the tab is not for its agent.
        if filmed.upgrade().is_some_and(|tab| !tab.is_taken()) {
            trace.write(|file| {
                let name = file.resource(&picture, "jpeg");
                file.event(json!({
                    "type": "screencast-frame", "pageId": page, "sha1": name, "timestamp": now_ms(),
                    "width": about.device_width, "height": about.device_height,
                }));
            });
        }
        // The browser sends no more than a few frames ahead of our answers.
        let session = session.clone();
        tokio::task::spawn_local(async move {
            tokio::time::sleep(FRAME_GAP).await;
            session.send(cdp::page::acknowledge(&frame));
        });
    })
}

fn message_event(message: &Message, page: &str) -> Value {
    let repeats = if message.count > 1 { format!(" ({} times)", message.count) } else { String::new() };
    let text = HIDDEN.log(&message.text) + &repeats;
    if message.is_uncaught() {
        let frames: String = message
            .stack
            .iter()
            .map(|place| HIDDEN.url(&format!("\n    at {} ({place})", place.function)))
            .collect();
        let error = json!({"name": "Error", "message": text, "stack": format!("{text}{frames}")});
        return json!({
            "type": "event", "time": message.time_ms, "class": "BrowserContext", "method": "pageError", "pageId": page,
            "params": {"error": {"error": error}},
        });
    }
    let place = message.stack.first().cloned().unwrap_or_default();
    let kind = match message.kind.as_str() {
        "issue" => "warning",
        "assert" => "error",
        kind => kind,
    };
    json!({
        "type": "console", "time": message.time_ms, "pageId": page, "messageType": kind, "text": text,
        "location": {"url": HIDDEN.url(&place.url), "lineNumber": place.line, "columnNumber": place.column},
    })
}

impl TracedTab {
    pub fn start(trace: &Rc<ActionTrace>, tab: Rc<Tab>) -> Rc<Self> {
        let event = json!({"type": "event", "time": now_ms(), "class": "BrowserContext", "method": "page", "params": {"pageId": tab.id()}});
        trace.write(|file| file.event(event));
        let records = logs::logs_of(&tab);
        let last_message = records
            .messages
            .iter()
            .rfind(|message| message.time_ms < trace.started)
            .map_or(0, |message| message.number);
        let earlier = || records.requests.iter().filter(|request| request.started_ms < trace.started);
        let seen = (last_message, earlier().next_back().map_or(0, |request| request.number)).into();
        // Snapshots of a page that was already there need its styles, fonts and images.
        let needed = earlier().filter(|request| {
            request.page >= tab.page_number() && request.is_static() && request.kind != "script"
        });
        let open = needed.map(|request| request.number).collect::<Vec<_>>().into();
        drop(records);
        Rc::new(Self {
            seen,
            open,
            screencast: trace.options.screenshots.then(|| screencast(trace, &tab)),
            tab,
        })
    }

    pub async fn copy_logs(&self, trace: &ActionTrace, even_if_open: bool) {
        let requests: Vec<_> = {
            let (records, open) = (logs::logs_of(&self.tab), self.open.take());
            records.note_listing();
            let (last_message, last_request) =
                self.seen.replace((records.messages.total, records.requests.total));
            let mut expected = records.messages.total - last_message + records.requests.total - last_request
                + open.len() as u64;
            for message in records.messages.iter().filter(|message| message.number > last_message) {
                trace.write(|file| file.event(message_event(message, &self.tab.id())));
                expected -= 1;
            }
            let due = records
                .requests
                .iter()
                .filter(|request| request.number > last_request || open.contains(&request.number));
            let (ended, open): (Vec<_>, Vec<_>) =
                due.partition(|request| even_if_open || request.has_ended());
            trace.lost.set(trace.lost.get() + expected - (ended.len() + open.len()) as u64);
            self.open.replace(open.iter().map(|request| request.number).collect());
            ended.into_iter().cloned().collect()
        };
        let mut answers = true;
        for request in &requests {
            let asked = tokio::time::Instant::now();
            self.copy_request(trace, request, answers && trace.has_room()).await;
            // After one body times out, skip the rest: a page that hangs would take as long over each.
            answers &= asked.elapsed() < crate::logs::BODY_PATIENCE;
        }
    }

    async fn copy_request(&self, trace: &ActionTrace, request: &Request, with_bodies: bool) {
        let mut entry = request.har_entry(HIDDEN);
        (entry["pageref"], entry["_frameref"]) = (self.tab.id().into(), request.frame_id.as_str().into());
        entry["_monotonicTime"] = request.started_ms.max(trace.started).into();
        if request.status().is_none() {
            entry["response"]["status"] = (-1).into();
        }
        if with_bodies {
            logs::add_post_data(&self.tab, request, &mut entry, HIDDEN).await;
        }
        if with_bodies
            && !matches!(request.kind.as_str(), "script" | "media")
            && let Some(Ok(bytes)) = logs::content(&self.tab, request, Side::Response).await
        {
            entry["response"]["content"]["_sha1"] =
                trace.write(|file| file.resource(&request.storable(bytes, HIDDEN), "dat")).into();
        }
        trace.write(|file| file.request(&entry));
    }
}
