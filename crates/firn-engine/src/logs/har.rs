//! Requests as HAR 1.2.

use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::duration::iso_time;
use firn_core::{Error, Result};
use firn_os::files::Staged;
use firn_protocol::requests::Phases;
use serde_json::{Value, json};

use super::Reveal;
use super::bodies::{Side, as_text, content};
use super::reports::tenths;
use super::requests::Request;
use crate::page::Tab;

fn named(pairs: impl IntoIterator<Item = (String, String)>) -> Vec<Value> {
    pairs.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn cookie(pair: &str) -> Option<(String, String)> {
    pair.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
}

impl Request {
    /// The request as a HAR entry, without bodies.
    pub(crate) fn har_entry(&self, reveal: Reveal) -> Value {
        let url = reveal.url(&self.url);
        let query: Vec<_> = url::Url::parse(&url)
            .iter()
            .flat_map(|url| url.query_pairs().into_owned().collect::<Vec<_>>())
            .collect();
        let (sent, received) =
            (self.header_pairs(Side::Request, reveal), self.header_pairs(Side::Response, reveal));
        let sent_cookies = sent
            .iter()
            .filter(|(name, _)| name == "cookie")
            .flat_map(|(_, all)| all.split(';').filter_map(cookie));
        let set_cookies = received
            .iter()
            .filter(|(name, _)| name == "set-cookie")
            .filter_map(|(_, one)| cookie(one.split(';').next()?));
        let response = self.response.clone().unwrap_or_default();
        let version = match response.protocol.as_str() {
            "h2" => "HTTP/2.0",
            "h3" => "HTTP/3.0",
            "http/1.0" => "HTTP/1.0",
            _ => "HTTP/1.1",
        };
        let phases = self.phases();
        let Phases { blocked, dns, connect, send, wait, receive, .. } = phases;
        let total = [blocked, dns, connect, send, wait, receive].iter().map(|ms| ms.max(0.0)).sum();
        let mut entry = json!({
            "startedDateTime": iso_time(self.started_ms), "time": tenths(total), "timings": phases, "cache": {},
            "_resourceType": self.kind,
            "request": {
                "method": self.method, "url": url, "httpVersion": version, "queryString": named(query),
                "cookies": named(sent_cookies), "headers": named(sent.clone()), "headersSize": -1, "bodySize": -1,
            },
            "response": {
                "status": self.status().unwrap_or_default(), "statusText": response.status_text, "httpVersion": version,
                "cookies": named(set_cookies), "headers": named(received.clone()), "headersSize": -1, "bodySize": -1,
                "redirectURL": reveal.url(self.header(Side::Response, "location").unwrap_or_default()),
                "content": {"size": self.size, "mimeType": self.header(Side::Response, "content-type").unwrap_or("x-unknown")},
                "_transferSize": self.transferred,
            },
        });
        if let Some(failure) = &self.failure {
            entry["response"]["_failureText"] = reveal.log(&failure.text).into();
        }
        if self.kind == "websocket" {
            let messages = self.socket_messages.iter().map(|message| {
                let kind = if message.sent { "send" } else { "receive" };
                json!({"type": kind, "opcode": 1, "time": self.started_ms / 1000.0, "data": reveal.body(&message.text)})
            });
            entry["_webSocketMessages"] = messages.collect();
        }
        entry
    }

    /// Redacts a response body for storing. Code loses only what looks like a token, so that it still runs.
    pub fn storable(&self, bytes: Vec<u8>, reveal: Reveal) -> Vec<u8> {
        match as_text(&bytes) {
            Some(text) if self.is_static() => reveal.url(text).into_bytes(),
            Some(text) => reveal.body(text).into_bytes(),
            None => bytes,
        }
    }
}

pub(crate) async fn add_post_data(tab: &Tab, request: &Request, entry: &mut Value, reveal: Reveal) {
    if let Some(Ok(bytes)) = content(tab, request, Side::Request).await {
        let media_type = request.header(Side::Request, "content-type").unwrap_or_default();
        entry["request"]["bodySize"] = bytes.len().into();
        entry["request"]["postData"] = json!({"mimeType": media_type, "text": reveal.body(&String::from_utf8_lossy(&bytes)), "params": []});
    }
}

/// Writes one entry at a time. Returns how many bodies the browser could not give.
pub async fn write_har(
    tab: &Tab,
    requests: &[Request],
    path: &Path,
    overwrite: bool,
    bodies: bool,
    reveal: Reveal,
) -> Result<usize> {
    let (mut file, mut missing) = (Staged::private(path, overwrite)?, 0);
    let failed = |cause| Error::file("write", path, &cause);
    let creator = json!({"name": "firn", "version": env!("CARGO_PKG_VERSION")});
    write!(file, r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#).map_err(failed)?;
    for (index, request) in requests.iter().enumerate() {
        let mut entry = request.har_entry(reveal);
        if bodies {
            add_post_data(tab, request, &mut entry, reveal).await;
            let content = &mut entry["response"]["content"];
            match super::content(tab, request, Side::Response)
                .await
                .map(|bytes| bytes.map(|bytes| request.storable(bytes, reveal)))
            {
                Some(Ok(bytes)) => match as_text(&bytes) {
                    Some(text) => content["text"] = text.into(),
                    None => {
                        (content["text"], content["encoding"]) =
                            (BASE64_STANDARD.encode(bytes).into(), "base64".into())
                    }
                },
                Some(Err(cause)) => (content["comment"], missing) = (cause.into(), missing + 1),
                None => {}
            }
        }
        let line = format!("{}\n{entry}", if index > 0 { "," } else { "" });
        file.write_all(line.as_bytes()).map_err(failed)?;
    }
    file.write_all(b"\n]}}\n").map_err(failed)?;
    file.publish().map(|()| missing)
}
