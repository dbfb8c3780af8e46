//! A request as a line of a listing, and in full.

use std::collections::BTreeMap;

use firn_chromium::events::{Headers, header_in};
use firn_core::duration::iso_time;
use firn_protocol::requests::{Phases, RequestDetail, RequestLine, SocketMessage};

use super::Reveal;
use super::bodies::{Side, content, shown_body};
use super::requests::Request;
use crate::page::Tab;

pub(crate) fn tenths(ms: f64) -> f64 {
    (ms * 10.0).round() / 10.0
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

    /// The request as a line of a listing. `page` is the tab's current page number.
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
            earlier_page: self.page < page,
        }
    }

    pub(crate) fn phases(&self) -> Phases {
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
    pub(crate) fn header_pairs(&self, side: Side, reveal: Reveal) -> Vec<(String, String)> {
        let headers = self.raw_headers(side).into_iter().flatten().filter(|(name, _)| !name.starts_with(':'));
        let pairs = headers.flat_map(|(name, values)| {
            values.split('\n').map(move |value| (name.to_ascii_lowercase(), reveal.header(name, value)))
        });
        pairs.collect()
    }

    pub(crate) fn header(&self, side: Side, name: &str) -> Option<&str> {
        header_in(self.raw_headers(side)?, name)
    }
}

/// Each body is cut to `limit` bytes.
pub async fn request_detail(tab: &Tab, request: &Request, reveal: Reveal, limit: usize) -> RequestDetail {
    let headers = |side| {
        let mut joined = BTreeMap::new();
        for (name, value) in request.header_pairs(side, reveal) {
            let former = joined.get(&name).map_or(String::new(), |former| format!("{former}\n"));
            joined.insert(name, former + &value);
        }
        joined
    };
    let body = async |side| Some(shown_body(content(tab, request, side).await?, reveal, limit));
    let (request_post_data, body) = tokio::join!(body(Side::Request), body(Side::Response));
    let messages = request
        .socket_messages
        .iter()
        .map(|message| SocketMessage { sent: message.sent, text: reveal.body(&message.text) });
    RequestDetail {
        line: request.line(tab.page_number(), reveal),
        redirected_from: request.redirected_from.map(|number| format!("r{number}")),
        timing: request.phases(),
        request_headers: headers(Side::Request),
        request_post_data,
        response_headers: headers(Side::Response),
        body,
        messages: messages.collect(),
        dropped_messages: request.socket_total - request.socket_messages.len(),
    }
}
