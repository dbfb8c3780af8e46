//! What happened in a tab since some moment, in as few lines as say it.

use std::fmt;
use std::time::Duration;

use firn_core::duration::Span;
use firn_core::redact;
use firn_core::text::{count, inert_line, quote, shorten};
use serde::Serialize;
use tokio::time::Instant;

use crate::tab_set::tell;
use crate::{Arrival, Dialog, DownloadReport, Tab};

/// Of errors and of requests, a reply lists this many.
const LISTED: usize = 3;

/// A moment in a tab's life.
#[derive(Clone)]
pub(crate) struct Mark {
    pub time: Instant,
    pub url: String,
    pub commits: u64,
    pub requests: u64,
    pub errors: usize,
    pub downloads: u64,
}

impl Mark {
    pub fn now(tab: &Tab) -> Self {
        let state = tab.state();
        Self {
            time: Instant::now(),
            url: state.url.clone(),
            commits: state.frames.commits,
            requests: state.network.total,
            errors: state.console.total,
            downloads: tab.owner().map_or(0, |owner| owner.downloads_started()),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct OpenedTab {
    pub page_id: String,
    pub url: String,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// The tab's new URL, and what is there if it is a new document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<Arrival>,
    /// Snapshot lines after `+`, `-` or `~`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<Dialog>,
    /// The browser's own prompts that the page asked for, each with the next step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<String>,
    /// Where a tab or a worker has stopped for the debugger.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paused: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tabs: Vec<OpenedTab>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<DownloadReport>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub file_chooser: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    #[serde(skip_serializing_if = "is_zero")]
    pub more_errors: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_requests: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending_requests: Vec<String>,
    /// Set where a change was to be expected and none was seen.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nothing_visible: bool,
    /// Set where no line has changed, but something else may look different.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restyled: bool,
    /// When a timer that the action started is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_timer_ms: Option<u64>,
}

impl Changes {
    /// Everything but the page's content.
    pub(crate) async fn since(tab: &Tab, mark: &Mark) -> Self {
        let (is_new, moved) = {
            let state = tab.state();
            (state.frames.commits != mark.commits, state.url != mark.url)
        };
        let page = match (is_new, moved) {
            (true, _) => Some(tab.arrival().await),
            (false, true) => Some(Arrival { url: tab.url(), ..Arrival::default() }),
            (false, false) => None,
        };
        let owner = tab.owner();
        let opened =
            owner.iter().flat_map(|owner| owner.all()).filter(|other| !other.announced.replace(true));
        let downloads = owner.iter().flat_map(|owner| owner.downloads_since(mark.downloads));
        let paused = owner.iter().flat_map(|owner| owner.tell_pauses()).collect();
        let prompts = tab.update(|state| state.prompts.take_untold());
        let state = tab.state();
        let mut errors: Vec<String> = state.console.since(mark.errors).cloned().collect();
        errors.dedup();
        errors.truncate(LISTED);
        Self {
            page,
            dialog: state.dialog.clone(),
            prompts,
            paused,
            tabs: opened.map(|other| OpenedTab { page_id: other.id(), url: other.url() }).collect(),
            downloads: downloads.map(|download| tell(&download)).collect(),
            file_chooser: state.chooser.is_some(),
            more_errors: state.console.total - mark.errors - errors.len(),
            errors,
            failed_requests: state.network.failures_since(mark.requests),
            pending_requests: if tab.is_held() {
                Vec::new()
            } else {
                state.network.describe_open_since(mark.requests)
            },
            ..Self::default()
        }
        .bounded()
    }

    fn bounded(mut self) -> Self {
        for list in [&mut self.failed_requests, &mut self.pending_requests] {
            if list.len() > LISTED + 1 {
                let rest = list.split_off(LISTED).len();
                list.push(format!("… {rest} more"));
            }
        }
        self
    }
}

/// Each change on a line of its own, after a line break.
impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nothing_visible {
            out.write_str(" (no visible change)")?;
        }
        if self.restyled {
            out.write_str(" (only its look may have changed)")?;
        }
        self.page.iter().try_for_each(|page| write!(out, "\nurl {page}"))?;
        self.lines.iter().try_for_each(|line| write!(out, "\n{line}"))?;
        self.dialog
            .iter()
            .try_for_each(|dialog| write!(out, "\n{dialog} is open: firn dialog accept or dismiss"))?;
        self.prompts.iter().chain(&self.paused).try_for_each(|line| write!(out, "\n{line}"))?;
        self.tabs.iter().try_for_each(|tab| {
            write!(out, "\nnew tab {} {}", tab.page_id, shorten(&redact::text(&tab.url), 500))
        })?;
        self.downloads.iter().try_for_each(|download| write!(out, "\n{download}"))?;
        if self.file_chooser {
            out.write_str("\nit asks for a file: use firn upload on it")?;
        }
        self.errors.iter().try_for_each(|error| write!(out, "\nconsole error {}", quote(error)))?;
        if self.more_errors > 0 {
            write!(out, "\n… {}", count(self.more_errors, "more console error"))?;
        }
        self.failed_requests
            .iter()
            .try_for_each(|request| write!(out, "\nfailed {}", inert_line(request)))?;
        self.pending_requests
            .iter()
            .try_for_each(|request| write!(out, "\npending {}", inert_line(request)))?;
        let due = self.pending_timer_ms.map(|millis| Span(Duration::from_millis(millis.div_ceil(100) * 100)));
        due.iter().try_for_each(|due| write!(out, "\npending timer, due in {due}"))
    }
}
