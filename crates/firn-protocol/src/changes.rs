//! What an action or a navigation has done to a tab.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use firn_core::detail::Detail;
use firn_core::duration::Span;
use firn_core::load_failure::{FailureKind, LoadFailure};
use firn_core::text::{around, count, inert_line, quote, quote_short, shorten};
use firn_core::{Error, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::services::ServerError;

/// What an action did, and what followed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Acted {
    pub summary: String,
    /// Ways in which the target differed from the snapshot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The end of the summary, if the target did something unusual with the input, such as `shows "12.00"`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    pub changes: Changes,
}

impl fmt::Display for Acted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.summary)?;
        self.notes.iter().try_for_each(|note| write!(out, " ({note})"))?;
        write!(out, "{}", self.changes)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    /// The tab's new URL, and what is there if it is a new document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<PageLoad>,
    /// Snapshot lines after `+`, `-` or `~`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<Dialog>,
    /// The browser's own prompts that the page asked for, each with the next step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<String>,
    /// Where a tab or a worker has stopped for the debugger.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paused: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tabs: Vec<OpenedTab>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<DownloadReport>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub file_chooser: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub more_errors: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_requests: Vec<String>,
    /// What the services of `firn up` printed while a request failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub server_errors: Vec<ServerError>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending_requests: Vec<String>,
    /// Set where a change was to be expected and none was seen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nothing_visible: bool,
    /// Set where no line has changed, but something else may look different.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restyled: bool,
    /// When a timer that the action started is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_timer_ms: Option<u64>,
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
        self.prompts.iter().try_for_each(|prompt| write!(out, "\n{prompt}"))?;
        self.paused.iter().try_for_each(|pause| write!(out, "\n{pause}"))?;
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
        self.server_errors.iter().try_for_each(|error| write!(out, "\n{error}"))?;
        self.pending_requests
            .iter()
            .try_for_each(|request| write!(out, "\npending {}", inert_line(request)))?;
        let due = self.pending_timer_ms.map(|millis| Span(Duration::from_millis(millis.div_ceil(100) * 100)));
        due.iter().try_for_each(|due| write!(out, "\npending timer, due in {due}"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenedTab {
    pub page_id: String,
    pub url: String,
}

pub fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// Where a tab is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PageLoad {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// `None` if only the URL changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Why the browser shows its error page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether that is because of a host rule or the write guard.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub blocked: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub loading: bool,
}

impl fmt::Display for PageLoad {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&inert_line(&self.url))?;
        self.status.iter().try_for_each(|status| write!(out, " {status}"))?;
        self.title
            .iter()
            .filter(|title| !title.is_empty())
            .try_for_each(|title| write!(out, " {}", quote_short(title)))?;
        self.error.iter().try_for_each(|error| write!(out, " [failed: {error}]"))?;
        if self.loading { out.write_str(" [loading]") } else { Ok(()) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum DownloadReport {
    Running {
        name: String,
    },
    Done {
        name: String,
        path: PathBuf,
        bytes: u64,
    },
    Failed {
        name: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        cause: Option<String>,
    },
}

impl fmt::Display for DownloadReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running { name } => write!(out, "downloading {}", quote(name)),
            Self::Done { path, bytes, .. } => {
                write!(out, "downloaded {} ({bytes} bytes)", inert_line(&path.to_string_lossy()))
            }
            Self::Failed { name, cause: None } => write!(out, "download of {} failed", quote(name)),
            Self::Failed { name, cause: Some(cause) } => {
                write!(out, "download of {} failed: {cause}", quote(name))
            }
        }
    }
}

impl PageLoad {
    /// The error for a page that did not load.
    pub fn failure(&self) -> Option<Error> {
        let kind = if self.blocked { FailureKind::HostRule } else { FailureKind::Network };
        Some(LoadFailure::new(kind, self.error.as_ref()?).not_loaded(&self.url))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DialogKind {
    Alert,
    Confirm,
    Prompt,
    BeforeUnload,
}

firn_core::display_as_serialized!(DialogKind);

results! {
    #[derive(PartialEq)]
    Dialog { #[serde(rename = "type")] kind: DialogKind, message: String } =>
        "dialog {kind}{}", around(" ", (!message.is_empty()).then(|| quote(message)), "");
    Page { page_id: String, #[serde(flatten)] arrival: PageLoad };
    Navigated { page: Page, changes: Changes } => "{} {}{changes}", page.page_id, page.arrival;
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The dialog that a `DIALOG_OPEN` error is about.
pub const OPEN_DIALOG: Detail<Dialog> = Detail::named("dialog");
