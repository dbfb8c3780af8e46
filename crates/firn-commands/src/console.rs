//! What the page logged, and what went wrong in it. These work on a page that hangs or shows a dialog.

use std::fmt::Write;
use std::rc::Rc;

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{inert, inert_line, nearest, quote, quote_short, shorten};
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::Tab;
use firn_engine::records::{Diagnosed, Message, Place, Problem, ProblemKind, Reveal, iso_time};
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, Said, arguments};
use crate::paging::{Page, Paging, listing, not_kept, number_in};

const LISTED_BYTES: usize = 300;
const OBJECT_BYTES: usize = 4000;
const KINDS: &[&str] = &[
    "log",
    "debug",
    "info",
    "warning",
    "error",
    "issue",
    "dir",
    "dirxml",
    "table",
    "trace",
    "assert",
    "count",
    "timeEnd",
    "clear",
    "startGroup",
    "startGroupCollapsed",
    "profile",
    "profileEnd",
];

fn is_grave(message: &Message) -> bool {
    matches!(message.kind.as_str(), "error" | "assert" | "warning" | "trace")
}

/// The first place in the page's own code, which says more than one in a library.
fn location(message: &Message) -> Option<&Place> {
    let is_own = |place: &&Place| !place.url.is_empty() && !place.url.contains("node_modules/");
    message.stack.iter().find(is_own).or(message.stack.iter().find(|place| !place.url.is_empty()))
}

fn shown(message: &Message, tab: &Tab, reveal: Reveal, limit: usize) -> (String, Value) {
    let text = if message.text.starts_with(['{', '[']) {
        reveal.body(&message.text)
    } else {
        reveal.log(&message.text)
    };
    let (text, place) =
        (shorten(&text, limit), location(message).map(|place| reveal.url(&place.to_string())));
    let is_earlier = message.page < tab.page_number();
    let id = format!("{}m{}", if tab.is_worker() { tab.id() } else { String::new() }, message.number);
    let mut line = format!("{id} {} {}", message.kind, quote(&text));
    let is_injected = message.extension.is_some() && !tab.url().starts_with("chrome-extension:");
    place
        .iter()
        .filter(|_| is_grave(message) || message.kind == "issue")
        .for_each(|place| _ = write!(line, " {}", shorten(place, 200)));
    let marks = [
        (message.count > 1).then(|| format!("{} times", message.count)),
        message.worker.map(str::to_owned),
        is_injected.then(|| "content script".into()),
        is_earlier.then(|| if tab.is_worker() { "earlier start" } else { "earlier page" }.into()),
    ];
    marks.iter().flatten().for_each(|mark| _ = write!(line, " [{mark}]"));
    let data = json!({
        "id": id, "type": message.kind, "text": text, "location": place, "count": message.count, "arguments": message.arguments,
        "uncaught": message.is_uncaught(), "worker": message.worker, "earlier_page": is_earlier, "time": iso_time(message.time_ms),
    });
    (line, data)
}

async fn detail(tab: &Tab, id: &str, reveal: Reveal) -> Result<Said> {
    let number = number_in(id, 'm')?;
    let found = tab.records().messages.get(number).cloned();
    let mut message = found.ok_or_else(|| not_kept(id, number, tab.records().messages.total, "console"))?;
    tab.map_sources(&mut [&mut message], usize::MAX).await;
    let (mut text, mut data) = shown(&message, tab, reveal, usize::MAX);
    let objects = if tab.is_held() { Vec::new() } else { tab.objects_of(&message).await };
    let objects: Vec<_> = objects
        .iter()
        .map(|object| shorten(&reveal.body(&object.to_string()), OBJECT_BYTES).into_owned())
        .collect();
    objects.iter().for_each(|object| _ = write!(text, "\nobject {}", inert(object)));
    for place in &mut message.stack {
        place.url = reveal.url(&place.url);
        let function =
            if place.function.is_empty() { String::new() } else { inert_line(&place.function) + " " };
        _ = write!(text, "\n at {function}{place}");
    }
    (data["stack"], data["objects"]) = (json!(message.stack), json!(objects));
    Ok(Said { text, data: json!({"message": data}) })
}

listing! {
    /// List what the page, its frames and workers, and your extensions' workers have logged since the last listing, or show one message whole.
    Console {
        /// A message's id, such as m12, for its objects and its source-mapped stack.
        id: Option<String>,
        /// Only these: log, debug, info, warning, error, issue and so on, with commas between.
        #[serde(rename = "type", alias = "message_type")]
        kind: Option<String>,
        /// Only those that hold this text.
        text: Option<String>,
        /// Leave them for the next listing too.
        #[serde(default)]
        no_clear: bool,
        /// Also those that were listed before.
        #[serde(default)]
        all: bool,
        /// Show credentials.
        #[serde(default)]
        reveal: bool,
    }
}

impl Console {
    /// The page of messages to show, each with the index of its tab, in the order in which they came.
    fn choose(&self, tabs: &[Rc<Tab>], kinds: &[&str]) -> Result<(Page, Vec<(usize, Message)>)> {
        let wanted = self.text.as_ref().map(|text| text.to_lowercase());
        let records: Vec<_> =
            tabs.iter().map(|tab| tab.records()).inspect(|records| records.note_listing()).collect();
        let all = records
            .iter()
            .enumerate()
            .flat_map(|(index, records)| records.messages.iter().map(move |message| (index, message)));
        let fitting = all.filter(|(_, message)| {
            let has_kind =
                |kind: &&str| message.kind == *kind || (*kind == "error" && message.kind == "assert");
            (kinds.is_empty() || kinds.iter().any(has_kind))
                && wanted.as_ref().is_none_or(|text| message.text.to_lowercase().contains(text))
        });
        let (mut fresh, read): (Vec<_>, Vec<_>) =
            fitting.partition(|(_, message)| self.all || !message.read.get());
        if tabs.len() > 1 {
            fresh.sort_by(|one, other| one.1.time_ms.total_cmp(&other.1.time_ms));
        }
        let mut page = self.paging()?.newest_first(fresh.len());
        page.left_out = vec![(read.len(), "listed before: --all")];
        page.dropped = records.iter().map(|records| records.messages.dropped()).sum();
        let shown = &fresh[page.shown.clone()];
        if !self.no_clear && !self.all {
            shown.iter().for_each(|(_, message)| message.read.set(true));
            page.next = "run it again".into();
        }
        Ok((page, shown.iter().map(|(index, message)| (*index, (*message).clone())).collect()))
    }

    fn kinds(&self) -> Result<Vec<&'static str>> {
        let known = |given: &str| {
            let given = if given == "warn" { "warning" } else { given };
            KINDS.iter().copied().find(|kind| kind.eq_ignore_ascii_case(given)).ok_or_else(|| {
                let hint = nearest(given, KINDS.iter().copied())
                    .map_or(format!("use {}", KINDS[..6].join(", ")), |near| format!("did you mean {near}?"));
                Error::invalid(format!("there is no type {}", quote_short(given)), hint)
            })
        };
        self.kind.iter().flat_map(|kinds| kinds.split(',')).map(|kind| known(kind.trim())).collect()
    }
}

impl Command for Console {
    const SPEC: Spec = Spec::new::<Self>("console", Needs::Nothing, Effect::Read).positional(&["id"]);

    fn check(&self, _: &Caller) -> Result<()> {
        self.kinds().and(self.paging()).map(drop)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (reveal, kinds) = (Reveal(self.reveal), self.kinds()?);
        if let Some(id) = &self.id {
            // A worker's messages have its id in front, as in w1m3.
            return match id.find('m').filter(|_| id.starts_with('w')).map(|at| id.split_at(at)) {
                Some((worker, id)) => detail(&*context.tabs.get(Some(worker))?, id, reveal).await,
                None => detail(&*context.tab()?, id, reveal).await,
            };
        }
        let workers = if context.caller.tab.is_some() { Vec::new() } else { context.tabs.workers() };
        let current = context
            .tab()
            .map(Some)
            .or_else(|error| if workers.is_empty() { Err(error) } else { Ok(None) })?;
        let tabs: Vec<_> = current.into_iter().chain(workers).collect();
        let (page, mut listed) = self.choose(&tabs, &kinds)?;
        for (index, tab) in tabs.iter().enumerate() {
            let grave = listed.iter_mut().filter(|(of, message)| *of == index && is_grave(message));
            tab.map_sources(&mut grave.map(|(_, message)| message).collect::<Vec<_>>(), usize::MAX).await;
        }
        let (lines, data): (_, Vec<_>) =
            listed.iter().map(|(of, message)| shown(message, &tabs[*of], reveal, LISTED_BYTES)).unzip();
        Ok(page.said(lines, "messages", json!({"messages": data})))
    }
}

arguments! {
    /// List only what went wrong on this page and in your extensions' workers: uncaught and logged errors, failed requests and HTTP errors.
    Diagnostics {
        /// Only what came after the reply that gave this cursor, on any page. 0 is the tab's start.
        cursor: Option<u32>,
        /// Only this kind.
        category: Option<ProblemKind>,
        /// How many to show, up to 1000; the default is 50.
        limit: Option<u32>,
        /// Show credentials.
        #[serde(default)]
        reveal: bool,
    }
}

impl Command for Diagnostics {
    const SPEC: Spec = Spec::new::<Self>("diagnostics", Needs::Nothing, Effect::Read);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let workers = if context.caller.tab.is_some() { Vec::new() } else { context.tabs.workers() };
        let tab = context.tab().or_else(|error| workers.first().cloned().ok_or(error))?;
        let (reveal, cursor) = (Reveal(self.reveal), self.cursor.unwrap_or_default().into());
        let (mut problems, dropped) = tab.problems_after(cursor, &workers);
        let last = tab.records().problems;
        if cursor > last {
            return Err(Error::invalid(
                format!("{} has given no cursor beyond {last}", tab.id()),
                "leave it out, or use it in the tab that gave it",
            ));
        }
        problems.retain(|one| self.category.is_none_or(|kind| one.problem.kind() == kind));
        let earlier = problems
            .extract_if(.., |one| self.cursor.is_none() && one.problem.page() < one.source.page_number())
            .count();
        let mut page = Paging::new(self.limit, None)?.first_to_last(problems.len());
        problems.truncate(page.shown.end);
        let next = problems.last().filter(|_| page.more > 0).map_or(last, |one| one.number);
        (page.left_out, page.dropped, page.next) =
            (vec![(earlier, "on earlier pages: --cursor 0")], dropped, format!("--cursor {next}"));
        for source in [&tab].into_iter().chain(workers.iter().filter(|worker| !Rc::ptr_eq(worker, &tab))) {
            let its = problems.iter_mut().filter(|one| Rc::ptr_eq(&one.source, source));
            let messages = its.filter_map(|one| {
                if let Problem::Message(message) = &mut one.problem { Some(&mut **message) } else { None }
            });
            source.map_sources(&mut messages.collect::<Vec<_>>(), usize::MAX).await;
        }
        let show = |Diagnosed { source, problem, .. }: &Diagnosed| {
            let (line, mut data) = match problem {
                Problem::Message(message) => shown(message, source, reveal, LISTED_BYTES),
                Problem::Request(request) => {
                    let line = request.line(source.page_number(), reveal);
                    // Its id is one of the worker's, which `network` takes only with that `--tab`.
                    let place = if Rc::ptr_eq(source, &tab) {
                        String::new()
                    } else {
                        format!(" [--tab {}]", source.id())
                    };
                    (format!("{line}{place}"), json!(line))
                }
            };
            data["category"] = json!(problem.kind());
            (line, data)
        };
        let (lines, data): (_, Vec<_>) = problems.iter().map(show).unzip();
        let is_whole = page.more == 0;
        let mut said = page.said(lines, "problems", json!({"records": data, "next_cursor": next}));
        said.text.extend(is_whole.then(|| format!("\ncursor {next}")));
        Ok(said)
    }
}

arguments! {
    /// Do nothing, for scripts that expect to switch capture on and off: firn always captures.
    Capture {}
}

impl Command for Capture {
    const SPEC: Spec = Spec::new::<Self>("console-start", Needs::Nothing, Effect::Read).aliases(&[
        "console-stop",
        "network-start",
        "network-stop",
    ]);

    async fn run(self, _: &Context<'_>) -> Result<impl Output + 'static> {
        Ok(Said { text: "console and network are always captured".into(), data: json!({"capturing": true}) })
    }
}
