//! One HTTP request: what its response must be, and what is captured from it.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::{ErrorKind, Read};
use std::net::SocketAddr;
use std::time::Duration;

use firn_core::boundary::{Refusal, Server, system_resolver};
use firn_core::browser_options::TRUST_HINT;
use firn_core::duration::now_ms;
use firn_core::load_failure::LoadFailure;
use firn_core::proxy::Proxy;
use firn_core::secrets::{SecretGuard, Totp, scrub_error};
use firn_core::text::{around, decode_lossy, inert, inert_line, quote_short, shorten};
use firn_core::{Code, Error, Result, redact};
use firn_os::http;
use firn_protocol::lease::Login;
use firn_protocol::operations::{ExportLogin, ImportLogin};
use firn_protocol::services::FailedRequest;
use serde_json::Value;
use ureq::http::{HeaderMap, HeaderValue, Request, Response};
use url::Url;

use super::cookie_jar::{cookie_from, cookie_header};
use super::steps::StepRunner;
use super::{RunningAttempt, mismatch, require_json};
use crate::plan::{Captured, Exchange, Part, Step};
use crate::stepper::Stepper;

const LARGEST_BODY: u64 = 20_000_000;
const STEP_TIMEOUT_MS: u64 = 30_000;
const LOGGED_BODY: usize = 20_000;
const HINT: &str = "compare the exchange in the test's log with the service's log";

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

fn header_values<'a>(response: &'a Response<String>, name: &str) -> Vec<Cow<'a, str>> {
    response.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect()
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
            "a rule about addresses cannot be enforced on a request that goes through a proxy",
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
    runner: &StepRunner,
    url: &Url,
    request: Request<Option<String>>,
    reads_body: bool,
    timeout_ms: Option<u64>,
) -> Result<Response<String>> {
    let (running, (timeout, left)) = (&*runner.running, runner.time_for(timeout_ms));
    let (proxy, given) =
        (running.run.run_host.proxies()?.serving(url)?, &running.run.plan.browser_options.certificates);
    let agent = http::agent(left, proxy.as_ref(), judged_addresses(running, url, proxy.as_ref())?, given)?;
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
                    if http::is_untrusted(&cause) {
                        return Error::new(
                            Code::TestFailed,
                            format!("{url} has a certificate that is not trusted ({cause})"),
                            TRUST_HINT,
                        );
                    }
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
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => runner.require_uninterrupted()?,
            Err(cause) => return Err(Error::internal(cause)),
        }
    }
}

/// Each TOTP key among the secrets, with the code that a request sends in its place.
fn current_codes(secrets: &[String]) -> Vec<(&String, String)> {
    let now = (now_ms() / 1000.0) as u64;
    secrets.iter().filter_map(|value| Some((value, Totp::of(value)?.ok()?.code_at(now)))).collect()
}

fn request_for(
    Exchange { method, url, headers, body, .. }: &Exchange,
    cookies: String,
    codes: &[(&String, String)],
) -> Result<Request<Option<String>>> {
    let with_codes =
        |text: &String| codes.iter().fold(text.clone(), |text, (key, code)| text.replace(*key, code));
    let body = body.as_ref().map(with_codes);
    let (own_cookies, others): (Vec<_>, Vec<_>) = headers
        .iter()
        .map(|(name, value)| (name.clone(), with_codes(value)))
        .partition(|(name, _)| name.eq_ignore_ascii_case("cookie"));
    let cookies: Vec<_> = own_cookies
        .into_iter()
        .map(|(_, value)| value)
        .chain([cookies])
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
    request.body(body).map_err(|cause| {
        Error::new(Code::TestFailed, format!("cannot make the request: {cause}"), "check its URL and headers")
    })
}

fn extracted((Captured { name, .. }, part): &(Captured, Part), response: &Response<String>) -> Result<Value> {
    let body = response.body();
    let missing = |what: String, found: &str| {
        mismatch(&format!("{what} for {}", quote_short(name)), &what, found, HINT)
    };
    match part {
        Part::Pointer(pointer) => {
            let json: Value =
                serde_json::from_str(body).map_err(|_| missing("a JSON body".into(), &redact::body(body)))?;
            match json.pointer(pointer).filter(|value| !value.is_null() && *value != "") {
                // Beyond 64 bits a whole number is read with its last digits changed.
                Some(number)
                    if number.is_f64()
                        && number.as_f64().is_some_and(|number| number.abs() >= i64::MAX as f64) =>
                {
                    Err(missing(
                        format!("a number of at most 64 bits at {pointer}"),
                        "a longer one, which \"matches\" can take as text",
                    ))
                }
                found => found
                    .cloned()
                    .ok_or_else(|| missing(format!("a value at {pointer}"), &redact::body(body))),
            }
        }
        Part::Text { header, pattern } => {
            let texts = header.as_ref().map_or(vec![body.into()], |name| header_values(response, name));
            let found = texts
                .iter()
                .find_map(|text| pattern.as_ref().map_or(Some(&**text), |pattern| pattern.extract(text)));
            found.filter(|text| !text.is_empty()).map(Value::from).ok_or_else(|| {
                let what = header.as_ref().map_or("a body".into(), |name| format!("a header {name}"));
                let shown = header
                    .as_ref()
                    .map_or_else(|| redact::body(body), |name| redact::header(name, &texts.join(", ")));
                missing(
                    what + &around(" that matches ", pattern.as_ref().map(|pattern| pattern.0.as_str()), ""),
                    if shown.is_empty() { "nothing" } else { &shown },
                )
            })
        }
    }
}

impl StepRunner<'_, '_> {
    pub(super) fn request(&mut self, exchange: &Exchange, step: &Step) -> Result<()> {
        let Exchange { method, url, body, .. } = exchange;
        // The plan has seen all but a URL that was captured.
        if !self.job.may_write && self.running.run.plan.write_policy.is_external_write(method, url) {
            self.running.attempt.blocked_write = true;
            return Err(LoadFailure::write_guard().error(&format!("{} was not sent", step.label)));
        }
        // An API test without a set-up has only the cookies that it asks for. After an interrupt the tabs cannot be asked for theirs.
        let is_given = step.place.is_none()
            && self.job.test.is_some_and(|test| test.role.is_none() && self.job.procedure.steps.len() == 1);
        let shares_cookies = self.tabs.is_some() && !is_given && !self.running.run.is_interrupted();
        if shares_cookies {
            match self.ask(ExportLogin { origins: Vec::new() }) {
                Ok(login) => self.jar = login.cookies,
                Err(error) if !self.is_tearing_down => return Err(error),
                Err(_) => {}
            }
        }
        let codes = current_codes(&self.running.run.plan.secrets);
        let _known = SecretGuard::hold(&Vec::from_iter(codes.iter().map(|(_, code)| code.clone())));
        let request = request_for(exchange, cookie_header(self.jar.clone(), url), &codes)?;
        transcribe(
            &mut self.log,
            '>',
            &format!("{method} {url}"),
            request.headers(),
            body.as_deref().unwrap_or_default(),
        );
        let timeout_ms = step.timeout_ms.or(step.place.as_ref().map(|_| STEP_TIMEOUT_MS));
        let (began_ms, response) = (now_ms(), send(self, url, request, exchange.reads_body(), timeout_ms));
        let status = response.as_ref().ok().map(|response| response.status().as_u16());
        if status.is_none_or(|status| status >= 400) {
            self.failed_requests.extend(FailedRequest::to(url.as_str(), status, began_ms, now_ms()));
        }
        let response = response?;

        // Whatever was made is captured before it is judged or logged: a tear-down needs it, and it may be a secret.
        let values = Vec::from_iter(exchange.captures.iter().map(|capture| extracted(capture, &response)));
        for ((into, _), value) in exchange.captures.iter().zip(&values) {
            value
                .iter()
                .filter(|_| response.status().as_u16() < 400 || exchange.status.is_some())
                .for_each(|value| self.capture(into, value.clone()));
        }
        transcribe(&mut self.log, '<', response.status().as_str(), response.headers(), response.body());
        let headers = header_values(&response, "set-cookie").into_iter().filter(|_| step.place.is_some());
        let cookies = Vec::from_iter(headers.filter_map(|header| cookie_from(&header, url)));
        cookies.iter().for_each(|cookie| cookie.clone().put_into(&mut self.jar));
        if shares_cookies && !cookies.is_empty() {
            self.ask(ImportLogin { login: Login { cookies, ..Login::default() } })?;
        }
        let verdict = judge(exchange, &response);
        verdict.and_then(|()| values.into_iter().try_for_each(|value| value.map(drop))).map_err(scrub_error)
    }
}

fn judge(exchange @ Exchange { url, expect, .. }: &Exchange, response: &Response<String>) -> Result<()> {
    let (status, body) = (response.status(), response.body());
    if !exchange.status.map_or(status.is_success(), |expected| expected == u32::from(status.as_u16())) {
        let expected = exchange.status.map_or("2xx".to_owned(), |status| status.to_string());
        return Err(mismatch(&format!("status {expected} from {url}"), &expected, status.as_str(), HINT));
    }
    for (name, part) in &expect.headers {
        let values = header_values(response, name);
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
    if let Some(encoding) = unreadable.filter(|_| exchange.reads_body()) {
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
    require_json(expected, &actual, HINT)
}
