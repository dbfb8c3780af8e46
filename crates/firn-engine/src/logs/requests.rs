//! Every request and WebSocket, a record for each hop of a redirect.

use std::cell::Cell;
use std::collections::{HashMap, VecDeque};

use firn_chromium::Session;
use firn_chromium::events::{Event, Headers, RequestSent, ResponseInfo, SocketFrame};
use firn_core::duration::now_ms;
use firn_core::load_failure::{FailureKind, LoadFailure};
use firn_core::text::shorten;
use firn_protocol::requests::SocketMessage;
use serde::Deserialize;

use super::ring_buffer::Record;
use super::{Logs, Source};
use crate::page::SOCKET_BINDING;

const KEPT_URL: usize = 8000;
const KEPT_SOCKET_MESSAGES: usize = 100;
const KEPT_SOCKET_BYTES: usize = 2000;
const EARLY_NOTES: usize = 300;
const INDEXED: usize = 4000;

#[derive(Clone)]
pub struct Request {
    pub number: u64,
    pub method: String,
    pub url: String,
    /// The resource type in lower case, such as `fetch` or `stylesheet`.
    pub kind: String,
    pub response: Option<ResponseInfo>,
    pub failure: Option<LoadFailure>,
    pub page: u64,
    /// Whether a listing has cleared it.
    pub read: Cell<bool>,
    /// Whether a wait has returned it.
    pub awaited: Cell<bool>,
    pub(crate) frame_id: String,
    pub(crate) started_ms: f64,
    /// When it was seen to have gone wrong.
    pub(crate) failed_ms: f64,
    pub(crate) id: String,
    pub(crate) session: Session,
    pub(crate) worker: Option<&'static str>,
    pub(crate) headers: Headers,
    /// `None` if the request has no body, and empty if the body did not come with the event.
    pub(crate) post_data: Option<String>,
    /// It was sent while a person had the tab, so its body may hold what they entered.
    pub(crate) is_by_person: bool,
    /// The start time on the browser's clock, in seconds.
    pub(crate) began: f64,
    pub(crate) ended: Option<f64>,
    pub(crate) transferred: u64,
    pub(crate) size: u64,
    pub(crate) route: Option<String>,
    pub(crate) is_mocked: bool,
    pub(crate) redirected_from: Option<u64>,
    pub(crate) redirected: bool,
    pub(crate) problem: Option<u64>,
    pub(crate) socket_messages: VecDeque<SocketMessage>,
    pub(crate) socket_total: usize,
    /// The headers on the wire, cookies included, from the `ExtraInfo` events.
    pub(crate) wire_sent: Option<Headers>,
    pub(crate) wire_received: Option<(Headers, u16)>,
}

impl Record for Request {
    fn bytes(&self) -> usize {
        let all = [
            Some(&self.headers),
            self.wire_sent.as_ref(),
            self.response.as_ref().map(|response| &response.headers),
            self.wire_received.as_ref().map(|(headers, _)| headers),
        ];
        let headers: usize =
            all.into_iter().flatten().flatten().map(|(name, value)| 80 + name.len() + value.len()).sum();
        let messages: usize = self.socket_messages.iter().map(|message| 40 + message.text.len()).sum();
        600 + self.url.len() + headers + messages + self.post_data.as_ref().map_or(0, String::len)
    }

    fn is_problem(&self) -> bool {
        self.problem.is_some()
    }
}

impl Request {
    fn new(id: &str, url: &str, kind: &str, source: &Source) -> Self {
        Self {
            number: 0,
            method: "GET".into(),
            url: shorten(url, KEPT_URL).into_owned(),
            kind: kind.to_ascii_lowercase(),
            response: None,
            failure: None,
            page: source.page,
            read: Cell::new(false),
            awaited: Cell::new(false),
            frame_id: String::new(),
            started_ms: now_ms(),
            failed_ms: 0.0,
            id: id.to_owned(),
            session: source.session.clone(),
            worker: source.worker,
            headers: Headers::new(),
            post_data: None,
            is_by_person: source.is_taken,
            began: 0.0,
            ended: None,
            transferred: 0,
            size: 0,
            route: None,
            is_mocked: false,
            redirected_from: None,
            redirected: false,
            problem: None,
            socket_messages: VecDeque::new(),
            socket_total: 0,
            wire_sent: None,
            wire_received: None,
        }
    }

    /// A response that CORS kept from the page has a status only on the wire.
    pub fn status(&self) -> Option<u16> {
        let on_the_wire =
            self.wire_received.as_ref().map(|(_, status)| *status).filter(|_| self.failure.is_some());
        self.response.as_ref().map(|response| response.status).or(on_the_wire)
    }

    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    pub fn has_outcome(&self) -> bool {
        self.response.is_some() || self.failure.is_some()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    pub fn mime_type(&self) -> &str {
        self.response.as_ref().map_or("", |response| &response.mime_type)
    }

    pub fn is_static(&self) -> bool {
        matches!(self.kind.as_str(), "image" | "stylesheet" | "script" | "font" | "media")
            || is_default_icon(&self.url)
    }

    pub fn went_wrong(&self) -> bool {
        self.problem.is_some()
    }

    fn add_socket_message(&mut self, sent: bool, text: &str) {
        if self.socket_messages.len() == KEPT_SOCKET_MESSAGES {
            self.socket_messages.pop_front();
        }
        self.socket_messages
            .push_back(SocketMessage { sent, text: shorten(text, KEPT_SOCKET_BYTES).into_owned() });
        self.socket_total += 1;
    }
}

/// The browser requests `/favicon.ico` by itself, so its absence is no fault of the page.
pub(crate) fn is_default_icon(url: &str) -> bool {
    url.splitn(4, '/').nth(3) == Some("favicon.ico")
}

/// A fact about a request that may come before the request itself.
pub(crate) enum Note {
    Sent(Headers),
    Received(Headers, u16),
    Routed { route: String, url: String, is_mocked: bool },
}

#[derive(Default)]
pub(crate) struct Index {
    /// The number of the latest hop of each protocol id.
    numbers: HashMap<String, u64>,
    early: VecDeque<(String, Note)>,
}

/// What `page/socket-routes.js` reports about a routed WebSocket.
#[derive(Deserialize)]
struct RoutedSocketEvent {
    id: String,
    event: String,
    data: String,
    route: String,
}

fn frame_text(frame: &SocketFrame) -> String {
    let bytes = frame.payload_data.trim_end_matches('=').len() * 3 / 4;
    if frame.opcode == 1 { frame.payload_data.clone() } else { format!("({bytes} binary bytes)") }
}

impl Logs {
    pub(crate) fn on_network(&mut self, event: &Event, source: &Source) {
        match event {
            Event::RequestSent(sent) => self.on_request(sent, source),
            Event::ResponseReceived(update) | Event::SocketOpened(update) => {
                self.amend(&update.request_id, |request| {
                    request.response = Some(update.response.clone());
                })
            }
            Event::DataReceived(update) => {
                self.amend(&update.request_id, |request| request.size += update.data_length)
            }
            // The request for a frame's document or a worker's script ends in another session than it began in.
            Event::RequestFinished(update) => self.amend(&update.request_id, |request| {
                (request.ended, request.transferred) =
                    (Some(update.timestamp), update.encoded_data_length as u64);
                request.session = source.session.clone();
            }),
            Event::RequestFailed(update) => self.amend(&update.request_id, |request| {
                request.ended = Some(update.timestamp);
                // Cancelling after the response is no failure: the page may just not need the rest of the body.
                request.failure = (!update.canceled || request.response.is_none()).then(|| update.failure());
            }),
            Event::HeadersSent(wire) => self.note(&wire.request_id, Note::Sent(wire.headers.clone())),
            Event::HeadersReceived(wire) => {
                self.note(&wire.request_id, Note::Received(wire.headers.clone(), wire.status_code))
            }
            Event::SocketCreated(socket) => {
                if socket.url.parse().is_ok_and(|url| firn_core::address::is_local(&url)) {
                    self.local_socket_page = Some(source.page);
                }
                self.begin(Request::new(&socket.request_id, &socket.url, "websocket", source))
            }
            Event::SocketSent(message) | Event::SocketReceived(message) => {
                self.amend(&message.request_id, |request| {
                    request.add_socket_message(
                        matches!(event, Event::SocketSent(_)),
                        &frame_text(&message.response),
                    );
                })
            }
            Event::StreamReceived(message) => {
                self.amend(&message.request_id, |request| request.add_socket_message(false, &message.data));
            }
            Event::SocketFailed(socket) => self.amend(&socket.request_id, |request| {
                request.failure =
                    socket.explanation.clone().or(Some(LoadFailure::network(&socket.error_message)))
            }),
            Event::SocketClosed(socket) => {
                self.amend(&socket.request_id, |request| request.ended = Some(0.0))
            }
            Event::BindingCalled(call) if call.name == SOCKET_BINDING => {
                serde_json::from_str(&call.payload)
                    .into_iter()
                    .for_each(|played| self.on_played(played, source));
            }
            _ => {}
        }
    }

    fn on_request(&mut self, sent: &RequestSent, source: &Source) {
        let (id, info) = (&sent.request_id, &sent.request);
        let former = self.index.numbers.get(id).copied();
        if let Some(response) = &sent.redirect_response {
            self.amend(id, |request| {
                (request.response, request.ended, request.redirected) =
                    (Some(response.clone()), Some(sent.timestamp), true);
            });
        }
        let is_repeat = former.is_some() && sent.redirect_response.is_none();
        if is_repeat || !["http", "file"].iter().any(|scheme| info.url.starts_with(scheme)) {
            return;
        }
        self.begin(Request {
            method: info.method.clone(),
            headers: info.headers.clone(),
            post_data: info.post_data.clone().or_else(|| info.has_post_data.then(String::new)),
            frame_id: sent.frame_id.clone(),
            began: sent.timestamp,
            started_ms: sent.wall_time * 1000.0,
            redirected_from: former,
            page: source.page + u64::from(sent.r#type == "Document" && sent.frame_id == source.main_frame),
            ..Request::new(id, &info.url, &sent.r#type, source)
        });
    }

    fn on_played(
        &mut self,
        RoutedSocketEvent { id, event, data, route }: RoutedSocketEvent,
        source: &Source,
    ) {
        let id = format!("played {}", shorten(&id, 40));
        match event.as_str() {
            "new" => self.begin(Request {
                route: Some(shorten(&route, 20).into_owned()),
                ..Request::new(&id, &data, "websocket", source)
            }),
            "passed" => {}
            "open" => self.amend(&id, |request| {
                request.response = Some(ResponseInfo { status: 101, ..ResponseInfo::default() })
            }),
            "blocked" => self.amend(&id, |request| {
                request.failure = Some(LoadFailure::new(FailureKind::Route, "blocked"))
            }),
            "close" => self.amend(&id, |request| request.ended = Some(0.0)),
            _ => self.amend(&id, |request| request.add_socket_message(event == "sent", &data)),
        }
    }

    /// The latest redirect hop of the request with this protocol id.
    pub(crate) fn request_with_id(&self, id: &str) -> Option<&Request> {
        self.requests.get(*self.index.numbers.get(id)?)
    }

    pub(crate) fn url_of(&self, id: &str) -> Option<&str> {
        Some(&self.request_with_id(id)?.url)
    }

    fn begin(&mut self, request: Request) {
        let id = request.id.clone();
        let number = self.requests.push(|number| Request { number, ..request });
        if self.index.numbers.len() >= INDEXED {
            self.index.numbers.retain(|_, number| self.requests.get(*number).is_some());
        }
        self.index.numbers.insert(id.clone(), number);
        let (own, others): (VecDeque<_>, _) = self.index.early.drain(..).partition(|(other, _)| *other == id);
        self.index.early = others;
        own.into_iter().for_each(|(_, note)| self.note(&id, note));
    }

    fn amend(&mut self, id: &str, change: impl FnOnce(&mut Request)) {
        let Some(&number) = self.index.numbers.get(id) else { return };
        self.requests.change(number, change);
        let is_new_problem = self.requests.get(number).is_some_and(|request| {
            let failed =
                request.failure.as_ref().is_some_and(|failure| failure.kind != FailureKind::Cancelled);
            request.problem.is_none()
                && (failed || request.status() >= Some(400))
                && !is_default_icon(&request.url)
        });
        if is_new_problem {
            let problem = self.next_problem();
            self.requests
                .change(number, |request| (request.problem, request.failed_ms) = (problem, now_ms()));
            if self
                .requests
                .get(number)
                .is_some_and(|request| request.kind == "script" && request.status() == Some(500))
            {
                self.refused_script_ms = now_ms();
            }
        }
    }

    /// Gives the note to the first hop that lacks one, or keeps it for a hop to come.
    pub(crate) fn note(&mut self, id: &str, note: Note) {
        let latest = self.index.numbers.get(id).and_then(|number| self.requests.get(*number));
        let hops = std::iter::successors(latest, |hop| self.requests.get(hop.redirected_from?));
        let lacking = hops.filter(|hop| {
            let was_on_the_wire = hop.response.as_ref().is_none_or(|response| !response.from_disk_cache);
            match &note {
                Note::Sent(_) => hop.wire_sent.is_none() && was_on_the_wire,
                Note::Received(..) => hop.wire_received.is_none() && was_on_the_wire,
                Note::Routed { url, .. } => {
                    hop.route.is_none() && !hop.redirected && hop.url == shorten(url, KEPT_URL)
                }
            }
        });
        let Some(number) = lacking.last().map(|hop| hop.number) else {
            if self.index.early.len() == EARLY_NOTES {
                self.index.early.pop_front();
            }
            return self.index.early.push_back((id.to_owned(), note));
        };
        self.requests.change(number, |hop| match note {
            Note::Sent(headers) => hop.wire_sent = Some(headers),
            Note::Received(headers, status) => hop.wire_received = Some((headers, status)),
            Note::Routed { route, is_mocked, .. } => (hop.route, hop.is_mocked) = (Some(route), is_mocked),
        });
    }
}
