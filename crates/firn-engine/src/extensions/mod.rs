//! Unpacked MV3 extensions. They change the whole browser, and last until it closes.

mod debugging;
mod loading;
mod manager;
mod manifest;
mod pages;
mod permissions;
mod storage;
mod triggers;
mod watch;
mod worker;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::Duration;

pub use debugging::DebugSession;
use firn_chromium::{EXTENSION_SCHEME, Reason, Refusal, cdp};
use firn_core::duration::now_ms;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::commands::ExtensionInfo;
pub use loading::{extension, extensions, load_extension, unload_extension};
use serde_json::json;
use tokio::time::Instant;
pub use triggers::Trigger;
pub(crate) use worker::Hooks;

use self::manifest::Manifest;
use crate::debugger::Debugger;
use crate::hidden_tab::HiddenTab;
use crate::page::{Browser, Tab, TabSet};
use crate::{debugger, host_rules, navigation};

/// How long to wait for errors from an extension's `onInstalled` handler.
const INSTALL_GRACE: Duration = Duration::from_millis(500);
const INSTALL_LIMIT: Duration = Duration::from_secs(10);

pub struct Extension {
    pub id: String,
    pub path: PathBuf,
    /// The name given at load, or else the manifest's.
    pub name: String,
    manifest: RefCell<Manifest>,
    pub(crate) browser: Rc<Browser>,
    pub(crate) debugger: Rc<Debugger>,
    owner: Weak<TabSet>,
    /// The service worker. Kept after the worker has gone, since it holds the worker's logs.
    worker: RefCell<Option<Rc<Tab>>>,
    worker_came: tokio::sync::Notify,
    /// Held while the extension is being loaded, or its worker stopped or started.
    changing: tokio::sync::Mutex<()>,
    watched: Cell<bool>,
    /// Whether its worker did not start. It holds through a reload, until the next worker has started.
    has_failed: Cell<bool>,
    /// When the last load began. `started` is when it ended.
    pub(crate) loaded_ms: Cell<f64>,
    started: Cell<Instant>,
    /// Keeps a window open, as a person's browser always has. Without one, `chrome.tabs.create` fails.
    _window: Option<HiddenTab>,
}

impl Extension {
    /// The extension's origin, with a trailing slash.
    pub fn origin(&self) -> String {
        format!("{EXTENSION_SCHEME}{}/", self.id)
    }

    pub fn identity(&self) -> ExtensionInfo {
        let manifest = self.manifest.borrow();
        let worker = self.worker().filter(|_| manifest.worker.is_some());
        ExtensionInfo {
            name: self.name.clone(),
            id: self.id.clone(),
            version: manifest.version.clone(),
            path: self.path.clone(),
            worker: self.worker_state(),
            worker_id: worker.as_ref().map(|worker| worker.id()),
            worker_url: worker.map(|worker| worker.url()),
            popup: manifest.popup.clone(),
            watched: self.watched.get(),
        }
    }

    /// The browser goes on with the worker that it has, even after a build has emptied the folder.
    fn require_files(&self) -> Result<()> {
        if self.path.join("manifest.json").exists() {
            return Ok(());
        }
        Err(Error::new(
            Code::ExtensionInvalid,
            format!("{} has no manifest.json now", self.path.display()),
            "wait for its build to end, or see why that failed",
        ))
    }

    pub(crate) fn owner(&self) -> Result<Rc<TabSet>> {
        self.owner
            .upgrade()
            .ok_or_else(|| Error::new(Code::ExtensionNotFound, "its owner has gone", "load it again"))
    }

    pub(crate) async fn await_first_deeds(&self) {
        if self.manifest.borrow().worker.is_some() {
            tokio::time::sleep_until(self.started.get() + INSTALL_GRACE).await;
        }
    }

    /// Resumes paused code and lets the worker finish installing: one replaced mid-install gets no successor.
    async fn release_pauses(&self) {
        self.browser
            .tabs()
            .iter()
            .filter(|tab| tab.url().starts_with(&self.origin()))
            .for_each(|tab| debugger::run_free(tab));
        if let Some(worker) = self.worker().filter(|_| !self.has_failed.get()) {
            _ = tokio::time::timeout(INSTALL_LIMIT, self.prove_running(&worker)).await;
        }
    }

    /// Loads its files anew. The id and the stored data stay.
    pub async fn reload(self: &Rc<Self>, progress: &Progress) -> Result<()> {
        self.reload_after(async { Ok(()) }, progress).await
    }

    /// `first` runs once its pages have been left. It is loaded again whether or not that succeeds.
    async fn reload_after(
        self: &Rc<Self>,
        first: impl Future<Output = Result<()>>,
        progress: &Progress,
    ) -> Result<()> {
        let _alone = self.changing.lock().await;
        let (manifest, former) = (read_for(&self.browser, &self.path)?, self.worker());
        self.release_pauses().await;
        // The browser would close the extension's pages, or put its own start page in their place.
        let pages: Vec<_> = debugger::tabs_with_extensions(&self.browser)
            .into_iter()
            .filter(|tab| !tab.is_panel() && tab.url().starts_with(&self.origin()))
            .map(|tab| (tab.state().url.clone(), tab.clone()))
            .collect();
        for (_, tab) in &pages {
            _ = navigation::visit(tab, "about:blank", progress).await;
        }
        let prepared = first.await;
        self.loaded_ms.set(now_ms());
        install(&self.browser, &self.path).await?;
        self.debugger.has_dev_server.set(manifest.has_dev_server);
        self.manifest.replace(manifest);
        let loaded = self.prove_loaded(former, progress).await;
        // Whatever goes wrong in a tab shows there, and is no failure of the reload.
        for (url, tab) in &pages {
            _ = navigation::visit(tab, url, progress).await;
        }
        prepared.and(loaded)
    }

    /// Checks that the extension is enabled and its worker starts. Getting an id from the browser proves neither.
    async fn prove_loaded(self: &Rc<Self>, former: Option<Rc<Tab>>, progress: &Progress) -> Result<()> {
        if !self.is_enabled().await? {
            self.set_enabled(true, progress).await?;
        }
        if self.manifest.borrow().worker.is_none() {
            self.has_failed.set(false);
            return Ok(());
        }
        let outcome = self.await_start(former, progress).await;
        self.has_failed.set(outcome.is_err());
        self.started.set(Instant::now());
        match outcome {
            Err(error) if error.code == Code::ExtensionFailed => {
                let said = self.complaints(progress).await.unwrap_or_default();
                let unsaid: Vec<_> = said
                    .iter()
                    .filter(|one| !error.message.contains(one.as_str()))
                    .map(|one| format!("; {}", one.trim_end_matches('.')))
                    .collect();
                Err(Error {
                    message: error.message.trim_end_matches('.').to_owned() + &unsaid.concat(),
                    ..error
                }
                .with_details(json!({"id": self.id, "errors": said})))
            }
            outcome => outcome,
        }
    }

    async fn is_enabled(&self) -> Result<bool> {
        let all = self.browser.call(cdp::extensions::list()).await?;
        match all.extensions.iter().find(|one| one.id == self.id) {
            Some(found) if firn_os::files::is_same_file(&found.path, &self.path) => Ok(found.enabled),
            Some(_) => Err(Error::new(
                Code::ExtensionFailed,
                format!("the id {} belongs to another folder", self.id),
                "give each manifest its own key",
            )),
            None => Ok(false),
        }
    }
}

fn read_for(browser: &Browser, folder: &Path) -> Result<Manifest> {
    firn_core::runtime::NewerFeature::EXTENSIONS.require(browser.version())?;
    match Manifest::read(folder)? {
        manifest if manifest.may_reroute() && host_rules::filter(browser).is_some() => Err(Error::new(
            Code::Unsupported,
            "host rules and certificates cannot be enforced on an extension with the permission proxy or privacy",
            "load it without them",
        )),
        manifest => Ok(manifest),
    }
}

/// Returns the extension's id.
async fn install(browser: &Browser, path: &Path) -> Result<String> {
    match browser.try_call(cdp::extensions::load_unpacked(path)).await? {
        Ok(installed) => Ok(installed.id),
        Err(Refusal { reason: Reason::Unsupported, .. }) => Err(Error::new(
            Code::Unsupported,
            "this browser cannot load extensions",
            "use the runtime chromium or chrome",
        )),
        Err(refusal) => Err(Error::new(
            Code::ExtensionInvalid,
            format!("the browser refused {}: {}", path.display(), refusal.message.replace('\n', " ")),
            "correct that in the extension",
        )),
    }
}

/// Refuses a folder that holds no MV3 extension, without asking a browser.
pub fn check_folder(path: &Path) -> Result<()> {
    Manifest::read(path).map(drop)
}
