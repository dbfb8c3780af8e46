//! The tabs that belong together: one agent's, or one check's. Nobody else sees them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use firn_core::address::Origin;
use firn_core::duration::Span;
use firn_core::text::{quote_short, shorten};
use firn_core::{Code, Error, Progress, Result, redact};
use serde::Serialize;

use crate::conditions::{Conditions, confirm};
use crate::debugger::Debugger;
use crate::download::Download;
use crate::extensions::Extension;
use crate::journal::Journal;
use crate::recording::ActionTrace;
use crate::spare_tabs::Spares;
use crate::tab::Ending;
use crate::{Browser, DialogAnswer, DownloadReport, Tab};

const KEPT_DOWNLOADS: usize = 200;
const KEPT_CLOSED_TABS: usize = 20;
const KEPT_ORIGINS: usize = 500;

#[derive(Default)]
pub struct TabSet {
    /// The most recently used is last, and is the current tab.
    tabs: RefCell<Vec<Rc<Tab>>>,
    /// Why there are no tabs, if they were not closed on purpose.
    loss: RefCell<Option<Error>>,
    /// Whether the agent has been told of that already.
    knows_of_loss: Cell<bool>,
    notices: RefCell<Vec<String>>,
    /// How the current tab went, unless the agent has since chosen or looked at the one in its place.
    displacement: RefCell<Option<String>>,
    pub(crate) passwords: Rc<crate::passwords::TypedPasswords>,
    pub bindings: RefCell<crate::Bindings>,
    /// The URLs that a boundary has stopped since the last command, each with the rule.
    pub(crate) blocked: Rc<RefCell<Vec<(String, String)>>>,
    downloads: RefCell<Vec<Rc<Download>>>,
    downloads_started: Cell<u64>,
    pub(crate) allowance: RefCell<Rc<crate::download::Allowance>>,
    /// A throw-away context that the tabs use instead of the profile's storage.
    pub(crate) context: RefCell<Option<(Rc<Browser>, String)>>,
    /// The lasting answer to dialogs, if one was set.
    pub dialog_answer: RefCell<Option<DialogAnswer>>,
    /// The answer to the next dialog only.
    pub next_dialog_answer: RefCell<Option<DialogAnswer>>,
    /// While someone holds a copy, a dialog that has no answer is dismissed.
    pub unattended: Rc<()>,
    opening: tokio::sync::Mutex<()>,
    pub(crate) conditions: Rc<RefCell<Conditions>>,
    /// The origins that its frames have shown, whose storage is worth saving.
    pub(crate) visited: RefCell<BTreeSet<String>>,
    pub(crate) trace: RefCell<Option<Rc<ActionTrace>>>,
    /// The performance trace that was last recorded or read.
    pub last_profile: RefCell<Option<PathBuf>>,
    /// The latest tabs that have closed, if their records are still wanted.
    closed: RefCell<Option<Vec<Rc<Tab>>>>,
    /// Where its downloads go, if not into the home's folder.
    pub(crate) download_folder: Option<PathBuf>,
    /// That of its ordinary pages.
    pub(crate) debugger: Rc<Debugger>,
    pub(crate) extensions: Rc<RefCell<Vec<Rc<Extension>>>>,
    /// Shared by the checks of one run.
    pub(crate) spares: Option<Rc<Spares>>,
    /// What its context's origins held at the start, if that is a check's clean state.
    pub(crate) seed: RefCell<Option<Rc<firn_core::wire::lease::Stored>>>,
    /// The wiped tab that came with that context.
    pub(crate) spare: RefCell<Option<Rc<Tab>>>,
    pub journal: Journal,
    pub recent: crate::live::Recent,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct TabListing {
    pub page_id: String,
    pub url: String,
    pub title: String,
    pub active: bool,
    pub busy: bool,
    pub crashed: bool,
    pub dialog: bool,
    pub paused: bool,
    pub taken_over: bool,
    /// It was there before firn came.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub foreign: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why the browser shows its error page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl TabSet {
    /// A set for a check, which must account for all that its tabs did. It shares the extensions and spare tabs of `leader`.
    pub fn for_check(download_folder: PathBuf, leader: Option<&Self>) -> Self {
        let extensions = leader.map(|leader| leader.extensions.clone()).unwrap_or_default();
        Self {
            closed: Some(Vec::new()).into(),
            download_folder: Some(download_folder),
            passwords: leader.map(|leader| leader.passwords.clone()).unwrap_or_default(),
            extensions,
            spares: leader.map_or_else(|| Some(Spares::new()), |leader| leader.spares.clone()),
            ..Self::default()
        }
    }

    pub fn is_in_use(&self) -> bool {
        !self.tabs.borrow().is_empty() || !self.extensions().is_empty()
    }

    /// Whether nothing but its tabs would be lost in a move to another browser, and none of them is amid something.
    pub fn may_move(&self) -> bool {
        let conditions = self.conditions();
        let is_bounded = conditions.writes.is_on || !conditions.destinations.is_empty();
        let is_amid = |tab: &Rc<Tab>| tab.is_held() || tab.is_taken() || tab.recordings.are_under_way();
        !(is_bounded
            || self.changes_browser()
            || self.trace.borrow().is_some()
            || self.all().iter().any(is_amid))
            && conditions.summary().is_none()
            && conditions.logins.is_empty()
    }

    /// The open tabs, after those closed ones that are remembered.
    pub(crate) fn ever(&self) -> Vec<Rc<Tab>> {
        [self.closed.borrow().clone().unwrap_or_default(), self.all()].concat()
    }

    pub(crate) fn context_id(&self) -> Option<String> {
        self.context.borrow().as_ref().map(|(_, context)| context.clone())
    }

    /// An empty set with the same storage, and the same conditions if `alike`.
    pub fn beside(&self, alike: bool) -> Temporary {
        let conditions = if alike { self.conditions.clone() } else { Rc::default() };
        let dismiss = DialogAnswer { accept: false, text: None };
        Temporary(Rc::new(Self {
            context: self.context.clone(),
            conditions,
            blocked: self.blocked.clone(),
            bindings: self.bindings.clone(),
            dialog_answer: Some(dismiss).into(),
            ..Self::default()
        }))
    }

    pub(crate) fn note_visit(&self, url: &str) {
        let visited = &mut *self.visited.borrow_mut();
        if visited.len() < KEPT_ORIGINS {
            visited.extend(Origin::of(url).map(|origin| origin.0));
        }
    }

    pub fn all(&self) -> Vec<Rc<Tab>> {
        let mut tabs = self.tabs.borrow().clone();
        tabs.sort_by_key(|tab| tab.number);
        tabs
    }

    /// The tab or extension worker with this id, or else the current one.
    pub fn get(&self, id: Option<&str>) -> Result<Rc<Tab>> {
        let tabs = self.tabs.borrow();
        let found = match id {
            Some(id) => tabs.iter().cloned().chain(self.workers()).find(|tab| tab.id() == id),
            // Nobody expects to find themselves in an extension's offscreen document, or in a person's tab.
            None => tabs
                .iter()
                .rfind(|tab| !(tab.is_panel() || tab.is_borrowed.get()) || tab.chosen.get())
                .cloned(),
        };
        found.ok_or_else(|| match (self.loss.borrow().clone(), id) {
            (Some(loss), _) => loss,
            (None, Some(id)) => Error::new(
                Code::TabNotFound,
                format!("you have no tab {}", quote_short(id)),
                "list yours with firn tabs",
            ),
            (None, None) => Error::new(Code::NoActiveTab, "you have no tab open", "run firn open URL"),
        })
    }

    pub fn activate(&self, tab: &Rc<Tab>) {
        let mut tabs = self.tabs.borrow_mut();
        if let Some(at) = tabs.iter().position(|other| Rc::ptr_eq(other, tab)) {
            tabs[at..].rotate_left(1);
            tab.chosen.set(true);
            self.displacement.take();
        }
    }

    /// Gives the set an empty cookie jar and storage of its own, for the tabs that it opens from now on.
    pub async fn use_fresh_context(&self, browser: &Rc<Browser>) -> Result<()> {
        if self.context.borrow().as_ref().is_some_and(|(own, _)| Rc::ptr_eq(own, browser)) {
            return Ok(());
        }
        let context = browser.create_context().await?;
        self.context.replace(Some((browser.clone(), context)));
        Ok(())
    }

    /// Opens an empty tab and makes it the current one.
    pub async fn open_tab(self: &Rc<Self>, browser: &Rc<Browser>) -> Result<Rc<Tab>> {
        let context = self.context_id();
        let (set, browser) = (self.clone(), browser.clone());
        // A task of its own, so that a cancelled command leaves no tab without an owner.
        let opening = tokio::task::spawn_local(async move {
            let tab = match set.spare_tab(&browser).await {
                Some(tab) => tab,
                None => browser.create_tab(context.as_deref()).await?,
            };
            set.adopt(&tab);
            tab.arm_debuggers();
            tab.await_arming().await;
            _ = confirm(tab.impose_conditions()).await;
            set.activate(&tab);
            tab.announced.set(true);
            Ok(tab)
        });
        let tab = opening.await.map_err(Error::internal)??;
        let untold = self.loss.take().filter(|_| !self.knows_of_loss.take());
        self.notices.borrow_mut().extend(untold.map(|loss| loss.message));
        Ok(tab)
    }

    /// The current tab, or a new one if there is none that works.
    pub async fn current_or_new(self: &Rc<Self>, browser: &Rc<Browser>) -> Result<Rc<Tab>> {
        let _one_at_a_time = self.opening.lock().await;
        match self.get(None) {
            Ok(tab) if tab.state().ending.is_none() => Ok(tab),
            Ok(crashed) => {
                self.notify(format!("{} had crashed and was closed", crashed.id()));
                crashed.close().await;
                self.open_tab(browser).await
            }
            Err(_) => self.open_tab(browser).await,
        }
    }

    /// Takes a tab in, behind the current one.
    pub(crate) fn adopt(self: &Rc<Self>, tab: &Rc<Tab>) {
        tab.owner().inspect(|former| former.disown(tab));
        tab.owner.replace(Rc::downgrade(self));
        self.tabs.borrow_mut().insert(0, tab.clone());
    }

    pub(crate) fn disown(&self, tab: &Rc<Tab>) {
        self.tabs.borrow_mut().retain(|other| !Rc::ptr_eq(other, tab));
        tab.owner.take();
    }

    pub(crate) fn remove(&self, tab: &Tab, ending: Ending) {
        let was_current = self.is_current(tab);
        let removed: Vec<_> =
            self.tabs.borrow_mut().extract_if(.., |other| other.number == tab.number).collect();
        if let Some(closed) = &mut *self.closed.borrow_mut() {
            closed.extend(removed);
            closed.drain(..closed.len().saturating_sub(KEPT_CLOSED_TABS));
        }
        if ending == Ending::BrowserLost && was_current && self.loss.borrow().is_none() {
            self.loss.replace(Some(tab.ending_error(ending)));
        } else if ending == Ending::Closed && tab.announced.get() {
            let next = self
                .get(None)
                .ok()
                .filter(|_| was_current)
                .map(|next| format!("; now on {} {}", next.id(), next.url()));

            let how =
                if tab.is_borrowed.get() { "was closed or is no longer shared" } else { "closed itself" };
            let news = format!("{} {how}{}", tab.id(), next.as_deref().unwrap_or_default());
            if next.is_some() {
                self.displacement.replace(Some(news.clone()));
            }
            self.notify(news);
        }
    }

    /// Records that the agent's tabs were lost before this set existed.
    pub fn set_loss(&self, loss: Error) {
        self.loss.replace(Some(loss));
    }

    pub fn set_told_loss(&self, loss: Error) {
        self.set_loss(loss);
        self.knows_of_loss.set(true);
    }

    pub fn loss(&self) -> Option<Error> {
        self.loss.borrow().clone()
    }

    pub async fn close_all(&self) {
        futures_util::future::join_all(self.all().iter().map(|tab| tab.give_up())).await;
        if let Some((browser, context)) = self.context.take() {
            browser.dispose_context(&context).await;
        }
    }

    /// Asks only the browser process, so a page that hangs does not hold it up.
    pub async fn listing(&self) -> Vec<TabListing> {
        let listing = self.listing_for_others().await;
        let is_listed = |tab: &&Rc<Tab>| listing.iter().any(|listed| listed.page_id == tab.id());
        self.all().iter().filter(is_listed).for_each(|tab| tab.announced.set(true));
        listing
    }

    /// The agent is still told of the tabs that are new to it.
    pub async fn listing_for_others(&self) -> Vec<TabListing> {
        let current = self.get(None).ok().map(|tab| tab.number);
        let tabs = self.all();
        let titles = futures_util::future::join_all(tabs.iter().map(|tab| tab.title())).await;
        let outcomes = tabs.iter().map(|tab| tab.load_outcome());
        let listing =
            tabs.iter().zip(titles).zip(outcomes).map(|((tab, title), (status, error))| TabListing {
                status,
                error: error.map(|failure| failure.text),
                page_id: tab.id(),
                url: tab.url(),
                title: shorten(&redact::text(&title), 200).into_owned(),
                active: current == Some(tab.number),
                busy: tab.is_busy(),
                crashed: tab.state().ending.is_some(),
                dialog: tab.dialog().is_some(),
                paused: tab.is_paused(),
                taken_over: tab.is_taken(),
                foreign: tab.is_borrowed.get(),
            });
        listing.collect()
    }

    pub(crate) fn add_download(&self, download: Rc<Download>) {
        let mut downloads = self.downloads.borrow_mut();
        if downloads.len() >= KEPT_DOWNLOADS {
            downloads.remove(0);
        }
        downloads.push(download);
        drop(downloads);
        self.downloads_started.set(self.downloads_started.get() + 1);
        self.wake_tabs();
    }

    pub(crate) fn downloads_started(&self) -> u64 {
        self.downloads_started.get()
    }

    /// The downloads after the first `started`.
    pub(crate) fn downloads_since(&self, started: u64) -> Vec<Rc<Download>> {
        let downloads = self.downloads.borrow();
        downloads[downloads.len().saturating_sub((self.downloads_started() - started) as usize)..].to_vec()
    }

    pub fn downloads(&self) -> Vec<DownloadReport> {
        self.downloads.borrow().iter().map(|download| tell(download)).collect()
    }

    /// After more input, a wait is meant for what that brings.
    pub(crate) fn pass_delivered_downloads(&self) {
        for download in self.downloads.borrow().iter().filter(|download| download.delivered.get()) {
            download.taken.set(true);
        }
    }

    /// Waits for the end of the earliest download that no command has returned, or else takes the one just delivered.
    pub async fn await_download(&self, progress: &Progress) -> Result<DownloadReport> {
        let next = || {
            let waiting = self.downloads_since(0).into_iter().filter(|download| !download.taken.get());
            waiting.min_by_key(|download| download.delivered.get())
        };
        // What is waited for is asked for.
        match next() {
            Some(download) => drop(download.allowance.take()),
            None => self.expect_download_for(progress.timeout()),
        }
        self.get(None)?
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
    pub fn relocate_download(&self, from: &Path, to: &Path) {
        for download in self.downloads.borrow().iter() {
            if let DownloadReport::Done { path, .. } = &mut *download.report.borrow_mut()
                && path == from
            {
                to.clone_into(path);
            }
        }
    }

    pub(crate) fn wake_tabs(&self) {
        self.tabs.borrow().iter().for_each(|tab| tab.update(|_| ()));
    }

    pub fn notify(&self, notice: String) {
        let mut notices = self.notices.borrow_mut();
        if notices.len() < 20 {
            notices.push(notice);
        }
    }

    /// Refuses, once, a command for the current tab that may have been meant for one that has closed.
    pub fn require_known_tab(&self, used: Option<&Tab>) -> Result<()> {
        let Some(news) =
            self.displacement.borrow_mut().take_if(|_| used.is_none_or(|tab| self.is_current(tab)))
        else {
            return Ok(());
        };
        self.notices.borrow_mut().retain(|notice| *notice != news);
        let hint = "if that tab is meant, run the command again; a script chooses it with switch-tab";
        Err(Error::new(Code::TabNotFound, format!("{news}; nothing was done"), hint))
    }

    /// For a command that needs nothing of the tab's page: it is enough that a reply has said which tab is now current.
    pub fn accept_announced_tab(&self) {
        self.displacement.borrow_mut().take_if(|news| !self.notices.borrow().contains(news));
    }

    /// The agent has seen what the tab shows, and so knows where its next action goes.
    pub(crate) fn note_look_at(&self, tab: &Tab) {
        self.displacement.borrow_mut().take_if(|_| self.is_current(tab));
    }

    fn is_current(&self, tab: &Tab) -> bool {
        self.get(None).is_ok_and(|current| current.number == tab.number)
    }

    /// What has happened that no reply has mentioned yet.
    pub fn take_notices(&self) -> Vec<String> {
        let mut notices = self.notices.take();
        notices.extend(self.all().iter().flat_map(|tab| tab.update(|state| state.prompts.take_untold())));
        let opened = self.all().into_iter().filter(|tab| !tab.announced.replace(true));
        notices.extend(opened.map(|tab| format!("new tab {} {}", tab.id(), tab.url())));
        let ended = self
            .downloads_since(0)
            .into_iter()
            .filter(|download| !download.is_running() && !download.told.get());
        notices.extend(ended.map(|download| tell(&download).to_string()));
        notices.extend(self.tell_pauses());
        notices
    }
}

/// Tabs that no agent owns. They close however the command ends.
pub struct Temporary(pub Rc<TabSet>);

impl Drop for Temporary {
    fn drop(&mut self) {
        let tabs = self.0.clone();
        // The context is only borrowed.
        tabs.context.take();
        tokio::task::spawn_local(async move { tabs.close_all().await });
    }
}

pub(crate) fn tell(download: &Download) -> DownloadReport {
    download.told.set(!download.is_running());
    download.report.borrow().clone()
}
