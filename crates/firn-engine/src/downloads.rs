//! Downloads: staged under their ids, then given a name that replaces nothing.

pub(crate) mod requests;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use firn_chromium::events::{DownloadUpdate, Event};
use firn_chromium::{Session, cdp};
use firn_core::duration::Span;
use firn_core::home::Home;
use firn_core::remote::Backend;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::changes::DownloadReport;

use self::requests::DownloadRequest;
use crate::page::{Browser, Feature, PageReport, Tab, TabSet};
use crate::{remote_files, unnamed_files};

/// How long after an input the first download counts as asked for.
const ASKING_TIME: Duration = Duration::from_secs(30);
const MOST_UNASKED_FILES: u32 = 50;
const MOST_UNASKED_BYTES: u64 = 50_000_000;
const PLACE_UNKNOWN: &str =
    "the browser has saved it in its own folder, and only Chrome 139 or later tells where";
const UNASKED: &str = "firn stopped it, since the page has downloaded 50 files or 50 MB unasked; to get it, open its URL or click its link";

/// What pages may still download. A requested download has no limit; all others share one until the next input.
#[derive(Default)]
pub(crate) struct DownloadQuota {
    asked_until: Cell<Option<Instant>>,
    files: Cell<u32>,
    bytes: Cell<u64>,
}

impl DownloadQuota {
    fn is_spent(&self) -> bool {
        self.files.get() > MOST_UNASKED_FILES || self.bytes.get() > MOST_UNASKED_BYTES
    }
}

/// The downloads of one set of tabs.
#[derive(Default)]
struct SetDownloads {
    kept: RefCell<Vec<Rc<Download>>>,
    started: Cell<u64>,
    allowance: RefCell<Rc<DownloadQuota>>,
    /// Where downloads are saved, if not in the home's downloads folder.
    folder: OnceCell<PathBuf>,
}

fn of_set(tabs: &TabSet) -> &SetDownloads {
    tabs.slots.get()
}

pub fn put_into(tabs: &TabSet, folder: PathBuf) {
    _ = of_set(tabs).folder.set(folder);
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        let Some((report, owner)) = PageReport::of(event).and_then(|report| Some((report, tab.owner()?)))
        else {
            return;
        };
        match report {
            PageReport::Input => expect_download(&owner),
            PageReport::DownloadRequest(url) => requests::add(&owner, request_now(&owner, url)),
            _ => {}
        }
    }

    fn on_browser_event(&self, browser: &Rc<Browser>, event: &Event) {
        match event {
            Event::DownloadStarted(download) => {
                let source = browser.find_tab(|tab| tab.state().frames.has(&download.frame_id));
                let is_guest = browser.backend.is_shared();
                let acting =
                    || browser.last_input.borrow().upgrade().filter(|tab| !is_guest || tab.is_busy());
                let tab = source.filter(|tab| tab.owner().is_some()).or_else(acting);
                if tab.as_ref().is_some_and(|tab| tab.owner().is_some()) || !is_guest {
                    start_download(browser, download.clone(), tab.as_deref());
                }
            }
            Event::DownloadProgress(download) => on_download_progress(browser, download.clone()),
            _ => {}
        }
    }

    fn on_browser_lost(&self, browser: &Browser) {
        for (guid, download) in of_browser(browser).running.take() {
            discard(browser, &guid);
            end_download(browser, &download, Err(Some("the browser ended")));
        }
    }
}

fn request_now(tabs: &TabSet, url: &str) -> DownloadRequest {
    DownloadRequest {
        url: url.to_owned(),
        at: Instant::now(),
        allowance: of_set(tabs).allowance.borrow().clone(),
    }
}

/// Records something that may start a download on purpose.
pub fn expect_download(tabs: &TabSet) {
    expect_download_for(tabs, ASKING_TIME);
}

pub(crate) fn expect_download_for(tabs: &TabSet, time: Duration) {
    of_set(tabs).allowance.replace(Rc::new(DownloadQuota {
        asked_until: Some(Instant::now() + time).into(),
        ..DownloadQuota::default()
    }));
}

pub(crate) fn expect_no_download(tabs: &TabSet) {
    of_set(tabs).allowance.borrow().asked_until.take();
}

pub(crate) struct Download {
    pub report: RefCell<DownloadReport>,
    /// Whether its agent has been told how it ended.
    pub reported: Cell<bool>,
    /// Whether the `download` command has returned it.
    pub delivered: Cell<bool>,
    /// Whether `await_download` must skip it.
    pub taken: Cell<bool>,
    /// When the page asked for it, if that is known.
    pub requested_at: Cell<Option<Instant>>,
    name: String,
    owner: Weak<TabSet>,
    /// The quota that it counts against. `None` if it was asked for.
    pub allowance: RefCell<Option<Rc<DownloadQuota>>>,
    received: Cell<u64>,
    context_id: Option<String>,
}

impl Download {
    fn new(name: String, owner: Option<&Rc<TabSet>>, allowance: Option<Rc<DownloadQuota>>) -> Rc<Self> {
        Rc::new(Self {
            report: RefCell::new(DownloadReport::Running { name: name.clone() }),
            reported: Cell::new(false),
            delivered: Cell::new(false),
            taken: Cell::new(false),
            requested_at: Cell::new(None),
            name,
            owner: owner.map(Rc::downgrade).unwrap_or_default(),
            allowance: allowance.into(),
            received: Cell::new(0),
            context_id: owner.and_then(|owner| owner.context_id()),
        })
    }

    pub fn is_running(&self) -> bool {
        matches!(*self.report.borrow(), DownloadReport::Running { .. })
    }
}

#[derive(Default)]
struct BrowserDownloads {
    /// The quota for downloads that belong to no tab set.
    allowance: Rc<DownloadQuota>,
    running: RefCell<HashMap<String, Rc<Download>>>,
}

fn of_browser(browser: &Browser) -> &BrowserDownloads {
    browser.slots.get()
}

pub(crate) fn staging_folder(home: &Home) -> PathBuf {
    home.scratch().join("downloads")
}

fn discard(browser: &Browser, guid: &str) {
    let staged = staging_folder(&browser.home).join(safe_name(guid));
    [staged.with_extension("crdownload"), staged].iter().for_each(|path| _ = std::fs::remove_file(path));
}

/// `staged` is the finished file, or else the cause of the failure, if known.
fn end_download(browser: &Browser, download: &Download, staged: Result<PathBuf, Option<&'static str>>) {
    let name = download.name.clone();
    let folder = download
        .owner
        .upgrade()
        .and_then(|owner| of_set(&owner).folder.get().cloned())
        .unwrap_or(browser.home.downloads());
    let published = staged
        .and_then(|staged| publish(&staged, &folder, &name).map_err(|_| Some("it could not be stored")));
    unnamed_files::record(&browser.home, published.iter().map(|(path, _)| path.clone()).collect());
    download.report.replace(match published {
        Ok((path, bytes)) => DownloadReport::Done { name, path, bytes },
        Err(cause) => DownloadReport::Failed { name, cause: cause.map(Into::into) },
    });
    if let Some(owner) = download.owner.upgrade() {
        owner.wake_tabs();
    }
}

fn publish(staged: &Path, folder: &Path, name: &str) -> std::io::Result<(PathBuf, u64)> {
    let bytes = staged.metadata()?.len();
    let path = firn_os::files::reserve_name(folder, name)?;
    std::fs::rename(staged, &path).map(|()| (path, bytes))
}

pub(crate) fn start_download(browser: &Browser, event: DownloadUpdate, tab: Option<&Tab>) {
    let (name, owner) = (safe_name(&event.suggested_filename), tab.and_then(Tab::owner));
    let request = owner.as_ref().and_then(|owner| requests::take(owner, &event.url));
    let requested_at = request.as_ref().map(|request| request.at);
    let allowance = match &owner {
        Some(owner) => Some(request.unwrap_or_else(|| request_now(owner, &event.url)).allowance),
        // In a headful browser, a download without an owner is the person's, and has no quota.
        None => (!browser.is_headful()).then(|| of_browser(browser).allowance.clone()),
    };
    let time = requested_at.unwrap_or_else(Instant::now);
    let allowance = allowance.filter(|allowance| allowance.asked_until.take().is_none_or(|end| time > end));
    let was_spent = allowance.as_ref().is_some_and(|allowance| allowance.is_spent());
    allowance.iter().for_each(|allowance| allowance.files.update(|files| files.saturating_add(1)));
    let download = Download::new(name, owner.as_ref(), allowance);
    download.requested_at.set(requested_at);
    of_browser(browser).running.borrow_mut().insert(event.guid.clone(), download.clone());
    stop_if_excessive(browser, &event.guid, &download, 0);
    // The agent is told only of the first download that is stopped.
    owner.filter(|_| !was_spent).inspect(|owner| add_download(owner, download));
}

/// Makes a file that firn has taken from the tab one of its downloads.
pub(crate) fn deliver(tab: &Tab, name: &str, bytes: &[u8]) -> Result<()> {
    let (owner, browser) = (tab.owner(), tab.browser());
    let (download, staged) =
        (Download::new(safe_name(name), owner.as_ref(), None), staging_folder(&browser.home).join(tab.id()));
    firn_os::files::write(&staged, bytes, true)?;
    download.delivered.set(true);
    end_download(&browser, &download, Ok(staged));
    owner.inspect(|owner| add_download(owner, download));
    Ok(())
}

/// Cancels the download if its quota is spent, and returns whether it did.
fn stop_if_excessive(browser: &Browser, guid: &str, download: &Download, received: u64) -> bool {
    let Some(allowance) = download.allowance.borrow().clone() else { return false };
    allowance.bytes.update(|bytes| bytes + received.saturating_sub(download.received.replace(received)));
    if allowance.is_spent() {
        browser.root.send(cdp::browser::cancel_download(guid, download.context_id.as_deref()));
    }
    allowance.is_spent()
}

pub(crate) fn on_download_progress(browser: &Rc<Browser>, event: DownloadUpdate) {
    let known = of_browser(browser).running.borrow().get(&event.guid).cloned();
    let is_excessive = known.is_some_and(|download| {
        stop_if_excessive(browser, &event.guid, &download, event.received_bytes as u64)
    });
    let has_ended = event.state != "inProgress";
    let Some(download) =
        has_ended.then(|| of_browser(browser).running.borrow_mut().remove(&event.guid)).flatten()
    else {
        return;
    };
    let staged =
        (event.state == "completed").then(|| staging_folder(&browser.home).join(safe_name(&event.guid)));
    match staged {
        _ if is_excessive => {
            discard(browser, &event.guid);
            end_download(browser, &download, Err(Some(UNASKED)));
        }
        Some(_) if event.file_path.is_empty() && browser.download_folder.is_none() => {
            end_download(browser, &download, Err(Some(PLACE_UNKNOWN)));
        }
        Some(staged) if browser.backend != Backend::Managed => {
            let browser = browser.clone();
            let named = browser.download_folder.as_ref().map(|folder| format!("{folder}/{}", event.guid));
            let path = Some(event.file_path).filter(|path| !path.is_empty()).or(named).unwrap_or_default();
            tokio::task::spawn_local(async move {
                let fetched = remote_files::fetch_file(&browser, &path, &staged)
                    .await
                    .inspect_err(|error| tracing::warn!(%error, "a download was not fetched"));
                end_download(&browser, &download, fetched.map(|_| staged).map_err(|_| None));
            });
        }
        staged => end_download(browser, &download, staged.ok_or(None)),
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

const KEPT_DOWNLOADS: usize = 200;

pub(crate) fn add_download(tabs: &TabSet, download: Rc<Download>) {
    let mut downloads = of_set(tabs).kept.borrow_mut();
    if downloads.len() >= KEPT_DOWNLOADS {
        downloads.remove(0);
    }
    downloads.push(download);
    drop(downloads);
    of_set(tabs).started.set(of_set(tabs).started.get() + 1);
    tabs.wake_tabs();
}

pub(crate) fn downloads_started(tabs: &TabSet) -> u64 {
    of_set(tabs).started.get()
}

/// The downloads after the first `started`.
pub(crate) fn downloads_since(tabs: &TabSet, started: u64) -> Vec<Rc<Download>> {
    let downloads = of_set(tabs).kept.borrow();
    downloads[downloads.len().saturating_sub((downloads_started(tabs) - started) as usize)..].to_vec()
}

pub fn downloads(tabs: &TabSet) -> Vec<DownloadReport> {
    of_set(tabs).kept.borrow().iter().map(|download| tell(download)).collect()
}

/// Called on new input: a later wait is for that input's download, not for one already returned.
pub(crate) fn pass_delivered_downloads(tabs: &TabSet) {
    for download in of_set(tabs).kept.borrow().iter().filter(|download| download.delivered.get()) {
        download.taken.set(true);
    }
}

/// Has the next wait be for a download that starts after this.
pub fn pass_all_downloads(tabs: &TabSet) {
    of_set(tabs).kept.borrow().iter().for_each(|download| download.taken.set(true));
}

/// Waits for the end of the earliest download that no command has returned, or else takes the one just delivered.
pub async fn await_download(tabs: &TabSet, progress: &Progress) -> Result<DownloadReport> {
    let next = || {
        let waiting = downloads_since(tabs, 0).into_iter().filter(|download| !download.taken.get());
        waiting.min_by_key(|download| download.delivered.get())
    };
    // A download that is waited for counts as asked for, and so has no quota.
    match next() {
        Some(download) => drop(download.allowance.take()),
        None => {
            expect_download_for(tabs, progress.timeout());
            requests::allow_all(tabs, &of_set(tabs).allowance.borrow());
        }
    }
    tabs.get(None)?
        .wait_for(progress.deadline(), |_| next().is_some_and(|download| !download.is_running()))
        .await?;
    let late = |what: &str| {
        Error::new(
            Code::Timeout,
            format!("{what} in {}", Span(progress.timeout())),
            "click what starts it first, or wait longer",
        )
    };
    let download = next().ok_or_else(|| late("no download began"))?;
    download.taken.set(!download.is_running());
    match tell(&download) {
        DownloadReport::Running { name } => Err(late(&format!("{} did not arrive", quote_short(&name)))),
        failed @ DownloadReport::Failed { .. } => {
            Err(Error::new(Code::DownloadFailed, failed.to_string(), "check the server"))
        }
        done => Ok(done),
    }
}

/// Records that a downloaded file was moved.
pub fn relocate_download(tabs: &TabSet, from: &Path, to: &Path) {
    for download in of_set(tabs).kept.borrow().iter() {
        if let DownloadReport::Done { path, .. } = &mut *download.report.borrow_mut()
            && path == from
        {
            to.clone_into(path);
        }
    }
}

pub(crate) fn tell(download: &Download) -> DownloadReport {
    download.reported.set(!download.is_running());
    download.report.borrow().clone()
}
