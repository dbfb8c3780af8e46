//! Downloads: staged under their ids, then given a name that replaces nothing.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use firn_cdp::events::DownloadUpdate;
use firn_core::home::Home;
use firn_core::remote::Backend;
use firn_core::text::{inert_line, quote};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Browser, TabSet};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum DownloadReport {
    Running { name: String },
    Done { name: String, path: PathBuf, bytes: u64 },
    Failed { name: String },
}

impl fmt::Display for DownloadReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running { name } => write!(out, "downloading {}", quote(name)),
            Self::Done { path, bytes, .. } => {
                write!(out, "downloaded {} ({bytes} bytes)", inert_line(&path.to_string_lossy()))
            }
            Self::Failed { name } => write!(out, "download of {} failed", quote(name)),
        }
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
}

impl Download {
    pub fn is_running(&self) -> bool {
        matches!(*self.report.borrow(), DownloadReport::Running { .. })
    }
}

pub(crate) struct Downloads {
    staging: PathBuf,
    folder: PathBuf,
    /// Where the browser is told to put them. A browser that is someone else's keeps its own place.
    destination: Option<String>,
    running: RefCell<HashMap<String, Rc<Download>>>,
}

impl Downloads {
    pub fn new(home: &Home) -> Self {
        let staging = home.scratch().join("downloads");
        let destination = Some(staging.to_string_lossy().into_owned());
        Self { staging, folder: home.downloads(), destination, running: RefCell::default() }
    }

    pub fn in_remote_folder(home: &Home, folder: String) -> Self {
        Self { destination: Some(folder), ..Self::new(home) }
    }

    pub fn in_the_usual_place(home: &Home) -> Self {
        Self { destination: None, ..Self::new(home) }
    }

    pub fn behavior(&self) -> Value {
        match &self.destination {
            Some(folder) => {
                json!({"behavior": "allowAndName", "downloadPath": folder, "eventsEnabled": true})
            }
            None => json!({"behavior": "default", "eventsEnabled": true}),
        }
    }

    pub fn start(&self, event: DownloadUpdate, owner: Option<Rc<TabSet>>) {
        let name = safe_name(&event.suggested_filename);
        let download = Rc::new(Download {
            report: RefCell::new(DownloadReport::Running { name: name.clone() }),
            told: Cell::new(false),
            delivered: Cell::new(false),
            taken: Cell::new(false),
            name,
            owner: owner.as_ref().map(Rc::downgrade).unwrap_or_default(),
        });
        self.running.borrow_mut().insert(event.guid, download.clone());
        if let Some(owner) = owner {
            owner.add_download(download);
        }
    }

    /// `staged` is the whole file, if it came.
    fn end(&self, download: &Download, staged: Option<PathBuf>) {
        let name = download.name.clone();
        let folder = download
            .owner
            .upgrade()
            .and_then(|owner| owner.download_folder.clone())
            .unwrap_or(self.folder.clone());
        let published = staged.and_then(|staged| publish(&staged, &folder, &name).ok());
        download.report.replace(match published {
            Some((path, bytes)) => DownloadReport::Done { name, path, bytes },
            None => DownloadReport::Failed { name },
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
    pub(crate) fn on_download_progress(self: &Rc<Self>, event: DownloadUpdate) {
        let has_ended = event.state != "inProgress";
        let Some(download) =
            has_ended.then(|| self.downloads.running.borrow_mut().remove(&event.guid)).flatten()
        else {
            return;
        };
        let staged =
            (event.state == "completed").then(|| self.downloads.staging.join(safe_name(&event.guid)));
        match staged {
            Some(staged) if self.backend != Backend::Managed => {
                let browser = self.clone();
                let named =
                    self.downloads.destination.as_ref().map(|folder| format!("{folder}/{}", event.guid));
                let path =
                    Some(event.file_path).filter(|path| !path.is_empty()).or(named).unwrap_or_default();
                tokio::task::spawn_local(async move {
                    let fetched =
                        browser.fetch_file(&path, &staged).await.inspect_err(|error| eprintln!("{error}"));
                    browser.downloads.end(&download, fetched.ok().map(|_| staged));
                });
            }
            staged => self.downloads.end(&download, staged),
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
