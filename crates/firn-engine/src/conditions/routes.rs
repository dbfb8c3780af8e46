//! What is to be done with the requests that fit a pattern.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::str::FromStr;
use std::time::Duration;

use firn_core::duration::Span;
use firn_core::pattern::UrlPattern;
use firn_core::text::{byte_size, count, inert_line};
use firn_core::{Error, Result, redact};
use serde_json::{Value, json};

use super::Archive;

/// The browser sets these itself, and refuses a request that has them.
const RESERVED: &[&str] =
    &["host", "content-length", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"];

#[derive(Clone)]
pub struct Header {
    pub name: String,
    pub value: String,
}

impl Header {
    /// Whether a listing would hide its value.
    pub fn is_credential(&self) -> bool {
        firn_core::redact::header(&self.name, &self.value) != self.value
    }
}

impl FromStr for Header {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The text may hold a token, so it is not repeated.
        let invalid = |cause: &str| Error::invalid(format!("a header {cause}"), "write it like 'X-Debug: 1'");
        let (name, value) = text.split_once(':').ok_or_else(|| invalid("has no colon"))?;
        if name.is_empty()
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        {
            return Err(invalid("has a name that is not one word"));
        }
        if value.contains(char::is_control) || value.len() > 16_000 {
            return Err(invalid("must be one line of up to 16 KB"));
        }
        if RESERVED.iter().any(|reserved| name.eq_ignore_ascii_case(reserved)) {
            return Err(Error::invalid(format!("the browser sets {name} itself"), "leave that header out"));
        }
        Ok(Self { name: name.to_owned(), value: value.trim().to_owned() })
    }
}

#[derive(Clone)]
pub struct Mock {
    pub status: u16,
    pub headers: Vec<Header>,
    pub body: Vec<u8>,
}

impl Mock {
    pub(crate) fn new(status: u16, media_type: &str, body: Vec<u8>) -> Self {
        Self { status, headers: vec![Header { name: "Content-Type".into(), value: media_type.into() }], body }
    }

    /// Adds a missing `Content-Type`, guessed from `file_name` or else from the body.
    pub fn typed(mut self, file_name: &str) -> Self {
        let by_name = firn_core::text::content_type(file_name);
        let media_type = match () {
            () if let Some(media_type) = &by_name => media_type,
            _ if serde_json::from_slice::<serde::de::IgnoredAny>(&self.body).is_ok() => "application/json",
            _ if self.body.trim_ascii_start().starts_with(b"<") => "text/html; charset=utf-8",
            _ if std::str::from_utf8(&self.body).is_ok() => "text/plain; charset=utf-8",
            _ => "application/octet-stream",
        };
        if !self.headers.iter().any(|header| header.name.eq_ignore_ascii_case("content-type")) {
            self.headers.extend(Self::new(0, media_type, Vec::new()).headers);
        }
        self
    }
}

/// How a request is changed on its way out. A header with no value is removed.
#[derive(Clone, Default)]
pub struct Change {
    pub url: Option<String>,
    pub method: Option<String>,
    pub headers: Vec<Header>,
    pub body: Option<String>,
}

pub enum RouteAction {
    Block,
    Mock(Mock),
    Pass(Change),
    /// Answers by the URL's path, for firn's own pages.
    Serve(Rc<dyn Fn(&str) -> Mock>),
    Replay(Archive),
    BlockSocket,
    PassSocket,
    /// Mocks a WebSocket server: sends each greeting, and answers a message containing `reply.0` with `reply.1`.
    MockSocket {
        greetings: Vec<String>,
        replies: Vec<(String, String)>,
    },
}

pub struct Route {
    pub number: u32,
    pub pattern: UrlPattern,
    pub method: Option<String>,
    pub resource_type: Option<String>,
    pub times: Option<u32>,
    pub delay: Duration,
    pub treatment: RouteAction,
    pub hits: Cell<u32>,
}

impl Route {
    pub fn new(pattern: UrlPattern, treatment: RouteAction) -> Self {
        Self {
            number: 0,
            pattern,
            method: None,
            resource_type: None,
            times: None,
            delay: Duration::ZERO,
            treatment,
            hits: Cell::new(0),
        }
    }

    pub fn is_for_sockets(&self) -> bool {
        matches!(
            self.treatment,
            RouteAction::BlockSocket | RouteAction::PassSocket | RouteAction::MockSocket { .. }
        )
    }

    pub(super) fn is_spent(&self) -> bool {
        self.times.is_some_and(|times| self.hits.get() >= times)
    }

    pub(super) fn label(&self) -> String {
        format!("route {}", self.number)
    }

    pub(super) fn fits(&self, url: &str, method: &str, resource_type: &str) -> bool {
        // The `Fetch` domain reports both fetch and XHR requests as XHR.
        let family = |kind: &str| kind.to_ascii_lowercase().replace("fetch", "xhr");
        !self.is_for_sockets()
            && !self.is_spent()
            && self.method.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(method))
            && self.resource_type.as_ref().is_none_or(|wanted| family(wanted) == family(resource_type))
            && self.pattern.regex.is_match(url)
    }

    /// The route in the form that `page/socket-routes.js` takes. `None` unless it is for WebSockets.
    pub(super) fn socket_rule(&self) -> Option<Value> {
        let (greetings, replies) = match &self.treatment {
            RouteAction::BlockSocket | RouteAction::PassSocket => (&[][..], &[][..]),
            RouteAction::MockSocket { greetings, replies } => (&greetings[..], &replies[..]),
            _ => return None,
        };
        Some(json!({
            "route": self.label(), "source": self.pattern.regex.as_str(), "delay": self.delay.as_millis() as u64,
            "blocks": matches!(self.treatment, RouteAction::BlockSocket), "passes": matches!(self.treatment, RouteAction::PassSocket), "greetings": greetings, "replies": replies,
        }))
    }
}

impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pattern = Some(redact::text(&self.pattern.text).into_owned());
        let chosen =
            [&self.method, &pattern, &self.resource_type].into_iter().flatten().cloned().collect::<Vec<_>>();
        let mut deeds = Vec::from_iter((!self.delay.is_zero()).then(|| format!("wait {}", Span(self.delay))));
        match &self.treatment {
            RouteAction::Block => deeds.push("block".into()),
            RouteAction::PassSocket => deeds.push("pass WebSockets on".into()),
            RouteAction::BlockSocket => deeds.push("block WebSockets".into()),
            RouteAction::Serve(_) | RouteAction::MockSocket { .. } => deeds.push("play the server".into()),
            RouteAction::Replay(archive) => {
                deeds.push(format!("replay {}", count(archive.answers(), "answer")))
            }
            RouteAction::Mock(mock) => {
                deeds.push(format!("answer {} with {}", mock.status, byte_size(mock.body.len() as u64)))
            }
            RouteAction::Pass(change) => {
                deeds.extend(change.url.iter().map(|url| format!("send to {}", redact::text(url))));
                deeds.extend(change.method.iter().map(|method| format!("send as {method}")));
                deeds.extend(change.headers.iter().map(|header| {
                    format!("{} {}", if header.value.is_empty() { "remove" } else { "set" }, header.name)
                }));
                deeds.extend(change.body.iter().map(|_| "replace the body".to_owned()));
            }
        }
        deeds.extend(self.times.map(|times| count(times as usize, "time")));
        out.write_str(&inert_line(&format!("{} {}: {}", self.label(), chosen.join(" "), deeds.join(", "))))
    }
}
