//! Console messages, requests and logpoints.

use firn_core::text::{inert, inert_line};
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::{OnPage, PAGE, extensions, on_page};
use crate::session::{Turn, items, word};
use crate::tool::Access::{Changes, Reads};
use crate::tool::Kind::{Choice, Flag, List, Number, Text, Whole};
use crate::tool::{Answer, Param, Tool, optional, required};

const PAGE_SIZE: Param = optional("pageSize", Whole, "The default is all.");
const PAGE_INDEX: Param = optional("pageIdx", Whole, "From 0.");
const MESSAGE_TYPES: &[&str] = &[
    "log",
    "debug",
    "info",
    "error",
    "warn",
    "dir",
    "dirxml",
    "table",
    "trace",
    "clear",
    "startGroup",
    "startGroupCollapsed",
    "endGroup",
    "assert",
    "profile",
    "profileEnd",
    "count",
    "timeEnd",
    "verbose",
    "issue",
];
const RESOURCE_TYPES: &[&str] = &[
    "document",
    "stylesheet",
    "image",
    "media",
    "font",
    "script",
    "texttrack",
    "xhr",
    "fetch",
    "prefetch",
    "eventsource",
    "websocket",
    "manifest",
    "signedexchange",
    "ping",
    "cspviolationreport",
    "preflight",
    "fedcm",
    "other",
];

/// All that is kept, the oldest first.
fn everything(page: &OnPage, command: &str, list: &str, mut args: Value) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for number in 1.. {
        (args["all"], args["limit"], args["page"]) = (true.into(), 1000.into(), number.into());
        let data = page.run(command, args.clone())?.data;
        all.splice(0..0, items(&data[list]).cloned());
        if data["more"] == 0 {
            break;
        }
    }
    Ok(all)
}

fn paged(turn: &Turn, title: &str, lines: &[String]) -> Result<Answer> {
    let index = turn.args["pageIdx"].as_u64().unwrap_or_default() as usize;
    let size = turn.args["pageSize"].as_u64().map_or(lines.len(), |size| size as usize).max(1);
    let pages = lines.len().div_ceil(size);
    let body = match lines.chunks(size).nth(index) {
        Some(shown) => {
            let first = index * size + 1;
            format!(
                "Showing {first}-{} of {} (Page {} of {pages}).\n{}",
                first + shown.len() - 1,
                lines.len(),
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
    Ok(format!("## {title}\n{body}").into())
}

/// The number at the end of an id such as `r12` or `w1m3`.
fn number(id: &Value) -> String {
    word(id).rsplit(char::is_alphabetic).next().unwrap_or_default().to_owned()
}

fn type_of(message: &Value) -> String {
    word(&message["type"]).replace("warning", "warn")
}

fn list_messages(page: &OnPage) -> Result<Answer> {
    let (turn, types) = (page.turn, page.turn.texts("types"));
    let worker = turn.text("serviceWorkerId").map(|id| OnPage {
        turn,
        id: page.id,
        caller: turn.caller(None, Some(&extensions::worker_id(id))),
    });
    let mut lines = Vec::new();
    for message in everything(worker.as_ref().unwrap_or(page), "console", "messages", json!({}))? {
        let is_current = message["earlier_page"] == false || turn.flag("includePreservedMessages");
        if !is_current || !(types.is_empty() || types.contains(&type_of(&message).as_str())) {
            continue;
        }
        let (count, arguments) = (&message["count"], &message["arguments"]);
        let counted = match (message["type"] == "issue", *count == 1) {
            (true, _) => format!("(count: {count})"),
            (false, true) => format!("({arguments} args)"),
            (false, false) => format!("({arguments} args) [{count} times]"),
        };
        let place = message["location"]
            .as_str()
            .filter(|_| turn.flag("includeStackTraces"))
            .map(|place| format!("\n  at {place}"));
        let text = inert_line(&word(&message["text"]));
        lines.push(format!(
            "msgid={} [{}] {text} {counted}{}",
            number(&message["id"]),
            type_of(&message),
            place.unwrap_or_default()
        ));
    }
    paged(turn, "Console messages", &lines)
}

fn get_message(page: &OnPage) -> Result<Answer> {
    let id = word(&page.turn.args["msgid"]);
    let message = page.run("console", json!({"id": id}))?.data["message"].take();
    let mut lines =
        vec![format!("ID: {id}"), format!("Message: {}> {}", type_of(&message), word(&message["text"]))];
    lines.extend(message["objects"].get(0).map(|_| "### Arguments".to_owned()));
    lines.extend(items(&message["objects"]).map(word));
    lines.extend(message["stack"].get(0).map(|_| "### Stack trace".to_owned()));
    lines.extend(items(&message["stack"]).map(|place| {
        format!(
            "at {} ({}:{}:{})",
            word(&place["function"]),
            word(&place["url"]),
            place["line"],
            place["column"]
        )
    }));
    Ok(inert(&lines.join("\n")).into())
}

fn status_of(request: &Value) -> String {
    [&request["failure_reason"], &request["status"]]
        .into_iter()
        .find(|outcome| !outcome.is_null())
        .map_or("pending".into(), word)
}

fn list_requests(page: &OnPage) -> Result<Answer> {
    let (turn, types) = (page.turn, page.turn.texts("resourceTypes"));
    let is_wanted = |request: &&Value| {
        (turn.flag("includePreservedRequests")
            || !items(&request["marks"]).any(|mark| mark == "earlier page"))
            && (types.is_empty() || types.iter().any(|kind| request["resource_type"] == *kind))
    };
    let line = |request: &Value| {
        inert_line(&format!(
            "reqid={} {} {} [{}]",
            number(&request["request_id"]),
            word(&request["method"]),
            word(&request["url"]),
            status_of(request)
        ))
    };
    let all = everything(page, "network", "records", json!({"include_static": true}))?;
    paged(turn, "Network requests", &all.iter().filter(is_wanted).map(line).collect::<Vec<_>>())
}

fn body_text(body: &Value) -> String {
    match body["kind"].as_str() {
        Some("text") if body["truncated"] == true => format!("{}… <truncated>", word(&body["text"])),
        Some("text") => word(&body["text"]),
        Some("base64") => format!("<{} bytes of binary data>", body["bytes"]),
        _ => format!("<{}>", word(&body["error"])),
    }
}

fn get_request(page: &OnPage) -> Result<Answer> {
    let turn = page.turn;
    let missing = || {
        Error::new(
            Code::RecordNotFound,
            "no request is selected, since there is no DevTools window",
            "give a reqid",
        )
    };
    let id = word(turn.args.get("reqid").ok_or_else(missing)?);
    let (reveal, all) = (turn.server().options.reveals_requests, turn.text("requestFilePath").is_some());
    let request = page.run("network", json!({"id": id, "all": all, "reveal": reveal}))?.data["record"].take();
    let headers = |name: &str| {
        let all = request[name].as_object().into_iter().flatten();
        all.map(|(name, value)| format!("\n- {name}:{}", inert_line(&word(value)))).collect::<String>()
    };
    let mut text = format!(
        "## Request {}\nStatus: {}\n### Request Headers{}",
        word(&request["url"]),
        status_of(&request),
        headers("request_headers")
    );
    let sent = Some(&request["request_post_data"]).filter(|body| !body.is_null());
    match (sent, turn.text("requestFilePath")) {
        (Some(body), Some(path)) if body["kind"] == "text" => {
            text += &format!(
                "\n### Request Body\nSaved to {}.",
                turn.write(path, word(&body["text"]).as_bytes())?.display()
            );
        }
        (_, Some(_)) => {
            return Err(Error::new(
                Code::EmptyContent,
                "the request has no text body",
                "leave requestFilePath out",
            ));
        }
        (sent, None) => text.extend(sent.map(|body| format!("\n### Request Body\n{}", body_text(body)))),
    }
    text += &format!("\n### Response Headers{}", headers("response_headers"));
    let body = match turn.text("responseFilePath") {
        Some(path) => Some(format!(
            "Saved to {}.",
            word(
                &page
                    .run("network", json!({"id": id, "save": path, "overwrite": true, "reveal": reveal}))?
                    .data["path"]
            )
        )),
        None => Some(&request["body"]).filter(|body| !body.is_null()).map(body_text),
    };
    text.extend(body.map(|body| format!("\n### Response Body\n{body}")));
    Ok(inert(&text).into())
}

/// `SOURCE:LINE[:COLUMN] EXPRESSION`, as the arguments of a breakpoint. It logs when the line is reached.
fn logpoint(text: &str) -> Option<Value> {
    fn numbered(place: &str) -> Option<(&str, u32)> {
        place.rsplit_once(':').and_then(|(start, number)| Some((start, number.parse().ok()?)))
    }
    let (place, expression) = text.trim().split_once(' ')?;
    let (start, last) = numbered(place)?;
    // In `http://host:80:7` the first number is a port.
    let (source, line) = numbered(start)
        .filter(|(source, _)| {
            source.rsplit("//").next().is_some_and(|rest| rest.contains('/') || !source.contains("//"))
        })
        .unwrap_or((start, last));
    Some(
        json!({"action": "setBreakpoint", "source": source, "line": line, "log": format!("{{[{expression}]}}")}),
    )
}

fn set_logpoints(page: &OnPage) -> Result<Answer> {
    let malformed = || Error::invalid("a logpoint is malformed", "write it like app.js:12 count, total");
    let wanted = page
        .turn
        .texts("logpoints")
        .into_iter()
        .map(|text| logpoint(text).ok_or_else(malformed))
        .collect::<Result<Vec<_>>>()?;
    page.run("debug", json!({"action": "detach"}))?;
    let lines = wanted
        .into_iter()
        .map(|args| Ok(format!("\n{}", page.run("debug", args)?.text)))
        .collect::<Result<Vec<_>>>()?;
    Ok(format!("Set {}.{}", firn_core::text::count(lines.len(), "logpoint"), lines.concat()).into())
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "list_console_messages",
        about: "List the page's console messages since it was loaded.",
        params: &[
            PAGE,
            PAGE_SIZE,
            PAGE_INDEX,
            optional("types", List(&Choice(MESSAGE_TYPES)), "The default is all."),
            optional("includePreservedMessages", Flag, "Also those of earlier pages."),
            optional("includeStackTraces", Flag, "Add where each was logged."),
            extensions::WORKER,
        ],
        access: Reads,
        run: |turn| on_page(turn, list_messages),
    },
    Tool {
        name: "get_console_message",
        about: "Show one console message, with its objects and its stack.",
        params: &[PAGE, required("msgid", Number, "From list_console_messages.")],
        access: Reads,
        run: |turn| on_page(turn, get_message),
    },
    Tool {
        name: "list_network_requests",
        about: "List the page's requests since it was loaded.",
        params: &[
            PAGE,
            PAGE_SIZE,
            PAGE_INDEX,
            optional("resourceTypes", List(&Choice(RESOURCE_TYPES)), "The default is all."),
            optional("includePreservedRequests", Flag, "Also those of earlier pages."),
        ],
        access: Reads,
        run: |turn| on_page(turn, list_requests),
    },
    Tool {
        name: "get_network_request",
        about: "Show one request, with its headers and bodies. Credentials are redacted.",
        params: &[
            PAGE,
            optional("reqid", Number, "From list_network_requests."),
            optional("requestFilePath", Text, "Save the request's body there instead."),
            optional("responseFilePath", Text, "Save the response's body there instead."),
        ],
        access: Changes,
        run: |turn| on_page(turn, get_request),
    },
    Tool {
        name: "set_logpoints",
        about: "Log expressions to the console when lines of a script are reached. It replaces the former logpoints.",
        params: &[
            PAGE,
            required("logpoints", List(&Text), "Each like app.js:12 count, total. Lines count from 1."),
        ],
        access: Changes,
        run: |turn| on_page(turn, set_logpoints),
    },
];
