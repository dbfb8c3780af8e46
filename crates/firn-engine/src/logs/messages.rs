//! Console calls, uncaught errors, and the browser's own log entries and issues.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::Duration;

use firn_chromium::cdp::runtime::RemoteObject;
use firn_chromium::events::{CallFrame, ConsoleCalled, ExceptionThrown, Issue, LogEntry, StackTrace};
use firn_chromium::{EXTENSION_SCHEME, Session, cdp};
use firn_core::duration::now_ms;
use firn_core::runtime::Defence;
use firn_core::text::shorten;
use firn_protocol::debugging::SourceLocation;
use regex_lite::Regex;
use serde_json::Value;

use super::requests::is_default_icon;
use super::ring_buffer::Record;
use super::{Logs, Source, cell, issues, source, wording};
use crate::evaluate::{Evaluated, plain_value};
use crate::page::Tab;

const KEPT_TEXT: usize = 8000;
const KEPT_FRAMES: usize = 20;
const KEPT_URL: usize = 500;
const KEPT_OBJECTS: usize = 10;
/// How many characters of an object's JSON are shown.
const SHOWN_OBJECT: usize = 100_000;

#[derive(Clone)]
pub struct Message {
    pub number: u64,
    /// The console's method, the browser's level, or `issue`.
    pub kind: String,
    pub text: String,
    pub stack: Vec<SourceLocation>,
    pub worker: Option<&'static str>,
    /// The origin of the extension whose code it came from.
    pub extension: Option<String>,
    /// How many values were logged.
    pub arguments: usize,
    pub page: u64,
    pub time_ms: f64,
    /// How many times in a row it came.
    pub count: u64,
    /// Whether a listing has cleared it.
    pub read: Cell<bool>,
    /// The protocol's id of an uncaught error.
    pub(crate) exception: Option<i64>,
    pub(crate) problem: Option<u64>,
    /// The security feature that blocked something. Taken from the browser's issues, which a page cannot forge.
    pub(crate) defence: Option<Defence>,
    /// Whether it is a rejection that the page caught later.
    pub(crate) handled: bool,
    pub(crate) session: Session,
    objects: Vec<String>,
}

impl Record for Message {
    fn bytes(&self) -> usize {
        300 + self.text.len() + self.stack.iter().map(|place| 120 + place.url.len()).sum::<usize>()
    }

    fn is_problem(&self) -> bool {
        self.problem.is_some() || self.kind == "error"
    }
}

impl Message {
    fn new(kind: &str, text: &str, stack: Vec<SourceLocation>, source: &Source) -> Self {
        let extension = stack.iter().find_map(|place| {
            let (id, _) = place.url.strip_prefix(EXTENSION_SCHEME)?.split_once('/')?;
            Some(format!("{EXTENSION_SCHEME}{id}/"))
        });
        Self {
            number: 0,
            kind: kind.to_owned(),
            text: shorten(text, KEPT_TEXT).into_owned(),
            stack,
            worker: source.worker,
            extension,
            arguments: 0,
            page: source.page,
            time_ms: now_ms(),
            count: 1,
            read: Cell::new(false),
            exception: None,
            problem: None,
            defence: None,
            handled: false,
            session: source.session.clone(),
            objects: Vec::new(),
        }
    }

    /// Whether the console shows it as an error, which a failed load is too.
    pub fn is_error(&self) -> bool {
        (self.problem.is_some() || self.kind == "error") && !self.handled
    }

    /// The first stack frame in the page's own code, which says more than one in a library.
    pub fn location(&self) -> Option<&SourceLocation> {
        let mut named = self.stack.iter().filter(|place| !place.url.is_empty());
        named.clone().find(|place| !place.url.contains("node_modules/")).or(named.next())
    }

    pub fn is_uncaught(&self) -> bool {
        self.exception.is_some()
    }

    fn repeats(&self, other: &Self) -> bool {
        (&self.text, &self.kind, self.page, self.stack.first(), self.session.id())
            == (&other.text, &other.kind, other.page, other.stack.first(), other.session.id())
    }
}

fn place_of(frame: &CallFrame) -> SourceLocation {
    SourceLocation {
        function: shorten(&frame.function_name, 200).into_owned(),
        url: shorten(&frame.url, KEPT_URL).into_owned(),
        line: u32::try_from(frame.line_number + 1).unwrap_or_default(),
        column: u32::try_from(frame.column_number + 1).unwrap_or_default(),
        script_id: frame.script_id.clone(),
    }
}

fn places(trace: &StackTrace) -> Vec<SourceLocation> {
    trace.call_frames.iter().take(KEPT_FRAMES).map(place_of).collect()
}

/// Where an error was made, which says more than where it was logged or thrown again.
fn origin_of(error: &RemoteObject) -> Option<Vec<SourceLocation>> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^    at (?:(.*?) \()?((?:[^()\s]|\([^()\s]*\))+):(\d+):(\d+)\)?$")
            .expect("the pattern is valid")
    });
    let description = error.description.as_ref().filter(|_| error.subtype == "error")?;
    let lines = description.lines().filter(|line| line.starts_with("    at ") && line.len() < 2 * KEPT_URL);
    let stack = lines.take(KEPT_FRAMES).filter_map(|line| {
        let parts = FRAME.captures(line)?;
        Some(SourceLocation {
            function: parts.get(1).map_or("", |name| name.as_str()).to_owned(),
            url: parts[2].to_owned(),
            line: parts[3].parse().ok()?,
            column: parts[4].parse().ok()?,
            script_id: String::new(),
        })
    });
    Some(stack.collect::<Vec<_>>()).filter(|stack| !stack.is_empty())
}

fn objects_in(arguments: &[RemoteObject]) -> Vec<String> {
    let objects =
        arguments.iter().filter(|argument| argument.r#type == "object" && argument.subtype != "error");
    objects.filter_map(|object| object.object_id.clone()).take(KEPT_OBJECTS).collect()
}

impl Logs {
    pub(crate) fn on_call(&mut self, call: &ConsoleCalled, source: &Source) {
        if call.r#type == "endGroup" {
            return;
        }
        let stack = call.args.iter().find_map(origin_of).unwrap_or_else(|| places(&call.stack_trace));
        let message = Message::new(&call.r#type, &wording::call_text(&call.args), stack, source);
        self.add(
            Message { objects: objects_in(&call.args), arguments: call.args.len(), ..message },
            matches!(call.r#type.as_str(), "error" | "assert"),
        );
    }

    pub(crate) fn on_exception(&mut self, thrown: &ExceptionThrown, source: &Source) {
        let details = &thrown.exception_details;
        let (start, error) = (details.text.as_str(), details.exception.as_ref());
        let cause = error.map(wording::argument_text).filter(|cause| !start.contains(cause));
        let text = cause.map_or(start.to_owned(), |cause| format!("{start} {cause}"));
        let traced = Some(places(&details.stack_trace));
        let stack = traced.filter(|stack| !stack.is_empty()).or_else(|| origin_of(error?));
        let stack = stack.unwrap_or_else(|| vec![place_of(&details.place())]);
        let message = Message {
            exception: Some(details.exception_id),
            objects: objects_in(error.map(std::slice::from_ref).unwrap_or_default()),
            ..Message::new("error", &text, stack, source)
        };
        // A promise that the browser rejects has no stack, only the execution context that it was made in.
        let is_its_world = |(session, id, _): &&(String, i64, String)| {
            session == source.session.id() && details.execution_context_id == Some(*id)
        };
        let extension = self.injected.iter().find(is_its_world).map(|(.., origin)| format!("{origin}/"));
        self.add(Message { extension: message.extension.clone().or(extension), ..message }, true);
    }

    pub(crate) fn on_handled(&mut self, exception: i64, source: &Source) {
        let is_it = |message: &&Message| {
            message.exception == Some(exception)
                && message.session.id() == source.session.id()
                && message.count == 1
        };
        let found = self.messages.iter().rfind(is_it).map(|message| message.number);
        self.messages.change(found.unwrap_or_default(), |message| {
            (message.handled, message.kind) = (true, "debug".into());
            message.text += " (caught later)";
        });
    }

    pub(crate) fn on_log(&mut self, entry: &LogEntry, source: &Source) {
        // A worker's own session has logged this already.
        if entry.source == "worker" || is_default_icon(&entry.url) {
            return;
        }
        let mut stack = places(&entry.stack_trace);
        if stack.is_empty() && !entry.url.is_empty() {
            let line = entry.line_number.and_then(|line| u32::try_from(line + 1).ok()).unwrap_or_default();
            stack.push(SourceLocation {
                url: shorten(&entry.url, KEPT_URL).into_owned(),
                line,
                ..SourceLocation::default()
            });
        }
        let kind = if entry.level == "verbose" { "debug" } else { &entry.level };
        // A failed request is counted as a problem in the network log, so not here as well.
        self.add(
            Message::new(kind, entry.text.trim_end_matches(" %o"), stack, source),
            kind == "error" && entry.source != "network",
        );
    }

    pub(crate) fn on_issue(&mut self, issue: &Issue, source: &Source) {
        let (text, place) = issues::describe(issue);
        let message = Message::new("issue", &text, place.iter().map(place_of).collect(), source);
        self.add(Message { defence: issue.defence(), ..message }, false);
    }

    fn add(&mut self, message: Message, is_problem: bool) {
        let last = self.messages.total;
        if last > self.listed.get() && self.messages.get(last).is_some_and(|last| last.repeats(&message)) {
            return self.messages.change(last, |last| last.count += 1);
        }
        let problem = if is_problem { self.next_problem() } else { None };
        self.messages.push(|number| Message { number, problem, ..message });
    }

    /// From now on, a repeat of the last message is a new one.
    pub fn note_listing(&self) {
        self.listed.set(self.messages.total);
    }
}

/// Adds a message of firn's own, such as a logpoint's, to the tab's console log.
pub(crate) fn record_message(tab: &Tab, session: &Session, kind: &str, text: &str) {
    let message = Message::new(kind, text, Vec::new(), &source(tab, session));
    cell(tab).borrow_mut().add(message, false);
}

/// The objects that the message logged, in their current state. Those that have been released are left out.
pub async fn objects_of(message: &Message) -> Vec<Value> {
    let function = format!("function () {{ return ({})({SHOWN_OBJECT}, this) }}", plain_value());
    let reading = message.objects.iter().map(async |object| {
        let command = cdp::runtime::call_on(std::slice::from_ref(object), &function, Vec::new(), false);
        let answer = tokio::time::timeout(Duration::from_secs(2), message.session.call(command))
            .await
            .ok()?
            .ok()?
            .result
            .value?;
        match Evaluated::of_plain_value(answer) {
            Evaluated::Value(value) => value,
            Evaluated::Json { json, dropped } => Some(format!("{json}… {dropped} more bytes").into()),
        }
    });
    futures_util::future::join_all(reading).await.into_iter().flatten().collect()
}
