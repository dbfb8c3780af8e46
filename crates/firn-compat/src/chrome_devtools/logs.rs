//! Console messages, requests and logpoints.

use std::collections::BTreeMap;

use firn_core::text::{around, count, inert, inert_line};
use firn_core::{Code, Error, Result};
use firn_mcp::{Flag, choices, is_on, tools};
use firn_protocol::commands::{self as cmd, ConsoleMessage, ConsoleResult, DebugAction, NetworkResult};
use firn_protocol::requests::{Body, RequestLine};
use firn_protocol::wire::Call;

use super::{OnPage, PageId, WorkerId, on_page};

const LARGEST_PAGE: Option<u32> = Some(1000);

// The page whose log is listed, and which part of the list.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listing {
    page_id: Option<PageId>,
    /// The default is all.
    page_size: Option<u32>,
    /// From 0.
    page_idx: Option<u32>,
}

choices! {
    MessageType {
        Log, Debug, Info, Error, Warn, Dir, Dirxml, Table, Trace, Clear, #[serde(rename = "startGroup")] StartGroup,
        #[serde(rename = "startGroupCollapsed")] StartGroupCollapsed, #[serde(rename = "endGroup")] EndGroup, Assert, Profile,
        #[serde(rename = "profileEnd")] ProfileEnd, Count, #[serde(rename = "timeEnd")] TimeEnd, Verbose, Issue,
    }
    ResourceType {
        Document, Stylesheet, Image, Media, Font, Script, Texttrack, Xhr, Fetch, Prefetch, Eventsource, Websocket, Manifest,
        Signedexchange, Ping, Cspviolationreport, Preflight, Fedcm, Other,
    }
}

tools! {
    "camelCase";
    /// List the page's console messages since it was loaded.
    ListMessages as "list_console_messages", Reads {
        #[serde(flatten)] listing: Listing,
        /// The default is all.
        types: Option<Vec<MessageType>>,
        /// Also those of earlier pages.
        include_preserved_messages: Flag,
        /// Add where each was logged.
        include_stack_traces: Flag,
        service_worker_id: Option<WorkerId>,
    } => |tool, it| on_page(tool, it.listing.page_id.clone(), |page| list_messages(page, &it));
    /// Show one console message, with its objects and its stack.
    GetMessage as "get_console_message", Reads {
        page_id: Option<PageId>,
        /// From list_console_messages.
        msgid: f64,
    } => |tool, it| on_page(tool, it.page_id, |page| get_message(page, it.msgid));
    /// List the page's requests since it was loaded.
    ListRequests as "list_network_requests", Reads {
        #[serde(flatten)] listing: Listing,
        /// The default is all.
        resource_types: Option<Vec<ResourceType>>,
        /// Also those of earlier pages.
        include_preserved_requests: Flag,
    } => |tool, it| on_page(tool, it.listing.page_id.clone(), |page| list_requests(page, &it));
    /// Show one request, with its headers and bodies. Credentials are redacted.
    GetRequest as "get_network_request", Changes {
        page_id: Option<PageId>,
        /// From list_network_requests.
        reqid: Option<f64>,
        /// Save the request's body there instead.
        request_file_path: Option<String>,
        /// Save the response's body there instead.
        response_file_path: Option<String>,
    } => |tool, it| on_page(tool, it.page_id.clone(), |page| get_request(page, it));
    /// Log expressions to the console when lines of a script are reached. It replaces the former logpoints.
    SetLogpoints as "set_logpoints", Changes {
        page_id: Option<PageId>,
        /// Each like app.js:12 count, total. Lines count from 1.
        logpoints: Vec<String>,
    } => |tool, it| on_page(tool, it.page_id, |page| set_logpoints(page, &it.logpoints));
}

fn other_form() -> Error {
    Error::internal("the result has another form than was asked for")
}

/// Fetches a whole log, oldest first. `list` returns one page of it, and how many entries are older.
fn everything<T>(list: impl Fn(Option<u32>) -> Result<(Vec<T>, usize)>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for number in 1.. {
        let (page, more) = list(Some(number))?;
        all.splice(0..0, page);
        if more == 0 {
            break;
        }
    }
    Ok(all)
}

impl Listing {
    fn show(&self, title: &str, lines: &[String]) -> Result<String> {
        let index = self.page_idx.unwrap_or_default() as usize;
        let size = self.page_size.map_or(lines.len(), |size| size as usize).max(1);
        let (pages, first) = (lines.len().div_ceil(size), index * size + 1);
        let body = match lines.chunks(size).nth(index) {
            Some(shown) => {
                let (last, total) = (first + shown.len() - 1, lines.len());
                format!(
                    "Showing {first}-{last} of {total} (Page {} of {pages}).\n{}",
                    index + 1,
                    shown.join("\n")
                )
            }
            None if lines.is_empty() => format!("<no {} found>", title.to_lowercase()),
            None => {
                return Err(Error::invalid(
                    format!("there is no page {index}"),
                    format!("give a pageIdx below {pages}"),
                ));
            }
        };
        Ok(format!("## {title}\n{body}"))
    }
}

/// Whether `kind` passes the filter. A missing or empty list allows every type.
fn is_among(types: &Option<Vec<impl ToString>>, kind: &str) -> bool {
    types.as_ref().is_none_or(|types| types.is_empty() || types.iter().any(|other| other.to_string() == kind))
}

/// The number at the end of an id such as `r12` or `w1m3`.
fn number(id: &str) -> &str {
    id.rsplit(char::is_alphabetic).next().unwrap_or_default()
}

fn type_of(message: &ConsoleMessage) -> String {
    message.kind.replace("warning", "warn")
}

fn list_messages(page: &OnPage, it: &ListMessages) -> Result<String> {
    let worker = it
        .service_worker_id
        .as_ref()
        .map(|id| OnPage { caller: page.tool.caller(None, Some(&id.tab())), ..page.clone() });
    let mut messages = everything(|number| {
        match worker.as_ref().unwrap_or(page).run(cmd::Console {
            all: true,
            limit: LARGEST_PAGE,
            page: number,
            ..Default::default()
        })? {
            ConsoleResult::List(list) => Ok((list.messages, list.pagination.more)),
            ConsoleResult::One(_) => Err(other_form()),
        }
    })?;
    messages.retain(|message| {
        (!message.earlier_page || is_on(it.include_preserved_messages))
            && is_among(&it.types, &type_of(message))
    });
    let line = |message: &ConsoleMessage| {
        let counted = match (message.kind.as_str(), message.count) {
            ("issue", count) => format!("(count: {count})"),
            (_, 1) => format!("({} args)", message.arguments),
            (_, count) => format!("({} args) [{count} times]", message.arguments),
        };
        let place =
            around("\n  at ", message.location.as_ref().filter(|_| is_on(it.include_stack_traces)), "");
        format!(
            "msgid={} [{}] {} {counted}{place}",
            number(&message.id),
            type_of(message),
            inert_line(&message.text)
        )
    };
    it.listing.show("Console messages", &Vec::from_iter(messages.iter().map(line)))
}

fn get_message(page: &OnPage, id: f64) -> Result<String> {
    let ConsoleResult::One(one) =
        page.run(cmd::Console { id: Some(id.to_string()), ..Default::default() })?
    else {
        return Err(other_form());
    };
    let cmd::MessageDetail { message, stack, objects } = one.message;
    let mut lines = vec![format!("ID: {id}"), format!("Message: {}> {}", type_of(&message), message.text)];
    lines.extend(objects.first().map(|_| "### Arguments".to_owned()));
    lines.extend(objects);
    lines.extend(stack.first().map(|_| "### Stack trace".to_owned()));
    lines.extend(stack.iter().map(|at| format!("at {} ({}:{}:{})", at.function, at.url, at.line, at.column)));
    Ok(inert(&lines.join("\n")).into())
}

fn status_of(request: &RequestLine) -> String {
    request
        .failure_reason
        .clone()
        .or(request.status.map(|status| status.to_string()))
        .unwrap_or("pending".into())
}

fn list_requests(page: &OnPage, it: &ListRequests) -> Result<String> {
    let mut requests = everything(|number| {
        match page.run(cmd::Network {
            all: true,
            include_static: true,
            limit: LARGEST_PAGE,
            page: number,
            ..Default::default()
        })? {
            NetworkResult::List(list) => Ok((list.records, list.pagination.more)),
            _ => Err(other_form()),
        }
    })?;
    requests.retain(|request| {
        (!request.earlier_page || is_on(it.include_preserved_requests))
            && is_among(&it.resource_types, &request.resource_type)
    });
    let line = |one: &RequestLine| {
        inert_line(&format!(
            "reqid={} {} {} [{}]",
            number(&one.request_id),
            one.method,
            one.url,
            status_of(one)
        ))
    };
    it.listing.show("Network requests", &Vec::from_iter(requests.iter().map(line)))
}

fn body_text(body: Body) -> String {
    match body {
        Body::Text { text, truncated, .. } => text + if truncated { "… <truncated>" } else { "" },
        Body::Base64 { bytes, .. } => format!("<{bytes} bytes of binary data>"),
        Body::Unavailable { error } => format!("<{error}>"),
    }
}

fn get_request(page: &OnPage, it: GetRequest) -> Result<String> {
    let missing = || {
        Error::new(
            Code::RecordNotFound,
            "no request is selected, since there is no DevTools window",
            "give a reqid",
        )
    };
    let (id, reveal) =
        (Some(it.reqid.ok_or_else(missing)?.to_string()), page.tool.server().options.reveals_requests);
    let asked = cmd::Network { id, reveal, ..Default::default() };
    let NetworkResult::One(one) =
        page.run(cmd::Network { all: it.request_file_path.is_some(), ..asked.clone() })?
    else {
        return Err(other_form());
    };
    let request = one.record;
    let sent = match (request.request_post_data, it.request_file_path) {
        (Some(Body::Text { text, .. }), Some(path)) => {
            Some(format!("Saved to {}.", page.tool.write(&path, text.as_bytes())?.display()))
        }
        (_, Some(_)) => {
            return Err(Error::new(
                Code::EmptyContent,
                "the request has no text body",
                "leave requestFilePath out",
            ));
        }
        (sent, None) => sent.map(body_text),
    };
    let received = match it
        .response_file_path
        .map(|path| page.run(cmd::Network { save: Some(path.into()), overwrite: true, ..asked }))
        .transpose()?
    {
        Some(NetworkResult::Saved(saved)) => Some(format!("Saved to {}.", saved.path.display())),
        _ => request.body.map(body_text),
    };
    let side = |name: &str, headers: &BTreeMap<String, String>, body: Option<String>| {
        let headers: String =
            headers.iter().map(|(name, value)| format!("\n- {name}:{}", inert_line(value))).collect();
        format!("\n### {name} Headers{headers}{}", around(&format!("\n### {name} Body\n"), body, ""))
    };
    let sides = side("Request", &request.request_headers, sent)
        + &side("Response", &request.response_headers, received);
    Ok(inert(&format!("## Request {}\nStatus: {}{sides}", request.line.url, status_of(&request.line))).into())
}

/// `SOURCE:LINE[:COLUMN] EXPRESSION`, as a breakpoint that logs when the line is reached.
fn logpoint(text: &str) -> Option<cmd::Debug> {
    fn numbered(place: &str) -> Option<(&str, u32)> {
        place.rsplit_once(':').and_then(|(start, number)| Some((start, number.parse().ok()?)))
    }
    let (place, expression) = text.trim().split_once(' ')?;
    let (start, last) = numbered(place)?;
    // In `http://host:80:7` the first number is a port.
    let has_path = |source: &str| {
        source.rsplit("//").next().is_some_and(|rest| rest.contains('/') || !source.contains("//"))
    };
    let (source, line) = numbered(start).filter(|(source, _)| has_path(source)).unwrap_or((start, last));
    let (source, log) = (Some(source.into()), Some(format!("{{[{expression}]}}")));
    Some(cmd::Debug {
        action: DebugAction::SetBreakpoint,
        source,
        line: Some(line),
        log,
        ..Default::default()
    })
}

fn set_logpoints(page: &OnPage, given: &[String]) -> Result<String> {
    let malformed = || Error::invalid("a logpoint is malformed", "write it like app.js:12 count, total");
    let wanted = given.iter().map(|text| logpoint(text).ok_or_else(malformed)).collect::<Result<Vec<_>>>()?;
    page.run(cmd::Debug { action: DebugAction::Detach, ..Default::default() })?;
    let set = |debug| Ok(format!("\n{}", page.tool.send(&page.caller, Call::of(debug))?.text));
    Ok(format!(
        "Set {}.{}",
        count(wanted.len(), "logpoint"),
        wanted.iter().map(set).collect::<Result<String>>()?
    ))
}
