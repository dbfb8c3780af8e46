//! A request as a line of a listing, and in full.

use std::collections::BTreeMap;
use std::fmt;

use firn_core::text::{byte_size, count, inert, inert_line, quote, shorten};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Body {
    Text { bytes: usize, truncated: bool, dropped_bytes: usize, text: String },
    Base64 { bytes: usize, truncated: bool, base64: String },
    Unavailable { error: String },
}

/// Text goes on lines of its own, each behind a bar, so that it cannot pass for anything else.
impl fmt::Display for Body {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unavailable { error } => write!(out, "unavailable: {error}"),
            Self::Base64 { bytes, .. } => write!(out, "{}, binary", byte_size(*bytes as u64)),
            Self::Text { bytes, dropped_bytes, text, .. } => {
                out.write_str(&byte_size(*bytes as u64))?;
                inert(text).lines().try_for_each(|line| write!(out, "\n| {line}"))?;
                if *dropped_bytes > 0 {
                    write!(out, "\n… {}: use network ID --all", count(*dropped_bytes, "more byte"))?;
                }
                Ok(())
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RequestLine {
    pub request_id: String,
    pub url: String,
    pub method: String,
    pub resource_type: String,
    pub status: Option<u16>,
    pub ok: bool,
    pub mime_type: String,
    pub started_at: String,
    pub ended_at: Option<String>,
    pub duration_ms: Option<f64>,
    pub bytes: u64,
    pub failed: bool,
    pub failure_reason: Option<String>,
    /// Such as `worker`, `cache`, `route 2` and `earlier page`.
    pub marks: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub earlier_page: bool,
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

/// The phases of HAR, in milliseconds. -1 is a phase that did not happen.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Phases {
    pub blocked: f64,
    pub dns: f64,
    pub connect: f64,
    pub ssl: f64,
    pub send: f64,
    pub wait: f64,
    pub receive: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RequestDetail {
    #[serde(flatten)]
    pub line: RequestLine,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirected_from: Option<String>,
    pub timing: Phases,
    /// Several values of one header are joined by line breaks.
    pub request_headers: BTreeMap<String, String>,
    pub request_post_data: Option<Body>,
    pub response_headers: BTreeMap<String, String>,
    pub body: Option<Body>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<SocketMessage>,
    pub dropped_messages: usize,
}

impl fmt::Display for RequestDetail {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.line)?;
        self.redirected_from.iter().try_for_each(|from| write!(out, "\nredirected from {from}"))?;
        let Phases { blocked, dns, connect, ssl, send, wait, receive } = self.timing;
        let phases = [
            ("blocked", blocked),
            ("dns", dns),
            ("connect", connect),
            ("ssl", ssl),
            ("send", send),
            ("wait", wait),
            ("receive", receive),
        ];
        let phases = phases.into_iter().filter(|(_, ms)| *ms > 0.0);
        let phases: Vec<_> = phases.map(|(name, ms)| format!("{name} {ms}ms")).collect();
        if !phases.is_empty() {
            write!(out, "\ntiming {}", phases.join(", "))?;
        }
        for (sign, headers, body) in
            [('>', &self.request_headers, &self.request_post_data), ('<', &self.response_headers, &self.body)]
        {
            for (name, values) in headers {
                for value in values.split('\n') {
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SocketMessage {
    pub sent: bool,
    pub text: String,
}
