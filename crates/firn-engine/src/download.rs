//! Downloads: staged under their ids, then given a name that replaces nothing.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use firn_chromium::events::DownloadUpdate;
use firn_chromium::{Command, cdp};
use firn_core::home::Home;
use firn_core::remote::Backend;
use firn_core::text::{inert_line, quote};
use serde::Serialize;

use crate::{Browser, Tab, TabSet};

#[derive(Clone, Debug, PartialEq, Serialize)]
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
        cause: Option<&'static str>,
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

/// How long after an input the first download counts as asked for.
const ASKING_TIME: Duration = Duration::from_secs(30);
const MOST_UNASKED_FILES: u32 = 50;
const MOST_UNASKED_BYTES: u64 = 50_000_000;
const UNASKED: &str = "firn stopped it, since the page has downloaded 50 files or 50 MB unasked; to get it, open its URL or click its link";

/// What pages may still download. A download that was asked for has no bound, and all others share one until the next input.
#[derive(Default)]
pub(crate) struct Allowance {
    asked_until: Cell<Option<Instant>>,
    files: Cell<u32>,
    bytes: Cell<u64>,
}

impl Allowance {
    fn is_spent(&self) -> bool {
        self.files.get() > MOST_UNASKED_FILES || self.bytes.get() > MOST_UNASKED_BYTES
    }
}

impl TabSet {
    /// Records something that may start a download on purpose.
    pub fn expect_download(&self) {
        self.expect_download_for(ASKING_TIME);
    }

    pub(crate) fn expect_download_for(&self, time: Duration) {
        self.allowance.replace(Rc::new(Allowance {
            asked_until: Some(Instant::now() + time).into(),
            ..Allowance::default()
        }));
    }

    pub(crate) fn expect_no_download(&self) {
        self.allowance.borrow().asked_until.take();
    }
}

pub(crate) struct Download {
    pub report: RefCell<DownloadReport>,
    /// Whether its agent has been told how it ended.
    pub told: Cell<bool>,
    /// Whether `download` has returned it.
    pub delivered: Cell<bool>,
    /// Whether it is no longer there to be waited for.
    pub taken: Cell<bool>,
    name: String,
    owner: Weak<TabSet>,
    /// What it counts against, unless it was asked for.
    pub allowance: RefCell<Option<Rc<Allowance>>>,
    received: Cell<u64>,
    context_id: Option<String>,
}

impl Download {
    pub fn is_running(&self) -> bool {
        matches!(*self.report.borrow(), DownloadReport::Running { .. })
    }
}

pub(crate) struct Downloads {
    staging: PathBuf,
    home: Home,
    /// For those that are no agent's.
    allowance: Rc<Allowance>,
    /// Where the browser is told to put them. A browser that is someone else's keeps its own place.
    destination: Option<String>,
    running: RefCell<HashMap<String, Rc<Download>>>,
}

impl Downloads {
    pub fn new(home: &Home) -> Self {
        let staging = home.scratch().join("downloads");
        let destination = Some(staging.to_string_lossy().into_owned());
        Self {
            staging,
            home: home.clone(),
            allowance: Rc::default(),
            destination,
            running: RefCell::default(),
        }
    }

    pub fn in_remote_folder(home: &Home, folder: String) -> Self {
        Self { destination: Some(folder), ..Self::new(home) }
    }

    pub fn in_the_usual_place(home: &Home) -> Self {
        Self { destination: None, ..Self::new(home) }
    }

    pub fn behavior(&self, context: Option<&str>) -> Command {
        cdp::browser::download_to(self.destination.as_deref(), context)
    }

    /// For when the browser has gone.
    pub fn fail_all(&self) {
        for (guid, download) in self.running.take() {
            self.discard(&guid);
            self.end(&download, Err(Some("the browser ended")));
        }
    }

    fn discard(&self, guid: &str) {
        let staged = self.staging.join(safe_name(guid));
        [staged.with_extension("crdownload"), staged].iter().for_each(|path| _ = std::fs::remove_file(path));
    }

    /// Takes the whole file if it came, and else what is known of the cause.
    fn end(&self, download: &Download, staged: Result<PathBuf, Option<&'static str>>) {
        let name = download.name.clone();
        let folder = download
            .owner
            .upgrade()
            .and_then(|owner| owner.download_folder.clone())
            .unwrap_or(self.home.downloads());
        let published = staged
            .and_then(|staged| publish(&staged, &folder, &name).map_err(|_| Some("it could not be stored")));
        crate::unnamed_files::record(&self.home, published.iter().map(|(path, _)| path.clone()).collect());
        download.report.replace(match published {
            Ok((path, bytes)) => DownloadReport::Done { name, path, bytes },
            Err(cause) => DownloadReport::Failed { name, cause },
        });
        if let Some(owner) = download.owner.upgrade() {
            owner.wake_tabs();
        }
    }
}

fn publish(staged: &Path, folder: &Path, name: &str) -> std::io::Result<(PathBuf, u64)> {
    let bytes = staged.metadata()?.len();
    let path = firn_os::files::reserve_name(folder, name)?;
    std::fs::rename(staged, &path).map(|()| (path, bytes))
}

impl Browser {
    pub(crate) fn start_download(&self, event: DownloadUpdate, tab: Option<&Tab>) {
        let (name, owner) = (safe_name(&event.suggested_filename), tab.and_then(Tab::owner));
        let allowance = match &owner {
            Some(owner) => Some(owner.allowance.borrow().clone()),
            // In a window, it is a person's.
            None => (!self.is_headful()).then(|| self.downloads.allowance.clone()),
        };
        let allowance =
            allowance.filter(|allowance| allowance.asked_until.take().is_none_or(|end| Instant::now() > end));
        let was_spent = allowance.as_ref().is_some_and(|allowance| allowance.is_spent());
        allowance.iter().for_each(|allowance| allowance.files.update(|files| files.saturating_add(1)));
        let download = Rc::new(Download {
            report: RefCell::new(DownloadReport::Running { name: name.clone() }),
            told: Cell::new(false),
            delivered: Cell::new(false),
            taken: Cell::new(false),
            name,
            owner: owner.as_ref().map(Rc::downgrade).unwrap_or_default(),
            allowance: allowance.into(),
            received: Cell::new(0),
            context_id: owner.as_ref().and_then(|owner| owner.context_id()),
        });
        self.downloads.running.borrow_mut().insert(event.guid.clone(), download.clone());
        self.stop_if_excessive(&event.guid, &download, 0);
        // The agent hears only of the first that is stopped.
        owner.filter(|_| !was_spent).inspect(|owner| owner.add_download(download));
    }

    /// Returns whether it is beyond the allowance.
    fn stop_if_excessive(&self, guid: &str, download: &Download, received: u64) -> bool {
        let Some(allowance) = download.allowance.borrow().clone() else { return false };
        allowance.bytes.update(|bytes| bytes + received.saturating_sub(download.received.replace(received)));
        if allowance.is_spent() {
            self.root.send(cdp::browser::cancel_download(guid, download.context_id.as_deref()));
        }
        allowance.is_spent()
    }

    pub(crate) fn on_download_progress(self: &Rc<Self>, event: DownloadUpdate) {
        let known = self.downloads.running.borrow().get(&event.guid).cloned();
        let is_excessive = known.is_some_and(|download| {
            self.stop_if_excessive(&event.guid, &download, event.received_bytes as u64)
        });
        let has_ended = event.state != "inProgress";
        let Some(download) =
            has_ended.then(|| self.downloads.running.borrow_mut().remove(&event.guid)).flatten()
        else {
            return;
        };
        let staged =
            (event.state == "completed").then(|| self.downloads.staging.join(safe_name(&event.guid)));
        match staged {
            _ if is_excessive => {
                self.downloads.discard(&event.guid);
                self.downloads.end(&download, Err(Some(UNASKED)));
            }
            Some(staged) if self.backend != Backend::Managed => {
                let browser = self.clone();
                let named =
                    self.downloads.destination.as_ref().map(|folder| format!("{folder}/{}", event.guid));
                let path =
                    Some(event.file_path).filter(|path| !path.is_empty()).or(named).unwrap_or_default();
                tokio::task::spawn_local(async move {
                    let fetched = browser
                        .fetch_file(&path, &staged)
                        .await
                        .inspect_err(|error| tracing::warn!(%error, "a download was not fetched"));
                    browser.downloads.end(&download, fetched.map(|_| staged).map_err(|_| None));
                });
            }
            staged => self.downloads.end(&download, staged.ok_or(None)),
        }
    }
}

/// The page chooses the name, so it must not be able to choose the folder.
fn safe_name(suggested: &str) -> String {
    let name = suggested.replace(
        |character: char| character.is_control() || firn_os::files::NOT_IN_NAMES.contains(character),
        "_",
    );
    let name = name.trim_start_matches('.');
    if name.is_empty() {
        "download".to_owned()
    } else {
        name[name.ceil_char_boundary(name.len().saturating_sub(200))..].to_owned()
    }
}
