//! The server's side of a page in development: the errors that its services print, and its build error overlay.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::address::is_local;
use firn_core::duration::now_ms;
use firn_core::load_failure::FailureKind;
use firn_core::redact;
use firn_os::{files, json_socket};
use firn_protocol::services::{BuildError, FailedRequest, MatchedError, SOCKET_PREFIX, ServicesRequest};
use regex_lite::Regex;
use tokio::time::{Instant, timeout};

use crate::logs::{Request, logs_of};
use crate::page::{Tab, lone_function};

const ANSWER_LIMIT: Duration = Duration::from_secs(2);
/// A busy page must not hold up a reply that is ready.
const PAGE_LIMIT: Duration = Duration::from_millis(300);
/// A server that has refused a script sends its overlay over a socket, which may open only after the page has loaded.
const OVERLAY_DELAY_MS: f64 = 1000.0;
const POLL: Duration = Duration::from_millis(20);
const MOST_REQUESTS: usize = 200;

impl Request {
    /// `None` unless it has failed at a server on this machine. Of a script, an overlay says more than the server's output.
    pub fn as_failed(&self, has_overlay: bool) -> Option<FailedRequest> {
        let is_own_doing = self
            .failure
            .as_ref()
            .is_some_and(|one| one.is_intended() || matches!(one.kind, FailureKind::NotSent(_)));
        let is_explained = self.is_mocked || is_own_doing || (has_overlay && self.kind == "script");
        (self.went_wrong() && !is_explained).then_some(())?;
        FailedRequest::to(&self.url, self.status(), self.started_ms, self.failed_ms)
    }
}

/// The latest of the tab's requests that have failed after the first `problems` problems.
pub(crate) async fn failed_requests(tab: &Tab, problems: u64) -> Vec<FailedRequest> {
    if logs_of(tab).problems == problems {
        return Vec::new();
    }
    let has_refused_script = logs_of(tab).refused_script_ms > 0.0;
    let has_overlay = has_refused_script && build_error(tab, "".as_ref()).await.is_some();
    let logs = logs_of(tab);
    let mut all = Vec::from_iter(
        logs.requests
            .iter()
            .filter(|one| one.problem > Some(problems))
            .filter_map(|one| one.as_failed(has_overlay)),
    );
    all.split_off(all.len().saturating_sub(MOST_REQUESTS))
}

/// Asks the services of each project that is up what they printed during these requests.
pub async fn server_errors(tab: &Tab, failed: Vec<FailedRequest>) -> Vec<MatchedError> {
    if failed.is_empty() {
        return Vec::new();
    }
    let (channels, request) = (tab.browser.home.channels(), ServicesRequest::Errors(failed));
    let ask_all = move || {
        let entries = std::fs::read_dir(channels).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(SOCKET_PREFIX))
            .filter_map(|entry| {
                json_socket::ask::<Vec<MatchedError>>(&entry.path(), &request, Some(ANSWER_LIMIT)).ok()
            })
            .flat_map(|(errors, _)| errors)
            .collect()
    };
    tokio::task::spawn_blocking(ask_all).await.unwrap_or_default()
}

/// What `page/build-error.js` finds.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Overlay {
    #[serde(flatten)]
    error: BuildError,
    #[serde(default)]
    is_in_script: bool,
}

/// The line that Vue's compiler has marked in the code frame of its last error, which the overlay leaves out.
fn line_marked_by_vue(tab: &Tab) -> Option<u32> {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\n(\d+) *\|  (?:[^\\]|\\[^n])*\\n   \|   *\^").expect("the pattern is valid")
    });
    let logs = logs_of(tab);
    let mut messages = logs.requests.iter().flat_map(|request| &request.socket_messages);
    let last = messages.rfind(|message| message.text.contains("vue/compiler-sfc]"))?;
    MARKED.captures(&last.text)?[1].parse().ok()
}

impl Overlay {
    fn seen_from(self, tab: &Tab, folder: &Path) -> BuildError {
        let BuildError { message, file, mut line, mut column } = self.error;
        if self.is_in_script {
            let is_on_the_tag_s_line = line == Some(1);
            column = column.filter(|_| !is_on_the_tag_s_line);
            // For the first column, Vue marks the end of the line before.
            line = line_marked_by_vue(tab).map(|line| line.saturating_add((column == Some(1)).into()));
        }
        BuildError {
            message: redact::log(&message),
            file: file.map(|file| files::shown_from(folder, file.as_ref())),
            line,
            column: line.and(column),
        }
    }
}

async fn overlay(tab: &Tab) -> Option<Overlay> {
    let document = tab.state().frames.main_document()?;
    let source = format!("JSON.stringify(({})())", lone_function(include_str!("../page/build-error.js")));
    let asking = document.session.call(cdp::runtime::evaluate(&source, Some(&document.unique_id), None));
    firn_chromium::parse_json(timeout(PAGE_LIMIT, asking).await.ok()?.ok()?.result.as_str()?).ok()?
}

/// What the overlay says, with its file named from `folder`. Only a page with a socket to this machine is asked.
pub async fn build_error(tab: &Tab, folder: &Path) -> Option<BuildError> {
    let (has_socket, refused_ms) = {
        let logs = logs_of(tab);
        (logs.local_socket_page == Some(tab.page_number()), logs.refused_script_ms)
    };
    let is_local_page = || tab.state().url.parse().is_ok_and(|url| is_local(&url));
    let delay = Duration::from_millis((refused_ms + OVERLAY_DELAY_MS - now_ms()).max(0.0) as u64);
    if !has_socket || !is_local_page() || tab.is_held() {
        return None;
    }
    let deadline = Instant::now() + delay;
    loop {
        match overlay(tab).await {
            Some(overlay) => return Some(overlay.seen_from(tab, folder)),
            None if Instant::now() < deadline => tokio::time::sleep(POLL).await,
            None => return None,
        }
    }
}
