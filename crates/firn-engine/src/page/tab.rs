//! A tab: its state as events report it, and the queue of commands that use it.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use firn_chromium::events::TargetInfo;
use firn_chromium::{Session, cdp};
use firn_core::duration::Span;
use firn_core::remote::Backend;
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_protocol::Notice;
use firn_protocol::changes::{Dialog, OPEN_DIALOG};
use tokio::sync::{Mutex, MutexGuard, Notify};
use tokio::time::{Instant, timeout_at};

use super::browser::Browser;
use super::feature::Slots;
use super::frames::{Document, Frames};
use super::network::{Network, READ_DELAY};
use super::session::TargetSession;
use super::tab_set::TabSet;

/// How long after a page asks for a window we still expect it. A blocked one never comes.
const WINDOW_DELAY: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EndReason {
    Closed,
    Crashed,
    BrowserLost,
}

#[derive(Default)]
pub(crate) struct State {
    pub url: String,
    pub ending: Option<EndReason>,
    pub frames: Frames,
    pub network: Network,
    pub dialog: Option<OpenDialog>,

    /// Until when a window that the page asked for is expected.
    pub window_due: Option<Instant>,
    /// Whether the page gave that window a URL to load.
    pub window_has_url: bool,

    /// For a worker: whether it is stopped, and whether its script has loaded since it last started.
    pub asleep: bool,
    pub script_loaded: bool,
    /// While the tab is paused in the debugger, the error that each call to it gets.
    pub paused: Option<Error>,
}

impl State {
    pub fn expects_window(&self) -> bool {
        self.window_due.is_some_and(|due| Instant::now() < due)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Page,
    /// An extension's popup or side panel, which has a size of its own and no tab in a window.
    Panel,
    /// An extension's service worker. It has logs, conditions and a debugger as a page has, but no document.
    Worker,
}

pub struct Tab {
    pub(crate) form: Form,
    /// For work that goes on after a command has returned.
    pub(crate) itself: Weak<Tab>,
    /// Orders and tells apart all tabs, also those that no agent sees.
    pub(crate) number: u64,
    /// Assigned when first needed, so that hidden tabs leave no gaps in the numbering.
    id: OnceCell<String>,
    pub(crate) target_id: String,
    pub(crate) session: Session,
    pub(crate) context_id: String,
    /// The tab's own session first, then those of its out-of-process frames and its workers.
    pub(crate) parts: RefCell<Vec<Rc<TargetSession>>>,
    pub slots: Slots,
    pub(crate) browser: Rc<Browser>,
    pub(crate) owner: RefCell<Weak<TabSet>>,
    /// Whether the agent knows of this tab.
    pub(crate) announced: Cell<bool>,
    /// Whether it has ever been made the current tab.
    pub(crate) chosen: Cell<bool>,
    /// Whether the tab was open before firn attached, and so stays open when firn leaves.
    pub(crate) is_borrowed: Cell<bool>,
    /// How many commands have run on the tab.
    pub(crate) turns: Cell<u64>,

    /// Whether another tab may be in front of this one, in the same window.
    pub(crate) shares_window: Cell<bool>,

    /// The ref numbers that this tab has given out.
    pub(crate) issued_refs: RefCell<Vec<Range<u64>>>,
    /// Whether a snapshot has been taken of it, even one without refs.
    pub(crate) has_snapshot: Cell<bool>,
    /// The target id of the tab that opened it, or that opened its opener. Its own if it is no popup.
    pub(super) first_opener: RefCell<String>,
    /// When a person's takeover of the tab expires, unless it is prolonged.
    pub(crate) taken_until: Cell<Option<Instant>>,
    state: RefCell<State>,
    changed: Notify,
    queue: Mutex<()>,
}

pub(crate) fn next_tab_id() -> String {
    static LAST: AtomicU64 = AtomicU64::new(0);
    format!("t{}", LAST.fetch_add(1, Ordering::Relaxed) + 1)
}

impl Tab {
    pub(crate) fn new(browser: &Rc<Browser>, session: Session, target: &TargetInfo) -> Rc<Self> {
        Self::build(browser, session, target, if target.r#type == "page" { Form::Page } else { Form::Panel })
    }

    /// A tab for an extension's worker. It continues the id and the page count of `former`, which it replaces.
    pub(crate) fn for_worker(
        browser: &Rc<Browser>,
        session: Session,
        target: &TargetInfo,
        former: Option<&Self>,
    ) -> Rc<Self> {
        let worker = Self::build(browser, session, target, Form::Worker);
        former.inspect(|former| _ = worker.id.set(former.id()));
        worker.update(|state| {
            state.url.clone_from(&target.url);
            if let Some(former) = former {
                state.frames.commits = former.page_number() + 1;
            }
        });
        worker
    }

    /// A new tab on the same target and its empty document, with none of this one's logs.
    pub(crate) fn successor(&self) -> Rc<Self> {
        let target = TargetInfo {
            target_id: self.target_id.clone(),
            browser_context_id: self.context_id.clone(),
            ..TargetInfo::default()
        };
        let next = Self::build(&self.browser, self.session.clone(), &target, self.form);
        let frames = self.update(|state| std::mem::take(&mut state.frames));
        next.update(|state| state.frames = frames.counted_anew());
        next.parts.swap(&self.parts);

        self.browser.hand_over(&next);
        next
    }

    fn build(browser: &Rc<Browser>, session: Session, target: &TargetInfo, form: Form) -> Rc<Self> {
        static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);
        let target_id = &target.target_id;
        Rc::new_cyclic(|itself| Self {
            itself: itself.clone(),
            form,
            number: LAST_NUMBER.fetch_add(1, Ordering::Relaxed),
            id: OnceCell::new(),
            target_id: target_id.to_owned(),
            session,
            context_id: target.browser_context_id.clone(),
            parts: RefCell::default(),
            slots: Slots::default(),
            browser: browser.clone(),
            owner: RefCell::default(),
            announced: Cell::new(false),
            chosen: Cell::new(false),
            is_borrowed: Cell::new(false),
            turns: Cell::new(0),

            shares_window: Cell::new(false),

            issued_refs: RefCell::default(),
            has_snapshot: Cell::new(false),
            first_opener: RefCell::new(target_id.to_owned()),
            taken_until: Cell::default(),
            state: RefCell::new(State {
                url: "about:blank".into(),
                frames: Frames::new(target_id),
                ..State::default()
            }),
            changed: Notify::new(),
            queue: Mutex::new(()),
        })
    }

    pub fn id(&self) -> String {
        static LAST_WORKER: AtomicU64 = AtomicU64::new(0);
        let next_worker_id = || format!("w{}", LAST_WORKER.fetch_add(1, Ordering::Relaxed) + 1);
        self.id.get_or_init(|| if self.is_worker() { next_worker_id() } else { next_tab_id() }).clone()
    }

    pub(crate) fn borrow_as(&self, id: &str, url: &str) {
        _ = self.id.set(id.to_owned());
        self.is_borrowed.set(true);
        self.update(|state| url.clone_into(&mut state.url));
    }

    pub fn is_worker(&self) -> bool {
        self.form == Form::Worker
    }

    pub fn is_panel(&self) -> bool {
        self.form == Form::Panel
    }

    /// Whether a dialog or a breakpoint keeps it from answering.
    pub fn is_held(&self) -> bool {
        self.is_paused() || self.state().dialog.is_some()
    }

    pub fn is_paused(&self) -> bool {
        self.state().paused.is_some()
    }

    pub fn require_page(&self) -> Result<()> {
        if self.is_worker() {
            return Err(Error::new(
                Code::WrongElement,
                format!("{} is a worker, which has no page", self.id()),
                "use console, network, diagnostics or debug on it",
            ));
        }
        Ok(())
    }

    /// The current URL, with credentials redacted.
    pub fn url(&self) -> String {
        redact::text(&self.state().url).into_owned()
    }

    /// The page's title, or empty. Asks the browser process, not the page.
    pub(crate) async fn title(&self) -> String {
        let Ok(history) = self.session.call(cdp::page::history()).await else { return String::new() };
        history.entries.get(history.current_index).map(|entry| entry.title.clone()).unwrap_or_default()
    }

    pub fn owner(&self) -> Option<Rc<TabSet>> {
        self.owner.borrow().upgrade()
    }

    /// Sends the notice to the listener of the tab's set.
    pub(crate) fn notify(&self, notice: Notice) {
        self.owner().inspect(|owner| owner.notify(notice));
    }

    pub fn unredacted_url(&self) -> String {
        self.state().url.clone()
    }

    pub(crate) fn wake(&self) {
        self.changed.notify_waiters();
    }

    pub(crate) fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub fn browser(&self) -> Rc<Browser> {
        self.browser.clone()
    }

    /// How many documents the tab has shown. A log entry with a lower number is from an earlier page.
    pub fn page_number(&self) -> u64 {
        self.state().frames.commits
    }

    /// Changes the state, and wakes whatever waits on it.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        self.changed.notify_waiters();
        result
    }

    pub(crate) async fn until<T>(&self, check: impl Fn(&State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = check(&self.state()) {
                return found;
            }
            changed.await;
        }
    }

    /// Waits for a condition until `deadline`, and says whether it came. A dialog or the tab's end is an error.
    pub(crate) async fn wait_for(
        &self,
        deadline: Instant,
        condition: impl Fn(&State) -> bool,
    ) -> Result<bool> {
        let outcome = self.until(|state| match self.interruption(state) {
            _ if condition(state) => Some(Ok(true)),
            interruption => interruption.map(Err),
        });
        timeout_at(deadline, outcome).await.unwrap_or(Ok(false))
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.queue.try_lock().is_err()
    }

    /// Waits for the commands ahead of this one.
    pub async fn turn(&self, progress: &Progress) -> Result<MutexGuard<'_, ()>> {
        let turn = timeout_at(progress.deadline(), self.queue.lock()).await.map_err(|_| {
            Error::new(
                Code::AgentActiveTabBusy,
                format!("{} was busy with another command for {}", self.id(), Span(progress.timeout())),
                Hint::WaitForTab,
            )
        })?;
        self.turns.set(self.turns.get() + 1);
        self.bring_forward();
        Ok(turn)
    }

    /// A tab behind another in its window gets no frames and slow input.
    pub(crate) fn bring_forward(&self) {
        // Bringing a tab to the front would raise its window over a person's work. firn's extension only selects it.
        let would_steal_focus = self.browser.backend == Backend::Attached && self.browser.is_headful();
        if self.shares_window.get() && !would_steal_focus {
            self.session.send(cdp::page::bring_to_front());
        }
    }

    /// Takes in a tab that this one's page opened.
    pub(crate) fn opened(&self, popup: &Rc<Tab>) {
        popup.taken_until.set(self.taken_until.get());
        popup.first_opener.replace(self.first_opener.borrow().clone());
        if let Some(owner) = self.owner() {
            owner.adopt(popup);
        }
        self.shares_window.set(true);
        popup.shares_window.set(true);
        popup.update(|state| state.frames.expect_first_navigation());
        self.update(|state| state.window_due = None);
    }

    pub(crate) fn expect_window(&self, url: &str) {
        self.update(|state| {
            state.window_due = Some(Instant::now() + WINDOW_DELAY);
            state.window_has_url = url.contains("://");
        });
    }

    /// Closes the tab without asking its page.
    pub async fn close(&self) {
        self.announced.set(false);
        self.end(EndReason::Closed);
        _ = self.browser.call(cdp::target::close(&self.target_id)).await;
    }

    pub(crate) fn end(&self, ending: EndReason) {
        let former = self.update(|state| {
            state.frames.end_all();
            (state.dialog, state.paused) = (None, None);
            state.ending.replace(ending)
        });
        self.browser.features().for_each(|feature| feature.on_tab_ended(self));
        // A crashed tab stays listed, so that the next command on it is told why it fails.
        if let Some(owner) = self.owner().filter(|_| {
            !self.is_worker() && ending != EndReason::Crashed && former != Some(EndReason::Closed)
        }) {
            owner.remove(self, ending);
        }
    }

    pub(crate) fn ending_error(&self, ending: EndReason) -> Error {
        let (id, url) = (self.id(), self.url());
        let reopen = Hint::OpenUrl;
        match ending {
            EndReason::Closed => {
                Error::new(Code::TabNotFound, format!("{id} was closed at {url}"), Hint::ListTabs)
            }
            EndReason::Crashed => Error::new(Code::TabCrashed, format!("{id} crashed at {url}"), reopen),
            EndReason::BrowserLost => Error::new(
                Code::BrowserLost,
                format!("{} and your tabs are gone; {id} was at {url}", self.browser.loss()),
                reopen,
            ),
        }
    }

    /// Why the page cannot answer now.
    pub(super) fn interruption(&self, state: &State) -> Option<Error> {
        state
            .ending
            .map(|ending| self.ending_error(ending))
            .or_else(|| state.dialog.as_ref().map(OpenDialog::blocking))
            .or_else(|| state.paused.clone())
    }

    pub(crate) fn require_usable(&self) -> Result<()> {
        self.interruption(&self.state()).map_or(Ok(()), Err)
    }

    pub(crate) fn parent_of(&self, document: &Document) -> Option<Rc<Document>> {
        self.state().frames.parent_of(document)
    }

    /// Like `wait_for`, for a condition that time alone can also bring about.
    pub(crate) async fn poll_for(
        &self,
        deadline: Instant,
        condition: impl Fn(&State) -> bool,
    ) -> Result<bool> {
        while !self.wait_for(deadline.min(Instant::now() + READ_DELAY / 3), &condition).await? {
            if Instant::now() >= deadline {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.state().dialog.as_ref().map(|open| open.dialog.clone())
    }
}

#[derive(Clone)]
pub(crate) struct OpenDialog {
    pub dialog: Dialog,
    pub default_text: String,
    /// The origin of the frame which asks.
    pub origin: String,
}

impl OpenDialog {
    pub(crate) fn blocking(&self) -> Error {
        Error::new(Code::DialogOpen, format!("the page is blocked by {}", self.dialog), Hint::AnswerDialog)
            .with(OPEN_DIALOG, self.dialog.clone())
    }
}
