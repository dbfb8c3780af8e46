//! Answers requests from a HAR file.

use std::cell::Cell;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::address::is_local;
use firn_core::pattern::UrlPattern;
use firn_core::text::{count, decode, quote_short};
use firn_core::{Code, Error, Result, redact};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::routes::{Header, Mock};

const LARGEST_FILE: u64 = 100_000_000;
/// A HAR file holds each body decoded and whole, so these no longer describe it.
const ABOUT_TRANSPORT: &[&str] = &["content-encoding", "content-length", "transfer-encoding", "connection"];

#[derive(Deserialize)]
struct File {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Request,
    response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    post_data: Option<Content>,
}

#[derive(Deserialize)]
struct Response {
    /// 0 or -1 for a request that failed.
    status: i32,
    #[serde(default)]
    headers: Vec<Pair>,
    #[serde(default)]
    content: Content,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content {
    size: i64,
    mime_type: String,
    text: Option<String>,
    encoding: Option<String>,
}

struct Recorded {
    method: String,
    url: Url,
    body: Option<String>,
    answer: Mock,
    is_used: Cell<bool>,
}

pub struct Archive {
    recorded: Vec<Recorded>,
    /// Whether a request that was not recorded goes to its server, instead of failing.
    pub passes_others: bool,
}

/// A development server's port differs from run to run, so on this machine only the path and query count.
fn is_same_resource(recorded: &Url, asked: &Url) -> bool {
    let (own, wanted) = (
        &recorded[url::Position::BeforePath..url::Position::AfterQuery],
        &asked[url::Position::BeforePath..url::Position::AfterQuery],
    );
    let is_same_server = recorded.origin() == asked.origin() || (is_local(recorded) && is_local(asked));
    is_same_server && (own == wanted || (own.contains(redact::MARK) && own == redact::text(wanted)))
}

/// `firn har` redacts what it saves, so a body also fits its redacted form.
fn is_same_body(recorded: &str, sent: &str) -> bool {
    let json = |text: &str| serde_json::from_str::<Value>(text).ok();
    [sent, &redact::body(sent)]
        .iter()
        .any(|sent| recorded == *sent || json(recorded).is_some_and(|own| Some(own) == json(sent)))
}

impl Recorded {
    /// `None` for an entry that cannot be replayed, since it failed or its body was not saved.
    fn of(Entry { request, response }: Entry) -> Option<Self> {
        let status = u16::try_from(response.status)
            .ok()
            .filter(|status| (200..600).contains(status) && *status != 304)?;
        let Content { size, mime_type, text, encoding } = response.content;
        let body = match (text, encoding.as_deref()) {
            (Some(text), Some("base64")) => BASE64_STANDARD.decode(text).ok()?,
            (Some(text), _) => text.into_bytes(),
            (None, _) if size > 0 && !(300..400).contains(&status) => return None,
            (None, _) => Vec::new(),
        };
        // A mock's CORS headers are made for the page that asks, whose origin may not be the recorded one.
        let is_kept = |pair: &Pair| {
            let name = pair.name.to_ascii_lowercase();
            !(name.starts_with(':')
                || name == "access-control-allow-origin"
                || ABOUT_TRANSPORT.contains(&name.as_str())
                || pair.value.contains(redact::MARK))
        };
        let mut headers = Vec::from_iter(
            response.headers.into_iter().filter(is_kept).map(|Pair { name, value }| Header { name, value }),
        );
        if mime_type.contains('/')
            && !headers.iter().any(|header| header.name.eq_ignore_ascii_case("content-type"))
        {
            headers.push(Header { name: "Content-Type".into(), value: mime_type });
        }
        // Each upload has a new boundary, so its body cannot be compared.
        let sent = request
            .post_data
            .filter(|data| !data.mime_type.starts_with("multipart/"))
            .and_then(|data| data.text);
        let answer = Mock { status, headers, body };
        Some(Self {
            method: request.method,
            url: request.url.parse().ok()?,
            body: sent,
            answer,
            is_used: false.into(),
        })
    }
}

impl Archive {
    pub fn read(path: &Path, pattern: &UrlPattern, passes_others: bool) -> Result<Self> {
        let refuse =
            |cause: &str, hint| Error::new(Code::FileUnusable, format!("{}{cause}", path.display()), hint);
        let text = decode(&firn_os::files::read_bounded(path, LARGEST_FILE)?).ok_or_else(|| {
            refuse(" is neither UTF-8 nor UTF-16", "give a .har file, and unpack a .zip first")
        })?;
        let File { log } = serde_json::from_str(&text).map_err(|cause| {
            refuse(
                &format!(":{}: it is no HAR file: {cause}", cause.line()),
                "save one with firn har, or from DevTools",
            )
        })?;
        let total = log.entries.len();
        let recorded = Vec::from_iter(log.entries.into_iter().filter_map(Recorded::of));
        // A pattern with a local port may differ from the recording in that port alone.
        if !recorded.iter().any(|one| {
            pattern.regex.is_match(one.url.as_str()) || (is_local(&one.url) && pattern.text.contains("://"))
        }) {
            let cause = format!(
                " has {}, but no answer with a body for {}",
                count(total, "request"),
                quote_short(&pattern.text)
            );
            return Err(refuse(&cause, "check the pattern, and save the file with its bodies"));
        }
        Ok(Self { recorded, passes_others })
    }

    /// Requests that are alike get the recorded answers in order, and then the last one again.
    pub(super) fn answer(&self, method: &str, url: &str, body: Option<&str>) -> Option<Mock> {
        let url = Url::parse(url).ok()?;
        let fits = |one: &&Recorded| {
            one.method.eq_ignore_ascii_case(method)
                && is_same_resource(&one.url, &url)
                && one.body.as_deref().is_none_or(|own| is_same_body(own, body.unwrap_or_default()))
        };
        let fitting = Vec::from_iter(self.recorded.iter().filter(fits));
        let chosen = fitting.iter().find(|one| !one.is_used.get()).or(fitting.last())?;
        chosen.is_used.set(true);
        let mut answer = chosen.answer.clone();
        let [former, present] = [&chosen.url, &url].map(|url| url.origin().ascii_serialization() + "/");
        for header in answer.headers.iter_mut().filter(|header| header.name.eq_ignore_ascii_case("location"))
        {
            header.value = header.value.replacen(&former, &present, 1);
        }
        Some(answer)
    }

    pub(super) fn answers(&self) -> usize {
        self.recorded.len()
    }
}
