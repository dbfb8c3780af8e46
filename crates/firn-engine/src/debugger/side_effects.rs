//! What a page's code does that can reach other checks: the styles that it has in force, and the data that it sends.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use firn_chromium::cdp;
use firn_core::address::is_local;
use firn_core::text::hash;
use regex_lite::Regex;
use url::Url;

use crate::logs::{Request, logs_of};
use crate::page::Tab;

/// Another site's sheet cannot be read, and is none of the project's.
const STYLE_SHEETS: &str = "JSON.stringify([...document.styleSheets].map((sheet) => { \
    try { return [...sheet.cssRules].map((rule) => rule.cssText).join() } catch { return '' } }))";

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w%+.:-]{8,}").expect("the pattern is valid"));
static GRAPHQL_QUERY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""query": ?"(?:\s|\\n)*(?:query\b|\{)"#).expect("the pattern is valid"));

pub(super) async fn styles(tab: &Tab) -> Option<BTreeSet<String>> {
    let document = tab.state().frames.main_document()?;
    let asking = cdp::runtime::evaluate(STYLE_SHEETS, Some(&document.unique_id), None);
    let answer = document.session.call(asking).await.ok()?;
    let sheets: Vec<String> = firn_chromium::parse_json(answer.result.as_str()?).ok()?;
    Some(sheets.iter().map(|sheet| hash(sheet.as_bytes())).collect())
}

/// The text without what is new each time: a long word with a digit is a time, a token or an id.
fn steady_part(text: &str) -> String {
    let kept = |found: &regex_lite::Captures| match found[0].contains(|sign: char| sign.is_ascii_digit()) {
        true => String::new(),
        false => found[0].to_owned(),
    };
    WORD.replace_all(text, kept).into_owned()
}

pub(super) fn writes(tab: &Tab) -> BTreeSet<String> {
    let as_write = |request: &Request| {
        let url = request.url.parse::<Url>().ok().filter(is_local)?;
        let body = request.post_data.as_deref().unwrap_or_default();
        let is_reading =
            matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS") || GRAPHQL_QUERY.is_match(body);
        let path = steady_part(url.path()).replace(|sign: char| sign.is_ascii_digit(), "");
        let data = steady_part(&format!("{} {body}", url.query().unwrap_or_default()));
        (!is_reading && !request.is_mocked)
            .then(|| hash(format!("{} {path} {data}", request.method).as_bytes()))
    };
    logs_of(tab).requests.iter().filter_map(as_write).collect()
}
