//! Request and response bodies, which stay in the browser until they are asked for.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_chromium::cdp;
use firn_chromium::cdp::network::LARGEST_BODY;
use firn_core::duration::now_ms;
use firn_protocol::requests::Body;
use tokio::time::{Instant, timeout};

use super::requests::Request;
use super::{Reveal, logs_of};
use crate::host_rules;
use crate::page::{State, Tab};

pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
/// How long to wait for a body whose headers have only just come.
const REST_OF_BODY: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Request,
    Response,
}

/// The bytes, or why there are none.
pub type Content = Result<Vec<u8>, &'static str>;

/// `None` for binary data.
pub(crate) fn as_text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// The body as a reply has it, cut to `limit` bytes.
pub(crate) fn shown_body(content: Content, reveal: Reveal, limit: usize) -> Body {
    let bytes = match content {
        Ok(bytes) => bytes,
        Err(error) => return Body::Unavailable { error: error.into() },
    };
    let Some(text) = as_text(&bytes) else {
        // Credentials cannot be told from the rest of an upload or a binary message.
        let shown = if reveal.0 { &bytes[..bytes.len().min(limit)] } else { &[] };
        return Body::Base64 {
            bytes: bytes.len(),
            truncated: shown.len() < bytes.len(),
            base64: BASE64_STANDARD.encode(shown),
        };
    };
    // JSON is redacted by its structure, so it is cut only afterwards.
    let read = if text.starts_with(['{', '[']) {
        text.len()
    } else {
        text.floor_char_boundary(limit.saturating_mul(2))
    };
    let mut shown = reveal.body(&text[..read]);
    let kept = shown.floor_char_boundary(limit);
    let dropped_bytes = shown.len() - kept + text.len() - read;
    shown.truncate(kept);
    Body::Text { bytes: bytes.len(), truncated: dropped_bytes > 0, dropped_bytes, text: shown }
}

/// The body of the request or of its response. `None` if that side has no body.
pub async fn content(tab: &Tab, request: &Request, side: Side) -> Option<Content> {
    let command = match (side, &request.post_data) {
        (Side::Request, None) => return None,
        (Side::Request, _) if request.is_by_person => {
            return Some(Err("it was sent while a person had the tab"));
        }
        (Side::Request, Some(data)) if !data.is_empty() => return Some(Ok(data.clone().into_bytes())),
        (Side::Request, Some(_)) => cdp::network::post_data(&request.id),
        (Side::Response, _) => cdp::network::response_body(&request.id),
    };
    let mut request = request.clone();
    if side == Side::Response {
        let status = request.response.as_ref()?.status;
        if request.redirected
            || request.method == "HEAD"
            || matches!(status, 101 | 204 | 205)
            || matches!(request.kind.as_str(), "preflight" | "eventsource")
        {
            return None;
        }
        if now_ms() - request.started_ms < PATIENCE.as_secs_f64() * 1000.0 {
            let latest = |_: &State| logs_of(tab).requests.get(request.number).is_none_or(Request::has_ended);
            _ = tab.wait_for(Instant::now() + REST_OF_BODY, latest).await;
        }
        request = logs_of(tab).requests.get(request.number).cloned().unwrap_or(request);
        if host_rules::default_objection(tab, &request.url).is_some() {
            return Some(Err("its host is link-local or a cloud's metadata service"));
        }
        if request.size > LARGEST_BODY {
            return Some(Err("it is larger than 20 MB"));
        }
    }
    if tab.dialog().is_some() {
        return Some(Err("a dialog is open"));
    }
    Some(match timeout(PATIENCE, request.session.call(command)).await {
        Ok(Ok(body)) => body.into_bytes().map_err(|_| "it is garbled"),
        Ok(Err(_)) if side == Side::Request || request.has_ended() => Err("the browser has not kept it"),
        // A stream, or a body that the page does not read, never ends. This gives what has come.
        Ok(Err(_)) => {
            match timeout(PATIENCE, request.session.call(cdp::network::body_so_far(&request.id))).await {
                Ok(Ok(reply)) if !reply.buffered_data.is_empty() => {
                    BASE64_STANDARD.decode(reply.buffered_data).map_err(|_| "it is garbled")
                }
                _ => Err("it has not arrived yet"),
            }
        }
        Err(_) => Err("the page does not answer"),
    })
}
