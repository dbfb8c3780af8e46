//! What the page logged, and what went wrong in it. These work on a page that hangs or shows a dialog.

use std::rc::Rc;

use firn_core::duration::iso_time;
use firn_core::text::shorten;
use firn_engine::logs::{Diagnosed, Message, Problem, Reveal};
use firn_engine::{debugger, dev_server, logs};
use firn_protocol::paging::{Pagination, Paging, not_kept, number_in};

use super::*;

const LISTED_BYTES: usize = 300;

const OBJECT_BYTES: usize = 4000;

fn shown(message: &Message, tab: &Tab, reveal: Reveal, limit: usize) -> ConsoleMessage {
    let text = if message.text.starts_with(['{', '[']) {
        reveal.body(&message.text)
    } else {
        reveal.log(&message.text)
    };
    let (text, place) =
        (shorten(&text, limit), message.location().map(|place| reveal.url(&place.to_string())));
    let is_earlier = message.page < tab.page_number();
    let id = format!("{}m{}", if tab.is_worker() { tab.id() } else { String::new() }, message.number);

    let is_injected = message.extension.is_some() && !tab.url().starts_with("chrome-extension:");

    let marks = [
        (message.count > 1).then(|| format!("{} times", message.count)),
        message.worker.map(str::to_owned),
        is_injected.then(|| "content script".into()),
        is_earlier.then(|| if tab.is_worker() { "earlier start" } else { "earlier page" }.into()),
    ];
    ConsoleMessage {
        id,
        kind: message.kind.clone(),
        text: text.into_owned(),
        location: place,
        count: message.count,
        arguments: message.arguments,
        uncaught: message.is_uncaught(),
        worker: message.worker.map(str::to_owned),
        earlier_page: is_earlier,
        time: iso_time(message.time_ms),
        shows_location: is_grave(message) || message.kind == "issue",
        marks: marks.into_iter().flatten().collect(),
    }
}

async fn detail(tab: &Tab, id: &str, reveal: Reveal) -> Result<ConsoleResult> {
    let number = number_in(id, 'm')?;
    let found = logs::logs_of(tab).messages.get(number).cloned();
    let mut message =
        found.ok_or_else(|| not_kept(id, number, logs::logs_of(tab).messages.total, "console"))?;
    debugger::map_sources(tab, &mut [&mut message], usize::MAX).await;
    let line = shown(&message, tab, reveal, usize::MAX);
    let objects = if tab.is_held() { Vec::new() } else { logs::objects_of(&message).await };
    let objects: Vec<_> = objects
        .iter()
        .map(|object| shorten(&reveal.body(&object.to_string()), OBJECT_BYTES).into_owned())
        .collect();
    message.stack.iter_mut().for_each(|place| place.url = reveal.url(&place.url));
    Ok(OneMessage { message: MessageDetail { message: line, stack: message.stack, objects } }.into())
}

fn is_grave(message: &Message) -> bool {
    matches!(message.kind.as_str(), "error" | "assert" | "warning" | "trace")
}

/// The page of messages to show, each with the index of its tab, in the order in which they came.
fn choose(
    console: &Console,
    tabs: &[Rc<Tab>],
    kinds: &[&str],
) -> Result<(Pagination, Vec<(usize, Message)>)> {
    let wanted = console.text.as_ref().map(|text| text.to_lowercase());
    let records: Vec<_> =
        tabs.iter().map(|tab| logs::logs_of(tab)).inspect(|records| records.note_listing()).collect();
    let all = records
        .iter()
        .enumerate()
        .flat_map(|(index, records)| records.messages.iter().map(move |message| (index, message)));
    let fitting = all.filter(|(_, message)| {
        let has_kind = |kind: &&str| message.kind == *kind || (*kind == "error" && message.kind == "assert");
        (kinds.is_empty() || kinds.iter().any(has_kind))
            && wanted.as_ref().is_none_or(|text| message.text.to_lowercase().contains(text))
    });
    let (mut fresh, read): (Vec<_>, Vec<_>) =
        fitting.partition(|(_, message)| console.all || !message.read.get());
    if tabs.len() > 1 {
        fresh.sort_by(|one, other| one.1.time_ms.total_cmp(&other.1.time_ms));
    }
    let mut page = console.paging()?.newest_first(fresh.len());
    page.left_out = vec![(read.len(), "listed before: --all")];
    page.dropped = records.iter().map(|records| records.messages.dropped()).sum();
    let shown = &fresh[page.shown.clone()];
    if !console.no_clear && !console.all {
        shown.iter().for_each(|(_, message)| message.read.set(true));
        page.next = "run it again".into();
    }
    Ok((page, shown.iter().map(|(index, message)| (*index, (*message).clone())).collect()))
}

impl Handler for Console {
    async fn run(self, context: &Context<'_>) -> Result<ConsoleResult> {
        let (reveal, kinds) = (Reveal(self.reveal), self.kinds()?);
        if let Some(id) = &self.id {
            // A worker's messages have its id in front, as in w1m3.
            return match id.find('m').filter(|_| id.starts_with('w')).map(|at| id.split_at(at)) {
                Some((worker, id)) => detail(&*context.tabs.get(Some(worker))?, id, reveal).await,
                None => detail(context.tab()?, id, reveal).await,
            };
        }
        let workers = if context.caller.tab.is_some() { Vec::new() } else { context.tabs.workers() };
        let current = context
            .tab()
            .map(Some)
            .or_else(|error| if workers.is_empty() { Err(error) } else { Ok(None) })?;
        let tabs: Vec<_> = current.cloned().into_iter().chain(workers).collect();
        let (page, mut listed) = choose(&self, &tabs, &kinds)?;
        for (index, tab) in tabs.iter().enumerate() {
            let grave = listed.iter_mut().filter(|(of, message)| *of == index && is_grave(message));
            debugger::map_sources(
                tab,
                &mut grave.map(|(_, message)| message).collect::<Vec<_>>(),
                usize::MAX,
            )
            .await;
        }
        let messages =
            listed.iter().map(|(of, message)| shown(message, &tabs[*of], reveal, LISTED_BYTES)).collect();
        Ok(MessageList { messages, pagination: page }.into())
    }
}

impl Handler for Diagnostics {
    async fn run(self, context: &Context<'_>) -> Result<Problems> {
        let workers = if context.caller.tab.is_some() { Vec::new() } else { context.tabs.workers() };
        let tab = context.tab().or_else(|error| workers.first().ok_or(error))?;
        let (reveal, cursor) = (Reveal(self.reveal), self.cursor.unwrap_or_default().into());
        let (mut problems, dropped) = logs::problems_after(tab, cursor, &workers);
        let last = logs::logs_of(tab).problems;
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
        for source in [tab].into_iter().chain(workers.iter().filter(|worker| !Rc::ptr_eq(worker, tab))) {
            let its = problems.iter_mut().filter(|one| Rc::ptr_eq(&one.source, source));
            let messages = its.filter_map(|one| {
                if let Problem::Message(message) = &mut one.problem { Some(&mut **message) } else { None }
            });
            debugger::map_sources(source, &mut messages.collect::<Vec<_>>(), usize::MAX).await;
        }
        let build_error = dev_server::build_error(tab, &context.caller.folder).await;
        let as_failed = |one: &Diagnosed| match &one.problem {
            Problem::Request(request) => Some((one.number, request.as_failed(build_error.is_some())?)),
            Problem::Message(_) => None,
        };
        let (numbers, failed): (Vec<_>, _) = problems.iter().filter_map(as_failed).unzip();
        let matched = dev_server::server_errors(tab, failed).await;
        let show = |Diagnosed { number, source, problem }: &Diagnosed| {
            let (record, worker) = match problem {
                Problem::Message(message) => (shown(message, source, reveal, LISTED_BYTES).into(), None),
                Problem::Request(request) => (
                    request.line(source.page_number(), reveal).into(),
                    (!Rc::ptr_eq(source, tab)).then(|| source.id()),
                ),
            };
            let its = matched.iter().filter(|one| numbers.get(one.request) == Some(number));
            ProblemEntry {
                record,
                category: problem.kind(),
                worker,
                server_errors: its.map(|one| one.error.clone()).collect(),
            }
        };
        Ok(Problems {
            build_error,
            records: problems.iter().map(show).collect(),
            next_cursor: next,
            pagination: page,
        })
    }
}
