//! A trace of an agent's commands, with the page before and after each.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use firn_core::duration::now_ms;
use firn_core::text::shorten;
use firn_core::{Error, Progress, Result, redact};
use firn_os::files::Staged;
use firn_protocol::Notice;
use firn_protocol::spec::{Effect, Spec};
use serde::Deserialize;
use serde_json::{Value, json};

use super::trace_file::{MOST_BYTES, TraceFile};
use super::traced_tab::TracedTab;
use super::{already_recording, not_recording};
use crate::conditions::DEFAULT_VIEWPORT;
use crate::locators::MatchMode;
use crate::page::{Document, Tab, TabSet};
use crate::{conditions, locators, probe};

/// A page that hangs must not hold up the command that is traced.
const SNAPSHOT_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct TraceOptions {
    pub screenshots: bool,
    pub snapshots: bool,
}

pub(crate) struct ActionTrace {
    pub(super) options: TraceOptions,
    pub(super) started: f64,
    /// `None` once the trace has ended.
    file: RefCell<Option<TraceFile>>,
    tabs: RefCell<Vec<Rc<TracedTab>>>,
    calls: Cell<u32>,
    actions: Cell<usize>,
    /// The call that stands for the open chunk.
    chunk: RefCell<Option<String>>,
    /// How many messages and requests were dropped from the logs before they could be copied.
    pub(super) lost: Cell<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DomCopy {
    doctype: Option<String>,
    html_json: String,
    viewport: Value,
    url: String,
    resource_overrides: Vec<Sheet>,
}

#[derive(Deserialize)]
struct Sheet {
    url: String,
    content: String,
}

impl ActionTrace {
    pub(super) fn write<T>(&self, write: impl FnOnce(&mut TraceFile) -> T) -> Option<T> {
        self.file.borrow_mut().as_mut().map(write)
    }

    pub(super) fn has_room(&self) -> bool {
        self.write(|file| !file.is_full()).unwrap_or_default()
    }

    /// The title is a parameter, since the viewer would take braces in it for a template.
    fn begin_call(&self, method: &str, title: &str, more: Value) -> String {
        self.calls.set(self.calls.get() + 1);
        let id = format!("call@{}", self.calls.get());
        let mut event = json!({"type": "before", "callId": id, "startTime": now_ms(), "class": "Firn", "method": method, "title": "{command}", "params": {}});
        more.as_object().into_iter().flatten().for_each(|(name, value)| event[name] = value.clone());
        event["params"]["command"] = title.into();
        event["beforeSnapshot"] = format!("before@{id}").into();
        self.chunk.borrow().iter().for_each(|chunk| event["parentId"] = chunk.as_str().into());
        self.write(|file| file.event(event));
        id
    }

    fn end_chunk(&self) {
        if let Some(chunk) = self.chunk.take() {
            self.write(|file| file.event(json!({"type": "after", "callId": chunk, "endTime": now_ms()})));
        }
    }

    /// Starts tracing new tabs, and copies every tab's messages and requests since the last call.
    async fn catch_up(self: &Rc<Self>, set: &TabSet, is_last: bool) {
        for tab in set.all() {
            if !self.tabs.borrow().iter().any(|traced| Rc::ptr_eq(&traced.tab, &tab)) {
                self.tabs.borrow_mut().push(TracedTab::start(self, tab));
            }
        }
        let tabs = self.tabs.borrow().clone();
        for traced in tabs {
            let has_ended = traced.tab.state().ending.is_some();
            traced.copy_logs(self, is_last || has_ended).await;
            self.tabs.borrow_mut().retain(|other| !(has_ended && Rc::ptr_eq(other, &traced)));
        }
    }

    async fn snapshot(&self, tab: &Tab, call: &str, moment: &str, target: Option<&str>) {
        if !self.options.snapshots || !self.has_room() || tab.state().frames.awaited_url().is_some() {
            return;
        }
        let progress = Progress::new(None, SNAPSHOT_LIMIT);
        let taking = async {
            let element = match target.and_then(|target| target.parse().ok()) {
                Some(target) => {
                    locators::resolve(tab, &target, MatchMode::IgnoringCase, &progress).await.ok()
                }
                None => None,
            };
            let documents = tab.state().frames.documents();
            let copying = documents.iter().map(async |document| {
                let entry = element
                    .as_ref()
                    .filter(|element| Rc::ptr_eq(&element.document, document))
                    .map(|element| element.entry);
                probe::probe(tab, document, &progress).await?;
                let copy = tab.inspector(document, "traceSnapshot", json!([entry, call]), &progress).await?;
                self.write_snapshot(tab, document, copy, call, moment);
                Ok::<_, Error>(())
            });
            futures_util::future::join_all(copying).await
        };
        _ = tokio::time::timeout(SNAPSHOT_LIMIT, taking).await;
    }

    fn write_snapshot(&self, tab: &Tab, document: &Document, copy: DomCopy, call: &str, moment: &str) {
        self.write(|file| {
            let sheets = copy.resource_overrides.iter().map(|sheet| {
                json!({"url": redact::text(&sheet.url), "sha1": file.resource(redact::text(&sheet.content).as_bytes(), "css")})
            });
            let about = json!({
                "callId": call, "snapshotName": format!("{moment}@{call}"), "pageId": tab.id(), "frameId": document.frame_id,
                "frameUrl": redact::text(&copy.url), "isMainFrame": document.frame_id == tab.target_id, "doctype": copy.doctype,
                "viewport": copy.viewport, "timestamp": now_ms(), "wallTime": now_ms(), "collectionTime": 0,
                "resourceOverrides": sheets.collect::<Vec<_>>(),
            });
            // The tree may be nested deeper than serde_json allows, so it is spliced in as raw text.
            let (html, members) = (redact::text(&copy.html_json), &about.to_string()[1..]);
            file.event(format_args!(r#"{{"type":"frame-snapshot","snapshot":{{"html":{html},{members}}}"#));
        });
    }
}

fn current(tabs: &TabSet) -> &RefCell<Option<Rc<ActionTrace>>> {
    tabs.slots.get()
}

pub fn is_tracing(tabs: &TabSet) -> bool {
    current(tabs).borrow().is_some()
}

/// A command that is being traced.
pub struct TraceStep {
    trace: Rc<ActionTrace>,
    set: Rc<TabSet>,
    call: String,
    tab: Option<Rc<Tab>>,
    is_reading: bool,
}

impl TraceStep {
    pub async fn end(self, outcome: Result<String, &Error>) {
        let Self { trace, call, .. } = &self;
        let mut event = json!({"type": "after", "callId": call, "endTime": now_ms(), "afterSnapshot": format!("after@{call}")});
        match outcome {
            // A reading command's reply may hold credentials revealed on purpose, so the trace omits it.
            Ok(_) if self.is_reading => {}
            Ok(reply) => event["result"] = json!({"reply": redact::log(&shorten(&reply, 2000))}),
            Err(error) => event["error"] = json!({"name": error.code, "message": error.to_string()}),
        }
        trace.write(|file| file.event(event));
        if let Some(tab) = self.tab.clone().or_else(|| self.set.get(None).ok()) {
            trace.snapshot(&tab, call, "after", None).await;
        }
        trace.catch_up(&self.set, false).await;
    }
}

pub async fn start_trace(tabs: &TabSet, scratch: &Path, options: TraceOptions) -> Result<()> {
    if current(tabs).borrow().is_some() {
        return Err(already_recording("a trace", "trace"));
    }
    let (mut file, started) =
        (TraceFile::new(scratch).map_err(|cause| Error::file("write in", scratch, &cause))?, now_ms());
    let (width, height) = conditions::conditions(tabs).emulation.size().unwrap_or(DEFAULT_VIEWPORT);
    file.event(json!({
        "type": "context-options", "version": 8, "origin": "library", "browserName": "chromium", "title": "firn",
        "platform": std::env::consts::OS, "wallTime": started, "monotonicTime": started, "sdkLanguage": "javascript",
        "contextId": "firn", "options": {"viewport": {"width": width, "height": height}},
    }));
    let trace = Rc::new(ActionTrace {
        options,
        started,
        file: Some(file).into(),
        tabs: RefCell::default(),
        calls: Cell::default(),
        actions: Cell::default(),
        chunk: RefCell::default(),
        lost: Cell::default(),
    });
    current(tabs).replace(Some(trace.clone()));
    trace.catch_up(tabs, false).await;
    Ok(())
}

fn running_trace(tabs: &TabSet) -> Result<Rc<ActionTrace>> {
    current(tabs).borrow().clone().ok_or_else(|| not_recording("trace", "trace"))
}

/// The commands that follow are grouped under the title.
pub fn start_chunk(tabs: &TabSet, title: &str) -> Result<()> {
    let trace = running_trace(tabs)?;
    trace.end_chunk();
    let call = trace.begin_call("chunk", title, Value::Null);
    trace.chunk.replace(Some(call));
    Ok(())
}

/// Has these values taken out of the whole trace when it is written.
pub fn redact_in_trace(tabs: &TabSet, values: Vec<String>) {
    running_trace(tabs)
        .into_iter()
        .for_each(|trace| _ = trace.write(|file| file.late_secrets.clone_from(&values)));
}

/// Writes the trace. Returns its number of commands and its size in bytes.
pub async fn stop_trace(tabs: &TabSet, path: &Path, overwrite: bool) -> Result<(usize, u64)> {
    let trace = running_trace(tabs)?;
    let mut out = Staged::private(path, overwrite)?;
    current(tabs).take();
    trace.catch_up(tabs, true).await;
    trace.end_chunk();
    trace.tabs.take();
    let file = trace.file.take().ok_or_else(|| not_recording("trace", "trace"))?;
    if file.is_full() {
        tabs.notify(Notice::TraceFull { megabytes: MOST_BYTES / 1_000_000 });
    }
    if trace.lost.get() > 0 {
        tabs.notify(Notice::TraceOverrun { lost: trace.lost.get() });
    }
    let path = path.to_owned();
    let finish = move || {
        let bytes = file.finish(&mut out).map_err(|cause| Error::file("write", &path, &cause))?;
        out.publish().map(|()| bytes)
    };
    Ok((trace.actions.get(), tokio::task::spawn_blocking(finish).await.map_err(Error::internal)??))
}

/// `None` unless a trace is being recorded.
pub async fn begin_step(
    tabs: &Rc<TabSet>,
    spec: Spec,
    args: &Value,
    tab: Option<&Rc<Tab>>,
) -> Option<TraceStep> {
    let trace =
        current(tabs).borrow().clone().filter(|_| !matches!(spec.effect, Effect::Batch | Effect::Trace))?;
    trace.catch_up(tabs, false).await;
    let args: Value = serde_json::from_str(&redact::body(&args.to_string())).unwrap_or(json!({}));
    let words = args
        .as_object()
        .into_iter()
        .flatten()
        .map(|(_, value)| value.as_str().map_or(value.to_string(), str::to_owned));
    let title = [spec.name.to_owned()].into_iter().chain(words).collect::<Vec<_>>().join(" ");
    let page = tab.cloned().or_else(|| tabs.get(None).ok()).map(|tab| tab.id());
    let call = trace.begin_call(spec.name, &shorten(&title, 200), json!({"params": args, "pageId": page}));
    trace.actions.set(trace.actions.get() + 1);
    if let Some(tab) = tab {
        trace.snapshot(tab, &call, "before", args["target"].as_str()).await;
    }
    let is_reading = spec.effect.is_reading() || spec.effect == Effect::Script;
    Some(TraceStep { trace, set: tabs.clone(), call, tab: tab.cloned(), is_reading })
}
