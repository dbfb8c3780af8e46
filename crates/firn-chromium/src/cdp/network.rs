//! `Network`, and the streams of `IO`.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::Session;
use crate::command::{commands, payloads};
use crate::events::Headers;

/// The browser keeps no larger body.
pub const LARGEST_BODY: u64 = 20_000_000;
/// The bodies that the browser keeps for each tab.
const KEPT_BODY_BYTES: u64 = 100_000_000;

payloads! {
    Body { #[serde(alias = "body", alias = "postData")] data: String, base64_encoded: bool, eof: bool }
    /// `buffered_data` is base64.
    Buffered { buffered_data: String }
    Resource { stream: Option<String> }
    Loaded { resource: Resource }
    Blob { uuid: String }
}

impl Body {
    pub fn into_bytes(self) -> Result<Vec<u8>, base64::DecodeError> {
        if self.base64_encoded { BASE64_STANDARD.decode(self.data) } else { Ok(self.data.into_bytes()) }
    }
}

commands! {
    enable() = "Network.enable" {};
    enable_with_bodies() =
        "Network.enable" {"maxTotalBufferSize": KEPT_BODY_BYTES, "maxResourceBufferSize": LARGEST_BODY, "maxPostDataSize": 64_000};
    /// Lets bodies outlive their page, in a browser that can.
    keep_bodies() = "Network.configureDurableMessages" {"maxTotalBufferSize": KEPT_BODY_BYTES, "maxResourceBufferSize": LARGEST_BODY};
    keep_no_bodies() = "Network.configureDurableMessages" {};
    disable_cache(disabled: bool) = "Network.setCacheDisabled" {"cacheDisabled": disabled};
    bypass_service_workers(bypass: bool) = "Network.setBypassServiceWorker" {"bypass": bypass};
    set_extra_headers(headers: &Headers) = "Network.setExtraHTTPHeaders" {"headers": headers};
    response_body(request: &str) -> Body = "Network.getResponseBody" {"requestId": request};
    post_data(request: &str) -> Body = "Network.getRequestPostData" {"requestId": request};
    body_so_far(request: &str) -> Buffered = "Network.streamResourceContent" {"requestId": request};
    /// Loads a URL as DevTools does: with the page's cookies, and unseen by it.
    load(frame: &str, url: &str) -> Loaded = "Network.loadNetworkResource" {
        "frameId": frame, "url": url, "options": {"disableCache": false, "includeCredentials": true},
    };
    resolve_blob(object: &str) -> Blob = "IO.resolveBlob" {"objectId": object};
    read(stream: &str) -> Body = "IO.read" {"handle": stream, "size": 1 << 20};
    close(stream: &str) = "IO.close" {"handle": stream};
}

impl Session {
    /// Gives `take` each piece of the stream, closes it, and returns how many bytes there were.
    pub async fn read_stream(
        &self,
        stream: &str,
        mut take: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<u64> {
        let reading = async {
            let mut total = 0;
            loop {
                let piece =
                    self.call(read(stream)).await.map_err(|_| io::Error::other("the browser broke off"))?;
                let (is_last, bytes) = (piece.eof, piece.into_bytes().map_err(io::Error::other)?);
                take(&bytes)?;
                total += bytes.len() as u64;
                if is_last {
                    return Ok(total);
                }
            }
        };
        let outcome = reading.await;
        self.send(close(stream));
        outcome
    }
}
