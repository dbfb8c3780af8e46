//! A request as a line of a listing, and in full.

use std::fmt;

use firn_chromium::events::Headers;
use firn_core::text::{byte_size, inert_line, quote, shorten};
use serde::Serialize;
use serde_json::{Map, Value};

use super::requests::SocketMessage;
use super::{Body, Request, Reveal, Side, iso_time};
use crate::Tab;

#[derive(Serialize)]
pub struct RequestLine {
    pub request_id: String,
    url: String,
    method: String,
    resource_type: String,
    status: Option<u16>,
    ok: bool,
    mime_type: String,
    started_at: String,
    ended_at: Option<String>,
    duration_ms: Option<f64>,
    bytes: u64,
    failed: bool,
    failure_reason: Option<String>,
    /// Such as `worker`, `cache`, `route 2` and `earlier page`.
    marks: Vec<String>,
}

impl fmt::Display for RequestLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self.status {
            Some(status) => status.to_string(),
            None => if self.failed { "failed" } else { "pending" }.to_owned(),
        };
        let url = shorten(&self.url, if out.alternate() { usize::MAX } else { 200 });
        write!(
            out,
            "{} {outcome} {} {} {}",
            self.request_id,
            inert_line(&self.method),
            inert_line(&url),
            self.resource_type
        )?;
        if self.bytes > 0 {
            write!(out, " {}", byte_size(self.bytes))?;
        }
        self.duration_ms.iter().try_for_each(|ms| write!(out, " {ms:.0}ms"))?;
        self.failure_reason.iter().try_for_each(|reason| write!(out, " {}", quote(reason)))?;
        self.marks.iter().try_for_each(|mark| write!(out, " [{}]", inert_line(mark)))
    }
}

fn tenths(ms: f64) -> f64 {
    (ms * 10.0).round() / 10.0
}

/// The phases of HAR, in milliseconds. -1 is a phase that did not happen.
#[derive(Serialize)]
pub(super) struct Phases {
    blocked: f64,
    dns: f64,
    connect: f64,
    ssl: f64,
    send: f64,
    wait: f64,
    receive: f64,
}

impl Phases {
    pub fn total(&self) -> f64 {
        tenths(
            [self.blocked, self.dns, self.connect, self.send, self.wait, self.receive]
                .iter()
                .map(|ms| ms.max(0.0))
                .sum(),
        )
    }
}

impl Request {
    pub fn id(&self) -> String {
        format!("r{}", self.number)
    }

    fn duration_ms(&self) -> Option<f64> {
        self.ended
            .filter(|_| self.kind != "websocket")
            .map(|ended| tenths((ended - self.began).max(0.0) * 1000.0))
    }

    /// `page` is the tab's current one.
    pub fn line(&self, page: u64, reveal: Reveal) -> RequestLine {
        let response = self.response.as_ref();
        let marks = [
            self.worker.map(str::to_owned),
            response.filter(|response| response.from_disk_cache).map(|_| "cache".into()),
            response.filter(|response| response.from_service_worker).map(|_| "via service worker".into()),
            self.route.clone(),
            (self.page < page).then(|| "earlier page".into()),
        ];
        RequestLine {
            request_id: self.id(),
            url: reveal.url(&self.url),
            method: self.method.clone(),
            resource_type: self.kind.clone(),
            status: self.status(),
            ok: self.failure.is_none() && self.status().is_some_and(|status| status < 400),
            mime_type: self.mime_type().to_owned(),
            started_at: iso_time(self.started_ms),
            ended_at: self.duration_ms().map(|ms| iso_time(self.started_ms + ms)),
            duration_ms: self.duration_ms(),
            bytes: self.size,
            failed: self.failure.is_some(),
            failure_reason: self.failure.as_ref().map(|failure| reveal.log(&failure.text)),
            marks: marks.into_iter().flatten().collect(),
        }
    }

    pub(super) fn phases(&self) -> Phases {
        let total = self.duration_ms();
        let Some(timing) = self
            .response
            .as_ref()
            .and_then(|response| response.timing.as_ref())
            .filter(|timing| timing.send_start >= 0.0)
        else {
            return Phases {
                blocked: -1.0,
                dns: -1.0,
                connect: -1.0,
                ssl: -1.0,
                send: 0.0,
                wait: total.unwrap_or_default(),
                receive: 0.0,
            };
        };
        let span = |start: f64, end: f64| if start < 0.0 { -1.0 } else { tenths((end - start).max(0.0)) };
        let queued = ((timing.request_time - self.began) * 1000.0).max(0.0);
        let first = [timing.dns_start, timing.connect_start, timing.send_start]
            .into_iter()
            .find(|start| *start >= 0.0);
        Phases {
            blocked: tenths(queued + first.unwrap_or_default()),
            dns: span(timing.dns_start, timing.dns_end),
            connect: span(timing.connect_start, timing.connect_end),
            ssl: span(timing.ssl_start, timing.ssl_end),
            send: span(timing.send_start, timing.send_end),
            wait: span(timing.send_end, timing.receive_headers_end).max(0.0),
            receive: span(queued + timing.receive_headers_end, total.unwrap_or_default()).max(0.0),
        }
    }

    fn raw_headers(&self, side: Side) -> Option<&Headers> {
        let response = self.response.as_ref();
        match side {
            Side::Request => {
                let of_socket =
                    response.map(|response| &response.request_headers).filter(|all| !all.is_empty());
                self.wire_sent.as_ref().or(of_socket).or(Some(&self.headers))
            }
            Side::Response => {
                let wire = self.wire_received.as_ref().filter(|(_, status)| Some(*status) == self.status());
                wire.map(|(headers, _)| headers).or(response.map(|response| &response.headers))
            }
        }
    }

    /// A pair for each value, with the name in lower case.
    pub(super) fn header_pairs(&self, side: Side, reveal: Reveal) -> Vec<(String, String)> {
        let headers = self.raw_headers(side).into_iter().flatten().filter(|(name, _)| !name.starts_with(':'));
        let pairs = headers.flat_map(|(name, values)| {
            values.split('\n').map(move |value| (name.to_ascii_lowercase(), reveal.header(name, value)))
        });
        pairs.collect()
    }

    pub(super) fn header(&self, side: Side, name: &str) -> Option<&str> {
        self.raw_headers(side)?
            .iter()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }
}

#[derive(Serialize)]
pub struct RequestDetail {
    #[serde(flatten)]
    line: RequestLine,
    #[serde(skip_serializing_if = "Option::is_none")]
    redirected_from: Option<String>,
    timing: Value,
    request_headers: Map<String, Value>,
    request_post_data: Option<Body>,
    response_headers: Map<String, Value>,
    body: Option<Body>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<SocketMessage>,
    dropped_messages: usize,
}

impl RequestDetail {
    /// Only the line and the response's body.
    pub fn brief(&self) -> String {
        format!(
            "{:#}{}",
            self.line,
            self.body.as_ref().map_or(String::new(), |body| format!("\nbody {body}"))
        )
    }
}

impl fmt::Display for RequestDetail {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.line)?;
        self.redirected_from.iter().try_for_each(|from| write!(out, "\nredirected from {from}"))?;
        let phases = self
            .timing
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, ms)| Some((name, ms.as_f64().filter(|ms| *ms > 0.0)?)));
        let phases: Vec<_> = phases.map(|(name, ms)| format!("{name} {ms}ms")).collect();
        if !phases.is_empty() {
            write!(out, "\ntiming {}", phases.join(", "))?;
        }
        for (sign, headers, body) in
            [('>', &self.request_headers, &self.request_post_data), ('<', &self.response_headers, &self.body)]
        {
            for (name, values) in headers {
                for value in values.as_str().unwrap_or_default().split('\n') {
                    write!(out, "\n{sign} {}: {}", inert_line(name), inert_line(&shorten(value, 1000)))?;
                }
            }
            body.iter().try_for_each(|body| write!(out, "\n{sign} body {body}"))?;
        }
        if self.dropped_messages > 0 {
            write!(out, "\n… {} earlier messages were dropped", self.dropped_messages)?;
        }
        self.messages.iter().try_for_each(|message| {
            write!(
                out,
                "\n{} {}",
                if message.sent { "sent" } else { "received" },
                quote(&shorten(&message.text, 300))
            )
        })
    }
}

impl Tab {
    /// Each body is cut to `limit` bytes.
    pub async fn request_detail(&self, request: &Request, reveal: Reveal, limit: usize) -> RequestDetail {
        let headers = |side| {
            let mut joined = Map::new();
            for (name, value) in request.header_pairs(side, reveal) {
                let former = joined
                    .get(&name)
                    .and_then(Value::as_str)
                    .map_or(String::new(), |former| format!("{former}\n"));
                joined.insert(name, (former + &value).into());
            }
            joined
        };
        let body = async |side| Some(Body::new(self.content(request, side).await?, reveal, limit));
        let (request_post_data, body) = tokio::join!(body(Side::Request), body(Side::Response));
        let messages = request
            .socket_messages
            .iter()
            .map(|message| SocketMessage { sent: message.sent, text: reveal.body(&message.text) });
        RequestDetail {
            line: request.line(self.page_number(), reveal),
            redirected_from: request.redirected_from.map(|number| format!("r{number}")),
            timing: serde_json::json!(request.phases()),
            request_headers: headers(Side::Request),
            request_post_data,
            response_headers: headers(Side::Response),
            body,
            messages: messages.collect(),
            dropped_messages: request.socket_total - request.socket_messages.len(),
        }
    }
}
