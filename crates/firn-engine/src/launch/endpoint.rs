//! Opening the WebSocket of a browser that firn did not start.

use std::path::Path;
use std::time::Duration;

use firn_chromium::{Dialer, EndpointError, Socket};
use firn_core::address::is_local;
use firn_core::remote::place_of;
use firn_core::text::{quote, shorten};
use firn_core::{Code, Error, Hint, Result, redact};
use tokio::time::timeout;
use url::Url;

/// A hosted browser starts during the handshake, and the user's own Chrome may wait for their consent.
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(60);
pub(crate) const QUESTION_LIMIT: Duration = Duration::from_secs(10);

pub(crate) fn endpoint_error(url: &Url, fault: EndpointError) -> Error {
    let place = place_of(url.as_str());
    match fault {
        EndpointError::Unreachable(cause) => Error::new(
            Code::EndpointUnreachable,
            format!("cannot reach {place}: {cause}"),
            match cause.contains("certificate") {
                true => "name its authority's certificate in SSL_CERT_FILE",
                false => "check the address, and that it is running",
            },
        ),
        EndpointError::Answered(status, body) => {
            let said = body["value"]["message"].as_str().or(body.as_str()).unwrap_or_default();
            let said = redact::text(&said.lines().take(2).collect::<Vec<_>>().join(" ")).into_owned();
            let said = Some(shorten(&said, 400)).filter(|said| !said.is_empty() && !said.starts_with('<'));
            Error::new(
                Code::EndpointRefused,
                format!(
                    "{place} answered {status}{}",
                    said.map_or(String::new(), |said| format!(": {}", quote(&said)))
                ),
                match status {
                    401 | 403 => "check its token, in the URL or the headers",
                    404 => "check its port and path; a browser's own path changes at each start",
                    _ => "see the endpoint's log",
                },
            )
        }
    }
}

pub(crate) async fn within<T>(
    limit: Duration,
    url: &Url,
    asking: impl Future<Output = Result<T, EndpointError>>,
) -> Result<T> {
    let late = || Err(EndpointError::Unreachable(format!("it gave no answer in {}s", limit.as_secs())));
    timeout(limit, asking).await.unwrap_or_else(|_| late()).map_err(|fault| endpoint_error(url, fault))
}

/// Fixes the WebSocket URL that an endpoint reports: behind a tunnel or in a container, it has the inner address.
pub(crate) fn as_seen_from(asked: &Url, mut named: Url) -> Url {
    let is_inner = is_local(&named) || named.host_str() == Some("0.0.0.0");
    if is_inner || named.host() == asked.host() {
        let is_secure = asked.scheme() == "https";
        if is_inner || (is_secure && named.scheme() == "ws") {
            _ = named.set_scheme(if is_secure { "wss" } else { "ws" });
            _ = named.set_host(asked.host_str());
            _ = named.set_port(asked.port());
        }
        _ = named.set_username(asked.username());
        _ = named.set_password(asked.password());
        named.set_query(named.query().or(asked.query()).map(str::to_owned).as_deref());
    }
    named
}

/// `url` is the WebSocket, or the HTTP address that names it.
pub(crate) async fn open(mut dialer: Dialer, mut url: Url) -> Result<Socket> {
    if url.scheme().starts_with("http") {
        let base = url.path().trim_end_matches('/').trim_end_matches("/json/version").to_owned();
        url.set_path(&format!("{base}/json/version"));
        let about = within(QUESTION_LIMIT, &url, dialer.ask("GET", &url, None, QUESTION_LIMIT * 2)).await?;
        let named = about["webSocketDebuggerUrl"].as_str().and_then(|named| Url::parse(named).ok());
        let named = named.filter(|named| named.scheme().starts_with("ws")).ok_or_else(|| {
            Error::new(
                Code::EndpointRefused,
                format!("{} is no browser's debugging address", place_of(url.as_str())),
                Hint::GiveDebuggingPort,
            )
        })?;
        let named = as_seen_from(&url, named);
        // The headers were given for one host, and must not go to another.
        dialer.headers.retain(|_, _| named.host() == url.host());
        url = named;
    }
    // A page's own socket answers most calls too, but cannot open a second tab.
    if url.path().starts_with("/devtools/page/") {
        return Err(Error::invalid(
            "that is the socket of one page",
            "give the browser's, which /json/version names",
        ));
    }
    within(HANDSHAKE_LIMIT, &url, dialer.open(&url)).await
}

/// Reads the WebSocket URL from `DevToolsActivePort`, which Chrome writes once remote debugging is allowed.
pub(crate) fn address_in(profile: &Path) -> Result<String> {
    let text = std::fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
    let mut lines = text.lines().map(str::trim);
    match (lines.next().and_then(|port| port.parse::<u16>().ok()), lines.next()) {
        (Some(port), Some(path)) if path.starts_with('/') => Ok(format!("ws://127.0.0.1:{port}{path}")),
        _ => Err(Error::new(
            Code::EndpointUnreachable,
            format!("no browser on {} allows remote debugging", profile.display()),
            "start Chrome 144 or later, and allow it at chrome://inspect/#remote-debugging",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_socket_gets_credentials_only_on_the_host_that_was_asked_and_never_loses_tls() {
        for (asked, named, used) in [
            ("http://box:9000/json/version", "ws://127.0.0.1:9222/b/1", "ws://box:9000/b/1"),
            ("https://u:p@box/json/version?t=1", "ws://box:3000/b/1", "wss://u:p@box/b/1?t=1"),
            ("https://u:p@box/json/version?t=1", "wss://other/b/1", "wss://other/b/1"),
            ("http://box:4444/", "ws://box:5555/cdp", "ws://box:5555/cdp"),
        ] {
            assert_eq!(as_seen_from(&asked.parse().unwrap(), named.parse().unwrap()).as_str(), used);
        }
    }
}
