//! An API test: one request, and what its response must be.

use std::fmt::Write;
use std::io::{ErrorKind, Read};
use std::net::SocketAddr;
use std::time::Duration;

use firn_core::address::is_local;
use firn_core::boundary::{Refusal, Server, system_resolver};
use firn_core::cookies::Cookie;
use firn_core::duration::Span;
use firn_core::proxy::Proxy;
use firn_core::text::{decode_lossy, inert, inert_line, quote_short, shorten};
use firn_core::{Code, Error, Result, redact};
use firn_os::http;
use ureq::http::{HeaderMap, HeaderValue, Request, Response};
use url::Url;

use super::{RunningAttempt, mismatch, require_json};
use crate::browsers::RunBrowser;
use crate::plan::Exchange;
use crate::report::FileRole;

const LARGEST_BODY: u64 = 20_000_000;
const LOGGED_BODY: usize = 20_000;
const HINT: &str = "compare the exchange in the test's log with the service's log";

/// The `Cookie` header that a browser would send on a top-level navigation to `url`.
fn cookie_header(mut cookies: Vec<Cookie>, url: &Url) -> String {
    let (host, path) = (url.host_str().unwrap_or_default(), url.path());
    let is_on_site = |site: &str| {
        Url::parse(site).is_ok_and(|site| {
            format!(".{host}").ends_with(&format!(".{}", site.host_str().unwrap_or_default()))
        })
    };
    cookies.retain(|cookie| {
        cookie.is_for_host(host)
            && path
                .strip_prefix(&cookie.path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || cookie.path.ends_with('/'))
            && (!cookie.secure || url.scheme() == "https" || is_local(url))
            && cookie.partition_key.as_ref().is_none_or(|partition| is_on_site(&partition.top_level_site))
    });
    cookies.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
    cookies.iter().map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect::<Vec<_>>().join("; ")
}

fn transcribe(log: &mut String, sign: char, first: &str, headers: &HeaderMap, body: &str) {
    _ = writeln!(log, "{sign} {}", redact::text(first));
    for (name, value) in headers {
        _ = writeln!(
            log,
            "{sign} {name}: {}",
            inert_line(&redact::header(name.as_str(), &String::from_utf8_lossy(value.as_bytes())))
        );
    }
    _ = writeln!(log, "{}\n", inert(&shorten(&redact::body(&firn_core::secrets::scrub(body)), LOGGED_BODY)));
}

fn unpacked(headers: &HeaderMap, bytes: Vec<u8>) -> std::io::Result<Vec<u8>> {
    let encoding =
        headers.get("content-encoding").and_then(|value| value.to_str().ok()).unwrap_or("identity");
    let reader: Box<dyn Read> = match encoding.to_ascii_lowercase().as_str() {
        "gzip" if !bytes.is_empty() => Box::new(flate2::read::MultiGzDecoder::new(&bytes[..])),
        "deflate" if !bytes.is_empty() => Box::new(flate2::read::ZlibDecoder::new(&bytes[..])),
        _ => return Ok(bytes),
    };
    let mut plain = Vec::new();
    let read = reader.take(LARGEST_BODY).read_to_end(&mut plain);
    read.map(|_| plain).map_err(|cause| std::io::Error::new(ErrorKind::InvalidData, cause))
}

/// Checks the host rules, and returns the addresses to connect to. `None` leaves resolving to the HTTP client.
fn judged_addresses(
    running: &RunningAttempt,
    url: &Url,
    proxy: Option<&Proxy>,
) -> Result<Option<Vec<SocketAddr>>> {
    let plan = running.run.plan;
    let destinations = plan.destinations.clone().and(running.run.run_host.saved_policy(&plan.profile)?);
    let Some(server) = Server::of(url).filter(|_| !destinations.is_empty()) else { return Ok(None) };
    match proxy {
        Some(_) if destinations.is_about_addresses() => Err(Error::new(
            Code::Unsupported,
            "a rule about addresses cannot be enforced on an API test that goes through a proxy",
            "add its host to no_proxy, or use rules about names",
        )),
        Some(_) => {
            destinations.judge_name(&server).map(|()| None).map_err(|rule| rule.not_loaded(url.as_str()))
        }
        None => destinations.admit(&server, system_resolver).map(Some).map_err(|refusal| match refusal {
            Refusal::Blocked(rule) => rule.not_loaded(url.as_str()),
            Refusal::Unresolved(cause) => {
                Error::new(Code::TestFailed, format!("{url} did not answer: {cause}"), "check the URL")
            }
        }),
    }
}

/// Sends the request on a separate thread, so that an interrupt need not wait for the server.
fn send(
    running: &RunningAttempt,
    url: &Url,
    request: Request<Option<String>>,
    reads_body: bool,
) -> Result<Response<String>> {
    let timeout = Span(running.timeout);
    let proxy = running.run.run_host.proxies()?.serving(url)?;
    let agent =
        http::agent(url, running.timeout, proxy.as_ref(), judged_addresses(running, url, proxy.as_ref())?)?;
    let (done, outcome) = std::sync::mpsc::channel();
    let exchange = move || {
        let (head, body) = request.into_parts();
        let body = body.map_or(ureq::SendBody::none(), |text| {
            ureq::SendBody::from_owned_reader(std::io::Cursor::new(text))
        });
        let request =
            agent.configure_request(Request::from_parts(head, body)).allow_non_standard_methods(true).build();
        let (head, mut body) = agent.run(request)?.into_parts();
        // A streamed body may never end, so it is read only if the test asserts on it.
        let is_short = body.content_length().is_some_and(|length| length <= LOGGED_BODY as u64 * 50);
        let bytes = if reads_body || is_short {
            unpacked(&head.headers, body.with_config().limit(LARGEST_BODY).read_to_vec()?)?
        } else {
            Vec::new()
        };
        Ok::<_, ureq::Error>(Response::from_parts(head, decode_lossy(&bytes).into_owned()))
    };
    std::thread::spawn(move || done.send(exchange()));
    loop {
        match outcome.recv_timeout(Duration::from_millis(25)) {
            Ok(outcome) => {
                let failed = |cause| {
                    Error::new(
                        Code::TestFailed,
                        match cause {
                            ureq::Error::Timeout(_) => format!("{url} did not answer in {timeout}"),
                            ureq::Error::Io(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                                format!("{url} broke off its answer")
                            }
                            ureq::Error::Io(cause) if cause.kind() == ErrorKind::InvalidData => {
                                format!("cannot read the answer of {url}: {cause}")
                            }
                            ureq::Error::Io(cause) => format!("{url} did not answer: {cause}"),
                            cause => format!("{url} did not answer: {cause}"),
                        },
                        "check the URL, and the service's log",
                    )
                };
                return outcome.map_err(failed).map_err(|mut error| {
                    error.message.extend(proxy.map(|proxy| format!(" (through the proxy {})", proxy.server)));
                    error
                });
            }
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => running.run.require_uninterrupted()?,
            Err(cause) => return Err(Error::internal(cause)),
        }
    }
}

pub(super) fn run(
    running: &mut RunningAttempt,
    session: Option<&RunBrowser>,
    exchange: &Exchange,
) -> Result<()> {
    let Exchange { method, url, headers, body, expect, .. } = exchange;
    let cookies = session
        .map(|session| session.export(&[]))
        .transpose()?
        .map(|login| cookie_header(login.cookies, url));
    let (own_cookies, others): (Vec<_>, Vec<_>) =
        headers.iter().cloned().partition(|(name, _)| name.eq_ignore_ascii_case("cookie"));
    let cookies: Vec<_> = own_cookies
        .into_iter()
        .map(|(_, value)| value)
        .chain(cookies)
        .filter(|one| !one.is_empty())
        .collect();
    let has_length = headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-length"));
    let length = body
        .as_ref()
        .map(String::len)
        .or(["POST", "PUT", "PATCH"].contains(&method.as_str()).then_some(0))
        .filter(|_| !has_length);
    let added = [
        (!cookies.is_empty()).then(|| ("cookie".to_owned(), cookies.join("; "))),
        length.map(|length| ("content-length".into(), length.to_string())),
    ];
    let request = others
        .into_iter()
        .chain(added.into_iter().flatten())
        .fold(Request::builder().method(method.as_str()).uri(url.as_str()), |request, (name, value)| {
            request.header(name, value)
        });
    let request = request.body(body.clone()).map_err(|cause| {
        Error::new(Code::TestFailed, format!("cannot make the request: {cause}"), "check its URL and headers")
    })?;

    let mut log = String::new();
    transcribe(
        &mut log,
        '>',
        &format!("{method} {url}"),
        request.headers(),
        body.as_deref().unwrap_or_default(),
    );
    let response = send(running, url, request, expect.text.is_some() || expect.json.is_some());
    response.iter().for_each(|response| {
        transcribe(&mut log, '<', response.status().as_str(), response.headers(), response.body())
    });
    running.keep(FileRole::Log, running.log_name(), &log)?;
    judge(exchange, &response?)
}

fn judge(Exchange { url, expect, .. }: &Exchange, response: &Response<String>) -> Result<()> {
    let (status, body) = (response.status(), response.body());
    if !expect.status.map_or(status.is_success(), |expected| expected == status.as_u16()) {
        let expected = expect.status.map_or("2xx".to_owned(), |status| status.to_string());
        return Err(mismatch(&format!("status {expected} from {url}"), &expected, status.as_str(), HINT));
    }
    for (name, part) in &expect.headers {
        let values: Vec<_> = response
            .headers()
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        if !values.iter().any(|value| value.contains(part)) {
            let actual = if values.is_empty() {
                "no such header".into()
            } else {
                redact::header(name, &values.join(", "))
            };
            return Err(mismatch(
                &format!("the header {name} to hold {}", quote_short(part)),
                part,
                &actual,
                HINT,
            ));
        }
    }
    let is_readable =
        |encoding: &&HeaderValue| ["identity", "gzip", "deflate"].iter().any(|known| *encoding == known);
    let unreadable = response.headers().get("content-encoding").filter(|encoding| !is_readable(encoding));
    if let Some(encoding) = unreadable.filter(|_| expect.text.is_some() || expect.json.is_some()) {
        let message = format!("the body is compressed with {encoding:?}, which firn cannot read");
        return Err(Error::new(Code::TestFailed, message, "leave it out of the Accept-Encoding header"));
    }
    if let Some(part) = expect.text.as_ref().filter(|part| !body.contains(*part)) {
        return Err(mismatch(
            &format!("the body to hold {}", quote_short(part)),
            part,
            &redact::body(body),
            HINT,
        ));
    }
    let Some(expected) = &expect.json else { return Ok(()) };
    let actual =
        serde_json::from_str(body).map_err(|_| mismatch("a JSON body", "JSON", &redact::body(body), HINT))?;
    require_json("$", expected, Some(&actual), HINT)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_cookie_goes_only_where_a_browser_would_send_it() {
        let cookie = |name, domain, path, secure| json!({"name": name, "value": "1", "domain": domain, "path": path, "secure": secure, "expires": -1, "httpOnly": false});
        let cookies = json!([
            cookie("host", "shop.test", "/", false),
            cookie("wide", ".shop.test", "/", false),
            cookie("deep", "shop.test", "/api", false),
            cookie("safe", "shop.test", "/", true),
        ]);
        for (url, expected) in [
            ("https://shop.test/api/me", "deep=1; host=1; wide=1; safe=1"),
            ("http://shop.test/apiary", "host=1; wide=1"),
            ("https://a.shop.test/", "wide=1"),
            ("https://myshop.test/", ""),
        ] {
            assert_eq!(
                super::cookie_header(serde_json::from_value(cookies.clone()).unwrap(), &url.parse().unwrap()),
                expected
            );
        }
    }
}
